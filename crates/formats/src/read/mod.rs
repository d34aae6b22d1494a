//! Reading payloads, whole or a record at a time.

mod input;
mod objects;

use plimsoll_value::memory::Gauge;
use plimsoll_value::{Body, ByteStream, Bytes, MediaType, Payload, Value};

pub(crate) use input::{Input, Topic, line_break};
pub(crate) use objects::Objects;

use crate::error::{Error, Result};
use crate::options::{self, Options};
use crate::{Charset, Format, csv, excel, flat, json, multipart, properties, url_encoded, xml, yaml};

/// The deepest nesting that a reader accepts.
pub const MAX_DEPTH: usize = 512;

/// A document up to this size is parsed whole and kept, even when only its records are asked for.
const SMALL: u64 = 32 << 10;

pub(crate) fn too_deep() -> String {
    format!("it is nested deeper than the limit of {MAX_DEPTH} levels")
}

/// One pass over the records of a payload. It ends after an error.
pub struct Records(Option<Box<dyn Iterator<Item = Result<Value>> + Send>>);

impl Records {
    pub(crate) fn new(records: impl Iterator<Item = Result<Value>> + Send + 'static) -> Self {
        Self(Some(Box::new(records)))
    }

    pub(crate) fn from_fn(mut next: impl FnMut() -> Result<Option<Value>> + Send + 'static) -> Self {
        Self::new(std::iter::from_fn(move || next().transpose()))
    }

    fn of(value: &Value) -> Option<Self> {
        match value.plain() {
            Value::Array(array) => {
                let array = array.clone();
                Some(Self::new((0..array.len()).map(move |index| Ok(array[index].clone()))))
            }
            Value::Extension(extension) => Some(Self::new(extension.items()?.map(|item| Ok(item?)))),
            _ => None,
        }
    }

    pub(crate) fn into_array(self) -> Result<Value> {
        let memory = Gauge::default();
        self.map(|record| memory.check().map_err(Error::from).and(record)).collect::<Result<_>>().map(Value::Array)
    }
}

impl Iterator for Records {
    type Item = Result<Value>;

    fn next(&mut self) -> Option<Self::Item> {
        let record = self.0.as_mut()?.next();
        if !matches!(record, Some(Ok(_))) {
            self.0 = None;
        }
        record
    }
}

/// The bytes of a payload, with checked reader properties.
pub(crate) struct Document<'a> {
    pub(crate) format: Format,
    pub(crate) options: Options<'a>,
    pub(crate) payload: &'a Payload,
    pub(crate) stream: ByteStream,
}

impl<'a> Document<'a> {
    fn open(payload: &'a Payload) -> Result<Self> {
        let stream = match payload.body() {
            Body::Stream(stream) => stream.clone(),
            Body::Bytes(bytes) => ByteStream::new(bytes.clone()),
            Body::Value(_) | Body::Records(_) => return Err(Error::setting("the payload is not a document")),
        };
        let media_type = payload.media_type();
        let (format, options) = match Format::of(media_type) {
            Some(format) => (format, Options::for_reader(format, media_type)?),
            None if media_type.essence().starts_with("text/") => (Format::Text, Options::NONE),
            None => (Format::Binary, Options::NONE),
        };
        Ok(Self { format, options, payload, stream })
    }

    pub(crate) fn text(&self) -> Result<Input> {
        Ok(Input::new(self.format, self.payload, &self.stream, Charset::of(self.payload.media_type())?))
    }

    pub(crate) fn bytes(&self) -> Result<Bytes> {
        match self.payload.body() {
            Body::Bytes(bytes) => Ok(bytes.clone()),
            _ => Ok(self.stream.to_bytes()?),
        }
    }

    fn parse(&self) -> Result<Value> {
        match self.format {
            Format::Json => json::read(self),
            Format::Csv => csv::records(self)?.into_array(),
            Format::Text => Ok(self.text()?.read_all()?.into()),
            Format::Java | Format::Binary => Ok(self.bytes()?.into()),
            Format::Ndjson => json::lines(self)?.into_array(),
            Format::Xml => xml::open(self)?.into_value(),
            Format::Yaml => yaml::read(self),
            Format::UrlEncoded => url_encoded::read(self.text()?, Charset::of(self.payload.media_type())?),
            Format::Multipart => multipart::read(self),
            Format::Properties => properties::read(self.text()?.read_all()?),
            Format::Excel => excel::read(self),
            Format::FlatFile => flat::read(self),
            Format::DataWeave => Err(Error::setting("`application/dw` text is a script; evaluate it with `read`")),
        }
    }
}

/// The whole value of a payload. The payload and its clones keep it, so it is parsed only once.
///
/// A `text/*` type with no format of its own is read as a string, and any other as binary.
pub fn read(payload: &Payload) -> Result<Value> {
    if let Some(value) = payload.parsed() {
        return Ok(value.clone());
    }
    let value = match payload.body() {
        Body::Records(records) => Records::new(records.iter().map(|record| Ok(record?))).into_array()?,
        _ => Document::open(payload)?.parse()?,
    };
    payload.keep_parsed(&value);
    Ok(value)
}

/// The items of a payload that is an array, in constant memory; `None` if it is not one.
pub fn records(payload: &Payload) -> Result<Option<Records>> {
    if let Some(value) = payload.parsed() {
        return Ok(Records::of(value));
    }
    if let Body::Records(records) = payload.body() {
        return Ok(Some(Records::new(records.iter().map(|record| Ok(record?)))));
    }
    let document = Document::open(payload)?;
    match document.format {
        Format::Json | Format::Ndjson | Format::Csv | Format::FlatFile if document.stream.len() <= SMALL => {
            Ok(Records::of(&read(payload)?))
        }
        Format::Yaml => Ok(Records::of(&read(payload)?)),
        Format::Ndjson => json::lines(&document).map(Some),
        Format::Json => json::records_at(&document, &[]),
        Format::Csv => csv::records(&document).map(Some),
        Format::FlatFile => flat::records(&document),
        _ => Ok(None),
    }
}

/// Streams what `payload.a.b` selects from JSON, the rows of the Excel sheet `payload.a` or,
/// if `repeated`, what `payload.a.*b` selects from XML.
///
/// `None` means that [`read`] must be used: the document is small or already parsed, or the path
/// does not lead straight to records.
pub fn records_at(payload: &Payload, path: &[&str], repeated: bool) -> Result<Option<Records>> {
    if path.is_empty() {
        return records(payload);
    }
    if payload.parsed().is_some() || payload.byte_len().is_none_or(|len| len <= SMALL) {
        return Ok(None);
    }
    let document = Document::open(payload)?;
    match (document.format, path) {
        (Format::Json, _) if !repeated => json::records_at(&document, path),
        (Format::Excel, [sheet]) if !repeated => excel::sheet_records(&document, sheet),
        (Format::Xml, _) if repeated => xml::open(&document)?.into_repeated(path),
        _ => Ok(None),
    }
}

/// Checks the character set and reader properties of a media type, so that a mistake shows at load.
pub fn check_reader(media_type: &MediaType) -> Result<()> {
    Charset::of(media_type)?;
    let Some(format) = Format::of(media_type) else { return Ok(()) };
    let options = Options::for_reader(format, media_type)?;
    if format == Format::FlatFile { flat::check(options) } else { Ok(()) }
}

/// A media type from another system without the parameters that its reader would refuse, such as
/// `odata.metadata` or RFC 4180's `header=present`.
pub fn foreign_media_type(media_type: &MediaType) -> MediaType {
    // A flat file's schema is the app's to choose.
    let format = Format::of(media_type).filter(|format| *format != Format::FlatFile);
    let known = format.map_or(&[][..], Format::reader_properties);
    options::only(known, media_type)
}

/// The text of a body that is bytes, whatever its format.
pub(crate) fn text(payload: &Payload, stream: &ByteStream) -> Result<plimsoll_value::Text> {
    Ok(Input::new(Format::Text, payload, stream, Charset::of(payload.media_type())?).read_all()?.into())
}
