//! Splits one row of CSV into its fields.

use plimsoll_value::{Text, Value};

use super::Dialect;
use crate::read::line_break;

pub(super) const MAX_COLUMNS: usize = 1_000_000;

/// What was strange about a row, which DataWeave reads anyway.
#[derive(Clone, Copy, Default)]
pub(super) struct Oddities {
    /// The first character of text that followed a closing quote and was dropped.
    pub(super) after_quote: Option<char>,
    pub(super) unclosed_quote: bool,
    /// An escape kept a separator or line break from ending a field.
    pub(super) escaped_end: bool,
}

pub(super) struct Row {
    pub(super) fields: Vec<Value>,
    pub(super) oddities: Oddities,
    /// The bytes that it takes, with its line break.
    pub(super) len: usize,
}

/// What Java's `trim` removes.
pub(super) fn is_blank(c: char) -> bool {
    c <= ' '
}

impl Row {
    /// The row at the start of `text`; `None` if it may go on past the end. One with too many fields is cut short.
    pub(super) fn parse(dialect: &Dialect, text: &str, complete: bool, width: usize) -> Option<Self> {
        let mut scanner = Scanner { dialect, rest: text, oddities: Oddities::default() };
        let mut fields = Vec::with_capacity(width);
        loop {
            fields.push(Value::String(scanner.field()));
            match scanner.rest.strip_prefix(dialect.separator) {
                Some(_) if fields.len() > MAX_COLUMNS => {
                    return Some(Self { fields, oddities: scanner.oddities, len: 0 });
                }
                Some(rest) => scanner.rest = rest,
                None => break,
            }
        }
        let len = text.len() - scanner.rest.len() + line_break(scanner.rest, complete)?;
        Some(Self { fields, oddities: scanner.oddities, len })
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().filter_map(Value::as_str)
    }

    pub(super) fn is_blank(&self) -> bool {
        self.texts().all(|text| text.chars().all(is_blank))
    }
}

struct Scanner<'a> {
    dialect: &'a Dialect,
    rest: &'a str,
    oddities: Oddities,
}

impl Scanner<'_> {
    /// Takes a field, up to but not including what ends it.
    #[inline]
    fn field(&mut self) -> Text {
        let dialect = self.dialect;
        if let Some(single_quoted) = &dialect.single_quoted
            && let Some(rest) = self.rest.trim_start_matches(' ').strip_prefix('\'')
        {
            (self.dialect, self.rest) = (single_quoted, rest);
            let text = self.quoted();
            self.dialect = dialect;
            return text;
        }
        let (plain, rest) = dialect.split_plain(self.rest);
        match rest.chars().next() {
            Some(c) if dialect.ends_field(c) => {}
            Some(c) if Some(c) == dialect.quote && plain.chars().all(is_blank) => {
                self.rest = &rest[c.len_utf8()..];
                return self.quoted();
            }
            Some(_) => return self.escaped(false).into(),
            None => {}
        }
        self.rest = rest;
        plain.into()
    }

    fn quoted(&mut self) -> Text {
        let text = self.escaped(true);
        let (dropped, rest) =
            self.rest.split_at(self.rest.find(|c| self.dialect.ends_field(c)).unwrap_or(self.rest.len()));
        self.oddities.after_quote = self.oddities.after_quote.or(dropped.chars().find(|c| *c != ' '));
        self.rest = rest;
        text.into()
    }

    /// Takes text up to the end of the field or, if `quoted`, through the closing quote.
    fn escaped(&mut self, quoted: bool) -> String {
        let dialect = self.dialect;
        let escape = dialect.escape.filter(|_| quoted || dialect.escape != dialect.quote);
        let mut text = String::new();
        loop {
            let plain;
            (plain, self.rest) = dialect.split_plain(self.rest);
            text.push_str(plain);
            let mut chars = self.rest.chars();
            match (chars.next(), chars.clone().next()) {
                (None, _) => {
                    self.oddities.unclosed_quote |= quoted;
                    return text;
                }
                (Some(c), _) if !quoted && dialect.ends_field(c) => return text,
                (c, Some(next)) if c == escape && dialect.needs_escape(next, quoted) => {
                    self.oddities.escaped_end |= dialect.ends_field(next);
                    text.extend(chars.next());
                }
                (c, _) if quoted && c == dialect.quote => {
                    self.rest = chars.as_str();
                    return text;
                }
                (Some(c), _) => text.push(c),
            }
            self.rest = chars.as_str();
        }
    }
}
