//! `plimsoll backfill`.

use std::path::PathBuf;

use clap::Args;
use plimsoll_admin::{Admin, Backfill, ToValue, backfill_state};

use super::Context;
use crate::Result;
use crate::arguments::Format;
use crate::output::{print_json, print_table, say, time};
use crate::state::operator;

#[derive(Args)]
#[group(skip)]
pub(crate) struct Arguments {
    app: PathBuf,
    flow: Option<String>,
    /// The lowest watermark to deliver. Without it, backfills are listed
    #[arg(long, requires = "flow", value_name = "WATERMARK", allow_negative_numbers = true)]
    from: Option<String>,
    /// The highest watermark to deliver [default: no limit]
    #[arg(long, requires = "from", value_name = "WATERMARK", allow_negative_numbers = true)]
    to: Option<String>,
    /// End the backfill with this id
    #[arg(long, conflicts_with_all = ["flow", "from", "to"], value_name = "ID")]
    cancel: Option<i64>,
}

pub(super) async fn run(context: &Context, Arguments { app, flow, from, to, cancel }: Arguments) -> Result<()> {
    let state = context.state_of(&app)?;
    if let Some(id) = cancel {
        operator(state.open_or_empty()?).cancel_backfill(id).await?;
        return say(format_args!("backfill {id} is cancelled; the items that it has stored still run"));
    }
    if let (Some(flow), Some(from)) = (&flow, &from) {
        let app = context.load_to_run(&app)?;
        let id = operator(state.open_or_create()?).backfill(&app, flow, from, to.as_deref()).await?;
        return say(format_args!("backfill {id} is queued for the running app or its next run"));
    }
    let backfills = Admin::new(state.open_or_empty()?).backfills(flow.as_deref()).await?;
    if context.options.format == Format::Json {
        return print_json(&backfills.to_value());
    }
    if backfills.is_empty() {
        return say("there are no backfills; begin one with --from");
    }
    print(&backfills)
}

pub(super) fn print(backfills: &[Backfill]) -> Result<()> {
    let row = |backfill: &Backfill| {
        let Backfill { id, flow, from, to, items, ended_at, error, .. } = backfill.clone();
        let state = match (backfill_state(backfill), error) {
            (state, Some(error)) if state != error => format!("{state}: {error}"),
            (state, _) => state.into(),
        };
        [id.0.to_string(), flow, from, to.unwrap_or_default(), items.to_string(), time(ended_at), state]
    };
    let rows: Vec<_> = backfills.iter().map(row).collect();
    print_table(["BACKFILL", "FLOW", "FROM", "TO", "ITEMS", "ENDED", "STATE"], &rows)
}
