//! The `protobuf` view: filtered pages of the facts that an inspection of selected records found.
//!
//! Evidence lists the protobuf bodies, frames and fields of each selected record. Filters go in, and a row comes out
//! for each of those facts that matches. The view itself never decodes a body.

use alloc::collections::BTreeSet;
use core::ops::Range;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Value};
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::derivation::{Derivation, Derive};
use super::page::{self, Coverage};

/// A page of the protobuf facts of records that were selected by ordinal. Filters intersect, and an empty one selects nothing.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProtobufView {
    /// Which facts.
    #[serde(default)]
    pub collection: Collection,
    /// Only those of these records.
    #[serde(default)]
    pub record_ordinals: Option<BTreeSet<u64>>,
    /// Only those of the bodies at these pointers.
    #[serde(default)]
    pub body_pointers: Option<BTreeSet<String>>,
    /// Only frames, or fields of frames, at these indexes.
    #[serde(default)]
    pub frame_indices: Option<BTreeSet<u64>>,
    /// Only fields with these numbers.
    #[serde(default)]
    pub field_numbers: Option<BTreeSet<u64>>,
    /// Only fields with these ids.
    #[serde(default)]
    pub field_ids: Option<BTreeSet<String>>,
    /// Only fields with these names in the schema.
    #[serde(default)]
    pub schema_names: Option<BTreeSet<String>>,
    /// The columns of a field to give. `text` and `schema_value` come only if they are named.
    #[serde(default)]
    pub fields: Option<BTreeSet<String>>,
    /// How many rows to skip.
    #[serde(default)]
    pub offset: u64,
    /// The most to give.
    #[serde(default = "page::default_limit::<64>")]
    pub limit: u64,
}

/// A list of protobuf facts.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Collection {
    /// Each body.
    #[default]
    Bodies,
    /// Each frame of those.
    Frames,
    /// Each field of those.
    Fields,
}

/// When a field's row has a column.
#[derive(Clone, Copy)]
enum Presence {
    /// Whatever is asked for, since it says which field the row is.
    Always,
    /// Unless the view names its columns and leaves this one out.
    ByDefault,
    /// Only if the view names it, since it can be as large as the body.
    OnRequest,
}

/// The columns of a field's row, in their order.
const FIELD_COLUMNS: &[(&str, Presence)] = &[
    ("body_pointer", Presence::Always),
    ("frame_index", Presence::Always),
    ("field_id", Presence::Always),
    ("parent_field_id", Presence::Always),
    ("number", Presence::ByDefault),
    ("wire_type", Presence::ByDefault),
    ("offset", Presence::ByDefault),
    ("bytes", Presence::ByDefault),
    ("value", Presence::ByDefault),
    ("value_offset", Presence::ByDefault),
    ("value_bytes", Presence::ByDefault),
    ("candidates", Presence::ByDefault),
    ("text", Presence::OnRequest),
    ("schema_name", Presence::ByDefault),
    ("schema_type", Presence::ByDefault),
    ("schema_status", Presence::ByDefault),
    ("schema_error", Presence::ByDefault),
    ("schema_value", Presence::OnRequest),
    ("schema_enum_names", Presence::OnRequest),
];

/// Columns that a row always takes from its record and its body. Naming one is allowed, and changes nothing.
const INHERITED_COLUMNS: &[&str] = &["record_ordinal", "offset_basis", "body_status"];

/// The limitation of a view whose parent has no protobuf facts.
const NOTHING_SELECTED: &str = "Protobuf facts are kept only of records that an inspection selects, and this one \
                                selected none. The `record` view decodes any record.";

/// Enough for the members of one row.
const ROW_ARENA_BYTES: usize = 1024;

/// A record that has matching facts: its position in the parent, and which of all the view's rows those facts are.
type RecordRows = (u64, Range<u64>);

impl Derive for ProtobufView {
    fn validate(&self) -> Result<()> {
        self.check_filters()?;
        self.check_columns()?;
        page::check_limit(self.limit)
    }

    fn prepare(&self, source: &mut Source<'_>) -> Result<()> {
        source.decode_protobuf(self.record_ordinals.as_ref())
    }

    fn write(&self, mut derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()> {
        let parent = derivation.parent;
        let record_count = if parent.facts.protobuf_coverage.is_some() {
            parent.retained_records
        } else {
            derivation.limitations.push(NOTHING_SELECTED.to_owned());
            0
        };
        // Retained Evidence remembers its latest search, which serves any page and any columns.
        let search_key = Self {
            fields: None,
            offset: 0,
            limit: 0,
            ..self.clone()
        };
        let index = source
            .remembered_search(&search_key, |source| self.index_rows(source, record_count))?;
        let total = index.last().map_or(0, |(_, rows)| rows.end);
        let coverage = Coverage::new(self.offset, self.limit, total);

        derivation.write(|result| {
            result.member("artifact", &parent.facts.artifact)?;
            result.member("collection", &self.collection)?;
            result.member("coverage", &coverage)?;
            result.array("items", |emit| {
                self.emit_page(source, &index, coverage.positions(), emit)
            })?;
            result.member("kind", &"protobuf")?;
            result.member("parent_evidence_id", &parent.id)?;
            result.member("protobuf_coverage", &parent.facts.protobuf_coverage)
        })
    }
}

impl ProtobufView {
    /// Refuses an argument that is about finer facts than the collection has, such as field numbers for bodies.
    fn check_filters(&self) -> Result<()> {
        let check = |name: &str, is_present: bool, applies: bool| {
            if is_present && !applies {
                return Err(Error::argument(
                    name,
                    "does not apply to this collection",
                    "Use the collection `fields`.",
                ));
            }
            Ok(())
        };
        let has_frames = self.collection != Collection::Bodies;
        let has_fields = self.collection == Collection::Fields;
        check(
            "view.frame_indices",
            self.frame_indices.is_some(),
            has_frames,
        )?;
        check(
            "view.field_numbers",
            self.field_numbers.is_some(),
            has_fields,
        )?;
        check("view.field_ids", self.field_ids.is_some(), has_fields)?;
        check("view.schema_names", self.schema_names.is_some(), has_fields)?;
        check("view.fields", self.fields.is_some(), has_fields)
    }

    /// Refuses a name in `fields` that is no column's.
    fn check_columns(&self) -> Result<()> {
        let columns: Vec<&str> = FIELD_COLUMNS.iter().map(|&(name, _)| name).collect();
        for name in self.fields.iter().flatten() {
            let name = name.as_str();
            if !columns.contains(&name) && !INHERITED_COLUMNS.contains(&name) {
                return Err(Error::argument(
                    "view.fields",
                    "names a column that does not exist",
                    format!("Choose from {}.", columns.join(", ")),
                ));
            }
        }
        Ok(())
    }

    /// Numbers the matching facts of the first `record_count` records, so that a page reads only the records it needs.
    fn index_rows(&self, source: &mut Source<'_>, record_count: u64) -> Result<Vec<RecordRows>> {
        let mut index = Vec::new();
        let mut next_row = 0;
        for position in 0..record_count {
            source.read_json(position, &mut |record| {
                let row_count = self.matching_facts(record).count() as u64;
                if row_count > 0 {
                    index.push((position, next_row..next_row + row_count));
                    next_row += row_count;
                }
                Ok(())
            })?;
        }
        Ok(index)
    }

    /// Passes each row whose number is in `page` to `emit`.
    fn emit_page(
        &self,
        source: &mut Source<'_>,
        index: &[RecordRows],
        page: Range<u64>,
        emit: &mut dyn FnMut(Value<'_>) -> Result<()>,
    ) -> Result<()> {
        for (position, rows) in index {
            let overlaps_page = rows.start < page.end && page.start < rows.end;
            if !overlaps_page {
                continue;
            }
            source.read_json(*position, &mut |record| {
                for (row_number, fact) in rows.clone().zip(self.matching_facts(record)) {
                    if page.contains(&row_number) {
                        let arena = Arena::with_capacity(ROW_ARENA_BYTES);
                        emit(self.row(record, fact, &arena))?;
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// The facts in the view's collection that pass all its filters. `record` is in the form that Evidence stores.
    fn matching_facts<'a>(&self, record: Value<'a>) -> impl Iterator<Item = Value<'a>> {
        let collection = match self.collection {
            Collection::Bodies => "bodies",
            Collection::Frames => "frames",
            Collection::Fields => "fields",
        };
        let facts = record.get("protobuf").get(collection).items();
        facts.iter().copied().filter(move |fact| {
            admits_number(self.record_ordinals.as_ref(), record.get("ordinal"))
                && admits_text(self.body_pointers.as_ref(), fact.get("body_pointer"))
                && admits_number(self.frame_indices.as_ref(), fact.get("frame_index"))
                && admits_number(self.field_numbers.as_ref(), fact.get("number"))
                && admits_text(self.field_ids.as_ref(), fact.get("field_id"))
                && admits_text(self.schema_names.as_ref(), fact.get("schema_name"))
        })
    }

    /// The row for one `fact` of `record`: its own columns, between those that it takes from its record and its body.
    fn row<'a>(&self, record: Value<'a>, fact: Value<'a>, arena: &'a Arena) -> Value<'a> {
        let mut row = vec![Member::new("record_ordinal", record.get("ordinal"))];
        if self.collection == Collection::Fields {
            for &(name, presence) in FIELD_COLUMNS {
                if self.shows_column(name, presence) {
                    row.push(Member::new(name, fact.get(name)));
                }
            }
        } else {
            row.extend(fact.members());
        }

        let body_pointer = fact.get("body_pointer").text();
        let body_pointer = body_pointer.as_deref();
        if self.collection == Collection::Bodies {
            let stored_body = find_item(record.get("binary_fields"), "pointer", body_pointer);
            row.push(Member::new("sha256", stored_body.get("sha256")));
        } else {
            let bodies = record.get("protobuf").get("bodies");
            let body = find_item(bodies, "body_pointer", body_pointer);
            // What its offsets count from is the same as for its body, unless the fact says otherwise.
            let offset_basis = fact
                .member("offset_basis")
                .unwrap_or(body.get("offset_basis"));
            row.push(Member::new("offset_basis", offset_basis));
            row.push(Member::new("body_status", body.get("status")));
        }
        Value::object(arena, row)
    }

    /// Whether the rows of fields have the column `name`.
    fn shows_column(&self, name: &str, presence: Presence) -> bool {
        match (presence, &self.fields) {
            (Presence::Always, _) | (Presence::ByDefault, None) => true,
            (Presence::OnRequest, None) => false,
            (Presence::ByDefault | Presence::OnRequest, Some(chosen)) => chosen.contains(name),
        }
    }
}

/// Whether `value` is one of the numbers in `filter`, or there is no filter.
fn admits_number(filter: Option<&BTreeSet<u64>>, value: Value<'_>) -> bool {
    let Some(numbers) = filter else {
        return true;
    };
    value
        .as_u64()
        .is_some_and(|number| numbers.contains(&number))
}

/// Whether `value` is one of the texts in `filter`, or there is no filter.
fn admits_text(filter: Option<&BTreeSet<String>>, value: Value<'_>) -> bool {
    let Some(texts) = filter else {
        return true;
    };
    value.text().is_some_and(|text| texts.contains(&*text))
}

/// The first object in `list` whose member `name` is that `text`, or else null.
fn find_item<'a>(list: Value<'a>, name: &str, text: Option<&str>) -> Value<'a> {
    let has_text = |item: &Value<'a>| item.get(name).text().as_deref() == text;
    let mut items = list.items().iter().copied();
    items.find(has_text).unwrap_or_default()
}
