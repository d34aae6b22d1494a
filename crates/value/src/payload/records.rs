//! Arrays of any length that can be read any number of times.

use std::io::{self, Read, Write};
use std::sync::Arc;
use std::{fmt, mem};

use bytes::Bytes;

use super::{ByteReader, ByteSpool, ByteStream};
use crate::Value;
use crate::stored::{Decoder, Encoder};

/// Records are kept in their stored form, in blocks of about this size, each after its length.
const BLOCK_SIZE: usize = 32 << 10;

/// Collects records for a [`RecordStream`], in memory or on disk as a [`ByteSpool`] does.
#[derive(Default)]
pub struct RecordSpool {
    full_blocks: ByteSpool,
    block: Encoder,
    len: u64,
}

impl RecordSpool {
    /// An empty spool.
    pub fn new() -> Self {
        Self::default()
    }

    /// Appends a record. After an error the spool must be dropped.
    pub fn push(&mut self, record: Value) -> io::Result<()> {
        self.block.value(&record)?;
        self.len += 1;
        if self.block.len() >= BLOCK_SIZE {
            let block = mem::take(&mut self.block).finish();
            self.full_blocks.write_all(&(block.len() as u64).to_le_bytes())?;
            self.full_blocks.write_all(&block)?;
        }
        Ok(())
    }

    /// Everything pushed.
    pub fn finish(self) -> RecordStream {
        let blocks = Blocks { full: self.full_blocks.finish(), last: self.block.finish().into(), records: self.len };
        RecordStream(blocks.into())
    }
}

#[derive(Debug)]
struct Blocks {
    full: ByteStream,
    last: Bytes,
    records: u64,
}

/// A repeatable stream of records. Cheap to clone.
#[derive(Clone)]
pub struct RecordStream(Arc<Blocks>);

impl RecordStream {
    /// The number of records.
    pub fn len(&self) -> u64 {
        self.0.records
    }

    /// Whether there are no records.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The size of the records in their stored form.
    #[doc(hidden)]
    pub fn stored_len(&self) -> u64 {
        self.0.full.len() + self.0.last.len() as u64
    }

    /// The records from the first, independent of any other pass.
    pub fn iter(&self) -> RecordIter {
        RecordIter { stream: self.clone(), full_blocks: self.0.full.reader(), read: 0, block: None, left: self.len() }
    }
}

impl fmt::Debug for RecordStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RecordStream({} records)", self.len())
    }
}

/// One pass over a [`RecordStream`]. It ends after an error.
pub struct RecordIter {
    stream: RecordStream,
    full_blocks: ByteReader,
    /// Bytes taken from `full_blocks`.
    read: u64,
    block: Option<Decoder>,
    left: u64,
}

impl RecordIter {
    fn next_block(&mut self) -> io::Result<Decoder> {
        if self.read == self.stream.0.full.len() {
            return Ok(Decoder::new(self.stream.0.last.clone())?);
        }
        let mut len = [0; 8];
        self.full_blocks.read_exact(&mut len)?;
        let len = u64::from_le_bytes(len);
        let mut block = Vec::with_capacity(2 * BLOCK_SIZE);
        self.read += 8 + (&mut self.full_blocks).take(len).read_to_end(&mut block)? as u64;
        Ok(Decoder::new(block.into())?)
    }

    fn next_record(&mut self) -> io::Result<Value> {
        if let Some(block) = self.block.as_mut().filter(|block| !block.is_at_end()) {
            return Ok(block.value()?);
        }
        let block = self.next_block()?;
        Ok(self.block.insert(block).value()?)
    }
}

impl Iterator for RecordIter {
    type Item = io::Result<Value>;

    fn next(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        Some(self.next_record().inspect_err(|_| self.left = 0))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, usize::try_from(self.left).ok())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_read_back_across_blocks() {
        let record = |n: i64| Value::from(format!("record number {n}"));
        for count in [0, 1, 20_000] {
            let mut spool = RecordSpool::new();
            (0..count).for_each(|n| spool.push(record(n)).unwrap());
            let stream = spool.finish();
            assert_eq!(stream.len(), count as u64);
            for _ in 0..2 {
                assert!(stream.iter().map(Result::unwrap).eq((0..count).map(record)));
            }
        }
    }
}
