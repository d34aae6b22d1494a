//! A test suite, and the app's steps as its tests see them.

mod properties;
mod steps;

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use plimsoll_java::Regex;
use plimsoll_model::munit::{ExpectedError, Processor, Suite, Test, TestStep};
use plimsoll_model::{Flow, Step, StepKind};

use super::Builder;
use crate::catalog::munit::{SETTINGS, is_test_element};
use crate::catalog::{Entry, Role};
use crate::check::{Checked, Health};
use crate::munit::{MEL_FUNCTIONS, UnderTest};
use crate::report::{Code, closest, did_you_mean, quote};
use crate::source::Span;
use crate::tree::Element;

/// A suite that is being built.
#[derive(Default)]
pub(super) struct Testing {
    suite: Suite,
    /// The flows that keep their sources.
    sources: Vec<String>,
    is_ignored: bool,
    starts_all_sources: bool,
    /// Whether the flow that is being built loses its source.
    drops_source: bool,
    /// Set within a spy, whose steps must not set it off again.
    is_unwatched: bool,
    /// The names of all watched steps.
    processors: BTreeSet<String>,
    /// What selectors ask for.
    wanted: Vec<(Regex, Span)>,
    /// The attributes that they ask for, and those that watched steps have.
    wanted_attributes: Vec<(String, Span)>,
    attributes: BTreeSet<String>,
    /// For each config, all that it uses.
    needs: HashMap<String, Vec<String>>,
    /// The configs that this flow uses, and that no step has claimed. Those left over are its source's.
    used: Vec<String>,
}

impl Testing {
    /// Notes a reference to a config, by another config or else by the flow that is being built.
    pub fn note_use(&mut self, config: &str, user: Option<&str>) {
        let mut all = self.needs.get(config).cloned().unwrap_or_default();
        all.push(config.into());
        let list = user.map_or(&mut self.used, |user| self.needs.entry(user.into()).or_default());
        list.extend(all);
        if user.is_some() {
            list.sort();
            list.dedup();
        }
    }

    fn end_flow(&mut self) {
        let used = std::mem::take(&mut self.used);
        self.suite.source_configs.extend(used.into_iter().filter(|_| !self.drops_source));
    }
}

impl Builder<'_, '_> {
    /// Takes the suite's settings out of the top-level elements.
    pub(super) fn begin_suite(&mut self, elements: &mut Vec<&Element>, under_test: &UnderTest) {
        let catalog = self.checker.catalog;
        let mut testing = Testing { sources: under_test.sources.clone(), ..Testing::default() };
        testing.suite.mocks_endpoints = catalog.is_mule_3();
        if catalog.is_mule_3()
            && let Err(error) = self.checker.globals.add_functions(MEL_FUNCTIONS)
        {
            self.checker.report.error(Code::InvalidExpression, &Span::named("MUnit's functions"), error.message);
        }
        let mut ports = Vec::new();
        for element in elements.extract_if(.., |it| SETTINGS.contains(&&*catalog.spelling(&it.name))) {
            let Some(entry) = catalog.get(Role::TopLevel, &catalog.spelling(&element.name)) else {
                self.checker.unknown_element(element, "at the top level", &[]);
                continue;
            };
            let config = self.checker.element(element, &entry.spec);
            self.dynamic_port(&config, &mut ports);
            if let Some(list) = config.children.first() {
                testing.suite.parameterizations = self.parameterize(list, under_test.parameterization);
            }
            testing.is_ignored |= config.text("ignore") == Some("true");
            testing.starts_all_sources |= config.text("mock-inbounds") == Some("false");
            testing.suite.mocks_endpoints &= config.text("mock-connectors") != Some("false");
        }
        self.testing = Some(testing);
    }

    pub(super) fn finish_suite(&mut self, flows: &mut [Flow]) -> Option<Suite> {
        self.testing.as_mut()?.end_flow();
        let Testing {
            mut suite, sources, starts_all_sources, processors, wanted, wanted_attributes, attributes, ..
        } = self.testing.take()?;
        for (pattern, span) in wanted {
            if !processors.iter().any(|name| pattern.matches(name).unwrap_or(false)) {
                let advice = did_you_mean(closest(pattern.as_str(), processors.iter().map(String::as_str)));
                let message = format!("the app has no {} step{advice}", quote(pattern.as_str()));
                self.checker.report.warning(Code::SuspectValue, &span, message);
            }
        }
        for (name, span) in wanted_attributes.into_iter().filter(|(name, _)| !attributes.contains(name)) {
            let advice = did_you_mean(closest(&name, attributes.iter().map(String::as_str)));
            let message = format!("no step of the app has {}, so this chooses none{advice}", quote(&name));
            self.checker.report.warning(Code::SuspectValue, &span, message);
        }
        if starts_all_sources {
            let triggered = flows.iter().zip(&self.outline.flows).filter(|(_, outline)| outline.source.is_some());
            let all: Vec<_> = triggered.map(|(flow, _)| flow.name.clone()).collect();
            suite.tests.iter_mut().for_each(|test| test.sources.clone_from(&all));
        }
        for flow in flows.iter_mut().filter(|flow| !sources.contains(&flow.name)) {
            flow.trigger = None;
        }
        Some(suite)
    }

    /// Whether the flow that is being built is under test, and its source is not to start.
    pub(super) fn drops_source(&self) -> bool {
        self.testing.as_ref().is_some_and(|testing| testing.drops_source)
    }

    /// Builds a test or a hook. Gives any other element back.
    pub(super) fn suite_flow<'t>(&mut self, flow: &mut Flow, element: Checked<'t>) -> Option<Checked<'t>> {
        let id = self.current_flow();
        let Some(testing) = &mut self.testing else { return Some(element) };
        testing.end_flow();
        testing.drops_source = !testing.sources.contains(&flow.name);
        match element.name {
            "munit:before-suite" => testing.suite.before_suite.push(id),
            "munit:after-suite" => testing.suite.after_suite.push(id),
            "munit:before-test" => testing.suite.before_test.push(id),
            "munit:after-test" => testing.suite.after_test.push(id),
            "munit:test" => {
                let mut test = self.test_case(element);
                let testing = self.testing.as_mut()?;
                test.is_ignored |= testing.is_ignored;
                testing.suite.tests.push(test);
                return None;
            }
            _ => return Some(element),
        }
        flow.steps = self.steps(&element.steps);
        None
    }

    fn test_case(&mut self, mut element: Checked<'_>) -> Test {
        let catalog = self.checker.catalog;
        // MUnit 1 has no sections, and its mocks must be in place before a source starts.
        let is_mock =
            |step: &&&Element| matches!(&*catalog.spelling(&step.name), "mock:when" | "mock:throw-an" | "mock:spy");
        let steps = std::mem::take(&mut element.steps);
        let (mocks, rest) = steps.split_at(steps.iter().take_while(is_mock).count());
        let mut section = |name: &str, plain: &[&Element]| match element.take_child(name) {
            Some(section) => self.steps(&section.steps),
            None => self.steps(plain),
        };
        let (behavior, execution) = (section("munit:behavior", mocks), section("munit:execution", rest));
        let validation = section("munit:validation", &[]);
        let mut sources = Vec::new();
        for source in element.children.iter().flat_map(|list| &list.children) {
            let name =
                source.text("value").filter(|name| self.find(name, &["flow"], source.span_of("value")).is_some());
            sources.extend(name.map(String::from));
        }
        let tags = element.text("tags").unwrap_or_default().split(',').map(|tag| tag.trim().to_owned()).collect();
        Test {
            flow: self.current_flow(),
            is_ignored: element.text("ignore") == Some("true"),
            tags,
            timeout: Duration::from_millis(element.count("timeOut").unwrap_or_default() as u64),
            sources,
            expected: self.expected_error(element),
            behavior,
            execution,
            validation,
        }
    }

    fn expected_error(&mut self, mut test: Checked<'_>) -> Option<ExpectedError> {
        let written = |name| test.text(name).filter(|text| !text.trim().is_empty()).map(String::from);
        let (description, class) =
            (written("expectedErrorDescription"), written("expectedException").or(written("expectException")));
        let types = written("expectedErrorType").map(|_| self.patterns(&test, "expectedErrorType")).unwrap_or_default();
        let is_condition = test.text("expectException").is_none();
        let condition = test.take_expression("expectException").filter(|_| is_condition);
        let is_any = !types.is_empty() || description.is_some() || class.is_some() || condition.is_some();
        is_any.then_some(ExpectedError { types, description, class, condition })
    }

    pub(super) fn step_under_test(&mut self, element: &Element, entry: &Entry, checked: Checked<'_>) -> Option<Step> {
        let (name, place) = (entry.spec.name, element.span().place());
        let (is_unwatched, used_before) = self.testing.as_ref().map(|it| (it.is_unwatched, it.used.len()))?;
        let step = if checked.health == Health::Sound && is_test_element(name) {
            self.test_step(checked)?
        } else if checked.health == Health::Sound && name.ends_with("filter") {
            // A filter can be a part of another.
            return self.checked_step(element, entry, checked);
        } else {
            let (mut processor, is_sound) = (self.processor(element, &checked), checked.health == Health::Sound);
            if is_unwatched || is_test_element(name) {
                processor.names.clear();
            }
            self.testing.as_mut()?.processors.extend(processor.names.iter().cloned());
            self.testing.as_mut()?.attributes.extend(processor.attributes.iter().map(|(name, ..)| name.clone()));
            let step = if is_test_element(name) { None } else { self.checked_step(element, entry, checked) };
            processor.configs = self.testing.as_mut()?.used.split_off(used_before);
            TestStep::Watched(processor, step.filter(|_| is_sound).map(Box::new))
        };
        Some(Step { element: name, place, kind: StepKind::Test(Box::new(step)) })
    }

    fn processor(&self, element: &Element, checked: &Checked<'_>) -> Processor {
        let catalog = self.checker.catalog;
        let mut names = vec![checked.name.to_owned(), element.name.written.clone()];
        names.extend((!checked.name.contains(':')).then(|| format!("mule:{}", checked.name)));
        if catalog.is_mule_3() && checked.name == "flow-ref" {
            names.extend(["mule:flow", "mule:sub-flow"].map(String::from));
        }
        let labels = element.attributes.iter().filter_map(|attribute| {
            let label = catalog.spelling(&attribute.name).strip_prefix("documentation:")?.to_owned();
            Some((format!("doc:{label}"), attribute.value.as_str().to_owned(), None))
        });
        let parameters = checked.values.iter().map(|value| {
            let expression = value.expression.clone().filter(|_| value.fixed.is_none() && !value.is_deferred);
            (value.name.to_owned(), value.fixed.clone().unwrap_or_else(|| value.source.clone()), expression)
        });
        Processor { names, configs: Vec::new(), attributes: labels.chain(parameters).collect() }
    }
}
