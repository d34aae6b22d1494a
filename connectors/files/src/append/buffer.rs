//! The records that wait to be appended to one file.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use plimsoll_sdk::value::{ByteStream, Bytes};
use plimsoll_sdk::{Buffer, Call, Error, Partition, async_trait};

use super::write::Append;
use super::{Folders, intent};
use crate::error::{CONNECTIVITY, UNKNOWN};
use crate::fs::blocking;
use crate::fs::local::real_target;

/// Past these sizes an append waits for the disk.
const FILE_BUDGET: usize = 4 << 20;
const PROCESS_BUDGET: usize = 16 << 20;

/// Every buffer in the process, by real path.
static BUFFERS: Mutex<BTreeMap<PathBuf, Weak<FileBuffer>>> = Mutex::new(BTreeMap::new());
/// The bytes in all buffers that are not durable yet.
static UNWRITTEN: AtomicUsize = AtomicUsize::new(0);

/// It holds a file handle only while it writes, and memory only until then.
pub(super) struct FileBuffer {
    this: Weak<Self>,
    path: PathBuf,
    folders: Mutex<Folders>,
    pending: Mutex<Option<Batch>>,
    /// Bytes ever accepted, ever taken out of `pending`, and ever made durable.
    accepted: AtomicU64,
    taken: AtomicU64,
    durable: AtomicU64,
    failing: AtomicBool,
    writer: tokio::sync::Mutex<Writer>,
}

struct Batch {
    bytes: Vec<u8>,
    notes: Partition,
}

#[derive(Default)]
struct Writer {
    /// Whether what an earlier process left torn has been repaired.
    recovered: bool,
    /// Whether the store still has the note of an append.
    has_note: bool,
    /// A batch that could not be written. It goes before any other.
    failed: Option<(Bytes, Partition)>,
}

/// What became of a record.
pub(super) enum Room {
    Enough,
    /// It was taken, and the caller must [`make_room`](FileBuffer::make_room).
    UsedUp(Arc<FileBuffer>),
    /// It was not taken, since the buffer is full and can't be written.
    Refused(Arc<FileBuffer>),
}

impl FileBuffer {
    pub(super) fn of(path: PathBuf, folders: Folders) -> Arc<Self> {
        let mut buffers = BUFFERS.lock();
        let buffer = buffers.get(&path).and_then(Weak::upgrade).unwrap_or_else(|| {
            Arc::new_cyclic(|this| {
                buffers.insert(path.clone(), this.clone());
                Self {
                    this: this.clone(),
                    path,
                    folders: Mutex::new(folders.clone()),
                    pending: Mutex::default(),
                    accepted: AtomicU64::new(0),
                    taken: AtomicU64::new(0),
                    durable: AtomicU64::new(0),
                    failing: AtomicBool::new(false),
                    writer: tokio::sync::Mutex::default(),
                }
            })
        });
        if folders.may_create {
            *buffer.folders.lock() = folders;
        }
        buffer
    }

    pub(super) fn exists_for(path: &Path) -> bool {
        BUFFERS.lock().get(path).is_some_and(|buffer| buffer.strong_count() > 0)
    }

    pub(super) fn has_pending(&self) -> bool {
        self.accepted.load(Relaxed) > self.taken.load(Relaxed)
    }

    pub(super) fn push(self: &Arc<Self>, bytes: &[u8], call: &mut Call<'_>) -> Room {
        if bytes.is_empty() {
            return Room::Enough;
        }
        let mut pending = self.pending.lock();
        let batch = pending.get_or_insert_with(|| {
            // A batch is likely to be as long as the one that is being written.
            let being_written = self.taken.load(Relaxed).saturating_sub(self.durable.load(Relaxed)) as usize;
            let bytes = Vec::with_capacity((being_written + being_written / 4).min(FILE_BUDGET));
            Batch { bytes, notes: intent::notes(call.services()) }
        });
        if self.failing.load(Relaxed) && (batch.bytes.len() > FILE_BUDGET || UNWRITTEN.load(Relaxed) > PROCESS_BUDGET) {
            return Room::Refused(self.clone());
        }
        batch.bytes.extend_from_slice(bytes);
        self.accepted.store(self.accepted.load(Relaxed) + bytes.len() as u64, Relaxed);
        let in_process = UNWRITTEN.fetch_add(bytes.len(), Relaxed);
        let used_up = batch.bytes.len() > FILE_BUDGET || in_process > PROCESS_BUDGET;
        drop(pending);
        call.defer(self);
        if used_up { Room::UsedUp(self.clone()) } else { Room::Enough }
    }

    /// Writes this buffer, and the others too if the process is over its budget.
    ///
    /// An error is for the holders of receipts, who get it when they flush.
    pub(super) async fn make_room(self: Arc<Self>) {
        let crowded = UNWRITTEN.load(Relaxed) > PROCESS_BUDGET;
        let _ = self.flush().await;
        if crowded {
            for buffer in below(Path::new("/")).iter().filter(|buffer| !buffer.failing.load(Relaxed)) {
                let _ = buffer.flush().await;
            }
        }
    }

    pub(super) async fn write_through(
        self: Arc<Self>,
        content: ByteStream,
        lock: bool,
        notes: Partition,
    ) -> Result<(), Error> {
        let wanted = self.accepted.load(Relaxed);
        uncancellable(async move {
            let mut writer = self.writer.lock().await;
            self.write_up_to(wanted, &mut writer).await?;
            self.write(content, lock, &notes, &mut writer).await
        })
        .await
    }

    /// Those who wait for the writer find their bytes written by the one before them, so they share its `fsync`.
    async fn write_up_to(&self, wanted: u64, writer: &mut Writer) -> Result<(), Error> {
        while self.durable.load(Relaxed) < wanted {
            let (bytes, notes) = match writer.failed.take() {
                Some(failed) => failed,
                None => {
                    let Some(batch) = self.take_pending() else { break };
                    (batch.bytes.into(), batch.notes)
                }
            };
            let result = self.write(ByteStream::new(bytes.clone()), false, &notes, writer).await;
            self.failing.store(result.is_err(), Relaxed);
            if let Err(error) = result {
                writer.failed = Some((bytes, notes));
                // The steps have succeeded, so whatever the cause, the records must wait and not be parked.
                return Err(Error::outage(CONNECTIVITY, error.message()));
            }
            self.durable.fetch_add(bytes.len() as u64, Relaxed);
            UNWRITTEN.fetch_sub(bytes.len(), Relaxed);
        }
        Ok(())
    }

    fn take_pending(&self) -> Option<Batch> {
        let mut pending = self.pending.lock();
        self.taken.store(self.accepted.load(Relaxed), Relaxed);
        pending.take()
    }

    async fn write(
        &self,
        content: ByteStream,
        lock: bool,
        notes: &Partition,
        writer: &mut Writer,
    ) -> Result<(), Error> {
        if !writer.recovered {
            intent::recover(&self.path, notes).await?;
        }
        let folders = self.folders.lock().clone();
        let result = Append { path: &self.path, content, lock, folders, notes }.run(&mut writer.has_note).await;
        // If a failed write could not be undone, its intent is still there to try again.
        writer.recovered = result.is_ok();
        // While records keep coming, each note replaces the last, which saves a commit.
        if result.is_ok() && !self.has_pending() && std::mem::take(&mut writer.has_note) {
            intent::forget(&self.path, notes).await;
        }
        result
    }
}

#[async_trait]
impl Buffer for FileBuffer {
    async fn flush(&self) -> Result<(), Error> {
        let wanted = self.accepted.load(Relaxed);
        let Some(this) = self.this.upgrade().filter(|_| self.durable.load(Relaxed) < wanted) else { return Ok(()) };
        uncancellable(async move { this.write_up_to(wanted, &mut *this.writer.lock().await).await }).await
    }
}

impl Drop for FileBuffer {
    fn drop(&mut self) {
        UNWRITTEN.fetch_sub((*self.accepted.get_mut() - *self.durable.get_mut()) as usize, Relaxed);
        let mut buffers = BUFFERS.lock();
        // A new buffer for the path may have been made since the last reference to this one went.
        if buffers.get(&self.path).is_some_and(|buffer| buffer.ptr_eq(&self.this)) {
            buffers.remove(&self.path);
        }
    }
}

/// Runs a write to its end even if the caller stops waiting, since it holds the records of others.
async fn uncancellable(write: impl Future<Output = Result<(), Error>> + Send + 'static) -> Result<(), Error> {
    tokio::spawn(write).await.map_err(|cause| Error::outage(UNKNOWN, format_args!("a write was cut short: {cause}")))?
}

fn below(real: &Path) -> Vec<Arc<FileBuffer>> {
    let buffers = BUFFERS.lock();
    let from = buffers.range::<Path, _>((Bound::Included(real), Bound::Unbounded));
    from.take_while(|(path, _)| path.starts_with(real)).filter_map(|(_, buffer)| buffer.upgrade()).collect()
}

/// Writes out what is buffered for the files at or below a path.
pub(crate) async fn flush_below(path: &Path) -> Result<(), Error> {
    if UNWRITTEN.load(Relaxed) == 0 {
        return Ok(());
    }
    let owned = path.to_owned();
    let real = blocking(move || real_target(&owned)).await;
    for buffer in below(real.as_deref().unwrap_or(path)) {
        buffer.flush().await?;
    }
    Ok(())
}
