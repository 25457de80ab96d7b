//! Reads the arguments of a call as parameters in a tree of and, or and not. This is syntax alone: none has a role yet.
//!
//! `year[$gt]=5`, `year=gt.5`, `{"where": {"year": {"gt": 5}}}`, `[{"field": "year", "op": "gt", "value": 5}]` and
//! `$filter=year gt 5` all give a parameter whose name has `year` and `gt`, and whose value is 5.

use afterwire_api::conventions::expression::{self, Expression};
use afterwire_api::conventions::{BODY, HEADER, PARENT, PATH, QUERY};

use super::operators;
use super::order::SORTING;
use crate::field::Catalog;
use crate::names::{self, Words};
use crate::prelude::*;
use crate::values::scalars;

const ALL: Words = Words(&["and", "must"]);
const ANY: Words = Words(&["or", "should"]);
const NONE: Words = Words(&["not", "nor", "mustnot"]);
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

/// `shaping` are arguments that are not taken apart.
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
            (PATH, _) => terms.extend(
                value
                    .members()
                    .map(|(slot, value)| place.named(PATH).member(slot).leaf(value.clone())),
            ),
            (PARENT, _) => terms.push(place.named(PARENT).leaf(value.clone())),
            (HEADER, _) => terms.extend(
                value
                    .get("range")
                    .and_then(Json::as_str)
                    .into_iter()
                    .flat_map(|range| range_terms(&place, range)),
            ),
            (BODY, Json::List(positional)) => {
                terms.extend(positional.iter().enumerate().map(|(index, item)| {
                    reader.read(&place.member(&index.to_string().into()), item)
                }))
            }
            (QUERY | BODY, _) => terms.push(reader.read(&place, value)),
            _ => {}
        }
    }
    Term::All(terms)
}

/// `Range: items=0-9`.
fn range_terms(place: &Place, range: &str) -> Vec<Term> {
    let (start, end) = range
        .rsplit('=')
        .next()
        .and_then(|span| span.split_once('-'))
        .unwrap_or_default();
    let bounds = [("start", start), ("end", end)]
        .into_iter()
        .filter(|(_, bound)| !bound.is_empty());
    bounds
        .map(|(name, bound)| place.member(&"range".into()).named(name).leaf(bound.into()))
        .collect()
}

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
        let is_sort = SORTING.are_in(place.last())
            && !place.is_in_language
            && self
                .catalog
                .resolve(place.last())
                .is_none_or(|_| SORTING.spell(place.last()));
        let has_objects = value
            .as_list()
            .is_some_and(|items| items.iter().any(|item| !item.is_scalar()));
        match value {
            // A cursor may be the key of an entity, in its several parts.
            Json::Object(_)
                if super::is_paging(place.last())
                    && !Words(&["page", "pagination", "range"]).spell(place.last()) =>
            {
                place
                    .clone()
                    .leaf(scalars(value).first().copied().cloned().unwrap_or_default())
            }
            _ if is_sort
                || self.shaping.contains(&place.argument)
                || place.steps.len() > DEEPEST =>
            {
                place.clone().leaf(value.clone())
            }
            Json::Null if !place.is_in_language => Term::All(Vec::new()),
            Json::Object(_) => self
                .read_group(place, value)
                .unwrap_or_else(|| self.read_object(place, value)),
            Json::List(items) if FILTERING.are_in(place.last()) || has_objects => {
                // In a list of filters, a list inside it holds alternatives.
                let item = |item: &Json| {
                    item.as_list().map_or_else(
                        || self.read(place, item),
                        |inner| {
                            Term::Any(inner.iter().map(|item| self.read(place, item)).collect())
                        },
                    )
                };
                Term::All(items.iter().map(item).collect())
            }
            Json::Text(text) => self
                .read_text(place, text)
                .unwrap_or_else(|| place.clone().leaf(value.clone())),
            _ => place.clone().leaf(value.clone()),
        }
    }

    fn read_object(&self, place: &Place, object: &Json) -> Term {
        let stated = |words: Words| {
            object.members().find_map(|(name, value)| {
                Some((name, value.as_str().filter(|_| words.spell(name))?))
            })
        };
        let is_clause = |(_, field): &(&Name, &str)| {
            !place.steps.is_empty()
                && object.members().count() > 1
                && self.catalog.resolve(field).is_some()
        };
        // A field may have a namespace, as in `tasks:city`.
        let field = stated(CLAUSE_FIELD)
            .map(|(name, field)| (name, field.rsplit(':').next().unwrap_or(field)));
        let (field, operator) = (field.filter(is_clause), stated(CLAUSE_OPERATOR));
        let is_filter = place.steps.iter().any(|step| FILTERING.are_in(step));
        let mut inner = if is_filter || field.is_some() {
            place.in_language()
        } else {
            place.clone()
        };
        let clause = Vec::from_iter(
            field
                .into_iter()
                .chain(operator.filter(|_| field.is_some())),
        );
        clause
            .iter()
            .for_each(|(_, text)| inner = inner.named(text));

        let mut terms = Vec::new();
        // `:name` and `#name` are placeholders, which are looked up where they are used.
        for (name, value) in object.members().filter(|(name, _)| {
            !name.starts_with([':', '#']) && clause.iter().all(|(used, _)| used != name)
        }) {
            let parts = || match value {
                Json::Text(text) => split_outside_parentheses(text)
                    .iter()
                    .map(|part| self.read_dotted(&inner.in_language(), part))
                    .collect(),
                _ => Vec::from_iter(
                    value
                        .items()
                        .iter()
                        .map(|item| self.read(&inner.in_language(), item)),
                ),
            };
            let is_group =
                !value.is_scalar() || value.as_str().is_some_and(|text| text.starts_with('('));
            terms.push(match () {
                () if is_group && ALL.spell(name) => Term::All(parts()),
                () if is_group && ANY.spell(name) => Term::Any(parts()),
                () if is_group
                    && NONE.spell(name)
                    && !value.items().iter().all(Json::is_scalar) =>
                {
                    Term::Not(Term::Any(parts()).into())
                }
                () if !clause.is_empty() && Words(&["value", "val", "values"]).spell(name) => {
                    self.read(&inner, value)
                }
                () if !clause.is_empty()
                    && Words(&["type", "datatype"]).spell(name)
                    && value.is_scalar()
                    && operator.is_some() =>
                {
                    continue;
                }
                () => self.read(&inner.member(name), value),
            });
        }
        Term::All(terms)
    }

    /// `{"conjunction": "or", "items": […]}`.
    fn read_group(&self, place: &Place, object: &Json) -> Option<Term> {
        let members = Vec::from_iter(object.members().map(|(_, value)| value));
        let ([Json::Text(word), Json::List(items)] | [Json::List(items), Json::Text(word)]) =
            members[..]
        else {
            return None;
        };
        let terms = || {
            items
                .iter()
                .map(|item| self.read(&place.in_language(), item))
                .collect()
        };
        match word {
            _ if ALL.spell(word) => Some(Term::All(terms())),
            _ if ANY.spell(word) => Some(Term::Any(terms())),
            _ => None,
        }
    }

    fn read_text(&self, place: &Place, text: &str) -> Option<Term> {
        if FILTERING.are_in(place.last()) && text.trim().is_empty() {
            return Some(Term::All(Vec::new()));
        }
        let may_be_expression = FILTERING.are_in(place.last())
            && text.contains(|character: char| " =<>~:(".contains(character));
        if may_be_expression && let Ok(expression) = expression::parse(text) {
            let term = self.read_expression(&place.in_language(), &expression);
            let names_a_field = |parameter: &&Parameter| {
                parameter.steps.get(place.steps.len()).is_some_and(|field| {
                    self.catalog.resolve(field).is_some() || field.contains(['.', '_'])
                })
            };
            return term.parameters().iter().any(names_a_field).then_some(term);
        }
        // `gt.5`, `not.in.(1,2)` and `gt:5`, then `>=5` and `~text`.
        self.catalog.resolve(&place.steps.join("."))?;
        let (negation, rest) = text
            .strip_prefix("not.")
            .map_or(("", text), |rest| ("not", rest));
        let worded = rest.split_once(['.', ':']).filter(|(word, _)| {
            word.bytes().all(|byte| byte.is_ascii_lowercase())
                && !Words(&[
                    "text", "value", "match", "to", "from", "end", "start", "term",
                ])
                .has(word)
        });
        let symbols = text
            .find(|character| !"<>=!~^".contains(character))
            .filter(|&length| length > 0)
            .map(|length| text.split_at(length));
        let (operator, operand) = worded
            .or(symbols)
            .filter(|(operator, _)| operators::hint(&[operator]).is_some())?;
        let named = if worded.is_some() {
            place.in_language()
        } else {
            place.clone()
        };
        Some(
            named
                .named(&format!("{negation}{operator}"))
                .leaf(operand.into()),
        )
    }

    /// `year.gt.5`, inside PostgREST's `or=(…)`.
    fn read_dotted(&self, place: &Place, text: &str) -> Term {
        match text.split_once(['.', '(']) {
            Some((name, _)) if text[name.len()..].starts_with('(') => {
                self.read(place, &Json::object([(name, text[name.len()..].into())]))
            }
            Some((field, rest)) => self.read(&place.named(field), &rest.into()),
            None => place.clone().leaf(text.into()),
        }
    }

    fn read_expression(&self, place: &Place, expression: &Expression) -> Term {
        let parts = |parts: &[Expression]| {
            parts
                .iter()
                .map(|part| self.read_expression(place, part))
                .collect()
        };
        match expression {
            Expression::And(all) => Term::All(parts(all)),
            Expression::Or(any) => Term::Any(parts(any)),
            Expression::Not(inner) => Term::Not(self.read_expression(place, inner).into()),
            Expression::Comparison(comparison) => {
                let field = self
                    .placeholder(&comparison.field)
                    .and_then(|name| name.to_key())
                    .unwrap_or(comparison.field.as_str().into());
                let mut operands =
                    Vec::from_iter(comparison.operands.iter().map(|operand| {
                        self.placeholder(operand).unwrap_or(operand.clone().into())
                    }));
                let value = if operands.len() == 1 {
                    operands.remove(0)
                } else {
                    operands.into()
                };
                let case = if comparison.ignores_case {
                    "nocase"
                } else {
                    ""
                };
                place
                    .named(&field)
                    .named(&format!(
                        "{}{case}",
                        comparison.operator.to_ascii_lowercase()
                    ))
                    .leaf(value)
            }
        }
    }

    /// What another argument says that `:name` or `#name` stands for.
    fn placeholder(&self, name: &str) -> Option<Json> {
        let tables = self
            .arguments
            .get(BODY)
            .filter(|_| name.starts_with([':', '#']))?
            .members();
        tables
            .filter_map(|(_, table)| table.get(name))
            .flat_map(scalars)
            .next()
            .cloned()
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

/// The words of a parameter's name. An operator that is written with symbols is one.
pub fn words(parameter: &Parameter) -> Vec<String> {
    let of_step = |step: &Name| {
        let words = names::words(step);
        let symbols: String = step
            .chars()
            .take_while(|character| "<>=!~^:@".contains(*character))
            .collect();
        Vec::from_iter(
            Some(symbols)
                .filter(|symbols| !symbols.is_empty() && symbols != "@")
                .into_iter()
                .chain(words),
        )
    };
    parameter.steps.iter().flat_map(of_step).collect()
}
