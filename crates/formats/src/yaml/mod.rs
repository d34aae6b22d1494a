//! YAML 1.2, with its core schema.

mod reader;
mod writer;

use plimsoll_value::{BigInt, Number, Value};

pub(crate) use reader::{read, read_as_texts};
pub(crate) use writer::YamlWriter;

/// What a scalar without quotes stands for, unless it is a string.
fn typed(plain: &str) -> Option<Value> {
    let radix = |prefix, radix| {
        let digits =
            plain.strip_prefix(prefix).filter(|d: &&str| d.len() < 1000 && d.chars().all(|c| c.is_digit(radix)))?;
        Number::from_big(BigInt::parse_bytes(digits.as_bytes(), radix)?, 0).ok()
    };
    match plain {
        "" | "~" | "null" | "Null" | "NULL" => Some(Value::Null),
        "true" | "True" | "TRUE" => Some(true.into()),
        "false" | "False" | "FALSE" => Some(false.into()),
        _ => plain.parse().ok().or_else(|| radix("0x", 16)).or_else(|| radix("0o", 8)).map(Value::Number),
    }
}
