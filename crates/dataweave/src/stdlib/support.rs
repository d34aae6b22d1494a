//! Small conversions that many functions share.

use plimsoll_value::{Key, Number, Rounding, Value};

use crate::coerce::to_bool;
use crate::error::Result;
use crate::runtime::{Callback, Context, field_value, key_value, limits};

pub(super) fn array<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Value {
    Value::Array(items.into_iter().map(Into::into).collect())
}

/// An array of the parts of a text, which may be more than an array can have.
pub(super) fn pieces<T: Into<Value>>(parts: impl IntoIterator<Item = T>) -> Result {
    let numbered = parts.into_iter().zip(1..);
    numbered
        .map(|(part, length)| limits::check_length(length).map(|()| part.into()))
        .collect::<Result<_>>()
        .map(Value::Array)
}

pub(super) fn object<K: Into<Key>>(fields: impl IntoIterator<Item = (K, Value)>) -> Value {
    Value::Object(fields.into_iter().collect())
}

/// A position, or -1 for none.
pub(super) fn index_or_none(index: Option<usize>) -> Value {
    index.map_or((-1_i64).into(), Value::from)
}

/// A number as a count or a position: rounded, and no less than zero.
pub(super) fn count(number: &Number, rounding: Rounding) -> usize {
    if number.is_negative() {
        return 0;
    }
    let whole = number.to_i64().or_else(|| number.round(0, rounding).to_i64());
    whole.and_then(|whole| usize::try_from(whole).ok()).unwrap_or(usize::MAX)
}

/// A number as a length or an end: without its fraction, except that anything above zero is at least one.
pub(super) fn extent(number: &Number) -> usize {
    count(number, Rounding::Down).max(usize::from(number.signum() > 0))
}

/// Whether a condition holds for these arguments.
pub(super) fn holds<const N: usize>(cx: &mut Context, condition: &Callback, arguments: [Value; N]) -> Result<bool> {
    to_bool(&condition.call(cx, arguments)?)
}

/// Calls back with a field's value, key and index.
pub(super) fn call_on_field(cx: &mut Context, callback: &Callback, index: usize, field: (&Key, &Value)) -> Result {
    let (key, value) = field;
    // A key as a value costs an allocation, and most callbacks never look at it.
    let key_argument = if callback.arity() < 2 { Value::Null } else { key_value(key) };
    callback.call(cx, [field_value(key, value), key_argument, index.into()])
}

/// The two forms of DataWeave's `Result` type.
pub(super) fn success(result: Value) -> Value {
    object([("success", true.into()), ("result", result)])
}

pub(super) fn failure(error: Value) -> Value {
    object([("success", false.into()), ("error", error)])
}
