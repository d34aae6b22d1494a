//! The source as the app set it up, and fetching one page.

use std::sync::{Arc, Once};
use std::time::Duration;

use plimsoll_net::http::{HeaderMap, StatusCode, shown};
use plimsoll_sdk::runtime::EmitNew;
use plimsoll_sdk::{
    BuildError, Error, Guarantee, PollContext, PollingSource, Reconnection, Settings, SourceInfo, async_trait,
};

use super::items::{Found, Shape};
use super::memo::Condition;
use super::order::{Order, Sorting};
use super::paging::{Answer, Paging, Spot};
use super::query::{Lowest, Query, Template, set_param};
use super::spec::SINCE;
use super::{link, read, unexpected};
use crate::request::fields::Field;
use crate::request::{Caller, RequestConfig, Validator, asks_brief_pause, outcome};

/// How often a poll sits out a short `Retry-After` for one page, before it leaves the rest to the next.
const MAX_WAITS: u32 = 3;

/// For items whose watermark is null, if the app says nothing.
const RETENTION: Duration = Duration::from_hours(24);

pub(super) struct ApiSource {
    pub config: Arc<RequestConfig>,
    pub template: Template,
    pub shape: Shape,
    pub order: Sorting,
    pub max_results: Option<u64>,
    pub max_per_poll: Option<u64>,
    pub is_conditional: bool,
    paging: Option<Paging>,
    validator: Arc<Validator>,
    reconnection: Reconnection,
    paging_warning: Once,
}

pub(super) struct Page {
    /// `None` if the API says that nothing has changed, or gave no list.
    pub items: Option<Vec<Found>>,
    pub next: Option<Spot>,
    pub headers: HeaderMap,
}

impl ApiSource {
    pub fn build(settings: &Settings, implicit: &Arc<RequestConfig>) -> Result<Self, BuildError> {
        let config = settings.config::<RequestConfig>("config-ref").unwrap_or_else(|| implicit.clone());
        let (template, paging) = (Template::build(settings, &config)?, Paging::of(settings));
        let sorting = Sorting::read(settings);
        let order = sorting.declared;
        let has_additions = order != Order::Any
            || settings.text("url").is_some()
            || settings.children().iter().any(|child| child.element().starts_with("plimsoll:"));
        let shape = Shape::build(settings, has_additions)?;
        if let Some(since) = settings.child(SINCE).filter(|_| shape.watermark.is_none()) {
            return Err(since.error("param", "asking for items since a watermark needs a `watermarkExpression`"));
        }
        if order == Order::NewestFirst && !shape.remembers() {
            return Err(settings.error("order", "to stop at known items it needs a watermark, or <plimsoll:emit-new>"));
        }
        if paging.as_ref().is_some_and(|paging| paging.is_in_body) && template.is_get() {
            return Err(settings.error("method", "paging in the body needs a method that has one, such as POST"));
        }
        if let Some(paging) = settings.children().iter().find(|child| child.text("next").is_some_and(is_blank)) {
            return Err(paging.error("next", "`next` is empty"));
        }
        if paging.as_ref().is_some_and(Paging::asks_to_recheck) && (shape.id.is_none() || !shape.remembers()) {
            return Err(settings.error("idExpression", "`recheck` needs <plimsoll:emit-new>, or an id and a watermark"));
        }
        let list_script = settings.source("splitExpression").filter(|_| settings.text("splitExpression").is_none());
        if list_script.is_some_and(filters) && paging.as_ref().is_some_and(Paging::counts_items) {
            let problem =
                "paging goes by how many items this gives, so a filter would end it early; filter in the flow";
            return Err(settings.error("splitExpression", problem));
        }
        let max_per_poll = settings.count("maxPerPoll").filter(|most| *most > 0);
        if max_per_poll.is_some() && (paging.is_none() || !shape.remembers()) {
            return Err(settings.error("maxPerPoll", "it needs paging, and <plimsoll:emit-new> or a watermark"));
        }
        Ok(Self {
            max_per_poll,
            max_results: settings.count("maxResults").filter(|most| *most > 0),
            is_conditional: settings.boolean("conditional") && shape.remembers() && template.is_get(),
            validator: Validator::of(settings)?.unwrap_or_default(),
            reconnection: Reconnection::read(settings).unwrap_or(config.reconnection()),
            paging_warning: Once::new(),
            config,
            template,
            shape,
            order: sorting,
            paging,
        })
    }

    /// Whether the page before this one is read again after it.
    pub fn rechecks(&self, spot: &Spot) -> bool {
        let Shape { id, watermark, .. } = &self.shape;
        let is_skip_final = id.is_some() && (watermark.is_some() || self.order.declared == Order::NewestFirst);
        self.paging.as_ref().is_some_and(|paging| paging.rechecks(spot, is_skip_final))
    }

    /// Whether the list can get another page while the first stays as it is.
    pub fn may_grow_unseen(&self) -> bool {
        self.order.declared != Order::NewestFirst && self.paging.as_ref().is_some_and(Paging::is_in_header)
    }

    pub async fn fetch(
        &self,
        (query, lowest): (&Query, &Lowest),
        spot: &Spot,
        condition: Option<&Condition>,
        context: &PollContext<'_>,
    ) -> Result<Page, Error> {
        let mut scope = context.config_scope()?;
        let call = scope.call();
        let own = self.config.caller(call.arguments())?;
        let place = (self.paging.as_ref(), spot);
        let mut request = self.template.request((&self.config, &own), query, place, call.arguments()).await?;
        condition.inspect(|condition| condition.apply(query.token, &mut request.headers));
        let caller = if matches!(spot, Spot::ForeignUrl(_)) { &Caller::default() } else { &own };
        let mut waits = 0;
        let mut response = loop {
            let response = self.config.send(&mut request, caller, self.reconnection, &call).await?;
            if response.status == StatusCode::NOT_MODIFIED && *spot == Spot::First {
                return Ok(Page { items: None, next: None, headers: response.headers });
            }
            match self.config.judge(&self.validator, &request, &response, &call).await {
                Err(_) if waits < MAX_WAITS && asks_brief_pause(&response, call.services().now()) => waits += 1,
                // A redirect that is not followed passes Mule's validator, and is no page.
                Ok(_) if response.status.is_redirection() && self.paging.is_some() => {
                    return Err(outcome::rejected(&request, &response));
                }
                verdict => break verdict.map(|_| response)?,
            }
        };
        response.body = self.shape.document(response.body);
        let mut bindings = lowest.bindings.clone();
        bindings.message = outcome::message(&response);
        let located = |error: Error| {
            let message = format!("the answer from '{}' can't be used: {}", shown(&request.url), error.message());
            outcome::error(error.error_type(), message, error.is_outage())
        };
        let mut items = self.shape.items(&mut bindings, context).map_err(located)?;
        if items.is_none() && *spot != Spot::First && response.status != StatusCode::NO_CONTENT {
            return Err(located(unexpected("it is empty, although the page before it led here")));
        }
        if items.is_none() && self.paging.as_ref().is_some_and(Paging::is_in_header) && link::leads_on(&response) {
            items = Some(Vec::new());
        }
        let mut next = None;
        if let Some((paging, items)) = self.paging.as_ref().zip(items.as_ref()) {
            let answer =
                Answer { spot, home: &query.url, response: &response, bindings: &bindings, items: items.len() };
            next = paging.next(&answer, context).map_err(located)?;
        } else if link::leads_on(&response) {
            self.paging_warning.call_once(|| {
                tracing::warn!("'{}' has more pages, which only <plimsoll:link-paging> reads", shown(&request.url));
            });
        }
        // The config's parameters may be secret, and an address may echo them. They are added to each request anew.
        if let Some(Spot::Url(url) | Spot::ForeignUrl(url)) = &mut next {
            let is_echo = |(name, value): &Field| {
                url.query_pairs().any(|(own, sent)| own == name.as_str() && value.as_deref() == Some(&*sent))
            };
            let echoed: Vec<_> = own.query.iter().filter(|field| is_echo(field)).collect();
            echoed.into_iter().for_each(|(name, _)| set_param(url, name, None));
        }
        Ok(Page { items, next, headers: response.headers })
    }
}

fn filters(script: &str) -> bool {
    let mut words = script.split(|c: char| !c.is_alphanumeric() && c != '.');
    script.contains("[?") || words.any(|word| matches!(word, "filter" | "distinctBy"))
}

fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}

#[async_trait]
impl PollingSource for ApiSource {
    fn info(&self) -> SourceInfo {
        let Shape { id, watermark, emit_new, .. } = &self.shape;
        let words = [
            Some(format!("API {}", self.template.resource())),
            watermark.as_ref().map(|mark| format!("by {}", mark.normalized())),
            emit_new.as_ref().map(EmitNew::words).or_else(|| Some(format!("with id {}", id.as_ref()?.normalized()))),
        ];
        let fingerprint = words.into_iter().flatten().collect::<Vec<_>>().join(" ");
        match (watermark, self.shape.remembers()) {
            (Some(_), _) => SourceInfo::new(fingerprint, Guarantee::WithinLookback),
            (_, false) => SourceInfo::new(fingerprint, Guarantee::EveryPoll),
            _ if self.order.declared == Order::NewestFirst => SourceInfo::new(fingerprint, Guarantee::InOrder),
            _ => SourceInfo::new(fingerprint, Guarantee::Exact).without_watermarks(),
        }
        .with_retention(emit_new.as_ref().map_or(RETENTION, |emit_new| emit_new.retention))
    }

    async fn poll(&self, context: &mut PollContext<'_>) -> Result<(), Error> {
        read::read(self, context).await
    }
}
