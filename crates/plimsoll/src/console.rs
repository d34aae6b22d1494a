//! The options of `run` for the dashboard and for alerts.

use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use clap::Args;
use plimsoll_admin::Admin;
use plimsoll_console::{Console, Sampler, Subject, Token, Tokens, Webhook};
use plimsoll_engine::Engine;
use tokio::net::TcpListener;

use crate::state::StateHome;
use crate::{Result, output};

/// Tokens and URLs are checked later, since clap's errors would quote them.
#[derive(Args)]
#[group(id = "console")]
pub(crate) struct Options {
    /// Serve the dashboard, the API and metrics at this address, such as 127.0.0.1:8700
    #[arg(long, value_name = "ADDR")]
    admin: Option<String>,
    /// The token that may do everything there [default: one is made, and kept beside the state]
    #[arg(long, env = "PLIMSOLL_ADMIN_TOKEN", hide_env_values = true, value_name = "TOKEN")]
    admin_token: Option<String>,
    /// A token that may only read
    #[arg(long, env = "PLIMSOLL_READ_TOKEN", hide_env_values = true, value_name = "TOKEN")]
    read_token: Option<String>,
    /// Post an alert here when a flow is held, fails, stalls or parks an item
    #[arg(long, env = "PLIMSOLL_ALERT_WEBHOOK", hide_env_values = true, value_name = "URL")]
    alert_webhook: Option<String>,
}

/// What a console needs besides the engine.
pub(crate) struct Plan {
    pub options: Options,
    pub sampler: Sampler,
}

impl Plan {
    /// There is none unless an option asks for one.
    pub async fn start(self, engine: &mut Engine, admin: Admin, state: &StateHome) -> Result<Option<Console>> {
        let Self { options, sampler } = self;
        let webhook = options.alert_webhook.as_deref().map(Webhook::new).transpose();
        let webhook = webhook.map_err(|why| format!("--alert-webhook: {why}"))?;
        let served = match &options.admin {
            Some(address) => Some(options.listen(address, &state.token_file(&engine.app().name)).await?),
            None if webhook.is_some() => None,
            None => return Ok(None),
        };
        let subject = Subject { steps: engine.count_steps(), app: engine.app(), admin: admin.by("api"), sampler };
        let mut console = Console::start(subject, webhook).await;
        if let Some((listener, tokens)) = served {
            console.serve(listener, tokens);
        }
        Ok(Some(console))
    }
}

impl Options {
    async fn listen(&self, address: &str, token_file: &Path) -> Result<(TcpListener, Tokens)> {
        let parse = |place: &str, text: &str| text.parse::<Token>().map_err(|why| format!("{place}: {why}"));
        let given = self.admin_token.as_deref().map(|text| parse("--admin-token", text)).transpose()?;
        let reader = self.read_token.as_deref().map(|text| parse("--read-token", text)).transpose()?;
        if reader.is_some() && reader == given {
            return Err("--read-token must differ from --admin-token".into());
        }
        let listener = TcpListener::bind(address).await;
        let listener = listener.map_err(|error| {
            format!(
                "--admin: can't listen at `{address}`: {error}; give a host and a free port, such as 127.0.0.1:8700"
            )
        })?;
        let url = format!("http://{}/", listener.local_addr()?);
        tracing::info!("the dashboard is at {url}");
        if let Some(operator) = given {
            return Ok((listener, Tokens { operator, reader }));
        }
        let place = token_file.display().to_string();
        let token =
            kept_token(token_file).map_err(|error| format!("{place}: {error}; set PLIMSOLL_ADMIN_TOKEN instead"))?;
        tracing::info!("its token is in {place}");
        // A terminal is the operator's own, while a log is read by many.
        if io::stderr().is_terminal() {
            output::complain(format_args!("Sign in at {url}#token={}\n", token.trim()));
        }
        Ok((listener, Tokens { operator: parse(&place, &token)?, reader }))
    }
}

/// The token in the file, which is made if need be.
fn kept_token(path: &Path) -> io::Result<String> {
    if !path.try_exists()? {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        // Only its owner can read such a file, and it appears whole or not at all.
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        write!(draft, "{}", uuid::Uuid::new_v4().simple())?;
        draft.as_file().sync_all()?;
        match draft.persist_noclobber(path) {
            Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => return Err(failure.error),
            _ => {}
        }
    }
    fs::read_to_string(path)
}
