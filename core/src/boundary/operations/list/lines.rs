//! Takes records, and writes a line of JSON for each that the filter admits.
//!
//! Lines that must be reordered wait in a spool, so that only their sort keys take memory.

use afterwire_analysis::filter::Filter;
use afterwire_analysis::triage::IncompleteCalls;
use afterwire_base::json::{self, Skip};
use afterwire_base::prelude::*;
use afterwire_base::world::{self, Destination, File, Handle, Push, Sink, Window, World};
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::Row;
use afterwire_capture::skim::Listing;

use crate::boundary::views::{Rank, Sort};

/// How each line begins.
const LINE_START: &[u8] = b"{\"ordinal\":";

/// The order of the lines, and the most to give.
#[derive(Clone, Copy, Default)]
pub struct Arrangement {
    pub sort: Option<Sort>,
    pub reverse: bool,
    pub limit: Option<u64>,
}

impl Arrangement {
    /// Whether the order is not the file's, so that no line can be written before the last is known.
    pub fn is_reordered(self) -> bool {
        self.sort.is_some() || self.reverse
    }
}

/// Delegated work that lists a HAR's entries from the one at `offset` on.
#[derive(Clone, Copy)]
pub struct SecondHalf {
    pub offset: u64,
    pub work: Handle,
}

/// Where a line waits in the spool.
struct Spooled {
    offset: u64,
    length: u32,
}

pub struct Lines<'l> {
    pub second_half: Option<SecondHalf>,
    world: &'l dyn World,
    filter: &'l Filter,
    arrangement: Arrangement,
    /// The output or, if the lines are reordered, the spool.
    sink: Sink<'l>,
    spooled: Vec<(Option<Rank>, Spooled)>,
    count: u64,
    /// The calls that the filter could not search in full.
    undecided: IncompleteCalls,
}

impl<'l> Lines<'l> {
    pub fn new(world: &'l dyn World, filter: &'l Filter, arrangement: Arrangement) -> Result<Self> {
        let destination = if arrangement.is_reordered() {
            Destination::Spool
        } else {
            Destination::Output
        };
        Ok(Self {
            second_half: None,
            world,
            filter,
            arrangement,
            sink: Sink::new(world, destination)?,
            spooled: Vec::new(),
            count: 0,
            undecided: IncompleteCalls::default(),
        })
    }

    /// What the filter has to say of the records so far.
    pub fn warnings(&self) -> Vec<String> {
        self.filter.warnings(&self.undecided)
    }

    /// Writes the lines that still wait, in their order.
    pub fn finish(mut self) -> Result<()> {
        let spool = self.sink.finish()?;
        if !self.arrangement.is_reordered() {
            return Ok(());
        }
        Sort::sort_by_rank(&mut self.spooled, self.arrangement.reverse);
        let limit = self.arrangement.limit.unwrap_or(u64::MAX);
        let limit = usize::try_from(limit).unwrap_or(usize::MAX);

        let mut output = Sink::new(self.world, Destination::Output)?;
        for (_, line) in self.spooled.iter().take(limit) {
            output.push_bytes(&self.world.read(spool.handle, line.offset, line.length)?);
            output.check()?;
        }
        output.finish()?;
        Ok(())
    }

    /// Ends a second half's lines with how much of the file they cover and the calls that are undecided.
    /// That has no line break.
    pub fn finish_second_half(mut self, covered: &Skip) -> Result<()> {
        json::serialize_into(&mut self.sink, &(covered, &self.undecided));
        self.finish()
    }

    /// Copies the lines that a second half wrote, with `first_ordinal` added to each one's ordinal.
    /// Gives how much of the HAR they cover.
    fn append(&mut self, second_half: File, first_ordinal: u64) -> Result<Skip> {
        let mut window = Window::new(self.world, second_half);
        let mut offset = 0;
        let mut wanted_bytes = 1;
        loop {
            let rest = window.bytes_at(offset, wanted_bytes)?;
            if let Some(end) = memchr::memchr(b'\n', rest) {
                self.push_renumbered(&rest[..=end], first_ordinal)?;
                offset += end as u64 + 1;
                wanted_bytes = 1;
            } else if offset + (rest.len() as u64) < second_half.bytes {
                // The window ends in the middle of a line.
                wanted_bytes = 2 * rest.len() + 1;
            } else {
                let (covered, undecided) =
                    serde_json::from_slice(rest).map_err(|_| world::misunderstood())?;
                self.undecided.append(&undecided, first_ordinal);
                return Ok(covered);
            }
        }
    }

    /// With a `first_ordinal` of 100, writes `{"ordinal":7,…` as `{"ordinal":107,…`.
    fn push_renumbered(&mut self, line: &[u8], first_ordinal: u64) -> Result<()> {
        let mut rest = line.get(LINE_START.len()..).unwrap_or_default();
        let mut ordinal = 0;
        while let [digit @ b'0'..=b'9', after @ ..] = rest {
            ordinal = ordinal * 10 + u64::from(digit - b'0');
            rest = after;
        }
        let mut digits = itoa::Buffer::new();
        self.sink.push_bytes(LINE_START);
        self.sink
            .push_bytes(digits.format(first_ordinal + ordinal).as_bytes());
        self.sink.push_bytes(rest);
        self.sink.check()
    }

    /// A reordered listing needs every line before it can tell which are the first.
    fn is_full(&self) -> bool {
        !self.arrangement.is_reordered()
            && self
                .arrangement
                .limit
                .is_some_and(|limit| self.count >= limit)
    }
}

impl Listing for Lines<'_> {
    fn needs_whole_requests(&self) -> bool {
        self.filter.needs_records()
    }

    fn needed_messages(&self) -> usize {
        self.filter.needed_messages()
    }

    fn add(&mut self, record: &Record<'_>) -> Result<()> {
        let row = Row::of(record);
        if self.is_full()
            || !self
                .filter
                .sift_row(&row, Some(record), &mut self.undecided)
        {
            return self.sink.check();
        }
        let offset = self.sink.written();
        json::serialize_into(&mut self.sink, &row);
        self.sink.push_bytes(b"\n");
        self.count += 1;
        if self.arrangement.is_reordered() {
            let length = (self.sink.written() - offset) as u32;
            let rank = Sort::rank(self.arrangement.sort, &row);
            self.spooled.push((rank, Spooled { offset, length }));
        }
        self.sink.check()
    }

    /// At the entry where the second half begins, appends its lines in place of reading on. If it
    /// failed or covered nothing, this reader goes on by itself.
    fn listed_elsewhere(&mut self, ordinal: u64, offset: u64) -> Result<Option<Skip>> {
        let Some(second_half) = self.second_half.filter(|half| half.offset == offset) else {
            return Ok(None);
        };
        let Some(written) = self.world.collect(second_half.work)? else {
            return Ok(None);
        };
        let covered = self.append(written, ordinal)?;
        Ok((covered.records > 0).then_some(covered))
    }
}
