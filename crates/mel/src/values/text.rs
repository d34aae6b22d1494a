//! `toString`.

use std::fmt::Write;

use plimsoll_java::{Temporal, cached};
use plimsoll_value::{Text, TimeZone, Value};

use super::cell::freeze;
use super::{Kind, classes};
use crate::error::Result;
use crate::limits::check_text;
use crate::{Language, json};

/// Java's `toString`: `{a=1}`, `[1, 2]`, `null`. Bytes are read as UTF-8. It is cut off past 512 MiB.
pub fn to_text(value: &Value) -> String {
    let mut text = String::new();
    if write(&freeze(value), Language::Mel, &mut text).is_err() {
        text.push_str("... (cut off)");
    }
    text
}

/// Groovy shows a map as `[a:1]`.
pub(crate) fn text_in(language: Language, value: &Value) -> Result<Text> {
    if let Value::String(text) = value {
        return Ok(text.clone());
    }
    let mut text = String::new();
    write(&freeze(value), language, &mut text)?;
    Ok(text.into())
}

fn write(value: &Value, language: Language, out: &mut String) -> Result<()> {
    let field = |name| value.get(name).unwrap_or(&Value::Null);
    match (Kind::of(value), value.plain()) {
        (Kind::Double, Value::Number(number)) => out.push_str(&plimsoll_java::double_text(number.to_f64())),
        (_, Value::Number(number)) => out.push_str(&number.to_plain_string()),
        (_, Value::String(text)) => out.push_str(text),
        (_, Value::Binary(bytes)) => out.push_str(&String::from_utf8_lossy(bytes)),
        (Kind::Exception, _) => {
            out.push_str(&classes::class_of(value));
            if let Some(message) = field("message").as_str() {
                let _ = write!(out, ": {message}");
            }
        }
        (Kind::Markup, _) => out.push_str(&crate::library::markup::text(value)?),
        (Kind::JsonBuilder, _) => out.push_str(&json::write_as(field("content"), json::Style::Groovy, &TimeZone::UTC)?),
        (Kind::Entry, _) => {
            write(field("key"), language, out)?;
            out.push('=');
            write(field("value"), language, out)?;
        }
        (_, Value::Array(items)) => {
            out.push('[');
            for (position, item) in items.iter().enumerate() {
                out.push_str(if position > 0 { ", " } else { "" });
                write(item, language, out)?;
            }
            out.push(']');
        }
        (_, Value::Object(object)) if object.is_empty() && language == Language::Groovy => out.push_str("[:]"),
        (_, Value::Object(object)) => {
            let [open, between, close] = if language == Language::Groovy { ['[', ':', ']'] } else { ['{', '=', '}'] };
            out.push(open);
            for (position, (key, value)) in object.iter().enumerate() {
                let _ = write!(out, "{}{}{between}", if position > 0 { ", " } else { "" }, key.name());
                write(value, language, out)?;
            }
            out.push(close);
        }
        (kind, plain) => match date_pattern(kind, plain).zip(Temporal::of(plain)) {
            Some((pattern, parts)) => out.push_str(&cached::date(pattern, "", |format| format.format(&parts))?),
            None => write_other(kind, plain, out),
        },
    }
    check_text(out.len())
}

fn date_pattern(kind: Kind, value: &Value) -> Option<&'static str> {
    let Value::DateTime(moment) = value else { return None };
    Some(match (kind, moment.local().millisecond() == 0) {
        (Kind::Date, _) if moment.zone_id().is_none() && moment.offset().is_zero() => "EEE MMM dd HH:mm:ss 'UTC' y",
        (Kind::Date, _) => "EEE MMM dd HH:mm:ss zzz y",
        (Kind::MuleDateTime, true) => "yyyy-MM-dd'T'HH:mm:ssXXX",
        (Kind::MuleDateTime, false) | (Kind::JodaDateTime, _) => "yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
        (Kind::MuleDate, _) => "yyyy-MM-ddXXX",
        (Kind::MuleTime, true) => "HH:mm:ssXXX",
        (Kind::MuleTime, false) => "HH:mm:ss.SSSXXX",
        _ => return None,
    })
}

fn write_other(kind: Kind, value: &Value, out: &mut String) {
    let _ = match (kind, value) {
        // It comes from a database, as a `java.sql.Timestamp`.
        (Kind::Temporal, Value::LocalDateTime(local)) => {
            let fraction = if local.subsec_nanosecond() == 0 { ".0" } else { "" };
            write!(out, "{} {}{fraction}", local.date(), local.time())
        }
        (Kind::JavaTime, Value::LocalTime(time)) => write!(out, "{}", clock(*time, false)),
        (Kind::JavaTime, Value::LocalDateTime(local)) => write!(out, "{}T{}", local.date(), clock(local.time(), false)),
        (Kind::JavaTime | Kind::Instant, Value::DateTime(moment)) => {
            let (local, offset) = (moment.local(), TimeZone::fixed(moment.offset()));
            let zone = moment.zone_id().map(|id| format!("[{id}]")).unwrap_or_default();
            write!(out, "{}T{}{offset}{zone}", local.date(), clock(local.time(), kind == Kind::Instant))
        }
        _ => write!(out, "{value}"),
    };
}

/// As `java.time` writes a time: with a fraction in threes, and without seconds that are zero unless `in_full`.
fn clock(time: jiff::civil::Time, in_full: bool) -> String {
    match time.subsec_nanosecond() {
        0 if time.second() == 0 && !in_full => format!("{:02}:{:02}", time.hour(), time.minute()),
        0 => format!("{time:.0}"),
        nanos if nanos % 1_000_000 == 0 => format!("{time:.3}"),
        nanos if nanos % 1000 == 0 => format!("{time:.6}"),
        _ => format!("{time:.9}"),
    }
}
