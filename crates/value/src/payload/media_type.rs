//! Media types, whose parameters carry the character set and a format's properties.

use std::fmt::{self, Write};
use std::str::FromStr;
use std::sync::Arc;

use crate::Text;

/// A type such as `application/csv; header=false`. Cheap to clone.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct MediaType(Repr);

/// A common type without parameters is always `Common`, so that derived equality holds.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Repr {
    Common(&'static str),
    Other(Arc<Parts>),
}

#[derive(PartialEq, Eq, Hash)]
struct Parts {
    essence: Text,
    parameters: Vec<(Text, Text)>,
}

/// Text that is not a media type.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{text}` is not a media type: {reason}")]
pub struct MediaTypeError {
    text: String,
    reason: &'static str,
}

macro_rules! common_types {
    ($($name:ident = $essence:literal $(, $extension:literal)*;)*) => {
        impl MediaType {
            $(#[doc = concat!("`", $essence, "`")] pub const $name: Self = Self(Repr::Common($essence));)*
        }
        const COMMON: &[(&str, &[&str])] = &[$(($essence, &[$($extension),*])),*];
    };
}

common_types! {
    JAVA = "application/java";
    JSON = "application/json", "json";
    CSV = "application/csv", "csv";
    TEXT = "text/plain", "txt", "text", "log";
    BINARY = "application/octet-stream", "bin";
    XML = "application/xml", "xml";
    NDJSON = "application/x-ndjson", "ndjson", "jsonl", "ldjson";
    YAML = "application/yaml", "yaml", "yml";
    URL_ENCODED = "application/x-www-form-urlencoded", "urlencoded";
    MULTIPART = "multipart/form-data", "multipart";
    PROPERTIES = "text/x-java-properties", "properties";
    EXCEL = "application/xlsx", "xlsx";
    FLAT_FILE = "application/flatfile";
    DATAWEAVE = "application/dw", "dwl", "dw";
    HTML = "text/html", "html", "htm";
    ANY = "*/*";
}

impl MediaType {
    fn from_parts(essence: &str, parameters: Vec<(Text, Text)>) -> Self {
        match COMMON.iter().find(|(common, _)| parameters.is_empty() && *common == essence) {
            Some((common, _)) => Self(Repr::Common(common)),
            None => Self(Repr::Other(Arc::new(Parts { essence: essence.into(), parameters }))),
        }
    }

    /// The type of files with this extension, given without its dot, in any letter case.
    pub fn for_extension(extension: &str) -> Option<Self> {
        let (essence, _) = COMMON.iter().find(|(_, known)| known.iter().any(|e| e.eq_ignore_ascii_case(extension)))?;
        Some(Self(Repr::Common(essence)))
    }

    /// The lower-case `type/subtype`, without parameters.
    pub fn essence(&self) -> &str {
        match &self.0 {
            Repr::Common(essence) => essence,
            Repr::Other(parts) => &parts.essence,
        }
    }

    /// Names and values of the parameters, in the order written.
    pub fn parameters(&self) -> impl ExactSizeIterator<Item = (&str, &str)> {
        self.parameter_list().iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    fn parameter_list(&self) -> &[(Text, Text)] {
        match &self.0 {
            Repr::Common(_) => &[],
            Repr::Other(parts) => &parts.parameters,
        }
    }

    /// The value of a parameter. Names ignore letter case.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters().find(|(other, _)| other.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    /// This type with one parameter added or replaced.
    #[must_use]
    pub fn with_parameter(&self, name: &str, value: &str) -> Self {
        let mut parameters = self.parameter_list().to_vec();
        set(&mut parameters, name, value.into());
        Self::from_parts(self.essence(), parameters)
    }

    /// This type as people and other systems get to see it: without the text of a flat file's schema.
    #[doc(hidden)]
    #[must_use]
    pub fn shown(&self) -> Self {
        self.retain_parameters(|name| !name.eq_ignore_ascii_case("schemaText"))
    }

    /// This type with only the parameters whose names pass the test.
    #[must_use]
    pub fn retain_parameters(&self, keep: impl Fn(&str) -> bool) -> Self {
        Self::from_parts(self.essence(), self.parameter_list().iter().filter(|(name, _)| keep(name)).cloned().collect())
    }
}

fn set(parameters: &mut Vec<(Text, Text)>, name: &str, value: Text) {
    match parameters.iter_mut().find(|(other, _)| other.eq_ignore_ascii_case(name)) {
        Some((_, old)) => *old = value,
        None => parameters.push((name.into(), value)),
    }
}

fn is_token(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic() && !br#"()<>@,;:\"/[]?="#.contains(&byte))
}

/// Splits off a quoted value, whose opening quote is already consumed.
///
/// A backslash escapes only a quote or a backslash, so `separator="\t"` reaches the format as written.
fn unquote(text: &str) -> Option<(Text, &str)> {
    let mut value = String::new();
    let mut chars = text.chars();
    loop {
        match chars.next()? {
            '"' => return Some((value.into(), chars.as_str())),
            '\\' if chars.as_str().starts_with(['"', '\\']) => value.push(chars.next()?),
            other => value.push(other),
        }
    }
}

impl FromStr for MediaType {
    type Err = MediaTypeError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let error = |reason| MediaTypeError { text: text.into(), reason };
        let (essence, mut rest) = text.split_once(';').unwrap_or((text, ""));
        let essence = essence.trim().to_ascii_lowercase();
        if !essence.split_once('/').is_some_and(|(kind, subtype)| is_token(kind) && is_token(subtype)) {
            return Err(error("expected `type/subtype`"));
        }
        let mut parameters = Vec::new();
        loop {
            rest = rest.trim_start_matches(|c: char| c == ';' || c.is_whitespace());
            if rest.is_empty() {
                return Ok(Self::from_parts(&essence, parameters));
            }
            let (name, after) = rest
                .split_once('=')
                .filter(|(name, _)| is_token(name.trim_end()))
                .ok_or_else(|| error("a parameter must be written `name=value`"))?;
            let after = after.trim_start_matches(' ');
            let value;
            (value, rest) = match after.strip_prefix('"') {
                Some(quoted) => unquote(quoted).ok_or_else(|| error("a quoted value is not closed"))?,
                None => match after.split_once(';').unwrap_or((after, "")) {
                    ("", _) => return Err(error("a value that is empty or holds `;` must be in double quotes")),
                    (value, rest) => (value.trim_end_matches(' ').into(), rest),
                },
            };
            set(&mut parameters, name.trim_end(), value);
        }
    }
}

impl fmt::Display for MediaType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.essence())?;
        for (name, value) in self.parameters() {
            if is_token(value) {
                write!(f, "; {name}={value}")?;
                continue;
            }
            write!(f, "; {name}=\"")?;
            for c in value.chars() {
                if matches!(c, '"' | '\\') {
                    f.write_char('\\')?;
                }
                f.write_char(c)?;
            }
            f.write_char('"')?;
        }
        Ok(())
    }
}

impl fmt::Debug for MediaType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_types_equal_their_constants() {
        assert_eq!(" Application/JSON; ".parse(), Ok(MediaType::JSON));
        assert_eq!(MediaType::for_extension("CSV"), Some(MediaType::CSV));
        assert_eq!(MediaType::CSV.with_parameter("a", "b").retain_parameters(|_| false), MediaType::CSV);
    }

    #[test]
    fn parameters_survive_printing() {
        let parsed: MediaType = r#"text/csv;separator=";" ; escape="\"" ;quote=|; a="\t"; b="""#.parse().unwrap();
        let expected = [("separator", ";"), ("escape", "\""), ("quote", "|"), ("a", "\\t"), ("b", "")];
        assert_eq!(parsed.parameters().collect::<Vec<_>>(), expected);
        assert_eq!(parsed.parameter("SEPARATOR"), Some(";"));
        assert_eq!(parsed.to_string().parse(), Ok(parsed));
    }

    #[test]
    fn malformed_types_are_refused() {
        for text in ["json", "a/", "a/b; c", "a/b; c=\"d", "text/csv; separator=;"] {
            assert!(text.parse::<MediaType>().is_err(), "{text}");
        }
    }
}
