//! What becomes of a file once its flow has ended.

use std::fs;

use crate::support::{Sandbox, eventually, record};
use crate::{GATE, GATE_CONFIG, assert_mentions, listening, recorder};

#[test]
fn a_file_is_deleted_moved_or_renamed_and_never_read_again() {
    for (action, place) in [
        (r#"autoDelete="true""#, None),
        (r#"moveToDirectory="done/new""#, Some("done/new/a.txt")),
        (r#"moveToDirectory="done" autoDelete="true""#, Some("done/a.txt")),
        (r##"moveToDirectory="done" renameTo="#[attributes.fileName ++ '.old']""##, Some("done/a.txt.old")),
        (r#"moveToDirectory="in/done""#, Some("in/done/a.txt")),
        (r##"moveToDirectory="#['in/' ++ attributes.size]""##, Some("in/1/a.txt")),
        (r##"renameTo="#['old-' ++ attributes.fileName]""##, Some("in/old-a.txt")),
    ] {
        let sandbox = recorder(action);
        sandbox.write("in/a.txt", "1");
        assert_eq!([sandbox.once(), sandbox.once()], [vec!["a.txt=1"], vec![]], "{action}");
        assert!(!sandbox.path("in/a.txt").exists(), "{action}");
        assert!(place.is_none_or(|place| sandbox.read(place) == "1"), "{action}");
    }
}

#[test]
fn a_post_action_sees_the_variables_of_the_flow() {
    let steps = r##"<set-variable variableName="kind" value="#[payload.kind]"/>"##;
    let sandbox = Sandbox::with_app(&listening(r##"moveToDirectory="#[vars.kind]""##, "", steps));
    sandbox.write("in/a.json", r#"{"kind": "orders"}"#);
    sandbox.once();
    assert_eq!(sandbox.names("orders"), ["a.json"]);
}

#[test]
fn a_replay_does_not_repeat_the_last_write_of_a_flow_whose_post_action_could_not_be_evaluated() {
    let sandbox = recorder(r##"moveToDirectory="#[payload as Number as String]""##);
    sandbox.write("in/a.txt", "x");
    assert_eq!(sandbox.once_with(&[], 1).0, ["a.txt=x"]);
    sandbox.write("app.xml", sandbox.read("app.xml").replace("#[payload as Number as String]", "done"));
    sandbox.plimsoll(&["parked", "replay", "app.xml", "--all"], 0);
    assert!(sandbox.once().is_empty());
    sandbox.assert_nothing_parked();
}

#[test]
fn a_taken_name_is_overwritten_only_on_request() {
    for (more, archived, left) in
        [("", "1", vec!["a.txt"]), (r#"overwrite="true""#, "2", vec![]), (r#"autoDelete="true""#, "1", vec![])]
    {
        let sandbox = recorder(&format!(r#"moveToDirectory="done" {more}"#));
        for content in ["1", "2"] {
            sandbox.write_dated("in/a.txt", content, 0);
            assert_eq!(sandbox.once(), [format!("a.txt={content}")], "{more}");
        }
        assert!(sandbox.once().is_empty(), "{more}");
        assert_eq!(sandbox.read("done/a.txt"), archived, "{more}");
        assert_eq!(sandbox.names("in"), left, "{more}");
    }
}

#[test]
fn a_deleted_file_that_is_sent_again_is_new() {
    let sandbox = recorder(r#"autoDelete="true""#);
    sandbox.write("original.txt", "1");
    for _ in 0..2 {
        fs::hard_link(sandbox.path("original.txt"), sandbox.path("in/a.txt")).unwrap();
        assert_eq!(sandbox.once(), ["a.txt=1"]);
    }
}

#[test]
fn a_name_from_data_can_not_lead_out_of_the_folder() {
    let action = r##"moveToDirectory="done" renameTo="#[payload]""##;
    let sandbox = recorder(action);
    sandbox.write("in/a.txt", "../escaped");
    assert_mentions(&sandbox.once_with(&[], 0).1, &["FILE:ILLEGAL_PATH", "stays where it is"]);
    assert!(sandbox.path("in/a.txt").exists() && !sandbox.path("escaped").exists());
}

#[test]
fn a_failed_file_is_parked_with_its_content_however_it_was_removed() {
    let delete = r##"<file:delete path="#[attributes.path]"/>"##;
    for (action, first) in [(r#"autoDelete="true""#, ""), ("", delete)] {
        let sandbox =
            Sandbox::with_app(&listening(action, "", &format!("{first}{}", record("1 / (payload as Number)"))));
        sandbox.write("in/large.txt", "x".repeat(300_000));
        sandbox.write("in/small.txt", "xx");
        sandbox.write("in/good.txt", "1");
        assert_eq!(sandbox.once_with(&[], 1).0, ["1"]);
        assert!(sandbox.names("in").is_empty());
        sandbox.app(&listening(action, "", &record("attributes.fileName ++ ' ' ++ sizeOf(payload)")));
        sandbox.replay_parked();
        assert_eq!(sandbox.once(), ["large.txt 300000", "small.txt 2"]);
        sandbox.assert_nothing_parked();
    }
}

#[test]
fn a_failed_file_can_stay_until_its_replay_succeeds() {
    let action = r#"moveToDirectory="done" applyPostActionWhenFailed="false""#;
    let sandbox = Sandbox::with_app(&listening(action, "", &record("payload as Number")));
    sandbox.write("in/a.txt", "x");
    sandbox.once_with(&[], 1);
    sandbox.app(&listening(action, "", &record("payload")));
    assert!(sandbox.once().is_empty());
    assert_eq!(sandbox.names("in"), ["a.txt"]);
    sandbox.replay_parked();
    assert_eq!(sandbox.once(), ["x"]);
    assert_eq!(sandbox.names("done"), ["a.txt"]);
}

#[test]
fn only_the_clean_up_is_retried_and_it_spares_a_newer_file() {
    let sandbox = recorder(r#"moveToDirectory="blocked/done""#);
    sandbox.write("blocked", "a file where a folder is needed");
    sandbox.write("in/a.txt", "1");
    sandbox.write("in/b.txt", "1");
    let running = sandbox.start(&[]);
    eventually("the move fails", || running.log().contains("blocked/done") && sandbox.lines().len() == 2);
    // The exit status depends on whether a move fails once more during the stop.
    running.terminate();
    sandbox.deliver("in/b.txt", "2");
    fs::remove_file(sandbox.path("blocked")).unwrap();
    assert_eq!(sandbox.once(), ["b.txt=2"]);
    assert_eq!([sandbox.read("blocked/done/a.txt"), sandbox.read("blocked/done/b.txt")], ["1", "2"]);
}

#[test]
fn an_outage_leaves_the_file_in_place() {
    let steps = format!("{GATE}{}", record("payload"));
    let sandbox = Sandbox::with_app(&format!("{GATE_CONFIG}{}", listening(r#"autoDelete="true""#, "", &steps)));
    sandbox.write("in/a.txt", "1");
    let running = sandbox.start(&[]);
    eventually("the flow is held", || running.log().contains("FILE:CONNECTIVITY"));
    assert_eq!(sandbox.names("in"), ["a.txt"]);
    fs::create_dir(sandbox.path("gate")).unwrap();
    eventually("the file is deleted", || sandbox.names("in").is_empty());
    assert_eq!(sandbox.lines(), ["1"]);
}

#[test]
fn a_file_that_is_removed_during_a_poll_is_not_taken_for_a_new_one() {
    let delete = r##"<file:delete path="#[attributes.path]"/>"##;
    for (action, last) in [(r#"autoDelete="true""#, ""), ("", delete)] {
        let app = listening(action, "", &format!("{}{last}", record("payload")));
        let sandbox = Sandbox::with_app(&app.replace(r#"frequency="50""#, r#"frequency="1""#));
        (0..500).for_each(|number| sandbox.write(&format!("in/{number}.txt"), number.to_string()));
        let running = sandbox.start(&[]);
        eventually("all files are gone", || sandbox.names("in").is_empty());
        assert!(running.terminate().success());
        assert!(sandbox.once().is_empty());
        assert_eq!(sandbox.lines().len(), 500);
        sandbox.assert_nothing_parked();
    }
}

#[test]
fn a_file_in_the_place_of_the_archive_folder_is_not_overwritten() {
    let sandbox = recorder(r#"moveToDirectory="done" overwrite="true""#);
    sandbox.write("done", "notes");
    sandbox.write("in/a.txt", "1");
    assert_mentions(&sandbox.once_with(&[], 1).1, &["not a folder"]);
    assert_eq!(sandbox.read("done"), "notes");
    fs::remove_file(sandbox.path("done")).unwrap();
    assert!(sandbox.once().is_empty() && sandbox.read("done/a.txt") == "1");
}
