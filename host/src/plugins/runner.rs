//! Runs one plugin for one operation, starting instances of it as they are needed.
//!
//! A call goes in and a reply comes out, even if the plugin fails.
//!
//! Invariant: an importer sees a capture with its credentials, so it never shares an instance with
//! the plugin's decoder or analyzer, whose results are shown.

use std::sync::Arc;

use afterwire_base::plugins::{Call, Reply};

use super::Plugin;
use super::instance::Instance;
use crate::watch::Watch;

/// The instances of one plugin. Each is `None` until it is first called, and an `Err` with the
/// reason once it has failed.
#[derive(Default)]
pub struct PluginRunner {
    importer: Option<Result<Instance, String>>,
    decoder_and_analyzer: Option<Result<Instance, String>>,
}

impl PluginRunner {
    /// Makes `call` to `plugin`. An instance that has failed is not run again, and so costs no more
    /// time: each later call gets the same failure.
    pub fn call(&mut self, plugin: &Plugin, call: Call, watch: &Arc<Watch>) -> Reply {
        let slot = match call {
            Call::Recognizes(_) => {
                // Each file that is offered to an importer gets a new instance.
                self.importer = None;
                &mut self.importer
            }
            Call::Feed(_) | Call::FinishImport => &mut self.importer,
            Call::Fits { .. } | Call::Decode { .. } | Call::Observe(..) | Call::FinishAnalysis => {
                &mut self.decoder_and_analyzer
            }
        };
        let state = slot.get_or_insert_with(|| Instance::start(&plugin.component, watch));
        let instance = match state {
            Ok(instance) => instance,
            Err(earlier_failure) => return Reply::Failed(earlier_failure.clone()),
        };
        match instance.call(call) {
            Ok(reply) => reply,
            Err(failure) => {
                *state = Err(failure.clone());
                Reply::Failed(failure)
            }
        }
    }
}
