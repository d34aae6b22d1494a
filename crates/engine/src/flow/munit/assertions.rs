//! Judging claims, and remembering those that fail.

use plimsoll_model::munit::Claim;
use plimsoll_model::{Expression, Step};
use plimsoll_sdk::{Error, MediaType, Value};

use super::matchers::{cut, difference, matches, mismatch, shown};
use crate::flow::mule3::java_value;
use crate::flow::{Event, Run, value_or_text};

pub(super) const ASSERTION_ERROR: &str = "MUNIT-TOOLS:ASSERTION_ERROR";

impl Run<'_> {
    /// A value as the app's own scripts would see it.
    pub(super) fn observe(&mut self, expression: &Expression, event: &Event) -> Result<(Value, MediaType), Error> {
        let payload = self.evaluate_plain(expression, event)?;
        let value = if self.is_mule_3() { java_value(&payload)? } else { value_or_text(&payload) };
        Ok((unfolded(&value), payload.media_type().clone()))
    }

    /// What is wrong, if the claim does not hold.
    pub(super) fn judge(
        &mut self,
        claim: &Claim,
        message: Option<&Expression>,
        event: &Event,
    ) -> Result<Option<String>, Error> {
        let problem = match claim {
            Claim::Matches { actual, expected } => {
                let ((actual, media_type), (wanted, _)) =
                    (self.observe(actual, event)?, self.observe(expected, event)?);
                let holds = matches(&actual, &media_type, &wanted)
                    || (matches!(expected, Expression::Literal(_)) && is_spelled(&actual, &wanted));
                (!holds).then(|| mismatch(&actual, &media_type, &wanted))
            }
            Claim::Differs { actual, other } => {
                let ((actual, _), (other, _)) = (self.observe(actual, event)?, self.observe(other, event)?);
                (actual == other).then(|| format!("expected anything but {}", shown(&other)))
            }
            Claim::Holds(verdict) => refutation(&self.observe(verdict, event)?.0),
            Claim::Never => Some("the test reached a `fail`".into()),
        };
        Ok(match (problem, message) {
            (Some(problem), Some(message)) => Some(format!("{}: {problem}", self.evaluate_text(message, event)?)),
            (problem, _) => problem,
        })
    }

    /// Remembers an assertion that does not hold or can't be judged, since a handler may take its error.
    pub(super) fn conclude_assertion(&self, step: &Step, verdict: Result<Option<String>, Error>) -> Result<(), Error> {
        let error = match verdict {
            Ok(None) => return Ok(()),
            Ok(Some(problem)) => Error::new(ASSERTION_ERROR, problem),
            Err(error) => error,
        };
        let problem = format!("{}\nin {} at {}", error.message(), step.element, step.place);
        self.shared.bench.scene.lock().failures.push(problem);
        Err(error)
    }

    /// Forgets the assertion that raised this error, because `until-successful` is about to try it again.
    pub(in crate::flow) fn retract_assertion(&self, error: &Error) {
        let failures = &mut self.shared.bench.scene.lock().failures;
        let is_its = |problem: &String| problem.strip_prefix(error.message()).is_some_and(|it| it.starts_with("\nin "));
        if let Some(position) = failures.iter().rposition(is_its) {
            failures.remove(position);
        }
    }
}

/// Whether plain text in a suite spells a number, a boolean or a time.
pub(super) fn is_spelled(actual: &Value, written: &Value) -> bool {
    !matches!(actual.plain(), Value::Null | Value::Array(_) | Value::Object(_))
        && written.to_string() == actual.to_string()
}

/// A value in which messages and the like are plain objects.
fn unfolded(value: &Value) -> Value {
    match value.plain() {
        Value::Array(items) => Value::Array(items.iter().map(unfolded).collect()),
        Value::Object(fields) => Value::Object(fields.iter().map(|(key, it)| (key.clone(), unfolded(it))).collect()),
        Value::Extension(extension) if let Some(fields) = extension.fields() => {
            Value::Object(fields.flatten().map(|(key, it)| (key, unfolded(&it))).collect())
        }
        _ => value.clone(),
    }
}

fn refutation(verdict: &Value) -> Option<String> {
    let said = |part| verdict.get("description")?.get(part)?.as_str().map(|text| cut(text.trim()));
    let compared = verdict.get("compared").and_then(Value::as_array).map(|pair| &pair[..]);
    match (verdict.get("matches").unwrap_or(verdict).as_bool(), compared, said("expected").zip(said("actual"))) {
        (Some(true), ..) => None,
        (Some(false), Some([actual, expected]), _) => Some(difference(actual, expected)),
        (Some(false), _, Some((expected, actual))) => Some(format!("expected {expected}, but was {actual}")),
        (Some(false), ..) => Some("the condition is false".into()),
        (None, ..) => Some(format!("expected a condition or the result of `must`, but was {}", shown(verdict))),
    }
}
