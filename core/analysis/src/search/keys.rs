//! Reads the name in `name=value` or `"name": value` backwards, in text of any syntax.
//!
//! Text and an offset go in, and a name that borrows from the text comes out. Only a bounded number
//! of bytes is read, so asking at every separator stays linear.

/// How far back a key is read, and the blanks after it. A longer key is cut to its end.
const MAX_KEY_BYTES: usize = 64;

/// How far before a value its separator may be, as in `: "`.
const MAX_SEPARATOR_DISTANCE: usize = 4;

/// The name that a value stands under.
pub(crate) struct Key<'t> {
    /// The name without its quotes.
    pub name: &'t str,
    /// Whether a closing quote follows the name.
    pub is_quoted: bool,
    /// Its offset in the text, including the opening quote.
    pub start: usize,
}

/// The key before the `:` or `=` at the offset `separator`.
#[inline]
pub(crate) fn key_before(text: &[u8], separator: usize) -> Option<Key<'_>> {
    let head = &text[..separator];
    let blanks = count_trailing(head, |byte| matches!(byte, b' ' | b'\t'));
    let head = &head[..head.len() - blanks];

    let is_quoted = matches!(head.last(), Some(b'"' | b'\''));
    let quote_length = usize::from(is_quoted);
    let head = &head[..head.len() - quote_length];

    let start = head.len() - count_trailing(head, |byte| is_key_byte(byte, is_quoted));
    let name = str::from_utf8(&head[start..]).ok()?;
    if name.is_empty() {
        return None;
    }
    Some(Key {
        name,
        is_quoted,
        start: start.saturating_sub(quote_length),
    })
}

/// The name of the value that starts at `value_start`: `id` for the `7` of `"id": "7"`.
pub(crate) fn key_of_value(text: &[u8], value_start: usize) -> Option<&str> {
    let mut preceding = text[..value_start]
        .iter()
        .rev()
        .take(MAX_SEPARATOR_DISTANCE);
    let skipped = preceding.position(|byte| !matches!(byte, b'"' | b'\'' | b' '))?;
    let separator = value_start - 1 - skipped;
    if !matches!(text[separator], b':' | b'=') {
        return None;
    }
    Some(key_before(text, separator)?.name)
}

/// How many bytes at the end of `text` pass `test`, up to [`MAX_KEY_BYTES`].
#[inline]
fn count_trailing(text: &[u8], test: impl Fn(u8) -> bool) -> usize {
    let backwards = text.iter().rev().take(MAX_KEY_BYTES);
    backwards.take_while(|&&byte| test(byte)).count()
}

/// Any key may be like `user[api-key]` or `user%5Bid%5D`. Only a quoted one may be like `@type`,
/// `first name` or `größe`.
#[inline]
fn is_key_byte(byte: u8, is_quoted: bool) -> bool {
    byte.is_ascii_alphanumeric()
        || matches!(byte, b'_' | b'-' | b'.' | b'[' | b']' | b'%')
        || (is_quoted && matches!(byte, b' ' | b'$' | b'@' | 0x80..))
}
