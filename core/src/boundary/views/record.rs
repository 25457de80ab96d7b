//! The `record` view: one record, with its bodies decoded.
//!
//! An ordinal goes in, and the record comes out as a [`Shown`]. Its WebSocket messages come in pages, and no body is
//! ever longer than the view's `body_limit`.

use afterwire_analysis::triage::StartedBy;
use afterwire_base::prelude::*;
use afterwire_base::tree::Arena;
use afterwire_base::{json, limits};
use afterwire_capture::bodies::Decoders;
use afterwire_capture::protobuf::{LoadedOptions, Options};
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::derivation::{Derivation, Derive};
use super::page::{self, Coverage};
use super::shown::Shown;

/// One record with its headers, its bodies decoded, and a page of its WebSocket messages.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RecordView {
    /// Which.
    pub ordinal: u64,
    /// The most characters to give of each body or message.
    #[serde(default = "page::default_limit::<16384>")]
    pub body_limit: u64,
    /// How many characters of each to skip.
    #[serde(default)]
    pub body_offset: u64,
    /// How many WebSocket messages to skip.
    #[serde(default)]
    pub offset: u64,
    /// The most of those to give.
    #[serde(default = "page::default_limit::<50>")]
    pub limit: u64,
}

impl Derive for RecordView {
    fn validate(&self) -> Result<()> {
        page::check_limit(self.limit)
    }

    fn write(&self, mut derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()> {
        source.check_decodable()?;
        let parent = derivation.parent;
        let decoders = Decoders::with_plugins(source.world);
        let without_schema = LoadedOptions {
            options: &Options::default(),
            schema: None,
        };

        let started_by = StartedBy::find(source, self.ordinal)
            .map_err(|error| error.for_argument("view.ordinal"))?;

        // The record can be borrowed only while it is being read, so it is taken away as JSON text.
        let mut record_text = String::new();
        let mut coverage = Coverage::new(0, 0, 0);
        let outcome = source.read(self.ordinal, &mut |record| {
            let mut shown = Shown::from_record(record, without_schema, &decoders);
            shown.add_initiator(&started_by);
            coverage = self.abridge(&mut shown);
            record_text = json::serialize(&shown);
            Ok(())
        });
        outcome.map_err(|error| error.for_argument("view.ordinal"))?;

        derivation.plugins = decoders.used();
        let arena = Arena::new();
        let record = json::parse(&record_text, &arena, limits::EVIDENCE_NESTING)?;
        derivation.write(|result| {
            result.member("artifact", &parent.facts.artifact)?;
            result.member("coverage", &coverage)?;
            result.member("kind", &"record")?;
            result.member("parent_evidence_id", &parent.id)?;
            result.tree("record", record)
        })
    }
}

impl RecordView {
    /// Cuts `shown` to one page of its WebSocket messages, and each body to an excerpt. Returns which page that is.
    fn abridge(&self, shown: &mut Shown<'_>) -> Coverage {
        for http_message in shown.request.iter_mut().chain(&mut shown.response) {
            let is_cut = http_message.body.excerpt(self.body_offset, self.body_limit);
            if is_cut {
                // These are the protobuf messages in the body, which would repeat all of it.
                http_message.messages = None;
            }
        }
        let datagrams = core::mem::take(&mut shown.messages);
        let coverage = Coverage::new(self.offset, self.limit, datagrams.len() as u64);
        shown.messages = coverage.select(datagrams.into_iter()).collect();
        for datagram in &mut shown.messages {
            datagram.payload.excerpt(self.body_offset, self.body_limit);
        }
        coverage
    }
}
