//! The command line. Its comments are the help text.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};
use plimsoll_sdk::MediaType;
use plimsoll_sdk::jiff::tz::TimeZone;

use crate::commands::{Poll, backfill, control, history, parked};

pub(crate) struct Arguments {
    pub command: Command,
    pub shared: SharedOptions,
}

impl Arguments {
    pub fn definition() -> clap::Command {
        with_shared_options(Command::command())
    }

    /// Exits if the command line is wrong, or asks for help.
    pub fn parse() -> Self {
        let matches = Self::definition().get_matches();
        let innermost = std::iter::successors(Some(&matches), |outer| Some(outer.subcommand()?.1)).last();
        let shared = SharedOptions::from_arg_matches(innermost.unwrap_or(&matches));
        let parsed = shared.and_then(|shared| Ok(Self { command: Command::from_arg_matches(&matches)?, shared }));
        parsed.unwrap_or_else(|error| error.exit())
    }
}

/// They are not clap's global options, of which a `-D` after the command would drop those before it.
fn with_shared_options(command: clap::Command) -> clap::Command {
    match command.has_subcommands() {
        true => command.mut_subcommands(with_shared_options),
        false => SharedOptions::augment_args(command.mut_args(with_usual_help)),
    }
}

/// Describes the arguments that many commands have.
fn with_usual_help(argument: clap::Arg) -> clap::Arg {
    match argument.get_id().as_str() {
        _ if argument.get_help().is_some() => argument,
        "app" => argument.help("A YAML or XML file, a folder with an app.yaml, or a Mule project, .jar or .zip"),
        "flow" if argument.is_required_set() => argument.help("The name of a flow"),
        "flow" => argument.help("Only the flow with this name"),
        _ => argument,
    }
}

const EXIT_STATUS: &str = "To begin, try `plimsoll init shop` or `plimsoll poll --help`.\n\
    Exit status: 0, all went well; 1, an item, poll, script or check failed; 2, the command could not start.";

#[derive(Args, Clone)]
#[command(next_help_heading = "Shared options")]
pub(crate) struct SharedOptions {
    /// The state file, a folder for it, or a postgres:// URL that replicas share [default: .plimsoll]
    #[arg(long, env = "PLIMSOLL_STATE", hide_env_values = true, value_name = "PATH")]
    pub state: Option<PathBuf>,
    /// Set a property. It beats property files and the environment
    #[arg(short = 'D', value_name = "KEY=VALUE", value_parser = pair::<String>)]
    pub properties: Vec<(String, String)>,
    /// Read more properties from a .properties or YAML file
    #[arg(long = "properties", value_name = "FILE")]
    pub property_files: Vec<PathBuf>,
    /// The time zone of `now()`, file times and cron schedules [default: the machine's]
    #[arg(long, value_name = "ZONE", value_parser = plimsoll_config::parse_time_zone)]
    timezone: Option<TimeZone>,
    /// Use another folder for paths that begin with FROM, such as C:\files
    #[arg(long = "map-path", value_name = "FROM=TO", value_parser = pair::<PathBuf>)]
    pub path_mappings: Vec<(String, PathBuf)>,
    /// The app's Mule domain: its project, .jar or .zip [default: the one that the app names, if it is beside it]
    #[arg(long, value_name = "PATH")]
    pub domain: Option<PathBuf>,
    /// Fail the scripts, readers and loops that make the process grow beyond this
    #[arg(long, env = "PLIMSOLL_MAX_MEMORY", value_name = "SIZE", default_value = "4G", value_parser = crate::memory::parse_size)]
    pub max_memory: u64,
    /// How lists and reports are printed
    #[arg(long, value_enum, default_value = "text")]
    pub format: Format,
    #[command(flatten)]
    pub log: crate::logging::Options,
}

impl SharedOptions {
    pub fn time_zone(&self) -> TimeZone {
        self.timezone.clone().unwrap_or_else(TimeZone::system)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
}

/// Polls a table, a folder, a mailbox or an API, and runs a flow on each new item without losing one.
#[derive(Parser)]
#[command(version, after_help = EXIT_STATUS)]
pub(crate) enum Command {
    /// Write a small working app to start from
    Init {
        /// The folder to write it in, whose name becomes the app's
        folder: PathBuf,
    },
    /// Run an app until it is interrupted
    Run {
        app: PathBuf,
        /// Fire each source once, finish all stored work, and exit
        #[arg(long)]
        once: bool,
        /// Pause every polling and scheduled flow first, as `pause` does
        #[arg(long)]
        paused: bool,
        /// How long runs and the ids of items are remembered; 0s stores neither [default: 7d]
        #[arg(long, value_name = "TIME", value_parser = plimsoll_config::parse_duration)]
        history: Option<Duration>,
        #[command(flatten)]
        console: crate::console::Options,
    },
    /// Report every problem in an app, without connecting anywhere
    Check {
        /// An app's file, folder or package. With several, they are summed up
        #[arg(required = true, value_name = "APP")]
        apps: Vec<PathBuf>,
    },
    /// Run an app's MUnit suites, on a state that is thrown away
    Test(crate::commands::test::Arguments),
    /// Show some records of a flow's source, and their fields. Nothing is changed
    Sample(crate::commands::sample::Arguments),
    /// Print the JSON Schema of YAML apps, for an editor
    Schema,
    /// Print the script that completes commands and options in a shell
    Completions {
        /// The shell that is to load it
        shell: clap_complete::Shell,
    },
    /// Print each new item of an API, a table, a folder or a mailbox as a line of JSON, or post it
    Poll(Box<Poll>),
    /// Run a DataWeave script and print its output
    Eval(Eval),
    /// Show how each flow, queue, batch job and node is doing
    Status { app: PathBuf, flow: Option<String> },
    /// Stop the polls and scheduled runs of one flow or all, until `resume`
    Pause(control::Flows),
    /// End a pause
    Resume(control::Flows),
    /// Poll or run one flow or all now, paused or not
    Trigger(control::Flows),
    /// Change a flow's schedule without a restart
    Schedule(control::Reschedule),
    /// Deliver a range of a flow's source again, and leave its watermark alone
    Backfill(backfill::Arguments),
    /// Show the latest runs, or what became of an item
    History(history::Arguments),
    /// See and change watermarks and object stores
    #[command(subcommand)]
    State(State),
    /// See, replay and discard items whose flow failed
    #[command(subcommand)]
    Parked(Parked),
}

#[derive(Args)]
pub(crate) struct Eval {
    /// A .dwl file
    #[arg(required_unless_present = "expression", conflicts_with = "expression")]
    pub script: Option<PathBuf>,
    /// The script itself, instead of a file
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    pub expression: Option<String>,
    /// Bind an input to a file, whose extension gives its type. `-` is standard input
    #[arg(short, long = "input", value_name = "NAME=FILE", value_parser = pair::<PathBuf>)]
    pub inputs: Vec<(String, PathBuf)>,
    /// Give an input's media type, with any reader properties
    #[arg(long = "mime", value_name = "NAME=TYPE", value_parser = pair::<MediaType>)]
    pub media_types: Vec<(String, MediaType)>,
}

#[derive(Subcommand)]
pub(crate) enum State {
    /// Show where each flow and batch job has got to, and what the object stores hold
    List { app: PathBuf },
    /// Print a flow's watermark, a batch job's instances, or the value of a key
    Get(StateName),
    /// Make a flow go on after a watermark, or store a value under a key
    Set {
        #[command(flatten)]
        name: StateName,
        /// It takes the type of the present value. For a key, #[...] is a DataWeave expression
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Make a flow's next poll a first one, remove a key, or delete the waiting records of a removed batch job
    Reset(StateName),
    /// Set a watermark that is a time back, so that what came since is delivered again
    Rewind {
        app: PathBuf,
        flow: String,
        /// How far, such as 2h
        #[arg(value_parser = plimsoll_config::parse_duration)]
        by: Duration,
    },
    /// Show what operators have changed, newest first
    Log {
        app: PathBuf,
        /// Only the edits of this flow, batch job or key
        name: Option<String>,
        /// Only those before the edit with this id
        #[arg(long, value_name = "ID")]
        before: Option<i64>,
    },
    /// Put back the position or the value that an edit replaced
    Undo {
        app: PathBuf,
        /// An id from `state log`
        id: i64,
    },
    /// Keep a flow's position although its source or its name has changed, or a renamed batch job's records
    Keep {
        app: PathBuf,
        flow: String,
        /// Its former name
        #[arg(long, value_name = "FLOW")]
        from: Option<String>,
    },
    /// Copy all of an app's state into a new file, also while it runs
    Export {
        app: PathBuf,
        /// The file to write
        file: PathBuf,
    },
    /// Copy a state file, or an export, into the state of a stopped app
    Import {
        app: PathBuf,
        /// The file to read
        file: PathBuf,
        /// Delete the state that the app has
        #[arg(long)]
        replace: bool,
    },
}

#[derive(Args)]
pub(crate) struct StateName {
    pub app: PathBuf,
    /// A flow, a batch job, or a key in an object store
    pub name: String,
    /// The object store of the key; the unnamed one is `default`
    #[arg(long)]
    pub store: Option<String>,
}

#[derive(Subcommand)]
pub(crate) enum Parked {
    /// List failed items
    List {
        app: PathBuf,
        #[command(flatten)]
        filter: parked::Filter,
    },
    /// Count failed items by flow and type of error
    Count {
        app: PathBuf,
        #[command(flatten)]
        filter: parked::Filter,
    },
    /// Show one item with its input and error
    Show {
        app: PathBuf,
        /// An id from `parked list`
        id: i64,
        /// Print only its payload, whole and as it was received
        #[arg(long)]
        payload: bool,
    },
    /// Queue items for the running app or the next run
    Replay {
        #[command(flatten)]
        items: ParkedItems,
        /// Do again the steps that an item has done, under new idempotency keys. A batch record always goes on at the step that it did not pass
        #[arg(long)]
        from_start: bool,
        /// Replay an item although a later version of it is done
        #[arg(long, conflicts_with = "all")]
        force: bool,
    },
    /// Delete items for good
    Discard(ParkedItems),
}

#[derive(Args)]
pub(crate) struct ParkedItems {
    pub app: PathBuf,
    /// Ids from `parked list`, unless --all is given
    #[arg(required_unless_present = "all", conflicts_with_all = ["all", "Filter"], value_name = "ID")]
    pub ids: Vec<i64>,
    /// Every parked item
    #[arg(long)]
    pub all: bool,
    #[command(flatten)]
    pub filter: parked::Filter,
}

fn pair<T: std::str::FromStr<Err: std::fmt::Display>>(text: &str) -> Result<(String, T), String> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("write a name, `=` and a value")?;
    Ok((name.into(), value.parse().map_err(|error: T::Err| error.to_string())?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_explained(command: &clap::Command) {
        for argument in command.get_arguments() {
            assert!(argument.get_help().is_some(), "`{}` of `{}` has no help", argument.get_id(), command.get_name());
        }
        command.get_subcommands().for_each(assert_explained);
    }

    #[test]
    fn every_argument_has_help() {
        assert_explained(&Arguments::definition());
    }
}
