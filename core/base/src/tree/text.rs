//! Strings that keep their JSON escapes until somebody reads them.
//!
//! Most strings of a capture are never read, so the parser only checks and measures them. JSON can
//! also spell half of a surrogate pair, such as `"\ud83d"`, which a Rust string cannot hold.
//! Keeping the spelling means that such a *lone surrogate* is never lost.

use wide::u8x16;

use crate::prelude::*;

/// The length of an escape such as `\n`.
const SHORT_ESCAPE_BYTES: usize = 2;

/// The length of an escape such as `\u00e9`.
const UNICODE_ESCAPE_BYTES: usize = 6;

/// A string, possibly still in its JSON spelling.
#[derive(Debug, Clone, Copy)]
pub struct Text<'a> {
    raw: &'a str,
    /// The length in bytes once the escapes are resolved.
    length: u32,
    form: Form,
}

/// How a [`Text`] stores its string.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// As the string itself.
    Plain,
    /// As the inside of a valid JSON string that has escapes.
    Escaped,
    /// As the inside of a valid JSON string, one of whose escapes is a lone surrogate.
    Unpaired,
}

/// A stretch of a [`Text`].
#[derive(Clone, Copy)]
pub enum Piece<'a> {
    /// Characters that stand for themselves.
    Run(&'a str),
    /// The character that an escape, or a surrogate pair of escapes, stands for.
    Escape(char),
    /// The code unit of an escape that is half of a surrogate pair, without the other half.
    LoneSurrogate(u16),
}

impl<'a> Text<'a> {
    /// The string itself, with nothing to resolve.
    #[inline]
    pub const fn plain(text: &'a str) -> Self {
        Self {
            raw: text,
            length: text.len() as u32,
            form: Form::Plain,
        }
    }

    /// A string that still has its escapes.
    ///
    /// `raw` must be the inside of a valid JSON string, and `resolved_length` its length in bytes
    /// once the escapes are resolved.
    #[inline]
    pub(crate) fn with_escapes(raw: &'a str, form: Form, resolved_length: usize) -> Self {
        Self {
            raw,
            length: resolved_length as u32,
            form,
        }
    }

    /// The string as it is stored, with any escapes unresolved.
    #[inline]
    pub fn raw(self) -> &'a str {
        self.raw
    }

    /// Whether [`Text::raw`] has escapes, and of which kind.
    #[inline]
    pub fn form(self) -> Form {
        self.form
    }

    /// The length of [`Text::get`] in bytes.
    pub fn len(self) -> usize {
        self.length as usize
    }

    /// Whether the string is empty.
    pub fn is_empty(self) -> bool {
        self.length == 0
    }

    /// The string, with U+FFFD for each lone surrogate.
    #[inline]
    pub fn get(self) -> Cow<'a, str> {
        if self.form == Form::Plain {
            self.raw.into()
        } else {
            self.resolve().into()
        }
    }

    /// Replaces each escape with its character.
    ///
    /// Under wasmtime a copy of variable length is a function call. So this always copies a whole
    /// block, counts only the bytes before the block's first backslash, and overwrites the others.
    fn resolve(self) -> String {
        const BLOCK: usize = 16;

        let mut rest = self.raw.as_bytes();
        // The last block may reach past the end of the string.
        let mut resolved = vec![0; self.len() + BLOCK];
        let mut written = 0;
        while !rest.is_empty() {
            let block: [u8; BLOCK] = match rest.first_chunk() {
                Some(block) => *block,
                None => core::array::from_fn(|index| *rest.get(index).unwrap_or(&0)),
            };
            let backslashes = u8x16::from_array(block)
                .simd_eq(u8x16::splat(b'\\'))
                .to_bitmask();
            let first_backslash = backslashes.trailing_zeros() as usize;
            let run_length = first_backslash.min(BLOCK).min(rest.len());
            resolved[written..written + BLOCK].copy_from_slice(&block);
            written += run_length;
            rest = &rest[run_length..];

            if backslashes != 0 {
                let Some((piece, escape_length)) = read_escape(rest) else {
                    break;
                };
                let character = match piece {
                    Piece::Escape(character) => character,
                    Piece::LoneSurrogate(_) | Piece::Run(_) => char::REPLACEMENT_CHARACTER,
                };
                rest = &rest[escape_length..];
                written += character.encode_utf8(&mut resolved[written..]).len();
            }
        }
        resolved.truncate(written);
        String::from_utf8(resolved).expect("only whole characters are written")
    }

    /// The exact string as UTF-16, lone surrogates included.
    pub fn utf16(self) -> Vec<u16> {
        let mut units = Vec::with_capacity(self.len());
        for piece in self.pieces() {
            match piece {
                Piece::Run(run) => units.extend(run.encode_utf16()),
                Piece::Escape(character) => {
                    units.extend_from_slice(character.encode_utf16(&mut [0; 2]))
                }
                Piece::LoneSurrogate(unit) => units.push(unit),
            }
        }
        units
    }

    /// The exact string as little-endian UTF-16, if it has a lone surrogate for [`Text::get`] to
    /// lose.
    pub fn exact_bytes(self) -> Option<Vec<u8>> {
        if self.form != Form::Unpaired {
            return None;
        }
        let units = self.utf16();
        Some(units.into_iter().flat_map(u16::to_le_bytes).collect())
    }

    /// Splits the string into its escapes and the runs between them.
    pub(crate) fn pieces(self) -> impl Iterator<Item = Piece<'a>> {
        let mut rest = self.raw;
        core::iter::from_fn(move || {
            let run_length = match self.form {
                Form::Plain => rest.len(),
                Form::Escaped | Form::Unpaired => {
                    memchr::memchr(b'\\', rest.as_bytes()).unwrap_or(rest.len())
                }
            };
            let (piece, length) = match run_length {
                // At the end of the string there is no escape, which ends the iteration.
                0 => read_escape(rest.as_bytes())?,
                _ => (Piece::Run(&rest[..run_length]), run_length),
            };
            rest = &rest[length..];
            Some(piece)
        })
    }
}

/// Reads the JSON escape that `bytes` starts with, and gives it with its length in bytes.
///
/// The first byte must be a backslash. `None` if the escape is malformed or cut short.
#[inline]
pub fn read_escape(bytes: &[u8]) -> Option<(Piece<'static>, usize)> {
    let character = match *bytes.get(1)? {
        literal @ (b'"' | b'\\' | b'/') => char::from(literal),
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        _ => return read_unicode_escape(bytes),
    };
    Some((Piece::Escape(character), SHORT_ESCAPE_BYTES))
}

/// Reads one `\uXXXX`, or two if they are a surrogate pair.
fn read_unicode_escape(bytes: &[u8]) -> Option<(Piece<'static>, usize)> {
    let first = read_code_unit(bytes)?;
    if let Some(character) = char::from_u32(first.into()) {
        return Some((Piece::Escape(character), UNICODE_ESCAPE_BYTES));
    }
    // Only a surrogate is no character by itself.
    if let Some(second) = read_code_unit(&bytes[UNICODE_ESCAPE_BYTES..])
        && let Some(Ok(character)) = char::decode_utf16([first, second]).next()
    {
        return Some((Piece::Escape(character), 2 * UNICODE_ESCAPE_BYTES));
    }
    Some((Piece::LoneSurrogate(first), UNICODE_ESCAPE_BYTES))
}

/// The value of the `\uXXXX` that `bytes` starts with.
#[inline]
fn read_code_unit(bytes: &[u8]) -> Option<u16> {
    let digits = bytes.get(..UNICODE_ESCAPE_BYTES)?.strip_prefix(b"\\u")?;
    let mut unit = 0;
    for &digit in digits {
        let nibble = char::from(digit).to_digit(16)?;
        unit = (unit << 4) | nibble as u16;
    }
    Some(unit)
}
