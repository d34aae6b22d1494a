//! A writer whose properties are checked once.

use std::io;

use plimsoll_value::{ByteSpool, MediaType, Namespace, Payload, RecordSpool, Value};

use super::{Fields, Output, Shape, scalar, streamed_array};
use crate::csv::{CsvWriter, Table};
use crate::dataweave::LiteralWriter;
use crate::error::{Error, Result};
use crate::excel::ExcelWriter;
use crate::flat::FlatWriter;
use crate::java::JavaWriter;
use crate::json::JsonWriter;
use crate::options::Options;
use crate::xml::XmlWriter;
use crate::yaml::YamlWriter;
use crate::{Charset, Format, multipart, properties, url_encoded};

/// The writer properties that a reader of the result needs too.
const SHARED_WITH_READER: [&str; 10] = [
    "separator",
    "quote",
    "escape",
    "header",
    "boundary",
    "tableOffset",
    "schemaPath",
    "schemaText",
    "segmentIdent",
    "structureIdent",
];

/// Writes values in one format with one set of properties.
#[derive(Clone)]
pub struct Writer {
    media_type: MediaType,
    charset: Charset,
    kind: Kind,
    namespaces: Vec<Namespace>,
}

#[derive(Clone)]
enum Kind {
    Java(JavaWriter),
    Json(JsonWriter),
    Csv(Box<CsvWriter>),
    Ndjson(JsonWriter),
    Xml(Box<XmlWriter>),
    Yaml(YamlWriter),
    Text,
    Binary,
    UrlEncoded,
    Multipart { boundary: String },
    Properties,
    Excel(ExcelWriter),
    FlatFile(FlatWriter),
    DataWeave(LiteralWriter),
}

impl Writer {
    /// Takes its format from the media type and its properties from the parameters.
    pub fn new(media_type: &MediaType) -> Result<Self> {
        let format = Format::of(media_type)
            .ok_or_else(|| Error::setting(format!("there is no data format for `{}`", media_type.essence())))?;
        let options = Options::for_writer(format, media_type)?;
        let is_text = !matches!(format, Format::Binary | Format::Multipart | Format::Excel);
        let declared = Charset::declared_by(media_type)?.filter(|_| is_text);
        let charset = declared.unwrap_or(Charset::UTF_8);
        let mut result =
            media_type.retain_parameters(|name| SHARED_WITH_READER.iter().any(|n| n.eq_ignore_ascii_case(name)));
        if declared.is_some() {
            result = result.with_parameter("charset", charset.name());
        }
        let kind = match format {
            Format::Java => Kind::Java(JavaWriter::new(options)),
            Format::Json => Kind::Json(JsonWriter::new(options, true)),
            Format::Ndjson => Kind::Ndjson(JsonWriter::new(options, false)),
            Format::Csv => Kind::Csv(CsvWriter::new(options)?.into()),
            Format::Xml => Kind::Xml(XmlWriter::new(options, charset)?.into()),
            Format::Yaml => Kind::Yaml(YamlWriter::new(options)),
            Format::Text => Kind::Text,
            Format::Binary => Kind::Binary,
            Format::UrlEncoded => Kind::UrlEncoded,
            Format::Multipart => {
                let boundary = options.text("boundary").map_or_else(multipart::new_boundary, String::from);
                result = result.with_parameter("boundary", &boundary);
                Kind::Multipart { boundary }
            }
            Format::Properties => Kind::Properties,
            Format::Excel => Kind::Excel(ExcelWriter::new(options)?),
            Format::FlatFile => {
                if options.text("recordTerminator").is_some_and(|it| it.eq_ignore_ascii_case("none")) {
                    result = result.with_parameter("recordParsing", "noTerminator");
                }
                Kind::FlatFile(FlatWriter::new(options)?)
            }
            Format::DataWeave => Kind::DataWeave(LiteralWriter::new(options)),
        };
        Ok(Self { media_type: result, charset, kind, namespaces: Vec::new() })
    }

    /// Tells it the namespaces that a script declares, which XML and `application/dw` can write.
    #[must_use]
    pub fn with_namespaces(self, namespaces: Vec<Namespace>) -> Self {
        Self { namespaces, ..self }
    }

    /// For a Java value that must become bytes.
    pub(super) fn plain(charset: Charset) -> Self {
        Self { media_type: MediaType::JAVA, charset, kind: Kind::Java(JavaWriter::default()), namespaces: Vec::new() }
    }

    /// The media type of what it writes, with the properties that are needed to read that back.
    pub fn media_type(&self) -> &MediaType {
        &self.media_type
    }

    /// The value as a document, which is spooled if large. For Java, it stays a value.
    pub fn to_payload(&self, value: &Value) -> Result<Payload> {
        if let Kind::Java(java) = self.kind {
            return java.to_payload(value);
        }
        let mut spool = ByteSpool::new();
        let mut out = Output::new(&mut spool, self.charset);
        self.document(value, &mut out)?;
        let payload = match out.into_undrained()? {
            Some(bytes) => Payload::bytes(bytes, self.media_type.clone()),
            None => spool.into_payload(self.media_type.clone()),
        };
        // Only an evaluator can read literals back.
        if let Kind::DataWeave(_) = self.kind {
            payload.keep_parsed(value);
        }
        Ok(payload)
    }

    /// Appends the document to `bytes`, which stay as they were after an error.
    pub fn append(&self, value: &Value, bytes: &mut Vec<u8>) -> Result<()> {
        if self.charset == Charset::UTF_8 {
            return Output::appending(bytes, |out| self.document(value, out));
        }
        let len = bytes.len();
        self.write_to(value, bytes).inspect_err(|_| bytes.truncate(len))
    }

    /// Writes the document in large pieces, so `sink` needs no buffer.
    pub fn write_to(&self, value: &Value, sink: &mut dyn io::Write) -> Result<()> {
        let mut out = Output::new(sink, self.charset);
        self.document(value, &mut out)?;
        out.drain()
    }

    /// Starts a document that is an array, whose items are given one at a time.
    pub fn records<'a>(&'a self, sink: &'a mut dyn io::Write) -> RecordWriter<'a> {
        let mut out = Output::new(sink, self.charset);
        let progress = match &self.kind {
            Kind::Json(json) => {
                json.open(b'[', 1, &mut out);
                Progress::Json { json: *json, first: true }
            }
            Kind::Ndjson(json) => Progress::Lines(*json),
            Kind::Csv(csv) => Progress::Csv(csv, Table::default()),
            _ => Progress::Spooled(self, Box::default()),
        };
        RecordWriter { out, progress }
    }

    fn document(&self, value: &Value, out: &mut Output) -> Result<()> {
        match &self.kind {
            Kind::Json(json) => json.value(value, 0, out),
            Kind::Ndjson(json) => match Shape::of(value) {
                Shape::Array(items) => items.each(|item| json.item_line(item, out)),
                _ => json.line(value, out),
            },
            Kind::Csv(csv) => csv.write(value, out),
            Kind::Xml(xml) => xml.write(value, &self.namespaces, out),
            Kind::Yaml(yaml) => yaml.write(value, out),
            Kind::Java(_) if !matches!(Shape::of(value), Shape::Scalar) => Err(Error::unwritable(format!(
                "{} of type application/java has no bytes; give it a format, such as `output application/json`",
                scalar::kind(value)
            ))),
            Kind::Java(_) | Kind::Text if value.is_null() => Ok(()),
            Kind::Java(_) | Kind::Text => scalar::text(value, "text").map(|text| out.text(&text)),
            Kind::Binary => scalar::binary(value).map(|bytes| out.bytes(&bytes)),
            Kind::UrlEncoded => {
                url_encoded::write(Fields::of(value, "a form, which needs an object")?, self.charset, out)
            }
            Kind::Multipart { boundary } => multipart::write(value, boundary, out),
            Kind::Properties => properties::write(Fields::of(value, "properties, which need an object")?, out),
            Kind::Excel(excel) => excel.write(value, out),
            Kind::FlatFile(flat) => flat.write(value, out),
            Kind::DataWeave(literal) => literal.write(value, &self.namespaces, out),
        }
    }
}

/// A document in progress, from [`Writer::records`]. It is complete only after [`Self::finish`].
pub struct RecordWriter<'a> {
    out: Output<'a>,
    progress: Progress<'a>,
}

enum Progress<'a> {
    Json { json: JsonWriter, first: bool },
    Lines(JsonWriter),
    Csv(&'a CsvWriter, Table),
    Spooled(&'a Writer, Box<RecordSpool>),
}

impl RecordWriter<'_> {
    /// Adds an item.
    pub fn push(&mut self, record: &Value) -> Result<()> {
        match &mut self.progress {
            Progress::Json { json, first } => json.item(record, first, 1, &mut self.out),
            Progress::Lines(json) => json.item_line(record, &mut self.out),
            Progress::Csv(csv, table) => csv.row(record, table, &mut self.out),
            Progress::Spooled(_, spool) => Ok(spool.push(record.clone())?),
        }
    }

    /// Ends the document and writes what is still buffered.
    pub fn finish(mut self) -> Result<()> {
        match self.progress {
            Progress::Json { json, .. } => json.close(b']', 0, &mut self.out),
            Progress::Lines(_) | Progress::Csv(..) => {}
            Progress::Spooled(writer, spool) => writer.document(&streamed_array(spool.finish()), &mut self.out)?,
        }
        self.out.drain()
    }
}
