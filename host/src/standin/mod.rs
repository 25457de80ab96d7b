//! `afterwire serve`: the core's stand-in behind one port.
//!
//! The `proxy` sees whether a request is for a recorded origin or for the stand-in's own address.
//! It then passes the `guard`, and the `intake` receives its body. One of three sets of routes
//! turns it into a command: `http` for the application itself, `tools` for MCP, and `agentenv` for
//! the AgentEnv protocol. The `worker` takes that to the stand-in, which `recovering` holds on a
//! thread of its own.
//!
//! Invariant: nothing here makes a request. Whatever the core does not answer is refused.

mod agentenv;
mod connections;
mod delivery;
mod guard;
mod http;
mod intake;
mod proxy;
mod recovering;
mod request;
mod response;
mod server;
mod streams;
mod testing;
mod tools;
mod worker;

use std::net::{AddrParseError, IpAddr, Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};

use afterwire_base::error::{Code, Error, Result};
use afterwire_standin::standin::Description;
use axum::extract::DefaultBodyLimit;
use axum::{Router, middleware};
use tokio::net::TcpListener;

use self::guard::Guard;
use self::intake::Intake;
use self::proxy::{LazyAuthority, Proxy};
pub use self::recovering::RecoveringStandIn;
use self::server::Server;
pub use self::testing::Testing;

/// Where a stand-in listens, and for whom.
#[derive(clap::Args)]
pub struct Listening {
    /// The address to listen on. Beyond loopback, anyone who reaches it can read the recorded data
    #[arg(long, env = "MCP_HOST", default_value = "127.0.0.1", value_parser = parse_address)]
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

/// Reads an IP address, or `localhost`. No name is ever looked up.
fn parse_address(text: &str) -> Result<IpAddr, AddrParseError> {
    if text == "localhost" {
        Ok(Ipv4Addr::LOCALHOST.into())
    } else {
        text.parse()
    }
}

/// Serves the stand-in that `open` makes, until a signal ends the process.
///
/// `announce` gets its URL and its description once it is ready.
pub fn serve(
    open: impl FnOnce() -> Result<RecoveringStandIn> + Send + 'static,
    listening: Listening,
    testing: &Testing,
    announce: impl FnOnce(&str, &Description),
) -> Result<()> {
    let Listening { host, port, .. } = listening;
    let cannot_serve = |error| {
        let message = format!("cannot serve on port {port} of {host}: {error}");
        let remedy = "Choose another --port or --host.";
        Error::new(Code::ExecutionFailure, message, remedy)
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(cannot_serve)?;
    // The port comes first, so that one in use is reported before a long read of the capture.
    let listener = runtime
        .block_on(TcpListener::bind((host, port)))
        .map_err(cannot_serve)?;

    let overrides = testing.read_overrides()?;
    let server = Arc::new(Server::start(
        open,
        listening.name,
        overrides,
        testing.limits(),
    )?);
    let guard = Guard {
        listens_beyond_loopback: !host.is_loopback(),
        allowed_hosts: listening.hosts,
        allowed_origins: listening.origins,
        recorded_origins: server.description.origins.clone(),
    };
    let bound_port = listener.local_addr().map_err(cannot_serve)?.port();
    let proxy = Arc::new(proxy_to_routes(&server, guard, bound_port));

    testing.exit_on_signal(&server);
    announce(&url_for_clients(host, bound_port), &server.description);

    runtime.block_on(async {
        loop {
            let connection = connections::accept(&listener).await;
            tokio::spawn(Arc::clone(&proxy).serve(connection));
        }
    })
}

/// Puts every route behind the proxy, the guard and then the intake.
fn proxy_to_routes(server: &Arc<Server>, guard: Guard, own_port: u16) -> Proxy {
    let guard = Arc::new(guard);
    let guard_layer = middleware::from_fn_with_state(Arc::clone(&guard), guard::check);
    let intake_layer = middleware::from_fn_with_state(Arc::new(Intake::new()), intake::admit);
    let guarded = |routes: Router<Arc<Server>>| {
        routes
            // The intake has a limit for each route.
            .layer(DefaultBodyLimit::disable())
            .layer(intake_layer.clone())
            .layer(guard_layer.clone())
            .with_state(Arc::clone(server))
    };

    let authority = Arc::new(LazyAuthority::default());
    let own_routes = http::routes()
        .merge(agentenv::routes())
        .merge(tools::routes(server))
        .merge(authority.routes());
    Proxy {
        own_routes: guarded(own_routes),
        application_routes: guarded(Router::new().fallback(http::call_application)),
        guard,
        own_port,
        authority,
        reported_hosts: Mutex::default(),
    }
}

/// `0.0.0.0` and `::` are no addresses to connect to, so for them the URL has `127.0.0.1`.
fn url_for_clients(host: IpAddr, port: u16) -> String {
    let reachable_host = if host.is_unspecified() {
        Ipv4Addr::LOCALHOST.into()
    } else {
        host
    };
    format!("http://{}", SocketAddr::new(reachable_host, port))
}
