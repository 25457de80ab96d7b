//! Measures runs of like bytes in a text: an offset and a class of bytes go in, and the run's other end comes out.

/// Whether `byte` is a letter, a digit, `_` or `-`.
#[inline]
pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

/// Where the run that starts at `start` ends.
pub(super) fn run_end(text: &[u8], start: usize, is_in_run: impl Fn(u8) -> bool) -> usize {
    let following = text[start..].iter();
    start + following.take_while(|&&byte| is_in_run(byte)).count()
}

/// Where the run that ends at `end` starts, looking at most `longest` bytes back.
pub(super) fn run_start(
    text: &[u8],
    end: usize,
    longest: usize,
    is_in_run: impl Fn(u8) -> bool,
) -> usize {
    let preceding = text[..end].iter().rev().take(longest);
    end - preceding.take_while(|&&byte| is_in_run(byte)).count()
}
