//! Maps, their entries, and the Java beans that are maps here.

use plimsoll_value::Value;

use super::lists::size;
use crate::error::{Error, Result};
use crate::library::call::{Call, ok};
use crate::library::table::Group::{self, Of, Static};
use crate::library::table::def;
use crate::values::cell::Content;
use crate::values::entries::MapKey;
use crate::values::{Kind, classes, collections};

/// Of batch results, attachments, messages, and the results of connectors.
const BEAN_GETTERS: &str = "getId getName getPayload getContentType getMessage getErrors getStatusCode getFields \
    getItems getSuccess getCreated getText getUser getScreenName getCreatedAt getType getStatus getState getResult \
    getBatchJobInstanceId getOwnerJobName getRecordCount getCreationTime getElapsedTimeInMillis getFailedRecords \
    getLoadedRecords getProcessedRecords getSuccessfulRecords getTotalRecords getInputPhaseException \
    getLoadingPhaseException getOnCompletePhaseException getMimeType getEncoding getInboundProperties \
    getOutboundProperties getJobId getNumberRecordsProcessed getNumberRecordsFailed getStateMessage \
    getTweets getCount getQuery getSinceId getMaxId getSource getLang getIsoLanguageCode getRetweetCount \
    getFavoriteCount getGeoLocation getLatitude getLongitude getPlace getFullName getCountry getRetweetedStatus \
    getQuotedStatus getQuotedStatusId getInReplyToStatusId getInReplyToUserId getInReplyToScreenName \
    getUserMentionEntities getHashtagEntities getSymbolEntities getURLEntities getMediaEntities getURL \
    getExpandedURL getDisplayURL getMediaURL getDescription getLocation getProfileImageURL getFollowersCount \
    getFriendsCount getStatusesCount getListedCount";
const BEAN_FLAGS: &str = "isSuccess isCreated isSuccessful isDone isFailedOnInputPhase isFailedOnLoadingPhase isFailedOnCompletePhase \
    isRetweet isTruncated isPossiblySensitive isProtected isVerified";

pub(in crate::library) const GROUPS: &[Group] = &[
    Of(
        Kind::Map,
        &[
            def("size", 0..=0, |c| ok(size(c))),
            def("isEmpty", 0..=0, |c| ok(size(c) == 0)),
            def("get getProperty", 1..=1, |c| ok(value(c)?)),
            def("getOrDefault getProperty", 2..=2, |c| ok(value(c)?.unwrap_or_else(|| c.argument(1)))),
            def("containsKey", 1..=1, |c| ok(value(c)?.is_some())),
            def("containsValue", 1..=1, |c| {
                let values: Vec<_> = entries(c)?.into_iter().map(|(_, value)| value).collect();
                ok(c.run.position_of(&values, &c.arguments[0])?.is_some())
            }),
            def(
                "keySet",
                0..=0,
                |c| ok(Kind::Set.tag(entries(c)?.into_iter().map(|(key, _)| key).collect::<Vec<_>>())),
            ),
            def("values", 0..=0, |c| ok(entries(c)?.into_iter().map(|(_, value)| value).collect::<Vec<_>>())),
            def("entrySet", 0..=0, |c| ok(Value::Array(c.this_items()?))),
            def("subMap", 1..=1, |c| {
                let field = |key: &Value| Some((key.clone(), collections::field(&c.this, MapKey::new(key).text())?));
                let members = c.run.items(&c.arguments[0])?.iter().filter_map(field).collect();
                ok(c.run.map(Kind::Map, members))
            }),
            def("put setProperty", 2..=2, put).mutating(),
            def("putIfAbsent", 2..=2, put_if_absent).mutating(),
            def("putAll", 1..=1, put_all).mutating(),
            def("remove", 1..=1, |c| ok(take(c)?)).mutating(),
            def("clear", 0..=0, |c| {
                c.change(|content| if let Content::Entries(all) = content { Some(std::mem::take(all)) } else { None })?;
                ok(Value::Null)
            })
            .mutating(),
            def(BEAN_GETTERS, 0..=0, |c| bean_property(c, "get")),
            def(BEAN_FLAGS, 0..=0, |c| bean_property(c, "is")),
            def("getDataSource", 0..=0, |c| ok(c.this.clone())),
            def("getInputStream", 0..=0, |c| ok(collections::field(&c.this, "content"))),
            def("getContent", 0..=0, content),
        ],
    ),
    Of(Kind::Entry, &[def("getKey getValue", 0..=0, |c| ok(c.field(&c.property("get"))))]),
    Static(
        "java.util.HashMap java.util.LinkedHashMap java.util.TreeMap java.util.Hashtable java.util.Properties \
         java.util.concurrent.ConcurrentHashMap",
        &[def("new", 0..=1, |c| {
            let kind = match classes::simple_name(c.class) {
                "LinkedHashMap" => Kind::Map,
                "TreeMap" => Kind::TreeMap,
                _ => Kind::HashMap,
            };
            let members = if c.has(0) && c.kind(0) != Kind::Number { entries_of(&c.arguments[0])? } else { Vec::new() };
            c.run.budget.spend(members.len())?;
            ok(c.run.map(kind, members.into_iter().collect()))
        })],
    ),
];

pub(crate) fn entries_of(map: &Value) -> Result<Vec<(Value, Value)>> {
    collections::entries(map).ok_or_else(|| classes::mismatch("a map", map))
}

fn entries(c: &mut Call) -> Result<Vec<(Value, Value)>> {
    c.run.budget.spend(size(c))?;
    entries_of(&c.this)
}

/// Of the key that is the first argument.
pub(crate) fn value(c: &mut Call) -> Result<Option<Value>> {
    c.run.entry(&c.this, MapKey::new(&c.arguments[0]).text())
}

pub(crate) fn put(c: &mut Call) -> Result {
    let old = value(c)?;
    c.run.put(c.this.clone(), &c.arguments[0], c.argument(1))?;
    ok(old)
}

pub(crate) fn put_if_absent(c: &mut Call) -> Result {
    value(c)?.filter(|old| !old.is_null()).map_or_else(|| put(c), Ok)
}

pub(crate) fn put_all(c: &mut Call) -> Result {
    for (key, value) in entries_of(&c.arguments[0])? {
        c.run.budget.spend(1)?;
        c.run.put(c.this.clone(), &key, value)?;
    }
    ok(Value::Null)
}

/// Removes the key that is the first argument.
pub(crate) fn take(c: &mut Call) -> Result<Option<Value>> {
    let key = MapKey::new(&c.arguments[0]);
    c.run.budget.spend(size(c) / 16)?;
    c.change(|content| if let Content::Entries(all) = content { Some(all.remove(key.text())) } else { None })
}

fn bean_property(c: &mut Call, verb: &str) -> Result {
    let missing =
        || Error::of("groovy.lang.MissingMethodException", format_args!("this map has no `{}`", c.property(verb)));
    // A property that begins with several capitals, such as `URL`, keeps them.
    let as_written = || collections::field(&c.this, c.name.strip_prefix(verb)?);
    collections::field(&c.this, &c.property(verb)).or_else(as_written).ok_or_else(missing)
}

/// That of an attachment is a string if its type is a text.
fn content(c: &mut Call) -> Result {
    let content = bean_property(c, "get")?;
    let media_type = collections::field(&c.this, "contentType").and_then(|name| name.as_str()?.parse().ok());
    match (content.as_bytes(), media_type.filter(|it: &plimsoll_value::MediaType| it.essence().starts_with("text/"))) {
        (Some(bytes), Some(text)) => ok(&*plimsoll_formats::Charset::of(&text)?.decode(bytes)),
        _ => Ok(content),
    }
}
