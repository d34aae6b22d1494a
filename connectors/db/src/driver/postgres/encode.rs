//! Parameters go to PostgreSQL as text, which the server reads as the type that it expects.

use std::borrow::Cow;

use bytes::BytesMut;
use plimsoll_sdk::jiff::tz::TimeZone;
use plimsoll_sdk::{Error, Value};
use tokio_postgres::types::{Format, IsNull, Kind, ToSql, Type, to_sql_checked};

use crate::driver::{local_time, text_of};
use crate::error::Fault;

#[derive(Debug)]
pub(super) struct Parameter<'a>(Option<Cow<'a, str>>);

impl ToSql for Parameter<'_> {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull, Box<dyn std::error::Error + Sync + Send>> {
        let Some(text) = &self.0 else { return Ok(IsNull::Yes) };
        out.extend_from_slice(text.as_bytes());
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    to_sql_checked!();
}

/// The values of the sets, one after another.
pub(super) fn parameters<'a>(
    sets: &'a [impl AsRef<[Value]>],
    types: &[Type],
    zone: &TimeZone,
) -> Result<Vec<Parameter<'a>>, Error> {
    if sets.iter().map(|set| set.as_ref().len()).sum::<usize>() != types.len() {
        return Err(Fault::BadSyntax.error("write parameters as :name, not as $1"));
    }
    sets.iter().flat_map(AsRef::as_ref).zip(types).map(|(value, target)| parameter(value, target, zone)).collect()
}

pub(super) fn parameter<'a>(value: &'a Value, target: &Type, zone: &TimeZone) -> Result<Parameter<'a>, Error> {
    (!value.is_null()).then(|| text(value, target, zone)).transpose().map(Parameter)
}

fn text<'a>(value: &'a Value, target: &Type, zone: &TimeZone) -> Result<Cow<'a, str>, Error> {
    Ok(match (value.plain(), target.kind()) {
        (_, Kind::Domain(base)) => text(value, base, zone)?,
        (Value::Array(items), Kind::Array(member)) => {
            let item = |item: &Value| match item.plain() {
                Value::Null => Ok("NULL".into()),
                Value::Array(_) if !matches!(*member, Type::JSON | Type::JSONB) => Ok(text(item, target, zone)?.into()),
                _ => Ok(format!("\"{}\"", text(item, member, zone)?.replace('\\', r"\\").replace('"', "\\\""))),
            };
            format!("{{{}}}", items.iter().map(item).collect::<Result<Vec<String>, Error>>()?.join(",")).into()
        }
        (Value::Binary(bytes), _) if *target == Type::BYTEA => format!(r"\x{}", hex::encode(bytes)).into(),
        (Value::String(text), _) if *target == Type::BYTEA => format!(r"\x{}", hex::encode(text.as_bytes())).into(),
        (Value::Number(number), _) if is_integer(target) && number.is_integer() => {
            number.normalized().to_plain_string().into()
        }
        (Value::Bool(flag), _) if is_integer(target) || *target == Type::BIT => u8::from(*flag).to_string().into(),
        // The server would drop the offset and keep the digits.
        _ if *target == Type::TIMESTAMP => match local_time(value, zone) {
            Some(local) => local.to_string().into(),
            None => text_of(value)?,
        },
        _ => text_of(value)?,
    })
}

fn is_integer(target: &Type) -> bool {
    matches!(*target, Type::INT2 | Type::INT4 | Type::INT8)
}

/// Whether this is a number that an integer type can't hold.
pub(super) fn overflows(value: &Value, target: &Type) -> bool {
    let Some(number) = value.as_number().filter(|_| is_integer(target)) else { return false };
    number.to_i64().is_none_or(|whole| match *target {
        Type::INT2 => i16::try_from(whole).is_err(),
        Type::INT4 => i32::try_from(whole).is_err(),
        _ => false,
    })
}

/// Whether this value would mean something else as the type that the server expects.
pub(super) fn loses_its_type(value: &Value, target: &Type) -> bool {
    match value.plain() {
        Value::Number(_) | Value::LocalDateTime(_) | Value::DateTime(_) => matches!(*target, Type::TEXT | Type::DATE),
        Value::Bool(_) | Value::Date(_) => *target == Type::TEXT,
        _ => false,
    }
}

/// The type that JDBC would give to a parameter with these values.
pub(super) fn own_type(values: &[&Value]) -> Type {
    let fits = |target: &Type| !values.iter().any(|value| overflows(value, target));
    match values.iter().find(|value| !value.is_null()).map(|value| value.plain()) {
        Some(Value::Number(_)) => [Type::INT4, Type::INT8].into_iter().find(fits).unwrap_or(Type::NUMERIC),
        Some(Value::Bool(_)) => Type::BOOL,
        Some(Value::Binary(_)) => Type::BYTEA,
        Some(Value::Date(_)) => Type::DATE,
        Some(Value::LocalTime(_)) => Type::TIME,
        Some(Value::Time(_)) => Type::TIMETZ,
        Some(Value::LocalDateTime(_)) => Type::TIMESTAMP,
        Some(Value::DateTime(_)) => Type::TIMESTAMPTZ,
        Some(Value::Period(_)) => Type::INTERVAL,
        Some(Value::Array(items)) => match items.first().map(Value::plain) {
            Some(Value::Number(_)) => Type::NUMERIC_ARRAY,
            _ => Type::TEXT_ARRAY,
        },
        _ => Type::TEXT,
    }
}
