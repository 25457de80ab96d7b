//! The last envelope of a Connect stream, which says in JSON what gRPC says in trailers:
//!
//! ```json
//! {"error": {"code": "unavailable", "message": "Try later"}, "metadata": {"retry-after": ["5"]}}
//! ```
//!
//! Both members are optional. The other envelopes are frames like gRPC's.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Value};
use afterwire_base::{json, limits};

use super::fields;

/// The content of an end-of-stream envelope.
#[derive(Clone, Copy)]
pub struct EndOfStream<'a>(Value<'a>);

/// Why a Connect call failed.
#[derive(Debug, Clone, PartialEq)]
pub struct ConnectError {
    /// Such as `unavailable`.
    pub code: String,
    /// The server's own words.
    pub message: Option<String>,
}

impl<'a> EndOfStream<'a> {
    /// Reads an envelope's content, unless it is not a JSON object.
    pub fn parse(content: &'a [u8], arena: &'a Arena) -> Option<Self> {
        let text = str::from_utf8(content).ok()?;
        let value = json::parse(text, arena, limits::NESTING).ok()?;
        matches!(value, Value::Object(_)).then_some(Self(value))
    }

    /// The error, if the call failed.
    pub fn error(self) -> Option<ConnectError> {
        let error = self.0.get("error");
        if error.is_null() {
            return None;
        }
        // Connect's clients take an error without a code for `unknown`.
        let code = error.get("code").text().unwrap_or("unknown".into());
        let message = error.get("message").text();
        Some(ConnectError {
            code: code.into_owned(),
            message: message.map(Cow::into_owned),
        })
    }

    /// The metadata as the `name: value` lines in which gRPC-web would send it.
    pub fn trailer_lines(self) -> String {
        let mut lines = String::new();
        for member in self.0.get("metadata").members() {
            let name = member.name.get();
            for value in fields::values(member.value) {
                let value = value
                    .text()
                    .unwrap_or_else(|| json::to_exact_string(value).into());
                // A line break would let the rest of a cookie pass for a field of its own.
                lines.push_str(&format!("{name}: {value}").replace(['\r', '\n'], " "));
                lines.push_str("\r\n");
            }
        }
        lines
    }

    /// The JSON of any members that Connect does not define, and of metadata that is not an object.
    pub fn unread_members(self) -> String {
        let is_read = |member: &Member<'_>| {
            member.is("error")
                || (member.is("metadata") && matches!(member.value, Value::Object(_)))
        };
        let mut members = self.0.members().to_vec();
        members.retain(|member| !is_read(member));
        json::to_exact_string(Value::Object(&members))
    }

    /// The JSON of an end with the same error, and with these names and values for its metadata.
    pub fn with_metadata(self, metadata: &[(Cow<'_, str>, Cow<'_, str>)]) -> String {
        let arena = Arena::new();
        let mut values_by_name = BTreeMap::<&str, Vec<&str>>::new();
        for (name, value) in metadata {
            values_by_name.entry(name).or_default().push(value);
        }
        let fields: Vec<_> = values_by_name
            .into_iter()
            .map(|(name, values)| Member::new(name, Value::array(&arena, values)))
            .collect();

        let mut members = Vec::new();
        if let Some(error) = self.0.member("error") {
            members.push(Member::new("error", error));
        }
        if !fields.is_empty() {
            members.push(Member::new("metadata", Value::Object(&fields)));
        }
        json::to_exact_string(Value::Object(&members))
    }
}
