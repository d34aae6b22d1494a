//! `application/x-www-form-urlencoded`.

use plimsoll_value::memory::Gauge;
use plimsoll_value::{Key, Object, Value};

use crate::Charset;
use crate::error::Result;
use crate::read::{Input, Topic};
use crate::write::{Fields, Output, Shape, scalar};

pub(crate) fn read(mut input: Input, charset: Charset) -> Result<Value> {
    input.read_all()?;
    let (mut object, mut offset, memory) = (Object::new(), 0, Gauge::default());
    for pair in input.rest().trim_end_matches('&').split_terminator('&') {
        let decoded = |part: &str| {
            let text = decode(part, charset);
            let text = text.ok_or_else(|| input.error(offset, "`%` must be followed by two hexadecimal digits"))?;
            if text.contains('\u{fffd}') {
                let message =
                    format_args!("escapes that are not {} were read as U+FFFD; set `charset`", charset.name());
                input.warn(Topic::Charset, offset, message);
            }
            Result::<_>::Ok(text)
        };
        match pair.split_once('=') {
            Some((key, value)) => object.push(decoded(key)?, decoded(value)?.into()),
            None => object.push(decoded(pair)?, Value::Null),
        }
        offset += pair.len() + 1;
        memory.check()?;
    }
    Ok(object.into())
}

/// The byte that two hexadecimal digits at the start of `digits` stand for.
pub(crate) fn hex_byte(digits: &[u8]) -> Option<u8> {
    let [high, low] = digits.first_chunk()?.map(|digit| char::from(digit).to_digit(16));
    Some((high? << 4 | low?) as u8)
}

fn decode(mut part: &str, charset: Charset) -> Option<String> {
    let mut text = String::new();
    while !part.is_empty() {
        let (plain, rest) = part.split_at(part.find('%').unwrap_or(part.len()));
        text.push_str(&plain.replace('+', " "));
        part = rest;
        let mut bytes = Vec::new();
        while let Some(digits) = part.strip_prefix('%') {
            bytes.push(hex_byte(digits.as_bytes())?);
            part = &digits[2..];
        }
        text.push_str(&charset.decode(&bytes));
    }
    Some(text)
}

pub(crate) fn write(fields: Fields, charset: Charset, out: &mut Output) -> Result<()> {
    let mut separator = "";
    let mut pair = |key: &Key, value: &Value| {
        out.text(std::mem::replace(&mut separator, "&"));
        encode(key.as_str(), charset, out);
        if !value.is_null() {
            out.byte(b'=');
            encode(&scalar::text(value.plain(), "the value of a form field")?, charset, out);
        }
        out.drain_if_full()
    };
    fields.each(|key, value| match Shape::of(value) {
        Shape::Array(items) => items.each(|item| pair(key, item)),
        _ => pair(key, value),
    })
}

/// As Java's `URLEncoder` does.
fn encode(mut text: &str, charset: Charset, out: &mut Output) {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "*-._ ".contains(c);
    while !text.is_empty() {
        let (plain, rest) = text.split_at(text.find(|c| !is_plain(c)).unwrap_or(text.len()));
        let (special, rest) = rest.split_at(rest.find(is_plain).unwrap_or(rest.len()));
        out.text(&plain.replace(' ', "+"));
        if !special.is_empty() {
            charset.encode(special).iter().for_each(|byte| out.display(format_args!("%{byte:02X}")));
        }
        text = rest;
    }
}
