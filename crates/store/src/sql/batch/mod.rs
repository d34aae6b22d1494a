//! Batch jobs.

mod instances;
mod records;
pub(crate) mod shares;

use async_trait::async_trait;
use bytes::Bytes;
use jiff::Timestamp;

use super::Access::*;
use super::{Backend, Db, Lock, params, parked};
use crate::*;

#[async_trait]
impl<B: Backend> BatchStore for B {
    async fn jobs(&self) -> Result<Vec<Job>> {
        self.transact(Read, jobs).await
    }

    async fn add_job(&self, name: &str) -> Result<Job> {
        let name = name.to_owned();
        self.transact(Write(Lock::App), move |db| add_job(db, name)).await
    }

    async fn move_job(&self, from: SourceId, to: SourceId) -> Result<()> {
        self.transact(Write(Lock::App), move |db| move_job(db, from, to)).await
    }

    async fn begin_load(&self, instance: NewInstance, limit: u32) -> Result<Option<InstanceId>> {
        self.transact(Write(Lock::App), move |db| instances::begin(db, &instance, limit)).await
    }

    async fn load(&self, instance: InstanceId, load: Load) -> Result<()> {
        self.transact(Write(Lock::Instance(instance)), move |db| records::load(db, instance, &load)).await
    }

    async fn seal(&self, instance: InstanceId, seal: Seal) -> Result<Sealed> {
        self.transact(Write(Lock::App), move |db| instances::seal(db, instance, &seal)).await
    }

    async fn drop_loads(&self, instance: Option<InstanceId>) -> Result<u64> {
        self.transact(Write(Lock::Nothing), move |db| instances::drop_loads(db, instance)).await
    }

    async fn instance(&self, instance: InstanceId) -> Result<Instance> {
        self.transact(Read, move |db| instances::one(db, instance)).await
    }

    async fn running_instances(&self, job: SourceId) -> Result<Vec<Instance>> {
        self.transact(Read, move |db| instances::running(db, job)).await
    }

    async fn ended_instances(&self, job: SourceId, limit: u32) -> Result<Vec<Instance>> {
        self.transact(Read, move |db| instances::ended(db, job, limit)).await
    }

    async fn context(&self, instance: InstanceId, piece: u32) -> Result<Option<Bytes>> {
        self.transact(Read, move |db| records::context(db, instance, piece)).await
    }

    async fn next_records(&self, instance: InstanceId, from: BlockKey) -> Result<Option<RecordBlock>> {
        let access = if self.is_share() { Write(Lock::Instance(instance)) } else { Read };
        self.transact(access, move |db| records::next(db, instance, from)).await
    }

    async fn advance(&self, instance: InstanceId, advance: Advance) -> Result<()> {
        self.transact(Write(Lock::Instance(instance)), move |db| records::advance(db, instance, &advance)).await
    }

    async fn end_instance(&self, instance: InstanceId, at: Timestamp, forget_before: Timestamp) -> Result<()> {
        self.transact(Write(Lock::Instance(instance)), move |db| instances::end(db, instance, at, forget_before)).await
    }

    async fn queued_records(&self, job: SourceId, limit: u32) -> Result<Vec<Parked>> {
        self.transact(Read, move |db| parked::queued_records(db, job, limit)).await
    }

    async fn records_with_journals(&self, instance: InstanceId) -> Result<Vec<u32>> {
        let sql = "SELECT DISTINCT item FROM @journals WHERE block = ? ORDER BY item";
        self.transact(Read, move |db| db.column(sql, &params![instance.origin(0).block.0])).await
    }

    async fn notes_with_replays(&self, instance: InstanceId) -> Result<Vec<Bytes>> {
        let sql = "SELECT notes FROM @batch_instances WHERE id = ?1 OR replay_of = ?1";
        self.transact(Read, move |db| db.column(sql, &params![instance.0])).await
    }
}

fn jobs(db: &dyn Db) -> Result<Vec<Job>> {
    let sql = "SELECT id, job FROM @sources WHERE job IS NOT NULL ORDER BY job";
    db.rows(sql, &[], |row| Ok(Job { id: SourceId(row.get(0)?), name: row.get(1)? }))
}

fn add_job(db: &dyn Db, name: String) -> Result<Job> {
    if let Some(job) = jobs(db)?.into_iter().find(|job| job.name == name) {
        return Ok(job);
    }
    // XML can't hold this character, so no flow has the name.
    let flow = format!("\u{1}{name}");
    let id = db.insert(
        "INSERT INTO @sources (flow, fingerprint, job) VALUES (?, '', ?) RETURNING id",
        &params![&flow, &name],
    )?;
    Ok(Job { id: SourceId(id), name })
}

fn move_job(db: &dyn Db, from: SourceId, to: SourceId) -> Result<()> {
    let both = params![to.0, from.0];
    db.execute("UPDATE @batch_instances SET job = ? WHERE job = ?", &both)?;
    db.execute("UPDATE @parked SET source = ? WHERE source = ?", &both)?;
    db.execute("UPDATE @journals SET source = ? WHERE source = ?", &both)?;
    let sql = "UPDATE @edits SET subject = (SELECT job FROM @sources WHERE id = ?)
               WHERE subject = (SELECT job FROM @sources WHERE id = ?) AND partition IS NULL";
    db.execute(sql, &both)?;
    db.execute("DELETE FROM @sources WHERE id <> ? AND id = ?", &both).map(drop)
}
