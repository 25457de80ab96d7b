//! What a browser needs beyond the answers of an API.
//!
//! The recordings and the state know only recorded origins and recorded credentials, and a client only the stand-in's.
//! [`StandIn::receive`] translates a request on its way in, and [`StandIn::deliver`] the answer on its way out.
//!
//! | Module | Job |
//! | --- | --- |
//! | `links`, `pages` | Keep a page with the stand-in |
//! | `credentials`, `jwt`, `cookies`, `substitution` | Put made-up values in the place of recorded credentials |
//! | `sign_in` | Who is signed in, and what a client chooses anew for each sign-in |
//! | `cache_busters`, `ranges`, `polling` | Requests that are never quite the recorded one |
//! | `transcript`, `streams` | Server-sent events and WebSockets |

pub mod cache_busters;
pub mod cookies;
pub mod credentials;
mod jwt;
pub mod links;
mod pages;
pub mod polling;
pub mod ranges;
pub mod sign_in;
pub mod streams;
mod substitution;
pub mod transcript;

use core::mem::take;

use afterwire_base::prelude::*;
use afterwire_base::world::World;

use self::links::Links;
use super::StandIn;
use super::application::Request;
use super::matching::RequestBody;
use super::message::{Answer, Incoming};
use super::origins;
use super::recordings::Scope;
use super::refusal::Refusal;
use super::request_line::RequestLine;

impl StandIn {
    /// The request as the recorded application would have got it. The error is the answer for an origin that is not served.
    pub(super) fn receive(&self, mut incoming: Incoming) -> Result<Request, Box<Answer>> {
        if incoming.method == "HEAD" {
            incoming.method = "GET".to_owned();
        }
        let recordings = &self.recordings;
        let origin = if incoming.keeps_urls {
            let wanted = origins::of_http(&incoming.origin);
            let Some(origin) = recordings
                .origins
                .iter()
                .position(|origin| *origin == wanted)
            else {
                let refusal = Refusal::new("unknown-route", "no recording is of this origin");
                let line = self.parse(incoming, 0).line;
                return Err(Box::new(
                    self.disguised(refusal.to_answer(&line, recordings)),
                ));
            };
            origin
        } else if recordings.scope == Scope::Browser {
            let (origin, prefix_length) = recordings
                .layout
                .locate(&incoming.target, incoming.accepts("text/html"));
            incoming.target.drain(..prefix_length);
            if !incoming.target.starts_with('/') {
                incoming.target.insert(0, '/');
            }
            origin
        } else {
            0
        };

        let links = Links::new(recordings, &incoming.origin, incoming.keeps_urls);
        incoming.body = self.to_recorded(take(&mut incoming.body), &links);
        if recordings.scope == Scope::Browser {
            let target = self.to_recorded(take(&mut incoming.target).into(), &links);
            incoming.target = recordings
                .cache_busters
                .strip(&String::from_utf8_lossy(&target));
        }
        Ok(self.parse(incoming, origin))
    }

    pub(super) fn parse(&self, incoming: Incoming, origin: usize) -> Request {
        let target = &incoming.target;
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let content_type = incoming.content_type.as_deref().unwrap_or_default();
        Request {
            line: RequestLine::new(&incoming.method, path, query, self.rules, &mut |text| {
                text.into()
            }),
            body: RequestBody::parse(content_type, &incoming.body),
            origin,
            incoming,
        }
    }

    /// Makes an answer of the recorded application one for this client. `replayed` is the recording that it is, if any.
    pub(super) fn deliver(
        &mut self,
        world: &dyn World,
        request: &Request,
        replayed: Option<u64>,
        mut answer: Answer,
    ) -> Result<Answer> {
        let incoming = &request.incoming;
        if self.recordings.scope == Scope::FirstRelease {
            let links = Links::new(&self.recordings, &incoming.origin, incoming.keeps_urls);
            answer
                .headers
                .extend(self.recordings.cookies.as_in_first_release(replayed));
            links.localize_as_in_first_release(&mut answer);
            return Ok(answer);
        }

        let counterpart = replayed.or_else(|| self.counterpart(request, &answer));
        if let Some(ordinal) = counterpart {
            answer.has_changed |= self.note_chosen_values(request, ordinal);
        }
        if let Some(ordinal) = replayed {
            answer = self.open_event_stream(world, request, ordinal, answer)?;
        }

        let links = Links::new(&self.recordings, &incoming.origin, incoming.keeps_urls);
        self.release_integrity(world, request, &mut answer, &links)?;
        self.give_back_redirect_uri(&mut answer);
        links.mount_location(&mut answer, request.origin);
        for (_, value) in &mut answer.headers {
            let translated = self.to_client(take(value).into(), &links);
            *value = String::from_utf8_lossy(&translated).into_owned();
        }
        // A part of a file must keep its length.
        let is_part = ranges::is_part(&answer);
        answer.body = match links::is_text(&answer) && !is_part {
            true => self.to_client(take(&mut answer.body), &links),
            false => self
                .recordings
                .credentials
                .disguise(take(&mut answer.body), &|claims| claims),
        };
        if let Some(ordinal) = counterpart {
            self.set_cookies(request, ordinal, &links, &mut answer);
        }
        links.confine(&mut answer);
        Ok(ranges::narrow(answer, incoming))
    }

    /// The last recording of a request that the state answered, if that had the same status.
    fn counterpart(&self, request: &Request, answer: &Answer) -> Option<u64> {
        // It is only wanted for these, and the search is not free.
        if self.recordings.cookies.is_empty() && self.recordings.sign_ins.is_empty() {
            return None;
        }
        let recordings = self.recordings_of(request).into_iter();
        let mut alike = recordings.filter(|recording| recording.status == answer.status);
        Some(alike.next_back()?.ordinal)
    }

    /// Recorded text as a client gets it.
    fn to_client(&self, text: Vec<u8>, links: &Links<'_>) -> Vec<u8> {
        let adapt = |text| links.localize(self.give_back_chosen_values(text));
        adapt(self.recordings.credentials.disguise(text, &adapt))
    }

    /// A client's text as the recorded application would have got it.
    fn to_recorded(&self, text: Vec<u8>, links: &Links<'_>) -> Vec<u8> {
        let text = self.recordings.credentials.restore(text);
        links.restore(self.take_back_chosen_values(text))
    }

    /// An answer of the stand-in's own, such as the state document, without any recorded credential.
    pub(super) fn disguised(&self, answer: Answer) -> Answer {
        Answer {
            body: self
                .recordings
                .credentials
                .disguise(answer.body, &|claims| claims),
            ..answer
        }
    }
}
