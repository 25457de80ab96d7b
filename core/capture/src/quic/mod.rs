//! Adds a qlog's events up to facts: the bytes of each stream, the declared losses, and what is missing.
//!
//! An open capture goes in and [`Facts`] come out. They are made from records that have passed the gate, and
//! always from all of them, whichever are selected. A figure that an event lacks is never guessed: the event is
//! listed as incomplete instead.

mod clock;
mod exact;
mod facts;
mod gather;
mod stream;

pub use clock::Clock;
pub use exact::Exact;
pub use facts::{Cited, Facts, Loss, Trace};
pub(crate) use gather::gather_facts;
pub use stream::{Contribution, Direction, FinalSize, Range, Stream, Totals, union};
