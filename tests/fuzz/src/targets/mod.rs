//! The table of targets. Each wraps its input in the smallest capture or request that leads to its parser.

mod bodies;
mod captures;
mod conventions;
mod credential;
mod filter;
mod input;
mod packets;
mod state;

/// A parser to fuzz.
pub struct Target {
    /// What `./x fuzz` calls it.
    pub name: &'static str,
    /// Makes the well-formed inputs that fuzzing starts from.
    pub seeds: fn() -> Vec<Vec<u8>>,
    /// Tries one input, and panics if it shows a bug.
    pub run: fn(&[u8]),
}

/// Every target.
pub static TARGETS: &[Target] = &[
    Target {
        name: "json",
        seeds: captures::json_seeds,
        run: captures::run_json,
    },
    Target {
        name: "tnetstring",
        seeds: captures::tnetstring_seeds,
        run: captures::run_tnetstring,
    },
    Target {
        name: "http",
        seeds: captures::http_seeds,
        run: captures::run_http,
    },
    Target {
        name: "websocket",
        seeds: captures::websocket_seeds,
        run: captures::run_websocket,
    },
    Target {
        name: "pcap",
        seeds: packets::pcap_seeds,
        run: packets::run_file,
    },
    Target {
        name: "tcp",
        seeds: packets::tcp_seeds,
        run: packets::run_tcp,
    },
    Target {
        name: "quic",
        seeds: packets::quic_seeds,
        run: packets::run_quic,
    },
    Target {
        name: "netlog",
        seeds: packets::netlog_seeds,
        run: packets::run_file,
    },
    Target {
        name: "protobuf",
        seeds: bodies::protobuf_seeds,
        run: bodies::run_protobuf,
    },
    Target {
        name: "grpc",
        seeds: bodies::grpc_seeds,
        run: bodies::run_grpc,
    },
    Target {
        name: "mime",
        seeds: bodies::mime_seeds,
        run: bodies::run_mime,
    },
    Target {
        name: "filter",
        seeds: filter::seeds,
        run: filter::run,
    },
    Target {
        name: "expression",
        seeds: conventions::expression_seeds,
        run: conventions::run_expression,
    },
    Target {
        name: "query",
        seeds: conventions::query_seeds,
        run: conventions::run_target,
    },
    Target {
        name: "odata",
        seeds: conventions::odata_seeds,
        run: conventions::run_target,
    },
    Target {
        name: "trpc",
        seeds: conventions::trpc_seeds,
        run: conventions::run_target,
    },
    Target {
        name: "json-rpc",
        seeds: conventions::json_rpc_seeds,
        run: conventions::run_body,
    },
    Target {
        name: "graphql",
        seeds: conventions::graphql_seeds,
        run: conventions::run_graphql,
    },
    Target {
        name: "state",
        seeds: state::seeds,
        run: state::run,
    },
    Target {
        name: "credential",
        seeds: credential::seeds,
        run: credential::run,
    },
];
