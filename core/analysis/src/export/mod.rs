//! Records in the forms that other tools take: a HAR 1.2 that any reader accepts, and a curl command.

mod convert;
mod curl;
mod entry;

use alloc::collections::BTreeMap;

use afterwire_base::json::{self, Order};
use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Value, object};
use afterwire_base::world::{Destination, Push, Sink, World};
use afterwire_capture::exchange::Exchange;
use afterwire_capture::formats::har::conform;
use afterwire_capture::redaction::Record;
pub use curl::curl;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::search::Place;
use crate::search::places::Spot;
use crate::secrets::{Findings, Survey};

/// What went into a HAR, and what did not.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    /// How many entries it has.
    pub entries: u64,
    /// How many records were no HTTP calls, which a HAR cannot hold.
    pub other_records: u64,
    /// The bodies and messages that were dropped.
    pub dropped_bodies: Vec<Dropped>,
    /// What was replaced, if the copy was sanitized.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secrets: Option<Findings>,
}

/// Bodies that were dropped for one reason.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Dropped {
    /// Why.
    pub reason: String,
    /// How many.
    pub count: u64,
    /// The first records that had one.
    pub record_ordinals: Vec<u64>,
}

/// How to make a copy safe to share.
#[derive(Clone, Copy)]
pub struct Sanitizing<'s> {
    /// It has been through its first pass.
    pub survey: &'s Survey,
    /// Parts of media types, in lower case.
    pub dropped_types: &'s [String],
}

/// Writes a HAR to [`Destination::File`], an entry a line.
pub struct Har<'w> {
    out: Sink<'w>,
    sanitizing: Option<Sanitizing<'w>>,
    report: Report,
    dropped: BTreeMap<&'static str, Dropped>,
}

impl<'w> Har<'w> {
    /// `container` is what the capture has around its records.
    pub fn new<'a>(
        world: &'w dyn World,
        container: Value<'a>,
        arena: &'a Arena,
        sanitizing: Option<Sanitizing<'w>>,
    ) -> Result<Self> {
        let creator = object!(arena, { "name": "Afterwire", "version": env!("CARGO_PKG_VERSION") });
        let kept =
            container
                .get("log")
                .members()
                .iter()
                .filter_map(|&member| match &*member.name.get() {
                    "version" | "entries" | "_originalCreator" => None,
                    "creator" => Some(Member::new("_originalCreator", member.value)),
                    _ => Some(member),
                });
        let kept = Value::object(arena, kept);
        let edit = &mut |text: &[u8], spot: &Spot<'_>| sanitizing?.survey.scrub(None, text, spot);
        let kept = Spot::at("/log", None, Place::Other)
            .edit_tree(kept, arena, edit)
            .unwrap_or(kept);
        let own = [
            Member::new("version", "1.2"),
            Member::new("creator", creator),
        ];
        let log = conform::log(
            Value::object(arena, own.iter().chain(kept.members()).copied()),
            arena,
        );

        let (mut out, log) = (
            Sink::new(world, Destination::File)?,
            json::to_exact_string(log),
        );
        out.push_bytes(
            format!(
                "{{\"log\":{},\"entries\":[",
                log.strip_suffix('}').unwrap_or_default()
            )
            .as_bytes(),
        );
        Ok(Self {
            out,
            sanitizing,
            report: Report::default(),
            dropped: BTreeMap::new(),
        })
    }

    pub fn add(&mut self, record: &Record<'_>) -> Result<()> {
        let Some(exchange) = Exchange::of(record).filter(|own| own.carries_http()) else {
            self.report.other_records += 1;
            return Ok(());
        };
        let mut writer = entry::Writer {
            record,
            exchange: &exchange,
            sanitizing: self.sanitizing,
            dropped: Vec::new(),
        };
        let entry = conform::entry(writer.entry(), record.arena);
        for reason in writer.dropped {
            let Dropped {
                count,
                record_ordinals: cited,
                ..
            } = self.dropped.entry(reason).or_default();
            *count += 1;
            cited.extend(
                (cited.len() < limits::CITED_RECORDS && cited.last() != Some(&record.ordinal))
                    .then_some(record.ordinal),
            );
        }
        self.out.push_bytes(if self.report.entries == 0 {
            b"\n"
        } else {
            b",\n"
        });
        json::write(&mut self.out, entry, Order::Exact);
        self.report.entries += 1;
        self.out.check()
    }

    pub fn finish(mut self) -> Result<Report> {
        self.out.push_bytes(b"\n]}}\n");
        self.out.finish()?;
        let dropped = self.dropped.into_iter().map(|(reason, own)| Dropped {
            reason: reason.to_owned(),
            ..own
        });
        let secrets = self.sanitizing.map(|own| own.survey.findings());
        Ok(Report {
            dropped_bodies: dropped.collect(),
            secrets,
            ..self.report
        })
    }
}
