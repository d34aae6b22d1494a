use std::process::Stdio;

use crate::support::Sandbox;

const POLL: &str = "poll sqlite:shop.db --table orders --watermark version --once";

fn ids(lines: &str) -> Vec<i64> {
    lines.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()["id"].as_i64().unwrap()).collect()
}

#[test]
fn each_run_prints_what_has_changed_in_order() {
    let sandbox = Sandbox::with_orders("1");
    assert_eq!(sandbox.says(POLL).lines().next(), Some(r#"{"id":1,"version":10,"note":"1"}"#));
    sandbox.sql("UPDATE orders SET version = 50 WHERE id = 1; INSERT INTO orders VALUES (4, 40, '')");
    assert_eq!([ids(&sandbox.says(POLL)), ids(&sandbox.says(POLL))], [vec![4, 1], vec![]]);
}

#[test]
fn a_first_run_begins_where_it_is_told() {
    for (start, first) in [("now", vec![]), ("20", vec![2, 3])] {
        let (sandbox, poll) = (Sandbox::with_orders("1"), format!("{POLL} --start {start} --out out/orders.jsonl"));
        sandbox.says(&poll);
        sandbox.sql("INSERT INTO orders VALUES (4, 40, '')");
        assert_eq!(sandbox.says(&poll), "");
        assert_eq!(ids(&sandbox.read("out/orders.jsonl")), [first, vec![4]].concat());
    }
}

#[test]
fn tables_of_one_name_in_two_databases_do_not_share_a_position() {
    let sandbox = Sandbox::with_orders("1");
    sandbox.write("other/shop.db", std::fs::read(sandbox.path("shop.db")).unwrap());
    assert_eq!(ids(&sandbox.says(POLL)), [1, 2, 3]);
    assert_eq!(ids(&sandbox.says(&POLL.replace("shop.db", "other/shop.db"))), [1, 2, 3]);
}

#[test]
fn rows_that_a_closed_reader_did_not_get_are_printed_next_time() {
    let sandbox = Sandbox::with_orders("1");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = sandbox.command(&POLL.split(' ').collect::<Vec<_>>());
    assert_eq!(command.stdout(writer).stderr(Stdio::null()).status().unwrap().code(), Some(1));
    assert_eq!(ids(&sandbox.says(POLL)), [1, 2, 3]);
}

#[test]
fn what_can_not_be_polled_is_refused_without_its_password() {
    let sandbox = Sandbox::new();
    sandbox.refuses("poll missing --once", "missing is not a folder");
    sandbox.refuses("poll shop.db --table orders", "sqlite:FILE");
    sandbox.refuses("poll http://127.0.0.1:1/orders --table orders", "--table is for a database");
    sandbox.refuses("poll . --every 0s", "above zero");
    let output = sandbox.plimsoll(&["poll", "postgres://me:hunter2@127.0.0.1/shop"], 2);
    assert!(output.stderr.contains("--table") && !output.stderr.contains("hunter2"), "{}", output.stderr);
    assert!(!sandbox.path(".plimsoll").exists());
}
