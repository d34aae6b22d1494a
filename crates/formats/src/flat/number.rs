//! Numbers in a field.

use plimsoll_java::{Locale, NumberFormat};
use plimsoll_value::{Number, Rounding};

use super::node::{Checked, Node};

/// More than any ledger has.
const MAX_IMPLICIT: usize = 100;

pub(super) enum Numeral {
    /// `implicit` is the number of digits after a point that is not written. It is 0 for an integer.
    Digits {
        sign: Sign,
        implicit: Option<i32>,
        is_whole: bool,
    },
    Pattern(Box<NumberFormat>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sign {
    Unsigned,
    NegativeOnly,
    Optional,
    AlwaysLeft,
    AlwaysRight,
}

const SIGNS: [(&str, Sign); 5] = [
    ("UNSIGNED", Sign::Unsigned),
    ("NEGATIVE_ONLY", Sign::NegativeOnly),
    ("OPTIONAL", Sign::Optional),
    ("ALWAYS_LEFT", Sign::AlwaysLeft),
    ("ALWAYS_RIGHT", Sign::AlwaysRight),
];

impl Numeral {
    pub fn new(format: Node<'_>, is_whole: bool) -> Checked<Self> {
        if let Some(pattern) = format.text("pattern")? {
            let locale = format.only("justify pattern locale")?.text("locale")?;
            let compiled = locale.map_or(Ok(Locale::default()), Locale::from_tag);
            let compiled = compiled.and_then(|locale| NumberFormat::new(pattern, locale));
            let compiled = compiled.map(|format| format.with_rounding(plimsoll_java::Rounding::HalfEven));
            return compiled.map(|format| Self::Pattern(format.into())).map_err(|error| error.to_string());
        }
        format.only(if is_whole { "justify sign pattern" } else { "justify sign implicit pattern" })?;
        let implicit = match format.number("implicit")? {
            Some(digits) if digits > MAX_IMPLICIT => return Err(format!("`implicit` may be at most {MAX_IMPLICIT}")),
            digits => digits.map(|digits| digits as i32).or(is_whole.then_some(0)),
        };
        Ok(Self::Digits { sign: format.word("sign", &SIGNS)?.unwrap_or(Sign::Optional), implicit, is_whole })
    }

    pub fn read(&self, text: &str) -> Option<Number> {
        let (sign, implicit) = match self {
            Self::Pattern(format) => return format.parse(text).ok(),
            Self::Digits { sign, implicit, .. } => (*sign, *implicit),
        };
        let digits = match sign {
            Sign::Unsigned => text,
            Sign::NegativeOnly => text.strip_prefix('-').unwrap_or(text),
            Sign::Optional => text.strip_prefix(['-', '+']).unwrap_or(text),
            Sign::AlwaysLeft => text.strip_prefix(['-', '+'])?,
            Sign::AlwaysRight => text.strip_suffix(['-', '+'])?,
        };
        if digits.is_empty() || !digits.chars().all(|c| c.is_ascii_digit() || (c == '.' && implicit.is_none())) {
            return None;
        }
        let minus = if text.contains('-') { "-" } else { "" };
        let number = match implicit {
            None | Some(0) => format!("{minus}{digits}"),
            Some(places) => format!("{minus}{digits}E-{places}"),
        };
        number.parse().ok()
    }

    /// `width` only bounds the work: the caller checks that the text fits.
    pub fn write(&self, number: &Number, width: usize) -> Checked<String> {
        let number = number.normalized();
        if number.scale().unsigned_abs() as usize > width + MAX_IMPLICIT {
            return Err(format!("the number does not fit in {width} characters"));
        }
        let (sign, implicit, is_whole) = match self {
            Self::Pattern(format) => return format.format(&number).map_err(|error| error.to_string()),
            Self::Digits { sign, implicit, is_whole } => (*sign, *implicit, *is_whole),
        };
        if is_whole && !number.is_integer() {
            return Err("an Integer can't hold a fraction".into());
        }
        let number = match implicit {
            Some(places) => {
                let shifted = number.checked_mul(&Number::from_parts(1, -places)).map_err(|error| error.to_string())?;
                shifted.round(0, Rounding::HalfUp)
            }
            None => number,
        };
        let (digits, is_negative) = (number.abs().to_plain_string(), number.is_negative());
        let mark = if is_negative { '-' } else { '+' };
        match sign {
            Sign::Unsigned if is_negative => Err("the number is negative, and the field is UNSIGNED".into()),
            Sign::AlwaysRight => Ok(format!("{digits}{mark}")),
            _ if is_negative || sign == Sign::AlwaysLeft => Ok(format!("{mark}{digits}")),
            _ => Ok(digits),
        }
    }
}
