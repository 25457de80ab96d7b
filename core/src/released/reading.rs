//! Reading a capture record by record.

use afterwire_base::prelude::*;
use afterwire_base::world::File;
use afterwire_capture::capture::{self, Visit};
use afterwire_capture::formats::{self, Format, Kind};
use afterwire_capture::layers::Framing;
use afterwire_capture::redaction::{self, Declared, Policy};
use afterwire_capture::scanning::{Decoder, Deviation, Validation};

use super::world::World;

/// A file with its compression, archive or text encoding taken off.
pub struct Content<'w> {
    /// What it is.
    pub kind: Kind,
    /// The bytes for its reader.
    pub file: File,
    /// How large all of it is when inflated.
    pub bytes: u64,
    inner: formats::Content<'w>,
}

/// Finds out what `file` is. If the caller `named` a format, it must be that one.
///
/// `check_size` is asked about each size that the content reaches, and may refuse it.
pub fn identify<'w>(
    world: &'w dyn World,
    file: File,
    named: Option<Format>,
    check_size: &dyn Fn(u64) -> Result<()>,
) -> Result<Content<'w>> {
    let inner = formats::identify(world.as_inner(), file, named, check_size)?;
    Ok(Content {
        kind: inner.kind,
        file: inner.file,
        bytes: inner.bytes,
        inner,
    })
}

/// Applies a policy to transport credentials, and excludes the values that the caller declared sensitive.
#[derive(Clone, Copy)]
pub struct Gate<'g>(redaction::Gate<'g>);

impl<'g> Gate<'g> {
    /// A gate. Declared values are excluded under every policy.
    pub fn new(world: &'g dyn World, policy: Policy<'g>, declared: Declared<'g>) -> Self {
        Self(redaction::Gate::new(world.as_inner(), policy, declared))
    }

    /// The same gate, for a caller that will read bodies in this framing whatever their media type says.
    pub fn with_framing(self, framing: Option<Framing>) -> Self {
        Self(self.0.with_framing(framing))
    }

    /// A gate that excludes credentials, and nothing else.
    pub fn excluding(world: &'g dyn World) -> Self {
        Self(redaction::Gate::excluding(world.as_inner()))
    }
}

/// A capture in which every record has been validated, and from which any can be read again.
pub struct Capture<'w>(capture::Capture<'w>);

impl<'w> Capture<'w> {
    /// Validates `content` in one pass. Work that needs each record once can `visit` them during that pass.
    pub fn open(
        world: &'w dyn World,
        content: Content<'w>,
        validation: Validation,
        gate: Gate<'w>,
        visit: Option<Visit<'_>>,
    ) -> Result<Self> {
        // The caller may have changed the public members.
        let mut inner = content.inner;
        inner.kind = content.kind;
        inner.file = content.file;
        inner.bytes = content.bytes;
        capture::Capture::open(world.as_inner(), inner, validation, gate.0, visit).map(Self)
    }

    /// The format.
    pub fn format(&self) -> Format {
        self.0.format()
    }

    /// How many records there are.
    pub fn total(&self) -> u64 {
        self.0.total()
    }

    /// What read the capture.
    pub fn decoder(&self) -> &Decoder {
        self.0.decoder()
    }

    /// How the capture departs from its format.
    pub fn deviations(&self) -> Vec<Deviation> {
        self.0.deviations()
    }

    /// What could not be read.
    pub fn warnings(&self) -> Vec<String> {
        self.0.warnings()
    }

    /// What the capture does not establish, warnings included.
    pub fn limitations(&self) -> Vec<String> {
        self.0.limitations()
    }

    /// Reads one record.
    pub fn read(&mut self, ordinal: u64, visit: Visit<'_>) -> Result<()> {
        self.0.read(ordinal, visit)
    }
}
