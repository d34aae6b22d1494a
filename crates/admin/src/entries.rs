//! The entries of persistent object stores.

use std::sync::Arc;

use plimsoll_engine::{SystemClock, services, value_or_text};
use plimsoll_model::secrets::{MASK, looks_secret};
use plimsoll_sdk::Partition;
use plimsoll_sdk::runtime::OBJECT_STORE_PREFIX;
use plimsoll_store::Change;
use plimsoll_value::stored::Encoder;
use plimsoll_value::{Object, Payload, Value};

use crate::edits::typed;
use crate::{Admin, Error, Result};

/// One key of an object store.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The store's name.
    pub store: String,
    /// The key.
    pub key: String,
    /// What is stored under it.
    pub value: Payload,
}

impl Entry {
    /// The entry as an object, whose keys are part of the JSON output.
    pub fn to_value(&self) -> Value {
        let value = value_or_text(&self.value);
        Object::from_iter([("store", Value::from(&*self.store)), ("key", Value::from(&*self.key)), ("value", value)])
            .into()
    }
}

impl Admin {
    /// The names of the object stores that hold entries.
    pub async fn object_stores(&self) -> Result<Vec<String>> {
        let partitions = self.store.partitions().await?;
        Ok(partitions.iter().filter_map(|name| name.strip_prefix(OBJECT_STORE_PREFIX)).map(String::from).collect())
    }

    /// One object store, to read or edit.
    pub fn object_store(&self, name: &str) -> Partition {
        services(self.store.clone(), Arc::new(SystemClock)).object_store(name)
    }

    /// Stores a value under a key, or removes the key, as an edit that can be undone.
    pub async fn set_entry(&self, store: &str, key: &str, value: Option<&Payload>) -> Result<()> {
        let encode = |value| {
            let mut encoder = Encoder::new();
            encoder.payload(value).map(|()| encoder.finish().into())
        };
        let stored = value.map(encode).transpose().map_err(|error| Error::Refused(error.to_string()))?;
        let former = self.object_store(store).get(key).await?;
        // As text, a field that holds a secret could no longer be told by its name.
        let shown = |value: &Payload| match value_or_text(value) {
            _ if looks_secret(key) => MASK.into(),
            whole if whole.as_object().is_some() || whole.as_array().is_some() => format!("an {}", whole.type_name()),
            scalar => typed(&scalar),
        };
        let [before, after] = [former.as_ref(), value].map(|it| it.map(shown));
        let edit = self.edit(key, if value.is_some() { "set" } else { "reset" }, before, after);
        let partition = format!("{OBJECT_STORE_PREFIX}{store}");
        Ok(self.store.change(Change::Entry { partition, value: stored }, edit).await?)
    }

    /// The entries of every object store, or only those with this key.
    pub async fn entries(&self, key: Option<&str>) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for store in self.object_stores().await? {
            let partition = self.object_store(&store);
            let keys = match key {
                Some(key) => vec![key.into()],
                None => partition.keys().await?,
            };
            for key in keys {
                entries.extend(partition.get(&key).await?.map(|value| Entry { store: store.clone(), key, value }));
            }
        }
        Ok(entries)
    }
}
