//! Taking some records through one stage, and reporting what became of them.

use std::collections::VecDeque;

use plimsoll_model::BatchStep;
use plimsoll_sdk::Error;

use super::Stopped;
use super::attempts::{Attempts, Work};
use super::instance::Instance;
use super::ledger::Report;
use super::record::{BlockWriter, Record};
use super::stage::END;
use crate::flow::{Event, Failure, Run};

pub(super) struct Worker<'a> {
    pub instance: &'a Instance,
    /// Records that reach this stage or a later one wait in the store.
    barrier: u32,
    pub report: Report,
    /// The records that have passed the stage since the last report.
    pub moved: Vec<Record>,
    passed: Passed,
}

/// What a worker hands back.
#[derive(Default)]
pub(super) struct Passed {
    /// The records that have further stages to pass.
    pub records: Vec<Record>,
    /// Whether it left writes in a buffer, which a crash would repeat.
    pub wrote_locally: bool,
}

impl<'a> Worker<'a> {
    pub fn new(instance: &'a Instance, barrier: u32) -> Self {
        Self { instance, barrier, report: Report::default(), moved: Vec::new(), passed: Passed::default() }
    }

    /// At a stop, what is done is still reported.
    pub async fn run(mut self, stage: u32, records: Vec<Record>) -> Result<Passed, Stopped> {
        let result = match self.instance.stage(stage) {
            (_, Some(aggregator)) => self.aggregate(stage, aggregator, records).await,
            (_, None) if self.instance.is_halted() => self.halt(records),
            (step, None) => self.step(step, records).await,
        };
        self.report().await?;
        result.map(|()| self.passed)
    }

    async fn step(&mut self, step: &'a BatchStep, records: Vec<Record>) -> Result<(), Stopped> {
        let instance = self.instance;
        let share = instance.job.doubt.per_worker;
        self.moved.reserve(records.len());
        for mut record in records {
            let (stages, stage) = (&instance.job.stages, record.state.stage);
            if !step.accept_policy.accepts(!record.failures.is_empty()) {
                record.state.stage = stages.next_step(stage);
            } else if step.steps.is_empty() && step.accept_expression.is_none() {
                record.state.stage = stages.next(stage);
            } else {
                self.run_record(step, &mut record).await?;
            }
            self.moved.push(record);
            let may_halt = self.report.counts.failed > 0 && instance.failure_limit().is_some();
            if self.report.had_remote_effect || self.report.effects >= share || may_halt {
                self.report().await?;
            }
        }
        Ok(())
    }

    async fn run_record(&mut self, step: &'a BatchStep, record: &mut Record) -> Result<(), Stopped> {
        let (instance, stage) = (self.instance, record.state.stage);
        let Instance { job, context, .. } = instance;
        let mut attempts = Attempts::begin(instance, Work::on(record)).await?;
        let (result, mut event) = loop {
            tokio::task::consume_budget().await;
            if job.stop.is_cancelled() {
                return Err(Stopped);
            }
            let mut run = attempts.run(Some(record.failures.clone()));
            let mut event = record.to_event(&context.event);
            let result = run_if_accepted(&mut run, step, &mut event).await;
            if run.is_mule_3() {
                event = event.into_record(&context.event);
            }
            record.must_be_stored |= self.report.absorb(&mut run, result.is_err());
            match result {
                Err(outage) if outage.error.is_outage() => {
                    self.report().await?;
                    Box::pin(attempts.hold(&outage)).await?;
                }
                result => break (result, event),
            }
        };
        attempts.end(result.is_err(), &mut self.report).await?;
        self.report.effects += usize::from(record.must_be_stored);
        match result {
            Ok(false) => record.state.stage = job.stages.next_step(stage),
            Ok(true) => {
                record.update(event, &context.event);
                record.state.stage = job.stages.next(stage);
            }
            Err(failure) => {
                event.message.payload = record.state.payload.clone();
                self.fail(record, &failure)?;
                record.update(event, &context.event);
            }
        }
        Ok(())
    }

    /// Tells the ledger what has moved, and waits for its commit if that is needed.
    pub async fn report(&mut self) -> Result<(), Stopped> {
        let (mut moved, barrier) = (std::mem::take(&mut self.moved), self.barrier);
        // Records are large and mostly go the same way, so they stay in place.
        moved.retain(|record| {
            if record.state.stage == END {
                self.end(record);
            }
            record.state.stage != END
        });
        let mut to_store: Vec<_> = moved.extract_if(.., |it| it.must_be_stored || it.state.stage >= barrier).collect();
        self.passed.records.append(&mut moved);
        to_store.sort_by_key(|record| record.state.stage);
        self.store(to_store)?;
        self.passed.wrote_locally |= !self.report.receipts.is_empty();
        let ledger = &self.instance.ledger;
        match ledger.enter(std::mem::take(&mut self.report)) {
            Some(commit) => ledger.wait_for(commit).await,
            None => Ok(()),
        }
    }

    fn end(&mut self, record: &Record) {
        self.report.left.push(record.home);
        if record.failures.is_empty() {
            self.report.counts.successful += 1;
            self.report.replayed.extend(self.instance.stored.replay_of.map(|owner| owner.origin(record.number)));
        }
    }

    /// Gives records new homes, at the stages that they have reached.
    fn store(&mut self, records: Vec<Record>) -> Result<(), Stopped> {
        let mut records = VecDeque::from(records);
        // After an error the block is written again, up to the record at fault.
        let mut most = usize::MAX;
        while let Some(stage) = records.front().map(|record| record.state.stage) {
            let mut block = BlockWriter::new(self.instance.job.stages.path(stage));
            let mut alike = records.iter().take(most).take_while(|record| record.state.stage == stage);
            let mut result = Ok(());
            while let Some(record) = alike.next().filter(|_| result.is_ok() && !block.is_full()) {
                result = block.push(record);
            }
            let length = block.len();
            most = usize::MAX;
            match result {
                Err(_) if length > 1 => most = length as usize - 1,
                Err(error) => records.pop_front().into_iter().try_for_each(|it| self.fail_to_store(it, &error))?,
                Ok(()) => {
                    let ((key, bytes), stays) = (block.finish(), stage < self.barrier);
                    self.report.added.push((key, bytes, if stays { length } else { 0 }));
                    for (mut record, index) in records.drain(..length as usize).zip(0..) {
                        self.report.left.push(std::mem::replace(&mut record.home, (key, index)));
                        (record.stored_state, record.must_be_stored) = (None, false);
                        self.passed.records.extend(stays.then_some(record));
                    }
                }
            }
        }
        Ok(())
    }

    fn fail_to_store(&mut self, mut record: Record, error: &plimsoll_value::stored::Error) -> Result<(), Stopped> {
        let message = format!("the payload or a variable can't be kept for the next step: {error}");
        record.revert();
        self.fail(&mut record, &Error::new("MULE:EXPRESSION", message).into())?;
        self.end(&record);
        Ok(())
    }
}

/// Says whether the step accepted the record.
async fn run_if_accepted<'a>(run: &mut Run<'a>, step: &'a BatchStep, event: &mut Event) -> Result<bool, Failure> {
    if let Some(condition) = &step.accept_expression
        && !run.evaluate_condition(condition, event)?
    {
        return Ok(false);
    }
    let result = run.execute_steps(&step.steps, event).await;
    // A record that a filter stops is as one that the step did not accept.
    run.finish(result).await.map(|()| !event.is_stopped)
}
