//! Takes a client through a recorded sign-in.
//!
//! The recordings from before it are for a client without credentials, and those from after it for one with them. What a
//! client chooses anew each time, as OAuth's `state`, matches any value, and is given back where the recorded one was.

use core::ops::Range;

use afterwire_analysis::secrets::is_secret_name;
use afterwire_api::value::{Json, Map, Name, Path};
use afterwire_api::words;
use afterwire_base::prelude::*;
use afterwire_base::tree::MARKER;
use percent_encoding::{AsciiSet, utf8_percent_encode};

use super::credentials::COMPONENT;
use super::substitution::{self, replace_where};
use crate::standin::StandIn;
use crate::standin::application::Request;
use crate::standin::matching::{RequestBody, has_marker};
use crate::standin::message::Answer;
use crate::standin::recordings::Recording;
use crate::standin::request_line::{Purpose, RequestLine};

/// A request with one of these is a step of OAuth, OpenID Connect, SAML or CAS.
const PROTOCOL_NAMES: &[&str] = &[
    "client_id",
    "redirect_uri",
    "response_type",
    "grant_type",
    "SAMLRequest",
    "SAMLResponse",
    "id_token_hint",
];

/// What a provider sends a client back with.
const GRANT_NAMES: &[&str] = &["code", "ticket", "id_token", "SAMLResponse"];

/// What a client chooses in such a step, and expects back.
const ECHOED_NAMES: &[&str] = &["state", "nonce", "RelayState", REDIRECT_URI];

/// What else differs from one such step to the next.
const DRAWN_NAMES: &[&str] = &[
    "code_challenge",
    "code_verifier",
    "SAMLRequest",
    "Signature",
    "client-request-id",
];

const REDIRECT_URI: &str = "redirect_uri";

/// The longest value that is given back.
const LONGEST_ECHO: usize = 4096;

/// What is escaped in a value that is given back in a body, where it could otherwise end a string or start a tag.
const MARKUP: &AsciiSet = &COMPONENT
    .remove(b'=')
    .remove(b'+')
    .remove(b'/')
    .remove(b':')
    .remove(b'|');

#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    In,
    Out,
}

#[derive(Default)]
pub struct SignIns {
    /// By ordinal, in order.
    steps: Map<u64, Step>,
    /// By ordinal: the names and recorded values of what a client expects back.
    echoed: Map<u64, Vec<(Name, Name)>>,
}

impl SignIns {
    /// Notes whether a recording signs in or out, and makes it match any value where a client chooses one.
    pub fn learn(&mut self, recording: &mut Recording, sets_cookies: bool) {
        if let Some(step) = step_of(recording, sets_cookies) {
            self.steps.insert(recording.ordinal, step);
        }

        let has = |name: &&str| has_field(recording, name);
        let is_protocol =
            PROTOCOL_NAMES.iter().any(has) || (has(&"state") && GRANT_NAMES.iter().any(has));
        let mut echoed = Vec::new();
        let mut varies = |name: &Name, value: &str| {
            let is_echoed = is_protocol && ECHOED_NAMES.contains(&&**name);
            if is_echoed && value.len() >= substitution::SHORTEST && !has_marker(value) {
                echoed.push((name.clone(), value.into()));
            }
            is_echoed
                || (is_protocol && DRAWN_NAMES.contains(&&**name))
                || words::is_csrf_name(name)
        };
        for pair in &mut recording.line.query {
            if varies(&pair.name, &pair.value) {
                pair.value = MARKER.into();
            }
        }
        if let Some(recorded) = recording.request_body.value() {
            let mut body = None;
            for (name, member) in recorded.members() {
                if field_text(member).is_some_and(|value| varies(name, value)) {
                    let marker = Json::from(MARKER);
                    let any = if member.as_list().is_some() {
                        vec![marker].into()
                    } else {
                        marker
                    };
                    body =
                        Some(Path::member(name).put(body.as_ref().unwrap_or(recorded), Some(any)));
                }
            }
            if let Some(body) = body {
                recording.request_body = RequestBody::from_value(body);
            }
        }
        if !echoed.is_empty() {
            self.echoed.insert(recording.ordinal, echoed);
        }
    }

    /// A form that redirects when it signs in has failed to where it answered with a page.
    pub fn finish(&mut self, recordings: &Map<u64, Box<Recording>>) {
        let steps = Vec::from_iter(self.steps.keys().map(|ordinal| &recordings[ordinal]));
        let redirecting = Vec::from_iter(steps.iter().filter(|step| step.is_redirect()));
        self.steps.retain(|ordinal, step| {
            let attempt = &recordings[ordinal];
            let redirects_otherwise = redirecting
                .iter()
                .any(|other| other.line.path == attempt.line.path);
            *step == Step::Out || attempt.is_redirect() || !redirects_otherwise
        });
    }

    pub fn step(&self, ordinal: u64) -> Option<Step> {
        self.steps.get(&ordinal).copied()
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty() && self.echoed.is_empty()
    }

    /// Whether any step signs in.
    pub fn has_any(&self) -> bool {
        self.steps.values().any(|&step| step == Step::In)
    }

    /// Whether the recorded client was signed in when it made that call.
    fn was_signed_in(&self, ordinal: u64) -> bool {
        let earlier = self.steps.partition_point(|&step, _| step < ordinal);
        match earlier.checked_sub(1) {
            Some(last) => self.steps[last] == Step::In,
            None => self
                .steps
                .first()
                .is_none_or(|(_, &first)| first == Step::Out),
        }
    }

    /// Keeps the recordings of a client like this one, if there are any.
    pub fn narrow(&self, recordings: &mut Vec<&Recording>, is_signed_in: bool) {
        let is_alike =
            |recording: &&Recording| self.was_signed_in(recording.ordinal) == is_signed_in;
        if recordings.iter().any(is_alike) {
            recordings.retain(is_alike);
        }
    }
}

fn step_of(recording: &Recording, sets_cookies: bool) -> Option<Step> {
    if !(200..400).contains(&recording.status) {
        return None;
    }
    let line = &recording.line;
    let action = action(line);
    let is_session = line.purpose(recording.status) == Purpose::Session;
    let names_sign_out = ["logout", "signout", "logoff"]
        .iter()
        .any(|word| action.contains(word));
    if (names_sign_out && !recording.is_asset()) || (is_session && &*line.method == "DELETE") {
        return Some(Step::Out);
    }
    let mut fields = recording
        .request_body
        .value()
        .into_iter()
        .flat_map(Json::members);
    let has_password = fields.any(|(name, _)| is_password_name(name));
    let has_grant = GRANT_NAMES.iter().any(|name| has_field(recording, name));
    let names_sign_in = &*line.method == "POST" && (action.contains("signin") || action == "login");
    (is_session || names_sign_in || (sets_cookies && (has_password || has_grant)))
        .then_some(Step::In)
}

/// Whether a call only signs in or out, though its path spells that in two words, as `/users/sign_in` does.
pub fn only_signs(line: &RequestLine) -> bool {
    ["signin", "signout", "login", "logout"].contains(&action(line).as_str())
}

/// The last segment of a path in lower case, without separators.
fn action(line: &RequestLine) -> String {
    let last = line.segments.last().map_or("", |segment| segment);
    words::snake_case(last).replace('_', "")
}

pub fn is_password_name(name: &str) -> bool {
    is_secret_name(name) && name.to_lowercase().contains("pass")
}

fn has_field(recording: &Recording, name: &str) -> bool {
    let body = recording.request_body.value();
    recording.line.has_parameter(name) || body.is_some_and(|body| body.get(name).is_some())
}

/// The text of a JSON member, or of a form's field, which is a list.
pub fn field_text(member: &Json) -> Option<&str> {
    match member.items() {
        [only] => only.as_str(),
        _ => member.as_str(),
    }
}

impl StandIn {
    /// What the recorded client got before it signed in, if this one has not, and signing in made a difference.
    pub(in crate::standin) fn before_sign_in(&self, request: &Request) -> Option<&Recording> {
        let sign_ins = &self.recordings.sign_ins;
        if request.incoming.has_credentials || !sign_ins.has_any() {
            return None;
        }
        let mut reads = self.recordings_of(request);
        reads
            .retain(|recording| self.itinerary.is_read(recording.ordinal) && self.stays(recording));
        let (after, before): (Vec<_>, Vec<_>) = reads
            .into_iter()
            .partition(|recording| sign_ins.was_signed_in(recording.ordinal));
        let (after, before) = (*after.first()?, *before.first()?);
        let is_turned_away = before.is_redirect() || [401, 403].contains(&before.status);
        let differs = before.status != after.status || before.location != after.location;
        let shows_less = before.digest != after.digest
            && !self
                .itinerary
                .has_write_between(before.ordinal, after.ordinal)
            && self
                .itinerary
                .is_fresh(before.ordinal, false, &self.progress);
        ((is_turned_away && differs) || shows_less).then_some(before)
    }

    /// Notes what this client chose where the recording with that ordinal has other values. Says whether any is new.
    pub(super) fn note_chosen_values(&mut self, request: &Request, ordinal: u64) -> bool {
        let mut has_changed = false;
        for (name, recorded) in self
            .recordings
            .sign_ins
            .echoed
            .get(&ordinal)
            .into_iter()
            .flatten()
        {
            let in_query = request.line.query.iter().find(|pair| pair.name == *name);
            let in_body = || field_text(request.body.value()?.get(name)?);
            let Some(chosen) = in_query.map(|pair| &*pair.value).or_else(in_body) else {
                continue;
            };
            let is_allowed = match &**name {
                REDIRECT_URI => chosen == &**recorded || is_on_loopback(chosen),
                // Such a value is one that the client chose in an earlier step, and has been taken back.
                _ => !self.progress.chosen_values.contains_key(chosen),
            };
            if is_allowed && chosen.len() <= LONGEST_ECHO {
                let former = self
                    .progress
                    .chosen_values
                    .insert(recorded.to_string(), chosen.to_owned());
                has_changed |= former.as_deref() != Some(chosen);
            }
        }
        has_changed
    }

    /// Puts the client's `state` and `nonce` in the place of the recorded ones.
    pub(super) fn give_back_chosen_values(&self, mut text: Vec<u8>) -> Vec<u8> {
        for (recorded, chosen) in self
            .progress
            .chosen_values
            .iter()
            .filter(|(recorded, _)| !is_url(recorded))
        {
            let escaped = |value: &str, set| utf8_percent_encode(value, set).to_string();
            let follows_name = |text: &[u8], span: Range<usize>| text[..span.start].ends_with(b"=");
            text = replace_where(
                text,
                &escaped(recorded, COMPONENT),
                &escaped(chosen, COMPONENT),
                follows_name,
            );
            if recorded != chosen {
                let stands_alone =
                    |text: &[u8], span: Range<usize>| !text[..span.start].ends_with(b"=");
                text = replace_where(text, recorded, &escaped(chosen, MARKUP), stands_alone);
            }
        }
        text
    }

    /// The reverse, for a value that comes back inside another, as in `/login?next=%2Fauthorize%3Fstate%3D…`.
    pub(super) fn take_back_chosen_values(&self, mut text: Vec<u8>) -> Vec<u8> {
        for (recorded, chosen) in &self.progress.chosen_values {
            if !is_url(recorded) && chosen.len() >= substitution::SHORTEST {
                text = replace_where(text, chosen, recorded, |_, _| true);
            }
        }
        text
    }

    /// Sends the client back to its own `redirect_uri`, as a front end on a development server needs it.
    pub(super) fn give_back_redirect_uri(&self, answer: &mut Answer) {
        let Some(location) = answer.header("location") else {
            return;
        };
        let (address, rest) =
            location.split_at(location.find(['?', '#']).unwrap_or(location.len()));
        if let Some(chosen) = self.progress.chosen_values.get(address)
            && !rest.is_empty()
        {
            answer.set_header("location", format!("{chosen}{rest}"));
        }
    }
}

fn is_url(text: &str) -> bool {
    text.starts_with("http://") || text.starts_with("https://")
}

fn is_on_loopback(address: &str) -> bool {
    let Ok(url) = url::Url::parse(address) else {
        return false;
    };
    match url.host() {
        Some(url::Host::Domain(name)) => {
            is_url(address) && (name == "localhost" || name.ends_with(".localhost"))
        }
        Some(url::Host::Ipv4(ip)) => ip.is_loopback(),
        Some(url::Host::Ipv6(ip)) => ip.is_loopback(),
        None => false,
    }
}
