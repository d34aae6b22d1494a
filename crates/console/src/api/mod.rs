//! `/api/v1`. One table of routes drives the routing, the checking of parameters and the OpenAPI document.

mod call;
mod drawing;
mod flows;
mod history;
mod mapping;
mod openapi;
mod parked;
mod positions;

use std::sync::Arc;

use futures_util::future::BoxFuture;
use hyper::body::Incoming;
use hyper::{Method, Request, StatusCode};

use self::call::{Call, Parameter, Values};
use crate::Shared;
use crate::access::Caller;
use crate::redact::redacted;
use crate::reply::{JSON, Refusal, Response, Result, json, response};

const PREFIX: &str = "/api/v1";

/// Only a `GET` is open to the read-only token.
struct Route {
    method: Method,
    /// A segment in braces is a parameter.
    path: &'static str,
    summary: &'static str,
    parameters: &'static [Parameter],
    /// What it answers with.
    answer: &'static str,
    run: for<'a> fn(&'a Call) -> BoxFuture<'a, Result>,
}

fn routes() -> impl Iterator<Item = &'static Route> {
    [flows::ROUTES, positions::ROUTES, parked::ROUTES, history::ROUTES, mapping::ROUTES].into_iter().flatten()
}

pub(crate) async fn answer(shared: &Arc<Shared>, caller: Caller, request: Request<Incoming>) -> Result<Response> {
    let path = request.uri().path().strip_prefix(PREFIX).unwrap_or_default();
    if path == "/openapi.json" {
        return Ok(response(StatusCode::OK, JSON, openapi::document().to_string()));
    }
    let (route, segments) = find(request.method(), path)?;
    if route.method != Method::GET && !caller.may_write {
        return Err(Refusal::new(StatusCode::FORBIDDEN, "this token may only read"));
    }
    let call = Call::read(shared.clone(), caller, route.parameters, segments, request).await?;
    // As a task, an edit is finished even if its caller hangs up.
    let value = tokio::spawn(async move { (route.run)(&call).await }).await.map_err(Refusal::internal)??;
    Ok(response(StatusCode::OK, JSON, json(&redacted(&shared.subject.app.secrets, &value))?))
}

fn find(method: &Method, path: &str) -> Result<(&'static Route, Values)> {
    let mut refusal = Refusal::not_found(format_args!("there is no such route; see {PREFIX}/openapi.json"));
    for (route, segments) in routes().filter_map(|route| Some((route, call::segments(route.path, path)?))) {
        if route.method == method {
            return Ok((route, segments));
        }
        refusal = Refusal::new(StatusCode::METHOD_NOT_ALLOWED, format_args!("use {} here", route.method));
    }
    Err(refusal)
}
