//! `--max-memory`. `scripts/try_limits.py` tries the limits that take too long for a test.

use crate::support::{Sandbox, assert_mentions, record};
use crate::{NOTHING, orders_flow};

/// Less than an idle process has, so that a little growth is enough.
const TIGHT: [&str; 2] = ["--max-memory", "1M"];
const COMPLAINT: &str = "more memory than --max-memory allows";

/// A script that would hold a gigabyte.
const GREEDY: &str = "sizeOf((1 to 1000) map dw::core::Strings::repeat('ab', 500000) orderBy 0)";

#[test]
fn an_item_that_fills_the_memory_is_parked_whatever_the_handler_and_the_rest_go_on() {
    let sandbox = Sandbox::with_orders("0");
    let handler =
        format!("<error-handler><on-error-continue>{}</on-error-continue></error-handler></flow>", record("'dropped'"));
    let flow = orders_flow("sync", "version", &format!("if (payload.id == 2) {GREEDY} else payload.id"));
    sandbox.app(&flow.replace("<flow ", r#"<flow maxConcurrency="1" "#).replace("</flow>", &handler));
    assert_eq!(sandbox.once_with(&["--max-memory", "256M"], 1).0, ["1", "3"]);
    assert_mentions(&sandbox.says("parked show app.xml 1"), &["MULE:CRITICAL", COMPLAINT]);
    assert_eq!(sandbox.once(), NOTHING);
}

#[test]
fn no_script_can_catch_it() {
    let script = format!("dw::Runtime::try(() -> {GREEDY}) default 0");
    assert_mentions(&Sandbox::new().plimsoll(&[&["eval", "-e", &script][..], &TIGHT].concat(), 1).stderr, &[COMPLAINT]);
    let groovy = "try { (1..1000).collect { 'ab' * 500000 }.size() } catch (Throwable e) { 0 }";
    let mel = "s = 'a'; for (n : 20) { s += s }; l = []; for (n : 1000) { l.add(s + n) }; 0";
    for step in [
        format!(
            r#"<scripting:component><scripting:script engine="Groovy">{groovy}</scripting:script></scripting:component>"#
        ),
        format!("<expression-component>{mel}</expression-component>"),
    ] {
        let app =
            Sandbox::with_mule3(&format!(r#"<flow name="main"><poll><set-payload value="a"/></poll>{step}</flow>"#));
        assert_mentions(&app.once_with(&TIGHT, 1).1, &[COMPLAINT]);
    }
}

#[test]
fn a_loop_of_small_steps_is_ended_too() {
    let text = "dw::core::Strings::repeat('ab', 50000)";
    let collects = format!(r##"<set-variable variableName="all" value="#[(vars.all default []) + {text}]"/>"##);
    let returns = format!(r##"<set-payload value="#[{text}]"/>"##);
    for (scope, step) in [("foreach", collects), ("parallel-foreach", returns)] {
        let steps = format!(r##"<{scope} collection="#[1 to 10000]">{step}</{scope}>"##);
        assert_mentions(&Sandbox::with_app(&crate::support::scheduled(&steps)).once_with(&TIGHT, 1).1, &[COMPLAINT]);
    }
}

#[test]
fn each_reader_is_ended() {
    for (media_type, start, piece, end) in [
        ("application/json", "[", "[0],", "0]"),
        ("application/json", r#"{"a":["#, "[0],", "0]}"),
        ("application/csv", "a\n", "1\n", ""),
        ("application/xml", "<a>", r#"<b c=""/>"#, "</a>"),
        ("application/yaml", "[[", "[],", "0]]"),
        ("application/x-www-form-urlencoded", "", "a&", ""),
        ("text/x-java-properties", "", "a\n", ""),
        ("multipart/form-data; boundary=b", "", "--b\n\na\n", "--b--"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("input", [start, &piece.repeat(2_000_000), end].concat());
        let read =
            ["eval", "-e", "[payload] orderBy 0", "-i", "payload=input", "--mime", &format!("payload={media_type}")];
        assert_mentions(&sandbox.plimsoll(&[&read[..], &TIGHT].concat(), 1).stderr, &["cannot read", COMPLAINT]);
    }
}

#[test]
fn a_size_needs_its_unit() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.says("eval -e 1 --max-memory 2gib"), "1");
    for size in ["512", "0M", "1.5G", "99999999999999999G"] {
        sandbox.refuses(&format!("eval -e 1 --max-memory {size}"), "such as 512M");
    }
}
