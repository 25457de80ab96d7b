//! The target that `AFTERWIRE_FUZZ_TARGET` names, under libFuzzer. Its seeds go into the working folder.

#![no_main]

use std::sync::LazyLock;

use afterwire_fuzz::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = std::env::var("AFTERWIRE_FUZZ_TARGET").unwrap_or_default();
    TARGETS
        .iter()
        .find(|own| own.name == name)
        .unwrap_or_else(|| {
            eprintln!(
                "name one of these targets: {}",
                Vec::from_iter(TARGETS.iter().map(|own| own.name)).join(" ")
            );
            std::process::exit(2)
        })
});

fn sow() {
    for (index, seed) in (TARGET.seeds)().into_iter().enumerate() {
        std::fs::write(format!("seed-{index}"), seed).unwrap();
    }
}

libfuzzer_sys::fuzz_target!(init: sow(), |input: &[u8]| (TARGET.run)(input));
