//! Aggregators: steps that run for a group of records at once.

use std::ops::Range;
use std::sync::Arc;

use plimsoll_formats::Format;
use plimsoll_model::{Aggregator, StepKind};
use plimsoll_sdk::{Error, Message, Payload, Value};
use plimsoll_store::BlockKey;
use plimsoll_value::{Body, RecordSpool};

use super::attempts::Work;
use super::instance::{Instance, Outcome};
use super::ledger::Report;
use super::notes::Streamed;
use super::record::Record;
use super::worker::Worker;
use super::{Stopped, rerun};
use crate::flow::{Event, Failure, Group, redacted};

/// How many of a streaming aggregator's records a worker takes, once that has run.
const STREAMED_GROUP: usize = 1_000;

pub(super) fn group_size(aggregator: &Aggregator) -> usize {
    aggregator.size.unwrap_or(STREAMED_GROUP)
}

impl Worker<'_> {
    pub async fn aggregate(
        &mut self,
        stage: u32,
        aggregator: &Aggregator,
        records: Vec<Record>,
    ) -> Result<(), Stopped> {
        let instance = self.instance;
        let streamed = instance.ledger.book().notes.streamed.get(instance.job.stages.name(stage)).cloned();
        match streamed {
            Some(Streamed::Passed) => self.settle(records, &Ok(()), false),
            Some(Streamed::Partly(refused)) => {
                self.settle_each(records, |_, record| refused.get(&record.number), false)
            }
            Some(Streamed::Failed(failure)) => self.settle(records, &Err(failure), false),
            _ if instance.is_halted() => self.halt(records),
            _ => self.run_groups(stage, aggregator, records).await,
        }
    }

    /// Runs a group. If a bulk write of a row for each record refuses some, and nothing was changed, the
    /// group's parts run in order, until each bad record has failed alone.
    async fn run_groups(&mut self, stage: u32, aggregator: &Aggregator, records: Vec<Record>) -> Result<(), Stopped> {
        let instance = self.instance;
        let (mut groups, mut is_whole) = (vec![records], true);
        while let Some(records) = groups.pop() {
            if instance.job.stop.is_cancelled() {
                return Err(Stopped);
            }
            let (mut group, mut elements) = (Vec::with_capacity(records.len()), Vec::with_capacity(records.len()));
            for record in records {
                match element(&record.state.payload, aggregator) {
                    Ok(element) => {
                        elements.push(element);
                        group.push(record);
                    }
                    Err(error) => self.settle(vec![record], &Err(error.into()), false)?,
                }
            }
            if group.is_empty() {
                continue;
            }
            let work = group.iter().fold(Work::on_no_records(stage), Work::and);
            let mut event = event_with(instance, Value::Array(elements.into()).into());
            let inherited = &instance.context.event;
            let records = || Group::of(group.iter().map(|record| record.to_event(inherited)));
            let exposed = match instance.shared.app.reads_records.then(records).transpose() {
                Ok(exposed) => exposed.inspect(|exposed| exposed.expose(&mut event)),
                Err(error) => {
                    self.settle(group, &Err(error.into()), false)?;
                    continue;
                }
            };
            let Outcome { result, had_effect, refusals } =
                instance.run_patiently(&aggregator.steps, &event, work, &mut self.report).await?;
            if let Some(exposed) = exposed.filter(|_| result.is_ok()) {
                for (place, record) in group.iter_mut().enumerate() {
                    let mut event = record.to_event(inherited);
                    exposed.apply(place, &mut event);
                    record.update(event, inherited);
                }
            }
            let suspects = result.as_ref().err().map_or(&[][..], |failure| suspects(failure, group.len()));
            if !suspects.is_empty() && !had_effect && group.len() > 1 {
                let parts = parts(group.len(), suspects, std::mem::take(&mut is_whole));
                groups.extend(parts.iter().rev().map(|part| group.split_off(part.start)));
                continue;
            }
            let has_bytes = || group.iter().any(|record| is_given_as_bytes(&record.state.payload, aggregator));
            let result = result.map_err(|failure| if has_bytes() { with_advice(failure) } else { failure });
            self.report.effects += if had_effect { group.len() } else { 0 };
            match result.and_then(|()| Ok(refusals.of_group(group.len())?)) {
                Ok(refused) if refused.is_empty() => self.settle(group, &Ok(()), had_effect)?,
                Ok(refused) => self.settle_each(group, |place, _| refused.get(&place), had_effect)?,
                Err(failure) => self.settle(group, &Err(failure), had_effect)?,
            }
            self.report().await?;
        }
        Ok(())
    }

    /// Settles a group that has run through, failing the records whose rows were refused.
    fn settle_each<'e>(
        &mut self,
        records: Vec<Record>,
        refusal: impl Fn(usize, &Record) -> Option<&'e Error>,
        had_effect: bool,
    ) -> Result<(), Stopped> {
        let mut passed = Vec::with_capacity(records.len());
        for (place, record) in records.into_iter().enumerate() {
            match refusal(place, &record) {
                Some(error) => self.settle(vec![record], &Err(error.clone().into()), had_effect)?,
                None => passed.push(record),
            }
        }
        self.settle(passed, &Ok(()), had_effect)
    }

    fn settle(&mut self, records: Vec<Record>, result: &Result<(), Failure>, had_effect: bool) -> Result<(), Stopped> {
        self.moved.reserve(records.len());
        for mut record in records {
            record.must_be_stored |= had_effect;
            match result {
                Ok(()) => record.state.stage = self.instance.job.stages.next(record.state.stage),
                Err(failure) => self.fail(&mut record, failure)?,
            }
            self.moved.push(record);
        }
        Ok(())
    }
}

/// Runs a streaming aggregator on all the records that are stored for it, and notes how it went.
pub(super) async fn stream(instance: &Instance, stage: u32, aggregator: &Aggregator) -> Result<(), Stopped> {
    let Instance { shared, job, ledger, .. } = instance;
    let name = job.stages.name(stage);
    if instance.is_halted() || ledger.book().notes.streamed.contains_key(name) {
        return Ok(());
    }
    let (mut spool, mut from) = (RecordSpool::new(), BlockKey { stage, first: 0 });
    let (mut work, mut numbers, mut has_bytes, mut unreadable) = (Work::on_no_records(stage), Vec::new(), false, None);
    while let Some((key, block)) = instance.read_block(from).await?.filter(|(key, _)| key.stage == stage) {
        if job.stop.is_cancelled() {
            return Err(Stopped);
        }
        from.first = key.first.saturating_add(1);
        for record in block.records.iter().filter(|_| block.path == job.stages.path(stage)) {
            has_bytes |= is_given_as_bytes(&record.state.payload, aggregator);
            work = work.and(record);
            numbers.push(record.number);
            match element(&record.state.payload, aggregator) {
                Ok(element) => spool.push(element).map_err(|error| job.give_up(shared, error))?,
                Err(error) => unreadable = Some(error),
            }
        }
    }
    let (records, mut report) = (spool.finish(), Report::default());
    let Outcome { result, had_effect, refusals } = match unreadable {
        Some(error) => Outcome::unrun(error.into()),
        None if records.is_empty() => return Ok(()),
        None => match rerun::refusal(instance, stage, aggregator).await? {
            Some(refusal) => Outcome::unrun(refusal),
            None => {
                instance
                    .run_patiently(
                        &aggregator.steps,
                        &event_with(instance, Payload::records(records)),
                        work,
                        &mut report,
                    )
                    .await?
            }
        },
    };
    let secrets = &shared.app.secrets;
    let streamed = match result.and_then(|()| Ok(refusals.of_group(numbers.len())?)) {
        Ok(refused) if refused.is_empty() => Streamed::Passed,
        Ok(refused) => Streamed::Partly(Arc::new(
            refused.into_iter().map(|(at, it)| (numbers[at], redacted(&it, secrets))).collect(),
        )),
        Err(failure) if !suspects(&failure, numbers.len()).is_empty() && !had_effect && is_one_write(aggregator) => {
            Streamed::InGroups
        }
        Err(failure) => Streamed::Failed(if has_bytes { with_advice(failure) } else { failure }.redacted(secrets)),
    };
    ledger.enter_streamed(report, name.clone(), streamed);
    ledger.flush().await
}

fn event_with(instance: &Instance, records: Payload) -> Event {
    Event { message: Message::new(records), ..instance.context.event.clone() }
}

/// The rows that a bulk write refused, if it had one for each record. Other rows may be sums of records,
/// which each part of the group would write anew.
fn suspects(failure: &Failure, records: usize) -> &[usize] {
    if failure.error.row_count() == records { failure.error.rejected_rows() } else { &[] }
}

/// Whether running it on groups means the same as on all records: it has one operation, and no scope.
fn is_one_write(aggregator: &Aggregator) -> bool {
    let mut others = aggregator.steps.iter().map(|step| &step.unwatched().kind).filter(|kind| !kind.only_computes());
    matches!((others.next(), others.next()), (Some(StepKind::Invoke(_)), None))
}

/// Cuts a group around each suspect. They may be the wrong rows, if a script has reordered the group,
/// so after the first cut it is halved as well.
fn parts(length: usize, suspects: &[usize], trusts_suspects: bool) -> Vec<Range<usize>> {
    let around = suspects.iter().flat_map(|&row| [row, row.saturating_add(1)]);
    let mut cuts: Vec<_> = around.filter(|cut| (1..length).contains(cut)).collect();
    if cuts.is_empty() || !trusts_suspects {
        cuts.push(length / 2);
    }
    cuts.extend([0, length]);
    cuts.sort_unstable();
    cuts.dedup();
    cuts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// As in Mule, a document loses its media type in a group, unless the aggregator preserves it.
fn is_given_as_bytes(payload: &Payload, aggregator: &Aggregator) -> bool {
    !aggregator.preserves_media_types
        && match payload.body() {
            Body::Bytes(_) | Body::Stream(_) => true,
            Body::Value(value) if !matches!(value.plain(), Value::Object(_) | Value::Array(_)) => false,
            _ => matches!(Format::of(payload.media_type()), Some(Format::Json | Format::Xml)),
        }
}

fn element(payload: &Payload, aggregator: &Aggregator) -> Result<Value, Error> {
    if !is_given_as_bytes(payload, aggregator) {
        return Ok(plimsoll_formats::read(payload)?);
    }
    let mut bytes = Vec::new();
    plimsoll_formats::to_bytes(payload, &mut bytes)?;
    Ok(bytes::Bytes::from(bytes).into())
}

fn with_advice(mut failure: Failure) -> Failure {
    let error = &failure.error;
    if error.message().contains("Binary") {
        let advice = "the records came as bytes; to get them parsed, set preserveMimeTypes=\"true\" on the aggregator";
        failure.error = Error::new(error.error_type(), format_args!("{}; {advice}", error.message()));
    }
    failure
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_is_cut_in_order_and_always_shrinks() {
        assert_eq!(parts(10, &[7, 3, 4], true), [0..3, 3..4, 4..5, 5..7, 7..8, 8..10]);
        assert_eq!(parts(10, &[0], false), [0..1, 1..5, 5..10]);
        assert_eq!(parts(10, &[10, usize::MAX], true), [0..5, 5..10]);
        assert_eq!(parts(2, &[1], false), [0..1, 1..2]);
    }
}
