//! Mule's error types for databases.

use std::fmt::Display;

use plimsoll_sdk::Error;

const QUERY_EXECUTION: &str = "DB:QUERY_EXECUTION";

/// Each type with its parent. Handlers may also name those that nothing here raises.
pub(crate) const TYPES: [(&str, &str); 8] = [
    ("DB:CONNECTIVITY", "MULE:CONNECTIVITY"),
    ("DB:RETRY_EXHAUSTED", "MULE:RETRY_EXHAUSTED"),
    ("DB:CANNOT_LOAD_DRIVER", "DB:CONNECTIVITY"),
    ("DB:CANNOT_REACH", "DB:CONNECTIVITY"),
    ("DB:INVALID_CREDENTIALS", "DB:CONNECTIVITY"),
    ("DB:INVALID_DATABASE", "DB:CONNECTIVITY"),
    ("DB:BAD_SQL_SYNTAX", "MULE:ANY"),
    (QUERY_EXECUTION, "MULE:ANY"),
];

/// What a failure means for the flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    CannotReach,
    InvalidCredentials,
    InvalidDatabase,
    /// The connection broke, or the server would not keep it.
    Connectivity,
    BadSyntax,
    /// The statement or its data was refused.
    Execution,
    /// The statement may well work later: it met a deadlock, a time-out or a full disk.
    Passing,
}

impl Fault {
    pub fn error(self, message: impl Display) -> Error {
        match self {
            Self::CannotReach => Error::outage("DB:CANNOT_REACH", message),
            Self::InvalidCredentials => Error::outage("DB:INVALID_CREDENTIALS", message),
            Self::InvalidDatabase => Error::outage("DB:INVALID_DATABASE", message),
            Self::Connectivity => Error::outage("DB:CONNECTIVITY", message),
            Self::BadSyntax => Error::new("DB:BAD_SQL_SYNTAX", message),
            Self::Execution => Error::new(QUERY_EXECUTION, message),
            Self::Passing => Error::outage(QUERY_EXECUTION, message),
        }
    }
}

/// Whether this is a [`Fault::Execution`].
pub(crate) fn is_refusal(error: &Error) -> bool {
    !error.is_outage() && error.error_type() == QUERY_EXECUTION
}

/// Whether the connection is at fault, and not what was sent on it.
pub(crate) fn is_disconnection(error: &Error) -> bool {
    error.is_outage() && error.error_type() != QUERY_EXECUTION
}

/// The SQLSTATE, which ends the message of each error of a server's.
fn state_of(error: &Error) -> Option<&str> {
    let (_, state) = error.message().strip_suffix(')')?.rsplit_once("SQLSTATE ")?;
    (state.len() == 5).then_some(state)
}

pub(crate) fn has_state(error: &Error, state: &str) -> bool {
    state_of(error) == Some(state)
}

/// Whether the server itself has said no, on a connection that goes on. Class 08 and 40003 say that it doesn't know.
pub(crate) fn is_answer(error: &Error) -> bool {
    !is_disconnection(error) && state_of(error).is_some_and(|state| !state.starts_with("08") && state != "40003")
}

/// Whether the server rolled the transaction back so that another could go on.
pub(crate) fn is_deadlock(error: &Error) -> bool {
    has_state(error, "40P01") || has_state(error, "40001")
}

/// The same error, with what was being done put before its message.
pub(crate) fn during(what: impl Display, error: &Error) -> Error {
    let make = if error.is_outage() { Error::outage } else { Error::new };
    make(error.error_type(), format!("{what}: {}", error.message()))
}

/// The innermost cause, which is the one that says what happened.
pub(crate) fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().map(ToString::to_string).unwrap_or_default()
}
