//! The `until-successful` scope.

use std::time::Duration;

use plimsoll_model::{Expression, UntilSuccessful};
use plimsoll_sdk::{Effect, Error};

use crate::flow::{Cause, Event, Failure, Run};

impl<'a> Run<'a> {
    pub(in crate::flow) async fn until_successful(
        &mut self,
        scope: &'a UntilSuccessful,
        event: &mut Event,
    ) -> Result<(), Failure> {
        let max_retries = self.evaluate_count("maxRetries", &scope.max_retries, event)?;
        let pause = Duration::from_millis(self.evaluate_count("millisBetweenRetries", &scope.pause, event)?);
        let (original, refusals) = (event.clone(), self.refusals.clone());
        let (key, mut retries) = (self.next_key("until-successful"), 0);
        loop {
            let (path, live_steps, effects) = (key.attempt(retries), self.trail.live_steps, self.effects);
            let failure = match self.nested_on(path, &scope.steps, event).await {
                Err(failure) if !self.is_critical(&failure) => failure,
                result => return result,
            };
            if retries == max_retries {
                return Err(exhausted(failure));
            }
            retries += 1;
            self.retract_assertion(&failure.error);
            // The next attempt writes the same rows again.
            self.refusals = refusals.clone();
            self.release_notes();
            // An attempt that came from the journal has had its pause.
            if self.trail.live_steps > live_steps || self.effects == effects {
                tracing::warn!(flow = self.flow.name, "retry {retries} of {max_retries} in {pause:?}, after {failure}");
                self.save_notes(Effect::Read).await?;
                // What it is waiting for may be one of its own writes.
                self.receipts.settle().await?;
                tokio::time::sleep(pause).await;
            }
            *event = original.clone();
        }
    }

    fn evaluate_count(&mut self, name: &str, expression: &Expression, event: &Event) -> Result<u64, Error> {
        let value = plimsoll_formats::read(&self.evaluate(expression, event)?)?.to_string();
        value.trim().parse().map_err(|_| {
            Error::new("MULE:EXPRESSION", format_args!("`{name}` must be a whole number from 0, not {value:.60?}"))
        })
    }
}

/// An outage stays one, so that an item waits for its end instead of being parked.
fn exhausted(last: Failure) -> Failure {
    const TYPE: &str = "MULE:RETRY_EXHAUSTED";
    let text = format!("'until-successful' retries exhausted: {}", last.error);
    let mut error = if last.error.is_outage() { Error::outage(TYPE, text) } else { Error::new(TYPE, text) };
    if let Some(message) = last.error.error_message() {
        error = error.with_message(message.clone());
    }
    let error = error.with_rejected_rows(last.error.rejected_rows().iter().copied(), last.error.row_count());
    Failure { step: last.step.clone(), ..Failure::caused(error, Cause::Suppressed(last)) }
}
