//! What an inspection adds to a record by decoding its bodies: protobuf facts, and bodies without their codings.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Value, object};
use afterwire_base::world::{self, World};

use crate::capture::Capture;
use crate::exchange::{Body, Content, Exchange};
use crate::layers::{MediaType, charset};
use crate::protobuf::{Coverage, CoverageStatus, Facts, Reading};
use crate::redaction::{Declared, Record};

/// How far an inspection decodes.
#[derive(Clone, Copy, Default)]
pub struct Decoding<'d> {
    /// Set for selected records only.
    pub protobuf: Option<Reading<'d>>,
    pub decompress: bool,
}

impl Decoding<'_> {
    /// Decodes each selected record once and keeps only the counts, so that a failure comes before any writing.
    pub fn rehearse(
        self,
        capture: &mut Capture<'_>,
        selection: &[u64],
        declared: Declared<'_>,
    ) -> Result<Coverage> {
        let selected_records = selection.len() as u64;
        let Some(reading) = self.protobuf else {
            return Ok(Coverage {
                selected_records,
                ..Coverage::default()
            });
        };
        let mut coverage = Coverage {
            status: CoverageStatus::Complete,
            selected_records,
            inspected_records: selected_records,
            ..Coverage::default()
        };
        let mut budget = Facts::budget();
        for &ordinal in selection {
            capture.read(ordinal, &mut |record| {
                let facts = Facts::of(record, reading, self.decompress, declared, &mut budget)?;
                coverage.bodies += facts.bodies.len();
                coverage.frames += facts.frames.len();
                coverage.fields += facts.fields.len();
                if facts.is_partial {
                    coverage.status = CoverageStatus::Partial;
                }
                Ok(())
            })?;
        }
        Ok(coverage)
    }

    /// `reported`, which is `record` as Evidence has it, with what decoding adds.
    pub(super) fn extend<'a>(
        self,
        world: &dyn World,
        declared: Declared<'_>,
        record: &Record<'a>,
        mut reported: Value<'a>,
    ) -> Result<Value<'a>> {
        let (arena, mut added) = (record.arena, Vec::new());
        if let Some(reading) = self.protobuf {
            let facts = Facts::of(
                record,
                reading,
                self.decompress,
                declared,
                &mut Facts::budget(),
            )?;
            added.extend(
                facts
                    .tree(arena)
                    .map(|facts| Member::new("protobuf", facts)),
            );
            let own = facts
                .limitations
                .iter()
                .map(|limitation| Value::string(arena, limitation));
            let limitations = Value::array(
                arena,
                reported
                    .get("limitations")
                    .items()
                    .iter()
                    .copied()
                    .chain(own),
            );
            reported = reported
                .replace(arena, &["limitations"], limitations)
                .unwrap_or(reported);
        }
        if self.decompress {
            let exchange = Exchange::of(record).unwrap_or_default();
            let decoded = exchange
                .bodies()
                .filter_map(|body| decoded_body(world, declared, body, arena).transpose());
            added.push(Member::new(
                "decoded_bodies",
                Value::array(arena, decoded.collect::<Result<Vec<_>>>()?),
            ));
        }
        Ok(if added.is_empty() {
            reported
        } else {
            Value::object(arena, reported.members().iter().copied().chain(added))
        })
    }
}

/// The sidecar for a body that has a coding, or a character set other than UTF-8.
fn decoded_body<'a>(
    world: &dyn World,
    declared: Declared<'_>,
    body: Body<'a>,
    arena: &'a Arena,
) -> Result<Option<Value<'a>>> {
    let decoded = body.decode();
    let (Content::Bytes(bytes), Some(_), Some(pointer)) = (
        &decoded.content,
        body.byte_count(),
        declared.clear(body.pointer()),
    ) else {
        return Ok(None);
    };
    let bytes = decoded.problem.is_none().then_some(&**bytes);
    let media_type = MediaType::parse(&body.mime_type().unwrap_or_default());
    let text = bytes
        .filter(|bytes| bytes.len() <= afterwire_base::limits::RENDERED_BYTES)
        .and_then(|bytes| charset::decode(bytes, &media_type));
    if decoded.codings.is_empty()
        && bytes.is_some()
        && text.as_ref().is_none_or(|text| text.charset == "UTF-8")
    {
        return Ok(None);
    }
    let string = |text: &str| declared.clear(text).map(|text| Value::string(arena, text));
    Ok(Some(object!(arena, {
        "pointer": string(&pointer),
        "codings": Value::array(arena, decoded.codings.iter().map(|coding| string(coding))),
        "content_base64": bytes.map(|bytes| Value::base64(arena, bytes)),
        "bytes": bytes.map(|bytes| Value::integer(arena, bytes.len() as u64)),
        "sha256": bytes.map(|bytes| world::sha256(world, bytes)).transpose()?.and_then(|sha256| string(&sha256)),
        "charset": text.as_ref().map(|text| text.charset),
        "text": text.and_then(|text| string(&text.text)),
        "error": decoded.problem.as_ref().and_then(|problem| string(&problem.reason)),
        "error_offset": decoded.problem.as_ref().map(|problem| Value::integer(arena, problem.offset as u64)),
    })))
}
