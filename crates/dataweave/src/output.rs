//! Writing a script's result. A long array goes out as it is computed.

use std::borrow::Cow;
use std::io;

use plimsoll_formats::{Format, Writer, schema_path};
use plimsoll_value::{ByteSpool, MediaType, Payload, Value};

use crate::coerce::to_text;
use crate::error::{At, Fault, Result, Span};
use crate::program::{FunctionId, Program};
use crate::runtime::{Context, Lazy, with_its_schema};

/// An `output` directive.
pub(crate) struct Output {
    pub media_type: MediaType,
    /// The media type that the result goes by, if `with` names another format to write it.
    pub label: Option<MediaType>,
    /// `None` if it is made at each run.
    writer: Option<Writer>,
    /// The function that gives the writer's properties, unless they are constants.
    properties: Option<FunctionId>,
    span: Span,
}

impl Output {
    /// The media type has all the properties.
    pub fn fixed(media_type: MediaType, label: Option<MediaType>, program: &Program, span: Span) -> Result<Output> {
        let writer = schema_path(&media_type).is_none().then(|| writer(&media_type, program)).transpose()?;
        Ok(Output { media_type, label, writer, properties: None, span })
    }

    pub fn computed(media_type: MediaType, label: Option<MediaType>, properties: FunctionId, span: Span) -> Output {
        Output { media_type, label, writer: None, properties: Some(properties), span }
    }

    pub fn writer(&self, cx: &mut Context) -> Result<Cow<'_, Writer>> {
        if let Some(writer) = &self.writer {
            return Ok(Cow::Borrowed(writer));
        }
        let properties = self.properties.map(|function| cx.run(function)).transpose()?.unwrap_or_default();
        let media_type = with_properties(&self.media_type, &properties).and_then(|it| with_its_schema(cx, it));
        media_type.and_then(|it| writer(&it, cx.program)).map(Cow::Owned).at(self.span)
    }

    pub fn to_payload(&self, cx: &mut Context, value: Value) -> Result<Payload> {
        let (writer, value) = (self.writer(cx)?, cx.open(value)?);
        let payload = if is_written_in_passing(&writer, &value) {
            let mut spool = ByteSpool::new();
            write(cx, &writer, value, &mut spool)?;
            spool.into_payload(writer.media_type().clone())
        } else {
            writer.to_payload(&cx.keep(value)?).map_err(Fault::unwritable)?
        };
        let Some(label) = &self.label else { return Ok(payload) };
        let charset = payload.media_type().parameter("charset");
        let label = charset.map_or_else(|| label.clone(), |charset| label.with_parameter("charset", charset));
        Ok(payload.with_media_type(label))
    }
}

/// The media type with the fields of an object as further parameters.
pub(crate) fn with_properties(media_type: &MediaType, properties: &Value) -> Result<MediaType> {
    let mut properties = properties.as_object().into_iter().flatten();
    properties
        .try_fold(media_type.clone(), |all, (name, value)| Ok(all.with_parameter(name.as_str(), &to_text(value)?)))
}

pub(crate) fn writer(media_type: &MediaType, program: &Program) -> Result<Writer> {
    let writer = Writer::new(&program.dialect.for_writing(media_type.clone())).map_err(Fault::unwritable)?;
    Ok(writer.with_namespaces(program.namespaces.clone()))
}

pub(crate) fn write(cx: &mut Context, writer: &Writer, value: Value, sink: &mut dyn io::Write) -> Result<()> {
    let value = cx.open(value)?;
    if !is_written_in_passing(writer, &value) {
        return writer.write_to(&cx.keep(value)?, sink).map_err(Fault::unwritable);
    }
    let (mut items, mut records) = (crate::runtime::Items::of(&value)?, writer.records(sink));
    while let Some(item) = items.next(cx)? {
        records.push(&item).map_err(Fault::unwritable)?;
    }
    records.finish().map_err(Fault::unwritable)
}

fn is_written_in_passing(writer: &Writer, value: &Value) -> bool {
    matches!(value.downcast(), Some(Lazy::Items(_)))
        && matches!(Format::of(writer.media_type()), Some(Format::Json | Format::Ndjson | Format::Csv))
}
