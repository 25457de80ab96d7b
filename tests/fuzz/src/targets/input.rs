//! A fuzzer gives one string of bytes. A target that needs two, such as a request and a response, splits it.

use memchr::memmem;

const SEPARATOR: &[u8] = b"\x1f\x1f";

/// An input that [`split_input`] takes apart into `first` and `second`.
pub fn join_input(first: impl AsRef<[u8]>, second: impl AsRef<[u8]>) -> Vec<u8> {
    [first.as_ref(), SEPARATOR, second.as_ref()].concat()
}

/// What comes before and after the first separator. Without one, the second part is empty.
pub fn split_input(input: &[u8]) -> (&[u8], &[u8]) {
    match memmem::find(input, SEPARATOR) {
        Some(start) => (&input[..start], &input[start + SEPARATOR.len()..]),
        None => (input, b""),
    }
}
