//! Property files, placeholders, and which definition wins.

use crate::support::{Sandbox, record, scheduled};
use crate::{check, check_body, flow, only};

/// An app that reads one property file, and records some text.
fn showing(text: &str, file: &str, content: impl AsRef<[u8]>) -> Sandbox {
    let steps = format!(r#"<set-payload value="{text}"/>{}"#, record("payload"));
    let sandbox = Sandbox::with_app(&format!(r#"<configuration-properties file="{file}"/>{}"#, scheduled(&steps)));
    sandbox.write(file, content);
    sandbox
}

#[test]
fn each_layer_beats_those_below_it() {
    let keys = ["A", "B", "C", "D", "E", "F"].map(|letter| format!("LAYER_{letter}"));
    let lines =
        |count: usize, value: &str| keys[..count].iter().map(|key| format!("{key}={value}\n")).collect::<String>();
    let globals = keys.each_ref().map(|key| format!(r#"<global-property name="{key}" value="global"/>"#)).concat();
    let sandbox = Sandbox::with_app(&format!(
        r#"{globals}<configuration-properties file="first.properties"/><configuration-properties file="second.properties"/>{}"#,
        scheduled(&record(&format!("{keys:?} map p($) joinBy ' '")))
    ));
    sandbox.write("second.properties", lines(5, "second"));
    sandbox.write("first.properties", lines(4, "first"));
    sandbox.write("extra.properties", lines(2, "extra"));
    let mut run =
        sandbox.command(&["run", "app.xml", "--once", "--properties", "extra.properties", "-D", "LAYER_A=a=b"]);
    assert!(run.envs(keys[..3].iter().map(|key| (key, "environment"))).output().unwrap().status.success());
    assert_eq!(sandbox.lines(), ["a=b extra environment first second global"]);
}

#[test]
fn a_property_can_choose_the_file() {
    let app = r#"<configuration-properties file="${stage}.yaml"/><global-property name="stage" value="dev"/>"#;
    let sandbox = Sandbox::with_app(&(app.to_owned() + &scheduled(&record("'${db.host}'"))));
    sandbox.write("dev.yaml", "db:\n  host: ${stage}-host");
    sandbox.write("live.yaml", "db: {host: other}");
    assert_eq!(sandbox.once(), ["dev-host"]);
    assert_eq!(sandbox.once_with(&["-D", "stage=live"], 0).0, ["other"]);
}

#[test]
fn properties_files_are_read_as_java_reads_them() {
    let file = "\u{feff}# note\r\n\r\n  a = one \\\r\n   two\r\nb:caf\\u00e9\rc three=${a}";
    assert_eq!(showing(r"${a}|${b}|${c}|\${a}", "app.properties", file).once(), ["one two|café|three=one two|${a}"]);
}

#[test]
fn yaml_values_stay_as_they_are_written() {
    let file =
        "\u{feff}base: &base\r\n  pin: 010\r\n  on: no\r\nshop:\r\n  on: 1.10\r\n  <<: *base\r\n---\r\nlist: [a, 'é']";
    assert_eq!(showing("${shop.pin} ${shop.on} ${base.on} ${list}", "app.yaml", file).once(), ["010 1.10 no a,é"]);
}

#[test]
fn a_likely_misreading_is_kept_and_warned_of() {
    for (file, content, code, words, value) in [
        ("app.properties", &br"a=C:\data\in"[..], "suspect-value", r"write `\\`", "<C:datain>"),
        ("app.properties", b"a=host \n", "suspect-value", "white space", "<host >"),
        ("app.properties", br#"a = "host""#, "suspect-value", "quotes", r#"<"host">"#),
        ("app.properties", b"a=1\na=2", "duplicate-name", "`a`", "<2>"),
        ("app.yaml", b"a: 1\na: 2", "duplicate-name", "`a`", "<2>"),
        ("app.properties", b"a=caf\xe9", "encoding", "UTF-8", "<caf\u{fffd}>"),
    ] {
        let sandbox = showing("&lt;${a}>", file, content);
        only(check(&sandbox, &["app.xml"]), code, words);
        assert_eq!(sandbox.once(), [value]);
    }
}

#[test]
fn quotes_that_are_meant_get_no_warning() {
    for content in [r#"a=\"host""#, "a='x', 'y'", r#"a=""#] {
        assert!(check(&showing("${a}", "app.properties", content), &["app.xml"]).is_empty(), "{content}");
    }
}

#[test]
fn a_broken_file_gives_one_error_with_its_line() {
    for (file, content, words) in [
        ("app.properties", "x=1\na=C:\\users", "four hex digits"),
        ("app.properties", "x=1\na\0=\0", "UTF-16"),
        ("app.yaml", "x:\n\ta: 1", "YAML"),
        ("app.yaml", "x:\n  a:\u{a0}1\n  b: 2", "no-break space"),
        ("app.yaml", "\na:1", "space after the colon"),
        ("app.yaml", "x: 1\na:", "no value"),
        ("app.yaml", "a:\n  - b: 1", "only text"),
    ] {
        let problem = only(check(&showing("${a}", file, content), &["app.xml"]), "syntax", words);
        assert!(problem.place.starts_with(&format!("{file}:2:")), "{problem:?}");
    }
}

#[test]
fn check_warns_of_an_undefined_property_and_run_refuses() {
    let sandbox = showing("${db.hots} ${db.hots}", "app.properties", "db.host=x");
    assert!(!only(check(&sandbox, &["app.xml"]), "undefined-property", "did you mean `db.host`?").is_error);
    assert!(sandbox.once_with(&[], 2).1.contains("db.hots"));
}

#[test]
fn a_number_that_was_left_blank_waits_like_an_undefined_property() {
    let sandbox = showing("${text}", "app.properties", "text=\nlimit=");
    sandbox.write("app.xml", sandbox.read("app.xml").replace("<flow ", r#"<flow maxConcurrency="${limit}" "#));
    assert!(!only(check(&sandbox, &["app.xml"]), "undefined-property", "`limit` is empty").is_error);
    assert!(sandbox.once_with(&[], 2).1.contains("-D limit=VALUE"));
    assert_eq!(sandbox.once_with(&["-D", "limit=1"], 0).0, [""]);
}

#[test]
fn a_files_name_may_be_written_as_on_windows() {
    let sandbox = showing("${a}", "config/app.yaml", "a: found");
    sandbox.write("app.xml", sandbox.read("app.xml").replace("config/", r"config\"));
    assert_eq!(sandbox.once(), ["found"]);
}

#[test]
fn what_waits_for_a_property_is_not_judged() {
    let body = r##"<db:config name="db"><db:generic-connection url="${x}"/></db:config>
        <flow name="main" maxConcurrency="${x}" initialState="${x}">
          <db:listener config-ref="db" table="${x}" watermarkColumn="id">
            <scheduling-strategy><cron expression="${x}"/></scheduling-strategy>
          </db:listener>
          <set-payload value="#[${x} + 1]"/>
        </flow>"##;
    only(check_body(body), "undefined-property", "-D x=VALUE");
}

#[test]
fn a_cycle_is_spelled_out() {
    only(check(&showing("${a}", "app.properties", "a=${b}\nb=-${a}"), &["app.xml"]), "property-cycle", "a -> b -> a");
    only(check_body(&flow(r#"<logger message="${open"/>"#)), "syntax", "has no `}`");
}

#[test]
fn a_folder_that_was_left_blank_is_a_property_to_set() {
    let sandbox = Sandbox::with_mule3(r#"<flow name="main"><file:inbound-endpoint path="${inbox}"/><logger/></flow>"#);
    assert!(!only(check(&sandbox, &["app.xml", "-D", "inbox="]), "undefined-property", "`inbox` is empty").is_error);
}
