//! The parts of Apache Commons that apps call, since Mule ships it.

use plimsoll_value::Value;

use super::call::{Call, ok};
use super::dates::{simple_date_format, util_dates};
use super::table::Group::{self, Static};
use super::table::def;
use super::text::strings::{clamped, joined, length, padded, repeated, replaced, tokens, trimmed, with_first};
use crate::error::Result;
use crate::limits::check_length;
use crate::values::numbers::{double, parse};
use crate::values::{Kind, collections, dates};
use crate::{json, xml};

pub(super) const GROUPS: &[Group] = &[
    Static(
        "org.apache.commons.lang.StringUtils org.apache.commons.lang3.StringUtils org.mule.util.StringUtils",
        &[
            def("EMPTY", 0..=0, |_| ok("")),
            def("isEmpty isNotEmpty", 1..=1, |c| ok(or_empty(c, 0)?.is_empty() == (c.name == "isEmpty"))),
            def("isBlank isNotBlank", 1..=1, |c| ok(or_empty(c, 0)?.trim().is_empty() == (c.name == "isBlank"))),
            def("isNumeric", 1..=1, |c| consists_of(c, char::is_numeric)),
            def("isAlpha", 1..=1, |c| consists_of(c, char::is_alphabetic)),
            def("isAlphanumeric", 1..=1, |c| consists_of(c, char::is_alphanumeric)),
            def("length", 1..=1, |c| ok(length(&or_empty(c, 0)?))),
            def("defaultString", 1..=2, |c| {
                ok(c.optional_text(0)?.map_or_else(|| or_empty(c, 1), |it| Ok(it.into()))?)
            }),
            def("defaultIfEmpty", 2..=2, |c| ok(or_empty(c, 0).map(|text| c.argument(text.is_empty().into()))?)),
            def("defaultIfBlank", 2..=2, |c| ok(or_empty(c, 0).map(|text| c.argument(text.trim().is_empty().into()))?)),
            def("trimToEmpty", 1..=1, |c| ok(trimmed(&or_empty(c, 0)?))),
            def("trimToNull", 1..=1, |c| ok(Some(trimmed(&or_empty(c, 0)?)).filter(|text| !text.is_empty()))),
            def("equals", 2..=2, |c| ok(c.optional_text(0)? == c.optional_text(1)?)),
            def("equalsIgnoreCase", 2..=2, |c| ok(cased(c, 0)? == cased(c, 1)?)),
            def("contains containsIgnoreCase", 2..=2, |c| holds(c, |text, part| text.contains(part))),
            def("startsWith startsWithIgnoreCase", 2..=2, |c| holds(c, |text, part| text.starts_with(part))),
            def("endsWith endsWithIgnoreCase", 2..=2, |c| holds(c, |text, part| text.ends_with(part))),
            def("countMatches", 2..=2, |c| {
                let (text, part) = (or_empty(c, 0)?, or_empty(c, 1)?);
                ok(if part.is_empty() { 0 } else { text.matches(&part).count() })
            }),
            def("join", 1..=2, |c| {
                let items: Vec<_> =
                    c.items(0)?.iter().map(|it| if it.is_null() { "".into() } else { it.clone() }).collect();
                let separator = or_empty(c, 1)?;
                joined(c, &items, &separator)
            }),
            def(
                "trim upperCase lowerCase capitalize uncapitalize deleteWhitespace normalizeSpace chomp reverse",
                1..=1,
                changed,
            ),
            def("strip split", 1..=2, changed),
            def(
                "stripStart stripEnd substringBefore substringAfter substringBeforeLast substringAfterLast remove \
                 removeStart removeEnd left right repeat abbreviate",
                2..=2,
                changed,
            ),
            def("substring substringBetween leftPad rightPad", 2..=3, changed),
            def("replace", 3..=3, changed),
        ],
    ),
    Static(
        "org.apache.commons.lang.StringEscapeUtils org.apache.commons.lang3.StringEscapeUtils",
        &[
            def("escapeXml escapeXml10", 1..=1, escape_xml),
            def("unescapeXml", 1..=1, |c| ok(c.optional_text(0)?.map(|text| xml::unescaped(&text, |_| None)))),
            def("escapeSql", 1..=1, |c| ok(c.optional_text(0)?.map(|text| text.replace('\'', "''")))),
            def("escapeCsv", 1..=1, |c| match c.optional_text(0)? {
                Some(text) if text.contains([',', '"', '\r', '\n']) => ok(format!("\"{}\"", text.replace('"', "\"\""))),
                text => ok(text),
            }),
            def("escapeJava escapeJson", 1..=1, |c| {
                let escaped = c.optional_text(0)?.map(|text| json::escaped(&text, true, json::Style::Jackson));
                ok(escaped.map(|text| if c.name == "escapeJson" { text.replace('/', "\\/") } else { text }))
            }),
        ],
    ),
    Static(
        "org.apache.commons.lang.math.NumberUtils org.apache.commons.lang3.math.NumberUtils org.mule.util.NumberUtils",
        &[
            def("isNumber", 1..=1, |c| ok(or_empty(c, 0).map(|text| !text.starts_with('+') && parse(&text).is_ok())?)),
            def("isDigits", 1..=1, |c| {
                ok(or_empty(c, 0).map(|text| !text.is_empty() && text.chars().all(char::is_numeric))?)
            }),
            def("toInt", 1..=2, |c| or_empty(c, 0)?.parse::<i32>().map_or_else(|_| ok(c.long_or(1, 0)?), ok)),
            def("toLong", 1..=2, |c| or_empty(c, 0)?.parse::<i64>().map_or_else(|_| ok(c.long_or(1, 0)?), ok)),
            def("toDouble", 1..=2, |c| {
                let default = if c.has(1) { c.number(1)? } else { 0.into() };
                double(parse(or_empty(c, 0)?.trim()).unwrap_or(default).to_f64())
            }),
        ],
    ),
    Static(
        "org.apache.commons.lang.time.DateUtils org.apache.commons.lang3.time.DateUtils",
        &[def("addYears addMonths addWeeks addDays addHours addMinutes addSeconds addMilliseconds", 2..=2, |c| {
            let moment = dates::shifted(&c.moment(0)?, dates::period(c.long(1)?, &c.property("add"))?, 1)?;
            dates::java_date(&moment, &c.run.context.zone())
        })],
    ),
    Static(
        "org.apache.commons.lang.time.DateFormatUtils org.apache.commons.lang3.time.DateFormatUtils",
        &[def("format formatUTC", 2..=3, |c| {
            let zone = match c.name {
                "formatUTC" => plimsoll_value::TimeZone::UTC,
                _ if c.has(2) => util_dates::zone(&c.arguments[2])?,
                _ => c.run.context.zone(),
            };
            let millis = if c.kind(0) == Kind::Number { c.long(0)? } else { dates::millis(&c.moment(0)?) };
            ok(simple_date_format::format(&c.text(1)?, "", &dates::from_millis(millis, &zone)?)?)
        })],
    ),
    Static(
        "org.apache.commons.lang.RandomStringUtils org.apache.commons.lang3.RandomStringUtils",
        &[def("randomNumeric randomAlphabetic randomAlphanumeric", 1..=1, random_text)],
    ),
    Static(
        "org.apache.commons.collections.CollectionUtils org.apache.commons.collections.MapUtils org.mule.util.CollectionUtils",
        &[def("isEmpty isNotEmpty", 1..=1, |c| {
            ok((collections::length(&c.arguments[0]).unwrap_or(0) == 0) == (c.name == "isEmpty"))
        })],
    ),
    Static(
        "org.apache.commons.io.IOUtils org.mule.util.IOUtils",
        &[
            def("toString", 1..=2, |c| ok(&*c.charset(1)?.decode(&c.bytes(0)?))),
            def("toByteArray toInputStream", 1..=1, |c| ok(c.bytes(0)?)),
        ],
    ),
    Static(
        "org.apache.commons.io.FilenameUtils org.mule.util.FilenameUtils",
        &[def("getName getBaseName getExtension removeExtension", 1..=1, |c| {
            let Some(path) = c.optional_text(0)? else { return ok(Value::Null) };
            let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
            let (base, extension) = name.rsplit_once('.').unwrap_or((name, ""));
            ok(match c.name {
                "getName" => name,
                "getBaseName" => base,
                "getExtension" => extension,
                _ => &path[..path.len() - name.len() + base.len()],
            })
        })],
    ),
];

fn or_empty(c: &mut Call, index: usize) -> Result<String> {
    Ok(c.optional_text(index)?.unwrap_or_default().into())
}

/// In lower case if the method ignores case.
fn cased(c: &mut Call, index: usize) -> Result<Option<String>> {
    Ok(c.optional_text(index)?
        .map(|text| if c.name.ends_with("IgnoreCase") { text.to_lowercase() } else { text.into() }))
}

fn holds(c: &mut Call, test: fn(&str, &str) -> bool) -> Result {
    ok(cased(c, 0)?.zip(cased(c, 1)?).is_some_and(|(text, part)| test(&text, &part)))
}

/// The empty string passes before version 3.
fn consists_of(c: &mut Call, test: fn(char) -> bool) -> Result {
    ok(c.optional_text(0)?
        .is_some_and(|text| text.chars().all(test) && !(text.is_empty() && c.class.contains("lang3"))))
}

/// The methods that make something of a string, and null of null.
fn changed(c: &mut Call) -> Result {
    let Some(text) = c.optional_text(0)? else { return ok(Value::Null) };
    let (text, given) = (text.as_str(), c.optional_text(1)?);
    let other = given.as_deref().unwrap_or_default();
    let is_stripped = |symbol: char| given.as_ref().map_or(symbol.is_whitespace(), |all| all.contains(symbol));
    let from_either_end = |index: i64| clamped(text, if index < 0 { length(text) + index } else { index });
    ok(match c.name {
        "upperCase" => return ok(text.to_uppercase()),
        "lowerCase" => return ok(text.to_lowercase()),
        "capitalize" => return ok(with_first(text, str::to_uppercase)),
        "uncapitalize" => return ok(with_first(text, str::to_lowercase)),
        "deleteWhitespace" => return ok(text.replace(char::is_whitespace, "")),
        "normalizeSpace" => return ok(text.split_whitespace().collect::<Vec<_>>().join(" ")),
        "reverse" => return ok(text.chars().rev().collect::<String>()),
        "split" => return tokens(text, given.as_deref()),
        "repeat" => return repeated(text, c.long(1)?.max(0)),
        "remove" | "replace" if !other.is_empty() => return replaced(text, other, &or_empty(c, 2)?),
        "abbreviate" if length(text) > c.long(1)? => {
            return ok(format!("{}...", &text[..clamped(text, c.long(1)?.saturating_sub(3))]));
        }
        "leftPad" | "rightPad" => {
            let filler = c.optional_text(2)?.filter(|filler| !filler.is_empty()).unwrap_or(" ".into());
            return ok(padded(text, c.long(1)?, &filler, c.name == "leftPad")?);
        }
        "substringBetween" => {
            let close = c.optional_text(2)?.unwrap_or(other.into());
            return ok(text.split_once(other).and_then(|(_, rest)| rest.split_once(&*close)).map(|(inner, _)| inner));
        }
        "trim" => trimmed(text),
        "chomp" => text.strip_suffix("\r\n").or(text.strip_suffix(['\r', '\n'])).unwrap_or(text),
        "strip" => text.trim_matches(is_stripped),
        "stripStart" => text.trim_start_matches(is_stripped),
        "stripEnd" => text.trim_end_matches(is_stripped),
        "substringBefore" => text.split_once(other).map_or(text, |(before, _)| before),
        "substringAfter" => text.split_once(other).map_or("", |(_, after)| after),
        "substringBeforeLast" => text.rsplit_once(other).map_or(text, |(before, _)| before),
        "substringAfterLast" => text.rsplit_once(other).map_or("", |(_, after)| after),
        "removeStart" => text.strip_prefix(other).unwrap_or(text),
        "removeEnd" => text.strip_suffix(other).unwrap_or(text),
        "left" => &text[..clamped(text, c.long(1)?)],
        "right" => &text[clamped(text, length(text).saturating_sub(c.long(1)?))..],
        "substring" => {
            text.get(from_either_end(c.long(1)?)..from_either_end(c.long_or(2, i64::MAX)?)).unwrap_or_default()
        }
        _ => text,
    })
}

/// Before version 3, what is not ASCII is escaped too.
fn escape_xml(c: &mut Call) -> Result {
    let Some(text) = c.optional_text(0)? else { return ok(Value::Null) };
    let mut escaped = String::new();
    for symbol in text.chars() {
        match xml::ENTITIES.iter().find(|(known, _)| *known == symbol) {
            Some((_, entity)) => escaped.push_str(entity),
            None if symbol.is_ascii() || c.class.contains("lang3") => escaped.push(symbol),
            None => escaped.push_str(&format!("&#{};", u32::from(symbol))),
        }
    }
    ok(escaped)
}

fn random_text(c: &mut Call) -> Result {
    const SYMBOLS: &[u8] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    let symbols = match c.name {
        "randomNumeric" => &SYMBOLS[..10],
        "randomAlphabetic" => &SYMBOLS[10..],
        _ => SYMBOLS,
    };
    let count = c.long(0)?.try_into().unwrap_or(0);
    check_length(count)?;
    c.run.budget.spend(count)?;
    ok((0..count).map(|_| char::from(symbols[c.run.context.random() as usize % symbols.len()])).collect::<String>())
}
