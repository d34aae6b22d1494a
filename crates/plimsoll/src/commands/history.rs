//! `plimsoll history`.

use std::path::PathBuf;

use clap::Args;
use plimsoll_admin::{Admin, ItemTrace, Runs, ToValue};
use plimsoll_sdk::jiff::Timestamp;

use super::Context;
use crate::Result;
use crate::arguments::Format;
use crate::output::{count, print_json, print_table, say, time};

#[derive(Args)]
#[group(skip)]
pub(crate) struct Arguments {
    app: PathBuf,
    flow: Option<String>,
    /// Show when the item with this id, or the file with this name, was polled and how it ended.
    /// Join the parts of a composite key with commas
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    item: Option<String>,
    /// Only runs that started before this time, or this long ago
    #[arg(long, conflicts_with = "item", value_name = "TIME", value_parser = moment)]
    before: Option<Timestamp>,
}

/// A time with an offset, or a length of time before now.
pub(super) fn moment(text: &str) -> std::result::Result<Timestamp, String> {
    let ago = || Timestamp::now().checked_sub(plimsoll_config::parse_duration(text).ok()?).ok();
    let expected = "expected a time such as `2026-01-05T09:00:00Z`, or how long ago, such as `2h`";
    text.parse().ok().or_else(ago).ok_or_else(|| expected.into())
}

pub(super) async fn run(context: &Context, Arguments { app, flow, item, before }: Arguments) -> Result<()> {
    let admin = Admin::new(context.state_of(&app)?.open_or_empty()?);
    let is_json = context.options.format == Format::Json;
    if let Some(item) = item {
        return match admin.find_item(&item, flow.as_deref()).await? {
            traces if is_json => print_json(&traces.to_value()),
            traces if traces.is_empty() => {
                say(format_args!("the history has no item `{item}`; write a composite key as in `7,A-1`"))
            }
            traces => print_traces(traces),
        };
    }
    match admin.runs(flow.as_deref(), before).await? {
        runs if is_json => print_json(&runs.to_value()),
        runs if runs.is_empty() => say("the history has no such runs"),
        runs => print_runs(runs),
    }
}

fn print_traces(traces: Vec<ItemTrace>) -> Result<()> {
    let row = |it: ItemTrace| {
        let (outcome, parked) = (it.outcome.as_str().into(), it.parked_id.map(|id| id.to_string()).unwrap_or_default());
        [it.flow, it.item, time(it.polled_at), outcome, time(it.ended_at), parked, it.error.unwrap_or_default()]
    };
    let rows: Vec<_> = traces.into_iter().map(row).collect();
    print_table(["FLOW", "ITEM", "POLLED", "OUTCOME", "ENDED", "PARKED AS", "ERROR"], &rows)
}

fn print_runs(runs: Vec<Runs>) -> Result<()> {
    let row = |it: Runs| {
        let result = it.error.unwrap_or_else(|| match (&*it.kind, it.items) {
            ("poll" | "backfill", 0) => "nothing new".into(),
            (_, 0) => "succeeded".into(),
            (_, items) => count(items, "item"),
        });
        [time(it.started_at), time(it.ended_at), it.flow, it.kind, it.count.to_string(), result]
    };
    let rows: Vec<_> = runs.into_iter().map(row).collect();
    print_table(["STARTED", "ENDED", "FLOW", "KIND", "RUNS", "RESULT"], &rows)
}
