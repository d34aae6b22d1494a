//! Accepted items, and the stored form of a block of them.

use std::fmt::{self, Write};

use bytes::Bytes;
use plimsoll_sdk::{Message, Payload, Value};
use plimsoll_store::{IdList, Ids};
use plimsoll_value::stored::{Decoder, Encoder, Error};

use crate::position::identity;

/// An item between its poll and its outcome.
#[derive(Clone, Debug, Default)]
pub(crate) struct WorkItem {
    pub message: Message,
    pub id: Option<Value>,
    pub context: Value,
    /// Whether the source must be asked for the message.
    pub by_reference: bool,
    pub tracking: Tracking,
}

/// What keeps an item from being delivered again.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Tracking {
    /// Its watermark.
    #[default]
    Marked,
    /// This key, for as long as polls list it.
    Listed(Vec<u8>),
    /// Nothing, once it has ended.
    EveryPoll,
}

impl WorkItem {
    /// The key under which polls must pass it over while it is in process.
    pub fn claim(&self) -> Option<Vec<u8>> {
        self.id.as_ref().filter(|_| self.tracking == Tracking::EveryPoll).map(identity)
    }

    /// The key by which a later item makes this one out of date. A later file is no newer version of
    /// an earlier one with the same name, so items by reference have none.
    pub fn lineage(&self) -> Option<Vec<u8>> {
        self.id.as_ref().filter(|_| !self.by_reference).map(identity)
    }
}

/// An id as an operator types it. The parts of a composite one are joined with commas.
pub(crate) struct TypedId<'a>(pub &'a Value);

impl fmt::Display for TypedId<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = match self.0.plain() {
            Value::Array(parts) => &parts[..],
            Value::Object(fields) => fields.values(),
            whole => return write!(f, "{whole}"),
        };
        parts
            .iter()
            .enumerate()
            .try_for_each(|(nth, part)| write!(f, "{}{}", if nth > 0 { "," } else { "" }, TypedId(part)))
    }
}

/// Items stored together. The correlation id of each is the block's plus its index.
pub(crate) struct Items {
    pub correlation_id: u128,
    pub items: Vec<WorkItem>,
}

const USUAL_ITEM_BYTES: usize = 192;

const HAS_ID: u64 = 1;
const HAS_CONTEXT: u64 = 1 << 1;
const HAS_ATTRIBUTES: u64 = 1 << 2;
const BY_REFERENCE: u64 = 1 << 3;
const LISTED: u64 = 1 << 4;
const EVERY_POLL: u64 = 1 << 5;

impl Items {
    pub fn encode(&self) -> Result<Bytes, Error> {
        let mut out = Encoder::with_capacity(self.items.len() * USUAL_ITEM_BYTES);
        out.u64((self.correlation_id >> 64) as u64);
        out.u64(self.correlation_id as u64);
        for WorkItem { message, id, context, by_reference, tracking } in &self.items {
            let has_attributes = !message.attributes.as_value().is_some_and(Value::is_null);
            let flags = [
                (id.is_some(), HAS_ID),
                (!context.is_null(), HAS_CONTEXT),
                (has_attributes, HAS_ATTRIBUTES),
                (*by_reference, BY_REFERENCE),
                (matches!(tracking, Tracking::Listed(_)), LISTED),
                (*tracking == Tracking::EveryPoll, EVERY_POLL),
            ];
            out.u64(flags.iter().map(|(is_set, flag)| if *is_set { *flag } else { 0 }).sum());
            out.payload(&message.payload)?;
            if has_attributes {
                out.payload(&message.attributes)?;
            }
            if let Some(id) = id {
                out.value(id)?;
            }
            if !context.is_null() {
                out.value(context)?;
            }
            if let Tracking::Listed(key) = tracking {
                out.bytes(key);
            }
        }
        Ok(out.finish().into())
    }

    pub fn decode(bytes: Bytes) -> Result<Self, Error> {
        let mut input = Decoder::new(bytes)?;
        let correlation_id = u128::from(input.u64()?) << 64 | u128::from(input.u64()?);
        let mut items = Vec::new();
        while !input.is_at_end() {
            let flags = input.u64()?;
            let has = |flag: u64| flags & flag != 0;
            let payload = input.payload()?;
            let attributes = if has(HAS_ATTRIBUTES) { input.payload()? } else { Payload::default() };
            items.push(WorkItem {
                message: Message { payload, attributes },
                id: has(HAS_ID).then(|| input.value()).transpose()?,
                context: if has(HAS_CONTEXT) { input.value()? } else { Value::Null },
                by_reference: has(BY_REFERENCE),
                tracking: match (has(LISTED), has(EVERY_POLL)) {
                    (true, _) => Tracking::Listed(input.bytes()?.into()),
                    (_, true) => Tracking::EveryPoll,
                    _ => Tracking::Marked,
                },
            });
        }
        Ok(Self { correlation_id, items })
    }

    /// What the history keeps of them. A table's keys mostly count up, and then cost nothing.
    pub fn ids(&self) -> Ids {
        let number = |item: &WorkItem| item.id.as_ref()?.as_i64();
        if let Some(first) = self.items.first().and_then(number)
            && self
                .items
                .iter()
                .zip(0..)
                .all(|(item, nth)| number(item).is_some_and(|n| first.checked_add(nth) == Some(n)))
        {
            return Ids::From(first);
        }
        if self.items.iter().all(|item| item.id.is_none()) {
            return Ids::Unknown;
        }
        let (mut ids, mut text) = (IdList::default(), String::new());
        for item in &self.items {
            text.clear();
            // Writing to a string can't fail.
            let _ = match (&item.id, number(item)) {
                (_, Some(number)) => write!(text, "{number}"),
                (Some(id), _) => match id.as_str() {
                    Some(id) => text.write_str(id),
                    None => write!(text, "{}", TypedId(id)),
                },
                (None, _) => Ok(()),
            };
            ids.push(&text);
        }
        Ids::Listed(ids)
    }

    /// The one item that a parked record holds, with its correlation id.
    pub fn decode_one(bytes: Bytes) -> Result<(WorkItem, u128), Error> {
        let Self { correlation_id, mut items } = Self::decode(bytes)?;
        Ok((items.pop().ok_or(Error::Damaged { offset: 0, reason: "it holds no item" })?, correlation_id))
    }
}

/// Which items of a block have ended: one bit each.
#[derive(Clone, Debug, Default)]
pub(crate) struct Progress(Vec<u8>);

impl Progress {
    pub fn decode(bytes: Bytes) -> Self {
        Self(bytes.into())
    }

    pub fn encode(&self) -> Bytes {
        self.0.clone().into()
    }

    pub fn has_ended(&self, index: u32) -> bool {
        self.0.get(index as usize / 8).is_some_and(|byte| byte & 1 << (index % 8) != 0)
    }

    pub fn end(&mut self, index: u32) {
        let byte = index as usize / 8;
        if self.0.len() <= byte {
            self.0.resize(byte + 1, 0);
        }
        self.0[byte] |= 1 << (index % 8);
    }

    pub fn ended(&self) -> usize {
        self.0.iter().map(|byte| byte.count_ones() as usize).sum()
    }
}
