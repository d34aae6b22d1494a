//! Mule's `DateTime`, as in `server.dateTime`.

use jiff::civil;
use plimsoll_value::{DateTime, TimeZone, Value};

use super::simple_date_format::{self, Reading};
use crate::error::{Error, Result, excerpt};
use crate::library::FUNCTIONS;
use crate::library::call::{Call, ok};
use crate::library::table::Group::{self, Of, Static};
use crate::library::table::def;
use crate::values::{Kind, dates};

pub(in crate::library) const GROUPS: &[Group] = &[
    Of(
        Kind::MuleDateTime,
        &[
            def("format", 0..=0, |c| ok(c.this_text()?)),
            def("plusMilliSeconds", 1..=1, |c| {
                let period = dates::period(c.long(0)?, &c.property("plus"))?;
                ok(dates::like(&c.this.clone(), dates::shifted(&c.this_moment()?, period, 1)?))
            }),
            def("withTimeZone", 1..=1, |c| {
                let moment = DateTime::from_local_in(c.this_moment()?.local(), &dates::zone_named(&c.text(0)?));
                ok(dates::like(&c.this, moment))
            }),
            def("changeTimeZone", 1..=1, |c| {
                let moment = dates::in_zone(&c.this_moment()?, &dates::zone_named(&c.text(0)?))?;
                ok(dates::like(&c.this, moment))
            }),
            def("getYear", 0..=0, |c| field(c, "y")),
            def("getMonth", 0..=0, |c| field(c, "M")),
            def("getDayOfMonth", 0..=0, |c| field(c, "d")),
            def("getDayOfYear", 0..=0, |c| field(c, "D")),
            def("getWeekOfMonth", 0..=0, |c| field(c, "W")),
            def("getWeekOfYear", 0..=0, |c| field(c, "w")),
            def("getHours", 0..=0, |c| field(c, "H")),
            def("getMinutes", 0..=0, |c| field(c, "m")),
            def("getSeconds", 0..=0, |c| field(c, "s")),
            def("getMilliSeconds", 0..=0, |c| field(c, "S")),
            def("getDayOfWeek", 0..=0, |c| ok(i32::from(c.this_moment()?.local().weekday().to_sunday_one_offset()))),
            def("getTimeZone", 0..=0, |c| ok(simple_date_format::format("zzzz", "", &c.this_moment()?)?)),
            def("getDate", 0..=0, |c| {
                let moment = c.this_moment()?;
                ok(Kind::MuleDate.tag(moment.with_local(moment.local().date().into())))
            }),
            def("getTime", 0..=0, |c| {
                let moment = c.this_moment()?;
                ok(Kind::MuleTime.tag(moment.with_local(civil::date(1970, 1, 1).to_datetime(moment.local().time()))))
            }),
            def("toDate", 0..=0, |c| dates::java_date(&c.this_moment()?, &c.run.context.zone())),
            def("toCalendar", 0..=0, |c| ok(Kind::Calendar.tag(c.this_moment()?))),
        ],
    ),
    Static("org.mule.el.datetime.DateTime", &[def("new", 0..=2, construct)]),
    Static(FUNCTIONS, &[def("dateTime", 1..=2, construct)]),
];

/// The number that a letter of a date pattern gives.
pub(crate) fn field(c: &mut Call, letter: &str) -> Result {
    ok(simple_date_format::format(letter, "", &c.this_moment()?)?.parse::<i64>().ok())
}

fn construct(c: &mut Call) -> Result {
    let moment = match c.arguments.len() {
        0 => c.now()?,
        1 if c.kind(0).is(Kind::Temporal) => c.moment(0)?,
        1 => dates::moment(&parse_iso(&c.text(0)?)?, &c.run.context.zone())?,
        _ => {
            let now = dates::in_zone(&c.now()?, &TimeZone::UTC)?;
            Reading { pattern: &c.text(1)?, locale: "", now, is_lenient: true }.parse(&c.text(0)?)?
        }
    };
    ok(Kind::MuleDateTime.tag(moment))
}

/// A date, a time or both in ISO 8601, with or without an offset.
pub(crate) fn parse_iso(text: &str) -> Result {
    let invalid =
        || Error::of("java.time.DateTimeException", format_args!("`{}` is not an ISO 8601 date", excerpt(text)));
    let Ok(pieces) = jiff::fmt::temporal::Pieces::parse(text) else {
        return text.parse().map(Value::LocalTime).map_err(|_| invalid());
    };
    let Some(time) = pieces.time() else { return ok(pieces.date()) };
    let local = pieces.date().to_datetime(time);
    let Some(offset) = pieces.to_numeric_offset() else { return ok(local) };
    let zone = text.split_once('[').and_then(|(_, id)| TimeZone::parse(id.trim_end_matches(']')));
    ok(dates::in_zone(&DateTime::new(local, offset), &zone.unwrap_or(TimeZone::fixed(offset)))?)
}
