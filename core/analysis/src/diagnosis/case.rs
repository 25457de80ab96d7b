//! Gathers what the rules conclude, and puts each consequence under its cause.
//!
//! A rule brings the calls that one cause affected, and a function that words the cause from the first
//! of them. The first rule to explain a call owns it. What a later rule says of that call is a
//! consequence, and no finding of its own.

use alloc::collections::{BTreeMap, BTreeSet};

use afterwire_base::plugins::Severity;
use afterwire_base::prelude::*;
use afterwire_base::tree::Arena;
use afterwire_base::wording::counted;
use afterwire_capture::exchange::Exchange;
use afterwire_capture::formats::{Format, har};
use afterwire_capture::rows::Call;
use afterwire_capture::source::Source;

use super::combined;
use super::context::Context;
use super::effects::Effects;
use super::finding::{Consequence, Finding};
use super::observed::Observed;
use super::scrubbing::Scrubber;
use crate::triage::Citing;

/// How many findings one rule may have. One more counts the calls of all further ones.
const FINDINGS_PER_RULE: usize = 20;

/// How many consequences of a cause are worded. The records of further ones are still the cause's.
const CONSEQUENCES: usize = 3;

/// What a rule says of some calls.
pub struct Cause {
    pub severity: Severity,
    /// Whether the capture only suggests it. The message then says `likely` too.
    pub is_likely: bool,
    /// What happened. This is all that is kept if it turns out to be a consequence.
    pub event: String,
    /// Why it happened. It may be empty.
    pub reason: String,
    pub remedy: String,
    /// Records that show the cause and were not affected, such as the one that set a cookie.
    pub evidence: Vec<u64>,
}

impl Cause {
    /// A cause that the capture proves.
    pub fn new(severity: Severity, event: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self {
            severity,
            is_likely: false,
            event: event.into(),
            reason: String::new(),
            remedy: remedy.into(),
            evidence: Vec::new(),
        }
    }

    pub fn because(self, reason: impl Into<String>) -> Self {
        let reason = reason.into();
        Self { reason, ..self }
    }

    pub fn likely_if(self, is_likely: bool) -> Self {
        Self { is_likely, ..self }
    }

    pub fn shown_by(self, evidence: impl IntoIterator<Item = u64>) -> Self {
        let evidence = evidence.into_iter().collect();
        Self { evidence, ..self }
    }
}

/// Words a cause, from the first of the affected calls and from all of them.
pub type Describe<'d> = &'d dyn Fn(&Observed<'_>, &Effects) -> Cause;

/// The program that made the capture, as far as the rules care.
#[derive(Clone, Copy, PartialEq)]
pub enum Recorder {
    ChromeDevTools,
    /// Playwright or Afterwire, which drive a browser.
    Driver,
    /// It sees what was sent, and not what the browser made of it.
    Proxy,
    Other,
}

impl Recorder {
    fn from_source(source: &Source<'_>) -> Result<Self> {
        const PROXIES: &[&str] = &[
            "mitmproxy",
            "fiddler",
            "charles",
            "proxyman",
            "toolkit",
            "pcap",
            "netlog",
        ];

        let arena = Arena::new();
        let log = source.container(&arena)?.get("log");
        let name = har::recorder(log).get("name").text().unwrap_or_default();
        let name = name.to_ascii_lowercase();
        let is_har = source.format() == Format::Har;
        Ok(if source.is_scenario() || name == "playwright" {
            Self::Driver
        } else if name == "webinspector" {
            Self::ChromeDevTools
        } else if !is_har || PROXIES.iter().any(|proxy| name.contains(proxy)) {
            Self::Proxy
        } else {
            Self::Other
        })
    }

    /// Whether a call that the browser refused has an error in the capture.
    pub fn notes_refusals(self) -> bool {
        matches!(self, Self::ChromeDevTools | Self::Driver)
    }
}

/// The findings so far.
pub struct Case<'c, 'w> {
    pub source: &'c mut Source<'w>,
    pub context: &'c Context,
    pub recorder: Recorder,
    citing: Citing,
    findings: Vec<Finding>,
    /// For each record that is explained, the index of its finding.
    owners: BTreeMap<u64, usize>,
    excused: BTreeSet<u64>,
    /// For each rule that has too many findings, the calls of the further ones.
    unlisted: BTreeMap<&'static str, Effects>,
    scrubber: Scrubber,
}

impl<'c, 'w> Case<'c, 'w> {
    pub fn new(source: &'c mut Source<'w>, context: &'c Context, citing: Citing) -> Result<Self> {
        Ok(Self {
            recorder: Recorder::from_source(source)?,
            source,
            context,
            citing,
            findings: Vec::new(),
            owners: BTreeMap::new(),
            excused: BTreeSet::new(),
            unlisted: BTreeMap::new(),
            scrubber: Scrubber::new(),
        })
    }

    /// Whether some finding explains that record.
    pub fn has_explained(&self, ordinal: u64) -> bool {
        self.owners.contains_key(&ordinal) || self.excused.contains(&ordinal)
    }

    /// Notes that a finding says all there is to say of these records, so that no later rule reports them.
    pub fn excuse(&mut self, ordinals: impl IntoIterator<Item = u64>) {
        self.excused.extend(ordinals);
    }

    /// Reports why `calls` failed. Those that an earlier finding explains become its consequence.
    pub fn explain(
        &mut self,
        rule: &'static str,
        calls: Effects,
        describe: Describe<'_>,
    ) -> Result<()> {
        let mut by_owner: BTreeMap<Option<usize>, Effects> = BTreeMap::new();
        for effect in calls.listed {
            if self.excused.contains(&effect.ordinal) {
                continue;
            }
            let owner = self.owners.get(&effect.ordinal).copied();
            by_owner.entry(owner).or_default().add(effect);
        }
        for (owner, calls) in by_owner {
            if let Some(owner) = owner {
                self.add_consequence(owner, rule, &calls, describe)?;
            } else if let Some(index) = self.add_finding(rule, &calls, describe)? {
                self.owners
                    .extend(calls.ordinals().map(|ordinal| (ordinal, index)));
            }
        }
        Ok(())
    }

    /// Reports something of `calls` that does not say why they failed, if they did.
    pub fn note(
        &mut self,
        rule: &'static str,
        calls: &Effects,
        describe: Describe<'_>,
    ) -> Result<()> {
        self.add_finding(rule, calls, describe)?;
        Ok(())
    }

    /// Reports something of the capture as a whole.
    pub fn note_of_capture(&mut self, rule: &'static str, cause: Cause) {
        self.findings
            .push(finding(rule, cause, &Effects::default(), self.citing));
    }

    /// Adds a plugin's finding, which may quote the first of its records.
    pub fn adopt(&mut self, finding: Finding) -> Result<()> {
        if let Some(&ordinal) = finding.record_ordinals.first() {
            self.scrubber
                .read(self.source, Some(ordinal), &mut |_| {})?;
        }
        self.findings.push(finding);
        Ok(())
    }

    /// Learns the secrets of those records, or of all, beside those that were read for a finding.
    pub fn learn_secrets(&mut self, ordinals: Option<&[u64]>) -> Result<()> {
        if self.findings.is_empty() {
            return Ok(());
        }
        let mut read = |ordinal| self.scrubber.read(self.source, ordinal, &mut |_| {});
        match ordinals {
            Some(ordinals) => ordinals.iter().copied().map(Some).try_for_each(read),
            None => read(None),
        }
    }

    /// The findings without secrets, the gravest first and otherwise in the order in which they began.
    pub fn finish(mut self) -> Vec<Finding> {
        for (rule, calls) in core::mem::take(&mut self.unlisted) {
            let more = counted(calls.count, "more call");
            let event = format!(
                "This rule also applies to {more}, for further causes that are not listed."
            );
            // Nothing is known of these, so they count as no milder than the listed ones.
            let listed = self.findings.iter().filter(|finding| finding.rule == rule);
            let severity = listed
                .map(|finding| finding.severity)
                .min()
                .unwrap_or(Severity::Error);
            let cause = Cause::new(severity, event, "Choose some of them with a filter.");
            self.findings
                .push(finding(rule, cause, &calls, self.citing));
        }

        self.scrubber
            .clean(self.findings.iter_mut().flat_map(|finding| {
                let consequences = finding.consequences.iter_mut();
                let messages = consequences.map(|consequence| &mut consequence.message);
                messages.chain([&mut finding.message, &mut finding.remedy])
            }));
        self.findings.sort_by_key(|finding| {
            let first_ordinal = finding.record_ordinals.first().copied();
            (finding.severity, first_ordinal.unwrap_or(u64::MAX))
        });
        self.findings
    }

    /// Gives the index of the new finding. There is none without calls, or for a rule that has enough.
    fn add_finding(
        &mut self,
        rule: &'static str,
        calls: &Effects,
        describe: Describe<'_>,
    ) -> Result<Option<usize>> {
        let of_rule = self.findings.iter().filter(|finding| finding.rule == rule);
        if of_rule.count() >= FINDINGS_PER_RULE && !calls.is_empty() {
            let unlisted = self.unlisted.entry(rule).or_default();
            let count = unlisted.count + calls.count;
            unlisted.extend(calls.listed.iter().cloned());
            unlisted.unlisted.extend(&calls.unlisted);
            unlisted.count = count;
            return Ok(None);
        }
        let Some(cause) = self.word(calls, describe)? else {
            return Ok(None);
        };
        let mut finding = finding(rule, cause, calls, self.citing);
        if self.citing == Citing::ForCombining {
            finding.cause_id = self.identify(rule, calls, describe)?;
        }
        self.findings.push(finding);
        Ok(Some(self.findings.len() - 1))
    }

    /// The id of a cause, from the words for the first of its calls alone.
    fn identify(
        &mut self,
        rule: &str,
        calls: &Effects,
        describe: Describe<'_>,
    ) -> Result<Option<u64>> {
        let example: Effects = calls.listed.iter().take(1).cloned().collect();
        let cause = self.word(&example, describe)?;
        let words = cause.map(|cause| format!("{} {}", cause.event, cause.reason));
        Ok(words.map(|words| combined::cause_id(rule, &words, &example.to_string())))
    }

    fn add_consequence(
        &mut self,
        owner: usize,
        rule: &'static str,
        calls: &Effects,
        describe: Describe<'_>,
    ) -> Result<()> {
        if self.findings[owner].consequences.len() >= CONSEQUENCES {
            return Ok(());
        }
        if let Some(cause) = self.word(calls, describe)? {
            let (record_ordinals, records) = cite(calls, &[], self.citing);
            self.findings[owner].consequences.push(Consequence {
                rule: rule.to_owned(),
                message: cause.event,
                record_ordinals,
                records,
            });
        }
        Ok(())
    }

    /// Reads the first of `calls` again, for `describe`.
    fn word(&mut self, calls: &Effects, describe: Describe<'_>) -> Result<Option<Cause>> {
        let Some(example) = calls.listed.first() else {
            return Ok(None);
        };
        let mut cause = None;
        self.scrubber
            .read(self.source, Some(example.ordinal), &mut |record| {
                let exchange = Exchange::of(record).unwrap_or_default();
                let row = Call::from_exchange(record, &exchange);
                let observed = Observed::new(record, &exchange, &row, true);
                cause = observed.map(|observed| describe(&observed, calls));
            })?;
        Ok(cause)
    }
}

fn finding(rule: &str, cause: Cause, calls: &Effects, citing: Citing) -> Finding {
    let (record_ordinals, records) = cite(calls, &cause.evidence, citing);
    let message = format!("{} {}", cause.event, cause.reason);
    Finding {
        rule: rule.to_owned(),
        severity: cause.severity,
        likely: cause.is_likely,
        message: message.trim_end().to_owned(),
        remedy: cause.remedy,
        record_ordinals,
        records,
        consequences: Vec::new(),
        plugin: None,
        cause_id: None,
    }
}

/// The ordinals of `calls` and of the `evidence`, in order, and how many there are in all.
fn cite(calls: &Effects, evidence: &[u64], citing: Citing) -> (Vec<u64>, u64) {
    let mut ordinals: Vec<u64> = calls.ordinals().collect();
    // The first few are taken from the sample alone, which has the example that the finding describes.
    let uncited = match citing {
        Citing::FirstFew | Citing::ForCombining => calls.unlisted.len(),
        Citing::All => {
            ordinals.extend(&calls.unlisted);
            0
        }
    };
    ordinals.extend(evidence);
    ordinals.sort_unstable();
    ordinals.dedup();
    let total = ordinals.len() + uncited;
    ordinals.truncate(citing.limit());
    (ordinals, total as u64)
}
