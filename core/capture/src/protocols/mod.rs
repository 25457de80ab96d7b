//! Tells which protocol a request speaks, and which operations it names.
//!
//! This is the half of each convention that a row needs, and the only code that recognizes one.
//! The other half, which reads a request's calls and answers them, is `afterwire_api::conventions`.
//!
//! | Module | Holds |
//! | --- | --- |
//! | `message`, `query` | requests and responses, with their queries and bodies read |
//! | [`envelope`], `outline` | where a GraphQL request has its document, and what that is called |
//! | [`json_rpc`], [`trpc`], [`rpc`] | the same for the kinds of RPC |
//! | [`odata`] | the keys in a path |
//! | `recorded`, `failure`, `soap` | the operation and the error of a record, at little cost to other records |

pub mod envelope;
mod failure;
pub mod json_rpc;
mod message;
pub mod odata;
mod outline;
mod query;
mod recorded;
pub mod rpc;
mod soap;
pub mod trpc;

use afterwire_base::prelude::*;
use serde::Serialize;

use self::envelope::Envelope;
pub use self::failure::rpc_failure;
pub use self::message::{Content, Request, Response, path_segments};
pub use self::query::Pair;
use self::recorded::is_plausible_name;
pub use self::recorded::{BATCH_SEPARATOR, names_in_url, operation_name, recorded_request};
pub(crate) use self::recorded::{Recognized, may_carry_calls};
pub(crate) use self::soap::fault as soap_fault;

/// The most calls that one batch may hold.
pub const BATCH_CALLS: usize = 100;

/// A way to carry calls over HTTP.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Protocol {
    /// GraphQL over HTTP.
    #[serde(rename = "graphql")]
    GraphQl,
    /// JSON-RPC 1.0 and 2.0, and envelopes like theirs.
    JsonRpc,
    /// tRPC.
    Trpc,
    /// The JSON protocol of AWS.
    Target,
    /// OData.
    #[serde(rename = "odata")]
    OData,
    /// Anything else.
    Rest,
}

type IsSpoken = fn(&Request) -> bool;

/// The protocols that name operations. The first that fits a request has it.
const NAMING_PROTOCOLS: &[(Protocol, IsSpoken)] = &[
    (Protocol::Target, rpc::has_target),
    (Protocol::GraphQl, envelope::is_graphql),
    (Protocol::Trpc, trpc::is_trpc),
    (Protocol::JsonRpc, json_rpc::is_json_rpc),
];

impl Protocol {
    /// The protocol that a request shows by itself. OData names no operation, and counts as REST.
    fn naming(request: &Request) -> Self {
        let found = NAMING_PROTOCOLS.iter().find(|(_, fits)| fits(request));
        found.map_or(Self::Rest, |&(protocol, _)| protocol)
    }

    /// What people call the operations that a request of this protocol names, such as `GetBooks`
    /// or `book.create`.
    pub fn operation_names(self, request: &Request) -> Vec<String> {
        match self {
            Self::GraphQl => {
                let envelopes = Envelope::all_of(request);
                envelopes.iter().filter_map(Envelope::name).collect()
            }
            Self::JsonRpc => {
                let methods = request.items().iter().filter_map(json_rpc::method);
                methods.map(str::to_owned).collect()
            }
            Self::Trpc => {
                let (_, names) = trpc::split_path(request);
                names.split(',').map(str::to_owned).collect()
            }
            Self::Target => Vec::from_iter(rpc::target(request).map(str::to_owned)),
            Self::OData => Vec::new(),
            Self::Rest => Vec::from_iter(rpc::name_in_path(&request.path).map(str::to_owned)),
        }
    }
}
