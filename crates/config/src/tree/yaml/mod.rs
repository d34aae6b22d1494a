//! The YAML front end.
//!
//! `document` parses a file, and `traps` refuses what YAML would misread. `grammar` derives each element's
//! keys from its spec. By those keys `lower` makes the element tree, and `schema` describes it to editors.

mod document;
mod events;
mod grammar;
mod lower;
mod scalar;
mod schema;
mod traps;

use std::path::Path;

use encoding_rs::UTF_8;

pub(crate) use self::document::{Content, Node};
pub(crate) use self::events::Events;
pub(crate) use self::grammar::{SCHEDULING_STRATEGY, entry_key, nested_key, parameter_key, spellings};
pub use self::schema::schema;
pub(crate) use self::traps::false_space;
use super::Element;
use crate::catalog::Catalog;
use crate::report::{Code, Refusal, Report};
use crate::source::{Quoting, SourceFile, Span, read_bytes};

/// Reads a file, and returns the element that `<mule>` would be. Mistakes within it are reported.
pub(crate) fn read(path: &Path, catalog: &Catalog, report: &mut Report) -> Result<Element, Refusal> {
    let whole_file = || Span::named(path.display());
    let bytes = read_bytes(path)
        .map_err(|problem| (Code::UnreadableFile, whole_file(), format!("{} {problem}", path.display())))?;
    let file = SourceFile::decode(path, &bytes, UTF_8, Quoting::Allowed);
    if file.text.contains('\0') {
        let message = "this is not text, or is UTF-16 without a byte order mark; save the file as UTF-8";
        return Err((Code::Encoding, whole_file(), message.into()));
    }
    if let Some(span) = file.undecodable() {
        return Err((Code::Encoding, span, "this is not valid UTF-8; save the file as UTF-8".into()));
    }
    report.yaml_spellings = spellings(catalog);
    let document = document::parse(&file, report)?;
    lower::app(&document, catalog, report)
}
