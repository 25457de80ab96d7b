//! Text that is put together from other values, such as `/books/{id}` or `No book has the id {id}.`

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::text::{Base64Variant, slug};
use crate::prelude::*;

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
    coat: Coat,
}

#[derive(Debug, Clone, PartialEq)]
enum Piece<S> {
    Literal(String),
    Value(S, Style),
}

/// What is done with the finished text.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Coat {
    None,
    Base64(Base64Variant),
    /// It is the JSON of an array or an object.
    Parsed,
}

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

    fn apply(self, value: &Json, coat: Coat) -> Option<String> {
        let text = value.to_text().filter(|_| !value.is_null())?;
        let styled = match self {
            Self::Plain => text.into_owned(),
            Self::Lower => text.to_lowercase(),
            Self::Slug => slug(&text),
            Self::Upper => text.to_uppercase(),
            Self::UrlEncoded => utf8_percent_encode(&text, RESERVED).to_string(),
        };
        if coat != Coat::Parsed {
            return Some(styled);
        }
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
            let are_containers = targets.iter().all(|target| !target.is_scalar());
            let texts = Vec::from_iter(targets.iter().map(|target| target.serialize()));
            return are_containers.then(|| Self::search(&texts, Coat::Parsed, sources, value))?;
        };
        let base64 = Base64Variant::of(plain.iter().copied()).and_then(|base64| {
            let texts = Vec::from_iter(plain.iter().filter_map(|text| base64.decode(text)));
            Self::search(&texts, Coat::Base64(base64), sources, value)
        });
        base64.or_else(|| {
            Self::search(
                &Vec::from_iter(plain.into_iter().map(str::to_owned)),
                Coat::None,
                sources,
                value,
            )
        })
    }

    fn search(
        texts: &[String],
        coat: Coat,
        sources: &[S],
        value: &dyn Fn(&S, usize) -> Option<Json>,
    ) -> Option<Self> {
        if texts.is_empty() || texts.iter().any(|text| text.len() > LONGEST) {
            return None;
        }
        let mut options: Vec<(Piece<S>, Vec<String>)> = Vec::new();
        for source in sources {
            for style in Style::ALL {
                let spell = |index: usize| {
                    style
                        .apply(&value(source, index)?, coat)
                        .filter(|part| texts[index].contains(part))
                };
                let Some(parts) = (0..texts.len()).map(spell).collect::<Option<Vec<String>>>()
                else {
                    continue;
                };
                let is_new = options.iter().all(|(_, known)| *known != parts);
                if is_new && is_worth_trying(&parts, texts.len()) {
                    options.push((Piece::Value(source.clone(), style), parts));
                }
            }
        }
        if options.is_empty() {
            return None;
        }
        options.sort_by_key(|(_, parts)| {
            core::cmp::Reverse(parts.iter().map(String::len).sum::<usize>())
        });
        let mut search = Search {
            texts,
            options: &options,
            effort: EFFORT,
        };
        let pieces = search.finish(vec![0; texts.len()])?;
        pieces
            .iter()
            .any(|piece| matches!(piece, Piece::Value(..)))
            .then_some(Self { pieces, coat })
    }

    /// `None` if a source has no value.
    pub fn fill(&self, value: &dyn Fn(&S) -> Option<Json>) -> Option<Json> {
        let mut text = String::new();
        for piece in &self.pieces {
            match piece {
                Piece::Literal(literal) => text.push_str(literal),
                Piece::Value(source, style) => {
                    text.push_str(&style.apply(&value(source)?, self.coat)?)
                }
            }
        }
        match self.coat {
            Coat::None => Some(text.into()),
            Coat::Base64(base64) => Some(base64.encode(&text).into()),
            Coat::Parsed => Json::parse(&text),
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
            coat: self.coat,
        }
    }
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
    options: &'s [(Piece<S>, Vec<String>)],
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
            let next = self
                .texts
                .iter()
                .zip(&offsets)
                .map(|(text, &offset)| text[offset..].chars().next());
            let Some(character) = sole(next)? else {
                break Vec::new();
            };
            literal.push(character);
            offsets
                .iter_mut()
                .for_each(|offset| *offset += character.len_utf8());
        };
        if !literal.is_empty() {
            rest.insert(0, Piece::Literal(literal));
        }
        Some(rest)
    }

    fn finish_with_value(&mut self, offsets: &[usize]) -> Option<Vec<Piece<S>>> {
        for (piece, parts) in self.options {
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

/// Whether a stretch of text is no part of a longer word or of a dotted number, as the `1` of `127.0.0.1` is.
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
