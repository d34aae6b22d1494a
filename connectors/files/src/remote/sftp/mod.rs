//! SFTP: the SSH connection, and logging in.

mod host_keys;
mod known_hosts;
mod session;
mod wire;

use std::io;
use std::net::Shutdown;
use std::path::PathBuf;
use std::sync::Arc;

use plimsoll_sdk::{BuildError, Children, ElementSpec, Environment, Kind, Parameter, Services, Settings, async_trait};
use russh::client::{AuthResult, Config, Handle, KeyboardInteractiveAuthResponse as Challenge};
use russh::keys::{PrivateKey, PrivateKeyWithHashAlg, decode_secret_key};
use russh::{ChannelMsg, MethodKind, Preferred, cipher, kex, mac};
use socket2::{SockRef, Socket};

use super::endpoint::Endpoint;
use super::session::{Connector, Session};
use crate::error::{CONNECTIVITY, DISCONNECTED, INVALID_CREDENTIALS, outage};
use crate::fs::blocking;
use crate::mule3;
use host_keys::{Doorman, HostKeys};
use session::SftpSession;
use wire::Wire;

const METHODS: &str = "sftp:preferred-authentication-methods";
const KEY_EXCHANGE_FAILED: &str = "FILE:KEY_EXCHANGE_FAILED";

pub(super) fn describe(connection: ElementSpec) -> ElementSpec {
    let value = Parameter::new("value", Kind::Choice(&["PUBLIC_KEY", "PASSWORD", "KEYBOARD_INTERACTIVE"]), "Which.");
    let method = ElementSpec::new("sftp:preferred-authentication-method", "A way to log in.");
    let methods = ElementSpec::new(METHODS, "The ways to log in, in the order to try them.")
        .children(Children::many([method.parameters([value.required()])]));
    connection
        .parameters(key_parameters())
        .parameters([
            Parameter::new("prngAlgorithm", Kind::Text, "Random numbers come from the system.").no_effect(),
            Parameter::new("kexHeader", Kind::Boolean, "Key exchange is strict if the server can be.").no_effect(),
        ])
        .children(Children::optional([methods]))
}

pub(crate) fn key_parameters() -> [Parameter; 3] {
    let known_hosts = "The server's keys, in OpenSSH's format. Without it, the first key seen is remembered.";
    [
        Parameter::new("identityFile", Kind::Path, "The user's private key, in OpenSSH, PEM or PuTTY format."),
        Parameter::new("passphrase", Kind::Text, "The password of that key.").secret(),
        Parameter::new("knownHostsFile", Kind::Path, known_hosts),
    ]
}

pub(super) struct Sftp {
    endpoint: Endpoint,
    identity: Option<PathBuf>,
    passphrase: Option<String>,
    methods: Vec<MethodKind>,
    host_keys: HostKeys,
}

impl Sftp {
    pub(super) fn read(endpoint: Endpoint, settings: &Settings) -> Result<Self, BuildError> {
        let preferred = settings.child(METHODS).into_iter().flat_map(Settings::children);
        let methods = preferred.map(|method| match method.text("value") {
            Some("PUBLIC_KEY") => MethodKind::PublicKey,
            Some("PASSWORD") => MethodKind::Password,
            _ => MethodKind::KeyboardInteractive,
        });
        Ok(Self::new(endpoint, methods.collect(), settings.environment(), |name| settings.text(name)))
    }

    pub(super) fn read_mule_3(endpoint: Endpoint, settings: &mule3::Endpoint<'_>) -> Result<Self, BuildError> {
        const PREFERRED: &str = "preferredAuthenticationMethods";
        let method = |name: &str| match name.trim() {
            "publickey" => Ok(MethodKind::PublicKey),
            "password" => Ok(MethodKind::Password),
            "keyboard-interactive" => Ok(MethodKind::KeyboardInteractive),
            other => Err(settings.error(PREFERRED, format_args!("the login method {other:.60?} is not supported"))),
        };
        let methods = settings.text(PREFERRED).into_iter().flat_map(|list| list.split(',')).map(method);
        let methods = methods.collect::<Result<_, _>>()?;
        Ok(Self::new(endpoint, methods, settings.own.environment(), |name| settings.text(name)))
    }

    fn new<'a>(
        endpoint: Endpoint,
        mut methods: Vec<MethodKind>,
        environment: &Environment,
        setting: impl Fn(&str) -> Option<&'a str>,
    ) -> Self {
        let text = |name| setting(name).filter(|text| !text.is_empty());
        let file = |name| text(name).map(|path| environment.resource(path).unwrap_or_else(|| environment.path(path)));
        if methods.is_empty() {
            methods = vec![MethodKind::PublicKey, MethodKind::Password, MethodKind::KeyboardInteractive];
        }
        Self {
            host_keys: HostKeys::new(&endpoint, file("knownHostsFile")),
            endpoint,
            identity: file("identityFile"),
            passphrase: text("passphrase").map(String::from),
            methods,
        }
    }

    async fn open(&self, services: &Services) -> io::Result<SftpSession> {
        let (key, doorman) = (self.key().await?, self.host_keys.doorman(services).await?);
        let (config, stream) = (Arc::new(config(&doorman)), self.endpoint.dial().await?);
        let mut handshake = Handshake(Some(SockRef::from(&stream).try_clone()?));
        let mut ssh = russh::client::connect_stream(config, stream, doorman).await.map_err(|refusal| refusal.0)?;
        handshake.0 = None;
        self.log_in(&mut ssh, key).await?;
        let mut channel = ssh.channel_open_session().await.map_err(broken)?;
        channel.request_subsystem(true, "sftp").await.map_err(broken)?;
        loop {
            match channel.wait().await {
                Some(ChannelMsg::Success) => break,
                Some(ChannelMsg::Failure) | None => {
                    return Err(outage("FILE:SERVICE_NOT_AVAILABLE", "the server offers SSH but not SFTP"));
                }
                Some(_) => {}
            }
        }
        SftpSession::begin(Wire::new(channel.into_stream(), self.endpoint.response_time), ssh).await
    }

    async fn key(&self) -> io::Result<Option<Arc<PrivateKey>>> {
        let (Some(path), passphrase) = (self.identity.clone(), self.passphrase.clone()) else { return Ok(None) };
        blocking(move || {
            let unusable = |problem: &dyn std::fmt::Display| {
                outage(INVALID_CREDENTIALS, format_args!("can't use the key {}: {problem}", path.display()))
            };
            let text = std::fs::read_to_string(&path).map_err(|cause| unusable(&cause))?;
            let text = text.trim_start_matches('\u{feff}').lines().map(str::trim).collect::<Vec<_>>().join("\n");
            let key = decode_secret_key(&text, passphrase.as_deref()).or_else(|_| decode_secret_key(&text, None));
            let key = key.map_err(|_| unusable(&"it is no private key, or its passphrase is missing or wrong"))?;
            Ok(Some(Arc::new(key)))
        })
        .await
    }

    /// Tries each method once that the server takes. A server may demand several, in its own order.
    async fn log_in(&self, ssh: &mut Handle<Doorman>, key: Option<Arc<PrivateKey>>) -> io::Result<()> {
        let user = self.endpoint.user.as_deref().ok_or_else(|| outage(INVALID_CREDENTIALS, "no user is given"))?;
        let mut untried = self.methods.clone();
        let mut result = ssh.authenticate_none(user).await.map_err(broken)?;
        while let AuthResult::Failure { remaining_methods, .. } = &result {
            let Some(next) = untried.iter().position(|method| remaining_methods.contains(method)) else {
                let taken: Vec<_> = remaining_methods.iter().map(<&str>::from).collect();
                let problem = format!("the server refuses the login; it takes: {}", taken.join(", "));
                return Err(outage(INVALID_CREDENTIALS, problem));
            };
            result = match (untried.remove(next), &key, &self.endpoint.password) {
                (MethodKind::PublicKey, Some(key), _) => with_key(ssh, user, key.clone()).await,
                (MethodKind::Password, _, Some(password)) => ssh.authenticate_password(user, password).await,
                (MethodKind::KeyboardInteractive, _, Some(password)) => with_prompts(ssh, user, password).await,
                _ => continue,
            }
            .map_err(broken)?;
        }
        Ok(())
    }
}

/// Ends the connection of a key exchange that is given up. The library's task would wait on it for ever.
struct Handshake(Option<Socket>);

impl Drop for Handshake {
    fn drop(&mut self) {
        if let Some(socket) = &self.0 {
            let _ = socket.shutdown(Shutdown::Both);
        }
    }
}

async fn with_key(ssh: &mut Handle<Doorman>, user: &str, key: Arc<PrivateKey>) -> Result<AuthResult, russh::Error> {
    let hash = if key.algorithm().is_rsa() { ssh.best_supported_rsa_hash().await?.flatten() } else { None };
    ssh.authenticate_publickey(user, PrivateKeyWithHashAlg::new(key, hash)).await
}

async fn with_prompts(ssh: &mut Handle<Doorman>, user: &str, password: &str) -> Result<AuthResult, russh::Error> {
    let mut challenge = ssh.authenticate_keyboard_interactive_start(user, None).await?;
    // The password answers one question. A second is for something else, such as a new password.
    let mut answer = Some(password.to_owned());
    loop {
        challenge = match challenge {
            Challenge::Success => return Ok(AuthResult::Success),
            Challenge::Failure { remaining_methods, partial_success } => {
                return Ok(AuthResult::Failure { remaining_methods, partial_success });
            }
            Challenge::InfoRequest { prompts, .. } => {
                let answers = prompts.iter().map(|prompt| answer.take_if(|_| !prompt.echo).unwrap_or_default());
                ssh.authenticate_keyboard_interactive_respond(answers.collect()).await?
            }
        }
    }
}

#[async_trait]
impl Connector for Sftp {
    async fn connect(&self, services: &Services) -> io::Result<Box<dyn Session>> {
        Ok(Box::new(self.endpoint.login_time.wait(self.open(services)).await??))
    }
}

/// AES-GCM comes first for its speed. The last of each list are for old servers that have nothing else.
fn config(doorman: &Doorman) -> Config {
    let modern = Preferred::DEFAULT;
    let further_exchanges = [
        kex::ECDH_SHA2_NISTP256,
        kex::ECDH_SHA2_NISTP384,
        kex::ECDH_SHA2_NISTP521,
        kex::DH_G16_SHA512,
        kex::DH_G14_SHA1,
    ];
    let preferred = Preferred {
        kex: [&modern.kex[..], &further_exchanges].concat().into(),
        key: doorman.known_kinds_first(&modern.key).into(),
        cipher: [&[cipher::AES_128_GCM], &modern.cipher[..], &[cipher::AES_256_CBC, cipher::AES_128_CBC]]
            .concat()
            .into(),
        mac: [&modern.mac[..], &[mac::HMAC_SHA1]].concat().into(),
        ..modern
    };
    let mut config = Config::default();
    config.preferred = preferred;
    // The replies that we ask for bound the memory. A queue that they could fill would stop our requests too.
    (config.window_size, config.channel_buffer_size) = (16 << 20, 1 << 16);
    config
}

fn broken(error: russh::Error) -> io::Error {
    match error {
        russh::Error::NoCommonAlgo { theirs, .. } => {
            outage(KEY_EXCHANGE_FAILED, format_args!("none of the server's algorithms is supported: {theirs:.60?}"))
        }
        russh::Error::IO(cause) => outage(DISCONNECTED, cause),
        other => outage(CONNECTIVITY, format_args!("SSH failed: {other}")),
    }
}
