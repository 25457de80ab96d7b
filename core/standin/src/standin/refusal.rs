//! Why a request is not answered.

use afterwire_api::conventions;
use afterwire_api::value::Path;
use afterwire_base::prelude::*;

/// The reason for a body that no application of this kind would take.
pub const MALFORMED: &str = "malformed-body";

#[derive(Debug, Clone, PartialEq)]
pub struct Refusal {
    /// A word for programs, such as `unknown-route`.
    pub reason: &'static str,
    pub message: String,
    /// The place in the request's body, if the cause is there.
    pub pointer: Option<Path>,
    /// What to do about it, where that is not the usual for its reason.
    pub hint: Option<&'static str>,
}

impl Refusal {
    pub fn new(reason: &'static str, message: impl Into<String>) -> Self {
        conventions::Refusal::new(reason, message).into()
    }
}

impl From<conventions::Refusal> for Refusal {
    fn from(refusal: conventions::Refusal) -> Self {
        Self {
            reason: refusal.reason,
            message: refusal.message,
            pointer: refusal.pointer,
            hint: None,
        }
    }
}
