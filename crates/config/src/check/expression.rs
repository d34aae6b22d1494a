//! Finding and compiling the `#[...]` in a value.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use encoding_rs::{Encoding, UTF_8};
use plimsoll_dataweave::{CompileOptions, Host, Modules, Script, expression_length};
use plimsoll_model::{Expression, Input, Located, LocatedScript, TemplatePart};
use plimsoll_sdk::jiff::Timestamp;
use plimsoll_sdk::value::{self, Object};
use plimsoll_sdk::{Environment, Kind, MediaType, Parameter, Payload, Value, formats};

use super::{Checked, Checker, Health};
use crate::catalog::Syntax;
use crate::munit::WithLibrary;
use crate::properties::Properties;
use crate::report::Code;
use crate::source::{Quoting, SourceFile, Span, Text, read_bytes};

pub(super) enum Piece {
    Text(String),
    Script(Text),
}

/// Splits a value into plain text and scripts. Two pieces of text are never side by side.
pub(super) fn pieces(text: &Text, syntax: Syntax) -> Result<Vec<Piece>, (Span, &'static str)> {
    let trimmed = text.trimmed();
    let whole = trimmed.as_str();
    if let Some(inside) = whole.strip_prefix("#[").and_then(|rest| rest.strip_suffix(']'))
        // Where no end is found, the compiler can say what is left open.
        && expression_length(&whole[2..]).is_none_or(|length| length == inside.len())
    {
        return Ok(vec![script(&trimmed, 2..whole.len() - 1)?]);
    }
    if syntax == Syntax::Script && !whole.starts_with("#[") {
        return Ok(vec![Piece::Script(trimmed)]);
    }
    let source = text.as_str();
    if !whole.starts_with("#[") && !source.split_once("#[").is_some_and(|(_, rest)| rest.contains(']')) {
        return Ok(vec![Piece::Text(source.into())]);
    }

    let (mut pieces, mut plain, mut at) = (Vec::new(), String::new(), 0);
    while let Some(hash) = source[at..].find('#').map(|found| at + found) {
        let before = &source[at..hash];
        at = hash + 1;
        // As in Mule, `\#` is a plain `#` anywhere in a template.
        if before.ends_with('\\') || !source[at..].starts_with('[') {
            plain.extend([before.strip_suffix('\\').unwrap_or(before), "#"]);
            continue;
        }
        plain.push_str(before);
        pieces.extend((!plain.is_empty()).then(|| Piece::Text(std::mem::take(&mut plain))));
        let unclosed = || (text.span_of(hash..hash + 2), r"this `#[` has no `]`; for plain text, write `\#[`");
        let end = hash + 2 + expression_length(&source[hash + 2..]).ok_or_else(unclosed)?;
        pieces.push(script(text, hash + 2..end)?);
        at = end + 1;
    }
    plain.push_str(&source[at..]);
    pieces.extend((!plain.is_empty()).then_some(Piece::Text(plain)));
    Ok(pieces)
}

/// The inside of one `#[...]`, which may name its language.
fn script(text: &Text, inside: std::ops::Range<usize>) -> Result<Piece, (Span, &'static str)> {
    let source = &text.as_str()[inside.clone()];
    let whole = || text.span_of(inside.start - 2..inside.end + 1);
    if source.starts_with("mel:") {
        return Err((whole(), "MEL is not supported"));
    }
    if source.trim().is_empty() {
        return Err((whole(), "this expression is empty"));
    }
    let skipped = if source.starts_with("dw:") && !source.starts_with("dw::") { "dw:".len() } else { 0 };
    Ok(Piece::Script(text.slice(inside.start + skipped..inside.end)))
}

impl Checker<'_> {
    pub(super) fn pieces(&self, text: &Text, syntax: Syntax) -> Result<Vec<Piece>, (Span, &'static str)> {
        if self.catalog.is_mule_3() { super::mule3::pieces(text, syntax) } else { pieces(text, syntax) }
    }

    /// Compiles a value that is evaluated for each event.
    pub(super) fn compile(
        &mut self,
        pieces: &[Piece],
        parameter: &Parameter,
        text: &Text,
    ) -> Result<Expression, Health> {
        if self.catalog.is_mule_3() {
            return self.compile_mel(pieces, parameter, text);
        }
        let parts: Vec<_> = (pieces.iter())
            .map(|piece| match piece {
                Piece::Text(text) => Ok(TemplatePart::Text(text.clone())),
                Piece::Script(source) => self.script(source, parameter, text).map(TemplatePart::Script),
            })
            .collect();
        let parts = parts.into_iter().collect::<Result<Vec<_>, _>>()?;
        Ok(match parts.as_slice() {
            [TemplatePart::Script(script)] => Expression::Script(script.clone()),
            _ => Expression::Template(parts),
        })
    }

    /// Compiles a script that has no `#[...]` around it.
    pub fn bare_expression(&mut self, source: &Text, parameter: &Parameter) -> Option<Expression> {
        self.compile(&[Piece::Script(source.clone())], parameter, source).ok()
    }

    /// Compiles the script in the file that an element's `resource` names.
    pub fn script_resource(&mut self, element: &Checked<'_>) -> Option<Expression> {
        let source = self.code_resource(element, "resource")?;
        self.script(&source, &Parameter::new("resource", Kind::Text, ""), &source).ok().map(Expression::Script)
    }

    /// The script in the file that a parameter names.
    pub fn code_resource(&mut self, element: &Checked<'_>, parameter: &str) -> Option<Text> {
        let source = self.resource_text(element, parameter, UTF_8)?;
        Some(self.properties.substitute_defined(&source))
    }

    /// Compiles the template in the file that an element's `location` names.
    pub fn template_resource(&mut self, element: &Checked<'_>, encoding: Option<&str>) -> Option<Expression> {
        let encoding = encoding.and_then(|name| Encoding::for_label(name.as_bytes())).unwrap_or(UTF_8);
        let text = self.resource_text(element, "location", encoding)?;
        let parameter = Parameter::new("location", Kind::Text, "");
        let pieces = (self.pieces(&text, Syntax::Template))
            .map_err(|(span, problem)| self.invalid_expression(&parameter, &text, &span, problem));
        self.compile(&pieces.ok()?, &parameter, &text).ok()
    }

    fn resource_text(&mut self, element: &Checked<'_>, name: &str, encoding: &'static Encoding) -> Option<Text> {
        let path = self.resource(element, name)?;
        let unreadable = |problem| format!("{} {problem}", path.display());
        let bytes = read_bytes(&path)
            .map_err(|problem| self.report.error(Code::UnreadableFile, element.span_of(name), unreadable(problem)))
            .ok()?;
        let file = SourceFile::decode(&path, &bytes, encoding, Quoting::Allowed);
        self.report.warn_if_undecodable(&file, encoding.name());
        Some(Text::of_file(&file))
    }

    fn script(&mut self, source: &Text, parameter: &Parameter, text: &Text) -> Result<Arc<LocatedScript>, Health> {
        let inputs = if parameter.deferred { &Input::NAMES } else { &Input::NAMES[..Input::COMMON] };
        let modules = WithLibrary { own: &Resources(&self.environment), is_under_test: self.catalog.has_tests() };
        let options = CompileOptions { inputs, modules: &modules };
        let script = Script::compile(source.as_str(), &options).map_err(|errors| {
            for error in errors {
                self.invalid_expression(parameter, text, &source.span_of(error.span), &error.message);
            }
            Health::Broken
        })?;
        self.note_needs(&script, source);
        Ok(located(script, source, parameter.keeps_documents))
    }

    pub(super) fn note_needs(&mut self, script: &Script, source: &Text) {
        self.may_block |= script.may_block();
        for (path, place) in script.missing_schemas() {
            self.resource_named(path, &source.span_of(place));
        }
    }

    /// A media type whose reader will take it, with the text of the flat file schema that it names.
    pub fn readable(&mut self, media_type: MediaType, span: &Span) -> Result<MediaType, String> {
        let Some(path) = formats::schema_path(&media_type) else {
            return formats::check_reader(&media_type).map(|()| media_type).map_err(|error| error.to_string());
        };
        let read = |file: PathBuf| read_bytes(&file).map_err(|problem| format!("{} {problem}", file.display()));
        let schema = self.resource_named(path, span).map(read).transpose()?;
        let schema = schema.as_ref().map(|bytes| UTF_8.decode(bytes).0);
        let flat = formats::with_schema(&media_type, schema.as_deref(), self.catalog.is_mule_3());
        // One that is missing has been reported.
        if schema.is_some() { self.readable(flat, span) } else { Ok(flat) }
    }

    /// Evaluates a value that is fixed when the app loads.
    pub(super) fn evaluate(&mut self, pieces: &[Piece], parameter: &Parameter, text: &Text) -> Result<String, Health> {
        if self.catalog.is_mule_3() {
            let message =
                format!("`{}` is fixed when the app loads, so an expression is not supported", parameter.name);
            self.report.error(Code::ExpressionNotAllowed, text.span(), message);
            return Err(Health::Broken);
        }
        let evaluate = |piece: &Piece| match piece {
            Piece::Text(text) => Ok(text.clone()),
            Piece::Script(source) => self.evaluate_script(source, parameter, text),
        };
        pieces.iter().map(evaluate).collect()
    }

    fn evaluate_script(&mut self, source: &Text, parameter: &Parameter, text: &Text) -> Result<String, Health> {
        let located = self.script(source, parameter, text)?;
        let app_slot = Input::App as usize;
        if let Some(slot) = (0..Input::NAMES.len()).find(|&slot| slot != app_slot && located.script.reads(slot)) {
            let (name, input) = (parameter.name, Input::NAMES[slot]);
            let message =
                format!("`{name}` is fixed when the app loads, so an expression that reads `{input}` is not supported");
            self.report.error(Code::ExpressionNotAllowed, text.span(), message);
            return Err(Health::Broken);
        }
        let mut inputs = vec![Payload::default(); Input::NAMES.len()];
        inputs[app_slot] = Value::from(Object::from_iter([("name", Value::from(self.app_name))])).into();
        let host = LoadTime {
            environment: &self.environment,
            properties: RefCell::new(&mut self.properties),
            undefined: RefCell::default(),
        };
        let result = located.script.run(&inputs, &host).map_err(|error| (source.span_of(error.span), error.message));
        let result = result.and_then(|payload| match payload.as_value().is_some_and(|value| value.plain().is_null()) {
            true => Err((source.span().clone(), "this expression gives null".into())),
            false => formats::to_text(&payload).map_err(|error| (source.span().clone(), error.to_string())),
        });
        // A script may ask for a property that is not there, and do without it.
        match (result, host.undefined.into_inner()) {
            (Ok(value), _) => Ok(value.into()),
            (Err(_), Some(key)) => {
                self.properties.report_undefined(&key, text.span(), self.report);
                Err(Health::Unsure)
            }
            (Err((span, message)), None) => Err(self.invalid_expression(parameter, text, &span, &message)),
        }
    }

    pub(super) fn invalid_expression(
        &mut self,
        parameter: &Parameter,
        text: &Text,
        span: &Span,
        problem: &str,
    ) -> Health {
        if parameter.secret {
            let message = format!(
                r"`{}` holds a `#[` that is not a valid expression; for plain text, write `\#[`",
                parameter.name
            );
            self.report.error(Code::InvalidExpression, text.span(), message);
        } else if self.report.secrets.is_filled_in_at(span) {
            // The compiler's words would quote pieces of the value.
            let message = "this secret's value is not valid DataWeave here; read it with `p('KEY')`";
            self.report.error(Code::InvalidExpression, span, message);
        } else {
            self.report.error(Code::InvalidExpression, span, problem);
        }
        Health::Broken
    }
}

pub(super) fn located<S>(script: S, source: &Text, keeps_documents: bool) -> Arc<Located<S>> {
    let (place, anchors) = (source.span_of(0..0).place(), source.anchors());
    Arc::new(Located { script, source: source.as_str().into(), place, anchors, keeps_documents })
}

/// The `.dwl` modules and flat file schemas among the app's resources.
pub(super) struct Resources<'a>(pub &'a Environment);

impl Modules for Resources<'_> {
    fn source(&self, path: &str) -> Option<String> {
        Some(UTF_8.decode(&read_bytes(&self.0.resource(path)?).ok()?).0.into_owned())
    }
}

/// What a script can reach while the app loads.
struct LoadTime<'a> {
    environment: &'a Environment,
    properties: RefCell<&'a mut Properties>,
    /// The last property that it asked for in vain.
    undefined: RefCell<Option<String>>,
}

impl Host for LoadTime<'_> {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn time_zone(&self) -> value::TimeZone {
        self.environment.time_zone.clone().into()
    }

    fn property(&self, name: &str) -> Option<value::Text> {
        let value = self.properties.borrow_mut().get(name);
        if value.is_none() {
            self.undefined.replace(Some(name.into()));
        }
        value.map(Into::into)
    }

    fn resource(&self, url: &str) -> std::io::Result<value::Bytes> {
        let path = url.strip_prefix("classpath://").and_then(|name| self.environment.resource(name));
        let bytes = read_bytes(&path.ok_or(std::io::ErrorKind::NotFound)?);
        bytes.map(Into::into).map_err(std::io::Error::other)
    }

    fn sleep(&self, _duration: Duration) {}
}
