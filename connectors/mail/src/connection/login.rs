//! Credentials, and the SASL messages that carry them.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use plimsoll_sdk::Error;
use plimsoll_sdk::value::Text;

use super::{Server, shown};

pub(crate) struct Login {
    pub user: Text,
    pub secret: Secret,
}

pub(crate) enum Secret {
    Password(String),
    /// `Bearer` and an OAuth token.
    Authorization(String),
}

impl Login {
    /// The name of a SASL mechanism that takes one message, and that message.
    pub fn sasl(&self) -> (&'static str, String) {
        let user = &self.user;
        match &self.secret {
            Secret::Password(password) => ("PLAIN", base64(format!("\0{user}\0{password}"))),
            Secret::Authorization(token) => ("XOAUTH2", base64(format!("user={user}\x01auth={token}\x01\x01"))),
        }
    }

    /// A refused log-in is no fault of any item, so it holds the flow.
    pub fn refused(&self, error_type: &str, server: &Server, answer: &str) -> Error {
        let (Secret::Password(secret) | Secret::Authorization(secret)) = &self.secret;
        // Some servers repeat a command that they don't understand.
        let escaped = secret.replace('\\', "\\\\").replace('"', "\\\"");
        let echoes = [self.sasl().1, base64(secret), escaped, secret.clone()];
        let answer = echoes.iter().fold(answer.to_owned(), |answer, echo| answer.replace(echo, "***"));
        Error::outage(error_type, format_args!("{server} refused the log-in of {}: {}", self.user, shown(answer)))
    }
}

pub(crate) fn base64(bytes: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(bytes)
}
