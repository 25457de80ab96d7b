//! What a stand-in asks of the part of it that has the state. Each rule set has its own.

use core::any::Any;

use afterwire_base::prelude::*;

use super::application::Request;
use super::itinerary::Itinerary;
use super::message::{Answer, GapEndpoint, Incoming};
use super::planned::document::Fault;
use super::recordings::Recordings;
use super::refusal::Refusal;
use super::request_line::RequestLine;
use super::{Description, Offer};
use afterwire_api::value::Name;

/// All that changes in an engine while it serves one session. Only that engine knows what is in it.
pub(super) type EngineState = Box<dyn Any>;

pub(super) trait Engine {
    /// Answers from the state if it can. The stand-in then calls [`conclude`](Self::conclude).
    fn attempt(&mut self, request: &Request) -> Attempt;

    /// Says what became of the last attempt.
    fn conclude(&mut self, request: &Request, conclusion: Conclusion);

    /// The recorded calls in their order, with what each depends on or changes.
    fn itinerary(&self, recordings: &Recordings) -> Itinerary;

    /// Fills in what it knows of a description.
    fn describe(&self, description: &mut Description);

    fn offers(&self) -> Vec<Offer>;

    /// The request that a call of a tool stands for, or what is wrong with it.
    fn tool_request(&self, name: &str, arguments: &str) -> Result<Incoming, String>;

    /// Why the last attempt was not sure, unless that has been taken already.
    fn take_cause(&mut self) -> Option<Refusal>;

    /// The endpoints that take a request line.
    fn endpoints_taking(&self, line: &RequestLine) -> Vec<GapEndpoint>;

    /// The state that a session begins with. Its cost must not grow with the number of entities.
    fn initial_state(&self) -> EngineState;

    /// Goes on with `other`, which came from [`initial_state`](Self::initial_state), and leaves its own state there.
    fn swap_state(&mut self, other: &mut EngineState);

    /// The state document.
    fn export(&self) -> String;

    /// Replaces the state with that of a document. Gives the roots under which that is not the initial one.
    fn load(&mut self, document: &[u8]) -> Result<Vec<Name>, Fault>;

    fn checkpoint(&self) -> String;

    fn restore(&mut self, checkpoint: &str) -> Result<()>;
}

/// What the state makes of a request.
pub(super) struct Attempt {
    pub result: Computed,
    /// If the request may change something: the roots under which recordings hear of that.
    pub affected_roots: Option<Vec<Name>>,
}

pub(super) enum Computed {
    Sure {
        answer: Answer,
        /// Whether a recording of the very request is to be preferred, since the answer has values that are drawn anew.
        yields_to_recording: bool,
    },
    Estimate {
        answer: Answer,
        /// What it is refused with where estimates are not given.
        cause: Refusal,
        /// Whether it is a write that the state took, so that a recording's answer might contradict the state.
        is_binding: bool,
    },
    Refused {
        refusal: Refusal,
        /// The ordinal of a recording that would do as an estimate.
        nearest: Option<u64>,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Conclusion {
    /// What the attempt changed stands.
    Kept,
    /// It is undone, and nothing is in doubt for it.
    Undone,
    /// It is undone, though the application would have done something: it was a write that was replayed or refused.
    Unfollowed,
}
