//! `create`, `update`, `upsert` and `delete`, which give a result for each record.

use plimsoll_net::http::{HeaderValue, Method};
use plimsoll_sdk::value::Object;
use plimsoll_sdk::{
    BuildError, Call, Effect, Error, Message, Module, Operation, Parameter, Settings, Value, async_trait,
};

use super::{Data, Name, content, object_type};
use crate::access::{Access, Api, list};
use crate::connection::text;
use crate::errors::{INVALID_INPUT, MAINTENANCE, NOT_SUPPORTED, UNAVAILABLE, has_code, invalid_response};
use crate::headers::AUTO_ASSIGN;
use crate::records::{checked_name, object, pick, text_of, to_api};

const MOST_RECORDS: usize = 200;
pub(crate) const EXTERNAL_ID: &str = "externalIdFieldName";

pub(crate) fn external_id() -> Parameter {
    text(EXTERNAL_ID, "For an upsert, the field by which a record is found: an external id, or `Id`.").dynamic()
}

pub(super) fn add_to(module: Module) -> Module {
    use Action::{Create, Delete, Update, Upsert};
    let writes = [
        ("salesforce:create", "Adds up to 200 records.", Create, "records"),
        ("salesforce:update", "Changes up to 200 records, each found by its `Id`.", Update, "records"),
        ("salesforce:upsert", "Changes up to 200 records, and adds those that are not there.", Upsert, "records"),
        ("salesforce:delete", "Deletes up to 200 records.", Delete, "ids"),
        ("salesforce:create-single", "Adds a record, and gives its result alone.", Create, "record"),
        ("salesforce:update-single", "Changes a record, and gives its result alone.", Update, "record"),
    ];
    writes.into_iter().fold(module, |module, (name, help, action, data)| {
        let spec = Access::operation_spec(name, help)
            .parameters(object_type().into_iter().filter(|_| action != Delete))
            .parameters((action == Upsert).then(|| external_id().required()))
            .parameters([content(data, "What to write.")]);
        let shape = if data == "record" { Shape::Single } else { Shape::Bulk };
        module.operation(spec, move |settings| Write::build(settings, action, Data::read(settings, data)?, shape))
    })
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Action {
    Create,
    Update,
    Upsert,
    Delete,
}

/// How the results are given.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    /// Mule 4's `BulkOperationResult`.
    Bulk,
    List,
    Single,
}

pub(crate) struct Write {
    access: Access,
    action: Action,
    shape: Shape,
    kind: Option<Name>,
    external_id: Option<Name>,
    data: Data,
}

impl Write {
    pub fn build(settings: &Settings, action: Action, data: Data, shape: Shape) -> Result<Self, BuildError> {
        let kind = (action != Action::Delete).then(|| Name::of_type(settings)).transpose()?;
        let external_id = Name::optional(settings, EXTERNAL_ID)?;
        Ok(Self { access: Access::build(settings)?, action, shape, kind, external_id, data })
    }

    async fn write(&self, call: &Call<'_>, items: &[Value]) -> Result<Vec<Value>, Error> {
        let (mut api, arguments) = (self.access.api_for(call)?, call.arguments());
        // By SOAP, assignment rules run only when asked for.
        api.headers.entry(AUTO_ASSIGN).or_insert(HeaderValue::from_static("false"));
        let Some(kind) = self.kind else { return delete(&api, items).await };
        let (kind, mut records) = (kind.get(arguments)?, Vec::new());
        for (row, item) in items.iter().enumerate() {
            let record = to_api(item, Some(&kind), &self.access.zone);
            records.push(Value::from(record.map_err(|error| error.with_rejected_rows([row], items.len()))?));
        }
        let results = match self.external_id.map(|field| field.get(arguments)).transpose()? {
            Some(field) if field.eq_ignore_ascii_case("id") => upsert_by_id(&api, records).await,
            Some(field) => save(&api, Method::PATCH, &format!("/{kind}/{field}"), records).await,
            None if self.action == Action::Create => save(&api, Method::POST, "", records).await,
            None => save(&api, Method::PATCH, "", records).await,
        };
        // One value of the wrong type fails the whole request, which does not say where it is. Halving finds it.
        results.map_err(|error| match has_code(&error, "JSON_PARSER_ERROR") && !api.is_all_or_none {
            true => error.with_rejected_rows([items.len() / 2], items.len()),
            false => error,
        })
    }
}

#[async_trait]
impl Operation for Write {
    fn effect(&self) -> Effect {
        Effect::Remote
    }

    fn row_outcomes(&self, result: &Message) -> Vec<Result<(), Error>> {
        match (self.shape, result.payload.as_value()) {
            (Shape::Bulk, Some(bulk)) => {
                let items = list(bulk, Some("items")).unwrap_or_default();
                items.iter().filter_map(|item| item.get("payload")).map(outcome).collect()
            }
            (Shape::List, Some(results)) => list(results, None).unwrap_or_default().iter().map(outcome).collect(),
            (_, results) => Vec::from_iter(results.filter(|result| !result.is_null()).map(outcome)),
        }
    }

    async fn run(&self, call: &mut Call<'_>) -> Result<Option<Message>, Error> {
        let limit = if self.shape == Shape::Single { 1 } else { MOST_RECORDS };
        let answers = self.write(call, &self.data.items(call.arguments(), limit)?).await?;
        let mut results: Vec<_> = answers.iter().map(|it| record_result(it, self.action == Action::Upsert)).collect();
        let refused: Vec<_> = results.iter().filter_map(|result| outcome(result).err()).collect();
        if let Some(first) = refused.first() {
            // Nothing was written, so all of it can be tried again.
            if refused.len() == results.len() && refused.iter().any(|error| has_code(error, MAINTENANCE)) {
                return Err(Error::outage(UNAVAILABLE, format_args!("{MAINTENANCE}: the org is read-only")));
            }
            let (refused, count, cause) = (refused.len(), results.len(), first.message());
            tracing::warn!("Salesforce refused {refused} of {count} records; the first: {cause}");
        }
        Ok(Some(Message::new(match self.shape {
            Shape::Bulk => bulk_result(results),
            Shape::List => results.into(),
            Shape::Single => results.pop().unwrap_or_default(),
        })))
    }
}

async fn save(api: &Api<'_>, method: Method, path: &str, records: Vec<Value>) -> Result<Vec<Value>, Error> {
    let count = records.len();
    let body = object([("allOrNone", api.is_all_or_none.into()), ("records", records.into())]);
    collection(api, method, path, Some(&body), count).await
}

async fn delete(api: &Api<'_>, ids: &[Value]) -> Result<Vec<Value>, Error> {
    let mut checked = Vec::new();
    for (row, id) in ids.iter().enumerate() {
        let id = text_of(id).unwrap_or_default();
        checked.push(checked_name("id", &id).map_err(|error| error.with_rejected_rows([row], ids.len()))?.to_owned());
    }
    let query = format!("?allOrNone={}&ids={}", api.is_all_or_none, checked.join(","));
    collection(api, Method::DELETE, &query, None, ids.len()).await
}

async fn collection(
    api: &Api<'_>,
    method: Method,
    rest: &str,
    body: Option<&Value>,
    count: usize,
) -> Result<Vec<Value>, Error> {
    if count == 0 {
        return Ok(Vec::new());
    }
    let answer = api.call(method, &api.data(&format!("composite/sobjects{rest}")), body).await?;
    match list(&answer, None)? {
        results if results.len() == count => Ok(results.to_vec()),
        results => Err(invalid_response(format_args!("it has {} results for {count} records", results.len()))),
    }
}

/// Collections are upserted only by external ids. The updates go first, since they are harmless to repeat.
async fn upsert_by_id(api: &Api<'_>, records: Vec<Value>) -> Result<Vec<Value>, Error> {
    let is_new = |record: &Value| {
        !record.as_object().is_some_and(|it| it.iter().any(|(key, _)| key.as_str().eq_ignore_ascii_case("id")))
    };
    let order: Vec<bool> = records.iter().map(is_new).collect();
    let (new, known): (Vec<_>, Vec<_>) = records.into_iter().partition(is_new);
    if api.is_all_or_none && !new.is_empty() && !known.is_empty() {
        let message = "an upsert by `Id` of both new and known records can't be all or none; use an external id";
        return Err(Error::new(NOT_SUPPORTED, message));
    }
    let mut updated = save(api, Method::PATCH, "", known).await?.into_iter();
    let mut created = save(api, Method::POST, "", new).await?.into_iter();
    let next = |is_new: bool| {
        let mut result = pick(&if is_new { created.next() } else { updated.next() }?, "id success errors");
        result.push("created", is_new.into());
        Some(result.into())
    };
    Ok(order.into_iter().filter_map(next).collect())
}

/// Salesforce's `SaveResult`, `UpsertResult` or `DeleteResult`.
pub(super) fn record_result(answer: &Value, has_created: bool) -> Value {
    let errors = list(answer, Some("errors")).unwrap_or_default().iter();
    let errors = errors.map(|error| Value::from(pick(error, "duplicateResult message fields statusCode")));
    let mut result = pick(answer, if has_created { "created success id" } else { "success id" });
    result.push("errors", errors.collect::<Vec<_>>().into());
    result.into()
}

fn first_error(result: &Value) -> Object {
    pick(list(result, Some("errors")).ok().and_then(<[_]>::first).unwrap_or(&Value::Null), "statusCode message")
}

fn outcome(result: &Value) -> Result<(), Error> {
    if result.get("success").and_then(Value::as_bool) == Some(true) {
        return Ok(());
    }
    let parts: Vec<_> = first_error(result).values().iter().filter_map(text_of).collect();
    Err(Error::new(INVALID_INPUT, parts.join(": ")))
}

pub(super) fn bulk_result(results: Vec<Value>) -> Value {
    let is_successful = results.iter().all(|result| outcome(result).is_ok());
    let item = |result: Value| {
        let (error, is_successful) = (first_error(&result), outcome(&result).is_ok());
        let [code, message] = ["statusCode", "message"].map(|name| error.get(name).cloned().unwrap_or_default());
        let exception = || object([("message", message.clone()), ("localizedMessage", message.clone())]);
        object([
            ("exception", (!is_successful).then(exception).into()),
            ("message", message.clone()),
            ("payload", result.clone()),
            ("id", result.get("id").cloned().unwrap_or_default()),
            ("statusCode", code),
            ("successful", is_successful.into()),
        ])
    };
    let items: Vec<_> = results.into_iter().map(item).collect();
    object([("id", Value::Null), ("items", items.into()), ("successful", is_successful.into())])
}
