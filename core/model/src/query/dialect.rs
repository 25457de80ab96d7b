//! What the parameters of one list mean.

use super::cursors::Cursors;
use super::filter::{Comparison, Filter, Test};
use super::order::{self, Basis, Collation, Nulls, Order, SortKey};
use super::terms::{Parameter, Term};
use super::{Anchor, Query, Window};
use crate::field::{Catalog, Field};
use crate::prelude::*;
use crate::store::{KindId, Store};
use crate::values::numbering::Numbering;
use crate::writes::conversion::flag;

/// The size of a page where a call asks for one by its number, and nothing shows how long that is.
const LIKELY_PAGE_SIZE: usize = 10;

#[derive(Debug, Clone, PartialEq)]
pub enum Role {
    /// It does not change which entities are listed.
    Inert,
    Filter(Comparison),
    /// For one value: a test that has nothing to do with how that is spelled, as with `status=closed`.
    Fixed(Test),
    /// For one value: it lifts the default filter, as `state=all` does.
    Unfiltered,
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
}

/// One thing that a dialect could be otherwise in.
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
}

/// What a role for one value of a parameter is kept under.
pub fn value_signature(parameter: &Parameter) -> Name {
    format!(
        "{}={}",
        parameter.signature,
        parameter
            .value
            .to_text()
            .unwrap_or_else(|| parameter.value.serialize().into())
    )
    .into()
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
    pub fn with(&self, choice: &Choice) -> Self {
        let mut other = self.clone();
        match choice.clone() {
            Choice::Role(signature, Some(role)) => drop(other.roles.insert(signature, role)),
            Choice::Role(signature, None) => drop(other.roles.swap_remove(&signature)),
            Choice::DefaultFilter(test) => other.default_filter = test,
            Choice::DefaultLimit(limit) => other.default_limit = limit,
            Choice::Most(limit) => other.most = limit,
            Choice::Order(keys) => other.order = keys,
            Choice::Ties(ties) => other.ties = ties,
            Choice::Collation(collation) => other.collation = collation,
            Choice::Nulls(nulls) => other.nulls = nulls,
            Choice::Descends(descends) => other.descends = descends,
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
        let is_about = |test: &Test, field: &Field| {
            test.comparison.fields.len() == 1
                && test.comparison.fields[0].own_path() == field.own_path()
        };
        let is_lifted = |default: &&Test| {
            draft.is_unfiltered
                || filter
                    .tests()
                    .iter()
                    .any(|test| is_about(test, &default.comparison.fields[0]))
        };
        if let Some(default) = self
            .default_filter
            .as_ref()
            .filter(|default| !is_lifted(default))
        {
            filter = Filter::All(vec![filter, Filter::Test(default.clone())]);
        }
        let query = Query {
            filter,
            order: self.order(&draft),
            window: self.window(&mut draft),
        };
        (query, draft.is_understood)
    }

    fn order(&self, draft: &Draft) -> Order {
        let stated = |index: usize| {
            draft
                .directions
                .get(index)
                .or(draft.directions.first())
                .copied()
        };
        let asked = draft.keys.iter().enumerate().map(|(index, (basis, own))| {
            SortKey::new(
                basis.clone(),
                own.or(stated(index)).unwrap_or(self.descends),
            )
        });
        let mut keys = Vec::from_iter(asked);
        let is_asked = !keys.is_empty();
        if !is_asked {
            keys.clone_from(&self.order);
            keys.extend(keys.is_empty().then_some(SortKey::new(Basis::Age, false)));
            keys[0].is_descending = stated(0).unwrap_or(keys[0].is_descending);
        }
        match &self.ties {
            Ties::Usual if is_asked => keys.extend(self.order.iter().cloned()),
            Ties::Usual => {}
            Ties::By(key) => keys.push(key.clone()),
            Ties::WithFirstKey => keys.push(SortKey::new(Basis::Age, keys[0].is_descending)),
        }
        keys.iter_mut()
            .for_each(|key| key.is_descending ^= draft.is_reversed);
        Order {
            keys,
            collation: self.collation,
            nulls: self.nulls,
        }
    }

    fn window(&self, draft: &mut Draft) -> Window {
        let up_to_end = draft.end.map(|end| end.saturating_sub(draft.offset));
        let mut limit = up_to_end
            .or(draft.limit)
            .or(self.default_limit)
            .filter(|_| !draft.is_unlimited);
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

/// What the parameters of a call have said so far.
#[derive(Default)]
struct Draft {
    is_unfiltered: bool,
    keys: Vec<(Basis, Option<bool>)>,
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
    fn filter(&mut self, term: &Term, dialect: &Dialect, source: Source<'_>) -> Option<Filter> {
        let mut parts = |terms: &[Term]| {
            Some(Vec::from_iter(
                terms
                    .iter()
                    .filter_map(|term| self.filter(term, dialect, source)),
            ))
            .filter(|parts| !parts.is_empty())
        };
        match term {
            Term::All(terms) => parts(terms).map(Filter::All),
            Term::Any(terms) => parts(terms).map(Filter::Any),
            Term::Not(term) => Some(Filter::Not(self.filter(term, dialect, source)?.into())),
            Term::Leaf(parameter) => match dialect.role(parameter)? {
                Role::Filter(_)
                    if parameter.value.as_str() == Some("") && !parameter.is_in_language =>
                {
                    None
                }
                Role::Filter(comparison) => Some(Filter::Test(comparison.with(&parameter.value))),
                Role::Fixed(test) => Some(Filter::Test(test.clone())),
                role => {
                    self.is_understood &= self.take(role, &parameter.value, source).is_some();
                    None
                }
            },
        }
    }

    /// `None` if the value makes no sense in the role.
    fn take(&mut self, role: &Role, value: &Json, source: Source<'_>) -> Option<()> {
        let count =
            |number: Option<i64>, more: i64| usize::try_from(number?.checked_add(more)?).ok();
        let anchor = || source.cursors.key(value, source.kind, source.store);
        match role {
            Role::Inert | Role::Filter(_) | Role::Fixed(_) => {}
            Role::Unfiltered => self.is_unfiltered = true,
            Role::Sort => self.keys.extend(
                order::parse(value, source.catalog)?
                    .into_iter()
                    .map(|(field, own)| (Basis::Field(field), own)),
            ),
            Role::SortBy(key) => self
                .keys
                .push((key.basis.clone(), Some(true).filter(|_| key.is_descending))),
            Role::Direction => {
                let words = value
                    .items()
                    .iter()
                    .filter_map(Json::to_text)
                    .flat_map(|text| Vec::from_iter(text.split(',').map(Json::from)));
                self.directions = words
                    .map(|word| order::direction(&word))
                    .collect::<Option<_>>()?;
            }
            Role::Reverse(reversing) => self.is_reversed = flag(&value.to_text()?)? == *reversing,
            Role::Limit if value.to_integer() == Some(-1) => self.is_unlimited = true,
            Role::Limit | Role::Last => {
                (self.limit, self.is_from_end) =
                    (Some(count(value.to_integer(), 0)?), *role == Role::Last)
            }
            Role::Offset(..) | Role::After | Role::From | Role::Before
                if value.as_str() == Some("") => {}
            Role::Offset(numbering, _)
                if !numbering.is_bare() && numbering.read(value).is_none() =>
            {
                self.anchor = Some(Anchor::After(anchor()?))
            }
            Role::Offset(numbering, more) => {
                self.offset += count(numbering.read(value), *more)?.min(usize::MAX / 4)
            }
            Role::Page(first) => self.page = Some(count(value.to_integer(), -first)?),
            Role::End(more) => self.end = Some(count(value.to_integer(), *more)?),
            Role::After => self.anchor = Some(Anchor::After(anchor()?)),
            Role::From => self.anchor = Some(Anchor::From(anchor()?)),
            Role::Before => self.anchor = Some(Anchor::Before(anchor()?)),
        }
        Some(())
    }
}
