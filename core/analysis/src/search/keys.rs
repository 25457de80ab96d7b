//! The name in `name=value` or `"name": value`, in text of any syntax.

/// Longer than this, it is data.
const KEY_BYTES: usize = 64;

pub struct Key<'t> {
    pub name: &'t str,
    pub is_quoted: bool,
    /// Where it starts, with its quote.
    pub start: usize,
}

/// The key before the `:` or `=` at `separator`.
#[inline]
pub(crate) fn key_before(text: &[u8], separator: usize) -> Option<Key<'_>> {
    let head = &text[..separator];
    let head = &head[..head.len()
        - head
            .iter()
            .rev()
            .take(KEY_BYTES)
            .take_while(|byte| b" \t".contains(byte))
            .count()];
    let unquoted = head.strip_suffix(b"\"").or(head.strip_suffix(b"'"));
    let (is_quoted, head) = (unquoted.is_some(), unquoted.unwrap_or(head));
    let is_part = |byte: &&u8| {
        byte.is_ascii_alphanumeric()
            || b"_-.[]%".contains(byte)
            || (is_quoted && matches!(byte, b' ' | b'$' | b'@' | 0x80..))
    };
    let start = head.len()
        - head
            .iter()
            .rev()
            .take(KEY_BYTES)
            .take_while(is_part)
            .count();
    let name = str::from_utf8(&head[start..])
        .ok()
        .filter(|name| !name.is_empty())?;
    Some(Key {
        name,
        is_quoted,
        start: start.saturating_sub(usize::from(is_quoted)),
    })
}

/// The key of the value that starts at `at`.
pub(crate) fn key_of_value(text: &[u8], at: usize) -> Option<&str> {
    let separator = text[..at]
        .iter()
        .rev()
        .take(4)
        .position(|byte| !b"\"' ".contains(byte))
        .map(|back| at - 1 - back)?;
    b":="
        .contains(&text[separator])
        .then(|| key_before(text, separator))?
        .map(|key| key.name)
}
