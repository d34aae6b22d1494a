//! Properties: where they are defined, which definition wins, and placeholders.

pub(crate) mod cipher;
mod java;
mod placeholders;
mod secure;
mod yaml;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use encoding_rs::Encoding;
use plimsoll_sdk::Environment;

use crate::Purpose;
use crate::report::{Code, Refusal, Report, closest, did_you_mean, quote};
use crate::source::{Quoting, SourceFile, Span, Text, read_bytes};
pub(crate) use cipher::Cipher;
use placeholders::{Failure, MAX_DEPTH, MAX_EXPANDED};
use secure::Seal;
pub(crate) use secure::Vault;

/// Where a definition comes from. The first beats the rest; within one layer the last definition wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Layer {
    CommandLine,
    ExtraFiles,
    Environment,
    BuiltIn,
    /// One of the app's files, numbered in the order declared.
    AppFile(usize),
    Global,
    DomainFile(usize),
    DomainGlobal,
}

pub(crate) struct Definition {
    pub key: String,
    pub value: String,
    pub span: Span,
}

/// A text whose placeholders were replaced.
pub(crate) struct Substituted {
    pub text: Text,
    /// False if some had no value, and stand as they were written.
    pub complete: bool,
}

pub(crate) struct Properties {
    environment: Arc<Environment>,
    defined: HashMap<String, (Layer, Definition)>,
    /// The definitions that won and were encrypted.
    seals: HashMap<String, Seal>,
    /// Prefixes of keys that something we could not read may define. Its error stands for theirs.
    unknowable: Vec<&'static str>,
    resolved: HashMap<String, Result<Arc<Text>, Failure>>,
    resolving: Vec<String>,
    expanded: usize,
    /// Whether a placeholder can name a default, as in Spring's `${key:default}`.
    pub has_defaults: bool,
}

impl Properties {
    pub fn new(environment: Arc<Environment>) -> Self {
        Self {
            environment,
            defined: HashMap::new(),
            seals: HashMap::new(),
            unknowable: Vec::new(),
            resolved: HashMap::new(),
            resolving: Vec::new(),
            expanded: 0,
            has_defaults: false,
        }
    }

    /// Returns whether it wins.
    pub fn define(&mut self, layer: Layer, definition: Definition) -> bool {
        // As in Mule, `a=${a}` leaves the key to another layer.
        let defers = definition.value == format!("${{{}}}", definition.key);
        let wins = !defers && self.defined.get(&definition.key).is_none_or(|(winner, _)| layer <= *winner);
        if wins {
            self.seals.remove(&definition.key);
            self.defined.insert(definition.key.clone(), (layer, definition));
            self.resolved = HashMap::new();
        }
        wins
    }

    /// Defines what a `.properties` or YAML file holds. `wanted_at` is the place that names the file.
    pub fn read(
        &mut self,
        layer: Layer,
        path: &Path,
        encoding: &'static Encoding,
        wanted_at: &Span,
        report: &mut Report,
    ) {
        let Some(bytes) = self.bytes_of(path, wanted_at, report) else { return };
        for definition in self.parse(&SourceFile::decode(path, &bytes, encoding, Quoting::Never), encoding, report) {
            self.define(layer, definition);
        }
    }

    fn bytes_of(&mut self, path: &Path, wanted_at: &Span, report: &mut Report) -> Option<Vec<u8>> {
        let refuse = |problem| {
            report.error(Code::UnreadableFile, wanted_at, format_args!("{} {problem}", path.display()));
            self.give_up_on("");
        };
        read_bytes(path).map_err(refuse).ok()
    }

    fn parse(&mut self, file: &Arc<SourceFile>, encoding: &'static Encoding, report: &mut Report) -> Vec<Definition> {
        report.warn_if_undecodable(file, encoding.name());
        let parsed = match file.text.find('\0') {
            Some(at) => Err((file.span(at..at + 1), "this is not text, or is UTF-16; save the file as UTF-8".into())),
            None if file.is_yaml => yaml::parse(file, report),
            None => java::parse(file, report),
        };
        parsed.unwrap_or_else(|(span, message)| {
            report.error(Code::Syntax, &span, message);
            self.give_up_on("");
            Vec::new()
        })
    }

    /// Stops reporting undefined keys with this prefix. The caller has reported why they can't be known.
    pub fn give_up_on(&mut self, prefix: &'static str) {
        if !self.unknowable.contains(&prefix) {
            self.unknowable.push(prefix);
        }
    }

    /// The definitions that won.
    pub fn definitions(&self) -> impl Iterator<Item = &Definition> {
        self.defined.values().map(|(_, definition)| definition)
    }

    /// A property's value as it is written.
    pub fn written(&self, key: &str) -> Option<Text> {
        self.defined.get(key).map(|(_, definition)| Text::standing_for(&definition.value, definition.span.clone()))
    }

    /// A property's value, if it and all that it refers to are defined.
    pub fn get(&mut self, key: &str) -> Option<String> {
        self.resolve(key, 0).ok().map(|text| text.as_str().into())
    }

    /// Every property that has a value. As in Mule, a faulty one matters only where it is used.
    pub fn all(&mut self) -> HashMap<String, String> {
        let mut keys: Vec<_> = self.defined.keys().cloned().collect();
        keys.sort();
        keys.into_iter().filter_map(|key| self.get(&key).map(|value| (key, value))).collect()
    }

    /// Replaces the placeholders that have a value, and leaves the rest as they are.
    pub fn substitute_defined(&mut self, text: &Text) -> Text {
        self.expand(text, 0).text
    }

    /// Replaces placeholders, and reports those that have no value.
    pub fn substitute(&mut self, text: &Text, report: &mut Report) -> Substituted {
        let expansion = self.expand(text, 0);
        for (span, failure) in &expansion.failures {
            self.explain(failure, span, report);
        }
        Substituted { text: expansion.text, complete: expansion.failures.is_empty() }
    }

    pub fn report_undefined(&self, key: &str, span: &Span, report: &mut Report) {
        let unknowable = self.unknowable.iter().any(|prefix| key.starts_with(prefix));
        if unknowable || !report.is_new(Code::UndefinedProperty, key) {
            return;
        }
        report.unset_properties.insert(key.into());
        let secure = self.defined.get_key_value(&format!("secure::{key}")).map(|(secure, _)| secure.as_str());
        let others = self.defined.keys().map(String::as_str).filter(|other| *other != key);
        let advice = match secure.or_else(|| closest(key, others)) {
            None => format!("; set it with `-D {key:.200}=VALUE`"),
            suggestion => format!("{} If not, set it with `-D {key:.200}=VALUE`", did_you_mean(suggestion)),
        };
        let message = format!("the property `{key:.200}` is not defined{advice}");
        report.needed_to_run(Code::UndefinedProperty, span, message);
    }

    fn explain(&self, failure: &Failure, span: &Span, report: &mut Report) {
        let (code, message) = match failure {
            Failure::Undefined(key) => return self.report_undefined(key, span, report),
            Failure::Locked => return,
            Failure::Damaged(key) => (Code::WrongKey, format!("`{key:.200}` is needed, and can't be decrypted")),
            Failure::Unclosed => {
                let message = r"a `${` here, or in this property's value, has no `}`; for plain text, write `\${`";
                return report.error(Code::Syntax, span, message);
            }
            Failure::Cycle(keys) => {
                (Code::PropertyCycle, format!("properties refer to each other: {}", keys.join(" -> ")))
            }
            Failure::File { name, problem } => (Code::UnreadableFile, format!("{} {problem}", quote(name))),
            Failure::TooDeep => (Code::Limit, format!("placeholders are nested more than {MAX_DEPTH} deep")),
            Failure::TooLarge => (Code::Limit, format!("placeholders expand to more than {} MiB", MAX_EXPANDED >> 20)),
        };
        if report.is_new(code, &message) {
            report.error(code, span, message);
        }
    }
}

/// What a `.properties` file says of one key.
pub(crate) fn last_definition(file: &Arc<SourceFile>, key: &str) -> Result<Option<Definition>, Refusal> {
    let all =
        java::parse(file, &mut Report::new(Purpose::Check)).map_err(|(span, message)| (Code::Syntax, span, message))?;
    Ok(all.into_iter().rfind(|definition| definition.key == key))
}

fn warn_of_repeat(key: &str, span: &Span, report: &mut Report) {
    report.warning(Code::DuplicateName, span, format_args!("`{key:.200}` is defined again; the later value wins"));
}
