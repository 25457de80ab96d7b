//! Reads JSON values out of a file of any size, one at a time.
//!
//! A window of the file is in memory. A value that runs past the window is parsed again from a new one that
//! starts with it, so the parser needs no state to resume from, and memory follows the largest value.

use super::parse::{Fault, Parsed, Parser, Problem};
use crate::prelude::*;
use crate::tree::pointer::Pointer;
use crate::tree::{Arena, Value};
use crate::world::{File, World};

const WINDOW_BYTES: usize = 256 * 1024;

/// What lies past the end of the window.
#[derive(Clone, Copy, PartialEq)]
enum Beyond {
    More,
    InvalidUtf8,
    Nothing,
}

/// A value, valid until the stream moves on.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub value: Value<'a>,
    /// The value as it stands in the file.
    pub source: &'a str,
    pub offset: u64,
    pub pointer: &'a str,
    pub arena: &'a Arena,
}

pub struct Stream<'w> {
    world: &'w dyn World,
    file: File,
    window_bytes: usize,
    window: String,
    /// Where the window starts in the file.
    start: u64,
    at: usize,
    beyond: Beyond,
    arena: Arena,
    /// Where the next value is in its document. The caller keeps it current; items and errors carry it.
    pub pointer: Pointer,
}

impl<'w> Stream<'w> {
    pub fn new(world: &'w dyn World, file: File) -> Self {
        Self::with_window(world, file, WINDOW_BYTES)
    }

    pub fn with_window(world: &'w dyn World, file: File, window_bytes: usize) -> Self {
        let (window, arena, pointer) = Default::default();
        Self {
            world,
            file,
            window_bytes,
            window,
            start: 0,
            at: 0,
            beyond: Beyond::More,
            arena,
            pointer,
        }
    }

    pub fn offset(&self) -> u64 {
        self.start + self.at as u64
    }

    /// Moves to an offset that an [`Item`] gave.
    pub fn seek(&mut self, offset: u64) {
        match offset
            .checked_sub(self.start)
            .filter(|&at| at < self.window.len() as u64)
        {
            Some(at) => self.at = at as usize,
            None => {
                (self.window, self.start, self.at, self.beyond) =
                    (String::new(), offset, 0, Beyond::More)
            }
        }
    }

    /// Skips white space and gives the character after it, or `None` at the end of the file.
    pub fn peek(&mut self) -> Result<Option<char>> {
        loop {
            let rest = self.window[self.at..].trim_start_matches([' ', '\n', '\r', '\t']);
            self.at = self.window.len() - rest.len();
            match (rest.chars().next(), self.beyond) {
                (None, Beyond::More) => self.advance()?,
                (None, Beyond::InvalidUtf8) => return Err(self.error(Problem::Utf8)),
                (next, _) => return Ok(next),
            }
        }
    }

    /// Steps over `character` if it comes next.
    pub fn eat(&mut self, character: char) -> Result<bool> {
        let found = self.peek()? == Some(character);
        self.at += if found { character.len_utf8() } else { 0 };
        Ok(found)
    }

    /// Steps over a byte order mark at the start of the file, and says whether there was one.
    pub fn eat_byte_order_mark(&mut self) -> Result<bool> {
        self.eat('\u{feff}')
    }

    /// Parses the next value, which may nest `levels` deep, and hands it to `take`.
    pub fn value<T>(
        &mut self,
        levels: usize,
        mut take: impl FnMut(Item<'_>) -> Result<T>,
    ) -> Result<T> {
        self.peek()?;
        self.attempt(|parser| parser.value(levels), &mut take)
    }

    /// Parses a member's name and its colon.
    pub fn name<T>(&mut self, mut take: impl FnMut(Item<'_>) -> T) -> Result<T> {
        self.peek()?;
        self.attempt(|parser| parser.name().map(Value::Text), &mut |item| {
            Ok(take(item))
        })
    }

    /// Steps over a comma or the closing bracket, and says whether more follows.
    pub fn separator(&mut self, close: char) -> Result<bool> {
        if self.eat(',')? {
            return Ok(true);
        }
        match (self.eat(close)?, self.peek_loaded()) {
            (true, _) => Ok(false),
            (false, None) => Err(self.end_error()),
            (false, Some(_)) => Err(self.error(Problem::Expected("`,` or a closing bracket"))),
        }
    }

    /// Fails unless only white space is left.
    pub fn finish(&mut self) -> Result<()> {
        self.peek()?
            .map_or(Ok(()), |_| Err(self.error(Problem::Trailing)))
    }

    pub(super) fn error(&self, problem: Problem) -> Error {
        Fault::new(problem, 0).into_error(self.pointer.as_str(), self.offset())
    }

    fn end_error(&self) -> Error {
        Error::truncated(self.pointer.as_str(), self.file.bytes)
    }

    fn peek_loaded(&self) -> Option<&u8> {
        self.window.as_bytes().get(self.at)
    }

    fn attempt<T>(
        &mut self,
        parse: impl for<'a> Fn(&mut Parser<'a>) -> Parsed<Value<'a>>,
        take: &mut impl FnMut(Item<'_>) -> Result<T>,
    ) -> Result<T> {
        loop {
            self.arena.reset();
            let (text, offset) = (&self.window[self.at..], self.offset());
            let mut parser = Parser::new(text, &self.arena);
            let mut fault = match parse(&mut parser) {
                // More digits may follow, or may have been cut off.
                Ok(Value::Number(_)) if parser.at == text.len() => {
                    Fault::new(Problem::End, parser.at)
                }
                Ok(value) => {
                    let (source, pointer) = (&text[..parser.at], self.pointer.as_str());
                    self.at += parser.at;
                    return take(Item {
                        value,
                        source,
                        offset,
                        pointer,
                        arena: &self.arena,
                    });
                }
                Err(fault) => fault,
            };
            drop(parser);
            match (fault.problem, self.beyond) {
                (Problem::End, Beyond::More) => {
                    self.advance()?;
                    continue;
                }
                (Problem::End, Beyond::InvalidUtf8) => fault.problem = Problem::Utf8,
                // The file may end inside a character, which the window leaves out.
                (Problem::End, Beyond::Nothing) => {
                    fault.offset = (self.file.bytes - offset) as usize
                }
                _ => {}
            }
            return Err(fault.into_error(self.pointer.as_str(), offset));
        }
    }

    /// Replaces the window with one that starts at the current offset and reaches further.
    fn advance(&mut self) -> Result<()> {
        let unread = self.window.len() - self.at;
        // Four more bytes always complete a character.
        let wanted = unread.saturating_add((unread / 2).max(self.window_bytes).max(4));
        (self.start, self.at) = (self.offset(), 0);
        // Freed first, so that the old and the new window never take memory together.
        self.window = String::new();
        let wanted = u32::try_from(wanted).map_err(|_| self.too_large())?;
        let mut bytes = self.world.read(self.file.handle, self.start, wanted)?;
        let end = self.start + bytes.len() as u64;
        self.world.progress(end, self.file.bytes);
        let at_end = end >= self.file.bytes || bytes.len() < wanted as usize;
        self.beyond = if at_end {
            Beyond::Nothing
        } else {
            Beyond::More
        };
        // Checking with vectors and copying is quicker than checking in place. A large window is not copied.
        if bytes.len() <= 2 * WINDOW_BYTES
            && let Ok(text) = simdutf8::compat::from_utf8(&bytes)
        {
            self.window = text.to_owned();
            return Ok(());
        }
        loop {
            match String::from_utf8(bytes) {
                Ok(window) => {
                    self.window = window;
                    return Ok(());
                }
                Err(error) => {
                    let flaw = error.utf8_error();
                    if flaw.error_len().is_some() {
                        self.beyond = Beyond::InvalidUtf8;
                    }
                    bytes = error.into_bytes();
                    bytes.truncate(flaw.valid_up_to());
                }
            }
        }
    }

    fn too_large(&self) -> Error {
        let remedy = "Export the capture again without its largest bodies.";
        Error::malformed(
            self.pointer.as_str(),
            self.offset(),
            "a record of gigabytes starts",
            remedy,
        )
    }
}
