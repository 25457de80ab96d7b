//! `afterwire mcp`: the core's operations as tools for an agent, on standard input and output.
//!
//! This module speaks the protocol. A [`session`] carries each call out, on a thread of its own.
//!
//! Invariant: no tool can reveal a credential, and only the protocol writes to standard output.

mod answer;
pub mod schema;
mod session;
mod settings;
mod store;
mod tools;
mod transport;

use std::sync::Arc;
use std::time::Duration;

use afterwire_base::error::{Code, Error, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use session::Session;
use tokio::sync::{Notify, Semaphore};

use crate::files::Roots;
use crate::mitmdump::Mitmdump;
use crate::settings::Settings;
use crate::watch::Watch;

/// How many calls run at once, each with its own memory. Further ones wait.
const CALLS: u32 = 16;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// Serves until standard input ends or a signal comes.
pub fn serve(
    settings: Settings,
    roots: Roots,
    mitmdump: Option<Mitmdump>,
    may_record: bool,
) -> Result<()> {
    let failed = |cause: &dyn std::fmt::Display| {
        Error::new(
            Code::ExecutionFailure,
            format!("the MCP server stopped: {cause}"),
            "Start it again.",
        )
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| failed(&error))?;
    let (signal, turns) = (
        Arc::new(Notify::new()),
        Arc::new(Semaphore::new(CALLS as usize)),
    );
    let signalled = Arc::clone(&signal);
    // Without a handler the signal ends the process, which leaves nothing behind either.
    let _ = ctrlc::set_handler(move || signalled.notify_one());

    let server = Server {
        tools: tools::all(may_record),
        session: Arc::new(Session::new(settings, roots, mitmdump)),
        turns: Arc::clone(&turns),
    };
    let serving = async {
        match server.serve(transport::Stdio::new()).await {
            Ok(running) => running
                .waiting()
                .await
                .map(drop)
                .map_err(|error| failed(&error)),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(failed(&error)),
        }
    };
    let ended = runtime.block_on(async {
        let ended = tokio::select! {
            ended = serving => ended,
            () = signal.notified() => Ok(()),
        };
        // That has cancelled every call. One that runs mitmdump or a browser has a folder to remove.
        let _ = turns.acquire_many(CALLS).await;
        ended
    });
    // The read of standard input cannot be cancelled.
    runtime.shutdown_background();
    ended
}

struct Server {
    tools: Vec<tools::Tool>,
    session: Arc<Session>,
    turns: Arc<Semaphore>,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(
                Implementation::new("afterwire", env!("CARGO_PKG_VERSION")).with_title("Afterwire"),
            )
            .with_instructions(tools::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            self.tools.iter().map(|own| own.describe()).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = self
            .tools
            .iter()
            .find(|tool| tool.about.name == request.name);
        let tool = tool.ok_or_else(|| ErrorData::invalid_params("there is no such tool", None))?;
        let arguments = serde_json::Value::Object(request.arguments.unwrap_or_default());
        // Before any waiting, so that a call has the settings that were in force when it came.
        let work = match self.session.accept(tool, &arguments) {
            session::Accepted::Answered(answer) => return Ok(answer.into()),
            session::Accepted::Work(work) => work,
        };
        drop(arguments);

        let turn = Arc::clone(&self.turns).acquire_owned().await;
        let (session, watch) = (Arc::clone(&self.session), Arc::new(Watch::default()));
        let watched = Arc::clone(&watch);
        let answering =
            tokio::task::spawn_blocking(move || (session.carry_out(*work, &watched), drop(turn)).0);
        tokio::select! {
            answer = answering => answer.map(Into::into).map_err(|_| ErrorData::internal_error("the call crashed", None)),
            never = attend(&context, &watch) => match never {},
        }
    }
}

/// Tells the client how the work is going, and tells the work if the client cancels it.
async fn attend(context: &RequestContext<RoleServer>, watch: &Watch) -> std::convert::Infallible {
    let report = async {
        let (token, mut reported) = (context.meta.get_progress_token(), 0.0);
        loop {
            tokio::time::sleep(PROGRESS_INTERVAL).await;
            // The protocol wants each figure to be higher than the last.
            if let Some(token) = token.clone().filter(|_| watch.passes() > reported) {
                reported = watch.passes();
                let message = format!("{}% of a pass over the input", watch.thousandths() / 10);
                let progress =
                    ProgressNotificationParam::new(token, reported).with_message(message);
                let _ = context.peer.notify_progress(progress).await;
            }
        }
    };
    context.ct.run_until_cancelled(report).await;
    watch.stop(Error::new(
        Code::Cancelled,
        "the call was cancelled",
        "Make it again.",
    ));
    std::future::pending().await
}
