//! What a script can learn about the data formats.

use plimsoll_formats::{Format, PropertyKind};
use plimsoll_value::{MediaType, Value};

use crate::error::Result;
use crate::runtime::{Args, Context};
use crate::stdlib::support::{array, object};
use crate::stdlib::{Function, native};

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        name: "dataFormatsDescriptor",
        description: "Lists the data formats, with the names and choices of their reader and writer properties.",
        overloads: &[native("(): Array<DataFormatDescriptor>", |_, _| Ok(array(known().map(describe))))],
        examples: &[(
            r#"(dataFormatsDescriptor() filter $.name == "json")[0].readerProperties.name"#,
            r#"["streaming"]"#,
        )],
    },
    Function {
        name: "findDataFormatDescriptorByMime",
        description: "Describes the format that reads and writes a media type, or gives null.",
        overloads: &[native(r#"(mimeType: {"type": String, subtype: String}): DataFormatDescriptor | Null"#, find)],
        examples: &[(
            r#"findDataFormatDescriptorByMime({"type": "application", subtype: "soap+xml"}).name"#,
            r#""xml""#,
        )],
    },
];

const NAMES: &str = "dw json xml csv binary text urlencoded multipart properties java ndjson yaml excel flatfile";

fn known() -> impl Iterator<Item = (&'static str, MediaType, Format)> {
    NAMES.split(' ').filter_map(|name| {
        let media_type = Format::media_type_named(name)?;
        Format::of(&media_type).map(|format| (name, media_type, format))
    })
}

fn describe((name, media_type, format): (&str, MediaType, Format)) -> Value {
    object([
        ("name", name.into()),
        ("binary", matches!(format, Format::Binary | Format::Excel | Format::Multipart).into()),
        ("defaultMimeType", media_type.essence().into()),
        ("readerProperties", array(format.reader_properties().iter().map(property))),
        ("writerProperties", array(format.writer_properties().iter().map(property))),
    ])
}

fn property((name, kind): &(&str, PropertyKind)) -> Value {
    let choices = match kind {
        PropertyKind::Flag => array([true, false]),
        PropertyKind::Choice(choices) => array(choices.iter().copied()),
        _ => Vec::new().into(),
    };
    object([("name", (*name).into()), ("optional", true.into()), ("possibleValues", choices)])
}

fn find(_: &mut Context, args: &mut Args) -> Result {
    let part = |name| args.get(0).get(name).and_then(Value::as_str).unwrap_or_default();
    let wanted = format!("{}/{}", part("type"), part("subtype")).parse().ok().as_ref().and_then(Format::of);
    Ok(known().find(|(.., format)| Some(*format) == wanted).map(describe).into())
}
