//! Indented JSON that folds. It goes by the lines alone, so numbers keep their spelling and cut text still shows.

use std::collections::BTreeSet;

use yew::prelude::*;

use super::tracer;
use crate::widgets::{counted, long_text, text};

const LINES_AT_A_TIME: usize = 400;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub json: AttrValue,
    pub trace: Callback<String>,
}

#[component]
pub fn Tree(Props { json, trace }: &Props) -> Html {
    let (folded, limit) = (use_state(BTreeSet::new), use_state(|| LINES_AT_A_TIME));
    let mut lines = json
        .lines()
        .map(|line| (line.len() - line.trim_start().len(), line.trim_start()))
        .enumerate();
    let mut rows = Vec::new();
    while rows.len() < *limit
        && let Some((at, (indent, line))) = lines.next()
    {
        let (is_folded, (key, value)) = (folded.contains(&at), split(line));
        let rest = is_folded.then(|| {
            let mut members = 0;
            let end = lines.find(|&(_, (own, line))| {
                members += u64::from(own == indent + 2 && !line.starts_with(['}', ']']));
                own <= indent
            });
            let noun = if value == "[" { "item" } else { "member" };
            html! { <><span class="folded">{counted(members, noun)}</span>{end.map(|(_, (_, line))| text(line))}</> }
        });
        let folded = folded.clone();
        let onclick = move |_| folded.set(&*folded ^ &BTreeSet::from([at]));
        rows.push(html! {
            <div key={at} style={format!("--depth:{}", indent / 2)}>
                if matches!(value, "{" | "[") {
                    <button class="fold" aria-label={text(key.unwrap_or("Value"))} aria-expanded={(!is_folded).to_string()} {onclick} />
                }
                if let Some(key) = key { <span class="key">{text(key)}</span>{": "} }
                {scalar(value, trace)}
                {rest}
            </div>
        });
    }
    html! {
        <>
            <div class="tree">{rows}</div>
            if lines.next().is_some() {
                <button class="button more" onclick={move |_| limit.set(*limit + LINES_AT_A_TIME)}>{"Show more"}</button>
            }
        </>
    }
}

/// A member's name, in its quotes, and what follows it.
fn split(line: &str) -> (Option<&str>, &str) {
    let member =
        afterwire_base::json::string_length(line.as_bytes()).map(|length| line.split_at(length));
    member
        .and_then(|(key, rest)| Some((Some(key), rest.strip_prefix(": ")?)))
        .unwrap_or((None, line))
}

fn scalar(value: &str, trace: &Callback<String>) -> Html {
    let (value, comma) = value
        .strip_suffix(',')
        .map_or((value, ""), |value| (value, ","));
    let (class, meant) = match value.bytes().next() {
        Some(b'"') => ("string", serde_json::from_str(value).unwrap_or_default()),
        Some(b'-' | b'0'..=b'9') => ("number", value.to_owned()),
        Some(b'a'..=b'z') => ("word", String::new()),
        _ => ("", String::new()),
    };
    html! { <><span {class}>{long_text(value)}</span>{comma}{tracer(&meant, trace)}</> }
}
