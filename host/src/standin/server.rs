//! What all the routes share: the way to the stand-in, and its description.

use afterwire_base::error::Result;
use afterwire_standin::service::{Command, Limits, Reply};
use afterwire_standin::standin::Description;
use axum::http::HeaderMap;
use tokio::sync::broadcast;

use super::recovering::RecoveringStandIn;
use super::request::session_name;
use super::worker::Worker;

/// How many changes a stream may fall behind. Past that it asks what is new, whichever session they were in.
const KEPT_CHANGES: usize = 64;

/// The state of the HTTP server.
pub(super) struct Server {
    /// What it calls itself to MCP and AgentEnv clients.
    pub name: String,
    /// What the stand-in said of itself when it was opened.
    pub description: Description,
    worker: Worker,
    /// The name of each session that a command has changed, for the streams that are open.
    changed_sessions: broadcast::Sender<Option<String>>,
}

impl Server {
    /// Opens the stand-in, and waits until it is ready. Without a `name`, it is named for its origin.
    ///
    /// `overrides` are those that every session begins with, as JSON.
    pub fn start(
        open: impl FnOnce() -> Result<RecoveringStandIn> + Send + 'static,
        name: Option<String>,
        overrides: Option<String>,
        limits: Limits,
    ) -> Result<Self> {
        let (worker, description) = Worker::start(open, overrides, limits)?;
        Ok(Self {
            name: name.unwrap_or_else(|| name_from_origin(&description.origin)),
            description,
            worker,
            changed_sessions: broadcast::Sender::new(KEPT_CHANGES),
        })
    }

    /// Carries out a command, in the session that a request with these `headers` names.
    pub async fn run(&self, headers: &HeaderMap, command: Command) -> Result<Reply> {
        let session = session_name(headers);
        let reply = self.worker.send(session.clone(), command).await?;
        if reply.answer.has_changed {
            // It fails only if no stream is open.
            let _ = self.changed_sessions.send(session);
        }
        Ok(reply)
    }

    /// Gives the name of each session that is changed from now on.
    pub fn watch_changes(&self) -> broadcast::Receiver<Option<String>> {
        self.changed_sessions.subscribe()
    }

    /// The report of what is missing, as JSON. It blocks, and so is for a thread that serves no route.
    pub fn wait_for_report(&self) -> Result<Vec<u8>> {
        Ok(self.worker.send_blocking(Command::Report)?.answer.body)
    }
}

/// `https://api.example.com:8443` gives `api-example-com-8443`.
fn name_from_origin(origin: &str) -> String {
    let authority = origin.rsplit('/').next().unwrap_or_default();
    authority.replace(|character: char| !character.is_ascii_alphanumeric(), "-")
}
