//! `scatter-gather` and `parallel-foreach`. Each branch is a task, so branches use every core.

use std::collections::BTreeMap;
use std::time::Duration;

use plimsoll_formats::Format;
use plimsoll_model::{Branch, Fork, ForkJoin, Step};
use plimsoll_sdk::{Error, Message, Payload, Value};
use plimsoll_value::memory::Gauge;
use plimsoll_value::{Object, Text};
use tokio::task::JoinSet;

use super::foreach::{elements, message_for};
use crate::flow::branch::joined;
use crate::flow::event::value_or_text;
use crate::flow::failure::object;
use crate::flow::{Cause, Event, Failure, Run};

/// The most failures that a composite error's text lists.
const MAX_LISTED: usize = 10;

type Branches<'a> = Box<dyn Iterator<Item = Result<(&'a Branch, Message), Error>> + Send + 'a>;

/// How the branches ended, by their number.
#[derive(Default)]
struct Ends {
    results: BTreeMap<usize, Event>,
    failures: BTreeMap<usize, Failure>,
}

impl<'a> Run<'a> {
    pub(in crate::flow) async fn fork_join(&mut self, scope: &'a ForkJoin, event: &mut Event) -> Result<(), Failure> {
        let branches: Branches<'a> = match &scope.fork {
            Fork::Routes(routes) => {
                let message = event.message.clone();
                Box::new(routes.iter().map(move |route| Ok((route, message.clone()))))
            }
            Fork::Elements { collection, steps } => {
                let collection = self.evaluate(collection, event)?;
                let format = Format::of(collection.media_type());
                let memory = Gauge::default();
                Box::new(elements(&collection, false)?.map(move |element| {
                    memory.check().map_err(|cause| Error::new("MULE:CRITICAL", cause))?;
                    Ok((steps, message_for(element?, format)))
                }))
            }
        };
        let ends = self.run_branches(scope, branches, event).await?;
        if !ends.failures.is_empty() {
            return Err(self.composite(ends));
        }
        if self.is_mule_3() {
            return Ok(event.gather(ends.results.into_values())?);
        }
        let mut result = event.clone();
        merge_variables(&ends, &mut result);
        result.message = Message::new(match scope.gives_list {
            true => ends.results.into_values().map(|end| end.message.into_value()).collect::<Vec<_>>().into(),
            false => messages_by_number(&ends),
        });
        match &scope.target {
            Some(target) => {
                let value = self.evaluate(&target.value, &result)?;
                event.variables = result.variables;
                event.variables.set(&target.variable, value);
            }
            None => *event = result,
        }
        Ok(())
    }

    async fn run_branches(&mut self, scope: &ForkJoin, branches: Branches<'a>, event: &Event) -> Result<Ends, Error> {
        let (mut ends, mut tasks, mut unreadable) = (Ends::default(), JoinSet::new(), None);
        // A transaction has one connection, so its branches take turns.
        let is_transacted = self.transaction.is_some();
        let limit = if is_transacted { 1 } else { scope.max_concurrency };
        let (keeps_variables, timeout) = (matches!(scope.fork, Fork::Routes(_)), scope.timeout);
        let key = self.next_key("fork");
        let mut branches = branches.enumerate().fuse();
        loop {
            while tasks.len() < limit && unreadable.is_none() {
                let (number, steps, message) = match branches.next() {
                    Some((number, Ok((steps, message)))) => (number, steps.clone(), message),
                    Some((_, Err(error))) => {
                        unreadable = Some(error);
                        break;
                    }
                    None => break,
                };
                let (mut inheritance, transaction) =
                    (self.inheritance(key.branch(number as u64)), self.transaction.take());
                let mut event = Event { message, ..event.clone() };
                event.variables.forget_changes();
                tasks.spawn(async move {
                    let mut run = Run { transaction, ..inheritance.run() };
                    let result = run.run_within(timeout, &steps, &mut event).await;
                    let result = run.end_branch(result).await;
                    let end =
                        if keeps_variables { event } else { Event { message: event.message, ..Event::default() } };
                    (number, result.map(|()| end), run.transaction.take().filter(|_| is_transacted), run.into_legacy())
                });
            }
            let Some(ended) = tasks.join_next().await else { return unreadable.map_or(Ok(ends), Err) };
            let (number, result, transaction, legacy) = joined(ended).await;
            self.transaction = transaction;
            self.absorb(legacy);
            match result {
                Ok(end) => drop(ends.results.insert(number, end)),
                Err(failure) => drop(ends.failures.insert(number, failure)),
            }
        }
    }

    async fn run_within(
        &mut self,
        timeout: Option<Duration>,
        steps: &'a [Step],
        event: &mut Event,
    ) -> Result<(), Failure> {
        let holds = self.trail.holds;
        let run = self.execute_steps(steps, event);
        let Some(timeout) = timeout else { return run.await };
        let Ok(result) = tokio::time::timeout(timeout, run).await else {
            // The operation that was cut off may have had its effect.
            self.effects += 1;
            // So may a transaction of its own have been, whose notes must not count.
            self.trail.held_back.take_if(|_| self.trail.holds > holds);
            return Err(Error::outage("MULE:TIMEOUT", format_args!("the route took more than {timeout:?}")).into());
        };
        result
    }

    fn composite(&self, ends: Ends) -> Failure {
        if let Some(critical) = ends.failures.values().find(|failure| self.is_critical(failure)) {
            return critical.clone();
        }
        let listed =
            ends.failures.iter().take(MAX_LISTED).map(|(number, failure)| format!("Route {number}: {failure}"));
        let more = ends.failures.len().checked_sub(MAX_LISTED).filter(|more| *more > 0);
        let listed: Vec<_> = listed.chain(more.map(|more| format!("and {more} more"))).collect();
        let text = format!("Error(s) were found for route(s): {}", listed.join("; "));
        let is_outage = ends.failures.values().all(|failure| failure.error.is_outage());
        let error = if is_outage { Error::outage(COMPOSITE, text) } else { Error::new(COMPOSITE, text) };

        let types = &self.shared.app.error_types;
        let failures = ends.failures.iter().map(|(number, failure)| (number.to_string(), failure.to_value(types)));
        let payload =
            object([("results", messages_by_number(&ends)), ("failures", Object::from_iter(failures).into())]);
        Failure::caused(error.with_message(Message::new(payload)), Cause::Parts(ends.failures.into_values().collect()))
    }
}

const COMPOSITE: &str = "MULE:COMPOSITE_ROUTING";

fn messages_by_number(ends: &Ends) -> Value {
    Object::from_iter(ends.results.iter().map(|(number, end)| (number.to_string(), end.message.clone().into_value())))
        .into()
}

/// As in Mule, a variable that one route changed takes that value, and one that several changed becomes a list.
fn merge_variables(ends: &Ends, event: &mut Event) {
    let mut changes: Vec<(&Text, Vec<&Payload>)> = Vec::new();
    for (name, value) in ends.results.values().flat_map(|end| end.variables.changed()) {
        let before = event.variables.get(name).and_then(Payload::as_value);
        if before.is_some() && before == value.as_value() {
            continue;
        }
        match changes.iter_mut().find(|(known, _)| *known == name) {
            Some((_, values)) => values.push(value),
            None => changes.push((name, vec![value])),
        }
    }
    for (name, values) in changes {
        let merged = match values.as_slice() {
            [] => continue,
            [only] => (*only).clone(),
            [first, rest @ ..] => {
                let mut list: Vec<_> = match first.as_value().map(Value::plain) {
                    Some(Value::Array(items)) => items.iter().cloned().collect(),
                    _ => vec![value_or_text(first)],
                };
                list.extend(rest.iter().map(|value| value_or_text(value)));
                Value::from(list).into()
            }
        };
        event.variables.set(name, merged);
    }
}
