//! A call, and what answers it.

use alloc::rc::Rc;

use afterwire_base::prelude::*;

use super::{Pair, Protocol, Request, Response};
use crate::value::{Json, Name, Object, Path, Selection};

/// The member of a call's arguments that has the parameters of its path, by their indexes among the segments.
pub const PATH: &str = "path";
/// The member that has its query, as a tree.
pub const QUERY: &str = "query";
/// The member that has the headers which can choose an answer, by their names in lower case.
pub const HEADER: &str = "header";
/// The member that has its body, its GraphQL arguments or its RPC parameters.
pub const BODY: &str = "body";
/// The member that has the identity of the object whose field a nested GraphQL call resolves.
pub const PARENT: &str = "parent";

/// The request headers that can choose an answer.
const CHOOSING_HEADERS: &[&str] = &["accept", "prefer", "range"];

/// One thing that an application is asked to do.
#[derive(Debug, Clone)]
pub struct Call {
    /// How it was carried.
    pub protocol: Protocol,
    /// Which operation it is of.
    pub address: Address,
    /// What the protocol says of its effect.
    pub nature: Nature,
    /// An object with some of [`PATH`], [`QUERY`], [`HEADER`], [`BODY`] and [`PARENT`].
    pub arguments: Json,
    /// What is asked of the response's body, where the protocol has a way to ask.
    pub selection: Option<Rc<Selection>>,
    /// The path as it was sent, for links to other pages.
    pub path: Name,
    /// The query as it was sent, for the same.
    pub query: Rc<[Pair]>,
}

/// What tells a call's operation from the others.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Address {
    /// A method and a path, of which some segments may be parameters.
    Route {
        /// In capitals.
        method: Name,
        /// Decoded, and without the empty ones.
        segments: Vec<Name>,
        /// The indexes of the segments that the syntax shows to be keys, as `7` is in `Products(7)`.
        keys: Vec<usize>,
    },
    /// A name.
    Procedure {
        /// The path that it is sent to.
        endpoint: Name,
        /// Such as `book.create`, `Query.books` or `Author.books`.
        name: Name,
    },
}

/// Whether a call changes anything.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Nature {
    /// It does not, as a `GET` or a GraphQL query.
    Read,
    /// It may, as a `DELETE` or a GraphQL mutation.
    Write,
    /// The protocol does not say, as for a `POST`.
    Unknown,
}

impl Call {
    /// A call that is all of a request: its arguments are the query, the body and the headers that choose an answer.
    pub(super) fn whole(protocol: Protocol, address: Address, request: &Request) -> Self {
        let mut arguments = Object::default();
        if !request.query.is_empty() {
            arguments.insert(QUERY.into(), request.query_tree());
        }
        if let Some(body) = request.body.value() {
            arguments.insert(BODY.into(), body);
        }
        let choosing = request
            .headers
            .iter()
            .filter(|(name, _)| CHOOSING_HEADERS.contains(&&**name));
        let headers: Object = choosing
            .map(|(name, value)| (name.clone(), value.clone().into()))
            .collect();
        if !headers.is_empty() {
            arguments.insert(HEADER.into(), headers.into());
        }
        let nature = match &*request.method {
            "GET" | "HEAD" => Nature::Read,
            "POST" => Nature::Unknown,
            _ => Nature::Write,
        };
        Self {
            protocol,
            address,
            nature,
            arguments: arguments.into(),
            selection: None,
            path: request.path.clone(),
            query: request.query.clone(),
        }
    }

    /// A call of a named procedure, which has no arguments but `input`.
    pub(super) fn procedure(
        protocol: Protocol,
        endpoint: &str,
        name: &str,
        input: Option<Json>,
    ) -> Self {
        Self {
            protocol,
            address: Address::Procedure {
                endpoint: endpoint.trim_end_matches('/').into(),
                name: name.into(),
            },
            nature: Nature::Unknown,
            arguments: Json::object(input.map(|input| (BODY, input))),
            selection: None,
            path: endpoint.into(),
            query: Rc::default(),
        }
    }
}

/// What answers calls.
pub trait Application {
    /// Makes one call.
    fn call(&mut self, call: Call) -> Result<Answered, Refusal>;
}

/// A result, and how far it can be trusted.
#[derive(Debug, Clone)]
pub struct Answered {
    /// The result.
    pub response: Response,
    /// The places in its body that are guesses. The root stands for all of it, the status and the headers too.
    pub doubts: Vec<Path>,
}

/// What a convention makes of a request.
pub enum Served {
    /// The application answered its calls.
    Answered(Answered),
    /// It breaks the protocol's rules, and this is the protocol's error.
    Malformed(Response),
}

/// Why a request is not answered.
#[derive(Debug, Clone, PartialEq)]
pub struct Refusal {
    /// A word for programs, such as `unknown-route`.
    pub reason: &'static str,
    /// A sentence for people. It quotes names, and no values.
    pub message: String,
    /// The place in the request's body, if the cause is there.
    pub pointer: Option<Path>,
}

impl Refusal {
    /// A refusal of the request as a whole.
    pub fn new(reason: &'static str, message: impl Into<String>) -> Self {
        Self {
            reason,
            message: message.into(),
            pointer: None,
        }
    }
}
