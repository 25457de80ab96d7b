//! The `capture` view: pages of records, in preview or exactly as Evidence has them.

use afterwire_base::json;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Member, Value};
use afterwire_capture::redaction::Record;
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::page::{self, Coverage};
use super::{Derivation, Derive, Row};

/// How much of each record a page has.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PageDetail {
    /// The headline, the location, and the size and digest of each body. No header and no payload.
    #[default]
    Preview,
    /// All of it, sidecars included.
    Complete,
}

/// A page of records, in the order in which they were selected.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CaptureView {
    /// `preview` gives headlines. `complete` gives whole records, which can be large.
    #[serde(default)]
    pub detail: PageDetail,
    /// How many to skip.
    #[serde(default)]
    pub offset: u64,
    /// The most to give.
    #[serde(default = "page::default_limit::<20>")]
    pub limit: u64,
}

impl Derive for CaptureView {
    fn validate(&self) -> Result<()> {
        page::check_limit(self.limit)
    }

    fn write(&self, derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()> {
        let Self {
            detail,
            offset,
            limit,
        } = *self;
        let parent = derivation.parent;
        let coverage = Coverage::new(offset, limit, parent.retained_records);
        derivation.write(|result| {
            result.member("artifact", &parent.facts.artifact)?;
            result.member("coverage", &coverage)?;
            result.member("detail", &detail)?;
            result.member("format", &parent.facts.format)?;
            result.array("items", |emit| {
                coverage.positions().try_for_each(|position| {
                    source.read_reported(position, &mut |record, reported| match detail {
                        PageDetail::Preview => emit(preview(record, reported)?),
                        PageDetail::Complete => emit(reported),
                    })
                })
            })?;
            result.member("kind", &"capture")?;
            result.member("parent_evidence_id", &parent.id)?;
            result.optional("protobuf_coverage", parent.facts.protobuf_coverage.as_ref())?;
            result.member("retained_records", &parent.retained_records)?;
            result.member("total_records", &parent.facts.total_records)
        })
    }
}

fn preview<'a>(record: &Record<'a>, reported: Value<'a>) -> Result<Value<'a>> {
    let arena = record.arena;
    let row = Row::of(record);
    let descriptors = reported.get("binary_fields").items().iter().map(|field| {
        Value::object(
            arena,
            field
                .members()
                .iter()
                .copied()
                .filter(|member| !member.is("content_base64")),
        )
    });
    let details = [
        Member::new("location", reported.get("location")),
        Member::new("binary_fields", Value::array(arena, descriptors)),
        Member::new(
            "redaction_count",
            Value::integer(arena, reported.get("redactions").items().len() as u64),
        ),
        Member::new("limitations", reported.get("limitations")),
    ];
    let counts = reported.member("protobuf").map(|facts| {
        let count = |list: &Member<'a>| Member {
            value: Value::integer(arena, list.value.items().len() as u64),
            ..*list
        };
        Member::new(
            "protobuf",
            Value::object(arena, facts.members().iter().map(count)),
        )
    });
    Ok(Value::object(
        arena,
        json::to_tree(arena, &row)?
            .members()
            .iter()
            .copied()
            .chain(details)
            .chain(counts),
    ))
}
