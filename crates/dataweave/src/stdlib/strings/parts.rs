//! Cutting text into parts.

use plimsoll_value::Rounding;

use crate::error::{Fault, Result};
use crate::runtime::{Args, Context};
use crate::stdlib::core::occurrences;
use crate::stdlib::support::{self, count, extent, holds};
use crate::stdlib::{Function, native, units, weave};

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        name: "first",
        description: "Gives the first characters.",
        overloads: &[
            weave("(text: String, amount: Number): String", "substring(text, 0, amount)"),
            weave("(text: Null, amount: Any): Null", "null"),
        ],
        examples: &[(r#"["invoice" first 3, "ab" first 5]"#, r#"["inv", "ab"]"#)],
    },
    Function {
        name: "last",
        description: "Gives the last characters.",
        overloads: &[
            weave(
                "(text: String, amount: Number): String",
                "substring(text, sizeOf(text) - ceil(amount), sizeOf(text))",
            ),
            weave("(text: Null, amount: Any): Null", "null"),
        ],
        examples: &[(r#""invoice" last 3"#, r#""ice""#)],
    },
    Function {
        name: "substring",
        description: "Gives the characters from one position up to, but not including, another. Both are clipped to the text.",
        overloads: &[
            native("(text: String, from: Number, until: Number): String", substring),
            weave("(text: Null, from: Any, until: Any): Null", "null"),
        ],
        examples: &[(r#"[substring("invoice", 2, 4), substring("invoice", 5, 99)]"#, r#"["vo", "ce"]"#)],
    },
    Function {
        name: "withMaxSize",
        description: "Cuts the text to a length. A length of 0 means no limit.",
        overloads: &[
            native("(text: String, maxLength: Number): String", with_max_size),
            weave("(text: Null, maxLength: Number): Null", "null"),
        ],
        examples: &[(r#"["invoice" withMaxSize 3, "invoice" withMaxSize 0]"#, r#"["inv", "invoice"]"#)],
    },
    Function {
        name: "substringAfter",
        description: "Gives what follows the first separator, or an empty text if there is none.",
        overloads: &[
            native("(text: String, separator: String): String", |_, args| beside(args, Occurrence::First, Side::After)),
            weave("(text: Null, separator: String): Null", "null"),
        ],
        examples: &[(r#""a.b.c" substringAfter ".""#, r#""b.c""#)],
    },
    Function {
        name: "substringAfterLast",
        description: "Gives what follows the last separator, or an empty text if there is none.",
        overloads: &[
            native("(text: String, separator: String): String", |_, args| beside(args, Occurrence::Last, Side::After)),
            weave("(text: Null, separator: String): Null", "null"),
        ],
        examples: &[(r#""a.b.c" substringAfterLast ".""#, r#""c""#)],
    },
    Function {
        name: "substringBefore",
        description: "Gives what precedes the first separator, or an empty text if there is none.",
        overloads: &[
            native("(text: String, separator: String): String", |_, args| {
                beside(args, Occurrence::First, Side::Before)
            }),
            weave("(text: Null, separator: String): Null", "null"),
        ],
        examples: &[(r#"["a.b.c" substringBefore ".", "abc" substringBefore "."]"#, r#"["a", ""]"#)],
    },
    Function {
        name: "substringBeforeLast",
        description: "Gives what precedes the last separator, or an empty text if there is none.",
        overloads: &[
            native("(text: String, separator: String): String", |_, args| beside(args, Occurrence::Last, Side::Before)),
            weave("(text: Null, separator: String): Null", "null"),
        ],
        examples: &[(r#""a.b.c" substringBeforeLast ".""#, r#""a.b""#)],
    },
    Function {
        name: "substringBy",
        description: "Splits the text at each character that meets the condition.",
        overloads: &[
            native(
                "(text: String, predicate: (character: String, index: Number) -> Boolean): Array<String>",
                substring_by,
            ),
            weave("(text: Null, predicate: (Nothing, Nothing) -> Any): Null", "null"),
        ],
        examples: &[(r#""a,b;c;" substringBy (",;" contains $)"#, r#"["a", "b", "c", ""]"#)],
    },
    Function {
        name: "substringEvery",
        description: "Splits the text into pieces of one length.",
        overloads: &[
            native("(text: String, amount: Number): Array<String>", substring_every),
            weave("(text: Null, amount: Any): Null", "null"),
        ],
        examples: &[(r#""1234567" substringEvery 3"#, r#"["123", "456", "7"]"#)],
    },
    Function {
        name: "lines",
        description: "Splits the text at line breaks. Empty lines at the end are dropped.",
        overloads: &[
            weave("(text: String): Array<String>", r"text splitBy /\r\n|\r|\n/"),
            weave("(text: Null): Null", "null"),
        ],
        examples: &[(r#"lines("a\r\n\nb\n")"#, r#"["a", "", "b"]"#)],
    },
    Function {
        name: "words",
        description: "Splits the text at white space.",
        overloads: &[
            weave("(text: String): Array<String>", r#"(text splitBy /\s+/) filter !isBlank($)"#),
            weave("(text: Null): Null", "null"),
        ],
        examples: &[(r#"words(" two\twords ")"#, r#"["two", "words"]"#)],
    },
    Function {
        name: "countMatches",
        description: "Counts the occurrences of a text or the matches of a regular expression, without overlap.",
        overloads: &[
            weave("(text: String, pattern: String): Number", "sizeOf(text find pattern)"),
            weave("(text: String, pattern: Regex): Number", "sizeOf(text find pattern)"),
            weave("(text: Null, pattern: Any): Null", "null"),
        ],
        examples: &[(r#"["aaaa" countMatches "aa", "a1b22" countMatches /\d+/]"#, "[2, 2]")],
    },
];

enum Occurrence {
    First,
    Last,
}

enum Side {
    Before,
    After,
}

fn substring(_: &mut Context, args: &mut Args) -> Result {
    let (from, until) = (count(args.number(1)?, Rounding::Down), extent(args.number(2)?));
    Ok(units::slice(args.text(0)?, from..until).into())
}

fn with_max_size(_: &mut Context, args: &mut Args) -> Result {
    let (text, size) = (args.text(0)?, args.number(1)?);
    if size.is_negative() {
        return Err(Fault::illegal_argument("maxLength should be a positive number"));
    }
    Ok(if size.is_zero() { text } else { units::slice(text, 0..extent(size)) }.into())
}

fn beside(args: &Args, occurrence: Occurrence, side: Side) -> Result {
    let (text, separator) = (args.text(0)?, args.text(1)?);
    let mut found = occurrences(text, separator);
    let found = match occurrence {
        Occurrence::First => found.next(),
        Occurrence::Last => found.last(),
    };
    let part = match (found, side) {
        (None, _) => "",
        (Some(_), Side::After) if separator.is_empty() && matches!(occurrence, Occurrence::Last) => "",
        (Some(at), Side::After) => &text[at + separator.len()..],
        (Some(at), Side::Before) => &text[..at],
    };
    Ok(part.into())
}

fn substring_by(cx: &mut Context, args: &mut Args) -> Result {
    let predicate = args.function(1)?;
    let (mut pieces, mut piece) = (Vec::new(), String::new());
    for (character, arguments) in units::with_arguments(args.text(0)?) {
        if holds(cx, &predicate, arguments)? {
            pieces.push(std::mem::take(&mut piece));
        } else {
            piece += character;
        }
    }
    pieces.push(piece);
    support::pieces(pieces)
}

fn substring_every(_: &mut Context, args: &mut Args) -> Result {
    let size = count(args.number(1)?, Rounding::Up);
    let mut characters = args.text(0)?.chars();
    let next_part = || characters.by_ref().take(size).collect::<String>();
    support::pieces(std::iter::repeat_with(next_part).take_while(|part| !part.is_empty()))
}
