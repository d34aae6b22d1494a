//! The IMAP commands on a folder and its mail.

use std::collections::{BTreeMap, HashMap};

use imap_proto::{AttributeValue, MailboxDatum, Response, ResponseCode};
use plimsoll_sdk::Error;
use plimsoll_sdk::jiff::Timestamp;
use plimsoll_sdk::value::Bytes;

use super::client::{Imap, quoted};
use crate::connection::base64;
use crate::error::{ACCESSING_FOLDER, EXPUNGE, LIST, MARK, MOVE, READ};
use crate::reading::{Entry, Flags, Mailbox, Section};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
}

/// A folder as it was when it was opened.
#[derive(Clone)]
pub(super) struct Folder {
    name: String,
    pub validity: u32,
    pub count: u32,
    pub is_writable: bool,
}

pub(super) fn uid(entry: &Entry) -> u32 {
    entry.id.parse().unwrap_or_default()
}

impl Imap {
    pub(super) async fn select(&mut self, name: &str, access: Access) -> Result<Folder, Error> {
        self.selected = None;
        let command = format!("{} {}", if access == Access::Write { "SELECT" } else { "EXAMINE" }, folder_name(name));
        let (mut validity, mut count) = (None, None);
        let note = |response: Response<'_>| match response {
            Response::MailboxData(MailboxDatum::Exists(mails)) => count = Some(mails),
            Response::Data { outcome, .. } => {
                if let Some(ResponseCode::UidValidity(number)) = outcome.code {
                    validity = Some(number);
                }
            }
            _ => {}
        };
        let verdict = self.ask(&command, note).await?;
        let is_writable = !self.demand(ACCESSING_FOLDER, &command, verdict)?.contains("[READ-ONLY]");
        let (validity, count) = validity.zip(count).ok_or_else(|| self.wire().confused("no UIDVALIDITY or EXISTS"))?;
        let folder = Folder { name: name.into(), validity, count, is_writable: is_writable && access == Access::Write };
        Ok(self.selected.insert(folder).clone())
    }

    /// Opens a folder for changes, unless it is open. Its count may be out of date.
    pub(super) async fn enter(&mut self, name: &str) -> Result<Folder, Error> {
        match &self.selected {
            Some(folder) if folder.name == name && folder.is_writable => Ok(folder.clone()),
            _ => self.select(name, Access::Write).await,
        }
    }

    /// The mails above a UID, in order.
    pub(super) async fn list_after(&mut self, last: u32) -> Result<Vec<Entry>, Error> {
        // Some servers refuse `*` in an empty folder.
        if last == u32::MAX || self.selected.as_ref().is_some_and(|folder| folder.count == 0) {
            return Ok(Vec::new());
        }
        // The range includes the highest UID even if that is below its start.
        Ok(self.list(&format!("{}:*", last + 1)).await?.split_off(&(last + 1)).into_values().collect())
    }

    pub(super) async fn entry(&mut self, uid: u32) -> Result<Option<Entry>, Error> {
        Ok(self.list(&uid.to_string()).await?.remove(&uid))
    }

    async fn list(&mut self, uids: &str) -> Result<BTreeMap<u32, Entry>, Error> {
        let command = format!("UID FETCH {uids} (UID FLAGS INTERNALDATE RFC822.SIZE)");
        let mut entries = BTreeMap::<u32, Entry>::new();
        let add = |response: Response<'_>| {
            let Response::Fetch(number, attributes) = response else { return };
            let Some(uid) = uid_in(&attributes) else { return };
            let new = || Entry { id: uid.to_string().into(), flags: Some(Flags::default()), ..Entry::default() };
            let entry = entries.entry(uid).or_insert_with(new);
            entry.number = number;
            attributes.into_iter().for_each(|attribute| describe(entry, attribute));
        };
        let verdict = self.ask(&command, add).await?;
        self.demand(LIST, &command, verdict).map(|_| entries)
    }

    /// The UIDs of the mails that meet some criteria.
    pub(super) async fn search(&mut self, error_type: &str, criteria: &str) -> Result<Vec<u32>, Error> {
        let (command, mut uids) = (format!("UID SEARCH {criteria}"), Vec::new());
        let add = |response: Response<'_>| {
            if let Response::MailboxData(MailboxDatum::Search(found)) = response {
                uids.extend(found);
            }
        };
        let verdict = self.ask(&command, add).await?;
        self.demand(error_type, &command, verdict).map(|_| uids)
    }

    /// Sets a flag such as `Seen`.
    pub(super) async fn flag(&mut self, uid: u32, flag: &str) -> Result<(), Error> {
        // A server may answer OK to a change that it does not keep.
        if let Some(Folder { name, is_writable: false, .. }) = &self.selected {
            return Err(Error::new(ACCESSING_FOLDER, format_args!("the folder {name:?} is read-only")));
        }
        self.run(MARK, &format!("UID STORE {uid} +FLAGS.SILENT (\\{flag})")).await
    }

    /// Removes a mail. A server without UIDPLUS also removes all others that are flagged as deleted.
    pub(super) async fn remove(&mut self, uid: u32) -> Result<(), Error> {
        self.flag(uid, "Deleted").await?;
        let command = if self.can("UIDPLUS") { format!("UID EXPUNGE {uid}") } else { "EXPUNGE".into() };
        self.run(EXPUNGE, &command).await
    }

    pub(super) async fn has_folder(&mut self, name: &str) -> Result<bool, Error> {
        match self.run(ACCESSING_FOLDER, &format!("STATUS {} (UIDVALIDITY)", folder_name(name))).await {
            Err(error) if error.is_outage() => Err(error),
            answer => Ok(answer.is_ok()),
        }
    }

    pub(super) async fn create_folder(&mut self, name: &str) -> Result<(), Error> {
        match self.run(ACCESSING_FOLDER, &format!("CREATE {}", folder_name(name))).await {
            // Another flow may have been quicker.
            Err(error) if !error.is_outage() && self.has_folder(name).await? => Ok(()),
            created => created,
        }
    }

    pub(super) async fn copy_to(&mut self, uid: u32, folder: &str) -> Result<(), Error> {
        self.run(MOVE, &format!("UID COPY {uid} {}", folder_name(folder))).await
    }

    pub(super) async fn move_to(&mut self, uid: u32, folder: &str) -> Result<(), Error> {
        if self.can("MOVE") {
            return self.run(MOVE, &format!("UID MOVE {uid} {}", folder_name(folder))).await;
        }
        self.copy_to(uid, folder).await?;
        self.remove(uid).await
    }
}

impl Mailbox for Imap {
    async fn fetch(&mut self, mails: &[&Entry], section: Section) -> Result<Vec<Option<Bytes>>, Error> {
        if mails.is_empty() {
            return Ok(Vec::new());
        }
        let uids = mails.iter().map(|entry| entry.id.as_str()).collect::<Vec<_>>().join(",");
        let section = if section == Section::Header { "HEADER" } else { "" };
        let (command, mut contents) = (format!("UID FETCH {uids} (UID BODY.PEEK[{section}])"), HashMap::new());
        let add = |response: Response<'_>| {
            let Response::Fetch(_, attributes) = response else { return };
            let content = attributes.iter().find_map(|attribute| match attribute {
                // A mail that was just removed can come as nothing.
                AttributeValue::BodySection { data: Some(data), .. } if !data.is_empty() => Some(data),
                _ => None,
            });
            contents.extend(uid_in(&attributes).zip(content.map(|data| Bytes::copy_from_slice(data))));
        };
        let verdict = self.ask(&command, add).await?;
        // A refusal for the sake of one mail must not hold up the others.
        match self.demand(READ, &command, verdict) {
            Err(error) if error.is_outage() => Err(error),
            _ => Ok(mails.iter().map(|entry| contents.remove(&uid(entry))).collect()),
        }
    }
}

fn uid_in(attributes: &[AttributeValue<'_>]) -> Option<u32> {
    attributes.iter().find_map(|attribute| if let AttributeValue::Uid(uid) = attribute { Some(*uid) } else { None })
}

fn describe(entry: &mut Entry, attribute: AttributeValue<'_>) {
    match attribute {
        AttributeValue::Rfc822Size(size) => entry.size = size.into(),
        AttributeValue::InternalDate(date) => {
            entry.received = Timestamp::strptime("%d-%b-%Y %H:%M:%S %z", date.trim()).ok();
        }
        AttributeValue::Flags(names) => {
            let standard = names.iter().filter_map(|name| name.strip_prefix('\\'));
            entry.flags = Some(standard.fold(Flags::default(), Flags::with));
        }
        _ => {}
    }
}

/// A folder's name as an argument, in the modified UTF-7 of RFC 3501. That also encodes line breaks.
fn folder_name(name: &str) -> String {
    let is_plain = |unit: &u16| (0x20..0x7f).contains(unit);
    let units: Vec<u16> = name.encode_utf16().collect();
    let encode = |run: &[u16]| {
        if run.iter().all(is_plain) {
            return String::from_utf16_lossy(run).replace('&', "&-");
        }
        let bytes: Vec<u8> = run.iter().flat_map(|unit| unit.to_be_bytes()).collect();
        format!("&{}-", base64(bytes).trim_end_matches('=').replace('/', ","))
    };
    quoted(&units.chunk_by(|left, right| is_plain(left) == is_plain(right)).map(encode).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::folder_name;

    #[test]
    fn a_folder_name_is_one_argument_in_modified_utf_7() {
        assert_eq!(folder_name("mail/台北/日本語"), r#""mail/&U,BTFw-/&ZeVnLIqe-""#);
        assert_eq!(folder_name("R&D \"a\\\"\r\nb"), r#""R&-D \"a\\\"&AA0ACg-b""#);
    }
}
