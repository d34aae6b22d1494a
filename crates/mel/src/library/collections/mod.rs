//! Lists, sets and maps.

pub(super) mod closures;
pub(super) mod lists;
pub(super) mod maps;
