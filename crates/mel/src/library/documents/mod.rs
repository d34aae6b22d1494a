//! JSON and XML documents.

pub(super) mod dom;
pub(super) mod json;
pub(crate) mod markup;
