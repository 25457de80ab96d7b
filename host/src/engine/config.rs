//! The wasmtime settings for the engine.
//!
//! The build script includes this file too, since wasmtime loads machine code only under the
//! settings that it was compiled with.

/// The settings that both the build script and the binary start from.
///
/// `is_for_windows` is about the target, which `cfg!` in a build script does not tell.
pub fn config(is_for_windows: bool) -> wasmtime::Config {
    let mut config = wasmtime::Config::new();
    // Compiles in the checks by which a deadline or Ctrl-C stops running code.
    config.epoch_interruption(true);
    // The map only gives the wasm offsets in a trap's backtrace, which is never shown.
    config.generate_address_map(false);
    // Only profilers and debuggers read these two. Windows requires the second.
    config.debug_symbols(false);
    config.native_unwind_info(is_for_windows);
    config
}
