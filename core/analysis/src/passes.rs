//! Runs an analysis over all records of a source, which is an open capture or Evidence.
//!
//! A source goes in and a finished result comes out. A command and its view call the same function
//! here, so they cannot disagree. Nothing here writes output.

use afterwire_base::prelude::*;
use afterwire_base::tree::Arena;
use afterwire_base::world::{File, World};
use afterwire_capture::capture::Visit;
use afterwire_capture::exchange::Exchange;
use afterwire_capture::formats::{Content, Kind};
use afterwire_capture::redaction::{Gate, Record};
use afterwire_capture::rows::{Call, Row};
use afterwire_capture::source::Source;

use crate::filter::Filter;
use crate::search::Place;
use crate::search::places::{self, TextLocation};
use crate::secrets::{self, Findings, Survey};
use crate::triage::{
    self, Citing, ConnectionTally, Diff, DiffOptions, HttpTally, IncompleteCalls, Stats,
};

/// Parses a filter for `source`. An error names `argument`, the argument that held `text`.
///
/// A filter that reads bodies is refused for Evidence that was made with declared sensitive values,
/// since decoding could uncover one.
pub fn parse_filter(source: &Source<'_>, argument: &str, text: &str) -> Result<Filter> {
    let filter = Filter::parse(argument, text)?;
    if filter.reads_bodies() {
        source.check_decodable()?;
    }
    Ok(filter)
}

/// Opens `input`, a path with its file, and gives every record to `visit`, which is to apply
/// `filter`.
///
/// Records are normally visited while the source is opened. But Evidence may forbid decoding, so
/// for a filter that reads bodies it is opened and checked before any record is visited.
pub fn open_filtered<'w>(
    world: &'w dyn World,
    input: (&'w str, File),
    content: Content<'w>,
    gate: Gate<'w>,
    filter: &Filter,
    visit: Visit<'_>,
) -> Result<Source<'w>> {
    let must_check_first = filter.reads_bodies() && content.kind == Kind::Evidence;
    if !must_check_first {
        return Source::from_content(world, input, content, gate, Some(visit));
    }
    let mut source = Source::from_content(world, input, content, gate, None)?;
    source.check_decodable()?;
    source.each(visit)?;
    Ok(source)
}

/// Adds `record` to `tally`, if it is a call that `filter` admits. See [`Filter::sift`] for `undecided`.
pub fn count_call(
    tally: &mut HttpTally,
    filter: &Filter,
    undecided: &mut IncompleteCalls,
    record: &Record<'_>,
) -> Result<()> {
    let Some(exchange) = Exchange::of(record) else {
        return Ok(());
    };
    let row = Row::Call(Call::from_exchange(record, &exchange));
    let Some(call) = row.call() else {
        return Ok(());
    };
    if filter.sift_row(&row, Some(record), undecided) {
        tally.add(record, &exchange, call)
    } else {
        tally.pass_over(record, &exchange, call)
    }
}

/// The figures of the calls that `filter` admits, or of all of a qlog. Each list in them has at
/// most `limit` items.
///
/// A caller that ran [`count_call`] while it opened the source passes that tally as `counted`, which
/// saves a second pass.
pub fn stats(
    source: &mut Source<'_>,
    filter: &Filter,
    undecided: &mut IncompleteCalls,
    limit: u64,
    counted: Option<HttpTally>,
) -> Result<Stats> {
    if let Some(facts) = source.qlog()? {
        let mut tally = ConnectionTally::new(&facts);
        source.each(&mut |record| {
            tally.add(record);
            Ok(())
        })?;
        let connections = tally.finish(limit);
        return Ok(Stats::Quic { connections });
    }
    let tally = match counted {
        Some(tally) => tally,
        None => {
            let mut tally = HttpTally::new(limit, Citing::FirstFew);
            source.each(&mut |record| count_call(&mut tally, filter, undecided, record))?;
            tally
        }
    };
    Ok(Stats::Http(Box::new(tally.finish(source)?)))
}

/// What differs between two runs, among the calls that `filter` admits. Beside it are the filter's warnings.
pub fn diff(
    first: &mut Source<'_>,
    second: &mut Source<'_>,
    filter: &Filter,
    options: DiffOptions<'_>,
) -> Result<(Diff, Vec<String>)> {
    let mut undecided: [IncompleteCalls; 2] = Default::default();
    let mut admits = |run: usize, record: &Record<'_>| filter.sift(record, &mut undecided[run]);
    let diff = triage::diff(first, second, &mut admits, options)?;

    let mut warnings = Vec::from_iter(filter.warning());
    for (run, undecided) in ["First", "Second"].into_iter().zip(undecided) {
        let caveat = undecided.caveat("searched");
        warnings.extend(caveat.map(|caveat| format!("{run} run: {caveat}")));
    }
    Ok((diff, warnings))
}

/// Finds the secrets that redaction left in `source`, in two passes: the first learns their values,
/// and the second finds each place that has one.
pub fn find_secrets(source: &mut Source<'_>, options: &secrets::Options) -> Result<Findings> {
    let survey = Survey::new(options, &[]);
    source.each(&mut |record| survey.learn_record(record))?;
    finish_survey(source, &survey)
}

/// Ends the first pass of a `survey` that has learnt from every record, and runs the second.
pub fn finish_survey(source: &mut Source<'_>, survey: &Survey) -> Result<Findings> {
    finish_learning(source, survey)?;
    // Scrubbing a text notes its findings. The scrubbed text itself is not needed here.
    visit_container(source, &mut |text, location| {
        survey.scrub(None, text, location);
    })?;
    source.each(&mut |record| {
        places::visit_texts(record, &mut |text, location| {
            survey.scrub(Some(record.ordinal), text, location);
        });
        Ok(())
    })?;
    Ok(survey.take_findings())
}

/// Ends the first pass of a `survey` that has learnt from every record, by learning from what the
/// capture has around them.
pub fn finish_learning(source: &Source<'_>, survey: &Survey) -> Result<()> {
    visit_container(source, &mut |text, location| {
        survey.learn_text(None, text, location);
    })?;
    survey.end_first_pass();
    Ok(())
}

/// Gives `visit` each text that is outside the records, such as the titles of a HAR's `pages`.
fn visit_container(
    source: &Source<'_>,
    visit: &mut dyn FnMut(&[u8], &TextLocation<'_>),
) -> Result<()> {
    let arena = Arena::new();
    let container = source.container(&arena)?;
    let root = TextLocation::new("", None, Place::Other);
    root.edit_tree(container, &arena, &mut |text, location| {
        visit(text, location);
        None
    });
    Ok(())
}
