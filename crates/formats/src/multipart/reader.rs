//! Reads a multipart body.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use memchr::memmem;
use plimsoll_value::memory::Gauge;
use plimsoll_value::{Bytes, MediaType, Object, Payload, Text, Value};

use super::{CONTENT_TYPE, DISPOSITION, header};
use crate::error::{Error, ErrorKind, Result};
use crate::read::{Document, Topic};
use crate::url_encoded::hex_byte;
use crate::warning::warn;
use crate::{Format, foreign_media_type};

const MAX_NESTING: usize = 16;

pub(crate) fn read(document: &Document) -> Result<Value> {
    let default_type = match document.options.text("defaultContentType") {
        Some(text) => text.parse().map_err(|error| Error::setting(format!("`defaultContentType`: {error}")))?,
        None => MediaType::BINARY,
    };
    let bytes = document.bytes()?;
    // A byte order mark would hide the first boundary, and with it the first part.
    let bytes = bytes.slice_ref(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes));
    let reader = Reader { payload: document.payload, default_type, memory: Gauge::default() };
    reader.body(&bytes, document.options.text("boundary"), 0)
}

fn malformed(message: impl Into<String>) -> Error {
    Error::malformed(Format::Multipart.name(), None, message)
}

fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|byte| *byte == b'\n')
}

fn without_line_break(bytes: &[u8]) -> &[u8] {
    bytes.strip_suffix(b"\r\n").or_else(|| bytes.strip_suffix(b"\n")).unwrap_or(bytes)
}

struct Reader<'a> {
    payload: &'a Payload,
    default_type: MediaType,
    memory: Gauge,
}

impl Reader<'_> {
    fn warn(&self, topic: Topic, message: std::fmt::Arguments) {
        if self.payload.is_first_warning(topic as u32) {
            warn!("multipart: {message}");
        }
    }

    /// As in DataWeave, the first line that starts with `--` stands in for a boundary that is not there.
    fn body(&self, bytes: &Bytes, boundary: Option<&str>, depth: usize) -> Result<Value> {
        if depth >= MAX_NESTING {
            return Err(malformed(format!("it is nested deeper than the limit of {MAX_NESTING} levels")));
        }
        let declared = boundary.map(|boundary| format!("--{boundary}"));
        let delimiter = (declared.as_ref().map(String::as_bytes).filter(|line| memmem::find(bytes, line).is_some()))
            .or_else(|| lines(bytes).map(<[u8]>::trim_ascii_end).find(|line| line.starts_with(b"--")));
        let (mut pieces, mut start, mut offset, mut closed) = (Vec::new(), 0, 0, false);
        for line in lines(bytes) {
            let rest = delimiter.and_then(|delimiter| line.trim_ascii_end().strip_prefix(delimiter));
            if let Some(rest @ (b"" | b"--")) = rest {
                self.memory.check()?;
                pieces.push(bytes.slice(start..offset));
                (start, closed) = (offset + line.len(), !rest.is_empty());
                if closed {
                    break;
                }
            }
            offset += line.len();
        }
        let Some(preamble) = pieces.first().cloned() else { return Err(malformed("no line holds a boundary")) };
        if !closed {
            self.warn(Topic::LostText, format_args!("the closing boundary is missing, so the body may be cut short"));
            pieces.extend((start < bytes.len()).then(|| bytes.slice(start..)));
        }
        let mut body = Object::new();
        if !preamble.trim_ascii().is_empty() {
            let text = String::from_utf8_lossy(&preamble);
            let filled = text.lines().filter(|line| !line.is_empty());
            body.push("preamble", filled.flat_map(|line| [line, "\n"]).collect::<String>().into());
        }
        let part = |(position, piece): (usize, &Bytes)| self.part(position, piece, depth);
        body.push("parts", Value::Object(pieces[1..].iter().enumerate().map(part).collect::<Result<_>>()?));
        Ok(body.into())
    }

    fn part(&self, position: usize, piece: &Bytes, depth: usize) -> Result<(Text, Value)> {
        let head_len = lines(piece).take_while(|line| !without_line_break(line).is_empty()).map(<[u8]>::len).sum();
        let (head, rest) = piece.split_at(head_len);
        let content = piece.slice_ref(without_line_break(&rest[lines(rest).next().map_or(0, <[u8]>::len)..]));
        let headers = headers(&String::from_utf8_lossy(head));
        let text = |name| header(&headers, name).and_then(Value::as_str);
        let name = self.name(position, &headers);
        let raw = decode(content, text("Content-Transfer-Encoding").unwrap_or_default())
            .ok_or_else(|| malformed(format!("part {} is not valid base64", position + 1)))?;
        let media_type = text(CONTENT_TYPE).and_then(|text| text.parse().ok()).unwrap_or(self.default_type.clone());
        let content = self.content(&raw, &media_type, depth);
        self.memory.check()?;
        let content = match content {
            // DataWeave parses a part only when it is used, so one bad part must not hide the others.
            Err(error) if error.kind() != ErrorKind::Io => {
                self.warn(Topic::Layout, format_args!("part {} is left as binary: {error}", position + 1));
                raw.clone().into()
            }
            content => content?,
        };
        let content = crate::embed(content, raw, &media_type);
        Ok((name, Object::from_iter([("headers", headers.into()), ("content", content)]).into()))
    }

    /// As in DataWeave, the header's letter case does not matter, although it stays text, and that of `name` does.
    fn name(&self, position: usize, headers: &Object) -> Text {
        let given = header(headers, DISPOSITION).map(|it| it.as_str().map_or_else(|| it.clone(), disposition));
        let parameters = given.as_ref().and_then(Value::as_object);
        parameters.and_then(|it| it.get("name")?.as_str()).map(Text::new).unwrap_or_else(|| {
            if parameters.is_some_and(|it| header(it, "name").is_some()) {
                self.warn(Topic::Layout, format_args!("`part{position}` has a `name` that is not in lower case"));
            }
            format!("part{position}").into()
        })
    }

    fn content(&self, raw: &Bytes, media_type: &MediaType, depth: usize) -> Result<Value> {
        match Format::of(media_type) {
            Some(Format::Multipart) => self.body(raw, media_type.parameter("boundary"), depth + 1),
            Some(_) => crate::read(&Payload::bytes(raw.clone(), foreign_media_type(media_type))),
            None => Ok(raw.clone().into()),
        }
    }
}

fn headers(head: &str) -> Object {
    let unfolded = head.replace("\r\n", "\n").replace("\n ", " ").replace("\n\t", "\t");
    let field = |line: &str| {
        let (name, value) = line.split_once(':').unwrap_or((line, ""));
        (Text::new(name), if name == DISPOSITION { disposition(value.trim()) } else { value.trim().into() })
    };
    unfolded.lines().map(field).collect()
}

/// A disposition has a media type's syntax, but for the slash.
fn disposition(text: &str) -> Value {
    let Ok(parsed) = format!("x/{text}").parse::<MediaType>() else { return text.into() };
    let subtype = parsed.essence().strip_prefix("x/").map(|subtype| ("subtype", subtype));
    Value::Object(parsed.parameters().chain(subtype).map(|(name, value)| (name, value.into())).collect())
}

fn decode(content: Bytes, transfer_encoding: &str) -> Option<Bytes> {
    match transfer_encoding.to_ascii_lowercase().as_str() {
        "base64" => {
            let digits: Vec<u8> = content.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect();
            BASE64_STANDARD.decode(digits).ok().map(Bytes::from)
        }
        "quoted-printable" => {
            let mut pieces = content.split(|byte| *byte == b'=');
            let mut bytes = pieces.next()?.to_vec();
            for piece in pieces {
                match (hex_byte(piece), piece) {
                    (Some(byte), [_, _, rest @ ..]) => bytes.extend([&[byte], rest].concat()),
                    (_, [b'\r', b'\n', rest @ ..] | [b'\n', rest @ ..]) => bytes.extend(rest),
                    _ => bytes.extend([b"=", piece].concat()),
                }
            }
            Some(bytes.into())
        }
        _ => Some(content),
    }
}
