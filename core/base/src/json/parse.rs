//! Parses one JSON value from text that is already in memory.
//!
//! Strings and numbers borrow from the text; containers live in the arena.

use super::{blank_run, escaped_run, literal_run};
use crate::prelude::*;
use crate::tree::pointer::Pointer;
use crate::tree::{Arena, Form, Member, Number, Piece, Text, Value, read_escape};

/// Parses a whole JSON document that nests at most `levels` deep.
pub fn parse<'a>(text: &'a str, arena: &'a Arena, levels: usize) -> Result<Value<'a>> {
    let mut parser = Parser::new(text, arena);
    let value = parser.value(levels).and_then(|value| match parser.peek() {
        Ok(_) => Err(parser.fault(Problem::Trailing)),
        Err(_) => Ok(value),
    });
    value.map_err(|fault| fault.into_error("", 0))
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Problem {
    /// The text stops inside the value. More of it may cure that.
    End,
    Expected(&'static str),
    Escape,
    Control,
    Duplicate,
    Depth,
    Utf8,
    Trailing,
}

pub(super) struct Fault {
    pub problem: Problem,
    pub offset: usize,
    /// The names and indexes that lead to the fault, innermost first.
    trail: Vec<String>,
}

impl Fault {
    pub fn new(problem: Problem, offset: usize) -> Box<Self> {
        Box::new(Self {
            problem,
            offset,
            trail: Vec::new(),
        })
    }

    #[cold]
    pub fn under(mut self: Box<Self>, step: impl core::fmt::Display) -> Box<Self> {
        self.trail.push(step.to_string());
        self
    }

    /// The error for text that starts at byte `start` of a file, with a value that `pointer` leads to.
    pub fn into_error(self, pointer: &str, start: u64) -> Error {
        const DAMAGED: &str = "Repair the JSON at that place, or export the capture again.";
        let mut below = Pointer::default();
        self.trail.iter().rev().for_each(|step| below.push(step));
        let (pointer, offset) = (
            format!("{pointer}{}", below.as_str()),
            start + self.offset as u64,
        );
        let (reason, remedy): (Cow<'_, str>, _) = match self.problem {
            Problem::End => return Error::truncated(&pointer, offset),
            Problem::Expected(what) => (format!("invalid JSON: expected {what}").into(), DAMAGED),
            Problem::Escape => ("invalid JSON: a malformed escape".into(), DAMAGED),
            Problem::Control => (
                "invalid JSON: an unescaped control character".into(),
                DAMAGED,
            ),
            Problem::Duplicate => (
                "a duplicate key, found".into(),
                "Readers disagree on which of the two members counts. Keep one of them.",
            ),
            Problem::Depth => (
                format!("nesting deeper than {} levels", crate::limits::NESTING).into(),
                "The limit is fixed. Remove or flatten the value at that place.",
            ),
            Problem::Utf8 => ("invalid UTF-8".into(), "Save or export the file as UTF-8."),
            Problem::Trailing => (
                "invalid JSON: more data follows the document".into(),
                "A file holds one document. Remove the rest, or split the file.",
            ),
        };
        Error::malformed(&pointer, offset, reason, remedy)
    }
}

pub(super) type Parsed<T> = Result<T, Box<Fault>>;

pub(super) struct Parser<'a> {
    text: &'a str,
    pub at: usize,
    arena: &'a Arena,
    /// The items and members of the containers that are still open.
    items: Vec<Value<'a>>,
    members: Vec<Member<'a>>,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, arena: &'a Arena) -> Self {
        Self {
            text,
            at: 0,
            arena,
            items: Vec::with_capacity(32),
            members: Vec::with_capacity(32),
        }
    }

    #[inline(always)]
    pub fn value(&mut self, levels: usize) -> Parsed<Value<'a>> {
        match self.peek()? {
            b'"' => self.string().map(Value::Text),
            b'{' | b'[' if levels == 0 => Err(self.fault(Problem::Depth)),
            b'{' => self.object(levels - 1),
            b'[' => self.array(levels - 1),
            b'-' | b'0'..=b'9' => self.number(),
            b't' => self.word("true", Value::Bool(true)),
            b'f' => self.word("false", Value::Bool(false)),
            _ => self.word("null", Value::Null),
        }
    }

    fn array(&mut self, levels: usize) -> Parsed<Value<'a>> {
        let first = self.items.len();
        let mut more = self.open(b']')?;
        while more {
            let item = self
                .value(levels)
                .map_err(|fault| fault.under(self.items.len() - first))?;
            self.items.push(item);
            more = self.separator(b']', "`,` or `]`")?;
        }
        let items = self.arena.alloc_slice_copy(&self.items[first..]);
        self.items.truncate(first);
        Ok(Value::Array(items))
    }

    fn object(&mut self, levels: usize) -> Parsed<Value<'a>> {
        let first = self.members.len();
        // One bit a name, so that only an object in which two names share one is searched for duplicates.
        let (mut seen, mut shared) = (0, 0);
        let mut more = self.open(b'}')?;
        while more {
            let name = self.name()?;
            let bit = name_bit(name);
            (seen, shared) = (seen | bit, shared | (seen & bit));
            let value = self
                .value(levels)
                .map_err(|fault| fault.under(name.get()))?;
            self.members.push(Member { name, value });
            more = self.separator(b'}', "`,` or `}`")?;
        }
        let members: &[_] = match self.members[first..] {
            // Most objects are pairs, and under wasmtime a copy of no fixed length is a call.
            [name, value] => self.arena.alloc([name, value]),
            ref members => self.arena.alloc_slice_copy(members),
        };
        self.members.truncate(first);
        match (shared != 0)
            .then(|| repeated_name(members, shared))
            .flatten()
        {
            Some(name) => Err(self.fault(Problem::Duplicate).under(name.get())),
            None => Ok(Value::Object(members)),
        }
    }

    /// Steps into a container, and says whether anything is in it.
    #[inline(always)]
    fn open(&mut self, close: u8) -> Parsed<bool> {
        self.at += 1;
        let empty = self.peek()? == close;
        self.at += usize::from(empty);
        Ok(!empty)
    }

    /// Steps over a comma or the closing bracket, and says whether more follows.
    #[inline(always)]
    fn separator(&mut self, close: u8, expected: &'static str) -> Parsed<bool> {
        let byte = self.peek()?;
        if byte != b',' && byte != close {
            return Err(self.fault(Problem::Expected(expected)));
        }
        self.at += 1;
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
        self.at += 1;
        Ok(if name.form() == Form::Plain {
            name
        } else {
            self.respell(name)
        })
    }

    #[cold]
    fn respell(&self, name: Text<'a>) -> Text<'a> {
        if name.form() == Form::Escaped {
            return Text::plain(self.arena.alloc_str(&name.get()));
        }
        let units: String = name
            .utf16()
            .iter()
            .map(|unit| format!("\\u{unit:04x}"))
            .collect();
        Text::spelled(self.arena.alloc_str(&units), Form::Unpaired, name.len())
    }

    #[inline(always)]
    fn string(&mut self) -> Parsed<Text<'a>> {
        let start = self.at + 1;
        self.at = start + literal_run(&self.text.as_bytes()[start..]);
        if self.byte() != Some(b'"') {
            return self.escaped_string(start);
        }
        self.at += 1;
        Ok(Text::plain(&self.text[start..self.at - 1]))
    }

    fn escaped_string(&mut self, start: usize) -> Parsed<Text<'a>> {
        let bytes = self.text.as_bytes();
        let (mut form, mut saved, mut at) = (Form::Escaped, 0, self.at);
        while bytes.get(at) == Some(&b'\\') {
            let Some((piece, length)) = read_escape(&bytes[at..]) else {
                break;
            };
            saved += length;
            saved -= match piece {
                Piece::Escape(character) => character.len_utf8(),
                _ => {
                    form = Form::Unpaired;
                    char::REPLACEMENT_CHARACTER.len_utf8()
                }
            };
            let (run, escapes) = escaped_run(&bytes[at + length..]);
            (at, saved) = (at + length + run, saved + escapes);
        }
        self.at = at;
        match &bytes[at..] {
            [b'"', ..] => {
                self.at += 1;
                Ok(Text::spelled(
                    &self.text[start..at],
                    form,
                    at - start - saved,
                ))
            }
            [] | [b'\\'] => Err(self.end()),
            [b'\\', b'u', digits @ ..] if digits.iter().all(u8::is_ascii_hexdigit) => {
                Err(self.end())
            }
            [b'\\', ..] => Err(self.fault(Problem::Escape)),
            _ => Err(self.fault(Problem::Control)),
        }
    }

    fn number(&mut self) -> Parsed<Value<'a>> {
        let start = self.at;
        self.eat(b'-');
        if !self.eat(b'0') {
            self.digits()?;
        }
        if self.eat(b'.') {
            self.digits()?;
        }
        if self.eat(b'e') || self.eat(b'E') {
            let _signed = self.eat(b'+') || self.eat(b'-');
            self.digits()?;
        }
        Ok(Value::Number(Number::json(&self.text[start..self.at])))
    }

    #[inline(always)]
    fn digits(&mut self) -> Parsed<()> {
        let rest = &self.text.as_bytes()[self.at..];
        let count = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.at += count;
        match count {
            0 if rest.is_empty() => Err(self.end()),
            0 => Err(self.fault(Problem::Expected("a digit"))),
            _ => Ok(()),
        }
    }

    fn word(&mut self, word: &str, value: Value<'a>) -> Parsed<Value<'a>> {
        let rest = &self.text[self.at..];
        if rest.starts_with(word) {
            self.at += word.len();
            Ok(value)
        } else if word.starts_with(rest) {
            Err(self.end())
        } else {
            Err(self.fault(Problem::Expected("a value")))
        }
    }

    /// Skips white space and gives the byte after it.
    #[inline(always)]
    fn peek(&mut self) -> Parsed<u8> {
        if let Some(byte @ b'!'..) = self.byte() {
            return Ok(byte);
        }
        self.at += blank_run(&self.text.as_bytes()[self.at..]);
        self.byte().ok_or_else(|| self.end())
    }

    #[inline(always)]
    fn byte(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    #[inline(always)]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.byte() == Some(byte);
        self.at += usize::from(found);
        found
    }

    #[cold]
    fn fault(&self, problem: Problem) -> Box<Fault> {
        Fault::new(problem, self.at)
    }

    #[cold]
    fn end(&self) -> Box<Fault> {
        Fault::new(Problem::End, self.text.len())
    }
}

#[inline(always)]
fn name_bit(name: Text<'_>) -> u64 {
    let bytes = name.raw().as_bytes();
    1 << ((bytes.len() * 5 + bytes.get(1).map_or(0, |&byte| usize::from(byte))) % 64)
}

/// A name that two of the members share, looking only at those whose bit is among `suspects`.
#[cold]
fn repeated_name<'a>(members: &[Member<'a>], suspects: u64) -> Option<Text<'a>> {
    let key = |name: Text<'a>| (name.form(), name.raw());
    let mut names = members
        .iter()
        .map(|member| member.name)
        .filter(|&name| name_bit(name) & suspects != 0);
    if members.len() <= 16 {
        while let Some(name) = names.next() {
            if names.clone().any(|later| key(later) == key(name)) {
                return Some(name);
            }
        }
        return None;
    }
    let mut names: Vec<_> = names.collect();
    names.sort_unstable_by_key(|&name| key(name));
    names
        .windows(2)
        .find(|pair| key(pair[0]) == key(pair[1]))
        .map(|pair| pair[0])
}
