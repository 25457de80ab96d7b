//! Finds a role for each parameter of one request line, so that together they list what was recorded.

use afterwire_base::limits;
use afterwire_base::prelude::*;

use super::dialect::{Dialect, Rows};
use super::learn::{Effort, Listing};
use super::{Demand, Parameter, Role};
use crate::state::data::value::Set;

/// The first combination of `choices` that lists what `listing` recorded. Each parameter's roles are in the order of
/// preference, and an earlier parameter's preference counts for more.
pub fn first_that_explains<'c>(
    listing: &Listing<'_>,
    choices: &'c [(Parameter, Vec<Role>)],
    base: &Dialect,
    effort: &mut Effort,
) -> Result<Option<Vec<&'c Role>>> {
    let mut search = Search {
        listing,
        choices,
        base,
        effort,
        chosen: Vec::new(),
        visited: Set::default(),
        combinations_tried: 0,
    };
    let all_rows: Vec<usize> = (0..listing.rows.keys.len()).collect();
    let is_found = search.extend(&Demand::default(), &all_rows, &[])?;
    Ok(is_found.then_some(search.chosen))
}

/// A depth-first search, one parameter a level.
struct Search<'s, 'c> {
    listing: &'s Listing<'s>,
    choices: &'c [(Parameter, Vec<Role>)],
    base: &'s Dialect,
    effort: &'s mut Effort,
    /// The roles of the parameters so far.
    chosen: Vec<&'c Role>,
    visited: Set<Outcome>,
    combinations_tried: usize,
}

/// All that the first few roles decide. Two choices with one outcome need only one search below them: `a=x` as a filter
/// that every entity passes does what an inert `a` does.
#[derive(PartialEq, Eq, Hash)]
struct Outcome {
    /// For each parameter so far, which role it has if that sorts or pages.
    arranging_picks: Vec<Option<usize>>,
    passing_rows: Vec<usize>,
}

impl Search<'_, '_> {
    /// Tries each role of the next parameter, and says whether one led to an explanation.
    fn extend(&mut self, demand: &Demand, rows: &[usize], picks: &[Option<usize>]) -> Result<bool> {
        let Some((parameter, roles)) = self.choices.get(picks.len()) else {
            self.combinations_tried += 1;
            return Ok(self.lists_the_recording(demand, rows));
        };
        for (pick, role) in roles.iter().enumerate() {
            if self.combinations_tried >= limits::QUERY_COMBINATIONS {
                break;
            }
            let mut wider = demand.clone();
            if role
                .apply(parameter, &mut wider, &self.base.fields)
                .is_none()
            {
                continue;
            }
            if self.combinations_tried > 0 {
                self.effort.spend(rows.len())?;
            }
            let new_tests = &wider.tests[demand.tests.len()..];
            let passes = |&row: &usize| {
                new_tests
                    .iter()
                    .all(|test| test.passes(self.listing.rows.fields[row]))
            };
            let passing_rows: Vec<usize> = rows.iter().copied().filter(passes).collect();

            // A filter may also switch a default filter off, which its rows do not show.
            let only_selects = self.base.default_filter.is_none()
                && (*role == Role::Inert || !new_tests.is_empty());
            let mut arranging_picks = picks.to_vec();
            arranging_picks.push((!only_selects).then_some(pick));
            let is_new = self.visited.insert(Outcome {
                arranging_picks: arranging_picks.clone(),
                passing_rows: passing_rows.clone(),
            });
            if !is_new {
                continue;
            }
            self.chosen.push(role);
            if self.extend(&wider, &passing_rows, &arranging_picks)? {
                return Ok(true);
            }
            self.chosen.pop();
        }
        Ok(false)
    }

    fn lists_the_recording(&self, demand: &Demand, rows: &[usize]) -> bool {
        let all = &self.listing.rows;
        let passing = Rows {
            keys: rows.iter().map(|&row| all.keys[row]).collect(),
            fields: rows.iter().map(|&row| all.fields[row]).collect(),
        };
        let demand = self.base.completed(demand.clone());
        let Some(page) = self.base.select(&demand, &passing) else {
            return false;
        };
        let listed = page.listed().iter().map(|&index| &rows[index]);
        listed.eq(&self.listing.listed)
    }
}
