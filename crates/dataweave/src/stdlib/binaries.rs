//! `dw::core::Binaries`.

use base64::prelude::{BASE64_STANDARD, Engine};
use plimsoll_formats::Charset;
use plimsoll_value::{Bytes, Object, Value};

use super::support::pieces;
use super::{Function, Module, native, weave};
use crate::coerce::{from_base64, to_text};
use crate::error::{Fault, Result, Typed};
use crate::runtime::{Args, Context, limits};

pub(super) const MODULE: Module = Module { name: "dw::core::Binaries", functions: &[FUNCTIONS], declarations: "" };

const FUNCTIONS: &[Function] = &[
    Function {
        name: "toBase64",
        description: "Writes bytes as Base64.",
        overloads: &[native("(content: Binary): String", |_, args| {
            limits::check_text(args.bytes(0)?.len() / 3 * 4)?;
            Ok(BASE64_STANDARD.encode(args.bytes(0)?).into())
        })],
        examples: &[(r#"toBase64("user:pw")"#, r#""dXNlcjpwdw==""#)],
    },
    Function {
        name: "fromBase64",
        description: "Reads Base64, with or without padding and white space.",
        overloads: &[native("(text: String): Binary", |_, args| decoded(args, from_base64(args.text(0)?), "Base64"))],
        examples: &[(r#"fromBase64("dXNl\ncjpwdw") as String"#, r#""user:pw""#)],
    },
    Function {
        name: "toHex",
        description: "Writes bytes as upper-case hexadecimal digits.",
        overloads: &[native("(content: Binary): String", |_, args| {
            limits::check_text(args.bytes(0)?.len() * 2)?;
            Ok(in_base_16(hex::encode_upper(args.bytes(0)?).into()))
        })],
        examples: &[(r#"toHex("é")"#, r#""C3A9""#)],
    },
    Function {
        name: "fromHex",
        description: "Reads pairs of hexadecimal digits.",
        overloads: &[native("(text: String): Binary", |_, args| {
            decoded(args, hex::decode(args.text(0)?.as_bytes()), "hexadecimal").map(in_base_16)
        })],
        examples: &[(r#"fromHex("6f6B") as String"#, r#""ok""#)],
    },
    Function {
        name: "concatWith",
        description: "Joins two binaries.",
        overloads: &[
            native("(source: Binary, with: Binary): Binary", concatenate),
            weave("(source: Binary, with: Null): Binary", "source"),
            weave("(source: Null, with: Binary): Binary", "with"),
        ],
        examples: &[(r#"toHex(fromHex("01") concatWith fromHex("FF"))"#, r#""01FF""#)],
    },
    Function {
        name: "readLinesWith",
        description: "Decodes bytes in a character set, and splits them into lines.",
        overloads: &[native("(content: Binary, charset: String): Array<String>", read_lines)],
        examples: &[(r#"fromHex("E90D0A62") readLinesWith "ISO-8859-1""#, r#"["é", "b"]"#)],
    },
    Function {
        name: "writeLinesWith",
        description: "Encodes lines in a character set, each followed by a line feed.",
        overloads: &[native("(lines: Array, charset: String): Binary", write_lines)],
        examples: &[(r#"toHex(["é", "b"] writeLinesWith "ISO-8859-1")"#, r#""E90A620A""#)],
    },
];

/// Bytes that are marked so go into CSV and plain text as digits again.
fn in_base_16(value: Value) -> Value {
    value.with_schema(Object::from_iter([("base", "16".into())]))
}

fn decoded(args: &Args, bytes: Result<Vec<u8>, impl std::fmt::Display>, encoding: &str) -> Result {
    let invalid = |error| Fault::illegal_argument(format_args!("{} is not {encoding}: {error}", Typed(args.get(0))));
    Ok(Bytes::from(bytes.map_err(invalid)?).into())
}

fn concatenate(_: &mut Context, args: &mut Args) -> Result {
    let (first, second) = (args.bytes(0)?, args.bytes(1)?);
    limits::check_text(first.len() + second.len())?;
    Ok(Bytes::from([&first[..], &second[..]].concat()).into())
}

fn charset(args: &Args) -> Result<Charset> {
    args.text(1)?.parse().map_err(Fault::illegal_argument)
}

fn read_lines(_: &mut Context, args: &mut Args) -> Result {
    let (charset, bytes) = (charset(args)?, args.bytes(0)?);
    let text = charset.decode(bytes);
    if text.contains(char::REPLACEMENT_CHARACTER) && !charset.encode(&text).ends_with(bytes) {
        return Err(Fault::illegal_argument(format_args!("the bytes are not valid {}", charset.name())));
    }
    let text = text.replace("\r\n", "\n");
    pieces(text.split_terminator(['\r', '\n']))
}

fn write_lines(_: &mut Context, args: &mut Args) -> Result {
    let mut text = String::new();
    for line in args.array(0)? {
        text.extend([to_text(line)?.as_str(), "\n"]);
        limits::check_text(text.len())?;
    }
    Ok(Value::from(Bytes::from(charset(args)?.encode(&text))))
}
