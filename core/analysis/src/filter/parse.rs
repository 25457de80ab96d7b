//! Parses the text of a filter into an [`Expression`], or finds the first mistake in it.
//!
//! ```text
//! disjunction = conjunction { "or" conjunction }
//! conjunction = negation { [ "and" ] negation }
//! negation    = [ "-" ] ( group | term )
//! group       = "(" disjunction ")"
//! term        = [ key ":" ] operand
//! operand     = "/" regex "/" | text
//! ```
//!
//! Invariant: the length of the text and the depth of its parentheses are limited, so no filter
//! can exhaust the stack.

use afterwire_base::prelude::*;
use afterwire_base::{limits, wording};

use super::Remedy;
use super::expression::Expression;
use super::keys::{self, Key};
use super::pattern::Operand;
use super::subject::Subject;
use super::term::Term;

/// A mistake in a filter.
pub(super) struct SyntaxError {
    /// Where it is, in bytes from the start.
    pub offset: usize,
    /// Completes "the filter has …".
    pub problem: String,
    pub remedy: Remedy,
}

impl SyntaxError {
    fn new(offset: usize, problem: &str, remedy: &str) -> Self {
        Self {
            offset,
            problem: problem.to_owned(),
            remedy: remedy.to_owned(),
        }
    }
}

/// Parses a whole filter. A blank one has no expression.
pub(super) fn parse(text: &str, subject: Subject) -> Result<Option<Expression>, SyntaxError> {
    if text.len() > limits::FILTER_BYTES {
        let offset = text.floor_char_boundary(limits::FILTER_BYTES);
        let problem = format!("more than the limit of {} bytes", limits::FILTER_BYTES);
        return Err(SyntaxError::new(offset, &problem, "Shorten it."));
    }
    if text.trim().is_empty() {
        return Ok(None);
    }
    let mut parser = Parser {
        text,
        rest: text,
        depth: 0,
        subject,
    };
    let expression = parser.disjunction()?;
    // Only a `)` ends a disjunction before the end of the text.
    if !parser.rest.is_empty() {
        return Err(parser.error_here(
            "a `)` that closes nothing",
            "Remove it, or put the word in quotes.",
        ));
    }
    Ok(Some(expression))
}

/// A recursive-descent parser, with a method for each rule of the grammar.
struct Parser<'t> {
    text: &'t str,
    /// The end of `text` that has not been consumed yet.
    rest: &'t str,
    /// How many parentheses are open.
    depth: usize,
    subject: Subject,
}

impl<'t> Parser<'t> {
    fn disjunction(&mut self) -> Result<Expression, SyntaxError> {
        let mut operands = vec![self.conjunction()?];
        while self.eat_word("or") {
            operands.push(self.conjunction()?);
        }
        Ok(Expression::Or(bodies_last(operands)))
    }

    fn conjunction(&mut self) -> Result<Expression, SyntaxError> {
        let mut operands = vec![self.negation()?];
        loop {
            self.skip_whitespace();
            if self.rest.is_empty() || self.rest.starts_with(')') || self.is_at_word("or") {
                return Ok(Expression::And(bodies_last(operands)));
            }
            self.eat_word("and");
            operands.push(self.negation()?);
        }
    }

    fn negation(&mut self) -> Result<Expression, SyntaxError> {
        self.skip_whitespace();
        let is_negated = self.eat('-');
        let operand = if self.rest.starts_with('(') {
            self.group()?
        } else {
            Expression::Term(self.term()?)
        };
        if is_negated {
            Ok(Expression::Not(Box::new(operand)))
        } else {
            Ok(operand)
        }
    }

    fn group(&mut self) -> Result<Expression, SyntaxError> {
        if self.depth == limits::NESTING {
            return Err(self.error_here("parentheses nested too deeply", "Remove some."));
        }
        let start = self.offset();
        self.eat('(');
        self.depth += 1;
        let inner = self.disjunction()?;
        self.depth -= 1;
        if !self.eat(')') {
            return Err(SyntaxError::new(
                start,
                "a `(` that is not closed",
                "Add a `)`.",
            ));
        }
        Ok(inner)
    }

    fn term(&mut self) -> Result<Term, SyntaxError> {
        if self.peek_word().is_empty() || self.is_at_word("or") || self.is_at_word("and") {
            return Err(self.error_here(
                "a missing term",
                "Add one, or put what stands there in quotes.",
            ));
        }
        let key = self.key()?.unwrap_or(keys::URL);
        let operand_start = self.offset();
        let operand = self.operand()?;
        key.term(operand)
            .and_then(|term| self.subject.check_term(term))
            .map_err(|remedy| SyntaxError::new(operand_start, "a value that does not fit", &remedy))
    }

    /// Consumes a key and its colon, if the next word starts with one.
    fn key(&mut self) -> Result<Option<Key>, SyntaxError> {
        let Some((name, value)) = self.peek_word().split_once(':') else {
            return Ok(None);
        };
        let key =
            keys::find(name, value).map_err(|remedy| self.error_here("an unknown key", &remedy))?;
        if key.is_some() {
            self.subject
                .check_key(keys::first_name(name))
                .map_err(|remedy| {
                    self.error_here("a key that is not known of a request", &remedy)
                })?;
            self.rest = &self.rest[name.len() + ":".len()..];
        }
        Ok(key)
    }

    fn operand(&mut self) -> Result<Operand, SyntaxError> {
        if let Some((regex, rest)) = split_regex(self.rest) {
            self.rest = rest;
            return Ok(Operand::Regex(regex.to_owned()));
        }
        let text = self.text_operand()?;
        if text.is_empty() {
            return Err(self.error_here("a missing value", "Put it straight after the colon."));
        }
        Ok(Operand::Text(text))
    }

    /// Consumes text up to whitespace, or up to a `)` that the text itself did not open. Quotes may
    /// start anywhere, as in `header:accept="text/html; q=1"`.
    fn text_operand(&mut self) -> Result<String, SyntaxError> {
        let mut text = String::new();
        let mut open_parentheses = 0usize;
        while let Some(character) = self.rest.chars().next() {
            match character {
                '"' => {
                    text.push_str(&self.quoted()?);
                    continue;
                }
                '(' => open_parentheses += 1,
                ')' if open_parentheses == 0 => break,
                ')' => open_parentheses -= 1,
                _ if character.is_whitespace() => break,
                _ => {}
            }
            text.push(character);
            self.eat(character);
        }
        Ok(text)
    }

    /// Consumes a quoted text, from its opening quote on. The only escapes are `\"`, `\\`, and
    /// a control as listings spell it out, such as `\u{202e}`.
    fn quoted(&mut self) -> Result<String, SyntaxError> {
        let mut text = String::new();
        let mut characters = self.rest[1..].chars();
        while let Some(character) = characters.next() {
            match character {
                '"' => {
                    self.rest = characters.as_str();
                    return Ok(text);
                }
                '\\' if characters.as_str().starts_with(['"', '\\']) => {
                    text.extend(characters.next());
                }
                '\\' => match read_control(characters.as_str()) {
                    Some((control, rest)) => {
                        text.push(control);
                        characters = rest.chars();
                    }
                    None => text.push(character),
                },
                _ => text.push(character),
            }
        }
        Err(self.error_here(
            "a quote that is not closed",
            r#"Close it, or write it as "\""."#,
        ))
    }

    /// The text up to the next whitespace or parenthesis.
    fn peek_word(&self) -> &'t str {
        let ends_word = |c: char| c.is_whitespace() || c == '(' || c == ')';
        self.rest.split(ends_word).next().unwrap_or_default()
    }

    fn is_at_word(&self, word: &str) -> bool {
        self.peek_word().eq_ignore_ascii_case(word)
    }

    /// Consumes `word` if it is next, and says whether it was.
    fn eat_word(&mut self, word: &str) -> bool {
        let is_next = self.is_at_word(word);
        if is_next {
            self.rest = &self.rest[word.len()..];
        }
        is_next
    }

    /// Consumes `character` if it is next, and says whether it was.
    fn eat(&mut self, character: char) -> bool {
        let Some(rest) = self.rest.strip_prefix(character) else {
            return false;
        };
        self.rest = rest;
        true
    }

    fn skip_whitespace(&mut self) {
        self.rest = self.rest.trim_start();
    }

    fn offset(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    fn error_here(&self, problem: &str, remedy: &str) -> SyntaxError {
        SyntaxError::new(self.offset(), problem, remedy)
    }
}

/// If `text` starts with `/regex/`, gives the regex and the text after it.
///
/// The closing slash must end the term, so `/api/users` is a path. A regex may hold whitespace or
/// unescaped slashes but not both, so `/api/users /img/` is two terms.
fn split_regex(text: &str) -> Option<(&str, &str)> {
    let inside = text.strip_prefix('/')?;
    let mut is_escaped = false;
    let mut has_slash = false;
    let mut has_whitespace = false;
    for (offset, character) in inside.char_indices() {
        if character == '/' && !is_escaped {
            let regex = &inside[..offset];
            let after_slash = &inside[offset + 1..];
            // Every pattern ignores case, so the flag `i` is accepted and changes nothing.
            let rest = after_slash.strip_prefix('i').unwrap_or(after_slash);
            if !regex.is_empty() && is_at_end_of_term(rest) {
                return Some((regex, rest));
            }
            has_slash = true;
        }
        has_whitespace |= character.is_whitespace();
        if has_slash && has_whitespace {
            return None;
        }
        is_escaped = !is_escaped && character == '\\';
    }
    None
}

fn is_at_end_of_term(rest: &str) -> bool {
    rest.is_empty() || rest.starts_with(|c: char| c.is_whitespace() || c == ')')
}

/// Moves the operands that read bodies to the end, so that a body is decoded only if the others
/// leave the answer open.
fn bodies_last(mut operands: Vec<Expression>) -> Vec<Expression> {
    operands.sort_by_key(|operand| operand.has_term(Term::reads_bodies));
    operands
}

/// The control that `text` starts with as in `u{202e}`, and what follows it.
fn read_control(text: &str) -> Option<(char, &str)> {
    let (digits, rest) = text.strip_prefix("u{")?.split_once('}')?;
    let character = char::from_u32(u32::from_str_radix(digits, 16).ok()?)?;
    wording::is_control(character).then_some((character, rest))
}
