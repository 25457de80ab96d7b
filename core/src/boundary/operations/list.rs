//! `list`: the headline of each record. Unless they are sorted, they are written as the file is read.

use afterwire_analysis::filter::Filter;
use afterwire_analysis::passes;
use afterwire_base::json::{self, Leap};
use afterwire_base::limits;
use afterwire_base::prelude::*;

use afterwire_base::world::{self, Destination, File, GIVEN, Handle, Push, Sink, Window, World};
use afterwire_capture::formats;
use afterwire_capture::redaction::{Gate, Record};
use afterwire_capture::rows::Row;
use afterwire_capture::skim::{self, Listing};
use serde::{Deserialize, Serialize};

use crate::boundary::views::{Rank, Sort};

/// A smaller file is read before a second reader has started.
const SHARED_BYTES: u64 = 4 << 20;

/// How each line begins.
const ORDINAL: &[u8] = b"{\"ordinal\":";

/// The arguments of `list`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct List {
    /// A capture or an Evidence file.
    pub capture_path: String,
    /// Only the records that this admits.
    #[serde(default)]
    pub filter: String,
    /// What to put them in order by.
    #[serde(default)]
    pub sort: Option<Sort>,
    /// The other way round.
    #[serde(default)]
    pub reverse: bool,
    /// The most to give.
    #[serde(default)]
    pub limit: Option<u64>,
}

/// The part of a listing that is [delegated](World::delegate): that of a HAR's entries from one on.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ListRest {
    filter: String,
    offset: u64,
}

impl List {
    pub(super) fn run(&self, world: &dyn World) -> Result<Vec<String>> {
        let (filter, gate) = (
            Filter::parse("filter", &self.filter)?,
            Gate::excluding(world),
        );
        let mut lines = Lines::new(world, self, &filter)?;
        let input = afterwire_capture::source::open_file(world, &self.capture_path)?;
        let content = formats::identify(world, input.1, None, &limits::check_capture)?;
        let warnings = match content.bare_har() {
            Some(file) => self.skim(world, file, &mut lines),
            None => passes::open_filtered(world, input, content, gate, &filter, &mut |own| {
                lines.add(own)
            })
            .map(|source| source.warnings()),
        };
        // The lines before a fault show where it is. Sorted, they would pass for the whole.
        let written = if warnings.is_ok() || !lines.is_sorted {
            lines.finish(world)
        } else {
            Ok(())
        };
        Ok(warnings
            .and_then(|own| written.map(|()| own))?
            .into_iter()
            .chain(filter.warning())
            .collect())
    }

    fn skim(&self, world: &dyn World, file: File, lines: &mut Lines<'_>) -> Result<Vec<String>> {
        let is_divisible =
            !lines.is_sorted && self.limit.is_none() && !lines.filter.reads_ordinals();
        let middle = (is_divisible && file.bytes >= SHARED_BYTES)
            .then(|| skim::middle(world, file))
            .transpose()?;
        lines.helper = middle.flatten().and_then(|offset| {
            let request = super::Request::ListRest(ListRest {
                filter: self.filter.clone(),
                offset,
            });
            let work = world.delegate(file.handle, &json::serialize(&request))?;
            Some(Helper { offset, work })
        });
        skim::all(world, file, lines)
    }
}

impl ListRest {
    /// Writes the lines, and after the last of them how far it got.
    pub(super) fn run(&self, world: &dyn World) -> Result<Vec<String>> {
        let filter = Filter::parse("filter", &self.filter)?;
        let list = List::default();
        let mut lines = Lines::new(world, &list, &filter)?;
        let leap = skim::rest(world, world.open(GIVEN)?, self.offset, &mut lines);
        json::serialize_into(&mut lines.sink, &leap);
        lines.finish(world).map(|()| Vec::new())
    }
}

/// A second reader, which lists the entries from the one at `offset` on.
#[derive(Clone, Copy)]
struct Helper {
    offset: u64,
    work: Handle,
}

struct Lines<'l> {
    world: &'l dyn World,
    helper: Option<Helper>,
    list: &'l List,
    filter: &'l Filter,
    is_sorted: bool,
    /// Lines that must wait for the last go to a spool, so that only their ranks take memory.
    sink: Sink<'l>,
    ranked: Vec<(Option<Rank>, (u64, u32))>,
    count: u64,
}

impl<'l> Lines<'l> {
    fn new(world: &'l dyn World, list: &'l List, filter: &'l Filter) -> Result<Self> {
        let is_sorted = list.sort.is_some() || list.reverse;
        let sink = Sink::new(
            world,
            if is_sorted {
                Destination::Spool
            } else {
                Destination::Output
            },
        )?;
        Ok(Self {
            world,
            helper: None,
            list,
            filter,
            is_sorted,
            sink,
            ranked: Vec::new(),
            count: 0,
        })
    }

    /// Adds what a [`ListRest`] wrote, with its ordinals counted from `first`.
    fn append(&mut self, written: File, first: u64) -> Result<Leap> {
        let (mut window, mut offset, mut wanted) = (Window::new(self.world, written), 0, 1);
        loop {
            let rest = window.from(offset, wanted)?;
            match memchr::memchr(b'\n', rest) {
                Some(end) => {
                    let line = rest.get(ORDINAL.len()..=end).unwrap_or_default();
                    let (digits, line) =
                        line.split_at(line.iter().take_while(|own| own.is_ascii_digit()).count());
                    let ordinal = digits
                        .iter()
                        .fold(0, |own, digit| own * 10 + u64::from(digit - b'0'));
                    self.sink.push_bytes(ORDINAL);
                    self.sink
                        .push_bytes(itoa::Buffer::new().format(first + ordinal).as_bytes());
                    self.sink.push_bytes(line);
                    self.sink.check()?;
                    (offset, wanted) = (offset + end as u64 + 1, 1);
                }
                None if offset + (rest.len() as u64) < written.bytes => wanted = 2 * rest.len() + 1,
                None => return serde_json::from_slice(rest).map_err(|_| world::misunderstood()),
            }
        }
    }

    fn finish(mut self, world: &dyn World) -> Result<()> {
        let spool = self.sink.finish()?;
        if !self.is_sorted {
            return Ok(());
        }
        Sort::arrange(&mut self.ranked, self.list.reverse);
        let mut output = Sink::new(world, Destination::Output)?;
        for ((_, (start, length)), _) in self
            .ranked
            .into_iter()
            .zip(0..self.list.limit.unwrap_or(u64::MAX))
        {
            output.push_bytes(&world.read(spool.handle, start, length)?);
            output.check()?;
        }
        output.finish().map(drop)
    }
}

impl Listing for Lines<'_> {
    fn needs_whole_requests(&self) -> bool {
        self.filter.needs_records()
    }

    fn add(&mut self, record: &Record<'_>) -> Result<()> {
        let (row, start) = (Row::of(record), self.sink.written());
        let has_room = self.is_sorted || self.list.limit.is_none_or(|limit| self.count < limit);
        if has_room && self.filter.admits_row(&row, Some(record)) {
            json::serialize_into(&mut self.sink, &row);
            self.sink.push_bytes(b"\n");
            self.count += 1;
            let place = (start, (self.sink.written() - start) as u32);
            self.ranked.extend(
                self.is_sorted
                    .then(|| (Sort::rank(self.list.sort, &row), place)),
            );
        }
        self.sink.check()
    }

    fn take_over(&mut self, ordinal: u64, offset: u64) -> Result<Option<Leap>> {
        let Some(helper) = self.helper.filter(|helper| helper.offset == offset) else {
            return Ok(None);
        };
        let Some(written) = self.world.collect(helper.work)? else {
            return Ok(None);
        };
        let leap = self.append(written, ordinal)?;
        Ok((leap.records > 0).then_some(leap))
    }
}
