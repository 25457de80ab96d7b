//! What a format has to say of itself. No method has a default, so a format that forgets its
//! credentials does not compile.

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;

use crate::exchange::{Conversation, Exchange};
use crate::positions::Position;
use crate::scanning::{Input, Scan, Visit};

/// How a format is detected, read, redacted and made an [`Exchange`].
pub(crate) trait Definition {
    /// What a message calls a file of it, as in `a HAR`.
    fn noun(&self) -> &'static str;

    /// What tells a file of it from all others.
    fn signature(&self) -> Signature;

    /// Validates every record and gives each to `visit`, in order. The scan that it returns keeps
    /// only an index, with a reader that can get any record again.
    fn scan<'w>(&self, input: Input<'w, '_>, visit: Visit<'_>) -> Result<Scan<'w>>;

    /// Where a record has transport credentials. `event_fields` names the items of a record that is
    /// an array, and is null for all others.
    fn credentials_in_record(
        &self,
        record: Value<'_>,
        event_fields: Value<'_>,
    ) -> &'static Position;

    /// Where the rest of the file, around the records, has them.
    fn credentials_in_container(&self) -> &'static Position;

    /// Each text that [`Traffic::exchange`] puts together from several members of a record. The gate
    /// searches these for declared values too, since the whole may spell what no part does.
    fn assembled_texts(&self, record: Value<'_>) -> Vec<Assembled>;

    /// How its records describe traffic, or `None` if they are events of another kind.
    fn traffic(&self) -> Option<&dyn Traffic>;
}

/// Reads the HTTP model from a record that has passed the gate.
pub(crate) trait Traffic {
    /// The request and its answer.
    fn exchange<'a>(&self, record: Value<'a>) -> Exchange<'a>;

    /// The member names that lead to a record's WebSocket, TCP or UDP messages.
    fn conversation_path(&self, record: Value<'_>) -> &'static [&'static str];

    /// The messages in the value at that path, which is null in a record that has none.
    fn conversation<'a>(&self, messages: Value<'a>) -> Conversation<'a>;
}

/// The structure by which a file is recognized. Its name plays no part.
pub(crate) enum Signature {
    /// A file that starts in a certain way.
    Prefix {
        /// Is given the first 32 bytes, or all of a shorter file.
        matches: fn(&[u8]) -> bool,
        /// Whether its producer leaves an empty file when it saw no traffic. Such a file is read
        /// only if the caller names the format.
        may_be_empty: bool,
    },
    /// A JSON object with a top-level member that no other format has.
    Json {
        /// The names that tell, whatever their values.
        members: &'static [&'static str],
        /// The names that tell if their value is an array.
        arrays: &'static [&'static str],
    },
    /// A ZIP archive with a member whose name this admits.
    Archive(fn(&str) -> bool),
}

/// A text that a record keeps in parts, as a URL in its scheme, host and path.
pub(crate) struct Assembled {
    pub text: String,
    /// The member names that lead to the part to exclude, should the text hold a declared value.
    pub path: &'static [&'static str],
}
