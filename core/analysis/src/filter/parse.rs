//! The grammar. Spaces bind more tightly than `or`, and `-` more tightly than both.

use afterwire_base::limits;
use afterwire_base::prelude::*;

use super::pattern::Operand;
use super::term::Term;
use super::{Expression, Fault, keys};

type Parsed<T> = Result<T, Fault>;

pub(super) fn parse(text: &str) -> Parsed<Option<Expression>> {
    if text.len() > limits::FILTER_BYTES {
        let what = format!("more than the limit of {} bytes", limits::FILTER_BYTES);
        return Err(Fault::new(
            text.floor_char_boundary(limits::FILTER_BYTES),
            what,
            "Shorten it.",
        ));
    }
    if text.trim().is_empty() {
        return Ok(None);
    }
    let mut parser = Parser {
        text,
        rest: text,
        levels: 0,
    };
    let expression = parser.any()?;
    match parser.rest {
        "" => Ok(Some(expression)),
        _ => Err(parser.fault(
            "a `)` that closes nothing",
            "Remove it, or put the word in quotes.",
        )),
    }
}

struct Parser<'t> {
    text: &'t str,
    rest: &'t str,
    /// How many parentheses are open.
    levels: usize,
}

impl<'t> Parser<'t> {
    fn any(&mut self) -> Parsed<Expression> {
        let mut choices = vec![self.all()?];
        while self.eat_word("or") {
            choices.push(self.all()?);
        }
        Ok(cheapest_first(choices, Expression::Any))
    }

    fn all(&mut self) -> Parsed<Expression> {
        let mut parts = vec![self.negatable()?];
        loop {
            self.rest = self.rest.trim_start();
            if self.rest.is_empty() || self.rest.starts_with(')') || self.is_at_word("or") {
                return Ok(cheapest_first(parts, Expression::All));
            }
            self.eat_word("and");
            parts.push(self.negatable()?);
        }
    }

    fn negatable(&mut self) -> Parsed<Expression> {
        self.rest = self.rest.trim_start();
        let is_negated = self.eat('-');
        let expression = if self.rest.starts_with('(') {
            self.group()?
        } else {
            Expression::Term(self.term()?)
        };
        Ok(if is_negated {
            Expression::Not(expression.into())
        } else {
            expression
        })
    }

    fn group(&mut self) -> Parsed<Expression> {
        let unclosed = self.fault("a `(` that is not closed", "Add a `)`.");
        if self.levels == limits::NESTING {
            return Err(self.fault("parentheses nested too deeply", "Remove some."));
        }
        self.eat('(');
        self.levels += 1;
        let inner = self.any()?;
        self.levels -= 1;
        if self.eat(')') {
            Ok(inner)
        } else {
            Err(unclosed)
        }
    }

    fn term(&mut self) -> Parsed<Term> {
        if self.word().is_empty() || self.is_at_word("or") || self.is_at_word("and") {
            return Err(self.fault(
                "a missing term",
                "Add one, or put what stands there in quotes.",
            ));
        }
        let start = self.offset();
        let key = match self.word().split_once(':') {
            Some((name, value)) => keys::named(name, value)
                .map_err(|remedy| Fault::new(start, "an unknown key", remedy))?,
            None => None,
        };
        if key.is_some() {
            self.rest = self.rest.split_once(':').map_or("", |(_, value)| value);
        }
        let start = self.offset();
        let operand = self.operand()?;
        key.unwrap_or(keys::BARE)(operand)
            .map_err(|wanted| Fault::new(start, "a value that does not fit", wanted))
    }

    fn operand(&mut self) -> Parsed<Operand> {
        if let Some((pattern, rest)) = regex(self.rest) {
            self.rest = rest;
            return Ok(Operand::Regex(pattern.to_owned()));
        }
        // Quotes may start anywhere, as in `header:accept="text/html; q=1"`.
        let (mut value, mut open) = (String::new(), 0usize);
        while let Some(character) = self.rest.chars().next() {
            match character {
                '"' => value.push_str(&self.quoted()?),
                _ if character.is_whitespace() || (character == ')' && open == 0) => break,
                _ => {
                    open = open + usize::from(character == '(') - usize::from(character == ')');
                    value.push(character);
                    self.eat(character);
                }
            }
        }
        match value.is_empty() {
            true => Err(self.fault("a missing value", "Put it straight after the colon.")),
            false => Ok(Operand::Text(value)),
        }
    }

    fn quoted(&mut self) -> Parsed<String> {
        let (mut text, mut characters) = (String::new(), self.rest[1..].chars());
        loop {
            match characters.next() {
                None => {
                    return Err(self.fault(
                        "a quote that is not closed",
                        r#"Close it, or write it as "\""."#,
                    ));
                }
                Some('"') => break,
                Some('\\') if characters.as_str().starts_with(['"', '\\']) => {
                    text.extend(characters.next())
                }
                Some(character) => text.push(character),
            }
        }
        self.rest = characters.as_str();
        Ok(text)
    }

    fn word(&self) -> &'t str {
        self.rest
            .split(|c: char| c.is_whitespace() || c == '(' || c == ')')
            .next()
            .unwrap_or_default()
    }

    fn is_at_word(&self, word: &str) -> bool {
        self.word().eq_ignore_ascii_case(word)
    }

    fn eat_word(&mut self, word: &str) -> bool {
        let is_there = self.is_at_word(word);
        self.rest = &self.rest[if is_there { word.len() } else { 0 }..];
        is_there
    }

    fn eat(&mut self, character: char) -> bool {
        self.rest
            .strip_prefix(character)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn offset(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    fn fault(&self, what: &str, remedy: &str) -> Fault {
        Fault::new(self.offset(), what, remedy)
    }
}

/// The pattern of `/…/` at the start of `text`, and what follows it. `/api/users` is a path, and no pattern.
fn regex(text: &str) -> Option<(&str, &str)> {
    let inside = text.strip_prefix('/')?;
    let (mut is_escaped, mut has_slash, mut has_space) = (false, false, false);
    for (at, character) in inside.char_indices() {
        if character == '/' && !is_escaped {
            // Every pattern ignores case, so the flag for that changes nothing.
            let rest = inside[at + 1..]
                .strip_prefix('i')
                .unwrap_or(&inside[at + 1..]);
            if at > 0
                && rest
                    .chars()
                    .next()
                    .is_none_or(|next| next.is_whitespace() || next == ')')
            {
                return Some((&inside[..at], rest));
            }
            has_slash = true;
        }
        has_space |= character.is_whitespace();
        if has_slash && has_space {
            return None;
        }
        is_escaped = !is_escaped && character == '\\';
    }
    None
}

/// A body is decoded only if the other terms leave the answer open.
fn cheapest_first(
    mut parts: Vec<Expression>,
    join: fn(Vec<Expression>) -> Expression,
) -> Expression {
    parts.sort_by_key(Expression::reads_bodies);
    join(parts)
}
