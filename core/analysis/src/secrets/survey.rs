//! The two passes over a capture: learning its secrets, then reporting and replacing them.
//!
//! Every text goes in twice. From the second pass come the texts with placeholders, and at its end the [`Findings`].
//! Nothing is reported or replaced during the first.

use alloc::collections::BTreeSet;
use core::cell::RefCell;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Credential, Redacted};
use afterwire_capture::redaction::{Record, Role, facts};

use super::claims::Redactor;
use super::context::{Call, Context, learn_cookie_parts};
use super::detector::{Detector, Occurrence, Rules, Target, credential_kind_at};
use super::findings::{GroupKey, Tally};
use super::ledger::{Id, Ledger};
use super::leftovers::{Leftovers, Lookout};
use super::names::Names;
use super::personal::Personal;
use super::placeholders::{self, Numbering};
use super::replacements::{self, PlainRedactor, Reductions};
use super::shapes::Shapes;
use super::{Basis, Findings, Kind, Options};
use crate::search::encodings::Hit;
use crate::search::places::{self, TextLocation};
use crate::search::{Encoding, Place};

/// A user name this long in a Basic token is taken for a key, and searched for.
const LONG_USER_NAME: usize = 20;

/// A search of one capture for secrets, in two passes.
///
/// The first pass is [`Survey::learn_record`] for each record. The gate holds the survey meanwhile,
/// to hand it each credential through [`Survey::substitute`], so all methods take `&self`.
pub struct Survey {
    rules: Rules,
    keeps_claims: bool,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    ledger: Ledger,
    context: Context,
    /// The ordinals of the records in which a rule matched during the first pass, and `None` for the texts outside the
    /// records. In the others, the second pass looks only for known values.
    records_with_matches: BTreeSet<Option<u64>>,
    tally: Tally,
    numbering: Numbering,
    reductions: Reductions,
    /// Only for a copy.
    lookout: Option<Lookout>,
}

impl Survey {
    /// A survey that so far knows only the `declared` values, which are secrets however short they are.
    pub fn new(options: &Options, declared: &[String]) -> Self {
        let mut state = State::default();
        for value in declared {
            state.ledger.enter(value.as_bytes(), Kind::Declared);
        }
        let rules = Rules {
            names: Names::new(&options.keep_names, &options.secret_names),
            shapes: Shapes::new(options.personal),
            personal: options.personal.then(Personal::new),
        };
        Self {
            rules,
            keeps_claims: false,
            state: RefCell::new(state),
        }
    }

    /// The same survey for writing a copy: it also notes what looks random and stays.
    pub fn for_copy(mut self, keeps_claims: bool) -> Self {
        self.keeps_claims = keeps_claims;
        self.state.get_mut().lookout = Some(Lookout::default());
        self
    }

    /// Learns a credential from the gate, and returns the marker that stands for it until it gets a placeholder.
    ///
    /// A credential that is blank, redacted already or under a name that the user exempted comes back as it is.
    pub fn substitute(&self, credential: &str, role: Role<'_>) -> String {
        let (scheme, token) = replacements::split_bearer(credential.trim_matches('"'));
        if facts::is_blank(credential, role) || placeholders::is_already_redacted(token.as_bytes())
        {
            return credential.to_owned();
        }
        if !self.keeps_claims {
            return self.learn_credential(credential, role);
        }
        let marker = self.learn_credential(token, role);
        match role {
            _ if marker == token => credential.to_owned(),
            Role::Cookie(name) => {
                let padding = replacements::cookie_padding(name, credential);
                format!("{scheme}{marker}{padding}")
            }
            Role::Authorization | Role::Userinfo | Role::Other => format!("{scheme}{marker}"),
        }
    }

    /// The marker for `credential`, or itself if it is no secret.
    fn learn_credential(&self, credential: &str, role: Role<'_>) -> String {
        let (kind, name) = match role {
            Role::Authorization => (Kind::Authorization, "authorization"),
            Role::Cookie(name) => (Kind::Cookie, name),
            Role::Userinfo => (Kind::Userinfo, ""),
            Role::Other => (Kind::Credential, ""),
        };
        let value = credential.trim_matches('"').as_bytes();
        if value.is_empty()
            || placeholders::is_already_redacted(value)
            || self.rules.names.is_exempt(name)
        {
            return credential.to_owned();
        }

        let ledger = &mut self.state.borrow_mut().ledger;
        let count_before = ledger.secret_count();
        let id = ledger.enter(value, kind);
        let is_new = ledger.secret_count() > count_before;
        if is_new {
            // A credential may be made of further secrets, which can turn up on their own.
            learn_basic_token(ledger, value);
            learn_signed_session(ledger, credential);
            // Laravel's bearer tokens are like `7|secret`.
            if kind == Kind::Cookie || (kind == Kind::Authorization && value.contains(&b'|')) {
                learn_cookie_parts(ledger, name, value);
            }
            let nowhere = TextLocation::new("", None, Place::Other);
            Detector::new(&self.rules, ledger, &nowhere, Target::RuleMatches).scan(value);
            // A cookie called `session` is searched for on the terms of a session, which ask less of it.
            if let Some(rule) = self.rules.names.rule_for(name) {
                ledger.enter(value, rule.kind);
            }
        }
        placeholders::marker(id)
    }

    /// The first pass, for one record: learns the secrets in each of its texts. It never fails.
    pub fn learn_record(&self, record: &Record<'_>) -> Result<()> {
        let mut call = Call::default();
        places::visit_texts(record, &mut |text, location| {
            let hits = self.apply_rules(Some(record.ordinal), text, location);
            let context = &mut self.state.borrow_mut().context;
            context.note_text(&mut call, text, location, &hits);
        });
        let state = &mut *self.state.borrow_mut();
        let names = &self.rules.names;
        state
            .context
            .end_call(call, record, names, &mut state.ledger);
        Ok(())
    }

    /// The first pass, for one text. It has no `ordinal` if it is outside the records.
    pub(crate) fn learn_text(
        &self,
        ordinal: Option<u64>,
        text: &[u8],
        location: &TextLocation<'_>,
    ) {
        self.apply_rules(ordinal, text, location);
    }

    /// Learns the secrets that their names or shapes give away in one text, and returns them.
    fn apply_rules(
        &self,
        ordinal: Option<u64>,
        text: &[u8],
        location: &TextLocation<'_>,
    ) -> Vec<Hit<Occurrence>> {
        let state = &mut *self.state.borrow_mut();
        let mut detector = Detector::new(
            &self.rules,
            &mut state.ledger,
            location,
            Target::RuleMatches,
        );
        let hits = detector.scan(text);
        if detector.has_rule_match() {
            state.records_with_matches.insert(ordinal);
        }
        state.numbering.skip_numbers_in(text);
        hits
    }

    /// Ends the first pass. This must come before the second.
    pub(crate) fn end_first_pass(&self) {
        let state = &mut *self.state.borrow_mut();
        let names = &self.rules.names;
        state.context.end_first_pass(names, &mut state.ledger);
        state.ledger.build_prefilter();
        if self.keeps_claims {
            state.reductions = Reductions::of_all_in(&state.ledger);
        }
    }

    /// The second pass, for one text: counts its secrets and, if it has any, returns it with placeholders for them.
    pub(crate) fn scrub(
        &self,
        ordinal: Option<u64>,
        text: &[u8],
        location: &TextLocation<'_>,
    ) -> Option<Vec<u8>> {
        let state = &mut *self.state.borrow_mut();
        let target = if state.records_with_matches.contains(&ordinal) {
            Target::Both
        } else {
            Target::KnownValues
        };
        let hits = Detector::new(&self.rules, &mut state.ledger, location, target)
            .with_marks(state.context.marks_of(ordinal))
            .scan(text);

        let mut counter = Counter {
            tally: &mut state.tally,
            ordinal,
            location,
        };
        for hit in &hits {
            hit.for_each_match(&mut |occurrence, encodings| {
                counter.add_occurrence(occurrence, encodings)
            });
        }
        if let Some(mark) = location.redaction {
            counter.add_excluded(mark, &self.rules.names);
        }

        if let Some(lookout) = &mut state.lookout {
            let mut kept_from = 0;
            let spans = hits.iter().map(|hit| hit.span.clone());
            for replaced in spans.chain(core::iter::once(text.len()..text.len())) {
                let kept = kept_from..replaced.start;
                lookout.search(text, kept, ordinal, location, &self.rules.names);
                kept_from = replaced.end;
            }
        }

        if hits.is_empty() {
            return None;
        }
        Some(state.replace(&self.rules, text, location, &hits))
    }

    /// Takes what the second pass has counted. A secret inside a name or a pointer has a placeholder there too.
    pub(crate) fn take_findings(&self) -> Findings {
        let tally = core::mem::take(&mut self.state.borrow_mut().tally);
        tally.finish(|text| self.scrub_own_text(text))
    }

    /// Takes the places of what looks random, and was not replaced in the second pass.
    pub(crate) fn take_leftovers(&self) -> Option<Leftovers> {
        let lookout = self.state.borrow_mut().lookout.take()?;
        Some(lookout.finish(|text| self.scrub_own_text(text)))
    }

    /// The second pass, for a text of ours that may quote the capture: it gets a placeholder for each secret.
    pub(crate) fn scrub_own_text(&self, text: &str) -> String {
        let state = &mut *self.state.borrow_mut();
        let mut redactor = PlainRedactor {
            rules: &self.rules,
            ledger: &mut state.ledger,
            numbering: &mut state.numbering,
        };
        redactor.scrub(text)
    }
}

impl State {
    /// `text` with the replacement of each secret in `hits`.
    fn replace(
        &mut self,
        rules: &Rules,
        text: &[u8],
        location: &TextLocation<'_>,
        hits: &[Hit<Occurrence>],
    ) -> Vec<u8> {
        let mut redactor = PlainRedactor {
            rules,
            ledger: &mut self.ledger,
            numbering: &mut self.numbering,
        };
        let reductions = &mut self.reductions;
        placeholders::replace(text, location.syntax, hits, &mut |occurrence| {
            reductions.replacement(occurrence.id, location, &mut redactor)
        })
    }
}

/// If `token` is base64 of `user:password`, as in Basic authentication, learns those two.
fn learn_basic_token(ledger: &mut Ledger, token: &[u8]) {
    let Ok(decoded) = base64_simd::STANDARD.decode_to_vec(token) else {
        return;
    };
    let Ok(pair) = str::from_utf8(&decoded) else {
        return;
    };
    let Some((user, password)) = pair.split_once(':') else {
        return;
    };
    if user.len() >= LONG_USER_NAME {
        ledger.enter(user.as_bytes(), Kind::Credential);
    } else {
        ledger.enter_locally(user.as_bytes(), Kind::Credential);
    }
    ledger.enter(password.as_bytes(), Kind::Password);
}

/// If `cookie` is `s:id.signature`, as Express signs a session, learns the id.
fn learn_signed_session(ledger: &mut Ledger, cookie: &str) {
    let Some(signed) = cookie.strip_prefix("s%3A").or(cookie.strip_prefix("s:")) else {
        return;
    };
    let session_id = signed.split('.').next().unwrap_or(signed);
    ledger.enter(session_id.as_bytes(), Kind::Session);
}

/// Adds the secrets of one text to the tally.
struct Counter<'c> {
    tally: &'c mut Tally,
    ordinal: Option<u64>,
    location: &'c TextLocation<'c>,
}

impl Counter<'_> {
    /// Counts a secret that was found in the text, inside those `encodings`.
    fn add_occurrence(&mut self, occurrence: &Occurrence, encodings: &[Encoding]) {
        let key = GroupKey {
            kind: occurrence.kind,
            basis: occurrence.basis,
            side: self.location.side,
            place: self.location.place,
            name: occurrence.name.clone(),
            encodings: encodings.to_vec(),
        };
        self.add(key, Some(occurrence.id));
    }

    /// Counts the credentials that the gate took out of the text, of which only its `mark` is left.
    fn add_excluded(&mut self, mark: &Redacted<'_>, names: &Names) {
        if mark.remains.is_some() {
            // What remains is a URL without its userinfo, or else has markers, which have been counted as hits.
            if mark.is_cut {
                self.add_credential(Kind::Userinfo, self.location.name);
            }
        } else if let Some(Credential::CookieNames(cookie_names)) = mark.credential {
            for name in cookie_names.split("; ") {
                if !names.is_exempt(name) {
                    self.add_credential(Kind::Cookie, Some(name));
                }
            }
        } else {
            self.add_credential(credential_kind_at(self.location), self.location.name);
        }
    }

    /// Counts a credential whose value is not known.
    fn add_credential(&mut self, kind: Kind, name: Option<&str>) {
        let key = GroupKey {
            kind,
            basis: Basis::Position,
            side: self.location.side,
            place: self.location.place,
            name: name.map(str::to_owned),
            encodings: Vec::new(),
        };
        self.add(key, None);
    }

    fn add(&mut self, key: GroupKey, id: Option<Id>) {
        let location = self.location;
        self.tally
            .add(key, id, self.ordinal, || location.pointer.pointer());
    }
}
