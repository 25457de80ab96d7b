//! Shows indented JSON as a tree whose objects and arrays fold.
//!
//! It goes by the lines and their indents, and never parses the whole. So numbers keep their
//! spelling, and JSON that was cut short still shows.

use std::collections::BTreeSet;

use afterwire_base::json::string_length;
use yew::prelude::*;

use super::trace::trace_button;
use crate::display::{counted, long_text, short_text};

/// How many rows are drawn at first, and added by each "Show more".
const ROWS_PER_PAGE: usize = 400;

/// How many spaces the core indents each level by.
const INDENT_WIDTH: usize = 2;

#[derive(PartialEq, Properties)]
pub(super) struct JsonTreeProps {
    /// With one member or item a line.
    pub json: AttrValue,
    pub on_trace: Callback<String>,
}

/// One line of the JSON.
struct JsonLine<'a> {
    /// Counted from 0. A fold is remembered by it.
    number: usize,
    indent: usize,
    /// Without the indent.
    text: &'a str,
}

impl<'a> JsonLine<'a> {
    fn new(number: usize, line: &'a str) -> Self {
        let text = line.trim_start();
        Self {
            number,
            indent: line.len() - text.len(),
            text,
        }
    }

    /// The member's name, in its quotes, and what follows it: `"id": 7,` gives `"id"` and `7,`.
    ///
    /// The item of an array has no name.
    fn key_and_value(&self) -> (Option<&'a str>, &'a str) {
        if let Some(length) = string_length(self.text.as_bytes()) {
            let (key, rest) = self.text.split_at(length);
            if let Some(value) = rest.strip_prefix(": ") {
                return (Some(key), value);
            }
        }
        (None, self.text)
    }
}

/// A row for each line that is not inside a fold.
#[component]
pub(super) fn JsonTree(props: &JsonTreeProps) -> Html {
    let folded_lines = use_state(BTreeSet::new);
    let limit = use_state(|| ROWS_PER_PAGE);

    let numbered_lines = props.json.lines().enumerate();
    let mut lines = numbered_lines.map(|(number, line)| JsonLine::new(number, line));
    let mut rows = Vec::new();
    while rows.len() < *limit
        && let Some(line) = lines.next()
    {
        let is_folded = folded_lines.contains(&line.number);
        let fold_summary = is_folded.then(|| skip_folded(&line, &mut lines));
        rows.push(tree_row(
            &line,
            fold_summary,
            &folded_lines,
            &props.on_trace,
        ));
    }
    let has_more = lines.next().is_some();
    html! {
        <>
            <div class="tree">{rows}</div>
            if has_more {
                <button class="button more" onclick={move |_| limit.set(*limit + ROWS_PER_PAGE)}>
                    {"Show more"}
                </button>
            }
        </>
    }
}

/// Consumes the lines of the object or array that `opening` starts, up to its closing bracket.
///
/// Gives what stands in their place, as in `3 items],`.
fn skip_folded<'a>(opening: &JsonLine<'_>, lines: &mut impl Iterator<Item = JsonLine<'a>>) -> Html {
    let mut child_count = 0;
    let mut closing = None;
    for line in lines {
        if line.indent <= opening.indent {
            closing = Some(short_text(line.text));
            break;
        }
        let is_one_level_in = line.indent == opening.indent + INDENT_WIDTH;
        if is_one_level_in && !line.text.starts_with(['}', ']']) {
            child_count += 1;
        }
    }
    let (_key, bracket) = opening.key_and_value();
    let noun = if bracket == "[" { "item" } else { "member" };
    html! { <><span class="folded">{counted(child_count, noun)}</span>{closing}</> }
}

/// One line, with a button to fold it if it opens an object or an array.
///
/// `fold_summary` is what follows the opening bracket while the line is folded.
fn tree_row(
    line: &JsonLine<'_>,
    fold_summary: Option<Html>,
    folded_lines: &UseStateHandle<BTreeSet<usize>>,
    on_trace: &Callback<String>,
) -> Html {
    let number = line.number;
    let (key, value) = line.key_and_value();
    let is_expanded = fold_summary.is_none();
    let folded_lines = folded_lines.clone();
    let toggle_fold = move |_| {
        // The symmetric difference adds the line if it is absent, and else removes it.
        let this_line = BTreeSet::from([number]);
        folded_lines.set(&*folded_lines ^ &this_line);
    };
    html! {
        <div key={number} style={format!("--depth:{}", line.indent / INDENT_WIDTH)}>
            if matches!(value, "{" | "[") {
                <button
                    class="fold"
                    aria-label={short_text(key.unwrap_or("Value"))}
                    aria-expanded={is_expanded.to_string()}
                    onclick={toggle_fold}
                />
            }
            if let Some(key) = key { <span class="key">{short_text(key)}</span>{": "} }
            {coloured_value(value, on_trace)}
            {fold_summary}
        </div>
    }
}

/// What follows a line's key, in the colour of its type. A string or a number can be traced.
fn coloured_value(text: &str, on_trace: &Callback<String>) -> Html {
    let (value, comma) = match text.strip_suffix(',') {
        Some(value) => (value, ","),
        None => (text, ""),
    };
    let (class, value_to_trace) = match value.bytes().next() {
        // A string is traced without its quotes and escapes.
        Some(b'"') => ("string", serde_json::from_str(value).unwrap_or_default()),
        Some(b'-' | b'0'..=b'9') => ("number", value.to_owned()),
        // `true`, `false` or `null`.
        Some(b'a'..=b'z') => ("word", String::new()),
        _ => ("", String::new()),
    };
    html! {
        <>
            <span {class}>{long_text(value)}</span>
            {comma}
            {trace_button(&value_to_trace, on_trace)}
        </>
    }
}
