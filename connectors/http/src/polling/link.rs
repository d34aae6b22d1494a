//! The `Link` header of RFC 8288.

use plimsoll_net::http::header::LINK;
use plimsoll_net::http::{Response, Url};
use plimsoll_sdk::Error;

use super::unexpected;

/// The target of the link whose relation is `next`. Fails if a malformed link may have been that one.
pub(super) fn next(response: &Response) -> Result<Option<String>, Error> {
    for header in response.headers.get_all(LINK) {
        if let Some(target) = next_in(&String::from_utf8_lossy(header.as_bytes()), &response.url)? {
            return Ok(Some(target.into()));
        }
    }
    Ok(None)
}

/// Whether the header says that there is more, in whatever form.
pub(super) fn leads_on(response: &Response) -> bool {
    !matches!(next(response), Ok(None))
}

fn next_in<'a>(mut rest: &'a str, page: &Url) -> Result<Option<&'a str>, Error> {
    while !rest.is_empty() {
        let target = bracketed(rest);
        let parameters;
        (parameters, rest) = cut(target.map_or(rest, |(_, after)| after), ',');
        match target.filter(|_| cut(parameters, '<').1.is_empty()) {
            Some((target, _)) if is_next(parameters, page) => return Ok(Some(target.trim())),
            None if parameters.to_ascii_lowercase().contains("next") => {
                return Err(unexpected(
                    "its `Link` header is not a list of `<URL>; rel=\"…\"`, and may name a next page",
                ));
            }
            _ => {}
        }
    }
    Ok(None)
}

/// The target that a link begins with, and the text after it.
fn bracketed(link: &str) -> Option<(&str, &str)> {
    let link = link.trim_start().strip_prefix('<')?;
    let (target, after) = link.split_at(link.find(['<', '>'])?);
    Some((target, after.strip_prefix('>')?))
}

/// A link with an `anchor` may be that of another resource.
fn is_next(parameters: &str, page: &Url) -> bool {
    let relations = parameter(parameters, "rel").unwrap_or_default();
    relations.split([' ', '\t', ',']).any(|relation| relation.eq_ignore_ascii_case("next"))
        && parameter(parameters, "anchor").is_none_or(|anchor| page.join(&anchor).as_ref() == Ok(page))
}

/// The first parameter of this name, which alone counts.
fn parameter(mut rest: &str, wanted: &str) -> Option<String> {
    while !rest.is_empty() {
        let parameter;
        (parameter, rest) = cut(rest, ';');
        if let Some((_, value)) = parameter.split_once('=').filter(|(name, _)| name.trim().eq_ignore_ascii_case(wanted))
        {
            return Some(value.trim().trim_matches(['"', '\'']).replace('\\', ""));
        }
    }
    None
}

/// The text before and after the first separator that is not in quotes.
fn cut(text: &str, separator: char) -> (&str, &str) {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let is_separator = |character| {
        is_quoted ^= character == '"' && !is_escaped;
        is_escaped = is_quoted && character == '\\' && !is_escaped;
        character == separator && !is_quoted
    };
    text.split_once(is_separator).unwrap_or((text, ""))
}

#[cfg(test)]
mod tests {
    fn next_in(header: &str) -> Result<Option<&str>, plimsoll_sdk::Error> {
        super::next_in(header, &"http://localhost/items".parse().unwrap())
    }

    #[test]
    fn only_the_relation_next_counts() {
        for (header, next) in [
            (r#"<a>; rel="prev", <b?x=1,2;3>; rel="next""#, Some("b?x=1,2;3")),
            ("<a>;REL=Next", Some("a")),
            (r#"<a>; title="x, <c>; rel=next \" ;"; rel=last, <b> ; rel = "last next""#, Some("b")),
            (r#"<next>; rel="next-archive"; title=next"#, None),
            (r#"<a>; rel=next; anchor="/other", <b>; anchor="/items"; rel=next"#, Some("b")),
            ("<a>; rel=prev; rel=next, , <b>; rel=next", Some("b")),
            (r#"<a>; rel="next,last""#, Some("a")),
            (r#"<a>; rel="ne\xt""#, Some("a")),
            ("a; rel=preload, <b>; rel=next", Some("b")),
            ("", None),
        ] {
            assert_eq!(next_in(header), Ok(next), "{header}");
        }
    }

    #[test]
    fn a_malformed_link_is_not_taken_for_the_end() {
        for header in ["<a; rel=next", "a; rel=next", "<a; rel=next, <b>; rel=last", "<a>; rel=prev <b>; rel=next"] {
            assert!(next_in(header).is_err(), "{header}");
        }
    }
}
