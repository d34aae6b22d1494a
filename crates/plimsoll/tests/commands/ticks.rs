//! What an operator's orders mean for the ticks that a start makes up.

use crate::support::{Sandbox, eventually, record};

const YEARLY: &str = r#"<cron expression="0 0 0 1 1 ?"/>"#;
const DAILY: &str = r#"<fixed-frequency frequency="1" timeUnit="DAYS"/>"#;

/// A stopped app whose flow last fired four years ago.
fn long_stopped(strategy: &str, missed_ticks: &str) -> Sandbox {
    let sandbox = Sandbox::with_app(&format!(
        r#"<flow name="main"><scheduler plimsoll:missedTicks="{missed_ticks}">
             <scheduling-strategy>{strategy}</scheduling-strategy></scheduler>{}</flow>"#,
        record("'tick'")
    ));
    sandbox.once();
    let state = rusqlite::Connection::open(sandbox.path(".plimsoll/app.db")).unwrap();
    let sql = "UPDATE sources SET last_tick = unixepoch('now', '-4 years', '-1 hour') * 1000000";
    assert_eq!(state.execute(sql, []), Ok(1));
    state.execute("DELETE FROM reports", []).unwrap();
    sandbox
}

/// How many runs a start makes before it waits for a tick.
fn made_up(sandbox: &Sandbox) -> usize {
    let (before, running) = (sandbox.lines().len(), sandbox.start(&[]));
    eventually("it waits", || {
        let status = sandbox.json("status app.xml");
        status["flows"][0]["nextRun"].as_str() > status["at"].as_str()
    });
    running.terminate();
    sandbox.lines().len() - before
}

#[test]
fn ticks_from_before_a_change_of_schedule_are_not_made_up() {
    let sandbox = long_stopped(YEARLY, "latest");
    sandbox.says("schedule app.xml main --every 1h");
    sandbox.says("schedule app.xml main --reset");
    assert_eq!(made_up(&sandbox), 0);

    let sandbox = long_stopped(YEARLY, "all");
    sandbox.says("schedule app.xml main --every 30d");
    assert_eq!(made_up(&sandbox), 0);
}

#[test]
fn an_order_that_changes_nothing_drops_no_tick() {
    let sandbox = long_stopped(YEARLY, "all");
    sandbox.says("schedule app.xml main --reset");
    sandbox.says("resume app.xml");
    assert!(made_up(&sandbox) >= 4);
}

#[test]
fn one_run_stands_for_the_ticks_of_a_pause_on_a_stopped_app() {
    for strategy in [YEARLY, DAILY] {
        let sandbox = long_stopped(strategy, "all");
        sandbox.says("pause app.xml");
        sandbox.says("resume app.xml");
        assert_eq!(made_up(&sandbox), 1, "{strategy}");
    }
}

#[test]
fn a_cron_expression_that_never_fires_is_refused() {
    let sandbox = Sandbox::with_orders("payload.id");
    for cron in ["0 0 0 30 2 ?", "0 0 0 1 1 ? 2020"] {
        let refusal = sandbox.plimsoll(&["schedule", "app.xml", "sync", "--cron", cron], 2).stderr;
        assert!(refusal.contains("no time in the future"), "{refusal}");
    }
}
