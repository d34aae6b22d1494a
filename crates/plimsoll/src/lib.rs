//! Plimsoll polls a table, a folder, a mailbox or an API, remembers where it stopped, and runs a flow on each new
//! item without losing one.
//!
//! To add a connector, write it against `plimsoll::sdk`, which is the crate `plimsoll-sdk` and is documented there.
//! Then build your own binary:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//! #   let mine = plimsoll::sdk::Module::new("mine", "urn:mine");
//!     let mut modules = plimsoll::modules();
//!     modules.push(mine);
//!     plimsoll::main(modules)
//! }
//! ```
//!
//! # Stability
//!
//! This crate, `plimsoll-sdk` and `plimsoll-testkit` are stable, as far as their documentation shows them. Every other
//! `plimsoll-*` crate is internal, and may change in any release.

mod arguments;
mod commands;
mod console;
mod logging;
mod memory;
mod output;
mod runner;
mod state;

use std::io;
use std::process::ExitCode;
use std::time::Duration;

use plimsoll_dataweave::STACK_SIZE;
// Inlined, its pages would also show what it hides, and all of jiff.
#[doc(no_inline)]
pub use plimsoll_sdk as sdk;
use plimsoll_sdk::Module;

use crate::arguments::Arguments;

/// Threads for blocking work take turns, so under a longer life a trickle of work would keep all that a burst has
/// started, and each would come to hold half a megabyte of the allocator's pages.
const SPARE_THREAD_LIFE: Duration = Duration::from_millis(100);

/// An error here means that the command could not be started.
type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The built-in connectors. Their number and order may change.
pub fn modules() -> Vec<Module> {
    let mut modules = vec![
        plimsoll_compression::module(),
        plimsoll_datamapper::module(),
        plimsoll_db::module(),
        plimsoll_db::mule_3_module(),
        plimsoll_http::module(),
        plimsoll_http::mule_3_module(),
        plimsoll_http::oauth_module(),
        plimsoll_json::module(),
        plimsoll_mail::module(),
        plimsoll_net::module(),
        plimsoll_object_store::module(),
        plimsoll_object_store::mule_3_module(),
        plimsoll_salesforce::module(),
        plimsoll_salesforce::mule3_module(),
        plimsoll_twitter::module(),
        plimsoll_validation::module(),
        plimsoll_validation::mule_3_module(),
    ];
    modules.extend(plimsoll_files::modules());
    modules.extend(plimsoll_transformers::modules());
    modules.extend(plimsoll_mail::mule3_modules());
    modules
}

/// Runs the `plimsoll` command line with these connectors.
///
/// It starts its own async runtime and log, and may start the executable again as a helper. So call it once, first
/// thing in a plain `fn main`.
pub fn main(modules: Vec<Module>) -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|first| first == plimsoll_console::sandbox::ARGUMENT) {
        return plimsoll_console::sandbox::main();
    }
    let arguments = Arguments::parse();
    match logging::start(&arguments.shared.log).and_then(|()| run(arguments, modules)) {
        Ok(status) => status,
        // As when the output goes to `head`.
        Err(error) if error.downcast_ref().is_some_and(|e: &io::Error| e.kind() == io::ErrorKind::BrokenPipe) => {
            ExitCode::FAILURE
        }
        Err(error) => {
            output::complain(format_args!("error: {}\n", output::redacted(&error.to_string())));
            ExitCode::from(2)
        }
    }
}

fn run(arguments: Arguments, modules: Vec<Module>) -> Result<ExitCode> {
    memory::watch(arguments.shared.max_memory)?;
    // A poller and its worker must not wait for each other's thread, even on one core.
    let workers = std::thread::available_parallelism().map_or(2, |cores| cores.get().max(2));
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(workers)
        .thread_stack_size(STACK_SIZE)
        .thread_keep_alive(SPARE_THREAD_LIFE)
        .enable_all()
        .build()?;
    let handle = runtime.handle().clone();
    let command = move || handle.block_on(commands::run(arguments, modules));
    let result = std::thread::Builder::new().stack_size(STACK_SIZE).spawn(command)?.join();
    // A call that hangs must not hold up the exit. Whatever it was for is stored.
    runtime.shutdown_background();
    result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
