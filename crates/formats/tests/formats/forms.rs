//! URL-encoded forms, multipart bodies and `.properties`.

use plimsoll_formats::{Property, parse_properties, read, write};

use crate::support::{FORM, Kind, MULTIPART, PROPERTIES, shown, value};

#[test]
fn reading_a_form() {
    Kind(FORM, "").reads("a=1&b=x+%C3%A9%26&a=&c", r#"{"a": "1", "b": "x é&", "a": "", "c": null}"#);
    Kind(FORM, "charset=ISO-8859-1").reads("a=%E9", r#"{"a": "é"}"#);
    Kind(FORM, "").warns_on_reading("a=%E9", "set `charset`");
    Kind(FORM, "").cannot_read("a=1&b=5%", "column 5: `%` must be followed by two hexadecimal digits");
}

#[test]
fn writing_a_form() {
    Kind(FORM, "").writes(r#"{"a b": ["é&", 2], "c": null}"#, "a+b=%C3%A9%26&a+b=2&c");
    Kind(FORM, "encoding=ISO-8859-1").writes(r#"{"a": "é"}"#, "a=%E9");
    Kind(FORM, "").cannot_write(r#"{"a": {}}"#, "cannot write an Object as the value of a form field");
}

#[test]
fn reading_properties() {
    let text = "\u{feff}# c\r\n! d\r\nb = 1\r\na:x\\\r\n   y\\u00e9\\t\r\nk\\ 2 v \r\nb=2\r\nbare";
    Kind(PROPERTIES, "").reads(text, r#"{"b": "2", "a": "xyé\t", "k 2": "v ", "bare": ""}"#);
    Kind(PROPERTIES, "").reads("\\\n#a", "{}");
    Kind(PROPERTIES, "").cannot_read("a=1\npath=C:\\users", "line 2, column 1: `\\u` must be followed");
    assert_eq!(parse_properties("\n a=1").unwrap(), [Property { key: "a".into(), value: "1".into(), offset: 2 }]);
}

#[test]
fn properties_are_written_sorted_after_the_time() {
    let text = Kind(PROPERTIES, "").write(&value(r#"{"b c": " x:\n", "a": 1}"#));
    let (time, settings) = text.split_once('\n').unwrap();
    assert!(time.starts_with('#') && time.contains(" UTC "));
    assert_eq!(settings, "a=1\nb\\ c=\\ x\\:\\n\n");
}

fn part(headers: &str, content: &str) -> String {
    format!("--B\r\n{headers}\r\n\r\n{content}\r\n--B--\r\n")
}

#[track_caller]
fn content(properties: &str, body: &str) -> String {
    let body = Kind(MULTIPART, properties).try_read(body).unwrap();
    shown(body.get("parts").and_then(|parts| parts.get("part0")?.get("content")).unwrap())
}

#[test]
fn a_part_is_named_whatever_the_case_of_its_header() {
    let expected = r#"{"parts": {"a": {"headers": {"content-disposition": "form-data; name=a"}, "content": [1]}}}"#;
    let kind = Kind(MULTIPART, "boundary=B; defaultContentType=\"application/json\"");
    kind.reads(part("content-disposition: form-data; name=a", "[1]"), expected);
    kind.warns_on_reading(part("Content-Disposition: form-data; NAME=a", "[1]"), "`part0` has a `name`");
}

#[test]
fn parts_have_headers_and_parsed_content() {
    let body = part(
        "Content-Disposition: form-data; name=\"a\"; filename=\"é.json\"\r\nContent-Type: application/json",
        "[1]",
    );
    let headers = r#"{"Content-Disposition": {"name": "a", "filename": "é.json", "subtype": "form-data"},
        "Content-Type": "application/json"}"#;
    let expected = format!(r#"{{"parts": {{"a": {{"headers": {headers}, "content": [1]}}}}}}"#);
    Kind(MULTIPART, "boundary=B").reads(&body, &expected);
    Kind(MULTIPART, "").reads(format!("\u{feff}{body}"), &expected);
    Kind(MULTIPART, "").reads(body.replace('\r', ""), &expected);
}

#[test]
fn content_is_decoded() {
    assert_eq!(content("", &part("Content-Transfer-Encoding: base64", "aG\r\nk=")), r#""hi""#);
    assert_eq!(content("", &part("Content-Transfer-Encoding: quoted-printable", "=C3=A9=\r\nx")), r#""éx""#);
    assert_eq!(content(r#"defaultContentType="application/json""#, &part("X: 1", "[1]")), "[1]");
}

#[test]
fn damaged_bodies() {
    let kind = Kind(MULTIPART, "boundary=B");
    kind.cannot_read("text", "no line holds a boundary");
    kind.warns_on_reading("--B\r\n\r\nx", "may be cut short");
    kind.warns_on_reading(part("Content-Type: application/json", "[1"), "part 1 is left as binary");
}

#[test]
fn writing_parts() {
    let kind = Kind(MULTIPART, "boundary=B");
    kind.writes(
        r#"{"parts": {"a": {"headers": {"Content-Type": "application/xml"}, "content": {"r": 1}}}}"#,
        &part("Content-Type: application/xml\r\nContent-Disposition: form-data; name=\"a\"", "<r>1</r>"),
    );
    kind.cannot_write(r#"{"parts": {}}"#, "at least one part");
    kind.cannot_write(r#"{"parts": {"a\r\nX: 1": {"content": "x"}}}"#, "cannot hold a line break");
    kind.cannot_write(r#"{"parts": {"a": {"content": "x\n--B\ny"}}}"#, "holds the boundary");
}

#[test]
fn a_chosen_boundary_is_in_the_media_type() {
    let payload = write(&value(r#"{"parts": {"a": {"content": "--x"}}}"#), &Kind(MULTIPART, "").media_type()).unwrap();
    assert!(payload.media_type().parameter("boundary").is_some());
    let body = read(&payload).unwrap();
    assert_eq!(shown(body.get("parts").and_then(|parts| parts.get("a")?.get("content")).unwrap()), r#""--x""#);
}
