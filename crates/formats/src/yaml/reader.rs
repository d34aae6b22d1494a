//! Reads YAML.

use std::collections::HashMap;

use plimsoll_value::memory::Gauge;
use plimsoll_value::{Key, Payload, Text, Value};
use saphyr_parser::{BufferedInput, Event, Marker, Parser, ScalarStyle};

use crate::Format;
use crate::error::{Error, Position, Result};
use crate::read::{Document, MAX_DEPTH, Objects, Topic, too_deep};
use crate::warning::warn;

/// The most that aliases may add to a document, in nodes and bytes of text, whatever `maxEntityCount` is.
const MAX_EXPANDED: usize = 16 << 20;

/// One document as itself, several as an array, and none as null.
pub(crate) fn read(document: &Document) -> Result<Value> {
    parse(document.text()?.read_all()?, document.payload, document.options.count("maxEntityCount").unwrap_or(1), true)
}

/// Settings whose scalars all stay text, so that `01` is not `1`.
pub(crate) fn read_as_texts(text: &str) -> Result<Value> {
    parse(text.trim_start_matches('\u{feff}'), &Payload::default(), usize::MAX, false)
}

fn parse(text: &str, payload: &Payload, aliases_left: usize, has_types: bool) -> Result<Value> {
    // The parser takes in a whole `[...]` before it gives its first event, so only the end of its input can stop it.
    let memory = Gauge::default();
    let mut reader = Reader {
        events: Parser::new_from_iter(text.chars().take_while(move |_| memory.check().is_ok())),
        payload,
        has_types,
        at: Marker::default(),
        objects: Objects::default(),
        anchors: HashMap::new(),
        aliases_left,
        size: 0,
        expanded: 0,
        memory,
    };
    let mut documents = Vec::new();
    loop {
        match reader.event()? {
            Event::StreamEnd if documents.len() > 1 => return Ok(documents.into()),
            Event::StreamEnd => return Ok(documents.pop().unwrap_or_default()),
            Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd => {}
            event => documents.push(reader.node(event, 0)?),
        }
    }
}

struct Reader<'a, C: Iterator<Item = char>> {
    events: Parser<'a, BufferedInput<C>>,
    payload: &'a Payload,
    has_types: bool,
    at: Marker,
    objects: Objects,
    /// Values and their sizes.
    anchors: HashMap<usize, (Value, usize)>,
    aliases_left: usize,
    /// The nodes and bytes of text read so far, aliases included.
    size: usize,
    expanded: usize,
    memory: Gauge,
}

fn error(at: Marker, message: impl Into<String>) -> Error {
    let position = Position { line: at.line() as u64, column: at.col() as u64 + 1 };
    Error::malformed(Format::Yaml.name(), Some(position), message)
}

impl<'a, C: Iterator<Item = char> + 'a> Reader<'a, C> {
    fn event(&mut self) -> Result<Event<'a>> {
        let next = self.events.next_event();
        self.memory.check()?;
        let next = next.ok_or_else(|| error(self.at, "the text ends too soon"))?;
        let (event, span) = next.map_err(|cause| error(*cause.marker(), cause.info()))?;
        self.at = span.start;
        Ok(event)
    }

    fn node(&mut self, event: Event, depth: usize) -> Result<Value> {
        let size_before = self.size;
        self.size += 1;
        let (value, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                self.size += text.len();
                let is_typed = self.has_types
                    && match tag.filter(|tag| tag.is_yaml_core_schema()) {
                        Some(tag) => matches!(tag.suffix.as_str(), "null" | "bool" | "int" | "float"),
                        None => style == ScalarStyle::Plain,
                    };
                (is_typed.then(|| super::typed(&text)).flatten().unwrap_or_else(|| Text::from(text).into()), anchor)
            }
            Event::Alias(anchor) => return self.alias(anchor, depth),
            _ if depth >= MAX_DEPTH => return Err(error(self.at, too_deep())),
            Event::SequenceStart(anchor, _) => (self.sequence(depth + 1)?, anchor),
            Event::MappingStart(anchor, _) => (self.mapping(depth + 1)?, anchor),
            _ => return Err(error(self.at, "expected a value")),
        };
        if anchor != 0 {
            self.anchors.insert(anchor, (value.clone(), self.size - size_before));
        }
        Ok(value)
    }

    fn alias(&mut self, anchor: usize, depth: usize) -> Result<Value> {
        let refuse = |message: String| error(self.at, message);
        let (value, size) =
            self.anchors.get(&anchor).ok_or_else(|| refuse("an alias is inside its own anchor".into()))?;
        if value.depth() > 0 {
            let message = "there are more aliases of collections than `maxEntityCount` allows; raise it";
            self.aliases_left = self.aliases_left.checked_sub(1).ok_or_else(|| refuse(message.into()))?;
        }
        self.size += size;
        self.expanded += size;
        if self.expanded > MAX_EXPANDED {
            return Err(refuse(format!(
                "aliases add more than the limit of {} MiB to the document",
                MAX_EXPANDED >> 20
            )));
        }
        if depth + value.depth() as usize > MAX_DEPTH { Err(refuse(too_deep())) } else { Ok(value.clone()) }
    }

    fn sequence(&mut self, depth: usize) -> Result<Value> {
        let mut items = Vec::new();
        loop {
            match self.event()? {
                Event::SequenceEnd => return Ok(items.into()),
                event => items.push(self.node(event, depth)?),
            }
        }
    }

    fn mapping(&mut self, depth: usize) -> Result<Value> {
        let start = self.objects.open();
        loop {
            // A key keeps its spelling, even where it looks like a number.
            let key = match self.event()? {
                Event::MappingEnd => return Ok(self.objects.close(start).into()),
                Event::Scalar(text, style, 0, _) => {
                    if text == "<<"
                        && style == ScalarStyle::Plain
                        && self.payload.is_first_warning(Topic::Layout as u32)
                    {
                        warn!(
                            "YAML line {}: `<<` is read as a plain key, since YAML 1.2 has no merging",
                            self.at.line()
                        );
                    }
                    Key::new(text)
                }
                event => match self.node(event, depth)? {
                    Value::Array(_) | Value::Object(_) => return Err(error(self.at, "a key must be a scalar")),
                    scalar => Key::new(scalar.to_string()),
                },
            };
            self.size += key.as_str().len();
            let event = self.event()?;
            let value = self.node(event, depth)?;
            self.objects.push(key, value);
        }
    }
}
