//! The YAML parser's events, placed in bytes.

use std::ops::Range;

use saphyr_parser::{Event, Parser, StrInput};

pub(crate) struct Events<'a> {
    parser: Parser<'a, StrInput<'a>>,
    /// The parser counts characters. These are their places in bytes.
    offsets: Vec<usize>,
    end: usize,
}

impl<'a> Events<'a> {
    pub fn new(text: &'a str) -> Self {
        let offsets = text.char_indices().map(|(offset, _)| offset).collect();
        Self { parser: Parser::new_from_str(text), offsets, end: text.len() }
    }

    /// The next event, or where the text stops being YAML and why.
    pub fn next(&mut self) -> Result<(Event<'a>, Range<usize>), (usize, String)> {
        let offset = |character: usize| self.offsets.get(character).copied().unwrap_or(self.end);
        match self.parser.next_event() {
            Some(Ok((event, span))) => Ok((event, offset(span.start.index())..offset(span.end.index()))),
            Some(Err(error)) => Err((offset(error.marker().index()), error.info().into())),
            None => Ok((Event::StreamEnd, self.end..self.end)),
        }
    }
}
