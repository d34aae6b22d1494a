//! The crates depend on each other as ARCHITECTURE.md says, and on nothing that they don't use.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

/// Each crate under `crates`, with those that it may depend on. None is allowed a later one.
const LAYERS: &[(&str, &str)] = &[
    ("value", ""),
    ("java", "value"),
    ("formats", "value java"),
    ("dataweave", "value java formats"),
    ("mel", "value java formats"),
    ("sdk", "value formats"),
    ("net", "sdk"),
    ("model", "java dataweave mel sdk"),
    ("config", "java dataweave mel sdk model"),
    ("store", "value"),
    ("engine", "value java formats dataweave mel sdk model store"),
    ("admin", "value sdk model store engine"),
    ("console", "dataweave sdk net model config engine admin"),
    ("testkit", "sdk model store engine"),
];
const FOR_CONNECTORS: &str = "java mel sdk net";

struct Crate {
    name: String,
    folder: String,
    /// Each with whether only tests have it.
    dependencies: Vec<(String, bool)>,
}

fn crates() -> Vec<Crate> {
    let arguments = ["metadata", "--no-deps", "--offline", "--format-version=1"];
    let output = Command::new(env!("CARGO")).args(arguments).output().unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let dependency = |it: &Value| (text(&it["name"]), it["kind"] == "dev");
    let read = |package: &Value| Crate {
        name: text(&package["name"]),
        folder: text(&package["manifest_path"]).replace("/Cargo.toml", ""),
        dependencies: package["dependencies"].as_array().unwrap().iter().map(dependency).collect(),
    };
    metadata["packages"].as_array().unwrap().iter().map(read).collect()
}

fn rust_under(path: &Path) -> String {
    match path.is_dir() {
        true => fs::read_dir(path).unwrap().map(|entry| rust_under(&entry.unwrap().path())).collect(),
        false if path.extension() == Some("rs".as_ref()) => fs::read_to_string(path).unwrap(),
        false => String::new(),
    }
}

#[test]
fn no_dependency_goes_against_the_arrows() {
    for Crate { name, folder, dependencies } in crates() {
        let Some(short) = name.strip_prefix("plimsoll-") else { continue };
        let allowed = match LAYERS.iter().find(|(layer, _)| *layer == short) {
            Some((_, allowed)) => allowed,
            None if Path::new(&folder).parent().unwrap().ends_with("crates") => panic!("{name} has no layer"),
            None => FOR_CONNECTORS,
        };
        let needed = dependencies.iter().filter(|(_, is_for_tests)| !is_for_tests);
        for used in needed.filter_map(|(used, _)| used.strip_prefix("plimsoll-")) {
            assert!(allowed.split(' ').any(|it| it == used), "{name} must not depend on plimsoll-{used}");
        }
    }
}

#[test]
fn every_dependency_is_used() {
    for Crate { name, folder, dependencies } in crates() {
        let (sources, all) = (rust_under(&Path::new(&folder).join("src")), rust_under(Path::new(&folder)));
        for (used, is_for_tests) in dependencies {
            let library = used.replace("md-5", "md5").replace('-', "_");
            let code = if is_for_tests { &all } else { &sources };
            let is_named = ["::", " as "].iter().any(|next| code.contains(&format!("{library}{next}")));
            assert!(is_named, "{name} does not use {used}");
        }
    }
}
