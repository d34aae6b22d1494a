//! Notes of appends in progress, by which a record that a kill cut short is found and removed.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use plimsoll_sdk::value::{Bytes, Object};
use plimsoll_sdk::{Error, Partition, Payload, Services, Value};

use super::buffer::FileBuffer;
use crate::error::During;
use crate::fs::{blocking, is_absent};

/// The system cuts a write short only at a multiple of this, counted from the start of the file.
pub(super) const SECTOR: u64 = 512;

pub(super) fn notes(services: &Services) -> Partition {
    services.notes("file-appends")
}

/// An append that has begun.
pub(super) struct Intent {
    pub(super) path: PathBuf,
    /// The size of the file before the append, and after it.
    pub(super) start: u64,
    pub(super) end: u64,
    /// Where the piece that is being written begins. The bytes from `start` to here are known to be ours.
    pub(super) from: u64,
    /// The [`checksums`] of that piece.
    pub(super) checksums: Bytes,
}

/// A checksum of each sector's share of some bytes that are at `offset` in their file.
pub(super) fn checksums(offset: u64, bytes: &[u8]) -> Vec<u8> {
    let (first, rest) = bytes.split_at(bytes.len().min((SECTOR - offset % SECTOR) as usize));
    let sectors = std::iter::once(first).chain(rest.chunks(SECTOR as usize));
    sectors.flat_map(|sector| crc32fast::hash(sector).to_le_bytes()).collect()
}

fn key(path: &Path) -> String {
    path.as_os_str().as_bytes().escape_ascii().to_string()
}

/// It can't fail: the bytes may be in the file, and an error would have them written again.
pub(super) async fn forget(path: &Path, notes: &Partition) {
    if let Err(error) = notes.remove(&key(path)).await {
        tracing::warn!("can't drop the note of an append to {}: {error}", path.display());
    }
}

impl Intent {
    pub(super) async fn record(self, notes: &Partition) -> Result<(), Error> {
        let fields = [
            ("path", Bytes::copy_from_slice(self.path.as_os_str().as_bytes()).into()),
            ("start", self.start.into()),
            ("end", self.end.into()),
            ("from", self.from.into()),
            ("checksums", Value::from(self.checksums)),
        ];
        notes.put(&key(&self.path), &Payload::value(Object::from_iter(fields).into())).await
    }

    fn read(note: &Payload) -> Option<Self> {
        let note = note.as_value()?;
        let offset = |name| u64::try_from(note.get(name)?.as_i64()?).ok();
        Some(Self {
            path: OsStr::from_bytes(note.get("path")?.as_bytes()?).into(),
            start: offset("start")?,
            end: offset("end")?,
            from: offset("from")?,
            checksums: note.get("checksums")?.as_bytes()?.clone(),
        })
    }

    /// Removes the append if the file ends in the middle of it, and with nobody else's bytes.
    fn repair(&self) -> io::Result<()> {
        let size = match self.path.metadata() {
            Err(error) if is_absent(&error) => return Ok(()),
            metadata => metadata?.len(),
        };
        if size <= self.from || size >= self.end {
            return Ok(());
        }
        let path = self.path.display();
        let file = File::options().read(true).write(true).open(&self.path)?;
        if self.is_tail_of(&file, size)? && file.metadata()?.len() == size {
            tracing::warn!("removing the last {} bytes of {path}: an append was cut short", size - self.start);
            file.set_len(self.start)?;
            file.sync_data()
        } else {
            tracing::warn!(
                "{path} may hold a partial record after byte {}; others have written to it since",
                self.start
            );
            Ok(())
        }
    }

    fn is_tail_of(&self, file: &File, size: u64) -> io::Result<bool> {
        let covered = (self.checksums.len() / size_of::<u32>()) as u64 * SECTOR;
        if size - self.from > covered || self.start > self.from {
            return Ok(false);
        }
        let mut tail = vec![0; (size - self.from) as usize];
        file.read_exact_at(&mut tail, self.from)?;
        Ok(self.checksums.starts_with(&checksums(self.from, &tail)))
    }
}

/// Repairs the file that is about to be appended to, and any other that no buffer will: a path made
/// from the time may never be used again.
pub(super) async fn recover(own: &Path, notes: &Partition) -> Result<(), Error> {
    // No buffer writes before it has been through here, so nothing is appended during a repair.
    static ONE_AT_A_TIME: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
    let _turn = ONE_AT_A_TIME.lock().await;
    for key in notes.keys().await? {
        let Some(intent) = notes.get(&key).await?.as_ref().and_then(Intent::read) else { continue };
        let path = intent.path.clone();
        if path != own && FileBuffer::exists_for(&path) {
            continue;
        }
        if let Err(error) = blocking(move || intent.repair()).await.during("repair the end of", &path) {
            if path == own && error.is_outage() {
                return Err(error);
            }
            tracing::warn!("{}", error.message());
        }
        notes.remove(&key).await?;
    }
    Ok(())
}
