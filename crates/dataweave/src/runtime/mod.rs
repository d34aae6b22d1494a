//! What the evaluator and the standard library share while a script runs.

mod args;
mod callback;
mod context;
mod documents;
mod items;
mod lazy;
pub(crate) mod limits;
pub(crate) mod nested;
mod types;
pub(crate) mod units;
mod values;

pub(crate) use args::{Args, Values, truncated};
pub(crate) use callback::{Callback, Captures, function_value};
pub(crate) use context::Context;
pub(crate) use documents::{metadata, read, with_its_schema};
pub(crate) use items::Items;
pub(crate) use lazy::{Lazy, LongObject};
pub(crate) use types::{
    Alias, FieldType, FunctionType, Kind, Kinds, Mention, ObjectType, Schema, Type, as_type, type_of, type_value,
};
pub(crate) use values::{
    Range, as_namespace, as_regex, field_value, in_memory, is_named, key_value, keyed_text, namespace_value, range,
    regex_value, uri_value,
};
