//! The mappings of a schema's YAML.

use plimsoll_value::{Object, Value};

/// What is wrong with a schema, or with one value.
pub(super) type Checked<T> = Result<T, String>;

/// A mapping whose scalars are all text. Keys and words match in any letter case.
#[derive(Clone, Copy)]
pub(super) struct Node<'a>(&'a Object);

impl<'a> Node<'a> {
    pub fn of(value: &'a Value) -> Checked<Self> {
        value.as_object().map(Self).ok_or_else(|| "expected keys with values, such as `name: Amount`".into())
    }

    /// Refuses any other key than these, which are parted by spaces.
    pub fn only(self, known: &str) -> Checked<Self> {
        let is_known = |key: &str| known.split(' ').any(|known| known.eq_ignore_ascii_case(key));
        match self.0.iter().find(|(key, _)| !is_known(key.as_str())) {
            Some((key, _)) => Err(format!("`{key}` is not supported here; the keys are {}", listed(known.split(' ')))),
            None => Ok(self),
        }
    }

    pub fn get(self, name: &str) -> Option<&'a Value> {
        self.0.iter().find(|(key, _)| key.as_str().eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    pub fn text(self, name: &str) -> Checked<Option<&'a str>> {
        self.get(name).map(|value| value.as_str().ok_or_else(|| format!("`{name}` must be one value"))).transpose()
    }

    pub fn number(self, name: &str) -> Checked<Option<usize>> {
        let parse = |text: &str| text.parse().map_err(|_| format!("`{name}` must be a whole number, not `{text}`"));
        self.text(name)?.map(parse).transpose()
    }

    pub fn word<T: Copy>(self, name: &str, words: &[(&str, T)]) -> Checked<Option<T>> {
        self.text(name)?.map(|word| meaning(name, word, words)).transpose()
    }

    /// Empty if the key is left out.
    pub fn list(self, name: &str) -> Checked<Vec<Self>> {
        match self.get(name) {
            Some(Value::Array(items)) => items.iter().map(Self::of).collect(),
            Some(_) => Err(format!("`{name}` must be a list")),
            None => Ok(Vec::new()),
        }
    }

    /// The text of the first of these keys that it has.
    pub fn label(self, keys: &[&str]) -> Option<&'a str> {
        keys.iter().find_map(|key| self.get(key)?.as_str())
    }
}

pub(super) fn meaning<T: Copy>(name: &str, word: &str, words: &[(&str, T)]) -> Checked<T> {
    let found = words.iter().find(|(known, _)| known.eq_ignore_ascii_case(word)).map(|(_, meaning)| *meaning);
    found.ok_or_else(|| format!("`{name}` must be one of {}, not `{word}`", listed(words.iter().map(|it| it.0))))
}

pub(super) fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names.map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
