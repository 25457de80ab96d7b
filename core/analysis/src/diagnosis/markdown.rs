//! Writes a diagnosis as a report for a ticket.
//!
//! Invariant: captured text stays text. It makes no link, image, mention or HTML where it is pasted.

use afterwire_base::prelude::*;
use afterwire_base::wording::{line, name};

use super::finding::{Diagnosis, Finding};

impl Diagnosis {
    /// The report in Markdown.
    pub fn to_markdown(&self) -> String {
        let mut paragraphs = vec!["# Diagnosis".to_owned(), self.summary()];
        for (index, finding) in self.findings.iter().enumerate() {
            paragraphs.extend(section(index + 1, finding));
        }
        paragraphs.join("\n\n") + "\n"
    }
}

/// The paragraphs of one finding.
fn section(number: usize, finding: &Finding) -> Vec<String> {
    let mut tags = vec![name(&finding.severity)];
    if finding.likely {
        tags.push("likely".to_owned());
    }
    if let Some(plugin) = &finding.plugin {
        tags.push(format!("from the plugin {}", escape(plugin)));
    }
    let heading = format!(
        "## {number}. {} ({})",
        escape(&finding.rule),
        tags.join(", ")
    );

    let mut paragraphs = vec![heading, escape(&finding.message)];
    if !finding.consequences.is_empty() {
        let consequences = finding.consequences.iter();
        let items = consequences.map(|consequence| format!("- {}", escape(&consequence.message)));
        paragraphs.push("**As a result:**".to_owned());
        paragraphs.push(Vec::from_iter(items).join("\n"));
    }
    if !finding.remedy.is_empty() {
        paragraphs.push(format!("**What to do:** {}", escape(&finding.remedy)));
    }
    paragraphs.extend(
        finding
            .citation()
            .map(|records| format!("**Shown by** {records}")),
    );
    paragraphs
}

/// `text` on one line, with nothing in it that Markdown or a tracker acts on.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for (index, word) in line(text).trim().split(' ').enumerate() {
        if index > 0 {
            escaped.push(' ');
        }
        // A backslash does not keep a tracker from linking these, but a code span does.
        let is_linkable = ["://", "www.", "@", "#"]
            .iter()
            .any(|mark| word.contains(mark));
        let inner = word.trim_start_matches(['(', '“']);
        let core = inner.trim_end_matches(['.', ',', ':', ')', '”']);
        if is_linkable && !core.is_empty() {
            let opening = &word[..word.len() - inner.len()];
            let closing = &inner[core.len()..];
            escaped.extend([opening, "`", &core.replace('`', "'"), "`", closing]);
            continue;
        }
        for character in word.chars() {
            let starts_list = escaped.is_empty() && "-+=".contains(character);
            if starts_list || "\\`*_[]<>|~&$!".contains(character) {
                escaped.push('\\');
            }
            escaped.push(character);
        }
    }
    escaped
}
