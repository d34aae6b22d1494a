//! The steps of tests, and what they share while one test runs.

mod assertions;
mod matchers;
mod mocks;
mod session;

use std::collections::{HashMap, VecDeque};
use std::sync::OnceLock;
use std::time::Duration;

use parking_lot::Mutex;
use plimsoll_model::Step;
use plimsoll_model::munit::{EventPart, Slot, TestStep};
use plimsoll_sdk::{Error, Message, Payload, Value};
use plimsoll_value::{Object, Text};
use tokio::sync::{Notify, OnceCell};

pub use self::session::{Outcome, TestSession};
use super::{Event, Failure, Run, with_output_type};

/// What a test has set up and seen.
#[derive(Default)]
pub(crate) struct Bench {
    scene: Mutex<Scene>,
    queued: Notify,
    /// For each config, whether it has started. One that only mocked steps use never does.
    configs: OnceLock<Vec<OnceCell<()>>>,
}

/// Made anew for each test.
#[derive(Default)]
struct Scene {
    stand_ins: mocks::StandIns,
    stored: HashMap<Text, Payload>,
    queues: HashMap<Text, VecDeque<Payload>>,
    /// Failed assertions, which no error handler can undo.
    failures: Vec<String>,
}

/// The parts of an event, evaluated.
type Parts = Vec<(Slot, Payload)>;

impl<'a> Run<'a> {
    pub(super) async fn test_step(
        &mut self,
        step: &'a Step,
        kind: &'a TestStep,
        event: &mut Event,
    ) -> Result<(), Failure> {
        let scene = &self.shared.bench.scene;
        match kind {
            TestStep::Watched(processor, real) => self.watched(step, processor, real.as_deref(), event).await?,
            TestStep::Mock(selector, answer) => self.add_mock(selector, answer, event)?,
            TestStep::Spy(selector, spy) => self.add_spy(selector, spy, event)?,
            TestStep::Verify { selector, least, most } => {
                let verdict = self.count_calls(selector, *least, *most, event);
                self.conclude_assertion(step, verdict)?;
            }
            TestStep::Assert { claim, message } => {
                let verdict = self.judge(claim, message.as_ref(), event);
                self.conclude_assertion(step, verdict)?;
            }
            TestStep::SetEvent { parts, keeps_rest } => {
                let parts = self.evaluate_parts(parts, event)?;
                if !keeps_rest {
                    *event = Event::new(Message::default(), event.correlation_id.clone());
                }
                set_parts(parts, event);
            }
            TestStep::Sleep(time) => tokio::time::sleep(*time).await,
            TestStep::Store { key, value } => {
                let (key, value) = (self.evaluate_text(key, event)?, self.evaluate(value, event)?);
                scene.lock().stored.insert(key, value);
            }
            TestStep::Retrieve { key, removes } => {
                let key = self.evaluate_text(key, event)?;
                let stored = &mut scene.lock().stored;
                let value = if *removes { stored.remove(&key) } else { stored.get(&key).cloned() };
                let missing = || Error::new("MUNIT-TOOLS:MISSING_KEY", format_args!("nothing is stored as `{key}`"));
                event.message = Message::new(value.ok_or_else(missing)?);
            }
            TestStep::ClearStored => scene.lock().stored.clear(),
            TestStep::Enqueue { queue, value } => {
                let (queue, value) = (self.evaluate_text(queue, event)?, self.evaluate(value, event)?);
                scene.lock().queues.entry(queue).or_default().push_back(value);
                self.shared.bench.queued.notify_waiters();
            }
            TestStep::Dequeue { queue, timeout } => {
                let queue = self.evaluate_text(queue, event)?;
                let next = tokio::time::timeout(timeout.unwrap_or(Duration::MAX), self.shared.bench.dequeue(&queue));
                let empty =
                    |_| Error::new("MUNIT-TOOLS:QUEUE_TIMEOUT", format_args!("the queue `{queue}` stayed empty"));
                event.message = Message::new(next.await.map_err(empty)?);
            }
        }
        Ok(())
    }

    fn evaluate_parts(&mut self, parts: &[EventPart], event: &Event) -> Result<Parts, Error> {
        let mut evaluated = Vec::new();
        for EventPart { slot, value, output } in parts {
            let mut value = self.evaluate_plain(value, event)?;
            match value.as_value() {
                Some(marked) if marked.get("munitSamePayload").is_some() => continue,
                Some(plain) if let Some(messages) = as_messages(plain) => value = messages.into(),
                _ => {}
            }
            evaluated.push((slot.clone(), with_output_type(value, output)));
        }
        Ok(evaluated)
    }
}

impl Bench {
    async fn dequeue(&self, queue: &Text) -> Payload {
        loop {
            let queued = self.queued.notified();
            if let Some(value) = self.scene.lock().queues.get_mut(queue).and_then(VecDeque::pop_front) {
                return value;
            }
            queued.await;
        }
    }
}

fn set_parts(parts: Parts, event: &mut Event) {
    for (slot, value) in parts {
        match slot {
            Slot::Payload => event.message.payload = value,
            Slot::Attributes => event.message.attributes = value,
            Slot::Named(plimsoll_mel::Scope::Flow, name) => event.variables.set(&name, value),
            Slot::Named(scope, name) => event.set_named(scope, &name, value),
        }
    }
}

/// What `MunitTools::createMessage` stands for, or a list of those.
fn as_messages(value: &Value) -> Option<Value> {
    if let Some(items) = value.as_array().filter(|items| !items.is_empty()) {
        return items.iter().map(as_messages).collect::<Option<Vec<_>>>().map(Value::from);
    }
    let fields: &Object = value.get("munitMessage")?.as_object()?;
    let part = |name, type_name| {
        let media_type = fields.get(type_name).and_then(Value::as_str).and_then(|text| text.parse().ok());
        let output = plimsoll_model::OutputType { media_type, encoding: None };
        with_output_type(fields.get(name).cloned().unwrap_or_default().into(), &output)
    };
    Some(
        Message { payload: part("payload", "payloadType"), attributes: part("attributes", "attributesType") }
            .into_value(),
    )
}
