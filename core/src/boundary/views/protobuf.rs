//! The `protobuf` view: filtered pages of the facts that an inspection of selected records found.

use alloc::collections::BTreeSet;
use core::ops::Range;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Value};
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::page::{self, Coverage};
use super::{Derivation, Derive};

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

#[derive(PartialEq)]
enum Given {
    Always,
    ByDefault,
    /// It can be as large as the body.
    OnRequest,
}

const COLUMNS: &[(&str, Given)] = &[
    ("body_pointer", Given::Always),
    ("frame_index", Given::Always),
    ("field_id", Given::Always),
    ("parent_field_id", Given::Always),
    ("number", Given::ByDefault),
    ("wire_type", Given::ByDefault),
    ("offset", Given::ByDefault),
    ("bytes", Given::ByDefault),
    ("value", Given::ByDefault),
    ("value_offset", Given::ByDefault),
    ("value_bytes", Given::ByDefault),
    ("candidates", Given::ByDefault),
    ("text", Given::OnRequest),
    ("schema_name", Given::ByDefault),
    ("schema_type", Given::ByDefault),
    ("schema_status", Given::ByDefault),
    ("schema_error", Given::ByDefault),
    ("schema_value", Given::OnRequest),
    ("schema_enum_names", Given::OnRequest),
];

const UNSELECTED: &str = "Protobuf facts are kept only of records that an inspection selects, and this one selected \
                          none. The `record` view decodes any record.";

/// Columns that a row takes from its record and its body.
const INHERITED: [&str; 3] = ["record_ordinal", "offset_basis", "body_status"];

impl Derive for ProtobufView {
    fn validate(&self) -> Result<()> {
        for (name, is_given, needs) in [
            (
                "view.frame_indices",
                self.frame_indices.is_some(),
                Collection::Frames,
            ),
            (
                "view.field_numbers",
                self.field_numbers.is_some(),
                Collection::Fields,
            ),
            (
                "view.field_ids",
                self.field_ids.is_some(),
                Collection::Fields,
            ),
            (
                "view.schema_names",
                self.schema_names.is_some(),
                Collection::Fields,
            ),
            ("view.fields", self.fields.is_some(), Collection::Fields),
        ] {
            if is_given && self.collection < needs {
                return Err(Error::argument(
                    name,
                    "does not apply to this collection",
                    "Use the collection `fields`.",
                ));
            }
        }
        let names: Vec<_> = COLUMNS.iter().map(|&(name, _)| name).collect();
        if self
            .fields
            .iter()
            .flatten()
            .any(|name| !names.contains(&name.as_str()) && !INHERITED.contains(&name.as_str()))
        {
            return Err(Error::argument(
                "view.fields",
                "names a column that does not exist",
                format!("Choose from {}.", names.join(", ")),
            ));
        }
        page::check_limit(self.limit)
    }

    fn prepare(&self, source: &mut Source<'_>) -> Result<()> {
        source.decode_protobuf(self.record_ordinals.as_ref())
    }

    fn write(&self, mut derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()> {
        let parent = derivation.parent;
        derivation.limitations.extend(
            parent
                .facts
                .protobuf_coverage
                .is_none()
                .then(|| UNSELECTED.to_owned()),
        );
        let records = if parent.facts.protobuf_coverage.is_some() {
            parent.retained_records
        } else {
            0
        };
        let filter = Self {
            fields: None,
            offset: 0,
            limit: 0,
            ..self.clone()
        };
        let starts = source.search(&filter, |source| self.locate(source, records))?;
        let total = starts.last().map_or(0, |(_, rows)| rows.end);
        let coverage = Coverage::new(self.offset, self.limit, total);
        let page = coverage.positions();
        derivation.write(|result| {
            result.member("artifact", &parent.facts.artifact)?;
            result.member("collection", &self.collection)?;
            result.member("coverage", &coverage)?;
            result.array("items", |emit| {
                starts
                    .iter()
                    .filter(|(_, rows)| rows.start < page.end && page.start < rows.end)
                    .try_for_each(|(position, rows)| {
                        source.read_stored(*position, &mut |record| {
                            let mut facts = rows
                                .clone()
                                .zip(self.matches(record))
                                .filter(|(row, _)| page.contains(row));
                            facts.try_for_each(|(_, fact)| {
                                emit(self.row(record, fact, &Arena::with_capacity(1024)))
                            })
                        })
                    })
            })?;
            result.member("kind", &"protobuf")?;
            result.member("parent_evidence_id", &parent.id)?;
            result.member("protobuf_coverage", &parent.facts.protobuf_coverage)
        })
    }
}

impl ProtobufView {
    /// For each of the first `records` with a match: its position, and the rows that its matches are.
    fn locate(&self, source: &mut Source<'_>, records: u64) -> Result<Vec<(u64, Range<u64>)>> {
        let (mut starts, mut total) = (Vec::new(), 0);
        for position in 0..records {
            source.read_stored(position, &mut |record| {
                let count = self.matches(record).count() as u64;
                starts.extend((count > 0).then_some((position, total..total + count)));
                total += count;
                Ok(())
            })?;
        }
        Ok(starts)
    }

    fn matches<'a>(&self, record: Value<'a>) -> impl Iterator<Item = Value<'a>> {
        let has_number = |filter: &Option<BTreeSet<u64>>, value: Value<'_>| {
            filter
                .as_ref()
                .is_none_or(|set| value.as_u64().is_some_and(|own| set.contains(&own)))
        };
        let has_text = |filter: &Option<BTreeSet<String>>, value: Value<'_>| {
            filter
                .as_ref()
                .is_none_or(|set| value.text().is_some_and(|own| set.contains(&*own)))
        };
        let collection = match self.collection {
            Collection::Bodies => "bodies",
            Collection::Frames => "frames",
            Collection::Fields => "fields",
        };
        let facts = record
            .get("protobuf")
            .get(collection)
            .items()
            .iter()
            .copied();
        facts.filter(move |fact| {
            has_number(&self.record_ordinals, record.get("ordinal"))
                && has_text(&self.body_pointers, fact.get("body_pointer"))
                && has_number(&self.frame_indices, fact.get("frame_index"))
                && has_number(&self.field_numbers, fact.get("number"))
                && has_text(&self.field_ids, fact.get("field_id"))
                && has_text(&self.schema_names, fact.get("schema_name"))
        })
    }

    fn row<'a>(&self, record: Value<'a>, fact: Value<'a>, arena: &'a Arena) -> Value<'a> {
        let mut row = vec![Member::new("record_ordinal", record.get("ordinal"))];
        if self.collection == Collection::Fields {
            let is_given = |(name, given): &&(&str, Given)| match &self.fields {
                Some(chosen) => *given == Given::Always || chosen.contains(*name),
                None => *given != Given::OnRequest,
            };
            row.extend(
                COLUMNS
                    .iter()
                    .filter(is_given)
                    .map(|&(name, _)| Member::new(name, fact.get(name))),
            );
        } else {
            row.extend(fact.members());
        }
        let pointer = fact.get("body_pointer").text();
        let at = |list: Value<'a>, name| {
            list.items()
                .iter()
                .copied()
                .find(|item| item.get(name).text() == pointer)
                .unwrap_or_default()
        };
        if self.collection == Collection::Bodies {
            row.push(Member::new(
                "sha256",
                at(record.get("binary_fields"), "pointer").get("sha256"),
            ));
        } else {
            let body = at(record.get("protobuf").get("bodies"), "body_pointer");
            row.push(Member::new(
                "offset_basis",
                fact.member("offset_basis")
                    .unwrap_or(body.get("offset_basis")),
            ));
            row.push(Member::new("body_status", body.get("status")));
        }
        Value::object(arena, row)
    }
}
