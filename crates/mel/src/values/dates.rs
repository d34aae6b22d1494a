//! Java's dates, whatever their class.

use jiff::{SignedDuration, Span, civil};
use plimsoll_value::{DateTime, Period, TimeZone, Value};

use super::{Kind, cell, classes};
use crate::error::{Error, Result};

const EPOCH: civil::Date = civil::Date::constant(1970, 1, 1);

/// Any date or time as a point in time. One without an offset is in `zone`.
pub(crate) fn moment(value: &Value, zone: &TimeZone) -> Result<DateTime> {
    let local = match cell::state(value) {
        Value::DateTime(moment) => return Ok(moment),
        Value::Time(time) => return Ok(DateTime::new(EPOCH.to_datetime(time.local()), time.offset())),
        Value::LocalDateTime(local) => local,
        Value::Date(date) => date.into(),
        Value::LocalTime(time) => EPOCH.to_datetime(time),
        _ => return Err(classes::mismatch("a date", value)),
    };
    Ok(DateTime::from_local_in(local, zone))
}

/// `moment` in the class of `model`.
pub(crate) fn like(model: &Value, moment: DateTime) -> Value {
    Kind::of(model).tag(match model.plain() {
        Value::LocalDateTime(_) => Value::LocalDateTime(moment.local()),
        Value::Date(_) => Value::Date(moment.local().date()),
        Value::LocalTime(_) => Value::LocalTime(moment.local().time()),
        _ => Value::DateTime(moment),
    })
}

fn out_of_range() -> Error {
    Error::argument("the date is outside the years -9999 to 9999")
}

pub(crate) fn from_millis(millis: i64, zone: &TimeZone) -> Result<DateTime> {
    DateTime::from_epoch_in(SignedDuration::from_millis(millis), zone).ok_or_else(out_of_range)
}

pub(crate) fn millis(moment: &DateTime) -> i64 {
    moment.since_epoch().as_nanos().div_euclid(1_000_000) as i64
}

pub(crate) fn in_zone(moment: &DateTime, zone: &TimeZone) -> Result<DateTime> {
    moment.in_zone(zone).ok_or_else(out_of_range)
}

/// A `java.util.Date`, which has whole milliseconds and shows them in the default zone.
pub(crate) fn java_date(moment: &DateTime, zone: &TimeZone) -> Result {
    Ok(Kind::Date.tag(from_millis(millis(moment), zone)?))
}

/// `amount` of a unit such as `Days`, spelled in any case.
pub(crate) fn period(amount: i64, unit: &str) -> Result<Period> {
    let times = |factor: i64| amount.checked_mul(factor).ok_or_else(out_of_range);
    let calendar = |months, days| match (i32::try_from(times(months)?), i32::try_from(times(days)?)) {
        (Ok(months), Ok(days)) => Ok(Period::Calendar { years: 0, months, days }),
        _ => Err(out_of_range()),
    };
    let exact = |millis| Ok(Period::Duration(SignedDuration::from_millis(times(millis)?)));
    match unit.to_ascii_lowercase().trim_end_matches('s') {
        "year" => calendar(12, 0),
        "month" => calendar(1, 0),
        "week" => calendar(0, 7),
        "day" => calendar(0, 1),
        "hour" => exact(3_600_000),
        "minute" => exact(60_000),
        "second" => exact(1000),
        "milli" | "millisecond" => exact(1),
        _ => Err(Error::argument(format_args!("`{}` is not a unit of time", crate::error::excerpt(unit)))),
    }
}

/// `moment` plus `period`, or minus it if `sign` is -1.
pub(crate) fn shifted(moment: &DateTime, period: Period, sign: i32) -> Result<DateTime> {
    match period {
        Period::Calendar { years, months, days } => {
            let months = (i64::from(years) * 12 + i64::from(months)) * i64::from(sign);
            let local = moment.local().checked_add(Span::new().try_months(months)?)?;
            Ok(moment.with_local(local.checked_add(Span::new().try_days(i64::from(days) * i64::from(sign))?)?))
        }
        Period::Duration(length) => {
            let since_epoch = length.checked_mul(sign).and_then(|length| moment.since_epoch().checked_add(length));
            since_epoch.and_then(|since| DateTime::from_epoch_in(since, &moment.zone())).ok_or_else(out_of_range)
        }
    }
}

/// Fields that overflow into the next, as in a lenient `Calendar`: year, month from 1, day, hour, minute, second
/// and millisecond.
pub(crate) fn lenient([year, month, day, hour, minute, second, milli]: [i64; 7]) -> Result<civil::DateTime> {
    let start = civil::Date::new(i16::try_from(year).map_err(|_| out_of_range())?, 1, 1)?;
    let start = start.checked_add(Span::new().try_months(month.saturating_sub(1))?)?;
    let parts = [(day.saturating_sub(1), 86_400_000), (hour, 3_600_000), (minute, 60_000), (second, 1000), (milli, 1)];
    let millis: i128 = parts.iter().map(|(amount, factor)| i128::from(*amount) * factor).sum();
    let length = SignedDuration::from_millis(millis.try_into().map_err(|_| out_of_range())?);
    Ok(civil::DateTime::from(start).checked_add(length)?)
}

/// The inverse of [`lenient`].
pub(crate) fn fields(local: civil::DateTime) -> [i64; 7] {
    let small = [local.month(), local.day(), local.hour(), local.minute(), local.second()].map(i64::from);
    [local.year().into(), small[0], small[1], small[2], small[3], small[4], local.millisecond().into()]
}

/// `TimeZone.getTimeZone`, which takes an unknown name for GMT.
pub(crate) fn zone_named(id: &str) -> TimeZone {
    let id = plimsoll_java::full_zone_id(id);
    let is_legacy = !id.starts_with(['+', '-']) && (id == "UTC" || !id.starts_with("UTC"));
    let zone = TimeZone::parse(id).filter(|_| is_legacy);
    zone.or_else(|| TimeZone::parse("GMT")).unwrap_or(TimeZone::UTC)
}
