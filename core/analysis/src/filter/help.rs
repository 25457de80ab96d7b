//! The filter's syntax, as the help of a command shows it. Its keys come from their table.

use afterwire_base::prelude::*;

use super::keys;

const SYNTAX: &str = "\
Filters:
  A space means and, a - before a term negates it, and `or` and parentheses combine. Case never
  counts. A bare word or a /regex/ is looked for in the URL. Commas give choices, and numbers take
  <, <=, >, >= and ranges such as 7..9. Quote the whole filter for your shell.";

const EXAMPLES: &[&str] = &[
    "is:failed -domain:*.analytics.example",
    "method:POST,PUT (status:5xx or time:>2s)",
    "page:page_2 initiator:app.js body:\"not found\"",
];

/// How to write a filter: its syntax, each key with an example and a meaning, and whole examples.
pub fn help() -> String {
    let terms = || keys::documented().map(|(name, example, _)| format!("{name}:{example}"));
    let width = terms().map(|term| term.len()).max().unwrap_or(0);

    let mut lines = vec![SYNTAX.to_owned(), String::new()];
    for (term, (.., meaning)) in terms().zip(keys::documented()) {
        lines.push(format!("  {term:width$}  {meaning}"));
    }
    lines.push("\nExamples of filters:".to_owned());
    lines.extend(EXAMPLES.iter().map(|example| format!("  '{example}'")));
    lines.join("\n")
}
