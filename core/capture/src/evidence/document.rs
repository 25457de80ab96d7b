//! Writes a JSON document and, in the same pass, hashes its canonical form (RFC 8785) to make its id.
//!
//! The canonical form has the members of each object sorted by name. Callers add members in that order, so one
//! stream of brackets and names serves both forms. Inside a value that is added whole, the written form keeps the
//! producer's order, and only the hashed form is sorted. The document is never in memory as a whole.

use core::mem;

use afterwire_base::json::{self, Style};
use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_base::world::{Destination, File, Push, Sink, World};
use serde::Serialize;

/// A document that is being written. Each method adds a member to the innermost open object.
///
/// The members of an object must be added in the order of their names, and a name must need no escaping.
pub struct Document<'w> {
    world: &'w dyn World,
    /// Each gets the written form.
    outputs: Vec<Output<'w>>,
    /// Gets the canonical form.
    digest: Sink<'w>,
    /// For each open object, outermost first, the name of its latest member.
    latest_names: Vec<Option<String>>,
}

/// One copy of the written form.
struct Output<'w> {
    destination: Destination,
    sink: Sink<'w>,
}

/// A finished document.
pub struct Written {
    /// Its `evidence_id`.
    pub id: String,
    /// The copy that went to a spool, if one did.
    pub spool: Option<File>,
}

/// Takes the items of an array, one at a time, and writes each at once.
type Emit<'e> = &'e mut dyn FnMut(Value<'_>) -> Result<()>;

impl<'w> Document<'w> {
    /// Opens the top-level object. With no destination, the document is only hashed.
    pub(super) fn new(world: &'w dyn World, destinations: &[Destination]) -> Result<Self> {
        let mut outputs = Vec::new();
        for &destination in destinations {
            let sink = Sink::new(world, destination)?;
            outputs.push(Output { destination, sink });
        }
        let mut document = Self {
            world,
            outputs,
            digest: Sink::new(world, Destination::Digest)?,
            latest_names: vec![None],
        };
        document.write_and_hash(b"{");
        Ok(document)
    }

    /// Adds a member whose value is one of our own types.
    pub fn member(&mut self, name: &str, value: &impl Serialize) -> Result<()> {
        let arena = Arena::new();
        self.tree(name, json::to_tree(&arena, value)?)
    }

    /// Adds a member if there is a value for it, and otherwise leaves it out.
    pub fn optional_member(&mut self, name: &str, value: Option<&impl Serialize>) -> Result<()> {
        match value {
            Some(value) => self.member(name, value),
            None => Ok(()),
        }
    }

    /// Adds a member whose value is a tree.
    pub fn tree(&mut self, name: &str, value: Value<'_>) -> Result<()> {
        self.begin_member(name);
        self.write_value(value, value)
    }

    /// Adds each of `members`, to an object that gets no others.
    pub fn members(&mut self, members: &serde_json::Map<String, serde_json::Value>) -> Result<()> {
        // The map is sorted by bytes, which for our ASCII names is the canonical order.
        for (name, value) in members {
            self.member(name, value)?;
        }
        Ok(())
    }

    /// Adds a member whose value is `written`, while only `hashed` counts for the id.
    pub(super) fn partly_hashed(
        &mut self,
        name: &str,
        written: Value<'_>,
        hashed: Value<'_>,
    ) -> Result<()> {
        self.begin_member(name);
        self.write_value(written, hashed)
    }

    /// Adds an object, whose members `fill` adds.
    pub(super) fn object(
        &mut self,
        name: &str,
        fill: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.begin_member(name);
        self.write_object(fill)
    }

    /// Adds an array with an object for each item, whose members `fill` adds.
    pub(super) fn objects<T>(
        &mut self,
        name: &str,
        items: &[T],
        fill: impl Fn(&mut Self, &T) -> Result<()>,
    ) -> Result<()> {
        self.begin_member(name);
        self.write_and_hash(b"[");
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.write_and_hash(b",");
            }
            self.write_object(|object| fill(object, item))?;
        }
        self.write_and_hash(b"]");
        Ok(())
    }

    /// Adds an array of one of our own types. Only one row at a time is turned into JSON.
    pub fn rows(
        &mut self,
        name: &str,
        rows: impl IntoIterator<Item = impl Serialize>,
    ) -> Result<()> {
        let mut arena = Arena::new();
        self.array(name, |emit| {
            for row in rows {
                arena.reset();
                emit(json::to_tree(&arena, &row)?)?;
            }
            Ok(())
        })
    }

    /// Adds an array. `fill` gives each of its items to the function that it is passed.
    pub fn array(&mut self, name: &str, fill: impl FnOnce(Emit<'_>) -> Result<()>) -> Result<()> {
        self.begin_member(name);
        self.write_and_hash(b"[");
        let mut is_first = true;
        fill(&mut |item| {
            if !is_first {
                self.write_and_hash(b",");
            }
            is_first = false;
            self.write_value(item, item)
        })?;
        self.write_and_hash(b"]");
        Ok(())
    }

    /// Adds the array `records`, whose items `fill` gives. `on_record` gets each, with the byte at which it starts.
    ///
    /// In the id, a string stands for this array: the digest of the records' canonical forms, one after the other.
    /// So a reader can hash records as they stream past, even if a client has moved the members around them.
    pub fn records(
        &mut self,
        mut on_record: impl FnMut(Value<'_>, u64),
        fill: impl FnOnce(Emit<'_>) -> Result<()>,
    ) -> Result<()> {
        self.begin_member("records");
        let records_digest = Sink::new(self.world, Destination::Digest)?;
        let document_digest = mem::replace(&mut self.digest, records_digest);

        self.write_unhashed(b"[");
        let mut is_first = true;
        fill(&mut |record| {
            if !is_first {
                self.write_unhashed(b",");
            }
            is_first = false;
            on_record(record, self.bytes_written());
            self.write_value(record, record)
        })?;
        self.write_unhashed(b"]");

        let records_digest = mem::replace(&mut self.digest, document_digest);
        let records_sha256 = records_digest.finish_digest()?;
        json::write(
            &mut self.digest,
            records_sha256.as_str().into(),
            Style::Canonical,
        );
        Ok(())
    }

    /// Closes the document. Its last member is the `evidence_id`, which is made from all the others.
    pub(super) fn finish(mut self) -> Result<Written> {
        self.digest.push_bytes(b"}");
        let id = format!("ev_{}", self.digest.finish_digest()?);
        let ending = format!(",\"evidence_id\":\"{id}\"}}\n");

        let mut spool = None;
        for mut output in self.outputs {
            output.sink.push_bytes(ending.as_bytes());
            let file = output.sink.finish()?;
            if output.destination == Destination::Spool {
                spool = Some(file);
            }
        }
        Ok(Written { id, spool })
    }

    /// Writes `"name":`, after a comma unless this is the first member of its object.
    fn begin_member(&mut self, name: &str) {
        let latest_name = self.latest_names.last_mut();
        let previous_name = latest_name.and_then(|latest| latest.replace(name.to_owned()));
        debug_assert!(
            previous_name.as_deref() < Some(name),
            "{name} is out of order"
        );
        let separator = if previous_name.is_some() { "," } else { "" };
        self.write_and_hash(format!("{separator}\"{name}\":").as_bytes());
    }

    /// Writes a pair of braces, with the members that `fill` adds between them.
    fn write_object(&mut self, fill: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.write_and_hash(b"{");
        self.latest_names.push(None);
        fill(self)?;
        self.latest_names.pop();
        self.write_and_hash(b"}");
        Ok(())
    }

    /// Writes `written` to each output, and the canonical form of `hashed` to the digest.
    ///
    /// Fails if any write so far has failed, or if the copy that goes to the caller has grown past its limit.
    fn write_value(&mut self, written: Value<'_>, hashed: Value<'_>) -> Result<()> {
        for Output { destination, sink } in &mut self.outputs {
            json::write(sink, written, Style::Normalized);
            sink.check()?;
            let is_inline = *destination == Destination::Output;
            if is_inline && sink.written() > limits::INLINE_EVIDENCE_BYTES {
                return Err(too_large_for_inline());
            }
        }
        json::write(&mut self.digest, hashed, Style::Canonical);
        self.digest.check()
    }

    fn write_and_hash(&mut self, bytes: &[u8]) {
        self.write_unhashed(bytes);
        self.digest.push_bytes(bytes);
    }

    fn write_unhashed(&mut self, bytes: &[u8]) {
        for output in &mut self.outputs {
            output.sink.push_bytes(bytes);
        }
    }

    /// The length of the written form so far, which is the same in every output. 0 if there is none.
    fn bytes_written(&self) -> u64 {
        self.outputs
            .first()
            .map_or(0, |output| output.sink.written())
    }
}

fn too_large_for_inline() -> Error {
    let limit = limits::INLINE_EVIDENCE_BYTES;
    let message = format!(
        "inline Evidence is limited to {limit} bytes, and that limit has no runtime override"
    );
    let remedy = "Ask for a summary (--detail summary) with an Evidence file (--evidence-output), \
                  or for a smaller page.";
    Error::new(Code::ResourceConstraint, message, remedy).fact("limit_bytes", limit)
}
