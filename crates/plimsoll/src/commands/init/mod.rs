//! `plimsoll init`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use plimsoll_config::MAIN_YAML;
use plimsoll_sdk::Module;

use crate::Result;
use crate::output::say;

pub(super) fn run(folder: &Path, modules: &[Module]) -> Result<()> {
    let schema = plimsoll_config::schema(modules);
    let files = [
        (MAIN_YAML, include_str!("app.yaml")),
        ("plimsoll.schema.json", &schema),
        ("inbox/order-1.json", include_str!("order-1.json")),
    ]
    .map(|(name, content)| (folder.join(name), content));
    if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        return Err(format!("{} exists, so nothing was written; name another folder", path.display()).into());
    }
    // The file in the subfolder goes first, as its folder is the likeliest to be in the way.
    for (path, content) in files.iter().rev() {
        write_new(path, content).map_err(|error| format!("{} can't be written: {error}", path.display()))?;
    }
    let (app, folder) = (files[0].0.display(), shell_word(&folder.to_string_lossy()));
    say(format_args!(
        "Wrote {app}, which watches the folder beside it. Try:\n\n  \
         plimsoll sample {folder} orders\n  \
         plimsoll run {folder}"
    ))
}

fn shell_word(text: &str) -> String {
    match text.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c)) {
        true => text.into(),
        false => format!("'{}'", text.replace('\'', r"'\''")),
    }
}

fn write_new(path: &Path, content: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::create_new(path)?.write_all(content.as_bytes())
}
