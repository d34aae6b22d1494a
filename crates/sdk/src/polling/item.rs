use plimsoll_value::Value;

use crate::Message;

/// One thing that a poll found.
///
/// What it carries decides when it is delivered again:
///
/// | It has | It is delivered |
/// |---|---|
/// | a watermark | once for each watermark and version that its id has, unless it is below the window |
/// | only a version | once for each version, and is forgotten when a complete poll no longer lists it |
/// | neither | on every poll, unless an item with its id is still in process |
///
/// Without an id, an item is told apart by its payload, and equal payloads by counting them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Item {
    /// What the flow receives. It is stored before the flow runs.
    pub message: Message,
    /// Items with one id run one at a time, in the order polled.
    pub id: Option<Value>,
    /// A value that rises as items are added or changed.
    pub watermark: Option<Value>,
    /// A value that changes when the item does, in no particular order.
    pub version: Option<Value>,
    /// Whatever [`open`](crate::PollingSource::open) and the callbacks need. It is stored with the item.
    pub context: Value,
    /// Whether the message is fetched by [`open`](crate::PollingSource::open) when the flow is about to run.
    pub by_reference: bool,
}

impl Item {
    /// An item that is stored whole.
    pub fn new(message: Message) -> Self {
        Self { message, ..Self::default() }
    }

    /// An item, such as a file, of which only `context` is stored.
    pub fn reference(context: impl Into<Value>) -> Self {
        Self { context: context.into(), by_reference: true, ..Self::default() }
    }

    /// Sets the [`id`](Self::id).
    #[must_use]
    pub fn with_id(mut self, id: impl Into<Value>) -> Self {
        self.id = Some(id.into());
        self
    }

    /// Sets the [`watermark`](Self::watermark). An item whose watermark is null has no place in the
    /// order, and is tracked as if it had only a version.
    #[must_use]
    pub fn with_watermark(mut self, watermark: impl Into<Value>) -> Self {
        self.watermark = Some(watermark.into());
        self
    }

    /// Sets the [`version`](Self::version).
    #[must_use]
    pub fn with_version(mut self, version: impl Into<Value>) -> Self {
        self.version = Some(version.into());
        self
    }

    /// Sets the [`context`](Self::context).
    #[must_use]
    pub fn with_context(mut self, context: impl Into<Value>) -> Self {
        self.context = context.into();
        self
    }
}

/// What became of an offered item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ItemStatus {
    /// It is new. Once stored, which is by the end of the poll, it will end done or parked.
    Accepted,
    /// It was accepted before, or lies below the window.
    FilteredByWatermark,
    /// It has no watermark, and the same item is still waiting or running.
    AlreadyInProcess,
    /// The app is stopping. The next poll must offer it again.
    SourceStopping,
}

/// What the runtime knows of an item that has not been offered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Standing {
    /// It has not been accepted.
    New,
    /// It was accepted before.
    Seen,
    /// Its watermark is below the window.
    BelowWindow,
}
