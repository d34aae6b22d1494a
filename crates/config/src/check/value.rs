//! The value of one parameter.

use plimsoll_model::{Expression, Input};
use plimsoll_sdk::runtime::EmitNew;
use plimsoll_sdk::{Kind, Parameter, Payload, Value as Data};

use super::checked::Value;
use super::expression::Piece;
use super::{Checker, Health};
use crate::catalog::Syntax;
use crate::properties::Substituted;
use crate::properties::cipher::{ALGORITHMS, is_lacking};
use crate::report::{Code, closest, did_you_mean, list, quote};
use crate::source::Text;

impl Checker<'_> {
    pub(super) fn value(&mut self, element: &str, parameter: &Parameter, written: &Text) -> Value {
        let substituted = match self.catalog.syntax(element, parameter.name) {
            Syntax::Groovy => Substituted { text: self.properties.substitute_defined(written), complete: true },
            Syntax::Raw => Substituted { text: written.clone(), complete: true },
            _ => self.properties.substitute(written, self.report),
        };
        self.substituted_value(element, parameter, written, substituted)
    }

    pub(super) fn substituted_value(
        &mut self,
        element: &str,
        parameter: &Parameter,
        written: &Text,
        Substituted { mut text, complete }: Substituted,
    ) -> Value {
        let mut value = Value {
            name: parameter.name,
            kind: parameter.kind,
            span: written.span().clone(),
            source: String::new(),
            fixed: None,
            code: None,
            expression: None,
            is_default: parameter.default == Some(written.as_str()),
            is_incidental: parameter.incidental || parameter.secret || parameter.no_effect,
            is_deferred: parameter.deferred,
            deferred: None,
            config: None,
            health: Health::Sound,
        };
        let syntax = self.catalog.syntax(element, parameter.name);
        if syntax == Syntax::Raw {
            value.fixed = Some(written.as_str().into());
            return value;
        }
        if syntax == Syntax::TrimmedTemplate {
            text = text.trimmed();
        }
        value.source = text.as_str().into();
        if matches!(syntax, Syntax::Code | Syntax::Groovy) {
            (value.code, value.health) = if complete { (Some(text), Health::Sound) } else { (None, Health::Unsure) };
            return value;
        }
        if parameter.secret {
            self.report.secrets.add_span(written.span());
            self.report.secrets.add_value(text.as_str());
        }

        if !complete || self.waits_for_value(parameter, written, &text) {
            value.health = Health::Unsure;
            // With a stand-in, the element may still be built and say what it promises.
            let stand_in = if matches!(parameter.kind, Kind::Text | Kind::Path) { Some(text.as_str()) } else { None };
            value.fixed = stand_in.map(String::from);
            value.expression = parameter.dynamic.then(|| Expression::Literal(Payload::default()));
        } else if let Err(health) = self.fill(&mut value, parameter, &text, syntax) {
            value.health = health;
        } else if element == EmitNew::ELEMENT {
            self.refuse_constant(&mut value, &[Input::Item]);
        }
        value
    }

    /// Refuses a script that is to find a field, and reads none of the inputs that could hold it.
    pub(super) fn refuse_constant(&mut self, value: &mut Value, holders: &[Input]) {
        let Some(Expression::Script(located)) = value.expression.as_ref().filter(|_| value.is_deferred) else { return };
        if !holders.iter().any(|input| located.script.reads(*input as usize)) {
            let example = if value.name == "hash" { "`name, address.city`" } else { "`customer.id`" };
            let message =
                format!("this `{}` is the same for every item; name fields as text, such as {example}", value.name);
            self.report.error(Code::InvalidValue, &value.span, message);
            value.health = Health::Broken;
        }
    }

    /// Reports a property that was left blank for its user to fill in, where a blank can't be meant.
    fn waits_for_value(&mut self, parameter: &Parameter, written: &Text, text: &Text) -> bool {
        let may_be_blank = match parameter.kind {
            Kind::Text => !matches!(parameter.name, "url" | "host"),
            Kind::Path => parameter.name != "path",
            _ => false,
        };
        let key = written.as_str().trim().strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
        let Some(key) = key.filter(|key| text.is_blank() && !may_be_blank && !key.contains('}')) else { return false };
        if self.report.is_new(Code::UndefinedProperty, key) {
            let message = format!("the property `{key:.200}` is empty; set it with `-D {key:.200}=VALUE`");
            self.report.needed_to_run(Code::UndefinedProperty, written.span(), message);
        }
        true
    }

    fn fill(&mut self, value: &mut Value, parameter: &Parameter, text: &Text, syntax: Syntax) -> Result<(), Health> {
        let pieces = self
            .pieces(text, syntax)
            .map_err(|(span, problem)| self.invalid_expression(parameter, text, &span, problem))?;
        let fixed = match pieces.as_slice() {
            [] => String::new(),
            [Piece::Text(literal)] => literal.clone(),
            pieces if parameter.dynamic => {
                value.expression = Some(self.compile(pieces, parameter, text)?);
                let foreign =
                    matches!(pieces, [Piece::Text(start), ..] if !self.is_path_usable(parameter, start, value));
                return if foreign { Err(Health::Unsure) } else { Ok(()) };
            }
            pieces => self.evaluate(pieces, parameter, text)?,
        };
        if parameter.secret {
            self.report.secrets.add_value(&fixed);
        }
        if matches!(parameter.kind, Kind::Choice(words) if words == ALGORITHMS) && is_lacking(&fixed) {
            let message = format!(
                "the cipher {} is not supported; encrypt the values anew with {}, or give them with `--properties`",
                quote(&fixed),
                list(ALGORITHMS.iter().copied())
            );
            self.report.error(Code::Unsupported, &value.span, message);
            self.report.unsupported.insert(format!("cipher {fixed:.40}"));
            return Err(Health::Broken);
        }
        let data = typed(parameter.kind, &fixed, syntax).map_err(|(wanted, suggestion)| {
            let found = if parameter.secret { String::new() } else { format!(", not {}", quote(&fixed)) };
            let message = format!("`{}` must be {wanted}{found}{}", parameter.name, did_you_mean(suggestion));
            self.report.error(Code::InvalidValue, &value.span, message);
            Health::Broken
        })?;
        value.fixed = Some(data.to_string());
        let data = if parameter.is_in_pieces { vec![data].into() } else { data };
        value.expression = parameter.dynamic.then(|| Expression::Literal(data.into()));
        if self.is_path_usable(parameter, &fixed, value) { Ok(()) } else { Err(Health::Unsure) }
    }

    fn is_path_usable(&mut self, parameter: &Parameter, path: &str, value: &Value) -> bool {
        parameter.kind != Kind::Path || self.is_usable_path(path, &value.span)
    }
}

/// A fixed value as its kind. The error is what was wanted, and a suggestion.
fn typed(kind: Kind, text: &str, syntax: Syntax) -> Result<Data, (String, Option<&'static str>)> {
    // Property files keep the spaces at the end of a line, where nobody sees them.
    let word = text.trim();
    match kind {
        Kind::Boolean if word.eq_ignore_ascii_case("true") || word == "1" => Ok(true.into()),
        Kind::Boolean if word.eq_ignore_ascii_case("false") || word == "0" => Ok(false.into()),
        Kind::Boolean => Err((list(["true", "false"]), closest(word, ["true", "false"]))),
        Kind::Integer => word.parse::<i64>().map(Data::from).map_err(|_| ("a whole number".into(), None)),
        Kind::Count => word.parse::<u64>().map(Data::from).map_err(|_| ("a whole number from 0".into(), None)),
        Kind::Choice(words) => {
            let words = || words.iter().copied();
            let fits = |known: &&str| *known == word || (syntax == Syntax::AnyCase && known.eq_ignore_ascii_case(word));
            words().find(fits).map(Data::from).ok_or_else(|| (list(words()), closest(word, words())))
        }
        _ => Ok(text.into()),
    }
}
