//! A fuzz target for each parser of our own. `./x fuzz NAME` runs one; the tests run all, briefly and from a seed.

mod checks;
#[path = "../../../core/tests/core/support.rs"]
#[expect(dead_code, reason = "the core's tests use the rest")]
mod support;
mod targets;

pub use targets::{TARGETS, Target};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_target_takes_its_seeds_and_damaged_copies_of_them() {
        let mut random = fastrand::Rng::with_seed(1);
        for (target, seed) in TARGETS
            .iter()
            .flat_map(|own| (own.seeds)().into_iter().map(move |seed| (own, seed)))
        {
            (target.run)(&seed);
            for _ in 0..20 {
                let (mut input, at) = (seed.clone(), random.usize(..seed.len()));
                match random.u8(..3) {
                    0 => input.truncate(at),
                    1 => input[at] = random.u8(..),
                    _ => input.insert(at, seed[random.usize(..seed.len())]),
                }
                (target.run)(&input);
            }
        }
    }
}
