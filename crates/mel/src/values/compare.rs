//! Order, equality and truth.

use std::cmp::Ordering;

use jiff::civil;
use plimsoll_value::{Number, Value};

use super::cell::{self, Cell};
use super::classes::Class;
use super::collections::{entries, field, items, length};
use super::entries::MapKey;
use super::{Empty, Kind};
use crate::error::Result;
use crate::limits::{Budget, MAX_VALUE_DEPTH, too_deep};

/// MEL's order, in which a string counts as a number when compared with one. `None` where there is no order.
pub fn compare(a: &Value, b: &Value) -> Option<Ordering> {
    let spelled = |text: &str| text.trim().parse::<Number>().ok();
    match (a.plain(), b.plain()) {
        (Value::Number(a), Value::String(b)) => Some(a.cmp(&spelled(b)?)),
        (Value::String(a), Value::Number(b)) => Some(spelled(a)?.cmp(b)),
        _ => strict_order(a, b),
    }
}

pub(crate) fn strict_order(a: &Value, b: &Value) -> Option<Ordering> {
    a.compare(b).or_else(|| {
        let (a, b) = (cell::state(a), cell::state(b));
        // A date without an offset is in the default zone, as those that scripts make are.
        a.compare(&b).or_else(|| Some(clock(&a)?.cmp(&clock(&b)?)))
    })
}

fn clock(value: &Value) -> Option<civil::DateTime> {
    match value {
        Value::DateTime(moment) => Some(moment.local()),
        Value::LocalDateTime(local) => Some(*local),
        Value::Date(date) => Some((*date).into()),
        _ => None,
    }
}

/// Groovy's truth.
pub(crate) fn is_truthy(value: &Value) -> bool {
    match (Kind::of(value), cell::state(value)) {
        (Kind::Matcher, matcher) => crate::library::has_match(&matcher),
        (Kind::Markup, _) => !crate::library::markup::each(value).is_empty(),
        (_, Value::Null) => false,
        (_, Value::Bool(flag)) => flag,
        (_, Value::Number(number)) => !number.is_zero(),
        (_, Value::String(text)) => !text.is_empty(),
        (_, Value::Binary(bytes)) => !bytes.is_empty(),
        _ => length(value) != Some(0),
    }
}

/// Whether it equals MVEL's `empty`.
pub(crate) fn is_blank(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.trim().is_empty())
        || value.downcast::<Empty>().is_some()
        || !is_truthy(value)
}

/// MEL's `==`, which converts a string to the type of the other side.
pub(crate) fn loosely_equal(a: &Value, b: &Value, budget: &mut Budget) -> Result<bool> {
    Ok(match (a.plain(), b.plain()) {
        (Value::Number(_), Value::String(_)) | (Value::String(_), Value::Number(_)) => {
            compare(a, b) == Some(Ordering::Equal)
        }
        (Value::Bool(flag), Value::String(text)) | (Value::String(text), Value::Bool(flag)) => {
            text.eq_ignore_ascii_case(if *flag { "true" } else { "false" })
        }
        _ if a.downcast::<Empty>().is_some() => is_blank(b),
        _ if b.downcast::<Empty>().is_some() => is_blank(a),
        _ => equal(a, b, budget)?,
    })
}

/// `equals`, except that numbers of different classes compare by value.
pub(crate) fn equal(a: &Value, b: &Value, budget: &mut Budget) -> Result<bool> {
    equal_within(a, b, budget, MAX_VALUE_DEPTH)
}

pub(crate) fn is_same_cell(a: &Value, b: &Value) -> bool {
    a.downcast::<Cell>().zip(b.downcast::<Cell>()).is_some_and(|(a, b)| std::ptr::eq(a, b))
}

fn equal_within(a: &Value, b: &Value, budget: &mut Budget, depth: u32) -> Result<bool> {
    let depth = depth.checked_sub(1).ok_or_else(too_deep)?;
    if (a.as_str().is_some() && Kind::of(b) == Kind::Markup) || (b.as_str().is_some() && Kind::of(a) == Kind::Markup) {
        return Ok(crate::to_text(a) == crate::to_text(b));
    }
    let size = match (length(a), length(b)) {
        (Some(size), Some(other)) if size == other => size,
        (None, None) => {
            let same_class = a.downcast::<Class>().is_some_and(|class| Some(class) == b.downcast());
            return Ok(same_class || a == b || strict_order(a, b) == Some(Ordering::Equal));
        }
        _ => return Ok(false),
    };
    budget.spend(size)?;
    let sorted = |set: &Value| {
        let mut members = items(set).unwrap_or_default().into_vec();
        members.sort_by_cached_key(|member| MapKey::new(member).text().clone());
        members
    };
    let pairs: Option<Vec<_>> = match (Kind::of(a).is(Kind::Set), Kind::of(b).is(Kind::Set), entries(a)) {
        _ if is_same_cell(a, b) => return Ok(true),
        (true, true, _) => Some(sorted(a).into_iter().zip(sorted(b)).collect()),
        (false, false, Some(entries)) if items(b).is_none() => {
            entries.into_iter().map(|(key, value)| Some((value, field(b, MapKey::new(&key).text())?))).collect()
        }
        (false, false, _) => items(a).zip(items(b)).map(|(a, b)| a.iter().cloned().zip(b.iter().cloned()).collect()),
        _ => None,
    };
    let Some(pairs) = pairs else { return Ok(false) };
    for (a, b) in &pairs {
        if !equal_within(a, b, budget, depth)? {
            return Ok(false);
        }
    }
    Ok(true)
}
