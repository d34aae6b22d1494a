//! Waiting for a working directory that is not there yet, as for a share that is not mounted.

use crate::support::{EVERY_50_MS, Sandbox, eventually, record, scheduled};

fn config(strategy: &str) -> String {
    format!(
        r#"<file:config name="share"><file:connection workingDir="share"><reconnection>{strategy}</reconnection></file:connection></file:config>"#
    )
}

#[test]
fn an_operations_strategy_replaces_its_configs() {
    for (name, attributes) in [
        ("read", r#"path="a""#),
        ("write", r#"path="a""#),
        ("write", r#"path="a" mode="APPEND""#),
        ("list", r#"directoryPath="a""#),
        ("copy", r#"sourcePath="a" targetPath="b""#),
        ("move", r#"sourcePath="a" targetPath="b""#),
        ("rename", r#"path="a" to="b""#),
        ("delete", r#"path="a""#),
        ("create-directory", r#"directoryPath="a""#),
    ] {
        for (own, attempts) in [("", 1), (r#"<reconnect count="3" frequency="1"/>"#, 3)] {
            let steps = format!(
                r#"<set-payload value="x"/><try><file:{name} config-ref="share" {attributes}>{own}</file:{name}>
                <error-handler><on-error-propagate type="FILE:RETRY_EXHAUSTED, FILE:ILLEGAL_PATH"/>
                <on-error-continue type="MULE:CONNECTIVITY"><logger/></on-error-continue></error-handler></try>"#
            );
            let sandbox = Sandbox::with_app(&(config(r#"<reconnect count="1" frequency="1"/>"#) + &scheduled(&steps)));
            assert_eq!(sandbox.once_with(&[], 0).1.matches("reconnecting").count(), attempts, "{name} {own}");
        }
    }
}

#[test]
fn a_listener_waits_for_its_folder_and_can_be_stopped_meanwhile() {
    let sandbox = Sandbox::with_app(&format!(
        r#"{}<flow name="main"><file:listener config-ref="share" directory="in"><reconnect-forever frequency="10"/>
        {EVERY_50_MS}</file:listener>{}</flow>"#,
        config(""),
        record("attributes.fileName")
    ));
    let waiting = || {
        let running = sandbox.start(&[]);
        eventually("it keeps trying", || running.log().matches("reconnecting").count() > 5);
        running
    };
    assert!(waiting().terminate().success());
    let _running = waiting();
    sandbox.write("mount/in/a.txt", "a");
    std::fs::rename(sandbox.path("mount"), sandbox.path("share")).unwrap();
    eventually("the file arrives", || sandbox.lines() == ["a.txt"]);
}

#[test]
fn a_folder_that_goes_missing_is_not_made_again_and_its_items_wait() {
    for step in [
        r#"<file:write config-ref="share" path="out/a.txt" mode="APPEND"/>"#,
        r#"<file:write config-ref="share" path="out/a.txt"/>"#,
        r##"<file:create-directory config-ref="share" directoryPath="#['out/' ++ attributes.fileName]"/>"##,
    ] {
        let steps = step.to_owned() + &record("attributes.fileName");
        let sandbox = Sandbox::with_app(&(config("") + &crate::listening(crate::CHANGES, "", &steps)));
        let rename = |from, to| std::fs::rename(sandbox.path(from), sandbox.path(to)).unwrap();
        sandbox.write("share/marker", "");
        sandbox.write("in/1", "1");
        let running = sandbox.start(&[]);
        eventually("the first is written", || sandbox.lines() == ["1"] && sandbox.path("share/out").exists());
        rename("share", "unmounted");
        sandbox.deliver("in/2", "2");
        eventually("the flow is held", || running.log().contains("workingDir"));
        assert!(!sandbox.path("share").exists(), "{step}");
        rename("unmounted", "share");
        eventually("the second is written", || match std::fs::read_to_string(sandbox.path("share/out/a.txt")) {
            Ok(text) => text.ends_with('2'),
            Err(_) => sandbox.path("share/out/2").exists(),
        });
    }
}
