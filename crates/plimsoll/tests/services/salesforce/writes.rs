//! Writes, their results, and the batch records that those fail.

use serde_json::json;

use super::{Org, child, step};
use crate::support::{EVERY_50_MS, Sandbox, assert_mentions, eventually, record, scheduled};

fn write(name: &str, attributes: &str, records: &str) -> String {
    step(name, attributes, &child("records", &format!("#[{records}]")))
}

#[test]
fn a_refused_record_is_a_result_and_no_error() {
    let org = Org::start();
    let result = org.result(&write("create", "type='Account'", "[{Name: 'a'}, {Type: 'b'}]"), "payload");
    let (id, message) = (&org.accounts()[0]["Id"], "Required fields are missing: [Name]");
    let error = json!({"duplicateResult": null, "message": message, "fields": ["Name"], "statusCode": "REQUIRED_FIELD_MISSING"});
    let items = json!([
        {"exception": null, "message": null, "payload": {"success": true, "id": id, "errors": []},
         "id": id, "statusCode": null, "successful": true},
        {"exception": {"message": message, "localizedMessage": message}, "message": message,
         "payload": {"success": false, "id": null, "errors": [error]},
         "id": null, "statusCode": "REQUIRED_FIELD_MISSING", "successful": false},
    ]);
    assert_eq!(result, json!({"id": null, "items": items, "successful": false}));
    assert_eq!(org.calls()[0]["sforce-auto-assign"], "false");
}

#[test]
fn a_null_leaves_its_field_and_fields_to_null_clears_it() {
    let org = Org::start();
    let id = &org.tell(json!(["save", "Account", [{"Name": "a", "Type": "t", "Code__c": "c"}], 0]))[0];
    let changes = "type: 'Account', Type: null, fieldsToNull: ['Code__c'], Opened__c: |2026-03-04|, Seen__c: |2026-03-04T05:06:07+02:00|";
    assert_eq!(
        org.result(&write("update", "type='Account'", &format!("[{{Id: {id}, {changes}}}]")), "payload.successful"),
        true
    );
    let account = &org.accounts()[0];
    let fields = ["Type", "Code__c", "Opened__c", "Seen__c"].map(|name| &account[name]);
    assert_eq!(json!(fields), json!(["t", null, "2026-03-04", "2026-03-04T03:06:07.000+0000"]));
}

#[test]
fn upserts_go_by_an_external_id_or_by_id_and_keep_their_order() {
    let org = Org::start();
    let id = &org.tell(json!(["save", "Account", [{"Name": "a", "Code__c": "1"}], 0]))[0];
    let created = |field: &str, records: &str| {
        let attributes = format!("objectType='Account' externalIdFieldName='{field}'");
        org.result(&write("upsert", &attributes, records), "payload.items.payload.created")
    };
    assert_eq!(created("Code__c", "[{Name: 'b', Code__c: 2}, {Name: 'A', Code__c: '1'}]"), json!([true, false]));
    assert_eq!(created("Id", &format!("[{{Name: 'c', Id: null}}, {{Name: 'AA', Id: {id}}}]")), json!([true, false]));
    assert_eq!(org.names(), ["AA", "b", "c"]);
    let contact = child("record", "#[{LastName: 'x', Account: {type: 'Account', Code__c: '1'}}]");
    assert_eq!(org.result(&step("create-single", "type='Contact'", &contact), "payload.success"), true);
    assert_eq!(&org.tell(json!(["rows", "Contact"]))[0]["AccountId"], id);
    let delete = step("delete", "", &child("ids", &format!("#[[{id}, 'zzz']]")));
    assert_eq!(org.result(&delete, "payload.items map $.statusCode"), json!([null, "MALFORMED_ID"]));
    assert_eq!(org.names(), ["b", "c"]);
}

#[test]
fn headers_are_translated() {
    let org = Org::start();
    let headers = "headers='#[{AllOrNoneHeader: {allOrNone: true}, DuplicateRuleHeader: {allowSave: true}}]'";
    let one = "<salesforce:headers><salesforce:header key='AssignmentRuleHeader' value='#[{useDefaultRule: true}]'/></salesforce:headers>";
    let create =
        step("create", &format!("type='Account' {headers}"), &(child("records", "#[[{Name: 'a'}, {}]]") + one));
    assert_eq!(org.result(&create, "payload.items[0].statusCode"), "ALL_OR_NONE_OPERATION_ROLLED_BACK");
    assert!(org.names().is_empty());
    let call = &org.calls()[0];
    assert_eq!([&call["sforce-duplicate-rule-header"], &call["sforce-auto-assign"]], ["allowSave=true", "true"]);
}

#[test]
fn no_records_need_no_call_and_too_many_get_none() {
    let org = Org::start();
    assert_eq!(org.result(&write("create", "type='Account'", "[]"), "payload.items"), json!([]));
    let log = org.failure(&write("create", "type='Account'", "(1 to 201) map {Name: $}"));
    assert_mentions(&log, &["at most 200 records"]);
    assert!(org.calls().is_empty());
}

/// A job over five records, of which the second and the fifth are bad unless `fixed` is set.
fn job(org: &Org, bad: &str, aggregator: &str, steps: &str) -> Sandbox {
    org.app(&scheduled(&format!(
        r##"<set-payload value="#[if (p('load') == 'yes') (1 to 5) map {{n: $}} else []]"/>
        <batch:job jobName="job" maxFailedRecords="-1"><batch:process-records>
          <batch:step name="write"><batch:aggregator {aggregator}>
            <set-payload value="#[payload map if (p('fixed') == 'yes' or not ([2, 5] contains $.n)) {{Name: $.n}} else {bad}]"/>
            {steps}
          </batch:aggregator></batch:step>
          <batch:step name="failures" acceptPolicy="ONLY_FAILURES">{}</batch:step>
        </batch:process-records></batch:job>"##,
        record("payload.n")
    )))
}

#[test]
fn an_aggregator_fails_only_the_refused_records_and_a_replay_writes_only_those() {
    let create = step("create", "type='Account'", "");
    let in_pairs = format!("<foreach batchSize='2'>{create}</foreach>");
    for (bad, aggregator, steps, cause) in [
        ("{}", "size='3'", &create, "REQUIRED_FIELD_MISSING"),
        ("{}", "streaming='true'", &in_pairs, "REQUIRED_FIELD_MISSING"),
        ("{Name: 'x', NumberOfEmployees: 'many'}", "size='5'", &create, "JSON_PARSER_ERROR"),
    ] {
        let org = Org::start();
        let app = job(&org, bad, aggregator, steps);
        assert_eq!(app.once_with(&["-Dload=yes", "-Dfixed=no"], 1).0, ["2", "5"], "{aggregator}");
        assert_eq!(org.names().len(), 3);
        assert_mentions(&app.plimsoll(&["parked", "list", "app.xml", "--format", "json"], 0).stdout, &[cause]);
        app.plimsoll(&["parked", "replay", "app.xml", "--all"], 0);
        app.once_with(&["-Dload=no", "-Dfixed=yes"], 0);
        let mut names = org.names();
        names.sort();
        assert_eq!(names, ["1", "2", "3", "4", "5"]);
    }
}

#[test]
fn refusals_that_fit_no_record_fail_the_whole_group() {
    let org = Org::start();
    let app = job(&org, "{}", "size='5'", &write("create", "type='Account'", "payload[0 to 2]"));
    let (failed, log) = app.once_with(&["-Dload=yes", "-Dfixed=no"], 1);
    assert_eq!(failed.len(), 5);
    assert_mentions(&log, &["1 of 3 rows were refused and the others written"]);
}

#[test]
fn an_outage_after_the_write_neither_repeats_it_nor_forgets_its_refusals() {
    let org = Org::start();
    org.tell(json!(["after", 1, ["refuse", 503, "SERVER_UNAVAILABLE"]]));
    let app =
        job(&org, "{}", "size='5'", &(step("create", "type='Account'", "") + &super::query("SELECT Id FROM Account")));
    assert_eq!(app.once_with(&["-Dload=yes", "-Dfixed=no"], 1).0, ["2", "5"]);
    assert_eq!(org.names(), ["1", "3", "4"]);
}

#[test]
fn what_concerns_the_whole_org_holds_an_item() {
    let expired = json!(["refuse", 403, "INVALID_OPERATION_WITH_EXPIRED_PASSWORD"]);
    let cases =
        [(json!(["read only", true]), "MAINTENANCE"), (expired, "EXPIRED"), (json!(["refuse", 420, "LOST"]), "LOST")];
    for (fault, cause) in cases {
        let org = Org::start();
        org.tell(fault);
        let app = org.app(&format!(
            r#"<flow name="main"><file:listener directory="in" autoDelete="true">{EVERY_50_MS}</file:listener>{}</flow>"#,
            write("create", "type='Account'", "[{Name: 'a'}]")
        ));
        app.write("in/a.txt", "");
        let running = app.start(&[]);
        eventually("the refusal is logged", || running.log().contains(cause));
        org.tell(json!(["read only", false]));
        eventually("the record is written", || org.names() == ["a"]);
    }
}
