use std::collections::HashMap;

use plimsoll_model::secrets::{MASK, Secrets};
use plimsoll_sdk::Value;

/// The most fields that are listed. An object that is keyed by ids has no end of them.
const MAX_FIELDS: usize = 1_000;

/// A place in a message at which some record has a value.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// The DataWeave that selects it, such as `payload.lines[0].sku`. `[0]` stands for all items of a list.
    pub path: String,
    /// The DataWeave types that it was seen with.
    pub types: Vec<String>,
    /// Its first value that is neither null, an object nor a list. Null if there is none.
    pub example: Value,
}

/// The fields of some records, in the order in which they were first seen.
#[derive(Clone, Debug, Default)]
pub struct Fields {
    list: Vec<Field>,
    by_path: HashMap<String, usize>,
    is_cut: bool,
}

impl Fields {
    pub(super) fn redact(&mut self, secrets: &Secrets) {
        for Field { path, example, .. } in &mut self.list {
            let is_secret = path.split(['.', '@', '[', '\'']).chain([&**path]).any(|it| secrets.is_secret_field(it));
            *example = if is_secret { MASK.into() } else { secrets.redact_data(example) };
        }
    }

    /// The fields.
    pub fn as_slice(&self) -> &[Field] {
        &self.list
    }

    /// Whether there were too many to list.
    pub fn is_cut(&self) -> bool {
        self.is_cut
    }

    /// Adds a value and all that is in it. `path` is what a script calls the value.
    pub fn add(&mut self, path: &str, value: &Value) {
        let Some(field) = self.note(path, value.type_name()) else { return };
        match value.plain() {
            Value::Array(items) => {
                let path = format!("{path}[0]");
                items.iter().for_each(|item| self.add(&path, item));
            }
            Value::Object(object) => {
                for (key, value) in object.iter() {
                    let path = format!("{path}.{}", selector(key.as_str()));
                    self.add(&path, value);
                    for (name, value) in key.attributes().iter().flat_map(|attributes| attributes.iter()) {
                        self.add(&format!("{path}.@{}", selector(name.as_str())), value);
                    }
                }
            }
            _ if field.example.is_null() => field.example = value.clone(),
            _ => {}
        }
    }

    /// Adds a field by its path below the payload.
    pub(super) fn declare(&mut self, path: &str, type_name: &str) {
        let dot = if path.starts_with('[') { "" } else { "." };
        self.note(&format!("payload{dot}{path}"), type_name);
    }

    fn note(&mut self, path: &str, type_name: &str) -> Option<&mut Field> {
        let index = match self.by_path.get(path) {
            Some(&index) => index,
            None if self.list.len() == MAX_FIELDS => {
                self.is_cut = true;
                return None;
            }
            None => {
                self.by_path.insert(path.into(), self.list.len());
                self.list.push(Field { path: path.into(), types: Vec::new(), example: Value::Null });
                self.list.len() - 1
            }
        };
        let field = &mut self.list[index];
        if !field.types.iter().any(|known| known == type_name) {
            field.types.push(type_name.into());
        }
        Some(field)
    }
}

/// A key as it follows a dot in DataWeave.
fn selector(key: &str) -> String {
    let is_name = key.starts_with(|c: char| c.is_ascii_alphabetic())
        && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_name {
        return key.into();
    }
    let escaped = key.replace('\\', r"\\").replace('\'', r"\'").replace('$', r"\$");
    format!("'{}'", escaped.replace('\n', r"\n").replace('\r', r"\r").replace('\t', r"\t"))
}
