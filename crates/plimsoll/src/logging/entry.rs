//! One entry of the log, as text or JSON.

use std::fmt::{self, Write as _};

use plimsoll_engine::LOGGER_TARGET;
use plimsoll_sdk::Value;
use plimsoll_sdk::jiff::Timestamp;
use plimsoll_sdk::value::Object;
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id};
use tracing::{Event, Metadata, Subscriber};
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::registry::LookupSpan;

use super::levels::own_category;
use super::sink::Sink;
use crate::arguments::Format;
use crate::output::{Printable, json, redacted};

pub(super) struct Entries {
    pub format: Format,
    pub sink: Sink,
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Entries {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let mut entry = Entry::default();
        attributes.record(&mut entry);
        if let Some(span) = context.span(id) {
            span.extensions_mut().insert(entry);
        }
    }

    fn on_event(&self, event: &Event<'_>, context: Context<'_, S>) {
        let mut entry = Entry::default();
        event.record(&mut entry);
        if let Some(span) = context.lookup_current().filter(|_| entry.flow.is_none())
            && let Some(around) = span.extensions().get::<Entry>()
        {
            entry.flow.clone_from(&around.flow);
            entry.others.extend(around.others.iter().cloned());
        }
        let line = match self.format {
            Format::Text => entry.text(event.metadata()),
            Format::Json => entry.json(event.metadata()),
        };
        self.sink.write(&(line + "\n"));
    }
}

#[derive(Default)]
struct Entry {
    flow: Option<String>,
    correlation_id: Option<String>,
    category: Option<String>,
    message: String,
    others: Vec<(&'static str, String)>,
}

impl Entry {
    /// `TIME LEVEL [flow id] category: message`. Further lines are indented, so that data can't pass for an entry.
    fn text(self, metadata: &Metadata<'_>) -> String {
        let mut text = match (self.flow, self.correlation_id) {
            (Some(flow), Some(id)) => format!("[{flow} {id}] "),
            (Some(flow), None) => format!("[{flow}] "),
            (None, _) => String::new(),
        };
        text.extend(self.category.map(|category| category + ": "));
        text += self.message.trim_end();
        for (name, value) in self.others {
            let _ = write!(text, " {name}={value}");
        }
        let text = text.replace("\r\n", "\n").replace('\n', "\n    ");
        format!("{:.3} {:5} {}", Timestamp::now(), metadata.level(), Printable(&text))
    }

    fn json(self, metadata: &Metadata<'_>) -> String {
        let own = || (metadata.target() != LOGGER_TARGET).then(|| own_category(metadata.target()));
        let fields = [
            ("time", Some(format!("{:.3}", Timestamp::now()))),
            ("level", Some(metadata.level().to_string())),
            ("flow", self.flow),
            ("correlationId", self.correlation_id),
            ("category", self.category.or_else(own)),
            ("message", Some(self.message)),
        ];
        let present = fields.into_iter().filter_map(|(name, value)| Some((name, value?))).chain(self.others);
        json(&Object::from_iter(present.map(|(name, value)| (name, Value::from(value)))).into()).unwrap_or_default()
    }
}

impl Visit for Entry {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.record_debug(field, &format_args!("{value}"));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        let value = format!("{value:?}");
        match field.name() {
            "message" => self.message = redacted(&value),
            "flow" => self.flow = Some(value),
            "correlation_id" => self.correlation_id = Some(value),
            "category" => self.category = Some(value),
            name => self.others.push((name, redacted(&value))),
        }
    }
}
