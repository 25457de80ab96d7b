//! The roles that one list's parameters have, and the evaluator that both checks and serves them.

use alloc::rc::Rc;

use afterwire_base::prelude::*;
use serde::{Serialize, Serializer};

use super::fields::Fields;
use super::order::Collation;
use super::role::{Demand, Role};
use super::test::Test;
use super::{Parameter, parameters};
use crate::state::data::call::{Ask, Refusal};
use crate::state::data::path::Path;
use crate::state::data::value::{Map, Name, Object, Set};

/// The entities that a list draws on, in state order.
#[derive(Default)]
pub struct Rows<'r> {
    pub keys: Vec<&'r Name>,
    pub fields: Vec<&'r Object>,
}

#[derive(Clone, Default)]
pub struct Dialect {
    pub fields: Rc<Fields>,
    pub roles: Map<Name, Role>,
    /// The roles that hold for one name and value only.
    pub by_value: Map<(Name, Name), Role>,
    /// The names and values of lines that the roles get wrong.
    pub doubts: Set<(Name, Name)>,
    /// Filters that other lists proved, with `{}` in place of the field in their names.
    pub spellings: Vec<(String, Role)>,
    /// The fields that a search may also look in, for all that the recordings show.
    pub maybe_searched: Vec<Path>,
    pub collation: Collation,
    /// What is listed while no parameter filters by that field.
    pub default_filter: Option<(Path, Test)>,
    pub default_limit: Option<usize>,
    /// Whether that limit holds only where a page is asked for.
    pub limits_pages_only: bool,
}

/// What a demand selects.
#[derive(Debug, Clone, Default)]
pub struct Page {
    /// Every match in order, as indexes into the rows.
    pub matches: Vec<usize>,
    pub start: usize,
    pub limit: Option<usize>,
    /// How many more matches the application has than the state.
    pub hidden: usize,
    /// How many rows there were.
    pub drawn_from: usize,
}

impl Page {
    pub fn listed(&self) -> &[usize] {
        let rest = self.matches.get(self.start..).unwrap_or_default();
        &rest[..rest.len().min(self.limit.unwrap_or(usize::MAX))]
    }

    pub fn total(&self) -> usize {
        self.matches.len() + self.hidden
    }

    pub fn has_next(&self) -> bool {
        self.start.saturating_add(self.listed().len()) < self.total()
    }

    /// Counted from 0.
    pub fn index(&self) -> usize {
        self.limit
            .and_then(|limit| self.start.checked_div(limit))
            .unwrap_or(0)
    }

    pub fn page_count(&self) -> usize {
        self.total()
            .div_ceil(self.limit.unwrap_or(usize::MAX).max(1))
    }
}

impl Dialect {
    pub fn demand(&self, ask: &Ask) -> Result<Demand, Refusal> {
        let mut demand = Demand::default();
        for parameter in parameters(ask, self.fields.rules) {
            let applied = self
                .role(&parameter)
                .and_then(|role| role.apply(&parameter, &mut demand, &self.fields));
            applied.ok_or_else(|| Refusal::parameter(&parameter.name))?;
        }
        Ok(self.completed(demand))
    }

    fn role(&self, parameter: &Parameter) -> Option<Cow<'_, Role>> {
        let pair = (parameter.name.clone(), parameter.joined());
        (!self.doubts.contains(&pair)).then_some(())?;
        let carried = || {
            self.spellings.iter().find_map(|(spelling, role)| {
                let (before, after) = spelling.split_once("{}")?;
                let (name, mut role) = (
                    parameter.name.strip_prefix(before)?.strip_suffix(after)?,
                    role.clone(),
                );
                *role.field_mut()? = self
                    .fields
                    .paths
                    .iter()
                    .find(|own| own.dotted() == name)?
                    .clone();
                Some(Cow::Owned(role))
            })
        };
        self.by_value
            .get(&pair)
            .or(self.roles.get(&pair.0))
            .map(Cow::Borrowed)
            .or_else(carried)
    }

    /// With the defaults for what it leaves open.
    pub fn completed(&self, mut demand: Demand) -> Demand {
        for (key, &is_descending) in demand.keys.iter_mut().zip(&demand.directions) {
            key.is_descending.get_or_insert(is_descending);
        }
        let applies = |field: &Path| {
            !demand.is_unfiltered && !demand.tests.iter().any(|test| test.concerns(field))
        };
        let default = self.default_filter.iter().find(|(field, _)| applies(field));
        demand.tests.extend(default.map(|(_, test)| test.clone()));
        demand
    }

    /// `None` where the demand has no one meaning, such as a second page of no known size.
    pub fn select(&self, demand: &Demand, rows: &Rows<'_>) -> Option<Page> {
        let passes = |&at: &usize| demand.tests.iter().all(|test| test.passes(rows.fields[at]));
        let mut matches: Vec<_> = (0..rows.fields.len()).filter(passes).collect();
        if !demand.keys.is_empty() {
            self.collation
                .sort(&mut matches, &rows.fields, &demand.keys, self.fields.rules);
        } else if !demand.directions.is_empty() {
            return None;
        }
        let default = self
            .default_limit
            .filter(|_| demand.page.is_some() || !self.limits_pages_only);
        let spanned = demand
            .end
            .map(|end| end.saturating_sub(demand.offset.unwrap_or(0)));
        let limit = demand
            .limit
            .or(spanned)
            .or(default)
            .filter(|&limit| limit < usize::MAX);
        let skipped = match (demand.page, &demand.after) {
            (Some(page @ 1..), _) => page.checked_mul(limit?)?,
            (_, Some(key)) => matches.iter().position(|&at| rows.keys[at] == key)? + 1,
            _ => 0,
        };
        Some(Page {
            matches,
            start: skipped.checked_add(demand.offset.unwrap_or(0))?,
            limit,
            hidden: 0,
            drawn_from: rows.keys.len(),
        })
    }

    /// Refuses a search whose result hangs on fields that no recording shows to be searched or not.
    pub fn check_search(&self, ask: &Ask, demand: &Demand, rows: &Rows<'_>) -> Result<(), Refusal> {
        for parameter in parameters(ask, self.fields.rules)
            .iter()
            .filter(|_| !self.maybe_searched.is_empty())
        {
            let Some(Role::Search { fields }) = self.roles.get(&parameter.name) else {
                continue;
            };
            let [sure, unsure] =
                [fields, &self.maybe_searched].map(|own| Test::search(own, &parameter.joined()));
            let hangs = |row: &&Object| {
                unsure.passes(row)
                    && demand
                        .tests
                        .iter()
                        .all(|test| test.passes(row) != (*test == sure))
            };
            if rows.fields.iter().any(hangs) {
                return Err(Refusal::unseen(
                    "whether the search looks in every field that has this term",
                ));
            }
        }
        Ok(())
    }

    /// The parameter that has a role.
    pub fn named(&self, is_wanted: impl Fn(&Role) -> bool) -> Option<(&Name, &Role)> {
        self.roles.iter().find(|(_, role)| is_wanted(role))
    }
}

/// As a list of the parameters that have a role.
impl Serialize for Dialect {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Row<'r> {
            name: &'r Name,
            #[serde(flatten)]
            role: &'r Role,
            #[serde(skip_serializing_if = "Vec::is_empty")]
            values: Vec<&'r Name>,
        }
        let mut rows: Vec<_> = self
            .roles
            .iter()
            .map(|(name, role)| Row {
                name,
                role,
                values: Vec::new(),
            })
            .collect();
        for ((name, value), role) in &self.by_value {
            match rows
                .iter_mut()
                .find(|row| (row.name, row.role) == (name, role))
            {
                Some(row) => row.values.push(value),
                None => rows.push(Row {
                    name,
                    role,
                    values: vec![value],
                }),
            }
        }
        serializer.collect_seq(rows)
    }
}
