//! Streaming readers and writers of data formats, which give the results that DataWeave gives.
//!
//! A format is chosen by a media type, whose parameters are its reader or writer properties.

mod charset;
mod csv;
mod dataweave;
mod embedded;
mod error;
mod excel;
mod flat;
mod format;
mod java;
mod json;
mod multipart;
mod options;
mod properties;
mod read;
mod url_encoded;
mod warning;
mod write;
mod xml;
mod yaml;

pub use charset::Charset;
pub use embedded::{embed, embedded};
pub use error::{Error, ErrorKind, Position};
pub use flat::{schema_path, with_schema};
pub use format::Format;
pub use json::append_json_line;
pub use options::PropertyKind;
pub use properties::{Property, parse_properties};
pub use read::{MAX_DEPTH, Records, check_reader, foreign_media_type, read, records, records_at};
pub use write::{RecordWriter, Writer, to_bytes, to_text, write};
