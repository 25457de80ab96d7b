//! Reading a capture record by record.

use afterwire_base::prelude::*;
use afterwire_base::world::File;
use afterwire_capture::capture::{self, Visit};
use afterwire_capture::formats::{self, ReleasedFormat as Format};
use afterwire_capture::layers::ChosenFraming as Framing;
use afterwire_capture::redaction::{self, Declared, Policy};
use afterwire_capture::scanning::{Decoder, Deviation, Validation};

use super::world::World;

/// What a file can be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Recorded traffic.
    Capture(Format),
    /// What an inspection wrote.
    Evidence,
}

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
    let inner = formats::identify(world.as_inner(), file, named.map(Into::into), check_size)?;
    let kind = match inner.kind {
        formats::Kind::Capture(format) => Kind::Capture(released(format)?),
        formats::Kind::Evidence => Kind::Evidence,
    };
    Ok(Content {
        kind,
        file: inner.file,
        bytes: inner.inflated_bytes,
        inner,
    })
}

/// Refuses a format that [`Format`] has no variant for.
fn released(format: formats::Format) -> Result<Format> {
    format.released().ok_or_else(|| {
        Error::new(
            Code::UnsupportedTarget,
            format!("`Capture` does not read the {} format", format.name()),
            "Give the file to `run`, which reads every format.",
        )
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
pub struct Capture<'w> {
    inner: capture::Capture<'w>,
    format: Format,
}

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
        inner.kind = match content.kind {
            Kind::Capture(format) => formats::Kind::Capture(format.into()),
            Kind::Evidence => formats::Kind::Evidence,
        };
        inner.file = content.file;
        inner.inflated_bytes = content.bytes;
        let capture = capture::Capture::open(world.as_inner(), inner, validation, gate.0, visit)?;
        let format = released(capture.format())?;
        Ok(Self {
            inner: capture,
            format,
        })
    }

    /// The format.
    pub fn format(&self) -> Format {
        self.format
    }

    /// How many records there are.
    pub fn total(&self) -> u64 {
        self.inner.total()
    }

    /// What read the capture.
    pub fn decoder(&self) -> &Decoder {
        self.inner.decoder()
    }

    /// How the capture departs from its format.
    pub fn deviations(&self) -> Vec<Deviation> {
        self.inner.deviations()
    }

    /// What could not be read.
    pub fn warnings(&self) -> Vec<String> {
        self.inner.warnings()
    }

    /// What the capture does not establish, warnings included.
    pub fn limitations(&self) -> Vec<String> {
        self.inner.limitations()
    }

    /// Reads one record.
    pub fn read(&mut self, ordinal: u64, visit: Visit<'_>) -> Result<()> {
        self.inner.read(ordinal, visit)
    }
}
