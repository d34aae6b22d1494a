use serde_json::json;

use crate::support::{EVERY_50_MS, Sandbox, assert_mentions, record, scheduled};
use crate::{NOTHING, orders_flow};

#[test]
fn a_watermark_can_be_read_moved_and_reset() {
    let sandbox = Sandbox::with_orders("payload.id");
    sandbox.once();
    assert_eq!(sandbox.says("state get app.xml sync"), "30\n");
    let state = &sandbox.json("state list app.xml")["flows"][0];
    assert_eq!([&state["watermark"], &state["waiting"], &state["parked"]], [30, 0, 0]);
    sandbox.refuses("state set app.xml sync yesterday", "not a Number");
    assert_eq!(sandbox.says("state set app.xml sync 10"), "`sync` goes on after 10; it was 30\n");
    assert_eq!([sandbox.once(), sandbox.once()], [vec!["2", "3"], vec![]]);
    sandbox.says("state reset app.xml sync");
    assert_eq!(sandbox.once(), ["1", "2", "3"]);
}

#[test]
fn a_watermark_can_be_set_before_the_first_run() {
    let sandbox = Sandbox::with_orders("payload.id");
    assert_eq!(sandbox.json("state list app.xml"), json!({"flows": [], "jobs": [], "entries": []}));
    sandbox.refuses("state set app.xml snyc 20", "neither a flow nor a stored key");
    assert!(!sandbox.path(".plimsoll").exists());
    assert_eq!(sandbox.says("state set app.xml sync #[10+10]"), "`sync` goes on after 20\n");
    assert_eq!(sandbox.once(), ["3"]);
}

#[test]
fn a_first_watermark_in_another_form_than_the_rows_stops_the_poll() {
    let sandbox = Sandbox::with_orders("payload.id");
    sandbox.sql("UPDATE orders SET note = '2026-03-01 0' || id || ':00:00'");
    sandbox.app(&orders_flow("sync", "note", "payload.id"));
    sandbox.says("state set app.xml sync 2026-03-01T02:00:00");
    let (lines, log) = sandbox.once_with(&[], 1);
    assert!(lines.is_empty() && log.contains("in the form of"), "{log}");
    sandbox.plimsoll(&["state", "set", "app.xml", "sync", "2026-03-01 02:00:00"], 0);
    assert_eq!(sandbox.once(), ["3"]);
}

#[test]
fn a_changed_source_stops_until_its_position_is_kept_or_reset() {
    for (decision, delivered) in [("keep", &NOTHING[..]), ("reset", &["1", "2", "3"])] {
        let sandbox = Sandbox::with_orders("payload.id");
        sandbox.once();
        sandbox.sql("ALTER TABLE orders RENAME version TO revision");
        sandbox.app(&orders_flow("sync", "revision", "payload.id"));
        let (lines, log) = sandbox.once_with(&[], 1);
        assert!(lines.is_empty() && log.contains("plimsoll state keep"), "{log}");
        sandbox.says(&format!("state {decision} app.xml sync"));
        assert_eq!(sandbox.once(), delivered);
    }
}

#[test]
fn a_flow_can_take_over_the_state_of_a_former_name() {
    let sandbox = Sandbox::with_orders("payload.id");
    sandbox.once();
    sandbox.sql("ALTER TABLE orders RENAME version TO revision");
    sandbox.app(&orders_flow("export", "revision", "payload.id"));
    sandbox.says("state keep app.xml export --from sync");
    assert_eq!(sandbox.once(), NOTHING);
}

#[test]
fn a_removed_flow_is_reported_until_its_position_is_reset_and_its_items_are_gone() {
    let sandbox = Sandbox::with_orders("payload.note as Number");
    sandbox.once_with(&[], 1);
    sandbox.app(&scheduled("<logger/>"));
    let log = || sandbox.once_with(&[], 0).1;
    assert_mentions(&log(), &["`sync`", "belongs to no flow", "parked items"]);
    sandbox.says("parked discard app.xml --all");
    assert_mentions(&log(), &["`sync`", "plimsoll state reset"]);
    sandbox.says("state reset app.xml sync");
    assert!(!log().contains("`sync`"));
}

#[test]
fn a_sqlite_url_does_not_become_the_name_of_a_state_file() {
    Sandbox::with_orders("payload.id").refuses("run app.xml --once --state sqlite:state.db", "a plain path");
}

#[test]
fn a_stored_value_keeps_its_type_when_it_is_set() {
    let sandbox = Sandbox::with_app(&scheduled(&format!(
        r#"<os:retrieve key="mark" target="mark"><os:default-value>#[1]</os:default-value></os:retrieve>
           {}<os:store key="mark"><os:value>#[vars.mark]</os:value></os:store>"#,
        record("(typeOf(vars.mark) as String) ++ ' ' ++ (vars.mark as String)")
    )));
    sandbox.once();
    assert_eq!(sandbox.json("state list app.xml")["entries"], json!([{"store": "default", "key": "mark", "value": 1}]));
    sandbox.refuses("state set app.xml mark soon", "Number");
    sandbox.says("state set app.xml mark 42");
    assert_eq!((sandbox.once(), sandbox.says("state get app.xml mark")), (vec!["Number 42".into()], "42\n".into()));
    sandbox.says("state set app.xml mark #[|2026-01-05|] --store default");
    assert_eq!(sandbox.once(), ["Date 2026-01-05"]);
    assert_eq!(sandbox.says("state reset app.xml mark"), "`mark` is removed; it was 2026-01-05\n");
    assert_eq!(sandbox.once(), ["Number 1"]);
}

#[test]
fn a_folder_has_no_watermark_to_set() {
    let listener = format!(r#"<file:listener directory="in" autoDelete="true">{EVERY_50_MS}</file:listener>"#);
    let sandbox = Sandbox::with_app(&format!(r#"<flow name="load">{listener}<logger/></flow>"#));
    sandbox.refuses("state set app.xml load 5", "no watermark");
}

#[test]
fn the_state_of_a_removed_flow_is_reported_and_kept() {
    let sandbox = Sandbox::with_orders("payload.id");
    sandbox.once();
    sandbox.app(&crate::support::scheduled("<logger/>"));
    crate::support::assert_mentions(&sandbox.once_with(&[], 0).1, &["the state of `sync`", "belongs to no flow"]);
    sandbox.sql("INSERT INTO orders VALUES (4, 40, '4')");
    sandbox.app(&orders_flow("sync", "version", "payload.id"));
    assert_eq!(sandbox.once(), ["4"]);
}
