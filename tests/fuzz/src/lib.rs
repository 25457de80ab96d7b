//! A fuzz target for each parser of our own. `./x fuzz NAME` runs one; the tests run all, briefly and from a seed.
//!
//! A target takes any bytes, and panics if the core does or if it breaks one of its promises. It touches no file.

mod checks;
#[path = "../../../core/tests/core/support.rs"]
#[expect(dead_code, reason = "the core's tests use the rest")]
mod support;
mod targets;

pub use targets::{TARGETS, Target};

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::TARGETS;

    const DAMAGED_COPIES_PER_SEED: usize = 20;

    /// A copy of `seed` that is cut short, has one byte changed, or has one of its own bytes inserted.
    fn damaged_copy(random: &mut Rng, seed: &[u8]) -> Vec<u8> {
        let mut copy = seed.to_vec();
        let position = random.usize(..seed.len());
        match random.u8(..3) {
            0 => copy.truncate(position),
            1 => copy[position] = random.u8(..),
            _ => copy.insert(position, seed[random.usize(..seed.len())]),
        }
        copy
    }

    #[test]
    fn each_target_takes_its_seeds_and_damaged_copies_of_them() {
        let mut random = Rng::with_seed(1);
        for target in TARGETS {
            for seed in (target.seeds)() {
                (target.run)(&seed);
                for _ in 0..DAMAGED_COPIES_PER_SEED {
                    (target.run)(&damaged_copy(&mut random, &seed));
                }
            }
        }
    }
}
