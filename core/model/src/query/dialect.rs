//! What the parameters of one list mean. A dialect takes the terms of a call, and gives the query that they make.

use super::cursors::Cursors;
use super::filter::{Comparison, Filter, Operator, Test};
use super::order::{self, AskedKey, Basis, Collation, Nulls, Order, SortKey};
use super::terms::{Parameter, Term};
use super::{Anchor, Query, Window};
use crate::field::Catalog;
use crate::names;
use crate::prelude::*;
use crate::store::{KindId, Store};
use crate::values::numbering::Numbering;
use crate::writes::conversion::flag;

/// The size of a page where a call asks for one by its number, and nothing shows how long that is.
const LIKELY_PAGE_SIZE: usize = 10;
/// The limit that asks for all entities.
const NO_LIMIT: i64 = -1;
/// A larger offset is cut to this, to leave room for adding to it.
const LARGEST_OFFSET: usize = usize::MAX / 4;

/// What a parameter does to a list.
#[derive(Debug, Clone, PartialEq)]
pub enum Role {
    /// It does not change which entities are listed.
    Inert,
    Filter(Comparison),
    /// For one value: a test that has nothing to do with how that is spelled, as with `status=closed`.
    Fixed(Test),
    /// For one value: it lifts the default filter, as `state=all` does.
    Unfiltered,
    /// The end of a range. It makes a test for equality of the same field the start of that.
    Until(Comparison),
    /// A flag that asks for the total and no entities.
    CountOnly,
    Sort,
    /// For one value: an order that it does not spell out, as with `sort=newest`.
    SortBy(SortKey),
    Direction,
    /// With this value, the order is the other way round.
    Reverse(bool),
    Limit,
    /// A limit that counts from the end.
    Last,
    /// The number in it, plus this, is how many are skipped.
    Offset(Numbering, i64),
    /// With the number of the first page.
    Page(i64),
    /// The number in it, plus this, is the offset just after the last.
    End(i64),
    After,
    From,
    Before,
}

/// The order of entities that the sort keys do not tell apart.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Ties {
    /// The order that the list has when none is asked for.
    #[default]
    Usual,
    By(SortKey),
    /// By age, in the direction of the first key.
    WithFirstKey,
}

#[derive(Debug, Clone, Default)]
pub struct Dialect {
    /// By signature. A role for one value is under [`value_signature`].
    pub roles: Map<Name, Role>,
    /// It holds unless a parameter is about the same field.
    pub default_filter: Option<Test>,
    pub default_limit: Option<usize>,
    /// The longest page that it gives.
    pub most: Option<usize>,
    pub order: Vec<SortKey>,
    pub ties: Ties,
    pub collation: Collation,
    pub nulls: Nulls,
    /// Whether a sort key without a direction descends.
    pub descends: bool,
    /// Whether entities that are asked for by their identities come in the order of those.
    pub orders_as_asked: bool,
}

/// One setting of a dialect, with a value for it.
#[derive(Debug, Clone, PartialEq)]
pub enum Choice {
    Role(Name, Option<Role>),
    DefaultFilter(Option<Test>),
    DefaultLimit(Option<usize>),
    Most(Option<usize>),
    Order(Vec<SortKey>),
    Ties(Ties),
    Collation(Collation),
    Nulls(Nulls),
    Descends(bool),
    OrdersAsAsked(bool),
}

/// What a role for one value of a parameter is kept under.
pub fn value_signature(parameter: &Parameter) -> Name {
    format!("{}={}", parameter.signature, parameter.value_text()).into()
}

/// Where the entities of a list are.
#[derive(Clone, Copy)]
pub struct Source<'s> {
    pub kind: KindId,
    pub catalog: &'s Catalog,
    pub store: &'s Store,
    pub cursors: &'s Cursors,
}

impl Dialect {
    /// A copy with one setting changed.
    pub fn with(&self, choice: &Choice) -> Self {
        let mut other = self.clone();
        match choice.clone() {
            Choice::Role(signature, Some(role)) => {
                other.roles.insert(signature, role);
            }
            Choice::Role(signature, None) => {
                other.roles.swap_remove(&signature);
            }
            Choice::DefaultFilter(test) => other.default_filter = test,
            Choice::DefaultLimit(limit) => other.default_limit = limit,
            Choice::Most(limit) => other.most = limit,
            Choice::Order(keys) => other.order = keys,
            Choice::Ties(ties) => other.ties = ties,
            Choice::Collation(collation) => other.collation = collation,
            Choice::Nulls(nulls) => other.nulls = nulls,
            Choice::Descends(descends) => other.descends = descends,
            Choice::OrdersAsAsked(as_asked) => other.orders_as_asked = as_asked,
        }
        other
    }

    pub fn role(&self, parameter: &Parameter) -> Option<&Role> {
        self.roles
            .get(&value_signature(parameter))
            .or(self.roles.get(&parameter.signature))
    }

    /// The query that some terms make, and whether each value made sense in its role.
    pub fn read(&self, terms: &Term, source: Source<'_>) -> (Query, bool) {
        let mut draft = Draft {
            is_understood: true,
            ..Draft::default()
        };
        let mut filter = draft.filter(terms, self, source).unwrap_or_default();
        if let Some(default) = &self.default_filter
            && !draft.is_unfiltered
            && !tests_same_field(&filter, default)
        {
            filter = Filter::All(vec![filter, Filter::Test(default.clone())]);
        }
        if let Some(end) = &draft.range_end {
            open_range(&mut filter, end);
        }
        let mut order = self.order(&draft);
        if self.orders_as_asked && draft.keys.is_empty() {
            order.keys.splice(..0, order_of_operands(&filter));
        }
        let query = Query {
            filter,
            order,
            window: self.window(&mut draft),
        };
        (query, draft.is_understood)
    }

    fn order(&self, draft: &Draft) -> Order {
        let is_asked = !draft.keys.is_empty();
        let mut keys = if is_asked {
            self.asked_keys(draft)
        } else {
            self.default_keys(draft)
        };
        match &self.ties {
            Ties::Usual if is_asked => keys.extend(self.order.iter().cloned()),
            Ties::Usual => {}
            Ties::By(key) => keys.push(key.clone()),
            Ties::WithFirstKey => keys.push(SortKey::new(Basis::Age, keys[0].is_descending)),
        }
        for key in &mut keys {
            key.is_descending ^= draft.is_reversed;
        }
        Order {
            keys,
            collation: self.collation,
            nulls: self.nulls,
        }
    }

    fn asked_keys(&self, draft: &Draft) -> Vec<SortKey> {
        let mut keys = Vec::new();
        for (index, key) in draft.keys.iter().enumerate() {
            let stated = key.is_descending.or(draft.direction(index));
            keys.push(SortKey::new(
                key.basis.clone(),
                stated.unwrap_or(self.descends),
            ));
        }
        keys
    }

    /// The keys for a call that names none. It may still give a direction.
    fn default_keys(&self, draft: &Draft) -> Vec<SortKey> {
        let mut keys = self.order.clone();
        if keys.is_empty() {
            keys.push(SortKey::new(Basis::Age, false));
        }
        if let Some(is_descending) = draft.direction(0) {
            keys[0].is_descending = is_descending;
        }
        keys
    }

    fn window(&self, draft: &mut Draft) -> Window {
        let up_to_end = draft.end.map(|end| end.saturating_sub(draft.offset));
        let mut limit = if draft.is_unlimited {
            None
        } else {
            up_to_end.or(draft.limit).or(self.default_limit)
        };
        if let Some(most) = self.most {
            limit = Some(limit.map_or(most, |limit| limit.min(most)));
        }
        if limit.is_none() && draft.page.is_some_and(|page| page > 0) {
            draft.is_understood = false;
            limit = Some(LIKELY_PAGE_SIZE);
        }
        let skipped = draft.page.unwrap_or(0).saturating_mul(limit.unwrap_or(0));
        Window {
            offset: draft.offset.saturating_add(skipped),
            limit,
            is_from_end: draft.is_from_end,
            anchor: draft.anchor.take(),
        }
    }
}

/// Makes the test for equality of the field that `end` bounds a lower bound.
fn open_range(filter: &mut Filter, end: &Comparison) {
    match filter {
        Filter::All(parts) => parts.iter_mut().for_each(|part| open_range(part, end)),
        Filter::Test(test)
            if test.comparison.operator == Operator::Equal
                && test.comparison.fields == end.fields =>
        {
            let start = Comparison {
                operator: Operator::AtLeast,
                ..end.clone()
            };
            let keys = test.operands.iter().map(|operand| operand.text.as_str());
            *test = start.with(&keys.map(Json::from).collect());
        }
        Filter::Test(_) | Filter::Any(_) | Filter::Not(_) => {}
    }
}

/// The order of the keys that a filter lists, if it lists some.
fn order_of_operands(filter: &Filter) -> Option<SortKey> {
    let lists_keys = |test: &&Test| {
        let is_identity =
            matches!(test.comparison.fields[0].names()[..], [name] if names::IDENTITY.spell(name));
        is_identity && test.comparison.operator == Operator::Equal && test.operands.len() > 1
    };
    let test = filter.tests().into_iter().find(lists_keys)?;
    let keys = test
        .operands
        .iter()
        .map(|operand| operand.text.as_str().into());
    Some(SortKey::new(
        Basis::Recorded(Rc::new(keys.collect())),
        false,
    ))
}

/// Whether a filter has a test of just the field that `default` is about.
fn tests_same_field(filter: &Filter, default: &Test) -> bool {
    filter
        .tests()
        .iter()
        .any(|test| match &test.comparison.fields[..] {
            [field] => field.own_path() == default.comparison.fields[0].own_path(),
            _ => false,
        })
}

/// What the parameters of a call have said so far.
#[derive(Default)]
struct Draft {
    is_unfiltered: bool,
    range_end: Option<Comparison>,
    keys: Vec<AskedKey>,
    /// Whether each key descends, where another parameter says so, as in `sort=a,b&order=desc,asc`.
    directions: Vec<bool>,
    is_reversed: bool,
    limit: Option<usize>,
    is_unlimited: bool,
    is_from_end: bool,
    offset: usize,
    /// From 0.
    page: Option<usize>,
    end: Option<usize>,
    anchor: Option<Anchor>,
    is_understood: bool,
}

impl Draft {
    /// Whether a parameter says that the key at `index` descends. The first direction stands in for missing ones.
    fn direction(&self, index: usize) -> Option<bool> {
        self.directions
            .get(index)
            .or(self.directions.first())
            .copied()
    }

    /// The filter that a term makes, if any. Parameters that do not filter are noted in the draft.
    fn filter(&mut self, term: &Term, dialect: &Dialect, source: Source<'_>) -> Option<Filter> {
        match term {
            Term::All(terms) => self.filters(terms, dialect, source).map(Filter::All),
            Term::Any(terms) => self.filters(terms, dialect, source).map(Filter::Any),
            Term::Not(term) => Some(Filter::Not(self.filter(term, dialect, source)?.into())),
            Term::Leaf(parameter) => match dialect.role(parameter)? {
                Role::Filter(comparison) => {
                    // Forms send `title=` for a box that was left blank.
                    let is_blank =
                        parameter.value.as_str() == Some("") && !parameter.is_in_language;
                    (!is_blank).then(|| Filter::Test(comparison.with(&parameter.value)))
                }
                Role::Fixed(test) => Some(Filter::Test(test.clone())),
                Role::Until(comparison) => {
                    self.range_end = Some(comparison.clone());
                    Some(Filter::Test(comparison.with(&parameter.value)))
                }
                role => {
                    self.is_understood &= self.note(role, &parameter.value, source).is_some();
                    None
                }
            },
        }
    }

    /// `None` if no term makes a filter.
    fn filters(
        &mut self,
        terms: &[Term],
        dialect: &Dialect,
        source: Source<'_>,
    ) -> Option<Vec<Filter>> {
        let filters: Vec<Filter> = terms
            .iter()
            .filter_map(|term| self.filter(term, dialect, source))
            .collect();
        (!filters.is_empty()).then_some(filters)
    }

    /// Notes what a value says in a role. `None` if it makes no sense there.
    fn note(&mut self, role: &Role, value: &Json, source: Source<'_>) -> Option<()> {
        let anchor = || source.cursors.key(value, source.kind, source.store);
        match role {
            Role::Inert | Role::Filter(_) | Role::Fixed(_) | Role::Until(_) => {}
            // The page is past the end, so that it is empty and none follows.
            Role::CountOnly => {
                if flag(&value.to_text()?)? {
                    self.offset = LARGEST_OFFSET;
                }
            }
            Role::Unfiltered => self.is_unfiltered = true,
            Role::Sort => self.keys.extend(order::parse(value, source.catalog)?),
            Role::SortBy(key) => self.keys.push(AskedKey {
                basis: key.basis.clone(),
                is_descending: key.is_descending.then_some(true),
            }),
            Role::Direction => self.directions = read_directions(value)?,
            Role::Reverse(reversing) => self.is_reversed = flag(&value.to_text()?)? == *reversing,
            Role::Limit if value.to_integer() == Some(NO_LIMIT) => self.is_unlimited = true,
            Role::Limit | Role::Last => {
                self.limit = Some(to_count(value.to_integer()?, 0)?);
                self.is_from_end = *role == Role::Last;
            }
            // An empty cursor asks for the first page.
            Role::Offset(..) | Role::After | Role::From | Role::Before
                if value.as_str() == Some("") => {}
            Role::Offset(numbering, shift) => match numbering.read(value) {
                Some(number) => self.offset += to_count(number, *shift)?.min(LARGEST_OFFSET),
                None if numbering.is_bare() => return None,
                // A cursor without an offset in it may still point at an entity.
                None => self.anchor = Some(Anchor::After(anchor()?)),
            },
            Role::Page(first) => self.page = Some(to_count(value.to_integer()?, -first)?),
            Role::End(shift) => self.end = Some(to_count(value.to_integer()?, *shift)?),
            Role::After => self.anchor = Some(Anchor::After(anchor()?)),
            Role::From => self.anchor = Some(Anchor::From(anchor()?)),
            Role::Before => self.anchor = Some(Anchor::Before(anchor()?)),
        }
        Some(())
    }
}

/// The sum, unless it is negative or too large.
fn to_count(number: i64, shift: i64) -> Option<usize> {
    usize::try_from(number.checked_add(shift)?).ok()
}

/// Whether each direction in `desc,asc` or `["desc", "asc"]` descends. `None` if some word is no direction.
fn read_directions(value: &Json) -> Option<Vec<bool>> {
    let mut directions = Vec::new();
    for text in value.items().iter().filter_map(Json::to_text) {
        for word in text.split(',') {
            directions.push(order::direction(&word.into())?);
        }
    }
    Some(directions)
}
