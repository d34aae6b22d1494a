//! Bulk writes: many rows to a statement where that means the same, and otherwise a pipeline of single rows.

use std::time::{Duration, Instant};

use futures_util::future::join3;
use futures_util::stream::FuturesOrdered;
use futures_util::{StreamExt, TryStreamExt, stream};
use plimsoll_sdk::{Error, Value};
use tokio_postgres::Statement;
use tokio_postgres::types::{Kind, Type};

use super::{Postgres, arrays, catalog, encode, failure};
use crate::driver::bulk::{Written, each_count, rows_per_statement};
use crate::error::{has_state, is_refusal};
use crate::sql::{Conflict, Dialect, Insert};

/// How many single rows are on their way at once.
const PIPELINE: usize = 256;
/// Each statement is planned anew, which costs as much as dozens of rows.
const ROWS_IN_ARRAYS: usize = 1_000;
/// How long a table is taken to have gained no trigger or the like. The look costs as much as hundreds of rows.
const TRUST: Duration = Duration::from_secs(1);
const TIMED_OUT: &str = "57014";

const MARK: &str = "SAVEPOINT plimsoll_rows";
const MOVE_MARK: &str = "RELEASE plimsoll_rows; SAVEPOINT plimsoll_rows";
const UNDO: &str = "ROLLBACK TO plimsoll_rows";
const KEEP: &str = "RELEASE plimsoll_rows";

/// Whether the table and its partitions take a row alike, alone or among others; and the columns that foreign keys
/// point at. Triggers, rules, policies and users' functions can see other rows. Foreign keys and deferrable
/// constraints are checked at the statement's end, when a later row may have mended what one broke.
const TABLE: &str = "
    WITH tables AS (SELECT to_regclass($1)::oid AS id UNION SELECT relid::oid FROM pg_partition_tree(to_regclass($1))),
    formulas AS (
        SELECT tableoid, oid FROM pg_attrdef WHERE adrelid IN (TABLE tables)
        UNION ALL SELECT tableoid, oid FROM pg_constraint WHERE conrelid IN (TABLE tables) OR contypid <> 0
        UNION ALL SELECT tableoid, oid FROM pg_type WHERE typtype = 'd' AND typdefaultbin IS NOT NULL),
    targets AS (
        SELECT attname, attgenerated FROM pg_constraint
        JOIN pg_attribute ON attrelid = confrelid AND attnum = ANY (confkey) WHERE confrelid IN (TABLE tables))
    SELECT coalesce((SELECT bool_and(relkind IN ('r', 'p') AND NOT relhasrules AND NOT relrowsecurity)
                     FROM pg_class WHERE oid IN (TABLE tables)), false)
       AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid IN (TABLE tables) AND NOT tgisinternal)
       AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid IN (TABLE tables)
           AND (confrelid IN (TABLE tables) OR confrelid IN (SELECT pg_partition_ancestors(conrelid)::oid)
                OR (condeferrable AND contype <> 'f')))
       AND NOT EXISTS (SELECT FROM formulas f
           JOIN pg_depend ON classid = f.tableoid AND objid = f.oid AND refclassid = 'pg_proc'::regclass
           JOIN pg_proc p ON p.oid = refobjid JOIN pg_language l ON l.oid = prolang WHERE lanname NOT IN ('c', 'internal'))
       AND NOT EXISTS (SELECT FROM targets WHERE attgenerated <> ''),
       ARRAY(SELECT attname::text FROM targets)";

impl Postgres {
    pub(super) async fn write_all(
        &self,
        sql: &str,
        insert: Option<&Insert>,
        sets: &[Vec<Value>],
    ) -> Result<Written, Error> {
        let single = self.prepare(sql, &sets.iter().map(Vec::as_slice).collect::<Vec<_>>()).await?;
        self.command(MARK).await?;
        let written = self.write_marked(&single, insert, sets).await?;
        self.command(KEEP).await?;
        Ok(written)
    }

    async fn write_marked(
        &self,
        single: &Statement,
        insert: Option<&Insert>,
        sets: &[Vec<Value>],
    ) -> Result<Written, Error> {
        if let Some(insert) = insert {
            match self.combined(insert, single.params(), sets).await {
                Ok(Some(counts)) => return Ok(Written::combined(counts)),
                Ok(None) => {}
                Err(error) if error.is_outage() && !has_state(&error, TIMED_OUT) => return Err(error),
                // Behind a pooler, the server may not be the one that prepared them.
                Err(_) => self.kept.clear(),
            }
            self.command(UNDO).await?;
        }
        let run = |index: usize| self.execute(single, &sets[index..=index]);
        match stream::iter(0..sets.len()).map(run).buffered(PIPELINE).try_collect().await {
            Ok(counts) => Ok(Written { counts, ..Written::default() }),
            Err(error) if is_refusal(&error) => self.sift(single, sets).await,
            Err(error) => Err(error),
        }
    }

    /// Each set's count, or `None` if many-row statements are not to be trusted with these sets.
    async fn combined(&self, insert: &Insert, types: &[Type], sets: &[Vec<Value>]) -> Result<Option<Vec<u64>>, Error> {
        if self.takes_rows_alike(insert).await? { self.send_combined(insert, types, sets).await } else { Ok(None) }
    }

    pub(super) async fn takes_rows_alike(&self, insert: &Insert) -> Result<bool, Error> {
        let sql = insert.sql(1);
        if self.trusted.lock().as_ref().is_some_and(|(known, at)| *known == sql && at.elapsed() < TRUST) {
            return Ok(true);
        }
        let look_up = self.kept.statement(&self.client, TABLE.into(), &[Type::TEXT]).await?;
        let table = self.client.query_one(&look_up, &[&catalog::folded(&insert.table)]).await.map_err(failure)?;
        let targets: Vec<&str> = table.try_get(1).map_err(failure)?;
        let is_alike = table.try_get(0).map_err(failure)? && !targets.iter().any(|column| insert.may_update(column));
        *self.trusted.lock() = is_alike.then(|| (sql, Instant::now()));
        Ok(is_alike)
    }

    /// Each set's count, or `None` if the statements' totals don't tell it.
    pub(super) async fn send_combined(
        &self,
        insert: &Insert,
        types: &[Type],
        sets: &[Vec<Value>],
    ) -> Result<Option<Vec<u64>>, Error> {
        let on_arrays = cast_names(types).and_then(|names| insert.sql_on_arrays(&names));
        let rows = if on_arrays.is_some() { ROWS_IN_ARRAYS } else { rows_per_statement(insert.width()) };
        let groups: Vec<_> = sets.chunks(rows).collect();
        let totals = match on_arrays {
            Some(sql) => self.send_as_arrays(&sql, types, &groups).await?,
            None => self.send_as_lists(insert, types, &groups).await?,
        };
        let extremes = if insert.conflict == Conflict::Fails { [1, 1] } else { [0, 1] };
        let counts = totals.into_iter().zip(&groups).map(|(total, group)| each_count(total, group.len(), extremes));
        Ok(counts.collect::<Option<Vec<_>>>().map(|counts| counts.into_iter().flatten().collect()))
    }

    /// Each group's total. They are read in order, so that an error is the first, and not that the transaction failed.
    async fn send_as_arrays(&self, sql: &str, types: &[Type], groups: &[&[Vec<Value>]]) -> Result<Vec<u64>, Error> {
        let mut runs = FuturesOrdered::new();
        for group in groups {
            let (types, arrays) = arrays::of(group, types, &self.zone)?;
            let statement = self.kept.statement(&self.client, sql.into(), &types).await?;
            runs.push_back(async move { self.client.execute_raw(&statement, arrays).await.map_err(failure) });
        }
        runs.try_collect().await
    }

    /// The same, with a parameter for each value.
    async fn send_as_lists(
        &self,
        insert: &Insert,
        types: &[Type],
        groups: &[&[Vec<Value>]],
    ) -> Result<Vec<u64>, Error> {
        let mut statements: Vec<(Statement, &[Vec<Value>])> = Vec::new();
        for &group in groups {
            let statement = match statements.last() {
                Some((statement, last)) if last.len() == group.len() => statement.clone(),
                _ => {
                    // Each parameter has the type that it has in the statement of one row.
                    let types: Vec<_> = types.iter().cycle().take(types.len() * group.len()).cloned().collect();
                    self.kept.statement(&self.client, insert.sql(group.len()), &types).await?
                }
            };
            statements.push((statement, group));
        }
        let runs = statements.iter().map(|(statement, group)| self.execute(statement, group));
        FuturesOrdered::from_iter(runs).try_collect().await
    }

    /// Starts again, and goes on past each set that is refused.
    async fn sift(&self, single: &Statement, sets: &[Vec<Value>]) -> Result<Written, Error> {
        self.command(UNDO).await?;
        // After a refusal the mark can't be moved, so only that set is undone.
        let run = |index: usize| {
            join3(self.execute(single, &sets[index..=index]), self.command(MOVE_MARK), self.command(UNDO))
        };
        let (mut results, mut written) = (stream::iter(0..sets.len()).map(run).buffered(PIPELINE), Written::default());
        while let Some((result, moved, undone)) = results.next().await {
            written.note(result.and_then(|count| moved.map(|()| count)))?;
            undone?;
        }
        Ok(written)
    }

    /// Runs a statement on the parameters of all these sets. It is sent when it is first polled.
    async fn execute(&self, statement: &Statement, sets: &[Vec<Value>]) -> Result<u64, Error> {
        let parameters = encode::parameters(sets, statement.params(), &self.zone)?;
        self.client.execute_raw(statement, parameters).await.map_err(failure)
    }
}

/// The types as a cast names them. `None` with a domain, since a cast to it would cut short what is too long for it.
fn cast_names(types: &[Type]) -> Option<Vec<String>> {
    let name = |of: &Type| [of.schema(), of.name()].map(|part| Dialect::Postgres.quote(part)).join(".");
    types.iter().map(|of| (!matches!(of.kind(), Kind::Domain(_))).then(|| name(of))).collect()
}
