//! A YAML file as nodes with spans. Nothing is given a type: every scalar is the text that was written.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use saphyr_parser::{Event, ScalarStyle};

use super::{Events, scalar, traps};
use crate::report::{Code, Refusal, Report};
use crate::source::{MAX_FILE_SIZE, SourceFile, Span, Text};
use crate::tree::MAX_DEPTH;

/// A step within a step is two levels further in: a list, and the mapping that is its item.
const MAX_HEIGHT: usize = 2 * MAX_DEPTH;
/// The most that a file may weigh with its aliases expanded.
const MAX_WEIGHT: usize = 4 * MAX_FILE_SIZE;
/// What a node weighs besides its text.
const NODE_WEIGHT: usize = 64;

pub(crate) struct Node {
    pub content: Content,
    pub span: Span,
    weight: usize,
    height: usize,
}

pub(crate) enum Content {
    /// No value is written.
    Empty,
    /// `is_plain` if it is neither in quotes nor a block.
    Scalar {
        text: Text,
        is_plain: bool,
    },
    List(Vec<Rc<Node>>),
    /// No key is there twice.
    Mapping(Vec<(Text, Rc<Node>)>),
}

/// Parses the one document of a file. The mistakes that leave the rest readable are reported.
pub(super) fn parse(file: &Arc<SourceFile>, report: &mut Report) -> Result<Rc<Node>, Refusal> {
    traps::refuse_false_spaces(file)?;
    let mut reader = Reader {
        file,
        report,
        events: Events::new(&file.text),
        anchors: HashMap::new(),
        scalars: Vec::new(),
        weight: 0,
    };
    let mut root = None;
    loop {
        match reader.next()? {
            (Event::StreamEnd, _) => break,
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
            (event, span) => {
                let node = reader.node(event, span, 1)?;
                if !matches!(node.content, Content::Empty) && root.replace(node.clone()).is_some() {
                    let message = "a second document begins here; remove the `---`, or `import` another file";
                    return Err((Code::Syntax, node.span.clone(), message.into()));
                }
            }
        }
    }
    traps::check_comments(file, &reader.scalars, reader.report)?;
    root.ok_or_else(|| (Code::NotAnApp, file.span(0..0), "the file is empty; `plimsoll init` writes an app".into()))
}

struct Reader<'a> {
    file: &'a Arc<SourceFile>,
    report: &'a mut Report,
    events: Events<'a>,
    anchors: HashMap<usize, Rc<Node>>,
    /// Where the scalars so far are written. Comments can only be between them.
    scalars: Vec<Range<usize>>,
    weight: usize,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Span), Refusal> {
        match self.events.next() {
            Ok((event, bytes)) => Ok((event, self.file.span(bytes))),
            Err((at, problem)) => {
                let lost = traps::find_lost_expression(self.file, &self.scalars, at);
                Err(lost.unwrap_or_else(|| traps::explain(self.file, at, &problem)))
            }
        }
    }

    fn node(&mut self, event: Event<'a>, mut span: Span, depth: usize) -> Result<Rc<Node>, Refusal> {
        if let Event::Scalar(.., Some(_)) | Event::SequenceStart(_, Some(_)) | Event::MappingStart(_, Some(_)) = event {
            let start = self.file.text[..span.bytes.start].rfind('!').unwrap_or(span.bytes.start);
            let message = "`!` begins a YAML tag, and an app has none; put the value in quotes";
            return Err((Code::Syntax, self.file.span(start..start + 1), message.into()));
        }
        let weight_before = self.weight;
        self.spend(NODE_WEIGHT, depth, &span)?;
        let (content, anchor) = match event {
            Event::Alias(anchor) => {
                let endless = || (Code::Syntax, span.clone(), "this alias is inside the value that it names".into());
                let node = self.anchors.get(&anchor).cloned().ok_or_else(endless)?;
                self.spend(node.weight, depth + node.height, &span)?;
                return Ok(node);
            }
            Event::Scalar(value, ScalarStyle::Plain, anchor, _) if scalar::is_absent(&value, &span) => {
                span.bytes.end = span.bytes.start;
                (Content::Empty, anchor)
            }
            Event::Scalar(value, style, anchor, _) => {
                span = scalar::extent(style, span);
                self.scalars.push(span.bytes.clone());
                if style != ScalarStyle::Literal {
                    traps::check_folding(&value, &span, self.report);
                }
                let text = scalar::text(&value, style, &span);
                self.spend(text.size(), depth, &span)?;
                (Content::Scalar { text, is_plain: style == ScalarStyle::Plain }, anchor)
            }
            Event::SequenceStart(anchor, _) => (Content::List(self.list(depth)?), anchor),
            Event::MappingStart(anchor, _) => (Content::Mapping(self.mapping(depth)?), anchor),
            _ => return Err((Code::Syntax, span, "not valid YAML: expected a value".into())),
        };
        let height = match &content {
            Content::List(items) => items.iter().map(|item| item.height + 1).max(),
            Content::Mapping(entries) => entries.iter().map(|(_, value)| value.height + 1).max(),
            _ => None,
        };
        if height.is_some() {
            span.bytes.end = span.bytes.end.max(self.scalars.last().map_or(0, |last| last.end));
        }
        let node = Rc::new(Node { content, span, weight: self.weight - weight_before, height: height.unwrap_or(0) });
        if anchor != 0 {
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn list(&mut self, depth: usize) -> Result<Vec<Rc<Node>>, Refusal> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => return Ok(items),
                (event, span) => items.push(self.node(event, span, depth + 1)?),
            }
        }
    }

    fn mapping(&mut self, depth: usize) -> Result<Vec<(Text, Rc<Node>)>, Refusal> {
        let (mut entries, mut merged) = (Vec::new(), Vec::new());
        let mut seen = HashMap::<String, Span>::new();
        loop {
            let key = match self.next()? {
                (Event::MappingEnd, _) => break,
                (event, span) => self.node(event, span, depth + 1)?,
            };
            let Content::Scalar { text: key, is_plain } = &key.content else {
                return Err((
                    Code::Syntax,
                    key.span.clone(),
                    "a key must be text; if this is a value, put it in quotes".into(),
                ));
            };
            let (event, span) = self.next()?;
            let value = self.node(event, span, depth + 1)?;
            if let Some(first) = seen.insert(key.as_str().into(), key.span().clone()) {
                let message =
                    format!("`{:.200}` is given twice; it is also on line {}", key.as_str(), first.place().line);
                self.report.error(Code::RepeatedParameter, key.span(), message);
            } else if *is_plain && key.as_str() == "<<" {
                merged = merged_entries(&value)?;
            } else {
                entries.push((key.clone(), value));
            }
        }
        // A mapping's own keys beat merged ones, and of those the first wins.
        let mut taken: HashSet<_> = seen.into_keys().collect();
        merged.retain(|(key, _)| taken.insert(key.as_str().into()));
        merged.append(&mut entries);
        Ok(merged)
    }

    fn spend(&mut self, weight: usize, depth: usize, span: &Span) -> Result<(), Refusal> {
        self.weight += weight;
        let message = if depth > MAX_HEIGHT {
            format!("lists and mappings are nested more than {MAX_HEIGHT} deep")
        } else if self.weight > MAX_WEIGHT {
            format!("this file expands to more than {} MiB", MAX_WEIGHT >> 20)
        } else {
            return Ok(());
        };
        Err((Code::Limit, span.clone(), message))
    }
}

/// What the value of a `<<` adds to its mapping.
fn merged_entries(value: &Rc<Node>) -> Result<Vec<(Text, Rc<Node>)>, Refusal> {
    let mut merged = Vec::new();
    for source in value.one_or_many() {
        let Content::Mapping(entries) = &source.content else {
            return Err((Code::Syntax, source.span.clone(), "`<<` can only merge mappings".into()));
        };
        merged.extend_from_slice(entries);
    }
    Ok(merged)
}

impl Node {
    /// The items of a list, or else the node itself.
    pub(super) fn one_or_many(self: &Rc<Self>) -> &[Rc<Self>] {
        match &self.content {
            Content::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    /// Whether YAML takes it for null.
    pub fn is_null(&self) -> bool {
        match &self.content {
            Content::Empty => true,
            Content::Scalar { text, is_plain: true } => matches!(text.as_str(), "~" | "null" | "Null" | "NULL"),
            _ => false,
        }
    }
}
