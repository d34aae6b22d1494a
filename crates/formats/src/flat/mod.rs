//! Fixed-width records, as an `.ffd` schema lays them out.
//!
//! This crate opens no files. Whoever knows the app's resources puts the schema's text into the media type, so a
//! stored document can still be read after its schema has changed.

mod field;
mod layout;
mod node;
mod number;
mod reader;
mod schema;
mod writer;

use std::cell::RefCell;
use std::sync::Arc;

use plimsoll_value::{MediaType, Text};

pub(crate) use reader::{read, records};
pub(crate) use writer::FlatWriter;

use self::layout::Layout;
use crate::Format;
use crate::error::{Error, Result};
use crate::options::Options;

/// The resource that a flat file's `schemaPath` names, unless its text is known. DataWeave 1.0 sets it on `text/plain`.
pub fn schema_path(media_type: &MediaType) -> Option<&str> {
    let path = media_type.parameter("schemaPath").filter(|_| media_type.parameter("schemaText").is_none())?;
    // Studio writes the path from the project's folder.
    let path = path.strip_prefix("src/main/resources/").unwrap_or(path);
    matches!(Format::of(media_type), Some(Format::FlatFile | Format::Text)).then_some(path)
}

/// The flat file type with these parameters, and with the text of the schema at its [`schema_path`] if that was found.
///
/// DataWeave 1.0 heeds `missingValues` without being asked to.
pub fn with_schema(media_type: &MediaType, schema: Option<&str>, is_version_1: bool) -> MediaType {
    let added =
        [schema.map(|text| ("schemaText", text)), is_version_1.then_some(("useMissCharAsDefaultForFill", "true"))];
    let parameters = added.into_iter().flatten().chain(media_type.parameters());
    parameters.fold(MediaType::FLAT_FILE, |all, (name, value)| all.with_parameter(name, value))
}

/// Checks the reader's properties. They may lack a schema, which a script's header can add.
pub(crate) fn check(options: Options) -> Result<()> {
    Missing::of(options)?;
    chosen(options, "recordParsing", &reader::PARSING)?;
    match options.text("schemaPath").or(options.text("schemaText")) {
        Some(_) => layout(options).map(drop),
        None => Ok(()),
    }
}

/// Each thread keeps the layouts that it last used, since a script may read every line as a document.
fn layout(options: Options) -> Result<Arc<Layout>> {
    const KEPT: usize = 8;
    type Known = ([Text; 3], Arc<Layout>);
    thread_local!(static CACHE: RefCell<Vec<Known>> = RefCell::default());

    let path = options.text("schemaPath");
    let Some(text) = options.text("schemaText") else {
        return Err(Error::setting(match path {
            Some(path) => format!("the flat file schema `{path}` can't be read here"),
            None => "a flat file needs a `schemaPath`".into(),
        }));
    };
    let [structure, segment] = ["structureIdent", "segmentIdent"].map(|name| options.text(name).unwrap_or_default());
    let settings = [text, structure, segment];
    CACHE.with_borrow_mut(|cache| {
        if let Some((_, layout)) = cache.iter().find(|(known, _)| *known == settings) {
            return Ok(layout.clone());
        }
        let layout = Arc::new(schema::layout(text, structure, segment).map_err(|problem| {
            Error::setting(format!("in the flat file schema `{}`: {problem}", path.unwrap_or("schemaText")))
        })?);
        cache.truncate(KEPT - 1);
        cache.insert(0, (settings.map(Text::new), layout.clone()));
        Ok(layout)
    })
}

/// What stands for a value that is not there.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Missing {
    Nothing,
    Spaces,
    Zeroes,
    Nulls,
}

impl Missing {
    /// `None` unless `missingValues` is in force.
    fn of(options: Options) -> Result<Option<Self>> {
        let words =
            [("spaces", Self::Spaces), ("none", Self::Nothing), ("zeroes", Self::Zeroes), ("nulls", Self::Nulls)];
        let missing = chosen(options, "missingValues", &words)?;
        Ok(options.flag("useMissCharAsDefaultForFill", false).then_some(missing))
    }
}

/// What a property's word stands for. The first is the default.
fn chosen<T: Copy>(options: Options, name: &str, words: &[(&str, T)]) -> Result<T> {
    node::meaning(name, options.text(name).unwrap_or(words[0].0), words).map_err(Error::setting)
}
