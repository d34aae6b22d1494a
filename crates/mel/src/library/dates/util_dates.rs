//! `Date`, `Calendar`, `SimpleDateFormat` and `TimeZone`, with what Groovy adds to them.

use jiff::SignedDuration;
use plimsoll_value::{DateTime, Period, Text, TimeZone, Value};

use super::mule_dates::{field, parse_iso};
use super::simple_date_format::{self, Reading};
use crate::error::{Error, Result};
use crate::library::call::{Call, ok};
use crate::library::table::Group::{self, Of, Static};
use crate::library::table::def;
use crate::values::{Kind, classes, dates, object};

/// `Calendar`'s fields: the number, the names, the letter in a pattern, and the unit that adding to it means.
const FIELDS: [(i64, &str, &str, &str); 12] = [
    (1, "YEAR", "y", "year"),
    (2, "MONTH", "M", "month"),
    (3, "WEEK_OF_YEAR", "w", "week"),
    (4, "WEEK_OF_MONTH", "W", "week"),
    (5, "DATE DAY_OF_MONTH", "d", "day"),
    (6, "DAY_OF_YEAR", "D", "day"),
    (7, "DAY_OF_WEEK", "u", "day"),
    (10, "HOUR", "K", "hour"),
    (11, "HOUR_OF_DAY", "H", "hour"),
    (12, "MINUTE", "m", "minute"),
    (13, "SECOND", "s", "second"),
    (14, "MILLISECOND", "S", "milli"),
];
const MONTHS: &str = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER";
const WEEKDAYS: &str = "SUNDAY MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY";

pub(in crate::library) const GROUPS: &[Group] = &[
    Of(
        Kind::Temporal,
        &[
            def("getTime getTimeInMillis toEpochMilli", 0..=0, |c| ok(dates::millis(&c.this_moment()?))),
            def("before isBefore", 1..=1, |c| ok(c.this_moment()?.since_epoch() < c.moment(0)?.since_epoch())),
            def("after isAfter", 1..=1, |c| ok(c.this_moment()?.since_epoch() > c.moment(0)?.since_epoch())),
            def("format", 1..=2, |c| {
                if c.kind(0) == Kind::DateTimeFormatter {
                    return super::java_time::format(&c.arguments[0], &c.this);
                }
                let moment = c.this_moment()?;
                let moment = if c.has(1) { dates::in_zone(&moment, &zone(&c.arguments[1])?)? } else { moment };
                ok(simple_date_format::format(&c.text(0)?, "", &moment)?)
            }),
            def("getYear", 0..=0, |c| ok(i32::from(c.this_moment()?.local().year()) - 1900)),
            def("getMonth", 0..=0, |c| ok(i32::from(c.this_moment()?.local().month()) - 1)),
            def("getDate", 0..=0, |c| field(c, "d")),
            def("getDay", 0..=0, |c| ok(i32::from(c.this_moment()?.local().weekday().to_sunday_zero_offset()))),
            def("getHours", 0..=0, |c| field(c, "H")),
            def("getMinutes", 0..=0, |c| field(c, "m")),
            def("getSeconds", 0..=0, |c| field(c, "s")),
            def("getAt", 1..=1, |c| ok(calendar_field(c)?)),
            def("toCalendar", 0..=0, |c| ok(Kind::Calendar.tag(c.this_moment()?))),
            def("toTimestamp", 0..=0, |c| ok(c.this_moment()?.local())),
        ],
    ),
    Of(
        Kind::Calendar,
        &[
            def("getTime", 0..=0, |c| dates::java_date(&c.this_moment()?, &c.run.context.zone())),
            def("get", 1..=1, |c| ok(calendar_field(c)?)),
            def("getTimeZone", 0..=0, |c| ok(Value::TimeZone(c.this_moment()?.zone()))),
            def("getActualMaximum", 1..=1, |c| match (c.long(0)?, c.this_moment()?.local()) {
                (5, local) => ok(i32::from(local.days_in_month())),
                (6, local) => ok(i32::from(local.days_in_year())),
                (other, _) => Err(unknown_field(other)),
            }),
            def("add", 2..=2, |c| add(c, c.long(1)?)).mutating(),
            def("set", 2..=6, set).mutating(),
            def("setTime setTimeInMillis", 1..=1, |c| {
                let millis = if c.name == "setTime" { dates::millis(&c.moment(0)?) } else { c.long(0)? };
                let moment = dates::from_millis(millis, &c.this_moment()?.zone())?;
                c.set_state(moment.into())
            })
            .mutating(),
            def("setTimeZone", 1..=1, |c| {
                let moment = dates::in_zone(&c.this_moment()?, &zone(&c.arguments[0])?)?;
                c.set_state(moment.into())
            })
            .mutating(),
        ],
    ),
    Of(
        Kind::DateFormat,
        &[
            def("format", 1..=1, |c| {
                let zone = zone(&c.field("timeZone"))?;
                let millis = if c.kind(0) == Kind::Number { c.long(0)? } else { dates::millis(&c.moment(0)?) };
                ok(simple_date_format::format(
                    &setting(c, "pattern"),
                    &setting(c, "locale"),
                    &dates::from_millis(millis, &zone)?,
                )?)
            }),
            def("parse", 1..=1, |c| {
                let now = dates::in_zone(&c.now()?, &zone(&c.field("timeZone"))?)?;
                let is_lenient = c.field("lenient").as_bool().unwrap_or(true);
                let reading =
                    Reading { pattern: &setting(c, "pattern"), locale: &setting(c, "locale"), now, is_lenient };
                dates::java_date(&reading.parse(&c.text(0)?)?, &c.run.context.zone())
            }),
            def("toPattern", 0..=0, |c| ok(c.field("pattern"))),
            def("setTimeZone setLenient", 1..=1, |c| c.set_field(&c.property("set"), c.argument(0))).mutating(),
            def("applyPattern", 1..=1, |c| c.set_field("pattern", c.argument(0))).mutating(),
        ],
    ),
    Of(
        Kind::Zone,
        &[
            def("getID getId", 0..=0, |c| ok(c.this_text()?)),
            def("toZoneId", 0..=0, |c| ok(c.this.clone())),
            def("getOffset", 1..=1, |c| ok(dates::from_millis(c.long(0)?, &zone(&c.this)?)?.offset().seconds() * 1000)),
        ],
    ),
    Static("java.util.Date", &[def("new", 0..=6, new_date), def("parse", 2..=2, parse_date)]),
    Of(Kind::Date, &[def("parse", 2..=2, parse_date)]),
    Static(
        "java.sql.Timestamp java.sql.Date java.sql.Time",
        &[def("new valueOf", 1..=1, |c| {
            let zone = c.run.context.zone();
            let moment = match c.kind(0) {
                Kind::Number => dates::from_millis(c.long(0)?, &zone)?,
                Kind::String => dates::moment(&parse_iso(&c.text(0)?)?, &zone)?,
                _ => c.moment(0)?,
            };
            Ok(match classes::simple_name(c.class) {
                "Date" => moment.local().date().into(),
                "Time" => moment.local().time().into(),
                _ => moment.local().into(),
            })
        })],
    ),
    Static(
        "java.util.Calendar java.util.GregorianCalendar",
        &[
            def("getInstance new", 0..=6, |c| {
                let moment = match c.kind(0) {
                    Kind::Zone => dates::in_zone(&c.now()?, &zone(&c.arguments[0])?)?,
                    Kind::Number => DateTime::from_local_in(local_from(c, [0; 7], 0)?, &c.run.context.zone()),
                    _ => c.now()?,
                };
                ok(Kind::Calendar.tag(moment))
            }),
            def(
                "YEAR MONTH WEEK_OF_YEAR WEEK_OF_MONTH DATE DAY_OF_MONTH DAY_OF_YEAR DAY_OF_WEEK HOUR HOUR_OF_DAY MINUTE \
                 SECOND MILLISECOND",
                0..=0,
                |c| {
                    ok(FIELDS
                        .iter()
                        .find(|(_, names, ..)| names.split(' ').any(|name| name == c.name))
                        .map(|field| field.0))
                },
            ),
            def(MONTHS, 0..=0, |c| ok(MONTHS.split(' ').position(|name| name == c.name))),
            def(WEEKDAYS, 0..=0, |c| ok(WEEKDAYS.split(' ').position(|name| name == c.name).map(|day| day + 1))),
        ],
    ),
    Static(
        "java.text.SimpleDateFormat",
        &[def("new", 1..=2, |c| {
            let (pattern, locale) = (c.text(0)?, c.optional_text(1)?.unwrap_or_default());
            simple_date_format::check(&pattern)?;
            let zone = Value::TimeZone(c.run.context.zone());
            let state =
                [("pattern", pattern.into()), ("locale", locale.into()), ("timeZone", zone), ("lenient", true.into())];
            ok(Kind::DateFormat.tag(object(state)))
        })],
    ),
    Static(
        "java.util.TimeZone",
        &[
            def("getTimeZone", 1..=1, |c| ok(Value::TimeZone(dates::zone_named(&c.text(0)?)))),
            def("getDefault", 0..=0, |c| ok(Value::TimeZone(c.run.context.zone()))),
        ],
    ),
    Static(
        "java.util.Locale",
        &[
            def("US ENGLISH ROOT getDefault", 0..=0, |_| ok("en-US")),
            def("UK", 0..=0, |_| ok("en-GB")),
            def("FRANCE FRENCH", 0..=0, |_| ok("fr-FR")),
            def("GERMANY GERMAN", 0..=0, |_| ok("de-DE")),
            def("new forLanguageTag", 1..=2, |c| crate::library::text::strings::joined(c, &c.arguments.clone(), "-")),
        ],
    ),
];

pub(crate) fn zone(value: &Value) -> Result<TimeZone> {
    match value.plain() {
        Value::TimeZone(zone) => Ok(zone.clone()),
        _ => Err(classes::mismatch("a time zone", value)),
    }
}

/// How long a duration is, if a day has 24 hours.
pub(crate) fn length_of(duration: &Value) -> Result<SignedDuration> {
    match duration.plain() {
        Value::Period(Period::Duration(length)) => Ok(*length),
        Value::Period(Period::Calendar { years: 0, months: 0, days }) => {
            Ok(SignedDuration::from_hours(i64::from(*days) * 24))
        }
        _ => Err(classes::mismatch("a duration without months or years", duration)),
    }
}

pub(crate) fn setting(c: &Call, name: &str) -> Text {
    c.field(name).as_str().unwrap_or_default().into()
}

fn unknown_field(number: i64) -> Error {
    Error::argument(format_args!("the calendar field {number} is not supported here"))
}

/// The letter and the unit of the field that is the first argument.
fn chosen_field(c: &Call) -> Result<(&'static str, &'static str)> {
    let number = c.long(0)?;
    FIELDS.iter().find(|field| field.0 == number).map(|field| (field.2, field.3)).ok_or_else(|| unknown_field(number))
}

fn calendar_field(c: &mut Call) -> Result<i64> {
    let (letter, _) = chosen_field(c)?;
    let number = field(c, letter)?.as_i64().unwrap_or(0);
    Ok(match letter {
        "M" => number - 1,
        "u" => number % 7 + 1,
        _ => number,
    })
}

fn add(c: &mut Call, amount: i64) -> Result {
    let moment = dates::shifted(&c.this_moment()?, dates::period(amount, chosen_field(c)?.1)?, 1)?;
    c.set_state(moment.into())
}

fn set(c: &mut Call) -> Result {
    let moment = c.this_moment()?;
    let mut fields = dates::fields(moment.local());
    let local = if c.has(2) {
        local_from(c, fields, 0)?
    } else {
        let (letter, change) = (chosen_field(c)?.0, c.long(1)?.saturating_sub(calendar_field(c)?));
        let (index, factor) = match letter {
            "w" | "W" => (2, 7),
            "D" | "u" => (2, 1),
            "K" => (3, 1),
            _ => ("yMdHmsS".find(letter).unwrap_or(0), 1),
        };
        fields[index] = fields[index].saturating_add(change.saturating_mul(factor));
        dates::lenient(fields)?
    };
    c.set_state(moment.with_local(local).into())
}

/// `fields`, of which the arguments replace the first: the year after `first_year`, the month from 0, and so on.
fn local_from(c: &Call, mut fields: [i64; 7], first_year: i64) -> Result<jiff::civil::DateTime> {
    for (index, field) in fields.iter_mut().enumerate().take(c.arguments.len()) {
        *field = c.long(index)?.saturating_add([first_year, 1].get(index).copied().unwrap_or(0));
    }
    dates::lenient(fields)
}

fn new_date(c: &mut Call) -> Result {
    let zone = c.run.context.zone();
    let moment = match c.arguments.len() {
        0 => c.now()?,
        1 => dates::from_millis(c.long(0)?, &zone)?,
        _ => DateTime::from_local_in(local_from(c, [0; 7], 1900)?, &zone),
    };
    ok(Kind::Date.tag(moment))
}

/// Groovy's, which takes the pattern first.
fn parse_date(c: &mut Call) -> Result {
    let reading = Reading { pattern: &c.text(0)?, locale: "", now: c.now()?, is_lenient: true };
    dates::java_date(&reading.parse(&c.text(1)?)?, &c.run.context.zone())
}
