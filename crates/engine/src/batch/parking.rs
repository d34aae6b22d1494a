//! Records that fail or can't go on, and are kept for replay.

use plimsoll_sdk::Error;
use plimsoll_store::Parking;
use plimsoll_value::Text;

use super::instance::Instance;
use super::record::{ParkedRecord, Record, StepFailure};
use super::stage::END;
use super::worker::Worker;
use super::{Stopped, report};
use crate::flow::Failure;

impl Worker<'_> {
    /// Fails a record in its stage. At its first failure it is parked, as it was before that stage.
    pub fn fail(&mut self, record: &mut Record, failure: &Failure) -> Result<(), Stopped> {
        let (instance, stage) = (self.instance, record.state.stage);
        let failure = &failure.redacted_for(&record.state.payload, &instance.shared.app.secrets);
        let step = &instance.stage(stage).0.name;
        let is_news = {
            let mut book = instance.ledger.book();
            let count = book.notes.errors.entry((step.clone(), failure.error.error_type().into())).or_default();
            std::mem::replace(count, *count + 1) == 0
        };
        if is_news {
            report::log_first_failure(instance, step, record.number, failure);
        }
        let mut goes_on = true;
        if record.failures.is_empty() {
            goes_on = self.park(record, None, failure)?;
            self.report.counts.failed += 1;
        }
        let error = Error::new(failure.error.error_type(), failure.error.message());
        record.failures.push(StepFailure { step: step.clone(), error });
        record.state.stage = if goes_on { instance.job.stages.next_step(stage) } else { END };
        record.must_be_stored = true;
        Ok(())
    }

    /// Says whether it is parked as it is. One that can't be is parked as it was last stored.
    fn park(&mut self, record: &mut Record, path: Option<&[Text]>, failure: &Failure) -> Result<bool, Stopped> {
        let Instance { shared, job, context, stored, .. } = self.instance;
        let correlation_id = context.event.correlation_id.to_text();
        let encode = |record: &Record| {
            ParkedRecord::encode(&correlation_id, path.unwrap_or_else(|| job.stages.path(record.state.stage)), record)
        };
        let stage = path.map_or_else(|| Some(job.stages.name(record.state.stage)), <[Text]>::last);
        let step = stage.map(|stage| match &failure.step {
            Some(place) => format!("{place}, in the batch step {stage}"),
            None => format!("the batch step {stage}"),
        });
        let (item, is_as_it_is) = match encode(record) {
            Ok(item) => (item, true),
            Err(_) => {
                record.revert();
                (encode(record).map_err(|error| job.give_up(shared, error))?, false)
            }
        };
        let (error_type, message) = (failure.error.error_type().into(), failure.error.message().into());
        self.report.parked.push(Parking {
            origin: self.instance.owner().origin(record.number),
            label: Some(format!("record {} of {}", u64::from(record.number) + 1, stored.name)),
            identity: None,
            digest: None,
            item,
            content: None,
            failure: plimsoll_store::Failure { error_type, message, step, at: shared.clock.now() },
        });
        Ok(is_as_it_is)
    }

    /// Ends a record that has stages left. It is parked, unless it has failed and so is parked already.
    fn set_aside(&mut self, mut record: Record, path: Option<&[Text]>, why: &Failure) -> Result<(), Stopped> {
        if record.failures.is_empty() {
            self.park(&mut record, path, why)?;
            self.report.counts.not_run += 1;
        }
        self.report.left.push(record.home);
        Ok(())
    }

    /// Ends the records of an instance that too many failures have stopped.
    pub fn halt(&mut self, records: Vec<Record>) -> Result<(), Stopped> {
        let instance = self.instance;
        let why = Error::new("PLIMSOLL:NOT_RUN", "the job was stopped by `maxFailedRecords` before this step").into();
        for mut record in records {
            let stage = &mut record.state.stage;
            while *stage != END && !instance.stage(*stage).0.accept_policy.accepts(false) {
                *stage = instance.job.stages.next_step(*stage);
            }
            match *stage {
                END => self.moved.push(record),
                _ => self.set_aside(record, None, &why)?,
            }
        }
        Ok(())
    }

    /// Parks records that were stored when the job had other steps.
    pub async fn strand(mut self, path: &[Text], records: Vec<Record>) -> Result<(), Stopped> {
        let message = format!("the job's steps have changed: this record had come by way of {}", path.join(", "));
        let why = Error::new("PLIMSOLL:JOB_CHANGED", message).into();
        records.into_iter().try_for_each(|record| self.set_aside(record, Some(path), &why))?;
        self.report().await
    }
}
