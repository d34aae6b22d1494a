//! Keeps secrets out of messages and excerpts.
//!
//! Specs say which parameters are secret. But the lines that get shown are often those that no spec
//! covers, or that don't parse. So the text is also searched for what looks like a secret.

use std::ops::Range;
use std::sync::Arc;

use plimsoll_model::secrets::{self, credentials_in_urls, looks_secret, merged};

use crate::source::{SourceFile, Span};

/// From each `key` attribute in a tag of secure properties to its closing quote. Elsewhere a `key` is no secret.
fn decryption_keys(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices("<secure-propert").filter_map(|(tag, _)| {
        let attributes = text[tag + 1..].split('<').next()?;
        let (name, _) = attributes.match_indices("key").find(|(at, _)| {
            attributes[..*at].ends_with(char::is_whitespace) && attributes[at + 3..].trim_start().starts_with('=')
        })?;
        let start = tag + 1 + name + attributes[name..].find(['"', '\''])? + 1;
        let quote = char::from(text.as_bytes()[start - 1]);
        Some(start..start + text[start..].split([quote, '\n']).next()?.len())
    })
}

/// What must not be shown.
#[derive(Default)]
pub(crate) struct Secrets {
    names: Vec<&'static str>,
    spans: Vec<Span>,
    /// What the loaded app takes along.
    pub known: secrets::Secrets,
}

impl Secrets {
    /// Hides the value of every attribute and element with this name.
    pub(crate) fn add_name(&mut self, name: &'static str) {
        self.names.push(name);
    }

    /// Takes these properties for secret, besides those that are named like one.
    pub(crate) fn add_properties(&mut self, keys: &[String]) {
        self.known.add_properties(keys);
    }

    /// Whether this is the name of a secret.
    pub fn is_secret_property(&self, key: &str) -> bool {
        self.known.is_secret_name(key)
    }

    /// Whether some of what is written at `span` is the placeholder of a secret.
    pub(crate) fn is_filled_in_at(&self, span: &Span) -> bool {
        let placeholders = span.file.text[span.bytes.clone()].split("${").skip(1);
        placeholders.filter_map(|rest| rest.split_once('}')).any(|(key, _)| self.is_secret_property(key))
    }

    pub(crate) fn add_span(&mut self, span: &Span) {
        self.spans.push(span.clone());
    }

    pub(crate) fn add_value(&mut self, value: &str) {
        self.known.add_value(value);
    }

    /// The bytes of a file to hide, in order.
    pub(super) fn ranges_in(&self, file: &Arc<SourceFile>) -> Vec<Range<usize>> {
        let text = &file.text;
        let known = self.spans.iter().filter(|span| Arc::ptr_eq(&span.file, file)).map(|span| span.bytes.clone());
        let mut ranges: Vec<_> = known.chain(credentials_in_urls(text)).chain(self.named_values(text)).collect();
        ranges.extend(decryption_keys(text));
        if file.is_yaml {
            ranges.extend(self.values_of_keys(text));
        }
        ranges.retain(|range| !is_placeholder(&text[range.clone()]));
        merged(ranges)
    }

    fn is_secret(&self, name: &str) -> bool {
        let local = name.rsplit(':').next().unwrap_or(name);
        looks_secret(local) || self.names.contains(&local)
    }

    /// In YAML, all that follows a secret's key on its line, and the block or the lone value below it.
    fn values_of_keys(&self, text: &str) -> Vec<Range<usize>> {
        let (mut ranges, mut start) = (Vec::new(), 0);
        // The column of the key whose value may go on, and whether that is a block scalar.
        let mut open: Option<(usize, bool)> = None;
        for whole in text.split_inclusive(['\n', '\r']) {
            let line = whole.trim_end();
            let indentation = line.len() - line.trim_start().len();
            open = open.filter(|&(column, is_block)| {
                line.is_empty() || (indentation > column && (is_block || !(line.contains(": ") || line.ends_with(':'))))
            });
            let is_key = |at: &usize| self.is_secret(last_word(line[..*at].trim_end_matches(['"', '\'', ' '])));
            if open.is_some() {
                ranges.push(start + indentation..start + line.len());
            } else if let Some(colon) = line.match_indices(':').map(|(at, _)| at).find(is_key) {
                let value = line[colon + 1..].trim_start();
                ranges.push(start + line.len() - value.len()..start + line.len());
                open = Some((indentation, value.starts_with(['|', '>'])));
            }
            start += whole.len();
        }
        ranges
    }

    /// The values in `password="..."`, `password: '...'`, `?password=...` and `<password>...`, and in
    /// the tags that define a property or a key.
    fn named_values(&self, text: &str) -> Vec<Range<usize>> {
        let mut ranges = Vec::new();
        let (mut tag, mut follows_secret_name, mut hidden_to) = ("", false, 0);
        for (at, sign) in text.match_indices(['<', '>', '=', ':']) {
            let (before, after) = (&text[..at], &text[at + 1..]);
            if at < hidden_to {
                continue;
            }
            let value = match sign {
                "<" => {
                    tag = after.split(|c: char| c.is_whitespace() || "<>/".contains(c)).next().unwrap_or_default();
                    follows_secret_name = false;
                    None
                }
                ">" => (self.is_secret(std::mem::take(&mut tag)) && !before.ends_with('/'))
                    .then(|| at + 1..at + 1 + after.find("</").unwrap_or(after.len())),
                _ => {
                    let name = last_word(before.trim_end().trim_end_matches(['"', '\'']));
                    let is_secret = self.is_secret(name)
                        || (name == "value" && (follows_secret_name || tag.ends_with("global-property")))
                        || (name == "key" && tag.contains("secure"));
                    if matches!(name, "name" | "key" | "variableName") {
                        let start = after.trim_start().trim_start_matches(['"', '\'']);
                        follows_secret_name |= looks_secret(start.split(|c| !in_word(c)).next().unwrap_or_default());
                    }
                    is_secret.then(|| value_at(text, at + 1, sign == "=")).flatten()
                }
            };
            if let Some(value) = value {
                hidden_to = value.end;
                ranges.push(value);
            }
        }
        ranges
    }
}

fn in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_-.".contains(character)
}

fn last_word(text: &str) -> &str {
    &text[text.trim_end_matches(in_word).len()..]
}

/// The value that follows a sign at `from`.
fn value_at(text: &str, from: usize, may_be_bare: bool) -> Option<Range<usize>> {
    let rest = text[from..].trim_start();
    let Some(quote) = ["\"", "'", "&quot;"].into_iter().find(|quote| rest.starts_with(quote)) else {
        let start = text.len() - rest.len();
        let length = rest.find(|c: char| c.is_whitespace() || "&;\"'`<".contains(c)).unwrap_or(rest.len());
        return may_be_bare.then_some(start..start + length);
    };
    let inside = &rest[quote.len()..];
    // A quote with more of the value after it was left unescaped, and does not end the value.
    let closes =
        |&at: &usize| !inside[at + quote.len()..].starts_with(|c: char| !c.is_whitespace() && !"/>,})]".contains(c));
    let length = inside.match_indices(quote).map(|(at, _)| at).find(closes).unwrap_or(inside.len());
    let start = text.len() - inside.len();
    Some(start..start + length)
}

fn is_placeholder(text: &str) -> bool {
    let key = text.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
    key.is_some_and(|key| key.chars().all(|c| in_word(c) || c == ':'))
}
