//! Strings, and what matches, formats and encodes them.

pub(super) mod codecs;
pub(super) mod patterns;
pub(super) mod strings;
pub(super) mod text_formats;
