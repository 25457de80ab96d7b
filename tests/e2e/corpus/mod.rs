//! The tests that read the corpus: real producers' files, with expectations that were worked out without Afterwire.
//!
//! The corpus is not part of the repository. It is the folder in `AFTERWIRE_CORPUS`, or else `../shared/captures`, with
//! `apps` and `tools` beside it. `./x test` tells these tests by the word "corpus" in their path, so no other test may
//! have it.

mod api;
mod captures;
mod diagnosis;
mod protobuf;
mod qlog;
mod samples;
mod sanitized;
mod standin;
