//! Takes a field and the values that a parameter was sent with, and gives the comparisons that the parameter may make.

use core::slice;

use super::candidates::{Ranked, Suggester, Tier};
use super::filter::{Comparison, Operator};
use super::operators::Hint;
use crate::field::Field;
use crate::names::Words;
use crate::prelude::*;
use crate::values::clock::Clock;
use crate::values::text::is_random;

/// Fields that people search.
pub const PROSE: Words = Words(&[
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
/// The operators that are tried for text, even if the name does not spell them.
const TEXT_OPERATORS: &[Operator] = &[
    Operator::Equal,
    Operator::Contains,
    Operator::StartsWith,
    Operator::Words,
    Operator::Prefixes,
    Operator::Like,
    Operator::HasAll,
];
/// Those that are tried for numbers, times and all else.
const VALUE_OPERATORS: &[Operator] = &[
    Operator::Equal,
    Operator::HasAll,
    Operator::AtLeast,
    Operator::AtMost,
    Operator::Greater,
    Operator::Less,
];
/// How a search may match, and whether it ignores case. The likeliest is first.
const SEARCH_MODES: [(Operator, bool); 4] = [
    (Operator::Contains, true),
    (Operator::Words, true),
    (Operator::Prefixes, true),
    (Operator::Contains, false),
];
/// How many fields a search may be about. Each adds candidates, and each candidate takes time to try.
const MOST_SEARCHED_FIELDS: usize = 24;
/// How many pairs of those are tried.
const MOST_SEARCHED_PAIRS: usize = 40;

/// What the name and the values of a parameter say of how it compares a field.
struct Clues {
    hint: Option<Hint>,
    /// Whether some value has letters and is no time.
    is_text: bool,
    has_wildcard: bool,
    /// Whether some value looks like a list, as `a,b` and `a|b` do.
    has_separator: bool,
    /// Whether each value is `true` or `false`.
    are_flags: bool,
    is_list_field: bool,
}

impl Clues {
    fn new(hint: Option<Hint>, sent: &[&Json], is_list_field: bool) -> Self {
        let texts = || sent.iter().filter_map(|value| value.as_str());
        Self {
            hint,
            is_text: sent.iter().flat_map(|value| value.items()).any(is_worded),
            has_wildcard: texts().any(|text| text.len() > 1 && text.contains(['%', '*'])),
            has_separator: texts().any(|text| text.contains([',', '|'])),
            are_flags: sent.iter().all(|value| spells_flag(value)),
            is_list_field,
        }
    }

    /// Whether the name says that the value is a list, as `in` does.
    fn names_a_list(&self) -> bool {
        self.hint.is_some_and(|hint| hint.splits)
    }

    /// The operators that the name may mean, the likeliest first. There is at least one.
    fn named_operators(&self) -> Vec<Operator> {
        let mut named = self
            .hint
            .map_or(vec![Operator::Equal], |hint| hint.operators.to_vec());
        if self.has_wildcard && named.contains(&Operator::Like) {
            named = vec![Operator::Like];
        }
        if self.is_list_field && named[0] == Operator::Contains {
            named.insert(0, Operator::Equal);
        }
        named
    }

    /// The operators that the name may mean, and then the others that suit the values.
    fn operators(&self) -> Ranked<Operator> {
        let named = self.named_operators();
        let mut operators = Vec::new();
        for &operator in &named {
            // `from` does not say whether its bound is included, so `>` and `>=` are rivals.
            let is_bound = matches!(
                operator,
                Operator::Greater | Operator::AtLeast | Operator::Less | Operator::AtMost
            );
            let tests_list = operator == Operator::HasAll && self.is_list_field;
            let is_named = operator == named[0] || is_bound || tests_list;
            operators.push((Tier::named_if(is_named), operator));
        }

        // `tags=a,b` may ask for both tags as well as for either. `tags_in=a,b` may not.
        let may_mean_all =
            self.is_list_field && named[0] == Operator::Equal && !self.names_a_list();
        let usual = if self.is_text {
            TEXT_OPERATORS
        } else {
            VALUE_OPERATORS
        };
        let emptiness = self.are_flags.then_some(&Operator::IsEmpty);
        for &operator in usual.iter().chain(emptiness) {
            if !named.contains(&operator) {
                let is_named = operator == Operator::HasAll && may_mean_all;
                operators.push((Tier::named_if(is_named), operator));
            }
        }
        operators
    }

    /// The values of [`Comparison::ignores_case`] to try, the likeliest first.
    fn case_options(&self, operator: Operator) -> &'static [bool] {
        if !self.is_text {
            &[false]
        } else if self.hint.is_some_and(|hint| hint.ignores_case) {
            &[true]
        } else if is_exact(operator) {
            &[false, true]
        } else {
            &[true, false]
        }
    }

    /// The values of [`Comparison::splits`] to try, the likeliest first.
    fn split_options(&self, operator: Operator) -> &'static [bool] {
        if !is_exact(operator) && operator != Operator::Between {
            &[false]
        } else if self.names_a_list() || self.has_separator {
            &[true, false]
        } else {
            &[false, true]
        }
    }

    /// The values of [`Comparison::is_negated`] to try, the likeliest first.
    fn negation_options(&self, operator: Operator, tier: Tier) -> &'static [bool] {
        if operator == Operator::IsEmpty && tier != Tier::Named {
            &[false, true]
        } else if self.hint.is_some_and(|hint| hint.is_negated) {
            &[true]
        } else {
            &[false]
        }
    }

    /// Each way to compare a field by one operator.
    fn variants(&self, field: &Field, operator: Operator, tier: Tier) -> Ranked<Comparison> {
        let mut variants = Vec::new();
        for &ignores_case in self.case_options(operator) {
            for &splits in self.split_options(operator) {
                for &is_negated in self.negation_options(operator, tier) {
                    let belies_name = self.names_a_list() && !splits;
                    let tier = if belies_name { Tier::Suggested } else { tier };
                    let mut comparison = Comparison {
                        ignores_case,
                        splits,
                        is_negated,
                        ..Comparison::new(field, operator)
                    };
                    if is_negated && operator != Operator::IsEmpty {
                        // An entity without a value may pass a negated test, or fail it as in SQL.
                        variants.push((tier, comparison.clone()));
                        comparison.skips_nulls = true;
                    }
                    variants.push((tier, comparison));
                }
            }
        }
        variants
    }
}

impl Suggester<'_> {
    /// The ways to compare a field, as a hint and the values suggest.
    pub(super) fn comparisons(
        &self,
        field: &Field,
        hint: Option<Hint>,
        sent: &[&Json],
    ) -> Ranked<Comparison> {
        let shape = self.kind.shape.at(&field.own_path());
        let clues = Clues::new(hint, sent, shape.is_some_and(|shape| shape.is_list));
        let operators = clues.operators().into_iter();
        operators
            .flat_map(|(tier, operator)| clues.variants(field, operator, tier))
            .collect()
    }

    /// The ways to search that a parameter such as `q` may stand for, the likeliest first.
    pub(super) fn searches(&self) -> Vec<Comparison> {
        let groups = self.searched_groups();
        let mut searches = Vec::new();
        for (operator, ignores_case) in SEARCH_MODES {
            for fields in &groups {
                searches.push(Comparison {
                    fields: fields.clone(),
                    ignores_case,
                    ..Comparison::new(&fields[0], operator)
                });
            }
        }
        searches
    }

    /// The groups of fields that a search may look in, the likeliest first. None is empty.
    fn searched_groups(&self) -> Vec<Vec<Field>> {
        let searchable: Vec<Field> = self
            .shown_fields()
            .filter(|field| field.last_name() != "__typename")
            .filter(|field| self.values(field).iter().any(is_searchable))
            .take(MOST_SEARCHED_FIELDS)
            .cloned()
            .collect();
        let mut direct = searchable.clone();
        direct.retain(Field::is_direct);
        let mut prose = direct.clone();
        prose.retain(|field| PROSE.are_in(field.last_name()));

        // The entity's own title is likelier than the name of something inside it.
        let mut outermost = prose.clone();
        let least_depth = prose.iter().map(|field| field.0.len()).min();
        outermost.retain(|field| Some(field.0.len()) == least_depth);
        let mut groups = vec![outermost, prose.clone(), direct.clone()];
        groups.extend(direct.into_iter().map(|field| vec![field]));
        for extra in searchable.iter().filter(|field| !prose.contains(field)) {
            groups.push([&prose[..], slice::from_ref(extra)].concat());
        }
        let pairs = prose.iter().flat_map(|first| {
            let others = searchable.iter().filter(move |second| *second != first);
            others.map(move |second| vec![first.clone(), second.clone()])
        });
        groups.extend(pairs.take(MOST_SEARCHED_PAIRS));
        groups.retain(|fields| !fields.is_empty());
        distinct(groups)
    }

    /// Whether a field has values of the type that was sent.
    pub(super) fn is_of_type(&self, field: &Field, sent: &[&Json]) -> bool {
        let are_bits = sent
            .iter()
            .all(|value| matches!(value.to_integer(), Some(0 | 1)));
        let items = sent.iter().flat_map(|value| value.items());
        let sent_types: Vec<ValueType> = items
            .map(|item| ValueType::new(&first_listed(item)))
            .collect();
        let fits = |value: &Json| {
            (are_bits && value.as_bool().is_some()) || sent_types.contains(&ValueType::new(value))
        };
        self.values(field)
            .iter()
            .any(|value| !value.is_null() && fits(value))
    }
}

/// What a value can be read as. Plain text is none of these.
#[derive(PartialEq)]
struct ValueType {
    is_time: bool,
    is_number: bool,
    is_flag: bool,
}

impl ValueType {
    fn new(value: &Json) -> Self {
        let is_time = Clock::of(value).is_some();
        Self {
            is_time,
            is_number: !is_time && value.to_number().is_some(),
            is_flag: spells_flag(value),
        }
    }
}

/// `"a"` for `"a,b"`. A value that is no text stays as it is.
pub fn first_listed(value: &Json) -> Json {
    let first = value.as_str().and_then(|text| text.split(',').next());
    first.map_or_else(|| value.clone(), Json::from)
}

fn is_exact(operator: Operator) -> bool {
    matches!(operator, Operator::Equal | Operator::HasAll)
}

fn spells_flag(value: &Json) -> bool {
    matches!(value.to_text().as_deref(), Some("true" | "false"))
}

/// Whether a value is text with letters, and no time.
fn is_worded(value: &Json) -> bool {
    let has_letters = value
        .as_str()
        .is_some_and(|text| text.contains(char::is_alphabetic));
    has_letters && Clock::of(value).is_none()
}

/// Whether a value is text that someone would search for, and no token or URL.
fn is_searchable(value: &Json) -> bool {
    is_worded(value)
        && value
            .as_str()
            .is_some_and(|text| !is_random(text) && !text.contains("://"))
}
