use jiff::Timestamp;

use crate::sql::{Db, Row, params};
use crate::{Bulletin, PROCESS_LIFETIME, Process, Report, Result, Runs, Totals};

const MOST_RUNS: u32 = 200_000;

pub(super) fn store(db: &dyn Db, Bulletin { process, is_last, reports, runs }: &Bulletin) -> Result<()> {
    let sql = "INSERT INTO @reports AS it VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
               ON CONFLICT (flow) DO UPDATE SET process = excluded.process,
                   last_attempt = coalesce(excluded.last_attempt, it.last_attempt),
                   last_success = coalesce(excluded.last_success, it.last_success),
                   last_found = coalesce(excluded.last_found, it.last_found),
                   last_end = coalesce(excluded.last_end, it.last_end),
                   next_run = excluded.next_run, busy_since = excluded.busy_since, held = excluded.held,
                   error = CASE WHEN excluded.runs + excluded.done + excluded.parked > 0
                                THEN excluded.error ELSE it.error END,
                   runs = it.runs + excluded.runs, failed_runs = it.failed_runs + excluded.failed_runs,
                   empty_polls = it.empty_polls + excluded.empty_polls,
                   merged_ticks = it.merged_ticks + excluded.merged_ticks, polled = it.polled + excluded.polled,
                   done = it.done + excluded.done, parked = it.parked + excluded.parked";
    // In one order, so that two nodes can't wait for each other's rows.
    let mut reports: Vec<_> = reports.iter().collect();
    reports.sort_by_key(|(flow, _)| flow);
    let rows = reports.into_iter().map(|(flow, it)| {
        let Report { last_attempt, last_success, last_found, last_end, next_run, busy_since, .. } = *it;
        let Totals { runs, failed_runs, empty_polls, merged_ticks, polled, done, parked } = it.totals;
        let (by, error, held) = (&process.name, it.error.as_deref(), it.held.as_deref());
        params![
            flow,
            by,
            last_attempt,
            last_success,
            last_found,
            last_end,
            next_run,
            busy_since,
            error,
            held,
            runs,
            failed_runs,
            empty_polls,
            merged_ticks,
            polled,
            done,
            parked
        ]
    });
    db.execute_each(sql, rows)?;
    let sql = "INSERT INTO @runs VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (flow, started_at) DO UPDATE
               SET ended_at = excluded.ended_at, kind = excluded.kind, count = excluded.count, items = excluded.items,
                   error = excluded.error";
    let rows = runs
        .iter()
        .map(|it| params![&it.flow, it.started_at, it.ended_at, &it.kind, it.count, it.items, it.error.as_deref()]);
    db.execute_each(sql, rows)?;
    // A state file has one process at a time, so any other has died.
    match db.node() {
        Some(_) => db.execute("DELETE FROM @processes WHERE name = ?", &params![&process.name])?,
        None => db.execute("DELETE FROM @processes", &[])?,
    };
    if !is_last {
        let sql = "INSERT INTO @processes VALUES (?, ?, ?) ON CONFLICT DO NOTHING";
        db.execute(sql, &params![&process.name, process.started_at, process.seen_at])?;
    }
    Ok(())
}

pub(super) fn all(db: &dyn Db) -> Result<Vec<(String, String, Report)>> {
    let sql =
        "SELECT flow, process, last_attempt, last_success, last_found, last_end, next_run, busy_since, error, held,
                      runs, failed_runs, empty_polls, merged_ticks, polled, done, parked FROM @reports ORDER BY flow";
    db.rows(sql, &[], |row| {
        let report = Report {
            last_attempt: row.optional(2)?,
            last_success: row.optional(3)?,
            last_found: row.optional(4)?,
            last_end: row.optional(5)?,
            next_run: row.optional(6)?,
            busy_since: row.optional(7)?,
            error: row.optional(8)?,
            held: row.optional(9)?,
            totals: Totals {
                runs: row.get(10)?,
                failed_runs: row.get(11)?,
                empty_polls: row.get(12)?,
                merged_ticks: row.get(13)?,
                polled: row.get(14)?,
                done: row.get(15)?,
                parked: row.get(16)?,
            },
        };
        Ok((row.get(0)?, row.get(1)?, report))
    })
}

type Leases = Vec<(String, i64)>;

pub(super) fn processes(db: &dyn Db, now: Timestamp) -> Result<Vec<(Process, Leases)>> {
    const SELECT: &str = "SELECT name, started_at, seen_at FROM @processes";
    const LIVE: &str = "FROM @nodes WHERE expires_at > clock_timestamp()";
    let read = |row: &dyn Row| {
        Ok((Process { name: row.get(0)?, started_at: row.get(1)?, seen_at: row.get(2)? }, Leases::new()))
    };
    if db.node().is_none() {
        let since = now.checked_sub(PROCESS_LIFETIME).unwrap_or(now);
        return db.rows(&format!("{SELECT} WHERE seen_at > ?"), &params![since], read);
    }
    let mut processes = db.rows(&format!("{SELECT} WHERE name IN (SELECT name {LIVE}) ORDER BY name"), &[], read)?;
    for (process, leases) in &mut processes {
        let sql = format!("SELECT name, term FROM @leases WHERE node IN (SELECT id {LIVE} AND name = ?) ORDER BY term");
        *leases = db.rows(&sql, &params![&process.name], |row| Ok((row.get(0)?, row.get(1)?)))?;
    }
    Ok(processes)
}

pub(super) fn runs(db: &dyn Db, flow: Option<&str>, before: Timestamp, limit: u32) -> Result<Vec<Runs>> {
    let of_flow = if flow.is_some() { "flow = ?" } else { "? IS NULL" };
    let sql = format!(
        "SELECT flow, kind, started_at, ended_at, count, items, error FROM @runs
         WHERE {of_flow} AND started_at < ? ORDER BY started_at DESC LIMIT ?"
    );
    db.rows(&sql, &params![flow, before, limit], |row| {
        Ok(Runs {
            flow: row.get(0)?,
            kind: row.get(1)?,
            started_at: row.get(2)?,
            ended_at: row.get(3)?,
            count: row.get(4)?,
            items: row.get(5)?,
            error: row.optional(6)?,
        })
    })
}

pub(super) fn forget(db: &dyn Db, before: Timestamp) -> Result<()> {
    db.execute("DELETE FROM @runs WHERE started_at < ?1 AND ended_at < ?1", &params![before])?;
    let sql = "DELETE FROM @runs
               WHERE started_at <= (SELECT started_at FROM @runs ORDER BY started_at DESC LIMIT 1 OFFSET ?)";
    db.execute(sql, &params![MOST_RUNS])?;
    if db.node().is_some() {
        db.execute("DELETE FROM @processes WHERE name NOT IN (SELECT name FROM @nodes)", &[])?;
    }
    Ok(())
}
