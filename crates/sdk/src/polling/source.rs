use std::cmp::Ordering;
use std::time::Duration;

use async_trait::async_trait;
use plimsoll_value::Value;

use crate::{Arguments, Error, Item, ItemStatus, Message, PollContext, Services};

/// Something that is asked on a schedule for what is new.
///
/// ```
/// use plimsoll_sdk::{Error, Guarantee, Item, Message, PollContext, PollingSource, SourceInfo, Value, async_trait};
///
/// struct Tickets;
///
/// #[async_trait]
/// impl PollingSource for Tickets {
///     fn info(&self) -> SourceInfo {
///         SourceInfo::new("tickets by number", Guarantee::WithinLookback)
///     }
///
///     async fn poll(&self, context: &mut PollContext<'_>) -> Result<(), Error> {
///         let first = context.window()?.from.and_then(|bound| bound.value.as_i64()).unwrap_or(1);
///         for number in first..=10 {
///             let ticket = Message::new(Value::from(number));
///             context.accept(Item::new(ticket).with_id(number).with_watermark(number)).await?;
///         }
///         Ok(())
///     }
/// }
/// ```
#[async_trait]
pub trait PollingSource: Send + Sync + 'static {
    /// What it reads and promises. This must not connect anywhere.
    fn info(&self) -> SourceInfo;

    /// Offers every item in the context's window. Polls of one source never overlap.
    ///
    /// Returning `Ok` says that the read was complete, so never swallow an error. The future is
    /// dropped if it offers nothing for the length of the flow's `pollTimeout`.
    async fn poll(&self, context: &mut PollContext<'_>) -> Result<(), Error>;

    /// Orders two watermarks. `None`, as for values of different types, fails the poll.
    fn compare_watermarks(&self, left: &Value, right: &Value) -> Option<Ordering> {
        left.compare(right)
    }

    /// Gets back each item that was not accepted, to release what it holds.
    fn on_rejected(&self, _item: Item, _status: ItemStatus) {}

    /// Fetches the message of an item made by [`Item::reference`], given its context.
    ///
    /// If the flow fails, the message is copied into the state for replay. So its payload must stay
    /// readable after the original is moved or deleted, as an open file does.
    async fn open(&self, _context: &Value, _services: &Services) -> Result<Opened, Error> {
        Err(Error::new("MULE:SOURCE", "this source offers items by reference but can't open them"))
    }

    /// The success and error callbacks, if it has any. They cost a stored record for each item.
    fn outcome_handler(&self) -> Option<&dyn OutcomeHandler> {
        None
    }
}

/// What a source reads and promises.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SourceInfo {
    /// What the stored position is a position in, in words: `table shop.orders by updated_at`.
    /// If this changes, the source stops until an operator decides. Leave out hosts and secrets.
    pub fingerprint: String,
    /// What it promises about items that show up late.
    pub guarantee: Guarantee,
    /// How long an item may take to show up after a higher watermark has. A flow can override it.
    pub lookback: Duration,
    /// Whether its items have watermarks, so that an operator can set one.
    pub has_watermarks: bool,
    /// How long an item without a watermark must be missing from complete reads before it is forgotten.
    pub retention: Duration,
    /// Where a first run begins, if not at the `beginning`: `now` or a watermark. A flow can override it.
    pub start: Option<String>,
    /// The time between polls, for a Mule 3 endpoint, which has no scheduler.
    #[doc(hidden)]
    pub period: Option<Duration>,
}

impl SourceInfo {
    /// Describes a source with a lookback of five minutes.
    pub fn new(fingerprint: impl Into<String>, guarantee: Guarantee) -> Self {
        let has_watermarks = !matches!(guarantee, Guarantee::EveryPoll | Guarantee::InOrder);
        let (lookback, retention) = (Duration::from_secs(300), Duration::ZERO);
        let fingerprint = fingerprint.into();
        Self { fingerprint, guarantee, lookback, has_watermarks, retention, start: None, period: None }
    }

    /// Sets the default [`start`](Self::start).
    #[must_use]
    pub fn with_start(mut self, start: impl Into<String>) -> Self {
        self.start = Some(start.into());
        self
    }

    #[doc(hidden)]
    #[must_use]
    pub fn with_period(mut self, period: Duration) -> Self {
        self.period = Some(period);
        self
    }

    /// Says that its items are told apart by their versions alone.
    #[must_use]
    pub fn without_watermarks(mut self) -> Self {
        self.has_watermarks = false;
        self
    }

    /// Sets the [`retention`](Self::retention), which is otherwise zero.
    #[must_use]
    pub fn with_retention(mut self, retention: Duration) -> Self {
        self.retention = retention;
        self
    }

    /// Sets the default [`lookback`](Self::lookback).
    #[must_use]
    pub fn with_lookback(mut self, lookback: Duration) -> Self {
        self.lookback = lookback;
        self
    }
}

/// What a source promises about items that show up late.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Guarantee {
    /// Each item is delivered once, however late it shows up.
    Exact,
    /// Each item is delivered once, if it is late by no more than the lookback.
    WithinLookback,
    /// Each item is delivered once, if it joins the list ahead of those that are known.
    InOrder,
    /// Nothing is remembered: every poll delivers all that is there.
    EveryPoll,
}

/// What [`PollingSource::open`] found.
#[derive(Debug)]
#[non_exhaustive]
pub enum Opened {
    /// The item's message.
    Ready(Message),
    /// A newer version has taken its place, which a later poll will offer. The flow does not run.
    Replaced,
    /// It is gone. It is parked, so that the loss is seen.
    Vanished,
}

/// Acts at the source on an item whose flow has ended, for example by archiving a file.
///
/// A callback runs after the outcome is stored, and is tried again, across restarts, until it
/// returns `Ok`. It runs again when a parked item is replayed. So it must be safe to repeat, and
/// must leave alone a newer item that has taken this one's place.
#[async_trait]
pub trait OutcomeHandler: Send + Sync {
    /// The item is done.
    async fn on_success(&self, item: &Finished<'_>) -> Result<Disposal, Error>;

    /// The item is parked.
    async fn on_error(&self, item: &Finished<'_>, error: &Error) -> Result<Disposal, Error>;
}

/// An item whose flow has ended.
#[non_exhaustive]
pub struct Finished<'a> {
    /// The item's [`context`](Item::context).
    pub context: &'a Value,
    /// The source's dynamic parameters, evaluated on the flow's last event.
    pub arguments: Arguments<'a>,
    /// The clock and the app's durable state.
    pub services: &'a Services,
}

impl<'a> Finished<'a> {
    #[doc(hidden)]
    pub fn new(context: &'a Value, arguments: Arguments<'a>, services: &'a Services) -> Self {
        Self { context, arguments, services }
    }
}

/// What a callback did with an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Disposal {
    /// Polls may still list it.
    Kept,
    /// It is no longer at the source. If a later poll lists its id and version, that is a new item.
    Removed,
}
