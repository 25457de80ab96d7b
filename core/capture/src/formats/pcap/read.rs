//! Reads a packet capture in one pass, and says what could not be read.

use alloc::collections::BTreeMap;

use afterwire_base::json;
use afterwire_base::prelude::*;
use afterwire_base::wording::counted;
use afterwire_base::world::{File, World};
use serde::Serialize;

use super::connections::Connections;
use super::context::Shared;
use super::file::{Blocks, Item};
use super::packet::{Packets, Skipped};
use super::tls::KeyLog;
use super::trouble::Unread;
use crate::formats::wire::{Store, UNREAD_TRAFFIC};
use crate::scanning::{Decoder, Input, Scan, Visit};

const LIMITATIONS: &[&str] = &[
    "Times are those at which packets passed the point of capture. DNS is not timed.",
    "A connection that was sound and carried no request has no record.",
    "Packets, certificates and the secrets of TLS are not a part of any record.",
];

/// What one pass over the file gave.
struct Pass<'w> {
    connections: Connections<'w>,
    container: &'static str,
    frames: u64,
    skipped: BTreeMap<Skipped, u64>,
    /// Why the pass ended before the file did.
    damage: Option<Error>,
    /// Whether the file has secrets after a connection that lacked its own.
    has_late_secrets: bool,
}

/// All that is said of the file apart from its records.
#[derive(Serialize)]
struct Container {
    container: &'static str,
    frames: u64,
    connections: u64,
    /// Frames that are not TCP or QUIC over IP.
    other_frames: u64,
}

/// Gives each record to `visit`. If the validation tolerates it, a broken block ends the file early.
pub(super) fn scan<'w>(input: Input<'w, '_>, visit: Visit<'_>) -> Result<Scan<'w>> {
    let Input {
        world,
        file,
        validation,
        losses,
        needed_messages,
        ..
    } = input;
    let mut keys = KeyLog::default();
    let key_log_warning = match world.key_log()? {
        Some(file) => keys.read_file(world, file)?,
        None => None,
    };
    let mut pass = Pass::run(world, file, keys)?;
    if pass.has_late_secrets {
        let keys = pass.connections.shared.keys.for_another_pass();
        pass = Pass::run(world, file, keys)?;
    }
    if let Some(damage) = pass.damage.take() {
        let consequence = format!("Only {} could be read", counted(pass.frames, "frame"));
        losses.tolerate("file:cut-short", damage, &consequence)?;
    }

    let warnings = pass.warnings();
    let container = Container {
        container: pass.container,
        frames: pass.frames,
        connections: pass.connections.count,
        other_frames: pass
            .skipped
            .get(&Skipped::OtherProtocol)
            .copied()
            .unwrap_or(0),
    };
    let decoder = Decoder::new("afterwire-pcap", &[pass.container], validation);
    let store = pass.connections.shared.store;
    let mut scan = store.into_scan(decoder, LIMITATIONS, needed_messages, visit)?;
    scan.warnings.extend(key_log_warning);
    scan.warnings.extend(warnings);
    if container.other_frames > 0 {
        let frames = counted(container.other_frames, "frame");
        let sentence = format!("What is not TCP or QUIC over IP is left out: {frames}.");
        // Every capture has some DNS and ARP. That is worth a warning only if it has nothing else.
        match container.connections {
            0 => scan.warnings.push(sentence),
            _ => scan.limitations.push(sentence),
        }
    }
    scan.container = json::serialize(&container);
    Ok(scan)
}

impl<'w> Pass<'w> {
    fn run(world: &'w dyn World, file: File, keys: KeyLog) -> Result<Self> {
        let mut blocks = Blocks::open(world, file)?;
        let mut packets = Packets::default();
        let mut connections = Connections::new(Shared {
            world,
            keys,
            store: Store::new(world)?,
            unread: BTreeMap::new(),
        });
        let mut skipped = BTreeMap::new();
        let mut has_late_secrets = false;

        let damage = loop {
            match blocks.next() {
                Ok(Some(Item::Frame(frame))) => {
                    let packet = packets.unwrap(&frame);
                    if let Err(reason) = packet.and_then(|packet| connections.receive(&packet)) {
                        *skipped.entry(reason).or_default() += 1;
                    }
                    connections.shared.store.check()?;
                }
                Ok(Some(Item::Secrets(text))) => {
                    let keys = &mut connections.shared.keys;
                    has_late_secrets |= keys.has_been_missed();
                    keys.read_text(text)?;
                }
                Ok(Some(Item::Other)) => {}
                Ok(None) => break None,
                Err(error) => break Some(error),
            }
        };
        connections.finish();
        Ok(Self {
            connections,
            container: blocks.container(),
            frames: blocks.frames,
            skipped,
            damage,
            has_late_secrets,
        })
    }

    fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for (&cause, &count) in &self.connections.shared.unread {
            let explanation = cause.explain();
            // Its record says so, and nothing that this format promises is lost.
            if cause != Unread::NotHttp {
                warnings.push(format!(
                    "{UNREAD_TRAFFIC} {}: {}. {}",
                    counted(count, "record"),
                    explanation.reason,
                    explanation.remedy
                ));
            }
        }
        for (&reason, &count) in &self.skipped {
            let why = match reason {
                Skipped::LinkType(Some(number)) => format!(
                    "the link type {number} is not read. Capture on Ethernet, loopback or `any`."
                ),
                Skipped::LinkType(None) => {
                    "the file does not say what link they are from. Save it again with editcap."
                        .to_owned()
                }
                Skipped::Headers => format!(
                    "the snap length cut their headers. {}",
                    Unread::SnapLength.explain().remedy
                ),
                Skipped::OtherProtocol | Skipped::Fragment => continue,
            };
            warnings.push(format!("{} left out: {why}", counted(count, "frame")));
        }
        if self.connections.evicted > 0 {
            let explanation = Unread::MemoryLimit.explain();
            warnings.push(format!(
                "{} not followed to the end: {}. {}",
                counted(self.connections.evicted, "connection"),
                explanation.reason,
                explanation.remedy
            ));
        }
        warnings
    }
}
