//! Items whose flow failed, and records of batch jobs that failed or never ran.

use jiff::Timestamp;
use plimsoll_engine::inspect::parked_input;
use plimsoll_engine::value_or_text;
use plimsoll_store::{Failure, Parked, ParkedFilter, ParkedId, ParkedStatus, SourceId};
use plimsoll_value::{Body, Object, Payload, Value};

use crate::{Admin, Error, PAGE, Result, id_of, name_of};

/// The largest document that is shown within an item.
const SHOWN_BYTES: u64 = 64 * 1024;

/// A failed item, with what its flow was given.
#[derive(Clone, Debug)]
pub struct ParkedItem {
    /// Names it in commands.
    pub id: i64,
    /// The flow or the batch job that it failed in.
    pub flow: String,
    /// What its source calls it: a key or a path.
    pub label: Option<String>,
    /// What it waits for.
    pub status: ParkedStatus,
    /// How often it has failed.
    pub attempts: u32,
    /// Its last failure.
    pub failure: Failure,
    /// The payload, as the flow got it. In a list it is null if it is a document that is too large to show.
    pub payload: Payload,
    size: Option<u64>,
    attributes: Value,
    correlation_id: String,
}

impl ParkedItem {
    /// The item as an object, whose keys are part of the JSON output.
    pub fn to_value(&self) -> Value {
        let text = |text: &str| Value::from(text);
        let error = [
            ("type", text(&self.failure.error_type)),
            ("message", text(&self.failure.message)),
            ("step", self.failure.step.clone().into()),
        ];
        let input = [
            ("payload", self.shown_payload()),
            ("mediaType", text(&self.payload.media_type().shown().to_string())),
            ("size", self.size.into()),
            ("attributes", self.attributes.clone()),
        ];
        let fields = [
            ("id", self.id.into()),
            ("flow", text(&self.flow)),
            ("item", self.label.clone().into()),
            ("status", text(self.status.as_str())),
            ("attempts", u64::from(self.attempts).into()),
            ("failedAt", text(&self.failure.at.to_string())),
            ("correlationId", text(&self.correlation_id)),
            ("error", Object::from_iter(error).into()),
            ("input", Object::from_iter(input).into()),
        ];
        Object::from_iter(fields).into()
    }

    /// A document is shown unparsed, since the way it parses may be what failed.
    fn shown_payload(&self) -> Value {
        let bytes = match self.payload.body() {
            _ if self.size > Some(SHOWN_BYTES) => return Value::Null,
            Body::Bytes(bytes) => bytes.clone(),
            Body::Stream(stream) => stream.to_bytes().unwrap_or_default(),
            Body::Value(_) | Body::Records(_) => return value_or_text(&self.payload),
        };
        str::from_utf8(&bytes).map_or_else(|_| bytes.clone().into(), Value::from)
    }
}

/// Some parked items, oldest first.
pub struct ParkedPage {
    /// The items.
    pub items: Vec<ParkedItem>,
    /// The id after which the next page begins, if there may be one.
    pub next: Option<i64>,
}

/// Chooses parked items. The default chooses all.
#[derive(Clone, Debug, Default)]
pub struct Criteria {
    /// A flow or a batch job.
    pub flow: Option<String>,
    /// The last failure is at or after this.
    pub since: Option<Timestamp>,
    /// The last failure is before this.
    pub until: Option<Timestamp>,
    /// The whole type of the error, such as `HTTP:BAD_REQUEST`.
    pub error_type: Option<String>,
    /// Text that the error's message contains.
    pub message: Option<String>,
}

/// How many items of one flow or batch job are parked with one type of error.
#[derive(Clone, Debug)]
pub struct ParkedCount {
    pub flow: String,
    pub error_type: String,
    pub count: u64,
}

/// Which parked items a command is for.
#[derive(Clone, Copy, Debug)]
pub enum Selection<'a> {
    /// These.
    Ids(&'a [i64]),
    /// All that match.
    All(&'a Criteria),
}

impl Admin {
    /// The parked items that match, after the given id.
    pub async fn parked(&self, criteria: &Criteria, after: i64) -> Result<ParkedPage> {
        let owners = self.owners().await?;
        let mut items = Vec::new();
        for parked in self.store.parked(filter_for(criteria, &owners)?, ParkedId(after), PAGE).await? {
            items.push(self.item(parked, &owners, SHOWN_BYTES).await?);
        }
        Ok(ParkedPage { next: items.get(PAGE as usize - 1).map(|item| item.id), items })
    }

    /// How many match, by flow and type of error, most first.
    pub async fn parked_counts(&self, criteria: &Criteria) -> Result<Vec<ParkedCount>> {
        let owners = self.owners().await?;
        let mut counts = self.store.parked_counts(filter_for(criteria, &owners)?).await?;
        counts.sort_by_key(|(.., count)| std::cmp::Reverse(*count));
        let named = |(source, error_type, count)| ParkedCount { flow: name_of(&owners, source), error_type, count };
        Ok(counts.into_iter().map(named).collect())
    }

    /// One parked item.
    pub async fn parked_item(&self, id: i64) -> Result<ParkedItem> {
        self.item(self.find_parked(id).await?, &self.owners().await?, u64::MAX).await
    }

    /// Queues items for the running app or the next run, and says how many.
    ///
    /// A superseded item would undo a later version, so it is replayed only by id and with `force`.
    /// With `from_start`, the steps that an item has done run again.
    pub async fn replay(&self, selection: Selection<'_>, force: bool, from_start: bool) -> Result<u64> {
        let mut filters = self.filters(selection).await?;
        for filter in &mut filters {
            match filter.id {
                None => filter.status = Some(ParkedStatus::Parked),
                Some(id) if !force && self.find_parked(id.0).await?.status == ParkedStatus::Superseded => {
                    return Err(Error::Refused(format!(
                        "item {} is superseded: a later version is done, which a replay would undo. \
                         Discard it, or add --force",
                        id.0
                    )));
                }
                Some(_) => {}
            }
        }
        let mut count = 0;
        for filter in filters {
            if from_start {
                self.store.restart_journals(filter.clone(), plimsoll_engine::fresh_start()).await?;
            }
            count += self.store.queue_parked(filter).await?;
        }
        self.log_parked("replay", selection, count).await
    }

    /// Deletes items for good, and says how many.
    pub async fn discard(&self, selection: Selection<'_>) -> Result<u64> {
        let mut count = 0;
        for filter in self.filters(selection).await? {
            count += self.store.discard_parked(filter).await?;
        }
        self.log_parked("discard", selection, count).await
    }

    async fn log_parked(&self, action: &str, selection: Selection<'_>, count: u64) -> Result<u64> {
        let (flow, what) = match selection {
            Selection::Ids(ids) => (None, format!("parked items {ids:?}")),
            Selection::All(criteria) => (criteria.flow.as_deref(), format!("parked items: {count}")),
        };
        if count > 0 {
            self.log(flow.unwrap_or_default(), action, what).await?;
        }
        Ok(count)
    }

    /// Checks every id first, so that a mistyped one changes nothing.
    async fn filters(&self, selection: Selection<'_>) -> Result<Vec<ParkedFilter>> {
        match selection {
            Selection::All(criteria) => Ok(vec![filter_for(criteria, &self.owners().await?)?]),
            Selection::Ids(ids) => {
                for &id in ids {
                    self.find_parked(id).await?;
                }
                Ok(ids.iter().copied().map(by_id).collect())
            }
        }
    }

    async fn find_parked(&self, id: i64) -> Result<Parked> {
        let found = self.store.parked(by_id(id), ParkedId::default(), 1).await?.pop();
        found.ok_or_else(|| Error::NotFound(format!("there is no parked item {id}")))
    }

    async fn item(&self, parked: Parked, owners: &[(SourceId, String)], most_bytes: u64) -> Result<ParkedItem> {
        let input = parked_input(&parked)?;
        let is_wanted = parked.content_size.is_some_and(|size| size <= most_bytes);
        let content = if is_wanted { self.store.parked_content(parked.id).await? } else { None };
        let media_type = input.payload.media_type().clone();
        Ok(ParkedItem {
            id: parked.id.0,
            flow: name_of(owners, parked.source),
            size: parked.content_size.or(input.payload.byte_len()),
            label: parked.label,
            status: parked.status,
            attempts: parked.attempts,
            failure: parked.failure,
            payload: content.map_or(input.payload, |content| Payload::stream(content, media_type)),
            attributes: input.attributes,
            correlation_id: input.correlation_id,
        })
    }
}

fn filter_for(criteria: &Criteria, owners: &[(SourceId, String)]) -> Result<ParkedFilter> {
    let Criteria { flow, since, until, error_type, message } = criteria.clone();
    Ok(ParkedFilter {
        source: id_of(owners, flow.as_deref())?,
        since,
        until,
        error_type,
        message,
        ..ParkedFilter::default()
    })
}

fn by_id(id: i64) -> ParkedFilter {
    ParkedFilter { id: Some(ParkedId(id)), ..ParkedFilter::default() }
}
