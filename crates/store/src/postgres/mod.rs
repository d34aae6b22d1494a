//! The store in PostgreSQL, which any number of nodes can share.
//!
//! No session state outlasts a transaction, so a pooler may stand in between.

mod cluster;
mod connection;
mod pool;
mod schema;

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use futures_util::future::BoxFuture;

use self::connection::Session;
use self::pool::Pool;
pub use self::pool::Server;
use self::schema::Names;
use crate::sql::{Access, Answer, Backend, Job, Node};
use crate::{Cluster, Result, Store, Term};

/// The most connections for an app's work. Beats have one more, so that they never wait for it.
const CONNECTIONS: usize = 8;
const ANSWER_TIMEOUT: Duration = Duration::from_secs(30);
const BEAT_TIMEOUT: Duration = Duration::from_secs(3);

/// One app's state in a database that may hold others.
#[derive(Clone)]
pub struct PostgresStore {
    app: Arc<App>,
    /// What its writes must hold.
    lease: Option<Term>,
    is_share: bool,
}

struct App {
    names: Names,
    work: Arc<Pool>,
    beats: Arc<Pool>,
    /// This process's node, or 0.
    node: AtomicI64,
}

impl PostgresStore {
    /// The state of the app with this name. Nothing connects until it is used.
    pub fn new(server: Server, app: &str) -> Self {
        let (work, beats) =
            (Pool::new(server.clone(), CONNECTIONS, ANSWER_TIMEOUT), Pool::new(server, 1, BEAT_TIMEOUT));
        Self { app: Arc::new(App { names: Names::of(app), work, beats, node: 0.into() }), lease: None, is_share: false }
    }

    /// What the names of its tables begin with.
    pub fn table_prefix(&self) -> &str {
        &self.app.names.prefix
    }

    /// Whether its tables have been made.
    pub async fn exists(&self) -> Result<bool> {
        self.in_session(&self.app.work, |session| Ok(schema::version(session)? > 0)).await
    }

    /// Makes or migrates its tables, as it must before any other use. Says whether it made them.
    pub async fn prepare(&self) -> Result<bool> {
        self.in_session(&self.app.work, schema::migrate).await
    }

    async fn in_session<T: Send + 'static>(
        &self,
        pool: &Arc<Pool>,
        job: impl FnOnce(&Session<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (app, share) = (self.app.clone(), self.lease.filter(|_| self.is_share).map(|term| term.0));
        let node = Node { id: app.node.load(Ordering::Relaxed), share };
        pool.run(move |link| job(&Session { link, names: &app.names, node })).await
    }

    fn run_in<'a>(&'a self, pool: &'a Arc<Pool>, access: Access, job: Job) -> BoxFuture<'a, Result<Answer>> {
        let lease = self.lease;
        Box::pin(self.in_session(pool, move |session| session.transact(access, lease, || job(session))))
    }
}

impl From<PostgresStore> for Arc<dyn Store> {
    fn from(store: PostgresStore) -> Self {
        Arc::new(store)
    }
}

impl Backend for PostgresStore {
    fn run(&self, access: Access, job: Job) -> BoxFuture<'_, Result<Answer>> {
        self.run_in(&self.app.work, access, job)
    }

    fn as_cluster(&self) -> Option<&dyn Cluster> {
        Some(self)
    }

    fn is_share(&self) -> bool {
        self.is_share
    }
}
