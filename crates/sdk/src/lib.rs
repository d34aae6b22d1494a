//! What a Plimsoll connector is written against.
//!
//! A connector is a [`Module`]: a list of XML elements, each described once by an [`ElementSpec`] and
//! built from its checked [`Settings`] into one of four things:
//!
//! - a [`PollingSource`], which finds items and offers them to a [`PollContext`];
//! - a [`Listener`], which runs its flow for each caller;
//! - an [`Operation`], a step of a flow;
//! - a [`Config`], such as a connection pool, which the others refer to by name.
//!
//! A connector holds protocol code only. The runtime owns schedules, watermarks, retries and shutdown.
//!
//! # Stability
//!
//! All that these pages show is stable, and nothing else is: what is `#[doc(hidden)]` serves the runtime and the
//! built-in connectors, and may change in any release. A release may add items, methods with a default body, and fields
//! or variants to what is `#[non_exhaustive]`. Name each item by its path here, not by the crate that defines it.

mod arguments;
mod attempt;
mod cache;
mod element;
mod environment;
mod error;
mod listener;
mod message;
mod module;
mod operation;
mod polling;
mod reconnection;
mod services;
mod transaction;

pub use arguments::{Argument, Arguments};
pub use async_trait::async_trait;
pub use element::{BuildError, Children, ElementSpec, Kind, Parameter, Place, Placement, Settings, TIME_UNITS};
pub use environment::Environment;
pub use error::Error;
pub use jiff;
pub use listener::{Dispatcher, Listener, Permit, Reply, Request};
pub use message::Message;
pub use module::{Config, Module};
pub use operation::{Buffer, Call, Effect, Operation};
#[doc(inline)]
pub use plimsoll_value::{MediaType, Payload, Value};
pub use polling::{
    Bindings, Bound, ConfigScope, Disposal, Finished, Guarantee, Item, ItemStatus, Observation, OpenWriter, Opened,
    OutcomeHandler, PollContext, PollingSource, SourceInfo, Standing, Window,
};
pub use reconnection::Reconnection;
pub use services::{Partition, Services};
pub use transaction::{Participant, Transaction};

/// The parts of values and payloads.
pub mod value {
    #[doc(no_inline)]
    pub use plimsoll_value::Bytes;
    #[doc(hidden)]
    pub use plimsoll_value::*;
    #[doc(inline)]
    pub use plimsoll_value::{
        Array, Binary, Body, ByteReader, ByteSource, ByteSpool, ByteStream, DateTime, Key, Keys, MediaTypeError,
        Namespace, Number, NumberError, Object, Period, RecordIter, RecordSpool, RecordStream, Rounding, Text, Time,
        TimeZone,
    };
}

/// Reading and writing payloads in the format of their media type, whose parameters are the format's properties.
pub mod formats {
    #[doc(hidden)]
    pub use plimsoll_formats::*;
    #[doc(inline)]
    pub use plimsoll_formats::{Charset, Error, Records, read, records, to_bytes, to_text, write};
}

/// The runtime's side of this crate. It is not for connectors, and may change in any release.
#[doc(hidden)]
pub mod runtime {
    pub use crate::attempt::{Attempt, hash_text, mix};
    pub use crate::cache::Cache;
    pub use crate::element::Setting;
    pub use crate::listener::{Door, Entry};
    pub use crate::module::{Builder, Definition, Dialect};
    pub use crate::operation::{Evaluator, Receipts};
    pub use crate::polling::{Acceptor, EmitNew, ListSource, Selector, Twins, fields_of, part};
    pub use crate::services::{Host, OBJECT_STORE_PREFIX};
}
