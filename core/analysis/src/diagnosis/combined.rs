//! Groups the findings of several captures by their cause.

use alloc::collections::BTreeMap;
use core::cmp::Reverse;

use afterwire_base::prelude::*;
use afterwire_base::wording::{counted, ordinals};
use serde::Serialize;

use super::complaints::gist;
use super::finding::{Diagnosis, Finding};
use super::scrubbing::QUOTE_MARK;
use crate::triage::{InFile, Records, hash};

/// The rules whose cause lies with a host or a page, whichever route met it first.
const RULES_BY_HOST: &[&str] = &[
    "capture-incomplete",
    "cookie-not-sent",
    "cookie-rejected",
    "cors-blocked",
    "credential-malformed",
    "mixed-content",
    "network-error",
    "queued",
    "token-expired",
    "uncached",
    "uncompressed",
];

/// The units that follow a number, as in `241 ms`.
const UNITS: &[&str] = &["ms", "s", "min", "h", "d", "years", "B", "kB", "MB", "GB"];

/// How many files a finding names for a person.
const NAMED_FILES: usize = 5;

/// The diagnoses of several captures.
#[derive(Debug, Default, Serialize)]
pub struct CombinedDiagnosis {
    /// How many calls were examined.
    pub calls: u64,
    /// How many of them failed.
    pub failed: u64,
    /// How many captures were examined.
    pub file_count: u64,
    /// One for each cause. After [`Self::sort`] the gravest are first, and of those the most widespread.
    pub findings: Vec<CombinedFinding>,
    /// The index in `findings` of each cause.
    #[serde(skip)]
    indexes: BTreeMap<u64, usize>,
}

/// One cause, with each capture that has it.
#[derive(Debug, Serialize)]
pub struct CombinedFinding {
    /// The finding in the first capture in which it is gravest.
    #[serde(flatten)]
    pub example: InFile<Finding>,
    /// Every capture that has it.
    pub files: Vec<InFile<Records>>,
}

impl CombinedDiagnosis {
    /// Adds the diagnosis of one capture, which was made for combining.
    pub fn add(&mut self, file: &str, diagnosis: Diagnosis) {
        self.calls += diagnosis.calls;
        self.failed += diagnosis.failed;
        self.file_count += 1;
        for mut finding in diagnosis.findings {
            // A plugin's finding has none, nor has one about a capture as a whole.
            let id = finding.cause_id.take();
            let id = id.unwrap_or_else(|| cause_id(&finding.rule, &finding.message, ""));
            let records = Records::new(finding.records, &finding.record_ordinals);
            let index = *self.indexes.entry(id).or_insert(self.findings.len());
            match self.findings.get_mut(index) {
                Some(known) => known.add(InFile::new(file, finding), records),
                None => self.findings.push(CombinedFinding {
                    example: InFile::new(file, finding),
                    files: vec![InFile::new(file, records)],
                }),
            }
        }
    }

    /// Puts the findings in their order. No capture can be added after that.
    pub fn sort(&mut self) {
        self.findings
            .sort_by_key(|finding| (finding.example.item.severity, Reverse(finding.files.len())));
    }

    /// The same as the diagnosis of one capture, for a person. Each message ends with the files.
    pub fn in_words(&self) -> Diagnosis {
        let findings = self.findings.iter().map(|finding| Finding {
            message: format!(
                "{} {}",
                finding.example.item.message,
                finding.where_found(self.file_count)
            ),
            record_ordinals: Vec::new(),
            records: 0,
            ..finding.example.item.clone()
        });
        Diagnosis {
            calls: self.calls,
            failed: self.failed,
            findings: findings.collect(),
        }
    }
}

impl CombinedFinding {
    fn add(&mut self, finding: InFile<Finding>, records: Records) {
        match self.files.last_mut() {
            Some(last) if last.file == finding.file => last.item.records += records.records,
            _ => self.files.push(InFile::new(&finding.file, records)),
        }
        if finding.item.severity < self.example.item.severity {
            self.example = finding;
        }
    }

    /// As in `That is in a.har. The cause is in 2 of 9 files: a.har (4, 7), b.har (2).`
    fn where_found(&self, file_count: u64) -> String {
        let name = |InFile { file, item }: &InFile<Records>| match item.records {
            0 => file.clone(),
            records => format!("{file} ({})", ordinals(&item.record_ordinals, records)),
        };
        let names = Vec::from_iter(self.files.iter().take(NAMED_FILES).map(name)).join(", ");
        let more = if self.files.len() > NAMED_FILES {
            ", …"
        } else {
            "."
        };
        let files = counted(file_count, "file");
        match self.files.len() {
            1 => format!("That is in 1 of {files}: {names}."),
            count => format!(
                "That is in {}. The cause is in {count} of {files}: {names}{more}",
                self.example.file
            ),
        }
    }
}

/// What findings of one cause share: their rule, and their `words` without what differs from run to run.
///
/// `call` is how those words name the call, as in `GET shop.example/books/{id}`.
pub(super) fn cause_id(rule: &str, words: &str, call: &str) -> u64 {
    let target = call.split(' ').nth(1).unwrap_or_default();
    let is_outage = rule == "server-error" && quotes_telling_message(words);
    let place = match is_outage || RULES_BY_HOST.contains(&rule) {
        true => target.split('/').next().unwrap_or_default(),
        false => call,
    };
    let words = words.replace(call, "");
    let words = Vec::from_iter(
        words
            .split(|character: char| !character.is_alphanumeric())
            .filter(|word| !word.is_empty()),
    );

    // Counts, times and ids vary. A status does not, and nor does a name such as `ERR_HTTP2`.
    let is_lasting = |&(index, word): &(usize, &&str)| {
        let digits = word.bytes().filter(u8::is_ascii_digit).count();
        let has_unit = words
            .get(index + 1)
            .is_some_and(|next| UNITS.contains(next));
        let is_status =
            matches!(word.parse(), Ok(400..600)) && !has_unit && rule.ends_with("-error");
        let is_name = digits == 1 && word.len() > 2;
        // As `ab3f` or `beef` in a UUID.
        let is_hex = word.len() >= 4 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_word = digits == 0 && !UNITS.contains(word);
        is_status || ((is_word || is_name) && !is_hex)
    };
    let lasting = Vec::from_iter(
        words
            .iter()
            .enumerate()
            .filter(is_lasting)
            .map(|(_, word)| word),
    );
    hash(&(rule, place, lasting))
}

/// Whether the server's own message, such as “Database is down”, tells the cause better than a route.
fn quotes_telling_message(words: &str) -> bool {
    let quoted = words.split(QUOTE_MARK).nth(1);
    quoted.and_then(gist).is_some()
}
