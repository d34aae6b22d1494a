//! The part of a schema that one document follows.

use std::sync::Arc;

use plimsoll_value::Key;

use super::field::Field;

pub(super) enum Layout {
    /// Records of one kind, as an array.
    Records(Arc<Segment>),
    /// Records of several kinds, as an object.
    Structure {
        entries: Vec<Entry>,
        /// Each segment that the entries hold.
        segments: Vec<Arc<Segment>>,
        /// Without a structure in the schema, records come in any order.
        is_ordered: bool,
    },
}

/// One kind of record.
pub(super) struct Segment {
    pub id: String,
    pub parts: Vec<Part>,
    /// In characters, like all offsets.
    pub width: usize,
    /// The texts that tell it from other records, each with its offset.
    pub tags: Vec<(usize, String)>,
    /// The older kind of tag, which stands in the record but is none of its values.
    pub loose_tag: Option<(usize, String)>,
}

/// A value or a composite in a record.
pub(super) struct Part {
    pub key: Key,
    pub usage: Usage,
    /// Any other count than 1 makes an array.
    pub count: usize,
    /// Of one occurrence.
    pub width: usize,
    pub content: Content,
}

pub(super) enum Content {
    Field(Field),
    Composite(Vec<Part>),
}

/// A segment or a group in a structure.
pub(super) struct Entry {
    pub key: Key,
    pub usage: Usage,
    /// The most times that it occurs. Any other than 1 makes an array.
    pub count: usize,
    pub member: Member,
}

pub(super) enum Member {
    Segment(Arc<Segment>),
    Group(Vec<Entry>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Usage {
    Mandatory,
    Optional,
    Unused,
}
