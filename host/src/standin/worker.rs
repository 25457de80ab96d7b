//! Keeps a stand-in on a thread of its own, where messages take their turns.
//!
//! A trap, a time-out or exhausted memory costs one message: a new instance is sent all that changed the old one.

use std::rc::Rc;
use std::sync::{Arc, mpsc};

use afterwire_base::error::{Error, Result};
use afterwire_standin::standin::{Answer, Message, Opening};
use serde::de::DeserializeOwned;
use tokio::sync::oneshot;

use crate::engine::{self, Instance};
use crate::files::{Access, Files};
use crate::settings::Settings;
use crate::watch::Watch;

/// Past this many changes, a checkpoint takes their place.
const LOGGED: usize = 1000;

/// The same, by their size.
const LOGGED_BYTES: usize = 64 << 20;

/// A stand-in on this thread.
pub struct Keeper {
    opening: Opening,
    files: Rc<Files>,
    settings: Settings,
    instance: Option<Instance>,
    /// The messages that bring a new instance to where this one is.
    log: Vec<Message>,
    logged_bytes: usize,
}

impl Keeper {
    pub fn open(
        opening: Opening,
        access: Access,
        settings: Settings,
        watch: Arc<Watch>,
    ) -> Result<Self> {
        let files = Rc::new(Files::new(access, &settings, watch)?);
        let mut keeper = Self {
            opening,
            files,
            settings,
            instance: None,
            log: Vec::new(),
            logged_bytes: 0,
        };
        keeper.instance = Some(keeper.revive()?);
        Ok(keeper)
    }

    fn revive(&self) -> Result<Instance> {
        let instance = Instance::open(&self.opening, &self.files, &self.settings);
        self.files.check_inputs()?;
        let mut instance = instance?;
        self.log
            .iter()
            .try_for_each(|message| instance.handle(message).map(drop))
            .map(|()| instance)
    }

    pub fn handle(&mut self, message: Message) -> Result<Answer> {
        let mut instance = self.instance.take().map_or_else(|| self.revive(), Ok)?;
        let answer = instance.handle(&message)?;
        self.instance = Some(instance);
        if answer.has_changed {
            self.note(message);
        }
        Ok(answer)
    }

    /// The JSON that a message asks for.
    pub fn read<T: DeserializeOwned>(&mut self, message: Message) -> Result<T> {
        serde_json::from_slice(&self.handle(message)?.body).map_err(engine::crashed)
    }

    fn note(&mut self, message: Message) {
        match &message {
            Message::Http(incoming) => self.logged_bytes += incoming.body.len(),
            Message::Tool { arguments, .. } => self.logged_bytes += arguments.len(),
            _ => (self.log, self.logged_bytes) = (Vec::new(), 0),
        }
        self.log.push(message);
        if (self.log.len().is_multiple_of(LOGGED) || self.logged_bytes > LOGGED_BYTES)
            && let Ok(checkpoint) = self.handle(Message::Checkpoint)
        {
            self.note(Message::Restore(checkpoint.body));
        }
    }
}

/// The way to a stand-in on another thread.
#[derive(Clone)]
pub struct Worker(mpsc::Sender<(Message, oneshot::Sender<Result<Answer>>)>);

impl Worker {
    /// Returns once the stand-in is ready, with what `first` makes of it.
    pub fn start<T: Send + 'static>(
        open: impl FnOnce() -> Result<Keeper> + Send + 'static,
        first: fn(&mut Keeper) -> Result<T>,
    ) -> Result<(Self, T)> {
        let ((sender, messages), (ready, opened)) = (mpsc::channel(), mpsc::channel());
        let worker = Self(sender);
        std::thread::spawn(move || {
            let (mut keeper, made) =
                match open().and_then(|mut keeper| first(&mut keeper).map(|made| (keeper, made))) {
                    Ok(opened) => opened,
                    Err(error) => return drop(ready.send(Err(error))),
                };
            drop(ready.send(Ok(made)));
            // A client that has gone takes no answer.
            messages
                .into_iter()
                .for_each(|(message, client): (_, oneshot::Sender<_>)| {
                    drop(client.send(keeper.handle(message)))
                });
        });
        Ok((worker, opened.recv().map_err(|_| gone())??))
    }

    pub async fn ask(&self, message: Message) -> Result<Answer> {
        let (client, answer) = oneshot::channel();
        self.0.send((message, client)).map_err(|_| gone())?;
        answer.await.map_err(|_| gone())?
    }
}

fn gone() -> Error {
    engine::crashed("a panic")
}
