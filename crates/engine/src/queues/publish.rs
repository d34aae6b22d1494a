//! Getting messages into the store, many to a commit.

use std::time::Duration;

use async_trait::async_trait;
use plimsoll_sdk::{Buffer, Error};
use plimsoll_store::{Acceptance, Arrival, Ids};
use plimsoll_value::stored::Encoder;

use super::Queue;
use crate::journal::size_of;
use crate::position::Position;
use crate::services::store_error;
use crate::shared::new_correlation_id;
use crate::work::{Items, WorkItem};

/// The most messages in a block, and the most that wait in memory.
const BLOCK_MESSAGES: usize = 1_000;

/// The largest message, as it is stored.
const MAX_MESSAGE_BYTES: u64 = 64 << 20;

/// A message of this size is stored at once, so that those in memory stay small in all.
const LARGE_MESSAGE_BYTES: usize = 32 << 10;

/// A message that can be stored.
pub(super) struct Storable {
    item: WorkItem,
    is_large: bool,
}

impl Storable {
    /// Refuses here what would otherwise fail the whole block.
    pub fn new(item: WorkItem) -> Result<Self, Error> {
        let refuse = |cause: &dyn std::fmt::Display| {
            Error::new("MULE:UNKNOWN", format_args!("can't queue the message: {cause}"))
        };
        let too_large = || refuse(&format_args!("it is larger than {} MiB", MAX_MESSAGE_BYTES >> 20));
        let payload = &item.message.payload;
        if size_of(payload) > Some(MAX_MESSAGE_BYTES) {
            return Err(too_large());
        }
        let mut encoder = Encoder::new();
        encoder.payload(payload).map_err(|cause| refuse(&cause))?;
        let stored = encoder.finish();
        if stored.len() as u64 > MAX_MESSAGE_BYTES {
            return Err(too_large());
        }
        // A copy, since a stream's file may be moved before the block is written.
        let is_large = stored.len() >= LARGE_MESSAGE_BYTES;
        let copy = plimsoll_value::stored::Decoder::new(stored.into()).and_then(|mut decoder| decoder.payload());
        let mut item = item;
        item.message.payload = copy.map_err(|cause| refuse(&cause))?;
        Ok(Self { item, is_large })
    }
}

impl Queue {
    /// Waits until the queue is below its capacity.
    pub(super) async fn wait_for_room(&self, timeout: Duration) -> Result<(), Error> {
        let Some(capacity) = self.capacity else { return Ok(()) };
        let mut load = self.load.subscribe();
        let full =
            |_| Error::outage("VM:QUEUE_TIMEOUT", format_args!("queue `{}` stayed full for {timeout:?}", self.name));
        self.recount_if_due().await?;
        let room = async {
            loop {
                tokio::select! {
                    biased;
                    _ = load.wait_for(|load| load.messages < capacity) => return Ok(()),
                    () = self.next_look() => {}
                }
                self.recount_if_due().await?;
            }
        };
        tokio::time::timeout(timeout, room).await.map_err(full)?
    }

    /// Adds a message. Says whether the queue should be flushed before the next.
    pub(super) fn add(&self, message: Storable) -> bool {
        self.load.send_modify(|load| load.set(load.messages + 1));
        let mut pending = self.pending.lock();
        pending.push(message.item);
        self.published.notify_one();
        message.is_large || pending.len() >= BLOCK_MESSAGES
    }
}

#[async_trait]
impl Buffer for Queue {
    async fn flush(&self) -> Result<(), Error> {
        let mut storing = self.storing.lock().await;
        storing.append(&mut self.pending.lock());
        while !storing.is_empty() {
            let count = storing.len().min(BLOCK_MESSAGES);
            let items = Items { correlation_id: new_correlation_id(&*self.clock), items: storing[..count].to_vec() };
            let block = Some(items.encode().map_err(|error| store_error(error.into()))?);
            let position = Position::default().encode().map_err(|error| store_error(error.into()))?;
            let revision = self.store.source(self.source).await.map_err(store_error)?.revision;
            let arrival = Some(Arrival { at: self.clock.now(), length: count as u32, ids: Ids::Unknown });
            let acceptance = Acceptance { revision, position, block, arrival, ..Acceptance::default() };
            self.store.accept(self.source, acceptance).await.map_err(store_error)?;
            storing.drain(..count);
            self.published.notify_one();
        }
        Ok(())
    }
}
