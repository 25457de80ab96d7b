//! Writes a JSON document and, in the same pass, hashes its RFC 8785 form.
//!
//! Callers give the members of streamed objects in sorted order, so the two forms share their skeleton. Inside
//! a finished value the written form keeps the producer's order and only the hashed form is sorted.

use afterwire_base::json::{self, Order};
use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_base::world::{Destination, File, Push, Sink, World};
use serde::Serialize;

pub struct Document<'w> {
    world: &'w dyn World,
    copies: Vec<(Destination, Sink<'w>)>,
    digest: Sink<'w>,
    /// For each open object, the name of its latest member.
    open: Vec<Option<String>>,
}

pub struct Written {
    pub id: String,
    /// The copy that went to a spool, if one did.
    pub spool: Option<File>,
}

/// Takes the items of a streamed array.
pub(crate) type Emit<'e> = &'e mut dyn FnMut(Value<'_>) -> Result<()>;

impl<'w> Document<'w> {
    /// Starts the top-level object. With no destination, the document is only hashed.
    pub fn new(world: &'w dyn World, destinations: &[Destination]) -> Result<Self> {
        let copies = destinations
            .iter()
            .map(|&to| Ok((to, Sink::new(world, to)?)))
            .collect::<Result<_>>()?;
        let digest = Sink::new(world, Destination::Digest)?;
        let mut document = Self {
            world,
            copies,
            digest,
            open: vec![None],
        };
        document.both(b"{");
        Ok(document)
    }

    /// Adds a member of one of our own types.
    pub fn member(&mut self, name: &str, value: &impl Serialize) -> Result<()> {
        self.tree(name, json::to_tree(&Arena::new(), value)?)
    }

    /// The same, for a member that is left out where it does not apply.
    pub fn optional(&mut self, name: &str, value: Option<&impl Serialize>) -> Result<()> {
        value.map_or(Ok(()), |value| self.member(name, value))
    }

    /// Adds a member.
    pub fn tree(&mut self, name: &str, value: Value<'_>) -> Result<()> {
        self.name(name);
        self.value(value, value)
    }

    /// Adds all the members of an object that has no others.
    pub fn all(&mut self, members: &serde_json::Map<String, serde_json::Value>) -> Result<()> {
        // The map is sorted, and our names are ASCII.
        members
            .iter()
            .try_for_each(|(name, value)| self.member(name, value))
    }

    /// Adds a member of which only a part counts for the id.
    pub fn partly_hashed(
        &mut self,
        name: &str,
        written: Value<'_>,
        hashed: Value<'_>,
    ) -> Result<()> {
        self.name(name);
        self.value(written, hashed)
    }

    /// Adds an object whose members `fill` adds.
    pub fn object(&mut self, name: &str, fill: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.name(name);
        self.braced(fill)
    }

    /// Adds an array with an object for each item, whose members `fill` adds.
    pub fn objects<T>(
        &mut self,
        name: &str,
        items: &[T],
        fill: impl Fn(&mut Self, &T) -> Result<()>,
    ) -> Result<()> {
        self.name(name);
        self.both(b"[");
        for (index, item) in items.iter().enumerate() {
            self.both(if index > 0 { b"," } else { b"" });
            self.braced(|object| fill(object, item))?;
        }
        self.both(b"]");
        Ok(())
    }

    /// Adds an array of one of our own types, a row at a time.
    pub fn rows(
        &mut self,
        name: &str,
        rows: impl IntoIterator<Item = impl Serialize>,
    ) -> Result<()> {
        let mut arena = Arena::new();
        self.array(name, |emit| {
            rows.into_iter().try_for_each(|row| {
                arena.reset();
                emit(json::to_tree(&arena, &row)?)
            })
        })
    }

    /// Adds an array whose items `fill` emits.
    pub fn array(&mut self, name: &str, fill: impl FnOnce(Emit<'_>) -> Result<()>) -> Result<()> {
        self.name(name);
        self.both(b"[");
        let mut separator: &[u8] = b"";
        fill(&mut |item| {
            self.both(core::mem::replace(&mut separator, b","));
            self.value(item, item)
        })?;
        self.both(b"]");
        Ok(())
    }

    /// Adds `records`. One digest stands for them in the id, so a reader can check it in any member order.
    ///
    /// `note` is told the byte at which each starts.
    pub fn records(
        &mut self,
        mut note: impl FnMut(Value<'_>, u64),
        fill: impl FnOnce(Emit<'_>) -> Result<()>,
    ) -> Result<()> {
        self.name("records");
        let outer = core::mem::replace(
            &mut self.digest,
            Sink::new(self.world, Destination::Digest)?,
        );
        self.written(b"[");
        let mut separator: &[u8] = b"";
        fill(&mut |record| {
            self.written(core::mem::replace(&mut separator, b","));
            note(
                record,
                self.copies.first().map_or(0, |(_, copy)| copy.written()),
            );
            self.value(record, record)
        })?;
        self.written(b"]");
        let records = core::mem::replace(&mut self.digest, outer).finish_digest()?;
        json::write(&mut self.digest, records.as_str().into(), Order::Sorted);
        Ok(())
    }

    /// Ends the document with its `evidence_id`, and gives that.
    pub fn finish(mut self) -> Result<Written> {
        self.digest.push_bytes(b"}");
        let id = format!("ev_{}", self.digest.finish_digest()?);
        let mut spool = None;
        for (destination, mut copy) in self.copies {
            copy.push_bytes(format!(",\"evidence_id\":\"{id}\"}}\n").as_bytes());
            spool = Some(copy.finish()?)
                .filter(|_| destination == Destination::Spool)
                .or(spool);
        }
        Ok(Written { id, spool })
    }

    fn braced(&mut self, fill: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.both(b"{");
        self.open.push(None);
        fill(self)?;
        self.open.pop();
        self.both(b"}");
        Ok(())
    }

    fn name(&mut self, name: &str) {
        let previous = self
            .open
            .last_mut()
            .and_then(|latest| latest.replace(name.to_owned()));
        debug_assert!(previous.as_deref() < Some(name), "{name} is out of order");
        self.both(format!("{}\"{name}\":", if previous.is_some() { "," } else { "" }).as_bytes());
    }

    fn value(&mut self, written: Value<'_>, hashed: Value<'_>) -> Result<()> {
        for (destination, copy) in &mut self.copies {
            json::write(copy, written, Order::Kept);
            copy.check()?;
            if *destination == Destination::Output && copy.written() > limits::INLINE_EVIDENCE_BYTES
            {
                return Err(too_large());
            }
        }
        json::write(&mut self.digest, hashed, Order::Sorted);
        self.digest.check()
    }

    fn written(&mut self, bytes: &[u8]) {
        self.copies
            .iter_mut()
            .for_each(|(_, copy)| copy.push_bytes(bytes));
    }

    fn both(&mut self, bytes: &[u8]) {
        self.written(bytes);
        self.digest.push_bytes(bytes);
    }
}

fn too_large() -> Error {
    let limit = limits::INLINE_EVIDENCE_BYTES;
    Error::new(
        Code::ResourceConstraint,
        format!("inline Evidence is limited to {limit} bytes, and that limit has no runtime override"),
        "Ask for a summary (--detail summary) with an Evidence file (--evidence-output), or for a smaller page.",
    )
    .fact("limit_bytes", limit)
}
