//! Calls one of the world's plugins, and puts its failures into words that name it.

use super::World;
use crate::plugins::{Call, Identity, Kind, Reply};
use crate::prelude::*;

/// How much of a plugin's own error message is repeated.
const QUOTED_BYTES: usize = 1024;

/// One of the world's plugins.
pub struct Plugin<'w> {
    world: &'w dyn World,
    /// Its position in [`World::plugins`].
    index: u32,
    /// Its name, version and digest.
    pub identity: Identity,
}

impl<'w> Plugin<'w> {
    /// The loaded plugins of one kind, in the world's order.
    pub fn all(world: &'w dyn World, kind: Kind) -> Vec<Self> {
        let mut plugins = Vec::new();
        for (index, (identity, kinds)) in (0..).zip(world.plugins()) {
            if kinds.contains(&kind) {
                plugins.push(Self {
                    world,
                    index,
                    identity,
                });
            }
        }
        plugins
    }

    /// Calls the plugin. If the plugin itself fails, the reply says so, and this still succeeds.
    pub fn call(&self, call: Call) -> Result<Reply> {
        self.world.call_plugin(self.index, call)
    }

    /// A message that names the plugin and goes on with `deed`, such as `ran out of time`.
    pub fn message(&self, deed: &str) -> String {
        format!("the plugin `{}` {deed}", self.identity.name)
    }

    /// The error for an operation that cannot go on without this plugin.
    pub fn error(&self, message: &str) -> Error {
        let remedy = "Report that to the plugin's author, or use another.";
        Error::new(Code::ExecutionFailure, message, remedy)
            .fact("plugin", self.identity.name.clone())
    }

    /// The message for a reply that is not of the kind that the caller expected.
    pub fn unexpected_reply(&self, reply: &Reply) -> String {
        match reply {
            Reply::Declined(reason) => {
                let quoted = &reason[..reason.floor_char_boundary(QUOTED_BYTES)];
                self.message(&format!("says: {quoted}"))
            }
            Reply::Failed(deed) => self.message(deed),
            Reply::None
            | Reply::Suits(_)
            | Reply::Text(_)
            | Reply::Json(_)
            | Reply::Exchanges(_)
            | Reply::Findings(_) => self.message("gave an answer of the wrong kind"),
        }
    }
}
