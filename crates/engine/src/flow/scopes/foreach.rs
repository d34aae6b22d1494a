//! The `foreach` scope.

use plimsoll_formats::Format;
use plimsoll_model::Foreach;
use plimsoll_sdk::runtime::part;
use plimsoll_sdk::{Error, Message, Payload, Value};
use plimsoll_value::Object;
use plimsoll_value::memory::Gauge;

use crate::flow::{Event, Failure, Run};

pub(crate) type Elements = Box<dyn Iterator<Item = Result<Value, Error>> + Send>;

impl<'a> Run<'a> {
    pub(in crate::flow) async fn foreach(&mut self, foreach: &'a Foreach, event: &mut Event) -> Result<(), Failure> {
        let collection = self.evaluate(&foreach.collection, event)?;
        let original = event.message.clone();
        let outer = [&foreach.counter, &foreach.root_message].map(|name| (name, event.variables.remove(name)));
        event.variables.set(&foreach.root_message, original.clone().into_value().into());

        // After an error the event stays as the round left it, so that a handler sees which one failed.
        self.rounds(foreach, &collection, event).await?;

        for (name, value) in outer {
            event.variables.remove(name);
            value.into_iter().for_each(|value| event.variables.set(name, value));
        }
        event.message = original;
        Ok(())
    }

    async fn rounds(&mut self, foreach: &'a Foreach, collection: &Payload, event: &mut Event) -> Result<(), Failure> {
        let mut elements = elements(collection, foreach.refuses_map)?;
        let format = Format::of(collection.media_type());
        let (key, memory) = (self.next_key("foreach"), Gauge::default());
        for counter in 1_i64.. {
            let Some(first) = elements.next() else { break };
            memory.check().map_err(|cause| Error::new("MULE:CRITICAL", cause))?;
            let element = match foreach.batch_size {
                0 | 1 => first,
                size => std::iter::once(first)
                    .chain(elements.by_ref().take(size - 1))
                    .collect::<Result<_, _>>()
                    .map(Value::Array),
            };
            event.message = message_for(element?, format);
            event.variables.set(&foreach.counter, Value::from(counter).into());
            let number = counter.unsigned_abs();
            self.nested_on(key.branch(number), &foreach.steps, event).await.map_err(|it| it.in_round(number))?;
            // A long loop of steps that never wait must still let a stop or a checkpoint through.
            tokio::task::consume_budget().await;
        }
        Ok(())
    }
}

pub(crate) fn elements(collection: &Payload, refuses_map: bool) -> Result<Elements, Error> {
    if let Some(records) = plimsoll_formats::records(collection)? {
        return Ok(Box::new(records.map(|record| Ok(record?))));
    }
    let is_java = matches!(Format::of(collection.media_type()), Some(Format::Java));
    let value = plimsoll_formats::read(collection)?.into_plain();
    if let Value::Extension(extension) = &value
        && let Some(fields) = extension.fields()
    {
        let unreadable = |cause| Error::new("MULE:EXPRESSION", cause);
        return Ok(Box::new(fields.map(move |field| Ok(Object::from_iter([field.map_err(unreadable)?]).into()))));
    }
    match value {
        Value::Object(_) if is_java && refuses_map => Err(Error::new(
            "MULE:UNKNOWN",
            "foreach's payload is a Java map; for its entries, set `collection` to #[entriesOf(payload)]",
        )),
        Value::Object(object) => {
            let pair = |(key, value): (&_, &Value)| Ok(Value::Object(Object::from_iter([(key, value.clone())])));
            Ok(Box::new(object.iter().map(pair).collect::<Vec<_>>().into_iter()))
        }
        // Null too: taken for no elements, a misspelled field would drop them all unnoticed.
        other => Err(Error::new(
            "MULE:EXPRESSION",
            format_args!("foreach needs an Array or an Object, but its collection is of type {}", other.type_name()),
        )),
    }
}

pub(crate) fn message_for(element: Value, collection: Option<Format>) -> Message {
    if let Some(message) = Message::from_value(&element) {
        return message.clone();
    }
    if let Some(document) = plimsoll_formats::embedded(&element) {
        return Message::new(document);
    }
    Message::new(part(element, collection))
}
