//! The traits that a capture format implements.
//!
//! No method has a default, so a format that forgets to say where its credentials are does not
//! compile.

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;

use crate::exchange::{Conversation, Exchange};
use crate::positions::Position;
use crate::scanning::{Input, Scan, Visit};

/// How a format is detected, read, redacted and made an [`Exchange`].
pub(crate) trait Definition {
    /// What an error message calls a file of this format, as in `a HAR`.
    fn noun(&self) -> &'static str;

    /// How a file of this format is told from all others.
    fn signature(&self) -> Signature;

    /// Validates every record and gives each to `visit`, in order. The scan that it returns keeps
    /// only an index, with a reader that can get any record again.
    ///
    /// A record of traffic must have its two messages under `request` and `response`, each with its
    /// `headers`. Search, and so `trace` and `secrets`, tell the place of a text by those names.
    fn scan<'w>(&self, input: Input<'w, '_>, visit: Visit<'_>) -> Result<Scan<'w>>;

    /// Where a record has transport credentials. `event_fields` names the items of a qlog event
    /// that is an array, and is null for all other records.
    fn credentials_in_record(
        &self,
        record: Value<'_>,
        event_fields: Value<'_>,
    ) -> &'static Position;

    /// Where the rest of the file, around the records, has transport credentials.
    fn credentials_in_container(&self) -> &'static Position;

    /// Each text that [`Traffic::exchange`] builds from a record's members, such as a URL from a
    /// host and a path. Redaction searches these for the values that the user declared secret,
    /// since the whole text may contain one that no part does.
    fn assembled_texts(&self, record: Value<'_>) -> Vec<AssembledText>;

    /// How to read the records as HTTP traffic, or `None` if they are events of another kind.
    fn traffic(&self) -> Option<&dyn Traffic>;
}

/// Reads the HTTP model from a record that has been redacted.
pub(crate) trait Traffic {
    /// The record's request and response.
    fn exchange<'a>(&self, record: Value<'a>) -> Exchange<'a>;

    /// The member names that lead to a record's WebSocket, TCP or UDP messages.
    fn conversation_path(&self, record: Value<'_>) -> &'static [&'static str];

    /// Reads the messages at the record's [`Self::conversation_path`], where most records have none.
    fn conversation<'a>(&self, record: Value<'a>) -> Conversation<'a>;
}

/// The structure by which a file is recognized. Its name plays no part.
pub(crate) enum Signature {
    /// A file that starts in a certain way.
    Prefix {
        /// Recognizes the first 32 bytes, or all of a shorter file.
        matches: fn(&[u8]) -> bool,
        /// Whether its producer leaves an empty file when it saw no traffic. Such a file is read
        /// only if the caller names the format.
        may_be_empty: bool,
    },
    /// A JSON object with a top-level member that no other format has.
    Json {
        /// Names that identify the format, whatever their values.
        members: &'static [&'static str],
        /// Names that identify the format only if their value is an array.
        arrays: &'static [&'static str],
    },
    /// A ZIP archive with at least one member whose name this function accepts.
    Archive(fn(&str) -> bool),
}

/// A text that is built from a record's members, as a URL is from a scheme, a host and a path.
pub(crate) struct AssembledText {
    pub text: String,
    /// The member names that lead to the part to exclude if the text holds a declared secret.
    pub path: &'static [&'static str],
}
