//! Mule's error types for what goes wrong with a file.

use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::LazyLock;

use plimsoll_sdk::Error;
use rustix::io::Errno;

use crate::protocol::Protocol;

pub(crate) const ILLEGAL_PATH: &str = "FILE:ILLEGAL_PATH";
pub(crate) const ILLEGAL_CONTENT: &str = "FILE:ILLEGAL_CONTENT";
pub(crate) const ALREADY_EXISTS: &str = "FILE:FILE_ALREADY_EXISTS";
pub(crate) const CONNECTIVITY: &str = "FILE:CONNECTIVITY";
pub(crate) const DISCONNECTED: &str = "FILE:DISCONNECTED";
pub(crate) const INVALID_CREDENTIALS: &str = "FILE:INVALID_CREDENTIALS";
pub(crate) const UNKNOWN: &str = "MULE:UNKNOWN";

/// Each type with its parent. Handlers may also name those that nothing here raises.
const TYPES: [(&str, &str); 16] = [
    (CONNECTIVITY, "MULE:CONNECTIVITY"),
    ("FILE:RETRY_EXHAUSTED", "MULE:RETRY_EXHAUSTED"),
    ("FILE:CANNOT_REACH", CONNECTIVITY),
    ("FILE:CONNECTION_TIMEOUT", CONNECTIVITY),
    (DISCONNECTED, CONNECTIVITY),
    ("FILE:FILE_DOESNT_EXIST", CONNECTIVITY),
    ("FILE:FILE_IS_NOT_DIRECTORY", CONNECTIVITY),
    (INVALID_CREDENTIALS, CONNECTIVITY),
    ("FILE:SERVICE_NOT_AVAILABLE", CONNECTIVITY),
    ("FILE:UNKNOWN_HOST", CONNECTIVITY),
    ("FILE:ACCESS_DENIED", "MULE:ANY"),
    (ALREADY_EXISTS, "MULE:ANY"),
    ("FILE:FILE_LOCK", "MULE:ANY"),
    ("FILE:FILE_NOT_FOUND", "MULE:ANY"),
    (ILLEGAL_CONTENT, "MULE:ANY"),
    (ILLEGAL_PATH, "MULE:ANY"),
];

/// The error types of a protocol's namespace.
pub(crate) fn types(protocol: Protocol) -> impl Iterator<Item = (&'static str, &'static str)> {
    static ALL: LazyLock<[Vec<(String, String)>; 4]> = LazyLock::new(|| Protocol::ALL.map(list_types));
    ALL[protocol as usize].iter().map(|(name, parent)| (name.as_str(), parent.as_str()))
}

fn list_types(protocol: Protocol) -> Vec<(String, String)> {
    let own = |name: &str| name.strip_prefix("FILE:").map_or_else(|| name.into(), |name| protocol.error_type(name));
    let of_ssh = [("FILE:KEY_EXCHANGE_FAILED", CONNECTIVITY), ("FILE:UNKNOWN", CONNECTIVITY)];
    let types = TYPES.into_iter().chain(of_ssh.into_iter().filter(|_| protocol == Protocol::Sftp));
    types.map(|(name, parent)| (own(name), own(parent))).collect()
}

/// A fault of a server or of the way to it, which no file is to blame for.
#[derive(Debug)]
struct Outage {
    error_type: &'static str,
    message: String,
}

impl Display for Outage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Outage {}

pub(crate) fn outage(error_type: &'static str, message: impl Display) -> io::Error {
    io::Error::other(Outage { error_type, message: message.to_string() })
}

fn outage_type(error: &io::Error) -> Option<&'static str> {
    Some(error.get_ref()?.downcast_ref::<Outage>()?.error_type)
}

pub(crate) fn is_outage(error: &io::Error) -> bool {
    outage_type(error).is_some()
}

pub(crate) fn no_connection(address: &str, cause: &io::Error) -> Error {
    Error::outage(outage_type(cause).unwrap_or(CONNECTIVITY), format_args!("can't connect to {address}: {cause}"))
}

/// Faults of the disk, the way to a share or the process, which no item is to blame for.
const OUTAGES: &[Errno] = &[
    Errno::NOSPC,
    Errno::DQUOT,
    Errno::FBIG,
    Errno::ROFS,
    Errno::IO,
    Errno::STALE,
    Errno::NOTCONN,
    Errno::TIMEDOUT,
    Errno::HOSTDOWN,
    Errno::HOSTUNREACH,
    Errno::NETDOWN,
    Errno::NETUNREACH,
    Errno::CONNABORTED,
    Errno::CONNREFUSED,
    Errno::CONNRESET,
    Errno::NOMEM,
    Errno::MFILE,
    Errno::NFILE,
];

/// The error for a failed action on a path: `can't read /in/a.csv: Permission denied`.
pub(crate) fn failure(action: impl Display, path: &Path, cause: &io::Error) -> Error {
    let message = format!("can't {action} {}: {cause}", path.display());
    let errno = Errno::from_io_error(cause);
    if is_outage(cause) || errno.is_some_and(|errno| OUTAGES.contains(&errno)) {
        return Error::outage(outage_type(cause).unwrap_or(CONNECTIVITY), message);
    }
    let error_type = match cause.kind() {
        ErrorKind::PermissionDenied => "FILE:ACCESS_DENIED",
        ErrorKind::WouldBlock => "FILE:FILE_LOCK",
        ErrorKind::AlreadyExists | ErrorKind::DirectoryNotEmpty => ALREADY_EXISTS,
        ErrorKind::NotFound
        | ErrorKind::IsADirectory
        | ErrorKind::NotADirectory
        | ErrorKind::InvalidFilename
        | ErrorKind::InvalidInput => ILLEGAL_PATH,
        _ if errno == Some(Errno::LOOP) => ILLEGAL_PATH,
        _ => UNKNOWN,
    };
    Error::new(error_type, message)
}

/// Adds the action and the path to an I/O error.
pub(crate) trait During<T> {
    fn during(self, action: impl Display, path: &Path) -> Result<T, Error>;
}

impl<T> During<T> for io::Result<T> {
    fn during(self, action: impl Display, path: &Path) -> Result<T, Error> {
        self.map_err(|cause| failure(action, path, &cause))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_whose_server_is_away_is_an_outage() {
        let is_outage = |errno: Errno| failure("read", Path::new("a"), &errno.into()).is_outage();
        assert_eq!([Errno::HOSTDOWN, Errno::CONNABORTED, Errno::ACCESS].map(is_outage), [true, true, false]);
    }
}
