//! Java's numbers: an integer has no digits after the point, a `BigDecimal` has some, and a `double` is marked.

use plimsoll_value::{BigInt, Number, Rounding, Value};

use super::Kind;
use crate::error::{Error, Result, excerpt};

pub(crate) fn double(float: f64) -> Result {
    let number = Number::from_f64(float).ok_or_else(|| Error::arithmetic("the result is not a finite number"))?;
    Ok(Kind::Double.tag(number))
}

pub(crate) fn is_double(value: &Value) -> bool {
    matches!(value, Value::Annotated(_)) && Kind::of(value) == Kind::Double
}

pub(crate) fn is_whole(value: &Value) -> bool {
    value.as_number().is_some_and(|number| number.scale() <= 0) && !is_double(value)
}

pub(crate) fn not_a_number(text: &str) -> Error {
    Error::of("java.lang.NumberFormatException", format_args!("For input string: \"{}\"", excerpt(text)))
}

pub(crate) fn parse(text: &str) -> Result<Number> {
    text.parse().map_err(|_| not_a_number(text))
}

/// A number, or a string that spells one.
pub(crate) fn to_number(value: &Value) -> Result<Number> {
    match (value.as_number(), value.as_str()) {
        (Some(number), _) => Ok(number.clone()),
        (_, Some(text)) => parse(text.trim()),
        _ => Err(super::classes::mismatch("a number", value)),
    }
}

/// Without its fraction, and wrapped around as a `long` is.
pub(crate) fn to_long(number: &Number) -> i64 {
    number.to_i64().unwrap_or_else(|| {
        let whole = with_scale(number, 0, Rounding::Down).unwrap_or_default();
        let low = whole.unscaled().iter_u64_digits().next().unwrap_or(0).cast_signed();
        if number.is_negative() { low.wrapping_neg() } else { low }
    })
}

/// `BigDecimal.setScale`.
pub(crate) fn with_scale(number: &Number, scale: i64, rounding: Rounding) -> Result<Number> {
    let small = i32::try_from(scale).ok().filter(|scale| scale.unsigned_abs() <= Number::MAX_DIGITS);
    let rounded = number.round(small.ok_or(plimsoll_value::NumberError::TooLarge)?, rounding);
    let zeros = u32::try_from(scale - i64::from(rounded.scale())).unwrap_or(0);
    Ok(Number::from_big(rounded.unscaled().as_ref() * BigInt::from(10).pow(zeros), scale)?)
}
