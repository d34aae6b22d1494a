//! Many rows' parameters, as one array for each.
//!
//! Reading numbers and times from text is a tenth of the server's work on an insert. So they go in its binary
//! format, if that is sure to give every value of the array what its text would.

use bytes::{BufMut, BytesMut};
use plimsoll_sdk::jiff::civil;
use plimsoll_sdk::jiff::tz::{Offset, TimeZone};
use plimsoll_sdk::value::Number;
use plimsoll_sdk::{Error, Value};
use tokio_postgres::types::{IsNull, ToSql, Type, to_sql_checked};

use super::encode;
use crate::driver::local_time;

/// From which PostgreSQL counts.
const EPOCH: civil::DateTime = civil::datetime(2000, 1, 1, 0, 0, 0, 0);
/// The server refuses text with an offset of this size.
const REFUSED_OFFSET_SECONDS: i32 = 16 * 3600;
const MAX_SCALE: u16 = 18;

pub(super) type Array<'a> = Box<dyn ToSql + Send + Sync + 'a>;

/// The arrays' types, and the arrays. Each is of its parameter's type, or else of text.
pub(super) fn of<'a>(
    sets: &'a [Vec<Value>],
    types: &[Type],
    zone: &TimeZone,
) -> Result<(Vec<Type>, Vec<Array<'a>>), Error> {
    let array = |(index, target): (usize, &Type)| -> Result<(Type, Array<'a>), Error> {
        let values = || sets.iter().filter_map(move |set| set.get(index));
        if let Some((of, convert)) = converter(target) {
            let item =
                |value: &Value| if value.is_null() { Some(None) } else { convert(value.plain(), zone).map(Some) };
            if let Some(items) = values().map(item).collect::<Option<Vec<_>>>() {
                return Ok((of, Box::new(items)));
            }
        }
        let texts = values().map(|value| encode::parameter(value, target, zone));
        Ok((Type::TEXT_ARRAY, Box::new(texts.collect::<Result<Vec<_>, _>>()?)))
    };
    types.iter().enumerate().map(array).collect()
}

#[derive(Debug)]
enum Binary {
    Int2(i16),
    Int4(i32),
    Int8(i64),
    Decimal { unscaled: i64, scale: u16 },
}

type Converter = fn(&Value, &TimeZone) -> Option<Binary>;

/// The type of an array of `target`, and what converts the values that are sure to fit.
fn converter(target: &Type) -> Option<(Type, Converter)> {
    Some(match *target {
        Type::INT2 => (Type::INT2_ARRAY, |value, _| integer(value).map(Binary::Int2)),
        Type::INT4 => (Type::INT4_ARRAY, |value, _| integer(value).map(Binary::Int4)),
        Type::INT8 => (Type::INT8_ARRAY, |value, _| integer(value).map(Binary::Int8)),
        Type::NUMERIC => (Type::NUMERIC_ARRAY, |value, _| decimal(value.as_number()?)),
        Type::DATE => (Type::DATE_ARRAY, |value, _| match value {
            Value::Date(date) if date.year() > 0 => Some(Binary::Int4(EPOCH.date().until(*date).ok()?.get_days())),
            _ => None,
        }),
        Type::TIMESTAMP => (Type::TIMESTAMP_ARRAY, |value, zone| match value {
            Value::LocalDateTime(local) => timestamp(*local, Offset::UTC),
            _ => timestamp(local_time(value, zone)?, Offset::UTC),
        }),
        Type::TIMESTAMPTZ => (Type::TIMESTAMPTZ_ARRAY, |value, _| match value {
            Value::DateTime(time) => timestamp(time.local(), time.offset()),
            _ => None,
        }),
        _ => return None,
    })
}

fn integer<T: TryFrom<i64>>(value: &Value) -> Option<T> {
    value.as_i64()?.try_into().ok()
}

fn decimal(number: &Number) -> Option<Binary> {
    let (unscaled, scale) = number.to_parts()?;
    let scale = u16::try_from(scale).ok().filter(|scale| *scale <= MAX_SCALE)?;
    Some(Binary::Decimal { unscaled: unscaled.try_into().ok()?, scale })
}

/// The server rounds what is finer than a microsecond, in a way of its own.
fn timestamp(local: civil::DateTime, offset: Offset) -> Option<Binary> {
    let is_plain = local.year() > 0 && local.nanosecond() == 0 && offset.seconds().abs() < REFUSED_OFFSET_SECONDS;
    let since = local.duration_since(EPOCH);
    is_plain.then(|| {
        Binary::Int8((since.as_secs() - i64::from(offset.seconds())) * 1_000_000 + i64::from(since.subsec_micros()))
    })
}

impl ToSql for Binary {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull, Box<dyn std::error::Error + Sync + Send>> {
        match *self {
            Self::Int2(number) => out.put_i16(number),
            Self::Int4(number) => out.put_i32(number),
            Self::Int8(number) => out.put_i64(number),
            Self::Decimal { unscaled, scale } => put_decimal(unscaled, scale, out),
        }
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

/// The count of digits in base 10,000, the power of the first, the sign, the scale, and the digits.
fn put_decimal(unscaled: i64, scale: u16, out: &mut BytesMut) {
    // The point must fall between two digits, so the last may be filled up with zeros.
    let (mut digits, mut count, mut rest) = ([0_u16; 6], 0, unscaled.unsigned_abs());
    let mut base = 10_u64.pow(u32::from((scale + 3) % 4 + 1));
    while rest > 0 {
        digits[count] = (rest % base * (10_000 / base)) as u16;
        (rest, base, count) = (rest / base, 10_000, count + 1);
    }
    out.put_u16(count as u16);
    out.put_i16(count as i16 - 1 - scale.div_ceil(4).cast_signed());
    out.put_u16(if unscaled < 0 { 0x4000 } else { 0 });
    out.put_u16(scale);
    digits[..count].iter().rev().for_each(|digit| out.put_u16(*digit));
}
