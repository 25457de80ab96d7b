//! The property that no output depends on a credential.
//!
//! Each capture is made twice, with two random secrets, and all that is written of the two must be the
//! same. So no output has the secret in any encoding, nor a digest or a part of it.

mod bodies;
mod outputs;
mod positions;

use self::outputs::{Reach, outputs};

/// How often another secret is drawn for one that compresses to the same length.
const ATTEMPTS: usize = 500;

/// Hexadecimal digits, which are at home in every position.
fn random_secret(random: &mut fastrand::Rng) -> String {
    String::from_iter((0..24).map(|_| random.digit(16)))
}

/// Two captures that differ only in their secret. They are equally long, since lengths are no secret.
fn twins(random: &mut fastrand::Rng, plant: &dyn Fn(&str) -> Vec<u8>) -> [Vec<u8>; 2] {
    for _ in 0..ATTEMPTS {
        let first = plant(&random_secret(random));
        let second = plant(&random_secret(random));
        if first != second && first.len() == second.len() {
            return [first, second];
        }
    }
    panic!("no two secrets give different captures of one length")
}

/// A line for each output that shows which secret `plant` was given.
fn leaks(random: &mut fastrand::Rng, reach: Reach, plant: &dyn Fn(&str) -> Vec<u8>) -> Vec<String> {
    let [first, second] = twins(random, plant);
    let of_first = outputs(&first, &first, reach);
    let of_second = outputs(&second, &first, reach);
    assert_eq!(of_first.len(), of_second.len());

    let mut leaks = Vec::new();
    for ((name, one), (_, other)) in of_first.iter().zip(&of_second) {
        if one != other {
            leaks.push(format!("{name} has {}", around_difference(one, other)));
        }
    }
    leaks
}

fn around_difference(one: &str, other: &str) -> String {
    const CONTEXT: usize = 60;
    let pairs = one.chars().zip(other.chars());
    let common = pairs.take_while(|(a, b)| a == b).count();
    let from_context = one.chars().skip(common.saturating_sub(CONTEXT));
    from_context.take(2 * CONTEXT).collect()
}

#[test]
fn the_comparison_sees_a_secret_that_is_in_no_listed_position() {
    let in_body = |secret: &str| {
        let headers = [("Content-Encoding", "gzip")];
        crate::support::flow_with_response(&headers, &crate::support::gzip(secret))
    };
    let leaks = leaks(
        &mut fastrand::Rng::with_seed(1),
        Reach::Everything,
        &in_body,
    );
    for operation in ["inspect", "show", "export", "sanitize", "serve", "viewer"] {
        let is_seen = leaks.iter().any(|leak| leak.starts_with(operation));
        assert!(is_seen, "{operation} is not in {leaks:#?}");
    }
}
