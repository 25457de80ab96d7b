//! Reads two sources for their differences: each once to index it, and then pair by pair.

use alloc::collections::BTreeSet;

use afterwire_base::prelude::*;
use afterwire_base::tree::Arena;
use afterwire_capture::redaction::facts::FirstUses;
use afterwire_capture::redaction::{Gate, Record};
use afterwire_capture::source::Source;

use super::changes::{self, Rules};
use super::comparison::Comparison;
use super::credentials::UsualValues;
use super::index::Index;
use super::pairing::{self, Pair};
use super::shown::Presenter;
use super::snapshot::Snapshot;
use super::variation::{Variation, VaryingPlaces};
use super::{Diff, DiffOptions};

const NO_FACTS: &str =
    "Evidence has no cookie attributes or facts about tokens, so those were not compared.";

/// One of the two runs.
struct Run<'r, 'w> {
    source: &'r mut Source<'w>,
    /// `None` unless both runs have the facts about their credentials.
    first_uses: Option<FirstUses>,
    usual_values: UsualValues,
}

/// What differs between two runs. `admits` chooses the calls, and is told which run a record is of.
pub(crate) fn diff(
    first: &mut Source<'_>,
    second: &mut Source<'_>,
    admits: &mut dyn FnMut(usize, &Record<'_>) -> bool,
    options: DiffOptions<'_>,
) -> Result<Diff> {
    let has_facts = first.is_capture() && second.is_capture();
    let mut caveats = [unread_parts(first, "first"), unread_parts(second, "second")].concat();
    caveats.extend((!has_facts).then(|| NO_FACTS.to_owned()));
    let world = first.world;
    let mut runs = (Run::new(first, has_facts), Run::new(second, has_facts));
    let mut indexes = [
        runs.0.index(&mut |record| admits(0, record))?,
        runs.1.index(&mut |record| admits(1, record))?,
    ];
    // A credential is held against its usual value only if both runs have one.
    [runs.0.usual_values, runs.1.usual_values] = indexes
        .each_ref()
        .map(|index| index.credentials.usual_values());
    runs.0
        .usual_values
        .retain(|key, _| runs.1.usual_values.contains_key(key));
    runs.1
        .usual_values
        .retain(|key, _| runs.0.usual_values.contains_key(key));

    let presenter = Presenter::default();
    let places = [
        runs.0.varying_places(&indexes[0], &presenter)?,
        runs.1.varying_places(&indexes[1], &presenter)?,
    ];
    let keep_bodies = indexes.each_ref().map(|index| index.has_response_bodies);
    let (pairs, hosts) = pairing::pair(
        indexes
            .each_mut()
            .map(|index| core::mem::take(&mut index.origins)),
    );
    let mut variation = Variation::new(indexes, places, &hosts);

    let mut comparison = Comparison::new(hosts, caveats);
    let mut arena = Arena::new();
    for pair in pairs {
        arena.reset();
        match pair {
            Pair::OnlyFirst(ordinal) => {
                comparison.add_missing(runs.0.snapshot(ordinal, &arena)?.call)?
            }
            Pair::OnlySecond(ordinal) => {
                comparison.add_new(runs.1.snapshot(ordinal, &arena)?.call)?
            }
            Pair::Both(first_ordinal, second_ordinal) => {
                let mut first = runs.0.snapshot(first_ordinal, &arena)?;
                first.spool_large_bodies(world)?;
                let second = runs.1.snapshot(second_ordinal, &arena)?;
                first.take_back(world)?;

                variation.learn_issued_ids([&first, &second]);
                let rules = Rules {
                    options,
                    variation: &variation,
                    presenter: &presenter,
                    keep_bodies,
                };
                let changes = changes::between([&first, &second], rules);
                comparison.add_pair([first.call, second.call], changes, options.shows_all)?;
            }
        }
    }
    Ok(comparison.finish())
}

/// A sentence for each part of a file that could not be read. `name` is `first` or `second`.
fn unread_parts(source: &Source<'_>, name: &str) -> Vec<String> {
    let warnings = source
        .warnings()
        .into_iter()
        .filter(|_| !source.is_scenario());
    let sentence = |warning| {
        format!(
            "The {name} capture could not be read whole, so calls may only seem to be missing or new. {warning}"
        )
    };
    warnings.map(sentence).collect()
}

impl<'r, 'w> Run<'r, 'w> {
    fn new(source: &'r mut Source<'w>, has_facts: bool) -> Self {
        Self {
            source,
            first_uses: has_facts.then(FirstUses::default),
            usual_values: UsualValues::new(),
        }
    }

    fn index(&mut self, admits: &mut dyn FnMut(&Record<'_>) -> bool) -> Result<Index> {
        self.source.check_decodable()?;
        let mut index = Index::new();
        let gate = gate(self.source, self.first_uses.as_ref());
        self.source.each_through(gate, &mut |record| {
            if admits(record) {
                return index.add(record);
            }
            index.skip(record);
            Ok(())
        })?;
        Ok(index)
    }

    fn snapshot<'a>(&mut self, ordinal: u64, arena: &'a Arena) -> Result<Snapshot<'a>> {
        let mut snapshot = None;
        let gate = gate(self.source, self.first_uses.as_ref());
        self.source.read_through(gate, ordinal, &mut |record| {
            snapshot = Some(Snapshot::from_record(record, &self.usual_values, arena));
            Ok(())
        })?;
        Ok(snapshot.expect("a record that is read is visited"))
    }

    /// Compares the run's repeated requests with each other.
    fn varying_places(&mut self, index: &Index, presenter: &Presenter) -> Result<VaryingPlaces> {
        let rules = Rules {
            options: DiffOptions::default(),
            variation: &Variation::default(),
            presenter,
            keep_bodies: [false; 2],
        };
        let mut by_resource = VaryingPlaces::new();
        for (resource, repeats) in &index.repeats {
            let mut places = BTreeSet::new();
            for &[earlier, later] in repeats {
                let arena = &Arena::new();
                let calls = [self.snapshot(earlier, arena)?, self.snapshot(later, arena)?];
                places.extend(changes::between(calls.each_ref(), rules).places_with_other_numbers);
            }
            by_resource.insert(resource.clone(), places);
        }
        Ok(by_resource)
    }
}

fn gate<'g, 'w: 'g>(source: &Source<'w>, first_uses: Option<&'g FirstUses>) -> Gate<'g> {
    let gate = Gate::excluding(source.world);
    if first_uses.is_some() {
        gate.with_facts(first_uses)
    } else {
        gate
    }
}
