//! Exceptions as values: `{message, className, causes, cause}`.

use plimsoll_value::{Text, Value};

use super::INTERNAL;
use super::call::{Call, ok};
use super::functions::wildcard_matches;
use super::objects::class_name;
use super::table::Group::{self, Of, Static};
use super::table::def;
use crate::error::{Error, Result};
use crate::values::classes::{self, is_subclass};
use crate::values::{Kind, object};

pub(super) const GROUPS: &[Group] = &[
    Of(
        Kind::Exception,
        &[
            def("getMessage getLocalizedMessage getSummaryMessage getDetailedMessage getVerboseMessage", 0..=0, |c| {
                ok(c.field("message"))
            }),
            def("getCause", 0..=0, |c| ok(cause(&c.this))),
            def("getCauseException getRootCause", 0..=0, |c| ok(chain(&c.this).last())),
            def("getException", 0..=0, |c| ok(c.this.clone())),
            def("causedBy", 1..=1, |c| {
                let ancestor = class_name(&c.arguments[0])?;
                ok(causes(c).iter().any(|class| is_subclass(class, ancestor)))
            }),
            def("causedExactlyBy", 1..=1, |c| ok(causes(c).contains(&class_name(&c.arguments[0])?.into()))),
            def("causeMatches", 1..=1, cause_matches),
            def("printStackTrace", 0..=0, |c| {
                let text = c.this_text()?;
                c.run.context.log(crate::Level::Error, &text);
                ok(Value::Null)
            }),
        ],
    ),
    Static(
        "org.apache.commons.lang.exception.ExceptionUtils org.apache.commons.lang3.exception.ExceptionUtils \
         org.mule.util.ExceptionUtils",
        &[
            def("getRootCause", 1..=1, |c| ok(chain(&c.arguments[0]).skip(1).last())),
            def("getMessage", 1..=1, |c| ok(short_text(&c.arguments[0]))),
            def("getRootCauseMessage", 1..=1, |c| ok(chain(&c.arguments[0]).last().as_ref().map(short_text))),
            def("getStackTrace getFullStackTrace", 1..=1, |c| {
                let all: Vec<_> = chain(&c.arguments[0]).collect();
                super::text::strings::joined(c, &all, "\nCaused by: ")
            }),
        ],
    ),
    Static(INTERNAL, &[def("exception", 1..=3, construct)]),
];

fn exception(class: &str, message: Value, cause: Value) -> Value {
    Kind::Exception.tag(object([("message", message), ("className", class.into()), ("cause", cause)]))
}

/// Takes the class, and then a message, a cause or both.
fn construct(c: &mut Call) -> Result {
    let cause = c.arguments.last().filter(|last| Kind::of(last) == Kind::Exception).cloned();
    Ok(exception(&c.text(0)?, c.optional_text(1)?.into(), cause.into()))
}

pub(crate) fn from_error(error: &Error) -> Value {
    exception(error.class_name(), error.message().into(), Value::Null)
}

pub(crate) fn to_error(value: &Value) -> Error {
    match Kind::of(value) {
        Kind::Exception => {
            Error::thrown(classes::class_of(value), value.get("message").and_then(Value::as_str).map(String::from))
        }
        _ => classes::mismatch("an exception to throw", value),
    }
}

fn cause(exception: &Value) -> Option<Value> {
    exception.get("cause").filter(|cause| !cause.is_null()).map(|cause| Kind::Exception.tag(cause.clone()))
}

fn chain(exception: &Value) -> impl Iterator<Item = Value> {
    std::iter::successors(Some(exception.clone()), cause)
}

/// The classes of the exception and of all its causes.
fn causes(c: &Call) -> Vec<Text> {
    let listed = c.field("causes");
    let listed = listed.as_array().into_iter().flatten().filter_map(Value::as_str).map(Text::new);
    listed.chain(chain(&c.this).map(|exception| classes::class_of(&exception))).collect()
}

fn cause_matches(c: &mut Call) -> Result {
    let pattern = c.text(0)?;
    // Mule tries it both as a list of wildcards and as a regular expression.
    let regex = plimsoll_java::cached::regex(&pattern).ok();
    ok(causes(c).iter().any(|class| {
        pattern.split(',').any(|wildcard| wildcard_matches(wildcard.trim(), class))
            || regex.as_ref().is_some_and(|regex| regex.is_found(class) == Ok(true))
    }))
}

fn short_text(exception: &Value) -> String {
    let message = exception.get("message").and_then(Value::as_str).unwrap_or_default();
    format!("{}: {message}", classes::simple_name(&classes::class_of(exception)))
}
