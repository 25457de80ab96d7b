//! Prints what clap has to say instead of a command: help, the version, or a usage error.
//!
//! Invariant: a usage error never repeats a value that the line declares sensitive.

use std::process::ExitCode;

use afterwire_base::error::{Code, Error};
use afterwire_base::wording;
use afterwire_capture::redaction::Declared;

use crate::render;

const WRONG_USAGE: u8 = 2;

pub fn report(usage: &clap::Error) -> ExitCode {
    let is_help_or_version = !usage.use_stderr();
    if is_help_or_version {
        let _ = usage.print();
        return ExitCode::SUCCESS;
    }

    // The line could not be parsed, so these options are looked for word by word.
    let words: Vec<_> = std::env::args_os()
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    let json = words.iter().any(|word| word == "--json");
    let sensitive_values = sensitive_values(&words);
    let declared = Declared(&sensitive_values);

    let text = usage.render().to_string();
    // clap quotes a wrong word as it is, and that may have been pasted from a capture.
    let has_controls = wording::block(&text) != text;
    if json || has_controls || declared.is_in(&text) {
        let first_paragraph = text.split("\n\n").next().unwrap_or_default();
        let reason = first_paragraph.trim_start_matches("error: ");
        let error = Error::new(Code::InvalidRequest, reason, "See `afterwire --help`.")
            .issue("arguments", reason);
        render::print_error(declared.error(error).into(), json);
    } else {
        let _ = usage.print();
    }
    ExitCode::from(WRONG_USAGE)
}

/// The TEXT of each `--sensitive-value TEXT` and `--sensitive-value=TEXT`.
fn sensitive_values(words: &[String]) -> Vec<String> {
    let mut values = Vec::new();
    for (index, word) in words.iter().enumerate() {
        if word == "--sensitive-value" {
            values.extend(words.get(index + 1).cloned());
        } else if let Some(value) = word.strip_prefix("--sensitive-value=") {
            values.push(value.to_owned());
        }
    }
    values
}
