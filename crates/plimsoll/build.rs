//! Has the linker put the code that every run needs in one place. See `start-up.ld`.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=start-up.ld");
    let setting = |name| env::var(name).unwrap_or_default();
    // Some linkers, such as mold, can't read the script.
    let flags = setting("CARGO_ENCODED_RUSTFLAGS");
    let has_default_linker = setting("RUSTC_LINKER").is_empty() && !flags.contains("link");
    if setting("TARGET") == "x86_64-unknown-linux-gnu" && setting("PROFILE") == "release" && has_default_linker {
        println!("cargo::rustc-link-arg-bins=-T{}/start-up.ld", setting("CARGO_MANIFEST_DIR"));
    }
}
