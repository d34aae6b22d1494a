//! The Java methods and classes that scripts can call. What is not in these tables does not compile.

mod call;
mod collections;
mod commons;
mod dates;
mod documents;
mod exceptions;
mod functions;
pub mod host;
mod message;
mod numbers;
mod objects;
mod system;
mod table;
mod text;

pub(crate) use collections::lists::{append, collection, kind_of_class, remaining};
pub(crate) use dates::util_dates::length_of;
pub(crate) use documents::markup;
pub(crate) use exceptions::{from_error, to_error};
pub(crate) use message::scope_named;
use table::Group;
pub use table::reference;
pub(crate) use table::{Candidates, Method, getter_name, getters, has_class, methods, of_class, setters};
pub(crate) use text::patterns::{has_match, matcher, replace_matches};
pub(crate) use text::strings::repeated;

/// The owner of functions that are called without a class.
pub(crate) const FUNCTIONS: &str = "(functions)";
/// The owner of what follows `function:`.
pub(crate) const PREFIXED_FUNCTIONS: &str = "(function:)";
/// The owner of what only the parser calls.
pub(crate) const INTERNAL: &str = "(internal)";

const GROUPS: &[&[Group]] = &[
    objects::GROUPS,
    text::strings::GROUPS,
    text::patterns::GROUPS,
    numbers::GROUPS,
    collections::lists::GROUPS,
    collections::maps::GROUPS,
    dates::util_dates::GROUPS,
    dates::mule_dates::GROUPS,
    exceptions::GROUPS,
    message::GROUPS,
    system::GROUPS,
    functions::GROUPS,
    collections::closures::GROUPS,
    dates::java_time::GROUPS,
    dates::joda::GROUPS,
    text::text_formats::GROUPS,
    text::codecs::GROUPS,
    commons::GROUPS,
    documents::json::GROUPS,
    documents::dom::GROUPS,
    documents::markup::GROUPS,
];
