//! Completions, and the release archive.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::{Sandbox, assert_mentions};

/// Runs a script in the sandbox, and returns what it printed.
#[track_caller]
fn bash(sandbox: &Sandbox, script: &str) -> String {
    let mut bash = Command::new("bash");
    bash.args(["-eo", "pipefail", "-c", script]).current_dir(sandbox.path("")).env_remove("PLIMSOLL_STATE");
    let output = bash.env("ROOT", concat!(env!("CARGO_MANIFEST_DIR"), "/../..")).output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn bash_completes_commands_options_and_values_under_the_name_of_the_binary() {
    for name in ["plimsoll", "my_plimsoll"] {
        let sandbox = Sandbox::new();
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_plimsoll"), sandbox.path(name)).unwrap();
        let complete = |words: &str| {
            let script = format!(
                r#"source <(./{name} completions bash)
                   COMP_WORDS=({name} {words}) COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
                   [[ $(complete -p {name}) =~ -F\ ([^ ]+) ]]
                   "${{BASH_REMATCH[1]}}" {name} "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
                   echo -n "${{COMPREPLY[@]}}""#
            );
            bash(&sandbox, &script)
        };
        assert_eq!(complete("park"), "parked");
        assert_eq!(complete("parked rep"), "replay");
        assert_eq!(complete("state list --timez"), "--timezone");
        assert_eq!(complete("check --format j"), "json");
    }
}

#[test]
fn other_shells_get_a_script_and_an_unknown_one_a_list() {
    let sandbox = Sandbox::new();
    for shell in ["zsh", "fish", "elvish", "powershell"] {
        assert_mentions(&sandbox.says(&format!("completions {shell}")), &["plimsoll", "backfill", "map-path"]);
    }
    sandbox.refuses("completions csh", "zsh");
}

/// A release build takes minutes, so `cargo build` is played by a script that leaves a launcher of this binary.
#[test]
fn the_example_runs_from_the_unpacked_release_archive() {
    let sandbox = Sandbox::new();
    sandbox.write("launcher", concat!("#!/bin/sh\nexec '", env!("CARGO_BIN_EXE_plimsoll"), "' \"$@\"\n"));
    let (launcher, built) = (sandbox.path("launcher"), sandbox.path("elsewhere/release/plimsoll"));
    let build = format!("exec install -D '{}' '{}'", launcher.display(), built.display());
    sandbox.write("bin/cargo", format!("#!/bin/sh\n[ \"$1\" != build ] || {build}\nexec '{}' \"$@\"\n", env!("CARGO")));
    fs::set_permissions(sandbox.path("bin/cargo"), fs::Permissions::from_mode(0o755)).unwrap();

    let archive = bash(&sandbox, r#"PATH=$PWD/bin:$PATH CARGO_TARGET_DIR=elsewhere "$ROOT/scripts/release""#);
    let archive = archive.trim_end();
    assert!(archive.contains(concat!("/elsewhere/dist/plimsoll-", env!("CARGO_PKG_VERSION"), "-")), "{archive}");
    bash(&sandbox, "cd elsewhere/dist && sha256sum --check *.sha256");
    let listing = bash(&sandbox, &format!("mkdir unpacked && tar -xvf '{archive}' -C unpacked --strip-components=1"));
    let parts = ["/LICENSE", "/README.md", "/docs/install.md", "/deploy/plimsoll@.service", "/completions/_plimsoll"];
    assert_mentions(&listing, &parts);
    assert_mentions(&sandbox.read("unpacked/THIRD-PARTY.txt"), &["\ntokio v", "Tokio Contributors"]);
    assert_mentions(&bash(&sandbox, "unpacked/examples/orders/run data"), &["1,anchor,new", "3,rope,new"]);
}
