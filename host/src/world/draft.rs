//! What an operation has written so far.
//!
//! Bytes go in, part by part, and a commit turns them into [`Products`]. A draft that is dropped
//! leaves nothing behind.

use std::fs::File;
use std::io::Write;
use std::sync::Arc;

use afterwire_base::error::Result;

use super::access::{Products, RetainedEvidence};
use crate::errors;
use crate::files::{self, OutputFile};

/// Which field of a [`Draft`] a write goes to.
#[derive(Clone, Copy)]
pub(super) enum Part {
    Output,
    File,
    Index,
    Memo,
}

/// The outputs of an operation, none of which anybody else can see yet.
#[derive(Default)]
pub(super) struct Draft {
    /// The result for the caller, unless that is streamed.
    output: Vec<u8>,
    /// The file that the operation makes.
    pub file: Option<OutputFile>,
    /// The index of the Evidence in `file`, if that is to be retained.
    pub index: Option<File>,
    /// A note on the retained Evidence that is being viewed, for later views to read.
    pub memo: Option<File>,
}

/// A draft that holds whole Evidence, and so is worth keeping even if the operation then fails.
pub(super) struct Sealed {
    pub evidence_id: String,
    pub draft: Draft,
}

impl Draft {
    /// Appends `bytes` to `part`.
    pub fn write(&mut self, part: Part, bytes: &[u8]) -> Result<()> {
        match part {
            Part::Output => {
                self.output.extend_from_slice(bytes);
                Ok(())
            }
            Part::File => self.output_file()?.write(bytes),
            Part::Index => {
                let appended = append_or_discard(self.index.as_mut(), bytes);
                // The index is retained with its Evidence, so both count against one limit.
                let within_limit = self.output_file()?.count_retained(bytes.len());
                appended.and(within_limit)
            }
            Part::Memo => append_or_discard(self.memo.as_mut(), bytes),
        }
    }

    /// Puts a named output file in place, and hands over all the other parts.
    pub fn commit(self, sealed_id: Option<String>) -> Result<Products> {
        let file_to_retain = match self.file {
            Some(file) => file.commit()?,
            None => None,
        };
        let retained = file_to_retain.map(|evidence| RetainedEvidence {
            evidence: Arc::new(evidence),
            index: self.index.map(Arc::new),
            memo: None,
        });
        Ok(Products {
            output: self.output,
            retained,
            sealed_id,
            memo: self.memo.map(Arc::new),
        })
    }

    /// Fails if the operation has no file to write.
    fn output_file(&mut self) -> Result<&mut OutputFile> {
        self.file.as_mut().ok_or_else(errors::misuse)
    }
}

fn append_or_discard(scratch_file: Option<&mut File>, bytes: &[u8]) -> Result<()> {
    let Some(file) = scratch_file else {
        return Ok(());
    };
    file.write_all(bytes)
        .map_err(|error| files::scratch_error(&error))
}
