//! Keeps a stand-in's state through failures of its engine.
//!
//! Messages go in and answers come out. A trap, a time-out or exhausted memory costs one message and
//! never the state: a new instance is sent all the messages that changed the old one, session by session.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use afterwire_base::error::{Code, Result};
use afterwire_base::world::World;
use afterwire_standin::service::Backend;
use afterwire_standin::standin::{Answer, Description, Message, Opening};
use serde::de::DeserializeOwned;

use crate::engine::{self, StandInInstance};
use crate::errors;
use crate::settings::Settings;
use crate::watch::Watch;
use crate::world::{Access, Files};

/// When a session's log has this many messages, a checkpoint takes their place.
const CHECKPOINT_MESSAGES: usize = 1000;

/// A large state gets one message more for each so many bytes of it, so that checkpoints add no more to the cost of a
/// write than they do in a small one.
const STATE_BYTES_PER_MESSAGE: usize = 128;

/// The largest log gets one when the bodies in all logs have more than this many bytes, since all are held in memory.
const CHECKPOINT_BYTES: usize = 12 << 20;

/// A stand-in on this thread, with all that it takes to start it again.
pub struct RecoveringStandIn {
    opening: Opening,
    files: Rc<Files>,
    settings: Settings,
    /// `None` from a failure until the next message.
    instance: Option<StandInInstance>,
    /// By the name of a session, if its state is not the initial one.
    logs: BTreeMap<String, Log>,
    /// Why it only replays, if it was asked for more.
    fallback_warning: Option<String>,
}

/// The messages that bring a session of a new instance to its current state.
#[derive(Default)]
struct Log {
    messages: Vec<Message>,
    /// The length of their request bodies and tool arguments.
    bytes: usize,
    /// How long the last checkpoint was.
    checkpoint_bytes: usize,
}

impl Backend for RecoveringStandIn {
    fn world(&self) -> &dyn World {
        self.files.as_ref()
    }

    fn handle(&mut self, message: Message) -> Result<Answer> {
        Self::handle(self, message)
    }
}

impl RecoveringStandIn {
    /// Learns the application from the capture that `opening` names and `access` grants.
    pub fn open(
        opening: Opening,
        access: Access,
        settings: Settings,
        watch: Arc<Watch>,
    ) -> Result<Self> {
        let mut stand_in = Self::unstarted(opening, access, settings, watch)?;
        stand_in.instance = Some(stand_in.start_instance()?);
        Ok(stand_in)
    }

    /// The same, but if learning exhausts the engine's memory, it only replays. Its description then says so.
    pub fn open_or_replay(
        opening: Opening,
        access: Access,
        settings: Settings,
        watch: Arc<Watch>,
    ) -> Result<Self> {
        let mut stand_in = Self::unstarted(opening, access, settings, watch)?;
        let instance = match stand_in.start_instance() {
            Err(error)
                if error.code == Code::ResourceConstraint && !stand_in.opening.replay_only =>
            {
                stand_in.opening.replay_only = true;
                stand_in.fallback_warning = Some(format!(
                    "No endpoint has state, since {} while it learned that. Raise --memory-mib.",
                    error.message
                ));
                stand_in.start_instance()?
            }
            started => started?,
        };
        stand_in.instance = Some(instance);
        Ok(stand_in)
    }

    fn unstarted(
        opening: Opening,
        access: Access,
        settings: Settings,
        watch: Arc<Watch>,
    ) -> Result<Self> {
        Ok(Self {
            opening,
            files: Rc::new(Files::new(access, &settings, watch, engine::run)?),
            settings,
            instance: None,
            logs: BTreeMap::new(),
            fallback_warning: None,
        })
    }

    /// What the stand-in is.
    pub fn describe(&mut self) -> Result<Description> {
        let mut description: Description = self.query_json(Message::Describe)?;
        description.warnings.extend(self.fallback_warning.clone());
        Ok(description)
    }

    /// Answers one message. If the last one failed, it first starts a new instance.
    pub fn handle(&mut self, message: Message) -> Result<Answer> {
        // This comes first, so that a session can be ended even if it is what keeps an instance from starting.
        if let Message::EndSession(name) = &message {
            self.logs.remove(name);
        }
        let mut instance = match self.instance.take() {
            Some(instance) => instance,
            None => self.start_instance()?,
        };
        // An instance that fails is not put back, since it may be half changed.
        let answer = instance.handle(&message)?;
        self.instance = Some(instance);
        if answer.has_changed {
            self.log_change(message);
        }
        Ok(answer)
    }

    /// Sends a message that is answered with JSON, and parses that.
    pub fn query_json<T: DeserializeOwned>(&mut self, message: Message) -> Result<T> {
        let answer = self.handle(message)?;
        serde_json::from_slice(&answer.body).map_err(errors::crashed)
    }

    /// Reads the capture into a new instance, and replays the log to it.
    fn start_instance(&self) -> Result<StandInInstance> {
        let opened = StandInInstance::open(&self.opening, &self.files, &self.settings);
        // A file that changed under the reader explains whatever else went wrong.
        self.files.check_inputs()?;
        let mut instance = opened?;
        for message in self.logs.values().flat_map(|log| &log.messages) {
            instance.handle(message)?;
        }
        Ok(instance)
    }

    /// Adds a message that changed a session's state to its log, and keeps the logs short.
    fn log_change(&mut self, message: Message) {
        let (session, change) = open_envelope(&message);
        let session = session.to_owned();
        let (replaces_state, bytes) = match change {
            Message::Http(request) => (false, request.body.len()),
            Message::Tool { arguments, .. } => (false, arguments.len()),
            Message::Reset | Message::Load(_) | Message::Restore(_) => (true, 0),
            // The log of a session that ends is gone already, and the others never report a change.
            Message::EndSession(_)
            | Message::InSession(..)
            | Message::ToolRequest { .. }
            | Message::Locate { .. }
            | Message::Disguise(_)
            | Message::Describe
            | Message::Secrets
            | Message::Export
            | Message::Checkpoint
            | Message::Continue(_)
            | Message::Compare(_) => return,
        };
        let log = self.logs.entry(session.clone()).or_default();
        if replaces_state {
            *log = Log::default();
        }
        log.messages.push(message);
        log.bytes += bytes;

        // By multiples, so that a checkpoint which fails is tried again after as many messages more.
        let interval = CHECKPOINT_MESSAGES + log.checkpoint_bytes / STATE_BYTES_PER_MESSAGE;
        if log.messages.len().is_multiple_of(interval) {
            self.take_checkpoint(session);
        } else if self.logs.values().map(|log| log.bytes).sum::<usize>() > CHECKPOINT_BYTES
            && let Some((largest, _)) = self.logs.iter().max_by_key(|(_, log)| log.bytes)
        {
            self.take_checkpoint(largest.clone());
        }
    }

    /// Puts a checkpoint in the place of a session's log, unless that fails.
    fn take_checkpoint(&mut self, session: String) {
        let Ok(checkpoint) = self.handle(Message::Checkpoint.in_session(&session)) else {
            return;
        };
        let log = Log {
            checkpoint_bytes: checkpoint.body.len(),
            messages: vec![Message::Restore(checkpoint.body).in_session(&session)],
            bytes: 0,
        };
        self.logs.insert(session, log);
    }
}

/// The session that a message is for, and what it asks there.
fn open_envelope(message: &Message) -> (&str, &Message) {
    match message {
        Message::InSession(name, inner) => (name, inner),
        other => ("", other),
    }
}
