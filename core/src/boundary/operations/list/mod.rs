//! `list`: one line of JSON for each record. Unless they are sorted, lines are written as the file
//! is read.
//!
//! A large HAR is listed on two cores. The host runs [`ListRest`] on the second half while [`List`]
//! reads the first, and the second half's lines are appended with their ordinals put right.

mod lines;

use afterwire_analysis::filter::Filter;
use afterwire_analysis::passes;
use afterwire_base::prelude::*;
use afterwire_base::world::{File, GIVEN, World};
use afterwire_base::{json, limits};
use afterwire_capture::redaction::{Declared, Gate, Record};
use afterwire_capture::rows::Row;
use afterwire_capture::skim::{self, Listing};
use afterwire_capture::{formats, source};
use lines::{Arrangement, Lines, SecondHalf};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::operation::{Answer, FileUse, Operation};
use crate::boundary::views::Sort;

/// A smaller file has been read before a second reader has started.
const SPLIT_BYTES: u64 = 4 << 20;

/// List the records, one a line.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(deny_unknown_fields)]
pub struct List {
    /// A capture, an Evidence file, or -.
    #[cfg_attr(feature = "cli", arg(id = "path", value_name = "PATH"))]
    pub capture_path: String,
    /// Only the records that match.
    #[serde(default)]
    pub filter: String,
    /// Put them in order; by time and size, the greatest first.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long, value_name = "KEY", value_parser = afterwire_base::cli::one_of::<Sort>()))]
    pub sort: Option<Sort>,
    /// The other way round.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long))]
    pub reverse: bool,
    /// List at most so many.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub limit: Option<u64>,
}

impl Operation for List {
    type Output = Row<'static>;

    fn files(&mut self) -> Vec<FileUse<'_>> {
        vec![FileUse::Reads(&mut self.capture_path)]
    }

    fn declared(&self) -> Declared<'_> {
        Declared::default()
    }

    fn run(&self, world: &dyn World) -> Result<Answer<Self::Output>> {
        let filter = Filter::parse("filter", &self.filter)?;
        let arrangement = self.arrangement();
        let mut lines = Lines::new(world, &filter, arrangement)?;
        let (path, file) = source::open_file(world, &self.capture_path)?;
        let content = formats::identify(world, file, None, &limits::check_capture)?;

        let reading = if let Some(har) = content.bare_har() {
            lines.second_half = self.start_second_half(world, har, &filter)?;
            skim::whole_file(world, har, &mut lines)
        } else {
            let gate = Gate::excluding(world).needing_messages(filter.needed_messages());
            let mut add_line = |record: &Record<'_>| lines.add(record);
            passes::open_filtered(world, (path, file), content, gate, &filter, &mut add_line)
                .map(|source| source.warnings())
        };

        // The lines before a fault show where it is. Sorted, they would pass for the whole.
        if reading.is_err() && arrangement.is_reordered() {
            return reading.map(Answer::written);
        }
        let filter_warnings = lines.warnings();
        let writing = lines.finish();
        let mut warnings = reading?;
        writing?;
        warnings.extend(filter_warnings);
        Ok(Answer::written(warnings))
    }
}

impl List {
    fn arrangement(&self) -> Arrangement {
        Arrangement {
            sort: self.sort,
            reverse: self.reverse,
            limit: self.limit,
        }
    }

    /// Has the host list the second half of a HAR, if that saves time and the host is able to.
    fn start_second_half(
        &self,
        world: &dyn World,
        har: File,
        filter: &Filter,
    ) -> Result<Option<SecondHalf>> {
        // The second reader knows neither its ordinals nor how many lines come before its own.
        let needs_one_reader =
            self.arrangement().is_reordered() || self.limit.is_some() || filter.reads_ordinals();
        if needs_one_reader || har.bytes < SPLIT_BYTES {
            return Ok(None);
        }
        let Some(offset) = skim::guess_middle_entry(world, har)? else {
            return Ok(None);
        };
        let request = Delegated::ListRest(ListRest {
            filter: self.filter.clone(),
            offset,
        });
        let work = world.delegate(har.handle, &json::serialize(&request));
        Ok(work.map(|work| SecondHalf { offset, work }))
    }
}

/// Has the JSON of the [`Request`](super::Request) with the same name.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Delegated {
    ListRest(ListRest),
}

/// The part of a listing that is [delegated](World::delegate): that of a HAR's entries from one on.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ListRest {
    filter: String,
    /// Where the first of those entries starts in the file.
    offset: u64,
}

impl Operation for ListRest {
    type Output = Row<'static>;

    /// The HAR has no path here: it is the host's [`GIVEN`] file.
    fn files(&mut self) -> Vec<FileUse<'_>> {
        Vec::new()
    }

    fn declared(&self) -> Declared<'_> {
        Declared::default()
    }

    /// Writes the lines with ordinals from 0, and after the last of them how far it got.
    fn run(&self, world: &dyn World) -> Result<Answer<Self::Output>> {
        let filter = Filter::parse("filter", &self.filter)?;
        let mut lines = Lines::new(world, &filter, Arrangement::default())?;
        let har = world.open(GIVEN)?;
        let covered = skim::from_offset(world, har, self.offset, &mut lines);
        lines.finish_second_half(&covered)?;
        Ok(Answer::written(Vec::new()))
    }
}
