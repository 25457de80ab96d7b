//! Shows indented JSON as a tree that folds and can be searched.

mod lines;

use std::collections::BTreeSet;

use yew::prelude::*;

use self::lines::{JsonLine, json_lines, search};
use super::trace::Tracer;
use crate::display::{counted, long_text, short_text};
use crate::dom::input_value;
use crate::widgets::use_paging;

/// How many rows are drawn at first, and added by each "Show more".
const ROWS_PER_PAGE: usize = 400;

/// The numbers of the lines whose objects and arrays are folded.
type Folds = UseStateHandle<BTreeSet<usize>>;

#[derive(PartialEq, Properties)]
pub(super) struct JsonTreeProps {
    /// With one member or item a line.
    pub json: AttrValue,
    pub tracer: Tracer,
}

/// A row for each line that is not inside a fold. A search leaves only its matches, and the way to each.
#[component]
pub(super) fn JsonTree(props: &JsonTreeProps) -> Html {
    let folds = use_state(BTreeSet::new);
    let wanted = use_state(String::new);
    let (limit, more_button) = use_paging(ROWS_PER_PAGE);
    let matches = use_memo((props.json.clone(), (*wanted).clone()), |(json, wanted)| {
        (!wanted.is_empty()).then(|| search(json, wanted))
    });
    let matches = matches.as_ref().as_ref();

    let painter = RowPainter {
        folds: &folds,
        wanted: &wanted,
        tracer: &props.tracer,
    };
    let is_relevant =
        |line: &JsonLine<'_>| matches.is_none_or(|matches| matches.is_relevant[line.number]);
    let mut lines = json_lines(&props.json).filter(is_relevant);
    let mut rows = Vec::new();
    while rows.len() < limit
        && let Some(line) = lines.next()
    {
        let is_folded = folds.contains(&line.number);
        let fold_summary = is_folded.then(|| skip_folded(&line, &mut lines));
        rows.push(painter.row(&line, fold_summary));
    }
    let has_more = lines.next().is_some();

    let set_wanted = wanted.setter();
    let set_folds = folds.setter();
    let oninput = move |event: InputEvent| {
        set_wanted.set(input_value(&event));
        // A match inside a fold would not be seen.
        set_folds.set(BTreeSet::new());
    };
    let found = matches.map(|matches| format!("{} found", counted(matches.count as u64, "line")));
    html! {
        <>
            <div class="row tree-tools">
                <input
                    class="grow"
                    aria-label="Search the JSON"
                    placeholder="Search names and values"
                    spellcheck="false"
                    value={(*wanted).clone()}
                    {oninput}
                />
                <span class="dim" role="status">{found}</span>
                {fold_all_button(&props.json, &folds)}
            </div>
            <div class="tree">{rows}</div>
            if has_more { {more_button} }
        </>
    }
}

/// Folds all but the outermost level or, if anything is folded, unfolds all.
fn fold_all_button(json: &AttrValue, folds: &Folds) -> Html {
    let is_folding = folds.is_empty();
    let json = json.clone();
    let set_folds = folds.setter();
    let onclick = move |_| {
        let folded = json_lines(&json).filter(|line| is_folding && line.depth > 0 && line.opens());
        set_folds.set(folded.map(|line| line.number).collect());
    };
    let label = if is_folding { "Fold all" } else { "Unfold all" };
    html! { <button class="button quiet" {onclick}>{label}</button> }
}

/// Consumes the lines of the object or array that `opening` starts, up to its closing bracket.
///
/// Gives what stands in their place, as in `3 items],`.
fn skip_folded<'a>(opening: &JsonLine<'_>, lines: &mut impl Iterator<Item = JsonLine<'a>>) -> Html {
    let mut child_count = 0;
    let mut closing = None;
    for line in lines {
        if line.depth <= opening.depth {
            closing = Some(short_text(line.text));
            break;
        }
        if line.depth == opening.depth + 1 && !line.closes() {
            child_count += 1;
        }
    }
    let (_key, bracket) = opening.key_and_value();
    let noun = if bracket == "[" { "item" } else { "member" };
    html! { <><span class="folded">{counted(child_count, noun)}</span>{closing}</> }
}

/// What all rows are drawn by.
struct RowPainter<'a> {
    folds: &'a Folds,
    /// What is searched for, which may be empty.
    wanted: &'a str,
    tracer: &'a Tracer,
}

impl RowPainter<'_> {
    /// One line, with a button to fold it if it opens an object or an array.
    ///
    /// `fold_summary` is what follows the opening bracket while the line is folded.
    fn row(&self, line: &JsonLine<'_>, fold_summary: Option<Html>) -> Html {
        let number = line.number;
        let (key, value) = line.key_and_value();
        let is_expanded = fold_summary.is_none();
        let folds = self.folds.clone();
        let toggle_fold = move |_| {
            // The symmetric difference adds the line if it is absent, and else removes it.
            let this_line = BTreeSet::from([number]);
            folds.set(&*folds ^ &this_line);
        };
        html! {
            <div key={number} style={format!("--depth:{}", line.depth)}>
                if line.opens() {
                    <button
                        class="fold"
                        aria-label={short_text(key.unwrap_or("Value"))}
                        aria-expanded={is_expanded.to_string()}
                        onclick={toggle_fold}
                    />
                }
                if let Some(key) = key { <span class="key">{self.highlighted(key)}</span>{": "} }
                {self.coloured_value(value)}
                {fold_summary}
            </div>
        }
    }

    /// What follows a line's key, in the colour of its type. A string or a number can be traced.
    fn coloured_value(&self, text: &str) -> Html {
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
                <span {class}>{self.highlighted(value)}</span>
                {comma}
                {self.tracer.button(&value_to_trace)}
            </>
        }
    }

    /// `text`, with the first place that has what is searched for marked.
    fn highlighted(&self, text: &str) -> Html {
        if self.wanted.is_empty() {
            return long_text(text).into();
        }
        // Unlike `to_lowercase`, this keeps every offset.
        let Some(start) = text
            .to_ascii_lowercase()
            .find(&self.wanted.to_ascii_lowercase())
        else {
            return long_text(text).into();
        };
        let (before, rest) = text.split_at(start);
        let (found, after) = rest.split_at(self.wanted.len());
        html! { <>{long_text(before)}<mark>{long_text(found)}</mark>{long_text(after)}</> }
    }
}
