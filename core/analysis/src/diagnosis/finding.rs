//! What `diagnose` reports. These are plain data, serialized as they stand.

use afterwire_base::limits;
use afterwire_base::plugins::{self, Severity};
use afterwire_base::prelude::*;
use afterwire_base::wording::{counted, ordinals};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Why calls failed or were slow.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Diagnosis {
    /// How many calls were examined.
    pub calls: u64,
    /// How many of them failed. Unlike `is:failed`, this leaves out a call that was cancelled after its
    /// answer came, and one from the cache that has no status.
    pub failed: u64,
    /// One for each cause, the gravest first.
    pub findings: Vec<Finding>,
}

/// One cause, with what followed from it.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// The rule that found it, such as `cors-blocked`.
    pub rule: String,
    /// An `error` made something fail. A `warning` may, or did for a while. An `info` is worth knowing.
    pub severity: Severity,
    /// Whether the capture suggests the cause, but cannot prove it.
    pub likely: bool,
    /// What happened, and why. It may quote captured text, which is untrusted.
    pub message: String,
    /// What to do. Empty for a plugin's finding, which has it in the message if at all.
    pub remedy: String,
    /// The ordinals of the first few records that show it or its consequences.
    pub record_ordinals: Vec<u64>,
    /// How many such records there are.
    pub records: u64,
    /// What other rules found, and this cause explains.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub consequences: Vec<Consequence>,
    /// The analyzer plugin that found it, if no built-in rule did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plugin: Option<String>,
    /// Equal for findings of one cause in different captures. Only a finding that is to be combined has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub cause_id: Option<u64>,
}

/// Something that followed from a cause.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Consequence {
    /// The rule that found it, such as `redirect-loop`.
    pub rule: String,
    /// What happened.
    pub message: String,
    /// The ordinals of the first few records that show it.
    pub record_ordinals: Vec<u64>,
    /// How many such records there are.
    pub records: u64,
}

impl Diagnosis {
    /// Whether some finding is at least that grave.
    pub fn reaches(&self, severity: Severity) -> bool {
        let mut findings = self.findings.iter();
        findings.any(|finding| finding.severity <= severity)
    }

    /// One line, as in `27 calls, 6 failed. 4 errors, 1 note.`
    pub fn summary(&self) -> String {
        if self.calls == 0 && self.findings.is_empty() {
            return "There is no call to examine.".to_owned();
        }
        let calls = counted(self.calls, "call");
        let failed = match self.failed {
            0 => "none".to_owned(),
            failed => failed.to_string(),
        };
        let nouns = [
            (Severity::Error, "error"),
            (Severity::Warning, "warning"),
            (Severity::Info, "note"),
        ];
        let mut counts = Vec::new();
        for (severity, noun) in nouns {
            let findings = self.findings.iter();
            let count = findings
                .filter(|finding| finding.severity == severity)
                .count();
            if count > 0 {
                counts.push(counted(count as u64, noun));
            }
        }
        if counts.is_empty() {
            return format!("{calls}, {failed} failed. Nothing is wrong that the rules can see.");
        }
        format!("{calls}, {failed} failed. {}.", counts.join(", "))
    }
}

impl Finding {
    /// What the analyzer of that name found.
    pub fn from_plugin(plugin: &str, finding: plugins::Finding) -> Self {
        let mut record_ordinals = finding.record_ordinals;
        let records = record_ordinals.len() as u64;
        record_ordinals.truncate(limits::CITED_RECORDS);
        Self {
            rule: finding.rule,
            severity: finding.severity,
            likely: false,
            message: finding.message,
            remedy: String::new(),
            record_ordinals,
            records,
            consequences: Vec::new(),
            plugin: Some(plugin.to_owned()),
            cause_id: None,
        }
    }

    /// Its records in a few words, as in `record 4` or `20 records: 7, 8, 9, …`. `None` if it has none.
    pub fn citation(&self) -> Option<String> {
        let listed = ordinals(&self.record_ordinals, self.records);
        match self.records {
            0 => None,
            1 => Some(format!("record {listed}")),
            2 | 3 => Some(format!("records {listed}")),
            count => Some(format!("{count} records: {listed}")),
        }
    }
}
