//! Conversions to and from dates, times and periods.

use jiff::SignedDuration;
use jiff::tz::Offset;
use plimsoll_java::Temporal;
use plimsoll_value::{DateTime, Number, Period, Time, TimeZone, Value};

use super::{Attempt, Options, Refusal, iso, patterns};
use crate::error::Fault;
use crate::runtime::{Kind, truncated};

/// A value of the kind, if the parts are enough for one.
pub(super) fn assemble(parts: Temporal, kind: Kind) -> Option<Value> {
    let local = || Some(parts.date?.to_datetime(parts.time?));
    Some(match kind {
        Kind::Date => parts.date?.into(),
        Kind::LocalTime => parts.time?.into(),
        Kind::Time => Time::new(parts.time?, parts.offset?).into(),
        Kind::LocalDateTime => local()?.into(),
        _ => match (parts.offset, parts.zone.clone().map(TimeZone::from)) {
            (Some(offset), Some(zone)) => DateTime::new(local()?, offset).in_zone(&zone)?.into(),
            (None, Some(zone)) => DateTime::from_local_in(local()?, &zone).into(),
            (offset, None) => DateTime::new(local()?, offset?).into(),
        },
    })
}

pub(super) fn convert(value: &Value, target: Kind, options: Options) -> Attempt {
    let parts = match (value, value.as_str()) {
        (Value::Number(number), _) if target == Kind::DateTime => {
            let since_epoch = match in_milliseconds(options)? {
                true => SignedDuration::from_millis(truncated(number)),
                false => SignedDuration::from_secs(truncated(number)),
            };
            return DateTime::from_epoch_in(since_epoch, &TimeZone::UTC).map(Value::from).ok_or(Refusal::Impossible);
        }
        (_, Some(text)) if let Some(pattern) = options.text("format")? => {
            let parts = patterns::date(pattern, options, |format| format.parse(text))?;
            let incomplete = || Refusal::Because(format!("the format `{pattern}` does not give all its parts"));
            return assemble(parts, target).ok_or_else(incomplete);
        }
        (_, Some(text)) => iso::temporal(text),
        _ => Temporal::of(value),
    };
    let in_utc_by_default = |parts: Temporal| Temporal { offset: parts.offset.or(Some(Offset::UTC)), ..parts };
    parts.and_then(|parts| assemble(in_utc_by_default(parts), target)).ok_or(Refusal::Impossible)
}

pub(super) fn time_zone(value: &Value) -> Option<TimeZone> {
    match value {
        Value::Time(time) => Some(TimeZone::fixed(time.offset())),
        Value::DateTime(moment) => Some(TimeZone::fixed(moment.offset())),
        _ => {
            let id = value.as_str()?;
            TimeZone::parse(plimsoll_java::full_zone_id(id)).or_else(|| iso::temporal(id)?.offset.map(TimeZone::fixed))
        }
    }
}

fn unknown_unit(unit: &str, known: &str) -> Refusal {
    Fault::illegal_argument(format_args!("Invalid unit `{unit}`: use {known}")).into()
}

fn in_milliseconds(options: Options) -> Attempt<bool> {
    match options.text("unit")? {
        None | Some("seconds") => Ok(false),
        Some("milliseconds") => Ok(true),
        Some(other) => Err(unknown_unit(other, "seconds or milliseconds")),
    }
}

pub(super) fn to_number(value: &Value, options: Options) -> Attempt<Number> {
    const SECOND: i128 = 1_000_000_000;
    let count = match (value, options.text("unit")?) {
        (Value::DateTime(moment), _) => {
            moment.since_epoch().as_nanos().div_euclid(if in_milliseconds(options)? { SECOND / 1000 } else { SECOND })
        }
        (Value::Period(Period::Calendar { years, months, .. }), unit) => match unit {
            None | Some("months") => i128::from(*years) * 12 + i128::from(*months),
            Some("years") => (i128::from(*years) * 12 + i128::from(*months)) / 12,
            Some(other) => return Err(unknown_unit(other, "years or months")),
        },
        (Value::Period(Period::Duration(length)), unit) => match unit {
            Some("nanos") => length.as_nanos(),
            Some("milliseconds") => length.as_millis(),
            None | Some("seconds") => length.as_nanos().div_euclid(SECOND),
            Some("minutes") => length.as_nanos().div_euclid(SECOND) / 60,
            Some("hours") => length.as_nanos().div_euclid(SECOND) / 3600,
            Some("days") => length.as_nanos().div_euclid(SECOND) / 86_400,
            Some(other) => return Err(unknown_unit(other, "days, hours, minutes, seconds, milliseconds or nanos")),
        },
        _ => return Err(Refusal::Impossible),
    };
    Ok(Number::from_parts(count, 0))
}
