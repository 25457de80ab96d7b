//! Keeps a stand-in's state through failures of its engine.
//!
//! Messages go in and answers come out. A trap, a time-out or exhausted memory costs one message and
//! never the state: a new instance is sent all the messages that changed the old one.

use std::rc::Rc;
use std::sync::Arc;

use afterwire_base::error::{Code, Result};
use afterwire_standin::standin::{Answer, Description, Message, Opening};
use serde::de::DeserializeOwned;

use crate::engine::{self, StandInInstance};
use crate::errors;
use crate::settings::Settings;
use crate::watch::Watch;
use crate::world::{Access, Files};

/// When the log has this many messages, a checkpoint takes their place.
const CHECKPOINT_MESSAGES: usize = 1000;

/// A large state gets one message more for each so many bytes of it, so that checkpoints add no more to the cost of a
/// write than they do in a small one.
const STATE_BYTES_PER_MESSAGE: usize = 128;

/// The same happens when their bodies have more than this many bytes, all of which are held in memory.
const CHECKPOINT_BYTES: usize = 12 << 20;

/// A stand-in on this thread, with all that it takes to start it again.
pub struct RecoveringStandIn {
    opening: Opening,
    files: Rc<Files>,
    settings: Settings,
    /// `None` from a failure until the next message.
    instance: Option<StandInInstance>,
    /// The messages that bring a new instance to the current state.
    log: Vec<Message>,
    /// The length of the request bodies and tool arguments in `log`.
    logged_bytes: usize,
    /// After how many messages the log is replaced by a checkpoint.
    checkpoint_interval: usize,
    /// Why it only replays, if it was asked for more.
    fallback_warning: Option<String>,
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
            log: Vec::new(),
            logged_bytes: 0,
            checkpoint_interval: CHECKPOINT_MESSAGES,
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
        for message in &self.log {
            instance.handle(message)?;
        }
        Ok(instance)
    }

    /// Adds a message that changed the state to the log, and keeps the log short.
    fn log_change(&mut self, message: Message) {
        match &message {
            Message::Http(request) => self.logged_bytes += request.body.len(),
            Message::Tool { arguments, .. } => self.logged_bytes += arguments.len(),
            // These replace the whole state, so what came before no longer matters.
            Message::Reset | Message::Load(_) | Message::Restore(_) => {
                self.log = Vec::new();
                self.logged_bytes = 0;
            }
            // These never report a change.
            Message::Describe
            | Message::Secrets
            | Message::Export
            | Message::Checkpoint
            | Message::Continue(_)
            | Message::Compare(_) => {}
        }
        self.log.push(message);

        // By multiples, so that a checkpoint which fails is tried again after as many messages more.
        let is_checkpoint_due = self.log.len().is_multiple_of(self.checkpoint_interval)
            || self.logged_bytes > CHECKPOINT_BYTES;
        if is_checkpoint_due && let Ok(checkpoint) = self.handle(Message::Checkpoint) {
            self.checkpoint_interval =
                CHECKPOINT_MESSAGES + checkpoint.body.len() / STATE_BYTES_PER_MESSAGE;
            self.log_change(Message::Restore(checkpoint.body));
        }
    }
}
