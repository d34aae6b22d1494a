//! `plimsoll sample`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use plimsoll_admin::{Field, Sample};
use plimsoll_config::Purpose;
use plimsoll_console::Sampler;
use plimsoll_engine::sample::LastingState;
use plimsoll_sdk::Error;
use plimsoll_store::Store;

use super::Context;
use crate::Result;
use crate::arguments::Format;
use crate::output::{Printable, complain, count, json, plain, print_json, print_table, redacted, say};
use crate::state::StateHome;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    app: PathBuf,
    flow: String,
    /// The most records to fetch
    #[arg(long, default_value = "5", value_name = "NUMBER")]
    limit: NonZeroUsize,
}

pub(super) async fn run(context: &Context, Arguments { app, flow, limit }: Arguments) -> Result<ExitCode> {
    let (loaded, state) = (context.load_for(&app, Purpose::Sample)?, context.state_of(&app)?);
    let sample = match Sample::take(loaded, &flow, limit, Arc::new(state)).await {
        Err(error @ plimsoll_admin::Error::Poll(_)) => {
            complain(format_args!("error: {}\n", Printable(&redacted(&error.to_string()))));
            return Ok(ExitCode::FAILURE);
        }
        other => other?,
    };
    match context.options.format {
        Format::Text => print_text(&sample)?,
        Format::Json => print_json(&sample.to_value())?,
    }
    Ok(ExitCode::SUCCESS)
}

/// For the dashboard. Each test poll loads the app anew, as the command does.
pub(super) fn sampler(context: &Context, app: &Path) -> Result<Sampler> {
    const LIMIT: NonZeroUsize = NonZeroUsize::MIN.saturating_add(4);
    let (app, state) = (app.to_owned(), Arc::new(context.state_of(app)?));
    let context = Context { options: context.options.clone(), modules: context.modules.clone() };
    Ok(Box::new(move |flow: String| {
        let (loaded, state) = (tokio::task::block_in_place(|| context.load(&app, Purpose::Sample)), state.clone());
        Box::pin(async move {
            let changed =
                || plimsoll_admin::Error::Refused("the app's files no longer load; run `plimsoll check`".into());
            Sample::take(loaded.app.ok_or_else(changed)?, &flow, LIMIT, state).await
        })
    }))
}

impl LastingState for StateHome {
    fn existing(&self) -> std::result::Result<Option<Arc<dyn Store>>, Error> {
        self.exists().map_err(state_error)?.then(|| self.create()).transpose()
    }

    fn create(&self) -> std::result::Result<Arc<dyn Store>, Error> {
        self.open_or_create().map_err(state_error)
    }
}

fn state_error(error: impl std::fmt::Display) -> Error {
    Error::outage("PLIMSOLL:STATE", error)
}

fn print_text(sample: &Sample) -> Result<()> {
    let fields = sample.fields.as_slice();
    match sample.is_declared {
        true if fields.is_empty() => return say("The source is empty, and the app declares no `sample` for it."),
        true => say("The source is empty. This is what the app declares:")?,
        false => say(format_args!("{}:", count(sample.records.len() as u64, "record")))?,
    }
    for record in &sample.records {
        say(json(&record.payload)?)?;
        record.note.iter().try_for_each(|note| say(format_args!("  ({note})")))?;
    }
    let row = |field: &Field| Ok([field.path.clone(), field.types.join(" | "), plain(&field.example)?]);
    say("")?;
    print_table(["FIELD", "TYPE", "EXAMPLE"], &fields.iter().map(row).collect::<Result<Vec<_>>>()?)?;
    if sample.fields.is_cut() { say("There are more fields than these.") } else { Ok(()) }
}
