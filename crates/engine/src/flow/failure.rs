//! An error on its way out of a flow, and what scripts see of it.

use std::fmt;
use std::sync::Arc;

use plimsoll_model::secrets::Secrets;
use plimsoll_model::{ErrorPattern, ErrorTypes};
use plimsoll_sdk::{Error, Payload, Value};
use plimsoll_value::Object;

/// An error, and the step that raised it.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub error: Error,
    pub step: Option<String>,
    pub cause: Option<Arc<Cause>>,
    pub is_logged: bool,
    /// Whether a handler has acted on it, so that nothing may try again unasked.
    pub is_final: bool,
}

/// The failures behind another.
#[derive(Debug)]
pub(crate) enum Cause {
    /// Those that it sums up, such as the failures of a router's routes.
    Parts(Vec<Failure>),
    /// The last one before retries ran out. A handler for its type takes the outcome too.
    Suppressed(Failure),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, step: None, cause: None, is_logged: false, is_final: false }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.step {
            Some(step) => write!(f, "{}, in {step}", self.error.to_string().trim_end_matches('.')),
            None => self.error.fmt(f),
        }
    }
}

impl Failure {
    pub(super) fn caused(error: Error, cause: Cause) -> Self {
        let is_final = match &cause {
            Cause::Parts(parts) => parts.iter().any(|part| part.is_final),
            Cause::Suppressed(last) => last.is_final,
        };
        Self { cause: Some(Arc::new(cause)), is_final, ..error.into() }
    }

    pub(super) fn in_round(mut self, number: u64) -> Self {
        self.step = self.step.map(|step| format!("{step}, in round {number} of foreach"));
        self
    }

    /// As it may be stored or shown.
    pub fn redacted(&self, secrets: &Secrets) -> Self {
        Self { error: redacted(&self.error, secrets), ..self.clone() }
    }

    /// The same for the failure of an item, whose own secret fields it may quote.
    pub fn redacted_for(&self, item: &Payload, secrets: &Secrets) -> Self {
        self.redacted(&secrets.with_fields_of(item.as_value().unwrap_or(&Value::Null)))
    }

    fn parts(&self) -> &[Self] {
        if let Some(Cause::Parts(parts)) = self.cause.as_deref() { parts } else { &[] }
    }

    fn suppressed(&self) -> Option<&Self> {
        if let Some(Cause::Suppressed(last)) = self.cause.as_deref() { Some(last) } else { None }
    }

    /// Itself, the failure that led to it, and so on.
    fn causes(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |failure| failure.suppressed())
    }

    /// Whether it, or a failure that led to it, is of one of these types.
    pub fn matches(&self, patterns: &[ErrorPattern], types: &ErrorTypes) -> bool {
        self.causes().any(|failure| patterns.iter().any(|pattern| types.matches(failure.error.error_type(), pattern)))
    }

    /// Mule's `error` object.
    pub fn to_value(&self, types: &ErrorTypes) -> Value {
        let text = || Value::from(self.error.message());
        let all = |failures: &mut dyn Iterator<Item = &Failure>| {
            Value::Array(failures.map(|failure| failure.to_value(types)).collect())
        };
        let cause = object([("message", text()), ("localizedMessage", text()), ("detailMessage", text())]);
        let message = self.error.error_message().cloned().map_or(Value::Null, |message| message.into_value());
        object([
            ("description", self.causes().last().unwrap_or(self).error.message().into()),
            ("detailedDescription", text()),
            ("errorType", type_value(&mut types.lineage(self.error.error_type()))),
            ("failingComponent", self.step.as_deref().map_or(Value::Null, Value::from)),
            ("cause", cause.clone()),
            ("exception", cause),
            ("errorMessage", message.clone()),
            ("muleMessage", message),
            ("childErrors", all(&mut self.parts().iter())),
            ("suppressedErrors", all(&mut self.suppressed().into_iter())),
        ])
    }
}

/// An error that will not be tried again, with the secrets in its message masked.
pub(crate) fn redacted(error: &Error, secrets: &Secrets) -> Error {
    match secrets.redact(error.message()) {
        same if same == error.message() => error.clone(),
        message if error.is_outage() => Error::outage(error.error_type(), message),
        message => Error::new(error.error_type(), message),
    }
}

fn type_value(lineage: &mut dyn Iterator<Item = &str>) -> Value {
    let Some(name) = lineage.next() else { return Value::Null };
    let (namespace, identifier) = name.split_once(':').unwrap_or(("MULE", name));
    object([
        ("identifier", identifier.into()),
        ("namespace", namespace.into()),
        ("parentErrorType", type_value(lineage)),
        ("asString", name.into()),
    ])
}

pub(super) fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::Object(Object::from_iter(fields))
}
