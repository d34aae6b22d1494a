//! What lints read. The model won't do: connectors' settings are closed to it, and it lacks what failed to build.

use std::collections::HashMap;
use std::ops::Range;

use plimsoll_model::{Clause, Flow, FlowId};

use crate::check::Checked;
use crate::source::Span;

/// An app as it is written, with properties and defaults filled in.
#[derive(Default)]
pub(crate) struct Outline {
    /// In the order of the model's flows.
    pub flows: Vec<FlowOutline>,
    pub configs: HashMap<String, Note>,
    /// What encloses the step that is being built.
    pub scopes: Vec<Scope>,
}

#[derive(Default)]
pub(crate) struct FlowOutline {
    pub source: Option<Span>,
    /// A Mule 3 poll's watermark, and how many of the steps are the poll's.
    pub watermark: Option<(Note, usize)>,
    /// In the order written, nested ones included.
    pub steps: Vec<Step>,
    /// Inner ones first.
    pub guards: Vec<Guard>,
}

/// An error handler, and the steps that it covers.
pub(crate) struct Guard {
    /// Of the `try` or the flow.
    pub span: Span,
    pub body: Range<usize>,
    own_steps: Range<usize>,
    continues: bool,
    globals: Vec<FlowId>,
}

pub(crate) struct Step {
    pub note: Note,
    pub scopes: Vec<Scope>,
    /// Whether it changes something outside the app.
    pub has_effect: bool,
    pub calls: Option<FlowId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    Loop,
    /// An `async`, which nothing waits for.
    Detached,
    /// A batch step, or its aggregator.
    Records,
    /// An error handler, whose steps are no part of a run that goes well.
    Handler,
    /// One route of a `choice`. Each `choice` in the app has a number of its own.
    Route {
        choice: (usize, usize),
        route: usize,
    },
}

/// The text of an element's parameters.
pub(crate) struct Note {
    pub element: &'static str,
    pub span: Span,
    values: Vec<(&'static str, String, Span)>,
    children: Vec<Note>,
}

impl Outline {
    pub fn set_source(&mut self, span: &Span) {
        if let Some(flow) = self.flows.last_mut() {
            flow.source = Some(span.clone());
        }
    }

    pub fn add_step(&mut self, element: &Checked<'_>) {
        let (note, scopes) = (Note::of(element), self.scopes.clone());
        let step = Step { note, scopes, has_effect: false, calls: None };
        if let Some(flow) = self.flows.last_mut() {
            flow.steps.push(step);
        }
    }

    /// Notes the watermark of the poll whose steps were just added.
    pub fn set_watermark(&mut self, watermark: Note) {
        if let Some(flow) = self.flows.last_mut() {
            flow.watermark = Some((watermark, flow.steps.len()));
        }
    }

    /// Notes a handler that was just built. Its steps are all that follow its `body`.
    pub fn guard(&mut self, body: Range<usize>, handler: &[Clause], span: &Span) {
        let Some(flow) = self.flows.last_mut().filter(|_| !handler.is_empty()) else { return };
        let (own_steps, globals) = (body.end..flow.steps.len(), globals(handler).collect());
        flow.guards.push(Guard { span: span.clone(), body, own_steps, continues: continues(handler), globals });
    }

    /// Whether a guard in this flow goes on after an error, and does nothing with what failed.
    pub fn forgives(&self, flow: usize, guard: &Guard, flows: &[Flow]) -> bool {
        let globals = || reached(guard.globals.iter().copied(), flows);
        let global_steps = globals().flat_map(|id| &self.flows[id.0].steps);
        let mut steps = self.flows[flow].steps[guard.own_steps.clone()].iter().chain(global_steps);
        (guard.continues || globals().any(|id| continues(&flows[id.0].handler)))
            && steps.all(|step| !step.has_effect && step.calls.is_none() && step.note.element != "raise-error")
    }

    pub fn last_step(&mut self) -> Option<&mut Step> {
        self.flows.last_mut()?.steps.last_mut()
    }

    /// A number that only the step that was added last has.
    pub fn position(&self) -> (usize, usize) {
        (self.flows.len(), self.flows.last().map_or(0, |flow| flow.steps.len()))
    }
}

fn continues(handler: &[Clause]) -> bool {
    handler.iter().any(|clause| matches!(clause, Clause::Own(own) if own.continues))
}

fn globals(handler: &[Clause]) -> impl Iterator<Item = FlowId> {
    handler.iter().filter_map(|clause| if let Clause::Global(id) = clause { Some(*id) } else { None })
}

/// These global handlers, and the global clauses that they name.
fn reached(named: impl Iterator<Item = FlowId>, flows: &[Flow]) -> impl Iterator<Item = FlowId> {
    named.flat_map(|id| globals(&flows[id.0].handler).chain([id]))
}

/// Whether a flow's handler can end an error well.
pub(super) fn catches(flow: &Flow, flows: &[Flow]) -> bool {
    continues(&flow.handler) || reached(globals(&flow.handler), flows).any(|id| continues(&flows[id.0].handler))
}

impl Note {
    pub fn of(element: &Checked<'_>) -> Self {
        let values = element.values.iter().map(|value| {
            (value.name, value.fixed.as_ref().unwrap_or(&value.source).trim().to_owned(), value.span.clone())
        });
        let children = element.children.iter().map(Self::of).collect();
        Self { element: element.name, span: element.span.clone(), values: values.collect(), children }
    }

    /// Empty if the parameter is left out.
    pub fn text(&self, name: &str) -> &str {
        self.values.iter().find(|(known, ..)| *known == name).map_or("", |(_, text, _)| text)
    }

    /// The text of each parameter, nested ones too.
    pub fn texts(&self) -> Vec<&str> {
        self.values.iter().map(|(_, text, _)| text.as_str()).chain(self.children.iter().flat_map(Self::texts)).collect()
    }

    /// Its SQL or SOQL, if it reads by a query.
    pub fn query(&self) -> Option<&str> {
        let parameter = match self.element {
            "db:select" => "sql",
            "salesforce:query" | "salesforce:query-all" => "salesforce-query",
            "sfdc:query" | "sfdc:query-all" | "sfdc:non-paginated-query" => "query",
            _ => return None,
        };
        Some(self.find(&|note| !note.text(parameter).is_empty())?.text(parameter))
    }

    /// The flow and session variables that it sets, each with the script of its new value.
    pub fn variables(&self) -> Vec<(&str, &str)> {
        let is_setter = self.element.ends_with("set-variable") || self.element.ends_with("set-session-variable");
        let own = is_setter.then(|| (self.text("variableName"), self.value()));
        own.into_iter().chain(self.children.iter().flat_map(Self::variables)).collect()
    }

    /// The script of the payload that it sets.
    pub fn payload(&self) -> Option<&str> {
        self.find(&|note| note.element.ends_with("set-payload")).map(Self::value)
    }

    fn value(&self) -> &str {
        self.text("value").max(self.text("script"))
    }

    /// Whether a parameter is a number above zero.
    pub fn is_positive(&self, name: &str) -> bool {
        self.text(name).parse::<u64>().is_ok_and(|number| number > 0)
    }

    /// Where a parameter is written, or else the element.
    pub fn span_of(&self, name: &str) -> &Span {
        self.values.iter().find(|(known, ..)| *known == name).map_or(&self.span, |(.., span)| span)
    }

    /// The first element that passes a test, among this one and all that are nested in it.
    pub fn find(&self, test: &impl Fn(&Self) -> bool) -> Option<&Self> {
        if test(self) { Some(self) } else { self.children.iter().find_map(|child| child.find(test)) }
    }
}
