//! Routes: calls of one method and origin whose paths fit one template.

use alloc::collections::{BTreeMap, BTreeSet};

use afterwire_base::prelude::*;

use super::calls::Call;
use super::path::segments;
use super::words::Format;

#[derive(Clone)]
pub(super) enum Part<'c> {
    Literal(&'c str),
    Format(Format),
    Named(alloc::rc::Rc<Named<'c>>),
}

/// A parameter that a rule found and named.
pub(super) struct Named<'c> {
    pub name: String,
    pub rule: &'static str,
    /// What follows the value in its segment, such as `.json`.
    pub suffix: &'c str,
}

/// A [`Part`] as routes are compared by: a parameter's name does not count.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key<'c> {
    Literal(&'c str),
    Format(Format),
    Named(&'c str),
}

impl<'c> Part<'c> {
    /// A segment by the four formats alone.
    pub fn of(segment: &'c str) -> Self {
        Format::of(segment).map_or(Self::Literal(segment), Self::Format)
    }

    pub fn named(name: impl Into<String>, rule: &'static str) -> Self {
        Self::Named(
            Named {
                name: name.into(),
                rule,
                suffix: "",
            }
            .into(),
        )
    }

    pub fn key(&self) -> Key<'c> {
        match self {
            Self::Literal(text) => Key::Literal(text),
            Self::Format(format) => Key::Format(*format),
            Self::Named(named) => Key::Named(named.suffix),
        }
    }

    pub fn literal(&self) -> Option<&'c str> {
        if let Self::Literal(text) = self {
            Some(text)
        } else {
            None
        }
    }
}

pub(super) struct Route<'c> {
    pub parts: Vec<Part<'c>>,
    /// At least one, in the order of their records.
    pub calls: Vec<&'c Call>,
}

impl<'c> Route<'c> {
    /// The route of a call by the four formats alone.
    pub fn of(call: &'c Call) -> Self {
        Self {
            parts: segments(&call.path).map(Part::of).collect(),
            calls: vec![call],
        }
    }

    pub fn method(&self) -> &'c str {
        &self.calls[0].method
    }

    pub fn origin(&self) -> &'c str {
        &self.calls[0].origin
    }

    pub fn keys(&self) -> Vec<Key<'c>> {
        self.parts.iter().map(Part::key).collect()
    }

    pub fn is_templated(&self) -> bool {
        self.parts.iter().any(|part| part.literal().is_none())
    }

    /// The template, given a name for each part that is a parameter.
    pub fn template_with(&self, mut name: impl FnMut(usize, &Named<'c>) -> String) -> String {
        let parts = self
            .parts
            .iter()
            .enumerate()
            .map(|(index, part)| match part {
                Part::Literal(text) => format!("/{text}"),
                Part::Format(format) => format!("/{{{}}}", format.names().0),
                Part::Named(named) => format!("/{{{}}}{}", name(index, named), named.suffix),
            });
        parts.collect()
    }

    pub fn template(&self) -> String {
        self.template_with(|_, named| named.name.clone())
    }

    /// For each part that is a parameter, its index and the values that it had.
    pub fn observed(&self) -> BTreeMap<usize, BTreeSet<&'c str>> {
        let mut observed = BTreeMap::<_, BTreeSet<_>>::new();
        for call in &self.calls {
            for (index, (segment, part)) in segments(&call.path).zip(&self.parts).enumerate() {
                let suffix = if let Part::Named(named) = part {
                    named.suffix
                } else {
                    ""
                };
                if part.literal().is_none() {
                    observed
                        .entry(index)
                        .or_default()
                        .insert(segment.strip_suffix(suffix).unwrap_or(segment));
                }
            }
        }
        observed
    }

    pub fn ordinals(&self) -> Vec<u64> {
        self.calls.iter().map(|call| call.ordinal).collect()
    }

    pub fn statuses(&self) -> BTreeSet<u64> {
        self.calls.iter().filter_map(|call| call.status).collect()
    }

    pub fn content_types(&self) -> BTreeSet<&'c str> {
        self.calls
            .iter()
            .filter_map(|call| call.content_type.as_deref())
            .collect()
    }
}

/// Joins routes that have become equal, and sorts them by origin, template and method.
pub(super) fn merge<'c>(routes: impl IntoIterator<Item = Route<'c>>) -> Vec<Route<'c>> {
    let mut merged = BTreeMap::<_, Route<'c>>::new();
    for route in routes {
        let key = (
            route.keys(),
            route.origin(),
            route.method(),
            route.calls[0].clues.operation.as_deref(),
        );
        let kept = merged.entry(key).or_insert(Route {
            parts: route.parts.clone(),
            calls: Vec::new(),
        });
        for (own, other) in kept.parts.iter_mut().zip(route.parts) {
            // A rule that found the parameter counts for more than one that only shared it.
            if matches!(own, Part::Named(named) if named.rule == super::templates::SHARED) {
                *own = other;
            }
        }
        kept.calls.extend(route.calls);
    }
    let mut routes: Vec<_> = merged.into_values().collect();
    // All calls are in one slice, in the order of their records.
    routes.iter_mut().for_each(|route| {
        route
            .calls
            .sort_unstable_by_key(|&call| core::ptr::from_ref(call))
    });
    routes.sort_by_cached_key(|route| (route.origin(), route.template(), route.method()));
    routes
}
