//! The answer of `diagnose_capture`: one page of the findings of `diagnose`, the gravest first.

use afterwire_analysis::diagnosis::Finding;
use afterwire_base::prelude::*;
use afterwire_base::wording::{self, counted};
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::abridge::{Answer, page_range};
use crate::boundary::operations::Diagnose;
use crate::boundary::views::default_limit;

/// How many ordinals a finding or a consequence cites, unless it was asked for alone.
const CITED_RECORDS: usize = 10;

/// The arguments of `diagnose_capture`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DiagnoseCapture {
    /// A capture or an Evidence file.
    pub capture_path: String,
    /// As for `search_capture`.
    #[serde(default)]
    pub filter: String,
    /// The most findings to give.
    #[serde(default = "default_limit::<5>")]
    pub limit: u64,
    /// How many to skip.
    #[serde(default)]
    pub offset: u64,
}

impl DiagnoseCapture {
    pub(super) fn answer(&self, source: &mut Source<'_>) -> Result<Answer> {
        let operation = Diagnose {
            filter: self.filter.clone(),
            ..Diagnose::default()
        };
        let (mut diagnosis, mut notes) = operation.examine(source)?;
        let total = diagnosis.findings.len();
        let range = page_range(self.offset, self.limit, total);
        let later = diagnosis.findings.split_off(range.end);
        let mut page = diagnosis.findings.split_off(range.start);

        let mut was_cut = false;
        if self.limit > 1 {
            for finding in &mut page {
                was_cut |= cite_fewer(finding);
            }
        }
        let mut members = json!({
            "calls": diagnosis.calls,
            "failed": diagnosis.failed,
            "findings": page,
        });
        if !later.is_empty() {
            members["next_offset"] = range.end.into();
            notes.push(format!(
                "Not given: {}. For the next, give offset {}.",
                count_by_severity(&later),
                range.end
            ));
        }
        if was_cut {
            let note = "For more of a finding's record_ordinals, give its offset and limit 1.";
            notes.push(note.to_owned());
        }
        Ok(Answer { members, notes })
    }
}

/// Cuts the ordinals of a finding and of its consequences. Says whether there were more.
fn cite_fewer(finding: &mut Finding) -> bool {
    let consequences = finding.consequences.iter_mut();
    let of_consequences = consequences.map(|consequence| &mut consequence.record_ordinals);
    let mut was_cut = false;
    for ordinals in of_consequences.chain([&mut finding.record_ordinals]) {
        was_cut |= ordinals.len() > CITED_RECORDS;
        ordinals.truncate(CITED_RECORDS);
    }
    was_cut
}

/// As in `1 warning finding, 3 info findings`, of findings that are in order of severity.
fn count_by_severity(findings: &[Finding]) -> String {
    let groups = findings.chunk_by(|first, second| first.severity == second.severity);
    let counts = groups.map(|group| {
        let noun = format!("{} finding", wording::name(&group[0].severity));
        counted(group.len() as u64, &noun)
    });
    Vec::from_iter(counts).join(", ")
}
