//! `System`, `Thread`, `UUID` and Mule's `server`, all by way of the context.

use std::time::Duration;

use plimsoll_value::Value;

use super::FUNCTIONS;
use super::call::{Call, ok};
use super::collections::maps;
use super::table::Group::{self, Of, Static};
use super::table::def;
use crate::error::{Error, Result};
use crate::values::Kind;
use crate::values::view::View;

pub(super) const GROUPS: &[Group] = &[
    Static(
        "java.lang.System",
        &[
            def("currentTimeMillis", 0..=0, |c| ok(c.run.context.now().as_millisecond())),
            def("nanoTime", 0..=0, nano_time),
            def("getProperty getenv", 0..=2, property),
            def("getProperties", 0..=0, |_| ok(View::Properties.value())),
            def("lineSeparator", 0..=0, |_| ok("\n")),
            def("out err", 0..=0, |_| ok(View::Log.value())),
        ],
    ),
    Static("java.lang.Thread", &[def("sleep", 1..=1, sleep).blocking()]),
    Static(FUNCTIONS, &[def("sleep", 1..=1, sleep).blocking()]),
    Static(
        "java.util.UUID",
        &[
            def("randomUUID", 0..=0, random_uuid),
            def("fromString", 1..=1, |c| ok(uuid::Uuid::parse_str(&c.text(0)?).map_err(Error::argument)?.to_string())),
        ],
    ),
    Static("org.mule.util.UUID", &[def("getUUID", 0..=0, random_uuid)]),
    Of(
        Kind::Properties,
        &[def("get getProperty", 1..=2, property), def("containsKey", 1..=1, |c| ok(maps::value(c)?.is_some()))],
    ),
    Of(
        Kind::Server,
        &[
            def("getDateTime", 0..=0, |c| ok(Kind::MuleDateTime.tag(c.now()?))),
            def("getTimeZone", 0..=0, |c| ok(Value::TimeZone(c.run.context.zone()))),
            def("nanoTime", 0..=0, nano_time),
            def("getEnv getSystemProperties", 0..=0, |_| ok(View::Properties.value())),
            def("getFileSeparator", 0..=0, |_| ok(std::path::MAIN_SEPARATOR_STR)),
            def("getTmpDir", 0..=0, |_| ok(&*std::env::temp_dir().to_string_lossy())),
            def("getUserName", 0..=0, |c| ok(c.run.context.property("USER"))),
            def("getUserHome", 0..=0, |c| ok(c.run.context.property("HOME"))),
        ],
    ),
];

fn nano_time(c: &mut Call) -> Result {
    ok(c.run.context.now().as_nanosecond() as i64)
}

fn property(c: &mut Call) -> Result {
    let Some(name) = c.optional_text(0)? else { return ok(View::Properties.value()) };
    let built_in = match name.as_str() {
        "line.separator" => Some("\n".into()),
        "file.separator" => Some(std::path::MAIN_SEPARATOR_STR.into()),
        _ => None,
    };
    ok(c.run.context.property(&name).or(built_in).map_or_else(|| c.argument(1), Value::from))
}

fn sleep(c: &mut Call) -> Result {
    let millis = u64::try_from(c.long(0)?).map_err(|_| Error::argument("the time to sleep is negative"))?;
    c.run.context.sleep(Duration::from_millis(millis));
    ok(Value::Null)
}

pub(super) fn random_uuid(c: &mut Call) -> Result {
    let bits = u128::from(c.run.context.random()) << 64 | u128::from(c.run.context.random());
    ok(uuid::Builder::from_random_bytes(bits.to_be_bytes()).into_uuid().to_string())
}
