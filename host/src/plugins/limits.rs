//! How much memory and time an instance of a plugin may use.
//!
//! wasmtime asks here before anything grows. When a call fails, this says which limit it passed.

use std::time::{Duration, Instant};

use afterwire_base::plugins::{Call, Message};
use wasmtime::{ResourceLimiter, Trap};

const MIB: usize = 1 << 20;

/// For all its memories and tables together.
const MAX_MEMORY_BYTES: usize = 128 * MIB;

/// What one call may return.
pub const MAX_OUTPUT_BYTES: usize = 32 * MIB;

/// A component is made of core instances. Their globals and functions do not count as memory, so
/// their number has a limit of its own.
const MAX_CORE_INSTANCES: usize = 16;

/// Each memory reserves 4 GiB of address space, however little of it is used.
const MAX_MEMORIES: usize = 8;

/// The time that an instance starts with.
pub const INITIAL_TIME: Duration = Duration::from_secs(5);

/// The time that it gains with each call.
const TIME_PER_CALL: Duration = Duration::from_micros(100);

/// The time that it gains for each MiB that it is given.
const TIME_PER_MIB: Duration = Duration::from_millis(250);

/// The data in an instance's store.
pub struct Limits {
    memory_bytes_left: usize,
    /// Whether growth has ever been refused. The trap that follows does not itself say why.
    is_out_of_memory: bool,
    /// When the current call must have ended.
    pub deadline: Instant,
}

impl Limits {
    /// The limits of an instance that starts now.
    pub fn new() -> Self {
        Self {
            memory_bytes_left: MAX_MEMORY_BYTES,
            is_out_of_memory: false,
            deadline: Instant::now() + INITIAL_TIME,
        }
    }

    /// Says what the plugin did to make a call fail, such as "ran out of time".
    pub fn explain_failure(&self, error: &wasmtime::Error) -> String {
        if self.is_out_of_memory {
            let limit_mib = MAX_MEMORY_BYTES / MIB;
            return format!("needed more than its {limit_mib} MiB of memory");
        }
        match error.downcast_ref::<Trap>() {
            Some(Trap::Interrupt) => "ran out of time".to_owned(),
            Some(trap) => format!("crashed ({trap})"),
            None => {
                let limit_mib = MAX_OUTPUT_BYTES / MIB;
                format!("gave an answer that is malformed, or larger than {limit_mib} MiB")
            }
        }
    }

    /// Takes `bytes` from the memory that is left, and says whether there was enough.
    fn try_reserve(&mut self, bytes: usize) -> bool {
        if bytes > self.memory_bytes_left {
            self.is_out_of_memory = true;
            return false;
        }
        self.memory_bytes_left -= bytes;
        true
    }
}

/// Growth past the maximum that the plugin itself declared would fail anyway, so nothing is
/// reserved for it.
impl ResourceLimiter for Limits {
    fn memory_growing(
        &mut self,
        current_bytes: usize,
        desired_bytes: usize,
        declared_maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        if declared_maximum.is_some_and(|maximum| desired_bytes > maximum) {
            return Ok(false);
        }
        Ok(self.try_reserve(desired_bytes.saturating_sub(current_bytes)))
    }

    fn table_growing(
        &mut self,
        current_elements: usize,
        desired_elements: usize,
        declared_maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        if declared_maximum.is_some_and(|maximum| desired_elements > maximum) {
            return Ok(false);
        }
        let added_elements = desired_elements.saturating_sub(current_elements);
        // Each element is a pointer.
        Ok(self.try_reserve(added_elements.saturating_mul(size_of::<usize>())))
    }

    fn instances(&self) -> usize {
        MAX_CORE_INSTANCES
    }

    fn memories(&self) -> usize {
        MAX_MEMORIES
    }
}

/// The time that an instance gains with `call`: a little for any call, and more for a large one.
pub fn time_gained(call: &Call) -> Duration {
    let payload_mib = payload_bytes(call) as f64 / MIB as f64;
    TIME_PER_CALL + TIME_PER_MIB.mul_f64(payload_mib)
}

/// The length of the bodies, or of the slice of a file, that `call` gives the plugin to work on.
fn payload_bytes(call: &Call) -> usize {
    match call {
        Call::Decode { body, .. } => body.len(),
        Call::Feed(slice) => slice.len(),
        Call::Observe(_, exchange) => {
            let response_bytes = exchange.response.as_ref().map_or(0, body_bytes);
            body_bytes(&exchange.request) + response_bytes
        }
        Call::Fits { .. } | Call::Recognizes(_) | Call::FinishImport | Call::FinishAnalysis => 0,
    }
}

fn body_bytes(message: &Message) -> usize {
    message.body.as_ref().map_or(0, Vec::len)
}
