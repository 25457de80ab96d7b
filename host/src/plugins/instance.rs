//! A plugin at work for one operation, under its limits.

use std::sync::Arc;
use std::time::{Duration, Instant};

use afterwire_base::plugins::{Call, Message, Reply};
use wasmtime::{ResourceLimiter, Store, Trap, UpdateDeadline};

use super::Plugin;
use super::component::Component;
use super::contract::{Description, analyzer, decoder, importer};
use crate::watch::Watch;

/// Of all its memories and tables together.
const MEMORY_BYTES: usize = 128 << 20;

/// What one call may return.
const OUTPUT_BYTES: usize = 32 << 20;

/// The time that it starts with, and what it gains for each call and each MiB that it is given.
const TIME: Duration = Duration::from_secs(5);
const TIME_A_CALL: Duration = Duration::from_micros(100);
const TIME_A_MIB: Duration = Duration::from_millis(250);

/// Once it has failed, it stays so, and costs no more time.
#[derive(Default)]
pub struct Instance {
    /// This has seen credentials, so it shares no memory with the other.
    importing: Option<Result<Running, String>>,
    reading: Option<Result<Running, String>>,
}

impl Instance {
    pub fn call(&mut self, plugin: &Plugin, call: Call, watch: &Arc<Watch>) -> Reply {
        // Each file that is offered to an importer gets a new one.
        self.importing
            .take_if(|_| matches!(call, Call::Recognizes(_)));
        let running = match call {
            Call::Recognizes(_) | Call::Feed(_) | Call::FinishImport => &mut self.importing,
            _ => &mut self.reading,
        };
        let running = running.get_or_insert_with(|| Running::start(&plugin.component, watch));
        match running
            .as_mut()
            .map_err(|failure| failure.clone())
            .and_then(|own| own.call(call))
        {
            Ok(reply) => reply,
            Err(failure) => {
                *running = Err(failure.clone());
                Reply::Failed(failure)
            }
        }
    }
}

pub struct Running {
    store: Store<Limits>,
    time_left: Duration,
    decoder: Option<decoder::Guest>,
    importer: Option<importer::Guest>,
    analyzer: Option<analyzer::Guest>,
}

pub struct Limits {
    memory_left: usize,
    is_exhausted: bool,
    deadline: Instant,
}

impl Running {
    /// Here and below, the error says what the plugin did.
    pub fn start(component: &Component, watch: &Arc<Watch>) -> Result<Self, String> {
        let limits = Limits {
            memory_left: MEMORY_BYTES,
            is_exhausted: false,
            deadline: Instant::now() + TIME,
        };
        let (mut store, watch) = (
            Store::new(component.linked.engine(), limits),
            Arc::clone(watch),
        );
        store.limiter(|limits| limits);
        store.set_hostcall_fuel(OUTPUT_BYTES);
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(move |store| {
            let goes_on = watch.check().is_ok() && Instant::now() < store.data().deadline;
            Ok(if goes_on {
                UpdateDeadline::Continue(1)
            } else {
                UpdateDeadline::Interrupt
            })
        });
        let instance = component
            .linked
            .instantiate(&mut store)
            .map_err(|error| store.data().explain(&error))?;
        let mismatch = |error: wasmtime::Error| format!("does not match the contract: {error}");
        Ok(Self {
            decoder: component
                .decoder
                .as_ref()
                .map(|own| own.load(&mut store, &instance))
                .transpose()
                .map_err(mismatch)?,
            importer: component
                .importer
                .as_ref()
                .map(|own| own.load(&mut store, &instance))
                .transpose()
                .map_err(mismatch)?,
            analyzer: component
                .analyzer
                .as_ref()
                .map(|own| own.load(&mut store, &instance))
                .transpose()
                .map_err(mismatch)?,
            time_left: TIME,
            store,
        })
    }

    pub fn describe(mut self) -> Result<Description, String> {
        let description = match (&self.decoder, &self.importer, &self.analyzer) {
            (Some(own), ..) => own.call_describe(&mut self.store),
            (_, Some(own), _) => own.call_describe(&mut self.store),
            (.., Some(own)) => own.call_describe(&mut self.store),
            _ => return Err("exports no decoder, importer or analyzer".to_owned()),
        };
        description.map_err(|error| self.store.data().explain(&error))
    }

    fn call(&mut self, call: Call) -> Result<Reply, String> {
        let deadline = Instant::now()
            + self.time_left
            + TIME_A_CALL
            + TIME_A_MIB.mul_f64(bytes(&call) as f64 / f64::from(1 << 20));
        self.store.data_mut().deadline = deadline;
        let reply = self.dispatch(call);
        self.time_left = deadline.saturating_duration_since(Instant::now());
        reply.map_err(|error| self.store.data().explain(&error))
    }

    fn dispatch(&mut self, call: Call) -> wasmtime::Result<Reply> {
        let Self {
            store,
            decoder,
            importer,
            analyzer,
            ..
        } = self;
        let imported = |result: Result<Vec<_>, _>| {
            result.map_or_else(Reply::Declined, |own| {
                Reply::Exchanges(own.into_iter().map(importer::Exchange::into).collect())
            })
        };
        Ok(match (call, &*decoder, &*importer, &*analyzer) {
            (Call::Fits { content_type, head }, Some(own), ..) => {
                match own.call_fits(store, &content_type, &head)? {
                    decoder::Fit::No => Reply::None,
                    fit => Reply::Suits(fit == decoder::Fit::Declared),
                }
            }
            (Call::Decode { content_type, body }, Some(own), ..) => {
                match own.call_decode(store, &content_type, &body)? {
                    Ok(decoder::Rendering::Text(text)) => Reply::Text(text),
                    Ok(decoder::Rendering::Json(text)) => Reply::Json(text),
                    Err(reason) => Reply::Declined(reason),
                }
            }
            (Call::Recognizes(head), _, Some(own), _)
                if own.call_recognizes(&mut *store, &head)? =>
            {
                Reply::Suits(true)
            }
            (Call::Feed(slice), _, Some(own), _) => imported(own.call_feed(store, &slice)?),
            (Call::FinishImport, _, Some(own), _) => imported(own.call_finish(store)?),
            (Call::Observe(ordinal, exchange), .., Some(own)) => own
                .call_observe(store, ordinal, &(*exchange).into())
                .map(|()| Reply::None)?,
            (Call::FinishAnalysis, .., Some(own)) => Reply::Findings(
                own.call_finish(store)?
                    .into_iter()
                    .map(Into::into)
                    .collect(),
            ),
            _ => Reply::None,
        })
    }
}

fn bytes(call: &Call) -> usize {
    let body = |message: &Message| message.body.as_ref().map_or(0, Vec::len);
    match call {
        Call::Decode { body: bytes, .. } | Call::Feed(bytes) => bytes.len(),
        Call::Observe(_, own) => body(&own.request) + own.response.as_ref().map_or(0, body),
        _ => 0,
    }
}

impl Limits {
    fn explain(&self, error: &wasmtime::Error) -> String {
        match error.downcast_ref::<Trap>() {
            _ if self.is_exhausted => {
                format!("needed more than its {} MiB of memory", MEMORY_BYTES >> 20)
            }
            Some(Trap::Interrupt) => "ran out of time".to_owned(),
            Some(trap) => format!("crashed ({trap})"),
            None => format!(
                "gave an answer that is malformed, or larger than {} MiB",
                OUTPUT_BYTES >> 20
            ),
        }
    }

    fn grow(&mut self, bytes: usize) -> bool {
        let left = self.memory_left.checked_sub(bytes);
        (self.memory_left, self.is_exhausted) = (
            left.unwrap_or(self.memory_left),
            self.is_exhausted || left.is_none(),
        );
        left.is_some()
    }
}

/// Growth past a declared maximum fails regardless, and is not charged.
impl ResourceLimiter for Limits {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        Ok(maximum.is_none_or(|own| desired <= own) && self.grow(desired.saturating_sub(current)))
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        let bytes = desired
            .saturating_sub(current)
            .saturating_mul(size_of::<usize>());
        Ok(maximum.is_none_or(|own| desired <= own) && self.grow(bytes))
    }

    /// wasmtime charges nothing for an instance's globals and functions.
    fn instances(&self) -> usize {
        16
    }

    /// Each reserves 4 GiB of address space.
    fn memories(&self) -> usize {
        8
    }
}
