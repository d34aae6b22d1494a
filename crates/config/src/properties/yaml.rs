//! YAML property files: nested keys are joined with dots, and the items of a list with commas.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use saphyr_parser::{Event, ScalarStyle};

use super::{Definition, warn_of_repeat};
use crate::report::Report;
use crate::source::{MAX_FILE_SIZE, NO_BREAK_SPACE, SourceFile, Span};
use crate::tree::yaml::{Events, false_space};

const MAX_DEPTH: usize = 50;
/// Aliases and long parent keys multiply a file's text. This bounds the result, in bytes.
const MAX_EXPANDED: usize = 4 * MAX_FILE_SIZE;

type Refusal = (Span, String);

/// The definitions in the order written.
pub(super) fn parse(file: &Arc<SourceFile>, report: &mut Report) -> Result<Vec<Definition>, Refusal> {
    let mut reader = Reader {
        file,
        report,
        events: Events::new(&file.text),
        anchors: HashMap::new(),
        definitions: Vec::new(),
        expanded: 0,
    };
    loop {
        match reader.next()? {
            (Event::StreamEnd, _) => return Ok(reader.definitions),
            (Event::MappingStart(..), _) => reader.mapping("", 1)?,
            (Event::Scalar(text, style, ..), _) if is_null(&text, style) => {}
            (Event::Scalar(..) | Event::SequenceStart(..) | Event::Alias(_), span) => {
                return Err((span, "expected `key: value`, with a space after the colon".into()));
            }
            _ => {}
        }
    }
}

fn is_null(text: &str, style: ScalarStyle) -> bool {
    style == ScalarStyle::Plain && matches!(text, "" | "~" | "null" | "Null" | "NULL")
}

struct Reader<'a> {
    file: &'a Arc<SourceFile>,
    report: &'a mut Report,
    events: Events<'a>,
    /// What each anchored node defined, and the length of the node's own key.
    anchors: HashMap<usize, (Range<usize>, usize)>,
    definitions: Vec<Definition>,
    expanded: usize,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Span), Refusal> {
        let span = |at| self.file.span(at..at + 1);
        match self.events.next() {
            Ok((event, bytes)) => Ok((event, span(bytes.start))),
            Err((at, problem)) => Err(match false_space(&self.file.text) {
                Some(at) => (span(at), format!("not valid YAML: {NO_BREAK_SPACE}")),
                None => (span(at), format!("not valid YAML: {problem}")),
            }),
        }
    }

    /// Reads up to the end of a mapping. Every key that is passed around begins with a dot.
    fn mapping(&mut self, parent: &str, depth: usize) -> Result<(), Refusal> {
        let first = self.definitions.len();
        let mut keys = HashSet::new();
        loop {
            match self.next()? {
                (Event::MappingEnd, _) => return Ok(()),
                (_, span) if depth > MAX_DEPTH => {
                    return Err((span, format!("keys are nested more than {MAX_DEPTH} deep")));
                }
                (Event::Scalar(key, ScalarStyle::Plain, ..), span) if key == "<<" => {
                    // The mapping's own keys beat merged ones, wherever they stand.
                    let own = first..self.definitions.len();
                    self.value(parent, &span, depth)?;
                    self.repeat(own, parent.len(), parent, &span)?;
                }
                (Event::Scalar(key, ..), span) => {
                    let path = format!("{parent}.{key}");
                    if !keys.insert(key) {
                        warn_of_repeat(&path[1..], &span, self.report);
                    }
                    self.value(&path, &span, depth)?;
                }
                (_, span) => return Err((span, "a property's key must be text".into())),
            }
        }
    }

    fn value(&mut self, key: &str, span: &Span, depth: usize) -> Result<(), Refusal> {
        self.spend(key.len(), span)?;
        let first = self.definitions.len();
        let anchor = match self.next()?.0 {
            Event::Scalar(text, style, ..) if is_null(&text, style) => {
                let name = key.trim_start_matches('.');
                return Err((span.clone(), format!("`{name:.200}` has no value; for an empty one, write \"\"")));
            }
            Event::Scalar(text, _, anchor, _) => self.define(key, text.into_owned(), span).map(|()| anchor)?,
            Event::MappingStart(anchor, _) => self.mapping(key, depth + 1).map(|()| anchor)?,
            Event::SequenceStart(anchor, _) => {
                let items = self.list()?;
                self.define(key, items.join(","), span).map(|()| anchor)?
            }
            Event::Alias(anchor) => match self.anchors.get(&anchor).cloned() {
                Some((defined, prefix)) => return self.repeat(defined, prefix, key, span),
                None => {
                    return Err((span.clone(), "this alias must name a whole value that is written before it".into()));
                }
            },
            _ => return Err((span.clone(), "expected a value".into())),
        };
        if anchor != 0 {
            self.anchors.insert(anchor, (first..self.definitions.len(), key.len()));
        }
        Ok(())
    }

    fn list(&mut self) -> Result<Vec<String>, Refusal> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => return Ok(items),
                (Event::Scalar(text, ..), _) => items.push(text.into_owned()),
                (_, span) => return Err((span, "a list in a property file can hold only text".into())),
            }
        }
    }

    /// Makes some definitions again, with `key` in place of the first `prefix` bytes of their keys.
    fn repeat(&mut self, defined: Range<usize>, prefix: usize, key: &str, span: &Span) -> Result<(), Refusal> {
        for index in defined {
            let Definition { key: old, value, .. } = &self.definitions[index];
            let old = format!(".{old}");
            self.define(&format!("{key}{}", old.get(prefix..).unwrap_or_default()), value.clone(), span)?;
        }
        Ok(())
    }

    fn define(&mut self, key: &str, value: String, span: &Span) -> Result<(), Refusal> {
        self.spend(size_of::<Definition>() + key.len() + value.len(), span)?;
        let key = key.strip_prefix('.').ok_or_else(|| (span.clone(), "`<<` must merge one mapping".to_owned()))?;
        self.definitions.push(Definition { key: key.into(), value, span: span.clone() });
        Ok(())
    }

    fn spend(&mut self, bytes: usize, span: &Span) -> Result<(), Refusal> {
        self.expanded += bytes;
        if self.expanded > MAX_EXPANDED {
            return Err((span.clone(), format!("this file expands to more than {} MiB", MAX_EXPANDED >> 20)));
        }
        Ok(())
    }
}
