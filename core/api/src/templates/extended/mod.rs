//! The extended rules: a segment is a parameter when a body, its spelling or its siblings say so.
//!
//! Calls go in and routes come out. Paths are walked as one tree, from the root, whatever their
//! methods. At each place the segments that are identities join into one branch, so what one call
//! proves holds for every call that passes there.

mod behaviour;
mod keys;
mod proof;
mod sibling;

use alloc::collections::BTreeMap;
use alloc::rc::Rc;

use afterwire_base::prelude::*;
use keys::EntitySets;
use proof::Place;
use sibling::{Cursor, Proof, Siblings};

use crate::calls::{Call, Calls};
use crate::clues::{IssuedIdentities, OWNER};
use crate::path::{KeyedSegment, MAX_SEGMENTS, segments, split_suffix};
use crate::routes::{Named, Part, Route};

/// The routes of `calls`, which are some of `all_calls`.
pub(crate) fn routes<'c>(calls: Vec<&'c Call>, all_calls: &'c Calls) -> Vec<Route<'c>> {
    let mut walk = Walk {
        issued: &all_calls.issued,
        splits_entity_sets: all_calls.splits_entity_sets,
        template: Vec::new(),
        routes: Vec::new(),
    };
    walk.visit(calls.into_iter().map(Cursor::at_root).collect());
    walk.routes
}

/// A depth-first walk over the tree of paths.
struct Walk<'c> {
    issued: &'c IssuedIdentities,
    splits_entity_sets: bool,
    /// The template from the root down to the current place.
    template: Vec<Part<'c>>,
    /// The routes that are complete.
    routes: Vec<Route<'c>>,
}

impl<'c> Walk<'c> {
    /// Takes the calls that have come to the current place, and all the branches below it.
    fn visit(&mut self, cursors: Vec<Cursor<'c>>) {
        let mut siblings = Siblings::new();
        let mut entity_sets = EntitySets::default();
        let mut ended = Vec::new();
        for cursor in cursors {
            match cursor.step() {
                Some((segment, advanced)) if self.template.len() < MAX_SEGMENTS => {
                    if self.splits_entity_sets
                        && let Some(keyed) = KeyedSegment::parse(segment)
                    {
                        entity_sets.add(keyed, advanced);
                        continue;
                    }
                    let (stem, suffix) = split_suffix(segment);
                    siblings.entry(stem).or_default().add(suffix, advanced);
                }
                _ => ended.push(cursor),
            }
        }
        self.complete_routes(ended);
        for (part, cursors) in entity_sets.into_branches() {
            self.visit_under(part, cursors);
        }

        let place = Place::new(&self.template, self.issued);
        place.prove_identities(&mut siblings);
        behaviour::infer_identities(&mut siblings, self.template.last());
        // `book.byId,shelf.byId` may look generated, but it is all that tells two routes apart.
        for sibling in siblings
            .values_mut()
            .filter(|sibling| sibling.is_procedure())
        {
            sibling.proof = None;
        }
        let parameter = name_parameter(&siblings, &place.kind);
        self.branch(siblings, parameter);
    }

    /// Makes routes of calls that end here, or that are too long to be followed further.
    fn complete_routes(&mut self, cursors: Vec<Cursor<'c>>) {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for Cursor { call, rest } in cursors {
            let key = (
                &*call.facts.method,
                call.facts.clues.operation.as_deref(),
                rest,
            );
            groups.entry(key).or_default().push(call);
        }
        for ((_, _, rest), calls) in groups {
            let mut parts = self.template.clone();
            if let Some(rest) = rest {
                parts.extend(rest.split('/').map(Part::from_segment));
            }
            self.routes.push(Route { parts, calls });
        }
    }

    /// Visits one branch for all the identities that have the same suffix, and one for each
    /// literal.
    fn branch(&mut self, siblings: Siblings<'c>, parameter: Option<Parameter>) {
        let index = self.template.len();
        let mut identities_by_suffix = BTreeMap::<_, Vec<_>>::new();
        let mut literals = BTreeMap::<_, Vec<_>>::new();
        for sibling in siblings.into_values() {
            for passage in sibling.passages {
                let cursor = passage.cursor;
                if sibling.proof.is_some() {
                    let branch = identities_by_suffix.entry(passage.suffix).or_default();
                    branch.push(cursor);
                } else {
                    let segment = segments(&cursor.call.path).nth(index).unwrap_or_default();
                    literals.entry(segment).or_default().push(cursor);
                }
            }
        }

        if let Some(Parameter { name, rule }) = parameter {
            for (suffix, cursors) in identities_by_suffix {
                let name = name.clone();
                let part = Part::Named(Rc::new(Named {
                    name,
                    rule,
                    prefix: "",
                    suffix,
                }));
                self.visit_under(part, cursors);
            }
        }
        for (segment, cursors) in literals {
            self.visit_under(Part::Literal(segment), cursors);
        }
    }

    fn visit_under(&mut self, part: Part<'c>, cursors: Vec<Cursor<'c>>) {
        self.template.push(part);
        self.visit(cursors);
        self.template.pop();
    }
}

/// The one parameter that all the identities at a place become.
struct Parameter {
    name: String,
    rule: &'static str,
}

/// Names the parameter after its `kind` of thing, and the field that most of its values were seen
/// in: `issue_number`. `None` if no sibling is an identity.
fn name_parameter(siblings: &Siblings<'_>, kind: &str) -> Option<Parameter> {
    let mut votes = BTreeMap::<Proof<'_>, usize>::new();
    for proof in siblings.values().filter_map(|sibling| sibling.proof) {
        *votes.entry(proof).or_default() += 1;
    }
    // A proof that knows a field beats any that does not. Then the most votes win, and then `id`.
    let (winner, _) = votes
        .into_iter()
        .max_by_key(|&(proof, count)| (proof.field.is_some(), count, proof.field == Some("id")))?;

    // Of a `full_name`, only the name stands in this segment.
    let field = winner.field.unwrap_or("id").trim_start_matches("full_");
    let needs_no_kind = field == OWNER || field.contains('_') || field.starts_with(kind);
    let name = if needs_no_kind {
        field.to_owned()
    } else {
        format!("{kind}_{field}")
    };
    Some(Parameter {
        name,
        rule: winner.rule,
    })
}
