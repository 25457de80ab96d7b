//! Ties requests to their pages, and to the requests that started them.
//!
//! | File | Takes | Gives |
//! | --- | --- | --- |
//! | `description` | a HAR's `pages` | their titles and times |
//! | `link` | a record | the few facts that the rest goes by |
//! | `search` | a record, and the links around it | its [`Initiator`] |
//! | `started_by` | a source and an ordinal | the same, for `show` |
//! | `chain` | the links of a page | the requests that held it up |
//! | `tally` | each call | each [`Page`], for `stats` |

mod chain;
mod description;
mod link;
mod search;
mod started_by;
mod tally;

pub use chain::ChainStep;
pub use description::PageDescription;
pub use search::{Initiator, InitiatorBasis};
pub use started_by::StartedBy;
pub use tally::Page;
pub(super) use tally::PageTally;
