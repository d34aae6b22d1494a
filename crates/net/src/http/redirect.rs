//! The request that a redirect asks for.

use http::header::LOCATION;
use http::{HeaderMap, HeaderName, Method};

use super::{Failure, FailureKind, Request, Response, shown};

/// As many as Mule follows.
pub(super) const MAX_REDIRECTS: usize = 5;

/// The next request, if the response is a redirect.
pub(super) fn follow(request: &Request, response: &Response) -> Result<Option<Request>, Failure> {
    let status = response.status.as_u16();
    let location = response.headers.get(LOCATION).filter(|_| matches!(status, 301..=303 | 307 | 308));
    let Some(location) = location else { return Ok(None) };
    let url = request.url.join(&String::from_utf8_lossy(location.as_bytes())).ok();
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| Failure::new(FailureKind::BadResponse, "a redirect's Location is not an HTTP URL"))?;
    let mut next = Request { url, ..request.clone() };
    // Like Mule, and unlike a browser, a 301 keeps its method.
    if matches!(status, 302 | 303) && next.method != Method::HEAD {
        if status == 302 && !request.method.is_safe() && request.method != Method::POST {
            let (method, url) = (&request.method, shown(&request.url));
            tracing::warn!("a 302 turned the {method} of '{url}' into a GET, so it may have changed nothing");
        }
        (next.method, next.body) = (Method::GET, None);
        next.headers = only(&next.headers, |name| !describes_body(name));
    }
    if next.url.origin() != request.url.origin() {
        next.headers = harmless(&next.headers);
    }
    Ok(Some(next))
}

pub(super) fn harmless(headers: &HeaderMap) -> HeaderMap {
    only(headers, is_harmless)
}

fn only(headers: &HeaderMap, is_kept: impl Fn(&HeaderName) -> bool) -> HeaderMap {
    headers.iter().filter(|(name, _)| is_kept(name)).map(|(name, value)| (name.clone(), value.clone())).collect()
}

fn describes_body(name: &HeaderName) -> bool {
    name.as_str().starts_with("content-") || matches!(name.as_str(), "digest" | "last-modified")
}

/// An API key can have any name, so another origin gets only the headers that are known to hold none.
fn is_harmless(name: &HeaderName) -> bool {
    let name = name.as_str();
    ["accept", "content-", "if-"].iter().any(|start| name.starts_with(start))
        || matches!(name, "cache-control" | "idempotency-key" | "range" | "user-agent" | "x-correlation-id")
}
