//! The roles that a parameter may have, and the habits that a list may have, each with how likely its name makes it.

use afterwire_api::conventions::{PARENT, PATH};

use super::dialect::{Choice, Role, Ties};
use super::filter::{Comparison, Operator, Test};
use super::operators::{self, Hint};
use super::order::{self, Basis, Collation, Nulls, SORTING, SortKey};
use super::terms::{self, Parameter};
use crate::field::Field;
use crate::names::{self, CREATED, Likeness, MODIFIED, Words};
use crate::prelude::*;
use crate::schema::Kind;
use crate::store::{Store, scope_path};
use crate::values::clock::Clock;
use crate::values::numbering::Numbering;
use crate::values::text::is_random;
use crate::visit::Operation;

const LIMIT: Words = Words(&[
    "limit",
    "size",
    "pagesize",
    "perpage",
    "per",
    "first",
    "top",
    "take",
    "count",
    "max",
    "maxresults",
    "maxitems",
    "maxkeys",
    "maxcount",
    "n",
    "num",
    "rows",
    "length",
    "results",
    "hitsperpage",
    "itemsperpage",
    "pagelimit",
]);
const OFFSET: Words = Words(&[
    "offset",
    "skip",
    "start",
    "from",
    "startindex",
    "startat",
    "skiptoken",
    "pageoffset",
]);
const PAGE: Words = Words(&[
    "page",
    "p",
    "pagenumber",
    "pagenum",
    "pageno",
    "pageindex",
    "number",
    "currentpage",
]);
const CURSOR: Words = Words(&[
    "cursor",
    "token",
    "after",
    "marker",
    "continue",
    "continuation",
    "bookmark",
    "next",
    "nexttoken",
    "pagetoken",
    "startkey",
    "startafter",
    "startingafter",
    "exclusivestartkey",
    "since",
    "from",
    "offset",
]);
const SEARCH: Words = Words(&[
    "q",
    "query",
    "search",
    "term",
    "text",
    "keyword",
    "keywords",
    "s",
    "searchterm",
    "searchtext",
    "fulltext",
    "filter",
]);
/// Words that are in the names of filters, and are neither a field nor an operator.
const NOISE: Words = Words(&[
    "filter",
    "filters",
    "where",
    "query",
    "q",
    "by",
    "condition",
    "conditions",
    "selector",
    "criteria",
    "expression",
    "input",
    "attribute",
    "attributes",
    "some",
    "is",
    "node",
    "path",
    "body",
    "field",
    "args",
    "params",
    "data",
    "0",
    "1",
    "2",
]);
/// Fields that people search.
const PROSE: Words = Words(&[
    "title",
    "name",
    "subject",
    "summary",
    "description",
    "body",
    "content",
    "text",
    "notes",
    "note",
]);
const STATE: Words = Words(&[
    "state",
    "status",
    "stage",
    "active",
    "archived",
    "deleted",
    "closed",
    "published",
    "enabled",
    "hidden",
    "trashed",
    "visible",
    "draft",
]);
const EVERYTHING: Words = Words(&["all", "any", "*", "both"]);

/// How well a name bears a role out. Roles of one tier that fit the recordings equally are rivals.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    Named,
    /// The name is about it, but does not say so.
    Suggested,
    Inert,
    Unnamed,
}

pub type Ranked<T> = Vec<(Tier, T)>;

/// The paging roles that a name suggests.
pub fn paging_roles(name: &str) -> Vec<Role> {
    let last_word = names::words(name).pop().unwrap_or_default();
    let is = |words: Words| words.spell(name);
    let mut roles = Vec::new();
    if is(LIMIT) || Words(&["limit", "size"]).has(&last_word) {
        roles.push(Role::Limit);
    }
    if is(PAGE) {
        roles.extend([Role::Page(1), Role::Page(0)]);
    }
    if is(OFFSET) || last_word == "offset" {
        roles.extend([0, -1].map(|more| Role::Offset(Numbering::default(), more)));
    }
    if is(CURSOR) || Words(&["cursor", "token", "marker"]).has(&last_word) {
        roles.extend([Role::After, Role::From]);
    }
    for (words, role) in [
        (Words(&["last"]), Role::Last),
        (Words(&["end"]), Role::End(0)),
        (Words(&["end", "to"]), Role::End(1)),
        (Words(&["before", "endingbefore"]), Role::Before),
    ] {
        roles.extend(is(words).then_some(role));
    }
    roles
}

/// The entities of a list, as a source of ideas.
pub struct Suggester<'m> {
    pub kind: &'m Kind,
    pub operation: &'m Operation,
    pub samples: Vec<&'m Json>,
    pub store: &'m Store,
}

/// The field that some words of a name mean, and what the others say.
pub struct Naming<'n> {
    pub fields: Vec<&'n Field>,
    pub hint: Option<Hint>,
    /// The words that are not the field's.
    pub rest: Vec<String>,
    /// Whether some word is neither the field, an operator nor noise.
    pub has_strange_word: bool,
}

impl<'m> Suggester<'m> {
    fn values(&self, field: &Field) -> Vec<Json> {
        let values = self
            .samples
            .iter()
            .filter_map(|fields| field.get(fields, self.store));
        values.flat_map(|value| value.items().to_vec()).collect()
    }

    /// The roles that a parameter may have, the likeliest first. `sent` are its recorded values.
    pub fn roles(&self, parameter: &Parameter, sent: &[&Json]) -> Ranked<Role> {
        let mut roles: Ranked<Role> = Vec::new();
        let name = parameter.steps.last().map_or("", |step| step);
        if let Some((slot, _)) = self
            .operation
            .slots
            .iter()
            .find(|(_, argument)| *argument == parameter.argument)
        {
            roles.extend(self.scope_roles(slot, sent));
        }
        if parameter.argument.first() == PATH
            && self
                .operation
                .route()
                .is_some_and(|route| route.tree_slot().is_some())
        {
            roles.extend(self.kind.identity.iter().map(|identity| {
                (
                    Tier::Named,
                    Role::Filter(Comparison::new(&Field::at(identity), Operator::StartsWith)),
                )
            }));
        }
        let naming = self.naming(parameter);
        if ![PATH, PARENT].contains(&parameter.argument.first())
            && !(parameter.is_in_language && !naming.fields.is_empty())
        {
            roles.extend(
                self.listing_roles(name, sent)
                    .into_iter()
                    .map(|role| (Tier::Named, role)),
            );
        }
        let is_shaping = self.operation.shaping.contains(&parameter.argument);
        let is_switch = self.operation.route().is_some_and(|route| {
            route
                .switch
                .split('&')
                .any(|switch| switch.split('=').next() == Some(name))
        });
        if is_shaping || is_switch || super::is_cache_buster(name) {
            roles.insert(0, (Tier::Named, Role::Inert));
        }
        let tier = if naming.has_strange_word {
            Tier::Suggested
        } else {
            Tier::Named
        };
        let first = naming.fields.first().map(|field| field.own_path());
        for field in &naming.fields {
            let is_fit = field.is_direct() || self.is_of_type(field, sent);
            let tier = if !is_fit {
                Tier::Unnamed
            } else if Some(field.own_path()) == first {
                tier
            } else {
                Tier::Suggested
            };
            roles.extend(
                self.comparisons(field, naming.hint, sent)
                    .into_iter()
                    .map(|(own, comparison)| (tier.max(own), Role::Filter(comparison))),
            );
        }
        // `labels=bug` is about the name of a label.
        for field in self.kind.catalog.fields.iter().filter(|field| {
            naming
                .fields
                .iter()
                .any(|named| field.0.len() > named.0.len() && field.0.starts_with(&named.0))
        }) {
            roles.extend(
                self.comparisons(field, naming.hint, sent)
                    .into_iter()
                    .filter(|_| self.is_of_type(field, sent))
                    .map(|(own, comparison)| (Tier::Suggested.max(own), Role::Filter(comparison))),
            );
        }
        if (SEARCH.spell(name) || Words(&["search"]).are_in(name)) && naming.fields.is_empty() {
            roles.extend(
                self.searches()
                    .into_iter()
                    .map(|comparison| (Tier::Named, Role::Filter(comparison))),
            );
        }
        roles.push((Tier::Inert, Role::Inert));
        roles.extend(self.unnamed_roles(parameter, &naming, sent));
        roles.sort_by_key(|(tier, _)| *tier);
        roles
    }

    /// A field that answers show comes before the slot, since it follows a write that moves the entity.
    fn scope_roles(&self, slot: &str, sent: &[&Json]) -> Ranked<Role> {
        let has_value = |field: &&Field| {
            self.values(field).iter().any(|value| {
                sent.iter()
                    .any(|sent| crate::values::is_same_key(value, sent))
            })
        };
        let shown = self.kind.catalog.fields.iter().filter(|field| {
            field.is_direct()
                && !field.is_unshown()
                && self.kind.identity.as_ref() != Some(&field.own_path())
        });
        let is_named = |field: &Field| {
            names::likeness(slot, names::telling_step(&field.own_path())) >= Likeness::SameNoun
        };
        let mut fields = Vec::from_iter(
            shown
                .filter(has_value)
                .filter(|field| {
                    is_named(field)
                        || distinct(sent).len() > 1
                        || self.kind.links.contains_key(&field.own_path())
                })
                .cloned(),
        );
        fields.sort_by_key(|field| !is_named(field));
        let stored = Some(scope_path(slot))
            .filter(|path| self.kind.shape.has(path))
            .map(|path| Field::at(&path));
        let tier = |index: usize| {
            if index < fields.len() {
                Tier::Named
            } else {
                Tier::Suggested
            }
        };
        let ranked = fields
            .iter()
            .chain(&stored)
            .enumerate()
            .map(|(index, field)| {
                (
                    tier(index),
                    Role::Filter(Comparison::new(field, Operator::Equal)),
                )
            });
        ranked.collect()
    }

    /// The roles of paging and sorting that a name suggests and the values allow.
    fn listing_roles(&self, name: &str, sent: &[&Json]) -> Vec<Role> {
        let are_numbers = sent.iter().all(|value| value.to_integer().is_some());
        let mut roles = paging_roles(name);
        roles.retain(|role| are_numbers || matches!(role, Role::After | Role::From | Role::Before));
        // The cursor may be an offset in disguise, as the base64 of `{"offset": 3}` is.
        let spelled = Vec::from_iter(
            sent.iter()
                .copied()
                .filter(|value| value.as_str() != Some("")),
        );
        if let Some(numbering) = Numbering::of(&spelled).filter(|_| roles.contains(&Role::After)) {
            let offsets = [0, 1].map(|more| Role::Offset(numbering.clone(), more));
            let place = roles
                .iter()
                .position(|role| *role == Role::After)
                .unwrap_or(0);
            roles.splice(place..place, offsets);
        }
        let are_directions = sent.iter().all(|value| {
            value.items().iter().all(|item| {
                item.as_str()
                    .and_then(|text| order::direction(&text.split(',').next()?.into()))
                    .is_some()
            })
        });
        // `title=A` is a filter, though `a` may stand for ascending.
        let is_field = self.kind.catalog.resolve(name).is_some() && !SORTING.are_in(name);
        if are_directions && !are_numbers && !is_field {
            roles.push(Role::Direction);
        } else if Words(&["descending", "desc", "reverse", "reversed"]).are_in(name) {
            roles.push(Role::Reverse(true));
        } else if Words(&["ascending", "forward"]).are_in(name) {
            roles.push(Role::Reverse(false));
        } else if SORTING.are_in(name) {
            roles.push(Role::Sort);
        }
        roles
    }

    /// The longest run of a name's words that names a field.
    pub fn naming(&self, parameter: &Parameter) -> Naming<'m> {
        let words = terms::words(parameter);
        let stems = Vec::from_iter(
            words
                .iter()
                .map(|word| afterwire_api::words::singular(word)),
        );
        let mut best: Option<(_, Naming<'m>)> = None;
        for (start, end) in (0..words.len().min(12))
            .flat_map(|start| (start + 1..=words.len().min(12)).map(move |end| (start, end)))
        {
            let is_symbol = |stem: &String| !stem.starts_with(char::is_alphanumeric);
            let plain = Vec::from_iter(
                stems[start..end]
                    .iter()
                    .filter(|stem| !Words(&["some", "is", "node"]).has(stem))
                    .cloned(),
            );
            let catalog = &self.kind.catalog;
            let fields = distinct(
                catalog
                    .named(&stems[start..end])
                    .chain(catalog.named(&plain))
                    .filter(|field| !field.is_unshown()),
            );
            if fields.is_empty() || stems[start..end].iter().any(is_symbol) {
                continue;
            }
            let rest = [&words[..start], &words[end..]].concat();
            let (hint, has_strange_word) = read_operator(&rest);
            let weight = (
                !has_strange_word,
                end - start,
                core::cmp::Reverse(fields[0].0.len()),
            );
            if best.as_ref().is_none_or(|(most, _)| weight > *most) {
                best = Some((
                    weight,
                    Naming {
                        fields,
                        hint,
                        rest,
                        has_strange_word,
                    },
                ));
            }
        }
        best.map_or_else(
            || Naming {
                fields: Vec::new(),
                hint: read_operator(&words).0,
                rest: words,
                has_strange_word: true,
            },
            |(_, naming)| naming,
        )
    }

    /// The ways to compare a field, as a hint and the values suggest.
    fn comparisons(&self, field: &Field, hint: Option<Hint>, sent: &[&Json]) -> Ranked<Comparison> {
        let is_text = sent.iter().flat_map(|value| value.items()).any(|value| {
            value
                .as_str()
                .is_some_and(|text| text.contains(char::is_alphabetic))
                && Clock::of(value).is_none()
        });
        let has_wildcard = sent.iter().any(|value| {
            value
                .as_str()
                .is_some_and(|text| text.len() > 1 && text.contains(['%', '*']))
        });
        let has_comma = sent
            .iter()
            .any(|value| value.as_str().is_some_and(|text| text.contains([',', '|'])));
        let is_list = self
            .kind
            .shape
            .at(&field.own_path())
            .is_some_and(|shape| shape.is_list);
        let are_flags = sent
            .iter()
            .all(|value| matches!(value.to_text().as_deref(), Some("true" | "false")));

        let mut named = hint.map_or(vec![Operator::Equal], |hint| hint.operators.to_vec());
        if has_wildcard && named.contains(&Operator::Like) {
            named = vec![Operator::Like];
        }
        if is_list && named[0] == Operator::Contains {
            named.insert(0, Operator::Equal);
        }
        let others = if is_text {
            &[
                Operator::Equal,
                Operator::Contains,
                Operator::StartsWith,
                Operator::Words,
                Operator::Prefixes,
                Operator::Like,
                Operator::HasAll,
            ][..]
        } else {
            &[
                Operator::Equal,
                Operator::HasAll,
                Operator::AtLeast,
                Operator::AtMost,
                Operator::Greater,
                Operator::Less,
            ]
        };
        // Only the first that a hint names is a rival of itself in other cases, unless the hint leaves a bound open.
        let is_open = |operator: &Operator| {
            *operator == named[0]
                || matches!(
                    operator,
                    Operator::Greater | Operator::AtLeast | Operator::Less | Operator::AtMost
                )
                || (*operator == Operator::HasAll && is_list)
        };
        let hinted = named.iter().map(|operator| {
            (
                if is_open(operator) {
                    Tier::Named
                } else {
                    Tier::Suggested
                },
                *operator,
            )
        });
        let is_all_open =
            is_list && named[0] == Operator::Equal && hint.is_none_or(|hint| !hint.splits);
        let unhinted = others
            .iter()
            .chain(are_flags.then_some(&Operator::IsEmpty))
            .filter(|operator| !named.contains(operator));
        let unhinted = unhinted.map(|&operator| {
            (
                if operator == Operator::HasAll && is_all_open {
                    Tier::Named
                } else {
                    Tier::Suggested
                },
                operator,
            )
        });

        let mut comparisons = Vec::new();
        for (tier, operator) in hinted.chain(unhinted) {
            let is_exact = matches!(operator, Operator::Equal | Operator::HasAll);
            let cases: &[bool] = match hint {
                _ if !is_text => &[false],
                Some(Hint {
                    ignores_case: true, ..
                }) => &[true],
                _ if is_exact => &[false, true],
                _ => &[true, false],
            };
            let splits = hint.is_some_and(|hint| hint.splits) || has_comma;
            let splittings: &[bool] = if !is_exact && operator != Operator::Between {
                &[false]
            } else if splits {
                &[true, false]
            } else {
                &[false, true]
            };
            let negations: &[bool] = match hint {
                _ if operator == Operator::IsEmpty && tier != Tier::Named => &[false, true],
                Some(Hint {
                    is_negated: true, ..
                }) => &[true],
                _ => &[false],
            };
            for (&ignores_case, &splits, &is_negated) in cases.iter().flat_map(|case| {
                splittings.iter().flat_map(move |splits| {
                    negations
                        .iter()
                        .map(move |negation| (case, splits, negation))
                })
            }) {
                let comparison = Comparison {
                    ignores_case,
                    splits,
                    is_negated,
                    ..Comparison::new(field, operator)
                };
                let tier = if splits || hint.is_none_or(|hint| !hint.splits) {
                    tier
                } else {
                    Tier::Suggested
                };
                let strict = (is_negated && operator != Operator::IsEmpty).then(|| {
                    (
                        tier,
                        Comparison {
                            skips_nulls: true,
                            ..comparison.clone()
                        },
                    )
                });
                comparisons.extend([(tier, comparison)].into_iter().chain(strict));
            }
        }
        comparisons
    }

    fn searches(&self) -> Vec<Comparison> {
        let is_text = |field: &&Field| {
            self.values(field).iter().any(|value| {
                value.as_str().is_some_and(|text| {
                    text.contains(char::is_alphabetic)
                        && !is_random(text)
                        && !text.contains("://")
                        && Clock::of(value).is_none()
                })
            })
        };
        let texts = Vec::from_iter(
            self.kind
                .catalog
                .fields
                .iter()
                .filter(|field| !field.is_unshown() && field.last_name() != "__typename")
                .filter(is_text)
                .take(24)
                .cloned(),
        );
        let own = Vec::from_iter(texts.iter().filter(|field| field.is_direct()).cloned());
        let prose = Vec::from_iter(
            own.iter()
                .filter(|field| PROSE.are_in(field.last_name()))
                .cloned(),
        );
        let mut groups = vec![prose.clone(), own.clone()];
        groups.extend(own.iter().map(|field| vec![field.clone()]));
        groups.extend(
            texts
                .iter()
                .filter(|field| !prose.contains(field))
                .map(|field| [&prose[..], core::slice::from_ref(field)].concat()),
        );
        groups.extend(
            prose
                .iter()
                .flat_map(|first| {
                    texts
                        .iter()
                        .filter(move |second| *second != first)
                        .map(move |second| vec![first.clone(), second.clone()])
                })
                .take(40),
        );
        let groups = distinct(groups.into_iter().filter(|fields| !fields.is_empty()));
        let ways = [
            (Operator::Contains, true),
            (Operator::Words, true),
            (Operator::Prefixes, true),
            (Operator::Contains, false),
        ];
        let search = |(operator, ignores_case): (Operator, bool), fields: &Vec<Field>| Comparison {
            fields: fields.clone(),
            ignores_case,
            ..Comparison::new(&fields[0], operator)
        };
        ways.into_iter()
            .flat_map(|way| groups.iter().map(move |fields| search(way, fields)))
            .collect()
    }

    /// Whether a field has values of the sort that were sent.
    fn is_of_type(&self, field: &Field, sent: &[&Json]) -> bool {
        let sort = |value: &Json| {
            (
                Clock::of(value).is_some(),
                value.to_number().is_some() && Clock::of(value).is_none(),
                matches!(value.to_text().as_deref(), Some("true" | "false")),
            )
        };
        let is_flag = |value: &Json| {
            value.as_bool().is_some()
                && sent
                    .iter()
                    .all(|sent| matches!(sent.to_integer(), Some(0 | 1)))
        };
        let operands = Vec::from_iter(sent.iter().flat_map(|value| value.items()).map(|value| {
            value
                .as_str()
                .and_then(|text| text.split(',').next())
                .map_or(value.clone(), Json::from)
        }));
        self.values(field).iter().any(|value| {
            !value.is_null()
                && (is_flag(value) || operands.iter().any(|operand| sort(operand) == sort(value)))
        })
    }

    fn unnamed_roles(
        &self,
        parameter: &Parameter,
        naming: &Naming<'_>,
        sent: &[&Json],
    ) -> Ranked<Role> {
        let mut roles = Vec::new();
        let name = parameter.steps.join("_");
        for field in self.kind.catalog.fields.iter().filter(|field| {
            !field.is_unshown() && !naming.fields.contains(field) && self.is_of_type(field, sent)
        }) {
            let is_related = field
                .names()
                .iter()
                .any(|step| names::likeness(step, &name) > Likeness::None);
            let is_time_bound = naming
                .hint
                .is_some_and(|hint| hint.operators[0] != Operator::Equal)
                && naming.fields.is_empty()
                && sent.iter().all(|value| Clock::of(value).is_some());
            let tier = |own: Tier| {
                if own == Tier::Named && (is_related || is_time_bound) && field.is_direct() {
                    Tier::Suggested
                } else {
                    Tier::Unnamed
                }
            };
            let plain = self
                .comparisons(field, naming.hint, sent)
                .into_iter()
                .filter(|(_, comparison)| {
                    !comparison.skips_nulls
                        && (field.is_direct() || comparison.operator == Operator::Equal)
                });
            roles.extend(plain.map(|(own, comparison)| (tier(own), Role::Filter(comparison))));
        }
        let paging = [
            Role::Limit,
            Role::Offset(Numbering::default(), 0),
            Role::Page(1),
            Role::Page(0),
        ];
        roles.extend(
            paging
                .into_iter()
                .filter(|_| sent.iter().all(|value| value.to_integer().is_some()))
                .map(|role| (Tier::Unnamed, role)),
        );
        roles.extend([Role::Sort, Role::After, Role::From].map(|role| (Tier::Unnamed, role)));
        roles.extend(
            self.searches()
                .into_iter()
                .take(12)
                .filter(|_| sent.iter().all(|value| value.as_str().is_some()))
                .map(|search| (Tier::Unnamed, Role::Filter(search))),
        );
        roles
    }

    /// What one value of a parameter may mean, if it does not mean what the others do.
    pub fn roles_of_value(&self, parameter: &Parameter) -> Ranked<Option<Role>> {
        let text = parameter
            .value
            .to_text()
            .unwrap_or_else(|| parameter.value.serialize().into());
        let name = format!("{} {text}", parameter.signature);
        let mut roles = vec![
            (Tier::Named, None),
            (Tier::Suggested, Some(Role::Unfiltered)),
            (Tier::Suggested, Some(Role::Inert)),
        ];
        if SORTING.are_in(&parameter.signature) {
            roles.extend(
                self.sort_keys()
                    .into_iter()
                    .map(|(tier, key)| (tier.max(Tier::Suggested), Some(Role::SortBy(key)))),
            );
            return roles;
        }
        let is_related = |test: &Test| {
            let steps = test.comparison.fields[0]
                .names()
                .into_iter()
                .map(|step| step.to_string());
            steps
                .chain(test.operands.iter().map(|operand| operand.text.clone()))
                .filter(|word| names::likeness(word, &name) > Likeness::None)
                .count()
        };
        let mut tests = self.state_tests();
        tests.sort_by_cached_key(|test| core::cmp::Reverse(is_related(test)));
        roles.extend(tests.into_iter().map(|test| {
            (
                if is_related(&test) > 0 {
                    Tier::Suggested
                } else {
                    Tier::Unnamed
                },
                Some(Role::Fixed(test)),
            )
        }));
        roles
    }

    /// Whether a value is the usual word for no filter at all.
    pub fn means_everything(value: &Json) -> bool {
        value
            .as_str()
            .is_some_and(|text| EVERYTHING.has(&text.to_ascii_lowercase()))
    }

    /// Tests of the fields that have few values, or may have none.
    fn state_tests(&self) -> Vec<Test> {
        let mut fields = Vec::from_iter(
            self.kind
                .catalog
                .fields
                .iter()
                .filter(|field| !field.is_unshown()),
        );
        fields.sort_by_key(|field| (!STATE.are_in(field.last_name()), !field.is_direct()));
        let mut tests = Vec::new();
        for field in fields.into_iter().take(80) {
            let values = self.values(field);
            let kinds = distinct(
                values
                    .iter()
                    .filter(|value| !value.is_null() && value.is_scalar()),
            );
            let is_state = kinds.len() <= 6
                && !names::is_identity(field.last_name())
                && (kinds.len() < values.len()
                    || STATE.are_in(field.last_name())
                    || kinds.iter().all(|value| value.as_bool().is_some()))
                && kinds.iter().all(|value| Clock::of(value).is_none())
                && (field.is_direct() || kinds.iter().all(|value| value.as_bool().is_some()));
            let equal = Comparison::new(field, Operator::Equal);
            for value in kinds.iter().filter(|_| is_state) {
                tests.extend([
                    equal.with(value),
                    Comparison {
                        is_negated: true,
                        ..equal.clone()
                    }
                    .with(value),
                ]);
            }
            if field.is_direct()
                && !kinds.is_empty()
                && values.iter().filter(|value| !value.is_null()).count() < self.samples.len()
            {
                tests.extend([true, false].map(|is_empty| {
                    Comparison::new(field, Operator::IsEmpty).with(&is_empty.into())
                }));
            }
        }
        tests
    }

    fn sort_keys(&self) -> Ranked<SortKey> {
        let is_identity = |field: &Field| self.kind.identity.as_ref() == Some(&field.own_path());
        let fields = self.kind.catalog.fields.iter().filter(|field| {
            !field.is_unshown() && (field.is_direct() || PROSE.spell(field.last_name()))
        });
        let ranked = fields.filter_map(|field| {
            let values = self.values(field);
            let is_clock = values.iter().any(|value| Clock::of(value).is_some());
            let rank = match () {
                () if distinct(&values).len() < 2 => return None,
                () if !field.is_direct() => 5,
                // The table has them in the order of a number that is inside their identities.
                () if is_identity(field) => {
                    if Numbering::of(&Vec::from_iter(&values)).is_some() {
                        5
                    } else {
                        0
                    }
                }
                () if is_clock && CREATED.are_in(field.last_name()) => 2,
                () if is_clock && MODIFIED.are_in(field.last_name()) => 3,
                () if self.samples.len() > 3
                    && (is_clock
                        || Words(&["name", "title", "position", "order", "rank"])
                            .spell(field.last_name())) =>
                {
                    4
                }
                () => 5,
            };
            Some((rank, Basis::Field(field.clone())))
        });
        let is_aged = self.samples.iter().all(|fields| {
            crate::census::creation_time(fields).is_some()
                || self
                    .kind
                    .identity
                    .as_ref()
                    .and_then(|identity| Numbering::of(&[identity.get(fields)?]))
                    .is_some()
        });
        // Otherwise the table has them as a list did, so that its order proves nothing.
        let age_rank = if is_aged || self.samples.len() < 4 {
            1
        } else {
            4
        };
        let mut bases = Vec::from_iter(ranked.take(60).chain([(age_rank, Basis::Age)]));
        bases.sort_by_key(|(rank, _)| *rank);
        let tier = |rank| if rank < 5 { Tier::Named } else { Tier::Unnamed };
        bases
            .into_iter()
            .flat_map(|(rank, basis)| {
                [false, true]
                    .map(|is_descending| (tier(rank), SortKey::new(basis.clone(), is_descending)))
            })
            .collect()
    }

    /// For each habit of a list: the ways that it may be, the likeliest first.
    pub fn habits(&self, facts: &ListFacts) -> Vec<Ranked<Choice>> {
        let named = |choices: &[Choice]| {
            Vec::from_iter(choices.iter().map(|choice| (Tier::Named, choice.clone())))
        };
        let keys = self.sort_keys();
        let mut orders = Vec::from_iter(keys.iter().map(|(tier, key)| (*tier, vec![key.clone()])));
        let age = SortKey::new(Basis::Age, false);
        orders.push((
            Tier::Suggested,
            vec![SortKey::new(Basis::Born, true), age.clone()],
        ));
        orders.push((
            Tier::Suggested,
            vec![SortKey::new(Basis::Touched, false), age.clone()],
        ));
        orders.push((
            Tier::Suggested,
            vec![SortKey::new(Basis::Touched, true), age.clone()],
        ));
        orders.sort_by_key(|(tier, _)| *tier);
        let recorded = SortKey::new(Basis::Recorded(facts.order.clone()), false);
        orders.extend(
            [
                vec![recorded.clone()],
                vec![SortKey::new(Basis::Born, true), recorded.clone()],
            ]
            .map(|keys| (Tier::Unnamed, keys)),
        );

        let mut ties = named(&[Ties::Usual, Ties::By(age), Ties::WithFirstKey].map(Choice::Ties));
        ties.extend(
            keys.into_iter()
                .map(|(_, key)| key)
                .chain([recorded])
                .map(|key| (Tier::Unnamed, Choice::Ties(Ties::By(key)))),
        );

        let stated = facts
            .stated_limit
            .map(|limit| (Tier::Named, Choice::DefaultLimit(Some(limit))));
        let limits = stated
            .into_iter()
            .chain([(Tier::Suggested, Choice::DefaultLimit(None))])
            .chain(
                facts
                    .counts
                    .iter()
                    .map(|&count| (Tier::Unnamed, Choice::DefaultLimit(Some(count)))),
            );
        let most = [(Tier::Named, Choice::Most(None))].into_iter().chain(
            facts
                .counts
                .iter()
                .max()
                .map(|&count| (Tier::Unnamed, Choice::Most(Some(count)))),
        );

        let hiding = facts
            .soft_deletes
            .iter()
            .map(|test| (Tier::Named, Choice::DefaultFilter(Some(test.clone()))));
        let unfiltered = (Tier::Named, Choice::DefaultFilter(None));
        let states = self.state_tests().into_iter().map(|test| {
            (
                if STATE.are_in(test.comparison.fields[0].last_name()) {
                    Tier::Suggested
                } else {
                    Tier::Unnamed
                },
                Choice::DefaultFilter(Some(test)),
            )
        });
        vec![
            limits.collect(),
            orders
                .into_iter()
                .map(|(tier, keys)| (tier, Choice::Order(keys)))
                .collect(),
            hiding.chain([unfiltered]).chain(states).collect(),
            most.collect(),
            vec![
                (Tier::Named, Choice::Descends(false)),
                (Tier::Suggested, Choice::Descends(true)),
            ],
            ties,
            named(
                &[Collation::Bytes, Collation::IgnoreCase, Collation::Letters]
                    .map(Choice::Collation),
            ),
            named(&[Nulls::Least, Nulls::Greatest, Nulls::Last].map(Choice::Nulls)),
        ]
    }
}

/// What the recordings of a list say of its habits.
pub struct ListFacts {
    /// The keys as the lists without a sorting parameter had them.
    pub order: Rc<Set<Name>>,
    /// The lengths of the longest lists.
    pub counts: Vec<usize>,
    /// The size of a page that an answer states, for a call that asks for none.
    pub stated_limit: Option<usize>,
    /// The tests that entities fail once a delete has only marked them.
    pub soft_deletes: Vec<Test>,
}

/// The operator among some words, and whether one is neither that nor noise.
fn read_operator(words: &[String]) -> (Option<Hint>, bool) {
    let telling = Vec::from_iter(
        words
            .iter()
            .map(String::as_str)
            .filter(|word| !NOISE.has(word)),
    );
    let mut runs = (0..telling.len()).flat_map(|start| {
        (start + 1..=telling.len())
            .rev()
            .map(move |end| (start, end))
    });
    let longest = runs
        .clone()
        .find(|&(start, end)| end - start == telling.len() && operators::hint(&telling).is_some());
    // Of `range.gte` and `match.value` the last word says most.
    let run = longest
        .or_else(|| runs.rfind(|&(start, end)| operators::hint(&telling[start..end]).is_some()));
    let Some((start, end)) = run else {
        return (None, !telling.is_empty());
    };
    let mut others = telling[..start].iter().chain(&telling[end..]);
    (
        operators::hint(&telling[start..end]),
        others.any(|word| operators::hint(&[word]).is_none()),
    )
}
