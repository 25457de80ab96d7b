//! Takes a difference between the simulated store and a recording, and notes which writes may have caused it.

use super::SimulationInput;
use super::findings::Backdated;
use super::simulator::{PlayedWrite, Simulator};
use crate::prelude::*;
use crate::schema::Observation;
use crate::store::KindId;
use crate::values::clock::Stamp;
use crate::visit::StepId;
use crate::writes::Writes;
use crate::writes::effects::{ReferenceId, Touch, UnexplainedChange};

impl Simulator<'_> {
    /// Blames the writes since a kind was last listed for an entity that came or went.
    pub fn blame_membership(&mut self, kind: KindId, step: StepId) {
        let SimulationInput { visit, schema, .. } = self.input;
        let lists_kind = |other: &StepId| {
            let subject = schema.subjects.get(&visit.steps[*other].operation);
            subject.is_some_and(|subject| subject.kind == kind && subject.is_list)
        };
        let is_write = self.played.last().is_some_and(|played| played.step == step);
        let since = if is_write {
            step
        } else {
            (0..step).rfind(lists_kind).unwrap_or(0)
        };
        let change = UnexplainedChange {
            kind,
            field: Path::default(),
            through: None,
        };
        for played in self.played.iter().filter(|played| played.step >= since) {
            self.findings
                .unsettled
                .insert((played.operation, change.clone()));
        }
    }

    /// Blames the writes since a field was last seen for its being `seen` and not `expected`.
    ///
    /// The likeliest cause is the latest write to the entity, or to one that refers to it. Failing that, it may be any.
    pub fn blame_field(
        &mut self,
        observation: &Observation,
        field: &Path,
        expected: Option<&Json>,
        seen: Option<&Json>,
    ) {
        let SimulationInput {
            visit,
            schema,
            census,
            writes,
            initial,
            ..
        } = self.input;
        let kind = observation.kind;
        let key = &observation.key;
        let shows_field = |earlier: &&Observation| {
            earlier.step < observation.step && schema.views[earlier.view].shape.has(field)
        };
        let last_seen = census
            .of(kind, key)
            .rfind(shows_field)
            .map(|earlier| earlier.step);
        let suspects: Vec<&PlayedWrite> = self
            .played
            .iter()
            .filter(|played| Some(played.step) > last_seen)
            .collect();
        let direct = suspects
            .iter()
            .rfind(|played| played.written.contains(&(kind, key.clone())));

        // This is the first look at the field, so the initial value was taken from here, and is what is wrong.
        if last_seen.is_none()
            && direct.is_none()
            && let Some(entity) = initial.get(kind, key)
        {
            self.findings.backdated.push(Backdated {
                kind,
                key: key.clone(),
                field: field.clone(),
                value: backdate(entity.get(field), expected, seen),
            });
            return;
        }

        let direct_step = direct.map(|direct| direct.step);
        let indirect: Vec<(&PlayedWrite, ReferenceId)> = suspects
            .iter()
            .filter(|played| Some(played.step) > direct_step)
            .filter_map(|&played| Some((played, played.reference_to(kind, key, writes)?)))
            .collect();
        let change = |through| UnexplainedChange {
            kind,
            field: field.clone(),
            through,
        };
        let findings = &mut self.findings;

        if let Some(&(latest, reference)) = indirect.last() {
            // A value that is the time of that write is a rule: a new comment sets its post's `updated_at`.
            let time = visit.steps[latest.step].time;
            if let Some(stamp) = seen.and_then(|seen| Stamp::learn(&[(seen, time)])) {
                findings.touches.push(Touch {
                    reference,
                    field: field.clone(),
                    stamp,
                    operations: Set::from_iter([latest.operation]),
                });
            } else {
                for (played, reference) in indirect {
                    findings
                        .unsettled
                        .insert((played.operation, change(Some(reference))));
                }
            }
        } else if let Some(direct) = direct {
            findings.doubted.insert((direct.operation, field.clone()));
        } else {
            let blames = suspects
                .iter()
                .map(|played| (played.operation, change(None)));
            let has_known_cause = blames
                .clone()
                .any(|blame| findings.unsettled.contains(&blame));
            if !has_known_cause {
                findings.unsettled.extend(blames);
            }
        }
    }
}

impl PlayedWrite {
    /// The reference by which an entity that it wrote refers to the given one.
    fn reference_to(&self, kind: KindId, key: &Name, writes: &Writes) -> Option<ReferenceId> {
        let references = &writes.effects.references;
        self.related
            .iter()
            .find(|(reference, target)| references[*reference].to == kind && target == key)
            .map(|&(reference, _)| reference)
    }
}

/// The true initial value of a number, where the rules made `expected` of `assumed` and the recording has `seen`.
///
/// A count that is first seen as 5, after a write that adds 1, began as 4.
fn backdate(assumed: Option<&Json>, expected: Option<&Json>, seen: Option<&Json>) -> Option<Json> {
    let assumed = assumed?.as_i64()?;
    let expected = expected?.as_i64()?;
    let seen = seen?.as_i64()?;
    Some(seen.checked_sub(expected.checked_sub(assumed)?)?.into())
}
