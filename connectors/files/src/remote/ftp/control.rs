//! Commands, replies and data connections, each within a time limit.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bytes::Bytes;
use plimsoll_sdk::formats::Charset;
use suppaftp::tokio::{AsyncRustlsFtpStream as Stream, AsyncRustlsStream, TransferStream};
use suppaftp::types::Response;
use suppaftp::{Encoding, FtpError, Status};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::error::{CONNECTIVITY, DISCONNECTED, outage};
use crate::remote::endpoint::Patience;

pub(super) struct Reply {
    pub(super) code: u32,
    /// All of its lines.
    pub(super) text: Vec<u8>,
}

impl From<Response> for Reply {
    fn from(response: Response) -> Self {
        let code = response.body.get(..3).and_then(|code| str::from_utf8(code).ok()?.parse().ok());
        Self { code: code.unwrap_or(0), text: response.body }
    }
}

impl Reply {
    pub(super) fn is_positive(&self) -> bool {
        (200..400).contains(&self.code)
    }

    pub(super) fn is_unknown_command(&self) -> bool {
        matches!(self.code, 500 | 502 | 504)
    }

    /// What follows the code of a reply of one line.
    pub(super) fn value(&self) -> &[u8] {
        self.text.get(4..).unwrap_or_default().trim_ascii()
    }

    /// Without an argument that it repeats, which is given as it was sent.
    pub(super) fn masking(self, sent: &str) -> io::Result<Self> {
        if sent.is_empty() {
            return Ok(self);
        }
        Ok(Self { text: Verbatim.encode(&Verbatim.decode(&self.text).replace(sent, "***"))?, ..self })
    }

    /// One code stands for most refusals, so the words have to tell them apart.
    pub(super) fn into_error(self) -> io::Error {
        let words = String::from_utf8_lossy(&self.text).to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
        let kind = match self.code {
            450 | 501 | 550 | 553 if says(&["no such", "not found", "not exist", "cannot find"]) => ErrorKind::NotFound,
            450 | 550 | 553 if says(&["denied", "permission", "privileges"]) => ErrorKind::PermissionDenied,
            _ if says(&["no space", "quota exceeded", "being used", "is locked", "busy"]) => {
                return outage(CONNECTIVITY, self);
            }
            421 => return outage("FILE:SERVICE_NOT_AVAILABLE", self),
            ..=499 | 522 | 530 | 552 => return outage(CONNECTIVITY, self),
            _ => ErrorKind::Unsupported,
        };
        io::Error::new(kind, self.to_string())
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the server says \"{:.200}\"", self.text.trim_ascii().escape_ascii().to_string())
    }
}

pub(super) fn unreachable_server(error: FtpError) -> io::Error {
    match error {
        FtpError::UnexpectedResponse(response) => outage("FILE:SERVICE_NOT_AVAILABLE", Reply::from(response)),
        FtpError::ConnectionError(cause) => outage(DISCONNECTED, cause),
        FtpError::SecureError(cause) => outage(CONNECTIVITY, format_args!("TLS failed: {cause}")),
        _ => outage(CONNECTIVITY, "the server's reply is not FTP"),
    }
}

/// Passes bytes through the library, one to a character, so that a name needn't be valid in any character set.
#[derive(Debug)]
struct Verbatim;

impl Encoding for Verbatim {
    fn decode(&self, bytes: &[u8]) -> String {
        bytes.iter().copied().map(char::from).collect()
    }

    fn encode(&self, text: &str) -> io::Result<Vec<u8>> {
        text.chars().map(|byte| u8::try_from(byte).map_err(io::Error::other)).collect()
    }
}

pub(super) type Data = TransferStream<AsyncRustlsStream>;

pub(super) struct Control {
    stream: Stream,
    pub(super) charset: Charset,
    patience: Patience,
    /// Whether a reply is owed.
    is_busy: bool,
}

impl Control {
    pub(super) async fn new(mut stream: Stream, charset: Charset, patience: Patience) -> Self {
        stream.set_encoding(Verbatim).await;
        Self { stream, charset, patience, is_busy: false }
    }

    pub(super) fn is_ready(&self) -> bool {
        !self.is_busy
    }

    /// An argument as it is sent.
    pub(super) fn encode(&self, text: &[u8]) -> io::Result<String> {
        let refuse = |problem: &str| Err(io::Error::new(ErrorKind::InvalidFilename, problem));
        if text.iter().any(|byte| matches!(byte, b'\r' | b'\n' | 0)) {
            return refuse("FTP can't send a name with a line break");
        }
        if self.charset == Charset::UTF_8 {
            return Ok(Verbatim.decode(text));
        }
        let bytes = self.charset.encode(&String::from_utf8_lossy(text));
        match self.decode(&bytes) == text {
            true => Ok(Verbatim.decode(&bytes)),
            false => refuse("the name can't be written in the connection's `controlEncoding`"),
        }
    }

    pub(super) fn decode<'a>(&self, name: &'a [u8]) -> Cow<'a, [u8]> {
        match self.charset == Charset::UTF_8 {
            true => name.into(),
            false => self.charset.decode(name).into_owned().into_bytes().into(),
        }
    }

    pub(super) fn line(&self, verb: &str, path: &Path) -> io::Result<String> {
        Ok(format!("{verb} {}", self.encode(path.as_os_str().as_bytes())?))
    }

    /// Sends a command, and gives whatever the server replies.
    pub(super) async fn request(&mut self, line: &str) -> io::Result<Reply> {
        self.begin()?;
        match self.patience.wait(self.stream.custom_command(line, &[])).await? {
            Ok(response) | Err(FtpError::UnexpectedResponse(response)) => Ok(self.replied(response)),
            Err(error) => Err(unreachable_server(error)),
        }
    }

    /// Sends a command that must succeed.
    pub(super) async fn command(&mut self, line: &str) -> io::Result<Reply> {
        let reply = self.request(line).await?;
        if reply.is_positive() { Ok(reply) } else { Err(reply.into_error()) }
    }

    pub(super) async fn on_path(&mut self, verb: &str, path: &Path) -> io::Result<Reply> {
        self.command(&self.line(verb, path)?).await
    }

    pub(super) async fn start_reading(&mut self, line: &str) -> io::Result<Data> {
        self.begin()?;
        let opening = self.stream.custom_data_command(line, &[Status::AboutToSend, Status::AlreadyOpen]);
        self.patience.wait(opening).await?.map(|(_, data)| data).map_err(|error| self.refused(error))
    }

    pub(super) async fn start_writing(&mut self, path: &Path, append: bool) -> io::Result<Data> {
        let path = self.encode(path.as_os_str().as_bytes())?;
        self.begin()?;
        let opened = match append {
            true => self.patience.wait(self.stream.append_with_stream(path)).await?,
            false => self.patience.wait(self.stream.put_with_stream(path)).await?,
        };
        opened.map_err(|error| self.refused(error))
    }

    /// The next bytes, or `None` at the end. Only [`finish`](Self::finish) tells whether that was all.
    pub(super) async fn read(&mut self, data: &mut Data, room: &mut bytes::BytesMut) -> io::Result<Option<Bytes>> {
        if room.capacity() < 16 << 10 {
            room.reserve(256 << 10);
        }
        match self.patience.wait(data.read_buf(room)).await? {
            Ok(count) => Ok((count > 0).then(|| room.split().freeze())),
            // Many servers close without ending TLS first.
            Err(cause) if cause.kind() == ErrorKind::UnexpectedEof => Ok(None),
            Err(cause) => Err(outage(DISCONNECTED, cause)),
        }
    }

    pub(super) async fn write(&mut self, data: &mut Data, bytes: &[u8]) -> io::Result<()> {
        for part in bytes.chunks(64 << 10) {
            self.patience.wait(data.write_all(part)).await?.map_err(|cause| outage(DISCONNECTED, cause))?;
        }
        Ok(())
    }

    /// Ends a transfer, and waits for the server's word that it was complete.
    pub(super) async fn finish(&mut self, data: Data) -> io::Result<()> {
        self.patience.wait(data.finish()).await?.map_err(|error| self.refused(error))?;
        self.is_busy = false;
        Ok(())
    }

    /// A reply that is still owed would be taken for the next one.
    fn begin(&mut self) -> io::Result<()> {
        match std::mem::replace(&mut self.is_busy, true) {
            true => Err(outage(DISCONNECTED, "the connection was closed")),
            false => Ok(()),
        }
    }

    fn replied(&mut self, response: Response) -> Reply {
        let reply = Reply::from(response);
        self.is_busy = matches!(reply.code, ..200 | 421 | 425 | 426 | 530);
        reply
    }

    fn refused(&mut self, error: FtpError) -> io::Error {
        match error {
            FtpError::UnexpectedResponse(response) => self.replied(response).into_error(),
            other => unreachable_server(other),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_is_in_use_is_an_outage_and_not_gone() {
        let error = |text: &str| Reply { code: 550, text: text.into() }.into_error();
        assert!(crate::error::is_outage(&error("550 The file is being used by another process")));
        assert_eq!(error("550 No such file").kind(), ErrorKind::NotFound);
    }
}
