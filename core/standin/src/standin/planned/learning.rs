//! Learns as much of an application's state as fits into its budget.
//!
//! If all of it does not, the endpoints whose bodies are largest go without state, and are only
//! replayed. Their calls stay in the timeline, so a write to one still makes recordings stale.

use afterwire_api::value::Set;
use afterwire_base::prelude::*;
use afterwire_base::{limits, wording};
use afterwire_capture::source::Source;

use super::catalog;
use crate::standin::recordings::Recordings;
use crate::standin::refusal::Refusal;
use crate::state::data::tool::{Tool, ToolId};
use crate::state::reads::{ReadPlan, ReplayReason};
use crate::state::writes::Withheld;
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

/// The tools whose bodies were left out.
pub(super) struct Unlearned(Set<ToolId>);

impl Unlearned {
    /// The refusal for a request to `tool`, if it is one of these.
    pub fn refusal(&self, tool: ToolId) -> Option<Refusal> {
        let message =
            "this endpoint has no state, since the capture is too large to learn all of it";
        let is_unlearned = self.0.contains(&tool);
        is_unlearned.then(|| Refusal::new("recorded-only", message))
    }

    /// Takes the plans away from these tools.
    fn drop_plans(&self, model: &mut Model) {
        for tool in &self.0 {
            if let Some(plan) = model.reads.get_mut(tool) {
                *plan = ReadPlan::Recorded {
                    reason: ReplayReason::BodyUnusable,
                };
            }
            if let Some(plan) = model.writes.get_mut(tool) {
                plan.withheld = Some(Withheld::BodyUnusable);
            }
        }
    }

    /// The model's coverage, with the true reason for these tools. To the model their bodies are just unusable.
    pub fn coverage(&self, model: &Model) -> Coverage {
        const REASON: &str = "too-large";

        let mut coverage = model.coverage();
        let names = Set::from_iter(self.0.iter().map(|&tool| &**model.tool_name(tool)));
        for write in &mut coverage.writes.withheld {
            if names.contains(write.tool.as_str()) {
                write.reason = REASON.to_owned();
                write.hint = REMEDY.to_owned();
            }
        }
        let read_count = self
            .0
            .iter()
            .filter(|&tool| model.reads.contains_key(tool))
            .count();
        let reasons = &mut coverage.reads.recorded_reasons;
        if let Some(unusable) = reasons.get_mut(&wording::name(&ReplayReason::BodyUnusable)) {
            *unusable -= read_count;
        }
        reasons.insert(REASON.to_owned(), read_count);
        reasons.retain(|_, count| *count > 0);
        coverage
    }
}

/// Reads the source's bodies into a model. `recorder` has its tools, and `recordings` its recordings.
pub(super) fn learn(
    source: &mut Source<'_>,
    recorder: &Recorder,
    recordings: &Recordings,
    replay_only: bool,
) -> Result<Learned> {
    let weights = weigh_tools(recorder, recordings);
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
                let unlearned = Unlearned(skipped.clone());
                unlearned.drop_plans(&mut model);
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
fn weigh_tools(recorder: &Recorder, recordings: &Recordings) -> Vec<(ToolId, u64)> {
    let mut weights = Vec::from_iter((0..recorder.tools.len()).map(|tool| (tool, CALL_BYTES)));
    for recording in recordings.by_ordinal.values() {
        if let Some(tool) = recorder.tool_of(recording.ordinal) {
            let (_, bytes) = &mut weights[tool];
            *bytes += CALL_BYTES + recording.learnable_bytes(limits::STATE_BODY_BYTES);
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
    Model::learn(recorder)
}

fn warning(cause: &Error, skipped: &Set<ToolId>, tools: &[Tool]) -> String {
    let endpoint = |&tool: &ToolId| format!("{} {}", tools[tool].method, tools[tool].path_template);
    let mut named = Vec::from_iter(skipped.iter().take(NAMED_ENDPOINTS).map(endpoint));
    let unnamed = skipped.len() - named.len();
    if unnamed > 0 {
        named.push(format!("and {unnamed} more"));
    }
    format!(
        "The endpoints with the largest bodies have no state and are only replayed, since {}: {}. {REMEDY}",
        cause.message,
        named.join(", ")
    )
}
