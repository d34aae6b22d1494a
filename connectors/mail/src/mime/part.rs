//! A mail or one of its parts.
//!
//! `mail_parser` reads the headers and character sets. Its tree of parts is not used: that recodes text
//! attachments, whose bytes must stay as sent, and has no limit of depth.

use std::borrow::Cow;

use mail_parser::decoders::base64::base64_decode;
use mail_parser::decoders::charsets::map::charset_decoder;
use mail_parser::decoders::quoted_printable::quoted_printable_decode_char;
use mail_parser::parsers::MessageStream;
use mail_parser::{ContentType, Header, HeaderName, HeaderValue, MessageParser};
use plimsoll_sdk::MediaType;
use plimsoll_sdk::formats::Charset;

use super::Flaw;
use crate::connection::shown;

const MAX_PARTS: usize = 1000;
const MAX_DEPTH: usize = 32;
/// Parsed headers can take many times their size.
const MAX_HEAD_BYTES: usize = 1 << 20;

pub(crate) struct Part<'a> {
    pub(super) raw: &'a [u8],
    pub(super) headers: Vec<Header<'a>>,
    body: &'a [u8],
    /// Whether its headers go on past those that were read.
    is_cut: bool,
}

impl<'a> Part<'a> {
    pub fn parse(raw: &'a [u8]) -> Self {
        let (mut stream, mut headers) = (MessageStream::new(&raw[..raw.len().min(MAX_HEAD_BYTES)]), Vec::new());
        let has_blank_line = stream.parse_headers(&MessageParser::default(), &mut headers);
        let start = if has_blank_line || !headers.is_empty() { stream.offset() } else { 0 };
        let is_cut = !has_blank_line && !headers.is_empty() && raw.len() > MAX_HEAD_BYTES;
        Self { raw, headers, body: raw.get(start..).unwrap_or_default(), is_cut }
    }

    fn whole(self) -> Result<Self, Flaw> {
        if self.is_cut { Err(format!("it has more than {} MiB of headers", MAX_HEAD_BYTES >> 20)) } else { Ok(self) }
    }

    /// A whole mail, which unlike a part must have headers.
    pub fn mail(raw: &'a [u8]) -> Result<Self, Flaw> {
        if !raw.trim_ascii_end().contains(&b'\n') && raw.trim_ascii_end().contains(&b'\r') {
            return Err("its lines end in a carriage return alone".into());
        }
        Some(Self::parse(raw).whole()?)
            .filter(|mail| !mail.headers.is_empty())
            .ok_or_else(|| "it has no headers".into())
    }

    pub(super) fn value(&self, name: &HeaderName<'_>) -> Option<&HeaderValue<'a>> {
        self.headers.iter().find(|header| header.name == *name).map(|header| &header.value)
    }

    pub fn text_of(&self, name: &HeaderName<'_>) -> Option<&str> {
        self.value(name)?.as_text()
    }

    fn content_type(&self) -> Option<&ContentType<'a>> {
        self.value(&HeaderName::ContentType)?.as_content_type()
    }

    fn parameter(&self, name: &str) -> Option<&str> {
        self.content_type()?.attribute(name)
    }

    /// Its type and character set. A sender's other parameters must not steer our readers.
    pub fn media_type(&self) -> MediaType {
        let Some((main, Some(sub))) = self.content_type().map(|it| (it.ctype(), it.subtype())) else {
            return MediaType::TEXT;
        };
        let plain = format!("{main}/{sub}").parse().unwrap_or(MediaType::BINARY);
        let kept = ["charset", "boundary"].into_iter().filter_map(|name| Some((name, self.parameter(name)?)));
        kept.fold(plain, |media_type, (name, value)| media_type.with_parameter(name, value))
    }

    pub fn is(&self, main_type: &str) -> bool {
        self.media_type().essence().split('/').next() == Some(main_type)
    }

    fn disposition_header(&self) -> Option<&ContentType<'a>> {
        self.value(&HeaderName::ContentDisposition)?.as_content_type()
    }

    pub fn disposition(&self) -> Option<&str> {
        Some(self.disposition_header()?.ctype())
    }

    pub fn file_name(&self) -> Option<&str> {
        let name = self.disposition_header().and_then(|it| it.attribute("filename"));
        name.or_else(|| self.parameter("name")).filter(|name| !name.trim().is_empty())
    }

    /// Its body without the transfer encoding.
    pub fn bytes(&self) -> Result<Cow<'a, [u8]>, Flaw> {
        let encoding = self.text_of(&HeaderName::ContentTransferEncoding).unwrap_or_default().to_ascii_lowercase();
        match encoding.split([' ', ';', '(']).next().unwrap_or_default().trim_matches('"') {
            "" | "7bit" | "8bit" | "7-bit" | "8-bit" | "binary" => Ok(self.body.into()),
            "base64" => base64_decode(self.body).map(Cow::Owned).ok_or_else(|| "a part is not valid base64".into()),
            "quoted-printable" => Ok(unquote(self.body).into()),
            _ => Err(format!("a part has the unknown transfer encoding {}", shown(encoding))),
        }
    }

    pub fn text(&self) -> Result<String, Flaw> {
        let bytes = self.bytes()?;
        let mut name = self.parameter("charset").unwrap_or_default().trim().to_ascii_lowercase();
        // Senders that name no character set, or ASCII, mean one of these two.
        if matches!(&*name, "" | "us-ascii" | "ascii" | "ansi_x3.4-1968" | "unknown-8bit") {
            name = if str::from_utf8(&bytes).is_ok() { "utf-8" } else { "windows-1252" }.into();
        }
        match (charset_decoder(name.as_bytes()), name.parse::<Charset>()) {
            (Some(decode), _) => Ok(decode(&bytes)),
            (None, Ok(charset)) => Ok(charset.decode(&bytes).into()),
            (None, Err(_)) => Err(format!("its text has the unknown character set {}", shown(name))),
        }
    }

    /// The parts of a multipart.
    fn parts(&self) -> Result<Vec<Part<'a>>, Flaw> {
        let boundary = self.parameter("boundary").filter(|boundary| !boundary.is_empty());
        let delimiter = format!("--{}", boundary.ok_or("a multipart names no boundary")?.trim_end());
        let (mut parts, mut start, mut offset) = (Vec::new(), None, 0);
        for line in self.body.split_inclusive(|byte| *byte == b'\n') {
            let rest = line.trim_ascii_end().strip_prefix(delimiter.as_bytes());
            if let Some(rest @ (b"" | b"--")) = rest {
                parts.extend(start.map(|start| Self::parse(without_line_end(&self.body[start..offset]))));
                if parts.len() > MAX_PARTS {
                    return Err(too_many_parts());
                } else if !rest.is_empty() {
                    return Ok(parts);
                }
                start = Some(offset + line.len());
            }
            offset += line.len();
        }
        // Some senders leave out the last boundary. After a file, it may as well have been cut off.
        let last = Self::parse(&self.body[start.ok_or("a multipart's boundary is not in its body")?..]);
        if last.file_name().is_some() || !(last.is("text") || last.is("multipart")) {
            return Err("it ends in the middle of an attachment".into());
        }
        parts.extend(Some(last).filter(|last| !last.raw.trim_ascii().is_empty()));
        Ok(parts)
    }
}

/// Keeps one mail's parts within the limits.
#[derive(Default)]
pub(crate) struct Budget {
    parts: usize,
}

impl Budget {
    /// The parts of a multipart that lies so deep.
    pub fn open<'a>(&mut self, multipart: &Part<'a>, depth: usize) -> Result<Vec<Part<'a>>, Flaw> {
        if depth == MAX_DEPTH {
            return Err(format!("its parts are nested more than {MAX_DEPTH} deep"));
        }
        let parts = multipart.parts()?;
        self.parts += parts.len();
        if self.parts > MAX_PARTS { Err(too_many_parts()) } else { parts.into_iter().map(Part::whole).collect() }
    }
}

fn too_many_parts() -> Flaw {
    format!("it has more than {MAX_PARTS} parts")
}

/// A mail up to its first empty line.
pub(crate) fn header_section(raw: &[u8]) -> &[u8] {
    let lines = raw.split_inclusive(|byte| *byte == b'\n').take_while(|line| !without_line_end(line).is_empty());
    &raw[..lines.map(<[u8]>::len).sum()]
}

fn without_line_end(bytes: &[u8]) -> &[u8] {
    bytes.strip_suffix(b"\r\n").or_else(|| bytes.strip_suffix(b"\n")).unwrap_or(bytes)
}

/// Decodes quoted-printable. As in JavaMail, an `=` that begins no escape stands for itself.
fn unquote(body: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(body.len());
    for line in body.split_inclusive(|byte| *byte == b'\n') {
        let text = without_line_end(line);
        let (mut rest, end) = match text.trim_ascii_end().strip_suffix(b"=") {
            Some(continued) => (continued, &[][..]),
            None => (text, &line[text.len()..]),
        };
        while let [first, tail @ ..] = rest {
            let escaped = tail.first_chunk().filter(|_| *first == b'=');
            let escaped = escaped.and_then(|[high, low]| quoted_printable_decode_char(*high, *low));
            bytes.push(escaped.unwrap_or(*first));
            rest = if escaped.is_some() { &tail[2..] } else { tail };
        }
        bytes.extend(end);
    }
    bytes
}
