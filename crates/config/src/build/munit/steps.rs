//! Mocks, spies and assertions.

use std::sync::Arc;

use plimsoll_java::Regex;
use plimsoll_mel::Scope;
use plimsoll_model::munit::{Answer, Claim, EventPart, MockedError, Selector, Slot, Spy, TestStep};
use plimsoll_model::{Expression, FlowId, Step};
use plimsoll_sdk::{Argument, Kind, Parameter, Value};

use crate::build::Builder;
use crate::check::Checked;
use crate::report::Code;

/// `#[java!a::b::Class::new(...)]` or `#[new a.b.Class(...)]`.
const NEW_EXCEPTION: &str = r"(?s)\s*#\[\s*(?:java!([\w:]+)::new|new\s+([\w.]+))\s*\((.*)\)\s*\]\s*";

fn literal(value: impl Into<Value>) -> Expression {
    Expression::Literal(value.into().into())
}

impl Builder<'_, '_> {
    pub(super) fn test_step(&mut self, mut element: Checked<'_>) -> Option<TestStep> {
        Some(match local(element.name) {
            "mock-when" | "when" | "throw-an" => {
                let (selector, answer) = (self.selector(&mut element), self.answer(element));
                TestStep::Mock(selector?, answer?)
            }
            "spy" => {
                let selector = self.selector(&mut element);
                let (before, after) = (self.spying(&element, "before-call"), self.spying(&element, "after-call"));
                TestStep::Spy(selector?, Arc::new(Spy { before, after }))
            }
            "verify-call" => {
                let (least, most) = match ["times", "atLeast", "atMost"].map(|name| element.count(name)) {
                    [times, None, None] => (times.unwrap_or(1), times.or(Some(1))),
                    [None, least, most] => (least.unwrap_or(0), most),
                    _ => {
                        let message = "`times` can't stand beside `atLeast` or `atMost`";
                        self.checker.report.error(Code::RepeatedParameter, element.span_of("times"), message);
                        return None;
                    }
                };
                TestStep::Verify { selector: self.selector(&mut element)?, least, most }
            }
            "set-event" | "set" => TestStep::SetEvent {
                keeps_rest: element.text("cloneOriginalEvent") != Some("false"),
                parts: self.event_parts(element),
            },
            "set-null-payload" => {
                let part = EventPart { slot: Slot::Payload, value: literal(Value::Null), output: Default::default() };
                TestStep::SetEvent { parts: vec![part], keeps_rest: true }
            }
            "sleep" => TestStep::Sleep(self.test_duration(&element, "time", "timeUnit")?),
            "store" => {
                TestStep::Store { key: element.take_expression("key")?, value: element.take_expression("value")? }
            }
            name @ ("retrieve" | "remove") => {
                TestStep::Retrieve { key: element.take_expression("key")?, removes: name == "remove" }
            }
            "clear-stored-data" => TestStep::ClearStored,
            "queue" => TestStep::Enqueue {
                queue: element.take_expression("queueName")?,
                value: element.take_expression("value")?,
            },
            "dequeue" => TestStep::Dequeue {
                timeout: self.test_duration(&element, "timeout", "timeoutUnit"),
                queue: element.take_expression("queueName")?,
            },
            _ => TestStep::Assert { message: element.take_expression("message"), claim: claim(element)? },
        })
    }

    fn test_duration(&self, element: &Checked<'_>, time: &str, unit: &str) -> Option<std::time::Duration> {
        element.settings(&self.checker.environment, &mut Vec::new(), Argument::new).duration(time, unit)
    }

    /// Removes the attributes that it is made of.
    fn selector(&mut self, element: &mut Checked<'_>) -> Option<Selector> {
        let name =
            ["processor", "messageProcessor", "whenCalling"].into_iter().find(|it| element.value(it).is_some())?;
        // Studio writes `*` for any processor.
        let compile = |text: &str| Regex::new(if text == "*" { ".*" } else { text }).map_err(|it| it.to_string());
        let processor = self.parse(element, name, compile)?;
        let lists = element.children.extract_if(.., |child| child.name.ends_with("attributes"));
        let attributes: Vec<_> = (lists.flat_map(|list| list.children))
            .filter_map(|mut it| {
                Some((it.text("attributeName").or(it.text("name"))?.to_owned(), it.take_expression("whereValue")?))
            })
            .collect();
        let testing = self.testing.as_mut()?;
        testing.suite.compared_attributes.extend(attributes.iter().map(|(name, _)| name.clone()));
        testing.wanted_attributes.extend(attributes.iter().map(|(name, _)| (name.clone(), element.span.clone())));
        testing.wanted.push((processor.clone(), element.span_of(name).clone()));
        Some(Selector { processor, attributes })
    }

    fn spying(&mut self, spy: &Checked<'_>, when: &str) -> Vec<Step> {
        let Some(body) = spy.children.iter().find(|child| child.name.ends_with(when)) else { return Vec::new() };
        let set = |builder: &mut Self, is_unwatched| {
            builder.testing.as_mut().is_some_and(|testing| std::mem::replace(&mut testing.is_unwatched, is_unwatched))
        };
        let outer = set(self, true);
        let steps = self.steps(&body.steps);
        set(self, outer);
        steps
    }

    fn answer(&mut self, mut mock: Checked<'_>) -> Option<Answer> {
        let Some(mut answer) = mock.children.pop() else {
            let throws = mock.value("exception-ref").is_some();
            let error = if throws { Some(self.mocked_error(&mock, "exception-ref")?) } else { None };
            return Some(Answer::Return { parts: Vec::new(), error });
        };
        if let Some(flow) = answer.text("flow") {
            return self.find(flow, &["flow", "sub-flow"], answer.span_of("flow")).map(|id| Answer::Call(FlowId(id)));
        }
        let error = match answer.take_child("munit-tools:error") {
            Some(error) => Some(self.mocked_error(&error, "cause")?),
            None => None,
        };
        Some(Answer::Return { parts: self.event_parts(answer), error })
    }

    fn mocked_error(&mut self, element: &Checked<'_>, cause: &str) -> Option<MockedError> {
        let error_type = match element.value("typeId") {
            Some(_) => self.raised_type(element, "typeId")?,
            None => "MULE:UNKNOWN".into(),
        };
        let Some(written) = element.code(cause) else {
            return Some(MockedError { error_type, class: None, description: None });
        };
        let Ok(Some(parts)) = Regex::new(NEW_EXCEPTION).and_then(|it| it.whole(written.as_str())) else {
            let example = match self.checker.catalog.is_mule_3() {
                true => "#[new java.lang.Exception('text')]",
                false => "#[java!java::lang::Exception::new('text')]",
            };
            let message = format!("`{cause}` is supported only as a new exception, such as `{example}`");
            self.checker.report.error(Code::Unsupported, written.span(), message);
            return None;
        };
        let (class, argument) = (parts.get(1).or(parts.get(2))?.replace("::", "."), written.slice(parts.range(3)?));
        let description = match argument.is_blank() {
            true => None,
            false => Some(self.checker.bare_expression(&argument, &Parameter::new("cause", Kind::Text, ""))?),
        };
        Some(MockedError { error_type, class: Some(class), description })
    }

    fn event_parts(&mut self, mut element: Checked<'_>) -> Vec<EventPart> {
        let output = self.output_type(&element, "mimeType", "encoding");
        let own = element.take_expression("payload").map(|value| EventPart { slot: Slot::Payload, value, output });
        let is_list = |child: &Checked<'_>| child.values.is_empty();
        let parts =
            element.children.into_iter().flat_map(|child| if is_list(&child) { child.children } else { vec![child] });
        own.into_iter().chain(parts.filter_map(|part| self.event_part(part))).collect()
    }

    fn event_part(&mut self, mut part: Checked<'_>) -> Option<EventPart> {
        part.rename(&[("mediaType", "mimeType")]);
        let named = |scope| part.text("key").map(|key| Slot::Named(scope, key.into()));
        let slot = match local(part.name) {
            "payload" => Slot::Payload,
            "attributes" => Slot::Attributes,
            "inbound-property" => named(Scope::Inbound)?,
            "outbound-property" => named(Scope::Outbound)?,
            "session-property" => named(Scope::Session)?,
            _ => named(Scope::Flow)?,
        };
        let output = self.output_type(&part, "mimeType", "encoding");
        Some(EventPart { slot, value: part.take_expression("value")?, output })
    }
}

fn local(name: &str) -> &str {
    name.split_once(':').map_or(name, |(_, local)| local)
}

fn claim(mut element: Checked<'_>) -> Option<Claim> {
    let name = local(element.name);
    let mut take = |names: &[&str]| names.iter().find_map(|name| element.take_expression(name));
    let actual = take(&["expression", "actual", "actualValue", "condition", "that"]).unwrap_or(Expression::Payload);
    let other = take(&["is", "expected", "expectedValue"]);
    Some(match name {
        "fail" => Claim::Never,
        "assert" => Claim::Holds(actual),
        "assert-true" | "assert-false" => Claim::Matches { actual, expected: literal(name == "assert-true") },
        "assert-null" => Claim::Matches { actual, expected: literal(Value::Null) },
        "assert-not-null" => Claim::Differs { actual, other: literal(Value::Null) },
        "assert-not-same" => Claim::Differs { actual, other: other? },
        _ => Claim::Matches { actual, expected: other? },
    })
}
