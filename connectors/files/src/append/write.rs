//! One durable append, which leaves all of its bytes in the file or none.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use plimsoll_sdk::value::{ByteReader, ByteStream};
use plimsoll_sdk::{Error, Partition};

use super::intent::{self, Intent, SECTOR};
use super::{Folders, open_to_append};
use crate::error::During;
use crate::fs::blocking;
use crate::fs::local::{lock, sync_parent};

/// A kill never cuts short a write that stays within one page.
const PAGE: u64 = 4096;
/// How much of a long append is in memory, and under one note.
const PIECE: u64 = 8 << 20;

pub(super) struct Append<'a> {
    pub(super) path: &'a Path,
    pub(super) content: ByteStream,
    pub(super) lock: bool,
    pub(super) folders: Folders,
    pub(super) notes: &'a Partition,
}

impl Append<'_> {
    /// Sets `has_note` if it stores one. After an error there is none left, unless the file could not be mended.
    pub(super) async fn run(self, has_note: &mut bool) -> Result<(), Error> {
        let progress = Arc::new(Mutex::new(Progress {
            path: self.path.to_owned(),
            lock: self.lock,
            folders: self.folders.clone(),
            reader: self.content.reader(),
            length: self.content.len(),
            file: None,
            start: 0,
            written: 0,
            piece: Vec::new(),
            last_checksum: Vec::new(),
        }));
        let result = self.write_pieces(&progress, has_note).await;
        if result.is_err() {
            self.step(&progress, Progress::undo).await?;
            if std::mem::take(has_note) {
                intent::forget(self.path, self.notes).await;
            }
        }
        result
    }

    async fn write_pieces(&self, progress: &Arc<Mutex<Progress>>, noted: &mut bool) -> Result<(), Error> {
        loop {
            if let Some(intent) = self.step(progress, Progress::read_piece).await? {
                *noted = true;
                intent.record(self.notes).await?;
            }
            if self.step(progress, Progress::write_piece).await? {
                return Ok(());
            }
        }
    }

    async fn step<T: Send + 'static>(
        &self,
        progress: &Arc<Mutex<Progress>>,
        work: fn(&mut Progress) -> io::Result<T>,
    ) -> Result<T, Error> {
        let progress = progress.clone();
        blocking(move || work(&mut progress.lock())).await.during("append to", self.path)
    }
}

struct Progress {
    path: PathBuf,
    lock: bool,
    folders: Folders,
    reader: ByteReader,
    length: u64,
    /// Opened just before the first write, since a consumer may move the file away until then.
    file: Option<File>,
    start: u64,
    written: u64,
    piece: Vec<u8>,
    last_checksum: Vec<u8>,
}

impl Progress {
    /// Reads what to write next, and gives the note to store first, if one is of use.
    fn read_piece(&mut self) -> io::Result<Option<Intent>> {
        let repairable = match &self.file {
            Some(file) => self.ends_with_ours(file)?,
            None => {
                let metadata = self.path.metadata().ok();
                self.start = metadata.as_ref().map_or(0, |metadata| metadata.len());
                metadata.is_none_or(|metadata| metadata.is_file()) && self.start % PAGE + self.length > PAGE
            }
        };
        let offset = self.start + self.written;
        // Ending on a sector lets the next note begin with this piece's last checksum.
        let size = (PIECE - offset % SECTOR).min(self.length - self.written);
        self.piece.resize(size as usize, 0);
        self.reader.read_exact(&mut self.piece)?;
        if !repairable {
            return Ok(None);
        }
        let from = if self.last_checksum.is_empty() { offset } else { offset - SECTOR };
        let checksums = [std::mem::take(&mut self.last_checksum), intent::checksums(offset, &self.piece)].concat();
        self.last_checksum = checksums.last_chunk::<4>().map(Vec::from).unwrap_or_default();
        let (start, end) = (self.start, self.start + self.length);
        Ok(Some(Intent { path: self.path.clone(), start, end, from, checksums: checksums.into() }))
    }

    /// Returns whether the append is complete and durable.
    fn write_piece(&mut self) -> io::Result<bool> {
        let mut file = match &self.file {
            Some(file) => file,
            None => {
                let file = open_to_append(&self.path, &self.folders)?;
                if self.lock {
                    lock(&file)?;
                }
                let start = file.metadata()?.len();
                if start != self.start {
                    self.last_checksum.clear();
                    self.start = start;
                }
                &*self.file.insert(file)
            }
        };
        // Not `write_all`, which does not say how far it got.
        let mut rest = self.piece.as_slice();
        while !rest.is_empty() {
            match file.write(rest) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(count) => {
                    self.written += count as u64;
                    rest = rest.get(count..).unwrap_or_default();
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        if self.written < self.length {
            return Ok(false);
        }
        if file.metadata()?.is_file() {
            file.sync_data()?;
            if self.start == 0 {
                sync_parent(&self.path)?;
            }
        }
        Ok(true)
    }

    fn ends_with_ours(&self, file: &File) -> io::Result<bool> {
        let metadata = file.metadata()?;
        Ok(metadata.is_file() && metadata.len() == self.start + self.written)
    }

    fn undo(&mut self) -> io::Result<()> {
        match &self.file {
            Some(file) if self.written > 0 && self.ends_with_ours(file)? => {
                file.set_len(self.start)?;
                file.sync_data()
            }
            _ => Ok(()),
        }
    }
}
