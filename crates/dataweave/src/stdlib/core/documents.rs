//! Reading and writing documents inside a script.

use plimsoll_formats::{Charset, Format, Writer};
use plimsoll_value::{Bytes, MediaType, Object, Payload, Value};

use crate::coerce::to_text;
use crate::error::{ErrorKind, Fault, Result};
use crate::runtime::{Args, Context, read as read_document, with_its_schema};
use crate::stdlib::{Function, native};

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        name: "read",
        description: "Parses text or bytes in a format, with reader properties.",
        overloads: &[
            native(
                r#"(document: String, contentType: String = "application/dw", readerProperties: Object = {}): Any"#,
                read,
            ),
            native(
                r#"(document: Binary, contentType: String = "application/dw", readerProperties: Object = {}): Any"#,
                read,
            ),
        ],
        examples: &[
            (r#"read('{"id": 7}', "application/json").id"#, "7"),
            (r#"read("[|2030-01-31|]")"#, "[|2030-01-31|]"),
            (r#"read("a;b\n1;2", "csv", {separator: ";"})"#, r#"[{a: "1", b: "2"}]"#),
        ],
    },
    Function {
        name: "readUrl",
        description: "Parses one of the app's resources, such as `classpath://rates.json`.",
        overloads: &[native(
            r#"(url: String, contentType: String = "application/dw", readerProperties: Object = {}): Any"#,
            read_url,
        )],
        examples: &[(r#"readUrl("classpath://rates.json", "application/json").eur"#, "1.1")],
    },
    Function {
        name: "write",
        description: "Writes a value in a format, with writer properties. The result is binary only for a binary format.",
        overloads: &[native(
            r#"(value: Any, contentType: String = "application/dw", writerProperties: Object = {}): String | Binary"#,
            write,
        )],
        examples: &[
            (r#"write({id: 7}, "application/json", {indent: false})"#, r#"'{"id": 7}'"#),
            (r#"write([{a: 1, b: 2}], "csv", {header: false})"#, r#""1,2\n""#),
        ],
    },
];

fn unreadable(error: plimsoll_formats::Error) -> Fault {
    Fault::new(ErrorKind::Read, error)
}

fn unwritable(error: plimsoll_formats::Error) -> Fault {
    Fault::new(ErrorKind::Write, error)
}

/// A media type or a format's short name, with properties as its parameters.
pub(in crate::stdlib) fn media_type(name: &str, properties: &Object) -> Result<MediaType> {
    let known =
        Format::media_type_named(name).or_else(|| name.parse().ok().filter(|known| Format::of(known).is_some()));
    let known = known.ok_or_else(|| Fault::illegal_argument(format_args!("Unknown content type `{name}`")))?;
    properties.iter().try_fold(known, |known, (key, value)| Ok(known.with_parameter(key.as_str(), &to_text(value)?)))
}

pub(in crate::stdlib) fn read_payload(payload: &Payload) -> Result {
    plimsoll_formats::read(payload).map_err(unreadable)
}

fn read(cx: &mut Context, args: &mut Args) -> Result {
    let media_type = args.prepared(1, |args| with_its_schema(cx, media_type(args.text(1)?, args.object(2)?)?))?;
    let bytes = match args.get(0).as_bytes() {
        Some(bytes) => bytes.clone(),
        None => Charset::of(&media_type).map_err(unreadable)?.encode(args.text(0)?).into(),
    };
    parse(cx, bytes, &media_type)
}

fn read_url(cx: &mut Context, args: &mut Args) -> Result {
    let media_type = with_its_schema(cx, media_type(args.text(1)?, args.object(2)?)?)?;
    let url = args.text(0)?;
    let missing = |error| Fault::new(ErrorKind::Read, format_args!("cannot read `{url}`: {error}"));
    let bytes = cx.host().resource(url).map_err(missing)?;
    parse(cx, bytes, &media_type)
}

fn parse(cx: &mut Context, bytes: Bytes, media_type: &MediaType) -> Result {
    let media_type = cx.program.dialect.for_reading(media_type).unwrap_or_else(|| media_type.clone());
    read_document(cx, &Payload::bytes(bytes, media_type))
}

fn write(cx: &mut Context, args: &mut Args) -> Result {
    let output = args.prepared(1, |args| {
        let media_type = with_its_schema(cx, media_type(args.text(1)?, args.object(2)?)?)?;
        Output::new(&cx.program.dialect.for_writing(media_type))
    })?;
    output.write(args.get(0))
}

/// A value as DataWeave's own literals, for the log and for differences.
pub(in crate::stdlib) fn show(value: &Value) -> String {
    let written = Output::new(&MediaType::DATAWEAVE).and_then(|output| output.write(value));
    written.as_ref().unwrap_or(value).to_string()
}

/// A writer, and what `write` makes of its bytes.
struct Output {
    writer: Writer,
    form: Form,
}

enum Form {
    Text(Charset),
    Binary,
    Java,
}

impl Output {
    fn new(media_type: &MediaType) -> Result<Self> {
        let writer = Writer::new(media_type).map_err(unwritable)?;
        let form = match Format::of(media_type) {
            Some(Format::Binary | Format::Excel | Format::Multipart) => Form::Binary,
            Some(Format::Java) => Form::Java,
            _ => Form::Text(Charset::of(media_type).map_err(unwritable)?),
        };
        Ok(Self { writer, form })
    }

    fn write(&self, value: &Value) -> Result {
        let bytes = || {
            let mut bytes = Vec::with_capacity(256);
            self.writer.append(value, &mut bytes).map(|()| bytes).map_err(unwritable)
        };
        match self.form {
            Form::Text(charset) => Ok(Value::from(&*charset.decode(&bytes()?))),
            Form::Binary => Ok(Bytes::from(bytes()?).into()),
            Form::Java => read_payload(&self.writer.to_payload(value).map_err(unwritable)?),
        }
    }
}
