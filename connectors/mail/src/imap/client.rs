//! An IMAP conversation: commands, their answers, and logging in.
//!
//! A command counts only once the server has ended it with OK, so an answer that was cut off or refused is never
//! taken for a short one.

use imap_proto::Response;
use plimsoll_sdk::Error;

use super::folder::Folder;
use crate::connection::{Client, Login, Reusable, Secret, Server, Wire, shown};
use crate::error::{CONNECTIVITY, INVALID_CREDENTIALS, SSL_ERROR};

/// The codes of RFC 5530 that say to try again later.
const PASSING: [&str; 5] = ["[UNAVAILABLE]", "[INUSE]", "[SERVERBUG]", "[LIMIT]", "[THROTTLED]"];

/// The server's last words on a command: with OK, or with NO or BAD.
pub(super) type Verdict = Result<String, String>;

pub(crate) struct Imap {
    wire: Wire,
    commands: u64,
    is_at_rest: bool,
    capabilities: Vec<String>,
    pub(super) selected: Option<Folder>,
}

impl Client for Imap {
    async fn open(server: &Server, login: Option<&Login>) -> Result<Self, Error> {
        let mut wire = Wire::open(server).await?;
        let greeting = wire.read_text().await?;
        let is_logged_in = starts_with(&greeting, "* PREAUTH");
        if !is_logged_in && !starts_with(&greeting, "* OK") {
            return Err(wire.confused(format_args!("no IMAP greeting: {}", shown(greeting))));
        }
        let mut imap = Self { wire, commands: 0, is_at_rest: true, capabilities: Vec::new(), selected: None };
        imap.learn_capabilities().await?;
        if imap.wire.must_upgrade(imap.can("STARTTLS"), true)? {
            imap.run(SSL_ERROR, "STARTTLS").await.map_err(as_outage)?;
            imap.wire = imap.wire.into_tls().await?;
            imap.learn_capabilities().await?;
        }
        if !is_logged_in {
            imap.log_in(login.ok_or_else(|| Error::outage(INVALID_CREDENTIALS, "IMAP needs a `user`"))?).await?;
            imap.learn_capabilities().await?;
        }
        Ok(imap)
    }
}

impl Reusable for Imap {
    fn is_at_rest(&self) -> bool {
        self.is_at_rest
    }

    /// This also brings the session's view of its folder up to date.
    async fn ping(&mut self) -> Result<(), Error> {
        self.run(CONNECTIVITY, "NOOP").await
    }
}

impl Imap {
    pub(super) fn can(&self, capability: &str) -> bool {
        self.capabilities.iter().any(|known| known.eq_ignore_ascii_case(capability))
    }

    pub(super) fn wire(&self) -> &Wire {
        &self.wire
    }

    async fn learn_capabilities(&mut self) -> Result<(), Error> {
        let mut words = Vec::new();
        let read = |line: &[u8]| words.extend(String::from_utf8_lossy(line).split_whitespace().map(String::from));
        let verdict = self.exchange("CAPABILITY", None, read).await?;
        self.capabilities = words;
        self.demand(CONNECTIVITY, "CAPABILITY", verdict).map(drop).map_err(as_outage)
    }

    async fn log_in(&mut self, login: &Login) -> Result<(), Error> {
        let uses_plain = self.can("AUTH=PLAIN") && !self.wire.server().options.avoids_sasl_plain;
        let verdict = match &login.secret {
            Secret::Password(_) if !uses_plain && self.can("LOGINDISABLED") => {
                Err("it takes no password without TLS".into())
            }
            Secret::Password(password) if !uses_plain => {
                self.exchange(&format!("LOGIN {} {}", quoted(&login.user), quoted(password)), None, |_| {}).await?
            }
            _ => {
                let (mechanism, message) = login.sasl();
                self.exchange(&format!("AUTHENTICATE {mechanism}"), Some(&message), |_| {}).await?
            }
        };
        verdict.map(drop).map_err(|answer| login.refused(INVALID_CREDENTIALS, self.wire.server(), &answer))
    }

    /// Runs a command whose answer is only yes or no.
    pub(super) async fn run(&mut self, error_type: &str, command: &str) -> Result<(), Error> {
        let verdict = self.exchange(command, None, |_| {}).await?;
        self.demand(error_type, command, verdict).map(drop)
    }

    /// Makes an error of a refusal.
    pub(super) fn demand(&self, error_type: &str, command: &str, verdict: Verdict) -> Result<String, Error> {
        verdict.map_err(|answer| {
            let message = format!("{} refused {command:.100}: {}", self.wire.server(), shown(&answer));
            let is_passing = PASSING.iter().any(|code| answer.contains(code));
            if is_passing { Error::outage(error_type, message) } else { Error::new(error_type, message) }
        })
    }

    /// Runs a command, and gives each untagged response to `take`.
    pub(super) async fn ask(
        &mut self,
        command: &str,
        mut take: impl FnMut(Response<'_>) + Send,
    ) -> Result<Verdict, Error> {
        let mut has_garbled_mail = false;
        let parse = |bytes: &[u8]| match Response::parse(bytes) {
            Ok((_, response)) => take(response),
            // Others may be of extensions that we don't use.
            Err(_) => has_garbled_mail |= bytes.get(2).is_some_and(u8::is_ascii_digit),
        };
        let verdict = self.exchange(command, None, parse).await?;
        match has_garbled_mail {
            true => Err(self.wire.confused(format_args!("an answer to {command:.100} that is not IMAP"))),
            false => Ok(verdict),
        }
    }

    /// `sasl` answers the server's first challenge. A second one only explains a refusal.
    async fn exchange(
        &mut self,
        command: &str,
        mut sasl: Option<&str>,
        mut take: impl FnMut(&[u8]) + Send,
    ) -> Result<Verdict, Error> {
        self.is_at_rest = false;
        self.commands += 1;
        let tag = format!("p{} ", self.commands);
        self.wire.write_line(&format!("{tag}{command}")).await?;
        let mut challenges_left = if sasl.is_some() { 2 } else { 0 };
        loop {
            let response = self.read_response().await?;
            if let Some(last) = response.strip_prefix(tag.as_bytes()) {
                self.is_at_rest = true;
                let last = String::from_utf8_lossy(last.trim_ascii_end()).into_owned();
                return Ok(if starts_with(&last, "OK") { Ok(last) } else { Err(last) });
            } else if response.starts_with(b"+") && challenges_left > 0 {
                challenges_left -= 1;
                self.wire.write_line(sasl.take().unwrap_or_default()).await?;
            } else if response.starts_with(b"* ") && !starts_with(&response, "* BYE") {
                take(&response);
            } else {
                return Err(self.wire.confused(shown(response)));
            }
        }
    }

    /// A line, with the literals in it and the lines that follow them.
    async fn read_response(&mut self) -> Result<Vec<u8>, Error> {
        let mut response = Vec::new();
        loop {
            let start = response.len();
            self.wire.read_line(&mut response).await?;
            let is_data = response.starts_with(b"* ")
                && !["* OK", "* NO", "* BAD", "* BYE"].iter().any(|status| starts_with(&response, status));
            if is_data {
                drop_keywords(&mut response, start);
            }
            match literal_length(&response[start..]).filter(|_| is_data) {
                Some(length) => self.wire.read_bytes(length, &mut response).await?,
                None => return Ok(response),
            }
        }
    }
}

/// Leaves only the system flags in the line that begins at `start`. Servers pass on keywords that the grammar
/// forbids, such as `50%`. The parser would then drop all of that mail's flags, and read mail would pass for unread.
fn drop_keywords(response: &mut Vec<u8>, start: usize) {
    const OPENING: &[u8] = b"FLAGS (";
    let opening = response[start..].windows(OPENING.len()).position(|text| text.eq_ignore_ascii_case(OPENING));
    let Some(from) = opening.map(|at| start + at + OPENING.len()) else { return };
    let Some(length) = response[from..].iter().position(|byte| *byte == b')') else { return };
    let is_system = |flag: &&[u8]| matches!(flag, [b'\\', name @ ..] if name.iter().all(u8::is_ascii_alphabetic));
    let kept =
        response[from..from + length].split(|byte| *byte == b' ').filter(is_system).collect::<Vec<_>>().join(&b' ');
    response.splice(from..from + length, kept);
}

fn literal_length(line: &[u8]) -> Option<usize> {
    let digits = line.strip_suffix(b"}\r\n")?.rsplit(|byte| *byte == b'{').next()?;
    str::from_utf8(digits).ok()?.parse().ok()
}

fn starts_with(text: impl AsRef<[u8]>, start: &str) -> bool {
    text.as_ref().get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start.as_bytes()))
}

fn as_outage(error: Error) -> Error {
    Error::outage(error.error_type(), error.message())
}

/// Text that has no line break, as one argument.
pub(super) fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
