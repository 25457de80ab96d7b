//! The passes over a source that the commands `stats`, `trace`, `diff` and `secrets` share with their views.

use super::Source;
use crate::exchange::Exchange;
use crate::filter::Filter;
use crate::prelude::*;
use crate::redaction::Record;
use crate::rows::{Call, Row};
use crate::search::Place;
use crate::search::places::{self, Spot};
use crate::secrets::{self, Findings, Survey};
use crate::tree::Arena;
use crate::triage::{Comparison, Connections, Diff, Run, Stats, Tally};

/// Adds `record` to `tally`, if it is a call that `filter` admits.
pub(crate) fn count(tally: &mut Tally, filter: &Filter, record: &Record<'_>) -> Result<()> {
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

impl Source<'_> {
    /// `counted` has the calls, if they were counted while the source was opened.
    pub fn stats(&mut self, filter: &Filter, limit: u64, counted: Option<Tally>) -> Result<Stats> {
        if let Some(facts) = self.qlog()? {
            let mut connections = Connections::new(&facts);
            self.each(&mut |record| {
                connections.add(record);
                Ok(())
            })?;
            return Ok(Stats::Quic {
                connections: connections.finish(limit),
            });
        }
        let count_now = || {
            let mut tally = Tally::new(limit);
            self.each(&mut |record| count(&mut tally, filter, record))
                .map(|()| tally)
        };
        Ok(Stats::Http(
            counted.map_or_else(count_now, Ok)?.finish().into(),
        ))
    }

    pub fn diff(
        &mut self,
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
        for pair in run(self)?.pair(run(other)?) {
            match pair {
                [Some(a), Some(b)] => self.read(a, &mut |a| {
                    other.read(b, &mut |b| comparison.add([Some(a), Some(b)]))
                }),
                [Some(a), None] => self.read(a, &mut |a| comparison.add([Some(a), None])),
                [None, b] => other.read(b.unwrap_or_default(), &mut |b| {
                    comparison.add([None, Some(b)])
                }),
            }?;
        }
        Ok(comparison.finish())
    }

    /// Ends the first pass of a survey that has learnt every record.
    pub fn finish_learning(&self, survey: &Survey) -> Result<()> {
        self.visit_container(&mut |text, spot| survey.learn_text(None, text, spot))?;
        survey.prepare();
        Ok(())
    }

    /// The secrets that are left in records whose credentials are excluded.
    pub fn survey(&mut self, options: &secrets::Options) -> Result<Findings> {
        let survey = Survey::new(options, &[]);
        self.each(&mut |record| survey.learn(record))?;
        self.secrets(&survey)
    }

    /// What such a survey finds.
    pub fn secrets(&mut self, survey: &Survey) -> Result<Findings> {
        self.finish_learning(survey)?;
        self.visit_container(&mut |text, spot| drop(survey.scrub(None, text, spot)))?;
        self.each(&mut |record| {
            places::visit(record, &mut |text, spot| {
                drop(survey.scrub(Some(record.ordinal), text, spot))
            });
            Ok(())
        })?;
        Ok(survey.findings())
    }

    fn visit_container(&self, visit: &mut dyn FnMut(&[u8], &Spot<'_>)) -> Result<()> {
        let arena = Arena::new();
        Spot::at("", None, Place::Other).edit_tree(
            self.container(&arena)?,
            &arena,
            &mut |text, spot| {
                visit(text, spot);
                None
            },
        );
        Ok(())
    }
}
