//! Finds a role for each parameter of one request line, so that together they list what was recorded.

use afterwire_api::value::{Name, Set};
use afterwire_base::limits;
use afterwire_base::prelude::*;

use super::role::Role;
use super::{Listing, Parameter, Row, Selection};

/// A parameter, and the roles that it may have in the order of preference.
pub(super) struct Choice {
    pub parameter: Parameter,
    pub roles: Vec<Role>,
}

/// How many more entities may be tested for combinations of roles that were not a line's first.
pub struct Effort(usize);

impl Default for Effort {
    fn default() -> Self {
        Self(limits::QUERY_EFFORT)
    }
}

impl Effort {
    fn spend(&mut self, rows: usize) -> Result<()> {
        let Some(left) = self.0.checked_sub(rows) else {
            let message = "working out what this application's queries do would take more than the fixed budget";
            let remedy = "Work on a part of the capture, with fewer distinct queries.";
            let error = Error::new(Code::ResourceConstraint, message, remedy);
            return Err(error.fact("limit_tests", limits::QUERY_EFFORT));
        };
        self.0 = left;
        Ok(())
    }
}

/// The first combination of `choices` that lists what `listing` recorded. An earlier parameter's preference counts
/// for more.
pub(super) fn first_that_explains<'c>(
    listing: &Listing<'_>,
    choices: &'c [Choice],
    fields: &[Name],
    effort: &mut Effort,
) -> Result<Option<Vec<&'c Role>>> {
    if choices.iter().any(|choice| choice.roles.is_empty()) {
        return Ok(None);
    }
    let mut search = Search {
        listing,
        choices,
        fields,
        effort,
        chosen: Vec::new(),
        visited: Set::default(),
        combinations_tried: 0,
    };
    let start = Outcome {
        arranging_picks: Vec::new(),
        matches: (0..listing.entities.len()).collect(),
    };
    let is_found = search.extend(&Selection::default(), &start)?;
    Ok(is_found.then_some(search.chosen))
}

/// A depth-first search, one parameter a level.
struct Search<'s, 'c> {
    listing: &'s Listing<'s>,
    choices: &'c [Choice],
    fields: &'s [Name],
    effort: &'s mut Effort,
    /// The roles of the parameters so far.
    chosen: Vec<&'c Role>,
    visited: Set<Outcome>,
    combinations_tried: usize,
}

/// All that the first few roles decide. Two choices with one outcome need only one search below them: `a=x` as a filter
/// that every entity passes does what an inert `a` does.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Outcome {
    /// For each parameter so far, the index of its role if that sorts or pages.
    arranging_picks: Vec<Option<usize>>,
    matches: Vec<Row>,
}

impl Search<'_, '_> {
    /// Tries each role of the next parameter, and says whether one led to an explanation.
    fn extend(&mut self, selection: &Selection, so_far: &Outcome) -> Result<bool> {
        let Some(choice) = self.choices.get(self.chosen.len()) else {
            self.combinations_tried += 1;
            let page = selection.sort_and_page(so_far.matches.clone(), self.listing.entities);
            return Ok(page.is_some_and(|page| page.listed() == self.listing.listed));
        };
        for (pick, role) in choice.roles.iter().enumerate() {
            if self.combinations_tried >= limits::QUERY_COMBINATIONS {
                break;
            }
            let mut with_role = selection.clone();
            if role
                .apply(&choice.parameter, self.fields, &mut with_role)
                .is_none()
            {
                continue;
            }
            if self.combinations_tried > 0 {
                self.effort.spend(so_far.matches.len())?;
            }
            let mut outcome = so_far.clone();
            outcome
                .arranging_picks
                .push(role.arranges().then_some(pick));
            for condition in &with_role.conditions[selection.conditions.len()..] {
                outcome
                    .matches
                    .retain(|&row| condition.is_met_by(&self.listing.entities[row].fields));
            }
            if !self.visited.insert(outcome.clone()) {
                continue;
            }
            self.chosen.push(role);
            if self.extend(&with_role, &outcome)? {
                return Ok(true);
            }
            self.chosen.pop();
        }
        Ok(false)
    }
}
