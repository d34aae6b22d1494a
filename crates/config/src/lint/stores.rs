//! The keys that an app reads and writes in its object stores.

use std::collections::HashMap;

use super::{Note, Outline};
use crate::report::{closest, did_you_mean, list};

/// Where Mule 3 keeps a watermark that names no store.
pub(crate) const WATERMARK_STORE: &str = "mule.watermark";

/// A step on one key of an object store, in either Mule.
#[derive(Clone, Copy)]
pub(super) struct Access<'a>(pub &'a Note);

impl<'a> Access<'a> {
    /// `verb` is the element's name without its prefix.
    pub fn of(note: &'a Note, verb: &str) -> Option<Self> {
        Self::any(note).filter(|_| note.element.split_once(':').is_some_and(|(_, own)| own == verb))
    }

    fn any(note: &'a Note) -> Option<Self> {
        (note.element.starts_with("os:") || note.element.starts_with("objectstore:")).then_some(Self(note))
    }

    pub fn is_mule_3(self) -> bool {
        self.0.element.starts_with("objectstore:")
    }

    /// Of two names for a parameter, that of its Mule.
    pub fn parameter(self, mule_4: &'static str, mule_3: &'static str) -> &'static str {
        if self.is_mule_3() { mule_3 } else { mule_4 }
    }

    fn private_store(self) -> Option<&'a Note> {
        self.0.find(&|note| note.element == "os:private-object-store")
    }

    /// Empty for the default store.
    fn store_name(self) -> &'a str {
        let named = self.0.text(self.parameter("objectStore", "config-ref"));
        self.private_store().map_or(named, |store| store.text("alias"))
    }

    pub fn entry(self) -> (&'a str, &'a str) {
        (self.store_name(), self.0.text("key"))
    }

    /// The store's settings.
    pub fn store(self, outline: &'a Outline) -> Option<&'a Note> {
        self.private_store().or_else(|| outline.configs.get(self.store_name()))
    }
}

/// The keys that an app uses, for telling a mistyped one.
#[derive(Default)]
pub struct StoredKeys(Vec<StoredKey>);

struct StoredKey {
    store: String,
    key: String,
    is_persistent: bool,
}

impl StoredKeys {
    /// `partitions` has the store behind each of a Mule 3 app's names for one.
    pub(crate) fn of(outline: &Outline, partitions: &HashMap<String, String>) -> Self {
        let store = |name: &str, unnamed: &str| match name {
            "" => unnamed.to_owned(),
            name => partitions.get(name).map_or(name, String::as_str).to_owned(),
        };
        let steps = outline.flows.iter().flat_map(|flow| &flow.steps).filter_map(|step| Access::any(&step.note));
        let entries = steps.map(|access| StoredKey {
            store: store(access.store_name(), "default"),
            key: access.0.text("key").into(),
            is_persistent: access.store(outline).is_none_or(|store| store.text("persistent") != "false"),
        });
        let watermarks = outline.flows.iter().filter_map(|flow| flow.watermark.as_ref()).map(|(note, _)| StoredKey {
            store: store(note.text("object-store-ref"), WATERMARK_STORE),
            key: note.text("variable").into(),
            is_persistent: true,
        });
        Self(entries.chain(watermarks).collect())
    }

    /// Why the app would not read this key from its state.
    pub fn why_unread(&self, store: &str, key: &str) -> Option<String> {
        let used: Vec<_> = self.0.iter().filter(|used| used.store == store).collect();
        // A step without a key reads them all.
        let may_read = |used: &&StoredKey| used.key == key || used.key.is_empty() || used.key.contains("#[");
        if used.is_empty() {
            let stores: std::collections::BTreeSet<_> = self.0.iter().map(|used| used.store.as_str()).collect();
            let known = if stores.is_empty() { String::new() } else { format!(", only in {}", list(stores)) };
            Some(format!("no step of the app keeps a key in `{store}`{known}"))
        } else if used.iter().all(|used| !used.is_persistent) {
            Some(format!("the store `{store}` is not persistent, so the app will not see this value"))
        } else if !used.iter().any(may_read) {
            let advice = did_you_mean(closest(key, used.iter().map(|used| used.key.as_str())));
            Some(format!("no step of the app reads `{key}` from `{store}`{advice}"))
        } else {
            None
        }
    }
}
