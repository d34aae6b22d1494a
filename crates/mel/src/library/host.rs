//! For an embedder with functions of its own, such as DataMapper: how they are declared, and Java's values.

use std::ops::RangeInclusive;

use jiff::Timestamp;
use plimsoll_java::cached;
use plimsoll_value::{DateTime, Number, Rounding, TimeZone, Value};

use super::dates::simple_date_format;
use super::text::patterns;
use crate::error::Error;
use crate::eval::Run;
use crate::limits::{BYTES_PER_STEP, check_text};
use crate::values::cell::freeze;
use crate::values::{Kind, dates, numbers};

/// The error is a message for the user.
type Result<T = Value> = std::result::Result<T, String>;

fn message(error: impl Into<Error>) -> String {
    error.into().to_string()
}

/// A function that scripts call by its name alone. See [`Globals::with_host_functions`](crate::Globals).
#[derive(Debug)]
pub struct HostFunction {
    pub(crate) name: &'static str,
    pub(crate) counts: RangeInclusive<usize>,
    body: fn(&Arguments) -> Result,
}

impl HostFunction {
    /// `counts` is how many arguments it takes.
    pub const fn new(name: &'static str, counts: RangeInclusive<usize>, body: fn(&Arguments) -> Result) -> Self {
        Self { name, counts, body }
    }

    pub(crate) fn call(&self, run: &mut Run, values: &[Value]) -> crate::error::Result {
        let clock = Clock { now: run.context.now(), zone: run.context.zone() };
        let arguments = Arguments { values: values.iter().map(freeze).collect(), clock };
        let result =
            (self.body)(&arguments).map_err(|fault| Error::argument(format_args!("{}: {fault}", self.name)))?;
        let bytes: usize = values.iter().chain([&result]).filter_map(Value::as_str).map(str::len).sum();
        run.budget.spend(1 + bytes / BYTES_PER_STEP)?;
        Ok(result)
    }
}

/// What a [`HostFunction`] is called with.
pub struct Arguments {
    /// Plain copies of the arguments.
    pub values: Vec<Value>,
    /// That of the script's [`Context`](crate::Context).
    pub clock: Clock,
}

impl Arguments {
    /// Null if it was left out.
    pub fn get(&self, index: usize) -> &Value {
        self.values.get(index).unwrap_or(&Value::Null)
    }
}

/// What Java's dates depend on.
#[derive(Clone, Debug)]
pub struct Clock {
    /// The time, which also gives the century of a year with two digits.
    pub now: Timestamp,
    /// The default time zone.
    pub zone: TimeZone,
}

impl Clock {
    /// Any date or time as a point in time.
    pub fn moment(&self, value: &Value) -> Result<DateTime> {
        dates::moment(value, &self.zone).map_err(message)
    }

    /// A `java.util.Date`.
    pub fn date(&self, moment: &DateTime) -> Result {
        dates::java_date(moment, &self.zone).map_err(message)
    }

    /// A `java.util.Calendar`.
    pub fn calendar(&self, moment: &DateTime) -> Result {
        dates::in_zone(moment, &self.zone).map(|moment| Kind::Calendar.tag(moment)).map_err(message)
    }

    /// As a `SimpleDateFormat` writes it. An empty `locale` is the default one.
    pub fn format(&self, moment: &DateTime, pattern: &str, locale: &str) -> Result<String> {
        dates::in_zone(moment, &self.zone)
            .and_then(|it| simple_date_format::format(pattern, locale, &it))
            .map_err(message)
    }

    /// As a `SimpleDateFormat` that is not lenient reads it.
    pub fn parse(&self, text: &str, pattern: &str, locale: &str) -> Result<DateTime> {
        let now = DateTime::from_timestamp_in(self.now, &self.zone);
        simple_date_format::Reading { pattern, locale, now, is_lenient: false }.parse(text).map_err(message)
    }
}

/// A `java.lang.Double`.
pub fn double(float: f64) -> Result {
    numbers::double(float).map_err(message)
}

/// `BigDecimal.setScale`.
pub fn with_scale(number: &Number, scale: i32, rounding: Rounding) -> Result {
    numbers::with_scale(number, scale.into(), rounding).map(Value::from).map_err(message)
}

/// `String.replaceAll`.
pub fn replace_all(text: &str, pattern: &str, template: &str) -> Result {
    let (regex, mut result, mut copied) = (cached::regex(pattern).map_err(message)?, String::new(), 0);
    for groups in regex.find_all(text) {
        let groups = groups.map_err(message)?;
        result.push_str(&text[copied..groups.span().start]);
        copied = groups.span().end;
        patterns::expand(template, &groups, &mut result).and_then(|()| check_text(result.len())).map_err(message)?;
    }
    Ok((result + &text[copied..]).into())
}
