//! docs/faults.md against the tests that it names.

use std::path::Path;

const PAGE: &str = include_str!("../../../../docs/faults.md");

fn rust_under(path: &Path) -> String {
    match path.read_dir() {
        Ok(entries) => entries.map(|entry| rust_under(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|it| it == "rs") => std::fs::read_to_string(path).unwrap(),
        Err(_) => String::new(),
    }
}

#[test]
fn each_fault_names_tests_that_exist() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let source = rust_under(&root.join("crates")) + &rust_under(&root.join("connectors"));
    let functions: std::collections::HashSet<_> =
        source.split("fn ").filter_map(|rest| rest.split('(').next()).collect();
    let faults: Vec<_> = PAGE.split("\n### ").skip(1).collect();
    assert_eq!(faults.len(), 40);
    for fault in faults {
        let (_, tests) = fault.split_once("\nTests: ").unwrap_or_else(|| panic!("no tests in {fault}"));
        for name in tests.split("\n\n").next().unwrap().split('`').skip(1).step_by(2) {
            assert!(functions.contains(name), "there is no test `{name}`");
        }
    }
}
