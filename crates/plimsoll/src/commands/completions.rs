//! `plimsoll completions`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap_complete::Shell;

use crate::Result;
use crate::arguments::Arguments;

pub(super) fn run(shell: Shell) -> Result<()> {
    // A binary with connectors of its own has another name.
    let program = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let name = program.file_stem().and_then(|name| name.to_str()).unwrap_or("plimsoll");
    // The generator panics if it can't write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::definition(), name, &mut script);
    Ok(io::stdout().write_all(&script)?)
}
