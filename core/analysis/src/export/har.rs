//! Streams a HAR 1.2 to a file, one entry a line, and reports what went into it.
//!
//! Records of any format go in. Each is written at once, so no more than one is ever in memory.

use alloc::collections::BTreeMap;

use afterwire_base::json::{self, Style};
use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Value, object};
use afterwire_base::world::{Destination, Push, Sink, World};
use afterwire_capture::exchange::Exchange;
use afterwire_capture::formats::Format;
use afterwire_capture::formats::har::{self, ORIGINAL_CREATOR_MEMBER, conform};
use afterwire_capture::redaction::Record;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Sanitizing;
use super::entry::EntryBuilder;
use crate::search::Place;
use crate::search::places::TextLocation;
use crate::secrets::{Findings, Leftovers};

/// What went into a HAR, and what did not.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    /// How many entries it has.
    pub entries: u64,
    /// How many records were left out because they are not HTTP, which a HAR cannot hold.
    pub other_records: u64,
    /// The bodies and messages that were dropped, by reason.
    pub dropped_bodies: Vec<Dropped>,
    /// The bodies that are cut or unknown in the capture, by reason. The copy marks each as that.
    #[serde(default)]
    pub incomplete_bodies: Vec<Dropped>,
    /// The secrets that were replaced, if the copy was sanitized.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secrets: Option<Findings>,
    /// Where something looks random and was kept, if the copy was sanitized.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub leftovers: Option<Leftovers>,
}

/// Bodies and messages that were dropped, or are incomplete, for one reason.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Dropped {
    /// The reason.
    pub reason: String,
    /// How many there were.
    pub count: u64,
    /// The ordinals of the first few records that had one.
    pub record_ordinals: Vec<u64>,
}

/// A HAR that is being written to [`Destination::File`].
pub struct HarWriter<'w> {
    output: Sink<'w>,
    sanitizing: Option<Sanitizing<'w>>,
    entries: u64,
    other_records: u64,
    dropped: ByReason,
    incomplete: ByReason,
}

/// Counts bodies by what is wrong with them.
#[derive(Default)]
struct ByReason(BTreeMap<&'static str, Dropped>);

impl ByReason {
    /// Counts a body of the record with that ordinal for each of `reasons`.
    fn add(&mut self, reasons: &[&'static str], ordinal: u64) {
        for &reason in reasons {
            let bodies = self.0.entry(reason).or_insert_with(|| Dropped {
                reason: reason.to_owned(),
                ..Dropped::default()
            });
            bodies.count += 1;
            let ordinals = &mut bodies.record_ordinals;
            if ordinals.len() < limits::CITED_RECORDS && ordinals.last() != Some(&ordinal) {
                ordinals.push(ordinal);
            }
        }
    }

    fn finish(self) -> Vec<Dropped> {
        self.0.into_values().collect()
    }
}

impl<'w> HarWriter<'w> {
    /// Writes all that comes before the first entry. `container` is what the capture has around its
    /// records, such as a HAR's `pages`.
    pub fn new<'a>(
        world: &'w dyn World,
        format: Format,
        container: Value<'a>,
        arena: &'a Arena,
        sanitizing: Option<Sanitizing<'w>>,
    ) -> Result<Self> {
        let log = log_without_entries(format, container, arena, sanitizing);
        let mut output = Sink::new(world, Destination::File)?;
        // The log's object stays open, so that `entries` can follow as its last member.
        let log_json = json::to_exact_string(log);
        let open_log = log_json.strip_suffix('}').unwrap_or_default();
        output.push_bytes(format!(r#"{{"log":{open_log},"entries":["#).as_bytes());
        Ok(Self {
            output,
            sanitizing,
            entries: 0,
            other_records: 0,
            dropped: ByReason::default(),
            incomplete: ByReason::default(),
        })
    }

    /// Writes `record` as an entry. One that is not HTTP is only counted.
    pub fn add(&mut self, record: &Record<'_>) -> Result<()> {
        let Some(exchange) = Exchange::of(record).filter(Exchange::carries_http) else {
            self.other_records += 1;
            return Ok(());
        };
        let mut builder = EntryBuilder::new(record, &exchange, self.sanitizing);
        let entry = conform::repair_entry(builder.build(), record.arena);
        self.dropped.add(&builder.drop_reasons, record.ordinal);
        self.incomplete.add(&builder.gap_reasons, record.ordinal);

        if self.entries > 0 {
            self.output.push_bytes(b",");
        }
        self.output.push_bytes(b"\n");
        json::write(&mut self.output, entry, Style::Verbatim);
        self.entries += 1;
        self.output.check()
    }

    /// Ends the file, and reports on it.
    pub fn finish(mut self) -> Result<Report> {
        self.output.push_bytes(b"\n]}}\n");
        self.output.finish()?;
        Ok(Report {
            entries: self.entries,
            other_records: self.other_records,
            dropped_bodies: self.dropped.finish(),
            incomplete_bodies: self.incomplete.finish(),
            secrets: self
                .sanitizing
                .map(|sanitizing| sanitizing.survey.take_findings()),
            leftovers: self
                .sanitizing
                .and_then(|sanitizing| sanitizing.survey.take_leftovers()),
        })
    }
}

/// The new `log`: our own `version` and `creator`, then the other members of the original's log, if
/// the original is a HAR. What recorded the traffic is named in `_originalCreator`.
fn log_without_entries<'a>(
    format: Format,
    container: Value<'a>,
    arena: &'a Arena,
    sanitizing: Option<Sanitizing<'_>>,
) -> Value<'a> {
    let mut inherited = Vec::new();
    let recorder = match format {
        Format::Mitmproxy => Some("mitmproxy"),
        Format::Saz => Some("Fiddler"),
        Format::Pcap | Format::NetLog => Some(format.name()),
        _ => None,
    };
    if let Some(name) = recorder {
        let creator = object!(arena, { "name": name, "version": "" });
        inherited.push(Member::new(ORIGINAL_CREATOR_MEMBER, creator));
    }
    let log = container.get("log");
    for &member in log.members() {
        match &*member.name.get() {
            "version" | "entries" | ORIGINAL_CREATOR_MEMBER => {}
            "creator" => inherited.push(Member::new(ORIGINAL_CREATOR_MEMBER, har::recorder(log))),
            _ => inherited.push(member),
        }
    }
    let inherited = Value::object(arena, inherited);

    // This runs also without sanitizing, since it turns redaction marks into text.
    let scrub = &mut |text: &[u8], location: &TextLocation<'_>| {
        sanitizing?.survey.scrub(None, text, location)
    };
    let log_location = TextLocation::new("/log", None, Place::Other);
    let inherited = log_location
        .edit_tree(inherited, arena, scrub)
        .unwrap_or(inherited);

    let creator = object!(arena, { "name": "Afterwire", "version": env!("CARGO_PKG_VERSION") });
    let mut members = vec![
        Member::new("version", "1.2"),
        Member::new("creator", creator),
    ];
    members.extend_from_slice(inherited.members());
    conform::repair_log(Value::object(arena, members), arena)
}
