//! The engine of the standard rules: it serves the plans of [`crate::state`], and refuses all else.

pub mod catalog;
mod computing;
pub mod document;
mod learning;

use alloc::rc::Rc;
use core::mem;

use afterwire_api::value::Name;
use afterwire_base::prelude::*;
use afterwire_base::{arguments, json, limits};
use afterwire_capture::source::Source;
use document::Fault;
use learning::{Learned, Unlearned};
use serde::{Deserialize, Serialize};

use super::engine::{Attempt, Computed, Conclusion, Engine, EngineState};
use super::itinerary::{ANYWHERE, Itinerary, Role, Stop};
use super::recordings::Recordings;
use super::refusal::Refusal;
use super::request_line::RequestLine;
use super::{Description, GapEndpoint, Incoming, Offer, application};
use crate::state::data::call::{Body, Call, Purpose, Request};
use crate::state::data::location;
use crate::state::data::store::Store;
use crate::state::{Model, Recorder};

pub(super) struct Planned {
    model: Model,
    unlearned: Unlearned,
    /// Whether answers come from the state, and not only from recordings.
    has_state: bool,
    warnings: Vec<String>,
    initial: Rc<State>,
    /// It is the initial one until the session's first write, which copies it.
    state: Rc<State>,
}

/// All that changes while it serves.
#[derive(Clone, Serialize, Deserialize)]
struct State {
    store: Store,
    /// About how long its state document is.
    document_bytes: usize,
}

impl Planned {
    pub fn learn(
        source: &mut Source<'_>,
        recorder: &Recorder,
        recordings: &Recordings,
        replay_only: bool,
    ) -> Result<Self> {
        let Learned {
            model,
            unlearned,
            warning,
        } = learning::learn(source, recorder, recordings, replay_only)?;
        let store = model.initial.store.clone();
        let document_bytes = document::write(&model, &store).len();
        let initial = Rc::new(State {
            store,
            document_bytes,
        });

        let mut warnings = Vec::from_iter(model.timeline.redacted_writes_limitation());
        let mut has_state = !replay_only;
        if has_state && let Some(too_large) = too_large_warning(&model, document_bytes) {
            warnings.push(too_large);
            has_state = false;
        }
        warnings.extend(warning.filter(|_| has_state));
        Ok(Self {
            model,
            unlearned,
            has_state,
            warnings,
            state: Rc::clone(&initial),
            initial,
        })
    }

    /// What a recorded call is to the writes of the visit.
    fn role(&self, call: &Call, recordings: &Recordings) -> Role {
        let roots = &self.model.timeline.roots;
        let is_data = || {
            recordings
                .by_ordinal
                .get(&call.ordinal)
                .is_some_and(|recording| recording.is_data())
        };
        if call.purpose == Purpose::Write && call.has_unknown_target {
            Role::Write(roots.affected_by(call))
        } else if call.purpose == Purpose::Write {
            Role::Write(self.roots_of_write(&call.request.segments))
        } else if call.tool.is_some() || is_data() {
            Role::Read(roots.depended_on_by(&call.request))
        } else {
            // No write changes a script or an image.
            Role::Read(Vec::new())
        }
    }

    /// The roots under which recordings hear of a write to this path.
    fn roots_of_write(&self, segments: &[Name]) -> Vec<Name> {
        let mut roots = self.model.timeline.roots.affected_at(segments);
        roots.push(ANYWHERE.into());
        roots
    }

    /// The roots under which a store is not the initial one.
    fn roots_that_differ(&self, store: &Store) -> Vec<Name> {
        let initial = &self.initial.store;
        let collections = initial
            .collections
            .keys()
            .chain(store.collections.keys())
            .filter(|location| {
                let [before, after] =
                    [initial, store].map(|store| store.entities(location).into_iter().flatten());
                before.ne(after)
            });
        let documents = initial
            .documents
            .keys()
            .filter(|&location| initial.documents.get(location) != store.documents.get(location));
        let mut roots = Vec::new();
        for location in collections.chain(documents) {
            let segments = Vec::from_iter(location::segments(location).map(Name::from));
            roots.extend(self.roots_of_write(&segments));
        }
        roots
    }
}

impl Engine for Planned {
    fn attempt(&mut self, request: &application::Request) -> Attempt {
        let request = parse_request(&request.incoming);
        match self.compute(&request) {
            Ok(answer) => Attempt {
                affected_roots: answer
                    .has_changed
                    .then(|| self.roots_of_write(&request.segments)),
                result: Computed::Sure {
                    answer,
                    yields_to_recording: false,
                },
            },
            Err(refusal) => Attempt {
                affected_roots: None,
                result: Computed::Refused {
                    refusal,
                    nearest: None,
                },
            },
        }
    }

    fn conclude(&mut self, request: &application::Request, conclusion: Conclusion) {
        if conclusion == Conclusion::Unfollowed {
            self.lose_track(&parse_request(&request.incoming));
        }
    }

    fn itinerary(&self, recordings: &Recordings) -> Itinerary {
        let calls = self.model.timeline.calls.iter();
        Itinerary::new(calls.map(|call| Stop {
            ordinal: call.ordinal,
            role: self.role(call, recordings),
        }))
    }

    fn describe(&self, description: &mut Description) {
        let collections = self.initial.store.collections.values();
        description.entities = collections
            .map(|collection| collection.entities.len())
            .sum();
        description.coverage = self
            .has_state
            .then(|| self.unlearned.coverage(&self.model).into());
        description.warnings.extend(self.warnings.iter().cloned());
    }

    fn offers(&self) -> Vec<Offer> {
        offers(&self.model, self.has_state)
    }

    fn tool_request(&self, name: &str, arguments: &str) -> Result<Incoming, String> {
        let mut tools = catalog::offered_tools(&self.model, self.has_state);
        let tool = tools
            .find(|&tool| **self.model.tool_name(tool) == *name)
            .ok_or("there is no such tool")?;
        let arguments = serde_json::from_str(arguments).unwrap_or_default();
        catalog::request(&self.model, tool, &arguments)
    }

    /// These rules give no estimates, and a refusal says its cause itself.
    fn take_cause(&mut self) -> Option<Refusal> {
        None
    }

    /// These rules keep no advice by endpoint, so the report names an operation by the looks of its path.
    fn endpoints_taking(&self, _: &RequestLine) -> Vec<GapEndpoint> {
        Vec::new()
    }

    fn initial_state(&self) -> EngineState {
        Box::new(Rc::clone(&self.initial))
    }

    fn swap_state(&mut self, other: &mut EngineState) {
        let other = other.downcast_mut().expect("it came from this engine");
        mem::swap(&mut self.state, other);
    }

    fn export(&self) -> String {
        document::write(&self.model, &self.state.store)
    }

    fn load(&mut self, bytes: &[u8]) -> Result<Vec<Name>, Fault> {
        if !self.has_state {
            return Err(Fault::replay_only());
        }
        let store = document::read(&self.model, bytes)?;
        let roots = self.roots_that_differ(&store);
        self.state = Rc::new(State {
            store,
            document_bytes: bytes.len(),
        });
        Ok(roots)
    }

    fn checkpoint(&self) -> String {
        json::serialize(&self.state)
    }

    fn restore(&mut self, checkpoint: &str) -> Result<()> {
        self.state = arguments::parse("checkpoint", checkpoint)?;
        Ok(())
    }
}

fn offers(model: &Model, has_state: bool) -> Vec<Offer> {
    catalog::offered_tools(model, has_state)
        .map(|tool| catalog::offer(model, tool))
        .collect()
}

/// Why the state is not served, if its tools are too many to list or its document is too long to load.
fn too_large_warning(model: &Model, document_bytes: usize) -> Option<String> {
    let catalog_bytes = json::serialize(&offers(model, true)).len();
    let (what, limit) = if catalog_bytes > limits::CATALOG_BYTES {
        ("its tools", limits::CATALOG_BYTES)
    } else if document_bytes > limits::STATE_DOCUMENT_BYTES {
        ("its state", limits::STATE_DOCUMENT_BYTES)
    } else {
        return None;
    };
    Some(format!(
        "Only recordings are served, since {what} would take more than {limit} bytes."
    ))
}

/// A request as the plans take it.
fn parse_request(incoming: &Incoming) -> Request {
    let (path, query) = incoming
        .target
        .split_once('?')
        .unwrap_or((&incoming.target, ""));
    let mut request = Request::new(&incoming.method, path, query, &mut |text| text.into());
    if !incoming.body.is_empty() {
        request.body = str::from_utf8(&incoming.body).map_or(Body::Unusable, Body::parse);
    }
    request
}
