//! What a stored item's run has done, so that its next attempt resumes at the step that failed.
//!
//! Each attempt runs the flow from the top. A step that has a [`Note`] gives its noted result instead of
//! calling out again. Notes are stored before the next operation and on failure, so a flow with one
//! effect that succeeds never writes any.

mod need;
mod note;
mod path;
mod writer;

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use plimsoll_sdk::Error;
use plimsoll_sdk::runtime::Receipts;
use plimsoll_store::Origin;
use plimsoll_value::stored::Decoder;

pub(crate) use need::is_needless;
pub(crate) use note::{Input, Kind, Note, Noted, Notes, Outcome, size_of};
pub(crate) use path::{Key, Path};
pub(crate) use writer::Writer;

use crate::services::unreadable;

/// The most that one item's journal holds. Later steps are not noted, and so run again.
const MAX_BYTES: usize = 64 << 20;

/// Unsaved notes of effects are stored at this size.
const CHUNK_BYTES: usize = 1 << 20;

/// Reads that no effect has followed are forgotten at this size.
const MAX_IDLE_BYTES: usize = 16 << 20;

/// One item's journal, shared by the branches of an attempt.
pub(crate) struct Journal {
    writer: Arc<Writer>,
    origin: Origin,
    earlier: HashMap<u64, Noted>,
    /// Changes when an operator starts the item over, and with it the item's idempotency keys.
    pub generation: u64,
    /// How often a retry policy has run the item again since it was last parked.
    pub retries: u32,
    state: Mutex<State>,
    saving: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct State {
    unsaved: Notes,
    /// The buffered writes that the unsaved notes stand for.
    receipts: Receipts,
    stored_bytes: usize,
}

/// The first note of the journal of an item that an operator starts over.
pub fn fresh_start() -> Bytes {
    Notes::from(Note::mark(Kind::StartedOver, fastrand::u64(1..))).chunk().0
}

impl Journal {
    pub fn new(writer: Arc<Writer>, origin: Origin) -> Self {
        Self {
            writer,
            origin,
            earlier: HashMap::new(),
            generation: 0,
            retries: 0,
            state: Mutex::default(),
            saving: Default::default(),
        }
    }

    /// Reads what earlier attempts noted.
    pub async fn load(writer: Arc<Writer>, origin: Origin) -> Result<Self, Error> {
        let chunks = writer.read(origin).await?;
        let mut journal = Self::new(writer, origin);
        // The notes that no effect has followed.
        let (mut trailing, mut is_undone) = (Vec::new(), false);
        for chunk in chunks {
            journal.state.get_mut().stored_bytes += chunk.len();
            let mut chunk = Decoder::new(chunk).map_err(unreadable)?;
            while !chunk.is_at_end() {
                let mut noted = chunk.bytes().and_then(Noted::decode).map_err(unreadable)?;
                match noted.kind {
                    Kind::Undone => {
                        is_undone = noted.key == 1;
                        continue;
                    }
                    Kind::Effect if is_undone => noted.kind = Kind::Undone,
                    _ => {}
                }
                journal.take_in(noted, &mut trailing);
            }
        }
        Ok(journal)
    }

    fn take_in(&mut self, noted: Noted, trailing: &mut Vec<u64>) {
        match noted.kind {
            Kind::StartedOver => return self.generation = noted.key,
            // What only led up to a step that really failed is done afresh: its cause may have been mended.
            Kind::Parked | Kind::Retried => {
                trailing.drain(..).for_each(|key| drop(self.earlier.remove(&key)));
                return self.retries = if noted.kind == Kind::Retried { self.retries.saturating_add(1) } else { 0 };
            }
            Kind::Effect => trailing.clear(),
            Kind::Read | Kind::Failure | Kind::Undone | Kind::Time => trailing.push(noted.key),
            Kind::Choice => {}
        }
        self.earlier.insert(noted.key, noted);
    }

    pub fn recall(&self, key: Key) -> Option<&Noted> {
        if self.earlier.is_empty() { None } else { self.earlier.get(&key.unique) }
    }

    /// Whether the store may have anything of it.
    pub fn is_stored(&self) -> bool {
        self.state.lock().stored_bytes > 0
    }

    pub fn add(&self, note: Note, receipts: &Receipts) {
        self.change(receipts, |unsaved| unsaved.push(note));
    }

    pub fn add_all(&self, notes: Notes, receipts: &Receipts) {
        self.change(receipts, |unsaved| unsaved.append(notes));
    }

    fn change(&self, receipts: &Receipts, change: impl FnOnce(&mut Notes)) {
        let mut state = self.state.lock();
        state.receipts.include(receipts);
        change(&mut state.unsaved);
        if !state.unsaved.has_effect && state.unsaved.encoded_len() > MAX_IDLE_BYTES && self.saving.try_lock().is_ok() {
            state.unsaved = Notes::default();
        }
    }

    /// Whether there is something that must be stored before the run waits, or has a remote effect.
    pub fn is_due(&self, before_remote_effect: bool) -> bool {
        let unsaved = &self.state.lock().unsaved;
        unsaved.has_remote_effect
            || (before_remote_effect && !unsaved.is_empty())
            || (unsaved.has_effect && unsaved.encoded_len() > CHUNK_BYTES)
    }

    /// Stores the notes, after the writes that they stand for. They stay unsaved until both are durable.
    pub async fn save(&self) -> Result<(), Error> {
        let _turn = self.saving.lock().await;
        let (chunk, length, mut receipts, stored_before) = {
            let mut state = self.state.lock();
            let (chunk, length) = state.unsaved.chunk();
            (chunk, length, state.receipts.clone(), state.stored_bytes)
        };
        if length == 0 {
            return Ok(());
        }
        if stored_before < MAX_BYTES {
            receipts.settle().await?;
            // Counted first: a write that seems to fail may have happened.
            self.state.lock().stored_bytes += length;
            self.writer.write(self.origin, chunk).await?;
            if stored_before + length >= MAX_BYTES {
                tracing::warn!(
                    "an item's journal has reached {} MiB; its later steps will run again after a failure",
                    MAX_BYTES >> 20
                );
            }
        }
        self.state.lock().unsaved.remove_saved(length);
        Ok(())
    }

    /// Stores what the next attempt needs. `end` is how this one ended, unless it was by an outage.
    pub async fn close(&self, end: Option<Kind>) -> Result<(), Error> {
        let matters = self.is_stored() || self.state.lock().unsaved.has_effect || end == Some(Kind::Retried);
        if !matters {
            return Ok(());
        }
        self.save().await?;
        let Some(end) = end else { return Ok(()) };
        self.state.lock().stored_bytes += 1;
        self.writer.write(self.origin, Notes::from(Note::mark(end, 0)).chunk().0).await
    }
}
