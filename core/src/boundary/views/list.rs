//! The `list` view: the records that a filter admits, in some order.
//!
//! A filter and a sort go in, and a page comes out with one line for each record. It never has a header or a body.

use afterwire_analysis::filter::Filter;
use afterwire_analysis::passes;
use afterwire_analysis::triage::IncompleteCalls;
use afterwire_base::json;
use afterwire_base::prelude::*;
use afterwire_capture::rows::Row;
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::derivation::{Derivation, Derive};
use super::page::{self, Coverage};
use super::sort::{Rank, Sort};

/// A page of the headlines of the records that match.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListView {
    /// Only the records that match, in the syntax of `search_capture`.
    #[serde(default)]
    pub filter: String,
    /// `time` and `size` put the greatest first.
    #[serde(default)]
    pub sort: Option<Sort>,
    /// The other way round.
    #[serde(default)]
    pub reverse: bool,
    /// How many to skip.
    #[serde(default)]
    pub offset: u64,
    /// The most to give.
    #[serde(default = "page::default_limit::<50>")]
    pub limit: u64,
}

impl Derive for ListView {
    fn validate(&self) -> Result<()> {
        Filter::parse("view.filter", &self.filter)?;
        page::check_limit(self.limit)
    }

    fn write(&self, mut derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()> {
        let parent = derivation.parent;
        let filter = passes::parse_filter(source, "view.filter", &self.filter)?;
        let (listing, undecided) = self.listing(&filter, source, parent.retained_records)?;
        derivation.limitations.extend(filter.warnings(&undecided));
        let coverage = Coverage::new(self.offset, self.limit, listing.row_count());

        derivation.write(|result| {
            result.member("artifact", &parent.facts.artifact)?;
            result.member("coverage", &coverage)?;
            result.array("items", |emit| {
                for row_number in coverage.positions() {
                    source.read_at(listing.position(row_number), &mut |record| {
                        emit(json::to_tree(record.arena, &Row::of(record))?)
                    })?;
                }
                Ok(())
            })?;
            result.member("kind", &"list")?;
            result.member("parent_evidence_id", &parent.id)
        })
    }
}

impl ListView {
    /// The rows of all pages, out of the `record_count` records of `source`, and the calls that are undecided.
    fn listing(
        &self,
        filter: &Filter,
        source: &mut Source<'_>,
        record_count: u64,
    ) -> Result<(Listing, IncompleteCalls)> {
        if self.filter.is_empty() && self.sort.is_none() && !self.reverse {
            return Ok((Listing::All { record_count }, IncompleteCalls::default()));
        }
        // Retained Evidence remembers its latest search, which serves any page.
        let search_key = Self {
            offset: 0,
            limit: 0,
            ..self.clone()
        };
        let (positions, undecided) =
            source.remembered_search(&search_key, |source| self.sorted_matches(filter, source))?;
        Ok((Listing::Selected { positions }, undecided))
    }

    /// The positions in the parent of the records that `filter` admits, in the view's order.
    fn sorted_matches(
        &self,
        filter: &Filter,
        source: &mut Source<'_>,
    ) -> Result<(Vec<u64>, IncompleteCalls)> {
        let mut undecided = IncompleteCalls::default();
        let mut ranked = Vec::new();
        let mut position = 0;
        source.each(&mut |record| {
            let row = Row::of(record);
            if filter.sift_row(&row, Some(record), &mut undecided) {
                // Without a sort they stay as the parent has them, which need not be by ordinal.
                let rank = match self.sort {
                    Some(_) => Sort::rank(self.sort, &row),
                    None => Some(Rank::Figure(position as f64)),
                };
                ranked.push((rank, position));
            }
            position += 1;
            Ok(())
        })?;
        Sort::sort_by_rank(&mut ranked, self.reverse);
        let positions = ranked.into_iter().map(|(_, position)| position);
        Ok((positions.collect(), undecided))
    }
}

/// Which records a list has, and in what order.
enum Listing {
    /// All the records as the parent has them, which takes no pass over them to know.
    All { record_count: u64 },
    /// The records at these positions in the parent.
    Selected { positions: Vec<u64> },
}

impl Listing {
    fn row_count(&self) -> u64 {
        match self {
            Self::All { record_count } => *record_count,
            Self::Selected { positions } => positions.len() as u64,
        }
    }

    /// The position in the parent of the record in that row.
    fn position(&self, row_number: u64) -> u64 {
        match self {
            Self::All { .. } => row_number,
            Self::Selected { positions } => positions[row_number as usize],
        }
    }
}
