//! Records as flows have them, and as the REST API does.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use plimsoll_sdk::jiff::Timestamp;
use plimsoll_sdk::jiff::tz::TimeZone;
use plimsoll_sdk::value::{Key, Object};
use plimsoll_sdk::{Error, MediaType, Payload, Value, formats};

use crate::errors::invalid_input;

pub(crate) fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Object::from_iter(fields).into()
}

/// These fields of an answer, with null for those that it lacks.
pub(crate) fn pick(answer: &Value, names: &str) -> Object {
    names.split(' ').map(|name| (name, answer.get(name).cloned().unwrap_or_default())).collect()
}

pub(crate) fn to_json(value: &Value) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let media_type = MediaType::JSON.with_parameter("indent", "false");
    formats::to_bytes(&Payload::value(value.clone()).with_media_type(media_type), &mut bytes)?;
    Ok(bytes)
}

/// A value as text, unless it is null.
pub(crate) fn text_of(value: &Value) -> Option<String> {
    match value.plain() {
        Value::Null => None,
        Value::String(text) => Some(text.to_string()),
        other => formats::to_text(&other.clone().into()).ok().map(Into::into),
    }
}

/// A name or an id that goes into a path or a query.
pub(crate) fn checked_name<'a>(what: &str, text: &'a str) -> Result<&'a str, Error> {
    let name = text.trim();
    match !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        true => Ok(name),
        false => Err(invalid_input(format_args!("{text:.60?} is not a valid {what}"))),
    }
}

/// A time as SOAP and SOQL write it.
pub(crate) fn time_text(time: Timestamp) -> String {
    format!("{time:.3}")
}

/// A date or a time as Salesforce takes it.
pub(crate) fn temporal_text(value: &Value, zone: &TimeZone) -> Option<String> {
    match value.plain() {
        Value::Date(date) => Some(date.to_string()),
        Value::DateTime(time) => Some(time_text(time.timestamp())),
        Value::LocalDateTime(local) => zone.to_timestamp(*local).ok().map(time_text),
        Value::LocalTime(time) => Some(format!("{time:.3}Z")),
        Value::Time(time) => Some(format!("{:.3}Z", time.local())),
        _ => None,
    }
}

/// A record that was read, as Mule gives it: every value is text, and there is always a `type` and an `Id`.
pub(crate) fn from_api(value: &Value) -> Value {
    match value {
        Value::Object(fields) => {
            let others = fields.iter().filter(|(key, _)| key.as_str() != "attributes");
            let mut record: Object = others.map(|(key, value)| (key, from_api(value))).collect();
            if let Some(attributes) = fields.get("attributes") {
                if record.get("Id").is_none() {
                    record.push("Id", Value::Null);
                }
                record.push("type", attributes.get("type").cloned().unwrap_or_default());
            }
            record.into()
        }
        Value::Array(items) => items.iter().map(from_api).collect::<Vec<_>>().into(),
        Value::String(text) => match text.strip_suffix("+0000") {
            Some(time) if time.len() == 23 && text.parse::<Timestamp>().is_ok() => format!("{time}Z").into(),
            _ => value.clone(),
        },
        Value::Number(number) if number.scale() != 0 => plimsoll_java::double_text(number.to_f64()).into(),
        other => text_of(other).into(),
    }
}

/// The fields to write. As by SOAP, a null leaves its field alone, and `fieldsToNull` lists those to clear.
pub(crate) fn to_api(record: &Value, kind: Option<&str>, zone: &TimeZone) -> Result<Object, Error> {
    let Some(fields) = record.as_object() else {
        let advice = if record.as_bytes().is_some() { "; give it a media type, or parse it" } else { "" };
        return Err(invalid_input(format_args!("a record must be an object, not a {}{advice}", record.type_name())));
    };
    let mut written = Object::new();
    if let Some(kind) = kind {
        written.push("attributes", object([("type", kind.into())]));
    }
    let cleared = match fields.get("fieldsToNull").map(Value::plain) {
        Some(Value::Array(names)) => names.iter().filter_map(text_of).collect(),
        name => Vec::from_iter(name.and_then(text_of)),
    };
    for (key, value) in fields.iter() {
        let name = key.as_str();
        let value = match value.plain() {
            Value::Null => continue,
            _ if matches!(name, "type" | "attributes" | "fieldsToNull") => continue,
            Value::String(id) if id.is_empty() && name.eq_ignore_ascii_case("id") => continue,
            Value::Object(parent) => to_api(value, parent.get("type").and_then(Value::as_str), zone)?.into(),
            Value::Binary(bytes) => BASE64_STANDARD.encode(&bytes[..]).into(),
            other => temporal_text(other, zone).map_or_else(|| other.clone(), Into::into),
        };
        written.push(Key::new(name), value);
    }
    for name in cleared {
        if written.get(&name).is_some() {
            return Err(invalid_input(format_args!("`{name}` has a value, and is in `fieldsToNull` too")));
        }
        written.push(name, Value::Null);
    }
    Ok(written)
}
