//! The status in Prometheus's text format.

use std::fmt::Write;

use hyper::StatusCode;
use plimsoll_admin::{FlowStatus, Health, Status};
use plimsoll_sdk::jiff::Timestamp;

use crate::Subject;
use crate::reply::{Response, Result, response};

const HEALTHS: [Health; 7] = [
    Health::Healthy,
    Health::Paused,
    Health::Failing,
    Health::Held,
    Health::Stalled,
    Health::Stopped,
    Health::Disabled,
];

/// A name, its help, and a flow's value if it has one.
type FlowMetric = (&'static str, &'static str, fn(&FlowStatus) -> Option<u64>);

const FLOW_METRICS: &[FlowMetric] = &[
    ("runs_total", "Polls, scheduled runs or requests.", |flow| Some(flow.totals.runs)),
    ("failed_runs_total", "Runs that failed.", |flow| Some(flow.totals.failed_runs)),
    ("empty_polls_total", "Polls that worked and found nothing new.", |flow| Some(flow.totals.empty_polls)),
    ("merged_ticks_total", "Ticks that got no run of their own.", |flow| Some(flow.totals.merged_ticks)),
    ("items_polled_total", "New items.", |flow| Some(flow.totals.polled)),
    ("items_done_total", "Items that ended well.", |flow| Some(flow.totals.done)),
    ("items_parked_total", "Items that failed.", |flow| Some(flow.totals.parked)),
    ("waiting_items", "Items that are stored and have yet to end.", |flow| Some(flow.waiting)),
    ("parked_items", "Items that are parked now.", |flow| Some(flow.parked)),
    ("seen_keys", "Keys that are kept to tell new items from known ones.", |flow| Some(flow.seen)),
    ("lag_seconds", "The age of the oldest waiting item.", |flow| Some(flow.lag.as_secs())),
    ("open_writers", "Transactions that hold the floor down.", |flow| Some(flow.position.open_writers.len() as u64)),
    ("last_attempt_timestamp_seconds", "When it last ran.", |flow| seconds(flow.last_attempt)),
    ("last_success_timestamp_seconds", "When a run last worked.", |flow| seconds(flow.last_success)),
    ("last_found_timestamp_seconds", "When a poll last found something new.", |flow| seconds(flow.last_found)),
    ("next_run_timestamp_seconds", "When it is due.", |flow| seconds(flow.next_run)),
];

fn seconds(time: Option<Timestamp>) -> Option<u64> {
    time?.as_second().try_into().ok()
}

pub(crate) async fn answer(subject: &Subject) -> Result<Response> {
    let mut page = Page { app: label("app", &subject.app.name), text: String::new() };
    page.write(&subject.admin.status(&subject.app).await?);
    Ok(response(StatusCode::OK, "text/plain; version=0.0.4; charset=utf-8", page.text))
}

struct Page {
    app: String,
    text: String,
}

impl Page {
    fn write(&mut self, Status { flows, queues, jobs, nodes, .. }: &Status) {
        let healths = flows.iter().flat_map(|flow| {
            HEALTHS.map(|health| {
                let labels = format!("{},{}", label("flow", &flow.flow), label("health", health.as_str()));
                (labels, u64::from(flow.health == health))
            })
        });
        self.family("flow_health", "1 for the state that the flow is in.", healths);
        for (name, help, read) in FLOW_METRICS {
            let values = flows.iter().filter_map(|flow| Some((label("flow", &flow.flow), read(flow)?)));
            self.family(&format!("flow_{name}"), help, values);
        }
        let queues = || queues.iter().map(|queue| (label("queue", &queue.queue), queue));
        self.family("queue_waiting_items", "Messages that have yet to end.", queues().map(|(it, q)| (it, q.waiting)));
        self.family("queue_parked_items", "Messages that are parked now.", queues().map(|(it, q)| (it, q.parked)));
        self.family(
            "queue_lag_seconds",
            "The age of the oldest message.",
            queues().map(|(it, q)| (it, q.lag.as_secs())),
        );
        // Prometheus has its own `job` label.
        let jobs = || jobs.iter().map(|job| (label("batch_job", &job.job), job));
        self.family("batch_waiting_records", "Records that have yet to end.", jobs().map(|(it, j)| (it, j.waiting())));
        self.family("batch_parked_records", "Records that are parked now.", jobs().map(|(it, j)| (it, j.parked)));
        self.family("batch_held", "1 while it can't go on.", jobs().map(|(it, j)| (it, j.held.is_some().into())));
        let leases = nodes.iter().map(|node| (label("node", &node.name), node.leases.len() as u64));
        self.family("node_leases", "The leases of each live node.", leases);
    }

    fn family(&mut self, name: &str, help: &str, samples: impl Iterator<Item = (String, u64)>) {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        let _ = writeln!(self.text, "# HELP plimsoll_{name} {help}\n# TYPE plimsoll_{name} {kind}");
        for (labels, value) in samples {
            let _ = writeln!(self.text, "plimsoll_{name}{{{},{labels}}} {value}", self.app);
        }
    }
}

fn label(name: &str, value: &str) -> String {
    format!("{name}=\"{}\"", value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
}
