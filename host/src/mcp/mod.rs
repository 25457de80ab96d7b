//! `afterwire mcp`: the core's operations as tools for an agent, on standard input and output.
//!
//! This module speaks the protocol. A [`session`] carries each call out, on a thread of its own.
//!
//! Invariant: no tool can reveal a credential, and only the protocol writes to standard output.

mod answer;
mod kept;
mod limits;
mod retention;
pub mod schema;
mod session;
mod store;
mod tools;
mod transport;

use std::convert::Infallible;
use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use afterwire_base::error::{Code, Error, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use session::{Accepted, Session};
use tokio::sync::{Notify, Semaphore};
use tools::Tool;

use crate::files::Roots;
use crate::mitmdump::Mitmdump;
use crate::settings::Settings;
use crate::watch::Watch;

/// How many calls run at once, each with its own memory. Further ones wait.
const CONCURRENT_CALLS: u32 = 16;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// Serves until standard input ends or a signal comes. `may_record` adds the tool that drives a browser.
pub fn serve(
    settings: Settings,
    roots: Roots,
    mitmdump: Option<Mitmdump>,
    may_record: bool,
) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(server_stopped)?;
    let signal = notify_on_signal();
    let call_permits = Arc::new(Semaphore::new(CONCURRENT_CALLS as usize));
    let server = Server {
        tools: tools::all(may_record),
        session: Arc::new(Session::new(settings, roots, mitmdump)),
        call_permits: Arc::clone(&call_permits),
    };

    let result = runtime.block_on(async {
        let result = tokio::select! {
            result = serve_client(server) => result,
            () = signal.notified() => Ok(()),
        };
        // The end of the service has cancelled every call. Wait until each has given its permit back,
        // since one that runs mitmdump or a browser has a folder to remove.
        let _ = call_permits.acquire_many(CONCURRENT_CALLS).await;
        result
    });
    // An ordinary shutdown would wait for the read of standard input, which cannot be cancelled.
    runtime.shutdown_background();
    result
}

/// Gives a [`Notify`] that is told of Ctrl-C, and of a signal to terminate.
fn notify_on_signal() -> Arc<Notify> {
    let signal = Arc::new(Notify::new());
    let notifier = Arc::clone(&signal);
    // If no handler can be set, the signal ends the process, and retained Evidence goes with it.
    let _ = ctrlc::set_handler(move || notifier.notify_one());
    signal
}

/// Answers the client until it closes standard input, which is no error even before the handshake.
async fn serve_client(server: Server) -> Result<()> {
    let service = match server.serve(transport::Stdio::new()).await {
        Ok(service) => service,
        Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
        Err(error) => return Err(server_stopped(error)),
    };
    service.waiting().await.map_err(server_stopped)?;
    Ok(())
}

fn server_stopped(cause: impl Display) -> Error {
    Error::new(
        Code::ExecutionFailure,
        format!("the MCP server stopped: {cause}"),
        "Start it again.",
    )
}

struct Server {
    tools: Vec<Tool>,
    session: Arc<Session>,
    /// A call holds one of these while it works.
    call_permits: Arc<Semaphore>,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_tools().build();
        let implementation =
            Implementation::new("afterwire", env!("CARGO_PKG_VERSION")).with_title("Afterwire");
        ServerConfig::new(capabilities)
            .with_server_info(implementation)
            .with_instructions(tools::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::describe(
            &self.tools,
        )))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let is_called = |tool: &&Tool| tool.about.name == request.name;
        let Some(tool) = self.tools.iter().find(is_called) else {
            return Err(ErrorData::invalid_params("there is no such tool", None));
        };
        let arguments = serde_json::Value::Object(request.arguments.unwrap_or_default());
        // Before any waiting, so that a call has the settings that were in force when it came.
        let work = match self.session.accept(tool, &arguments) {
            Accepted::Answered(answer) => return Ok(answer.into()),
            Accepted::Work(work) => work,
        };
        // They may hold large inline Evidence, of which the work has its own copy.
        drop(arguments);

        let permit = Arc::clone(&self.call_permits).acquire_owned().await;
        let watch = Arc::new(Watch::default());
        let worker = tokio::task::spawn_blocking({
            let session = Arc::clone(&self.session);
            let watch = Arc::clone(&watch);
            move || {
                let answer = session.carry_out(*work, &watch);
                drop(permit);
                answer
            }
        });
        let joined = tokio::select! {
            joined = worker => joined,
            never = relay_progress_and_cancellation(&context, &watch) => match never {},
        };
        match joined {
            Ok(answer) => Ok(answer.into()),
            Err(_) => Err(ErrorData::internal_error("the call crashed", None)),
        }
    }
}

/// Tells the client how the work is going, and stops the work if the client cancels the call.
///
/// It never returns, so that even a cancelled call is awaited until its work has ended.
async fn relay_progress_and_cancellation(
    context: &RequestContext<RoleServer>,
    watch: &Watch,
) -> Infallible {
    let cancellation = &context.ct;
    let reporting = report_progress(context, watch);
    cancellation.run_until_cancelled(reporting).await;
    watch.stop(Error::new(
        Code::Cancelled,
        "the call was cancelled",
        "Make it again.",
    ));
    std::future::pending().await
}

/// Sends notifications for as long as it is polled, if the call asked for them with a progress token.
async fn report_progress(context: &RequestContext<RoleServer>, watch: &Watch) -> Infallible {
    let Some(token) = context.meta.get_progress_token() else {
        return std::future::pending().await;
    };
    let mut reported_passes = 0.0;
    loop {
        tokio::time::sleep(PROGRESS_INTERVAL).await;
        let passes = watch.passes_done();
        // The protocol wants each figure to be higher than the last.
        if passes > reported_passes {
            reported_passes = passes;
            let percent = watch.pass_thousandths() / 10;
            let progress = ProgressNotificationParam::new(token.clone(), passes)
                .with_message(format!("{percent}% of a pass over the input"));
            let _ = context.peer.notify_progress(progress).await;
        }
    }
}
