//! Finds where runs of string content or white space end, mostly 16 bytes at a time.
//!
//! A byte is *literal* if it can stand in a JSON string as it is: any but a quote, a backslash or a
//! control character.
//!
//! Comparing a block gives a vector in which each matching byte is all ones. `to_bitmask` packs
//! that into an integer whose bit `i` is for byte `i`, so `trailing_zeros` is the index of the
//! first match.

use wide::u8x16;

/// How many bytes are compared at once.
const BLOCK: usize = 16;

/// A block and the one byte after it, so that each byte of the block has a successor.
type Lookahead = [u8; BLOCK + 1];

/// The length, with its quotes, of the string that `json` starts with. `None` if it starts with no
/// string, or the string never ends.
pub fn string_length(json: &[u8]) -> Option<usize> {
    const QUOTES: usize = 2;

    let after_quote = json.strip_prefix(b"\"")?;
    let mut is_escaped = false;
    for (inner_length, &byte) in after_quote.iter().enumerate() {
        if byte == b'"' && !is_escaped {
            return Some(inner_length + QUOTES);
        }
        is_escaped = !is_escaped && byte == b'\\';
    }
    None
}

/// How many leading bytes are literal.
#[inline(always)]
pub(super) fn literal_run(bytes: &[u8]) -> usize {
    run_until(bytes, non_literal_bytes)
}

/// Whether all bytes are literal. For a short string this is quicker than [`literal_run`].
#[inline(always)]
pub(super) fn is_literal(bytes: &[u8]) -> bool {
    let is_literal_block =
        |block: u128| !non_literal_bytes(u8x16::from_array(block.to_le_bytes())).any();

    // From 8 to 15 bytes: the first eight and the last eight overlap, and make one block.
    if let Some(first) = bytes.first_chunk()
        && let Some(last) = bytes.last_chunk()
        && bytes.len() < BLOCK
    {
        let first = u128::from(u64::from_le_bytes(*first));
        let last = u128::from(u64::from_le_bytes(*last));
        return is_literal_block((first << 64) | last);
    }
    // From 16 bytes on: the whole blocks, and then the last 16 bytes, which cover the remainder.
    if let Some(last_block) = bytes.last_chunk::<BLOCK>() {
        let (whole_blocks, _) = bytes.as_chunks();
        let mut blocks = whole_blocks.iter().chain([last_block]);
        return blocks.all(|block| is_literal_block(u128::from_le_bytes(*block)));
    }
    bytes
        .iter()
        .all(|&byte| byte >= b' ' && byte != b'"' && byte != b'\\')
}

/// A stretch of a string's spelling that has only literal bytes and two-byte escapes.
pub(super) struct EscapedRun {
    /// Its length in bytes, as spelled.
    pub length: usize,
    /// How many escapes it has.
    pub escapes: usize,
}

/// Measures the leading bytes that are literal, or are the common escapes `\"`, `\n`, `\t` and
/// `\/`.
///
/// JSON inside a JSON string has an escape every few bytes, so this passes them without a branch.
/// In the last 16 bytes it may stop at a common escape too. It never stops inside an escape.
#[inline(always)]
pub(super) fn escaped_run(bytes: &[u8]) -> EscapedRun {
    let mut length = 0;
    let mut escapes = 0;
    // 1 if the previous block ended with a backslash. Carrying that over, rather than stepping past
    // the escaped byte, keeps the stride fixed, so that the processor can load the next block
    // early.
    let mut carry = 0;
    while let Some(lookahead) = bytes[length..].first_chunk() {
        let (block, successors) = with_successors(lookahead);
        let backslashes = equal_to(block, b'\\').to_bitmask();
        let before_common = equal_to(successors, b'"')
            | equal_to(successors, b'n')
            | equal_to(successors, b't')
            | equal_to(successors, b'/');
        let other_escapes = backslashes & !before_common.to_bitmask();
        let inside_escapes = backslashes | (backslashes << 1) | carry;
        let quotes_and_controls = non_literal_bytes(block).to_bitmask() & !inside_escapes;

        let stops = other_escapes | quotes_and_controls;
        if stops != 0 {
            let first_stop = stops.trailing_zeros();
            let before_stop = (1 << first_stop) - 1;
            return EscapedRun {
                length: length + first_stop as usize,
                escapes: escapes + (backslashes & before_stop).count_ones() as usize,
            };
        }
        length += BLOCK;
        escapes += backslashes.count_ones() as usize;
        carry = backslashes >> (BLOCK - 1);
    }
    length += carry as usize;
    length += literal_run(&bytes[length..]);
    EscapedRun { length, escapes }
}

/// Whether a string's spelling may have `\/` or `\u`, which RFC 8785 may spell otherwise.
///
/// It also says yes to an escaped backslash before `/` or `u`, which costs only time.
pub(super) fn has_optional_escape(bytes: &[u8]) -> bool {
    let has_one = |lookahead: &Lookahead| {
        let (block, successors) = with_successors(lookahead);
        let before_slash_or_u = equal_to(successors, b'/') | equal_to(successors, b'u');
        (equal_to(block, b'\\') & before_slash_or_u).any()
    };
    let Some(last) = bytes.last_chunk() else {
        let mut pairs = bytes.windows(2);
        return pairs.any(|pair| matches!(pair, [b'\\', b'/' | b'u']));
    };
    // The last 17 bytes cover the remainder that the whole blocks leave.
    let block_starts = (0..bytes.len()).step_by(BLOCK);
    let mut whole_blocks = block_starts.map_while(|start| bytes[start..].first_chunk());
    has_one(last) || whole_blocks.any(has_one)
}

/// How many leading bytes are white space.
#[inline(never)]
pub(super) fn blank_run(bytes: &[u8]) -> usize {
    run_until(bytes, |block| {
        let blanks = equal_to(block, b' ')
            | equal_to(block, b'\n')
            | equal_to(block, b'\r')
            | equal_to(block, b'\t');
        !blanks
    })
}

/// How many bytes come before the first that `mark_stops` marks.
///
/// It must mark NUL, which pads the last block, so that the run never passes the end of `bytes`.
#[inline(always)]
fn run_until(bytes: &[u8], mark_stops: impl Fn(u8x16) -> u8x16 + Copy) -> usize {
    // `BLOCK` or more, for a block without a stop.
    let first_stop = move |block: &[u8; BLOCK]| {
        let stops = mark_stops(u8x16::from_array(*block));
        stops.to_bitmask().trailing_zeros() as usize
    };
    // Most runs end in the first block. Under wasmtime every loop pays for a deadline check, so
    // those runs enter none.
    match bytes.first_chunk().map(first_stop) {
        Some(index @ ..BLOCK) => index,
        _ => long_run(bytes, first_stop),
    }
}

/// The loop of [`run_until`], which is kept out of line so that its callers stay small.
#[inline(never)]
fn long_run(bytes: &[u8], first_stop: impl Fn(&[u8; BLOCK]) -> usize) -> usize {
    let (blocks, tail) = bytes.as_chunks();
    for (block_number, block) in blocks.iter().enumerate() {
        let index = first_stop(block);
        if index < BLOCK {
            return block_number * BLOCK + index;
        }
    }
    let mut padded_tail = [0; BLOCK];
    padded_tail[..tail.len()].copy_from_slice(tail);
    blocks.len() * BLOCK + first_stop(&padded_tail)
}

/// Marks the quotes, backslashes and control characters.
#[inline(always)]
fn non_literal_bytes(block: u8x16) -> u8x16 {
    const LAST_CONTROL: u8 = 0x1f;

    // `min(byte, limit) == byte` is `byte <= limit`.
    let controls = block.min(u8x16::splat(LAST_CONTROL)).simd_eq(block);
    controls | equal_to(block, b'"') | equal_to(block, b'\\')
}

/// Marks the bytes that are `byte`.
#[inline(always)]
fn equal_to(block: u8x16, byte: u8) -> u8x16 {
    block.simd_eq(u8x16::splat(byte))
}

/// A block, and the byte after each of its bytes.
///
/// Both are loaded straight from the input: a load from a copy would have to wait for its stores.
#[inline(always)]
fn with_successors(lookahead: &Lookahead) -> (u8x16, u8x16) {
    let [block @ .., _] = lookahead;
    let [_, successors @ ..] = lookahead;
    (u8x16::from_array(*block), u8x16::from_array(*successors))
}
