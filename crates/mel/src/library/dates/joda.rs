//! Joda-Time's `DateTime`, which MuleSoft's templates compare timestamps with.

use plimsoll_java::{Temporal, cached};
use plimsoll_value::{TimeZone, Value};

use super::java_time::zone_by_id;
use super::mule_dates::{field, parse_iso};
use super::util_dates::zone;
use crate::error::Result;
use crate::library::call::{Call, ok};
use crate::library::table::Group::{self, Of, Static};
use crate::library::table::def;
use crate::values::{Kind, dates};

pub(in crate::library) const GROUPS: &[Group] = &[
    Static("org.joda.time.DateTime", &[def("new now", 0..=2, construct)]),
    Static(
        "org.joda.time.DateTimeZone",
        &[def("UTC", 0..=0, |_| ok(Value::TimeZone(TimeZone::UTC))), def("forID", 1..=1, zone_by_id)],
    ),
    Of(
        Kind::JodaDateTime,
        &[
            def("getMillis", 0..=0, |c| ok(dates::millis(&c.this_moment()?))),
            def("getYear", 0..=0, |c| field(c, "y")),
            def("getMonthOfYear", 0..=0, |c| field(c, "M")),
            def("getDayOfWeek", 0..=0, |c| field(c, "u")),
            def("getHourOfDay", 0..=0, |c| field(c, "H")),
            def("toDate", 0..=0, |c| dates::java_date(&c.this_moment()?, &c.run.context.zone())),
            def("withZone toDateTime", 1..=1, |c| {
                ok(Kind::JodaDateTime.tag(dates::in_zone(&c.this_moment()?, &zone(&c.arguments[0])?)?))
            }),
            def("toString", 1..=1, |c| {
                let (pattern, parts) = (modern_pattern(&c.text(0)?), Temporal::of(&c.this).unwrap_or_default());
                ok(cached::date(&pattern, "", |format| format.format(&parts))?)
            }),
        ],
    ),
];

/// Joda's `Y` is the year and not that of the week, and its `ZZ` has a colon.
fn modern_pattern(pattern: &str) -> String {
    let translated = |(index, piece): (usize, &str)| match index % 2 {
        0 => piece.replace('Y', "y").replace("ZZZ", "VV").replace("ZZ", "xxx"),
        _ => piece.into(),
    };
    pattern.split('\'').enumerate().map(translated).collect::<Vec<_>>().join("'")
}

/// From nothing or null, milliseconds, ISO 8601 or a date, and then perhaps a zone.
fn construct(c: &mut Call) -> Result {
    let given = c.arguments.pop_if(|last| Kind::of(last) == Kind::Zone);
    let zone = given.as_ref().map_or_else(|| Ok(c.run.context.zone()), zone)?;
    let millis = match c.kind(0) {
        Kind::Null => dates::millis(&c.now()?),
        Kind::Number => c.long(0)?,
        Kind::String => dates::millis(&dates::moment(&parse_iso(&c.text(0)?)?, &zone)?),
        _ => dates::millis(&c.moment(0)?),
    };
    ok(Kind::JodaDateTime.tag(dates::from_millis(millis, &zone)?))
}
