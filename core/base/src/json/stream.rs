//! Reads JSON values out of a file of any size, one at a time.
//!
//! A window of the file is in memory. A value that runs past the window is parsed again from a new
//! window that starts with it. So the parser needs no state to resume from, and memory follows the
//! largest value rather than the file.

use super::fault::{Fault, Parsed, Problem};
use super::long_list::{LONG_RECORD_BYTES, LongLists};
use super::parse::Parser;
use crate::prelude::*;
use crate::tree::pointer::Pointer;
use crate::tree::{Arena, Value};
use crate::world::{File, Window, World};

/// How much of the file is read at a time, unless the caller chooses.
const WINDOW_BYTES: usize = 256 * 1024;

/// The largest window that is worth copying for a quicker check of its UTF-8.
const COPIED_WINDOW_BYTES: usize = 2 * WINDOW_BYTES;

/// What lies past the end of the window.
#[derive(Clone, Copy, PartialEq)]
enum AfterWindow {
    MoreText,
    InvalidUtf8,
    EndOfFile,
}

/// How an attempt to parse a value inside the window ended, unless in an error.
enum Attempt<T> {
    /// The value was whole, and its visitor gave this.
    Visited(T),
    /// The window ends inside the value, at this place, and the file goes on.
    RanPastWindow(Box<Fault>),
}

/// A value from a [`Stream`], valid until the stream moves on.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    /// The value as a tree.
    pub value: Value<'a>,
    /// The value as it stands in the file.
    pub source: &'a str,
    /// Where `source` starts in the file.
    pub offset: u64,
    /// Where the value is in its document.
    pub pointer: &'a str,
    /// The arena that holds the tree. It is emptied before the next value.
    pub arena: &'a Arena,
}

/// A position in a JSON file. The caller steps through the outer containers token by token, and has
/// the values inside them parsed whole.
pub struct Stream<'w> {
    world: &'w dyn World,
    file: File,
    /// The least number of new bytes that a read asks for.
    window_bytes: usize,
    window: String,
    /// Where the window starts in the file.
    window_start: u64,
    /// The offset in the window of the next byte to read.
    position: usize,
    after_window: AfterWindow,
    arena: Arena,
    /// How [`Stream::record`] reads a record that is mostly one list.
    long_lists: Option<LongLists>,
    /// Where the next value is in its document. The caller keeps it current; items and errors carry
    /// it.
    pub pointer: Pointer,
    /// How many levels of its document's limit are used up around the next value.
    pub(super) outer_levels: usize,
}

impl<'w> Stream<'w> {
    /// A stream at the start of `file`.
    pub fn new(world: &'w dyn World, file: File) -> Self {
        Self::with_window(world, file, WINDOW_BYTES)
    }

    /// A stream at the start of `file` that reads `window_bytes` at a time.
    pub fn with_window(world: &'w dyn World, file: File, window_bytes: usize) -> Self {
        Self {
            world,
            file,
            window_bytes,
            window: String::new(),
            window_start: 0,
            position: 0,
            after_window: AfterWindow::MoreText,
            arena: Arena::new(),
            long_lists: None,
            pointer: Pointer::default(),
            outer_levels: 0,
        }
    }

    /// The same stream, for a file whose records may have these very long lists.
    pub fn with_long_lists(self, long_lists: LongLists) -> Self {
        Self {
            long_lists: Some(long_lists),
            ..self
        }
    }

    /// The offset in the file of the next byte to read.
    pub fn offset(&self) -> u64 {
        self.window_start + self.position as u64
    }

    /// Moves to an offset at which an [`Item`] starts or ends.
    pub fn seek(&mut self, offset: u64) {
        let window_end = self.window_start + self.window.len() as u64;
        if (self.window_start..window_end).contains(&offset) {
            self.position = (offset - self.window_start) as usize;
        } else {
            self.window = String::new();
            self.window_start = offset;
            self.position = 0;
            self.after_window = AfterWindow::MoreText;
        }
    }

    /// Skips white space and gives the character after it, or `None` at the end of the file.
    pub fn peek(&mut self) -> Result<Option<char>> {
        loop {
            let rest = self.window[self.position..].trim_start_matches([' ', '\n', '\r', '\t']);
            self.position = self.window.len() - rest.len();
            if let Some(character) = rest.chars().next() {
                return Ok(Some(character));
            }
            match self.after_window {
                AfterWindow::MoreText => self.read_more()?,
                AfterWindow::InvalidUtf8 => return Err(self.error(Problem::InvalidUtf8)),
                AfterWindow::EndOfFile => return Ok(None),
            }
        }
    }

    /// Skips white space, steps over `character` if it comes next, and says whether it did.
    pub fn eat(&mut self, character: char) -> Result<bool> {
        let is_next = self.peek()? == Some(character);
        if is_next {
            self.position += character.len_utf8();
        }
        Ok(is_next)
    }

    /// Steps over a byte order mark at the start of the file, and says whether there was one.
    pub fn eat_byte_order_mark(&mut self) -> Result<bool> {
        self.eat('\u{feff}')
    }

    /// Parses the next value, which may nest `levels` deep, and hands it to `visit`.
    pub fn value<T>(
        &mut self,
        levels: usize,
        mut visit: impl FnMut(Item<'_>) -> Result<T>,
    ) -> Result<T> {
        // Skips white space, so that the item starts with the value itself.
        self.peek()?;
        let start = self.offset();
        let visited = self.parse_item(|parser| parser.value(levels), &mut visit)?;
        self.release_window_if_large(start);
        Ok(visited)
    }

    /// Like [`Stream::value`], for a record. If one of its [`LongLists`] makes it very long, that
    /// list has only the items that are needed.
    pub fn record<T>(
        &mut self,
        levels: usize,
        mut visit: impl FnMut(Item<'_>) -> Result<T>,
    ) -> Result<T> {
        self.peek()?;
        let start = self.offset();
        loop {
            let fault = match self.parse_in_window(|parser| parser.value(levels), &mut visit)? {
                Attempt::Visited(visited) => {
                    self.release_window_if_large(start);
                    return Ok(visited);
                }
                Attempt::RanPastWindow(fault) => fault,
            };
            let Some((lists, name)) = self.long_list_around(&fault) else {
                self.read_more()?;
                continue;
            };

            // The items of the list are read as records too, and must not be cut down in turn.
            self.long_lists = None;
            let mut visited = None;
            let reading = lists.read_record(self, name, levels, &mut |record| {
                visited = Some(visit(record));
            });
            self.long_lists = Some(lists);
            reading?;
            return visited.expect("a record that was read has been visited");
        }
    }

    /// The list in which the window ends, at `fault`, if that has made its record long.
    #[cold]
    fn long_list_around(&self, fault: &Fault) -> Option<(LongLists, &'static str)> {
        let lists = self.long_lists?;
        let member = fault.outermost_step()?;
        let name = lists.names.iter().find(|&&name| name == member)?;
        (fault.offset >= LONG_RECORD_BYTES).then_some((lists, name))
    }

    /// Frees the window if the value that was read from `start` is large. It would otherwise stay in
    /// memory while another file is read.
    #[inline]
    fn release_window_if_large(&mut self, start: u64) {
        if self.offset() - start <= Window::KEPT_BYTES as u64 {
            return;
        }
        self.window_start = self.offset();
        self.window = String::new();
        self.position = 0;
        self.after_window = AfterWindow::MoreText;
    }

    /// Parses a member's name and hands it to `visit`. The item's source includes the colon.
    pub fn name<T>(&mut self, mut visit: impl FnMut(Item<'_>) -> T) -> Result<T> {
        self.peek()?;
        self.parse_item(|parser| parser.name().map(Value::Text), &mut |item| {
            Ok(visit(item))
        })
    }

    /// Steps over a comma or the `close` bracket, and says whether it was a comma.
    pub fn separator(&mut self, close: char) -> Result<bool> {
        if self.eat(',')? {
            return Ok(true);
        }
        if self.eat(close)? {
            return Ok(false);
        }
        // `eat` has read on as far as the next character, so a spent window is a spent file.
        if self.position == self.window.len() {
            return Err(Error::truncated(self.pointer.as_str(), self.file.bytes));
        }
        Err(self.error(Problem::Expected("`,` or a closing bracket")))
    }

    /// Fails unless only white space is left.
    pub fn finish(&mut self) -> Result<()> {
        match self.peek()? {
            None => Ok(()),
            Some(_) => Err(self.error(Problem::TrailingData)),
        }
    }

    /// The error for a problem at the current position.
    pub(super) fn error(&self, problem: Problem) -> Error {
        Fault::new(problem, 0).into_error(self.pointer.as_str(), self.offset())
    }

    /// Runs `parse` at the current position, and hands its value to `visit`. Whenever the window
    /// ends inside the value, this reads more and parses again.
    fn parse_item<T>(
        &mut self,
        parse: impl for<'a> Fn(&mut Parser<'a>) -> Parsed<Value<'a>>,
        visit: &mut impl FnMut(Item<'_>) -> Result<T>,
    ) -> Result<T> {
        loop {
            match self.parse_in_window(&parse, visit)? {
                Attempt::Visited(result) => return Ok(result),
                Attempt::RanPastWindow(_) => self.read_more()?,
            }
        }
    }

    /// Runs `parse` once at the current position, and hands its value to `visit` if it is whole.
    fn parse_in_window<T>(
        &mut self,
        parse: impl for<'a> Fn(&mut Parser<'a>) -> Parsed<Value<'a>>,
        visit: &mut impl FnMut(Item<'_>) -> Result<T>,
    ) -> Result<Attempt<T>> {
        self.arena.reset();
        let text = &self.window[self.position..];
        let offset = self.offset();
        let mut parser = Parser::new(text, &self.arena);
        let mut fault = match parse(&mut parser) {
            // More digits may follow, or may have been cut off.
            Ok(Value::Number(_)) if parser.position == text.len() => {
                Fault::new(Problem::UnexpectedEnd, parser.position)
            }
            Ok(value) => {
                self.position += parser.position;
                let item = Item {
                    value,
                    source: &text[..parser.position],
                    offset,
                    pointer: self.pointer.as_str(),
                    arena: &self.arena,
                };
                return visit(item).map(Attempt::Visited);
            }
            Err(fault) => fault,
        };

        if fault.problem == Problem::UnexpectedEnd {
            match self.after_window {
                AfterWindow::MoreText => return Ok(Attempt::RanPastWindow(fault)),
                AfterWindow::InvalidUtf8 => fault.problem = Problem::InvalidUtf8,
                // The file may end inside a character, which the window leaves out.
                AfterWindow::EndOfFile => fault.offset = (self.file.bytes - offset) as usize,
            }
        }
        fault.outer_levels = self.outer_levels;
        Err(fault.into_error(self.pointer.as_str(), offset))
    }

    /// Replaces the window with one that starts at the current position and reaches further.
    fn read_more(&mut self) -> Result<()> {
        let unread = self.window.len() - self.position;
        // Growing by half keeps the retries for a huge value few, and their total time linear. The
        // window must also gain at least one whole character.
        let growth = (unread / 2).max(self.window_bytes).max(char::MAX_LEN_UTF8);
        let wanted = unread.saturating_add(growth);

        self.window_start = self.offset();
        self.position = 0;
        // Freed first, so that the old and the new window never take memory together.
        self.window = String::new();
        let wanted = u32::try_from(wanted).map_err(|_| self.too_large())?;
        let bytes = self
            .world
            .read(self.file.handle, self.window_start, wanted)?;
        let window_end = self.window_start + bytes.len() as u64;
        self.world.progress(window_end, self.file.bytes);

        let is_last = window_end >= self.file.bytes || bytes.len() < wanted as usize;
        self.after_window = if is_last {
            AfterWindow::EndOfFile
        } else {
            AfterWindow::MoreText
        };
        self.set_window(bytes);
        Ok(())
    }

    /// Makes a window of `bytes`, as far as they are whole and valid UTF-8 characters.
    fn set_window(&mut self, mut bytes: Vec<u8>) {
        // A check with SIMD and a copy are quicker than the standard library's check in place.
        if bytes.len() <= COPIED_WINDOW_BYTES
            && let Ok(text) = simdutf8::compat::from_utf8(&bytes)
        {
            self.window = text.to_owned();
            return;
        }
        // This runs at most twice, since the bytes are valid once they have been cut.
        self.window = loop {
            let error = match String::from_utf8(bytes) {
                Ok(text) => break text,
                Err(error) => error,
            };
            let utf8_error = error.utf8_error();
            // An error without a length is only a character that the read has cut in two.
            if utf8_error.error_len().is_some() {
                self.after_window = AfterWindow::InvalidUtf8;
            }
            bytes = error.into_bytes();
            bytes.truncate(utf8_error.valid_up_to());
        };
    }

    /// The error for a value that is longer than one read can be.
    fn too_large(&self) -> Error {
        let reason = "a record of gigabytes starts";
        let remedy = "Export the capture again without its largest bodies.";
        Error::malformed(self.pointer.as_str(), self.offset(), reason, remedy)
    }
}
