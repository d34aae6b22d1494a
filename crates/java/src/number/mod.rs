//! `java.text.DecimalFormat`.

mod digits;
mod pattern;

use std::fmt::Write;

use digits::Digits;
pub use digits::Rounding;
use plimsoll_value::Number;

use crate::{Error, Locale, Result, excerpt};

/// The furthest from the decimal point that a number is written out without an exponent.
const MAX_PLACES: i64 = 100_000;

/// `Double.toString`, as in `1000.0` and `3.5E8`.
pub fn double_text(float: f64) -> String {
    if float == 0.0 || (1e-3..1e7).contains(&float.abs()) {
        return format!("{float:?}");
    }
    let text = format!("{float:E}");
    if text.contains('.') { text } else { text.replace('E', ".0E") }
}

/// A compiled number pattern such as `#,##0.00`.
#[derive(Clone, Debug)]
pub struct NumberFormat {
    positive: Affixes,
    negative: Affixes,
    /// Decimal places that a percent or per mille sign moves the number by.
    shift: i64,
    min_integer: i64,
    min_fraction: i64,
    max_fraction: i64,
    group: Option<i64>,
    always_point: bool,
    scientific: Option<Scientific>,
    decimal_separator: &'static str,
    grouping_separator: &'static str,
    locale: Locale,
    rounding: Rounding,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Affixes {
    prefix: String,
    suffix: String,
}

#[derive(Clone, Copy, Debug)]
struct Scientific {
    max_integer: i64,
    min_exponent: usize,
}

impl NumberFormat {
    /// Compiles `pattern`. It rounds half up, as DataWeave does; Java's own default is [`Rounding::HalfEven`].
    pub fn new(pattern: &str, locale: Locale) -> Result<Self> {
        pattern::compile(pattern, locale)
            .map_err(|cause| Error::new(format!("`{}` is not a number pattern: {cause}", excerpt(pattern))))
    }

    /// The same pattern with another rounding mode.
    pub fn with_rounding(self, rounding: Rounding) -> Self {
        Self { rounding, ..self }
    }

    /// Writes `number` in this pattern.
    pub fn format(&self, number: &Number) -> Result<String> {
        let mut digits = Digits::new(number);
        digits.shift(self.shift);
        let affixes = if digits.negative { &self.negative } else { &self.positive };
        let mut out = String::with_capacity(24);
        out.push_str(&affixes.prefix);
        match self.scientific {
            Some(scientific) => self.write_scientific(digits, scientific, &mut out)?,
            None => self.write_plain(digits, &mut out)?,
        }
        out.push_str(&affixes.suffix);
        Ok(out)
    }

    fn write_plain(&self, mut digits: Digits, out: &mut String) -> Result<()> {
        digits.round(digits.point + self.max_fraction, self.rounding)?;
        if digits.point.abs() > MAX_PLACES {
            return Err(Error::new(format!("the number would have more than {MAX_PLACES} digits")));
        }
        let integer = digits.point.max(self.min_integer);
        let fraction = (digits.len() - digits.point).max(self.min_fraction);
        for place in (0..integer).rev() {
            out.push(digits.at(digits.point - 1 - place));
            if place > 0 && self.group.is_some_and(|size| place % size == 0) {
                out.push_str(self.grouping_separator);
            }
        }
        if integer == 0 && fraction == 0 {
            out.push('0');
        }
        if fraction > 0 || self.always_point {
            out.push_str(self.decimal_separator);
        }
        out.extend((0..fraction).map(|place| digits.at(digits.point + place)));
        Ok(())
    }

    fn write_scientific(&self, mut digits: Digits, scientific: Scientific, out: &mut String) -> Result<()> {
        let Scientific { max_integer, min_exponent } = scientific;
        digits.round(max_integer + self.max_fraction, self.rounding)?;
        // `##0.0E0` keeps the exponent a multiple of three.
        let engineering = max_integer > 1 && max_integer > self.min_integer;
        let integer = if !engineering {
            self.min_integer
        } else if digits.is_zero() {
            1
        } else {
            (digits.point - 1).rem_euclid(max_integer) + 1
        };
        let total = digits.len().max(integer).max(self.min_integer + self.min_fraction);
        out.extend((0..integer).map(|index| digits.at(index)));
        if total > integer || self.always_point {
            out.push_str(self.decimal_separator);
        }
        out.extend((integer..total).map(|index| digits.at(index)));
        let exponent = if digits.is_zero() { 0 } else { digits.point - integer };
        out.push_str(self.locale.exponent_separator());
        if exponent < 0 {
            out.push_str(self.locale.minus());
        }
        let _ = write!(out, "{:01$}", exponent.abs(), min_exponent.min(usize::from(u16::MAX)));
        Ok(())
    }

    /// Reads the number at the start of `text`. As in Java, whatever follows it is ignored.
    pub fn parse(&self, text: &str) -> Result<Number> {
        self.parse_start(text)
            .ok_or_else(|| Error::new(format!("`{}` is not a number in the given format", excerpt(text))))
    }

    fn parse_start(&self, text: &str) -> Option<Number> {
        let signs = [("", &self.positive), ("-", &self.negative)];
        let starts = |affixes: &Affixes| text.starts_with(&affixes.prefix).then_some(affixes.prefix.len());
        let prefix = signs.iter().filter_map(|(_, affixes)| starts(affixes)).max()?;
        let (digits, exponent, rest) = self.parse_digits(&text[prefix..])?;
        let [positive, negative] = signs.map(|(_, affixes)| {
            (starts(affixes) == Some(prefix) && rest.starts_with(&affixes.suffix)).then_some(affixes.suffix.len())
        });
        let (sign, _) = signs[usize::from(negative > positive)];
        let exponent = exponent.checked_sub(self.shift).filter(|_| positive != negative)?;
        format!("{sign}{digits}E{exponent}").parse().ok()
    }

    /// The digits, the power of ten that they are multiplied by, and the rest of the text.
    fn parse_digits<'t>(&self, mut text: &'t str) -> Option<(String, i64, &'t str)> {
        let (mut digits, mut exponent, mut in_fraction) = (String::new(), 0_i64, false);
        let mut before_separators = None;
        loop {
            if let Some(digit) = text.chars().next().filter(char::is_ascii_digit) {
                digits.push(digit);
                exponent -= i64::from(in_fraction);
                before_separators = None;
                text = &text[1..];
            } else if let Some(rest) = text.strip_prefix(self.decimal_separator).filter(|_| !in_fraction) {
                in_fraction = true;
                text = rest;
            } else if let Some(rest) =
                text.strip_prefix(self.grouping_separator).filter(|_| self.group.is_some() && !in_fraction)
            {
                before_separators = Some(text);
                text = rest;
            } else {
                break;
            }
        }
        if let Some(rest) = text.strip_prefix(self.locale.exponent_separator()) {
            let (sign, rest) = rest.strip_prefix(self.locale.minus()).map_or((1, rest), |rest| (-1, rest));
            let (written, rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
            if !written.is_empty() {
                exponent = exponent.checked_add(sign * written.parse::<i64>().ok()?)?;
                text = rest;
            }
        }
        (!digits.is_empty()).then_some((digits, exponent, before_separators.unwrap_or(text)))
    }
}
