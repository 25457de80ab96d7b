//! `cors-blocked`: the browser keeps a page from making a call to another origin, or from reading the answer.
//!
//! Each recorder keeps another part of that:
//!
//! | Recorder | Has | Lacks |
//! | --- | --- | --- |
//! | A proxy | The preflight, and the answer with its headers | Any sign that the browser refused |
//! | Chrome's DevTools | The failed call, and its preflight, which it lists *after* the call | Often the answer's headers |
//! | Playwright | The failed call | The preflight and the answer |
//!
//! So calls and preflights are noted apart, and matched by method and URL at the end.

mod fault;

use alloc::collections::{BTreeMap, BTreeSet};

use afterwire_base::plugins::Severity;
use afterwire_base::prelude::*;

use self::fault::{Credentials, Fault};
use super::Rule;
use crate::diagnosis::case::{Case, Cause, Recorder};
use crate::diagnosis::context::Context;
use crate::diagnosis::effects::{Effect, Effects, request_hash};
use crate::diagnosis::observed::Observed;
use crate::diagnosis::prose::paragraph;

const RULE: &str = "cors-blocked";

/// All that Chrome and Firefox say in a HAR of a call that CORS blocked.
const VAGUE_ERRORS: &[&str] = &["ERR_FAILED", "NS_ERROR_DOM_BAD_URI"];

/// How many preflights are kept that would fail only for a call with credentials.
const OPEN_PREFLIGHTS: usize = 10_000;

/// Request headers that a browser sets by itself or allows without a preflight, besides `sec-…`.
const PLAIN_HEADERS: &[&str] = &[
    "accept",
    "accept-encoding",
    "accept-language",
    "cache-control",
    "connection",
    "content-language",
    "content-length",
    "content-type",
    "cookie",
    "dnt",
    "host",
    "origin",
    "pragma",
    "priority",
    "range",
    "referer",
    "te",
    "user-agent",
];

/// The types that a form can send, which need no preflight.
const FORM_TYPES: &[&str] = &[
    "application/x-www-form-urlencoded",
    "multipart/form-data",
    "text/plain",
];

#[derive(Default)]
pub struct Cors {
    /// Calls that the browser failed, or whose answer it should have refused.
    suspects: Vec<Suspect>,
    /// Preflights that allow nothing, by the request that they ask about.
    refusals: BTreeMap<u64, Preflight>,
    /// Preflights that do not allow credentials, and whose call has not been seen to succeed.
    without_credentials: BTreeMap<u64, Preflight>,
}

/// The origin of a page, and the one that it asked.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Crossing {
    page: String,
    server: String,
}

struct Suspect {
    effect: Effect,
    crossing: Crossing,
    fault: Option<(Fault, Proof)>,
    /// Whether the capture says that the browser failed it.
    has_error: bool,
    status: Option<u64>,
}

/// The preflights for one request.
struct Preflight {
    effects: Vec<Effect>,
    crossing: Crossing,
    fault: Fault,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Proof {
    /// The headers or the browser show the fault.
    Certain,
    /// The call failed, and this is the usual reason.
    Likely,
    /// The call got no answer, and the recorder notes no errors. A content blocker does the same.
    Unanswered,
    /// The headers show the fault, but a recorder that notes refusals noted none.
    NotRefused,
    /// The answer is an error anyway, which the fault only hides from the page.
    HidesError,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    crossing: Crossing,
    fault: Fault,
    proof: Proof,
}

/// The calls that one fault blocked, and the preflights that show it.
#[derive(Default)]
struct Blocked {
    calls: Effects,
    preflights: BTreeSet<u64>,
}

impl Rule for Cors {
    fn observe(&mut self, call: &Observed<'_>, context: &Context) {
        let may_cross = call.request.has("origin") || call.row.failed && call.status().is_none();
        if !may_cross || call.is_navigation || call.is_websocket() || !call.may_be_from_browser() {
            return;
        }
        let Some(crossing) = crossing(call, context) else {
            return;
        };
        if call.is_preflight() {
            self.observe_preflight(call, crossing, context);
        } else {
            self.observe_call(call, crossing, context);
        }
    }

    fn conclude(self: Box<Self>, case: &mut Case<'_, '_>) -> Result<()> {
        for (key, blocked) in self.into_groups(case.recorder) {
            let describe = |call: &Observed<'_>, calls: &Effects| {
                describe(&key, call, calls).shown_by(blocked.preflights.iter().copied())
            };
            match key.proof {
                Proof::Certain | Proof::Likely | Proof::Unanswered => {
                    // Without a call, the preflight stands for it. Its status is then a part of the fault.
                    let is_all_said = matches!(key.fault, Fault::PreflightStatus(_));
                    let stand_ins: Vec<u64> =
                        blocked.calls.ordinals().filter(|_| is_all_said).collect();
                    case.explain(RULE, blocked.calls, &describe)?;
                    case.excuse(blocked.preflights.into_iter().chain(stand_ins));
                }
                Proof::NotRefused | Proof::HidesError => {
                    case.note(RULE, &blocked.calls, &describe)?
                }
            }
        }
        Ok(())
    }
}

impl Cors {
    fn observe_preflight(
        &mut self,
        preflight: &Observed<'_>,
        crossing: Crossing,
        context: &Context,
    ) {
        if preflight.status().is_none() || preflight.response.is_empty() {
            return;
        }
        let fault = |credentials| Fault::in_preflight(preflight, &crossing.page, credentials);
        let (preflights, fault) = if let Some(fault) = fault(Credentials::Omitted) {
            (&mut self.refusals, fault)
        } else if let Some(fault) = fault(Credentials::Included)
            && self.without_credentials.len() < OPEN_PREFLIGHTS
        {
            (&mut self.without_credentials, fault)
        } else {
            return;
        };
        let method = preflight.request.get("access-control-request-method");
        let effect = context.effect_with_method(method.unwrap_or_default(), preflight);
        let noted = preflights.entry(effect.request).or_insert(Preflight {
            effects: Vec::new(),
            crossing,
            fault,
        });
        noted.effects.push(effect);
    }

    fn observe_call(&mut self, call: &Observed<'_>, crossing: Crossing, context: &Context) {
        let verdict = Fault::from_browser(call);
        let is_vague = |error: &str| VAGUE_ERRORS.iter().any(|vague| error.contains(vague));
        let has_error = verdict.is_some() || call.error().is_some_and(is_vague);
        let has_answer = call.status().is_some() || call.response.has("date");
        if has_answer && !self.without_credentials.is_empty() {
            self.without_credentials
                .remove(&request_hash(call.method, call));
        }
        let is_unanswered = !has_answer && call.error().is_none();
        if verdict.is_none() && !is_subject_to_cors(call, has_error) {
            return;
        }

        let fault = answer_fault(call, &crossing.page, has_error);
        let fault = match (fault, verdict) {
            (Some((fault, _)), Some(_)) | (None, Some(fault)) => Some((fault, Proof::Certain)),
            (fault, None) => fault,
        };
        let is_diverted = context.redirected_from().is_some() && call.is_about_signing_in();
        let fault = match fault {
            Some((_, proof)) if is_diverted => Some((Fault::Diverted, proof)),
            None if is_diverted && has_error => Some((Fault::Diverted, Proof::Likely)),
            fault => fault,
        };
        if fault.is_some() || has_error || is_unanswered {
            self.suspects.push(Suspect {
                effect: context.effect(call),
                crossing,
                fault,
                has_error,
                status: call.status(),
            });
        }
    }

    /// Matches calls with their preflights, and groups them by their fault.
    fn into_groups(mut self, recorder: Recorder) -> BTreeMap<Key, Blocked> {
        let mut groups: BTreeMap<Key, Blocked> = BTreeMap::new();
        let mut matched_requests = BTreeSet::new();
        for suspect in core::mem::take(&mut self.suspects) {
            let Some((fault, proof, preflight)) = self.judge(&suspect, recorder) else {
                continue;
            };
            let crossing = suspect.crossing;
            let blocked = groups
                .entry(Key {
                    crossing,
                    fault,
                    proof,
                })
                .or_default();
            if let Some(preflight) =
                preflight.filter(|_| matched_requests.insert(suspect.effect.request))
            {
                blocked
                    .preflights
                    .extend(preflight.effects.iter().map(|effect| effect.ordinal));
            }
            blocked.calls.add(suspect.effect);
        }

        // A proxy never sees the call that a preflight did not allow.
        if recorder != Recorder::Proxy {
            self.without_credentials.clear();
        }
        for (preflights, proof) in [
            (self.refusals, Proof::Certain),
            (self.without_credentials, Proof::Likely),
        ] {
            for (
                request,
                Preflight {
                    effects,
                    crossing,
                    fault,
                },
            ) in preflights
            {
                if !matched_requests.contains(&request) {
                    groups
                        .entry(Key {
                            crossing,
                            fault,
                            proof,
                        })
                        .or_default()
                        .calls
                        .extend(effects);
                }
            }
        }
        groups
    }

    /// The fault that blocked a call, how sure that is, and the preflight that has it.
    fn judge(
        &self,
        suspect: &Suspect,
        recorder: Recorder,
    ) -> Option<(Fault, Proof, Option<&Preflight>)> {
        let request = suspect.effect.request;
        if suspect.status.is_none() {
            if let Some(preflight) = self.refusals.get(&request) {
                return Some((preflight.fault.clone(), Proof::Certain, Some(preflight)));
            }
            if let Some(preflight) = self.without_credentials.get(&request)
                && suspect.has_error
            {
                let proof = suspect
                    .fault
                    .as_ref()
                    .map_or(Proof::Likely, |&(_, proof)| proof);
                return Some((preflight.fault.clone(), proof, Some(preflight)));
            }
        }
        let Some((fault, proof)) = suspect.fault.clone() else {
            // Firefox and Safari note no error at all. For the others, that is a call still under way.
            let proof = if suspect.has_error {
                Proof::Likely
            } else {
                Proof::Unanswered
            };
            let is_failure = suspect.has_error || recorder == Recorder::Other;
            return is_failure.then_some((Fault::Unknown, proof, None));
        };
        let proof = if suspect.status >= Some(400) {
            Proof::HidesError
        } else if !suspect.has_error && suspect.status.is_some() && recorder.notes_refusals() {
            Proof::NotRefused
        } else {
            proof
        };
        Some((fault, proof, None))
    }
}

/// The two origins, if a page asked another than its own.
fn crossing(call: &Observed<'_>, context: &Context) -> Option<Crossing> {
    if call.request.get("sec-fetch-site") == Some("same-origin") {
        return None;
    }
    let page = match call.request.get("origin") {
        Some("null") => "null".to_owned(),
        // CORS does not bind a browser's extensions.
        Some(origin) if !origin.starts_with("http") => return None,
        _ => context
            .page_of(call)
            .filter(|page| *page != call.origin)?
            .to_string(),
    };
    // A reverse proxy records the URL of the server behind it, and `Host` has the one that was asked.
    let asked_host = call.request.get("host");
    if asked_host
        .is_some_and(|host| host != call.origin.authority() && page.ends_with(&format!("//{host}")))
    {
        return None;
    }
    let server = call.origin.to_string();
    Some(Crossing { page, server })
}

/// Whether the page wanted to read the answer. An image, a beacon or a form does not.
fn is_subject_to_cors(call: &Observed<'_>, has_error: bool) -> bool {
    if let Some(mode) = call.request.get("sec-fetch-mode") {
        return mode == "cors";
    }
    let has_origin = call.request.has("origin");
    match call.resource_type().as_deref() {
        Some("xhr" | "eventsource" | "font") => true,
        Some("fetch") | None if has_error => true,
        // Every POST has an `Origin`, whether or not the page reads the answer.
        _ => has_origin && (call.method != "POST" || preflight_reason(call).is_some()),
    }
}

/// What the browser finds wrong with the answer to a call, if the capture has the answer's own headers.
fn answer_fault(call: &Observed<'_>, page: &str, has_error: bool) -> Option<(Fault, Proof)> {
    let has_own_headers = !call.response.is_empty()
        && !call.is_answered_locally
        && call.status() != Some(304)
        && !call.response.has("non-authoritative-reason");
    if !has_own_headers {
        return None;
    }
    let fault = |credentials| Fault::in_answer(&call.response, page, credentials);
    if call.sends_header("cookie") {
        return Some((fault(Credentials::Included)?, Proof::Certain));
    }
    // A page can ask for credentials and have none, and that does not show in its request.
    let if_included = || fault(Credentials::Included).filter(|_| has_error);
    let certain = fault(Credentials::Omitted).map(|fault| (fault, Proof::Certain));
    certain.or_else(|| Some((if_included()?, Proof::Likely)))
}

/// What in a request makes the browser send a preflight, as in `header x-tenant`.
fn preflight_reason(call: &Observed<'_>) -> Option<String> {
    if !matches!(call.method, "GET" | "HEAD" | "POST") {
        return Some(format!("method {}", call.method));
    }
    if call.sends_header("authorization") {
        return Some("header Authorization".to_owned());
    }
    let names = call
        .request
        .iter()
        .map(|(name, _)| name.to_ascii_lowercase());
    let mut special = names.filter(|name| {
        !name.starts_with([':']) && !name.starts_with("sec-") && !name.starts_with("proxy-")
    });
    if let Some(name) = special.find(|name| !PLAIN_HEADERS.contains(&&**name)) {
        return Some(format!("header {name}"));
    }
    let content_type = call.request.get("content-type")?.to_ascii_lowercase();
    let is_form = FORM_TYPES.iter().any(|form| content_type.starts_with(form));
    (!is_form).then(|| "Content-Type".to_owned())
}

fn describe(key: &Key, call: &Observed<'_>, calls: &Effects) -> Cause {
    let Crossing { page, server } = &key.crossing;
    let (severity, event) = match key.proof {
        Proof::Certain => (
            Severity::Error,
            format!("CORS blocked {calls}, from the page at {page}."),
        ),
        Proof::Likely => (
            Severity::Error,
            format!("CORS likely blocked {calls}, from the page at {page}."),
        ),
        Proof::Unanswered => (
            Severity::Warning,
            format!("Likely CORS or a content blocker stopped {calls}, from the page at {page}."),
        ),
        Proof::NotRefused => (
            Severity::Warning,
            format!(
                "CORS would likely block {calls}, from the page at {page}, although this browser noted no failure."
            ),
        ),
        Proof::HidesError => (
            Severity::Warning,
            format!("CORS hid the error of {calls} from the page at {page}, which saw no status."),
        ),
    };
    let preflight_note = preflight_reason(call)
        .filter(|_| key.fault == Fault::Unknown)
        .map(|reason| {
            format!(
                "The {reason} of record {} also needs a preflight, which the server must allow.",
                call.ordinal()
            )
        });
    let remedy = match key.proof {
        Proof::HidesError => format!(
            "Have {server}, and any gateway before it, send the CORS headers with errors too."
        ),
        Proof::Certain | Proof::Likely | Proof::Unanswered | Proof::NotRefused => {
            key.fault.remedy(page, server)
        }
    };
    Cause::new(severity, event, remedy)
        .because(paragraph([Some(key.fault.reason(page)), preflight_note]))
        .likely_if(matches!(
            key.proof,
            Proof::Likely | Proof::Unanswered | Proof::NotRefused
        ))
}
