//! `afterwire serve`: the core's stand-in behind one port.
//!
//! Invariant: nothing here makes a request. Whatever the core does not answer is refused.

mod agentenv;
mod guard;
mod http;
mod journal;
mod tools;
mod worker;

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;

use afterwire_base::error::{Code, Error, Result};
use afterwire_standin::standin::{Answer, Description, Message};
use axum::middleware;
use axum::serve::ListenerExt;
use guard::Guard;
use journal::{Entry, Journal};
use tokio::net::TcpListener;
pub use worker::Keeper;
use worker::Worker;

/// Where a stand-in listens, and for whom.
#[derive(clap::Args)]
pub struct Listening {
    /// The address to listen on. Beyond loopback, anyone who reaches it can read the recorded data
    #[arg(long, env = "MCP_HOST", default_value = "127.0.0.1", value_parser = address)]
    host: IpAddr,
    /// The port; 0 takes any that is free
    #[arg(long, env = "MCP_PORT", default_value_t = 8080)]
    port: u16,
    /// The name in its AgentEnv card [default: the recorded host]
    #[arg(long, env = "ENVIRONMENT_NAME")]
    name: Option<String>,
    /// Also answer under this host name; repeat for more
    #[arg(long = "allow-host", value_name = "NAME")]
    hosts: Vec<String>,
    /// Also let pages of this origin call it; repeat for more
    #[arg(long = "allow-origin", value_name = "ORIGIN")]
    origins: Vec<String>,
}

fn address(text: &str) -> Result<IpAddr, std::net::AddrParseError> {
    if text == "localhost" {
        Ok(Ipv4Addr::LOCALHOST.into())
    } else {
        text.parse()
    }
}

struct Server {
    name: String,
    description: Description,
    worker: Worker,
    journal: Journal,
}

impl Server {
    async fn call(&self, entry: Entry, message: Message) -> Result<Answer> {
        self.worker
            .ask(message)
            .await
            .inspect(|answer| self.journal.add(entry, answer))
    }

    async fn reset(&self) -> Result<Answer> {
        self.worker
            .ask(Message::Reset)
            .await
            .inspect(|_| self.journal.clear())
    }
}

/// Gives its URL to `announce` when it is ready, and serves until a signal comes.
pub fn serve(
    open: impl FnOnce() -> Result<Keeper> + Send + 'static,
    Listening {
        host,
        port,
        name,
        hosts,
        origins,
    }: Listening,
    announce: impl FnOnce(&str, &Description),
) -> Result<()> {
    let failed = |error| {
        Error::new(
            Code::ExecutionFailure,
            format!("cannot serve on port {port} of {host}: {error}"),
            "Choose another --port or --host.",
        )
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(failed)?;
    let listener = runtime
        .block_on(TcpListener::bind((host, port)))
        .map_err(failed)?;
    let (worker, description): (_, Description) =
        Worker::start(open, |keeper| keeper.read(Message::Describe))?;
    let name = name.unwrap_or_else(|| {
        description
            .origin
            .rsplit('/')
            .next()
            .unwrap_or_default()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "-")
    });
    let server = Arc::new(Server {
        name,
        description,
        worker,
        journal: Journal::default(),
    });

    let guard = middleware::from_fn_with_state(
        Arc::new(Guard {
            is_exposed: !host.is_loopback(),
            hosts,
            origins,
        }),
        guard::check,
    );
    let routes = http::routes()
        .merge(agentenv::routes())
        .merge(tools::routes(&server))
        .layer(guard);
    // As the first process of a container, it would otherwise ignore the signal. It has nothing to save.
    let _ = ctrlc::set_handler(|| std::process::exit(0));
    let reachable = if host.is_unspecified() {
        Ipv4Addr::LOCALHOST.into()
    } else {
        host
    };
    announce(
        &format!(
            "http://{}",
            SocketAddr::new(reachable, listener.local_addr().map_err(failed)?.port())
        ),
        &server.description,
    );
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    runtime
        .block_on(async { axum::serve(listener, routes.with_state(server)).await })
        .map_err(failed)
}
