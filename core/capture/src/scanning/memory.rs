//! Tells whether a large part of a file fits the engine's memory, and words the warning if it does not.

use afterwire_base::prelude::*;
use afterwire_base::{limits, wording};

/// Whether there is room for so many `COPIES` of `size` bytes.
///
/// The core is not told its limit, so this asks the allocator. The pages are never touched.
pub(crate) fn fits<const COPIES: usize>(size: u64) -> bool {
    let Ok(size) = usize::try_from(size) else {
        return false;
    };
    let mut copies = [const { Vec::<u8>::new() }; COPIES];
    let fits = copies
        .iter_mut()
        .all(|copy| copy.try_reserve_exact(size).is_ok());
    // The optimizer may take an allocation that is never used to have succeeded.
    core::hint::black_box(&copies);
    fits
}

/// A warning for each of the first few parts that were held back, which are given by name and size.
pub(crate) fn held_back_warnings(parts: impl Iterator<Item = (String, u64)>) -> Vec<String> {
    let mut warnings: Vec<_> = parts
        .map(|(name, size)| held_back_warning(&name, size))
        .collect();
    let unlisted = warnings.len().saturating_sub(limits::DEVIATION_POINTERS);
    if unlisted > 0 {
        warnings.truncate(limits::DEVIATION_POINTERS);
        warnings.push(format!("The memory limit held back {unlisted} more."));
    }
    warnings
}

fn held_back_warning(name: &str, size: u64) -> String {
    /// A body is held as it is, decoded and on its way out, and buffers grow in steps.
    const COPIES: u64 = 4;
    const MARGIN_MIB: u64 = 32;

    let enough_mib = size.div_ceil(1 << 20) * COPIES + MARGIN_MIB;
    let remedy = if enough_mib <= limits::WASM_MEMORY_MIB {
        format!("--memory-mib {enough_mib} or --engine native")
    } else {
        "--engine native".to_owned()
    };
    format!(
        "The memory limit held back the content of {name}, which is sound and has {}. Its record is \
         kept. To read it, use {remedy}.",
        wording::size(size)
    )
}
