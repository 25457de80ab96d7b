//! Finds the siblings that are identities on their own evidence: by their spelling, or because a
//! response had them in a member such as `id` or `slug`.

use alloc::rc::Rc;

use super::sibling::{Proof, Sibling, Siblings};
use crate::clues::{IssuedIdentities, OWNER};
use crate::routes::Part;
use crate::words::{self, Format};

/// The length of the longest version that is a number or a date: `2024-01-31`.
const LONGEST_VERSION: usize = 10;

/// One place in the tree of paths, and what the segments before it say.
pub(super) struct Place<'c> {
    /// The index of the segment that stands here.
    index: usize,
    /// What the nearest noun before it names: `book` under `/books`. Empty at the API's root.
    pub kind: Rc<str>,
    /// Whether it comes straight after `api`.
    follows_api: bool,
    /// Whether it comes straight after a parameter, other than an owner.
    follows_identity: bool,
    issued: &'c IssuedIdentities,
}

impl<'c> Place<'c> {
    /// The place that comes after `template`.
    pub fn new(template: &[Part<'c>], issued: &'c IssuedIdentities) -> Self {
        let mut literals = template.iter().filter_map(Part::literal);
        let noun = literals.rfind(|word| words::names_a_kind(word));
        let previous = template.last();
        Self {
            index: template.len(),
            kind: noun.map(words::kind_named_by).unwrap_or_default().into(),
            follows_api: matches!(previous, Some(Part::Literal("api"))),
            follows_identity: matches!(previous, Some(Part::Named(named)) if named.name != OWNER),
            issued,
        }
    }

    /// Gives a proof to each sibling that has one.
    pub fn prove_identities(&self, siblings: &mut Siblings<'c>) {
        let sibling_count = siblings.len();
        for (stem, sibling) in siblings {
            let held_field = self.held_field(sibling);
            if held_field.is_some() || !self.is_api_version(stem, sibling, sibling_count) {
                sibling.proof = self.proof(stem, held_field);
            }
        }
    }

    /// The field in which one of the sibling's own responses has this segment.
    fn held_field(&self, sibling: &Sibling<'c>) -> Option<&'c str> {
        let held_segment = sibling
            .cursors()
            .flat_map(|cursor| &cursor.call.facts.clues.held_segments)
            .find(|segment| segment.index == self.index)?;
        Some(&held_segment.field)
    }

    /// Whether a number or a date is the API's version, as in `/1/…`, `/api/2/…` or
    /// `/api/2024-01/…`.
    fn is_api_version(&self, stem: &str, sibling: &Sibling<'c>, sibling_count: usize) -> bool {
        let is_where_versions_stand = self.kind.is_empty() || self.follows_api;
        let is_spelled_like_one = (1..=LONGEST_VERSION).contains(&stem.len())
            && stem
                .bytes()
                .all(|byte| byte.is_ascii_digit() || byte == b'-');
        // A longer number that has siblings is more likely an id.
        let is_alone_or_one_digit = sibling_count == 1 || stem.len() == 1;
        is_where_versions_stand
            && is_spelled_like_one
            && is_alone_or_one_digit
            // No path ends with its version.
            && sibling.cursors().all(|cursor| cursor.rest.is_some())
    }

    /// The first rule by which `stem` is an identity. `held_field` is where its own response has
    /// it.
    fn proof(&self, stem: &str, held_field: Option<&'c str>) -> Option<Proof<'c>> {
        let proof = |rule, field| Some(Proof { rule, field });

        if let Some(format) = Format::detect(stem) {
            // A hash or a date says what it is. A number or a UUID is just an id.
            let format_field = match format {
                Format::Hex | Format::IsoDate => Some(format.parameter_name()),
                Format::Numeric | Format::Uuid => None,
            };
            return proof(format.rule(), held_field.or(format_field));
        }
        if words::looks_generated(stem) {
            return proof("generated-token", held_field);
        }
        if !words::may_vary(stem) {
            return None;
        }

        let is_at_root = self.kind.is_empty();
        match held_field {
            // At the root, a response's `name` or `path` is as likely that of the route itself.
            Some("name" | "path") if is_at_root => None,
            Some(field) => proof("held-identity", Some(field)),
            // In `/books/7/reviews` the book is identified already, so `reviews` is no second book.
            None if is_at_root || self.follows_identity => None,
            None => proof(
                "issued-identity",
                Some(self.issued.field(&self.kind, stem)?),
            ),
        }
    }
}
