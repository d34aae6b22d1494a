//! A flow's condition, in one word.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use plimsoll_store::Report;

use crate::{FlowKind, FlowStatus};

/// How long a flow that has work may go without any of it ending.
const PATIENCE: SignedDuration = SignedDuration::from_mins(5);

/// A flow's condition. If several apply, it is the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Health {
    /// It has `initialState="stopped"`.
    Disabled,
    /// An outage holds its items, or it could not start.
    Held,
    /// An operator has paused it.
    Paused,
    /// No process runs it.
    Stopped,
    /// It has work, and none has ended for a long time.
    Stalled,
    /// Its last poll or scheduled run failed, or it parks every item.
    Failing,
    /// None of those.
    Healthy,
}

impl Health {
    /// The word that is shown.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Disabled => "disabled",
            Self::Held => "held",
            Self::Paused => "paused",
            Self::Stopped => "stopped",
            Self::Stalled => "stalled",
            Self::Failing => "failing",
            Self::Healthy => "healthy",
        }
    }
}

/// The health of a flow that is not disabled, and the reason. `is_current` if the report is of a live process.
pub(crate) fn judge(flow: &FlowStatus, report: &Report, is_current: bool, now: Timestamp) -> (Health, Option<String>) {
    let is_long_ago = |time: Timestamp| now.duration_since(time) > PATIENCE;
    let has_waited = flow.lag > Duration::try_from(PATIENCE).unwrap_or_default();
    let is_stuck = report.last_end.is_none_or(is_long_ago);
    let has_hung = report.busy_since.is_some_and(is_long_ago) && report.last_found.is_none_or(is_long_ago);
    match (report.held.as_ref().filter(|_| is_current), report.error.as_ref()) {
        (Some(reason), _) => (Health::Held, Some(reason.clone())),
        _ if flow.paused_at.is_some() => (Health::Paused, None),
        _ if flow.node.is_none() => (Health::Stopped, None),
        _ if is_current && is_stuck && has_waited => {
            (Health::Stalled, Some(format!("items are waiting, and none has ended for {PATIENCE:#}")))
        }
        _ if is_current && is_stuck && has_hung => {
            (Health::Stalled, Some(format!("a run has gone on for {PATIENCE:#} with nothing to show")))
        }
        (_, Some(error)) if flow.kind != FlowKind::Listener => (Health::Failing, Some(error.clone())),
        _ => (Health::Healthy, None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flow_is_stalled_only_while_it_has_work_and_none_ends() {
        let minute = |n: i64| Some(Timestamp::from_second(n * 60).unwrap());
        let health = |lag, busy_since, last_end| {
            let (node, lag) = (Some("here".into()), Duration::from_mins(lag));
            let flow = FlowStatus { node, lag, ..FlowStatus::new("sync", FlowKind::Polling) };
            judge(&flow, &Report { busy_since, last_end, ..Report::default() }, true, minute(60).unwrap()).0
        };
        assert_eq!([health(6, None, minute(54)), health(0, minute(54), None)], [Health::Stalled; 2]);
        let busy = [health(0, None, None), health(4, minute(56), None), health(50, minute(10), minute(59))];
        assert_eq!(busy, [Health::Healthy; 3]);
    }
}
