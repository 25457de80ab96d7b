//! Text that is put together from other values, such as `/books/{id}` or `No book has the id {id}.`
//!
//! Takes texts and the values that each may be made from. Gives a [`Pattern`] that makes such text from other values.

use core::cmp::Reverse;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::text::{Base64Variant, slug};
use crate::prelude::*;

/// The characters that are escaped in a part of a URL.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');
/// Longer texts are content, which nothing composes.
const LONGEST: usize = 2000;
/// How many pieces a search may try, since it backtracks.
const EFFORT: usize = 4000;

/// A recipe for a value. `S` names a source of values.
#[derive(Debug, Clone, PartialEq)]
pub struct Pattern<S> {
    pieces: Vec<Piece<S>>,
    encoding: Encoding,
}

#[derive(Debug, Clone, PartialEq)]
enum Piece<S> {
    Literal(String),
    Value(S, Style),
}

/// What is done with the finished text.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Encoding {
    None,
    Base64(Base64Variant),
    /// It is the JSON of an array or an object.
    Json,
}

/// How a value is spelled inside the text.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Style {
    Plain,
    Lower,
    Slug,
    Upper,
    UrlEncoded,
}

impl Style {
    const ALL: [Self; 5] = [
        Self::Plain,
        Self::Slug,
        Self::Lower,
        Self::Upper,
        Self::UrlEncoded,
    ];

    fn apply(self, value: &Json, encoding: Encoding) -> Option<String> {
        if value.is_null() {
            return None;
        }
        let text = value.to_text()?;
        let styled = match self {
            Self::Plain => text.into_owned(),
            Self::Lower => text.to_lowercase(),
            Self::Slug => slug(&text),
            Self::Upper => text.to_uppercase(),
            Self::UrlEncoded => utf8_percent_encode(&text, RESERVED).to_string(),
        };
        if encoding != Encoding::Json {
            return Some(styled);
        }
        // It stands inside a JSON string, so it is escaped, but has no quotes of its own.
        let quoted = Json::from(styled).serialize();
        Some(quoted[1..quoted.len() - 1].to_owned())
    }
}

impl<S: Clone> Pattern<S> {
    /// The pattern that gives each of `targets`. `value` gives a source's value for the target of an index.
    ///
    /// The earlier of two sources that fit is taken. A pattern has at least one source.
    pub fn learn(
        targets: &[&Json],
        sources: &[S],
        value: &dyn Fn(&S, usize) -> Option<Json>,
    ) -> Option<Self> {
        let plain: Option<Vec<&str>> = targets.iter().map(|target| target.as_str()).collect();
        let Some(plain) = plain else {
            if targets.iter().any(|target| target.is_scalar()) {
                return None;
            }
            let texts: Vec<String> = targets.iter().map(|target| target.serialize()).collect();
            return Self::search(&texts, Encoding::Json, sources, value);
        };
        if let Some(base64) = Base64Variant::detect(plain.iter().copied()) {
            let decoded: Vec<String> = plain
                .iter()
                .filter_map(|text| base64.decode(text))
                .collect();
            if let Some(pattern) = Self::search(&decoded, Encoding::Base64(base64), sources, value)
            {
                return Some(pattern);
            }
        }
        let texts: Vec<String> = plain.into_iter().map(str::to_owned).collect();
        Self::search(&texts, Encoding::None, sources, value)
    }

    fn search(
        texts: &[String],
        encoding: Encoding,
        sources: &[S],
        value: &dyn Fn(&S, usize) -> Option<Json>,
    ) -> Option<Self> {
        if texts.is_empty() || texts.iter().any(|text| text.len() > LONGEST) {
            return None;
        }
        let candidates = candidates(texts, encoding, sources, value);
        if candidates.is_empty() {
            return None;
        }
        let mut search = Search {
            texts,
            candidates: &candidates,
            effort: EFFORT,
        };
        let pieces = search.finish(vec![0; texts.len()])?;
        let has_value = pieces.iter().any(|piece| matches!(piece, Piece::Value(..)));
        has_value.then_some(Self { pieces, encoding })
    }

    /// `None` if a source has no value.
    pub fn fill(&self, value: &dyn Fn(&S) -> Option<Json>) -> Option<Json> {
        let mut text = String::new();
        for piece in &self.pieces {
            match piece {
                Piece::Literal(literal) => text.push_str(literal),
                Piece::Value(source, style) => {
                    text.push_str(&style.apply(&value(source)?, self.encoding)?)
                }
            }
        }
        match self.encoding {
            Encoding::None => Some(text.into()),
            Encoding::Base64(base64) => Some(base64.encode(&text).into()),
            Encoding::Json => Json::parse(&text),
        }
    }

    pub fn sources(&self) -> impl Iterator<Item = &S> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Value(source, _) => Some(source),
            Piece::Literal(_) => None,
        })
    }

    /// The same pattern with its literal text changed.
    pub fn map_literals(&self, change: &dyn Fn(&str) -> String) -> Self {
        let pieces = self.pieces.iter().map(|piece| match piece {
            Piece::Literal(literal) => Piece::Literal(change(literal)),
            Piece::Value(..) => piece.clone(),
        });
        Self {
            pieces: pieces.collect(),
            encoding: self.encoding,
        }
    }
}

/// A source in some style, whose value is somewhere in every text.
struct Candidate<S> {
    piece: Piece<S>,
    /// What it gives for each text.
    parts: Vec<String>,
}

/// The pieces that the texts may have, the longest first. Of those that give the same parts, only the first is kept.
fn candidates<S: Clone>(
    texts: &[String],
    encoding: Encoding,
    sources: &[S],
    value: &dyn Fn(&S, usize) -> Option<Json>,
) -> Vec<Candidate<S>> {
    let mut candidates: Vec<Candidate<S>> = Vec::new();
    // A link has the `slug` as it is, and not the `title` made into one.
    for style in Style::ALL {
        for source in sources {
            let part_in_text = |index: usize| {
                let part = style.apply(&value(source, index)?, encoding)?;
                texts[index].contains(&part).then_some(part)
            };
            let parts: Option<Vec<String>> = (0..texts.len()).map(part_in_text).collect();
            let Some(parts) = parts else {
                continue;
            };
            let is_new = candidates.iter().all(|known| known.parts != parts);
            if is_new && is_worth_trying(&parts, texts.len()) {
                let piece = Piece::Value(source.clone(), style);
                candidates.push(Candidate { piece, parts });
            }
        }
    }
    candidates
        .sort_by_key(|candidate| Reverse(candidate.parts.iter().map(String::len).sum::<usize>()));
    candidates
}

/// A short value that never varies is more likely a literal: the `1` of `v1`.
fn is_worth_trying(parts: &[String], example_count: usize) -> bool {
    match sole(parts) {
        Some(part) => part.len() > 2 || (example_count == 1 && !part.is_empty()),
        None => true,
    }
}

/// Walks through all texts at once.
struct Search<'s, S> {
    texts: &'s [String],
    candidates: &'s [Candidate<S>],
    /// How many more pieces may be tried.
    effort: usize,
}

impl<S: Clone> Search<'_, S> {
    /// The pieces that make what is left of each text after its offset.
    fn finish(&mut self, mut offsets: Vec<usize>) -> Option<Vec<Piece<S>>> {
        let mut literal = String::new();
        let mut rest = loop {
            if let Some(rest) = self.finish_with_value(&offsets) {
                break rest;
            }
            // No value starts here, so all texts must go on with the same character, or all must end.
            let texts = self.texts.iter().zip(&offsets);
            let next = sole(texts.map(|(text, &offset)| text[offset..].chars().next()))?;
            let Some(character) = next else {
                break Vec::new();
            };
            literal.push(character);
            for offset in &mut offsets {
                *offset += character.len_utf8();
            }
        };
        if !literal.is_empty() {
            rest.insert(0, Piece::Literal(literal));
        }
        Some(rest)
    }

    /// The same, if the first of the pieces can be a value.
    fn finish_with_value(&mut self, offsets: &[usize]) -> Option<Vec<Piece<S>>> {
        for Candidate { piece, parts } in self.candidates {
            let may_be_chance = sole(parts).is_some();
            let mut places = self.texts.iter().zip(offsets).zip(parts);
            let fits = places.all(|((text, &offset), part)| {
                text[offset..].starts_with(part)
                    && (!may_be_chance || stands_alone(text, offset, offset + part.len()))
            });
            if !fits {
                continue;
            }
            self.effort = self.effort.checked_sub(1)?;
            let after = offsets
                .iter()
                .zip(parts)
                .map(|(offset, part)| offset + part.len());
            if let Some(mut rest) = self.finish(after.collect()) {
                rest.insert(0, piece.clone());
                return Some(rest);
            }
        }
        None
    }
}

/// Whether a stretch of text is no part of a longer word or of a dotted number. The `1` of `127.0.0.1` is such a part.
fn stands_alone(text: &str, start: usize, end: usize) -> bool {
    let goes_on = |neighbours: &mut dyn Iterator<Item = char>| match neighbours.next() {
        Some('.') => neighbours.next().is_some_and(|next| next.is_ascii_digit()),
        neighbour => neighbour.is_some_and(char::is_alphanumeric),
    };
    let part = &text[start..end];
    let is_cut_before =
        part.starts_with(char::is_alphanumeric) && goes_on(&mut text[..start].chars().rev());
    let is_cut_after = part.ends_with(char::is_alphanumeric) && goes_on(&mut text[end..].chars());
    !is_cut_before && !is_cut_after
}
