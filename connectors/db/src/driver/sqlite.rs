//! SQLite, which blocks and so runs on threads that may.

use std::os::unix::fs::MetadataExt;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use plimsoll_sdk::{Error, Value, async_trait};
use rusqlite::fallible_iterator::FallibleIterator;
use rusqlite::types::{Value as Stored, ValueRef};
use rusqlite::{Batch, ErrorCode, InterruptHandle, OpenFlags, Statement, params_from_iter};

use super::scalar::{float, text_or_bytes};
use super::{Column, Connection, Control, Order, Reply, Table, Written, text_of};
use crate::address::Address;
use crate::error::Fault;
use crate::rows::{Intake, Rows};
use crate::sql::{Dialect, Insert, Name};

/// A primary key that needs no index of its own is the row id.
const COLUMNS: &str = "
    SELECT name, type, \"notnull\", nullif(pk, 0),
           pk AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?1, ?2) WHERE origin = 'pk')
    FROM pragma_table_xinfo(?1, ?2) WHERE hidden <> 1 ORDER BY cid";

/// A transaction that took its lock only at its first write could fail there without waiting.
const BEGIN: &str = "BEGIN IMMEDIATE";

pub(super) struct Sqlite {
    database: Arc<Mutex<rusqlite::Connection>>,
    interrupt: InterruptHandle,
    in_transaction: bool,
    address: Arc<Address>,
    /// What the path led to when it was opened.
    file: Option<(u64, u64)>,
}

impl Sqlite {
    pub async fn open(address: &Arc<Address>) -> Result<Self, Error> {
        let mut flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        flags.set(OpenFlags::SQLITE_OPEN_CREATE, !address.flags.must_exist);
        let path = address.database.clone();
        let database = blocking(move || {
            let database = rusqlite::Connection::open_with_flags(path, flags);
            let database =
                database.map_err(|_| Fault::InvalidDatabase.error("the file is missing or can't be opened"))?;
            // SQLite's own default, which the bundled build turns round.
            database.pragma_update(None, "foreign_keys", false).map_err(failure)?;
            Ok(database)
        })
        .await?;
        Ok(Self {
            interrupt: database.get_interrupt_handle(),
            database: Arc::new(Mutex::new(database)),
            in_transaction: false,
            address: address.clone(),
            file: file_at(&address.database),
        })
    }

    async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&rusqlite::Connection) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let (database, in_transaction) = (self.database.clone(), self.in_transaction);
        blocking(move || {
            let database = database.lock();
            let has_ended = || in_transaction && database.is_autocommit();
            // As after `INSERT OR ROLLBACK` has failed.
            if has_ended() {
                return Err(Fault::Execution.error("an earlier statement's failure rolled the transaction back"));
            }
            let result = work(&database)?;
            if has_ended() {
                database.execute_batch(BEGIN).map_err(failure)?;
            }
            Ok(result)
        })
        .await
    }
}

#[async_trait]
impl Connection for Sqlite {
    async fn query(&mut self, sql: &str, parameters: &[Value], intake: &Intake) -> Result<Reply, Error> {
        let (sql, parameters, intake) = (sql.to_owned(), parameters.to_vec(), intake.clone());
        self.with(move |database| run(database, &mut database.prepare(&sql).map_err(failure)?, &parameters, &intake))
            .await
    }

    async fn repeat(&mut self, sql: &str, _: Option<&Insert>, sets: &[Vec<Value>]) -> Result<Written, Error> {
        let (sql, sets) = (sql.to_owned(), sets.to_vec());
        self.with(move |database| {
            let (mut statement, intake) = (database.prepare(&sql).map_err(failure)?, Intake::default());
            let mut written = Written::default();
            for set in &sets {
                match run(database, &mut statement, set, &intake) {
                    Err(error) if database.is_autocommit() => return Err(error),
                    result => written.note(result.map(|reply| reply.affected))?,
                }
            }
            Ok(written)
        })
        .await
    }

    async fn control(&mut self, control: Control) -> Result<(), Error> {
        self.in_transaction &= control.leaves_open();
        self.with(move |database| match control {
            Control::Begin => database.execute_batch(BEGIN).map_err(failure),
            Control::Rollback if database.is_autocommit() => Ok(()),
            _ => database.execute_batch(control.sql()).map_err(failure),
        })
        .await?;
        self.in_transaction = control.leaves_open();
        Ok(())
    }

    async fn script(&mut self, sql: &str) -> Result<Vec<u64>, Error> {
        let sql = sql.to_owned();
        self.with(move |database| {
            let (mut batch, mut counts) = (Batch::new(database, &sql), Vec::new());
            let no_rows = Intake { limit: Some(0), ..Intake::default() };
            while let Some(mut statement) = batch.next().map_err(failure)? {
                counts.push(run(database, &mut statement, &[], &no_rows)?.affected);
            }
            Ok(counts)
        })
        .await
    }

    async fn describe(&mut self, name: &Name, watermark: Option<&Name>) -> Result<Option<Table>, Error> {
        let schema = name.qualifiers.last().map_or("main", |part| &part.text);
        let names = [name.last.text.as_str().into(), schema.into()];
        let rows = self.query(COLUMNS, &names, &Intake::default()).await?.into_rows()?;
        let is_set = |row: usize, field: usize| rows[row].values()[field].as_i64() == Some(1);
        let column = |at: usize| {
            let [name, type_name] =
                [0, 1].map(|field| rows[at].values()[field].as_str().unwrap_or_default().to_owned());
            let sql = format!("t.{}", Dialect::Sqlite.quote(&name));
            let is_nullable = !is_set(at, 2) && !is_set(at, 4);
            Column { name, type_name, order: Order::Dynamic, is_nullable, shown: sql.clone(), sql }
        };
        let sql = name.join(|part| Dialect::Sqlite.quote(&part.text));
        let mut table = Table { sql, columns: (0..rows.len()).map(column).collect(), ..Table::default() };
        table.set_key(rows.iter().map(|row| row.values()[3].as_i64()));
        table.commits_in_order = watermark.and_then(|name| table.find(name)).is_some_and(|at| is_set(at, 4));
        Ok((!rows.is_empty()).then_some(table))
    }

    /// Dropping the connection does it.
    fn interruption(&self) -> BoxFuture<'static, ()> {
        Box::pin(async {})
    }

    /// SQLite would go on reading a file that another has replaced, and never see a new row.
    fn is_closed(&self) -> bool {
        file_at(&self.address.database) != self.file
    }
}

impl Drop for Sqlite {
    fn drop(&mut self) {
        if self.database.is_locked() {
            self.interrupt.interrupt();
        }
    }
}

fn file_at(path: &str) -> Option<(u64, u64)> {
    std::fs::metadata(path).ok().map(|file| (file.dev(), file.ino()))
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T, Error> + Send + 'static) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Fault::Connectivity.error(error))?
}

fn run(
    database: &rusqlite::Connection,
    statement: &mut Statement<'_>,
    parameters: &[Value],
    intake: &Intake,
) -> Result<Reply, Error> {
    let parameters = parameters.iter().map(encode).collect::<Result<Vec<_>, _>>()?;
    let (width, changes_before) = (statement.column_count(), database.total_changes());
    let mut rows = Rows::new(statement.column_names(), intake);
    let mut cursor = statement.query(params_from_iter(parameters)).map_err(failure)?;
    while !rows.is_abandoned()
        && let Some(row) = cursor.next().map_err(failure)?
    {
        rows.push((0..width).map(|at| row.get_ref(at).map(decode)).collect::<Result<_, _>>().map_err(failure)?)?;
    }
    // `changes` keeps its value through statements that change no rows.
    let affected = if database.total_changes() == changes_before { 0 } else { database.changes() };
    let inserted_id = (affected > 0).then(|| database.last_insert_rowid().into());
    Ok(Reply { results: (width > 0).then_some(rows).into_iter().collect(), affected, inserted_id })
}

fn encode(value: &Value) -> Result<Stored, Error> {
    Ok(match value.plain() {
        Value::Null => Stored::Null,
        Value::Bool(flag) => Stored::Integer((*flag).into()),
        Value::Binary(bytes) => Stored::Blob(bytes.to_vec()),
        Value::Number(number) => match number.to_i64() {
            Some(whole) if number.scale() <= 0 || float(number.to_f64()) != *value => Stored::Integer(whole),
            _ if float(number.to_f64()) == *value => Stored::Real(number.to_f64()),
            // As text, a column that has text affinity keeps every digit.
            _ => Stored::Text(number.to_plain_string()),
        },
        _ => Stored::Text(text_of(value)?.into_owned()),
    })
}

fn decode(value: ValueRef<'_>) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => float(number),
        ValueRef::Text(bytes) => text_or_bytes(bytes),
        ValueRef::Blob(bytes) => Value::Binary(bytes.to_vec().into()),
    }
}

fn failure(error: rusqlite::Error) -> Error {
    use ErrorCode::*;
    let fault = match (&error, error.sqlite_error_code()) {
        (rusqlite::Error::SqlInputError { msg, .. }, _) => return Fault::BadSyntax.error(msg),
        (rusqlite::Error::InvalidParameterCount(..), _) => return Fault::BadSyntax.error("write parameters as :name"),
        (_, Some(DatabaseBusy | DatabaseLocked | DiskFull | OutOfMemory | OperationInterrupted)) => Fault::Passing,
        (_, Some(SystemIoFailure | CannotOpen | ReadOnly)) => Fault::Connectivity,
        (_, Some(NotADatabase | DatabaseCorrupt)) => Fault::InvalidDatabase,
        _ if ["no such ", "incomplete input"].iter().any(|start| error.to_string().starts_with(start)) => {
            Fault::BadSyntax
        }
        _ => Fault::Execution,
    };
    fault.error(error)
}
