//! The calls of one origin in order, and how its reads and writes lie to each other.

pub mod purpose;
mod recorder;
mod roots;

use afterwire_api::value::{Map, Name};
use afterwire_base::prelude::*;
use jiff::Timestamp;
pub use recorder::Recorder;
use roots::Roots;

use super::data::call::{Call, Position, Purpose};
use super::data::tool::{Tool, ToolId};

pub struct Timeline {
    pub origin: Name,
    pub tools: Vec<Tool>,
    pub calls: Vec<Call>,
    pub roots: Roots,
    /// Whether the calls are in the order of their start times, and not of their records.
    pub is_timed: bool,
    /// The end of the last call that has a time, to the next second. Served writes are stamped from there on.
    pub write_clock: Option<Timestamp>,
    calls_by_tool: Vec<Vec<Position>>,
    /// The calls that may have changed the state.
    writes: Vec<Position>,
    /// The same, by each marked root that they affect.
    writes_by_root: Map<Name, Vec<Position>>,
}

impl Timeline {
    pub fn new(recorder: Recorder) -> Self {
        let Recorder {
            origin,
            tools,
            is_scenario,
            mut calls,
            ..
        } = recorder;
        let write_clock = write_clock(&calls);
        let has_times = calls.iter().all(|call| call.started.is_some());
        let is_timed = has_times && !is_scenario;
        calls.sort_by_cached_key(|call| (call.started.filter(|_| is_timed), call.ordinal));
        for (position, call) in calls.iter_mut().enumerate() {
            call.position = position;
            if !has_times {
                call.span = position as i64..position as i64;
            }
        }
        purpose::assign(&tools, &mut calls);

        let roots = Roots::new(&tools);
        let mut calls_by_tool = vec![Vec::new(); tools.len()];
        let mut writes = Vec::new();
        let mut writes_by_root = Map::<Name, Vec<Position>>::default();
        for call in &calls {
            if let Some(tool) = call.tool {
                calls_by_tool[tool].push(call.position);
            }
            if call.purpose == Purpose::Write {
                writes.push(call.position);
                for root in roots.affected_by(call) {
                    writes_by_root.entry(root).or_default().push(call.position);
                }
            }
        }
        Self {
            origin,
            tools,
            calls,
            roots,
            is_timed,
            write_clock,
            calls_by_tool,
            writes,
            writes_by_root,
        }
    }

    pub fn calls_of(&self, tool: ToolId) -> impl Iterator<Item = &Call> + Clone {
        self.calls_by_tool[tool]
            .iter()
            .map(|&position| &self.calls[position])
    }

    /// The calls that may have changed the state.
    pub fn writes(&self) -> impl Iterator<Item = &Call> {
        self.writes.iter().map(|&position| &self.calls[position])
    }

    /// The tools whose requests may change the state, even if all their calls failed.
    pub fn write_tools(&self) -> impl Iterator<Item = ToolId> {
        let may_write =
            |call: &Call| call.purpose != Purpose::Query && purpose::may_write(&call.request);
        (0..self.tools.len()).filter(move |&tool| self.calls_of(tool).any(may_write))
    }

    /// The writes that bear on a read by its root, from the position `since` up to the read. One may come twice.
    pub fn related_writes(&self, since: Position, read: &Call) -> impl Iterator<Item = Position> {
        self.writes_bearing_on(read).flat_map(move |writes| {
            let start = writes.partition_point(|&write| write < since);
            let end = writes.partition_point(|&write| write < read.position);
            writes[start..end].iter().copied()
        })
    }

    /// Whether a read finished before the first write that bears on it.
    pub fn is_initial(&self, read: &Call) -> bool {
        let first_write = self.writes_bearing_on(read).filter_map(<[_]>::first).min();
        first_write.is_none_or(|&write| read.precedes(&self.calls[write]))
    }

    /// The writes under each root that a read depends on.
    fn writes_bearing_on(&self, read: &Call) -> impl Iterator<Item = &[Position]> {
        let roots = self.roots.depended_on_by(&read.request);
        roots
            .into_iter()
            .filter_map(|root| self.writes_by_root.get(&root))
            .map(Vec::as_slice)
    }

    /// The earliest write between two positions, under any root.
    pub fn write_between(&self, after: Position, before: Position) -> Option<Position> {
        let next = self.writes.partition_point(|&write| write <= after);
        self.writes
            .get(next)
            .copied()
            .filter(|&write| write < before)
    }

    /// The reads that began after a write had ended, and before the next one.
    pub fn reads_after<'t>(&'t self, write: &'t Call) -> impl Iterator<Item = &'t Call> {
        let end = self.calls.len();
        let next_write = self.write_between(write.position, end).unwrap_or(end);
        let later = &self.calls[write.position + 1..next_write];
        later
            .iter()
            .filter(|call| call.purpose == Purpose::Read && write.precedes(call))
    }

    /// Whether a read ran beside a write, so that it may have seen the state before or after it.
    pub fn overlaps_write(&self, read: &Call) -> bool {
        let next = self.writes.partition_point(|&write| write < read.position);
        let (earlier, later) = self.writes.split_at(next);
        let began_early = earlier
            .last()
            .is_some_and(|&write| !self.calls[write].precedes(read));
        let ended_late = later
            .first()
            .is_some_and(|&write| !read.precedes(&self.calls[write]));
        began_early || ended_late
    }

    /// The limitation that says how many writes have an unknown target, if any do.
    pub fn redacted_writes_limitation(&self) -> Option<String> {
        let count = self
            .writes()
            .filter(|write| write.has_unknown_target)
            .count();
        (count > 0)
            .then(|| format!("Writes whose URL is redacted end the state of every type: {count}."))
    }
}

fn write_clock(calls: &[Call]) -> Option<Timestamp> {
    let timed = calls.iter().filter(|call| call.started.is_some());
    let last_end = timed.map(|call| call.span.end).max()?;
    Timestamp::from_second(last_end.div_euclid(1_000_000) + 1).ok()
}
