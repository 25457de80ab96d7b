//! Reads the filter of an override or of the journal.
//!
//! Two habits from other tools are valid filters that match nothing. They are refused, since a test that asserts that
//! nothing was sent would pass with them.

use afterwire_analysis::filter::{Filter, Subject};
use afterwire_base::prelude::*;

const METHODS: &[&str] = &["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];

/// `argument` is what errors call it.
pub(super) fn parse(subject: Subject, argument: &str, text: &str) -> Result<Filter> {
    if let Some((first, rest)) = text.trim_start().split_once(' ')
        && METHODS.contains(&first)
        && (rest.starts_with('/') || rest.contains("://"))
    {
        let reason = format!("would look for the word {first} in the URL");
        let remedy = format!("Write it as in method:{first} route:/books/{{id}}.");
        return Err(Error::argument(argument, reason, remedy));
    }
    if text.split_whitespace().any(is_glob) {
        let remedy = "Write it as in route:/api/*, or put a literal * in quotes.";
        return Err(Error::argument(
            argument,
            "has a * where that is no wildcard",
            remedy,
        ));
    }
    Filter::parse_for(subject, argument, text)
}

/// Whether a term is like `**/api/**`, `/api/*` or `path:/api/*`. One between slashes is a regular expression.
fn is_glob(term: &str) -> bool {
    let value = ["path:", "url:"]
        .iter()
        .find_map(|key| term.strip_prefix(key));
    let value = value.unwrap_or(term);
    let is_path = value.starts_with("*/") || value.starts_with("**/") || value.starts_with('/');
    is_path && (value.starts_with('*') || value.ends_with("/*") || value.ends_with("/**"))
}
