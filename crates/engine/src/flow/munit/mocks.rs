//! Mocks, spies and counts of calls.

use std::sync::Arc;

use plimsoll_java::Regex;
use plimsoll_model::munit::{Answer, MockedError, Processor, Selector, Spy};
use plimsoll_model::{FlowId, Step, StepKind};
use plimsoll_sdk::{Error, MediaType, Value};

use super::assertions::is_spelled;
use super::matchers::{matches, shown};
use super::session::start_configs;
use super::{Parts, set_parts};
use crate::flow::{Event, Failure, Run};

#[derive(Default)]
pub(super) struct StandIns {
    mocks: Vec<(Choice, Reply)>,
    spies: Vec<(Choice, Arc<Spy>)>,
    /// Each distinct call, and how often it was made.
    calls: Vec<(Call, usize)>,
}

/// A selector, evaluated.
struct Choice {
    processor: Regex,
    attributes: Vec<(String, Value)>,
}

#[derive(Clone)]
enum Reply {
    Return(Parts, Option<Error>),
    Call(FlowId),
}

/// A step that an event has reached. An attribute is there with its text, and again with its value.
#[derive(PartialEq)]
struct Call {
    names: Vec<String>,
    attributes: Vec<(String, Value)>,
}

impl Choice {
    fn names(&self, call: &Call) -> bool {
        call.names.iter().any(|name| self.processor.matches(name).unwrap_or(false))
    }

    fn takes(&self, call: &Call) -> bool {
        let fits = |actual: &Value, wanted| matches(actual, &MediaType::JAVA, wanted) || is_spelled(actual, wanted);
        self.names(call)
            && (self.attributes.iter())
                .all(|(name, wanted)| call.attributes.iter().any(|(own, actual)| own == name && fits(actual, wanted)))
    }
}

impl<'a> Run<'a> {
    fn choice(&mut self, selector: &Selector, event: &Event) -> Result<Choice, Error> {
        let attributes = selector.attributes.iter().map(|(name, it)| Ok((name.clone(), self.observe(it, event)?.0)));
        Ok(Choice { processor: selector.processor.clone(), attributes: attributes.collect::<Result<_, Error>>()? })
    }

    pub(super) fn add_mock(&mut self, selector: &Selector, answer: &Answer, event: &Event) -> Result<(), Error> {
        let reply = match answer {
            Answer::Call(flow) => Reply::Call(*flow),
            Answer::Return { parts, error } => Reply::Return(
                self.evaluate_parts(parts, event)?,
                error.as_ref().map(|error| self.mocked_error(error, event)).transpose()?,
            ),
        };
        let choice = self.choice(selector, event)?;
        self.shared.bench.scene.lock().stand_ins.mocks.push((choice, reply));
        Ok(())
    }

    fn mocked_error(&mut self, error: &MockedError, event: &Event) -> Result<Error, Error> {
        let description = error.description.as_ref().map(|text| self.evaluate_text(text, event)).transpose()?;
        let description = description.as_deref().unwrap_or("a mock raised it");
        Ok(match error.class.as_ref().filter(|_| self.is_mule_3()) {
            // An exception strategy finds the class there, as it does for a script that throws.
            Some(class) => Error::new(&error.error_type, format_args!("{class}: {description}")),
            None => Error::new(&error.error_type, description),
        })
    }

    pub(super) fn add_spy(&mut self, selector: &Selector, spy: &Arc<Spy>, event: &Event) -> Result<(), Error> {
        let choice = self.choice(selector, event)?;
        self.shared.bench.scene.lock().stand_ins.spies.push((choice, spy.clone()));
        Ok(())
    }

    /// What is wrong, if there were too few calls or too many.
    pub(super) fn count_calls(
        &mut self,
        selector: &Selector,
        least: usize,
        most: Option<usize>,
        event: &Event,
    ) -> Result<Option<String>, Error> {
        let (choice, scene) = (self.choice(selector, event)?, self.shared.bench.scene.lock());
        let count = |test: fn(&Choice, &Call) -> bool| -> usize {
            scene.stand_ins.calls.iter().filter(|(call, _)| test(&choice, call)).map(|(_, times)| times).sum()
        };
        let (made, named) = (count(Choice::takes), count(Choice::names));
        if made >= least && most.is_none_or(|most| made <= most) {
            return Ok(None);
        }
        let wanted = match most {
            Some(most) if most == least => least.to_string(),
            Some(most) if made > most => format!("at most {most}"),
            _ => format!("at least {least}"),
        };
        let with: String = choice.attributes.iter().map(|(name, it)| format!(" {name}={}", shown(it))).collect();
        let others = if named > made { format!(", and {} with other attributes", named - made) } else { String::new() };
        Ok(Some(format!(
            "calls of <{}{with}>: expected {wanted}, but counted {made}{others}",
            choice.processor.as_str()
        )))
    }

    fn call_of(&mut self, processor: &Processor, event: &Event) -> Call {
        let compared = self.shared.app.suite.as_ref().map_or(&[][..], |suite| &suite.compared_attributes);
        let mut attributes = Vec::new();
        for (name, text, expression) in processor.attributes.iter().filter(|(name, ..)| compared.contains(name)) {
            attributes.push((name.clone(), text.as_str().into()));
            // One that fails is the step's to report, if it gets to run.
            let value = expression.as_ref().and_then(|it| self.observe(it, event).ok());
            attributes.extend(value.map(|(value, _)| (name.clone(), value)));
        }
        // What MEL assigns is assigned when the step itself runs.
        self.changes.clear();
        Call { names: processor.names.clone(), attributes }
    }

    pub(super) async fn watched(
        &mut self,
        step: &Step,
        processor: &Processor,
        real: Option<&'a Step>,
        event: &mut Event,
    ) -> Result<(), Failure> {
        let call = self.call_of(processor, event);
        let (reply, spies) = self.shared.bench.scene.lock().stand_ins.meet(call);
        for spy in &spies {
            self.spy(&spy.before, event).await?;
        }
        let mocks_endpoints = self.shared.app.suite.as_ref().is_some_and(|suite| suite.mocks_endpoints);
        match (reply, real) {
            (Some(Reply::Call(flow)), _) => self.call(flow, event).await?,
            (Some(Reply::Return(parts, error)), _) => {
                set_parts(parts, event);
                match (error, real.map(|real| &real.kind)) {
                    (Some(error), Some(StepKind::Invoke(it))) => Err(self.mapped(error, &it.error_mappings))?,
                    (Some(error), _) => Err(error)?,
                    (None, _) => {}
                }
            }
            (None, _) if mocks_endpoints && step.element.ends_with(":outbound-endpoint") => {}
            (None, Some(real)) => {
                start_configs(self.shared, &processor.configs).await?;
                self.nested(std::slice::from_ref(real), event).await?;
            }
            (None, None) => {
                let problem =
                    "this step lacks a property or a path that a warning names; give it that, or mock the step";
                Err(Error::new("MULE:CRITICAL", problem))?;
            }
        }
        for spy in &spies {
            self.spy(&spy.after, event).await?;
        }
        Ok(())
    }

    async fn spy(&mut self, steps: &[Step], event: &Event) -> Result<(), Failure> {
        let path = self.next_key("spy").branch(0);
        let mut inheritance = self.inheritance(path).apart();
        let mut run = inheritance.run();
        let result = run.execute_steps(steps, &mut event.clone()).await;
        let result = run.receipts.conclude(result).await;
        if let Err(failure) = &result {
            // The app may swallow the failure, or make the call again with better luck.
            self.shared.bench.scene.lock().failures.push(format!("a spy failed: {failure}"));
        }
        result
    }
}

impl StandIns {
    /// Counts a call. Of the mocks that take it, the one with most attributes answers, and of those the last.
    fn meet(&mut self, call: Call) -> (Option<Reply>, Vec<Arc<Spy>>) {
        let mocks = self.mocks.iter().filter(|(choice, _)| choice.takes(&call));
        let reply = mocks.max_by_key(|(choice, _)| choice.attributes.len()).map(|(_, reply)| reply.clone());
        let spies = self.spies.iter().filter(|(choice, _)| choice.takes(&call)).map(|(_, spy)| spy.clone()).collect();
        // A loop repeats its last few calls, and a search of all would be quadratic.
        match self.calls.iter_mut().rev().take(64).find(|(earlier, _)| *earlier == call) {
            Some((_, times)) => *times += 1,
            None => self.calls.push((call, 1)),
        }
        (reply, spies)
    }
}
