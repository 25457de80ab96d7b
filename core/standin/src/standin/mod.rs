//! A stand-in for an application: a state machine that a host puts behind HTTP.
//!
//! Invariant: an answer comes from a plan that reproduced its recordings, or is a recording that no write has made
//! stale. Everything else is refused, and a refused write changes nothing.

mod application;
mod catalog;
mod compare;
mod computing;
mod document;
mod learning;
mod matching;
mod message;
mod origins;
mod progress;
mod replaying;
mod shelf;

use afterwire_analysis::secrets;
use afterwire_api::{Calls, Rules};
use afterwire_base::prelude::*;
use afterwire_base::tree::Arena;
use afterwire_base::world::World;
use afterwire_base::{arguments, json, limits};
use afterwire_capture::evidence;
use afterwire_capture::source::{Source, ViewSource};
pub use catalog::Offer;
use catalog::Offered;
pub use compare::{Miss, Score};
use learning::{Learned, Unlearned};
pub use message::{Answer, DUMMY_COOKIE, Incoming, Message, Opening, Provenance};
use progress::Progress;
use serde::{Deserialize, Serialize};
use serde_json::json;
use shelf::{Shelf, Shelver};

use crate::state::data::call::Ask;
use crate::state::data::store::Store;
use crate::state::data::value::{Json, Map, Name};
use crate::state::{Coverage, Model, StateView};

/// An application, as far as one capture shows it.
pub struct StandIn {
    source: ViewSource,
    model: Model,
    unlearned: Unlearned,
    shelf: Shelf,
    /// Each record's place in the timeline.
    places: Map<u64, usize>,
    /// Whether answers come from the state, and not only from recordings.
    has_state: bool,
    offered: Map<Name, Offered>,
    warnings: Vec<String>,
    initial: State,
    state: State,
}

/// All that changes while it serves.
#[derive(Clone, Serialize, Deserialize)]
struct State {
    store: Store,
    progress: Progress,
    /// About how long its document is.
    bytes: usize,
}

/// What a stand-in is.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Description {
    /// The recorded origin.
    pub origin: String,
    /// How many entities the initial state has.
    pub entities: usize,
    /// `None` if it only replays.
    pub coverage: Option<Coverage>,
    /// A tool for each read and each served write.
    pub tools: Vec<Offer>,
    /// What could not be read, or is not served.
    pub warnings: Vec<String>,
}

impl StandIn {
    /// Learns the application. `world` must be the same from here on.
    pub fn open(world: &dyn World, opening: &Opening) -> Result<Self> {
        let mut source = opening.source.open(world, "source")?;
        let view = match &opening.manifest_path {
            Some(path) => view_of_manifest(world, path, &mut source)?,
            None => StateView {
                rules: Rules::Extended,
                origin: opening.origin.clone(),
                ..StateView::default()
            },
        };
        let (recorder, _) = view.recorder(&mut source, Calls::from_source)?;
        let mut shelver = Shelver::new(world, &recorder.origin, view.rules)?;
        source.each(&mut |record| shelver.add(record))?;
        let shelf = shelver.finish()?;
        let Learned {
            model,
            unlearned,
            warning,
        } = learning::learn(&mut source, &recorder, &shelf, opening.replay_only)?;
        drop(recorder);
        if model.timeline.calls.is_empty() {
            return Err(Error::new(
                Code::UnsupportedTarget,
                "the capture has no HTTP request to serve",
                "Give a capture of a visit to the application.",
            ));
        }

        let (store, mut warnings) = (model.initial.store.clone(), source.warnings());
        warnings.extend(model.timeline.aimless_writes());
        let initial = State {
            bytes: document::write(&model, &store).len(),
            store,
            progress: Progress::default(),
        };
        // Each is followed by a comma or a bracket, and one bracket comes first.
        let offers = catalog::offered(&model, true).into_values();
        let offer_bytes =
            offers.map(|tool| json::serialize(&catalog::offer(&model, &tool)).len() + 1);
        let sizes = [
            (
                "its tools",
                1 + offer_bytes.sum::<usize>(),
                limits::CATALOG_BYTES,
            ),
            ("its state", initial.bytes, limits::STATE_DOCUMENT_BYTES),
        ];
        let excess = sizes
            .into_iter()
            .find(|(_, bytes, limit)| bytes > limit && !opening.replay_only);
        warnings.extend(excess.map(|(what, _, limit)| {
            format!("Only recordings are served, since {what} would take more than {limit} bytes.")
        }));
        let has_state = excess.is_none() && !opening.replay_only;
        warnings.extend(warning.filter(|_| has_state));
        Ok(Self {
            source: opening.source.clone(),
            shelf,
            places: model
                .timeline
                .calls
                .iter()
                .enumerate()
                .map(|(place, call)| (call.ordinal, place))
                .collect(),
            offered: catalog::offered(&model, has_state),
            state: initial.clone(),
            model,
            unlearned,
            has_state,
            warnings,
            initial,
        })
    }

    /// Does what a message asks. What is wrong with a request is an answer too; an error is the host's to mend.
    pub fn handle(&mut self, world: &dyn World, message: Message) -> Result<Answer> {
        let changed = || Answer {
            has_changed: true,
            ..Answer::json(200, &json!({}))
        };
        Ok(match message {
            Message::Http(incoming) => self.answer(world, incoming)?,
            Message::Tool {
                name,
                arguments,
                origin,
            } => self.call(world, &name, &arguments, origin)?,
            Message::Describe => Answer::json(200, &self.describe()),
            Message::Secrets => Answer::json(
                200,
                &afterwire_analysis::passes::find_secrets(
                    &mut self.source.open(world, "source")?,
                    &secrets::Options::default(),
                )?,
            ),
            Message::Reset => (self.state.clone_from(&self.initial), changed()).1,
            Message::Export => Answer {
                body: document::write(&self.model, &self.state.store).into(),
                ..Answer::json(200, &())
            },
            Message::Load(_) if !self.has_state => Answer::json(
                409,
                &json!({"error": {"reason": "replay-only", "pointer": "", "message": "this stand-in serves only recordings", "hint": "Start it without --replay-only."}}),
            ),
            Message::Load(bytes) => match document::read(&self.model, &bytes) {
                Ok(store) => (self.load(store, bytes.len()), changed()).1,
                Err(fault) => Answer::json(fault.status, &fault.json()),
            },
            Message::Checkpoint => Answer::json(200, &self.state),
            Message::Restore(bytes) => {
                self.state =
                    arguments::parse("checkpoint", str::from_utf8(&bytes).unwrap_or_default())?;
                changed()
            }
            Message::Compare(path) => Answer::json(200, &self.compare(world, &path)?),
        })
    }

    fn describe(&self) -> Description {
        Description {
            origin: self.model.timeline.origin.to_string(),
            entities: self
                .initial
                .store
                .collections
                .values()
                .map(|own| own.entities.len())
                .sum(),
            coverage: self.has_state.then(|| self.unlearned.coverage(&self.model)),
            tools: self
                .offered
                .values()
                .map(|tool| catalog::offer(&self.model, tool))
                .collect(),
            warnings: self.warnings.clone(),
        }
    }

    fn call(
        &mut self,
        world: &dyn World,
        name: &str,
        arguments: &str,
        origin: String,
    ) -> Result<Answer> {
        let tool = self
            .offered
            .get(name)
            .ok_or("there is no such tool".to_owned());
        let incoming = match tool.and_then(|tool| {
            catalog::request(
                &self.model,
                tool,
                &serde_json::from_str(arguments).unwrap_or_default(),
            )
        }) {
            Ok(incoming) => Incoming { origin, ..incoming },
            Err(message) => {
                return Ok(Answer::json(
                    400,
                    &json!({"error": {"reason": "invalid-arguments", "message": message}}),
                ));
            }
        };
        let answer = self.answer(world, incoming)?;
        let text = || {
            Some(Json::from(&*String::from_utf8_lossy(&answer.body))).filter(|own| !own.is_blank())
        };
        let body = serde_json::from_slice(&answer.body).ok().or_else(text);
        let result = json!({"status": answer.status, "content_type": answer.header("content-type"), "body": body, "source": answer.source});
        Ok(Answer {
            source: answer.source,
            has_changed: answer.has_changed,
            ..Answer::json(answer.status, &result)
        })
    }

    /// A recording is stale where the loaded state is not the initial one.
    fn load(&mut self, store: Store, bytes: usize) {
        let (initial, timeline, mut progress) = (
            &self.initial.store,
            &self.model.timeline,
            Progress::default(),
        );
        let collections = initial
            .collections
            .keys()
            .chain(store.collections.keys())
            .filter(|at| !initial.entities(at).eq(store.entities(at)));
        let documents = initial
            .documents
            .iter()
            .filter(|&(path, value)| store.documents.get(path) != Some(value))
            .map(|(path, _)| path);
        for location in collections.chain(documents) {
            let write = Ask::new("PUT", location, "", timeline.rules, &mut |text| text.into());
            progress.advance(timeline.told(&write, None), timeline, &|_| false);
        }
        self.state = State {
            store,
            progress,
            bytes,
        };
    }
}

/// The arguments that a manifest was made with, if it was made from `source`.
fn view_of_manifest(world: &dyn World, path: &str, source: &mut Source<'_>) -> Result<StateView> {
    let (arena, remedy) = (
        Arena::new(),
        "Give the manifest.json and the evidence.json of one bundle.",
    );
    let manifest = afterwire_capture::formats::identify(
        world,
        world.open(path)?,
        None,
        &limits::check_capture,
    )
    .and_then(|content| evidence::authenticate(world, content.file, &arena))
    .map_err(|error| error.fact("path", path).remedy(remedy))?;
    let parameters = manifest.envelope.get("parameters");
    let view = parameters.get("view");
    if view.get("kind").text().as_deref() != Some("environment-manifest") {
        return Err(Error::argument(
            "manifest",
            "is no environment manifest",
            remedy,
        ));
    }
    if parameters.get("parent_evidence_id").text().as_deref() != Some(&source.parent()?.id) {
        return Err(Error::new(
            Code::EvidenceIntegrityMismatch,
            "the manifest was made from other Evidence",
            remedy,
        ));
    }
    let members = ["rules", "template_rules", "origin"]
        .map(|name| format!("\"{name}\":{}", json::to_string(view.get(name))));
    arguments::parse("manifest", &format!("{{{}}}", members.join(",")))
}
