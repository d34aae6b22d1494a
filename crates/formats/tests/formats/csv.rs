//! CSV.

use crate::support::{CSV, Kind, warnings};

const PLAIN: Kind = Kind(CSV, "");

#[test]
fn line_ends_marks_and_empty_lines_change_nothing() {
    for document in
        ["a,b\n1,2", "a,b\r\n1,2\r\n", "a,b\r1,2\r", "\u{feff}a,b\n1,2\n", "\na,b\n\n \n1,2\n\n", "\"a\",b\n1,\"2\""]
    {
        assert_eq!(warnings(|| PLAIN.reads(document, r#"[{"a": "1", "b": "2"}]"#)), "");
    }
    PLAIN.reads("", "[]");
    PLAIN.reads("a,b\n", "[]");
}

#[test]
fn quotes_and_escapes() {
    PLAIN.reads("a,b\n\"x,\ny\",p\\,q", r#"[{"a": "x,\ny", "b": "p,q"}]"#);
    PLAIN.reads("a,b\n\"6\\\" pipe\",C:\\temp", r#"[{"a": "6\" pipe", "b": "C:\\temp"}]"#);
    Kind(CSV, r#"escape="\"""#).reads("a,b\n\"6\"\" pipe\",\"\"", r#"[{"a": "6\" pipe", "b": ""}]"#);
    Kind(CSV, "quote='; separator=§").reads("a§b\n'1§2'§\"", r#"[{"a": "1§2", "b": "\""}]"#);
    Kind(CSV, r#"separator="\t""#).reads("a\tb\n1\t2", r#"[{"a": "1", "b": "2"}]"#);
}

#[test]
fn a_strict_reader_refuses_broken_quotes() {
    let strict = Kind(CSV, "strict=true");
    strict.reads("a\n \"1\" \n", r#"[{"a": "1"}]"#);
    strict.cannot_read("a\n\"1\n2\n", "a quote is not closed");
    strict.cannot_read("a\n\"1\"2\n", "text follows a closing quote");
}

#[test]
fn single_quotes_can_count_beside_double_ones() {
    let both = Kind(CSV, "singleQuotes=true");
    both.reads("a,b,c\n 'it''s, \"1\"',\"'2'\",o'clock", r#"[{"a": "it's, \"1\"", "b": "'2'", "c": "o'clock"}]"#);
}

#[test]
fn headers_and_line_numbers() {
    Kind(CSV, "header=false").reads("1,2", r#"[{"column_0": "1", "column_1": "2"}]"#);
    Kind(CSV, "headerLineNumber=2; bodyStartLineNumber=4").reads("Stock\na\n-\n1\n", r#"[{"a": "1"}]"#);
    Kind(CSV, "headerLineNumber=4").reads("Stock\r\n\r\na\r\n1\r\n", r#"[{"a": "1"}]"#);
    Kind(CSV, "ignoreEmptyLine=false").reads("a\n\n1", r#"[{"a": ""}, {"a": "1"}]"#);
    PLAIN.reads("a,b\n1\n1,2,3", r#"[{"a": "1"}, {"a": "1", "b": "2", "column_2": "3"}]"#);
}

#[test]
fn a_likely_misreading_is_named_with_its_remedy() {
    for (document, expected) in [
        ("a;b\n1;2", "CSV line 1: the columns seem to be separated by `;`; set `separator=\";\"`"),
        ("\"a\"\t\"b\"\n1\t2", "set `separator=\"\\t\"`"),
        ("sep=;\na;b\n1;2", "`sep=` line"),
        ("Stock list\na,b\n1,2", "title is above the header, set `headerLineNumber`"),
        ("Stock list,\na,b\n1,2", "title is above the real header, set `headerLineNumber`"),
        ("a,b\n1,2\n\"6\"\" pipe\",2", "line 3: a doubled quote ends its field"),
        ("a,b\n\"1,2\n3,4", "a quote is never closed"),
        ("a,b\nC:\\,2", "an escape before a separator joins two fields"),
        ("a,b\n1,2\n1,5,2", "line 3: the row has 3 fields but the header has 2"),
        ("a,b\n1,2\n,\n", "only separators"),
        ("Who,,Sum\nid,name,net\n1,2,3", "a column with values has no name"),
        ("a, b\n1, 2", "white space"),
        ("a\0,\0b\0", "`charset=UTF-16LE`"),
    ] {
        PLAIN.warns_on_reading(document, expected);
    }
}

#[test]
fn warnings_come_once_a_document_and_are_rationed() {
    let read = || drop(PLAIN.try_read("a,b\n1\n2\n3").unwrap());
    assert_eq!(warnings(read).lines().count(), 1);
    assert_eq!(warnings(|| (0..100).for_each(|_| read())).lines().count(), 21);
}

#[test]
fn writing() {
    let rows = r#"[{"a": "x,\"y\"", "b": null}, {"a": 1.50, "b": true}]"#;
    PLAIN.writes(rows, "a,b\nx\\,\\\"y\\\",\n1.5,true\n");
    Kind(CSV, r#"quoteValues=true; escape="\""; header=false"#)
        .writes(rows, "\"x,\"\"y\"\"\",\"\"\n\"1.5\",\"true\"\n");
    Kind(CSV, "quote='; quoteValues=true; quoteHeader=true; lineSeparator=|").writes(r#"{"a": 1}"#, "\"a\"|'1'|");
    PLAIN.writes("[]", "");
}

#[test]
fn rows_that_would_mislead_get_a_warning() {
    PLAIN.warns_on_writing(r#"[{"a": 1, "b": 2}, {"b": 3, "a": 4}]"#, "row 2 has other keys than the first");
    PLAIN.warns_on_writing(r#"[{"a,b": 1}]"#, "`quoteHeader=true`");
    PLAIN.warns_on_writing(r#"[{"a": "=1+1"}]"#, "a spreadsheet would run it as a formula");
}

#[test]
fn only_flat_objects_are_rows() {
    PLAIN.cannot_write(r#"[{"a": 1}, 2]"#, "row 2 is a Number");
    PLAIN.cannot_write(r#"[{"a": [1]}]"#, "cannot write an Array as a CSV field (`a` in row 1)");
}

#[test]
fn a_row_of_endless_columns_is_refused() {
    PLAIN.cannot_read(
        format!("a\n{}", ",".repeat(1_000_000)),
        "line 2, column 1: a row may have at most 1000000 columns",
    );
}
