//! MEL and a subset of Groovy, over one evaluator.
//!
//! A [`Script`] compiles once and runs on a [`Context`], which is all that it can reach. `docs/mel.md` describes
//! the languages.

mod context;
mod error;
mod eval;
pub mod json;
mod library;
mod limits;
mod script;
mod syntax;
mod values;
pub mod xml;
mod xpath;

pub use context::{Context, Fact, Level, Scope};
pub use error::{CompileError, Error};
pub use library::{host, reference};
pub use script::{ASSIGNED, Globals, Language, Script};
pub use syntax::expression_length;
pub use values::cell::{freeze, members, share};
pub use values::compare::compare;
pub use values::text::to_text;
pub use xpath::{ReturnType, XPath};
