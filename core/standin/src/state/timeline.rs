//! Puts calls in order, tells writes from reads, and finds the reads that came before any write.

use alloc::rc::Rc;

use afterwire_api::{Rules, words};
use afterwire_base::prelude::*;
use jiff::Timestamp;

use super::data::call::{Ask, Call, Purpose, Segment, Tool, ancestors, location};
use super::data::text::{is_among, mentions};
use super::data::value::{Json, Map, Name, Object, Set};
use super::recording::Recorder;

/// A `POST` with one of these segments asks, and changes nothing.
const QUERIES: &str = "search query list find fuzzy count stats filter lookup autocomplete";

const SESSIONS: &str =
    "login logout signin signout auth authenticate oauth oauth2 session token refresh";

/// The root under which every write is heard.
pub const ANYWHERE: &str = "*";

pub struct Timeline {
    pub rules: Rules,
    pub origin: Name,
    pub tools: Vec<Tool>,
    pub calls: Vec<Call>,
    /// Whether the calls are in the order of their start times, and not of their records.
    pub is_timed: bool,
    /// The places of the calls that may have changed the state.
    pub writes: Vec<usize>,
    /// The same, by each root that they are heard under.
    heard: Map<Name, Vec<usize>>,
    /// When the last call that has a time ended, in microseconds since 1970.
    last_end: Option<i64>,
    /// By first segment.
    bases: Map<Name, Base>,
    /// The last words that paths of different depths share, which may then be to the same things.
    shared_nouns: Set<Name>,
}

/// The literal segments that all tools with one first segment start with, such as `/api`.
#[derive(Default)]
struct Base {
    length: usize,
    /// The literals that tools have next, such as `books` and `notes`.
    next_literals: Set<Name>,
    /// Whether some tool has a parameter there, as `/api/{id}` has.
    has_next_parameter: bool,
}

impl Base {
    fn new(templates: &[&[Segment]]) -> Self {
        let literals = templates[0]
            .iter()
            .take_while(|segment| segment.literal().is_some());
        let is_shared = |&(index, segment): &(usize, &Segment)| {
            templates
                .iter()
                .all(|other| other.get(index) == Some(segment))
        };
        let length = literals.enumerate().take_while(is_shared).count();
        let next_segments = templates.iter().filter_map(|template| template.get(length));
        Self {
            length,
            next_literals: next_segments
                .clone()
                .filter_map(Segment::literal)
                .cloned()
                .collect(),
            has_next_parameter: next_segments
                .clone()
                .any(|segment| segment.literal().is_none()),
        }
    }

    /// How many of a path's segments are its root: the base, any versions, and one more unless that is an identity.
    fn root_length(&self, segments: &[Name]) -> usize {
        let rest = segments.get(self.length..).unwrap_or_default();
        let versions = rest
            .iter()
            .take_while(|segment| words::is_version(segment))
            .count();
        let is_identity = self.has_next_parameter
            && rest
                .first()
                .is_some_and(|next| !self.next_literals.contains(next));
        segments
            .len()
            .min(self.length + versions + usize::from(!is_identity))
    }
}

impl Timeline {
    pub fn of(recorder: Recorder) -> Self {
        let Recorder {
            rules,
            is_in_order,
            origin,
            mut tools,
            mut calls,
            ..
        } = recorder;
        let has_times = calls.iter().all(|call| call.started.is_some());
        let timed_calls = calls.iter().filter(|call| call.started.is_some());
        let last_end = timed_calls.map(|call| call.span.1).max();
        let is_timed = has_times && !is_in_order;
        calls.sort_by_cached_key(|call| (call.started.filter(|_| is_timed), call.ordinal));
        for (place, call) in calls.iter_mut().enumerate() {
            call.span = if has_times {
                call.span
            } else {
                (place as i64, place as i64)
            };
            call.purpose = purpose(&call.ask, call.reply.status, rules);
            call.tool
                .iter()
                .for_each(|&tool| tools[tool].calls.push(place));
        }
        mark_queries(&tools, &mut calls);
        if rules == Rules::Extended {
            super::variants::split(&mut tools, &mut calls);
        }
        let (bases, shared_nouns) = (bases(&tools), shared_nouns(&tools));
        let writes = (0..calls.len())
            .filter(|&place| calls[place].purpose == Purpose::Write)
            .collect();
        let mut timeline = Self {
            rules,
            origin,
            tools,
            calls,
            is_timed,
            writes,
            heard: Map::default(),
            last_end,
            bases,
            shared_nouns,
        };
        for &place in &timeline.writes {
            let call = &timeline.calls[place];
            for root in if call.is_aimless {
                vec!["=/".into()]
            } else {
                timeline.told(&call.ask, call.tool)
            } {
                timeline.heard.entry(root).or_default().push(place);
            }
        }
        timeline
    }

    pub fn calls_of(&self, tool: usize) -> impl DoubleEndedIterator<Item = (usize, &Call)> + Clone {
        self.tools[tool]
            .calls
            .iter()
            .map(|&place| (place, &self.calls[place]))
    }

    /// The roots under which a write is heard. Two calls are related if the root of one starts with the other's:
    /// `=` marks a write at a root, `>` one below it, and `#` one to a kind of thing.
    pub fn told(&self, write: &Ask, tool: Option<usize>) -> Vec<Name> {
        let root = self.root(&write.segments, write.segments.len());
        let marks = core::iter::once('=').chain(core::iter::repeat('>'));
        let roots = ancestors(&root)
            .zip(marks)
            .map(|(root, mark)| format!("{mark}{root}").into());
        roots
            .chain(self.noun(tool))
            .chain([ANYWHERE.into()])
            .collect()
    }

    /// The roots whose writes may change what a request reads.
    pub fn heeded(&self, read: &Ask, tool: Option<usize>) -> Vec<Name> {
        let is_item = tool
            .and_then(|tool| self.tools[tool].segments.last())
            .is_some_and(Segment::is_open);
        let root = self.root(&read.segments, read.segments.len() - usize::from(is_item));
        let above = ancestors(&root)
            .chain(["/"])
            .map(|root| format!("={root}").into());
        above
            .chain([format!(">{root}").into()])
            .chain(self.noun(tool))
            .collect()
    }

    /// Says how many writes have an unknown target, if any do.
    pub fn aimless_writes(&self) -> Option<String> {
        let count = self
            .writes
            .iter()
            .filter(|&&at| self.calls[at].is_aimless)
            .count();
        (count > 0)
            .then(|| format!("Writes whose URL is redacted end the state of every type: {count}."))
    }

    /// The writes that are heard under `root`.
    pub fn writes_under(&self, root: &str) -> &[usize] {
        self.heard.get(root).map_or(&[], Vec::as_slice)
    }

    /// Whether a read finished before the first write under its root.
    pub fn is_initial(&self, place: usize) -> bool {
        let read = &self.calls[place];
        let roots = self.heeded(&read.ask, read.tool);
        let first = roots
            .iter()
            .filter_map(|root| self.writes_under(root).first())
            .min();
        first.is_none_or(|&write| self.precedes(place, write))
    }

    /// Whether one call had finished when the other began.
    pub fn precedes(&self, own: usize, other: usize) -> bool {
        own < other && self.calls[own].span.1 <= self.calls[other].span.0
    }

    /// The earliest write between two places, under any root.
    pub fn write_between(&self, after: usize, before: usize) -> Option<usize> {
        self.writes
            .get(self.writes.partition_point(|&own| own <= after))
            .copied()
            .filter(|&own| own < before)
    }

    /// The reads that began after a write had ended, and before the next one.
    pub fn reads_after(&self, write: usize) -> impl Iterator<Item = (usize, &Call)> {
        let next = self
            .write_between(write, usize::MAX)
            .unwrap_or(self.calls.len());
        let later = (write + 1..next).filter(move |&own| self.precedes(write, own));
        later
            .map(|own| (own, &self.calls[own]))
            .filter(|(_, call)| call.purpose == Purpose::Read)
    }

    /// Whether a call ran beside a write, so that it may have seen the state before or after it.
    pub fn overlaps_write(&self, place: usize) -> bool {
        let (earlier, later) = self
            .writes
            .split_at(self.writes.partition_point(|&own| own < place));
        earlier
            .last()
            .is_some_and(|&own| !self.precedes(own, place))
            || later.first().is_some_and(|&own| !self.precedes(place, own))
    }

    /// Whether a tool's request may change the state.
    pub fn is_write(&self, tool: usize) -> bool {
        let may_write = |call: &Call| {
            call.purpose == Purpose::Write
                || (call.purpose == Purpose::Idle
                    && purpose(&call.ask, 0, self.rules) == Purpose::Write)
        };
        self.calls_of(tool).any(|(_, call)| may_write(call))
    }

    /// The end of the last timed record, to the next second.
    pub fn write_clock(&self) -> Option<Timestamp> {
        let last_end = self.last_end?;
        Timestamp::from_second(last_end.div_euclid(1_000_000) + 1).ok()
    }

    /// The extended rules go by the first `depth` segments, so that a write leaves more reads initial.
    fn root(&self, segments: &[Name], depth: usize) -> String {
        if self.rules == Rules::Extended {
            return location(&segments[..depth]);
        }
        let base = segments.first().and_then(|first| self.bases.get(first));
        let length = base.unwrap_or(&Base::default()).root_length(segments);
        location(&segments[..length])
    }

    fn noun(&self, tool: Option<usize>) -> Option<Name> {
        let (_, noun) = noun(&self.tools[tool?].segments)?;
        (self.rules == Rules::Extended && self.shared_nouns.contains(noun))
            .then(|| format!("#{noun}").into())
    }
}

/// What a request is for, by its own looks. `status` is 0 where there is no answer.
pub fn purpose(ask: &Ask, status: u16, rules: Rules) -> Purpose {
    let is_query = || {
        ask.segments
            .iter()
            .any(|own| is_among(&own.trim_start_matches('_').to_lowercase(), QUERIES))
    };
    let is_graphql_query = || {
        let text = ask
            .body
            .json()
            .and_then(|body| body.get("query")?.str())
            .unwrap_or_default()
            .trim_start();
        text.ends_with(['}', '\n']) && (text.starts_with('{') || text.starts_with("query"))
    };
    let is_session = || {
        rules == Rules::Extended
            && ask
                .segments
                .last()
                .is_some_and(|last| mentions(last, SESSIONS))
    };
    match &*ask.method {
        "GET" => Purpose::Read,
        "POST"
            if (is_query() && (status != 201 || rules == Rules::Standard))
                || is_graphql_query() =>
        {
            Purpose::Query
        }
        "POST" | "DELETE" if is_session() => Purpose::Session,
        "POST" | "PUT" | "PATCH" | "DELETE" if status == 0 || (200..400).contains(&status) => {
            Purpose::Write
        }
        _ => Purpose::Idle,
    }
}

/// A `POST` only reads if all that it ever answers with is a list of things just as a `GET` had shown them.
fn mark_queries(tools: &[Tool], calls: &mut [Call]) {
    fn listed(answer: &Json) -> impl Iterator<Item = &Rc<Object>> {
        let lists = core::iter::once(answer)
            .chain(answer.members().map(|(_, own)| own))
            .filter_map(Json::list);
        lists.flatten().filter_map(Json::object)
    }
    let (mut shown, mut only_reads) = (Set::default(), vec![None; tools.len()]);
    for (tool, call) in calls.iter().filter_map(|call| call.tool.zip(Some(call))) {
        let mut objects = call
            .answer()
            .into_iter()
            .flat_map(listed)
            .map(Rc::as_ptr)
            .peekable();
        match call.purpose {
            Purpose::Read => shown.extend(objects),
            Purpose::Write => {
                // An entity may hold a list of others, and a write's answer may list all that is left.
                let is_listing = &*call.ask.method == "POST"
                    && call.reply.status == 200
                    && !call.answer().is_some_and(super::types::is_entity)
                    && tools[tool]
                        .segments
                        .iter()
                        .all(|own| own.literal().is_some())
                    && objects.peek().is_some();
                let reads = is_listing && objects.all(|object| shown.contains(&object));
                only_reads[tool] = Some(reads && only_reads[tool] != Some(false));
            }
            _ => {}
        }
    }
    let reading = calls
        .iter_mut()
        .filter(|call| call.tool.is_some_and(|tool| only_reads[tool] == Some(true)));
    reading.for_each(|call| call.purpose = Purpose::Query);
}

fn bases(tools: &[Tool]) -> Map<Name, Base> {
    let mut groups = Map::<Name, Vec<&[Segment]>>::default();
    for tool in tools {
        if let Some(first) = tool.segments.first().and_then(Segment::literal) {
            groups
                .entry(first.clone())
                .or_default()
                .push(&tool.segments);
        }
    }
    groups
        .iter()
        .map(|(first, group)| (first.clone(), Base::new(group)))
        .collect()
}

/// The last literal of a template, and its index.
pub fn noun(template: &[Segment]) -> Option<(usize, &Name)> {
    template
        .iter()
        .enumerate()
        .rev()
        .find_map(|(at, own)| Some((at, own.literal()?)))
}

fn shared_nouns(tools: &[Tool]) -> Set<Name> {
    let mut depths = Map::default();
    let nouns = tools.iter().filter_map(|tool| noun(&tool.segments));
    nouns
        .filter(|&(at, noun)| *depths.entry(noun).or_insert(at) != at)
        .map(|(_, noun)| noun.clone())
        .collect()
}
