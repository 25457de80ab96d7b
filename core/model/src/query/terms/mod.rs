//! Reads the arguments of a call as parameters in a tree of and, or and not. This is syntax alone: none has a role yet.
//!
//! `year[$gt]=5`, `year=gt.5`, `{"where": {"year": {"gt": 5}}}`, `[{"field": "year", "op": "gt", "value": 5}]` and
//! `$filter=year gt 5` all give a parameter whose name has `year` and `gt`, and whose value is 5.

mod objects;
mod text;

use alloc::borrow::Cow;

use afterwire_api::conventions::{BODY, HEADER, PARENT, PATH, QUERY};

use super::is_paging;
use super::order::SORTING;
use crate::field::Catalog;
use crate::names::{self, Words};
use crate::prelude::*;
use crate::values::scalars;

/// A parameter with one of these words may hold an expression.
const FILTERING: Words = Words(&[
    "filter",
    "filters",
    "where",
    "query",
    "q",
    "selector",
    "search",
    "expression",
    "condition",
    "criteria",
    "jql",
]);
/// Objects that hold several parameters of paging, as in `page[size]=5&page[number]=2`.
const PAGING_GROUPS: Words = Words(&["page", "pagination", "range"]);
/// What the names of placeholders start with, as in `#status = :wanted`.
const PLACEHOLDER_MARKS: [char; 2] = [':', '#'];
/// The characters of operators that may start a step of a name, such as `>=` and `@>`.
const OPERATOR_SYMBOLS: &str = "<>=!~^:@";
/// A value under a name with more steps is not taken apart, which bounds the recursion.
const DEEPEST: usize = 24;

pub enum Term {
    All(Vec<Term>),
    Any(Vec<Term>),
    Not(Box<Term>),
    Leaf(Parameter),
}

#[derive(Debug, Clone)]
pub struct Parameter {
    /// The steps of its name, with dots between them. Roles are given by this.
    pub signature: Name,
    pub steps: Vec<Name>,
    pub value: Json,
    /// The argument that it is, or is inside.
    pub argument: Path,
    /// Whether it is part of a language in which any field may be named, and not a parameter that the application lists.
    pub is_in_language: bool,
}

impl Parameter {
    /// Its value as text, or as JSON if it is a list or an object.
    pub(super) fn value_text(&self) -> Cow<'_, str> {
        self.value
            .to_text()
            .unwrap_or_else(|| self.value.serialize().into())
    }
}

impl Term {
    pub fn parameters(&self) -> Vec<&Parameter> {
        match self {
            Self::All(terms) | Self::Any(terms) => {
                terms.iter().flat_map(Self::parameters).collect()
            }
            Self::Not(term) => term.parameters(),
            Self::Leaf(parameter) => vec![parameter],
        }
    }
}

/// Reads all arguments of a call. Those in `shaping` are not taken apart.
pub fn read(arguments: &Json, catalog: &Catalog, shaping: &[Path]) -> Term {
    let reader = Reader {
        arguments,
        catalog,
        shaping,
    };
    let mut terms = Vec::new();
    for (part, value) in arguments.members() {
        let place = Place {
            steps: Vec::new(),
            argument: Path::member(part),
            is_in_language: false,
        };
        match (&**part, value) {
            (PATH, _) => {
                for (slot, value) in value.members() {
                    terms.push(place.named(PATH).member(slot).leaf(value.clone()));
                }
            }
            (PARENT, _) => terms.push(place.named(PARENT).leaf(value.clone())),
            (HEADER, _) => {
                if let Some(range) = value.get("range").and_then(Json::as_str) {
                    terms.extend(range_terms(&place, range));
                }
            }
            (BODY, Json::List(positional)) => {
                for (index, item) in positional.iter().enumerate() {
                    let place = place.member(&index.to_string().into());
                    terms.push(reader.read(&place, item));
                }
            }
            (QUERY | BODY, _) => terms.push(reader.read(&place, value)),
            _ => {}
        }
    }
    Term::All(terms)
}

/// `Range: items=0-9` gives the parameters `range.start` and `range.end`.
fn range_terms(place: &Place, range: &str) -> Vec<Term> {
    let span = range.rsplit_once('=').map_or(range, |(_, span)| span);
    let (start, end) = span.split_once('-').unwrap_or_default();
    let header = place.member(&"range".into());
    let mut terms = Vec::new();
    for (name, bound) in [("start", start), ("end", end)] {
        if !bound.is_empty() {
            terms.push(header.named(name).leaf(bound.into()));
        }
    }
    terms
}

/// Where in the arguments the reader is. A [`Parameter`] there gets these fields.
#[derive(Clone)]
struct Place {
    steps: Vec<Name>,
    argument: Path,
    is_in_language: bool,
}

impl Place {
    /// With one more step in its name, inside the same argument.
    fn named(&self, step: &str) -> Self {
        Self {
            steps: [&self.steps[..], &[step.into()]].concat(),
            ..self.clone()
        }
    }

    /// Inside a member, which is an argument of its own unless it is part of a language.
    fn member(&self, name: &Name) -> Self {
        let argument = if self.is_in_language {
            self.argument.clone()
        } else {
            self.argument.then(name.clone())
        };
        Self {
            argument,
            ..self.named(name)
        }
    }

    fn in_language(&self) -> Self {
        Self {
            is_in_language: true,
            ..self.clone()
        }
    }

    fn last(&self) -> &str {
        self.steps.last().map_or("", |step| step)
    }

    fn leaf(self, value: Json) -> Term {
        Term::Leaf(Parameter {
            signature: self.steps.join(".").into(),
            steps: self.steps,
            value,
            argument: self.argument,
            is_in_language: self.is_in_language,
        })
    }
}

struct Reader<'r> {
    arguments: &'r Json,
    catalog: &'r Catalog,
    shaping: &'r [Path],
}

impl Reader<'_> {
    fn read(&self, place: &Place, value: &Json) -> Term {
        let name = place.last();
        // A cursor may be the key of an entity, in its several parts.
        if matches!(value, Json::Object(_)) && is_paging(name) && !PAGING_GROUPS.spell(name) {
            let first_part = scalars(value).first().copied().cloned();
            return place.clone().leaf(first_part.unwrap_or_default());
        }
        let whole = || place.clone().leaf(value.clone());
        if self.is_sort(place)
            || self.shaping.contains(&place.argument)
            || place.steps.len() > DEEPEST
        {
            return whole();
        }
        match value {
            Json::Null if !place.is_in_language => Term::All(Vec::new()),
            Json::Object(_) => self
                .read_group(place, value)
                .unwrap_or_else(|| self.read_object(place, value)),
            Json::List(items) if FILTERING.are_in(name) || !items.iter().all(Json::is_scalar) => {
                self.read_filters(place, items)
            }
            Json::Text(text) => self.read_text(place, text).unwrap_or_else(whole),
            _ => whole(),
        }
    }

    /// Whether a parameter sorts. `order_id` does not, if there is such a field.
    fn is_sort(&self, place: &Place) -> bool {
        let name = place.last();
        if place.is_in_language || !SORTING.are_in(name) {
            return false;
        }
        SORTING.spell(name) || self.catalog.resolve(name).is_none()
    }

    /// A list of filters that must all hold. A list inside it holds alternatives.
    fn read_filters(&self, place: &Place, items: &[Json]) -> Term {
        let terms = items.iter().map(|item| match item.as_list() {
            Some(alternatives) => Term::Any(self.read_each(place, alternatives)),
            None => self.read(place, item),
        });
        Term::All(terms.collect())
    }

    fn read_each(&self, place: &Place, items: &[Json]) -> Vec<Term> {
        items.iter().map(|item| self.read(place, item)).collect()
    }
}

/// The words of a parameter's name. An operator that is written with symbols is one.
pub fn words(parameter: &Parameter) -> Vec<String> {
    let mut words = Vec::new();
    for step in &parameter.steps {
        let symbols: String = step
            .chars()
            .take_while(|&character| OPERATOR_SYMBOLS.contains(character))
            .collect();
        // A lone `@` starts a name, such as `@type`.
        if !symbols.is_empty() && symbols != "@" {
            words.push(symbols);
        }
        words.extend(names::words(step));
    }
    words
}
