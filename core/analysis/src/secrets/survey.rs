//! The two passes: learning the values, then finding or replacing them.

use alloc::collections::BTreeSet;
use core::cell::RefCell;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Credential, Redacted};
use afterwire_capture::redaction::{Record, Role};

use super::assignments::Assignments;
use super::findings::Tally;
use super::ledger::{Id, Ledger};
use super::names::{Names, Needs};
use super::placeholders::{self, Placeholders};
use super::shapes::Shapes;
use super::{Basis, Finding, Findings, Kind, Options, Suspect};
use crate::search::encodings::{self, Finder, Hit};
use crate::search::{Place, Syntax, key_of_value, places};

/// It is shared with the gate, which hands it each credential, so it changes behind a shared reference.
pub struct Survey {
    names: Names,
    shapes: Shapes,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    ledger: Ledger,
    /// The records in which the rules found something. In the others, only repeats are left to look for.
    suspicious: BTreeSet<Option<u64>>,
    tally: Tally,
    placeholders: Placeholders,
}

#[derive(Clone)]
struct Found {
    id: Id,
    kind: Kind,
    basis: Basis,
    name: Option<String>,
}

impl Survey {
    pub fn new(options: &Options, declared: &[String]) -> Self {
        let mut state = State::default();
        for value in declared {
            state.ledger.enter(value.as_bytes(), Kind::Declared, true);
        }
        let names = Names::new(&options.keep_names, &options.secret_names);
        Self {
            names,
            shapes: Shapes::new(options.personal),
            state: state.into(),
        }
    }

    /// For the gate: learns a credential, and gives what stands for it until it is replaced.
    pub fn substitute(&self, credential: &str, role: Role<'_>) -> String {
        let (kind, name) = match role {
            Role::Authorization => (Kind::Authorization, "authorization"),
            Role::Cookie(name) => (Kind::Cookie, name),
            Role::Userinfo => (Kind::Userinfo, ""),
            Role::Other => (Kind::Credential, ""),
        };
        let value = credential.trim_matches('"').as_bytes();
        if value.is_empty() || placeholders::is_spent(value) || self.names.is_kept(name) {
            return credential.to_owned();
        }
        let ledger = &mut self.state.borrow_mut().ledger;
        let known = ledger.len();
        let (id, _) = ledger.enter(value, kind, true);
        if ledger.len() > known {
            // It may be made of further secrets, as a Basic token is of a password.
            let basic = base64_simd::STANDARD
                .decode_to_vec(value)
                .ok()
                .and_then(|pair| String::from_utf8(pair).ok());
            if let Some((user, password)) = basic.as_deref().and_then(|pair| pair.split_once(':')) {
                ledger.enter(user.as_bytes(), Kind::Credential, user.len() >= 20);
                ledger.enter(password.as_bytes(), Kind::Password, true);
            }
            // Express signs a session's id as `s:id.signature`.
            if let Some(signed) = credential
                .strip_prefix("s%3A")
                .or(credential.strip_prefix("s:"))
            {
                ledger.enter(
                    signed.split('.').next().unwrap_or(signed).as_bytes(),
                    Kind::Session,
                    true,
                );
            }
            let spot = places::Spot::at("", None, Place::Other);
            Search {
                survey: self,
                ledger,
                spot: &spot,
                by_rules: true,
                by_value: false,
                is_fruitful: false,
            }
            .run(value);
            self.names
                .kind(name, false)
                .map(|(kind, _)| ledger.enter(value, kind, true));
        }
        placeholders::marker(id)
    }

    /// The first pass, for a record.
    pub fn learn(&self, record: &Record<'_>) -> Result<()> {
        places::visit(record, &mut |text, spot| {
            self.learn_text(Some(record.ordinal), text, spot)
        });
        Ok(())
    }

    pub fn learn_text(&self, ordinal: Option<u64>, text: &[u8], spot: &places::Spot<'_>) {
        let State {
            ledger,
            suspicious,
            placeholders,
            ..
        } = &mut *self.state.borrow_mut();
        let mut search = Search {
            survey: self,
            ledger,
            spot,
            by_rules: true,
            by_value: false,
            is_fruitful: false,
        };
        search.run(text);
        suspicious.extend(search.is_fruitful.then_some(ordinal));
        placeholders.avoid(text);
    }

    /// Ends the first pass.
    pub fn prepare(&self) {
        self.state.borrow_mut().ledger.prepare();
    }

    /// The second pass, for one text: notes its secrets and, if it has any, gives it without them.
    pub fn scrub(
        &self,
        ordinal: Option<u64>,
        text: &[u8],
        spot: &places::Spot<'_>,
    ) -> Option<Vec<u8>> {
        let State {
            ledger,
            suspicious,
            tally,
            placeholders,
        } = &mut *self.state.borrow_mut();
        let by_rules = suspicious.contains(&ordinal);
        let hits = Search {
            survey: self,
            ledger,
            spot,
            by_rules,
            by_value: true,
            is_fruitful: false,
        }
        .run(text);
        let mut note = |kind, basis, name: Option<&str>, encodings: &[_], id| {
            let (pointer, values, records, record_ordinals) = Default::default();
            let (name, encodings) = (name.map(str::to_owned), encodings.to_vec());
            let (side, place) = (spot.side, spot.place);
            let key = Finding {
                kind,
                basis,
                side,
                place,
                name,
                encodings,
                pointer,
                values,
                records,
                record_ordinals,
            };
            tally.add(key, id, ordinal, || spot.pointer.pointer());
        };
        for hit in &hits {
            hit.each(&mut |found, encodings| {
                note(
                    found.kind,
                    found.basis,
                    found.name.as_deref(),
                    encodings,
                    Some(found.id),
                )
            });
        }
        match spot.mark {
            Some(mark @ Redacted { remains: None, .. }) => match mark.credential {
                Some(Credential::CookieNames(names)) => {
                    let names = names.split("; ").filter(|name| !self.names.is_kept(name));
                    names.for_each(|name| {
                        note(Kind::Cookie, Basis::Position, Some(name), &[], None)
                    });
                }
                _ => note(kind_at(spot), Basis::Position, spot.name, &[], None),
            },
            Some(mark) if mark.is_cut => {
                note(Kind::Userinfo, Basis::Position, spot.name, &[], None)
            }
            _ => {}
        }
        (!hits.is_empty()).then(|| placeholders.replace(text, spot.syntax, &hits, |found| found.id))
    }

    /// What the second pass has noted.
    pub fn findings(&self) -> Findings {
        let State {
            ledger,
            tally,
            placeholders,
            ..
        } = &mut *self.state.borrow_mut();
        let spot = &places::Spot::at("", None, Place::Other);
        core::mem::take(tally).finish(|text| {
            let mut search = Search {
                survey: self,
                ledger,
                spot,
                by_rules: true,
                by_value: true,
                is_fruitful: false,
            };
            let hits = search.run(text.as_bytes());
            String::from_utf8_lossy(&placeholders.replace(
                text.as_bytes(),
                Syntax::Plain,
                &hits,
                |found| found.id,
            ))
            .into_owned()
        })
    }
}

/// What a credential at `spot` is.
fn kind_at(spot: &places::Spot<'_>) -> Kind {
    match (spot.place, spot.name) {
        (Place::Cookie, _) => Kind::Cookie,
        (_, Some(name)) if name.to_ascii_lowercase().ends_with("authorization") => {
            Kind::Authorization
        }
        _ => Kind::Credential,
    }
}

/// A search of one text.
struct Search<'s> {
    survey: &'s Survey,
    ledger: &'s mut Ledger,
    spot: &'s places::Spot<'s>,
    by_rules: bool,
    by_value: bool,
    /// Whether the rules have found anything.
    is_fruitful: bool,
}

impl Search<'_> {
    fn run(&mut self, text: &[u8]) -> Vec<Hit<Found>> {
        encodings::scan(self, text)
    }

    fn apply_rules(&mut self, text: &[u8], depth: usize, hits: &mut Vec<Hit<Found>>) {
        let (Survey { names, shapes, .. }, spot) = (self.survey, self.spot);
        let found = &mut |Suspect {
                              span,
                              value,
                              kind,
                              basis,
                              name,
                          }: Suspect<'_>| {
            let name = name.or_else(|| name_at(text, span.start, spot));
            if !placeholders::is_spent(value) && !name.is_some_and(|name| names.is_kept(name)) {
                let (id, _) = self.ledger.enter(value, kind, true);
                hits.push(Hit::new(
                    span,
                    Found {
                        id,
                        kind,
                        basis,
                        name: name.map(str::to_owned),
                    },
                ));
                self.is_fruitful = true;
            }
        };
        shapes.search(text, &mut |span, kind| {
            found(Suspect {
                value: &text[span.clone()],
                span,
                kind,
                basis: Basis::Shape,
                name: None,
            });
        });
        // Inside a layer, a form's rule for where a value ends no longer holds.
        let syntax = if depth > 0 && spot.syntax == Syntax::Form {
            Syntax::Plain
        } else {
            spot.syntax
        };
        let mut assignments = Assignments {
            names,
            text,
            syntax,
            found,
        };
        // What the gate has been through is a secret only in its markers.
        if spot.mark.is_none_or(|mark| mark.is_cut) && syntax != Syntax::Binary {
            spot.name
                .filter(|_| depth == 0)
                .into_iter()
                .for_each(|name| assignments.whole(name));
            assignments.search();
        }
    }
}

fn name_at<'t>(text: &'t [u8], at: usize, spot: &places::Spot<'t>) -> Option<&'t str> {
    key_of_value(text, at).or(spot.name)
}

impl Finder for Search<'_> {
    type Found = Found;

    fn shortest(&self) -> usize {
        // The shortest that a rule finds, with its name, is seldom shorter.
        if self.by_value {
            self.ledger.shortest()
        } else {
            12
        }
    }

    fn find(&mut self, text: &[u8], depth: usize, hits: &mut Vec<Hit<Found>>) {
        let spot = self.spot;
        let hit = |span: core::ops::Range<usize>, id, kind, basis| {
            let name = name_at(text, span.start, spot).map(str::to_owned);
            Hit::new(
                span,
                Found {
                    id,
                    kind,
                    basis,
                    name,
                },
            )
        };
        if self.by_value {
            let markers =
                placeholders::markers(text).filter(|&(_, id)| self.ledger.kind(id).is_some());
            hits.extend(markers.map(|(span, id)| hit(span, id, kind_at(spot), Basis::Position)));
        }
        if self.by_rules {
            self.apply_rules(text, depth, hits);
        }
        if self.by_value {
            // A producer's copy of a parameter lacks the neighbours that showed it to be a secret.
            let rule = spot
                .name
                .filter(|_| depth == 0)
                .and_then(|name| self.survey.names.kind(name, false));
            let known = rule
                .filter(|&(_, needs)| needs == Needs::Context && hits.is_empty())
                .and_then(|(kind, _)| Some((self.ledger.local(text)?, kind)));
            hits.extend(known.map(|(id, kind)| hit(0..text.len(), id, kind, Basis::Name)));
            let kind = |id| self.ledger.kind(id).unwrap_or(Kind::Credential);
            self.ledger.search(text, &mut |span, id| {
                hits.push(hit(span, id, kind(id), Basis::Repeat))
            });
        }
    }
}
