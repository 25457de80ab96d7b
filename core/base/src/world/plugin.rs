//! Calls one of the world's plugins, and words its faults.

use super::World;
use crate::plugins::{Call, Identity, Kind, Reply};
use crate::prelude::*;

/// One of the world's plugins.
pub struct Plugin<'w> {
    world: &'w dyn World,
    index: u32,
    pub identity: Identity,
}

impl<'w> Plugin<'w> {
    pub fn all(world: &'w dyn World, kind: Kind) -> Vec<Self> {
        let plugins = (0..)
            .zip(world.plugins())
            .filter(|(_, (_, kinds))| kinds.contains(&kind));
        plugins
            .map(|(index, (identity, _))| Self {
                world,
                index,
                identity,
            })
            .collect()
    }

    pub fn call(&self, call: Call) -> Result<Reply> {
        self.world.call_plugin(self.index, call)
    }

    /// Says what it did, by its name.
    pub fn blame(&self, what: &str) -> String {
        format!("the plugin `{}` {what}", self.identity.name)
    }

    /// The error for work that depends on it alone.
    pub fn error(&self, message: &str) -> Error {
        let error = Error::new(
            Code::ExecutionFailure,
            message,
            "Report that to the plugin's author, or use another.",
        );
        error.fact("plugin", self.identity.name.clone())
    }

    /// Says what it did, for a reply that is not the one that was asked for.
    pub fn fault(&self, reply: &Reply) -> String {
        match reply {
            Reply::Declined(reason) => self.blame(&format!(
                "says: {}",
                &reason[..reason.floor_char_boundary(1024)]
            )),
            Reply::Failed(what) => self.blame(what),
            _ => self.blame("gave an answer of the wrong kind"),
        }
    }
}
