//! Keeps an app's secrets out of answers.

use plimsoll_model::secrets::Secrets;
use plimsoll_sdk::Value;

/// Clients send these back, so they must stay whole even if a password happens to be the same word.
const NAMES: [&str; 9] = ["app", "flow", "job", "queue", "calls", "health", "errorType", "store", "key"];
/// What is below these is users' data, where a key means nothing to us.
const DATA: [&str; 3] = ["payload", "attributes", "value"];

/// Masks the app's own secrets in all text, and fields of data that are named like one.
pub(crate) fn redacted(secrets: &Secrets, value: &Value) -> Value {
    match value.plain() {
        Value::Array(items) => Value::Array(items.iter().map(|item| redacted(secrets, item)).collect()),
        Value::Object(object) => {
            let fields = object.iter().map(|(key, value)| match key.as_str() {
                name if NAMES.contains(&name) && value.as_str().is_some() => (key, value.clone()),
                name if DATA.contains(&name) => (key, secrets.redact_data(value)),
                _ => (key, redacted(secrets, value)),
            });
            Value::Object(fields.collect())
        }
        _ => secrets.redact_data(value),
    }
}
