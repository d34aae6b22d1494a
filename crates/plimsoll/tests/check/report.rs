//! `check` as a migration report.

use serde_json::{Value, json};

use crate::support::{Sandbox, assert_mentions, scheduled};

fn estate() -> Sandbox {
    let sandbox = Sandbox::new();
    let publish = r#"<jms:publish xmlns:jms="http://www.mulesoft.org/schema/mule/jms"/>"#;
    let oracle = r#"<db:config name="db"><db:oracle-connection/></db:config>"#;
    sandbox.config("a.xml", &scheduled("<logger/>"));
    sandbox.config("b.xml", &scheduled(r#"<logger message="${host}:${port}"/>"#));
    sandbox.config("c.xml", &scheduled(&publish.repeat(2)));
    sandbox.config("d.xml", &format!("{oracle}{}", scheduled(publish)));
    sandbox
}

#[test]
fn one_app_gets_its_guarantees_and_what_is_left_to_do() {
    let sandbox = estate();
    assert_mentions(&sandbox.plimsoll(&["check", "b.xml"], 0).stdout, &["properties to set: host, port"]);
    let parts = ["flow `main`: as written", "use a VM queue", "not supported: db:oracle-connection, jms:*"];
    assert_mentions(&sandbox.plimsoll(&["check", "d.xml"], 1).stdout, &parts);
}

#[test]
fn many_apps_are_summed_up() {
    let (sandbox, all) = (estate(), ["check", "a.xml", "b.xml", "c.xml", "d.xml"]);
    assert_mentions(&sandbox.plimsoll(&all, 1).stdout, &["needs settings", "2 of 4 apps load"]);
    sandbox.plimsoll(&all[..3], 0);
    let report: Value =
        serde_json::from_str(&sandbox.plimsoll(&[&all[..], &["--format", "json"]].concat(), 1).stdout).unwrap();
    let verdicts: Vec<_> =
        report["apps"].as_array().unwrap().iter().map(|app| app["verdict"].as_str().unwrap()).collect();
    assert_eq!(verdicts, ["ready", "needs settings", "blocked", "blocked"]);
    assert_eq!(report["apps"][1]["unsetProperties"], json!(["host", "port"]));
    assert_eq!(report["blockers"], json!([{"name": "jms:*", "apps": 2}, {"name": "db:oracle-connection", "apps": 1}]));
}

#[test]
fn the_compatibility_page_calls_nothing_missing_that_is_there() {
    let modules = plimsoll::modules();
    let described = plimsoll_config::reference(&modules) + &plimsoll_config::mule_3_reference(&modules);
    let page = plimsoll_config::compatibility(&modules);
    let missing: Vec<_> = page.split("## What is missing").nth(1).unwrap().split('`').skip(1).step_by(2).collect();
    assert!(missing.contains(&"jms:*"));
    for name in missing {
        let heading = name.strip_suffix('*').map_or(format!("### `{name}`"), |prefix| format!("### `{prefix}"));
        assert!(!described.contains(&heading), "{name}");
    }
}

#[test]
fn java_beans_are_named() {
    let sandbox = Sandbox::with_mule3(r#"<spring:bean name="b" class="com.shop.Mover"/>"#);
    assert_mentions(&sandbox.plimsoll(&["check", "app.xml"], 1).stdout, &["not supported: spring:bean"]);
}
