//! What a host asks for each of several captures, and then combines.

use afterwire_analysis::diagnosis::Diagnosis;
use afterwire_analysis::filter::Filter;
use afterwire_analysis::triage::{self, Citing};
use afterwire_base::prelude::*;
use afterwire_base::world::World;
use afterwire_capture::redaction::Declared;
use serde::{Deserialize, Serialize};

use super::operation::{Answer, FileUse, Operation};
use super::{Diagnose, Stats};

/// `stats`, with every group and each of its durations.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StatsPart(pub Stats);

impl Operation for StatsPart {
    type Output = triage::Stats;

    fn files(&mut self) -> Vec<FileUse<'_>> {
        self.0.files()
    }

    fn declared(&self) -> Declared<'_> {
        self.0.declared()
    }

    fn run(&self, world: &dyn World) -> Result<Answer<triage::Stats>> {
        let filter = Filter::parse("filter", &self.0.filter)?;
        self.0.run_on(world, &filter, Citing::ForCombining)
    }
}

/// `diagnose`, with the id of each cause. The result is JSON even if it is meant for a report.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DiagnosisPart(pub Diagnose);

impl Operation for DiagnosisPart {
    type Output = Diagnosis;

    fn files(&mut self) -> Vec<FileUse<'_>> {
        self.0.files()
    }

    fn declared(&self) -> Declared<'_> {
        self.0.declared()
    }

    fn run(&self, world: &dyn World) -> Result<Answer<Diagnosis>> {
        let filter = Filter::parse("filter", &self.0.filter)?;
        self.0.run_on(world, &filter, Citing::ForCombining)
    }
}
