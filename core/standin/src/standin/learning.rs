//! Learns as much of an application's state as fits into its budget.
//!
//! If all of it does not, the endpoints whose bodies are largest go without state, and are only
//! replayed. Their calls stay in the timeline, so a write to one still makes recordings stale.

use afterwire_base::prelude::*;
use afterwire_base::wording;
use afterwire_capture::source::Source;

use super::catalog;
use super::shelf::Shelf;
use crate::state::data::call::{Refusal, Tool, ToolId};
use crate::state::data::value::{Name, Set};
use crate::state::{Coverage, Model, Recorder};

/// How many bytes of bodies are learned from, in one attempt after another. As values they take
/// about eight times as much, but that depends on their form and on how much they repeat.
const ALLOWANCES: [u64; 4] = [u64::MAX, 8 << 20, REPLAY_ALLOWANCE, 0];

/// The allowance of a stand-in that only replays. Bodies still show it which posts only read.
const REPLAY_ALLOWANCE: u64 = 1 << 20;

/// What a call counts for, besides its bodies.
const CALL_BYTES: u64 = 64;

/// How many endpoints a warning names.
const NAMED_ENDPOINTS: usize = 50;

const REMEDY: &str = "For more state, serve a part of the capture, which \
    `afterwire export CAPTURE FILTER -o part.har` writes.";

/// A model, and what it lacks.
pub(super) struct Learned {
    pub model: Model,
    pub unlearned: Unlearned,
    /// Says which endpoints have no state, and why. `None` if none was left out for its size.
    pub warning: Option<String>,
}

/// The names of the tools whose bodies were left out.
pub(super) struct Unlearned(Set<Name>);

impl Unlearned {
    /// The refusal for a request to `tool`, if it is one of these.
    pub fn refusal(&self, tool: &Tool) -> Option<Refusal> {
        let message =
            "this endpoint has no state, since the capture is too large to learn all of it";
        let is_unlearned = self.0.contains(&tool.name);
        is_unlearned.then(|| Refusal::new("recorded-only", message))
    }

    /// The model's coverage, with the true reason for these tools. To the model their bodies are just unusable.
    pub fn coverage(&self, model: &Model) -> Coverage {
        const REASON: &str = "too-large";

        let mut coverage = model.coverage();
        for write in &mut coverage.writes.withheld {
            if self.0.contains(write.tool.as_str()) {
                write.reason = REASON.to_owned();
                write.hint = REMEDY.to_owned();
            }
        }
        let read_names = model
            .reads
            .keys()
            .map(|&tool| &model.timeline.tools[tool].name);
        let reads: Set<_> = read_names.filter(|&name| self.0.contains(name)).collect();
        let reasons = &mut coverage.reads.recorded_reasons;
        if let Some(unusable) = reasons.get_mut(&wording::name(&Model::UNREAD)) {
            *unusable -= reads.len();
        }
        reasons.insert(REASON.to_owned(), reads.len());
        reasons.retain(|_, count| *count > 0);
        coverage
    }
}

/// Reads the source's bodies into a model. `recorder` has its tools, and `shelf` its recordings.
pub(super) fn learn(
    source: &mut Source<'_>,
    recorder: &Recorder,
    shelf: &Shelf,
    replay_only: bool,
) -> Result<Learned> {
    let weights = weigh_tools(recorder, shelf);
    let most = if catalog::is_surely_too_large(&recorder.tools) {
        0
    } else if replay_only {
        REPLAY_ALLOWANCE
    } else {
        u64::MAX
    };
    let allowances = ALLOWANCES.into_iter().filter(|&bytes| bytes <= most);
    let mut attempts = Vec::from_iter(allowances.map(|bytes| tools_past(bytes, &weights)));
    attempts.dedup();

    let mut first_failure: Option<Error> = None;
    for skipped in &attempts {
        match learn_without(skipped, source, recorder) {
            Ok(mut model) => {
                let names = skipped
                    .iter()
                    .map(|&tool| recorder.tools[tool].name.clone());
                let unlearned = Unlearned(names.collect());
                model.give_up_on(&unlearned.0);
                let warning = first_failure.map(|error| warning(&error, skipped, &recorder.tools));
                return Ok(Learned {
                    model,
                    unlearned,
                    warning,
                });
            }
            Err(error) if error.code == Code::ResourceConstraint => {
                first_failure.get_or_insert(error);
            }
            Err(error) => return Err(error),
        }
    }
    Err(first_failure.expect("an allowance of 0 is always tried"))
}

/// Each tool with the bytes that its calls count for, the lightest first.
fn weigh_tools(recorder: &Recorder, shelf: &Shelf) -> Vec<(ToolId, u64)> {
    let mut weights = Vec::from_iter((0..recorder.tools.len()).map(|tool| (tool, CALL_BYTES)));
    for recording in shelf.recordings.values() {
        if let Some(tool) = recorder.tool_of(recording.ordinal) {
            let (_, bytes) = &mut weights[tool];
            *bytes += CALL_BYTES + recording.learnable_bytes();
        }
    }
    weights.sort_by_key(|&(_, bytes)| bytes);
    weights
}

/// The tools that are left over once the lightest have used up `allowance`, the heaviest first.
fn tools_past(allowance: u64, weights: &[(ToolId, u64)]) -> Set<ToolId> {
    let mut total = 0;
    let fitting = weights.iter().take_while(|(_, bytes)| {
        total += bytes;
        total <= allowance
    });
    let left_over = &weights[fitting.count()..];
    left_over.iter().rev().map(|&(tool, _)| tool).collect()
}

fn learn_without(
    skipped: &Set<ToolId>,
    source: &mut Source<'_>,
    recorder: &Recorder,
) -> Result<Model> {
    let mut recorder = recorder.skipping(skipped.clone());
    source.each(&mut |record| recorder.add(record))?;
    Model::of(recorder)
}

fn warning(cause: &Error, skipped: &Set<ToolId>, tools: &[Tool]) -> String {
    let endpoint = |&tool: &ToolId| format!("{} {}", tools[tool].method, tools[tool].path_template);
    // The operations of a GraphQL endpoint are tools with one path.
    let endpoints: Set<String> = skipped.iter().map(endpoint).collect();
    let unnamed = endpoints.len().saturating_sub(NAMED_ENDPOINTS);
    let mut named = Vec::from_iter(endpoints.into_iter().take(NAMED_ENDPOINTS));
    if unnamed > 0 {
        named.push(format!("and {unnamed} more"));
    }
    format!(
        "The endpoints with the largest bodies have no state and are only replayed, since {}: {}. {REMEDY}",
        cause.message,
        named.join(", ")
    )
}
