//! A stand-in for an application: a state machine that a host puts behind HTTP.
//!
//! Invariant: an answer that says `state` or `replay` is sure. It comes from rules that the recordings bear out, or is a
//! recording that no write has made stale. Any other is an estimate, or is refused.

mod application;
mod browser;
mod compare;
mod coverage;
mod engine;
mod estimate;
mod itinerary;
mod matching;
mod message;
mod modelled;
mod origins;
mod planned;
mod portable;
mod progress;
mod recordings;
mod refusal;
mod replaying;
mod request_line;
mod spelling;
mod switching;
mod visits;

use afterwire_analysis::secrets;
use afterwire_api::{Manifest, Rules};
use afterwire_base::prelude::*;
use afterwire_base::tree::Arena;
use afterwire_base::world::{World, pack};
use afterwire_base::{arguments, json, limits};
use afterwire_capture::evidence;
use afterwire_capture::source::{Source, ViewSource};
pub(crate) use browser::credentials::without_tokens;
pub use browser::streams::{Continuation, Playback, Position, StreamMessage};
pub use compare::{Miss, Score, Verdict};
pub use coverage::{Coverage, OperationCoverage};
use engine::Engine;
use itinerary::Itinerary;
pub use message::{
    Answer, Connection, DUMMY_COOKIE, ESTIMATED_HEADER, Estimates, Gap, GapEndpoint, Incoming,
    Message, Opening, Provenance, TELLING_HEADERS,
};
pub use modelled::Study;
use modelled::{Modelled, Survey};
pub(crate) use origins::prefix_for;
use planned::Planned;
pub use planned::catalog::Offer;
use portable::Renamings;
use progress::Progress;
use recordings::{Recordings, RecordingsBuilder, Scope};
use request_line::RequestLine;
use serde::{Deserialize, Serialize};
use serde_json::json;
use switching::SessionStates;
use visits::Visits;

use crate::state::{Recorder, StateView};
use afterwire_api::value::Json;

/// An application, as far as one capture shows it.
pub struct StandIn {
    source: ViewSource,
    rules: Rules,
    engine: Box<dyn Engine>,
    renamings: Renamings,
    recordings: Recordings,
    itinerary: Itinerary,
    /// That of the session which is being served.
    progress: Progress,
    sessions: SessionStates,
    estimates: Estimates,
    warnings: Vec<String>,
}

/// What a stand-in is.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Description {
    /// The recorded origin.
    pub origin: String,
    /// Every recorded origin that is served, with that one first.
    #[serde(default)]
    pub origins: Vec<String>,
    /// How many entities the initial state has.
    pub entities: usize,
    /// `None` if it only replays.
    pub coverage: Option<Coverage>,
    /// The tools that it offers.
    pub tools: Vec<Offer>,
    /// The names of tools that an earlier release offered, and that can still be called.
    #[serde(default)]
    pub unlisted_tools: Vec<String>,
    /// What could not be read, or is not served.
    pub warnings: Vec<String>,
}

/// All that changes while one session is served.
#[derive(Serialize, Deserialize)]
struct Checkpoint {
    /// The engine's, as JSON.
    state: String,
    progress: Progress,
}

impl StandIn {
    /// Learns the application. `world` must be the same from here on.
    pub fn open(world: &dyn World, opening: &Opening) -> Result<Self> {
        let mut sources = vec![opening.source.open(world, "source")?];
        let (view, knows_estimates) = match &opening.manifest_path {
            Some(_) if !opening.later_visits.is_empty() => {
                return Err(Error::argument(
                    "later_visits",
                    "cannot go with a manifest",
                    "Serve the captures themselves.",
                ));
            }
            Some(path) => read_manifest(world, path, &mut sources[0])?,
            None => (extended_view(opening), true),
        };
        for visit in &opening.later_visits {
            sources.push(visit.open(world, "later_visits")?);
        }
        let learn = match view.rules {
            Rules::Standard => learn_plans,
            Rules::Extended => learn_model,
        };
        Self::learn(world, sources, &view, opening, knows_estimates, learn)
    }

    /// Learns one capture by the extended rules. A program that opens no other does not link the standard ones.
    pub fn from_capture(
        world: &dyn World,
        source: ViewSource,
        origin: Option<String>,
    ) -> Result<Self> {
        let opening = Opening {
            source,
            later_visits: Vec::new(),
            manifest_path: None,
            origin,
            replay_only: false,
            estimates: Estimates::Given,
        };
        let sources = vec![opening.source.open(world, "source")?];
        let view = extended_view(&opening);
        Self::learn(world, sources, &view, &opening, true, learn_model)
    }

    fn learn(
        world: &dyn World,
        mut sources: Vec<Source<'_>>,
        view: &StateView,
        opening: &Opening,
        knows_estimates: bool,
        learn: Learn,
    ) -> Result<Self> {
        let scope = match knows_estimates && opening.estimates != Estimates::Unknown {
            true => Scope::Browser,
            false => Scope::FirstRelease,
        };
        let (engine, recordings) = learn(world, &mut Visits(&mut sources), view, opening, scope)?;
        let gives_estimates = knows_estimates && !opening.replay_only;
        let mut stand_in = Self {
            source: opening.source.clone(),
            rules: view.rules,
            itinerary: engine.itinerary(&recordings),
            renamings: Renamings::new(&engine.offers()),
            engine,
            recordings,
            progress: Progress::default(),
            sessions: SessionStates::default(),
            estimates: if gives_estimates {
                opening.estimates
            } else {
                Estimates::Unknown
            },
            warnings: sources.iter().flat_map(Source::warnings).collect(),
        };
        if scope == Scope::Browser {
            stand_in.learn_polling();
        }
        Ok(stand_in)
    }

    /// Does what a message asks. What is wrong with a request is an answer too; an error is the host's to mend.
    pub fn handle(&mut self, world: &dyn World, message: Message) -> Result<Answer> {
        self.handle_in_session(world, "", message)
    }

    fn handle_in_session(
        &mut self,
        world: &dyn World,
        session: &str,
        message: Message,
    ) -> Result<Answer> {
        if !matches!(message, Message::InSession(..)) {
            self.enter_session(session);
        }
        let changed = Answer {
            has_changed: true,
            ..Answer::json(200, &json!({}))
        };
        Ok(match message {
            Message::InSession(name, message) => self.handle_in_session(world, &name, *message)?,
            Message::EndSession(name) => {
                self.end_session(&name);
                changed
            }
            Message::Http(incoming) => self.answer_with_gap(world, incoming)?,
            Message::Tool {
                name,
                arguments,
                origin,
            } => match self.tool_request(&name, &arguments) {
                Ok(incoming) => tool_result(self.answer(world, Incoming { origin, ..incoming })?),
                Err(message) => invalid_arguments(&message),
            },
            Message::ToolRequest { name, arguments } => {
                match self.tool_request(&name, &arguments) {
                    Ok(incoming) => with_body(pack(&incoming)),
                    Err(message) => invalid_arguments(&message),
                }
            }
            Message::Locate { target, wants_page } => {
                let (origin, _) = match self.recordings.scope {
                    Scope::Browser => self.recordings.layout.locate(&target, wants_page),
                    Scope::FirstRelease => (0, 0),
                };
                with_body(self.recordings.origins[origin].clone().into())
            }
            Message::Disguise(text) => self.disguised(with_body(text)),
            Message::Continue(continuation) => self.continue_stream(world, continuation)?,
            Message::Describe => self.disguised(Answer::json(200, &self.describe())),
            Message::Secrets => {
                let mut source = self.source.open(world, "source")?;
                Answer::json(
                    200,
                    &afterwire_analysis::passes::find_secrets(
                        &mut source,
                        &secrets::Options::default(),
                    )?,
                )
            }
            Message::Reset => {
                self.reset();
                changed
            }
            Message::Export => self.disguised(Answer {
                body: self.engine.export().into(),
                ..Answer::json(200, &())
            }),
            Message::Load(document) => match self
                .engine
                .load(&self.recordings.credentials.restore(document))
            {
                Ok(roots) => {
                    // A recording is stale where the loaded state is not the initial one.
                    self.progress = Progress::default();
                    self.itinerary
                        .advance(&mut self.progress, &roots, &|_| false);
                    changed
                }
                Err(fault) => Answer::json(fault.status, &fault.json()),
            },
            Message::Checkpoint => Answer::json(
                200,
                &Checkpoint {
                    state: self.engine.checkpoint(),
                    progress: self.progress.clone(),
                },
            ),
            Message::Restore(bytes) => {
                let checkpoint: Checkpoint =
                    arguments::parse("checkpoint", str::from_utf8(&bytes).unwrap_or_default())?;
                self.engine.restore(&checkpoint.state)?;
                self.progress = checkpoint.progress;
                changed
            }
            Message::Compare(path) => Answer::json(200, &self.compare(world, &path)?),
        })
    }

    /// Every recorded origin that is served, with that of the API first.
    pub fn origins(&self) -> &[String] {
        &self.recordings.origins
    }

    fn describe(&self) -> Description {
        let mut description = Description {
            origin: self.recordings.origins[0].clone(),
            origins: self.recordings.origins.clone(),
            tools: self
                .engine
                .offers()
                .into_iter()
                .map(portable::listed)
                .collect(),
            warnings: self.warnings.clone(),
            ..Description::default()
        };
        self.engine.describe(&mut description);
        description
    }

    /// Answers a request, and says what is known of it if that answer is not sure.
    pub fn answer_with_gap(&mut self, world: &dyn World, incoming: Incoming) -> Result<Answer> {
        let method = incoming.method.clone();
        let path = incoming.target.split('?').next().unwrap_or_default();
        let path = path.to_owned();
        let mut answer = self.answer(world, incoming)?;
        let cause = self.engine.take_cause();
        if matches!(
            answer.source,
            Some(Provenance::Estimate | Provenance::Refused)
        ) {
            let line = RequestLine::new(&method, &path, "", self.rules, &mut |text| text.into());
            answer.gap = Some(Gap {
                endpoints: self.engine.endpoints_taking(&line),
                cause: cause.map(|cause| (cause.reason.to_owned(), cause.message)),
            });
        }
        Ok(answer)
    }

    fn tool_request(&self, name: &str, arguments: &str) -> Result<Incoming, String> {
        let arguments = self.renamings.restore(name, arguments);
        self.engine.tool_request(name, &arguments)
    }
}

/// An answer that only a host reads.
fn with_body(body: Vec<u8>) -> Answer {
    Answer {
        status: 200,
        body,
        ..Answer::default()
    }
}

fn invalid_arguments(message: &str) -> Answer {
    let error = json!({"error": {"reason": "invalid-arguments", "message": message}});
    Answer::json(400, &error)
}

/// An answer of the application, as the result of the tool that was called.
pub(crate) fn tool_result(answer: Answer) -> Answer {
    let text = || {
        Some(Json::from(&*String::from_utf8_lossy(&answer.body))).filter(|text| !text.is_blank())
    };
    let body = serde_json::from_slice(&answer.body).ok().or_else(text);
    let mut result = json!({
        "status": answer.status,
        "content_type": answer.header("content-type"),
        "body": body,
        "source": answer.source,
    });
    if let Some(pointers) = answer.estimated() {
        result["estimated"] = pointers.into();
    }
    let mut wrapped = Answer::json(answer.status, &result);
    let headers = answer.headers.into_iter();
    wrapped
        .headers
        .extend(headers.filter(|(name, _)| name == ESTIMATED_HEADER));
    Answer {
        source: answer.source,
        has_changed: answer.has_changed,
        ..wrapped
    }
}

type Learned = (Box<dyn Engine>, Recordings);

/// Learns by one set of rules.
type Learn = fn(&dyn World, &mut Visits<'_, '_>, &StateView, &Opening, Scope) -> Result<Learned>;

/// What is learned of an opening that has no manifest.
fn extended_view(opening: &Opening) -> StateView {
    StateView {
        rules: Rules::Extended,
        origin: opening.origin.clone(),
        ..StateView::default()
    }
}

fn learn_plans(
    world: &dyn World,
    visits: &mut Visits<'_, '_>,
    view: &StateView,
    opening: &Opening,
    scope: Scope,
) -> Result<Learned> {
    let calls = visits.calls(view.rules)?;
    let manifest = Manifest::new(&calls, view.origin.as_deref(), &view.template_rules, false)?;
    let mut builder = RecordingsBuilder::new(
        world,
        manifest.origin.as_deref().unwrap_or_default(),
        view.rules,
        scope,
    )?;
    let recorder = Recorder::new(&manifest, visits.is_in_order());
    drop(manifest);
    drop(calls);
    visits.each(&mut |ordinal, record| builder.add(ordinal, record))?;
    let recordings = builder.finish(visits, &[])?;
    // Only a manifest asks for these rules, and that is of one visit.
    let engine = Planned::learn(
        &mut visits.0[0],
        &recorder,
        &recordings,
        opening.replay_only,
    )?;
    Ok((Box::new(engine), recordings))
}

fn learn_model(
    world: &dyn World,
    visits: &mut Visits<'_, '_>,
    view: &StateView,
    opening: &Opening,
    scope: Scope,
) -> Result<Learned> {
    let mut calls = visits.calls(view.rules)?;
    // A manifest has the tools of one origin, and so has a user who names one.
    let sharing_state =
        match scope == Scope::Browser && opening.manifest_path.is_none() && view.origin.is_none() {
            true => origins::sharing_state(&calls)?,
            false => Vec::new(),
        };
    if !sharing_state.is_empty() {
        drop(calls);
        calls = visits.calls_joining(view.rules, &sharing_state)?;
    }
    let mut survey = Survey::new(
        calls,
        view.origin
            .as_ref()
            .or(sharing_state.first())
            .map(String::as_str),
        &view.template_rules,
        visits.is_in_order(),
    )?;
    let mut builder = RecordingsBuilder::new(world, &survey.origin, view.rules, scope)?;
    visits.each(&mut |ordinal, record| {
        survey.add(ordinal, record);
        builder.add(ordinal, record)
    })?;
    let recordings = builder.finish(visits, &sharing_state)?;
    survey.cache_busters = (scope == Scope::Browser).then(|| recordings.cache_busters.clone());
    let engine = Modelled::learn(visits, survey, &recordings, opening.replay_only)?;
    Ok((Box::new(engine), recordings))
}

/// The arguments that a manifest was made with, if it was made from `source`, and whether its stand-in knows of
/// estimates. That of a bundle which the first release built does not.
fn read_manifest(
    world: &dyn World,
    path: &str,
    source: &mut Source<'_>,
) -> Result<(StateView, bool)> {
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
    let view = arguments::parse("manifest", &format!("{{{}}}", members.join(",")))?;
    let estimates = manifest.envelope.get("normalized_result").get("estimates");
    Ok((view, json::to_string(estimates) == "true"))
}
