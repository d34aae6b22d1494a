//! Java's number patterns, date patterns and regular expressions, which Mule apps write in their expressions.
//!
//! Each pattern is compiled once and can then be applied from any thread.

pub mod cached;
mod date;
mod locale;
mod number;
mod regex;
mod zone;

pub use date::{DateFormat, Temporal};
pub use locale::Locale;
pub use number::{NumberFormat, Rounding, double_text};
pub use regex::{Groups, Regex};
pub use zone::full_zone_id;

/// Why a pattern could not be compiled or applied.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    limit: bool,
}

impl Error {
    fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), limit: false }
    }

    fn limit(message: String) -> Self {
        Self { message, limit: true }
    }

    /// Whether the work was given up as too much, so that the result is unknown rather than negative.
    pub fn is_limit(&self) -> bool {
        self.limit
    }
}

type Result<T> = std::result::Result<T, Error>;

/// The start of `text`, short enough to quote in an error.
fn excerpt(text: &str) -> &str {
    &text[..text.floor_char_boundary(80)]
}
