//! Strings that keep their JSON escapes until somebody reads them.

use wide::u8x16;

use crate::prelude::*;

/// A string, possibly still in its JSON spelling.
#[derive(Debug, Clone, Copy)]
pub struct Text<'a> {
    raw: &'a str,
    length: u32,
    form: Form,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// The string itself.
    Plain,
    /// The inside of a valid JSON string that has escapes.
    Escaped,
    /// Likewise, and one of the escapes is a lone surrogate.
    Unpaired,
}

/// A stretch of a [`Text`].
#[derive(Clone, Copy)]
pub enum Piece<'a> {
    Run(&'a str),
    Escape(char),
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

    /// `raw` must be valid JSON, and `length` what [`Text::len`] gives.
    #[inline]
    pub fn spelled(raw: &'a str, form: Form, length: usize) -> Self {
        Self {
            raw,
            length: length as u32,
            form,
        }
    }

    #[inline]
    pub fn raw(self) -> &'a str {
        self.raw
    }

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

    /// Copies whole blocks and then steps back to the escape, since under wasmtime a copy of any other length is a call.
    fn resolve(self) -> String {
        const BLOCK: usize = 16;
        let (mut rest, mut text, mut written) =
            (self.raw.as_bytes(), vec![0; self.len() + BLOCK], 0);
        while !rest.is_empty() {
            let block = rest
                .first_chunk()
                .copied()
                .unwrap_or_else(|| core::array::from_fn(|at| *rest.get(at).unwrap_or(&0)));
            let escapes = u8x16::from_array(block)
                .simd_eq(u8x16::splat(b'\\'))
                .to_bitmask();
            let run = (escapes.trailing_zeros() as usize)
                .min(BLOCK)
                .min(rest.len());
            text[written..written + BLOCK].copy_from_slice(&block);
            (rest, written) = (&rest[run..], written + run);
            if escapes != 0 {
                let Some((piece, length)) = read_escape(rest) else {
                    break;
                };
                let character = if let Piece::Escape(own) = piece {
                    own
                } else {
                    char::REPLACEMENT_CHARACTER
                };
                (rest, written) = (
                    &rest[length..],
                    written + character.encode_utf8(&mut text[written..]).len(),
                );
            }
        }
        text.truncate(written);
        String::from_utf8(text).expect("only whole characters are written")
    }

    /// The exact string, lone surrogates included.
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

    /// The exact string as little-endian UTF-16, if [`Text::get`] loses something.
    pub fn exact_bytes(self) -> Option<Vec<u8>> {
        (self.form == Form::Unpaired).then(|| {
            self.utf16()
                .into_iter()
                .flat_map(u16::to_le_bytes)
                .collect()
        })
    }

    pub fn pieces(self) -> impl Iterator<Item = Piece<'a>> {
        let mut rest = self.raw;
        core::iter::from_fn(move || {
            let run = match self.form {
                Form::Plain => rest.len(),
                _ => memchr::memchr(b'\\', rest.as_bytes()).unwrap_or(rest.len()),
            };
            let (piece, length) = match run {
                0 => read_escape(rest.as_bytes())?,
                _ => (Piece::Run(&rest[..run]), run),
            };
            rest = &rest[length..];
            Some(piece)
        })
    }
}

/// Reads the escape that `bytes` starts with, and says how long it is.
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
    Some((Piece::Escape(character), 2))
}

fn read_unicode_escape(bytes: &[u8]) -> Option<(Piece<'static>, usize)> {
    let unit = |at: usize| {
        let digits = bytes.get(at..at + 6)?.strip_prefix(b"\\u")?;
        digits.iter().try_fold(0, |unit, &digit| {
            Some(unit << 4 | char::from(digit).to_digit(16)? as u16)
        })
    };
    let first = unit(0)?;
    let second = core::iter::once_with(|| unit(6)).flatten();
    Some(
        match char::decode_utf16(core::iter::once(first).chain(second)).next()? {
            Ok(character) => (Piece::Escape(character), 6 * character.len_utf16()),
            Err(_) => (Piece::LoneSurrogate(first), 6),
        },
    )
}
