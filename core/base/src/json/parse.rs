//! Parses one JSON value from text that is already in memory.
//!
//! Strings and numbers borrow from the text; containers live in the arena.
//!
//! Invariant: no object that comes out has two members of the same name.

use super::fault::{Fault, Parsed, Problem};
use super::scan::{blank_run, escaped_run, literal_run};
use crate::prelude::*;
use crate::tree::{Arena, Form, Member, Number, Piece, Text, Value, read_escape};

/// Room for the items, and the members, of the open containers of a typical record.
const INITIAL_STACK_CAPACITY: usize = 32;

/// In an object of up to this many members, comparing all pairs of names is quicker than sorting.
const MOST_COMPARED_IN_PAIRS: usize = 16;

/// Parses a whole JSON document that nests at most `levels` deep.
pub fn parse<'a>(text: &'a str, arena: &'a Arena, levels: usize) -> Result<Value<'a>> {
    let mut parser = Parser::new(text, arena);
    parser
        .document(levels)
        .map_err(|fault| fault.into_error("", 0))
}

/// A recursive descent parser. Each method that is named for a part of JSON reads that part at
/// `position`, and moves past it.
pub(super) struct Parser<'a> {
    text: &'a str,
    /// The offset of the next byte to read.
    pub position: usize,
    arena: &'a Arena,
    /// A stack of the items of all open arrays. An array moves its own to the arena when it closes.
    open_items: Vec<Value<'a>>,
    /// The same stack for the members of all open objects.
    open_members: Vec<Member<'a>>,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, arena: &'a Arena) -> Self {
        Self {
            text,
            position: 0,
            arena,
            open_items: Vec::with_capacity(INITIAL_STACK_CAPACITY),
            open_members: Vec::with_capacity(INITIAL_STACK_CAPACITY),
        }
    }

    /// Reads a value that only white space may follow.
    fn document(&mut self, levels: usize) -> Parsed<Value<'a>> {
        let value = self.value(levels)?;
        let has_more = self.peek().is_ok();
        if has_more {
            return Err(self.fault(Problem::TrailingData));
        }
        Ok(value)
    }

    /// Reads a value in which at most `levels` containers may be open at once.
    #[inline(always)]
    pub fn value(&mut self, levels: usize) -> Parsed<Value<'a>> {
        match self.peek()? {
            b'"' => self.string().map(Value::Text),
            b'{' | b'[' if levels == 0 => Err(self.fault(Problem::TooDeep)),
            b'{' => self.object(levels - 1),
            b'[' => self.array(levels - 1),
            b'-' | b'0'..=b'9' => self.number(),
            b't' => self.keyword("true", Value::Bool(true)),
            b'f' => self.keyword("false", Value::Bool(false)),
            // This also reports a byte that can start no value.
            _ => self.keyword("null", Value::Null),
        }
    }

    fn array(&mut self, levels: usize) -> Parsed<Value<'a>> {
        let first_item = self.open_items.len();
        let mut has_more = self.open_container(b']')?;
        while has_more {
            let item = self.value(levels).map_err(|fault| {
                let index = self.open_items.len() - first_item;
                fault.within(index)
            })?;
            self.open_items.push(item);
            has_more = self.separator(b']', "`,` or `]`")?;
        }
        let items = self.arena.alloc_slice_copy(&self.open_items[first_item..]);
        self.open_items.truncate(first_item);
        Ok(Value::Array(items))
    }

    fn object(&mut self, levels: usize) -> Parsed<Value<'a>> {
        let first_member = self.open_members.len();
        // Each name hashes to one of 64 bits. Equal names have the same bit, so the search for a
        // duplicate is needed only if some bit comes up twice.
        let mut seen_bits = 0;
        let mut repeated_bits = 0;
        let mut has_more = self.open_container(b'}')?;
        while has_more {
            let name = self.name()?;
            let bit = name_bit(name);
            repeated_bits |= seen_bits & bit;
            seen_bits |= bit;
            let value = self
                .value(levels)
                .map_err(|fault| fault.within(name.get()))?;
            self.open_members.push(Member { name, value });
            has_more = self.separator(b'}', "`,` or `}`")?;
        }

        let members: &[_] = match self.open_members[first_member..] {
            // Most objects are a header's `name` and `value`. Under wasmtime a copy of fixed length
            // saves a function call.
            [first, second] => self.arena.alloc([first, second]),
            ref members => self.arena.alloc_slice_copy(members),
        };
        self.open_members.truncate(first_member);
        if repeated_bits != 0
            && let Some(name) = duplicate_name(members, repeated_bits)
        {
            return Err(self.fault(Problem::DuplicateName).within(name.get()));
        }
        Ok(Value::Object(members))
    }

    /// Steps over the opening bracket, and says whether anything is in the container. If nothing
    /// is, it steps over the `close` bracket too.
    #[inline(always)]
    fn open_container(&mut self, close: u8) -> Parsed<bool> {
        self.position += 1;
        let is_empty = self.peek()? == close;
        self.position += usize::from(is_empty);
        Ok(!is_empty)
    }

    /// Steps over a comma or the `close` bracket, and says whether it was a comma.
    #[inline(always)]
    fn separator(&mut self, close: u8, expected: &'static str) -> Parsed<bool> {
        let byte = self.peek()?;
        if byte != b',' && byte != close {
            return Err(self.fault(Problem::Expected(expected)));
        }
        self.position += 1;
        Ok(byte == b',')
    }

    /// Reads a member's name and its colon. Equal names come out with equal spellings.
    #[inline(always)]
    pub fn name(&mut self) -> Parsed<Text<'a>> {
        if self.peek()? != b'"' {
            return Err(self.fault(Problem::Expected("a member name")));
        }
        let name = self.string()?;
        if self.peek()? != b':' {
            return Err(self.fault(Problem::Expected("`:`")));
        }
        self.position += 1;
        if name.form() == Form::Plain {
            Ok(name)
        } else {
            Ok(self.normalize_name(name))
        }
    }

    /// Gives a name that has escapes its one spelling, so that `"\u0061"` compares equal to `"a"`.
    #[cold]
    fn normalize_name(&self, name: Text<'a>) -> Text<'a> {
        if name.form() == Form::Escaped {
            return Text::plain(self.arena.alloc_str(&name.get()));
        }
        // A lone surrogate has no plain spelling, so every code unit is escaped instead.
        let mut spelling = String::new();
        for unit in name.utf16() {
            spelling.push_str(&format!("\\u{unit:04x}"));
        }
        Text::with_escapes(self.arena.alloc_str(&spelling), Form::Unpaired, name.len())
    }

    #[inline(always)]
    fn string(&mut self) -> Parsed<Text<'a>> {
        let start = self.position + 1;
        let end = start + literal_run(&self.text.as_bytes()[start..]);
        self.position = end;
        if self.byte() != Some(b'"') {
            return self.rest_of_string(start);
        }
        self.position += 1;
        Ok(Text::plain(&self.text[start..end]))
    }

    /// Goes on with a string whose content began at `start`, from its first byte that is not
    /// literal. Escapes are checked and measured, but not resolved.
    fn rest_of_string(&mut self, start: usize) -> Parsed<Text<'a>> {
        let bytes = self.text.as_bytes();
        let mut end = self.position;
        let mut form = Form::Escaped;
        // By how many bytes the spelling is longer than the string that it stands for.
        let mut overhead = 0;
        while bytes.get(end) == Some(&b'\\') {
            let Some((piece, escape_length)) = read_escape(&bytes[end..]) else {
                break;
            };
            let resolved_length = if let Piece::Escape(character) = piece {
                character.len_utf8()
            } else {
                form = Form::Unpaired;
                char::REPLACEMENT_CHARACTER.len_utf8()
            };
            end += escape_length;
            overhead += escape_length - resolved_length;

            // Each escape in this run is two bytes that stand for one.
            let run = escaped_run(&bytes[end..]);
            end += run.length;
            overhead += run.escapes;
        }

        self.position = end;
        match &bytes[end..] {
            [b'"', ..] => {
                self.position += 1;
                let spelling = &self.text[start..end];
                Ok(Text::with_escapes(spelling, form, end - start - overhead))
            }
            [] | [b'\\'] => Err(self.unexpected_end()),
            [b'\\', b'u', digits @ ..] if digits.iter().all(u8::is_ascii_hexdigit) => {
                Err(self.unexpected_end())
            }
            [b'\\', ..] => Err(self.fault(Problem::MalformedEscape)),
            _ => Err(self.fault(Problem::UnescapedControl)),
        }
    }

    fn number(&mut self) -> Parsed<Value<'a>> {
        let start = self.position;
        self.eat(b'-');
        if !self.eat(b'0') {
            self.digits()?;
        }
        if self.eat(b'.') {
            self.digits()?;
        }
        if self.eat(b'e') || self.eat(b'E') {
            if !self.eat(b'+') {
                self.eat(b'-');
            }
            self.digits()?;
        }
        let literal = &self.text[start..self.position];
        Ok(Value::Number(Number::json(literal)))
    }

    /// Steps over one or more digits.
    #[inline(always)]
    fn digits(&mut self) -> Parsed<()> {
        let rest = &self.text.as_bytes()[self.position..];
        let count = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.position += count;
        match count {
            0 if rest.is_empty() => Err(self.unexpected_end()),
            0 => Err(self.fault(Problem::Expected("a digit"))),
            _ => Ok(()),
        }
    }

    /// Steps over `keyword`, and gives the `value` that it stands for.
    fn keyword(&mut self, keyword: &str, value: Value<'a>) -> Parsed<Value<'a>> {
        let rest = &self.text[self.position..];
        if rest.starts_with(keyword) {
            self.position += keyword.len();
            Ok(value)
        } else if keyword.starts_with(rest) {
            Err(self.unexpected_end())
        } else {
            Err(self.fault(Problem::Expected("a value")))
        }
    }

    /// Skips white space and gives the byte after it. Fails only at the end of the text.
    #[inline(always)]
    fn peek(&mut self) -> Parsed<u8> {
        // All white space comes before `!` in ASCII.
        if let Some(byte @ b'!'..) = self.byte() {
            return Ok(byte);
        }
        self.position += blank_run(&self.text.as_bytes()[self.position..]);
        self.byte().ok_or_else(|| self.unexpected_end())
    }

    /// The next byte, even if it is white space.
    #[inline(always)]
    fn byte(&self) -> Option<u8> {
        self.text.as_bytes().get(self.position).copied()
    }

    /// Steps over `byte` if it comes next, and says whether it did.
    #[inline(always)]
    fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.byte() == Some(byte);
        self.position += usize::from(is_next);
        is_next
    }

    /// A fault at the current position.
    #[cold]
    fn fault(&self, problem: Problem) -> Box<Fault> {
        Fault::new(problem, self.position)
    }

    #[cold]
    fn unexpected_end(&self) -> Box<Fault> {
        Fault::new(Problem::UnexpectedEnd, self.text.len())
    }
}

/// Hashes a name to one of 64 bits, cheaply: from its length and its second byte alone.
#[inline(always)]
fn name_bit(name: Text<'_>) -> u64 {
    let bytes = name.raw().as_bytes();
    let second_byte = bytes.get(1).copied().unwrap_or(0);
    let hash = bytes.len() * 5 + usize::from(second_byte);
    1 << (hash % 64)
}

/// A name that two of the members have. Only names whose [`name_bit`] is among `repeated_bits` can
/// be one.
#[cold]
fn duplicate_name<'a>(members: &[Member<'a>], repeated_bits: u64) -> Option<Text<'a>> {
    let spelling = |name: Text<'a>| (name.form(), name.raw());
    let mut candidates = members
        .iter()
        .map(|member| member.name)
        .filter(|&name| name_bit(name) & repeated_bits != 0);

    if members.len() <= MOST_COMPARED_IN_PAIRS {
        while let Some(name) = candidates.next() {
            let mut later_names = candidates.clone();
            if later_names.any(|later| spelling(later) == spelling(name)) {
                return Some(name);
            }
        }
        return None;
    }

    let mut sorted: Vec<_> = candidates.collect();
    sorted.sort_unstable_by_key(|&name| spelling(name));
    sorted
        .windows(2)
        .find(|pair| spelling(pair[0]) == spelling(pair[1]))
        .map(|pair| pair[0])
}
