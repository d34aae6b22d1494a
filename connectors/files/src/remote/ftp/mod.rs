//! FTP and FTPS: connecting, and logging in.

mod ascii;
mod control;
mod listing;
mod session;
mod times;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use plimsoll_net::TlsContext;
use plimsoll_sdk::formats::Charset;
use plimsoll_sdk::{BuildError, Children, ElementSpec, Kind, Parameter, Services, Settings, async_trait};
use suppaftp::tokio::AsyncRustlsFtpStream as Stream;
use suppaftp::{ActivePeerCheck, Mode};
use tokio_rustls::TlsConnector;

use super::endpoint::Endpoint;
use super::session::{Connector, Session};
use crate::error::{CONNECTIVITY, INVALID_CREDENTIALS, outage};
use crate::mule3;
use crate::protocol::Protocol;
use control::{Control, unreachable_server};
use session::FtpSession;
use times::Times;

const USUAL_ENCODING: &str = "ISO-8859-1";
const TLS_MODE: &str = "ftps:ftps-mode";
const IMPLICIT: &str = "ftps:ftps-implicit-mode";

pub(super) fn describe(connection: ElementSpec, protocol: Protocol) -> ElementSpec {
    let modes = Kind::Choice(&["BINARY", "ASCII"]);
    let same_host = "Exchange data only with the server's own address, whichever it names.";
    let connection = connection.parameters([
        Parameter::new("transferMode", modes, "`ASCII` lets the server convert line ends.").default("BINARY"),
        Parameter::new("passive", Kind::Boolean, "With `false`, the server connects to us for data.").default("true"),
        Parameter::new("remoteVerificationEnabled", Kind::Boolean, same_host).default("true"),
        Parameter::new("controlEncoding", Kind::Text, "The character set of names.").default(USUAL_ENCODING),
    ]);
    if protocol == Protocol::Ftp {
        return connection;
    }
    let protection = Parameter::new("protSetting", Kind::Choice(&["CLEAR", "PRIVATE"]), "Data is always encrypted.");
    let mode = ElementSpec::new(TLS_MODE, "When TLS begins.").children(Children::one([
        ElementSpec::new("ftps:ftps-explicit-mode", "After `AUTH TLS`. This is the default.")
            .parameters([protection.no_effect()]),
        ElementSpec::new(IMPLICIT, "At once, usually on port 990."),
    ]));
    connection.parameters([TlsContext::reference()]).children(TlsContext::nested()).children(Children::optional([mode]))
}

pub(super) struct Ftp {
    endpoint: Endpoint,
    tls: Option<Arc<TlsContext>>,
    is_implicit: bool,
    is_passive: bool,
    is_ascii: bool,
    verifies_peer: bool,
    charset: Charset,
    times: Arc<Times>,
}

impl Ftp {
    pub(super) fn read(endpoint: Endpoint, settings: &Settings) -> Result<Self, BuildError> {
        let charset = settings.require("controlEncoding", Settings::text)?.parse();
        let is_secure = Protocol::of(settings) == Protocol::Ftps;
        Ok(Self {
            endpoint,
            tls: if is_secure { Some(TlsContext::of(settings)?.unwrap_or_default()) } else { None },
            is_implicit: settings.child(TLS_MODE).is_some_and(|mode| mode.child(IMPLICIT).is_some()),
            is_passive: settings.boolean("passive"),
            is_ascii: settings.text("transferMode") == Some("ASCII"),
            verifies_peer: settings.boolean("remoteVerificationEnabled"),
            charset: charset.map_err(|problem| settings.error("controlEncoding", problem))?,
            times: Arc::default(),
        })
    }

    pub(super) fn read_mule_3(endpoint: Endpoint, settings: &mule3::Endpoint<'_>) -> Result<Self, BuildError> {
        Ok(Self {
            endpoint,
            tls: None,
            is_implicit: false,
            is_passive: settings.flag("passive", true),
            is_ascii: !settings.flag("binary", true),
            verifies_peer: true,
            charset: USUAL_ENCODING.parse().map_err(|problem| settings.own.error("host", problem))?,
            times: Arc::default(),
        })
    }

    async fn open(&self) -> io::Result<FtpSession> {
        let mut control = Control::new(self.stream().await?, self.charset, self.endpoint.response_time).await;
        self.log_in(&mut control).await?;
        if self.is_implicit {
            // Servers that protect data unasked may not know these.
            control.request("PBSZ 0").await?;
            control.request("PROT P").await?;
        }
        FtpSession::begin(control, self.is_ascii, self.times.clone()).await
    }

    async fn stream(&self) -> io::Result<Stream> {
        // Each connection has a configuration, and so a TLS session, of its own, which its transfers resume.
        let tls = self.tls.as_ref().map(|context| context.client_config()).transpose();
        let tls = tls.map_err(|cause| outage(CONNECTIVITY, cause))?.map(|config| TlsConnector::from(Arc::new(config)));
        let (socket, host) = (self.endpoint.dial().await?, self.endpoint.host.as_str());
        let is_ipv6 = socket.peer_addr()?.is_ipv6();
        let stream = async {
            match tls.map(suppaftp::tokio::AsyncRustlsConnector::from) {
                Some(tls) if self.is_implicit => Stream::connect_secure_implicit_with_stream(socket, tls, host).await,
                Some(tls) => Stream::connect_with_stream(socket).await?.into_secure(tls, host).await,
                None => Stream::connect_with_stream(socket).await,
            }
        };
        let mut stream = stream.await.map_err(unreachable_server)?;
        stream.set_passive_nat_workaround(self.verifies_peer);
        stream.set_active_peer_check(if self.verifies_peer {
            ActivePeerCheck::ControlPeer
        } else {
            ActivePeerCheck::Any
        });
        stream.set_mode(if is_ipv6 { Mode::ExtendedPassive } else { Mode::Passive });
        let patience = self.endpoint.response_time.0.unwrap_or(Duration::MAX);
        Ok(if self.is_passive { stream } else { stream.active_mode(patience) })
    }

    async fn log_in(&self, control: &mut Control) -> io::Result<()> {
        let credential = |text: &str| {
            control.encode(text.as_bytes()).map_err(|_| {
                outage(
                    INVALID_CREDENTIALS,
                    "the user or password has a line break, or can't be written in `controlEncoding`",
                )
            })
        };
        let user = credential(self.endpoint.user.as_deref().unwrap_or("anonymous"))?;
        let password = credential(self.endpoint.password.as_deref().unwrap_or_default())?;
        let mut reply = control.request(&format!("USER {user}")).await?;
        if reply.code == 331 {
            reply = control.request(&format!("PASS {password}")).await?;
        }
        let reply = reply.masking(&password)?;
        match reply.code {
            200..300 => Ok(()),
            400..500 => Err(outage("FILE:SERVICE_NOT_AVAILABLE", reply)),
            _ => Err(outage(INVALID_CREDENTIALS, format_args!("the login is refused: {reply}"))),
        }
    }
}

#[async_trait]
impl Connector for Ftp {
    async fn connect(&self, _services: &Services) -> io::Result<Box<dyn Session>> {
        Ok(Box::new(self.endpoint.login_time.wait(self.open()).await??))
    }
}
