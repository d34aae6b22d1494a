//! PostgreSQL.

mod arrays;
mod bulk;
mod catalog;
mod decode;
mod encode;
mod kept;
mod together;

use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::TryStreamExt;
use futures_util::future::{BoxFuture, join3};
use parking_lot::Mutex;
use plimsoll_sdk::jiff::Timestamp;
use plimsoll_sdk::jiff::tz::TimeZone;
use plimsoll_sdk::{Error, Value, async_trait};
use tokio::task::AbortHandle;
use tokio_postgres::config::{SslMode, TargetSessionAttrs};
use tokio_postgres::error::{DbError, Severity, SqlState};
use tokio_postgres::types::Type;
use tokio_postgres::{Client, Config, SimpleQueryMessage, Statement};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{Connection, Control, Reply, Table, Written};
use crate::address::{Address, Encryption};
use crate::error::{Fault, has_state, root_cause};
use crate::rows::{Intake, Rows};
use crate::sql::{Dialect, Insert, Name, Template, Token, tokens};

const ABORTED: &str = "25P02";
const ENDING_WORDS: [&str; 4] = ["commit", "rollback", "end", "abort"];

pub(super) struct Postgres {
    client: Client,
    tls: MakeRustlsConnect,
    zone: TimeZone,
    socket_task: AbortHandle,
    is_busy: bool,
    in_transaction: bool,
    kept: kept::Kept,
    /// The statement whose table was last found to take rows alike, and when.
    trusted: Mutex<Option<(String, Instant)>>,
}

impl Postgres {
    pub async fn connect(address: &Arc<Address>) -> Result<Self, Error> {
        let tls = address.tls.client_config().map_err(|error| Fault::Connectivity.error(error))?;
        let tls = MakeRustlsConnect::new(tls);
        let (client, socket) = config(address).connect(tls.clone()).await.map_err(refusal)?;
        let socket_task = tokio::spawn(socket).abort_handle();
        let mut postgres = Self {
            client,
            tls,
            zone: address.zone.clone(),
            socket_task,
            is_busy: false,
            in_transaction: false,
            kept: kept::Kept::default(),
            trusted: Mutex::default(),
        };
        // As under JDBC, the session is in the app's zone and not the server's.
        let zone = match address.zone.iana_name() {
            Some(name) => format!("'{name}'"),
            None => (f64::from(address.zone.to_offset(Timestamp::now()).seconds()) / 3600.0).to_string(),
        };
        let set_up = postgres.script(&format!("SET TIME ZONE {zone}")).await;
        set_up.map_err(|error| Fault::Connectivity.error(error.message()))?;
        Ok(postgres)
    }

    async fn command(&self, sql: &str) -> Result<(), Error> {
        self.client.batch_execute(sql).await.map_err(failure)
    }

    /// A failure would abort a transaction, so there it is tried behind a savepoint, in the same round trip.
    async fn try_prepare(&self, sql: &str, types: &[Type]) -> Result<Statement, tokio_postgres::Error> {
        let preparing = self.client.prepare_typed(sql, types);
        if !self.in_transaction {
            return preparing.await;
        }
        let undo = self.client.batch_execute("ROLLBACK TO plimsoll_types; RELEASE plimsoll_types");
        let (marked, prepared, undone) =
            join3(self.client.batch_execute("SAVEPOINT plimsoll_types"), preparing, undo).await;
        marked.and(undone).and(prepared)
    }

    /// Begins anew if the app's own SQL may have ended the transaction. Inside one, `BEGIN` does nothing.
    async fn stay_in_transaction(&self, sql: &str) -> Result<(), Error> {
        let mut words =
            tokens(sql, Dialect::Postgres).filter(|(token, _)| *token != Token::Blank).map(|(_, text)| text);
        let is_ending = |word: &str| ENDING_WORDS.iter().any(|ending| ending.eq_ignore_ascii_case(word));
        let mut previous = ";";
        if self.in_transaction && words.any(|word| std::mem::replace(&mut previous, word) == ";" && is_ending(word)) {
            self.command("BEGIN").await?;
        }
        Ok(())
    }

    /// Lets the server give each parameter the type that its place asks for, so that text binds against
    /// any column. Where the place says nothing, or would cut a number short, the value's own type is declared.
    async fn prepare(&self, sql: &str, sets: &[&[Value]]) -> Result<Statement, Error> {
        let values_at = |index: usize| sets.iter().filter_map(move |set| set.get(index));
        let own_type = |index| encode::own_type(&values_at(index).collect::<Vec<_>>());
        let mut declared = vec![Type::UNKNOWN; sets.first().map_or(0, |set| set.len())];
        loop {
            let attempt = self.try_prepare(sql, &declared).await;
            let needs_type = |index: usize| match &attempt {
                Ok(statement) => values_at(index).any(|value| encode::overflows(value, &statement.params()[index])),
                Err(error) => error.as_db_error().is_some_and(|error| is_undecided(error, index, &own_type(index))),
            };
            let open: Vec<_> =
                (0..declared.len()).filter(|&at| declared[at] == Type::UNKNOWN && needs_type(at)).collect();
            if open.is_empty() {
                return Ok(self.with_lost_types(sql, sets, declared, attempt.map_err(failure)?).await);
            }
            for index in open {
                declared[index] = own_type(index);
            }
        }
    }

    /// Declares the types that the server's guess would lose, such as a time's that it takes for a date.
    /// The guess stands where the statement needs it, as when a number is compared with a text column.
    async fn with_lost_types(
        &self,
        sql: &str,
        sets: &[&[Value]],
        mut declared: Vec<Type>,
        mut statement: Statement,
    ) -> Statement {
        for index in 0..declared.len() {
            let guess = &statement.params()[index];
            let values = || sets.iter().filter_map(|set| set.get(index)).filter(|value| !value.is_null());
            if values().next().is_none() || !values().all(|value| encode::loses_its_type(value, guess)) {
                continue;
            }
            let before = std::mem::replace(&mut declared[index], encode::own_type(&values().collect::<Vec<_>>()));
            match self.try_prepare(sql, &declared).await {
                Ok(typed) => statement = typed,
                Err(_) => declared[index] = before,
            }
        }
        statement
    }

    async fn read(&self, sql: &str, parameters: &[Value], intake: &Intake) -> Result<Reply, Error> {
        let statement = self.prepare(sql, &[parameters]).await?;
        // Once the statement has run, its change is committed although its result can't be read.
        if let Some(column) = statement.columns().iter().find(|column| !decode::is_readable(column.type_()))
            && Template::parse(sql, Dialect::Postgres).has_returning
        {
            let (name, type_name) = (column.name(), column.type_().name());
            let advice = "end the statement with RETURNING and the columns that you need";
            return Err(Fault::Execution.error(format_args!("can't return `{name}`, of type {type_name}; {advice}")));
        }
        let sets = [parameters];
        let parameters = encode::parameters(&sets, statement.params(), &self.zone)?;
        let mut stream = pin!(self.client.query_raw(&statement, parameters).await.map_err(failure)?);
        let mut rows = Rows::new(statement.columns().iter().map(|column| column.name()), intake);
        while !rows.is_abandoned()
            && let Some(row) = stream.try_next().await.map_err(failure)?
        {
            rows.push(decode::row(&row, &self.zone)?)?;
        }
        let results = if statement.columns().is_empty() { Vec::new() } else { vec![rows] };
        Ok(Reply { results, affected: stream.rows_affected().unwrap_or(0), inserted_id: None })
    }
}

#[async_trait]
impl Connection for Postgres {
    async fn query(&mut self, sql: &str, parameters: &[Value], intake: &Intake) -> Result<Reply, Error> {
        self.is_busy = true;
        let reply = self.read(sql, parameters, intake).await;
        self.is_busy = reply.as_ref().is_ok_and(|reply| reply.results.iter().any(Rows::is_abandoned));
        let reply = reply?;
        self.stay_in_transaction(sql).await?;
        Ok(reply)
    }

    async fn repeat(&mut self, sql: &str, insert: Option<&Insert>, sets: &[Vec<Value>]) -> Result<Written, Error> {
        self.is_busy = true;
        let written = self.write_all(sql, insert, sets).await;
        self.is_busy = written.as_ref().is_err_and(Error::is_outage);
        written
    }

    async fn stage_together(
        &mut self,
        sql: &str,
        insert: &Insert,
        sets: &[Vec<Value>],
    ) -> Result<Option<Vec<u64>>, Error> {
        self.is_busy = true;
        let counts = self.stage(sql, insert, sets).await;
        self.is_busy = counts.as_ref().is_err_and(Error::is_outage);
        if counts.is_err() {
            // Behind a pooler, the server may not be the one that prepared them.
            self.kept.clear();
        }
        counts
    }

    async fn control(&mut self, control: Control) -> Result<(), Error> {
        self.in_transaction = control.leaves_open();
        if control != Control::Commit {
            return self.command(control.sql()).await;
        }
        // Alone, the `COMMIT` of a transaction that an error has aborted rolls back and succeeds.
        self.command("SELECT 1; COMMIT").await.map_err(|error| match has_state(&error, ABORTED) {
            true => Fault::Execution.error(
                "PostgreSQL rolls back a transaction in which a statement failed, even if the error was handled",
            ),
            false => error,
        })
    }

    async fn script(&mut self, sql: &str) -> Result<Vec<u64>, Error> {
        let mut messages = pin!(self.client.simple_query_raw(sql).await.map_err(failure)?);
        let mut counts = Vec::new();
        while let Some(message) = messages.try_next().await.map_err(failure)? {
            if let SimpleQueryMessage::CommandComplete(count) = message {
                counts.push(count);
            }
        }
        self.stay_in_transaction(sql).await?;
        Ok(counts)
    }

    async fn describe(&mut self, name: &Name, watermark: Option<&Name>) -> Result<Option<Table>, Error> {
        catalog::describe(self, name, watermark).await
    }

    fn interruption(&self) -> BoxFuture<'static, ()> {
        let (token, tls) = (self.client.cancel_token(), self.tls.clone());
        Box::pin(async move { drop(token.cancel_query(tls).await) })
    }

    fn is_closed(&self) -> bool {
        self.client.is_closed()
    }
}

/// An idle connection says goodbye. A busy one is cut, since it would first wait for its answer.
impl Drop for Postgres {
    fn drop(&mut self) {
        if self.is_busy {
            self.socket_task.abort();
        }
    }
}

fn config(address: &Address) -> Config {
    let mut config = Config::new();
    for (host, port) in &address.hosts {
        config.host(host).port(*port);
    }
    if let Some(user) = &address.user {
        config.user(user);
    }
    if let Some(password) = &address.password {
        config.password(password);
    }
    if !address.database.is_empty() {
        config.dbname(&address.database);
    }
    if let Some(options) = &address.flags.server_options {
        config.options(options);
    }
    if address.flags.needs_primary {
        config.target_session_attrs(TargetSessionAttrs::ReadWrite);
    }
    config
        .application_name(address.flags.application_name.as_deref().unwrap_or("plimsoll"))
        .connect_timeout(address.connect_timeout.div_f64(address.hosts.len().max(1) as f64))
        .keepalives_idle(Duration::from_secs(60))
        .ssl_mode(match address.encryption {
            Encryption::Never => SslMode::Disable,
            Encryption::IfOffered => SslMode::Prefer,
            Encryption::Always => SslMode::Require,
        });
    config
}

/// Whether the server could not tell the type of this parameter.
fn is_undecided(error: &DbError, index: usize, own_type: &Type) -> bool {
    let named = || error.message().split('$').nth(1)?.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    match *error.code() {
        SqlState::INDETERMINATE_DATATYPE | SqlState::AMBIGUOUS_PARAMETER => {
            named().is_none_or(|n: usize| n == index + 1)
        }
        SqlState::AMBIGUOUS_FUNCTION => *own_type != Type::TEXT,
        SqlState::DATATYPE_MISMATCH => error.message().contains("unknown"),
        _ => false,
    }
}

fn refusal(error: tokio_postgres::Error) -> Error {
    let cause = root_cause(&error);
    match error.as_db_error() {
        Some(error) if error.code().code().starts_with("28") => Fault::InvalidCredentials.error(error.message()),
        Some(error) if *error.code() == SqlState::INVALID_CATALOG_NAME => Fault::InvalidDatabase.error(error.message()),
        Some(error) => Fault::Connectivity.error(error.message()),
        None if cause == "password missing" => Fault::InvalidCredentials.error("the server asks for a password"),
        None if error.to_string().contains("TLS") => Fault::CannotReach.error(format_args!("TLS failed: {cause}")),
        None => Fault::CannotReach.error(cause),
    }
}

fn failure(error: tokio_postgres::Error) -> Error {
    let Some(refused) = error.as_db_error() else {
        let is_io = std::error::Error::source(&error).is_some_and(|cause| cause.is::<std::io::Error>());
        let is_lost = error.is_closed() || (is_io && !error.to_string().contains("encoding"));
        return match is_lost {
            true => Fault::Connectivity.error(format_args!("the connection was lost: {}", root_cause(&error))),
            false => Fault::Execution.error(root_cause(&error)),
        };
    };
    let code = refused.code().code();
    // PgBouncer sends only the field that a server translates.
    let ends_session =
        matches!(refused.parsed_severity(), Some(Severity::Fatal | Severity::Panic)) || refused.severity() == "FATAL";
    let fault = match (code.get(..2).unwrap_or(code), code) {
        _ if ends_session => Fault::Connectivity,
        // A server that has become read-only is a standby now, and a new connection may find the primary.
        (_, "25006") => Fault::Connectivity,
        ("40" | "53" | "57" | "58", _) | (_, "55P03") => Fault::Passing,
        // The server can't reach another, as for a foreign table. A violation of the protocol is the statement's.
        ("08", _) if code != "08P01" => Fault::Passing,
        ("42", _) if code != "42501" => Fault::BadSyntax,
        _ => Fault::Execution,
    };
    let notes: String = refused.detail().into_iter().chain(refused.hint()).map(|note| format!(". {note}")).collect();
    fault.error(format_args!("{}{notes} (SQLSTATE {code})", refused.message()))
}
