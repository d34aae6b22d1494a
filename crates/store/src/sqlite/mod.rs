//! The store in one SQLite file.

mod connection;
mod file;

use std::path::Path;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use rusqlite::{Connection, TransactionBehavior};
use tokio::sync::Mutex;

pub use self::file::{FORMAT_VERSION, RunLock};
use crate::sql::{Access, Answer, Backend, Db, Job};
use crate::{Error, Result, Store};

/// When a fault hook is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// An error here undoes the write.
    BeforeCommit,
    /// An error here hides from the caller that the write happened.
    AfterCommit,
}

type FaultHook = Arc<dyn Fn(Moment) -> Result<()> + Send + Sync>;

/// The default store. Other processes may read and edit it while an app runs.
#[derive(Clone)]
pub struct SqliteStore {
    connection: Arc<Mutex<Connection>>,
    fault_hook: Option<FaultHook>,
}

impl SqliteStore {
    /// Makes a new, empty state file and its folders, unless the file exists.
    pub fn create(path: &Path) -> Result<()> {
        file::create(path)
    }

    /// Opens a state file that exists, and migrates it if its format is older.
    pub fn open(path: &Path) -> Result<Self> {
        file::open(path).map(Self::new)
    }

    /// A store that lasts as long as its clones.
    pub fn in_memory() -> Result<Self> {
        file::in_memory().map(Self::new)
    }

    /// Another handle on the same store, whose writes a test can fail.
    #[must_use]
    pub fn with_fault_hook(&self, hook: impl Fn(Moment) -> Result<()> + Send + Sync + 'static) -> Self {
        Self { connection: self.connection.clone(), fault_hook: Some(Arc::new(hook)) }
    }

    fn new(connection: Connection) -> Self {
        Self { connection: Arc::new(Mutex::new(connection)), fault_hook: None }
    }

    /// A transaction on this thread, which must be one that may block.
    pub(crate) fn in_transaction<T>(&self, access: Access, job: impl FnOnce(&dyn Db) -> Result<T>) -> Result<T> {
        transact(&mut self.connection.blocking_lock(), access, None, job)
    }
}

fn transact<T>(
    connection: &mut Connection,
    access: Access,
    hook: Option<FaultHook>,
    job: impl FnOnce(&dyn Db) -> Result<T>,
) -> Result<T> {
    if !matches!(access, Access::Write(_) | Access::Exclusive) {
        return job(&*connection.transaction()?);
    }
    let pass = |moment| hook.as_ref().map_or(Ok(()), |hook| hook(moment));
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let result = job(&*transaction)?;
    pass(Moment::BeforeCommit)?;
    transaction.commit()?;
    pass(Moment::AfterCommit)?;
    Ok(result)
}

impl Backend for SqliteStore {
    fn run(&self, access: Access, job: Job) -> BoxFuture<'_, Result<Answer>> {
        Box::pin(async move {
            let (mut connection, hook) = (self.connection.clone().lock_owned().await, self.fault_hook.clone());
            let task = tokio::task::spawn_blocking(move || transact(&mut connection, access, hook, job));
            task.await.map_err(|error| Error::Unavailable(error.to_string()))?
        })
    }
}

/// A cast elsewhere would compile every operation again, in that crate.
impl From<SqliteStore> for Arc<dyn Store> {
    fn from(store: SqliteStore) -> Self {
        Arc::new(store)
    }
}
