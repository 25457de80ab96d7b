//! Finds the secrets in one text, by every means and through every encoding.
//!
//! A text and its place in the record go in. The secrets' spans come out, in order and without overlaps, and those
//! that are new are entered in the ledger. The text is never changed here.

use core::ops::Range;

use afterwire_base::prelude::*;
use afterwire_capture::exchange::Side;

use super::assignments::Assignments;
use super::context::{self, Mark};
use super::ledger::{Id, Ledger};
use super::names::{Names, Needs};
use super::personal::{Personal, addresses};
use super::shapes::Shapes;
use super::{Basis, Kind, Suspect, placeholders};
use crate::search::encodings::{self, Finder, Hit};
use crate::search::places::TextLocation;
use crate::search::{Place, Syntax, key_of_value};

/// What a rule finds is seldom shorter than this, with its name. Shorter texts are not decoded for the rules' sake.
const SHORTEST_FOR_RULES: usize = 12;

/// The rules that find a secret that is not known yet.
pub(super) struct Rules {
    pub names: Names,
    pub shapes: Shapes,
    pub personal: Option<Personal>,
}

/// What a [`Detector`] looks for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Target {
    /// Values with the name or the shape of a secret.
    RuleMatches,
    /// The values in the ledger, and the markers that the gate left for them.
    KnownValues,
    /// Both of those.
    Both,
}

/// One occurrence of a secret.
#[derive(Clone)]
pub(super) struct Occurrence {
    pub id: Id,
    pub kind: Kind,
    pub basis: Basis,
    /// The header, parameter or member that it is the value of.
    pub name: Option<String>,
}

/// A search of the text at one location.
pub(super) struct Detector<'d> {
    rules: &'d Rules,
    ledger: &'d mut Ledger,
    location: &'d TextLocation<'d>,
    target: Target,
    marks: &'d [Mark],
    has_rule_match: bool,
}

impl<'d> Detector<'d> {
    /// A search for `target` in the text at `location`. What the `rules` find is entered in `ledger`.
    pub fn new(
        rules: &'d Rules,
        ledger: &'d mut Ledger,
        location: &'d TextLocation<'d>,
        target: Target,
    ) -> Self {
        Self {
            rules,
            ledger,
            location,
            target,
            marks: &[],
            has_rule_match: false,
        }
    }

    /// Also finds the values that `marks`, which are those of the text's record, are about.
    pub fn with_marks(self, marks: &'d [Mark]) -> Self {
        Self { marks, ..self }
    }

    /// The secrets in `text`, also those inside escapes and base64.
    pub fn scan(&mut self, text: &[u8]) -> Vec<Hit<Occurrence>> {
        encodings::scan(self, text)
    }

    /// Whether a rule has found a secret in a scan so far.
    pub fn has_rule_match(&self) -> bool {
        self.has_rule_match
    }

    /// Finds the markers that the gate left in the place of credentials.
    fn find_markers(&self, text: &[u8], hits: &mut Vec<Hit<Occurrence>>) {
        for (span, id) in placeholders::find_markers(text) {
            // The capture itself may have something that looks like a marker.
            if self.ledger.kind(id).is_some() {
                let kind = credential_kind_at(self.location);
                hits.push(self.hit(text, span, id, kind, Basis::Position));
            }
        }
    }

    /// Finds secrets by their shapes and then by their names, and enters them in the ledger.
    ///
    /// `depth` is how many encodings have been taken off `text`.
    fn apply_rules(&mut self, text: &[u8], depth: usize, hits: &mut Vec<Hit<Occurrence>>) {
        let Rules { names, shapes, .. } = self.rules;
        let location = self.location;
        let mut on_secret = |suspect: Suspect<'_>| hits.extend(self.accept(text, suspect));

        shapes.search(text, &mut |span, kind| {
            on_secret(Suspect {
                value: &text[span.clone()],
                span,
                kind,
                basis: Basis::Shape,
                name: None,
            });
        });

        // The gate has already taken every secret out of a header such as `Cookie`. Of a URL it cut only the userinfo.
        let is_settled_by_gate = location.redaction.is_some_and(|mark| !mark.is_cut);
        if is_settled_by_gate || location.syntax == Syntax::Binary {
            return;
        }
        // Inside an encoding, a form's rule for where a value ends no longer holds.
        let syntax = match (depth, location.syntax) {
            (0, _) => context::syntax_at(text, location),
            (_, Syntax::Form) => Syntax::Plain,
            (_, syntax) => syntax,
        };
        let is_sent = location.side == Some(Side::Request);
        let mut assignments = Assignments::new(names, text, syntax, is_sent, &mut on_secret);
        if depth == 0
            && let Some(name) = location.name
        {
            assignments.check_as_value_of(name);
        }
        assignments.search();
    }

    /// Finds personal data, if that was asked for, and enters it in the ledger.
    fn find_personal_data(&mut self, text: &[u8], depth: usize, hits: &mut Vec<Hit<Occurrence>>) {
        if let Some(personal) = &self.rules.personal {
            for datum in personal.search(text, depth, self.location, self.ledger) {
                let suspect = datum.as_suspect();
                let is_exempt = |name| self.rules.names.is_exempt(name);
                if !suspect.name.is_some_and(is_exempt) {
                    hits.extend(self.accept(text, suspect));
                }
            }
        }
    }

    /// Enters what a rule has found in the ledger, unless it is redacted already.
    ///
    /// The user's exemptions are not asked: they took their names out of the rules, and do not reach a shape.
    fn accept(&mut self, text: &[u8], suspect: Suspect<'_>) -> Option<Hit<Occurrence>> {
        let name = suspect
            .name
            .or_else(|| name_of_value(text, suspect.span.start, self.location));
        if placeholders::is_already_redacted(suspect.value) {
            return None;
        }
        self.has_rule_match = true;
        let occurrence = Occurrence {
            id: self.ledger.enter(suspect.value, suspect.kind),
            kind: suspect.kind,
            basis: suspect.basis,
            name: name.map(str::to_owned),
        };
        Some(Hit::new(suspect.span, occurrence))
    }

    /// Recognizes all of `text` as a producer's copy of a parameter such as `code`, as in a HAR's `queryString`.
    ///
    /// The copy lacks the neighbours that showed the original to be a secret, and may be too plain to be searched for.
    fn copied_parameter(&self, text: &[u8]) -> Option<Hit<Occurrence>> {
        let rule = self.rules.names.rule_for(self.location.name?)?;
        if rule.needs != Needs::Context {
            return None;
        }
        let id = self.ledger.local_id(text)?;
        Some(self.hit(text, 0..text.len(), id, rule.kind, Basis::Name))
    }

    /// Finds the values that are secrets by their context.
    fn find_marked(&self, text: &[u8], hits: &mut Vec<Hit<Occurrence>>) {
        for (span, name, mark) in context::find_marked(self.marks, self.ledger, text, self.location)
        {
            let occurrence = Occurrence {
                id: mark.id,
                kind: mark.kind,
                basis: Basis::Context,
                name: Some(name).filter(|name| !name.is_empty()),
            };
            hits.push(Hit::new(span, occurrence));
        }
    }

    /// Finds the values in the ledger.
    fn find_repeats(&self, text: &[u8], hits: &mut Vec<Hit<Occurrence>>) {
        self.ledger.search(text, &mut |span, id| {
            let kind = self.ledger.kind(id).unwrap_or(Kind::Credential);
            if kind == Kind::IpAddress && addresses::is_other_address(text, &span, self.location) {
                return;
            }
            hits.push(self.hit(text, span, id, kind, Basis::Repeat));
        });
    }

    /// A hit for the known secret at `span`, under the name that it has there.
    fn hit(
        &self,
        text: &[u8],
        span: Range<usize>,
        id: Id,
        kind: Kind,
        basis: Basis,
    ) -> Hit<Occurrence> {
        let name = name_of_value(text, span.start, self.location).map(str::to_owned);
        let occurrence = Occurrence {
            id,
            kind,
            basis,
            name,
        };
        Hit::new(span, occurrence)
    }
}

impl Finder for Detector<'_> {
    type Found = Occurrence;

    fn min_match_length(&self) -> usize {
        match self.target {
            Target::RuleMatches => SHORTEST_FOR_RULES,
            Target::KnownValues | Target::Both => self.ledger.shortest_length(),
        }
    }

    // Of two hits with one span the first stands, so the means that say most about a secret come first.
    fn find(&mut self, text: &[u8], depth: usize, hits: &mut Vec<Hit<Occurrence>>) {
        if self.target == Target::RuleMatches {
            self.apply_rules(text, depth, hits);
            self.find_personal_data(text, depth, hits);
            return;
        }
        self.find_markers(text, hits);
        if self.target == Target::Both {
            self.apply_rules(text, depth, hits);
            self.find_personal_data(text, depth, hits);
        }
        if depth == 0 {
            self.find_marked(text, hits);
        }
        if depth == 0 && hits.is_empty() {
            hits.extend(self.copied_parameter(text));
        }
        self.find_repeats(text, hits);
    }
}

/// What kind of secret a transport credential at `location` is.
pub(super) fn credential_kind_at(location: &TextLocation<'_>) -> Kind {
    // Also `Proxy-Authorization`.
    let is_authorization = |name: &str| name.to_ascii_lowercase().ends_with("authorization");
    if location.place == Place::Cookie {
        Kind::Cookie
    } else if location.name.is_some_and(is_authorization) {
        Kind::Authorization
    } else {
        Kind::Credential
    }
}

/// The key before the value at `start`, or else the name that the whole text has at its `location`.
fn name_of_value<'t>(text: &'t [u8], start: usize, location: &TextLocation<'t>) -> Option<&'t str> {
    key_of_value(text, start).or(location.name)
}
