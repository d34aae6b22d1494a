//! An app's passwords and keys, and masking them in text and data.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use plimsoll_sdk::Value;
use plimsoll_sdk::value::{Bytes, Key, Object};

/// What is shown in a secret's place.
pub const MASK: &str = "***";

const SECRET_WORDS: &[&str] = &[
    "passw",
    "passphrase",
    "pwd",
    "secret",
    "token",
    "credential",
    "authorization",
    "apikey",
    "accesskey",
    "privatekey",
    "consumerkey",
    "encryptionkey",
];

/// A shorter value is in any text by chance, and masks would only give it away.
const SHORTEST: usize = 4;
/// A word or a number that is shorter than this may be part of another by chance.
const UNMISTAKABLE: usize = 12;
/// No message quotes more of a value before it cuts it short.
const LONGEST_EXCERPT: usize = 256;
const RESERVED_IN_URLS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Whether a name is one that people give to secrets.
pub fn looks_secret(name: &str) -> bool {
    let letters: String = name.chars().filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase()).collect();
    // `PWD` is the shell's working directory.
    !matches!(name, "PWD" | "OLDPWD") && SECRET_WORDS.iter().any(|word| letters.contains(word))
}

/// What must not be shown.
#[derive(Clone, Default)]
pub struct Secrets {
    properties: Vec<String>,
    /// Each as it is, and as it is quoted in a string or a URL.
    values: BTreeSet<String>,
}

impl Secrets {
    /// Takes these properties for secret, besides those that are named like one.
    pub fn add_properties(&mut self, keys: &[String]) {
        self.properties.extend_from_slice(keys);
    }

    /// Masks this from now on.
    pub fn add_value(&mut self, value: &str) {
        let value = value.trim();
        if !value.is_empty() {
            let (quoted, encoded) = (format!("{value:?}"), utf8_percent_encode(value, RESERVED_IN_URLS).to_string());
            self.values.extend([value.into(), quoted[1..quoted.len() - 1].into(), encoded]);
        }
    }

    /// Masks the values of another app too.
    pub fn add_values_of(&mut self, other: &Self) {
        self.values.extend(other.values.iter().cloned());
    }

    /// Leaves out the values of settings such as `token.retries=3`, which would be masked all over a log.
    #[must_use]
    pub fn without_commonplaces(mut self) -> Self {
        self.values.retain(|value| value.len() >= SHORTEST && value.parse::<bool>().is_err());
        self
    }

    /// These, and the fields of an item that are named like a secret, since an error may quote them.
    pub fn with_fields_of(&self, item: &Value) -> Cow<'_, Self> {
        let mut fields = Self::default();
        self.gather(item, false, &mut fields);
        if fields.values.is_empty() {
            return Cow::Borrowed(self);
        }
        let mut all = self.clone();
        all.add_values_of(&fields.without_commonplaces());
        Cow::Owned(all)
    }

    fn gather(&self, value: &Value, is_secret: bool, found: &mut Self) {
        match value.plain() {
            Value::Array(items) => items.iter().for_each(|item| self.gather(item, is_secret, found)),
            Value::Object(object) => self.gather_fields(object, is_secret, found),
            Value::String(_) | Value::Number(_) | Value::Binary(_) if is_secret => found.add_value(&value.to_string()),
            _ => {}
        }
    }

    fn gather_fields(&self, object: &Object, is_secret: bool, found: &mut Self) {
        for (key, value) in object {
            let is_secret = is_secret || self.is_secret_field(key.as_str());
            self.gather(value, is_secret, found);
            key.attributes().into_iter().for_each(|attributes| self.gather_fields(attributes, is_secret, found));
        }
    }

    /// Whether a property with this key is a secret.
    pub fn is_secret_name(&self, key: &str) -> bool {
        looks_secret(key) || self.properties.iter().any(|listed| listed == key)
    }

    /// The same for a field, a header or a key of an object store.
    pub fn is_secret_field(&self, name: &str) -> bool {
        self.is_secret_name(name) || name.to_ascii_lowercase().ends_with("cookie")
    }

    /// Masks the known values, also where a message has cut one short, and credentials in URLs.
    pub fn redact(&self, text: &str) -> String {
        let mut ranges = credentials_in_urls(text);
        ranges.extend(secret_parameters(text));
        for value in &self.values {
            ranges.extend(occurrences(value, text).chain(beginnings(value, text)));
        }
        let (mut shown, mut end) = (String::with_capacity(text.len()), 0);
        for range in merged(ranges) {
            shown.extend([&text[end..range.start], MASK]);
            end = range.end;
        }
        shown + &text[end..]
    }

    /// Masks the known values in users' data, and the fields and XML attributes that are named like a secret.
    pub fn redact_data(&self, value: &Value) -> Value {
        match value.plain() {
            Value::Array(items) => Value::Array(items.iter().map(|item| self.redact_data(item)).collect()),
            Value::Object(object) => self.redact_fields(object, false).into(),
            Value::String(text) => self.redact(text).into(),
            Value::Binary(bytes) => {
                let text = String::from_utf8_lossy(bytes);
                let shown = self.redact(&text);
                if shown == text { value.clone() } else { Bytes::from(shown).into() }
            }
            _ => value.clone(),
        }
    }

    fn redact_fields(&self, object: &Object, are_secret: bool) -> Object {
        let field = |(key, value): (&Key, &Value)| {
            let is_secret = are_secret || self.is_secret_field(key.as_str());
            let attributes = key.attributes().map(|attributes| self.redact_fields(attributes, is_secret));
            let key = Key::qualified(self.redact(key.as_str()), key.namespace().cloned(), attributes);
            (key, if is_secret { MASK.into() } else { self.redact_data(value) })
        };
        object.iter().map(field).collect()
    }
}

fn occurrences<'a>(value: &'a str, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    let found = text.match_indices(value).map(|(start, _)| start..start + value.len());
    found.filter(|range| {
        let is_word = value.chars().all(char::is_alphabetic) || value.chars().all(char::is_numeric);
        let is_joined = text[..range.start].ends_with(char::is_alphanumeric)
            || text[range.end..].starts_with(char::is_alphanumeric);
        !is_joined || value.len() >= if is_word { UNMISTAKABLE } else { SHORTEST }
    })
}

/// Where the start of a value stands before an ellipsis.
fn beginnings<'a>(value: &'a str, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    text.match_indices("...").chain(text.match_indices('…')).filter_map(|(end, _)| {
        let mut starts = (SHORTEST..=value.len().min(LONGEST_EXCERPT)).rev().filter_map(|length| value.get(..length));
        starts.find(|start| text[..end].ends_with(start)).map(|start| end - start.len()..end)
    })
}

/// The passwords in `scheme://user:password@host`.
pub fn credentials_in_urls(text: &str) -> Vec<Range<usize>> {
    let password = |(at, _): (usize, &str)| {
        let start = at + "://".len();
        let authority = text[start..].split(|c: char| c.is_whitespace() || "/\"'".contains(c)).next()?;
        let end = authority.rfind('@')?;
        Some(start + authority[..end].find(':')? + 1..start + end)
    };
    text.match_indices("://").filter_map(password).collect()
}

/// The values in `?password=…` and `&api_key=…`.
fn secret_parameters(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices(['?', '&']).filter_map(|(at, _)| {
        let parameter = text[at + 1..].split(|c: char| c.is_whitespace() || "?&\"'<>`)".contains(c)).next()?;
        let (name, _) = parameter.split_once('=')?;
        looks_secret(name).then(|| at + name.len() + 2..at + 1 + parameter.len())
    })
}

/// Ranges in order, with those that touch made one.
pub fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.retain(|range| !range.is_empty());
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    ranges
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_masked_however_a_message_quotes_it() {
        let mut secrets = Secrets::default();
        ["tide", "hunter2", "a \"b\" é/c", "3", "true"].into_iter().for_each(|value| secrets.add_value(value));
        let secrets = secrets.without_commonplaces();
        for (text, shown) in [
            ("tide, tides", "***, tides"),
            ("Bearer%20hunter2x", "Bearer%20***x"),
            (r#"String ("a \"b\" é/c")"#, r#"String ("***")"#),
            ("/in/a%20%22b%22%20%C3%A9%2Fc", "/in/***"),
            ("(\"hunte...) or hunt… or hun...", "(\"***...) or ***… or hun..."),
            ("ftp://ann:pw@host/?user=ann&api_key=é1&n=2", "ftp://ann:***@host/?user=ann&api_key=***&n=2"),
            ("3 items, all true", "3 items, all true"),
        ] {
            assert_eq!(secrets.redact(text), shown);
        }
    }
}
