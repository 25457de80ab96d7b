//! Searches for the roles that list just what each line recorded, and merges those of all lines.

use alloc::rc::Rc;

use afterwire_api::Rules;
use afterwire_base::limits;
use afterwire_base::prelude::*;

use super::candidates::{Case, candidates, is_guess};
use super::combinations::first_that_explains;
use super::dialect::{Dialect, Rows};
use super::fields::Fields;
use super::order::Collation;
use super::role::{Demand, Role};
use super::test::{Comparison, Operator};
use super::{Parameter, names, parameters};
use crate::state::data::call::Call;
use crate::state::data::path::Path;
use crate::state::data::text::is_among;
use crate::state::data::value::{Json, Map, Name, Set};

/// How many lines decide between defaults.
const SAMPLE: usize = 100;

/// A recorded list, and the entities that it was drawn from.
pub struct Listing<'l> {
    pub call: &'l Call,
    pub shown: &'l [Json],
    pub rows: Rc<Rows<'l>>,
    /// Indexes into the rows.
    pub listed: Vec<usize>,
}

impl Listing<'_> {
    fn is_listed_by(&self, dialect: &Dialect, demand: &Demand) -> bool {
        dialect
            .select(demand, &self.rows)
            .is_some_and(|page| page.listed() == self.listed)
    }

    fn is_reproduced_by(&self, dialect: &Dialect) -> bool {
        dialect
            .demand(&self.call.ask)
            .is_ok_and(|demand| self.is_listed_by(dialect, &demand))
    }
}

/// How many more entities may be tested for combinations of roles that were not a line's first.
pub struct Effort(usize);

impl Default for Effort {
    fn default() -> Self {
        Self(limits::QUERY_EFFORT)
    }
}

impl Effort {
    pub(super) fn spend(&mut self, rows: usize) -> Result<()> {
        self.0 = self.0.checked_sub(rows).ok_or_else(|| {
            let message =
                "working out what this application's queries do would take more than the fixed budget";
            Error::new(
                Code::ResourceConstraint,
                message,
                "Work on a part of the capture, with fewer distinct queries.",
            )
            .fact("limit_tests", limits::QUERY_EFFORT)
        })?;
        Ok(())
    }
}

/// A line, with the roles that each of its parameters may have.
struct Line<'l> {
    listing: &'l Listing<'l>,
    choices: Vec<(Parameter, Vec<Role>)>,
}

/// `stated_limit` is a page size that the answers themselves state.
pub fn learn(
    listings: &[&Listing<'_>],
    fields: Fields,
    stated_limit: Option<usize>,
    effort: &mut Effort,
) -> Result<Dialect> {
    let mut base = Dialect {
        fields: fields.into(),
        default_limit: stated_limit,
        ..Dialect::default()
    };
    let lines = lines(listings, &base.fields);
    if base.fields.rules == Rules::Standard {
        return explain(&base, &lines, effort);
    }
    let sample = &lines[..lines.len().min(SAMPLE)];
    let mut score = |base: &Dialect| -> Result<usize> {
        let dialect = explain(base, sample, effort)?;
        Ok(sample
            .iter()
            .filter(|line| line.listing.is_reproduced_by(&dialect))
            .count())
    };
    let mut best = score(&base)?;
    for vary in [default_filters, default_limits, default_filters, collations] {
        for variant in if best < sample.len() {
            vary(&base, sample)
        } else {
            Vec::new()
        } {
            let own = score(&variant)?;
            if own > best {
                (best, base) = (own, variant);
            }
        }
    }
    let mut dialect = explain(&base, &lines, effort)?;
    let (right, wrong): (Vec<_>, Vec<_>) = lines
        .iter()
        .partition(|line| line.listing.is_reproduced_by(&dialect));
    let proven: Set<_> = right.iter().flat_map(|line| line.pairs()).collect();
    dialect.doubts = wrong
        .iter()
        .flat_map(|line| line.pairs())
        .filter(|pair| !proven.contains(pair))
        .collect();
    dialect.maybe_searched = maybe_searched(&dialect, &right);
    Ok(dialect)
}

impl Line<'_> {
    fn pairs(&self) -> impl Iterator<Item = (Name, Name)> {
        self.choices
            .iter()
            .map(|(own, _)| (own.name.clone(), own.joined()))
    }

    /// The first combination of roles that lists what was recorded.
    fn explained(&self, base: &Dialect, effort: &mut Effort) -> Result<Option<Vec<&Role>>> {
        if self.choices.iter().any(|(_, roles)| roles.is_empty()) {
            return Ok(None);
        }
        first_that_explains(self.listing, &self.choices, base, effort)
    }
}

fn lines<'l>(listings: &[&'l Listing<'l>], fields: &Fields) -> Vec<Line<'l>> {
    let line = |&listing: &&'l Listing<'l>| {
        let parameters = Some(parameters(&listing.call.ask, fields.rules))
            .filter(|own| own.len() <= limits::QUERY_PARAMETERS)?;
        let choices = parameters.into_iter().map(|parameter| {
            let roles = candidates(&Case {
                parameter: &parameter,
                listing,
                fields,
            });
            (parameter, roles)
        });
        Some(Line {
            listing,
            choices: choices.collect(),
        })
    };
    let mut lines: Vec<_> = listings.iter().filter_map(line).collect();
    // For each name, its candidates and the values that they suit.
    let mut support = Map::<Name, Vec<(Role, Set<Name>)>>::default();
    for (parameter, roles) in lines.iter().flat_map(|line| &line.choices) {
        let known = support.entry(parameter.name.clone()).or_default();
        for role in roles
            .iter()
            .filter(|role| matches!(role, Role::Filter { .. }))
        {
            match known.iter_mut().find(|(own, _)| own == role) {
                Some((_, values)) => drop(values.insert(parameter.joined())),
                None => known.push((role.clone(), Set::from_iter([parameter.joined()]))),
            }
        }
    }
    for (name, known) in &mut support {
        known.retain(|(role, values)| values.len() > 1 || !is_guess(name, role, fields));
        if fields.rules == Rules::Extended {
            known.sort_by_cached_key(|(role, values)| {
                (usize::MAX - values.len(), is_guess(name, role, fields))
            });
        }
    }
    for (parameter, roles) in lines.iter_mut().flat_map(|line| &mut line.choices) {
        let Some(first) = roles
            .iter()
            .position(|role| matches!(role, Role::Filter { .. }))
        else {
            continue;
        };
        let filters: Vec<_> = roles
            .extract_if(.., |role| matches!(role, Role::Filter { .. }))
            .collect();
        let standing = support[&parameter.name]
            .iter()
            .map(|(role, _)| role)
            .filter(|role| filters.contains(role));
        let at = roles
            .iter()
            .skip(first)
            .position(Role::is_by_value)
            .map_or(roles.len(), |at| first + at);
        roles.splice(at..at, standing.cloned());
    }
    lines
}

/// `base` with the roles that the lines agree on.
fn explain(base: &Dialect, lines: &[Line<'_>], effort: &mut Effort) -> Result<Dialect> {
    let (mut dialect, mut votes) = (base.clone(), Map::<&Name, Vec<(Role, usize)>>::default());
    for line in lines {
        for ((parameter, _), role) in line
            .choices
            .iter()
            .zip(line.explained(base, effort)?.unwrap_or_default())
        {
            let known = votes.entry(&parameter.name).or_default();
            if role.is_by_value() {
                dialect
                    .by_value
                    .insert((parameter.name.clone(), parameter.joined()), role.clone());
            } else if let Some((merged, own)) = known
                .iter_mut()
                .find_map(|own| Some((own.0.merged(role)?, own)))
            {
                *own = (merged, own.1 + 1);
            } else {
                known.push((role.clone(), 1));
            }
        }
    }
    let is_standard = base.fields.rules == Rules::Standard;
    for (name, known) in votes {
        let is_inert = dialect.by_value.keys().any(|(own, _)| own == name);
        let Some((role, _)) = known.iter().rev().max_by_key(|(_, count)| count) else {
            // Such a parameter is there to get past caches.
            let is_random = !is_standard && is_among(name, "_ _t _ts _dc cb nocache cachebuster");
            dialect
                .roles
                .extend(is_random.then(|| (name.clone(), Role::Inert)));
            continue;
        };
        if is_standard {
            dialect.by_value.retain(|(own, _), _| own != name);
        }
        if !is_standard || (known.len() == 1 && (!is_inert || matches!(role, Role::Search { .. })))
        {
            dialect.roles.insert(name.clone(), role.clone());
        }
    }
    Ok(dialect)
}

/// The values that all entities share on the lines that only page, while others are held.
fn default_filters(base: &Dialect, lines: &[Line<'_>]) -> Vec<Dialect> {
    let is_plain = |line: &&Line<'_>| {
        line.choices.iter().all(|(_, roles)| {
            roles
                .first()
                .is_some_and(|own| own.pages() || *own == Role::Sort)
        })
    };
    let plain = || lines.iter().filter(is_plain).map(|line| line.listing);
    let listed = || plain().flat_map(|own| own.listed.iter().map(|&at| own.rows.fields[at]));
    let rows = || plain().flat_map(|own| own.rows.fields.iter().copied());
    let test = |field: &Path| {
        let is = |row, negated| {
            let operand = field.field(row)?.spelled()?.into();
            Some(
                Comparison {
                    operator: Operator::Equals,
                    negated,
                }
                .test(field, &[operand], Rules::Extended),
            )
        };
        let unlisted =
            rows().find(|row| !listed().any(|own| field.field(own) == field.field(row)))?;
        let tests = [is(listed().next()?, false), is(unlisted, true)];
        tests
            .into_iter()
            .flatten()
            .find(|test| listed().all(|row| test.passes(row)))
    };
    let is_category = |field: &&Path| {
        let values: Set<_> = rows()
            .filter_map(|row| field.field(row)?.spelled())
            .collect();
        values.len() <= 5 || listed().all(|row| field.field(row).is_some_and(Json::is_null))
    };
    let mut filters: Vec<_> = base
        .fields
        .paths
        .iter()
        .filter(|own| own.0.len() == 1)
        .filter(is_category)
        .filter_map(|own| Some((own.clone(), test(own)?)))
        .collect();
    let is_asked = |field: &Path| {
        lines
            .iter()
            .flat_map(|line| &line.choices)
            .any(|(own, _)| *own.name == *field.last())
    };
    filters.sort_by_cached_key(|(field, _)| !is_asked(field));
    filters
        .into_iter()
        .take(6)
        .map(|own| Dialect {
            default_filter: Some(own),
            ..base.clone()
        })
        .collect()
}

/// The length of the longest list that asked for no limit, or of the longest such page.
fn default_limits(base: &Dialect, lines: &[Line<'_>]) -> Vec<Dialect> {
    let has = |line: &Line<'_>, is: fn(&str, Rules) -> bool| {
        line.choices
            .iter()
            .any(|(own, _)| is(&own.name, Rules::Extended))
    };
    let variant = |limits_pages_only: bool| {
        let unlimited = lines.iter().filter(|line| {
            !has(line, names::limits) && (!limits_pages_only || has(line, names::pages))
        });
        let longest = unlimited
            .map(|line| line.listing.listed.len())
            .max()
            .filter(|&longest| longest > 0)?;
        Some(Dialect {
            default_limit: Some(longest),
            limits_pages_only,
            ..base.clone()
        })
    };
    [false, true].into_iter().filter_map(variant).collect()
}

fn collations(base: &Dialect, lines: &[Line<'_>]) -> Vec<Dialect> {
    let sorts = lines
        .iter()
        .any(|line| names::orders(&line.listing.call.ask, Rules::Extended));
    Collation::all()
        .skip(1)
        .filter(|_| sorts)
        .map(|collation| Dialect {
            collation,
            ..base.clone()
        })
        .collect()
}

/// The fields of text that a search could also look in, and still list what each line did.
fn maybe_searched(dialect: &Dialect, lines: &[&Line<'_>]) -> Vec<Path> {
    let Some((name, Role::Search { fields })) =
        dialect.named(|role| matches!(role, Role::Search { .. }))
    else {
        return Vec::new();
    };
    let searches: Vec<_> = lines
        .iter()
        .filter(|line| line.pairs().any(|(own, _)| own == *name))
        .take(SAMPLE)
        .collect();
    let is_prose = |field: &&Path| {
        let is_text = |own: &Json| {
            own.each()
                .iter()
                .filter_map(Json::str)
                .any(|text| !crate::state::data::text::is_url(text))
        };
        searches
            .iter()
            .take(1)
            .flat_map(|line| &line.listing.rows.fields)
            .any(|row| field.any(row, &is_text))
    };
    let is_possible = |field: &&Path| {
        let mut wider = dialect.clone();
        wider.roles[name] = Role::Search {
            fields: fields.iter().chain([*field]).cloned().collect(),
        };
        searches
            .iter()
            .all(|line| line.listing.is_reproduced_by(&wider))
    };
    let others = dialect
        .fields
        .paths
        .iter()
        .filter(|own| own.0.len() == 1 && !fields.contains(own));
    others
        .filter(is_prose)
        .filter(is_possible)
        .cloned()
        .collect()
}
