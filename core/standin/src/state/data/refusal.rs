//! The reasons for which the state does not answer a request. Their messages quote names, and no values.

pub use afterwire_api::conventions::Refusal;
use afterwire_api::value::{Name, Path};

/// What is wrong with a member that is only known to work with other values.
pub const UNKNOWN_VALUE: &str = "has a value whose effect no recording shows";

/// No recording shows `what`.
pub fn unseen(what: &str) -> Refusal {
    Refusal::new("unknown-data", format!("no recording shows {what}"))
}

/// The answer needs a field that no read has shown of the entity.
pub fn unseen_field(field: &str) -> Refusal {
    unseen(&format!("the field `{field}` of this entity"))
}

pub fn unknown_parameter(name: &str) -> Refusal {
    let message = format!("no recording shows what the parameter `{name}` does with that value");
    Refusal::new("unknown-query", message)
}

pub fn unknown_body(message: &str) -> Refusal {
    Refusal::new("unknown-body", message)
}

/// `fault` ends a sentence about a member of the body, as "is missing" does.
pub fn bad_member(name: &Name, fault: &str) -> Refusal {
    Refusal {
        pointer: Some(Path::member(name)),
        ..unknown_body(&format!("the member `{name}` {fault}"))
    }
}

/// The body has no object at `envelope`, where the recorded ones have theirs.
pub fn malformed_body(envelope: &Path) -> Refusal {
    let message = "the body does not have its members where the recordings have them";
    Refusal {
        pointer: Some(envelope.clone()),
        ..Refusal::new("malformed-body", message)
    }
}

pub fn stale() -> Refusal {
    let message = "an earlier write may have changed this in a way that no recording shows";
    Refusal::new("stale", message)
}
