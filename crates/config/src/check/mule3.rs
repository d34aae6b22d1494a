//! Compiling the scripts of a Mule 3 app, and Groovy.

use std::sync::Arc;

use plimsoll_dataweave::{CompileOptions, Script as Weave};
use plimsoll_mel::{CompileError, Language, Scope, Script, expression_length};
use plimsoll_model::mule3::Destination;
use plimsoll_model::{Expression, Located, LocatedMel, Mule3Input};
use plimsoll_sdk::value::Text as Name;
use plimsoll_sdk::{Kind, Parameter, Value};

use super::expression::{Piece, Resources, located};
use super::{Checked, Checker, Health};
use crate::catalog::Syntax;
use crate::source::{Span, Text};

/// Splits a value into plain text and MEL.
pub(super) fn pieces(text: &Text, syntax: Syntax) -> Result<Vec<Piece>, (Span, &'static str)> {
    let trimmed = text.trimmed();
    if syntax == Syntax::Script && !trimmed.is_blank() && !trimmed.as_str().starts_with("#[") {
        return Ok(vec![Piece::Script(trimmed)]);
    }
    let is_one =
        |whole: &str| whole.strip_prefix("#[").and_then(expression_length) == Some(whole.len().wrapping_sub(3));
    let text = if is_one(trimmed.as_str()) { &trimmed } else { text };
    let (source, mut pieces, mut at) = (text.as_str(), Vec::new(), 0);
    while let Some(start) = source[at..].find("#[").map(|found| at + found) {
        pieces.extend((start > at).then(|| Piece::Text(source[at..start].into())));
        let length = expression_length(&source[start + 2..])
            .ok_or_else(|| (text.span_of(start..start + 2), "this `#[` has no `]`"))?;
        at = start + length + 3;
        pieces.push(Piece::Script(text.slice(start + 2..at - 1)));
    }
    pieces.extend((at < source.len()).then(|| Piece::Text(source[at..].into())));
    Ok(pieces)
}

/// What an expression names, if it is only the payload, a variable or a property.
fn place(source: &str) -> Option<Destination> {
    const SCOPES: [(&str, Scope); 5] = [
        ("flowVars", Scope::Flow),
        ("sessionVars", Scope::Session),
        ("recordVars", Scope::Record),
        ("message.inboundProperties", Scope::Inbound),
        ("message.outboundProperties", Scope::Outbound),
    ];
    let source = source.trim();
    if matches!(source, "payload" | "message.payload") {
        return Some(Destination::Payload);
    }
    let (rest, scope) = SCOPES.iter().find_map(|(name, scope)| Some((source.strip_prefix(name)?, *scope)))?;
    let between = |(open, close): (&str, &str)| {
        rest.strip_prefix(open)?.strip_suffix(close).filter(|it| !it.contains(['\'', '"', '\\']))
    };
    // These are methods of the map, which MEL can call without brackets.
    let is_name =
        |name: &&str| name.chars().all(|c| c.is_alphanumeric() || c == '_') && !matches!(*name, "" | "empty" | "size");
    let name = [("['", "']"), ("[\"", "\"]")]
        .into_iter()
        .find_map(between)
        .or_else(|| rest.strip_prefix('.').filter(is_name))?;
    Some(Destination::Named(scope, Name::from(name)))
}

impl Checker<'_> {
    pub(super) fn compile_mel(
        &mut self,
        pieces: &[Piece],
        parameter: &Parameter,
        text: &Text,
    ) -> Result<Expression, Health> {
        let literal = |text: &str| Expression::Literal(Value::from(text).into());
        let mut parts = Vec::new();
        for piece in pieces {
            let source = match piece {
                Piece::Script(source) => source,
                Piece::Text(text) => {
                    parts.push(Ok(literal(text)));
                    continue;
                }
            };
            parts.extend((parameter.is_in_pieces && parts.len() % 2 == 0).then(|| Ok(literal(""))));
            parts.push(match place(source.as_str()) {
                Some(Destination::Payload) => Ok(Expression::Payload),
                // MEL says so if there is no record.
                Some(Destination::Named(scope, name)) if scope != Scope::Record => Ok(Expression::Named(scope, name)),
                _ => {
                    let compiled = Script::compile(source.as_str(), Language::Mel, &self.globals);
                    self.locate(compiled, source, (parameter, text)).map(Expression::Mel)
                }
            });
        }
        let mut parts = parts.into_iter().collect::<Result<Vec<_>, _>>()?;
        Ok(match pieces {
            _ if parameter.is_in_pieces => {
                parts.extend((parts.len() % 2 == 0).then(|| literal("")));
                Expression::Pieces(parts)
            }
            [Piece::Script(_)] => parts.remove(0),
            _ => Expression::Joined(parts),
        })
    }

    /// A whole script, written without `#[...]`.
    pub fn code(&mut self, source: &Text, language: Language) -> Option<Arc<LocatedMel>> {
        let compiled = Script::compile(source.as_str(), language, &self.globals);
        self.locate(compiled, source, (&script_parameter(), source)).ok()
    }

    /// Gives a parameter the text of the resource that its element's `file` names.
    pub fn fill_from_file(&mut self, element: &mut Checked<'_>, parameter: &Parameter) {
        let value = self.code_resource(element, "file").map(|text| self.value(element.name, parameter, &text));
        element.health = element.health.max(value.as_ref().map_or(Health::Broken, |value| value.health));
        element.values.extend(value);
    }

    /// An enricher's target.
    pub fn destination(&mut self, written: &Text) -> Option<Destination> {
        let whole = written.trimmed();
        let inside = whole.as_str().strip_prefix("#[").and_then(|rest| rest.strip_suffix(']'));
        let source = inside.map_or_else(|| whole.clone(), |inside| whole.slice(2..inside.len() + 2));
        place(source.as_str()).filter(|it| !matches!(it, Destination::Named(Scope::Inbound, _))).or_else(|| {
            let compiled = Script::compile_assignment(source.as_str(), &self.globals);
            self.locate(compiled, &source, (&script_parameter(), written)).ok().map(Destination::Assigned)
        })
    }

    pub fn weave(&mut self, source: &Text) -> Option<Expression> {
        let options = CompileOptions { inputs: &Mule3Input::NAMES, modules: &Resources(&self.environment) };
        match Weave::compile_v1(source.as_str(), &options) {
            Ok(script) => {
                self.note_needs(&script, source);
                return Some(Expression::Script(located(script, source, false)));
            }
            Err(errors) => {
                for error in errors {
                    self.invalid_expression(&script_parameter(), source, &source.span_of(error.span), &error.message);
                }
            }
        }
        None
    }

    pub fn refuse_script(&mut self, error: &CompileError, source: &Text) {
        self.invalid_expression(&script_parameter(), source, &span_at(error, source), &error.message);
    }

    fn locate(
        &mut self,
        compiled: Result<Script, CompileError>,
        source: &Text,
        (parameter, text): (&Parameter, &Text),
    ) -> Result<Arc<Located<Script>>, Health> {
        let script = compiled
            .map_err(|error| self.invalid_expression(parameter, text, &span_at(&error, source), &error.message))?;
        self.may_block |= script.blocks();
        self.mutates_values |= script.mutates();
        let mut words = source.as_str().split(|c: char| !c.is_alphanumeric());
        self.reads_records |= self.catalog.is_mule_3() && words.any(|word| matches!(word, "record" | "records"));
        Ok(located(script, source, false))
    }
}

fn script_parameter() -> Parameter {
    Parameter::new("script", Kind::Text, "")
}

fn span_at(error: &CompileError, source: &Text) -> Span {
    let at = source.as_str().floor_char_boundary(error.offset);
    source.span_of(at..source.as_str().ceil_char_boundary(at + 1))
}
