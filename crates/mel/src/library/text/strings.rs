//! Strings and their builders. Positions count UTF-16 units, as in Java.

use plimsoll_value::{Bytes, Value};

use crate::error::{Error, Result};
use crate::library::call::{Call, found_at, ok};
use crate::library::table::Group::{self, Of, Static};
use crate::library::table::def;
use crate::limits::{check_length, check_text};
use crate::values::Kind;
use crate::values::cell::Content;

pub(in crate::library) const GROUPS: &[Group] = &[
    Of(
        Kind::String,
        &[
            def("length size", 0..=0, |c| ok(length(&c.this_text()?))),
            def("isEmpty", 0..=0, |c| ok(c.this_text()?.is_empty())),
            def("isBlank isAllWhitespace", 0..=0, |c| ok(c.this_text()?.trim().is_empty())),
            def("trim", 0..=0, |c| ok(trimmed(&c.this_text()?))),
            def("strip", 0..=0, |c| ok(c.this_text()?.trim())),
            def("intern", 0..=0, |c| ok(c.this_text()?)),
            def("toUpperCase", 0..=1, |c| ok(c.this_text()?.to_uppercase())),
            def("toLowerCase", 0..=1, |c| ok(c.this_text()?.to_lowercase())),
            def("capitalize", 0..=0, |c| ok(with_first(&c.this_text()?, str::to_uppercase))),
            def("uncapitalize", 0..=0, |c| ok(with_first(&c.this_text()?, str::to_lowercase))),
            def("concat", 1..=1, |c| ok([c.this_text()?, c.text(0)?].concat())),
            def("contains", 1..=1, |c| ok(c.this_text()?.contains(&*c.text(0)?))),
            def("count", 1..=1, |c| ok(c.this_text()?.matches(&*c.text(0)?).count())),
            def("startsWith", 1..=2, |c| {
                let (text, prefix) = (c.this_text()?, c.text(0)?);
                ok(offset(&text, c.long_or(1, 0)?).is_some_and(|start| text[start..].starts_with(&*prefix)))
            }),
            def("endsWith", 1..=1, |c| ok(c.this_text()?.ends_with(&*c.text(0)?))),
            def("contentEquals", 1..=1, |c| ok(c.this_text()? == c.text(0)?)),
            def("equalsIgnoreCase", 1..=1, |c| {
                ok(Some(c.this_text()?.to_lowercase()) == c.optional_text(0)?.map(|other| other.to_lowercase()))
            }),
            def("compareTo", 1..=1, |c| ok(difference(&c.this_text()?, &c.text(0)?))),
            def("compareToIgnoreCase", 1..=1, |c| {
                ok(difference(&c.this_text()?.to_lowercase(), &c.text(0)?.to_lowercase()))
            }),
            def("indexOf lastIndexOf", 1..=2, index_of),
            def("charAt", 1..=1, |c| ok(slice(&c.this_text()?, c.long(0)?, c.long(0)?.saturating_add(1))?)),
            def("substring subSequence", 1..=2, |c| {
                let text = c.this_text()?;
                ok(slice(&text, c.long(0)?, c.long_or(1, length(&text))?)?)
            }),
            def("take drop", 1..=1, |c| {
                let text = c.this_text()?;
                let (taken, left) = text.split_at(clamped(&text, c.long(0)?));
                ok(if c.name == "take" { taken } else { left })
            }),
            def("replace", 2..=2, |c| replaced(&c.this_text()?, &c.text(0)?, &c.text(1)?)),
            def("repeat multiply", 1..=1, |c| repeated(&c.this_text()?, c.long(0)?)),
            def("reverse", 0..=0, |c| ok(c.this_text()?.chars().rev().collect::<String>())),
            def("padLeft padRight", 1..=2, |c| {
                let filler = c.optional_text(1)?.unwrap_or(" ".into());
                ok(padded(&c.this_text()?, c.long(0)?, &filler, c.name == "padLeft")?)
            }),
            def("tokenize", 0..=1, |c| tokens(&c.this_text()?, c.optional_text(0)?.as_deref())),
            def("readLines", 0..=0, |c| list_of(c.this_text()?.lines())),
            def("toCharArray toList", 0..=0, |c| ok(Value::Array(c.this_items()?))),
            def("getBytes", 0..=1, |c| ok(Bytes::from(c.charset(0)?.encode(&c.this_text()?)))),
            def("toBoolean", 0..=0, |c| ok(["true", "y", "1"].contains(&&*c.this_text()?.trim().to_lowercase()))),
        ],
    ),
    Of(
        Kind::Builder,
        &[
            def("append", 1..=1, |c| {
                let addition = c.run.text(&c.arguments[0])?;
                edit(c, |text| Ok(text.len()..text.len()), &addition)
            })
            .mutating(),
            def("insert", 2..=2, |c| {
                let (at, addition) = (c.long(0)?, c.run.text(&c.arguments[1])?);
                edit(c, |text| span(text, at, at), &addition)
            })
            .mutating(),
            def("delete deleteCharAt", 1..=2, |c| {
                let (from, to) = (c.long(0)?, c.long_or(1, c.long(0)?.saturating_add(1))?);
                edit(c, |text| span(text, from, to.min(length(text))), "")
            })
            .mutating(),
            def("setLength", 1..=1, |c| {
                let from = c.long(0)?;
                edit(c, |text| span(text, from, length(text)), "").map(|_| Value::Null)
            })
            .mutating(),
        ],
    ),
    Of(
        Kind::Bytes,
        &[
            def("length size available", 0..=0, |c| ok(c.this.as_bytes().map(Bytes::len))),
            def("getBytes", 0..=0, |c| ok(c.this.clone())),
            def("getText", 0..=1, |c| {
                let charset = c.charset(0)?;
                ok(c.this.as_bytes().map(|bytes| charset.decode(bytes).into_owned()))
            }),
            def("readLines", 0..=0, |c| list_of(c.this_text()?.lines())),
        ],
    ),
    Static(
        "java.lang.String",
        &[
            def("new", 0..=2, |c| match c.kind(0) {
                _ if !c.has(0) => ok(""),
                Kind::Bytes => ok(&*c.charset(1)?.decode(&c.bytes(0)?)),
                _ => ok(c.text(0)?),
            }),
            def("valueOf", 1..=1, |c| ok(c.run.text(&c.arguments[0])?)),
            def("join", 2..=crate::library::table::MANY, |c| {
                let (separator, items) = (c.text(0)?, c.rest(1)?);
                joined(c, &items, &separator)
            }),
        ],
    ),
    Static(
        "java.lang.StringBuilder java.lang.StringBuffer",
        &[def("new", 0..=1, |c| match c.kind(0) {
            Kind::Null | Kind::Number => ok(Kind::Builder.tag("")),
            _ => ok(Kind::Builder.tag(c.text(0)?)),
        })],
    ),
    Static(
        "java.lang.Character",
        &[
            def("toString", 1..=1, |c| ok(c.text(0)?)),
            def("isDigit", 1..=1, |c| ok(c.text(0)?.starts_with(char::is_numeric))),
            def("isLetter", 1..=1, |c| ok(c.text(0)?.starts_with(char::is_alphabetic))),
            def("isWhitespace", 1..=1, |c| ok(c.text(0)?.starts_with(char::is_whitespace))),
            def("isUpperCase", 1..=1, |c| ok(c.text(0)?.starts_with(char::is_uppercase))),
            def("toUpperCase", 1..=1, |c| ok(c.text(0)?.to_uppercase())),
        ],
    ),
    Static(
        "java.nio.charset.StandardCharsets",
        &[def("UTF_8 UTF_16 UTF_16BE UTF_16LE ISO_8859_1 US_ASCII", 0..=0, |c| ok(c.name.replace('_', "-")))],
    ),
    Static("java.nio.charset.Charset", &[def("forName defaultCharset", 0..=1, |c| ok(c.charset(0)?.name()))]),
    Static("java.io.ByteArrayInputStream", &[def("new", 1..=1, |c| ok(c.bytes(0)?))]),
];

pub(crate) fn length(text: &str) -> i64 {
    (if text.is_ascii() { text.len() } else { text.encode_utf16().count() }) as i64
}

/// The byte at which a position is. One inside a surrogate pair moves to the pair's end.
fn offset(text: &str, position: i64) -> Option<usize> {
    let mut left = usize::try_from(position).ok()?;
    for (at, symbol) in text.char_indices() {
        if left == 0 {
            return Some(at);
        }
        left = left.saturating_sub(symbol.len_utf16());
    }
    (left == 0).then_some(text.len())
}

/// Like [`offset`], but a position outside the text is at its nearer end.
pub(crate) fn clamped(text: &str, position: i64) -> usize {
    offset(text, position.max(0)).unwrap_or(text.len())
}

fn span(text: &str, from: i64, to: i64) -> Result<std::ops::Range<usize>> {
    offset(text, from).zip(offset(text, to)).filter(|_| from <= to).map(|(from, to)| from..to).ok_or_else(|| {
        let message = format!("{from} to {to} is out of range for a string of length {}", length(text));
        Error::of("java.lang.StringIndexOutOfBoundsException", message)
    })
}

fn slice(text: &str, from: i64, to: i64) -> Result<&str> {
    Ok(&text[span(text, from, to)?])
}

pub(crate) fn trimmed(text: &str) -> &str {
    text.trim_matches(|symbol| symbol <= ' ')
}

pub(crate) fn with_first(text: &str, change: fn(&str) -> String) -> String {
    let (first, rest) = text.split_at(text.ceil_char_boundary(1));
    change(first) + rest
}

fn difference(a: &str, b: &str) -> i64 {
    let first = a.encode_utf16().zip(b.encode_utf16()).find(|(a, b)| a != b);
    first.map_or_else(|| length(a) - length(b), |(a, b)| i64::from(a) - i64::from(b))
}

fn index_of(c: &mut Call) -> Result {
    let (text, part) = (c.this_text()?, c.text(0)?);
    let found = if c.name == "indexOf" {
        let from = clamped(&text, c.long_or(1, 0)?);
        text[from..].find(&*part).map(|at| from + at)
    } else {
        let from = c.long_or(1, i64::MAX)?;
        text[..text.floor_char_boundary(clamped(&text, from) + part.len())].rfind(&*part).filter(|_| from >= 0)
    };
    found_at(found.map(|at| length(&text[..at]) as usize))
}

pub(crate) fn replaced(text: &str, old: &str, new: &str) -> Result {
    check_text(text.matches(old).count().saturating_mul(new.len()))?;
    ok(text.replace(old, new))
}

pub(crate) fn repeated(text: &str, times: i64) -> Result {
    let times = usize::try_from(times).map_err(|_| Error::argument("a string cannot be repeated less than 0 times"))?;
    check_text(text.len().saturating_mul(times))?;
    ok(text.repeat(times))
}

pub(crate) fn padded(text: &str, width: i64, filler: &str, on_left: bool) -> Result<String> {
    let missing = usize::try_from(width.saturating_sub(length(text))).unwrap_or(0);
    check_text(missing)?;
    let padding: String = filler.chars().cycle().take(missing).collect();
    Ok(if on_left { padding + text } else { [text, &padding].concat() })
}

pub(crate) fn list_of<'t>(pieces: impl IntoIterator<Item = &'t str>) -> Result {
    let mut items = Vec::new();
    for piece in pieces {
        check_length(items.len())?;
        items.push(Value::from(piece));
    }
    ok(items)
}

/// The pieces between any of the `separators`, or else between white space, without the empty ones.
pub(crate) fn tokens(text: &str, separators: Option<&str>) -> Result {
    let separates = |symbol: char| separators.map_or(symbol.is_whitespace(), |all| all.contains(symbol));
    list_of(text.split(separates).filter(|piece| !piece.is_empty()))
}

pub(crate) fn joined(c: &mut Call, items: &[Value], separator: &str) -> Result {
    let mut text = String::new();
    for (position, item) in items.iter().enumerate() {
        text.push_str(if position > 0 { separator } else { "" });
        text.push_str(&c.run.text(item)?);
        check_text(text.len())?;
    }
    ok(text)
}

/// Replaces a part of a builder, and gives the builder.
fn edit(c: &Call, part: impl FnOnce(&str) -> Result<std::ops::Range<usize>>, new: &str) -> Result {
    c.change(|content| {
        let Content::Text(text) = content else { return None };
        Some(check_text(text.len() + new.len()).and_then(|()| part(text)).map(|part| text.replace_range(part, new)))
    })??;
    ok(c.this.clone())
}
