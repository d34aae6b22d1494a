//! Nodes and leases, timed by the database's clock.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use bytes::Bytes;

use super::PostgresStore;
use crate::sql::{Access, Backend, Db, Lock, as_job, params, shares};
use crate::*;

/// How long one beat goes on removing dead nodes.
const REMOVING: Duration = Duration::from_millis(500);

fn expiry() -> String {
    format!("clock_timestamp() + interval '{} ms'", NODE_LIFETIME.as_millis())
}

impl PostgresStore {
    async fn on_beat_line<T: Send + 'static>(
        &self,
        access: Access,
        job: impl FnOnce(&dyn Db) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        as_job(job, move |job| self.run_in(&self.app.beats, access, job)).await
    }

    fn under(&self, term: Term, is_share: bool) -> Arc<dyn Store> {
        Arc::new(Self { app: self.app.clone(), lease: Some(term), is_share })
    }
}

/// Single statements go without a transaction, so that a node which freezes holds no lock for them.
#[async_trait]
impl Cluster for PostgresStore {
    async fn join(&self, name: &str) -> Result<NodeId> {
        let (sql, name) =
            (format!("INSERT INTO @nodes (name, expires_at) VALUES (?, {}) RETURNING id", expiry()), name.to_owned());
        let id = self.on_beat_line(Access::Read, move |db| db.insert(&sql, &params![&name])).await?;
        self.app.node.store(id, Ordering::Relaxed);
        Ok(NodeId(id))
    }

    async fn beat(&self, node: NodeId, wants: i64) -> Result<Option<View>> {
        const DEAD: &str = "expires_at <= clock_timestamp()";
        // Any one dead node, so that one which can't be removed does not keep the others.
        let sql = format!(
            "UPDATE @nodes SET expires_at = {}, wants = ? WHERE id = ? AND NOT {DEAD} RETURNING (SELECT coalesce((array_agg(id ORDER BY random()))[1], 0) FROM @nodes WHERE {DEAD})",
            expiry()
        );
        let Some(mut dead) =
            self.on_beat_line(Access::Read, move |db| db.value::<i64>(&sql, &params![wants, node.0])).await?
        else {
            return Ok(None);
        };
        // If it fails, the next beat of any node tries again.
        let until = Instant::now() + REMOVING;
        while dead > 0 && self.leave(NodeId(dead)).await.is_ok() && Instant::now() < until {
            let sql = format!("SELECT id FROM @nodes WHERE {DEAD} ORDER BY random() LIMIT 1");
            dead = self.on_beat_line(Access::Read, move |db| db.value(&sql, &[])).await?.unwrap_or(0);
        }
        let view = move |db: &dyn Db| {
            let sql = format!("SELECT id FROM @nodes WHERE wants = ? AND id <> ? AND NOT {DEAD}");
            let peers = db.rows(&sql, &params![wants, node.0], |row| row.get(0).map(NodeId))?;
            let leases = db.rows("SELECT name, node, term FROM @leases", &[], |row| {
                Ok(Lease { name: row.get(0)?, node: NodeId(row.get(1)?), term: Term(row.get(2)?) })
            })?;
            Ok(Some(View { peers, leases }))
        };
        self.on_beat_line(Access::Read, view).await
    }

    async fn leave(&self, node: NodeId) -> Result<()> {
        let name = self.app.names.of_node(node.0);
        let remove = move |db: &dyn Db| {
            // A write that it has begun would keep its lease for as long as it is frozen.
            let sql = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = ?
                       AND datname = current_database() AND pg_has_role(usesysid, 'MEMBER') AND pid <> pg_backend_pid()";
            db.execute(sql, &params![&name])?;
            db.execute("SET LOCAL lock_timeout = '300ms'", &[])?;
            db.execute("DELETE FROM @nodes WHERE id = ?", &params![node.0]).map(drop)
        };
        self.on_beat_line(Access::Write(Lock::Nothing), remove).await
    }

    async fn acquire(&self, node: NodeId, name: &str) -> Result<Option<Term>> {
        let (sql, name) =
            ("INSERT INTO @leases (name, node) VALUES (?, ?) ON CONFLICT DO NOTHING RETURNING term", name.to_owned());
        self.transact(Access::Read, move |db| Ok(db.value(sql, &params![&name, node.0])?.map(Term))).await
    }

    async fn release(&self, terms: Vec<Term>) -> Result<()> {
        let sql = "DELETE FROM @leases WHERE term = (SELECT term FROM @leases WHERE term = ? FOR UPDATE SKIP LOCKED)";
        self.on_beat_line(Access::Read, move |db| {
            terms.iter().try_for_each(|term| db.execute(sql, &params![term.0]).map(drop))
        })
        .await
    }

    fn fenced(&self, term: Term) -> Arc<dyn Store> {
        self.under(term, false)
    }

    async fn offer(&self, instance: InstanceId, shape: Shape) -> Result<Option<Vec<Bytes>>> {
        self.transact(Access::Write(Lock::Instance(instance)), move |db| shares::offer(db, instance, shape)).await
    }

    async fn take_share(&self, node: NodeId, lease: &str, job: SourceId, shape: Shape) -> Result<Option<Share>> {
        let Some(instance) = self.transact(Access::Read, move |db| shares::vacancy(db, node, job, shape)).await? else {
            return Ok(None);
        };
        let (lease, access) = (lease.to_owned(), Access::Write(Lock::Instance(instance)));
        let begun = self.transact(access, move |db| shares::begin(db, node, &lease, instance, shape)).await?;
        Ok(begun.map(|(term, instance)| Share { term, instance, store: self.under(term, true) }))
    }
}
