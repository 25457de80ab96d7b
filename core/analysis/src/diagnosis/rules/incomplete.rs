//! `capture-incomplete`: what the recorder left out, and so what the other rules could not see.

use alloc::collections::{BTreeMap, BTreeSet};

use afterwire_base::plugins::Severity;
use afterwire_base::prelude::*;
use afterwire_base::wording::counted;
use afterwire_capture::exchange::{Account, Gap};
use afterwire_capture::formats::{Format, warns_of_records};

use super::Rule;
use crate::diagnosis::case::{Case, Cause, Recorder};
use crate::diagnosis::context::Context;
use crate::diagnosis::effects::{Effects, Groups};
use crate::diagnosis::observed::{Observed, hash};

const RULE: &str = "capture-incomplete";

/// A browser loses the body of a page that it leaves. From this many, the recorder keeps none.
const LOST_BY_HABIT: u64 = 3;

/// How many hosts are watched for tunnels.
const WATCHED_HOSTS: usize = 10_000;

#[derive(Default)]
pub struct CaptureIncomplete {
    has_answers: bool,
    has_headers: bool,
    has_bodies: bool,
    has_credentials: bool,
    /// How many answers lack their body, counted until one has it.
    lost_bodies: u64,
    has_failure_without_body: bool,
    /// Calls that the server turned away, which a cookie or a token could explain.
    denied: Effects,
    /// `CONNECT` requests, by a hash of their host.
    tunnels: BTreeMap<u64, Effects>,
    /// Records of which a part cannot be read, by whether they are calls, and by the reason.
    unread: Groups<(bool, String)>,
    /// Hashes of the hosts whose tunnel was opened up.
    decrypted_hosts: BTreeSet<u64>,
}

impl Rule for CaptureIncomplete {
    fn observe(&mut self, call: &Observed<'_>, context: &Context) {
        self.has_credentials |= !call.record.credentials().is_empty();
        if let Some(unread) = call.exchange.unread() {
            let key = (call.exchange.carries_http(), unread.reason.into_owned());
            let records = self.unread.entry(key).or_default();
            records.add_sample(call.selected_ordinal(), || context.effect(call));
        }
        if call.is_denied()
            && !call.sends_key()
            && !call.is_about_signing_in()
            && !call.url.path.ends_with("token")
        {
            self.denied
                .add_sample(call.selected_ordinal(), || context.effect(call));
        }
        if call.method == "CONNECT" && !call.is_websocket() {
            if self.tunnels.len() < WATCHED_HOSTS && !call.row.failed {
                let tunnels = self.tunnels.entry(hash(&call.origin.host)).or_default();
                tunnels.add_sample(call.selected_ordinal(), || context.effect(call));
            }
            return;
        }
        if !self.tunnels.is_empty()
            && call.origin.has_tls
            && self.decrypted_hosts.len() < WATCHED_HOSTS
        {
            self.decrypted_hosts.insert(hash(&call.origin.host));
        }
        let Some(response) = call
            .exchange
            .response
            .as_ref()
            .filter(|_| call.status().is_some())
        else {
            return;
        };
        self.has_answers = true;
        self.has_headers |= !call.response.is_empty();
        if !self.has_bodies && !call.row.is_redirect() {
            self.has_bodies = call.row.bytes > Some(0);
            let account = response.body.account();
            let is_lost = matches!(account, Account::Unknown(Gap::NotRecorded | Gap::SideFile));
            self.lost_bodies += u64::from(is_lost);
            self.has_failure_without_body |= is_lost && call.row.failed;
        }
    }

    fn conclude(self: Box<Self>, case: &mut Case<'_, '_>) -> Result<()> {
        for cause in [
            unreadable_parts(case),
            lost_to_evidence(case),
            self.missing_content(case),
        ]
        .into_iter()
        .flatten()
        {
            case.note_of_capture(RULE, cause);
        }
        for records in self.unread.values() {
            case.note(RULE, records, &describe_unread)?;
        }
        let mut loops = case.context.loops().iter();
        let has_symptom =
            !self.denied.is_empty() || loops.any(|circle| !circle.is_about_spelling());
        let is_stripped = case.recorder == Recorder::ChromeDevTools && case.source.is_capture();
        if is_stripped && has_symptom && !self.has_credentials {
            let event = "The capture has no cookie and no Authorization header, so it cannot show whether one is at fault.";
            let remedy = "Record again. In the settings of DevTools, turn on “Allow to generate HAR with sensitive data”, and export with that. Share only a copy from `afterwire sanitize`.";
            let cause = Cause::new(Severity::Warning, event, remedy)
                .because("Likely Chrome took them out, as it does by default.")
                .likely_if(true)
                .shown_by(self.denied.all_ordinals());
            case.note_of_capture(RULE, cause);
        }

        let tunnels = self.tunnels.into_iter();
        let closed = tunnels.filter(|(host, _)| !self.decrypted_hosts.contains(host));
        let closed = Effects::merged(closed.map(|(_, calls)| calls));
        case.note(RULE, &closed, &|_, calls| {
            let event = format!("{calls} opened a tunnel, and the capture has nothing of what went through.");
            let remedy = "If those hosts matter, turn on the decryption of HTTPS in the proxy, and record again.";
            Cause::new(Severity::Info, event, remedy)
        })
    }
}

impl CaptureIncomplete {
    fn missing_content(&self, case: &Case<'_, '_>) -> Option<Cause> {
        let format = case.source.format();
        let lacks_bodies = self.lost_bodies >= LOST_BY_HABIT || self.has_failure_without_body;
        let (severity, event, remedy) = if case.source.total() == 0 {
            (
                Severity::Warning,
                "The capture has no calls.",
                match format {
                    Format::Pcap => {
                        "Check the interface and the filter, start the capture first, and then make the fault happen again."
                    }
                    Format::NetLog => {
                        "Start the log, and then make the fault happen again in another tab."
                    }
                    _ => {
                        "Open the developer tools first, turn on “Preserve log”, and then make the fault happen again."
                    }
                },
            )
        } else if self.has_answers && !self.has_headers {
            (
                Severity::Info,
                "The capture has no values of response headers, so CORS, cookies, redirects, compression and caching could not be checked.",
                "Record again, with headers.",
            )
        } else if lacks_bodies && !self.has_bodies {
            (
                Severity::Info,
                "The capture has no response bodies, so servers' messages and errors under a 2xx could not be read.",
                match format {
                    Format::NetLog => "Record again, and choose “Include raw bytes”.",
                    _ => "Record again, and export with content.",
                },
            )
        } else {
            return None;
        };
        Some(Cause::new(severity, event, remedy))
    }
}

fn describe_unread(call: &Observed<'_>, records: &Effects) -> Cause {
    let unread = call.exchange.unread().unwrap_or_default();
    // These hide no request that reached a server.
    let severity = match &*unread.kind {
        "cached" | "not-http" => Severity::Info,
        _ => Severity::Warning,
    };
    let subject = match call.exchange.carries_http() {
        true => format!("A part of {records}"),
        false => counted(records.count, "connection"),
    };
    let reason = unread.reason;
    Cause::new(
        severity,
        format!("{subject} cannot be read: {reason}."),
        unread.remedy,
    )
}

fn unreadable_parts(case: &Case<'_, '_>) -> Option<Cause> {
    let mut warnings = case.source.warnings();
    // Those have findings of their own, with their records.
    warnings.retain(|warning| !warns_of_records(warning));
    if case.source.is_scenario() {
        let event = "The recorder could not keep all of the visit.";
        let remedy = "If that part matters, end the scenario with a step that waits for it.";
        return Some(Cause::new(Severity::Info, event, remedy).because(warnings.first()?));
    }
    let event = "A part of the file could not be read, and the fault may be in that part.";
    let cause = Cause::new(
        Severity::Warning,
        event,
        "Export the capture again, and let the export finish.",
    );
    Some(cause.because(warnings.first()?))
}

fn lost_to_evidence(case: &Case<'_, '_>) -> Option<Cause> {
    let (event, remedy) = if case.source.is_capture() {
        return None;
    } else if case.source.is_scenario() {
        (
            "A recorded visit has no facts about credentials. token-expired and credential-malformed need those, and cookie-rejected and cookie-not-sent have only the browser's own verdicts.",
            "To check those, export a HAR with its credentials from the browser.",
        )
    } else {
        (
            "Evidence has no facts about credentials. The rules cookie-rejected, cookie-not-sent, token-expired and credential-malformed need the capture itself.",
            "Run diagnose on the capture that this Evidence was made from.",
        )
    };
    Some(Cause::new(Severity::Info, event, remedy))
}
