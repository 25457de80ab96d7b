//! What a plugin costs once it is compiled.

use std::path::Path;

use crate::measure::{Target, afterwire, once, race, report};

pub fn run() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let list = || afterwire(&["list"], &root.join("fixtures/bookshop.har"));
    for name in ["audit", "burp", "msgpack"] {
        let mut with = list();
        once(
            with.arg("--plugin")
                .arg(root.join(format!("dist/plugins/{name}.wasm"))),
        );
        let [with, without] = race(31, [with, list()]).map(|seconds| seconds * 1e3);
        report(
            &format!("start-up, added by the cached {name} plugin"),
            with - without,
            " ms",
            &Target::AtMost(15.0),
            &format!("{with:.1} ms, {without:.1} ms"),
        );
    }
}
