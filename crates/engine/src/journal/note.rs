//! Notes, and their stored form.

use bytes::Bytes;
use plimsoll_sdk::{Error, Message, Payload, Value};
use plimsoll_value::Body;
use plimsoll_value::stored::{self, Decoder, Encoder};
use sha2::{Digest, Sha256};
use smallvec::SmallVec;

use super::{MAX_BYTES, MAX_IDLE_BYTES};
use crate::position::identity;

/// The largest result that is noted, and the most of a stream that is compared.
const MAX_RESULT_BYTES: u64 = 16 << 20;

/// Notes are kept as they are up to this many, since most are never stored.
const MAX_FRESH: usize = 4;

/// What a note is of. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Effect = 1,
    Read = 2,
    /// An error that the flow got over.
    Failure = 3,
    Time = 4,
    /// A random seed, or a router's turn.
    Choice = 5,
    Parked = 6,
    Retried = 7,
    StartedOver = 8,
    /// Marks where a transaction that rolled back begins and ends. Its effects are recalled as this kind.
    Undone = 9,
}

impl Kind {
    const ALL: [Self; 9] = [
        Self::Effect,
        Self::Read,
        Self::Failure,
        Self::Time,
        Self::Choice,
        Self::Parked,
        Self::Retried,
        Self::StartedOver,
        Self::Undone,
    ];
}

pub(crate) type Outcome = Result<Option<Message>, Error>;

/// What a step was asked to do.
#[derive(Default)]
pub(crate) struct Input {
    /// Stands for what is written in the step.
    pub signature: u64,
    pub values: Vec<Payload>,
}

impl Input {
    pub fn digest(&self) -> u64 {
        let mut hasher = Sha256::new_with_prefix(self.signature.to_le_bytes());
        for payload in &self.values {
            let bytes = match payload.body() {
                Body::Value(value) => identity(value),
                Body::Records(records) if records.stored_len() <= MAX_RESULT_BYTES => {
                    identity(&records.iter().filter_map(Result::ok).collect::<Vec<_>>().into())
                }
                Body::Bytes(bytes) if bytes.len() as u64 <= MAX_RESULT_BYTES => bytes.to_vec(),
                Body::Stream(stream) if stream.len() <= MAX_RESULT_BYTES => {
                    stream.to_bytes().unwrap_or_default().into()
                }
                _ => payload.byte_len().unwrap_or(0).to_le_bytes().into(),
            };
            hasher.update((bytes.len() as u64).to_le_bytes());
            hasher.update(bytes);
        }
        hasher.finalize().iter().take(8).fold(0, |digest, byte| digest << 8 | u64::from(*byte))
    }
}

pub(crate) struct Note {
    pub kind: Kind,
    pub key: u64,
    pub is_remote: bool,
    pub input: Input,
    pub outcome: Outcome,
}

const NO_RESULT: u64 = 0;
const RESULT: u64 = 1;
const ERROR: u64 = 2;
const OUTAGE: u64 = 3;
const MESSAGES: u64 = 4;
const NOT_KEPT: u64 = 5;

impl Note {
    pub fn mark(kind: Kind, key: u64) -> Self {
        Self { kind, key, is_remote: false, input: Input::default(), outcome: Ok(None) }
    }

    pub fn of_value(kind: Kind, key: u64, value: Value) -> Self {
        Self { outcome: Ok(Some(Message::new(value))), ..Self::mark(kind, key) }
    }

    /// `None` for a step that changed nothing and whose result can't be kept: it just runs again.
    fn encode(&self) -> Option<Vec<u8>> {
        let digest = self.input.digest();
        let begin = || {
            let mut out = Encoder::new();
            [self.kind as u64, self.key, digest].into_iter().for_each(|number| out.u64(number));
            out
        };
        let mut out = begin();
        if encode_outcome(&self.outcome, &mut out).is_none() {
            (self.kind == Kind::Effect).then_some(())?;
            out = begin();
            out.u64(NOT_KEPT);
        }
        Some(out.finish())
    }
}

fn encode_outcome(outcome: &Outcome, out: &mut Encoder) -> Option<()> {
    let messages: Vec<&Message> = match outcome {
        Ok(None) => {
            out.u64(NO_RESULT);
            Vec::new()
        }
        Ok(Some(message)) => {
            let list = messages_in(message);
            out.u64(if list.is_some() { MESSAGES } else { RESULT });
            list.unwrap_or_else(|| vec![message])
        }
        Err(error) => {
            out.u64(if error.is_outage() { OUTAGE } else { ERROR });
            out.text(error.error_type());
            out.text(error.message());
            error.error_message().into_iter().collect()
        }
    };
    let size = messages.iter().map(|message| size_of(&message.payload)).sum::<Option<u64>>()?;
    (size <= MAX_RESULT_BYTES).then_some(())?;
    messages
        .iter()
        .try_for_each(|message| out.payload(&message.payload).and_then(|()| out.payload(&message.attributes)))
        .ok()
}

/// The messages of a result that is a list of them, as that of `file:list` is.
fn messages_in(result: &Message) -> Option<Vec<&Message>> {
    let items = result.payload.as_value()?.as_array().filter(|items| !items.is_empty())?;
    items.iter().map(Message::from_value).collect()
}

/// The size of what is not in memory yet. `None` for a value that would not come back as it is.
pub(crate) fn size_of(payload: &Payload) -> Option<u64> {
    match payload.body() {
        Body::Value(value) => (!matches!(value.plain(), Value::Extension(_))).then_some(0),
        Body::Records(records) => Some(records.stored_len()),
        Body::Bytes(_) | Body::Stream(_) => payload.byte_len(),
    }
}

/// A note of an earlier attempt.
pub(crate) struct Noted {
    pub kind: Kind,
    pub key: u64,
    pub digest: u64,
    whole: Bytes,
}

impl Noted {
    pub(super) fn decode(whole: Bytes) -> Result<Self, stored::Error> {
        let mut input = Decoder::new(whole.clone())?;
        let (kind, key, digest) = (input.u64()?, input.u64()?, input.u64()?);
        let kind = Kind::ALL.into_iter().find(|known| *known as u64 == kind);
        Ok(Self {
            kind: kind.ok_or(stored::Error::Damaged { offset: 1, reason: "a note of no known kind" })?,
            key,
            digest,
            whole,
        })
    }

    /// `None` if the result was not kept.
    pub fn outcome(&self) -> Result<Option<Outcome>, stored::Error> {
        let mut input = Decoder::new(self.whole.clone())?;
        let (_kind, _key, _digest, form) = (input.u64()?, input.u64()?, input.u64()?, input.u64()?);
        let error = match form {
            NOT_KEPT => return Ok(None),
            ERROR => Some(Error::new(input.text()?, input.text()?)),
            OUTAGE => Some(Error::outage(input.text()?, input.text()?)),
            _ => None,
        };
        let mut messages = Vec::new();
        while !input.is_at_end() {
            messages.push(Message { payload: input.payload()?, attributes: input.payload()? });
        }
        if form == MESSAGES {
            let list: Vec<_> = messages.into_iter().map(Message::into_value).collect();
            return Ok(Some(Ok(Some(Message::new(Value::from(list))))));
        }
        Ok(Some(match (error, messages.pop()) {
            (Some(error), Some(message)) => Err(error.with_message(message)),
            (Some(error), None) => Err(error),
            (None, message) => Ok(message),
        }))
    }

    pub fn value(&self) -> Option<Value> {
        self.outcome().ok()??.ok()??.payload.as_value().cloned()
    }
}

/// Notes in order. The first few are encoded only if they come to be stored.
#[derive(Default)]
pub(crate) struct Notes {
    encoded: Vec<Vec<u8>>,
    encoded_len: usize,
    fresh: SmallVec<[Note; 1]>,
    pub(super) has_effect: bool,
    pub(super) has_remote_effect: bool,
}

impl From<Note> for Notes {
    fn from(note: Note) -> Self {
        let mut notes = Self::default();
        notes.push(note);
        notes
    }
}

impl Notes {
    pub fn is_empty(&self) -> bool {
        self.encoded.is_empty() && self.fresh.is_empty()
    }

    pub(super) fn encoded_len(&self) -> usize {
        self.encoded_len
    }

    pub fn push(&mut self, note: Note) {
        self.has_effect |= note.kind == Kind::Effect;
        self.has_remote_effect |= note.kind == Kind::Effect && note.is_remote;
        self.fresh.push(note);
        if self.fresh.len() > MAX_FRESH {
            self.encode();
        }
    }

    /// Adds a note, unless these are as many as a journal holds. Reads leave room for effects.
    pub fn push_if_room(&mut self, note: Note) {
        if self.encoded_len < if note.kind == Kind::Read { MAX_IDLE_BYTES } else { MAX_BYTES } {
            self.push(note);
        }
    }

    pub fn append(&mut self, later: Self) {
        if !later.encoded.is_empty() {
            self.encode();
            self.encoded.extend(later.encoded);
            self.encoded_len += later.encoded_len;
        }
        self.has_effect |= later.has_effect;
        self.has_remote_effect |= later.has_remote_effect;
        later.fresh.into_iter().for_each(|note| self.push(note));
    }

    /// The same notes, as those of a transaction that rolled back.
    pub fn undone(self) -> Self {
        let mut marked = Self::from(Note::mark(Kind::Undone, 1));
        marked.append(self);
        marked.push(Note::mark(Kind::Undone, 0));
        marked
    }

    fn encode(&mut self) {
        for encoded in self.fresh.drain(..).filter_map(|note| note.encode()) {
            self.encoded_len += encoded.len();
            self.encoded.push(encoded);
        }
    }

    /// Their stored form, and how much of [`encoded_len`](Self::encoded_len) that is.
    pub(super) fn chunk(&mut self) -> (Bytes, usize) {
        self.encode();
        let mut out = Encoder::new();
        self.encoded.iter().for_each(|note| out.bytes(note));
        (out.finish().into(), self.encoded_len)
    }

    /// Removes the notes of a [`chunk`](Self::chunk). A branch may have added more since.
    pub(super) fn remove_saved(&mut self, length: usize) {
        let mut removed = 0;
        self.encoded.retain(|note| {
            let is_saved = removed < length;
            removed += note.len();
            !is_saved
        });
        self.encoded_len = self.encoded_len.saturating_sub(length);
        if self.is_empty() {
            *self = Self::default();
        }
    }
}
