//! One pass over the file, and the reader that it leaves.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};

use super::{tnetstring, upstream};
use crate::scanning::losses::{DROPPED, TRY_LENIENT};
use crate::scanning::{Decoder, Input, Location, Raw, Reader, Scan, Visit};

const LIMITATIONS: &[&str] = &[
    "Messages are as mitmproxy assembled them, not the fragments that were on the wire.",
    "Of duplicate dictionary keys only the last value is kept, as in mitmproxy.",
];

/// One top-level value, whose extent is known even if its inside is malformed.
pub(super) struct Frame<'a> {
    pub offset: u64,
    pub bytes: u64,
    pub flow: Result<Value<'a>>,
    pub arena: &'a Arena,
}

/// A way to decode the file.
pub(super) trait Frames {
    /// Decodes the frame at `position` and gives the next one's, or `None` if the file has ended.
    ///
    /// An error that is not `take`'s means that no further frame can be found.
    fn at(
        &mut self,
        position: u64,
        take: &mut dyn FnMut(Frame<'_>) -> Result<()>,
    ) -> Result<Option<u64>>;
}

pub(super) fn scan<'w>(input: Input<'w, '_>, visit: Visit<'_>) -> Result<Scan<'w>> {
    let Input {
        world,
        file,
        validation,
        losses,
        ..
    } = input;
    let (mut frames, decoder): (Box<dyn Frames>, _) = match world.mitmdump(file.handle)? {
        Some(reply) => (
            Box::new(upstream::Reply::new(world, reply, file)),
            upstream::decoder(validation),
        ),
        None => (
            Box::new(tnetstring::Flows::new(world, file)),
            Decoder::new("afterwire-flows", &["tnetstring"], validation),
        ),
    };
    let (mut positions, mut next) = (Vec::new(), Some(0));
    while let Some(position) = next {
        let mut is_lost = true;
        let result = frames.at(position, &mut |frame| {
            is_lost = false;
            match record(positions.len() as u64, frame) {
                Ok(record) => {
                    positions.push(position);
                    visit(record)
                }
                Err(error) => losses.note("flow:malformed", error, DROPPED),
            }
        });
        next = match result {
            Err(error) if is_lost => losses.cut_short(error, positions.len()).map(|()| None)?,
            result => result?,
        };
    }
    Ok(Scan::new(
        decoder,
        LIMITATIONS,
        positions.len() as u64,
        Indexed { frames, positions },
    ))
}

fn record(
    ordinal: u64,
    Frame {
        offset,
        bytes,
        flow,
        arena,
    }: Frame<'_>,
) -> Result<Raw<'_>> {
    match flow? {
        flow @ Value::Object(_) => Ok(Raw::new(
            ordinal,
            Location::ByteRange { offset, bytes },
            flow,
            arena,
        )),
        _ => Err(malformed(offset, "a value that is no flow")),
    }
}

pub(super) fn malformed(offset: u64, reason: &str) -> Error {
    Error::malformed("", offset, reason, TRY_LENIENT)
}

struct Indexed<'w> {
    frames: Box<dyn Frames + 'w>,
    positions: Vec<u64>,
}

impl Reader for Indexed<'_> {
    fn read(&mut self, ordinal: u64, visit: Visit<'_>) -> Result<()> {
        self.frames
            .at(self.positions[ordinal as usize], &mut |frame| {
                visit(record(ordinal, frame)?)
            })
            .map(drop)
    }
}
