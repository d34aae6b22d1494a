//! Scopes, routers and splitters.

use std::time::Duration;

use plimsoll_model::mule3::{Action, Enrichment, Split, SplitKind, Test};
use plimsoll_model::{
    Async, Expression, Fork, ForkJoin, OutputType, RoundRobin, Step, StepKind, Transacted, Try, UntilSuccessful,
};
use plimsoll_sdk::Value;

use super::steps::step;
use crate::build::Builder;
use crate::catalog::Role;
use crate::check::Checked;
use crate::lint::Scope;
use crate::report::Code;
use crate::tree::{Element, MAX_DEPTH};

const MAX_ASYNC: usize = 1_024;

fn is_splitter(name: &str) -> bool {
    matches!(name, "splitter" | "collection-splitter" | "message-chunk-splitter")
}

fn is_aggregator(name: &str) -> bool {
    matches!(name, "collection-aggregator" | "message-chunk-aggregator")
}

impl Builder<'_, '_> {
    /// A splitter takes the steps after it, up to its aggregator, for its body.
    pub(in crate::build) fn chain(&mut self, elements: &[&Element]) -> Vec<Step> {
        let (catalog, mut steps, mut rest) = (self.checker.catalog, Vec::new(), elements);
        while let Some((first, after)) = rest.split_first() {
            rest = after;
            let Some(entry) =
                catalog.get(Role::Step, &catalog.spelling(&first.name)).filter(|it| is_splitter(it.spec.name))
            else {
                steps.extend(self.step(first));
                continue;
            };
            if self.outline.scopes.len() > MAX_DEPTH {
                self.checker.report.error(
                    Code::Limit,
                    first.span(),
                    format_args!("more than {MAX_DEPTH} splitters are nested"),
                );
                break;
            }
            let mut open = 1;
            let end = after.iter().position(|element| {
                let name = catalog.spelling(&element.name);
                open += i32::from(is_splitter(&name)) - i32::from(is_aggregator(&name));
                open == 0
            });
            let mut splitter = self.checker.element(first, &entry.spec);
            let body = self.steps_within(Scope::Loop, &after[..end.unwrap_or(after.len())]);
            let is_in_chunks = splitter.name == "message-chunk-splitter";
            let wanted = if is_in_chunks { "message-chunk-aggregator" } else { "collection-aggregator" };
            if let Some((end, aggregator)) = end.zip(catalog.get(Role::Step, wanted)) {
                if catalog.spelling(&after[end].name) != wanted {
                    let message = format!("the aggregator of a <{}> must be a <{wanted}>", splitter.name);
                    self.checker.report.error(Code::Unsupported, after[end].span(), message);
                }
                self.checker.element(after[end], &aggregator.spec);
            }
            rest = end.map_or(&[], |end| &after[end + 1..]);
            let is_aggregated = end.is_some();
            let kind = match is_in_chunks.then(|| self.positive(&splitter, "messageSize")) {
                Some(size) => SplitKind::Chunks { size: size.unwrap_or(1), is_aggregated },
                None => SplitKind::Splitter { is_aggregated },
            };
            let split = Split { collection: splitter.take_expression("expression"), kind, steps: body };
            steps.push(step(&splitter, StepKind::Mule3(Action::Split(split))));
        }
        steps
    }

    pub(super) fn router(&mut self, mut element: Checked<'_>) -> Option<StepKind> {
        Some(match element.name {
            "processor-chain" => StepKind::Mule3(Action::Chain(self.steps(&element.steps))),
            "foreach" => StepKind::Mule3(Action::Split(Split {
                steps: self.steps_within(Scope::Loop, &element.steps),
                collection: element.take_expression("collection"),
                kind: SplitKind::Foreach {
                    batch_size: element.count("batchSize")?,
                    counter: element.text("counterVariableName")?.into(),
                    root_message: element.text("rootMessageVariableName")?.into(),
                },
            })),
            "enricher" => self.enricher(element),
            "async" | "wire-tap" => StepKind::Async(Async {
                steps: self.steps_within(Scope::Detached, &element.steps).into(),
                max_concurrency: MAX_ASYNC,
            }),
            "scatter-gather" | "all" => StepKind::ForkJoin(ForkJoin {
                fork: Fork::Routes(self.routes(&element).into_iter().map(Into::into).collect()),
                gives_list: true,
                max_concurrency: if element.name == "all" { 1 } else { usize::MAX },
                timeout: element
                    .count("timeout")
                    .filter(|millis| *millis > 0)
                    .map(|millis| Duration::from_millis(millis as u64)),
                target: None,
            }),
            "first-successful" => StepKind::FirstSuccessful(self.routes(&element)),
            "round-robin" => StepKind::RoundRobin(RoundRobin { routes: self.routes(&element), turns: 0.into() }),
            "until-successful" => self.retries(element)?,
            "transactional" => StepKind::Try(Try {
                steps: self.steps(&element.steps),
                handler: self.strategy_of(&mut element, None),
                transaction: match element.text("action")? {
                    "ALWAYS_BEGIN" => Transacted::AlwaysBegin,
                    "BEGIN_OR_JOIN" => Transacted::BeginOrJoin,
                    _ => Transacted::Indifferent,
                },
            }),
            _ => {
                let message = "an aggregator is supported only after a splitter in the same list of steps";
                self.checker.report.error(Code::Unsupported, &element.span, message);
                return None;
            }
        })
    }

    fn routes(&mut self, router: &Checked<'_>) -> Vec<Vec<Step>> {
        router.steps.chunks(1).map(|route| self.steps(route)).collect()
    }

    fn enricher(&mut self, mut element: Checked<'_>) -> StepKind {
        let (steps, mut enrichments) = (self.steps(&element.steps), Vec::new());
        let children = std::mem::take(&mut element.children);
        for mut part in [element].into_iter().chain(children) {
            let target = part
                .code("target")
                .filter(|target| !target.is_blank())
                .and_then(|target| self.checker.destination(target));
            enrichments.extend(
                part.take_expression("source").zip(target).map(|(source, target)| Enrichment { source, target }),
            );
        }
        StepKind::Mule3(Action::Enrich { steps, enrichments })
    }

    fn retries(&mut self, mut element: Checked<'_>) -> Option<StepKind> {
        let mut steps = self.steps(&element.steps);
        if let Some(failure) = element.take_expression("failureExpression") {
            let test = Test::Not(Box::new(Test::Expression(failure, false)));
            steps.push(step(&element, StepKind::Mule3(Action::Filter { test, on_unaccepted: None, throws: true })));
        }
        let seconds = element.count("secondsBetweenRetries").unwrap_or(60);
        let millis = element.count("millisBetweenRetries").unwrap_or(seconds.saturating_mul(1000));
        let pause = Expression::Literal(Value::from(millis as u64).into());
        let mut scope = StepKind::UntilSuccessful(UntilSuccessful {
            steps,
            max_retries: element.take_expression("maxRetries")?,
            pause,
        });
        if element.text("synchronous") != Some("true") {
            scope = StepKind::Mule3(Action::Enrich { steps: vec![step(&element, scope)], enrichments: Vec::new() });
        }
        let acknowledgement = element
            .take_expression("ackExpression")
            .map(|value| StepKind::SetPayload { value, output: OutputType::default() });
        Some(StepKind::Mule3(Action::Chain(
            [scope].into_iter().chain(acknowledgement).map(|kind| step(&element, kind)).collect(),
        )))
    }
}
