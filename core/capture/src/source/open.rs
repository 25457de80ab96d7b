//! Opens a file as a [`Source`].
//!
//! A path or an open file goes in, and a source comes out. The content alone says whether it is a
//! capture or Evidence; the file's name never does.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::world::{File, Retained, World};

use super::{Records, Source, credentials_are_gone};
use crate::capture::{Capture, Visit};
use crate::evidence::EvidenceReader;
use crate::formats::{self, Content, Kind};
use crate::redaction::{Declared, Gate, Policy, Substitute};
use crate::scanning::Validation;

impl<'w> Source<'w> {
    /// Opens the file at `path`, and gives each of its records to `visit` on the way. A capture is
    /// validated leniently.
    pub fn open(
        world: &'w dyn World,
        path: &'w str,
        gate: Gate<'w>,
        visit: Option<Visit<'_>>,
    ) -> Result<Self> {
        let input = open_file(world, path)?;
        Self::from_file(world, input, gate, visit)
    }

    /// Like [`Source::open`], but with a capture's credentials replaced by `substitute`. Evidence is
    /// read as usual, since it has none left to replace.
    pub fn open_substituting(
        world: &'w dyn World,
        path: &'w str,
        substitute: Substitute<'w>,
        visit: Visit<'_>,
    ) -> Result<Self> {
        let (path, file) = open_file(world, path)?;
        let content = formats::identify(world, file, None, &limits::check_capture)?;
        let policy = match content.kind {
            Kind::Capture(_) => Policy::Substitute(substitute),
            Kind::Evidence => Policy::Exclude,
        };
        let gate = Gate::new(world, policy, Declared::default());
        Self::from_content(world, (path, file), content, gate, Some(visit))
    }

    /// Takes up Evidence that the host has retained.
    pub(super) fn from_retained(world: &'w dyn World, retained: Retained) -> Result<Self> {
        let evidence = EvidenceReader::open_retained(world, retained, Gate::excluding(world))?;
        let records = Records::Evidence(Box::new(evidence));
        Ok(Self { world, records })
    }

    /// Like [`Source::open`], for a file that is open already.
    pub(super) fn from_file(
        world: &'w dyn World,
        (path, file): (&'w str, File),
        gate: Gate<'w>,
        visit: Option<Visit<'_>>,
    ) -> Result<Self> {
        let content = formats::identify(world, file, None, &limits::check_capture)?;
        Self::from_content(world, (path, file), content, gate, visit)
    }

    /// Like [`Source::open`], for a file whose `content` has been identified already.
    ///
    /// Fails for Evidence if the gate is to reveal or substitute credentials, which are gone.
    pub fn from_content(
        world: &'w dyn World,
        (path, file): (&'w str, File),
        content: Content<'w>,
        gate: Gate<'w>,
        visit: Option<Visit<'_>>,
    ) -> Result<Self> {
        let records = match content.kind {
            Kind::Capture(_) => {
                let capture = Capture::open(world, content, Validation::Lenient, gate, visit)?;
                Records::Capture {
                    capture: Box::new(capture),
                    input: (path, file),
                }
            }
            Kind::Evidence if !gate.excludes_credentials() => return Err(credentials_are_gone()),
            Kind::Evidence => {
                let mut evidence = EvidenceReader::open_at(world, (path, content.file), gate)?;
                if let Some(visit) = visit {
                    evidence.for_each_record(visit)?;
                }
                Records::Evidence(Box::new(evidence))
            }
        };
        Ok(Self { world, records })
    }
}

/// Opens the capture or the Evidence that an operation works on, unless it is too large. Returns the
/// file with its path.
pub fn open_file<'p>(world: &dyn World, path: &'p str) -> Result<(&'p str, File)> {
    let file = world.open(path)?;
    limits::check_capture(file.bytes)?;
    Ok((path, file))
}
