//! Admits a descriptor set only if each of its names and numbers means one thing.
//!
//! `prost-reflect` refuses names that are declared twice, field numbers that a message uses twice, and missing
//! imports. It takes the first of two files with one name, and gives no offset for bad bytes, so those are here.

use alloc::collections::BTreeMap;
use alloc::collections::btree_map::Entry;

use afterwire_base::limits;
use afterwire_base::prelude::*;
use prost_reflect::prost::Message;
use prost_reflect::prost_types::{DescriptorProto, FileDescriptorProto, FileDescriptorSet};
use prost_reflect::{DescriptorPool, Kind, MessageDescriptor, ReflectMessage};

use super::PATH_ARGUMENT;
use crate::layers::Problem;
use crate::protobuf::wire::{self, Wire};

/// The fields that `descriptor.proto` does not define, such as custom options, each under the steps that lead
/// to its message: a field number and which occurrence of it.
type Opaque<'b> = Vec<(Vec<(u32, usize)>, &'b [u8])>;

pub(super) fn admit(set: &[u8]) -> Result<DescriptorPool> {
    let (description, mut files) = (FileDescriptorProto::default().descriptor(), BTreeMap::new());
    for field in wire::fields(set, 0) {
        let field = field.map_err(|problem| malformed(&problem))?;
        let (1, Wire::Delimited(bytes)) = (field.number, field.value) else {
            continue;
        };
        let mut opaque = Opaque::new();
        walk(
            bytes,
            field.value_offset,
            &description,
            &mut Vec::new(),
            &mut opaque,
        )
        .map_err(|problem| malformed(&problem))?;
        // Stable, so the order within each message still counts.
        opaque.sort_by(|(a, _), (b, _)| a.cmp(b));
        let file = FileDescriptorProto::decode(bytes)
            .map_err(|_| malformed(&Problem::new("a malformed file descriptor", field.offset)))?;
        check(&file)?;
        match files.entry(file.name().to_owned()) {
            Entry::Vacant(entry) => drop(entry.insert((file, opaque))),
            Entry::Occupied(entry) if *entry.get() == (file, opaque) => {}
            Entry::Occupied(entry) => {
                return Err(refuse(format!(
                    "has conflicting definitions of the file {}",
                    entry.key()
                )));
            }
        }
    }
    if files.is_empty() {
        return Err(refuse("has no file in it"));
    }
    let set = FileDescriptorSet {
        file: files.into_values().map(|(file, _)| file).collect(),
    };
    DescriptorPool::from_file_descriptor_set(set)
        .map_err(|error| refuse(format!("is not a usable schema: {error}")))
}

/// Checks the wire form of a descriptor, and collects what is opaque in it.
fn walk<'b>(
    bytes: &'b [u8],
    offset: usize,
    description: &MessageDescriptor,
    steps: &mut Vec<(u32, usize)>,
    opaque: &mut Opaque<'b>,
) -> Result<(), Problem> {
    let mut occurrences = BTreeMap::<u32, usize>::new();
    for field in wire::fields(bytes, offset) {
        let field = field?;
        match (
            description
                .get_field(field.number)
                .map(|known| known.kind()),
            field.value,
        ) {
            (None, _) => opaque.push((
                steps.clone(),
                &bytes[field.offset - offset..field.end - offset],
            )),
            (Some(Kind::Message(_)), _) if steps.len() == limits::NESTING => {
                return Err(Problem::new("nesting deeper than 64 levels", field.offset));
            }
            (Some(Kind::Message(inner)), Wire::Delimited(inside)) => {
                steps.push((
                    field.number,
                    *occurrences
                        .entry(field.number)
                        .and_modify(|count| *count += 1)
                        .or_default(),
                ));
                walk(inside, field.value_offset, &inner, steps, opaque)?;
                steps.pop();
            }
            _ => {}
        }
    }
    Ok(())
}

/// Refuses what the registry assumes that no compiler writes.
fn check(file: &FileDescriptorProto) -> Result<()> {
    if !matches!(file.syntax(), "" | "proto2" | "proto3") {
        return Err(refuse(format!(
            "has the file {} in a syntax other than proto2 and proto3",
            file.name()
        )));
    }
    file.message_type.iter().try_for_each(check_message)
}

fn check_message(message: &DescriptorProto) -> Result<()> {
    let mut numbers: Vec<_> = message.field.iter().map(|field| field.number()).collect();
    numbers.sort_unstable();
    if let Some(pair) = numbers.windows(2).find(|pair| pair[0] == pair[1]) {
        return Err(refuse(format!(
            "has a duplicate field number {} in the message {}",
            pair[0],
            message.name()
        )));
    }
    if message
        .options
        .as_ref()
        .is_some_and(|options| options.map_entry())
        && numbers != [1, 2]
    {
        return Err(refuse(format!(
            "has a map entry {} without a key and a value",
            message.name()
        )));
    }
    message.nested_type.iter().try_for_each(check_message)
}

fn malformed(problem: &Problem) -> Error {
    refuse(format!("is no FileDescriptorSet: {problem}")).fact("byte_offset", problem.offset)
}

pub(super) fn refuse(reason: impl core::fmt::Display) -> Error {
    Error::argument(
        PATH_ARGUMENT,
        reason,
        "Give a .proto file, or what `protoc --include_imports --descriptor_set_out` writes.",
    )
}
