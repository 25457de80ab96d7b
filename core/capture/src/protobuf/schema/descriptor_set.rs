//! Parses an encoded `FileDescriptorSet`, and accepts it only if each of its names and numbers means one thing.
//!
//! `prost-reflect` itself refuses a name that is declared twice, and a missing import. But it takes the first of
//! two files with one name, gives no offset for bad bytes, and trusts that a compiler wrote the set. So those
//! checks are made here, before it sees the set.

use alloc::collections::BTreeMap;

use afterwire_base::limits;
use afterwire_base::prelude::*;
use prost_reflect::prost::Message;
use prost_reflect::prost_types::{DescriptorProto, FileDescriptorProto, FileDescriptorSet};
use prost_reflect::{DescriptorPool, DynamicMessage, Kind, MessageDescriptor, ReflectMessage};

use super::editions::{self, is_map_entry};
use super::file::unusable_schema;
use crate::layers::Problem;
use crate::protobuf::wire::{self, Field, Wire};

/// The number of the repeated field `file` in a `FileDescriptorSet`.
const FILE_FIELD_NUMBER: u32 = 1;

/// The values of a file's `syntax` that are understood. An empty one means proto2.
const KNOWN_SYNTAXES: &[&str] = &["", "proto2", "proto3", editions::SYNTAX];

/// The field numbers of a map's entry: its key and its value.
const MAP_ENTRY_NUMBERS: &[i32] = &[1, 2];

/// The types that `encoded_set` defines. A file may be in it twice, as when sets are concatenated, if both agree.
pub(super) fn parse_descriptor_set(encoded_set: &[u8]) -> Result<DescriptorPool> {
    let mut files_by_name = BTreeMap::new();
    for field in wire::fields(encoded_set, 0) {
        let field = field.map_err(|problem| malformed(&problem))?;
        let (FILE_FIELD_NUMBER, Wire::Delimited(bytes)) = (field.number, field.value) else {
            continue;
        };
        let file = ParsedFile::parse(field, bytes)?;
        check_file(&file.descriptor)?;

        let name = file.descriptor.name();
        match files_by_name.get(name) {
            None => {
                files_by_name.insert(name.to_owned(), file);
            }
            Some(earlier) if earlier.is_same_as(&file) => {}
            Some(_) => {
                let reason = format!("has conflicting definitions of the file {name}");
                return Err(unusable_schema(reason));
            }
        }
    }
    if files_by_name.is_empty() {
        return Err(unusable_schema("has no file in it"));
    }

    let mut set = FileDescriptorSet::default();
    for mut file in files_by_name.into_values() {
        if file.descriptor.syntax() == editions::SYNTAX {
            editions::rewrite_as_proto2(&mut file.descriptor, file.encoded)?;
        }
        set.file.push(file.descriptor);
    }
    DescriptorPool::from_file_descriptor_set(set)
        .map_err(|error| unusable_schema(format!("is not a usable schema: {error}")))
}

/// One file of a set, with all that is needed to tell whether another is the same.
struct ParsedFile<'b> {
    encoded: &'b [u8],
    descriptor: FileDescriptorProto,
    /// The fields that `descriptor.proto` does not define, sorted by path.
    unknown_fields: Vec<UnknownField<'b>>,
}

/// A field that `descriptor.proto` does not define, such as a custom option.
#[derive(PartialEq)]
struct UnknownField<'b> {
    /// The way from the file's descriptor to the message that has the field.
    path: Vec<Step>,
    /// The field as it is encoded, with its tag.
    bytes: &'b [u8],
}

/// A step from a message into one that it holds.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Step {
    field_number: u32,
    /// Which occurrence of that field, from 0.
    occurrence: usize,
}

impl<'b> ParsedFile<'b> {
    /// Parses `bytes`, the value of that `field` of the set.
    fn parse(field: Field<'_>, bytes: &'b [u8]) -> Result<Self> {
        let file_type = FileDescriptorProto::default().descriptor();
        let mut path = Vec::new();
        let mut unknown_fields = Vec::new();
        collect_unknown_fields(
            bytes,
            field.value_offset,
            &file_type,
            &mut path,
            &mut unknown_fields,
        )
        .map_err(|problem| malformed(&problem))?;
        // Encoders may write known fields in any order. The sort is stable, so that of unknown ones still counts.
        unknown_fields.sort_by(|left, right| left.path.cmp(&right.path));

        let descriptor = FileDescriptorProto::decode(bytes)
            .map_err(|_| malformed(&Problem::new("a malformed file descriptor", field.offset)))?;
        Ok(Self {
            encoded: bytes,
            descriptor,
            unknown_fields,
        })
    }

    /// Whether both have the same fields with the same values, however they are encoded.
    fn is_same_as(&self, other: &Self) -> bool {
        if self.encoded == other.encoded {
            return true;
        }
        if self.descriptor != other.descriptor || self.unknown_fields != other.unknown_fields {
            return false;
        }
        // `descriptor` lacks the newer fields of `descriptor.proto`, such as the option `debug_redact`.
        let decode_fully =
            |file: &Self| DynamicMessage::decode(file.descriptor.descriptor(), file.encoded);
        match (decode_fully(self), decode_fully(other)) {
            (Ok(this), Ok(other)) => this == other,
            (Err(_), _) | (_, Err(_)) => false,
        }
    }
}

/// Adds the fields of `message` that `message_type` does not define, at any depth. Fails at a malformed field.
///
/// `message` starts at `offset` in the set, and `path` leads to it from its file.
fn collect_unknown_fields<'b>(
    message: &'b [u8],
    offset: usize,
    message_type: &MessageDescriptor,
    path: &mut Vec<Step>,
    unknown_fields: &mut Vec<UnknownField<'b>>,
) -> Result<(), Problem> {
    let mut occurrences_by_number = BTreeMap::<u32, usize>::new();
    for field in wire::fields(message, offset) {
        let field = field?;
        let Some(definition) = message_type.get_field(field.number) else {
            unknown_fields.push(UnknownField {
                path: path.clone(),
                bytes: &message[field.offset - offset..field.end - offset],
            });
            continue;
        };
        let Kind::Message(nested_type) = definition.kind() else {
            continue;
        };
        if path.len() == limits::NESTING {
            return Err(Problem::new("nesting deeper than 64 levels", field.offset));
        }
        let Wire::Delimited(nested) = field.value else {
            continue;
        };

        let occurrences = occurrences_by_number.entry(field.number).or_default();
        path.push(Step {
            field_number: field.number,
            occurrence: *occurrences,
        });
        *occurrences += 1;
        collect_unknown_fields(
            nested,
            field.value_offset,
            &nested_type,
            path,
            unknown_fields,
        )?;
        path.pop();
    }
    Ok(())
}

/// Fails for a file in an unknown syntax, or with a message that no compiler would write.
fn check_file(file: &FileDescriptorProto) -> Result<()> {
    if !KNOWN_SYNTAXES.contains(&file.syntax()) {
        let name = file.name();
        let reason =
            format!("has the file {name} in a syntax other than proto2, proto3 and editions");
        return Err(unusable_schema(reason));
    }
    file.message_type.iter().try_for_each(check_message)
}

/// Fails if `message` or one declared in it uses a field number twice, or is a map entry of the wrong shape.
fn check_message(message: &DescriptorProto) -> Result<()> {
    let name = message.name();
    let mut numbers: Vec<_> = message.field.iter().map(|field| field.number()).collect();
    numbers.sort_unstable();
    if let Some(pair) = numbers.windows(2).find(|pair| pair[0] == pair[1]) {
        let number = pair[0];
        let reason = format!("has a duplicate field number {number} in the message {name}");
        return Err(unusable_schema(reason));
    }

    if is_map_entry(message) && numbers != MAP_ENTRY_NUMBERS {
        let reason = format!("has a map entry {name} without a key and a value");
        return Err(unusable_schema(reason));
    }
    message.nested_type.iter().try_for_each(check_message)
}

/// The error for bytes that are no descriptor set, with the offset at which that shows.
fn malformed(problem: &Problem) -> Error {
    unusable_schema(format!("is no FileDescriptorSet: {problem}"))
        .fact("byte_offset", problem.offset)
}
