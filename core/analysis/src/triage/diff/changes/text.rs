//! Compares two texts that are no JSON: markup element by element, and any other line by line.

use afterwire_base::prelude::*;

use super::{Differ, Part};
use crate::triage::diff::Both;

/// How many pieces ahead the two texts are searched for a place at which they agree again.
const LOOKAHEAD: usize = 50;

/// How many of the innermost elements a place names.
const NAMED_ELEMENTS: usize = 4;

/// Elements of HTML that have no closing tag.
const VOID_ELEMENTS: &[&str] = &[
    "area", "base", "br", "col", "hr", "img", "input", "link", "meta", "source", "wbr",
];

/// A way through one text, piece by piece.
#[derive(Clone)]
struct Cursor<'t> {
    rest: &'t str,
    is_markup: bool,
    /// Whether it is a multipart form that could not be read, in which a password is a line like any other.
    is_form: bool,
}

impl<'t> Iterator for Cursor<'t> {
    type Item = &'t str;

    /// A line with its break, or a tag with the text after it.
    fn next(&mut self) -> Option<&'t str> {
        let bytes = self.rest.as_bytes();
        let end = if self.is_markup {
            memchr::memchr(b'<', bytes.get(1..)?).map(|offset| offset + 1)
        } else {
            bytes.first()?;
            memchr::memchr(b'\n', bytes).map(|offset| offset + 1)
        };
        let (piece, rest) = self.rest.split_at(end.unwrap_or(bytes.len()));
        self.rest = rest;
        Some(piece)
    }
}

/// Where a cursor is in the first text.
#[derive(Default)]
struct Position<'t> {
    line: usize,
    open_elements: Vec<&'t str>,
}

impl<'t> Position<'t> {
    fn enter(&mut self, piece: &'t str) {
        self.line += 1;
        let Some((tag, _)) = piece
            .strip_prefix('<')
            .and_then(|rest| rest.split_once('>'))
        else {
            return;
        };
        let name = element_name(piece);
        if let Some(depth) = tag
            .starts_with('/')
            .then(|| self.open_elements.iter().rposition(|&open| open == name))
        {
            self.open_elements.truncate(depth.unwrap_or(usize::MAX));
        } else if is_opening(piece)
            && !tag.ends_with('/')
            && !VOID_ELEMENTS.contains(&name)
            && self.open_elements.len() < 256
        {
            self.open_elements.push(name);
        }
    }

    /// The place of the next `piece`, as in `/Pay/Currency` or `line 3`.
    fn name(&self, piece: &str, is_markup: bool) -> String {
        if !is_markup {
            return format!("line {}", self.line + 1);
        }
        let mut names = self.open_elements.clone();
        names.extend(is_opening(piece).then(|| element_name(piece)));
        let outer_count = names.len().saturating_sub(NAMED_ELEMENTS);
        let outer = if outer_count > 0 { "…" } else { "" };
        format!("{outer}/{}", names[outer_count..].join("/"))
    }
}

impl Differ<'_> {
    /// `prefix` goes before the name of each place.
    pub(super) fn compare_texts(&mut self, part: Part, prefix: &str, texts: Both<&str>) {
        let is_markup = texts.iter().all(|text| text.trim_start().starts_with('<'));
        let is_form = texts
            .iter()
            .any(|text| text.starts_with("--") && text.contains("form-data"));
        let mut cursors = texts.map(|rest| Cursor {
            rest,
            is_markup,
            is_form,
        });
        let mut position = Position::default();
        loop {
            let pieces = cursors.clone().map(|mut cursor| cursor.next());
            if pieces == [None, None] {
                return;
            }
            let mut steps = [1, 1];
            if pieces[0] != pieces[1] {
                let piece = pieces[0].or(pieces[1]).unwrap_or_default();
                let at = format!("{prefix} {}", position.name(piece, is_markup));
                steps = self.compare_pieces(part, at.trim_start(), pieces, &cursors);
            }
            cursors[0]
                .by_ref()
                .take(steps[0])
                .for_each(|piece| position.enter(piece));
            cursors[1].by_ref().take(steps[1]).for_each(drop);
        }
    }

    /// Notes how two pieces differ, and gives how many pieces of each text that accounts for.
    fn compare_pieces(
        &mut self,
        part: Part,
        at: &str,
        pieces: Both<Option<&str>>,
        cursors: &Both<Cursor<'_>>,
    ) -> Both<usize> {
        let name = pieces[0]
            .filter(|piece| is_opening(piece))
            .map_or("", element_name);
        if !name.is_empty() && self.is_ignored(name) {
            return [1, 1];
        }
        let reason = match pieces {
            [Some(first), Some(second)] => {
                self.reason_to_set_aside(part, at, name, [first, second])
            }
            _ => None,
        };
        let steps = if reason.is_some() {
            [1, 1]
        } else {
            steps_to_agreement(pieces, cursors)
        };
        let presenter = self.rules.presenter;
        self.add(part, at, reason, &|| {
            if cursors[0].is_form {
                return pieces.map(|piece| piece.map(|_| "(a line of a form)".to_owned()));
            }
            // A piece is shown with the next, which has the closing tag by which a secret is known.
            let stretches = [0, 1].map(|run| {
                let count = steps[run]
                    + usize::from(steps == [1, 1] && cursors[run].is_markup && !name.is_empty());
                let length = cursors[run].clone().take(count).map(str::len).sum();
                &cursors[run].rest[..length]
            });
            let lines = stretches.map(|stretch| stretch.strip_suffix('\n').unwrap_or(stretch));
            let excerpts = presenter.excerpts(if lines[0] == lines[1] {
                stretches
            } else {
                lines
            });
            [0, 1]
                .map(|run| (steps[run] > 0 && pieces[run].is_some()).then(|| excerpts[run].clone()))
        });
        steps
    }
}

/// How many pieces one text has more than the other here, or `[1, 1]` if a piece has only changed.
fn steps_to_agreement(pieces: Both<Option<&str>>, cursors: &Both<Cursor<'_>>) -> Both<usize> {
    let [Some(first), Some(second)] = pieces else {
        return cursors.clone().map(Iterator::count);
    };
    let [after_first, after_second] = cursors.clone().map(|mut cursor| cursor.nth(1));
    let distance = |run: usize, wanted| {
        cursors[run]
            .clone()
            .take(LOOKAHEAD)
            .position(|piece| piece == wanted)
    };
    let is_opening_of_one = is_opening(first) && element_name(first) == element_name(second);
    match (distance(0, second), distance(1, first)) {
        _ if after_first == after_second && (is_opening_of_one || !cursors[0].is_markup) => [1, 1],
        (Some(removed), added) if added.is_none_or(|added| removed <= added) => [removed, 0],
        (_, Some(added)) => [0, added],
        _ => [1, 1],
    }
}

fn is_opening(piece: &str) -> bool {
    let name = piece.strip_prefix('<');
    name.is_some_and(|name| name.starts_with(char::is_alphabetic))
}

/// `Body` of `<soap:Body id="1">` and of `</soap:Body>`.
fn element_name(piece: &str) -> &str {
    const LONGEST_NAME: usize = 64;

    let tag = piece.trim_start_matches(['<', '/']);
    let is_past_name =
        |character: char| !character.is_alphanumeric() && !":_-.".contains(character);
    let name = tag[..tag.floor_char_boundary(LONGEST_NAME)]
        .split(is_past_name)
        .next();
    name.and_then(|name| name.rsplit(':').next())
        .unwrap_or_default()
}
