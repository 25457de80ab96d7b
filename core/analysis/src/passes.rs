//! The passes over a source that the commands `stats`, `trace`, `diff` and `secrets` share with their views.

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
use crate::search::places::{self, Spot};
use crate::secrets::{self, Findings, Survey};
use crate::triage::{Comparison, Connections, Diff, Run, Stats, Tally};

/// Adds `record` to `tally`, if it is a call that `filter` admits.
pub fn count(tally: &mut Tally, filter: &Filter, record: &Record<'_>) -> Result<()> {
    let Some(exchange) = Exchange::of(record) else {
        return Ok(());
    };
    match Row::Call(Call::of(record, &exchange)) {
        ref row @ Row::Call(ref call) if filter.admits_row(row, Some(record)) => {
            tally.add(record, &exchange, call)
        }
        _ => Ok(()),
    }
}

/// Reads a filter, and refuses one that would decode what must not be.
pub fn parse_filter(source: &Source<'_>, argument: &str, text: &str) -> Result<Filter> {
    let filter = Filter::parse(argument, text)?;
    if filter.reads_bodies() {
        source.allow_decoding()?;
    }
    Ok(filter)
}

/// Opens a source for a `visit` that applies `filter`. Evidence is first asked whether its bodies may
/// be decoded, if the filter reads them.
pub fn open_filtered<'w>(
    world: &'w dyn World,
    input: (&'w str, File),
    content: Content<'w>,
    gate: Gate<'w>,
    filter: &Filter,
    visit: Visit<'_>,
) -> Result<Source<'w>> {
    if !filter.reads_bodies() || content.kind != Kind::Evidence {
        return Source::of_content(world, input, content, gate, Some(visit));
    }
    let mut source = Source::of_content(world, input, content, gate, None)?;
    source.allow_decoding()?;
    source.each(visit)?;
    Ok(source)
}

/// `counted` has the calls, if they were counted while the source was opened.
pub fn stats(
    source: &mut Source<'_>,
    filter: &Filter,
    limit: u64,
    counted: Option<Tally>,
) -> Result<Stats> {
    if let Some(facts) = source.qlog()? {
        let mut connections = Connections::new(&facts);
        source.each(&mut |record| {
            connections.add(record);
            Ok(())
        })?;
        return Ok(Stats::Quic {
            connections: connections.finish(limit),
        });
    }
    let count_now = || {
        let mut tally = Tally::new(limit);
        source
            .each(&mut |record| count(&mut tally, filter, record))
            .map(|()| tally)
    };
    Ok(Stats::Http(
        counted.map_or_else(count_now, Ok)?.finish().into(),
    ))
}

pub fn diff(
    source: &mut Source<'_>,
    other: &mut Source<'_>,
    filter: &Filter,
    ignored: &[String],
) -> Result<Diff> {
    let run = |source: &mut Source<'_>| {
        source.allow_decoding()?;
        let mut run = Run::new();
        source
            .each(&mut |record| {
                if filter.admits(record) {
                    run.add(record)
                } else {
                    Ok(())
                }
            })
            .map(|()| run)
    };
    let mut comparison = Comparison::new(ignored);
    for pair in run(source)?.pair(run(other)?) {
        match pair {
            [Some(a), Some(b)] => source.read(a, &mut |a| {
                other.read(b, &mut |b| comparison.add([Some(a), Some(b)]))
            }),
            [Some(a), None] => source.read(a, &mut |a| comparison.add([Some(a), None])),
            [None, b] => other.read(b.unwrap_or_default(), &mut |b| {
                comparison.add([None, Some(b)])
            }),
        }?;
    }
    Ok(comparison.finish())
}

/// Ends the first pass of a survey that has learnt every record.
pub fn finish_learning(source: &Source<'_>, survey: &Survey) -> Result<()> {
    visit_container(source, &mut |text, spot| {
        survey.learn_text(None, text, spot)
    })?;
    survey.prepare();
    Ok(())
}

/// The secrets that are left in records whose credentials are excluded.
pub fn survey(source: &mut Source<'_>, options: &secrets::Options) -> Result<Findings> {
    let survey = Survey::new(options, &[]);
    source.each(&mut |record| survey.learn(record))?;
    secrets(source, &survey)
}

/// What such a survey finds.
pub fn secrets(source: &mut Source<'_>, survey: &Survey) -> Result<Findings> {
    finish_learning(source, survey)?;
    visit_container(source, &mut |text, spot| {
        drop(survey.scrub(None, text, spot))
    })?;
    source.each(&mut |record| {
        places::visit(record, &mut |text, spot| {
            drop(survey.scrub(Some(record.ordinal), text, spot))
        });
        Ok(())
    })?;
    Ok(survey.findings())
}

fn visit_container(source: &Source<'_>, visit: &mut dyn FnMut(&[u8], &Spot<'_>)) -> Result<()> {
    let arena = Arena::new();
    Spot::at("", None, Place::Other).edit_tree(
        source.container(&arena)?,
        &arena,
        &mut |text, spot| {
            visit(text, spot);
            None
        },
    );
    Ok(())
}
