//! What a view reads: a capture, or Evidence of one.

mod locate;

use alloc::collections::BTreeSet;
use alloc::rc::Rc;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_base::world::{Destination, File, Retained, World};
use afterwire_base::{json, limits};
pub use locate::{Located, SourceKind, ViewSource};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::capture::{Capture, Visit, no_such_record};
use crate::evidence::{
    Artifact, Decoding, Inspection, NetworkContent, Origin, Parent, Stored, report,
};
use crate::formats::{self, Content, Format, Kind};
use crate::protobuf::{Options, Reading};
use crate::quic;
use crate::redaction::{Declared, Gate, Policy, Record, Substitute};
use crate::scanning::{Deviation, Validation};

pub struct Source<'w> {
    pub world: &'w dyn World,
    records: Records<'w>,
}

enum Records<'w> {
    Capture {
        capture: Box<Capture<'w>>,
        input: (&'w str, File),
    },
    Evidence(Box<Stored<'w>>),
}

impl<'w> Source<'w> {
    /// Opens the file at `path` leniently, and gives each of its records to `visit`.
    pub fn open(
        world: &'w dyn World,
        path: &'w str,
        gate: Gate<'w>,
        visit: Option<Visit<'_>>,
    ) -> Result<Self> {
        Self::of_file(world, open_file(world, path)?, gate, visit)
    }

    /// The same, with a capture's credentials substituted. Evidence has none left for that.
    pub fn open_substituting(
        world: &'w dyn World,
        path: &'w str,
        substitute: Substitute<'w>,
        visit: Visit<'_>,
    ) -> Result<Self> {
        let input = open_file(world, path)?;
        let content = formats::identify(world, input.1, None, &limits::check_capture)?;
        let policy = if content.kind == Kind::Evidence {
            Policy::Exclude
        } else {
            Policy::Substitute(substitute)
        };
        Self::of_content(
            world,
            input,
            content,
            Gate::new(world, policy, Declared::default()),
            Some(visit),
        )
    }

    pub(super) fn of_retained(world: &'w dyn World, retained: Retained) -> Result<Self> {
        let stored = Stored::resume(world, retained, Gate::excluding(world))?;
        Ok(Self {
            world,
            records: Records::Evidence(stored.into()),
        })
    }

    pub(super) fn of_file(
        world: &'w dyn World,
        input @ (_, file): (&'w str, File),
        gate: Gate<'w>,
        visit: Option<Visit<'_>>,
    ) -> Result<Self> {
        Self::of_content(
            world,
            input,
            formats::identify(world, file, None, &limits::check_capture)?,
            gate,
            visit,
        )
    }

    pub fn of_content(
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
                    capture: capture.into(),
                    input: (path, file),
                }
            }
            Kind::Evidence if !gate.excludes() => return Err(credentials_are_gone()),
            Kind::Evidence => {
                let mut stored = Stored::open(world, content.file, gate)
                    .map_err(|error| in_evidence(error, path))?;
                visit.map_or(Ok(()), |visit| stored.each(visit))?;
                Records::Evidence(stored.into())
            }
        };
        Ok(Self { world, records })
    }

    pub fn is_capture(&self) -> bool {
        matches!(self.records, Records::Capture { .. })
    }

    pub fn format(&self) -> Format {
        match &self.records {
            Records::Capture { capture, .. } => capture.format(),
            Records::Evidence(stored) => stored.parent.facts.format,
        }
    }

    /// Has a capture's records pass another gate from now on.
    pub fn regate(&mut self, gate: Gate<'w>) -> Result<()> {
        let Records::Capture { capture, .. } = &mut self.records else {
            return Err(credentials_are_gone());
        };
        capture.regate(gate);
        Ok(())
    }

    /// What is around the records. Evidence gives it only if it is small.
    pub fn container<'a>(&self, arena: &'a Arena) -> Result<Value<'a>> {
        match &self.records {
            Records::Capture { capture, .. } => Ok(capture.container(arena)?.0),
            Records::Evidence(stored) => {
                let container =
                    arena.alloc_str(stored.parent.container.as_deref().unwrap_or("null"));
                Ok(json::parse(container, arena, limits::EVIDENCE_NESTING)?.get("reported"))
            }
        }
    }

    /// The facts of a qlog, if it is one.
    pub fn qlog(&mut self) -> Result<Option<Rc<quic::Facts>>> {
        match &mut self.records {
            Records::Capture { capture, .. } => {
                Ok(quic::gather(capture, Declared::default())?.map(Rc::new))
            }
            Records::Evidence(stored) => stored.load_qlog().map(|()| stored.parent.qlog.clone()),
        }
    }

    /// How the capture departs from its format.
    pub fn deviations(&self) -> Vec<Deviation> {
        match &self.records {
            Records::Capture { capture, .. } => capture.deviations(),
            Records::Evidence(stored) => stored.parent.facts.deviations.clone(),
        }
    }

    /// What could not be read.
    pub fn warnings(&self) -> Vec<String> {
        match &self.records {
            Records::Capture { capture, .. } => capture.warnings(),
            Records::Evidence(stored) => stored.parent.facts.warnings.clone(),
        }
    }

    /// The Evidence that a view is derived from. For a capture, that of a lenient inspection.
    pub fn parent(&mut self) -> Result<Parent> {
        self.inspect(None, Decoding::default(), &[])
    }

    /// The parent. If that has yet to be made from a capture, it is written to `destinations`.
    pub fn inspect(
        &mut self,
        selection: Option<&[u64]>,
        decoding: Decoding<'_>,
        destinations: &[Destination],
    ) -> Result<Parent> {
        match &mut self.records {
            Records::Capture { capture, input } => {
                let (world, declared) = (self.world, Declared::default());
                let origin = Origin::File(&Artifact::of(world, *input, declared)?);
                Inspection {
                    world,
                    capture,
                    origin,
                    selection,
                    declared,
                    decoding,
                }
                .write(destinations)
            }
            Records::Evidence(stored) => Ok(stored.parent.clone()),
        }
    }

    /// Makes sure that the parent will have a qlog's facts.
    pub fn load_qlog(&mut self) -> Result<()> {
        if let Records::Evidence(stored) = &mut self.records {
            stored.load_qlog()
        } else {
            Ok(())
        }
    }

    /// Turns a capture into Evidence with the protobuf facts of those records, or of all. Evidence stays as it is.
    pub fn decode_protobuf(&mut self, ordinals: Option<&BTreeSet<u64>>) -> Result<()> {
        let Records::Capture { capture, .. } = &self.records else {
            return Ok(());
        };
        let selection: Vec<_> = (0..capture.total())
            .filter(|ordinal| ordinals.is_none_or(|set| set.contains(ordinal)))
            .collect();
        let decoding = Decoding {
            protobuf: Some(Reading {
                options: &Options::default(),
                schema: None,
            }),
            decompress: true,
        };
        let spool = self
            .inspect(Some(&selection), decoding, &[Destination::Spool])?
            .spool;
        let stored = Stored::open(
            self.world,
            spool.expect("a spool was asked for"),
            Gate::excluding(self.world),
        )?;
        self.records = Records::Evidence(stored.into());
        Ok(())
    }

    /// What `search` finds. Retained Evidence remembers its latest search, so the next page of one does not repeat it.
    pub fn search<T: Serialize + DeserializeOwned>(
        &mut self,
        key: &impl Serialize,
        search: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let key = json::serialize(key);
        if let Records::Evidence(stored) = &self.records
            && let Some(found) = stored.recall(&key)?
        {
            return Ok(found);
        }
        let found = search(self)?;
        if let Records::Evidence(stored) = &self.records {
            stored.remember(&key, &found)?;
        }
        Ok(found)
    }

    /// Reads only the form in Evidence of the record at a position in the parent.
    pub fn read_stored(
        &mut self,
        position: u64,
        visit: &mut dyn FnMut(Value<'_>) -> Result<()>,
    ) -> Result<()> {
        match &mut self.records {
            Records::Evidence(stored) => stored.read_json(position, visit),
            Records::Capture { .. } => {
                self.read_reported(position, &mut |_, reported| visit(reported))
            }
        }
    }

    /// Fails if decoding further could bring out a declared value, which Evidence does not keep to check for.
    pub fn allow_decoding(&self) -> Result<()> {
        match &self.records {
            Records::Evidence(stored) if stored.parent.sensitive_value_count != Some(0) => Err(Error::new(
                Code::UnsupportedTarget,
                "sensitive_values_unretained: this Evidence was made with declared values, and what is decoded \
                 from it cannot be checked against them",
                "Page it with the `capture` view, whose detail `complete` has all that was kept. For decoded bodies, \
                 inspect those records again with the declared values and --decompress.",
            )
            .fact("reason", "sensitive_values_unretained")),
            _ => Ok(()),
        }
    }

    pub fn is_scenario(&self) -> bool {
        self.selected().is_some()
    }

    /// Fails for a scenario that did not select what a view needs, which is `wanted`.
    pub fn require(&self, wanted: &str, is_enough: fn(NetworkContent) -> bool) -> Result<()> {
        let refusal = || {
            let remedy =
                format!("Record it again, with {wanted} set to true in its network_content.");
            Error::new(
                Code::UnsupportedTarget,
                format!("the scenario did not select {wanted}"),
                remedy,
            )
        };
        if self.selected().is_none_or(is_enough) {
            Ok(())
        } else {
            Err(refusal())
        }
    }

    fn selected(&self) -> Option<NetworkContent> {
        let Records::Evidence(stored) = &self.records else {
            return None;
        };
        stored
            .parent
            .facts
            .scenario
            .as_ref()
            .map(|visit| visit.network_content)
    }

    /// How many records the capture has, retained or not.
    pub fn total(&self) -> u64 {
        match &self.records {
            Records::Capture { capture, .. } => capture.total(),
            Records::Evidence(stored) => stored.parent.facts.total_records,
        }
    }

    /// Reads every record, in the parent's order.
    pub fn each(&mut self, visit: Visit<'_>) -> Result<()> {
        match &mut self.records {
            Records::Capture { capture, .. } => {
                (0..capture.total()).try_for_each(|ordinal| capture.read(ordinal, visit))
            }
            Records::Evidence(stored) => stored.each(visit),
        }
    }

    /// Reads the record with that ordinal.
    pub fn read(&mut self, ordinal: u64, visit: Visit<'_>) -> Result<()> {
        match &mut self.records {
            Records::Capture { capture, .. } => capture.read(ordinal, visit),
            Records::Evidence(stored) => match stored.position_of(ordinal)? {
                Some(position) => stored.read(position, &mut |record, _| visit(record)),
                None if ordinal < stored.parent.facts.total_records => {
                    let reason =
                        format!("names record {ordinal}, which was not selected for this Evidence");
                    Err(Error::argument(
                        "ordinal",
                        reason,
                        "Give the capture itself.",
                    ))
                }
                None => Err(no_such_record(
                    "ordinal",
                    ordinal,
                    stored.parent.facts.total_records,
                )),
            },
        }
    }

    /// Reads the record at a position in the parent.
    pub fn read_at(&mut self, position: u64, visit: Visit<'_>) -> Result<()> {
        match &mut self.records {
            Records::Capture { capture, .. } => capture.read(position, visit),
            Records::Evidence(stored) => stored.read(position, &mut |record, _| visit(record)),
        }
    }

    /// Reads the record at a position in the parent, with its form in Evidence.
    pub fn read_reported(
        &mut self,
        position: u64,
        visit: &mut dyn FnMut(&Record<'_>, Value<'_>) -> Result<()>,
    ) -> Result<()> {
        match &mut self.records {
            Records::Capture { capture, .. } => capture.read(position, &mut |record| {
                visit(record, report(self.world, Declared::default(), record)?)
            }),
            Records::Evidence(stored) => stored.read(position, visit),
        }
    }
}

fn credentials_are_gone() -> Error {
    Error::new(
        Code::UnsupportedTarget,
        "Evidence no longer has the credentials that this needs",
        "Give the capture itself. To sanitize a recorded visit, `export` it first.",
    )
}

/// Opens the capture or the Evidence that an operation works on.
pub fn open_file<'p>(world: &dyn World, path: &'p str) -> Result<(&'p str, File)> {
    let file = world.open(path)?;
    limits::check_capture(file.bytes).map(|()| (path, file))
}

/// Says that an error's pointers lead into the Evidence file, not into the request.
pub fn in_evidence(error: Error, path: &str) -> Error {
    let issues = serde_json::json!(error.details.issues);
    if error.code == Code::InvalidRequest {
        error.fact("path", path).fact("content_issues", issues)
    } else {
        error
    }
}
