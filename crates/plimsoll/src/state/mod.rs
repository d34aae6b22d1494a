//! Where an app's state is kept.

mod server;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use plimsoll_admin::Admin;
use plimsoll_store::{PostgresStore, RunLock, SqliteStore, Store};

use crate::Result;
use crate::arguments::SharedOptions;

const DEFAULT_FOLDER: &str = ".plimsoll";

pub(crate) enum StateHome {
    File(PathBuf),
    /// The text says where it is, without the login.
    Server(PostgresStore, String),
}

impl StateHome {
    /// The state with this name, unless `--state` names a file.
    pub fn locate(name: &str, options: &SharedOptions) -> Result<Self> {
        let path = match &options.state {
            Some(url) if url.to_string_lossy().contains("://") => {
                let (server, place) =
                    server::read(&url.to_string_lossy()).map_err(|problem| format!("--state: {problem}"))?;
                let store = PostgresStore::new(server, name);
                let place = format!("{place} (tables {}*)", store.table_prefix());
                return Ok(Self::Server(store, place));
            }
            // It must not become the name of a file, which is logged.
            Some(text) if ["host=", "password="].iter().any(|key| text.to_string_lossy().contains(key)) => {
                return Err("--state: write the database as a URL, such as postgres://user@host/database".into());
            }
            Some(url) if ["sqlite:", "jdbc:"].iter().any(|start| url.to_string_lossy().starts_with(start)) => {
                return Err("--state: write a SQLite file as a plain path".into());
            }
            Some(file) if !is_folder(file) => file.clone(),
            folder => folder.as_deref().unwrap_or(Path::new(DEFAULT_FOLDER)).join(format!("{name}.db")),
        };
        Self::at(&path)
    }

    pub fn at(path: &Path) -> Result<Self> {
        Ok(Self::File(std::path::absolute(path)?))
    }

    /// Opens the state. A missing one is made, and announced: the working directory may be the wrong one.
    pub fn open_or_create(&self) -> Result<Arc<dyn Store>> {
        match self {
            Self::File(path) => {
                if !self.exists()? {
                    SqliteStore::create(path)?;
                    tracing::info!("this is a first run: created the state file {self}");
                }
                Ok(SqliteStore::open(path)?.into())
            }
            Self::Server(store, _) => {
                if self.wait(store.prepare())? {
                    tracing::info!("this is a first run: created the state in {self}");
                }
                Ok(store.clone().into())
            }
        }
    }

    /// Opens the state without making it. A missing one reads as empty.
    pub fn open_or_empty(&self) -> Result<Arc<dyn Store>> {
        if !self.exists()? {
            tracing::warn!(
                "there is no state at {self}: the app has not run, or ran in another folder or with another --state"
            );
            return Ok(SqliteStore::in_memory()?.into());
        }
        self.open_or_create()
    }

    pub fn exists(&self) -> Result<bool> {
        match self {
            Self::File(path) => Ok(path.try_exists().map_err(|error| format!("{self}: {error}"))?),
            Self::Server(store, _) => self.wait(store.exists()),
        }
    }

    /// Where a generated token for the dashboard is kept.
    pub fn token_file(&self, app: &str) -> PathBuf {
        match self {
            Self::File(path) => path.with_added_extension("token"),
            Self::Server(..) => Path::new(DEFAULT_FOLDER).join(format!("{app}.token")),
        }
    }

    /// Keeps other processes from running on a file. On a server, leases do that.
    pub fn lock(&self) -> Result<Option<RunLock>> {
        Ok(if let Self::File(path) = self { Some(RunLock::take(path)?) } else { None })
    }

    fn wait<T>(&self, answer: impl Future<Output = plimsoll_store::Result<T>>) -> Result<T> {
        let answer = tokio::task::block_in_place(|| tokio::runtime::Handle::current().block_on(answer));
        Ok(answer.map_err(|error| format!("{self}: {error}"))?)
    }
}

impl fmt::Display for StateHome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Server(_, place) => f.write_str(place),
        }
    }
}

/// The folder of the state file, or the default one if the state is on a server.
pub(crate) fn local_folder(options: &SharedOptions) -> &Path {
    match options.state.as_deref().filter(|state| !state.to_string_lossy().contains("://")) {
        Some(file) if !is_folder(file) => file.parent().unwrap_or(file),
        folder => folder.unwrap_or(Path::new(DEFAULT_FOLDER)),
    }
}

/// A handle whose edits are logged under the name of whoever runs the command.
pub(crate) fn operator(store: Arc<dyn Store>) -> Admin {
    let user = std::env::var("USER").or_else(|_| std::env::var("USERNAME"));
    Admin::new(store).by(user.as_deref().unwrap_or("command line"))
}

fn is_folder(path: &Path) -> bool {
    path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator)
}
