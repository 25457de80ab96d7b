//! Routes: calls of one method and origin whose paths fit one template, such as `/books/{numeric}`.
//!
//! Each call starts as a route of its own. Rules turn literal parts into parameters, and [`merge`]
//! joins the routes that have become equal.
//!
//! Invariant: each call of a route has one segment for each of the route's parts.

use alloc::collections::btree_map::Entry;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::rc::Rc;

use afterwire_base::prelude::*;

use crate::calls::Call;
use crate::path::segments;
use crate::words::Format;

/// The rule of a parameter that a route did not show itself, but borrowed from another route.
pub(crate) const BORROWED_RULE: &str = "prefix-variance";

/// One segment of a template.
#[derive(Clone)]
pub(crate) enum Part<'c> {
    /// The same text in every call.
    Literal(&'c str),
    /// A parameter that is known by its format, such as a number.
    Format(Format),
    /// A parameter that a rule found and named.
    Named(Rc<Named<'c>>),
}

/// A parameter that a rule found and named.
pub(crate) struct Named<'c> {
    pub name: String,
    pub rule: &'static str,
    /// What precedes the value in its segment, such as `Books(`.
    pub prefix: &'c str,
    /// What follows the value in its segment, such as `.json`.
    pub suffix: &'c str,
}

impl Named<'_> {
    fn value_in<'s>(&self, segment: &'s str) -> &'s str {
        let rest = segment.strip_prefix(self.prefix).unwrap_or(segment);
        rest.strip_suffix(self.suffix).unwrap_or(rest)
    }
}

/// What counts of a [`Part`] when routes are compared. A parameter's name and rule do not.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PartKey<'c> {
    Literal(&'c str),
    Format(Format),
    Named { prefix: &'c str, suffix: &'c str },
}

impl<'c> Part<'c> {
    /// A parameter if the segment is a number, a UUID, a hash or a date, and otherwise a literal.
    pub fn from_segment(segment: &'c str) -> Self {
        match Format::detect(segment) {
            Some(format) => Self::Format(format),
            None => Self::Literal(segment),
        }
    }

    /// A parameter that takes up its whole segment.
    pub fn named(name: impl Into<String>, rule: &'static str) -> Self {
        Self::Named(Rc::new(Named {
            name: name.into(),
            rule,
            prefix: "",
            suffix: "",
        }))
    }

    fn key(&self) -> PartKey<'c> {
        match self {
            Self::Literal(text) => PartKey::Literal(text),
            Self::Format(format) => PartKey::Format(*format),
            Self::Named(named) => PartKey::Named {
                prefix: named.prefix,
                suffix: named.suffix,
            },
        }
    }

    /// The text, unless this is a parameter.
    pub fn literal(&self) -> Option<&'c str> {
        match self {
            Self::Literal(text) => Some(text),
            Self::Format(_) | Self::Named(_) => None,
        }
    }

    pub fn is_parameter(&self) -> bool {
        self.literal().is_none()
    }

    fn is_borrowed(&self) -> bool {
        matches!(self, Self::Named(named) if named.rule == BORROWED_RULE)
    }
}

/// A template, and the calls that fit it.
pub(crate) struct Route<'c> {
    pub parts: Vec<Part<'c>>,
    /// At least one, in the order of their records.
    pub calls: Vec<&'c Call>,
}

impl<'c> Route<'c> {
    /// The route of one call, whose only parameters are the segments that have a [`Format`].
    pub fn from_call(call: &'c Call) -> Self {
        Self {
            parts: segments(&call.path).map(Part::from_segment).collect(),
            calls: vec![call],
        }
    }

    pub fn earliest_call(&self) -> &'c Call {
        self.calls[0]
    }

    pub fn method(&self) -> &'c str {
        &self.earliest_call().facts.method
    }

    pub fn origin(&self) -> &'c str {
        &self.earliest_call().facts.origin
    }

    /// The operation of its calls, where the path does not name it.
    pub fn operation(&self) -> Option<&'c str> {
        self.earliest_call().facts.clues.operation.as_deref()
    }

    /// The template, in the form in which routes are compared.
    pub fn keys(&self) -> Vec<PartKey<'c>> {
        self.parts.iter().map(Part::key).collect()
    }

    pub fn has_parameter(&self) -> bool {
        self.parts.iter().any(Part::is_parameter)
    }

    /// The template as text, such as `/shelves/{numeric}/books/{book_slug}.json`.
    pub fn template(&self) -> String {
        self.template_with_names(|_, named| named.name.clone())
    }

    /// The template as text, in which `name_at` names the [`Named`] parameter at each index.
    pub fn template_with_names(
        &self,
        mut name_at: impl FnMut(usize, &Named<'c>) -> String,
    ) -> String {
        let mut template = String::new();
        for (index, part) in self.parts.iter().enumerate() {
            template.push('/');
            match part {
                Part::Literal(text) => template.push_str(text),
                Part::Format(format) => template.extend(["{", format.rule(), "}"]),
                Part::Named(named) => {
                    let name = name_at(index, named);
                    template.extend([named.prefix, "{", &name, "}", named.suffix]);
                }
            }
        }
        template
    }

    /// The values that each parameter had, by the index of its segment.
    pub fn observed_values(&self) -> BTreeMap<usize, BTreeSet<&'c str>> {
        let mut values = BTreeMap::<_, BTreeSet<_>>::new();
        for call in &self.calls {
            for (index, (segment, part)) in segments(&call.path).zip(&self.parts).enumerate() {
                let value = match part {
                    Part::Literal(_) => continue,
                    Part::Format(_) => segment,
                    Part::Named(named) => named.value_in(segment),
                };
                values.entry(index).or_default().insert(value);
            }
        }
        values
    }

    pub fn ordinals(&self) -> Vec<u64> {
        self.calls.iter().map(|call| call.ordinal).collect()
    }

    pub fn statuses(&self) -> BTreeSet<u64> {
        self.calls
            .iter()
            .filter_map(|call| call.facts.status)
            .collect()
    }

    /// The media types of the responses.
    pub fn content_types(&self) -> BTreeSet<&'c str> {
        self.calls
            .iter()
            .filter_map(|call| call.facts.content_type.as_deref())
            .collect()
    }

    /// Takes over the calls of an equal route, and leaves them unsorted.
    fn absorb(&mut self, other: Self) {
        for (part, other_part) in self.parts.iter_mut().zip(other.parts) {
            // A rule that found the parameter counts for more than one that only borrowed it.
            if part.is_borrowed() {
                *part = other_part;
            }
        }
        self.calls.extend(other.calls);
    }
}

/// Joins routes that have become equal, and sorts them by origin, template and method.
pub(crate) fn merge<'c>(routes: impl IntoIterator<Item = Route<'c>>) -> Vec<Route<'c>> {
    let mut merged = BTreeMap::<_, Route<'c>>::new();
    for route in routes {
        let key = (
            route.keys(),
            route.origin(),
            route.method(),
            route.operation(),
        );
        match merged.entry(key) {
            Entry::Vacant(entry) => {
                entry.insert(route);
            }
            Entry::Occupied(mut entry) => entry.get_mut().absorb(route),
        }
    }
    let mut routes: Vec<_> = merged.into_values().collect();
    for route in &mut routes {
        sort_by_record(&mut route.calls);
    }
    routes.sort_by_cached_key(|route| (route.origin(), route.template(), route.method()));
    routes
}

/// Puts calls into the order in which their records were read.
pub(crate) fn sort_by_record(calls: &mut [&Call]) {
    // All calls lie in one slice in that order, so their addresses have it too.
    calls.sort_unstable_by_key(|&call| core::ptr::from_ref(call));
}
