//! Running a flow's steps on one event.

mod bindings;
mod branch;
mod calls;
mod draws;
mod evaluate;
mod event;
mod failure;
mod handlers;
mod inputs;
mod invoke;
mod lead_in;
mod logger;
mod mule3;
pub(crate) mod munit;
mod redelivery;
mod refusals;
mod scopes;
mod trail;
mod transaction;
mod variables;

use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use plimsoll_model::{Expression, Flow, FlowId, OutputType, Step, StepKind, Target, Transacted, Transform};
use plimsoll_sdk::runtime::{Attempt, Dialect, Receipts};
use plimsoll_sdk::value::memory::Exhausted;
use plimsoll_sdk::{Error, Message, Transaction, Value};

pub(crate) use bindings::{evaluate_argument, evaluate_bound};
pub(crate) use branch::{Inheritance, joined};
pub(crate) use evaluate::with_output_type;
pub use event::value_or_text;
pub(crate) use event::{CorrelationId, Event};
pub(crate) use failure::{Failure, redacted};
pub(crate) use lead_in::lead_in;
pub(crate) use mule3::Group;
pub(crate) use refusals::Refusals;
pub(crate) use scopes::{AsyncSlots, Elements, elements, message_for};

use self::branch::Held;
use self::failure::Cause;
use self::mule3::Change;
use self::scopes::Detached;
use self::trail::Trail;
use crate::batch::RecordState;
use crate::journal::Path;
use crate::shared::{Shared, panicked};

/// How deep scopes and called flows may nest in all, so that a run fits the stack that scripts leave.
const MAX_NESTING: u32 = 500;

/// One event's way through a flow and the flows that it calls.
pub(crate) struct Run<'a> {
    pub shared: &'a Arc<Shared>,
    /// The flow whose steps are running.
    pub flow: &'a Flow,
    pub flow_id: FlowId,
    /// The flows that wait for it, outermost first.
    callers: Vec<FlowId>,
    held: Vec<Held>,
    nesting: u32,
    detached: Option<Box<Detached>>,
    pub transaction: Option<Transaction>,
    /// Set if the event is stored, and so would run again after a crash.
    attempt: Option<Attempt>,
    trail: Trail,
    /// What the MEL of the step that is running has assigned.
    changes: Vec<Change>,
    /// Set in the steps of a batch job.
    pub record: Option<RecordState>,
    /// Buffered writes that must be durable before the outcome is.
    pub receipts: Receipts,
    pub had_remote_effect: bool,
    /// How many operations may have changed something.
    pub effects: u64,
    pub refusals: Refusals,
}

impl<'a> Run<'a> {
    pub fn new(shared: &'a Arc<Shared>, flow_id: FlowId) -> Self {
        Self {
            shared,
            flow: &shared.app.flows[flow_id.0],
            flow_id,
            callers: Vec::new(),
            held: Vec::new(),
            nesting: 0,
            detached: None,
            transaction: None,
            attempt: None,
            trail: Trail::default(),
            changes: Vec::new(),
            record: None,
            receipts: Receipts::default(),
            had_remote_effect: false,
            effects: 0,
            refusals: Refusals::default(),
        }
    }

    /// A run of something stored. `item` is unique to it, and the same for each attempt at it.
    pub fn of_stored(shared: &'a Arc<Shared>, flow_id: FlowId, item: u128) -> Self {
        Self {
            attempt: Some(Attempt { item, nonce: shared.clock.random(), generation: 0, step: 0 }),
            ..Self::new(shared, flow_id)
        }
    }

    /// Runs the flow for its trigger. A stored item's run must then be [`finish`](Self::finish)ed.
    pub async fn execute(&mut self, event: &mut Event) -> Result<(), Failure> {
        if self.is_mule_3() {
            event.absorb_attributes();
        }
        match &self.flow.redelivery {
            None => self.run_flow(event).await,
            Some(policy) if self.attempt.is_some() => Box::pin(caught(self.redeliver(policy, event))).await,
            Some(policy) => Box::pin(caught(self.count_deliveries(policy, event))).await,
        }
    }

    async fn run_flow(&mut self, event: &mut Event) -> Result<(), Failure> {
        let flow = self.flow;
        // The usual case allocates nothing.
        if flow.handler.is_empty() && flow.transaction == Transacted::Indifferent {
            return self.execute_steps(&flow.steps, event).await;
        }
        Box::pin(caught(self.guarded(&flow.steps, &flow.handler, flow.transaction, event))).await
    }

    /// Makes what follows a new attempt at the stored item.
    fn start_over(&mut self) {
        if let Some(attempt) = &mut self.attempt {
            attempt.nonce = self.shared.clock.random();
        }
    }

    pub fn is_mule_3(&self) -> bool {
        self.shared.app.dialect == Dialect::Mule3
    }

    fn is_critical(&self, failure: &Failure) -> bool {
        self.shared.app.error_types.is_critical(failure.error.error_type())
    }

    /// Runs some steps, outside any error handler.
    pub async fn execute_steps(&mut self, steps: &'a [Step], event: &mut Event) -> Result<(), Failure> {
        // Pinned here, so that the adapters copy a pointer and not the whole future.
        caught(pin!(self.steps(steps, event))).await
    }

    async fn steps(&mut self, steps: &'a [Step], event: &mut Event) -> Result<(), Failure> {
        if self.nesting > MAX_NESTING {
            let message = format!("scopes and the flows that they call are nested more than {MAX_NESTING} deep");
            return Err(Error::new("MULE:CRITICAL", message).into());
        }
        let is_mule_3 = self.is_mule_3();
        for step in steps {
            if is_mule_3 && !self.prepare_step(event)? {
                break;
            }
            let result = self.step(step, event).await;
            if let Some(counts) = &self.shared.step_counts {
                counts.add(step, result.is_err());
            }
            if is_mule_3 {
                self.apply_changes(event);
            }
            result.map_err(|mut failure| {
                failure.step.get_or_insert_with(|| format!("{} at {}", step.element, step.place));
                // Another flow may be to blame, so no handler may drop the item as a bad one.
                if Exhausted::is_cause_of(failure.error.message()) {
                    failure.error = Error::new("MULE:CRITICAL", failure.error.message());
                }
                failure
            })?;
        }
        Ok(())
    }

    /// Says whether a Mule 3 event goes on.
    fn prepare_step(&mut self, event: &mut Event) -> Result<bool, Error> {
        self.apply_changes(event);
        if self.shared.app.mutates_values {
            event.share(false)?;
        }
        Ok(!event.is_stopped)
    }

    fn nested<'b>(&'b mut self, steps: &'a [Step], event: &'b mut Event) -> BoxFuture<'b, Result<(), Failure>> {
        Box::pin(async move {
            self.nesting += 1;
            let result = self.steps(steps, event).await;
            self.nesting -= 1;
            result
        })
    }

    /// Runs steps as a round, a branch or an attempt, whose steps are named apart from the others'.
    async fn nested_on(&mut self, path: Path, steps: &'a [Step], event: &mut Event) -> Result<(), Failure> {
        let outer = std::mem::replace(&mut self.trail.path, path);
        let result = self.nested(steps, event).await;
        self.trail.path = outer;
        result
    }

    async fn step(&mut self, step: &'a Step, event: &mut Event) -> Result<(), Failure> {
        match &step.kind {
            StepKind::Log { level, category, message } => {
                self.log(*level, category.as_deref(), message.as_ref(), event)?;
            }
            StepKind::SetPayload { value, output } => {
                let value = self.evaluate(value, event)?;
                self.apply_changes(event);
                event.message.payload = with_output_type(value, output);
            }
            StepKind::SetVariable { name, value, output } => self.set_variable(name, value, output, event)?,
            StepKind::RemoveVariable { name } => self.remove_variable(name, event)?,
            StepKind::Transform(transform) => self.transform(transform, event)?,
            StepKind::Choice { routes, otherwise } => {
                let chosen = self.choose_route(routes, otherwise, event)?;
                self.nested(chosen, event).await?;
            }
            StepKind::RoundRobin(router) => {
                let chosen = self.next_turn(router);
                self.nested(chosen, event).await?;
            }
            StepKind::RaiseError { error_type, description } => {
                let description = self.evaluate_description(description, event)?;
                return Err(Error::new(error_type, description).into());
            }
            StepKind::ParseTemplate { template, output, target } => {
                self.parse_template(template, output, target.as_ref(), event)?;
            }
            StepKind::Invoke(invocation) => self.invoke(step.element, invocation, event).await?,
            _ => self.scope(step, event).await?,
        }
        Ok(())
    }

    /// Each is boxed, so that a flow's future has no room for the scopes that it does not use.
    fn scope<'b>(&'b mut self, step: &'a Step, event: &'b mut Event) -> BoxFuture<'b, Result<(), Failure>> {
        match &step.kind {
            StepKind::FlowRef { flow, target } => self.flow_ref(*flow, target.as_ref(), event).boxed(),
            StepKind::DynamicFlowRef { name, target } => self.dynamic_flow_ref(name, target.as_ref(), event).boxed(),
            StepKind::Foreach(scope) => self.foreach(scope, event).boxed(),
            StepKind::Try(scope) => self.guarded(&scope.steps, &scope.handler, scope.transaction, event).boxed(),
            StepKind::UntilSuccessful(scope) => self.until_successful(scope, event).boxed(),
            StepKind::Async(scope) => self.detach(scope, event).map(Ok).boxed(),
            StepKind::ForkJoin(scope) => self.fork_join(scope, event).boxed(),
            StepKind::FirstSuccessful(routes) => self.first_successful(routes, event).boxed(),
            StepKind::Cached(scope) => self.cached(scope, event).boxed(),
            StepKind::Validate { checks, needs_all } => self.validate(checks, *needs_all, event).boxed(),
            StepKind::Queue(step) => self.queue_step(step, event).boxed(),
            StepKind::BatchJob(job) => self.batch_job(job, event).boxed(),
            StepKind::Mule3(action) => self.act(action, event),
            StepKind::Test(kind) => self.test_step(step, kind, event).boxed(),
            _ => unreachable!("`step` runs the rest"),
        }
    }

    /// A description that is one expression is plain text, even if the payload is JSON.
    fn evaluate_description(&mut self, description: &Expression, event: &Event) -> Result<String, Error> {
        let description = self.evaluate(description, event)?;
        Ok(match value_or_text(&description).plain() {
            Value::String(text) => text.to_string(),
            _ => plimsoll_formats::to_text(&description)?.into(),
        })
    }

    fn parse_template(
        &mut self,
        template: &Expression,
        output: &OutputType,
        target: Option<&Target>,
        event: &mut Event,
    ) -> Result<(), Error> {
        let text = Value::String(self.evaluate_text(template, event)?);
        self.set_result(Message::new(with_output_type(text.into(), output)), target, event)
    }

    fn transform(&mut self, transform: &Transform, event: &mut Event) -> Result<(), Error> {
        let payload = transform.payload.as_ref().map(|script| self.evaluate(script, event)).transpose()?;
        let attributes = transform.attributes.as_ref().map(|script| self.evaluate(script, event)).transpose()?;
        let values: Vec<_> =
            transform.variables.iter().map(|(_, script)| self.evaluate(script, event)).collect::<Result<_, _>>()?;
        if let Some(payload) = payload {
            event.message.payload = payload;
        }
        if let Some(attributes) = attributes {
            event.message.attributes = attributes;
        }
        for ((name, _), value) in transform.variables.iter().zip(values) {
            event.variables.set(name, value);
        }
        Ok(())
    }

    /// Puts a step's result into its target, or else into the event.
    pub fn set_result(&mut self, message: Message, target: Option<&Target>, event: &mut Event) -> Result<(), Error> {
        match target {
            Some(target) => self.set_target(target, &Event { message, ..event.clone() }, event)?,
            None if self.is_mule_3() => {
                self.apply_changes(event);
                event.message = message;
                event.absorb_attributes();
            }
            None => event.message = message,
        }
        Ok(())
    }

    pub fn set_target(&mut self, target: &Target, result: &Event, event: &mut Event) -> Result<(), Error> {
        event.variables.set(&target.variable, self.evaluate(&target.value, result)?);
        Ok(())
    }
}

/// A connector's panic fails this event and no other.
async fn caught<T>(run: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    AssertUnwindSafe(run).catch_unwind().await.unwrap_or_else(|panic| Err(panicked(&*panic).into()))
}
