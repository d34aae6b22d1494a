//! `java.time`, and the durations of Groovy's `TimeCategory`.

use jiff::{SignedDuration, civil};
use plimsoll_java::{Temporal, cached};
use plimsoll_value::{DateTime, Period, TimeZone, Value};

use super::mule_dates::{field, parse_iso};
use super::util_dates::{length_of, setting, zone};
use crate::error::{Error, Result, excerpt};
use crate::library::call::{Call, ok};
use crate::library::table::Group::{self, Of, Static};
use crate::library::table::def;
use crate::values::{Kind, cell, classes, dates, object};

const UNITS: &str = "YEARS MONTHS WEEKS DAYS HOURS MINUTES SECONDS MILLIS";
/// The patterns of `DateTimeFormatter`'s constants.
const STANDARD: [(&str, &str); 6] = [
    ("BASIC_ISO_DATE", "yyyyMMdd"),
    ("ISO_LOCAL_DATE", "yyyy-MM-dd"),
    ("ISO_DATE", "yyyy-MM-dd[XXX]"),
    ("ISO_LOCAL_DATE_TIME", ISO_LOCAL),
    ("ISO_OFFSET_DATE_TIME", ISO_OFFSET),
    ("RFC_1123_DATE_TIME", "EEE, d MMM yyyy HH:mm:ss O"),
];
/// These two have a fraction of any length, which no pattern can say.
const ISO_LOCAL: &str = "(ISO local)";
const ISO_OFFSET: &str = "(ISO offset)";

pub(in crate::library) const GROUPS: &[Group] = &[
    Of(
        Kind::Temporal,
        &[
            def("plusYears plusMonths plusWeeks plusDays plusHours plusMinutes plusSeconds plusMillis", 1..=1, |c| {
                shifted(c, dates::period(c.long(0)?, &c.property("plus"))?, 1)
            }),
            def(
                "minusYears minusMonths minusWeeks minusDays minusHours minusMinutes minusSeconds minusMillis",
                1..=1,
                |c| shifted(c, dates::period(c.long(0)?, &c.property("minus"))?, -1),
            ),
            def("plus minus", 2..=2, |c| {
                let period = dates::period(c.long(0)?, &c.text(1)?)?;
                shifted(c, period, if c.name == "plus" { 1 } else { -1 })
            }),
            def("toInstant", 0..=1, |c| {
                let moment = if c.has(0) { in_given_zone(c)? } else { c.this_moment()? };
                as_class("Instant", moment)
            }),
            def("toLocalDate toLocalTime toLocalDateTime toOffsetDateTime", 0..=0, |c| {
                as_class(&c.name[2..], c.this_moment()?)
            }),
            def("atZone atOffset withZoneSameInstant withOffsetSameInstant", 1..=1, |c| {
                as_class("", in_given_zone(c)?)
            }),
            def("atStartOfDay", 0..=1, |c| match c.has(0) {
                true => as_class("", in_given_zone(c)?),
                false => as_class("LocalDateTime", c.this_moment()?),
            }),
            def("getEpochSecond toEpochSecond", 0..=0, |c| ok(dates::millis(&c.this_moment()?).div_euclid(1000))),
            def("isEqual", 1..=1, |c| ok(c.this_moment()?.since_epoch() == c.moment(0)?.since_epoch())),
            def("getMonthValue", 0..=0, |c| field(c, "M")),
            def("getDayOfMonth", 0..=0, |c| field(c, "d")),
            def("getDayOfYear", 0..=0, |c| field(c, "D")),
            def("getHour", 0..=0, |c| field(c, "H")),
            def("getMinute", 0..=0, |c| field(c, "m")),
            def("getSecond", 0..=0, |c| field(c, "s")),
        ],
    ),
    Of(
        Kind::JavaTime,
        &[
            def("getYear", 0..=0, |c| field(c, "y")),
            def("getMonth", 0..=0, |c| upper_name(c, "MMMM")),
            def("getDayOfWeek", 0..=0, |c| upper_name(c, "EEEE")),
            def("lengthOfMonth", 0..=0, |c| ok(i32::from(c.this_moment()?.local().days_in_month()))),
            def("plus minus", 1..=1, |c| match *c.arguments[0].plain() {
                Value::Period(period) => shifted(c, period, if c.name == "plus" { 1 } else { -1 }),
                _ => Err(classes::mismatch("a duration", &c.arguments[0])),
            }),
            def("withYear withMonth withDayOfMonth withHour withMinute withSecond withNano", 1..=1, with_field),
            def("truncatedTo", 1..=1, |c| {
                let (moment, unit) = (c.this_moment()?, length_of(&dates::period(1, &c.text(0)?)?.into())?);
                let elapsed = moment.local().time().duration_since(civil::Time::midnight()).as_nanos();
                let excess = SignedDuration::from_nanos((elapsed % unit.as_nanos()) as i64);
                ok(dates::like(&c.this, moment.with_local(moment.local().checked_sub(excess)?)))
            }),
        ],
    ),
    Of(
        Kind::DateTimeFormatter,
        &[
            def("format", 1..=1, |c| format(&c.this, &c.arguments[0])),
            def("withZone", 1..=1, |c| ok(formatter(&setting(c, "pattern"), &setting(c, "locale"), c.argument(0)))),
        ],
    ),
    Static(
        "java.time.Instant java.time.LocalDate java.time.LocalTime java.time.LocalDateTime java.time.OffsetDateTime \
         java.time.ZonedDateTime",
        &[
            def("now", 0..=1, |c| {
                let now = c.now()?;
                as_class(c.class, if c.has(0) { dates::in_zone(&now, &zone(&c.arguments[0])?)? } else { now })
            }),
            def("parse", 1..=2, parse),
        ],
    ),
    Static(
        "java.time.Instant",
        &[def("ofEpochMilli ofEpochSecond", 1..=1, |c| {
            let millis = c.long(0)?.saturating_mul(if c.name == "ofEpochSecond" { 1000 } else { 1 });
            as_class(c.class, dates::from_millis(millis, &TimeZone::UTC)?)
        })],
    ),
    Static(
        "java.time.LocalDateTime java.time.OffsetDateTime java.time.ZonedDateTime",
        &[def("ofInstant", 2..=2, |c| as_class(c.class, dates::in_zone(&c.moment(0)?, &zone(&c.arguments[1])?)?))],
    ),
    Static(
        "java.time.LocalDate java.time.LocalDateTime",
        &[def("of", 3..=6, |c| {
            let mut fields = [0; 7];
            (0..c.arguments.len()).try_for_each(|index| c.long(index).map(|number| fields[index] = number))?;
            let local = Some(dates::lenient(fields)?).filter(|local| dates::fields(*local) == fields);
            as_class(
                c.class,
                DateTime::from_local_in(local.ok_or_else(|| invalid("there is no such date"))?, &TimeZone::UTC),
            )
        })],
    ),
    Static(
        "java.util.Date java.sql.Timestamp",
        &[def("from", 1..=1, |c| dates::java_date(&c.moment(0)?, &c.run.context.zone()))],
    ),
    Static(
        "java.time.ZoneId java.time.ZoneOffset",
        &[
            def("of", 1..=1, zone_by_id),
            def("systemDefault", 0..=0, |c| ok(Value::TimeZone(c.run.context.zone()))),
            def("UTC", 0..=0, |_| ok(Value::TimeZone(TimeZone::UTC))),
        ],
    ),
    Static(
        "java.time.format.DateTimeFormatter",
        &[
            def("ofPattern", 1..=2, |c| {
                let (pattern, locale) = (c.text(0)?, c.optional_text(1)?.unwrap_or_default());
                cached::date(&pattern, &locale, |_| Ok(()))?;
                ok(formatter(&pattern, &locale, Value::Null))
            }),
            def(
                "BASIC_ISO_DATE ISO_LOCAL_DATE ISO_DATE ISO_LOCAL_DATE_TIME ISO_OFFSET_DATE_TIME RFC_1123_DATE_TIME",
                0..=0,
                |c| {
                    ok(STANDARD
                        .iter()
                        .find(|(name, _)| *name == c.name)
                        .map(|(_, pattern)| formatter(pattern, "", Value::Null)))
                },
            ),
        ],
    ),
    Static("java.time.temporal.ChronoUnit", &[def(UNITS, 0..=0, |c| ok(Kind::Unit.tag(c.name)))]),
    Static(
        "java.util.concurrent.TimeUnit",
        &[def("DAYS HOURS MINUTES SECONDS MILLISECONDS", 0..=0, |c| ok(Kind::Unit.tag(c.name)))],
    ),
    Of(
        Kind::Unit,
        &[
            def("between", 2..=2, between),
            def("toDays toHours toMinutes toSeconds toMillis", 1..=1, |c| {
                let period = dates::period(c.long(0)?, &c.this_text()?)?;
                whole_units(length_of(&period.into())?, &c.property("to"))
            }),
        ],
    ),
    Static(
        "java.time.Duration",
        &[
            def("ofDays ofHours ofMinutes ofSeconds ofMillis", 1..=1, |c| {
                ok(Period::Duration(length_of(&dates::period(c.long(0)?, &c.property("of"))?.into())?))
            }),
            def("between", 2..=2, |c| ok(Period::Duration(c.moment(1)?.since_epoch() - c.moment(0)?.since_epoch()))),
        ],
    ),
    Static(
        "groovy.time.TimeCategory",
        &[def("minus", 2..=2, |c| ok(Period::Duration(c.moment(0)?.since_epoch() - c.moment(1)?.since_epoch())))],
    ),
    Of(
        Kind::Number,
        &[def(
            "getYear getYears getMonth getMonths getWeek getWeeks getDay getDays getHour getHours getMinute getMinutes \
             getSecond getSeconds getMillisecond getMilliseconds",
            0..=0,
            |c| {
                ok(dates::period(
                    c.this.as_i64().ok_or_else(|| classes::mismatch("a whole number", &c.this))?,
                    &c.property("get"),
                )?)
            },
        )],
    ),
    Of(
        Kind::Duration,
        &[
            def("toDays toHours toMinutes toSeconds toMillis toMilliseconds", 0..=0, |c| {
                whole_units(length_of(&c.this)?, &c.property("to"))
            }),
            def("getDays", 0..=0, |c| whole_units(length_of(&c.this)?, "days")),
            def("getHours", 0..=0, |c| ok(length_of(&c.this)?.as_hours() % 24)),
            def("getMinutes", 0..=0, |c| ok(length_of(&c.this)?.as_mins() % 60)),
            // Groovy's durations give the part, and Java's the whole.
            def("getSeconds", 0..=0, |c| {
                ok(length_of(&c.this)?.as_secs() % if c.run.is_groovy() { 60 } else { i64::MAX })
            }),
            def("getAgo", 0..=0, |c| {
                let now = Kind::Date.tag(c.now()?);
                c.run.operate(crate::syntax::ast::Operator::Subtract, &now, &c.this)
            }),
        ],
    ),
];

pub(crate) fn zone_by_id(c: &mut Call) -> Result {
    let id = c.text(0)?;
    TimeZone::parse(&id).map(Value::TimeZone).ok_or_else(|| invalid(&format!("`{}` is not a time zone", excerpt(&id))))
}

fn invalid(message: &str) -> Error {
    Error::of("java.time.DateTimeException", message)
}

/// `moment` in a class of `java.time`. The default is `ZonedDateTime`.
fn as_class(class: &str, moment: DateTime) -> Result {
    Ok(Kind::JavaTime.tag(match classes::simple_name(class) {
        "Instant" => return Ok(Kind::Instant.tag(dates::in_zone(&moment, &TimeZone::UTC)?)),
        "LocalDate" => Value::Date(moment.local().date()),
        "LocalTime" => Value::LocalTime(moment.local().time()),
        "LocalDateTime" => Value::LocalDateTime(moment.local()),
        "OffsetDateTime" => DateTime::new(moment.local(), moment.offset()).into(),
        _ => moment.into(),
    }))
}

fn shifted(c: &mut Call, period: Period, sign: i32) -> Result {
    // A local time knows nothing of daylight saving.
    let moment = dates::moment(&c.this, &TimeZone::UTC)?;
    ok(dates::like(&c.this, dates::shifted(&moment, period, sign)?))
}

/// A local time is taken to be in the zone, and an instant is shown in it.
fn in_given_zone(c: &Call) -> Result<DateTime> {
    let zone = zone(&c.arguments[0])?;
    dates::in_zone(&dates::moment(&c.this, &zone)?, &zone)
}

fn upper_name(c: &mut Call, pattern: &str) -> Result {
    ok(super::simple_date_format::format(pattern, "", &c.this_moment()?)?.to_uppercase())
}

fn with_field(c: &mut Call) -> Result {
    let (moment, number) = (dates::moment(&c.this, &TimeZone::UTC)?, c.long(0)?);
    let out_of_range = |_| invalid(&format!("{number} is out of range for `{}`", c.name));
    let (local, small) = (moment.local(), i8::try_from(number).map_err(out_of_range));
    let changed = match c.name {
        "withYear" => local.with().year(number.try_into().map_err(out_of_range)?).build(),
        "withMonth" => {
            let first = local.with().day(1).month(small?).build()?;
            first.with().day(local.day().min(first.days_in_month())).build()
        }
        "withDayOfMonth" => local.with().day(small?).build(),
        "withHour" => local.with().hour(small?).build(),
        "withMinute" => local.with().minute(small?).build(),
        "withSecond" => local.with().second(small?).build(),
        _ => local.with().subsec_nanosecond(number.try_into().map_err(out_of_range)?).build(),
    };
    ok(dates::like(&c.this, moment.with_local(changed?)))
}

fn whole_units(length: SignedDuration, unit: &str) -> Result {
    ok((length.as_millis() / length_of(&dates::period(1, unit)?.into())?.as_millis()) as i64)
}

fn between(c: &mut Call) -> Result {
    let (from, unit) = (dates::moment(&c.arguments[0], &TimeZone::UTC)?, c.this_text()?);
    let to = dates::in_zone(&dates::moment(&c.arguments[1], &TimeZone::UTC)?, &from.zone())?;
    let months = || from.local().until((jiff::Unit::Month, to.local())).map(|span| span.get_months());
    match unit.as_str() {
        "YEARS" => ok(months()? / 12),
        "MONTHS" => ok(months()?),
        "WEEKS" | "DAYS" => whole_units(to.local().duration_since(from.local()), &unit),
        _ => whole_units(to.since_epoch() - from.since_epoch(), &unit),
    }
}

fn formatter(pattern: &str, locale: &str, zone: Value) -> Value {
    Kind::DateTimeFormatter.tag(object([("pattern", pattern.into()), ("locale", locale.into()), ("zone", zone)]))
}

fn settings(formatter: &Value) -> Result<(&str, &str)> {
    let text = |name| formatter.get(name).and_then(Value::as_str);
    text("pattern").zip(text("locale")).ok_or_else(|| classes::mismatch("a DateTimeFormatter", formatter))
}

pub(crate) fn format(formatter: &Value, date: &Value) -> Result {
    let date = match (formatter.get("zone").map(Value::plain), cell::state(date)) {
        (Some(Value::TimeZone(zone)), Value::DateTime(moment)) => dates::in_zone(&moment, zone)?.into(),
        (_, date) => date,
    };
    let parts = Temporal::of(&date).ok_or_else(|| classes::mismatch("a date", &date))?;
    let by_pattern = |pattern, locale| cached::date(pattern, locale, |format| format.format(&parts));
    let local = || dates::moment(&date, &TimeZone::UTC).map(|moment| moment.local());
    ok(match settings(formatter)? {
        (ISO_LOCAL, _) => local()?.to_string(),
        (ISO_OFFSET, _) => format!("{}{}", local()?, by_pattern("XXX", "")?),
        (pattern, locale) => by_pattern(pattern, locale)?,
    })
}

fn parse(c: &mut Call) -> Result {
    let text = c.text(0)?;
    let parts = match c.arguments.get(1).map(settings).transpose()? {
        None | Some((ISO_LOCAL | ISO_OFFSET, _)) => Temporal::of(&parse_iso(&text)?).unwrap_or_default(),
        Some((pattern, locale)) => {
            cached::date(pattern, locale, |format| format.parse(&text)).map_err(|error| invalid(&error.to_string()))?
        }
    };
    let given = c.argument(1).get("zone").and_then(|given| zone(given).ok());
    let zone = parts.zone.map(TimeZone::from).or(parts.offset.map(TimeZone::fixed)).or(given);
    let found = match (classes::simple_name(c.class), parts.date, parts.time, zone) {
        ("LocalDate", Some(date), ..) => Some((date.into(), TimeZone::UTC)),
        ("LocalTime", _, Some(time), _) => Some((civil::Date::ZERO.to_datetime(time), TimeZone::UTC)),
        ("LocalDateTime", Some(date), Some(time), _) => Some((date.to_datetime(time), TimeZone::UTC)),
        (_, Some(date), Some(time), Some(zone)) => Some((date.to_datetime(time), zone)),
        _ => None,
    };
    let (local, zone) = found.ok_or_else(|| invalid(&format!("`{}` lacks a part of a {}", excerpt(&text), c.class)))?;
    as_class(c.class, DateTime::from_local_in(local, &zone))
}
