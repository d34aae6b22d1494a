//! Seeded mutations of valid documents. `FUZZ_ROUNDS` and `FUZZ_SEED` make a longer or another run.

use std::panic::catch_unwind;

use fastrand::Rng;
use plimsoll_value::Value;
use zip::CompressionMethod;

use crate::excel::{CELLS, workbook};
use crate::flat::{DAY, DELIVERIES, Flat};
use crate::support::{CSV, EXCEL, FORM, JSON, Kind, MULTIPART, NDJSON, PROPERTIES, XML, YAML, shown};

/// How much of a document a reader decodes at a time.
const WINDOW: usize = 32 << 10;

const SCRAPS: &str = "é 😀 \u{feff} \u{85} \u{2028} \0 \r \n \r\n \t \\ \" ' < > & ; , : - 0 1e9 99999999999999999999 \
    [ ] { } % = # * ! ? | \\u \\ud83d &# <! <? ]]> -- --- &e; xmlns";

fn mutated(sample: &[u8], random: &mut Rng) -> Vec<u8> {
    let (mut bytes, scraps) = (sample.to_vec(), SCRAPS.split(' ').chain([" "]).collect::<Vec<_>>());
    for _ in 0..random.usize(1..4) {
        let start = random.usize(..=bytes.len());
        let end = bytes.len().min(start + random.usize(..3) * random.usize(..8));
        let from = random.usize(..sample.len());
        let new = match random.u8(..8) {
            0 => vec![random.u8(..)],
            1 => Vec::new(),
            2 | 3 => sample[from..sample.len().min(from + random.usize(..30))].to_vec(),
            _ => scraps[random.usize(..scraps.len())].into(),
        };
        bytes.splice(start..end, new);
    }
    bytes
}

fn fuzz(sample: &[u8], check: impl Fn(&[u8], usize) + std::panic::RefUnwindSafe) {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let mut random = Rng::with_seed(setting("FUZZ_SEED", 1));
    for _ in 0..setting("FUZZ_ROUNDS", 300) {
        let document = mutated(sample, &mut random);
        let split = random.usize(..=document.len());
        assert!(catch_unwind(|| check(&document, split)).is_ok(), "at {split} of b\"{}\"", document.escape_ascii());
    }
}

/// Reads a document and gives its value to every writer. Either may refuse, but neither may panic.
fn read_and_write(kind: Kind, document: &[u8]) -> Option<Value> {
    let value = kind.try_read(document).ok()?;
    for essence in [NDJSON, CSV, XML, FORM, MULTIPART, PROPERTIES, "application/dw"] {
        drop(Kind(essence, "").try_write(&value));
    }
    // What is written as JSON or YAML reads back the same.
    let plain = Kind(JSON, "").try_read(shown(&value)).unwrap();
    assert_eq!(shown(&plain), shown(&value));
    assert_eq!(shown(&Kind(YAML, "").try_read(Kind(YAML, "").write(&plain)).unwrap()), shown(&plain));
    Some(value)
}

/// Also checks that the result does not depend on where the reader's window ends.
fn fuzz_across_windows(kind: Kind, sample: &str) {
    fuzz(sample.as_bytes(), |document, split| {
        let after = |padding: usize| [" ".repeat(padding).as_bytes(), b"\n", document].concat();
        let whole = read_and_write(kind, &after(0));
        assert_eq!(kind.try_read(after(WINDOW - 1 - split)).ok().as_ref().map(shown), whole.as_ref().map(shown));
    });
}

fn fuzz_whole(kind: Kind, sample: &[u8]) {
    fuzz(sample, |document, _| drop(read_and_write(kind, document)));
}

#[test]
fn json() {
    let record = r#"{"a": [-1.5e3, true, null, {}], "é": "x\n\u00e9\ud83d\ude00"}"#;
    fuzz_across_windows(Kind(JSON, ""), &format!("[{record}, 120, {record}, false]"));
    fuzz_across_windows(Kind(NDJSON, "skipInvalid=true"), &format!("{record}\r\n\n120\n"));
}

#[test]
fn csv() {
    let sample = "a,é,c\r\n1,\"x,\\\"y\"\"\r\n\",p\\,q\r\n\r\n,,\n";
    fuzz_across_windows(Kind(CSV, ""), sample);
    fuzz_across_windows(Kind(CSV, r#"escape="\""; separator=é; headerLineNumber=2; bodyStartLineNumber=4"#), sample);
}

#[test]
fn xml() {
    let body = "<p:r xmlns:p='u' k=\"é&amp;\">\r\n<é>x&#233;\r\n</é><![CDATA[<]]><!-- c --><?p é?><b xmlns='v'/></p:r>";
    let doctype = "<!DOCTYPE r SYSTEM 'r' [<!ENTITY e 'é<b/>&f;'><!ENTITY f \"1\"><!-- c --><!ATTLIST r k (a|b) 'a'>]>";
    fuzz_across_windows(Kind(XML, ""), body);
    fuzz_across_windows(Kind(XML, "supportDtd=true; maxEntityCount=9"), &format!("{doctype}<r z='&f;'>&e;</r>"));
    fuzz_whole(Kind(XML, ""), b"<?xml version='1.0' encoding='latin1'?><r>\xe9</r>");
}

#[test]
fn yaml() {
    let sample =
        "%YAML 1.2\n---\na: &x [1, {b: \"é\\n\"}]\nc:\n  - *x\n  - |+\n    t\n  - ? k\n    : !!int '0x1f' # c\n";
    fuzz_whole(Kind(YAML, ""), sample.as_bytes());
}

#[test]
fn forms_and_properties() {
    fuzz_whole(Kind(FORM, ""), b"a=1&b=x+%C3%A9&c");
    fuzz_whole(Kind(PROPERTIES, ""), b"# c\r\na = 1\\\r\n  2\nb\\:c \\u00e9\n");
}

#[test]
fn multipart() {
    let sample = "x\r\n--B\r\nContent-Disposition: form-data; name=\"a\"\r\nContent-Transfer-Encoding: quoted-printable\r\n\
        \r\n=41=\r\n\r\n--B\r\nContent-Type: multipart/mixed;\r\n boundary=C\r\n\r\n--C\r\nContent-Type: text/csv\r\n\
        \r\na\r\n1\r\n--C--\r\n--B--\r\n";
    fuzz_whole(Kind(MULTIPART, "boundary=B"), sample.as_bytes());
}

#[test]
fn excel() {
    let kind = Kind(EXCEL, "header=false");
    fuzz_whole(kind, &workbook(CELLS, CompressionMethod::Deflated));
    fuzz(CELLS.as_bytes(), |rows, _| {
        read_and_write(kind, &workbook(&String::from_utf8_lossy(rows), CompressionMethod::Stored));
    });
}

#[test]
fn flat_files_and_their_schemas() {
    let round_trip =
        |flat: Flat, document: &[u8]| drop(flat.kind().try_read(document).map(|it| flat.kind().try_write(&it)));
    for properties in ["", "useMissCharAsDefaultForFill=true; missingValues=none"] {
        fuzz(DAY.as_bytes(), |document, _| round_trip(Flat::new(DELIVERIES, properties), document));
    }
    for properties in ["recordParsing=lenient", "recordParsing=noTerminator"] {
        fuzz(DAY.as_bytes(), |document, _| drop(Flat::new(DELIVERIES, properties).kind().try_read(document)));
    }
    fuzz(DELIVERIES.as_bytes(), |schema, _| {
        round_trip(Flat::new(&String::from_utf8_lossy(schema).replace(['"', '\\'], ""), ""), DAY.as_bytes());
    });
}
