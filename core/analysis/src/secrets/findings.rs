//! The report of what was found.
//!
//! Each occurrence of a secret goes into a [`Tally`], and [`Findings`] come out, grouped so that a thousand calls with
//! one cookie are one line. A secret is known here only by its id, never by its value.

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
    /// The findings, with the gravest kinds first.
    pub items: Vec<Finding>,
    /// How many different values there are. A credential that Evidence has excluded is not counted.
    pub values: usize,
}

/// Secrets of one kind in one sort of place.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// What kind of secret they are.
    pub kind: Kind,
    /// Why they are taken for secrets.
    pub basis: Basis,
    /// Whether they are in requests or in responses. A producer's own notes have no side.
    pub side: Option<Side>,
    /// The part of the exchange that they are in.
    pub place: Place,
    /// The header, cookie, parameter or member that they are the values of.
    pub name: Option<String>,
    /// The encodings that they are inside, outermost first.
    pub encodings: Vec<Encoding>,
    /// Where the first is in its record, as a JSON Pointer.
    pub pointer: String,
    /// How many different values there are.
    pub values: usize,
    /// How many records have one.
    pub records: u64,
    /// The ordinals of the first few of those records. The file's own members around the records are in none.
    pub record_ordinals: Vec<u64>,
}

/// What the occurrences in one [`Finding`] have in common. Findings are sorted by these fields, in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct GroupKey {
    pub kind: Kind,
    pub basis: Basis,
    pub side: Option<Side>,
    pub place: Place,
    pub name: Option<String>,
    pub encodings: Vec<Encoding>,
}

/// The occurrences so far that have one [`GroupKey`].
#[derive(Default)]
struct Group {
    first_pointer: String,
    secrets: BTreeSet<Id>,
    records: Records,
}

/// The records that have something.
#[derive(Default)]
pub(super) struct Records {
    pub total: u64,
    pub cited_ordinals: Vec<u64>,
    /// Records come one after another, so this is enough to count each once.
    latest_ordinal: Option<u64>,
}

impl Records {
    /// Counts the record with that ordinal, unless it has just been counted. A text outside the records has none.
    pub fn count(&mut self, ordinal: Option<u64>) {
        if ordinal.is_none() || self.latest_ordinal == ordinal {
            return;
        }
        self.latest_ordinal = ordinal;
        self.total += 1;
        if self.cited_ordinals.len() < limits::CITED_RECORDS {
            self.cited_ordinals.extend(ordinal);
        }
    }
}

/// Counts the occurrences of secrets by group.
#[derive(Default)]
pub(super) struct Tally {
    groups: BTreeMap<GroupKey, Group>,
}

impl Tally {
    /// Counts one occurrence.
    ///
    /// It has no `id` if the gate has excluded its value, and no `ordinal` if it is outside the records. `pointer` is
    /// called only for the first of a group.
    pub fn add(
        &mut self,
        mut key: GroupKey,
        id: Option<Id>,
        ordinal: Option<u64>,
        pointer: impl FnOnce() -> String,
    ) {
        // Names come from the capture, so there may be any number of them. Past the limit, new ones share a group.
        if self.groups.len() >= limits::FINDINGS && !self.groups.contains_key(&key) {
            key.name = None;
        }
        let group = self.groups.entry(key).or_insert_with(|| Group {
            first_pointer: pointer(),
            ..Group::default()
        });
        if let Some(id) = id {
            group.secrets.insert(id);
        }
        group.records.count(ordinal);
    }

    /// One finding for each group. Names and pointers can have secrets in them too, which `redact` must take out.
    pub fn finish(self, mut redact: impl FnMut(&str) -> String) -> Findings {
        let values = self.secret_count();
        let mut items = Vec::with_capacity(self.groups.len());
        for (key, group) in self.groups {
            items.push(Finding {
                kind: key.kind,
                basis: key.basis,
                side: key.side,
                place: key.place,
                name: key.name.as_deref().map(&mut redact),
                encodings: key.encodings,
                pointer: redact(&group.first_pointer),
                values: group.secrets.len(),
                records: group.records.total,
                record_ordinals: group.records.cited_ordinals,
            });
        }
        Findings { items, values }
    }

    /// How many different secrets all the groups have together.
    fn secret_count(&self) -> usize {
        let groups = self.groups.values();
        let secrets: BTreeSet<&Id> = groups.flat_map(|group| &group.secrets).collect();
        secrets.len()
    }
}
