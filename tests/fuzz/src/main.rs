//! Runs the target that `AFTERWIRE_FUZZ_TARGET` names under libFuzzer. Its seeds go into the working folder.

#![no_main]

use std::sync::LazyLock;

use afterwire_fuzz::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(chosen_target);

/// The target that the environment names. If it names none, lists them all and exits.
fn chosen_target() -> &'static Target {
    let name = std::env::var("AFTERWIRE_FUZZ_TARGET").unwrap_or_default();
    if let Some(target) = TARGETS.iter().find(|target| target.name == name) {
        return target;
    }
    let names = Vec::from_iter(TARGETS.iter().map(|target| target.name));
    eprintln!("name one of these targets: {}", names.join(" "));
    std::process::exit(2)
}

fn write_seeds() {
    let seeds = (TARGET.seeds)();
    for (index, seed) in seeds.iter().enumerate() {
        std::fs::write(format!("seed-{index}"), seed).unwrap();
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |input: &[u8]| (TARGET.run)(input));
