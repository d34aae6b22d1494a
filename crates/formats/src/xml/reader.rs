//! Reads XML, whole or one repeated element at a time.

use std::io::Read;
use std::sync::LazyLock;

use plimsoll_value::memory::Gauge;
use plimsoll_value::{ByteStream, Key, Object, Value};
use quick_xml::events::Event;

use super::events::{Events, Tag};
use super::{TEXT_KEY, is_space};
use crate::error::Result;
use crate::options::Options;
use crate::read::{Document, Input, Objects, Records};
use crate::{Charset, Format};

#[derive(Clone, Copy)]
pub(crate) struct Settings {
    null_on: NullOn,
    /// Whether white space beside other content is kept.
    pub(super) keeps_layout: bool,
    pub(super) reads_dtd: bool,
    pub(super) max_expansions: usize,
    pub(super) max_attribute_size: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum NullOn {
    Blank,
    Empty,
    Nothing,
}

impl Settings {
    /// Every character of text is kept.
    pub(crate) const EXACT: Self = Self {
        null_on: NullOn::Nothing,
        keeps_layout: true,
        reads_dtd: false,
        max_expansions: 0,
        max_attribute_size: None,
    };

    fn new(options: Options) -> Self {
        let null_on = match options.text("nullValueOn") {
            Some("empty") => NullOn::Empty,
            Some("none") => NullOn::Nothing,
            _ => NullOn::Blank,
        };
        Self {
            null_on,
            keeps_layout: null_on != NullOn::Blank && options.flag("keepLayout", true),
            reads_dtd: options.flag("supportDtd", false),
            max_expansions: options.count("maxEntityCount").unwrap_or(1),
            max_attribute_size: options.count("maxAttributeSize"),
        }
    }
}

pub(crate) fn open(document: &Document) -> Result<Reader> {
    let charset = match Charset::declared_by(document.payload.media_type())? {
        Some(charset) => charset,
        None => declared_charset(&document.stream)?,
    };
    let input = Input::new(Format::Xml, document.payload, &document.stream, charset);
    Ok(Reader::new(input, Settings::new(document.options)))
}

/// The `encoding` of the XML declaration. One that can be read byte by byte is not in UTF-16, whatever it says.
fn declared_charset(stream: &ByteStream) -> Result<Charset> {
    let mut head = Vec::new();
    stream.reader().take(200).read_to_end(&mut head)?;
    if let Ok(Event::Decl(declaration)) = quick_xml::Reader::from_reader(head.as_slice()).read_event()
        && let Some(Ok(name)) = declaration.encoding()
        && !name.to_ascii_uppercase().starts_with("UTF-16")
    {
        return name.parse();
    }
    Ok(Charset::UTF_8)
}

pub(crate) struct Reader {
    events: Events,
    objects: Objects,
    settings: Settings,
}

impl Reader {
    pub(crate) fn new(input: Input, settings: Settings) -> Self {
        Self { events: Events::new(input, settings), objects: Objects::default(), settings }
    }

    /// An object whose one field is the root element.
    pub(crate) fn into_value(mut self) -> Result<Value> {
        let document = self.element(false, Gauge::default())?;
        Ok(match self.events.doctype {
            Some(doctype) => document.with_schema(Object::from_iter([("docType", doctype.into())])),
            None => document,
        })
    }

    /// The elements that `a.b.*c` selects, if there are any, each with its key as its origin.
    pub(crate) fn into_repeated(mut self, path: &[&str]) -> Result<Option<Records>> {
        let Some((name, parents)) = path.split_last().filter(|(name, _)| **name != TEXT_KEY) else { return Ok(None) };
        for parent in parents {
            if self.find_child(parent)?.is_none() {
                return Ok(None);
            }
        }
        let (name, mut next) = (name.to_string(), self.find_child(name)?);
        Ok(next.is_some().then(|| {
            Records::from_fn(move || {
                let found = match next.take() {
                    None => self.find_child(&name)?,
                    first => first,
                };
                let Some((key, nil)) = found else {
                    // The rest holds no records, but a document that is cut short must not pass.
                    return self.skip_to(0).and_then(|()| self.events.next()).map(|_| None);
                };
                let value = self.element(nil, Gauge::default())?;
                Ok(Some(if key.is_simple() { value } else { value.with_origin(key) }))
            })
        }))
    }

    /// Moves into the next child of that name, or past the end of the current element.
    fn find_child(&mut self, name: &str) -> Result<Option<(Key, bool)>> {
        let depth = self.events.depth();
        while let Tag::Start { key, nil } = self.events.next()? {
            if key.as_str() == name {
                return Ok(Some((key, nil)));
            }
            self.skip_to(depth)?;
        }
        Ok(None)
    }

    fn skip_to(&mut self, depth: usize) -> Result<()> {
        while self.events.depth() > depth {
            self.events.next()?;
        }
        Ok(())
    }

    /// The value of the element whose start tag was just read.
    fn element(&mut self, nil: bool, memory: Gauge) -> Result<Value> {
        let (start, mut tag) = (self.objects.open(), self.events.next()?);
        if matches!(tag, Tag::End) {
            return Ok(if nil { Value::Null } else { self.text() });
        }
        while let Tag::Start { key, nil } = tag {
            self.push_mixed_text();
            memory.check()?;
            let child = self.element(nil, memory)?;
            self.objects.push(key, child);
            tag = self.events.next()?;
        }
        self.push_mixed_text();
        Ok(self.objects.close(start).into())
    }

    fn push_mixed_text(&mut self) {
        let content = &self.events.content;
        let is_layout = !self.settings.keeps_layout && content.text.chars().all(is_space);
        if content.has_cdata || !(content.text.is_empty() || is_layout) {
            self.objects.push(Key::new(TEXT_KEY), self.text());
        }
    }

    fn text(&self) -> Value {
        static CDATA: LazyLock<Object> = LazyLock::new(|| Object::from_iter([("cdata", true.into())]));
        let content = &self.events.content;
        match self.settings.null_on {
            NullOn::Blank if content.text.chars().all(is_space) => Value::Null,
            NullOn::Empty if content.text.is_empty() => Value::Null,
            _ if content.has_cdata => Value::from(content.text.as_str()).with_schema(CDATA.clone()),
            _ => content.text.as_str().into(),
        }
    }
}
