//! Tells a webhook when a flow or a batch job gets into trouble, gets out of it, or parks items.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use plimsoll_admin::{Health, Status};
use plimsoll_net::http::{Client, ClientOptions, HeaderValue, Method, Request, Session, Url, header};
use plimsoll_sdk::value::{ByteStream, Bytes};

use crate::Subject;
use crate::reply::JSON;

/// A flow that parks every item must not flood a chat.
const PARKED_EVERY: Duration = Duration::from_secs(60);
const RETRY_AFTER: Duration = Duration::from_secs(10);

/// Where alerts are posted, and what it has been told.
pub struct Webhook {
    url: Url,
    client: Client,
    /// By whether it is a batch job, and its name.
    troubles: HashMap<(bool, String), Health>,
    /// The count at the last alert, and its time. `None` before the first look.
    parked: Option<HashMap<String, (u64, Option<Instant>)>>,
    failed_at: Option<Instant>,
}

impl Webhook {
    /// No error quotes the URL, which is often a secret.
    pub fn new(url: &str) -> Result<Self, String> {
        let url = Url::parse(url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("write an http:// or https:// URL")?;
        let client = Client::new(&ClientOptions::default()).map_err(|error| error.to_string())?;
        Ok(Self { url, client, troubles: HashMap::new(), parked: None, failed_at: None })
    }

    /// An alert counts as told only once it is accepted, so a later call sends it again.
    pub(crate) async fn report(&mut self, subject: &Subject, status: &Status, is_last: bool) {
        if !is_last && self.failed_at.is_some_and(|at| at.elapsed() < RETRY_AFTER) {
            return;
        }
        let sent = async {
            self.report_parked(subject, status, is_last).await?;
            self.report_health(subject, status).await
        };
        match sent.await {
            Ok(()) => self.failed_at = None,
            Err(why) if self.failed_at.replace(Instant::now()).is_none() => {
                tracing::warn!("the alert webhook failed: {why}");
            }
            Err(_) => {}
        }
    }

    async fn report_health(&mut self, subject: &Subject, status: &Status) -> Result<(), String> {
        let flows = status.flows.iter().map(|flow| (false, &flow.flow, flow.health, &flow.reason));
        let jobs = status.jobs.iter().map(|job| {
            let otherwise = if status.nodes.is_empty() { Health::Stopped } else { Health::Healthy };
            (true, &job.job, if job.held.is_some() { Health::Held } else { otherwise }, &job.held)
        });
        let all: Vec<_> = flows.chain(jobs).collect();
        for (is_job, name, health, reason) in all {
            let key = (is_job, name.clone());
            let told = self.troubles.get(&key);
            match health {
                Health::Held | Health::Stalled | Health::Failing if told != Some(&health) => {
                    let event = health.as_str();
                    let reason = reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
                    self.post(subject, status, name, event, &format!("is {event}{reason}"), None).await?;
                    self.troubles.insert(key, health);
                }
                Health::Healthy if told.is_some() => {
                    self.post(subject, status, name, "recovered", "is healthy again", None).await?;
                    self.troubles.remove(&key);
                }
                _ => {}
            }
        }
        Ok(())
    }

    async fn report_parked(&mut self, subject: &Subject, status: &Status, is_last: bool) -> Result<(), String> {
        let flows = status.flows.iter().map(|flow| (&flow.flow, flow.totals.parked));
        let counts: Vec<_> = flows.chain(status.jobs.iter().map(|job| (&job.job, job.parked))).collect();
        for &(name, count) in &counts {
            let at_start = || counts.iter().map(|&(name, count)| (name.clone(), (count, None))).collect();
            let (told, mut told_at) = self.parked.get_or_insert_with(at_start).get(name).copied().unwrap_or_default();
            if count > told {
                if !is_last && told_at.is_some_and(|at| at.elapsed() < PARKED_EVERY) {
                    continue;
                }
                let new = count - told;
                let what = format!("parked {new} item{}", if new == 1 { "" } else { "s" });
                self.post(subject, status, name, "parked", &what, Some(new)).await?;
                told_at = Some(Instant::now());
            }
            self.parked.get_or_insert_default().insert(name.clone(), (count, told_at));
        }
        Ok(())
    }

    async fn post(
        &self,
        subject: &Subject,
        status: &Status,
        flow: &str,
        event: &str,
        what: &str,
        count: Option<u64>,
    ) -> Result<(), String> {
        let app = &subject.app.name;
        // Chats read `<…>` as a link or a mention, and an error may quote data.
        let what = subject.app.secrets.redact(what).replace('<', "‹").replace('>', "›");
        let body = serde_json::json!({
            "text": format!("{app}: `{flow}` {what}"),
            "app": app, "flow": flow, "event": event, "count": count, "at": status.at.to_string(),
        });
        let mut request = Request::new(Method::POST, self.url.clone());
        request.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(JSON));
        request.body = Some(ByteStream::new(Bytes::from(body.to_string())));
        request.follows_redirects = false;
        request.max_response_bytes = 1 << 20;
        match self.client.send(&request, &Session::new(None, false)).await {
            Ok(response) if response.status.is_success() => Ok(()),
            Ok(response) => Err(format!("it answered {}", response.status)),
            Err(failure) => Err(failure.to_string()),
        }
    }
}
