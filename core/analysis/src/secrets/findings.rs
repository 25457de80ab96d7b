//! What was found, grouped so that a thousand calls with one cookie are one line.

use alloc::collections::{BTreeMap, BTreeSet};

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_capture::exchange::Side;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ledger::Id;
use super::{Basis, Kind};
use crate::search::{Encoding, Place};

/// The secrets of a capture.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Findings {
    /// The gravest kinds first.
    pub items: Vec<Finding>,
    /// How many different values there are. A credential that Evidence has excluded is not counted.
    pub values: usize,
}

/// Secrets of one kind in one sort of place.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// What they are.
    pub kind: Kind,
    /// Why that is believed.
    pub basis: Basis,
    /// Who sent them. A producer's own notes have no side.
    pub side: Option<Side>,
    /// In which part.
    pub place: Place,
    /// Under which name.
    pub name: Option<String>,
    /// Inside which layers, outermost first.
    pub encodings: Vec<Encoding>,
    /// Where the first is in its record.
    pub pointer: String,
    /// How many different values there are.
    pub values: usize,
    /// How many records have one.
    pub records: u64,
    /// The first of those records. The file's own members around the records are in none.
    pub record_ordinals: Vec<u64>,
}

/// Keyed by a finding that has no pointer and no counts yet.
#[derive(Default)]
pub(super) struct Tally(BTreeMap<Finding, Group>);

#[derive(Default)]
struct Group {
    pointer: String,
    ids: BTreeSet<Id>,
    records: u64,
    latest: Option<u64>,
    ordinals: Vec<u64>,
}

impl Tally {
    pub fn add(
        &mut self,
        mut key: Finding,
        id: Option<Id>,
        ordinal: Option<u64>,
        pointer: impl FnOnce() -> String,
    ) {
        // Names can be data, and so without end.
        if self.0.len() >= limits::FINDINGS && !self.0.contains_key(&key) {
            key.name = None;
        }
        let group = self.0.entry(key).or_insert_with(|| Group {
            pointer: pointer(),
            ..Group::default()
        });
        group.ids.extend(id);
        if ordinal.is_some() && core::mem::replace(&mut group.latest, ordinal) != ordinal {
            group.records += 1;
            group
                .ordinals
                .extend(ordinal.filter(|_| group.ordinals.len() < limits::CITED_RECORDS));
        }
    }

    /// `clean` takes secrets out of names and pointers.
    pub fn finish(self, mut clean: impl FnMut(String) -> String) -> Findings {
        let values = self
            .0
            .values()
            .flat_map(|group| &group.ids)
            .collect::<BTreeSet<_>>()
            .len();
        let items = self.0.into_iter().map(
            |(
                key,
                Group {
                    pointer,
                    ids,
                    records,
                    ordinals,
                    ..
                },
            )| Finding {
                name: key.name.map(&mut clean),
                pointer: clean(pointer),
                values: ids.len(),
                records,
                record_ordinals: ordinals,
                ..key
            },
        );
        Findings {
            items: items.collect(),
            values,
        }
    }
}
