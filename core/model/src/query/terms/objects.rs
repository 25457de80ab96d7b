//! Takes an object among the arguments, and gives its terms: groups of and, or and not, clauses, and plain members.

use super::{FILTERING, PLACEHOLDER_MARKS, Place, Reader, Term};
use crate::names::Words;
use crate::prelude::*;

/// The names of and, or and not.
const ALL: Words = Words(&["and", "must"]);
const ANY: Words = Words(&["or", "should"]);
const NONE: Words = Words(&["not", "nor", "mustnot"]);
/// The members of a clause such as `{"field": "year", "op": "gt", "value": 5}`.
const CLAUSE_FIELD: Words = Words(&[
    "field",
    "name",
    "key",
    "col",
    "column",
    "property",
    "attribute",
    "fieldname",
    "filter",
]);
const CLAUSE_OPERATOR: Words = Words(&["op", "opr", "operator", "operation", "comparator"]);
const CLAUSE_VALUE: Words = Words(&["value", "val", "values"]);
/// Beside an operator, this only gives the type of the value.
const CLAUSE_TYPE: Words = Words(&["type", "datatype"]);

/// What an object such as `{"field": "year", "op": "gt", "value": 5}` says of its field and operator.
struct Clause<'j> {
    field: TextMember<'j>,
    operator: Option<TextMember<'j>>,
}

struct TextMember<'j> {
    name: &'j Name,
    text: &'j str,
}

impl<'j> TextMember<'j> {
    /// The first member that has one of some names, and text for its value.
    fn find(object: &'j Json, names: Words) -> Option<Self> {
        object.members().find_map(|(name, value)| {
            let text = value.as_str()?;
            names.spell(name).then_some(Self { name, text })
        })
    }
}

impl Clause<'_> {
    /// The place of its value, whose name goes on with the field and the operator.
    fn place(&self, outer: &Place) -> Place {
        let place = outer.in_language().named(self.field.text);
        match &self.operator {
            Some(operator) => place.named(operator.text),
            None => place,
        }
    }

    /// Whether a member is its field or its operator.
    fn uses(&self, name: &Name) -> bool {
        self.field.name == name
            || self
                .operator
                .as_ref()
                .is_some_and(|operator| operator.name == name)
    }

    fn is_type(&self, name: &str, value: &Json) -> bool {
        self.operator.is_some() && CLAUSE_TYPE.spell(name) && value.is_scalar()
    }
}

impl Reader<'_> {
    /// `{"conjunction": "or", "items": […]}`. `None` for any other object.
    pub(super) fn read_group(&self, place: &Place, object: &Json) -> Option<Term> {
        let members: Vec<&Json> = object.members().map(|(_, value)| value).collect();
        let ([Json::Text(word), Json::List(items)] | [Json::List(items), Json::Text(word)]) =
            members[..]
        else {
            return None;
        };
        let terms = || self.read_each(&place.in_language(), items);
        if ALL.spell(word) {
            Some(Term::All(terms()))
        } else if ANY.spell(word) {
            Some(Term::Any(terms()))
        } else {
            None
        }
    }

    pub(super) fn read_object(&self, place: &Place, object: &Json) -> Term {
        let clause = self.clause(place, object);
        let is_filter = place.steps.iter().any(|step| FILTERING.are_in(step));
        let inner = match &clause {
            Some(clause) => clause.place(place),
            None if is_filter => place.in_language(),
            None => place.clone(),
        };

        let mut terms = Vec::new();
        for (name, value) in object.members() {
            // Placeholders are looked up where they are used.
            let is_placeholder = name.starts_with(PLACEHOLDER_MARKS);
            let is_spent = clause
                .as_ref()
                .is_some_and(|clause| clause.uses(name) || clause.is_type(name, value));
            if is_placeholder || is_spent {
                continue;
            }
            if let Some(term) = self.read_connective(&inner, name, value) {
                terms.push(term);
            } else if clause.is_some() && CLAUSE_VALUE.spell(name) {
                terms.push(self.read(&inner, value));
            } else {
                terms.push(self.read(&inner.member(name), value));
            }
        }
        Term::All(terms)
    }

    /// The clause that an object is, if it is inside a parameter, names a known field and says more than that.
    fn clause<'j>(&self, place: &Place, object: &'j Json) -> Option<Clause<'j>> {
        if place.steps.is_empty() || object.members().count() < 2 {
            return None;
        }
        let mut field = TextMember::find(object, CLAUSE_FIELD)?;
        // A field may have a namespace, as in `tasks:city`.
        if let Some((_, local)) = field.text.rsplit_once(':') {
            field.text = local;
        }
        self.catalog.resolve(field.text)?;
        let operator = TextMember::find(object, CLAUSE_OPERATOR);
        Some(Clause { field, operator })
    }

    /// A member such as `"or": [{…}, {…}]` or `or=(a.eq.1,b.eq.2)`. `None` for any other.
    fn read_connective(&self, place: &Place, name: &str, value: &Json) -> Option<Term> {
        let is_parenthesized = value.as_str().is_some_and(|text| text.starts_with('('));
        if value.is_scalar() && !is_parenthesized {
            return None;
        }
        let parts = || self.read_parts(&place.in_language(), value);
        if ALL.spell(name) {
            return Some(Term::All(parts()));
        }
        if ANY.spell(name) {
            return Some(Term::Any(parts()));
        }
        // In `"not": [1, 2]` it is an operator.
        let is_negation = NONE.spell(name) && !value.items().iter().all(Json::is_scalar);
        is_negation.then(|| Term::Not(Term::Any(parts()).into()))
    }

    /// The terms that an and, or or not joins.
    fn read_parts(&self, place: &Place, value: &Json) -> Vec<Term> {
        let Json::Text(text) = value else {
            return self.read_each(place, value.items());
        };
        let parts = split_outside_parentheses(text);
        parts
            .iter()
            .map(|part| self.read_dotted(place, part))
            .collect()
    }

    /// `year.gt.5` or `and(…)`, inside PostgREST's `or=(…)`.
    fn read_dotted(&self, place: &Place, text: &str) -> Term {
        let Some((name, rest)) = text.split_once(['.', '(']) else {
            return place.clone().leaf(text.into());
        };
        let after_name = &text[name.len()..];
        if after_name.starts_with('(') {
            self.read(place, &Json::object([(name, after_name.into())]))
        } else {
            self.read(&place.named(name), &rest.into())
        }
    }
}

/// The parts of `(a,b(c,d))`: `a` and `b(c,d)`.
fn split_outside_parentheses(text: &str) -> Vec<&str> {
    let inner = text
        .strip_prefix('(')
        .and_then(|rest| rest.strip_suffix(')'))
        .unwrap_or(text);
    let mut depth = 0;
    let parts = inner.split(|character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        character == ',' && depth == 0
    });
    parts.collect()
}
