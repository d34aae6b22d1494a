//! Documents as values.

use plimsoll_formats::{Charset, Format};
use plimsoll_value::{Body, MediaType, Object, Payload, Value};

use super::{Context, nested};
use crate::dialect::Dialect;
use crate::error::{ErrorKind, Fault, Result};

/// The whole value of a payload.
pub(crate) fn read(cx: &mut Context, payload: &Payload) -> Result {
    if let Some(value) = payload.parsed() {
        return Ok(value.clone());
    }
    if Format::of(payload.media_type()) != Some(Format::DataWeave) || payload.byte_len().is_none() {
        return plimsoll_formats::read(payload).map_err(Fault::unreadable);
    }
    let source = plimsoll_formats::to_text(payload).map_err(Fault::unreadable)?;
    let value = nested::read_document(cx.host(), &source)?;
    payload.keep_parsed(&value);
    Ok(value)
}

/// The media type with the text of the flat file schema that it names.
pub(crate) fn with_its_schema(cx: &Context, media_type: MediaType) -> Result<MediaType> {
    let Some(path) = plimsoll_formats::schema_path(&media_type) else { return Ok(media_type) };
    let scheme = if path.starts_with('/') { "file" } else { "classpath" };
    let missing = |error| Fault::new(ErrorKind::Read, format_args!("cannot read the schema `{path}`: {error}"));
    let schema = cx.host().resource(&format!("{scheme}://{path}")).map_err(missing)?;
    let is_version_1 = cx.program.dialect == Dialect::V1;
    Ok(plimsoll_formats::with_schema(&media_type, Some(&String::from_utf8_lossy(&schema)), is_version_1))
}

/// What `.^name` gives for a document, or all of it if there is no name.
pub(crate) fn metadata(payload: &Payload, name: Option<&str>) -> Result<Option<Value>> {
    let media_type = payload.media_type();
    let Some(name) = name else {
        let names = ["encoding", "mediaType", "mimeType", "raw", "contentLength"];
        let fields = names.into_iter().map(|name| Ok((name, metadata(payload, Some(name))?.into())));
        return Ok(Some(fields.collect::<Result<Object>>()?.into()));
    };
    Ok(match (name, payload.body()) {
        ("mediaType", _) => Some(media_type.shown().to_string().into()),
        ("mimeType", _) => Some(media_type.essence().into()),
        ("encoding", _) => Some(Charset::of(media_type).map_err(Fault::unreadable)?.name().into()),
        ("contentLength", _) => payload.byte_len().map(Value::from),
        ("raw", Body::Bytes(bytes)) => Some(bytes.clone().into()),
        ("raw", Body::Stream(stream)) => Some(stream.to_bytes().map_err(Fault::unreadable)?.into()),
        ("raw", Body::Value(value)) => Some(value.clone()),
        _ => None,
    })
}
