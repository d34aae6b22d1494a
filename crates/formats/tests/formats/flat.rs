//! Flat files and their schemas.

use plimsoll_formats::check_reader;
use plimsoll_value::MediaType;

use crate::support::{Kind, assert_contains};

pub const DELIVERIES: &str = "
form: FLATFILE
structures:
- id: Deliveries
  data:
  - { idRef: Head }
  - groupId: Truck
    count: '>1'
    items:
    - { idRef: Driver, usage: O }
    - { idRef: Parcel, count: '>1' }
    - { idRef: Sum }
segments:
- id: Head
  values: [{ name: kind, type: String, length: 2, tagValue: 01 }, { idref: day }]
- id: Driver
  values: [{ name: kind, type: String, length: 2, tagValue: D }, { name: name, type: String, length: 4 }]
- id: Parcel
  values: [{ name: kind, type: String, length: 2, tagValue: P }, { name: kg, type: Integer, length: 3 }]
- id: Sum
  values:
  - { name: kind, type: String, length: 2, tagValue: P }
  - { name: mark, type: String, length: 1, tagValue: '=' }
  - { name: kg, type: Integer, length: 2 }
elements:
- { id: day, type: Date, length: 8 }
";

pub const DAY: &str = "0120260301\nD Zoë \nP   2\nP  30\nP =32\nP   7\nP = 7";

const PAIR: &str =
    "{ name: a, type: String, length: 3 }, { name: n, type: Integer, length: 3, format: { justify: zeroes } }";

/// A schema and further properties.
pub struct Flat(String);

impl Flat {
    pub fn new(schema: &str, properties: &str) -> Self {
        Self(format!("schemaText=\"{schema}\"; {properties}"))
    }

    fn of(values: &str, properties: &str) -> Self {
        Self::new(&format!("form: FIXEDWIDTH\nvalues: [{values}]"), properties)
    }

    pub fn kind(&self) -> Kind<'_> {
        Kind("application/flatfile", &self.0)
    }

    #[track_caller]
    fn both_ways(&self, text: &str, json: &str) {
        self.kind().reads(text, json);
        self.kind().writes(json, text);
    }

    #[track_caller]
    fn is_refused(&self, problem: &str) {
        assert_contains(&check_reader(&self.kind().media_type()).unwrap_err().to_string(), problem);
    }
}

fn field(kind: &str, length: usize, format: &str) -> Flat {
    Flat::of(&format!("{{ name: v, type: {kind}, length: {length}, format: {{ {format} }} }}"), "")
}

#[test]
fn each_type_and_format() {
    for (kind, format, text, json) in [
        ("String", "", " é  ", r#"" é""#),
        ("String", "justify: RIGHT", "  a ", r#""a ""#),
        ("String", "justify: NONE", " a ", r#"" a ""#),
        ("Integer", "", " -12", "-12"),
        ("Integer", "justify: LEFT, sign: UNSIGNED", "12  ", "12"),
        ("Integer", "justify: ZEROES, sign: NEGATIVE_ONLY", "-012", "-12"),
        ("Integer", "justify: ZEROES, sign: ALWAYS_LEFT", "+012", "12"),
        ("Integer", "justify: ZEROES, sign: ALWAYS_RIGHT", "012-", "-12"),
        ("Integer", "", "123456789012345678901234", "123456789012345678901234"),
        ("Decimal", "", "  1.25", "1.25"),
        ("Decimal", "", " 1200", "1200"),
        ("Decimal", "implicit: 2, justify: zeroes", "-00005", "-0.05"),
        ("Decimal", "pattern: '#,##0.00', locale: de", " 1.234,50", "1234.5"),
        ("Boolean", "", "f", "false"),
        ("Boolean", "represent: 'YES|NO'", "YES ", "true"),
        ("Date", "", "20260301  ", r#""2026-03-01""#),
        ("Date", "", "202603", r#""2026-03-01""#),
        ("Date", "pattern: dd.MM.yy", "02.03.26", r#""2026-03-02""#),
        ("Time", "", "0830", r#""08:30:00""#),
        ("Time", "", "083001125", r#""08:30:01.125""#),
        ("DateTime", "", "20260301083001", r#""2026-03-01T08:30:01""#),
    ] {
        field(kind, text.chars().count(), format).both_ways(text, &format!(r#"[{{"v": {json}}}]"#));
    }
    field("Decimal", 4, "implicit: 2").kind().writes(r#"[{"v": 1.005}, {"v": "2"}, {"v": ""}]"#, " 101\n 200\n    ");
}

#[test]
fn a_value_that_does_not_fit_its_field_is_an_error() {
    for (kind, format, text) in [
        ("Integer", "", "1.5"),
        ("Integer", "", "1 2"),
        ("Integer", "sign: UNSIGNED", "-12"),
        ("Integer", "sign: ALWAYS_RIGHT", "012"),
        ("Decimal", "", "1E5"),
        ("Decimal", "implicit: 1", "1.5"),
        ("Boolean", "", "y"),
        ("Date", "", "20260231"),
        ("Date", "", "2026030é"),
    ] {
        field(kind, text.chars().count(), format).kind().cannot_read(text, "line 1, column 1: `v`: it is not a");
    }
    for (kind, format, json, problem) in [
        ("String", "", r#""abcd""#, "in flat file record 1: `v`: it has 4 characters, and the field has 3"),
        ("String", "", r#""a\nb""#, "line break"),
        ("String", "", "{}", "cannot write an Object"),
        ("String", "", r#"["a", "b"]"#, "room for only 1"),
        ("Integer", "", "1000", "it has 4 characters"),
        ("Integer", "", "1e90000", "does not fit"),
        ("Integer", "", "1.5", "fraction"),
        ("Integer", "", r#""x""#, "as a number"),
        ("Integer", "sign: UNSIGNED", "-1", "UNSIGNED"),
    ] {
        field(kind, 3, format).kind().cannot_write(&format!(r#"{{"v": {json}}}"#), problem);
    }
    Flat::of(PAIR, "trimValues=true").kind().writes(r#"{"a": "abcd", "n": 1}"#, "abc001");
}

#[test]
fn records_end_as_the_properties_say() {
    let json = r#"[{"a": "x", "n": 1}, {"a": "y", "n": 2}]"#;
    let strict = Flat::of(PAIR, "");
    strict.both_ways("x  001\ny  002", json);
    strict.kind().reads("\u{feff}x  001\r\ny  002\r\n\r\n", json);
    strict.both_ways("", "[]");
    strict.kind().cannot_read("x  001\ny  02\n", "line 2, column 1: the record has 5 characters, and `record` has 6");
    strict.kind().cannot_read("x  001\ny  0?2\n", "line 2, column 4: `n`");

    let lenient = Flat::of(PAIR, "recordParsing=lenient");
    lenient.kind().reads("x\ny  002   ", r#"[{"a": "x"}, {"a": "y", "n": 2}]"#);
    lenient.kind().warns_on_reading("y  0021", "is dropped");
    let unbroken = Flat::of(PAIR, "recordParsing=noTerminator");
    unbroken.kind().reads("x  001y  002\n", json);
    unbroken.kind().cannot_read("x  001y  0\r\n", "the record has 4 characters");
    let single = Flat::of(PAIR, "recordParsing=singleRecord");
    single.kind().reads("x\ny001", r#"[{"a": "x\ny", "n": 1}]"#);
    single.kind().cannot_read("x  001\ny  002", "13 characters");

    Flat::of(PAIR, "recordTerminator=crlf").kind().writes(json, "x  001\r\ny  002");
    Flat::of(PAIR, "recordTerminator=none").kind().writes(json, "x  001y  002");
    Flat::of(PAIR, "recordParsing=loose").is_refused("`recordParsing` must be one of");
}

#[test]
fn a_long_file_is_read_in_records() {
    for (properties, line) in [("", "éé 007\r\n"), ("recordParsing=noTerminator", "éé 007")] {
        let payload = Flat::of(PAIR, properties).kind().payload(line.repeat(20_000));
        let numbers = plimsoll_formats::records(&payload).unwrap().unwrap().map(|it| it.unwrap().get("n").cloned());
        assert_eq!(numbers.filter(|number| *number == Some(7.into())).count(), 20_000);
        assert!(payload.parsed().is_none());
    }
}

#[test]
fn missing_values() {
    let heeding = |word| Flat::of(PAIR, &format!("missingValues={word}; useMissCharAsDefaultForFill=true"));
    heeding("spaces").both_ways("      ", "[{}]");
    heeding("ZEROES").both_ways("   000", "[{}]");
    heeding("nulls").both_ways("\0\0\0\0\0\0", "[{}]");
    heeding("none").kind().reads("   000", r#"[{"a": "", "n": 0}]"#);
    heeding("none").kind().writes(r#"{"n": 1}"#, "001");

    let unheeded = Flat::of(PAIR, "missingValues=zeroes");
    unheeded.kind().reads("   000", r#"[{"n": 0}]"#);
    unheeded.kind().writes(r#"{"a": null}"#, "   000");
    Flat::of(PAIR, "retainEmptyStringFieldsOnParsing=true").kind().reads("      ", r#"[{"a": ""}]"#);

    let required = Flat::of(PAIR, "enforceRequires=true");
    required.kind().cannot_read("   001", "`a` is required");
    required.kind().cannot_write(r#"{"a": null, "n": 1}"#, "`a`: it is required");
    Flat::of(&PAIR.replace("name: a", "usage: O, name: a"), "enforceRequires=true")
        .both_ways("   001", r#"[{"n": 1}]"#);
}

#[test]
fn composites_repeats_and_fillers() {
    let values = format!(
        "{{ name: one, values: [{PAIR}] }}, {{ name: gap, type: String, length: 2, usage: U }},
         {{ name: codes, type: String, length: 1, count: 3 }}, {{ name: two, count: 2, values: [{PAIR}] }}"
    );
    let json = r#"[{"one": {"a": "x", "n": 1}, "codes": ["p", "q"], "two": [{"n": 2}, {"n": 3}]}]"#;
    Flat::of(&values, "").both_ways("x  001  pq    002   003", json);
    Flat::of(&values, "").kind().writes(r#"{"gap": "no"}"#, "   000        000   000");
}

#[test]
fn a_structure_nests_its_records() {
    let json = r#"{"Head": {"kind": "01", "day": "2026-03-01"}, "Truck": [
        {"Driver": {"kind": "D", "name": "Zoë"}, "Parcel": [{"kind": "P", "kg": 2}, {"kind": "P", "kg": 30}],
         "Sum": {"kind": "P", "mark": "=", "kg": 32}},
        {"Parcel": [{"kind": "P", "kg": 7}], "Sum": {"kind": "P", "mark": "=", "kg": 7}}]}"#;
    let flat = Flat::new(DELIVERIES, "");
    flat.both_ways(DAY, json);
    Flat::new(DELIVERIES, "recordParsing=noTerminator").kind().reads(DAY.replace('\n', ""), json);
    flat.kind().writes(r#"{"Truck": {"Sum": {"kg": 1}, "Parcel": {"kg": 1}}}"#, "P   1\nP = 1");
    Flat::new(DELIVERIES, "segmentIdent=Driver").both_ways("D Al  ", r#"[{"kind": "D", "name": "Al"}]"#);
}

#[test]
fn no_record_of_a_structure_is_dropped() {
    let flat = Flat::new(DELIVERIES, "");
    flat.kind().cannot_read(format!("{DAY}\nX"), "line 8, column 1: the record has the tag of no segment");
    flat.kind().cannot_read(format!("{DAY}\nP = 1"), "line 8, column 1: `Sum` is out of place");
    flat.kind().cannot_write(r#"{"Trucks": []}"#, "no segment or group `Trucks`");
    flat.kind().cannot_write(r#"{"Head": [{}, {}]}"#, "room for only 1 `Head`");

    let (cut_short, required) = ("0120260301\nP   2", Flat::new(DELIVERIES, "enforceRequires=true"));
    flat.kind().warns_on_reading(cut_short, "`Sum` is required");
    required.kind().cannot_read(cut_short, "`Sum` is required");
    required.kind().cannot_write("{}", "requires `Head`");
}

#[test]
fn tags_of_the_older_kind_are_no_values() {
    let segments = format!("segments: [{{ id: A, tag: 1, values: [{PAIR}] }}, {{ id: B, tag: 22, values: [{PAIR}] }}]");
    let structure = "structures: [{ id: S, tagStart: 3, tagLength: 2, data: [{ idRef: A }, { idRef: B, count: 2 }] }]";
    let flat = Flat::new(&format!("form: FLATFILE\n{structure}\n{segments}"), "");
    flat.both_ways("x  1 001\ny  22002", r#"{"A": {"a": "x", "n": 1}, "B": [{"a": "y", "n": 2}]}"#);
    flat.kind().cannot_read("x  1 00?", "column 6: `n`");
    Flat::new(&format!("form: FLATFILE\n{segments}"), "").is_refused("choose one of `A`, `B` with `segmentIdent`");
}

#[test]
fn without_a_structure_records_come_in_any_order() {
    let schema = format!("form: FLATFILE\nsegments:{}", DELIVERIES.split_once("segments:").unwrap().1);
    let json = r#"{"Driver": [{"kind": "D"}], "Parcel": [{"kind": "P", "kg": 1}, {"kind": "P", "kg": 2}]}"#;
    Flat::new(&schema, "").kind().reads("P   1\nD     \nP   2", json);
}

#[test]
fn what_a_schema_lacks_or_has_in_vain_is_named() {
    for (from, to, problem) in [
        ("FLATFILE", "COPYBOOK", "the form `COPYBOOK` is not supported"),
        ("Integer", "Packed", "`Deliveries`: `Truck`: `Parcel`: `kg`: the type `Packed` is not supported"),
        ("Integer", "Zoned", "`Zoned` is not supported"),
        ("length: 3", "length: 3, controlVal: x", "`controlVal` is not supported"),
        ("length: 3", "length: 3, format: { digits: 2 }", "`digits` is not supported"),
        ("length: 3", "length: 0", "needs a `length`"),
        ("length: 3", "length: 9999, count: 9999", "at most 1000000 characters"),
        ("length: 8", "length: 5", "needs a `pattern`"),
        ("tagValue: D", "tagValue: DDD", "`tagValue`"),
        ("idRef: Sum", "idRef: Total", "the id `Total`"),
        ("type: Date, length: 8", "values: [{ idRef: day }]", "limit of 32 levels"),
        ("segments:", "- { id: Other }\nsegments:", "choose one of `Deliveries`, `Other` with `structureIdent`"),
        ("  data:", "data", "cannot read YAML at line"),
    ] {
        Flat::new(&DELIVERIES.replace(from, to), "").is_refused(problem);
    }
    Flat::new(DELIVERIES, "structureIdent=X").is_refused("`structureIdent` is `X`, but the schema has `Deliveries`");
    let doubling: String =
        (0..25).map(|n| format!("- {{ id: c{n}, values: [idRef: c{0}, idRef: c{0}] }}\n", n + 1)).collect();
    let last = "- { id: c25, type: String, length: 1 }";
    Flat::new(&format!("form: FLATFILE\nvalues: [idRef: c0]\ncomposites:\n{doubling}{last}"), "")
        .is_refused("at most 100000 values");
}

#[test]
fn another_system_does_not_choose_the_schema() {
    let foreign = plimsoll_formats::foreign_media_type(&Flat::of(PAIR, "schemaPath=a.ffd").kind().media_type());
    assert_eq!(foreign, MediaType::FLAT_FILE);
}
