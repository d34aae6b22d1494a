//! Connections, and which part answers a request.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use hyper::body::Incoming;
use hyper::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, HeaderValue, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use crate::reply::{JSON, Refusal, Response, Result, TEXT, response};
use crate::{Shared, Tokens, api, metrics, pages};

const MAX_CONNECTIONS: usize = 256;
const MAX_HEAD_BYTES: usize = 64 << 10;
/// Also ends a connection that is idle.
const HEAD_TIMEOUT: Duration = Duration::from_secs(15);
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

pub(crate) async fn serve(listener: TcpListener, shared: Arc<Shared>, tokens: Tokens) {
    let (tokens, mut connections) = (Arc::new(tokens), JoinSet::new());
    loop {
        tokio::select! {
            Some(_) = connections.join_next() => {}
            accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                Ok((socket, _)) => drop(connections.spawn(converse(socket, shared.clone(), tokens.clone()))),
                // As when the process is out of files.
                Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
            },
        }
    }
}

async fn converse(socket: TcpStream, shared: Arc<Shared>, tokens: Arc<Tokens>) {
    let _ = socket.set_nodelay(true);
    let service = service_fn(|request| {
        let (shared, tokens) = (shared.clone(), tokens.clone());
        async move {
            let answered = answer(&shared, &tokens, request).await;
            Ok::<_, Infallible>(guarded(answered.unwrap_or_else(|refusal| refuse(&shared, &refusal))))
        }
    });
    let mut protocol = http1::Builder::new();
    protocol.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT).max_buf_size(MAX_HEAD_BYTES);
    let _ = protocol.serve_connection(TokioIo::new(socket), service).await;
}

async fn answer(shared: &Arc<Shared>, tokens: &Tokens, request: Request<Incoming>) -> Result<Response> {
    let (path, headers) = (request.uri().path(), request.headers());
    match path {
        "/healthz" => return Ok(response(StatusCode::OK, TEXT, "ok\n")),
        "/readyz" => return Ok(readiness(shared)),
        "/" if !tokens.opens_pages(headers) => return Ok(pages::sign_in()),
        _ => {}
    }
    if let Some(file) = pages::file(path).filter(|_| request.method().is_safe() && tokens.opens_pages(headers)) {
        return Ok(file);
    }
    let unknown = || Refusal::new(StatusCode::UNAUTHORIZED, "send a valid token, as `Authorization: Bearer TOKEN`");
    let caller = tokens.caller(headers).ok_or_else(unknown)?;
    match path {
        "/metrics" => metrics::answer(&shared.subject).await,
        _ => api::answer(shared, caller, request).await,
    }
}

fn readiness(shared: &Shared) -> Response {
    match shared.watch.readiness() {
        _ if shared.is_stopping.load(Ordering::Relaxed) => {
            response(StatusCode::SERVICE_UNAVAILABLE, TEXT, "stopping\n")
        }
        Ok(()) => response(StatusCode::OK, TEXT, "ready\n"),
        Err(why) => response(StatusCode::SERVICE_UNAVAILABLE, TEXT, format!("{why}\n")),
    }
}

fn refuse(shared: &Shared, refusal: &Refusal) -> Response {
    let body = serde_json::json!({ "error": shared.subject.app.secrets.redact(&refusal.message) });
    response(refusal.status, JSON, body.to_string())
}

fn guarded(mut response: Response) -> Response {
    let headers = response.headers_mut();
    headers.insert(CONTENT_SECURITY_POLICY, pages::POLICY.clone());
    for (name, value) in
        [(CACHE_CONTROL, "no-store"), (X_CONTENT_TYPE_OPTIONS, "nosniff"), (REFERRER_POLICY, "no-referrer")]
    {
        headers.insert(name, HeaderValue::from_static(value));
    }
    response
}
