//! Stored positions and items, as operators see and set them.

use std::time::Duration;

use bytes::Bytes;
use jiff::Timestamp;
use plimsoll_model::Polling;
use plimsoll_sdk::{Bound, Payload, Value};
use plimsoll_store::{InstanceId, OpenBlock, Parked, Result};

use crate::batch::ParkedRecord;
pub use crate::cluster::lease_name;
use crate::flow::value_or_text;
pub use crate::operating::job_report_name;
use crate::position::{Marks, Position, check_time_form, earlier_text, in_full};
pub use crate::queues::state_name as queue_state_name;
pub use crate::ticks::{before_latest_tick, new_schedule};
use crate::work::{Items, Progress};

/// A stored position.
#[derive(Clone, Debug, Default)]
pub struct PositionSummary {
    /// The highest watermark known.
    pub watermark: Option<Value>,
    /// The limit below which nothing new can appear.
    pub floor: Option<Bound>,
    /// A starting point that no poll has used yet.
    pub start: Option<String>,
    /// Where an unfinished read has got to.
    pub cursor: Option<Value>,
    /// The open transactions that hold the floor down.
    pub open_writers: Vec<String>,
    example: Option<Value>,
}

/// Reads a position. The floor is known only with the source, which orders the watermarks.
pub fn position(stored: Bytes, polling: Option<&Polling>) -> Result<PositionSummary> {
    let position = Position::decode(stored)?;
    Ok(PositionSummary {
        floor: polling.and_then(|polling| position.floor(Marks::of(polling)).ok()?),
        start: position.pending_start().map(Into::into),
        cursor: position.cursor().cloned(),
        open_writers: position.open_writers().map(Into::into).collect(),
        example: position.example().cloned(),
        watermark: position.highest,
    })
}

/// A position from which polls deliver what is above `watermark`.
///
/// If the present position shows what type the watermarks have, text of another type is refused.
pub fn position_after(
    watermark: &str,
    present: Option<Bytes>,
    polling: &Polling,
) -> std::result::Result<Bytes, String> {
    let example = example_in(present);
    if let Some(like) = &example {
        check_time_form(watermark, like)?;
        Marks::of(polling).parse_like(watermark, like).map_err(|error| error.message().to_owned())?;
    }
    Position::after(watermark, example).encode().map_err(|error| error.to_string())
}

fn example_in(stored: Option<Bytes>) -> Option<Value> {
    Position::decode(stored?).ok()?.example().cloned()
}

/// A position from which a backfill reads what is at or above `from`. Its bounds are checked as far as they can be.
pub fn backfill_position(
    (from, to): (&str, Option<&str>),
    present: Option<Bytes>,
    polling: &Polling,
) -> std::result::Result<Bytes, String> {
    if let Some(like) = example_in(present) {
        [from].into_iter().chain(to).try_for_each(|text| check_time_form(text, &like))?;
        let marks = Marks::of(polling);
        let parse = |text| marks.parse_like(text, &like).map_err(|error| error.message().to_owned());
        let (from, to) = (parse(from)?, to.map(parse).transpose()?);
        if to.is_some() && marks.is_above(&from, to.as_ref()) == Ok(true) {
            return Err("the range ends before it begins".into());
        }
    }
    Position::starting_at(from, true).encode().map_err(|error| error.to_string())
}

/// A time watermark moved back, as a user would type it. `None` for other watermarks.
///
/// It goes back past the lookback and the floor, since what may still show up late must not be skipped.
pub fn earlier_watermark(position: &PositionSummary, by: Duration, polling: &Polling) -> Option<String> {
    let marks = Marks::of(polling);
    let back = |mark: &Value, by| marks.earlier(mark, by).or_else(|| earlier_text(mark.as_str()?, by));
    let present = match (&position.start, &position.example) {
        (None, example) => example.clone()?,
        (Some(start), Some(Value::String(like))) => in_full(start, like).into(),
        (Some(start), Some(like)) => marks.parse_like(start, like).ok()?,
        (Some(start), None) => start.as_str().into(),
    };
    let mut earlier = back(&present, by.max(polling.lookback))?;
    if let Some(floor) = position.floor.as_ref().and_then(|floor| back(&floor.value, Duration::from_secs(1)))
        && marks.compare(&floor, &earlier).ok()?.is_lt()
    {
        earlier = floor;
    }
    match earlier {
        Value::DateTime(time) => Some(Timestamp::from_duration(time.since_epoch()).ok()?.to_string()),
        Value::LocalDateTime(local) => Some(local.to_string()),
        Value::Date(date) => Some(date.to_string()),
        text => text.as_str().map(Into::into),
    }
}

/// How many items of a block have yet to end.
pub fn waiting_in(block: OpenBlock) -> Result<usize> {
    let length = match block.arrival {
        Ok((_, length)) => length as usize,
        Err(items) => Items::decode(items)?.items.len(),
    };
    Ok(length.saturating_sub(Progress::decode(block.progress).ended()))
}

/// Whether a block's progress shows this item as ended.
pub fn has_ended(progress: Bytes, index: u32) -> bool {
    Progress::decode(progress).has_ended(index)
}

/// What a parked item's flow was given.
#[derive(Clone, Debug)]
pub struct ParkedInput {
    /// Null, with the right media type, if its content is kept apart or was never read.
    pub payload: Payload,
    /// Null if it has none.
    pub attributes: Value,
    /// As the flow saw it.
    pub correlation_id: String,
}

/// Reads a parked item's input.
pub fn parked_input(parked: &Parked) -> Result<ParkedInput> {
    if InstanceId::of(parked.origin).is_some() {
        let record = ParkedRecord::decode(parked.item.clone())?;
        let correlation_id = record.correlation_id.to_string();
        return Ok(ParkedInput { payload: record.into_payload(), attributes: Value::Null, correlation_id });
    }
    let (item, correlation_id) = Items::decode_one(parked.item.clone())?;
    Ok(ParkedInput {
        attributes: value_or_text(&item.message.attributes),
        payload: item.message.payload,
        correlation_id: uuid::Uuid::from_u128(correlation_id).to_string(),
    })
}
