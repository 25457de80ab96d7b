//! Reads one member of an event, and keeps "not there" apart from "there, but wrong".
//!
//! Only the second is a fault of the file. Neither is ever replaced by a guess.

use afterwire_base::tree::Value;

use crate::scanning::Dialect;

/// The largest integer in QUIC.
pub(crate) const MAX_QUIC_INTEGER: u64 = (1 << 62) - 1;

/// The outcome of reading a member.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reading<T> {
    Known(T),
    /// The producer left it out, or it was redacted.
    Unknown,
    /// It has the wrong type, or is out of range.
    Invalid,
}

impl<T> Reading<T> {
    /// Reads a member that may be absent. `convert` gives `None` for a value that is invalid.
    pub(super) fn from_member(
        member: Option<Value<'_>>,
        convert: impl FnOnce(Value<'_>) -> Option<T>,
    ) -> Self {
        match member {
            None | Some(Value::Redacted(_)) => Self::Unknown,
            Some(value) => convert(value).map_or(Self::Invalid, Self::Known),
        }
    }

    /// The value, unless it is unknown or invalid.
    pub fn known(self) -> Option<T> {
        match self {
            Self::Known(value) => Some(value),
            Self::Unknown | Self::Invalid => None,
        }
    }
}

/// Reads an integer from 0 to [`MAX_QUIC_INTEGER`]. In [`Dialect::Any`] it may also be in quotes.
pub(super) fn read_integer(member: Option<Value<'_>>, dialect: Dialect) -> Reading<u64> {
    Reading::from_member(member, |value| {
        let integer = match (value.as_u64(), dialect) {
            (Some(integer), _) => integer,
            (None, Dialect::Any) => value.text()?.parse().ok()?,
            (None, Dialect::Aioquic) => return None,
        };
        (integer <= MAX_QUIC_INTEGER).then_some(integer)
    })
}
