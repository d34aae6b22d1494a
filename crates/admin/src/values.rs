//! Results as objects. Their keys are part of the JSON output, so none is ever renamed.

use std::time::Duration;

use jiff::Timestamp;
use plimsoll_value::{Object, Value};

use crate::{
    Backfill, Edit, FlowStatus, ItemTrace, JobState, NodeStatus, ParkedCount, QueueStatus, Runs, Status, Totals,
    backfill_state,
};

/// What has a JSON form.
pub trait ToValue {
    /// That form. A time is RFC 3339 text, and a duration is seconds.
    fn to_value(&self) -> Value;
}

impl<T: ToValue> ToValue for Vec<T> {
    fn to_value(&self) -> Value {
        self.iter().map(T::to_value).collect::<Vec<_>>().into()
    }
}

impl<T: ToValue> ToValue for Option<T> {
    fn to_value(&self) -> Value {
        self.as_ref().map(T::to_value).into()
    }
}

macro_rules! forms {
    ($($type:ty => |$it:ident| $form:expr;)*) => {$(
        impl ToValue for $type {
            fn to_value(&self) -> Value {
                let $it = self;
                $form.into()
            }
        }
    )*};
}

macro_rules! object {
    ($($key:literal: $value:expr),* $(,)?) => { Object::from_iter([$(($key, $value.to_value())),*]) };
}

forms! {
    Value => |it| it.clone();
    bool => |it| *it;
    i64 => |it| *it;
    u64 => |it| *it;
    str => |it| it;
    String => |it| it.as_str();
    Timestamp => |it| it.to_string();
    Duration => |it| it.as_secs();
    JobState => |it| JobState::to_value(it);
    (String, i64) => |it| object! { "name": it.0, "term": it.1 };
    Status => |it| object! {
        "at": it.at, "flows": it.flows, "queues": it.queues, "jobs": it.jobs, "backfills": it.backfills,
        "nodes": it.nodes,
    };
    FlowStatus => |it| object! {
        "flow": it.flow, "kind": it.kind.as_str(), "health": it.health.as_str(), "reason": it.reason,
        "source": it.source, "schedule": it.schedule, "isRescheduled": it.is_rescheduled, "pausedAt": it.paused_at,
        "isTriggered": it.is_triggered, "node": it.node, "lastAttempt": it.last_attempt,
        "lastSuccess": it.last_success, "lastFound": it.last_found, "nextRun": it.next_run, "lagSeconds": it.lag,
        "waiting": it.waiting, "parked": it.parked, "seen": it.seen, "totals": it.totals,
        "watermark": it.position.watermark, "floor": it.position.floor.as_ref().map(|floor| floor.value.clone()),
        "start": it.position.start, "openWriters": it.position.open_writers,
    };
    Totals => |it| object! {
        "runs": it.runs, "failedRuns": it.failed_runs, "emptyPolls": it.empty_polls, "mergedTicks": it.merged_ticks,
        "polled": it.polled, "done": it.done, "parked": it.parked,
    };
    QueueStatus => |it| object! { "queue": it.queue, "waiting": it.waiting, "parked": it.parked, "lagSeconds": it.lag };
    NodeStatus => |it| object! { "name": it.name, "startedAt": it.started_at, "seenAt": it.seen_at, "leases": it.leases };
    Backfill => |it| object! {
        "id": it.id.0, "flow": it.flow, "from": it.from, "to": it.to, "createdAt": it.created_at,
        "endedAt": it.ended_at, "items": it.items, "state": backfill_state(it), "error": it.error,
    };
    Edit => |it| object! {
        "id": it.id, "at": it.at, "by": it.by, "subject": it.subject, "action": it.action, "before": it.before,
        "after": it.after, "isReversible": it.is_reversible,
    };
    Runs => |it| object! {
        "flow": it.flow, "kind": it.kind, "startedAt": it.started_at, "endedAt": it.ended_at, "count": it.count,
        "items": it.items, "error": it.error,
    };
    ItemTrace => |it| object! {
        "flow": it.flow, "item": it.item, "polledAt": it.polled_at, "outcome": it.outcome.as_str(),
        "endedAt": it.ended_at, "parkedId": it.parked_id, "error": it.error,
    };
    ParkedCount => |it| object! { "flow": it.flow, "errorType": it.error_type, "count": it.count };
}
