//! What a plugin adds to the time of a command, once it is compiled.

use crate::inputs::repository;
use crate::measure::{afterwire, median_seconds, run_once};
use crate::report::{Row, Target};

/// Measures this group, and prints its rows.
pub fn run() {
    let capture = repository("fixtures/bookshop.har");
    for name in ["audit", "burp", "msgpack"] {
        let plugin = repository(&format!("dist/plugins/{name}.wasm"));
        let without_plugin = afterwire(&["list"], &capture);
        let mut with_plugin = afterwire(&["list"], &capture);
        with_plugin.arg("--plugin").arg(plugin);

        // The first run compiles the plugin into the cache.
        run_once(&mut with_plugin);
        let seconds = median_seconds(31, [with_plugin, without_plugin]);
        let [with_ms, without_ms] = seconds.map(|seconds| seconds * 1e3);
        Row {
            label: &format!("start-up, added by the cached {name} plugin"),
            measured: with_ms - without_ms,
            unit: " ms",
            target: Target::AtMost(15.0),
            note: &format!("{with_ms:.1} ms, {without_ms:.1} ms"),
        }
        .print();
    }
}
