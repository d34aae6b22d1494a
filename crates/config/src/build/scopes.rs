//! Scopes and routers.

use std::sync::Arc;
use std::time::Duration;

use plimsoll_model::{
    Async, Cached, Foreach, Fork, ForkJoin, RoundRobin, Route, Step, StepKind, Transacted, Try, UntilSuccessful,
};
use plimsoll_sdk::Settings;
use plimsoll_sdk::runtime::{Builder as Build, Cache};

use super::Builder;
use super::steps::target;
use crate::catalog::{CACHING_STRATEGY, Role};
use crate::check::Checked;
use crate::lint::Scope;
use crate::report::Code;

impl Builder<'_, '_> {
    /// Each arm builds its steps before it can give up, so that all problems are reported.
    pub(super) fn scope(&mut self, mut element: Checked<'_>) -> Option<StepKind> {
        Some(match element.name {
            "choice" => self.choice(element),
            "foreach" => StepKind::Foreach(Foreach {
                steps: self.steps_within(Scope::Loop, &element.steps),
                refuses_map: element.value("collection")?.source == "#[payload]" && !self.checker.predates_mule_4_5,
                collection: element.take_expression("collection")?,
                batch_size: element.count("batchSize")?.max(1),
                counter: element.text("counterVariableName")?.into(),
                root_message: element.text("rootMessageVariableName")?.into(),
            }),
            "try" => {
                let first = self.outline.position().1;
                let steps = self.steps(&element.steps);
                let body = first..self.outline.position().1;
                let handler = self.handler_of(&mut element);
                self.outline.guard(body, &handler, &element.span);
                StepKind::Try(Try { steps, handler, transaction: transacted(&element) })
            }
            "until-successful" => StepKind::UntilSuccessful(UntilSuccessful {
                steps: self.steps(&element.steps),
                max_retries: element.take_expression("maxRetries")?,
                pause: element.take_expression("millisBetweenRetries")?,
            }),
            "async" => StepKind::Async(Async {
                steps: self.steps_within(Scope::Detached, &element.steps).into(),
                max_concurrency: self.max_concurrency(&element)?,
            }),
            "scatter-gather" => {
                let routes = element
                    .children
                    .iter()
                    .filter(|child| child.name == "route")
                    .map(|route| self.steps(&route.steps).into())
                    .collect();
                self.fork_join(element, Fork::Routes(routes))
            }
            "parallel-foreach" => {
                let steps = self.steps_within(Scope::Loop, &element.steps).into();
                let collection = element.take_expression("collection")?;
                self.fork_join(element, Fork::Elements { collection, steps })
            }
            "first-successful" => StepKind::FirstSuccessful(self.alternatives(&element)),
            "round-robin" => StepKind::RoundRobin(RoundRobin { routes: self.alternatives(&element), turns: 0.into() }),
            "ee:cache" => StepKind::Cached(Cached {
                steps: self.steps(&element.steps),
                cache: self.cache(&mut element, "cachingStrategy-ref")?,
                filter: element.take_expression("filterExpression"),
            }),
            "validation:all" | "validation:any" => {
                StepKind::Validate { checks: self.steps(&element.steps), needs_all: element.name == "validation:all" }
            }
            other => unreachable!("the catalog has a core step `{other}` that nothing builds"),
        })
    }

    pub(super) fn max_concurrency(&mut self, element: &Checked<'_>) -> Option<usize> {
        let limit = element.count("maxConcurrency");
        if limit == Some(0) {
            let span = element.span_of("maxConcurrency");
            self.checker.report.error(Code::InvalidValue, span, "`maxConcurrency` must be at least 1");
        }
        limit
    }

    fn fork_join(&mut self, mut element: Checked<'_>, fork: Fork) -> StepKind {
        let timeout = element.count("timeout").filter(|millis| *millis > 0);
        StepKind::ForkJoin(ForkJoin {
            gives_list: element.name == "parallel-foreach" || element.take_child("collect-list").is_some(),
            fork,
            max_concurrency: self.max_concurrency(&element).unwrap_or(usize::MAX),
            timeout: timeout.map(|millis| Duration::from_millis(millis as u64)),
            target: target(&mut element),
        })
    }

    /// The steps of each of an element's children, of which an event takes one.
    fn alternatives(&mut self, element: &Checked<'_>) -> Vec<Vec<Step>> {
        let choice = self.outline.position();
        let routes = element.children.iter().enumerate();
        routes.map(|(route, branch)| self.steps_within(Scope::Route { choice, route }, &branch.steps)).collect()
    }

    fn choice(&mut self, element: Checked<'_>) -> StepKind {
        let (mut routes, mut otherwise) = (Vec::new(), Vec::new());
        for (steps, mut branch) in self.alternatives(&element).into_iter().zip(element.children) {
            match branch.take_expression("expression") {
                Some(condition) => routes.push(Route { condition, steps }),
                None if branch.name == "otherwise" => otherwise = steps,
                None => {}
            }
        }
        StepKind::Choice { routes, otherwise }
    }

    /// The cache that a parameter refers to, or else a new one with the defaults.
    pub(super) fn cache(&mut self, element: &mut Checked<'_>, reference: &str) -> Option<Arc<dyn Cache>> {
        self.link(element, &mut Vec::new());
        if let Some(value) = element.value(reference) {
            return value.config.clone()?.cache();
        }
        let strategy = self.checker.catalog.get(Role::TopLevel, CACHING_STRATEGY);
        let Some(Build::Config(build)) = strategy.and_then(|entry| entry.builder.as_ref()) else {
            let message = format!("<{}> needs the object store connector", element.name);
            self.checker.report.error(Code::Unsupported, &element.span, message);
            return None;
        };
        let environment = self.checker.environment.clone();
        build(&Settings::new(CACHING_STRATEGY, element.span.place(), Vec::new(), Vec::new(), environment)).ok()?.cache()
    }
}

pub(super) fn transacted(element: &Checked<'_>) -> Transacted {
    match element.text("transactionalAction") {
        Some("ALWAYS_BEGIN") => Transacted::AlwaysBegin,
        Some("BEGIN_OR_JOIN") => Transacted::BeginOrJoin,
        _ => Transacted::Indifferent,
    }
}
