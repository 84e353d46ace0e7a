//! Arrays, lists and hash tables that are used in place in a mapped file, so that opening one takes no time at any size.
//!
//! A model derives serde's traits as usual, and holds its bulk in these types. [`write`] stores it, and [`read`] gives it back
//! with its arrays still in the file. Each block of the file is checked when it is first read, and a damaged one
//! [aborts](lichen_core::abort) the job.

mod array;
mod file;
mod layout;
mod lists;
mod map;
mod slice;
mod spool;
#[cfg(test)]
mod tests;

pub use array::{Array, Bytes};
pub use file::{BlockChecksums, MappedFile};
pub use layout::{read, write};
pub use lists::Lists;
pub use map::Map;
pub use slice::Slice;
pub use spool::{ListSpool, Spool, release_spilled, spill};

#[cfg(target_endian = "big")]
compile_error!("stored arrays are little-endian");
