//! A test poll of one flow's source: some records, and their fields.

mod fields;
mod record;

use std::num::NonZeroUsize;
use std::sync::Arc;

use plimsoll_engine::sample::{self, Found, LastingState};
use plimsoll_model::secrets::Secrets;
use plimsoll_model::{App, Declared, FlowId, Trigger};
use plimsoll_value::{Object, Value};

pub use self::fields::{Field, Fields};
pub use self::record::Record;
use crate::{Error, Result};

/// What a test poll shows.
#[derive(Clone, Debug)]
pub struct Sample {
    /// Whether the source was empty, so that all here is what the app declares.
    pub is_declared: bool,
    /// The first items.
    pub records: Vec<Record>,
    /// Their fields.
    pub fields: Fields,
}

impl Sample {
    /// Polls for at most `limit` items. The app must have been loaded for sampling.
    pub async fn take(app: App, flow: &str, limit: NonZeroUsize, state: Arc<dyn LastingState>) -> Result<Self> {
        let (id, declared) = polled_flow(&app, flow)?;
        let Found { messages, default } = sample::poll(app, id, limit.get(), state).await.map_err(Error::Poll)?;
        let records: Vec<_> = messages.iter().chain(&default).map(Record::of).collect();
        let mut fields = Fields::default();
        if messages.is_empty() {
            declared.fields.iter().for_each(|(path, type_name)| fields.declare(path, type_name));
        }
        records.iter().for_each(|record| fields.add("payload", &record.payload));
        let attributes = records.iter().map(|record| &record.attributes).filter(|attributes| !attributes.is_null());
        attributes.for_each(|attributes| fields.add("attributes", attributes));
        Ok(Self { is_declared: messages.is_empty(), records, fields })
    }

    /// Masks secrets in the records and in the examples of fields.
    pub fn redact(&mut self, secrets: &Secrets) {
        for record in &mut self.records {
            for part in [&mut record.payload, &mut record.attributes] {
                *part = secrets.redact_data(part);
            }
        }
        self.fields.redact(secrets);
    }

    /// The sample as an object, whose keys are part of the JSON output.
    pub fn to_value(&self) -> Value {
        let record = |record: &Record| {
            Value::from(Object::from_iter([
                ("payload", record.payload.clone()),
                ("attributes", record.attributes.clone()),
                ("mediaType", record.media_type.to_string().into()),
                ("note", record.note.clone().map_or(Value::Null, Value::from)),
            ]))
        };
        let field = |field: &Field| {
            Value::from(Object::from_iter([
                ("path", Value::from(field.path.as_str())),
                ("types", field.types.iter().map(|name| Value::from(name.as_str())).collect::<Vec<_>>().into()),
                ("example", field.example.clone()),
            ]))
        };
        Value::from(Object::from_iter([
            ("declared", Value::from(self.is_declared)),
            ("records", self.records.iter().map(record).collect::<Vec<_>>().into()),
            ("fields", self.fields.as_slice().iter().map(field).collect::<Vec<_>>().into()),
            ("moreFields", self.fields.is_cut().into()),
        ]))
    }
}

fn polled_flow(app: &App, name: &str) -> Result<(FlowId, Declared)> {
    let polled = || {
        app.flows.iter().enumerate().filter_map(|(id, flow)| match &flow.trigger {
            Some(Trigger::Polling(polling)) => Some((id, flow.name.as_str(), polling)),
            _ => None,
        })
    };
    if let Some((id, _, polling)) = polled().find(|(_, known, _)| *known == name) {
        return Ok((FlowId(id), (*polling.declared).clone()));
    }
    let others = match polled().map(|(_, known, _)| format!("`{known}`")).collect::<Vec<_>>().join(", ") {
        none if none.is_empty() => "no flow of this app polls".into(),
        names => format!("these can be sampled: {names}"),
    };
    Err(match app.flows.iter().any(|flow| flow.name == name) {
        true => Error::Refused(format!("the flow `{name}` has no polling source; {others}")),
        false => Error::NotFound(format!("no flow is named `{name}`; {others}")),
    })
}
