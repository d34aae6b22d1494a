//! What the listener and the operations need from a place that holds files.

pub(crate) mod local;

use std::borrow::Cow;
use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use plimsoll_sdk::jiff::Timestamp;
use plimsoll_sdk::value::ByteStream;
use plimsoll_sdk::{Error, Payload, async_trait};

pub(crate) use local::Local;

/// Listings leave out the names that begin and end so.
const TEMPORARY_PREFIX: &str = ".plimsoll-";
const TEMPORARY_SUFFIX: &str = ".tmp";

/// The most names that a server may list for one folder.
pub(crate) const MOST_CHILDREN: usize = 2_000_000;

/// A name in a listing: described, or with the reason why it can't be.
pub(crate) type Child = Result<Entry, (PathBuf, io::Error)>;

/// A tree of files. Paths are absolute, and every change is durable when it returns.
///
/// Errors are told apart by kind: `WouldBlock` is a lock held elsewhere, and see [`changed`].
#[async_trait]
pub(crate) trait FileSystem: Send + Sync + 'static {
    /// Writes out what this process has buffered for the files at or below a path.
    async fn settle(&self, path: &Path) -> Result<(), Error>;

    /// Describes what a path leads to, or the link itself if it leads nowhere.
    async fn stat(&self, path: &Path) -> io::Result<Entry>;

    /// The path of something that exists, without links or `..`.
    async fn real_path(&self, path: &Path) -> io::Result<PathBuf>;

    /// The children of a folder.
    async fn list(&self, directory: &Path) -> io::Result<Vec<Child>>;

    /// A file's content, which outlives its name and gives an error if the file changes under it.
    /// A lock is held until the content has been read or dropped.
    async fn open(&self, path: &Path, lock: bool) -> io::Result<(Entry, Payload)>;

    /// The content of a listed file. Nothing is opened until it is read.
    fn content(&self, file: &Entry) -> ByteStream;

    /// Gives a file its whole content in one step.
    async fn write(&self, path: &Path, content: ByteStream, existing: Existing, lock: bool) -> io::Result<()>;

    /// Copies a regular file in one step.
    async fn copy(&self, from: &Entry, to: &Path, existing: Existing) -> io::Result<()>;

    /// Moves a file, a link or a folder, unless another has taken its place.
    async fn rename(&self, from: &Entry, to: &Path, existing: Existing) -> io::Result<()>;

    /// Deletes a file, a link, or a folder with all that it holds, unless another has taken its place.
    async fn remove(&self, entry: &Entry) -> io::Result<()>;

    /// Creates a folder and the missing ones above it.
    async fn create_directories(&self, path: &Path) -> io::Result<()>;

    /// Like [`stat`](Self::stat), where absence is no error.
    async fn find(&self, path: &Path) -> io::Result<Option<Entry>> {
        match self.stat(path).await {
            Err(error) if is_absent(&error) => Ok(None),
            found => found.map(Some),
        }
    }
}

/// What to do when the target of a write is already there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Existing {
    Replace,
    Refuse,
}

impl Existing {
    pub(crate) fn replace_if(overwrite: bool) -> Self {
        if overwrite { Self::Replace } else { Self::Refuse }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileKind {
    Regular,
    Directory,
    /// A device, a pipe, a socket or a broken link.
    Other,
}

/// A name in a folder, and the facts about what it leads to.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) path: PathBuf,
    pub(crate) kind: FileKind,
    pub(crate) is_link: bool,
    pub(crate) is_readable: bool,
    pub(crate) size: u64,
    pub(crate) modified: Timestamp,
    pub(crate) accessed: Timestamp,
    pub(crate) created: Option<Timestamp>,
    /// The inode number, or 0 where there is none.
    pub(crate) serial: u64,
    /// The type and permissions as Unix has them, or 0.
    pub(crate) mode: u32,
}

impl Entry {
    /// With as little as every server tells.
    pub(crate) fn new(path: PathBuf, kind: FileKind, size: u64, modified: Timestamp) -> Self {
        let (is_link, is_readable, accessed) = (false, true, modified);
        Self { path, kind, is_link, is_readable, size, modified, accessed, created: None, serial: 0, mode: 0 }
    }

    pub(crate) fn ensure_regular(&self) -> io::Result<()> {
        match self.kind {
            FileKind::Regular => Ok(()),
            FileKind::Directory => Err(io::Error::new(ErrorKind::IsADirectory, "it is a folder")),
            FileKind::Other => Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file")),
        }
    }

    pub(crate) fn name(&self) -> Cow<'_, str> {
        self.path.file_name().unwrap_or_default().to_string_lossy()
    }

    /// As in Java, the last change stands in where no time of birth is kept.
    pub(crate) fn creation_time(&self) -> Timestamp {
        self.created.unwrap_or(self.modified)
    }

    pub(crate) fn stamp(&self) -> Stamp {
        Stamp { size: self.size, modified: self.modified, created: self.created, serial: self.serial }
    }
}

/// One state of one file. It survives a rename, and differs for a new file of the same size and time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    size: u64,
    modified: Timestamp,
    created: Option<Timestamp>,
    serial: u64,
}

impl Stamp {
    /// The form in which it is stored. Changing it makes every file new.
    pub(crate) fn to_text(self) -> String {
        let created = self.created.map_or(0, Timestamp::as_nanosecond);
        format!("{}:{created}:{}:{}", self.serial, self.size, self.modified.as_nanosecond())
    }
}

pub(crate) fn is_temporary(name: &OsStr) -> bool {
    name.to_str().is_some_and(|name| name.starts_with(TEMPORARY_PREFIX) && name.ends_with(TEMPORARY_SUFFIX))
}

pub(crate) fn temporary_name() -> String {
    format!("{TEMPORARY_PREFIX}{:016x}{TEMPORARY_SUFFIX}", fastrand::u64(..))
}

pub(crate) fn too_many_children() -> io::Error {
    io::Error::other(format!("it has more than {MOST_CHILDREN} entries"))
}

/// The error for a file that is no longer as it was when described.
pub(crate) fn changed() -> io::Error {
    io::Error::other(Changed)
}

pub(crate) fn is_changed(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|cause| cause.is::<Changed>())
}

pub(crate) fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

#[derive(Debug)]
struct Changed;

impl std::fmt::Display for Changed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the file changed while it was being read")
    }
}

impl std::error::Error for Changed {}

/// Runs blocking work off the async threads.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    // Boxed, so that a task's machinery is compiled for each type of result, not for each caller.
    let work: Box<dyn FnOnce() -> io::Result<T> + Send> = Box::new(work);
    tokio::task::spawn_blocking(work).await?
}
