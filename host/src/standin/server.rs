//! What all the routes share: the way to the stand-in, its description, and the journal.
//!
//! Only a request to the application is journaled, and never one that controls the stand-in.

use afterwire_base::error::Result;
use afterwire_standin::standin::{Answer, Description, Message};

use super::journal::{Entry, Journal};
use super::recovering::RecoveringStandIn;
use super::worker::Worker;

/// The state of the HTTP server.
pub(super) struct Server {
    /// What it calls itself to MCP and AgentEnv clients.
    pub name: String,
    /// What the stand-in said of itself when it was opened.
    pub description: Description,
    pub journal: Journal,
    worker: Worker,
}

impl Server {
    /// Opens the stand-in, and waits until it is ready. Without a `name`, it is named for its origin.
    pub fn start(
        open: impl FnOnce() -> Result<RecoveringStandIn> + Send + 'static,
        name: Option<String>,
    ) -> Result<Self> {
        let (worker, description) = Worker::start(open)?;
        Ok(Self {
            name: name.unwrap_or_else(|| name_from_origin(&description.origin)),
            description,
            journal: Journal::default(),
            worker,
        })
    }

    /// Sends a request to the application. If that answers, `entry` goes into the journal.
    pub async fn call_application(&self, entry: Entry, message: Message) -> Result<Answer> {
        let answer = self.worker.send(message).await?;
        self.journal.add(entry, &answer);
        Ok(answer)
    }

    /// Goes back to the initial state, with an empty journal.
    pub async fn reset(&self) -> Result<Answer> {
        let answer = self.worker.send(Message::Reset).await?;
        self.journal.clear();
        Ok(answer)
    }

    /// Answers with the whole state, as a JSON document.
    pub async fn export_state(&self) -> Result<Answer> {
        self.worker.send(Message::Export).await
    }

    /// Replaces the whole state with that of a JSON document.
    pub async fn load_state(&self, document: Vec<u8>) -> Result<Answer> {
        self.worker.send(Message::Load(document)).await
    }
}

/// `https://api.example.com:8443` gives `api-example-com-8443`.
fn name_from_origin(origin: &str) -> String {
    let authority = origin.rsplit('/').next().unwrap_or_default();
    authority.replace(|character: char| !character.is_ascii_alphanumeric(), "-")
}
