//! Fixed-width files, and where their schemas are found.

use crate::listening;
use crate::support::{Sandbox, assert_mentions, record, scheduled};

const MANUAL: &str = include_str!("../../../../docs/formats.md");
const PAYMENTS: &str = "Ada       00012520260301\r\nGrace     00990020260302\r\n";

/// The schema in the manual.
fn schema() -> &'static str {
    MANUAL.split("```yaml\n").filter_map(|rest| rest.split("```").next()).find(|it| it.starts_with("form:")).unwrap()
}

#[test]
fn a_polled_file_is_split_and_written_back() {
    let write = r#"<file:write path="out.txt"><file:content>#[output application/flatfile
        schemaPath="src/main/resources/pay.ffd", recordTerminator="crlf" --- payload]</file:content></file:write>"#;
    let each = record("payload.payee ++ ' ' ++ payload.amount as String ++ ' ' ++ payload.due.day as String");
    let sandbox = Sandbox::with_app(&listening(
        r#"autoDelete="true" outputMimeType="application/flatfile; schemapath=pay.ffd""#,
        "",
        &format!(
            r##"{write}<logger message="#[payload[0]]"/><foreach>{each}</foreach>{}"##,
            record("payload.^mediaType")
        ),
    ));
    sandbox.write("pay.ffd", format!("\u{feff}{}", schema().replace('\n', "\r\n")));
    sandbox.write("in/march", PAYMENTS);
    assert_eq!(sandbox.once(), ["Ada 1.25 1", "Grace 99 2", "application/flatfile; schemapath=pay.ffd"]);
    assert_eq!(sandbox.read("out.txt"), PAYMENTS.trim_end());

    sandbox.write("in/april", PAYMENTS.replace("009900", "00x900"));
    sandbox.once_with(&[], 1);
    let parked = sandbox.parked();
    assert!(parked.contains("line 2, column 11: `amount`") && !parked.contains("FIXEDWIDTH"), "{parked}");
}

#[test]
fn scripts_name_schemas_too() {
    let row = "{payee: 'Ada', amount: 2}";
    let line = format!("write({row}, 'application/flatfile', {{schemaPath: 'pay.ffd'}})");
    let computed = "#[output application/flatfile schemaPath=vars.schema --- {payee: 'Al'}]";
    let sandbox = Sandbox::with_app(&scheduled(&format!(
        r#"<set-variable variableName="schema" value="pay.ffd"/><set-payload value="{computed}"/>{}{}"#,
        record("payload[0].payee"),
        record(&format!("read({line}, 'flatfile', {{schemaPath: vars.schema}})[0].amount"))
    )));
    sandbox.write("pay.ffd", schema());
    assert_eq!(sandbox.once(), ["2", "Al"]);

    sandbox.write("march.txt", PAYMENTS);
    let (input, script) =
        ("payload=march.txt", "input payload application/flatfile schemaPath='pay.ffd' --- sum(payload.amount)");
    assert_eq!(sandbox.plimsoll(&["eval", "-i", input, "-e", script], 0).stdout, "100.25");
    let mime = "payload=application/flatfile; schemaPath=pay.ffd";
    assert_eq!(sandbox.plimsoll(&["eval", "-i", input, "--mime", mime, "-e", "sizeOf(payload)"], 0).stdout, "2");
}

#[test]
fn mule_3_reads_and_writes_text_with_a_schema_on_another_disk() {
    let sandbox = Sandbox::with_mule3(
        r#"<flow name="main"><file:inbound-endpoint path="in"/><dw:transform-message>
             <dw:input-payload mimeType="text/plain">
               <dw:reader-property name="missingValues" value="zeroes"/>
               <dw:reader-property name="schemaPath" value="C:\Schemas\pay.ffd"/>
             </dw:input-payload>
             <dw:set-payload>%dw 1.0
               %output text/plain schemaPath="C:/Schemas/pay.ffd"
               ---
               payload map {payee: upper $.payee, amount: $.amount default 1}</dw:set-payload>
           </dw:transform-message><file:outbound-endpoint path="out"/></flow>"#,
    );
    assert_eq!(sandbox.plimsoll(&["check", "app.xml"], 0).stdout.matches("warning[windows-path]").count(), 2);
    assert_mentions(&sandbox.once_with(&[], 2).1, &["--map-path"]);
    sandbox.write("schemas/pay.ffd", schema());
    sandbox.write("in/march", PAYMENTS.replace("009900", "000000"));
    sandbox.once_with(&["--map-path", r"C:\Schemas=schemas"], 0);
    assert_eq!(sandbox.read("out/march"), "ADA       000125        \nGRACE     000100        ");
}

#[test]
fn a_schema_is_checked_when_the_app_loads() {
    for step in [
        r#"<set-payload value="x" mimeType="application/flatfile; schemaPath=pay.ffd"/>"#,
        r##"<set-payload value="#[output application/flatfile schemaPath='pay.ffd' --- []]"/>"##,
        r##"<set-payload value="#[input payload application/flatfile schemaPath='pay.ffd' --- payload]"/>"##,
    ] {
        let sandbox = Sandbox::with_app(&scheduled(step));
        assert_mentions(&sandbox.plimsoll(&["check", "app.xml"], 1).stdout, &["`pay.ffd` is not among", "1 error"]);
        sandbox.write("pay.ffd", schema().replace("Date", "Packed"));
        assert_mentions(&sandbox.plimsoll(&["check", "app.xml"], 1).stdout, &["`due`: the type `Packed`"]);
    }
}
