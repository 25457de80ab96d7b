//! Finds long runs of one class of bytes, such as base64 digits. Text goes in and ranges come out,
//! without any allocation.

use core::ops::Range;

/// Each run of at least `min_length` bytes that all pass `is_member`, from its start to its end.
#[inline]
pub(crate) fn long_runs(
    text: &[u8],
    min_length: usize,
    is_member: impl Fn(u8) -> bool,
) -> impl Iterator<Item = Range<usize>> {
    let mut position = 0;
    core::iter::from_fn(move || {
        // No run can start at or before a window's last outsider. Looking for that from the far
        // end steps over most of the text without reading it.
        loop {
            let window = text.get(position..position + min_length)?;
            match window.iter().rposition(|&byte| !is_member(byte)) {
                Some(outsider) => position += outsider + 1,
                None => break,
            }
        }
        let start = position;
        let after_window = text[start + min_length..].iter();
        position += min_length + after_window.take_while(|&&byte| is_member(byte)).count();
        Some(start..position)
    })
}
