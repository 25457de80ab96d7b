//! JSON that is cheap to copy and to compare, since one entity is in many answers.
//!
//! A capture's own tree borrows from the record that is being read. These values outlive it.

mod json;
mod path;
mod pool;
mod selection;

use alloc::rc::Rc;

use foldhash::fast::FixedState;
pub use json::{Json, parse_decimal};
pub use path::{EACH, Path};
pub use pool::Pool;
pub use selection::Selection;

/// A text that many values share.
pub type Name = Rc<str>;

/// A map that keeps the order of insertion, and behaves alike in every run.
pub type Map<K, V> = indexmap::IndexMap<K, V, FixedState>;

/// A set that keeps the order of insertion, and behaves alike in every run.
pub type Set<T> = indexmap::IndexSet<T, FixedState>;

/// The members of a JSON object.
pub type Object = Map<Name, Json>;
