//! Stands in for the codecs in a build without `std`, which their crates need. Nothing is ever
//! inflated.

use afterwire_base::prelude::*;

use super::Failure;

pub(super) fn inflate(
    _coding: &str,
    _input: &mut &[u8],
    _output: &mut Vec<u8>,
    _limit: u64,
) -> Result<(), Failure> {
    Err(Failure::Unsupported)
}

#[derive(Default)]
pub(super) struct DeflateStream;

impl DeflateStream {
    pub fn inflate(&mut self, _input: &[u8], _limit: usize) -> Result<Vec<u8>, Failure> {
        Err(Failure::Unsupported)
    }
}
