//! Which writes may change what a read shows, by their paths.
//!
//! A path's root is the API's base, any versions, and one more segment: `/api/v1/books/7/notes` has the root
//! `/api/v1/books`. A write bears on a read if the root of one starts with that of the other. So that this is a
//! look-up, each has a few marked roots, and the two are related if they share one:
//!
//! | Marked root | Is affected by a write | Is depended on by a read |
//! | --- | --- | --- |
//! | `=/api/books` | whose root it is | whose root is that or below it |
//! | `>/api` | whose root is below it | whose root it is |

use afterwire_api::value::{Map, Name, Set};
use afterwire_api::words::is_version;
use afterwire_base::prelude::*;

use crate::state::data::call::{Call, Request};
use crate::state::data::location::{self, ancestors};
use crate::state::data::tool::{Segment, Tool};

/// The marked root that every read depends on.
const EVERYWHERE: &str = "=/";

pub struct Roots {
    /// By first segment.
    bases: Map<Name, Base>,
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

impl Roots {
    pub fn new(tools: &[Tool]) -> Self {
        let mut groups = Map::<Name, Vec<&[Segment]>>::default();
        for tool in tools {
            if let Some(Segment::Literal(first)) = tool.segments.first() {
                groups
                    .entry(first.clone())
                    .or_default()
                    .push(&tool.segments);
            }
        }
        let bases = groups
            .into_iter()
            .map(|(first, templates)| (first, Base::new(&templates)));
        Self {
            bases: bases.collect(),
        }
    }

    /// The marked roots that a write to this path affects.
    pub fn affected_at(&self, segments: &[Name]) -> Vec<Name> {
        let root = self.root(segments);
        let mut roots = vec![format!("={root}").into()];
        roots.extend(
            ancestors(&root)
                .skip(1)
                .map(|above| format!(">{above}").into()),
        );
        roots
    }

    /// The same for a recorded write, which may have gone anywhere.
    pub fn affected_by(&self, write: &Call) -> Vec<Name> {
        if write.has_unknown_target {
            return vec![EVERYWHERE.into()];
        }
        self.affected_at(&write.request.segments)
    }

    /// The marked roots that a read depends on.
    pub fn depended_on_by(&self, read: &Request) -> Vec<Name> {
        let root = self.root(&read.segments);
        let mut roots: Vec<Name> = ancestors(&root)
            .map(|ancestor| format!("={ancestor}").into())
            .collect();
        roots.push(EVERYWHERE.into());
        roots.push(format!(">{root}").into());
        roots
    }

    fn root(&self, segments: &[Name]) -> String {
        let base = segments.first().and_then(|first| self.bases.get(first));
        let length = base.unwrap_or(&Base::default()).root_length(segments);
        location::from_segments(&segments[..length])
    }
}

impl Base {
    fn new(templates: &[&[Segment]]) -> Self {
        let is_shared = |&(index, segment): &(usize, &Segment)| {
            segment.as_literal().is_some()
                && templates
                    .iter()
                    .all(|template| template.get(index) == Some(segment))
        };
        let length = templates[0]
            .iter()
            .enumerate()
            .take_while(is_shared)
            .count();
        let mut base = Self {
            length,
            ..Self::default()
        };
        for next in templates.iter().filter_map(|template| template.get(length)) {
            match next {
                Segment::Literal(text) => base.next_literals.extend([text.clone()]),
                Segment::Parameter { .. } => base.has_next_parameter = true,
            }
        }
        base
    }

    /// How many of a path's segments are its root. An identity straight after the base is no part of it.
    fn root_length(&self, segments: &[Name]) -> usize {
        let rest = segments.get(self.length..).unwrap_or_default();
        let versions = rest
            .iter()
            .take_while(|segment| is_version(segment))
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
