//! The `capture` view: pages of records, in preview or exactly as Evidence has them.
//!
//! It shows nothing that is decoded from a body, so it also serves Evidence that was made with declared values.

use afterwire_base::json;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Value};
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::Row;
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::derivation::{Derivation, Derive};
use super::page::{self, Coverage};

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
        let parent = derivation.parent;
        let coverage = Coverage::new(self.offset, self.limit, parent.retained_records);
        derivation.write(|result| {
            result.member("artifact", &parent.facts.artifact)?;
            result.member("coverage", &coverage)?;
            result.member("detail", &self.detail)?;
            result.member("format", &parent.facts.format)?;
            result.array("items", |emit| {
                for position in coverage.positions() {
                    source.read_with_json(position, &mut |record, stored| match self.detail {
                        PageDetail::Preview => emit(preview(record, stored)?),
                        PageDetail::Complete => emit(stored),
                    })?;
                }
                Ok(())
            })?;
            result.member("kind", &"capture")?;
            result.member("parent_evidence_id", &parent.id)?;
            result.optional_member("protobuf_coverage", parent.facts.protobuf_coverage.as_ref())?;
            result.member("retained_records", &parent.retained_records)?;
            result.member("total_records", &parent.facts.total_records)
        })
    }
}

/// The line of `record` in a listing, followed by some facts from `stored`, which is its form in Evidence.
fn preview<'a>(record: &Record<'a>, stored: Value<'a>) -> Result<Value<'a>> {
    let arena = record.arena;
    let mut row = Row::of(record);
    if let Row::Call(call) = &mut row {
        call.operation = None;
    }
    let row = json::to_tree(arena, &row)?;

    let binary_fields = stored.get("binary_fields").items().iter();
    let descriptions = binary_fields.map(|&field| without_content(field, arena));
    let details = [
        Member::new("location", stored.get("location")),
        Member::new("binary_fields", Value::array(arena, descriptions)),
        Member::new("redaction_count", length(stored.get("redactions"), arena)),
        Member::new("limitations", stored.get("limitations")),
    ];
    let protobuf_facts = stored.member("protobuf");
    let protobuf_counts =
        protobuf_facts.map(|facts| Member::new("protobuf", lengths(facts, arena)));

    let row_members = row.members().iter().copied();
    let members = row_members.chain(details).chain(protobuf_counts);
    Ok(Value::object(arena, members))
}

/// One of a record's `binary_fields` without its bytes. Its place, its size and its digest stay.
fn without_content<'a>(binary_field: Value<'a>, arena: &'a Arena) -> Value<'a> {
    let members = binary_field.members().iter().copied();
    Value::object(arena, members.filter(|member| !member.is("content_base64")))
}

/// An object of `lists` with the length of each in its place: `{"frames": [a, b]}` becomes `{"frames": 2}`.
fn lengths<'a>(lists: Value<'a>, arena: &'a Arena) -> Value<'a> {
    let members = lists.members().iter().map(|list| Member {
        name: list.name,
        value: length(list.value, arena),
    });
    Value::object(arena, members)
}

/// The number of items in `list`, as JSON.
fn length<'a>(list: Value<'_>, arena: &'a Arena) -> Value<'a> {
    Value::integer(arena, list.items().len() as u64)
}
