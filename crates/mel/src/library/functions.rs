//! MEL's built-in functions, and those behind the evaluators that came before it.

use plimsoll_value::{Object, Text, Value};

use super::call::{Call, ok};
use super::dates::simple_date_format;
use super::message::{payload_text, scope_in};
use super::table::Group::{self, Static};
use super::table::def;
use super::text::patterns;
use super::{FUNCTIONS, INTERNAL, PREFIXED_FUNCTIONS, system};
use crate::Fact;
use crate::error::{Error, Result, excerpt};
use crate::syntax::scoped;
use crate::values::{Kind, classes, collections, dates};

pub(super) const GROUPS: &[Group] = &[
    Static(
        FUNCTIONS,
        &[
            def("regex", 1..=3, regex),
            def("wildcard", 1..=3, |c| {
                let (pattern, text) = (c.text(0)?, subject(c)?);
                match !c.has(2) || c.flag(2)? {
                    true => ok(wildcard_matches(&pattern, &text)),
                    false => ok(wildcard_matches(&pattern.to_lowercase(), &text.to_lowercase())),
                }
            }),
            def("isSuccessfulRecord", 0..=0, |c| ok(step_exceptions(c)?.is_empty())),
            def("isFailedRecord", 0..=0, |c| ok(!step_exceptions(c)?.is_empty())),
            def("getStepExceptions", 0..=0, |c| ok(step_exceptions(c)?)),
            def("getFirstException", 0..=0, |c| ok(step_exceptions(c)?.values().first().cloned())),
            def("getLastException", 0..=0, |c| ok(step_exceptions(c)?.values().last().cloned())),
            def("failureExceptionForStep", 1..=1, |c| ok(step_exceptions(c)?.get(&c.text(0)?).cloned())),
        ],
    ),
    Static(
        PREFIXED_FUNCTIONS,
        &[
            def("now date", 0..=0, |c| ok(Kind::Date.tag(c.now()?))),
            def("datestamp", 1..=1, |c| ok(simple_date_format::format(&c.text(0)?, "", &c.now()?)?)),
            def("systime", 0..=0, |c| ok(dates::millis(&c.now()?))),
            def("uuid", 0..=0, system::random_uuid),
            def("payloadclass", 0..=0, |c| ok(classes::class_of(&c.run.payload()?))),
            def("shortpayloadclass", 0..=0, |c| ok(classes::simple_name(&classes::class_of(&c.run.payload()?)))),
        ],
    ),
    Static(INTERNAL, &[def("one list map", 2..=2, named_values).with_views(), def("mapPayload", 1..=1, map_payload)]),
];

/// The second argument, or else the payload.
fn subject(c: &mut Call) -> Result<Text> {
    if c.has(1) { c.text(1) } else { payload_text(c) }
}

fn regex(c: &mut Call) -> Result {
    let flags = if c.kind(2) == Kind::Null { 0 } else { c.long(2)? };
    let (regex, text) = (patterns::with_flags(&c.text(0)?, flags)?, subject(c)?);
    ok(regex.whole(&text)?.map(|groups| match groups.len() {
        count @ (1 | 2) => groups.get(count - 1).into(),
        _ => Value::Array(groups.iter().skip(1).map(Value::from).collect()),
    }))
}

/// `*` stands for any text, and `?` for one character.
pub(super) fn wildcard_matches(pattern: &str, text: &str) -> bool {
    let (pattern, text): (Vec<_>, Vec<_>) = (pattern.chars().collect(), text.chars().collect());
    let (mut wanted, mut at, mut last_star) = (0, 0, None);
    while at < text.len() {
        (wanted, at) = match (pattern.get(wanted), last_star) {
            (Some('*'), _) => *last_star.insert((wanted + 1, at)),
            (Some(symbol), _) if *symbol == '?' || *symbol == text[at] => (wanted + 1, at + 1),
            (_, Some((after_star, start))) => *last_star.insert((after_star, start + 1)),
            (_, None) => return false,
        };
    }
    pattern[wanted..].iter().all(|symbol| *symbol == '*')
}

fn step_exceptions(c: &mut Call) -> Result<Object> {
    let all = c.run.fact(Fact::StepExceptions);
    let all = all.as_object().ok_or_else(|| Error::new(format_args!("`{}` works only in a batch step", c.name)))?;
    Ok(all.iter().map(|(step, exception)| (step, Kind::Exception.tag(exception.clone()))).collect())
}

/// A name, and whether a `?` after it makes it optional.
fn optional(name: &str) -> (&str, bool) {
    name.trim().strip_suffix('?').map_or((name.trim(), false), |name| (name, true))
}

fn required(name: &str) -> Error {
    Error::of(
        "org.mule.api.expression.RequiredValueException",
        format_args!("`{}` is required, but is not there", excerpt(name)),
    )
}

/// `header:`, `headers:` and `headers-list:`, and the same for variables and attachments.
fn named_values(c: &mut Call) -> Result {
    let (mut scope, names, mut found) = (scope_in(&c.arguments[0])?, c.text(1)?, Object::new());
    for name in names.split(|symbol| symbol == ',' && c.name != "one") {
        let (own, name) = scoped(name, scope);
        let (name, is_optional) = optional(name);
        scope = own;
        if name.contains('*') && c.name != "one" {
            for known in c.run.context.names(scope).into_iter().filter(|known| wildcard_matches(name, known)) {
                found.push(known.clone(), c.run.lookup(scope, &known)?.into());
            }
            continue;
        }
        match c.run.lookup(scope, name)? {
            Some(value) => found.push(name, value),
            None if is_optional => {}
            None => return Err(required(name)),
        }
    }
    Ok(match c.name {
        "one" => found.values().first().cloned().into(),
        "list" => found.values().to_vec().into(),
        _ => found.into(),
    })
}

fn map_payload(c: &mut Call) -> Result {
    let (payload, names, mut found) = (c.run.payload()?, c.text(0)?, Object::new());
    for (name, is_optional) in names.split(',').map(optional).filter(|_| Kind::of(&payload).is(Kind::Map)) {
        match collections::field(&payload, name).filter(|value| !value.is_null()) {
            Some(value) => found.push(name, value),
            None if is_optional => {}
            None => return Err(required(name)),
        }
    }
    Ok(if names.contains(',') { found.into() } else { found.values().first().cloned().into() })
}
