//! `String.format` and `DecimalFormat`.

use plimsoll_java::cached;
use plimsoll_value::{Rounding, Value};

use super::strings::padded;
use crate::error::{Error, Result, excerpt};
use crate::library::FUNCTIONS;
use crate::library::call::{Call, ok};
use crate::library::dates::simple_date_format;
use crate::library::dates::util_dates::setting;
use crate::library::table::Group::{self, Of, Static};
use crate::library::table::{MANY, def};
use crate::limits::check_text;
use crate::values::numbers::{is_whole, to_long, to_number, with_scale};
use crate::values::{Kind, classes, dates, object};

/// The index, flags, width, precision and conversion of a specifier.
const SPECIFIER: &str = r"%(?:(\d{1,4})\$)?([-+0,]*)(\d{1,6})?(?:\.(\d{1,4}))?(t?[a-zA-Z%])?";

pub(in crate::library) const GROUPS: &[Group] = &[
    Static("java.lang.String", &[def("format", 1..=MANY, printf)]),
    Static(FUNCTIONS, &[def("sprintf", 1..=MANY, printf)]),
    Static(
        "java.text.DecimalFormat",
        &[def("new", 1..=1, |c| {
            let pattern = c.text(0)?;
            cached::number(&pattern, "", None, |_| Ok(()))?;
            ok(Kind::NumberFormat.tag(object([("pattern", pattern.into()), ("roundingMode", "HALF_EVEN".into())])))
        })],
    ),
    Of(
        Kind::NumberFormat,
        &[
            def("format", 1..=1, |c| {
                let (number, rounding) = (c.number(0)?, setting(c, "roundingMode"));
                ok(cached::number(&setting(c, "pattern"), "", Some(&rounding), |format| format.format(&number))?)
            }),
            def("parse", 1..=1, |c| {
                let text = c.text(0)?;
                let parsed = cached::number(&setting(c, "pattern"), "", None, |format| format.parse(&text));
                ok(parsed.map_err(|error| Error::of("java.text.ParseException", error))?)
            }),
            def("setRoundingMode", 1..=1, |c| c.set_field("roundingMode", c.argument(0))).mutating(),
        ],
    ),
];

fn printf(c: &mut Call) -> Result {
    let template = c.text(0)?;
    let arguments = c.rest(1)?;
    let (mut text, mut copied, mut next) = (String::new(), 0, 0..);
    for specifier in cached::regex(SPECIFIER)?.find_all(&template) {
        let specifier = specifier?;
        text.push_str(&template[copied..specifier.span().start]);
        copied = specifier.span().end;
        let number = |group| specifier.get(group).and_then(|digits| digits.parse::<usize>().ok());
        let (flags, conversion) = (specifier.get(2).unwrap_or_default(), specifier.get(5).unwrap_or_default());
        let body = match conversion {
            "%" => "%".into(),
            "n" => "\n".into(),
            _ => {
                let index = number(1).map_or_else(|| next.next(), |index| index.checked_sub(1));
                let missing = || Error::argument(format_args!("`{}` has no argument", &template[specifier.span()]));
                let argument = index.and_then(|index| arguments.get(index)).ok_or_else(missing)?;
                converted(c, argument, conversion, flags, number(4))?
            }
        };
        let width = number(3).unwrap_or(0) as i64;
        if flags.contains('0') {
            let (sign, digits) = body.split_at(usize::from(body.starts_with(['-', '+'])));
            text.extend([sign, &padded(digits, width - sign.len() as i64, "0", true)?]);
        } else {
            text.push_str(&padded(&body, width, " ", !flags.contains('-'))?);
        }
        check_text(text.len())?;
    }
    ok(text + &template[copied..])
}

fn converted(
    c: &mut Call,
    argument: &Value,
    conversion: &str,
    flags: &str,
    precision: Option<usize>,
) -> Result<String> {
    let decimal = |places: usize| {
        let number = with_scale(&to_number(argument)?, places as i64, Rounding::HalfUp)?;
        let pattern = format!("#,##0{}{}", if places > 0 { "." } else { "" }, "0".repeat(places));
        let text = match flags.contains(',') {
            true => cached::number(&pattern, "", None, |format| format.format(&number))?,
            false => number.to_plain_string(),
        };
        Ok(if flags.contains('+') && !number.is_negative() { format!("+{text}") } else { text })
    };
    let mut date = |pattern| simple_date_format::format(pattern, "", &dates::moment(argument, &c.run.context.zone())?);
    match conversion {
        "b" => Ok(argument.as_bool().unwrap_or(!argument.is_null()).to_string()),
        _ if argument.is_null() => Ok("null".into()),
        "d" if !is_whole(argument) => Err(classes::mismatch("a whole number for `%d`", argument)),
        "d" => decimal(0),
        "f" => decimal(precision.unwrap_or(6)),
        "x" | "X" => {
            let number = to_number(argument)?;
            let digits = match i32::try_from(to_long(&number)) {
                _ if !number.is_negative() => number.unscaled().to_str_radix(16),
                Ok(small) => format!("{small:x}"),
                Err(_) => format!("{:x}", to_long(&number)),
            };
            Ok(if conversion == "X" { digits.to_uppercase() } else { digits })
        }
        "tY" => date("yyyy"),
        "tm" => date("MM"),
        "td" => date("dd"),
        "tH" => date("HH"),
        "tM" => date("mm"),
        "tS" => date("ss"),
        "tL" => date("SSS"),
        "tF" => date("yyyy-MM-dd"),
        "tT" => date("HH:mm:ss"),
        "s" | "c" => Ok(c.run.text(argument)?.chars().take(precision.unwrap_or(usize::MAX)).collect()),
        "S" => Ok(c.run.text(argument)?.to_uppercase()),
        _ => Err(Error::argument(format_args!("the conversion `%{}` is not supported", excerpt(conversion)))),
    }
}
