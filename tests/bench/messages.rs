//! A HAR that is nearly all one WebSocket: the time and the memory of the everyday commands.

use crate::inputs::{self, Payload};
use crate::measure::{DEFAULT_MEMORY_MIB, afterwire, report_peak_memory};

const MESSAGE_COUNT: usize = 400_000;

/// Measures this group, and prints its rows.
pub fn run() {
    let commands: [&[&str]; 4] = [
        &["list"],
        &["stats"],
        &["show", "0"],
        &["list", "body:no-such-text"],
    ];
    for (size, payload) in [("short", Payload::Counter), ("150-byte", Payload::Trade)] {
        let input = inputs::har_with_messages(MESSAGE_COUNT, payload);
        for words in commands {
            let label = format!("{}, {MESSAGE_COUNT} {size} messages", words.join(" "));
            report_peak_memory(&label, afterwire(words, &input), DEFAULT_MEMORY_MIB);
        }
    }
}
