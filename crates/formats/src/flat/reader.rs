//! Reads a flat file a record at a time.

use std::borrow::Cow;
use std::sync::Arc;

use plimsoll_value::memory::Gauge;
use plimsoll_value::{Object, Value};

use super::layout::{Content, Entry, Layout, Member, Part, Segment, Usage};
use super::{Missing, chosen, layout};
use crate::error::{Error, Result};
use crate::read::{Document, Input, Objects, Records, Topic};

/// What parts one record from the next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Parsing {
    Strict,
    Lenient,
    NoTerminator,
    SingleRecord,
}

pub(super) const PARSING: [(&str, Parsing); 4] = [
    ("strict", Parsing::Strict),
    ("lenient", Parsing::Lenient),
    ("noTerminator", Parsing::NoTerminator),
    ("singleRecord", Parsing::SingleRecord),
];

const LINE_BREAKS: [char; 2] = ['\r', '\n'];

pub(crate) fn read(document: &Document) -> Result<Value> {
    match &*layout(document.options)? {
        Layout::Records(segment) => records_of(document, segment.clone())?.into_array(),
        Layout::Structure { entries, segments, is_ordered } => {
            let mut walk = Walk {
                reader: Reader::new(document, segments)?,
                segments,
                candidates: Vec::new(),
                memory: Gauge::default(),
            };
            walk.recognize()?;
            let value = if *is_ordered { walk.group(entries)? } else { walk.in_any_order(entries)? };
            match walk.candidates.first() {
                Some(segment) => Err(walk.reader.input.error(0, format!("`{}` is out of place here", segment.id))),
                None => Ok(value),
            }
        }
    }
}

/// `None` if the document is a structure, and so no array.
pub(crate) fn records(document: &Document) -> Result<Option<Records>> {
    match &*layout(document.options)? {
        Layout::Records(segment) => records_of(document, segment.clone()).map(Some),
        Layout::Structure { .. } => Ok(None),
    }
}

fn records_of(document: &Document, segment: Arc<Segment>) -> Result<Records> {
    let mut reader = Reader::new(document, std::slice::from_ref(&segment))?;
    Ok(Records::from_fn(move || if reader.find_record()? { reader.record(&segment).map(Some) } else { Ok(None) }))
}

/// The first `count` characters, or as many as there are, and the rest.
pub(super) fn split_chars(text: &str, count: usize) -> (&str, &str) {
    text.split_at(text.char_indices().nth(count).map_or(text.len(), |(at, _)| at))
}

struct Reader {
    input: Input,
    values: Values,
    parsing: Parsing,
    /// The width of the widest segment.
    widest: usize,
    /// The bytes at the start of the input that hold the next record. Without terminators, they may hold more.
    ahead: usize,
}

impl Reader {
    fn new(document: &Document, segments: &[Arc<Segment>]) -> Result<Self> {
        let options = document.options;
        let values = Values {
            objects: Objects::default(),
            missing: Missing::of(options)?.unwrap_or(Missing::Spaces),
            is_enforcing: options.flag("enforceRequires", false),
            keeps_empty_texts: options.flag("retainEmptyStringFieldsOnParsing", false),
        };
        let widest = segments.iter().map(|segment| segment.width).max().unwrap_or(0);
        Ok(Self {
            input: document.text()?,
            values,
            parsing: chosen(options, "recordParsing", &PARSING)?,
            widest,
            ahead: 0,
        })
    }

    /// Passes over line breaks, and reads far enough to hold the next record. False at the end.
    fn find_record(&mut self) -> Result<bool> {
        loop {
            let rest = self.input.rest();
            let breaks = rest.len() - rest.trim_start_matches(LINE_BREAKS).len();
            self.input.consume(breaks);
            let rest = self.input.rest();
            let end = match self.parsing {
                Parsing::Strict | Parsing::Lenient => memchr::memchr2(b'\r', b'\n', rest.as_bytes()),
                Parsing::NoTerminator => rest.char_indices().nth(self.widest).map(|(at, _)| at),
                Parsing::SingleRecord => None,
            };
            let last = || self.input.is_complete().then(|| rest.trim_end_matches(LINE_BREAKS).len());
            if let Some(end) = end.or_else(last) {
                self.ahead = end;
                return Ok(end > 0);
            }
            self.input.read_more()?;
        }
    }

    fn line(&self) -> &str {
        &self.input.rest()[..self.ahead]
    }

    /// Takes the record that was found.
    fn record(&mut self, segment: &Segment) -> Result<Value> {
        let line = &self.input.rest()[..self.ahead];
        let line = if self.parsing == Parsing::NoTerminator { split_chars(line, segment.width).0 } else { line };
        let (length, Segment { id, width, .. }) = (line.chars().count(), segment);
        if length != *width && self.parsing != Parsing::Lenient {
            let advice = if self.parsing == Parsing::Strict { "; `recordParsing=lenient` allows that" } else { "" };
            return Err(self
                .input
                .error(0, format!("the record has {length} characters, and `{id}` has {width}{advice}")));
        }
        if !split_chars(line, *width).1.trim().is_empty() {
            self.input.warn(
                Topic::LostText,
                0,
                format_args!("what follows the {width} characters of `{id}` is dropped"),
            );
        }
        let (start, gap) = segment.loose_tag.as_ref().map_or((0, 0), |(start, tag)| (*start, tag.chars().count()));
        let (before, tagged) = split_chars(line, start);
        let after = split_chars(tagged, gap).1;
        let text = if before.is_empty() { Cow::Borrowed(after) } else { Cow::Owned([before, after].concat()) };
        let mut rest = &*text;
        let value = self.values.object(&segment.parts, &mut rest).map_err(|problem| {
            let offset = text.len() - rest.len();
            let offset = if offset < before.len() { offset } else { line.len() - rest.len() };
            self.input.error(offset, problem)
        })?;
        let len = line.len();
        self.input.consume(len);
        Ok(value)
    }
}

/// Cuts records into values.
struct Values {
    objects: Objects,
    missing: Missing,
    is_enforcing: bool,
    keeps_empty_texts: bool,
}

impl Values {
    /// After an error, `text` starts at the value that caused it.
    fn object(&mut self, parts: &[Part], text: &mut &str) -> Result<Value, String> {
        let start = self.objects.open();
        for part in parts {
            let value = match part.count {
                _ if part.usage == Usage::Unused => {
                    *text = split_chars(text, part.width * part.count).1;
                    None
                }
                1 => self.value(part, text)?,
                count => {
                    let items = (0..count).filter_map(|_| self.value(part, text).transpose());
                    let items = items.collect::<Result<Vec<_>, _>>()?;
                    (!items.is_empty()).then(|| items.into())
                }
            };
            match value {
                Some(value) => self.objects.push(part.key.clone(), value),
                None if self.is_enforcing && part.usage == Usage::Mandatory => {
                    return Err(format!("`{}` is required, and has no value", part.key));
                }
                None => {}
            }
        }
        Ok(self.objects.close(start).into())
    }

    fn value(&mut self, part: &Part, text: &mut &str) -> Result<Option<Value>, String> {
        let field = match &part.content {
            Content::Composite(parts) => return self.object(parts, text).map(Some),
            Content::Field(field) => field,
        };
        let (own, rest) = split_chars(text, part.width);
        let filler = field.filler(Some(self.missing));
        let value = if own.chars().all(|c| Some(c) == filler) {
            (self.keeps_empty_texts && field.is_text()).then(|| "".into())
        } else {
            Some(field.read(own).map_err(|problem| format!("`{}`: {problem}", part.key))?)
        };
        *text = rest;
        Ok(value)
    }
}

/// Fits records into a structure.
struct Walk<'a> {
    reader: Reader,
    segments: &'a [Arc<Segment>],
    /// The segments whose tags fit the next record best. Its place in the structure chooses among them.
    candidates: Vec<&'a Arc<Segment>>,
    memory: Gauge,
}

impl Walk<'_> {
    fn recognize(&mut self) -> Result<()> {
        self.memory.check()?;
        self.candidates.clear();
        if !self.reader.find_record()? {
            return Ok(());
        }
        let line = self.reader.line();
        // A lenient record may have lost the spaces at the end of its tag.
        let has = |(offset, tag): &(usize, String)| {
            split_chars(split_chars(line, *offset).1, tag.chars().count()).0.trim_end() == tag.trim_end()
        };
        self.candidates.extend(self.segments.iter().filter(|segment| segment.tags.iter().all(has)));
        let weight = |segment: &Segment| segment.tags.iter().map(|(_, tag)| tag.len()).sum::<usize>();
        let best = self.candidates.iter().map(|segment| weight(segment)).max();
        let best = best.ok_or_else(|| self.error("the record has the tag of no segment in the schema"))?;
        self.candidates.retain(|segment| weight(segment) == best);
        Ok(())
    }

    fn error(&self, message: &str) -> Error {
        self.reader.input.error(0, message)
    }

    /// Whether the next record can be the entry's first.
    fn begins(&self, entry: &Entry) -> bool {
        match &entry.member {
            _ if entry.usage == Usage::Unused => false,
            Member::Segment(segment) => self.candidates.iter().any(|candidate| Arc::ptr_eq(candidate, segment)),
            Member::Group(entries) => {
                let leading = entries.iter().position(|entry| entry.usage == Usage::Mandatory);
                entries.iter().take(leading.map_or(usize::MAX, |at| at + 1)).any(|entry| self.begins(entry))
            }
        }
    }

    fn member(&mut self, entry: &Entry) -> Result<Value> {
        match &entry.member {
            Member::Group(entries) => self.group(entries),
            Member::Segment(segment) => {
                let value = self.reader.record(segment)?;
                self.recognize().map(|()| value)
            }
        }
    }

    fn group(&mut self, entries: &[Entry]) -> Result<Value> {
        let mut object = Object::new();
        for entry in entries {
            let mut items = Vec::new();
            while items.len() < entry.count && self.begins(entry) {
                items.push(self.member(entry)?);
            }
            if !items.is_empty() {
                object.push(entry.key.clone(), if entry.count == 1 { items.remove(0) } else { items.into() });
            } else if entry.usage == Usage::Mandatory {
                let message = format!("`{}` is required here, and is missing", entry.key);
                if self.reader.values.is_enforcing {
                    return Err(self.error(&message));
                }
                self.reader.input.warn(
                    Topic::Layout,
                    0,
                    format_args!("{message}; `enforceRequires=true` refuses that"),
                );
            }
        }
        Ok(object.into())
    }

    fn in_any_order(&mut self, entries: &[Entry]) -> Result<Value> {
        let mut lists = vec![Vec::new(); entries.len()];
        while let Some(at) = entries.iter().position(|entry| self.begins(entry)) {
            lists[at].push(self.member(&entries[at])?);
        }
        let found = entries.iter().zip(lists).filter(|(_, items)| !items.is_empty());
        Ok(found.map(|(entry, items)| (entry.key.clone(), Value::from(items))).collect::<Object>().into())
    }
}
