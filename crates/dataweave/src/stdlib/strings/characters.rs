//! Text taken one character at a time.

use std::sync::LazyLock;

use plimsoll_java::Regex;

use crate::coerce::to_text;
use crate::error::{ErrorKind, Fault, Result};
use crate::runtime::{Args, Callback, Context, limits};
use crate::stdlib::support::{array, holds};
use crate::stdlib::{Function, native, units, weave};

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        name: "charCode",
        description: "Gives the Unicode code point of the first character.",
        overloads: &[weave("(text: String): Number", "charCodeAt(text, 0)"), weave("(text: Null): Null", "null")],
        examples: &[(r#"charCode("Abc")"#, "65")],
    },
    Function {
        name: "charCodeAt",
        description: "Gives the code point at a position; a negative one counts from the end.",
        overloads: &[
            native("(text: String, position: Number): Number", char_code_at),
            weave("(text: Null, position: Any): Null", "null"),
        ],
        examples: &[(r#"[charCodeAt("Abc", 1), charCodeAt("Abc", -1)]"#, "[98, 99]")],
    },
    Function {
        name: "fromCharCode",
        description: "Gives the character with this code point.",
        overloads: &[native("(charCode: Number): String", from_char_code), weave("(charCode: Null): Null", "null")],
        examples: &[("fromCharCode(8364)", r#""€""#)],
    },
    Function {
        name: "collapse",
        description: "Splits the text into runs of one character.",
        overloads: &[native("(text: String): Array<String>", collapse), weave("(text: Null): Null", "null")],
        examples: &[(r#"collapse("aab  c")"#, r#"["aa", "b", "  ", "c"]"#)],
    },
    Function {
        name: "countCharactersBy",
        description: "Counts the characters that meet the condition.",
        overloads: &[
            weave(
                "(text: String, predicate: (character: String) -> Boolean): Number",
                "sizeOf(text filter (character) -> predicate(character))",
            ),
            weave("(text: Null, predicate: (Nothing) -> Any): Null", "null"),
        ],
        examples: &[(r#""a1b22" countCharactersBy isNumeric($)"#, "3")],
    },
    Function {
        name: "everyCharacter",
        description: "Tells whether all characters meet the condition.",
        overloads: &[
            native("(text: String, condition: (character: String) -> Boolean): Boolean", |cx, args| {
                Ok((!any_gives(cx, args.text(0)?, &args.function(1)?, false)?).into())
            }),
            weave("(text: Null, condition: (Nothing) -> Any): Boolean", "true"),
        ],
        examples: &[(r#""a1" everyCharacter isAlpha($)"#, "false")],
    },
    Function {
        name: "someCharacter",
        description: "Tells whether any character meets the condition.",
        overloads: &[
            native("(text: String, condition: (character: String) -> Boolean): Boolean", |cx, args| {
                Ok(any_gives(cx, args.text(0)?, &args.function(1)?, true)?.into())
            }),
            weave("(text: Null, condition: (Nothing) -> Any): Boolean", "false"),
        ],
        examples: &[(r#""a1" someCharacter isAlpha($)"#, "true")],
    },
    Function {
        name: "mapString",
        description: "Replaces each character by the mapper's result.",
        overloads: &[
            native("(text: String, mapper: (character: String, index: Number) -> String): String", map_string),
            weave("(text: Null, mapper: (Nothing, Nothing) -> Any): Null", "null"),
        ],
        examples: &[(r#""4711" mapString (if ($$ < 2) "*" else $)"#, r#""**11""#)],
    },
    Function {
        name: "reverse",
        description: "Gives the characters in reverse order.",
        overloads: &[
            native("(text: String): String", |_, args| Ok(args.text(0)?.chars().rev().collect::<String>().into())),
            weave("(text: Null): Null", "null"),
        ],
        examples: &[(r#"reverse("stop")"#, r#""pots""#)],
    },
    Function {
        name: "isAlpha",
        description: "Tells whether the text is one or more letters.",
        overloads: &[
            native("(text: String): Boolean", |_, args| consists_of(args, char::is_alphabetic)),
            weave("(text: Null): Boolean", "false"),
        ],
        examples: &[(r#"["née", "a b", ""] map isAlpha($)"#, "[true, false, false]")],
    },
    Function {
        name: "isAlphanumeric",
        description: "Tells whether the text is one or more letters and digits.",
        overloads: &[
            native("(text: String): Boolean", |_, args| {
                consists_of(args, |character| character.is_alphabetic() || is_digit(character))
            }),
            weave("(text: Null): Boolean", "false"),
        ],
        examples: &[(r#"["b52", "b-52"] map isAlphanumeric($)"#, "[true, false]")],
    },
    Function {
        name: "isNumeric",
        description: "Tells whether the text is one or more digits, with no sign or point.",
        overloads: &[
            native("(text: String): Boolean", |_, args| consists_of(args, is_digit)),
            weave("(text: Null): Boolean", "false"),
        ],
        examples: &[(r#"["042", "-1", "1.5", "²"] map isNumeric($)"#, "[true, false, false, false]")],
    },
    Function {
        name: "isLowerCase",
        description: "Tells whether the text is one or more lower-case letters.",
        overloads: &[
            native("(text: String): Boolean", |_, args| consists_of(args, char::is_lowercase)),
            weave("(text: Null): Boolean", "false"),
        ],
        examples: &[(r#"["abc", "ab1"] map isLowerCase($)"#, "[true, false]")],
    },
    Function {
        name: "isUpperCase",
        description: "Tells whether the text is one or more upper-case letters.",
        overloads: &[
            native("(text: String): Boolean", |_, args| consists_of(args, char::is_uppercase)),
            weave("(text: Null): Boolean", "false"),
        ],
        examples: &[(r#"["ABC", "A C"] map isUpperCase($)"#, "[true, false]")],
    },
    Function {
        name: "isWhitespace",
        description: "Tells whether the text is empty or only white space. A no-break space is not white space.",
        overloads: &[
            weave("(text: String): Boolean", r"text matches /\p{javaWhitespace}*/"),
            weave("(text: Null): Boolean", "false"),
        ],
        examples: &[(r#"["", " \t", " a"] map isWhitespace($)"#, "[true, true, false]")],
    },
    Function {
        name: "hammingDistance",
        description: "Counts the positions at which two texts differ; null if their lengths do.",
        overloads: &[native("(a: String, b: String): Number | Null", hamming_distance)],
        examples: &[(r#"["cart" hammingDistance "care", "a" hammingDistance "ab"]"#, "[1, null]")],
    },
    Function {
        name: "levenshteinDistance",
        description: "Counts the insertions, deletions and substitutions that turn one text into the other.",
        overloads: &[native("(a: String, b: String): Number", levenshtein_distance)],
        examples: &[(r#""flaw" levenshteinDistance "lawn""#, "2")],
    },
];

/// The work of `levenshteinDistance` is the product of the two lengths.
const MAX_COMPARISONS: usize = 100_000_000;

fn char_code_at(_: &mut Context, args: &mut Args) -> Result {
    let (text, position) = (args.text(0)?, args.integer(1)?);
    let unit = usize::try_from(if position < 0 { position + units::length(text) as i64 } else { position });
    let character = unit.ok().and_then(|unit| text[units::byte_at(text, unit)..].chars().next());
    let outside = || Fault::illegal_argument(format_args!("the text has no character at index {position}"));
    Ok(u32::from(character.ok_or_else(outside)?).into())
}

fn from_char_code(_: &mut Context, args: &mut Args) -> Result {
    let code = args.integer(0)?;
    let character = u32::try_from(code).ok().and_then(char::from_u32);
    let invalid = || Fault::illegal_argument(format_args!("{code} is not the code point of a character"));
    Ok(character.ok_or_else(invalid)?.to_string().into())
}

fn collapse(_: &mut Context, args: &mut Args) -> Result {
    limits::check_length(args.text(0)?.chars().count())?;
    let characters: Vec<_> = units::characters(args.text(0)?).collect();
    Ok(if characters.is_empty() { array([""]) } else { array(characters.chunk_by(|a, b| a == b).map(<[_]>::concat)) })
}

fn any_gives(cx: &mut Context, text: &str, condition: &Callback, wanted: bool) -> Result<bool> {
    for character in units::characters(text) {
        if holds(cx, condition, [character.into()])? == wanted {
            return Ok(true);
        }
    }
    Ok(false)
}

fn map_string(cx: &mut Context, args: &mut Args) -> Result {
    let mapper = args.function(1)?;
    let mut mapped = String::new();
    for (_, arguments) in units::with_arguments(args.text(0)?) {
        mapped += &to_text(&mapper.call(cx, arguments)?)?;
        limits::check_text(mapped.len())?;
    }
    Ok(mapped.into())
}

fn consists_of(args: &Args, test: fn(char) -> bool) -> Result {
    let text = args.text(0)?;
    Ok((!text.is_empty() && text.chars().all(test)).into())
}

/// A decimal digit of any script. Rust's own test also takes fractions and Roman numerals.
fn is_digit(character: char) -> bool {
    static DIGIT: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\p{Nd}").ok());
    let is_decimal = |digit: &Regex| digit.is_found(character.encode_utf8(&mut [0; 4])) == Ok(true);
    character.is_ascii_digit() || (character.is_numeric() && DIGIT.as_ref().is_some_and(is_decimal))
}

fn hamming_distance(_: &mut Context, args: &mut Args) -> Result {
    Ok(strsim::hamming(args.text(0)?, args.text(1)?).ok().into())
}

fn levenshtein_distance(_: &mut Context, args: &mut Args) -> Result {
    let (a, b) = (args.text(0)?, args.text(1)?);
    if a.len().saturating_mul(b.len()) > MAX_COMPARISONS {
        let message = format_args!("the texts are too long: the product of their sizes is over {MAX_COMPARISONS}");
        return Err(Fault::new(ErrorKind::Limit, message));
    }
    Ok(strsim::levenshtein(a, b).into())
}
