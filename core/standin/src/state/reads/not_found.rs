//! How an application says that it has no such entity.

use crate::state::data::call::{Body, Call, Response};
use crate::state::data::template::{BodyTemplate, Filling};

/// A recorded response that can be given for any identity: `{"error": "no book 7"}` also gives `no book 8`.
pub struct NotFound {
    recorded: Response,
    /// `None` if it has no body.
    body: Option<BodyTemplate>,
}

impl NotFound {
    /// From a call that asked for `key`. `None` if its body is unusable.
    pub fn from_recording(call: &Call, key: &str) -> Option<Self> {
        let filling = Filling {
            key,
            now: call.started,
            ..Filling::default()
        };
        let body = match &call.response.body {
            Body::Empty => None,
            Body::Json(body) => Some(BodyTemplate::from_recording(body, filling)),
            Body::Unusable => return None,
        };
        Some(Self {
            recorded: call.response.clone(),
            body,
        })
    }

    pub fn response(&self, key: &str) -> Response {
        let filling = Filling {
            key,
            ..Filling::default()
        };
        match &self.body {
            Some(body) => self.recorded.with_body(body.fill(filling)),
            None => self.recorded.clone(),
        }
    }
}
