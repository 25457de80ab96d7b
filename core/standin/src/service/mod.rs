//! A stand-in as tests use it: with sessions, overrides, a journal, and a report of what is missing.
//!
//! A [`Command`] goes in, and a [`Reply`] comes out. The server and the npm package both use this, and own the clock,
//! the delays and the connections.
//!
//! It stands in front of the [`StandIn`](crate::standin::StandIn), and reads no capture. So a host can keep it outside
//! the sandbox, where it outlives a failure of the engine.

mod filters;
mod journal;
mod overrides;
mod report;
mod request;
mod sessions;

use afterwire_analysis::filter::Subject;
use afterwire_base::prelude::*;
use afterwire_base::world::{World, unpack};
use serde_json::json;

use self::journal::Entry;
pub use self::overrides::MAX_OVERRIDES_BYTES;
use self::overrides::{Effect, Overrides};
use self::report::Report;
pub use self::request::{ClientRequest, SESSION_HEADER};
pub use self::sessions::Limits;
use self::sessions::{DEFAULT_SESSION, Sessions};
use crate::standin::{Answer, Continuation, Description, Message, Provenance, tool_result};

/// The way to the stand-in, wherever that runs.
pub trait Backend {
    /// The world that it was opened in.
    fn world(&self) -> &dyn World;

    /// Has it answer one message.
    fn handle(&mut self, message: Message) -> Result<Answer>;
}

/// What a client can ask for, in its session.
pub enum Command {
    /// A request to the application.
    Request(ClientRequest),
    /// The same, as a call of one of its tools.
    Tool {
        /// The tool's name.
        name: String,
        /// A JSON object.
        arguments: String,
        /// The origin that the client reached the stand-in at.
        origin: String,
    },
    /// Gives what comes next on a WebSocket or an event stream, in the answer's `stream`.
    Continue(Continuation),
    /// Goes back to the initial state and the initial overrides, with an empty journal.
    Reset,
    /// The same, and gives up the session's place.
    EndSession,
    /// Gives the state document.
    ExportState,
    /// Replaces the state with that of a document.
    LoadState(Vec<u8>),
    /// Gives the requests that a filter matches. A blank one matches all.
    Journal(String),
    /// Gives the overrides, in the order in which they are tried.
    ListOverrides,
    /// Adds one override or a list of them, given as JSON.
    AddOverrides(Vec<u8>),
    /// Removes the override with that id, or else all.
    RemoveOverrides(Option<String>),
    /// Gives each refused and estimated operation, over all sessions.
    Report,
}

/// An answer, and how the host is to deliver it.
#[derive(Debug, Default)]
pub struct Reply {
    /// An HTTP response, or the JSON that another command asked for.
    pub answer: Answer,
    /// How long the host waits first.
    pub delay_ms: u64,
    /// Whether the host breaks the connection, and sends no answer.
    pub is_aborted: bool,
}

impl From<Answer> for Reply {
    fn from(answer: Answer) -> Self {
        Self {
            answer,
            ..Self::default()
        }
    }
}

/// What is chosen before a stand-in is opened.
pub struct Settings {
    overrides: Overrides,
    limits: Limits,
}

impl Settings {
    /// `overrides` are those that every session begins with, as JSON. An error names the member at fault.
    pub fn new(overrides: Option<&str>, limits: Limits) -> Result<Self> {
        let mut initial = Overrides::default();
        if let Some(text) = overrides {
            initial.add(text.as_bytes())?;
        }
        Ok(Self {
            overrides: initial,
            limits,
        })
    }
}

/// All that is kept about a stand-in's clients, except for their states.
pub struct Service {
    /// The recorded origins, with that of the API first.
    origins: Vec<String>,
    sessions: Sessions,
    report: Report,
}

impl Service {
    /// For the stand-in that gave `description`.
    pub fn new(description: &Description, settings: Settings) -> Self {
        Self {
            origins: description.origins.clone(),
            sessions: Sessions::new(settings.overrides, settings.limits),
            report: Report::new(description),
        }
    }

    /// The recorded origins, with that of the API first.
    pub fn origins(&self) -> &[String] {
        &self.origins
    }

    /// Carries out a command in the session of that name, or else in the default one.
    ///
    /// `now_ms` is from any clock that never goes back. What is wrong with a command is an answer too, and an error is a
    /// failure of the backend.
    pub fn handle(
        &mut self,
        backend: &mut dyn Backend,
        session: Option<&str>,
        now_ms: u64,
        command: Command,
    ) -> Result<Reply> {
        for expired in self.sessions.expire(now_ms) {
            // A backend that fails starts again without this session, so that is no concern of this client's.
            let _ = backend.handle(Message::EndSession(expired));
        }
        if let Some(Err(refusal)) = session.map(sessions::check_name) {
            return Ok(refusal.into_answer().into());
        }
        let name = session.unwrap_or(DEFAULT_SESSION);
        let admitted = match command {
            // These need no place among the sessions.
            Command::Report | Command::EndSession => Ok(()),
            Command::Reset => self.sessions.restart(name, now_ms),
            _ => self.sessions.admit(name, now_ms),
        };
        if let Err(refusal) = admitted {
            return Ok(refusal.into_answer().into());
        }

        let answer = match command {
            Command::Request(request) => return self.call(backend, name, request, None),
            Command::Tool {
                name: tool,
                arguments,
                origin,
            } => return self.call_tool(backend, name, &tool, &arguments, origin),
            Command::Continue(continuation) => {
                let answer = backend.handle(Message::Continue(continuation).in_session(name))?;
                self.report.note_message(name, &answer);
                answer
            }
            Command::Reset => backend.handle(Message::EndSession(name.to_owned()))?,
            Command::EndSession => {
                self.sessions.end(name);
                backend.handle(Message::EndSession(name.to_owned()))?
            }
            Command::ExportState => backend.handle(Message::Export.in_session(name))?,
            Command::LoadState(document) => {
                backend.handle(Message::Load(document).in_session(name))?
            }
            Command::Journal(filter) => self.search_journal(backend, name, &filter)?,
            Command::ListOverrides => self.sessions.get(name).overrides.list(),
            Command::AddOverrides(json) => {
                or_bad_request(self.sessions.get(name).overrides.add(&json))
            }
            Command::RemoveOverrides(id) => {
                or_bad_request(self.sessions.get(name).overrides.remove(id.as_deref()))
            }
            Command::Report => self.report.to_answer(),
        };
        Ok(answer.into())
    }

    fn search_journal(
        &mut self,
        backend: &mut dyn Backend,
        session: &str,
        filter_text: &str,
    ) -> Result<Answer> {
        let filter = match filters::parse(Subject::AnsweredRequest, "filter", filter_text) {
            Ok(filter) => filter,
            Err(error) => return Ok(or_bad_request(Err(error))),
        };
        let is_blank = filter_text.trim().is_empty();
        let journal = &self.sessions.get(session).journal;
        journal.search(backend, (!is_blank).then_some(&filter))
    }

    /// The origin of the application that a request is for. On the stand-in's port, only its path can tell.
    fn recorded_origin(
        &self,
        backend: &mut dyn Backend,
        request: &ClientRequest,
    ) -> Result<String> {
        if request.keeps_urls {
            return Ok(request.origin.clone());
        }
        if let [only] = &self.origins[..] {
            return Ok(only.clone());
        }
        let located = backend.handle(Message::Locate {
            target: request.target.clone(),
            wants_page: request.wants_page(),
        })?;
        Ok(String::from_utf8_lossy(&located.body).into_owned())
    }

    /// Answers a request to the application, and notes it. `tool` is the name and the arguments that it was made from.
    fn call(
        &mut self,
        backend: &mut dyn Backend,
        session: &str,
        request: ClientRequest,
        tool: Option<(&str, &str)>,
    ) -> Result<Reply> {
        let recorded_origin = self.recorded_origin(backend, &request)?;
        let overrides = &mut self.sessions.get(session).overrides;
        let chosen = overrides.choose(backend.world(), &request, &recorded_origin);
        let mut entry = Entry::new(&request, recorded_origin, tool);
        let mut reply = Reply {
            delay_ms: chosen.as_ref().map_or(0, |chosen| chosen.delay_ms),
            ..Reply::default()
        };
        match chosen.as_ref().map(|chosen| &chosen.effect) {
            Some(Effect::Abort) => {
                reply.is_aborted = true;
                reply.answer.source = Some(Provenance::Override);
            }
            Some(Effect::Replace(answer)) => reply.answer = Answer::clone(answer),
            Some(Effect::Pass { headers }) => {
                reply.answer = self.ask_application(backend, session, request, &entry)?;
                overrides::set_headers(&mut reply.answer, headers);
            }
            None => {
                reply.answer = self.ask_application(backend, session, request, &entry)?;
            }
        }
        entry.conclude(backend.world(), &reply.answer);
        self.sessions.add_to_journal(session, entry);
        Ok(reply)
    }

    /// The stand-in's own answer. If that is not sure, the report hears of `entry`, the journal's copy of the request.
    fn ask_application(
        &mut self,
        backend: &mut dyn Backend,
        session: &str,
        request: ClientRequest,
        entry: &Entry,
    ) -> Result<Answer> {
        let answer = if request.keeps_urls && !self.origins.contains(&request.origin) {
            unknown_host().into_answer()
        } else {
            backend.handle(Message::Http(request.into_incoming()).in_session(session))?
        };
        self.report.note(backend.world(), session, entry, &answer);
        Ok(answer)
    }

    /// A tool is answered as the request that it stands for, so the same overrides and filters hold for both.
    fn call_tool(
        &mut self,
        backend: &mut dyn Backend,
        session: &str,
        name: &str,
        arguments: &str,
        origin: String,
    ) -> Result<Reply> {
        let translated = backend.handle(Message::ToolRequest {
            name: name.to_owned(),
            arguments: arguments.to_owned(),
        })?;
        let tool = Some((name, arguments));
        if translated.status != 200 {
            let mut entry = Entry::new(&ClientRequest::default(), self.origins[0].clone(), tool);
            entry.conclude(backend.world(), &translated);
            self.sessions.add_to_journal(session, entry);
            return Ok(translated.into());
        }
        let incoming = unpack(&translated.body)?;
        let request = ClientRequest::from_tool(incoming, origin);
        let reply = self.call(backend, session, request, tool)?;
        Ok(Reply {
            answer: tool_result(reply.answer),
            ..reply
        })
    }
}

/// Why a command is not carried out.
struct Refusal {
    status: u16,
    /// A word for programs, such as `session-expired`.
    reason: &'static str,
    message: String,
    hint: &'static str,
}

impl Refusal {
    fn into_answer(self) -> Answer {
        let error = json!({"reason": self.reason, "message": self.message, "hint": self.hint});
        refused(self.status, &error)
    }
}

fn unknown_host() -> Refusal {
    Refusal {
        status: 403,
        reason: "unknown-host",
        message: "no recording is of this origin, and nothing is forwarded".to_owned(),
        hint: "Record a visit that calls it, or answer it with an override.",
    }
}

/// Makes an error about an argument a 400 that names it, as in `"member": "overrides[1].status"`.
fn or_bad_request(outcome: Result<Answer>) -> Answer {
    outcome.unwrap_or_else(|error| {
        let error = json!({
            "reason": "invalid-arguments",
            "member": error.details.issues.first().map(|issue| &issue.path),
            "message": error.message,
            "hint": error.remediation.action,
        });
        refused(400, &error)
    })
}

fn refused(status: u16, error: &serde_json::Value) -> Answer {
    Answer {
        source: Some(Provenance::Refused),
        ..Answer::json(status, &json!({"error": error}))
    }
}
