//! `dw::util::Coercions`: `as`, with a schema that is known only at run time.

use plimsoll_value::{Object, Value};

use super::support::pieces;
use super::{Function, Module, native, units, weave};
use crate::coerce::cast;
use crate::error::{Fault, Result};
use crate::runtime::{Args, Kind};

pub(super) const MODULE: Module =
    Module { name: "dw::util::Coercions", functions: &[FUNCTIONS], declarations: DECLARATIONS };

const DECLARATIONS: &str = r#"
type Formatter = {format?: String, locale?: String}
type MillisOrSecs = "milliseconds" | "seconds"
type PeriodUnits = "hours" | "minutes" | "seconds" | "milliseconds" | "nanos"
type RoundingMode = "UP" | "DOWN" | "CEILING" | "FLOOR" | "HALF_UP" | "HALF_DOWN" | "HALF_EVEN"
"#;

const FUNCTIONS: &[Function] = &[
    Function {
        name: "toString",
        description: "Converts a value to text, or joins an array of texts.",
        overloads: &[
            native("(binary: Binary, encoding: String): String", |_, args| convert(args, Kind::String, &["encoding"])),
            native(
                "(number: Number, format: String | Null = null, locale: String | Null = null, roundMode: RoundingMode | Null = null): String",
                |_, args| convert(args, Kind::String, &["format", "locale", "roundMode"]),
            ),
            native(
                "(temporal: Date | DateTime | LocalDateTime | LocalTime | Time, format: String | Null = null, locale: String | Null = null): String",
                |_, args| convert(args, Kind::String, FORMAT),
            ),
            native("(data: String | TimeZone | Uri | Boolean | Period | Regex | Key): String", |_, args| {
                convert(args, Kind::String, &[])
            }),
            weave("(texts: Array<String>): String", r#"texts joinBy """#),
        ],
        examples: &[
            (r##"toString(1234.5, "#,##0.00", "de")"##, r#""1.234,50""#),
            (r#"toString(|2030-01-31|, "d MMMM", "es")"#, r#""31 enero""#),
        ],
    },
    Function {
        name: "toNumber",
        description: "Converts a text, a date and time, or a period to a number.",
        overloads: &[
            native("(dateTime: DateTime, unit: MillisOrSecs | Null = null): Number", |_, args| {
                convert(args, Kind::Number, &["unit"])
            }),
            native("(period: Period, unit: PeriodUnits | Null = null): Number", |_, args| {
                convert(args, Kind::Number, &["unit"])
            }),
            native(
                "(text: String | Key, format: String | Null = null, locale: String | Null = null): Number",
                |_, args| convert(args, Kind::Number, FORMAT),
            ),
            native("(text: String, formatters: Array<Formatter>): Number", |_, args| by_any_format(args, Kind::Number)),
        ],
        examples: &[(r##"[toNumber("1,5", "#.#", "de"), toNumber(|PT90M|, "minutes")]"##, "[1.5, 90]")],
    },
    Function {
        name: "toNumberOrNull",
        description: "Reads a number in the first format that fits, or gives null.",
        overloads: &[native("(text: String, formatters: Array<Formatter>): Number | Null", |_, args| {
            Ok(by_any_format(args, Kind::Number).ok().into())
        })],
        examples: &[(r##"toNumberOrNull("n/a", [{format: "#"}])"##, "null")],
    },
    Function {
        name: "toDate",
        description: "Reads a date, in ISO form or in the first format that fits.",
        overloads: &[
            native("(text: String, format: String | Null = null, locale: String | Null = null): Date", |_, args| {
                convert(args, Kind::Date, FORMAT)
            }),
            native("(text: String, formatters: Array<Formatter>): Date", |_, args| by_any_format(args, Kind::Date)),
        ],
        examples: &[(r#"toDate("31.01.2030", [{format: "M/d/yyyy"}, {format: "d.M.yyyy"}])"#, "|2030-01-31|")],
    },
    Function {
        name: "toDateOrNull",
        description: "Reads a date in the first format that fits, or gives null.",
        overloads: &[native("(text: String, formatters: Array<Formatter>): Date | Null", |_, args| {
            Ok(by_any_format(args, Kind::Date).ok().into())
        })],
        examples: &[(r#"toDateOrNull("soon", [{format: "d.M.yyyy"}])"#, "null")],
    },
    Function {
        name: "toDateTime",
        description: "Reads a date and time with a zone, or converts seconds or milliseconds since 1970.",
        overloads: &[
            native(
                "(text: String, format: String | Null = null, locale: String | Null = null): DateTime",
                |_, args| convert(args, Kind::DateTime, FORMAT),
            ),
            native("(text: String, formatters: Array<Formatter>): DateTime", |_, args| {
                by_any_format(args, Kind::DateTime)
            }),
            native("(number: Number, unit: MillisOrSecs | Null = null): DateTime", |_, args| {
                convert(args, Kind::DateTime, &["unit"])
            }),
        ],
        examples: &[(r#"toDateTime(1500, "milliseconds")"#, "|1970-01-01T00:00:01.5Z|")],
    },
    Function {
        name: "toDateTimeOrNull",
        description: "Reads a date and time with a zone in the first format that fits, or gives null.",
        overloads: &[native("(text: String, formatters: Array<Formatter>): DateTime | Null", |_, args| {
            Ok(by_any_format(args, Kind::DateTime).ok().into())
        })],
        examples: &[(
            r#"toDateTimeOrNull("20300131 08+01", [{format: "yyyyMMdd HHX"}])"#,
            "|2030-01-31T08:00:00+01:00|",
        )],
    },
    Function {
        name: "toLocalDateTime",
        description: "Reads a date and time without a zone.",
        overloads: &[
            native(
                "(text: String, format: String | Null = null, locale: String | Null = null): LocalDateTime",
                |_, args| convert(args, Kind::LocalDateTime, FORMAT),
            ),
            native("(text: String, formatters: Array<Formatter>): LocalDateTime", |_, args| {
                by_any_format(args, Kind::LocalDateTime)
            }),
        ],
        examples: &[(r#"toLocalDateTime("2030-01-31 08:05", "yyyy-MM-dd HH:mm")"#, "|2030-01-31T08:05:00|")],
    },
    Function {
        name: "toLocalDateTimeOrNull",
        description: "Reads a date and time without a zone in the first format that fits, or gives null.",
        overloads: &[native("(text: String, formatters: Array<Formatter>): LocalDateTime | Null", |_, args| {
            Ok(by_any_format(args, Kind::LocalDateTime).ok().into())
        })],
        examples: &[(r#"toLocalDateTimeOrNull("2030-01-31", [{format: "yyyy-MM-dd HH:mm"}])"#, "null")],
    },
    Function {
        name: "toLocalTime",
        description: "Reads a time of day without an offset.",
        overloads: &[
            native(
                "(text: String, format: String | Null = null, locale: String | Null = null): LocalTime",
                |_, args| convert(args, Kind::LocalTime, FORMAT),
            ),
            native("(text: String, formatters: Array<Formatter>): LocalTime", |_, args| {
                by_any_format(args, Kind::LocalTime)
            }),
        ],
        examples: &[(r#"toLocalTime("8:05 PM", "h:mm a")"#, "|20:05:00|")],
    },
    Function {
        name: "toLocalTimeOrNull",
        description: "Reads a time of day without an offset in the first format that fits, or gives null.",
        overloads: &[native("(text: String, formatters: Array<Formatter>): LocalTime | Null", |_, args| {
            Ok(by_any_format(args, Kind::LocalTime).ok().into())
        })],
        examples: &[(r#"toLocalTimeOrNull("0805", [{format: "HHmm"}])"#, "|08:05:00|")],
    },
    Function {
        name: "toTime",
        description: "Reads a time of day with an offset.",
        overloads: &[
            native("(text: String, format: String | Null = null, locale: String | Null = null): Time", |_, args| {
                convert(args, Kind::Time, FORMAT)
            }),
            native("(text: String, formatters: Array<Formatter>): Time", |_, args| by_any_format(args, Kind::Time)),
        ],
        examples: &[(r#"toTime("08:05:00+01:00")"#, "|08:05:00+01:00|")],
    },
    Function {
        name: "toTimeOrNull",
        description: "Reads a time of day with an offset in the first format that fits, or gives null.",
        overloads: &[native("(text: String, formatters: Array<Formatter>): Time | Null", |_, args| {
            Ok(by_any_format(args, Kind::Time).ok().into())
        })],
        examples: &[(r#"toTimeOrNull("noon", [{format: "HHmmX"}])"#, "null")],
    },
    Function {
        name: "toArray",
        description: "Gives the characters of a text.",
        overloads: &[native("(text: String): Array<String>", |_, args| pieces(units::characters(args.text(0)?)))],
        examples: &[(r#"toArray("ab")"#, r#"["a", "b"]"#)],
    },
    Function {
        name: "toBinary",
        description: "Encodes a text in a character set.",
        overloads: &[native("(text: String, encoding: String): Binary", |_, args| {
            convert(args, Kind::Binary, &["encoding"])
        })],
        examples: &[(r#"sizeOf(toBinary("é", "ISO-8859-1"))"#, "1")],
    },
    Function {
        name: "toBoolean",
        description: "Reads `true` or `false` in any letter case.",
        overloads: &[weave("(text: String): Boolean", "text as Boolean")],
        examples: &[(r#"toBoolean("TRUE")"#, "true")],
    },
    Function {
        name: "toPeriod",
        description: "Reads an ISO 8601 period.",
        overloads: &[weave("(text: String): Period", "text as Period")],
        examples: &[(r#"toPeriod("PT5M")"#, "|PT5M|")],
    },
    Function {
        name: "toRegex",
        description: "Compiles a regular expression.",
        overloads: &[weave("(text: String): Regex", "text as Regex")],
        examples: &[(r#""aaa" matches toRegex("a+")"#, "true")],
    },
    Function {
        name: "toTimeZone",
        description: "Reads an offset or the id of a zone.",
        overloads: &[weave("(text: String): TimeZone", "text as TimeZone")],
        examples: &[(r#"toTimeZone("+02:00")"#, "|+02:00|")],
    },
    Function {
        name: "toUri",
        description: "Takes a text as a URI.",
        overloads: &[weave("(text: String): Uri", "text as Uri")],
        examples: &[(r#"toUri("urn:shop") as String"#, r#""urn:shop""#)],
    },
];

const FORMAT: &[&str] = &["format", "locale"];

/// Converts the first argument. The others are the schema's `properties`, unless they are null.
fn convert(args: &Args, target: Kind, properties: &[&str]) -> Result {
    let given = properties.iter().zip(1..).map(|(name, index)| (*name, args.get(index).clone()));
    let schema: Object = given.filter(|(_, value)| !value.is_null()).collect();
    cast(args.get(0), target, Some(&schema).filter(|schema| !schema.is_empty()))
}

fn by_any_format(args: &Args, target: Kind) -> Result {
    let text = args.get(0);
    let mut schemas = args.array(1)?.iter().map(Value::as_object);
    let converted = schemas.find_map(|schema| cast(text, target, schema).ok());
    converted.ok_or_else(|| Fault::coercion(text, format_args!("{target:?}")).because("none of the formats fits"))
}
