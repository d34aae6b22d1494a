//! The ways in which an API leads from one page to the next.

use plimsoll_net::http::{Response, Url};
use plimsoll_sdk::runtime::Selector;
use plimsoll_sdk::value::Text;
use plimsoll_sdk::{Bindings, ElementSpec, Error, Kind, Parameter, PollContext, Settings, Value, formats};

use super::spec::deferred;
use super::{link, unexpected};

const LINK: &str = "plimsoll:link-paging";
const URL: &str = "plimsoll:url-paging";
const CURSOR: &str = "plimsoll:cursor-paging";
const PAGE: &str = "plimsoll:page-paging";
const OFFSET: &str = "plimsoll:offset-paging";

pub(super) struct Paging {
    style: Style,
    /// What takes a cursor, a page number or an offset.
    pub param: Text,
    pub is_in_body: bool,
    more: Option<Selector>,
    size: Option<u64>,
    /// Whether the app asks for each page to be read again after the next, if it says.
    recheck: Option<bool>,
}

enum Style {
    Link,
    Url(Selector),
    Cursor(Selector),
    Page { first: i64 },
    Offset { first: i64 },
}

/// Which page of a query is meant.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Spot {
    #[default]
    First,
    /// A value for the paging's parameter.
    Value(Value),
    Url(Url),
    /// An address that gets no credentials: it is on another origin, or another origin named it.
    ForeignUrl(Url),
}

/// A response, and what it answers.
pub(super) struct Answer<'a> {
    pub spot: &'a Spot,
    /// The address of the query's first page.
    pub home: &'a Url,
    pub response: &'a Response,
    pub bindings: &'a Bindings,
    pub items: usize,
}

impl Paging {
    pub fn specs() -> [ElementSpec; 5] {
        let more = || deferred("more", "Whether another page follows: a dotted path, or a script on `payload`.");
        let recheck = |help| Parameter::new("recheck", Kind::Boolean, help);
        let paging = |name, help| ElementSpec::new(name, help);
        let optional_recheck = || {
            recheck(
                "Read each page again after the next: by default, if they look counted and a skipped item would be lost.",
            )
        };
        let param = |help| {
            let place = Parameter::new("in", Kind::Choice(&["query", "body"]), "In the query, or in a JSON body.");
            [Parameter::new("param", Kind::Text, help).required(), place.default("query"), more()]
        };
        let counted = |first| {
            [
                Parameter::new("first", Kind::Count, "The number of the first.").default(first),
                Parameter::new("size", Kind::Count, "A page with fewer items is the last. Without it, an empty one."),
                recheck("Read each page again after the next: by default, if a skipped item would be lost."),
            ]
        };
        [
            paging(LINK, "Follows the `Link` header's `next`.").parameters([optional_recheck()]),
            paging(URL, "Follows a URL in each response.").parameters([
                deferred("next", "The URL: a dotted path, or a script on `payload`.").required(),
                more(),
                optional_recheck(),
            ]),
            paging(CURSOR, "Sends back a cursor from each response.")
                .parameters([deferred("next", "The cursor: a dotted path, or a script on `payload`.").required()])
                .parameters(param("The parameter that takes the cursor."))
                .parameters([optional_recheck()]),
            paging(PAGE, "Counts pages.").parameters(param("The parameter for the page.")).parameters(counted("1")),
            paging(OFFSET, "Counts items.").parameters(param("The parameter for the offset.")).parameters(counted("0")),
        ]
    }

    pub fn of(source: &Settings) -> Option<Self> {
        source.children().iter().find_map(|settings| {
            let first = settings.integer("first").unwrap_or_default();
            let style = match settings.element() {
                LINK => Style::Link,
                URL => Style::Url(Selector::read(settings, "next")?),
                CURSOR => Style::Cursor(Selector::read(settings, "next")?),
                PAGE => Style::Page { first },
                OFFSET => Style::Offset { first },
                _ => return None,
            };
            Some(Self {
                style,
                param: settings.text("param").unwrap_or_default().into(),
                is_in_body: settings.text("in") == Some("body"),
                more: Selector::read(settings, "more"),
                size: settings.count("size"),
                recheck: settings.text("recheck").map(|_| settings.boolean("recheck")),
            })
        })
    }

    pub fn asks_to_recheck(&self) -> bool {
        self.recheck == Some(true)
    }

    /// Counted pages skip an item when an earlier one leaves the list during a read. Links and cursors may count too.
    pub fn rechecks(&self, spot: &Spot, is_skip_final: bool) -> bool {
        let is_counted = || match (&self.style, spot) {
            (Style::Page { .. } | Style::Offset { .. }, _) => true,
            (_, Spot::First) => false,
            (_, Spot::Value(value)) => is_count(&self.param, &value.to_string()),
            (_, Spot::Url(url) | Spot::ForeignUrl(url)) => {
                let segments: Vec<_> = url.path().split('/').collect();
                url.query_pairs().any(|(name, value)| is_count(&name, &value))
                    || segments.windows(2).any(|pair| is_count(pair[0], pair[1]))
            }
        };
        self.recheck.unwrap_or_else(|| is_skip_final && is_counted())
    }

    pub fn counts_items(&self) -> bool {
        matches!((&self.style, &self.more), (Style::Offset { .. }, _) | (Style::Page { .. }, None))
    }

    pub fn is_in_header(&self) -> bool {
        matches!(self.style, Style::Link)
    }

    /// What the parameter is set to.
    pub fn value_at(&self, spot: &Spot) -> Option<Value> {
        match (spot, &self.style) {
            (Spot::Value(value), _) => Some(value.clone()),
            (Spot::First, Style::Page { first } | Style::Offset { first }) => Some((*first).into()),
            _ => None,
        }
    }

    /// The page after an answer, unless that was the last.
    pub fn next(&self, answer: &Answer<'_>, context: &PollContext<'_>) -> Result<Option<Spot>, Error> {
        let find = |selector: &Selector| selector.value(&answer.bindings.message.payload, answer.bindings, context);
        let more = match &self.more {
            Some(more) => Some(find(more)?.as_bool().ok_or_else(|| {
                unexpected(format_args!("`{}` is neither true nor false, so the last page is not known", more.written))
            })?),
            None => None,
        };
        if more == Some(false) {
            return Ok(None);
        }
        let is_full = more.is_some() || answer.items as u64 >= self.size.unwrap_or(1).max(1);
        let counted = |step: i64| {
            let number = self.value_at(answer.spot)?.as_i64()?.checked_add(step)?;
            is_full.then(|| Spot::Value(number.into()))
        };
        let (selector, found) = match &self.style {
            Style::Link => return link::next(answer.response)?.map(|url| located(&url, answer)).transpose(),
            Style::Page { .. } => return Ok(counted(1)),
            Style::Offset { .. } => return Ok(counted(answer.items as i64)),
            Style::Url(next) | Style::Cursor(next) => (next, find(next)?),
        };
        let refuse = |problem| Err(unexpected(format_args!("`{}` {problem}", selector.written)));
        let is_absent = found.is_null() || found.as_str() == Some("") || found.as_bool() == Some(false);
        match (&self.style, &found) {
            _ if is_absent && more.is_some() => refuse("names no next page, although the API says that there is one"),
            _ if is_absent => match misspelled(selector, answer)? {
                Some(other) => Err(unexpected(format_args!(
                    "it has no `{}`, but its `{other}` suggests more pages; if the name is right, write it as a script",
                    selector.written
                ))),
                None => Ok(None),
            },
            (Style::Url(_), Value::String(url)) if url.contains(['/', '?', '.']) => located(url, answer).map(Some),
            (Style::Url(_), _) => refuse("is not a URL; if it is a cursor, name the parameter that takes it"),
            (_, Value::String(_) | Value::Number(_)) => Ok(Some(Spot::Value(found))),
            _ if self.is_in_body => Ok(Some(Spot::Value(found))),
            _ => refuse("is not a cursor: it is neither text nor a number"),
        }
    }
}

/// Whether a parameter is named and filled like a page number or an offset.
fn is_count(name: &str, value: &str) -> bool {
    const NAMES: &str = "p pg page pageno pagenum pagenumber pageindex currentpage offset pageoffset skip \
        start startat startindex startrow startposition from";
    let name = name.to_lowercase().replace(|c: char| !c.is_ascii_alphabetic(), "");
    NAMES.split(' ').any(|known| known == name) && value.parse::<u32>().is_ok()
}

/// A field that leads to another page, where a first page lacks the one that the app names.
fn misspelled(selector: &Selector, answer: &Answer<'_>) -> Result<Option<String>, Error> {
    fn find(value: &Value) -> Option<String> {
        value.as_object()?.iter().find_map(|(key, value)| {
            let name = key.as_str().to_lowercase();
            let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
            let leads_on = match value.plain() {
                Value::Object(_) => return find(value).map(|rest| format!("{key}.{rest}")),
                Value::Bool(is_set) => *is_set && has(&["more", "next"]),
                Value::Null | Value::Array(_) => false,
                filled => filled.as_str() != Some("") && has(&["next", "continuation"]) && !has(&["sync"]),
            };
            leads_on.then(|| key.to_string())
        })
    }
    if *answer.spot != Spot::First || !selector.is_path() {
        return Ok(None);
    }
    let document = formats::read(&answer.bindings.message.payload)?;
    let header = || link::leads_on(answer.response).then(|| "Link".into());
    Ok(if selector.is_in(&document) { None } else { find(&document).or_else(header) })
}

fn located(reference: &str, answer: &Answer<'_>) -> Result<Spot, Error> {
    let url = answer.response.url.join(reference).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let Some(url) = url else {
        return Err(unexpected("the next page's address is not an HTTP URL; if it is a cursor, name its parameter"));
    };
    let home = answer.home.origin();
    let has_left = matches!(answer.spot, Spot::ForeignUrl(_)) || answer.response.url.origin() != home;
    Ok(if has_left || url.origin() != home { Spot::ForeignUrl(url) } else { Spot::Url(url) })
}

impl Spot {
    pub fn to_value(&self) -> Value {
        let tagged = |tag: &str, value: Value| vec![tag.into(), value].into();
        match self {
            Self::First => Value::Null,
            Self::Value(value) => tagged("at", value.clone()),
            Self::Url(url) => tagged("url", url.as_str().into()),
            Self::ForeignUrl(url) => tagged("foreign", url.as_str().into()),
        }
    }

    pub fn from_value(value: &Value) -> Option<Self> {
        let Some([tag, value]) = value.as_array().map(|pair| pair.as_slice()) else { return Some(Self::First) };
        Some(match tag.as_str()? {
            "at" => Self::Value(value.clone()),
            "url" => Self::Url(value.as_str()?.parse().ok()?),
            _ => Self::ForeignUrl(value.as_str()?.parse().ok()?),
        })
    }
}
