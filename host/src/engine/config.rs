//! The wasmtime settings that the build script compiles with and the binary runs with. They must agree.

pub fn config() -> wasmtime::Config {
    let mut config = wasmtime::Config::new();
    config.epoch_interruption(true).generate_address_map(false);
    config
}
