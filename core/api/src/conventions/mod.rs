//! Turns HTTP into calls, and the results of calls into HTTP.
//!
//! A [`Call`] knows no protocol. A convention is the only code that knows the syntax of one, so `?limit=5`, `first: 5`,
//! `{"max_results": 5}` and `$top=5` reach everything else as the same thing: an argument with a name and a value.
//!
//! | Convention | Its operation is named by | One request holds |
//! | --- | --- | --- |
//! | [`graphql`] | each root field of the document | a call for each root field, and for each nested field that takes arguments or pages |
//! | `json_rpc` | `method` in the body | one call, or a batch |
//! | `trpc` | the last segment of the path | one call, or a batch |
//! | `target` | the `X-Amz-Target` header | one call |
//! | `odata` | the method and the route, with keys as in `Products(7)` | one call |
//! | `rest` | the method and the route, as is RPC with its verb in the path | one call |
//!
//! What tells a protocol from one request alone is in [`afterwire_capture::protocols`], where rows can use it.

mod call;
pub mod expression;
pub mod graphql;
mod json_rpc;
mod odata;
mod rest;
mod target;
mod trpc;

use afterwire_base::prelude::*;
pub use afterwire_capture::protocols::{
    BATCH_CALLS, Content, Pair, Protocol, Request, Response, path_segments,
};
pub use call::{
    Address, Answered, Application, BODY, Call, HEADER, Nature, PARENT, PATH, QUERY, Refusal,
    Served,
};
pub use odata::split_key as split_odata_key;

use crate::value::{Map, Name};

/// The syntax of one protocol.
trait Convention {
    fn protocol(&self) -> Protocol;

    /// Whether the request is of this protocol, well-formed or not.
    fn recognizes(&self, request: &Request, memory: &Memory) -> bool;

    /// Notes what a later request may count on, such as the document of a persisted query.
    fn observe(&self, _request: &Request, _response: &Response, _memory: &mut Memory) {}

    /// The calls in a recorded exchange, each with its own part of the response.
    fn read(
        &self,
        request: &Request,
        response: &Response,
        memory: &Memory,
    ) -> Vec<(Call, Response)>;

    /// Makes the request's calls, and puts their results into one response. A malformed request makes none, and gets the
    /// protocol's own kind of error.
    fn serve(
        &self,
        request: &Request,
        memory: &mut Memory,
        application: &mut dyn Application,
    ) -> Result<Served, Refusal>;
}

/// The first that recognizes a request has it.
const CONVENTIONS: &[&dyn Convention] = &[
    &target::Target,
    &graphql::GraphQl,
    &trpc::Trpc,
    &json_rpc::JsonRpc,
    &odata::OData,
];

/// What the conventions have learned from the exchanges of one application.
#[derive(Default)]
pub struct Memory {
    graphql: graphql::Memory,
    json_rpc: json_rpc::Memory,
    trpc: trpc::Memory,
}

impl Memory {
    /// The protocol of a request.
    pub fn protocol(&self, request: &Request) -> Protocol {
        self.convention(request).protocol()
    }

    /// What people call the operations that a request names, such as `GetBooks` or `book.create`.
    pub fn operation_names(&self, request: &Request) -> Vec<String> {
        self.protocol(request).operation_names(request)
    }

    /// Learns from a recorded exchange. All are observed before any is [read](Self::read).
    pub fn observe(&mut self, request: &Request, response: &Response) {
        self.convention(request).observe(request, response, self);
    }

    /// The calls in a recorded exchange, each with its own part of the response. A malformed request has none.
    pub fn read(&self, request: &Request, response: &Response) -> Vec<(Call, Response)> {
        self.convention(request).read(request, response, self)
    }

    /// Answers a request with calls to `application`.
    pub fn serve(
        &mut self,
        request: &Request,
        application: &mut dyn Application,
    ) -> Result<Served, Refusal> {
        self.convention(request).serve(request, self, application)
    }

    /// The texts of persisted queries, by their hashes or ids. They are all that serving changes.
    pub fn persisted_documents(&self) -> &Map<Name, Name> {
        &self.graphql.persisted
    }

    /// Goes on with `other` for those, and leaves its own there.
    pub fn swap_persisted_documents(&mut self, other: &mut Map<Name, Name>) {
        core::mem::swap(&mut self.graphql.persisted, other);
    }

    fn convention(&self, request: &Request) -> &'static dyn Convention {
        let found = CONVENTIONS
            .iter()
            .find(|convention| convention.recognizes(request, self));
        found.copied().unwrap_or(&rest::Rest)
    }
}
