//! Finds the events of a qlog, in one JSON document or in a sequence of them.

use afterwire_base::json::{self, Step, Stream};
use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::Arena;
use afterwire_base::world::{File, Window, World};

use super::check;
use crate::scanning::Validation;
use crate::scanning::losses::{DROPPED, Losses, TRY_LENIENT};

/// JSON-SEQ starts each record with this. NDJSON has only newlines.
const RECORD_SEPARATOR: char = '\u{1e}';

pub(super) struct Index {
    /// The document without its events, or a sequence's first record.
    pub container: String,
    pub offsets: Vec<u64>,
    pub trace_ends: Vec<u64>,
    pub is_sequence: bool,
}

pub(super) fn read(
    world: &dyn World,
    file: File,
    losses: &mut Losses,
    validation: Validation,
) -> Result<Index> {
    let (mut stream, mut offsets, mut ends) = (Stream::new(world, file), Vec::new(), Vec::new());
    stream.eat_byte_order_mark()?;
    let separator = if stream.eat(RECORD_SEPARATOR)? {
        RECORD_SEPARATOR as u8
    } else {
        b'\n'
    };
    let route = [
        Step::Member("traces"),
        Step::EachItem,
        Step::Member("events"),
    ];
    let outline = json::outline(&mut stream, &route, limits::NESTING, &mut |event| {
        let trace = event
            .pointer
            .split('/')
            .nth(2)
            .and_then(|index| index.parse::<usize>().ok())
            .unwrap_or_default();
        ends.resize(trace + 1, offsets.len() as u64);
        offsets.push(event.offset);
        ends[trace] += 1;
        Ok(())
    })?;

    let arena = Arena::new();
    let header = json::parse(&outline.text, &arena, limits::NESTING)?;
    let is_sequence = header.member("traces").is_none()
        && (header.member("trace").is_some() || stream.peek()?.is_some());
    let traces = super::traces(header).len();
    if is_sequence {
        // Refused before the rest is read.
        check::serialization(validation)?;
        read_sequence(
            &mut stream,
            Window::new(world, file),
            separator,
            losses,
            &mut offsets,
        )?;
    } else if let Some(cut) = outline.cut {
        losses.cut_short(cut, offsets.len())?;
    } else {
        stream.finish()?;
        check::traces(header, &outline.collections, losses)?;
    }
    ends.resize(traces, offsets.len() as u64);
    Ok(Index {
        container: outline.text,
        offsets,
        trace_ends: ends,
        is_sequence,
    })
}

fn read_sequence(
    stream: &mut Stream<'_>,
    mut window: Window<'_>,
    separator: u8,
    losses: &mut Losses,
    offsets: &mut Vec<u64>,
) -> Result<()> {
    loop {
        let start = match next_record(stream) {
            Ok(None) => return Ok(()),
            Ok(Some(start)) => start,
            Err(_) => stream.offset(),
        };
        match stream.value(limits::NESTING, |_| Ok(())) {
            Ok(()) => offsets.push(start),
            Err(error) if error.code != Code::InvalidRequest => return Err(error),
            Err(error) => {
                stream.seek(find(&mut window, start, separator)?);
                // An unfinished record swallows those after it, and so can look like the end of the file.
                if error.is_truncation() && matches!(next_record(stream), Ok(None)) {
                    return losses.cut_short(error, offsets.len());
                }
                losses.note(
                    "event:malformed",
                    Error::malformed("", start, "a malformed event", TRY_LENIENT),
                    DROPPED,
                )?;
            }
        }
    }
}

/// Steps over separators, and gives where the next record starts.
fn next_record(stream: &mut Stream<'_>) -> Result<Option<u64>> {
    while stream.eat(RECORD_SEPARATOR)? {}
    Ok(stream.peek()?.map(|_| stream.offset()))
}

/// The offset of the next `separator`, or the end of the file.
fn find(window: &mut Window<'_>, mut offset: u64, separator: u8) -> Result<u64> {
    loop {
        let bytes = window.from(offset, 1)?;
        match memchr::memchr(separator, bytes) {
            None if !bytes.is_empty() => offset += bytes.len() as u64,
            found => return Ok(offset + found.unwrap_or(0) as u64),
        }
    }
}
