//! Words two values that differ: short, around the place where they do, and without secrets.

use core::cell::OnceCell;

use afterwire_base::json;
use afterwire_base::prelude::*;
use afterwire_base::tree::{MARKER, Value};
use afterwire_base::wording::counted;

use super::Both;
use crate::secrets::{self, Survey, is_secret_name};

/// How many bytes of a text are shown, and how many of those come before the first that differs.
const SHOWN_BYTES: usize = 120;
const LEAD_BYTES: usize = 30;

/// A shorter `code` is an error's or a country's.
const SHORTEST_CODE: usize = 16;

/// How many bytes on each side of that place are searched for secrets.
const SEARCHED_BYTES: usize = 4096;

/// Finds the secrets in what is shown, by their names and shapes. Two equal runs never need that.
#[derive(Default)]
pub(super) struct Presenter(OnceCell<Survey>);

impl Presenter {
    fn scrub(&self, text: &str) -> String {
        let survey = self.0.get_or_init(|| {
            let survey = Survey::new(&secrets::Options::default(), &[]);
            survey.end_first_pass();
            survey
        });
        survey.scrub_own_text(text)
    }

    /// Two values at a place, which is a name or a pointer. A scalar is JSON, an array is `3 items`, and an object is `an object`.
    pub fn values(&self, at: &str, values: Both<Option<Value<'_>>>) -> Both<Option<String>> {
        let texts = values.map(|value| {
            value
                .filter(|value| matches!(value, Value::Text(_)))
                .and_then(Value::text)
        });
        let excerpts = self.excerpts(
            texts
                .each_ref()
                .map(|text| text.as_deref().unwrap_or_default()),
        );
        // OAuth's `code` is a parameter or a form's field, and long.
        let is_code = at.trim_start_matches('/') == "code"
            && texts
                .iter()
                .flatten()
                .any(|text| text.len() >= SHORTEST_CODE);
        let mut names = at
            .split('/')
            .rev()
            .filter(|name| name.parse::<usize>().is_err() && *name != "value");
        let is_secret = is_code
            || names.next().is_some_and(|name| {
                is_secret_name(name) || is_secret_name(name.trim_end_matches('s'))
            });
        [0, 1].map(|run| {
            Some(match (values[run]?, &texts[run]) {
                (_, Some(text)) if is_secret && could_be_secret(text) => "(a secret)".to_owned(),
                (_, Some(_)) => json::serialize(&excerpts[run]),
                (Value::Number(_), _) if is_secret_name(at.rsplit('/').next()?) => {
                    "(a secret)".to_owned()
                }
                (Value::Number(number), _) => number.literal.to_owned(),
                (Value::Array(items), _) => counted(items.len() as u64, "item"),
                (Value::Object(_), _) => "an object".to_owned(),
                (other, _) => json::to_string(other),
            })
        })
    }

    /// The name of a place. The name of a member may be a token.
    pub fn place(&self, at: &str) -> String {
        self.scrub(at)
    }

    /// Each text around the first place where they differ, with `…` for what is left out.
    pub fn excerpts(&self, texts: Both<&str>) -> Both<String> {
        let offset = common_length(texts.map(str::as_bytes));
        let scrubbed = texts.map(|text| {
            let (window, _) = window(
                text,
                offset.saturating_sub(SEARCHED_BYTES),
                2 * SEARCHED_BYTES,
            );
            self.scrub(window)
        });
        let offset = common_length(scrubbed.each_ref().map(|text| text.as_bytes()));
        let are_short = scrubbed.iter().all(|text| text.len() <= SHOWN_BYTES);
        let start = if are_short {
            0
        } else {
            offset.saturating_sub(LEAD_BYTES)
        };
        scrubbed.each_ref().map(|text| {
            let (shown, has_more) = window(text, start, SHOWN_BYTES);
            let ellipsis = |is_cut| if is_cut { "…" } else { "" };
            format!("{}{shown}{}", ellipsis(start > 0), ellipsis(has_more))
        })
    }
}

/// What a program sends for want of a secret is worth seeing, and so is a marker.
fn could_be_secret(text: &str) -> bool {
    !["", "undefined", "null"].contains(&text) && !text.contains(MARKER)
}

/// About `length` bytes of `text` from `start` on, and whether more follow.
fn window(text: &str, start: usize, length: usize) -> (&str, bool) {
    let end = text.floor_char_boundary(start + length);
    (
        &text[text.floor_char_boundary(start)..end],
        end < text.len(),
    )
}

/// How many bytes at the start are the same.
pub(super) fn common_length([first, second]: Both<&[u8]>) -> usize {
    first
        .iter()
        .zip(second)
        .take_while(|(first, second)| first == second)
        .count()
}
