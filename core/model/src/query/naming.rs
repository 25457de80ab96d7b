//! Takes the name of a parameter, and gives the field and the operator that its words mean.
//!
//! In `filter[created_at][gte]`, `created at` is the field, `gte` is the operator and `filter` is noise.

use core::cmp::Reverse;
use core::ops::Range;

use afterwire_api::words::singular;

use super::candidates::Suggester;
use super::operators::{self, Hint};
use super::terms::{self, Parameter};
use crate::field::Field;
use crate::names::Words;
use crate::prelude::*;

/// Words that are in the names of filters, and are neither a field nor an operator.
const NOISE: Words = Words(&[
    "filter",
    "filters",
    "where",
    "query",
    "q",
    "by",
    "condition",
    "conditions",
    "selector",
    "criteria",
    "expression",
    "input",
    "attribute",
    "attributes",
    "some",
    "is",
    "node",
    "path",
    "body",
    "field",
    "args",
    "params",
    "data",
    "0",
    "1",
    "2",
]);
/// Words that may stand between the steps of a field, as in `tags.some.name`.
const CONNECTIVES: Words = Words(&["some", "is", "node"]);
/// A field is looked for in this many words of a name, since every run of them is tried.
const MOST_WORDS: usize = 12;

/// The field that some words of a name mean, and what the others say.
pub struct Naming<'n> {
    /// The fields that the words may mean, the likeliest first.
    pub fields: Vec<&'n Field>,
    pub hint: Option<Hint>,
    /// The words that are not the field's.
    pub rest: Vec<String>,
    /// Whether some word is neither the field, an operator nor noise.
    pub has_strange_word: bool,
}

impl<'m> Suggester<'m> {
    /// Finds the run of a name's words that names a field.
    ///
    /// Of several, it prefers one that leaves no strange word, then the longest, then the field with the fewest hops.
    pub fn naming(&self, parameter: &Parameter) -> Naming<'m> {
        let words = terms::words(parameter);
        let stems: Vec<String> = words.iter().map(|word| singular(word)).collect();
        let searched = words.len().min(MOST_WORDS);
        let mut best: Option<(_, Naming<'m>)> = None;
        for start in 0..searched {
            for end in start + 1..=searched {
                let fields = self.fields_named(&stems[start..end]);
                if fields.is_empty() {
                    continue;
                }
                let rest = [&words[..start], &words[end..]].concat();
                let (hint, has_strange_word) = read_operator(&rest);
                let weight = (!has_strange_word, end - start, Reverse(fields[0].0.len()));
                if best.as_ref().is_none_or(|(most, _)| weight > *most) {
                    let naming = Naming {
                        fields,
                        hint,
                        rest,
                        has_strange_word,
                    };
                    best = Some((weight, naming));
                }
            }
        }
        if let Some((_, naming)) = best {
            return naming;
        }
        let (hint, _) = read_operator(&words);
        Naming {
            fields: Vec::new(),
            hint,
            rest: words,
            has_strange_word: true,
        }
    }

    /// The shown fields that some stems name, with or without their connectives.
    fn fields_named(&self, stems: &[String]) -> Vec<&'m Field> {
        let has_symbol = stems
            .iter()
            .any(|stem| !stem.starts_with(char::is_alphanumeric));
        if has_symbol {
            return Vec::new();
        }
        let mut without_connectives = stems.to_vec();
        without_connectives.retain(|stem| !CONNECTIVES.has(stem));
        let catalog = &self.kind.catalog;
        let fields = catalog
            .named(stems)
            .chain(catalog.named(&without_connectives));
        distinct(fields.filter(|field| !field.is_unshown()))
    }
}

/// The operator among some words, and whether one of them is neither an operator nor noise.
fn read_operator(words: &[String]) -> (Option<Hint>, bool) {
    let mut words: Vec<&str> = words.iter().map(String::as_str).collect();
    words.retain(|word| !NOISE.has(word));
    let Some((run, hint)) = find_operator(&words) else {
        return (None, !words.is_empty());
    };
    let mut others = words[..run.start].iter().chain(&words[run.end..]);
    let has_strange_word = others.any(|word| operators::hint(&[word]).is_none());
    (Some(hint), has_strange_word)
}

/// The run of words that spells an operator: all of them if they do, or else the last run that does.
fn find_operator(words: &[&str]) -> Option<(Range<usize>, Hint)> {
    if let Some(hint) = operators::hint(words) {
        return Some((0..words.len(), hint));
    }
    // Of `range.gte` and `match.value` the last word says most.
    for start in (0..words.len()).rev() {
        for end in start + 1..=words.len() {
            if let Some(hint) = operators::hint(&words[start..end]) {
                return Some((start..end, hint));
            }
        }
    }
    None
}
