//! One running instance of a plugin.
//!
//! The core's calls go in, and its replies come out. No code of the plugin ever runs outside its
//! limits. An error is text that says what the plugin did, such as "ran out of time".

use std::sync::Arc;
use std::time::{Duration, Instant};

use afterwire_base::plugins::{Call, Exchange, Finding, Reply};
use wasmtime::{Store, UpdateDeadline};

use super::component::Component;
use super::contract::{Description, analyzer, decoder, importer, mismatch};
use super::limits::{self, Limits};
use crate::watch::Watch;

/// Asks a plugin for its name, version and summary, in an instance that is used for nothing else.
pub fn describe(component: &Component) -> Result<Description, String> {
    let never_stopped = Arc::new(Watch::default());
    let mut instance = Instance::start(component, &never_stopped)?;
    let store = &mut instance.store;
    // Every interface has this function, and the first one speaks for the plugin.
    let description = if let Some(decoder) = &instance.decoder {
        decoder.call_describe(store)
    } else if let Some(importer) = &instance.importer {
        importer.call_describe(store)
    } else if let Some(analyzer) = &instance.analyzer {
        analyzer.call_describe(store)
    } else {
        return Err("exports no decoder, importer or analyzer".to_owned());
    };
    description.map_err(|error| instance.store.data().explain_failure(&error))
}

/// A plugin's memory, and the functions of each interface that it exports.
pub struct Instance {
    store: Store<Limits>,
    /// The time that earlier calls have not used, which the next one may.
    time_left: Duration,
    decoder: Option<decoder::Guest>,
    importer: Option<importer::Guest>,
    analyzer: Option<analyzer::Guest>,
}

impl Instance {
    /// Instantiates `component`. Its code is interrupted once `watch` is stopped.
    pub fn start(component: &Component, watch: &Arc<Watch>) -> Result<Self, String> {
        let mut store = limited_store(component, Arc::clone(watch));
        let exports = component
            .linked
            .instantiate(&mut store)
            .map_err(|error| store.data().explain_failure(&error))?;
        let mut instance = Self {
            store,
            time_left: limits::INITIAL_TIME,
            decoder: None,
            importer: None,
            analyzer: None,
        };
        instance
            .load_interfaces(component, &exports)
            .map_err(|error| mismatch(&error))?;
        Ok(instance)
    }

    /// Looks up the functions of each interface that `component` has, and checks their types.
    fn load_interfaces(
        &mut self,
        component: &Component,
        exports: &wasmtime::component::Instance,
    ) -> wasmtime::Result<()> {
        if let Some(indices) = &component.decoder {
            self.decoder = Some(indices.load(&mut self.store, exports)?);
        }
        if let Some(indices) = &component.importer {
            self.importer = Some(indices.load(&mut self.store, exports)?);
        }
        if let Some(indices) = &component.analyzer {
            self.analyzer = Some(indices.load(&mut self.store, exports)?);
        }
        Ok(())
    }

    /// Makes `call`, within the time that is left and the time that this call adds.
    pub fn call(&mut self, call: Call) -> Result<Reply, String> {
        let deadline = Instant::now() + self.time_left + limits::time_gained(&call);
        self.store.data_mut().deadline = deadline;
        let reply = self.dispatch(call);
        self.time_left = deadline.saturating_duration_since(Instant::now());
        reply.map_err(|error| self.store.data().explain_failure(&error))
    }

    /// Each of these replies `Reply::None` if the plugin lacks the function's interface.
    fn dispatch(&mut self, call: Call) -> wasmtime::Result<Reply> {
        match call {
            Call::Fits { content_type, head } => self.fits(&content_type, &head),
            Call::Decode { content_type, body } => self.decode(&content_type, &body),
            Call::Recognizes(head) => self.recognizes(&head),
            Call::Feed(slice) => self.feed(&slice),
            Call::FinishImport => self.finish_import(),
            Call::Observe(ordinal, exchange) => self.observe(ordinal, *exchange),
            Call::FinishAnalysis => self.finish_analysis(),
        }
    }

    /// Asks the decoder whether a body that starts with `head` is of its format.
    fn fits(&mut self, content_type: &str, head: &[u8]) -> wasmtime::Result<Reply> {
        let Some(decoder) = &self.decoder else {
            return Ok(Reply::None);
        };
        let fit = decoder.call_fits(&mut self.store, content_type, head)?;
        if fit == decoder::Fit::No {
            return Ok(Reply::None);
        }
        let is_declared_by_content_type = fit == decoder::Fit::Declared;
        Ok(Reply::Suits(is_declared_by_content_type))
    }

    /// Has the decoder render `body`.
    fn decode(&mut self, content_type: &str, body: &[u8]) -> wasmtime::Result<Reply> {
        let Some(decoder) = &self.decoder else {
            return Ok(Reply::None);
        };
        let rendering = decoder.call_decode(&mut self.store, content_type, body)?;
        Ok(match rendering {
            Ok(decoder::Rendering::Text(text)) => Reply::Text(text),
            Ok(decoder::Rendering::Json(json)) => Reply::Json(json),
            Err(reason) => Reply::Declined(reason),
        })
    }

    /// Asks the importer whether a file that starts with `head` is of its format.
    fn recognizes(&mut self, head: &[u8]) -> wasmtime::Result<Reply> {
        let Some(importer) = &self.importer else {
            return Ok(Reply::None);
        };
        if importer.call_recognizes(&mut self.store, head)? {
            Ok(Reply::Suits(true))
        } else {
            Ok(Reply::None)
        }
    }

    /// Gives the importer the next slice of the file, for the exchanges that are now whole.
    fn feed(&mut self, slice: &[u8]) -> wasmtime::Result<Reply> {
        let Some(importer) = &self.importer else {
            return Ok(Reply::None);
        };
        let imported = importer.call_feed(&mut self.store, slice)?;
        Ok(import_reply(imported))
    }

    /// Tells the importer that the file has ended, for the exchanges that are left.
    fn finish_import(&mut self) -> wasmtime::Result<Reply> {
        let Some(importer) = &self.importer else {
            return Ok(Reply::None);
        };
        let imported = importer.call_finish(&mut self.store)?;
        Ok(import_reply(imported))
    }

    /// Shows the analyzer one exchange.
    fn observe(&mut self, ordinal: u64, exchange: Exchange) -> wasmtime::Result<Reply> {
        if let Some(analyzer) = &self.analyzer {
            analyzer.call_observe(&mut self.store, ordinal, &exchange.into())?;
        }
        Ok(Reply::None)
    }

    /// Asks the analyzer what it found in all the exchanges.
    fn finish_analysis(&mut self) -> wasmtime::Result<Reply> {
        let Some(analyzer) = &self.analyzer else {
            return Ok(Reply::None);
        };
        let findings = analyzer.call_finish(&mut self.store)?;
        let findings = findings.into_iter().map(Finding::from).collect();
        Ok(Reply::Findings(findings))
    }
}

/// A store whose code traps once it is past its deadline, or once `watch` is stopped.
fn limited_store(component: &Component, watch: Arc<Watch>) -> Store<Limits> {
    let mut store = Store::new(component.linked.engine(), Limits::new());
    store.limiter(|limits| limits);
    // This "fuel" is how many bytes wasmtime will copy out of the plugin for one call.
    store.set_hostcall_fuel(limits::MAX_OUTPUT_BYTES);
    // A thread advances the epoch many times a second. At each one, trap or go on until the next.
    store.set_epoch_deadline(1);
    store.epoch_deadline_callback(move |store| {
        if watch.check_not_stopped().is_ok() && Instant::now() < store.data().deadline {
            Ok(UpdateDeadline::Continue(1))
        } else {
            Ok(UpdateDeadline::Interrupt)
        }
    });
    store
}

/// An importer's exchanges, or its own reason for giving none, as the core's reply.
fn import_reply(imported: Result<Vec<importer::Exchange>, String>) -> Reply {
    match imported {
        Ok(exchanges) => Reply::Exchanges(exchanges.into_iter().map(Exchange::from).collect()),
        Err(reason) => Reply::Declined(reason),
    }
}
