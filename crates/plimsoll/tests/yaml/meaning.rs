//! What a YAML app does.

use crate::support::{Sandbox, assert_mentions};
use crate::{ROOT, code_blocks, logged, scheduled, with_yaml};

const EVERYTHING: &str = include_str!("everything.yaml");

const EXPECTED: [&str; 6] = ["hello Ada", "3", "6 and 1.5", "left+right", "SHOP:EMPTY", "closed"];

#[test]
fn xml_and_yaml_of_one_app_do_the_same() {
    assert_eq!(logged(&Sandbox::with_app(include_str!("everything.xml")), &["app.xml"]), EXPECTED);
    assert_eq!(logged(&with_yaml(EVERYTHING), &["main.yaml"]), EXPECTED);
}

#[test]
fn the_orders_example_is_one_app_in_both_spellings() {
    let sandbox = Sandbox::new();
    let run = |file: &str| sandbox.plimsoll(&["run", &format!("{ROOT}/examples/orders/{file}"), "--once"], 0).stderr;
    run("shop.xml");
    assert_mentions(&run("orders.yaml"), &["copied order 3: new", "3 items done"]);
    run("shop.xml");
    assert_mentions(&run("orders.xml"), &["copied order 1: shipped", "2 items done"]);
    assert_mentions(&run("orders.yaml"), &["0 items done"]);
}

#[test]
fn a_file_means_the_same_however_it_is_saved() {
    let utf_16: Vec<u8> = format!("\u{feff}{EVERYTHING}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants = [
        format!("\u{feff}{}", EVERYTHING.replace('\n', "\r\n")).into_bytes(),
        EVERYTHING.replace('\n', "\r").into_bytes(),
        EVERYTHING.replace('\n', "  \n\n").into_bytes(),
        format!("---\n{EVERYTHING}...\n---\n").into_bytes(),
        utf_16,
    ];
    for variant in variants {
        assert_eq!(logged(&with_yaml(variant), &["main.yaml"]), EXPECTED);
    }
}

#[test]
fn values_stay_as_they_are_written() {
    let values = ["no", "1.10", "010", "12:30", "0x1F", "1e3", "2026-01-02", "+1", "True"];
    let alone = values.map(|value| format!("- logger: {value}\n")).concat();
    let listed = format!("- logger:\n    message: [{}]", values.join(", "));
    let mut lines = logged(&with_yaml(scheduled(&(alone + &listed))), &["main.yaml"]);
    assert_eq!(lines.pop().unwrap(), format!("[{}]", values.join(", ")));
    assert_eq!(lines, values);
}

#[test]
fn a_mapping_is_an_object_that_no_property_can_break_out_of() {
    let steps = r##"
- set-payload:
    value:
      typed: [1, -2.5, true, null, "1", "#[1 + 1] items", "#[[1] // a comment\n]"]
      "#['computed']": Dear ${name}
      price: $5 \ "each"
- logger: "#[write(payload, 'application/json', {indent: false})]""##;
    let name = r#"a", b: "$(1)\"#;
    let lines = logged(&with_yaml(scheduled(steps)), &["main.yaml", &format!("-Dname={name}")]);
    let expected = serde_json::json!({
        "typed": [1, -2.5, true, null, "1", "2 items", [1]],
        "computed": format!("Dear {name}"),
        "price": "$5 \\ \"each\"",
    });
    assert_eq!(serde_json::from_str::<serde_json::Value>(&lines[0]).unwrap(), expected);
}

#[test]
fn aliases_and_merges_repeat_values() {
    let steps = "- logger: &first {message: &text one, category: main}\n- logger: *first\n\
                 - logger: {message: two, <<: *first}\n- logger: *text";
    let log = with_yaml(scheduled(steps)).plimsoll(&["run", "main.yaml", "--once"], 0).stderr;
    let words: Vec<_> = log.lines().filter_map(|line| line.rsplit(' ').next()).collect();
    assert!(words.ends_with(&["one", "one", "two", "one"]), "{log}");
}

#[test]
fn files_of_both_kinds_import_each_other() {
    let sandbox = Sandbox::with_app(r#"<import file="last.yml"/><sub-flow name="a"><flow-ref name="b"/></sub-flow>"#);
    sandbox.write("main.yaml", format!("import: app.xml\n{}", scheduled("- flow-ref: a")));
    sandbox.write("last.yml", "sub-flow: {b: [logger: reached]}");
    assert_eq!(logged(&sandbox, &["main.yaml"]), ["reached"]);
}

#[test]
fn a_failing_script_is_placed_in_its_block() {
    let steps = "- transform: |  # é\n    var a = 'é'\n    ---\n    {b: a as Number}";
    let log = with_yaml(scheduled(steps)).plimsoll(&["run", "main.yaml", "--once"], 1).stderr;
    assert_mentions(&log, &["main.yaml:7:13"]);
}

#[test]
fn the_manuals_examples_load() {
    let examples: Vec<_> = code_blocks("yaml.md").into_iter().filter(|(language, _)| language == "yaml").collect();
    assert_eq!(examples.len(), 3);
    for (_, example) in examples {
        let sandbox = with_yaml(example);
        sandbox.write("shop.properties", "");
        sandbox.write("defaults.yaml", "");
        let report = sandbox.plimsoll(&["check", "main.yaml", "-Dchat.token=t"], 0).stdout;
        assert_mentions(&report, &["0 errors, 0 warnings"]);
    }
}
