//! The steps of a flow.

use plimsoll_mel::Language;
use plimsoll_model::mule3::Action;
use plimsoll_model::{Expression, FlowId, Invocation, Level, OutputType, Step, StepKind, Target, Transform};
use plimsoll_sdk::runtime::{Builder as Build, EmitNew};
use plimsoll_sdk::{Effect, MediaType, formats};

use super::Builder;
use super::configs::Constructed;
use super::mule3::step;
use crate::catalog::{Entry, Role};
use crate::check::{Checked, Health};
use crate::lint::Scope;
use crate::report::Code;
use crate::tree::Element;

impl Builder<'_, '_> {
    pub(super) fn steps(&mut self, elements: &[&Element]) -> Vec<Step> {
        if self.checker.catalog.is_mule_3() {
            return self.chain(elements);
        }
        elements.iter().filter_map(|element| self.step(element)).collect()
    }

    pub(super) fn steps_within(&mut self, scope: Scope, elements: &[&Element]) -> Vec<Step> {
        self.outline.scopes.push(scope);
        let steps = self.steps(elements);
        self.outline.scopes.pop();
        steps
    }

    pub(super) fn step(&mut self, element: &Element) -> Option<Step> {
        let catalog = self.checker.catalog;
        let Some(entry) = catalog.get(Role::Step, &catalog.spelling(&element.name)) else {
            self.unknown_step(element, &[Role::Step]);
            return None;
        };
        let checked = self.checker.element(element, &entry.spec);
        match self.testing {
            Some(_) => self.step_under_test(element, entry, checked),
            None => self.checked_step(element, entry, checked),
        }
    }

    pub(super) fn checked_step(&mut self, element: &Element, entry: &Entry, mut checked: Checked<'_>) -> Option<Step> {
        let catalog = self.checker.catalog;
        self.outline.add_step(&checked);
        let kind = match &entry.builder {
            Some(Build::Operation(build)) => {
                let is_mule_3 = catalog.is_mule_3();
                let destination = if is_mule_3 { self.prepare_operation(&mut checked, &entry.spec) } else { None };
                let target = if entry.spec.has_result && !is_mule_3 { target(&mut checked) } else { None };
                let output = self.payload_type(&checked, entry.spec.has_output_type);
                let error_mappings = self.error_mappings(&mut checked);
                let Constructed { built: operation, arguments, inherited } = self.construct(&mut checked, &**build)?;
                self.outline.last_step()?.has_effect = operation.effect() != Effect::Read;
                let incidental =
                    (0..).zip(checked.incidental_arguments()).filter_map(|(index, is)| is.then_some(index)).collect();
                let signature = checked.signature();
                self.last_call = Some(format!("{} {:08x}", entry.spec.name, signature >> 32));
                let call = StepKind::Invoke(Invocation {
                    operation,
                    arguments,
                    inherited,
                    signature,
                    incidental,
                    error_mappings,
                    output,
                    target,
                });
                match destination {
                    Some(target) => StepKind::Mule3(Action::Divert { steps: vec![step(&checked, call)], target }),
                    None => call,
                }
            }
            _ if catalog.is_mule_3() => self.mule_3_step(checked)?,
            _ => self.core_step(checked)?,
        };
        Some(Step { element: entry.spec.name, place: element.span().place(), kind })
    }

    /// Reports an element that is no step. `roles` are those that an element could have in its place.
    pub(super) fn unknown_step(&mut self, element: &Element, roles: &[Role]) {
        let catalog = self.checker.catalog;
        let name = catalog.spelling(&element.name);
        if catalog.get(Role::Source, &name).is_some() {
            let message = format!("<{}> is a source, so it must be the first element of a <flow>", element.name);
            return self.checker.report.error(Code::MisplacedElement, element.span(), message);
        }
        let expected: Vec<_> = roles.iter().flat_map(|role| catalog.names(*role)).collect();
        self.checker.unknown_element(element, "among a flow's steps", &expected);
    }

    /// Each arm looks at all of its element's parts before it gives up, so that all problems are reported.
    pub(super) fn core_step(&mut self, mut element: Checked<'_>) -> Option<StepKind> {
        Some(match element.name {
            "logger" => StepKind::Log {
                level: match element.text("level") {
                    Some("TRACE") => Level::Trace,
                    Some("DEBUG") => Level::Debug,
                    Some("WARN") => Level::Warn,
                    Some("ERROR") => Level::Error,
                    _ => Level::Info,
                },
                category: element.text("category").map(String::from),
                message: match element.text("message") {
                    Some("") => None,
                    _ => element.take_expression("message"),
                },
            },
            "set-payload" => StepKind::SetPayload {
                output: self.output_type(&element, "mimeType", "encoding"),
                value: element.take_expression("value")?,
            },
            "set-variable" => StepKind::SetVariable {
                output: self.output_type(&element, "mimeType", "encoding"),
                name: self.variable_name(&mut element)?,
                value: element.take_expression("value")?,
            },
            "remove-variable" => StepKind::RemoveVariable { name: self.variable_name(&mut element)? },
            "ee:transform" => StepKind::Transform(self.transform(element)),
            "flow-ref" => self.flow_ref(element)?,
            "raise-error" => self.raise_error(element)?,
            "parse-template" => self.parse_template(element)?,
            "vm:publish" | "vm:publish-consume" | "vm:consume" => self.queue_step(element)?,
            EmitNew::ELEMENT => {
                self.misplaced_emit_new(&element.span);
                return None;
            }
            "batch:job" => self.batch_job(element, Vec::new())?,
            "scripting:execute" => StepKind::Mule3(Action::Script {
                script: self.checker.code(element.code("code")?, Language::Groovy)?,
                parameters: element.take_expression("parameters").map(|all| (None, all)).into_iter().collect(),
                target: target(&mut element),
            }),
            _ => self.scope(element)?,
        })
    }

    fn flow_ref(&mut self, mut element: Checked<'_>) -> Option<StepKind> {
        let target = target(&mut element);
        self.last_call = Some(format!("flow-ref {}", element.value("name")?.source.trim()));
        if element.value("name")?.fixed.is_none() {
            return Some(StepKind::DynamicFlowRef { name: element.take_expression("name")?, target });
        }
        let flow = FlowId(self.find(element.text("name")?, &["flow", "sub-flow"], element.span_of("name"))?);
        self.outline.last_step()?.calls = Some(flow);
        Some(StepKind::FlowRef { flow, target })
    }

    fn variable_name(&mut self, element: &mut Checked<'_>) -> Option<Expression> {
        if element.text("variableName") == Some("") {
            self.checker.report.error(Code::InvalidValue, element.span_of("variableName"), "`variableName` is empty");
        }
        element.take_expression("variableName")
    }

    fn parse_template(&mut self, mut element: Checked<'_>) -> Option<StepKind> {
        let (mut output, target) = (self.payload_type(&element, true), target(&mut element));
        let (code, problem) = match (element.value("content").is_some(), element.value("location").is_some()) {
            (true, false) => {
                return Some(StepKind::ParseTemplate { template: element.take_expression("content")?, output, target });
            }
            (false, true) => {
                let template = self.checker.template_resource(&element, output.encoding.as_deref())?;
                let by_extension = || MediaType::for_extension(element.text("location")?.rsplit_once('.')?.1);
                output.media_type = output.media_type.or_else(by_extension);
                return Some(StepKind::ParseTemplate { template, output, target });
            }
            (true, true) => (Code::RepeatedParameter, "has both `content` and a `location`"),
            (false, false) => (Code::MissingParameter, "needs `content` or a `location`"),
        };
        self.checker.report.error(code, &element.span, format_args!("<parse-template> {problem}"));
        None
    }

    fn transform(&mut self, element: Checked<'_>) -> Transform {
        let mut transform = Transform::default();
        for mut part in element.children.into_iter().flat_map(|group| group.children) {
            let script = self.transform_script(&mut part);
            match part.name {
                "ee:set-payload" => transform.payload = script,
                "ee:set-attributes" => transform.attributes = script,
                _ => transform.variables.extend(part.text("variableName").map(Into::into).zip(script)),
            }
        }
        transform
    }

    fn transform_script(&mut self, part: &mut Checked<'_>) -> Option<Expression> {
        let (code, problem) = match (part.value("script").is_some(), part.value("resource").is_some()) {
            (true, false) => return part.take_expression("script"),
            (false, true) => return self.checker.script_resource(part),
            (true, true) => (Code::RepeatedParameter, "has both a script and a `resource`"),
            (false, false) if part.health == Health::Broken => return None,
            (false, false) => (Code::MissingParameter, "needs a script between its tags, or a `resource`"),
        };
        self.checker.report.error(code, &part.span, format_args!("<{}> {problem}", part.name));
        None
    }

    /// `outputMimeType` and `outputEncoding`, if the element's spec has them.
    pub(super) fn payload_type(&mut self, element: &Checked<'_>, has_output_type: bool) -> OutputType {
        match has_output_type {
            true => self.output_type(element, "outputMimeType", "outputEncoding"),
            false => OutputType::default(),
        }
    }

    pub(super) fn output_type(&mut self, element: &Checked<'_>, media_type: &str, encoding: &str) -> OutputType {
        let written = |text: &&str| !text.trim().is_empty();
        let mut output = OutputType::default();
        if let Some(text) = element.text(media_type).filter(written) {
            let parsed = text.parse::<MediaType>().map_err(|error| error.to_string());
            let readable = parsed.and_then(|parsed| self.checker.readable(parsed, element.span_of(media_type)));
            output.media_type = self.parse(element, media_type, |_| readable);
        }
        if element.text(encoding).filter(written).is_some() {
            let check = |name: &str| formats::check_reader(&MediaType::TEXT.with_parameter("charset", name));
            let parse = |name: &str| check(name).map(|()| name.into()).map_err(|error| error.to_string());
            output.encoding = self.parse(element, encoding, parse);
        }
        output
    }

    /// Reads a parameter that has a syntax of its own, and reports the parser's complaint.
    pub(super) fn parse<T>(
        &mut self,
        element: &Checked<'_>,
        name: &str,
        parse: impl FnOnce(&str) -> Result<T, String>,
    ) -> Option<T> {
        let report = |problem| {
            self.checker.report.error(
                Code::InvalidValue,
                element.span_of(name),
                format_args!("invalid `{name}`: {problem}"),
            );
        };
        parse(element.text(name)?.trim()).map_err(report).ok()
    }
}

/// As in Mule, a blank `target` is none.
pub(super) fn target(element: &mut Checked<'_>) -> Option<Target> {
    let value = element.take_expression("targetValue")?;
    let variable = element.text("target").filter(|name| !name.trim().is_empty())?.into();
    Some(Target { variable, value })
}
