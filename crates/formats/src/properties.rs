//! Java's `.properties` files.

use std::collections::BTreeMap;
use std::iter::Peekable;
use std::str::CharIndices;

use plimsoll_value::memory::Gauge;
use plimsoll_value::{Key, Value};

use crate::Format;
use crate::error::{Error, Position, Result};
use crate::write::{Fields, Output, group_repeated, scalar};

/// One setting in a `.properties` text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Property {
    /// The key, with its escapes resolved.
    pub key: String,
    /// The value, with its escapes resolved and its lines joined.
    pub value: String,
    /// The byte at which the key starts.
    pub offset: usize,
}

/// The settings of a text in order, repeated keys included, as `java.util.Properties` reads them.
pub fn parse_properties(text: &str) -> Result<Vec<Property>> {
    let mut scanner = Scanner { text, chars: text.char_indices().peekable() };
    let (mut properties, memory) = (Vec::new(), Gauge::default());
    loop {
        memory.check()?;
        scanner.skip(|c| is_space(c) || is_break(c));
        match scanner.chars.peek() {
            None => return Ok(properties),
            Some((_, '#' | '!')) => scanner.skip(|c| !is_break(c)),
            Some(&(offset, _)) => properties.extend(scanner.property(offset)?),
        }
    }
}

fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\x0c')
}

fn is_break(c: char) -> bool {
    matches!(c, '\r' | '\n')
}

struct Scanner<'a> {
    text: &'a str,
    chars: Peekable<CharIndices<'a>>,
}

impl Scanner<'_> {
    fn skip(&mut self, test: impl Fn(char) -> bool) {
        while self.chars.next_if(|(_, c)| test(*c)).is_some() {}
    }

    /// The characters of one setting, across continued lines, each with whether a backslash preceded it.
    fn logical_line(&mut self) -> Vec<(char, bool)> {
        let mut line = Vec::new();
        while let Some((_, c)) = self.chars.next().filter(|(_, c)| !is_break(*c)) {
            if c != '\\' {
                line.push((c, false));
                continue;
            }
            match self.chars.next() {
                Some((_, '\r' | '\n')) if line.is_empty() => break,
                Some((_, end @ ('\r' | '\n'))) => {
                    self.chars.next_if(|(_, c)| (end, *c) == ('\r', '\n'));
                    self.skip(is_space);
                }
                escaped => line.extend(escaped.map(|(_, c)| (c, true))),
            }
        }
        line
    }

    fn property(&mut self, offset: usize) -> Result<Option<Property>> {
        let line = self.logical_line();
        let is_sign = |c: &(char, bool)| matches!(c, ('=' | ':', false));
        let is_gap = |c: &(char, bool)| is_space(c.0) && !c.1;
        let past_gap = |from: usize| from + line[from..].iter().take_while(|c| is_gap(c)).count();
        let key_end = line.iter().position(|c| is_sign(c) || is_gap(c)).unwrap_or(line.len());
        let sign = past_gap(key_end);
        let value_start = past_gap(sign + usize::from(line.get(sign).is_some_and(is_sign)));
        let (Some(key), Some(value)) = (unescape(&line[..key_end]), unescape(&line[value_start..])) else {
            let position = Position::START.after(&self.text[..offset]);
            let message = "`\\u` must be followed by four hexadecimal digits; write a backslash as `\\\\`";
            return Err(Error::malformed(Format::Properties.name(), Some(position), message));
        };
        Ok((!line.is_empty()).then_some(Property { key, value, offset }))
    }
}

fn unescape(part: &[(char, bool)]) -> Option<String> {
    let (mut units, mut chars) = (Vec::new(), part.iter());
    while let Some(next) = chars.next() {
        match next {
            ('u', true) => {
                let digit = |unit, _| Some(unit << 4 | chars.next()?.0.to_digit(16)? as u16);
                units.push((0..4).try_fold(0, digit)?);
            }
            ('t', true) => units.push(0x09),
            ('n', true) => units.push(0x0a),
            ('f', true) => units.push(0x0c),
            ('r', true) => units.push(0x0d),
            (c, _) => units.extend_from_slice(c.encode_utf16(&mut [0; 2])),
        }
    }
    Some(String::from_utf16_lossy(&units))
}

/// A repeated key keeps its first place and its last value.
pub(crate) fn read(text: &str) -> Result<Value> {
    let fields: Vec<(Key, Value)> =
        parse_properties(text)?.into_iter().map(|p| (p.key.into(), p.value.into())).collect();
    let groups = group_repeated(fields.iter().map(|(key, value)| (key, value)));
    Ok(Value::Object(groups.iter().filter_map(|(key, group)| Some((*key, group.last()?.1.clone()))).collect()))
}

/// As Java does, starts with the time and sorts the keys.
pub(crate) fn write(fields: Fields, out: &mut Output) -> Result<()> {
    let mut sorted = BTreeMap::new();
    fields.each(|key, value| {
        sorted.insert(key.name().clone(), scalar::text(value.plain(), "the value of a property")?.into_owned());
        Ok(())
    })?;
    out.display(jiff::Timestamp::now().strftime("#%a %b %d %H:%M:%S UTC %Y\n"));
    for (key, value) in sorted {
        escape(&key, true, out);
        out.byte(b'=');
        escape(&value, false, out);
        out.byte(b'\n');
    }
    Ok(())
}

fn escape(text: &str, is_key: bool, out: &mut Output) {
    for (offset, c) in text.char_indices() {
        let escaped = match c {
            '\t' => Some('t'),
            '\n' => Some('n'),
            '\x0c' => Some('f'),
            '\r' => Some('r'),
            '\\' | '=' | ':' | '#' | '!' => Some(c),
            _ => (c == ' ' && (is_key || offset == 0)).then_some(c),
        };
        if escaped.is_some() {
            out.byte(b'\\');
        }
        out.char(escaped.unwrap_or(c));
    }
}
