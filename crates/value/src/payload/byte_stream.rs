//! Bytes that can be read any number of times.

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use bytes::Bytes;

const MAX_HELD: u64 = 512 << 20;

/// Bytes of a known length that can be read at any offset.
#[expect(clippy::len_without_is_empty, reason = "implementers should have two methods to write, not three")]
pub trait ByteSource: Send + Sync + 'static {
    /// Reads some bytes at `offset`, and returns their count: 0 only at the end.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize>;

    /// The number of bytes, which never changes.
    fn len(&self) -> u64;
}

/// A repeatable stream of bytes. Cheap to clone.
#[derive(Clone)]
pub struct ByteStream(Arc<dyn ByteSource>);

impl ByteStream {
    /// A stream over any source.
    pub fn new(source: impl ByteSource) -> Self {
        Self(Arc::new(source))
    }

    /// The file at its present length. The handle is kept, so the stream survives a move or delete.
    pub fn from_file(file: File) -> io::Result<Self> {
        let len = file.metadata()?.len();
        Ok(Self::new(FilePrefix { file, len }))
    }

    /// A reader from the start, independent of any other.
    pub fn reader(&self) -> ByteReader {
        ByteReader { stream: self.clone(), offset: 0 }
    }

    /// The number of bytes.
    pub fn len(&self) -> u64 {
        self.0.len()
    }

    /// Whether there are no bytes.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Reads the whole stream into memory. It fails on one of more than 512 MiB.
    pub fn to_bytes(&self) -> io::Result<Bytes> {
        if self.len() > MAX_HELD {
            let message = format!("content that is held in memory may be at most {} MiB long", MAX_HELD >> 20);
            return Err(io::Error::new(io::ErrorKind::InvalidData, message));
        }
        let len = usize::try_from(self.len()).map_err(io::Error::other)?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(len)?;
        bytes.resize(len, 0);
        self.reader().read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

impl fmt::Debug for ByteStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ByteStream({} bytes)", self.len())
    }
}

/// One pass over a [`ByteStream`]. It is not buffered.
#[derive(Debug)]
pub struct ByteReader {
    stream: ByteStream,
    offset: u64,
}

impl Read for ByteReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.stream.len();
        let wanted = at_most(len.saturating_sub(self.offset), buffer.len());
        if wanted == 0 {
            return Ok(0);
        }
        let count = self.stream.0.read_at(self.offset, &mut buffer[..wanted])?;
        if count == 0 {
            // A file cut short under us must not pass for a complete, shorter one.
            let message = format!("the content ended after {} of its {len} bytes", self.offset);
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, message));
        }
        self.offset += count as u64;
        Ok(count)
    }
}

impl Seek for ByteReader {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let offset = match target {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(distance) => self.offset.checked_add_signed(distance),
            SeekFrom::End(distance) => self.stream.len().checked_add_signed(distance),
        };
        self.offset = offset.ok_or_else(|| io::Error::new(io::ErrorKind::InvalidInput, "seek out of range"))?;
        Ok(self.offset)
    }
}

fn at_most(count: u64, limit: usize) -> usize {
    usize::try_from(count).map_or(limit, |count| count.min(limit))
}

impl ByteSource for Bytes {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        (&self[at_most(offset, Bytes::len(self))..]).read(buffer)
    }

    fn len(&self) -> u64 {
        Bytes::len(self) as u64
    }
}

/// The first `len` bytes of a file.
pub(super) struct FilePrefix {
    pub(super) file: File,
    pub(super) len: u64,
}

impl ByteSource for FilePrefix {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = at_most(self.len.saturating_sub(offset), buffer.len());
        #[cfg(unix)]
        return std::os::unix::fs::FileExt::read_at(&self.file, &mut buffer[..wanted], offset);
        #[cfg(windows)]
        return std::os::windows::fs::FileExt::seek_read(&self.file, &mut buffer[..wanted], offset);
    }

    fn len(&self) -> u64 {
        self.len
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_file_keeps_its_first_length_and_reports_truncation() {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(b"hello").unwrap();
        let stream = ByteStream::from_file(file.try_clone().unwrap()).unwrap();
        file.write_all(b" again").unwrap();
        assert_eq!(io::read_to_string(stream.reader()).unwrap(), "hello");
        file.set_len(2).unwrap();
        assert_eq!(stream.to_bytes().unwrap_err().to_string(), "the content ended after 2 of its 5 bytes");
    }
}
