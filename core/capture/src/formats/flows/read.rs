//! Reads a flow file in one pass, and leaves a reader that can get any flow again.
//!
//! Each frame that holds a dictionary is handed out as a raw record, and only its position is kept.
//! The members of a flow are never validated, since they differ from version to version.

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;
use afterwire_base::world::{File, MITMDUMP_VERSION, World};

use super::frames::{self, Frame, FrameDecoder};
use super::mitmdump::ReplyDecoder;
use super::tnetstring::FileDecoder;
use crate::exchange::Gap;
use crate::scanning::losses::RECORD_DROPPED;
use crate::scanning::{
    Decoder, Input, Location, RawRecord, RecordReader, Scan, Validation, Visit, memory,
};

const LIMITATIONS: &[&str] = &[
    "Messages are as mitmproxy assembled them, not the fragments that were on the wire.",
    "Of duplicate dictionary keys only the last value is kept, as in mitmproxy.",
];

/// Gives each flow to `visit`. If the validation tolerates it, a malformed flow is dropped, and a
/// broken length ends the file early.
pub(super) fn scan<'w>(input: Input<'w, '_>, visit: Visit<'_>) -> Result<Scan<'w>> {
    let (mut frames, description) = choose_decoder(input.world, input.file, input.validation)?;
    let losses = input.losses;
    let mut flow_positions = Vec::new();
    // The name and the size of each flow that is read without its large bodies.
    let mut held_back = Vec::new();

    let mut next_position = Some(0);
    while let Some(position) = next_position {
        let mut found_frame = false;
        let outcome = frames.decode_at(position, &mut |frame| {
            found_frame = true;
            let ordinal = flow_positions.len() as u64;
            if frame.value.is_ok() && !frame.held_back.is_empty() {
                held_back.push((format!("flow {ordinal}"), frame.bytes));
            }
            match to_record(ordinal, frame) {
                Ok(record) => {
                    flow_positions.push(position);
                    visit(record)
                }
                Err(error) => losses.tolerate("flow:malformed", error, RECORD_DROPPED),
            }
        });
        match outcome {
            Ok(position_after) => next_position = position_after,
            // The closure above failed, so this error has been judged already.
            Err(error) if found_frame => return Err(error),
            // Without this frame's length, there is no telling where the next one starts.
            Err(error) => {
                losses.tolerate_early_end(error, flow_positions.len())?;
                break;
            }
        }
    }

    let total = flow_positions.len() as u64;
    let reader = FlowReader {
        frames,
        flow_positions,
    };
    Ok(Scan {
        warnings: memory::held_back_warnings(held_back.into_iter()),
        ..Scan::new(description, LIMITATIONS, total, reader)
    })
}

/// Chooses mitmproxy's own decoder if the host is set up to run it, and otherwise ours. Gives the
/// decoder, and its description for Evidence.
fn choose_decoder<'w>(
    world: &'w dyn World,
    file: File,
    validation: Validation,
) -> Result<(Box<dyn FrameDecoder + 'w>, Decoder)> {
    match world.mitmdump(file.handle)? {
        Some(reply) => {
            let frames = ReplyDecoder::new(world, reply, file.bytes);
            let description = Decoder {
                version: MITMDUMP_VERSION.to_owned(),
                ..Decoder::new("mitmdump", &["mitmproxy.io.tnetstring"], validation)
            };
            Ok((Box::new(frames), description))
        }
        None => {
            let frames = FileDecoder::new(world, file);
            let description = Decoder::new("afterwire-flows", &["tnetstring"], validation);
            Ok((Box::new(frames), description))
        }
    }
}

/// The frame as a raw record. Fails if its value did not decode, or is no dictionary.
fn to_record(ordinal: u64, frame: Frame<'_>) -> Result<RawRecord<'_>> {
    let flow = frame.value?;
    if !matches!(flow, Value::Object(_)) {
        return Err(frames::malformed(frame.offset, "a value that is no flow"));
    }
    let location = Location::ByteRange {
        offset: frame.offset,
        bytes: frame.bytes,
    };
    let mut record = RawRecord::new(ordinal, location, flow, frame.arena);
    for side in frame.held_back {
        record
            .limitations
            .push(Gap::HeldBack.limitation(side).into());
    }
    Ok(record)
}

/// Decodes a flow again from the position at which the scan found it.
struct FlowReader<'w> {
    frames: Box<dyn FrameDecoder + 'w>,
    flow_positions: Vec<u64>,
}

impl RecordReader for FlowReader<'_> {
    fn read(&mut self, ordinal: u64, visit: Visit<'_>) -> Result<()> {
        let position = self.flow_positions[ordinal as usize];
        self.frames
            .decode_at(position, &mut |frame| visit(to_record(ordinal, frame)?))?;
        Ok(())
    }
}
