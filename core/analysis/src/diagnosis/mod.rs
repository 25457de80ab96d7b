//! Says why things failed, and where the time went.
//!
//! Records go into a [`Diagnoser`], one at a time, and a [`Diagnosis`] comes out. That takes two steps:
//!
//! 1. Each rule *observes* every call, and notes the few that concern it. It keeps no text of a body.
//! 2. Each rule *concludes*, from root causes to symptoms. It reads one record again to word a finding.
//!    What an earlier rule has explained becomes a consequence of that rule's finding.
//!
//! | Module | Holds |
//! | --- | --- |
//! | `observed`, `effects` | One call as the rules see it, and the little that they keep of it |
//! | `context` | What the calls so far say of the next: pages, redirects and retries |
//! | `sites`, `server_message`, `prose` | Origins and sites, a server's own words, and phrases |
//! | `complaints` | Groups failed calls by what the server said |
//! | `scrubbing` | Keeps the secrets that a server echoes out of a finding |
//! | `case` | Gathers the findings, and puts consequences under their causes |
//! | `rules` | One file or folder a rule |
//! | `finding`, `markdown` | What comes out |
//!
//! Invariant: no finding holds a credential. The rules see only facts about those, and every sentence
//! is searched for the secrets of the records that it draws on.

mod case;
mod combined;
mod complaints;
mod context;
mod effects;
mod finding;
mod markdown;
mod observed;
mod prose;
mod rules;
mod scrubbing;
mod server_message;
mod sites;

use afterwire_base::prelude::*;
use afterwire_capture::exchange::Exchange;
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::{Call, Row};
use afterwire_capture::source::Source;

use self::case::Case;
pub use self::combined::{CombinedDiagnosis, CombinedFinding};
use self::context::Context;
pub use self::finding::{Consequence, Diagnosis, Finding};
use self::observed::Observed;
use self::rules::Rule;
use self::scrubbing::SecretSources;
use crate::filter::Filter;
use crate::triage::{Citing, IncompleteCalls};

/// From which records the secrets are learned that no finding may repeat.
#[derive(Clone, Copy, PartialEq)]
pub enum Scrutiny {
    /// From all of a small capture. Of a large one, from those that a finding quotes and those that sign in.
    LikelyRecords,
    /// From all, which takes another pass.
    AllRecords,
}

/// The rules, at work on one capture.
pub struct Diagnoser<'f> {
    /// Chooses the calls that findings are about. The rules still learn from all, since a cookie that
    /// is missing from a chosen call was set by another.
    filter: &'f Filter,
    undecided: IncompleteCalls,
    citing: Citing,
    context: Context,
    rules: Vec<Box<dyn Rule>>,
    secret_sources: SecretSources,
    calls: u64,
    failed: u64,
}

impl<'f> Diagnoser<'f> {
    /// A diagnoser that has seen nothing yet.
    pub fn new(filter: &'f Filter, citing: Citing) -> Self {
        Self {
            filter,
            citing,
            undecided: IncompleteCalls::default(),
            context: Context::default(),
            rules: rules::all(),
            secret_sources: SecretSources::default(),
            calls: 0,
            failed: 0,
        }
    }

    /// Shows the next record to every rule. It should have passed a gate that derives facts.
    ///
    /// It never fails, and has the signature of a visitor.
    pub fn observe(&mut self, record: &Record<'_>) -> Result<()> {
        let Some(exchange) = Exchange::of(record) else {
            return Ok(());
        };
        let row = Row::Call(Call::from_exchange(record, &exchange));
        let is_selected = self
            .filter
            .sift_row(&row, Some(record), &mut self.undecided);
        let Some(call) = row.call() else {
            return Ok(());
        };
        self.calls += u64::from(is_selected);

        let Some(observed) = Observed::new(record, &exchange, call, is_selected) else {
            return Ok(());
        };
        self.failed += u64::from(is_selected && observed.has_failed());
        self.secret_sources.note(&observed);
        self.context.arrive(&observed);
        for rule in &mut self.rules {
            rule.observe(&observed, &self.context);
        }
        self.context.leave(&observed);
        Ok(())
    }

    /// Why the filter may have chosen other calls than its author expects.
    pub fn warnings(&self) -> Vec<String> {
        self.filter.warnings(&self.undecided)
    }

    /// Words the findings, from the `source` whose records were observed. Those of plugins join them.
    pub fn finish(
        mut self,
        source: &mut Source<'_>,
        from_plugins: Vec<Finding>,
        scrutiny: Scrutiny,
    ) -> Result<Diagnosis> {
        self.context.finish();
        let mut case = Case::new(source, &self.context, self.citing)?;
        for rule in self.rules {
            rule.conclude(&mut case)?;
        }
        for finding in from_plugins {
            case.adopt(finding)?;
        }
        case.learn_secrets(match scrutiny {
            Scrutiny::LikelyRecords => self.secret_sources.ordinals(),
            Scrutiny::AllRecords => None,
        })?;
        Ok(Diagnosis {
            calls: self.calls,
            failed: self.failed,
            findings: case.finish(),
        })
    }
}
