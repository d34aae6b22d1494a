//! The readers and writers, through the public interface.

#![allow(clippy::unwrap_used)]

mod charsets;
mod csv;
mod excel;
mod flat;
mod forms;
mod fuzz;
mod json;
mod manual;
mod payloads;
mod streaming;
mod support;
mod xml;
mod yaml;
