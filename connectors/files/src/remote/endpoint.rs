//! What all connection elements say: where the server is, who we are, and how long to wait.

use std::time::Duration;
use std::{fmt, io};

use plimsoll_sdk::{BuildError, Children, ElementSpec, Kind, Parameter, Placement, Reconnection, Settings, TIME_UNITS};
use socket2::{SockRef, TcpKeepalive};
use tokio::net::TcpStream;

use crate::error::outage;
use crate::mule3;
use crate::protocol::Protocol;

const POOLING: &str = "pooling-profile";
pub(super) const POOL_SIZE: usize = 5;
/// FTP's control connection is silent during a transfer, and a firewall that forgot it would drop the final reply.
const KEEP_ALIVE: Duration = Duration::from_secs(60);

pub(super) fn spec(protocol: Protocol) -> ElementSpec {
    let unit = |name| Parameter::new(name, Kind::Choice(TIME_UNITS), "The unit of that time.").default("SECONDS");
    ElementSpec::new(protocol.names().connection, "A server, and how to log in to it.")
        .parameters(address_parameters(protocol, "username"))
        .parameters([
            Parameter::new("workingDir", Kind::Text, "Where relative paths start, if not in the login folder."),
            Parameter::new("connectionTimeout", Kind::Count, "How long logging in may take. 0 is no limit.")
                .default("10"),
            unit("connectionTimeoutUnit"),
            Parameter::new("responseTimeout", Kind::Count, "How long the server may be silent. 0 is no limit.")
                .default("10"),
            unit("responseTimeoutUnit"),
            write_in_place(),
        ])
        .children(Reconnection::in_connection())
        .children(Children::optional([pooling()]))
}

pub(crate) fn address_parameters(protocol: Protocol, user: &'static str) -> [Parameter; 4] {
    [
        Parameter::new("host", Kind::Text, "The server's name or address.").required(),
        Parameter::new("port", Kind::Count, "Its port.").default(if protocol == Protocol::Sftp { "22" } else { "21" }),
        Parameter::new(user, Kind::Text, "The user."),
        Parameter::new("password", Kind::Text, "The user's password.").secret(),
    ]
}

pub(crate) fn write_in_place() -> Parameter {
    let help = "Upload under the final name, for a server that takes each file as soon as it is closed.";
    Parameter::new("writeInPlace", Kind::Boolean, help).default("false").placed(Placement::Extension)
}

fn pooling() -> ElementSpec {
    let size = Parameter::new("maxActive", Kind::Integer, "The most connections at once. Below 1 is no limit.");
    let without_effect = [
        ("maxWait", "A step waits until a connection is free."),
        ("exhaustedAction", "A step waits until a connection is free."),
        ("initialisationPolicy", "Connections are opened when they are needed."),
        ("maxIdle", "An idle connection is kept, and tested before it is used."),
        ("minEvictionMillis", "An idle connection is kept, and tested before it is used."),
        ("evictionCheckIntervalMillis", "An idle connection is kept, and tested before it is used."),
        ("disabled", "Connections are always reused."),
    ];
    ElementSpec::new(POOLING, "Limits on the connections to the server.")
        .parameters([size.default("5")])
        .parameters(without_effect.map(|(name, help)| Parameter::new(name, Kind::Text, help).no_effect()))
}

pub(super) fn pool_size(connection: &Settings) -> usize {
    let limit = |size| usize::try_from(size).ok().filter(|size| *size > 0).unwrap_or(usize::MAX);
    connection.child(POOLING).and_then(|pooling| pooling.integer("maxActive")).map_or(POOL_SIZE, limit)
}

pub(super) struct Endpoint {
    pub(super) host: String,
    pub(super) port: u16,
    pub(super) user: Option<String>,
    pub(super) password: Option<String>,
    pub(super) login_time: Patience,
    pub(super) response_time: Patience,
}

impl Endpoint {
    pub(super) fn read(settings: &Settings) -> Result<Self, BuildError> {
        let patience = |amount, unit| Patience(settings.duration(amount, unit).filter(|time| !time.is_zero()));
        let login_time = patience("connectionTimeout", "connectionTimeoutUnit");
        Self::new(settings, "username", login_time, patience("responseTimeout", "responseTimeoutUnit"))
    }

    /// Without a limit of its own, logging in may take as long as any other answer.
    pub(super) fn read_mule_3(settings: &mule3::Endpoint<'_>) -> Result<Self, BuildError> {
        let response_time = settings.milliseconds("responseTimeout");
        let login_time = settings.milliseconds("connectionTimeout").or(response_time);
        Self::new(settings.own, "user", Patience(login_time), Patience(response_time))
    }

    fn new(settings: &Settings, user: &str, login_time: Patience, response_time: Patience) -> Result<Self, BuildError> {
        let text = |name| settings.text(name).filter(|text| !text.is_empty()).map(String::from);
        let port = settings.require("port", Settings::count)?;
        Ok(Self {
            host: settings.require("host", Settings::text)?.trim().trim_matches(['[', ']']).into(),
            port: port.try_into().map_err(|_| settings.error("port", "a port can't be above 65535"))?,
            user: text(user),
            password: text("password"),
            login_time,
            response_time,
        })
    }

    pub(super) async fn dial(&self) -> io::Result<TcpStream> {
        let found = tokio::net::lookup_host((self.host.as_str(), self.port)).await;
        let addresses: Vec<_> = found.map_err(|cause| outage("FILE:UNKNOWN_HOST", cause))?.collect();
        let stream = TcpStream::connect(&*addresses).await.map_err(|cause| outage("FILE:CANNOT_REACH", cause))?;
        stream.set_nodelay(true)?;
        SockRef::from(&stream).set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEP_ALIVE))?;
        Ok(stream)
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.user.iter().try_for_each(|user| write!(f, "{user}@"))?;
        write!(f, "{}:{}", self.host, self.port)
    }
}

/// How long to wait for the server, if there is a limit.
#[derive(Clone, Copy)]
pub(super) struct Patience(pub(super) Option<Duration>);

impl Patience {
    pub(super) async fn wait<T>(self, answer: impl Future<Output = T>) -> io::Result<T> {
        let Some(limit) = self.0 else { return Ok(answer.await) };
        let silent = |_| outage("FILE:CONNECTION_TIMEOUT", format_args!("the server did not answer within {limit:?}"));
        tokio::time::timeout(limit, answer).await.map_err(silent)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_silent_connection_is_kept_alive() {
        let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = Endpoint {
            host: "127.0.0.1".into(),
            port: server.local_addr().unwrap().port(),
            user: None,
            password: None,
            login_time: Patience(None),
            response_time: Patience(None),
        };
        assert!(SockRef::from(&endpoint.dial().await.unwrap()).keepalive().unwrap());
    }
}
