//! Rewrites a file of a protobuf edition as the proto2 file that reads the same bytes.
//!
//! `prost-reflect` knows only proto2 and proto3. An edition is a set of *features*, and only one of them changes
//! how bytes are read: a message field that is `DELIMITED` is sent as proto2 sends a group. The others say what an
//! encoder may leave out or pack, and a decoder takes either form.
//!
//! Features are read from the encoded file, since `prost-types` drops them.

use alloc::collections::BTreeSet;

use afterwire_base::prelude::*;
use prost_reflect::prost_types::field_descriptor_proto::Type;
use prost_reflect::prost_types::{DescriptorProto, FieldDescriptorProto, FileDescriptorProto};

use super::file::unusable_schema;
use crate::protobuf::wire::{self, Wire};

/// The `syntax` of a file that has an edition.
pub(super) const SYNTAX: &str = "editions";

/// `EDITION_2023` and `EDITION_2024`. A later one may change what is `DELIMITED` by default.
const KNOWN_EDITIONS: &[u64] = &[1000, 1001];

// Field numbers from `descriptor.proto`.
const FILE_MESSAGE_TYPE: u32 = 4;
const FILE_OPTIONS: u32 = 8;
const FILE_EDITION: u32 = 14;
const FILE_OPTIONS_FEATURES: u32 = 50;
const MESSAGE_FIELD: u32 = 2;
const MESSAGE_NESTED_TYPE: u32 = 3;
const FIELD_OPTIONS: u32 = 8;
const FIELD_OPTIONS_FEATURES: u32 = 21;
const FEATURES_MESSAGE_ENCODING: u32 = 5;

/// The value of the feature `message_encoding` for a message that is sent as a group.
const DELIMITED: u64 = 2;

/// Makes a proto2 file of `file`, which was decoded from `encoded`. Fails for an edition that is not known.
pub(super) fn rewrite_as_proto2(file: &mut FileDescriptorProto, encoded: &[u8]) -> Result<()> {
    let edition = last_number(encoded, FILE_EDITION);
    if !edition.is_some_and(|edition| KNOWN_EDITIONS.contains(&edition)) {
        let name = file.name();
        let reason =
            format!("has the file {name} in the syntax of an edition other than 2023 and 2024");
        return Err(unusable_schema(reason));
    }
    file.syntax = None;

    let file_encoding = message_encoding(encoded, FILE_OPTIONS, FILE_OPTIONS_FEATURES);
    let encoded_messages = nested_messages(encoded, FILE_MESSAGE_TYPE);
    for (message, encoded_message) in file.message_type.iter_mut().zip(encoded_messages) {
        mark_groups(message, encoded_message, file_encoding);
    }
    Ok(())
}

/// Gives the type `group` to each delimited field of `message`, and of the messages that are declared in it.
fn mark_groups(message: &mut DescriptorProto, encoded: &[u8], file_encoding: Option<u64>) {
    // A map and its values always have a length before them, whatever the features say.
    if is_map_entry(message) {
        return;
    }
    let map_entries = message
        .nested_type
        .iter()
        .filter(|nested| is_map_entry(nested));
    let map_types: BTreeSet<_> = map_entries
        .map(|entry| format!(".{}.{}", message.name(), entry.name()))
        .collect();
    let is_map = |field: &FieldDescriptorProto| {
        let type_name = field.type_name();
        map_types.iter().any(|ending| type_name.ends_with(ending))
    };

    let encoded_fields = nested_messages(encoded, MESSAGE_FIELD);
    for (field, encoded_field) in message.field.iter_mut().zip(encoded_fields) {
        let own_encoding = message_encoding(encoded_field, FIELD_OPTIONS, FIELD_OPTIONS_FEATURES);
        let is_delimited = own_encoding.or(file_encoding) == Some(DELIMITED);
        if is_delimited && field.r#type() == Type::Message && !is_map(field) {
            field.set_type(Type::Group);
        }
    }

    let encoded_types = nested_messages(encoded, MESSAGE_NESTED_TYPE);
    for (nested, encoded_nested) in message.nested_type.iter_mut().zip(encoded_types) {
        mark_groups(nested, encoded_nested, file_encoding);
    }
}

/// Whether the compiler made `message` for the entries of a map.
pub(super) fn is_map_entry(message: &DescriptorProto) -> bool {
    let options = message.options.as_ref();
    options.is_some_and(|options| options.map_entry())
}

/// The `options.features.message_encoding` of an encoded file or field, if it sets that.
fn message_encoding(encoded: &[u8], options_number: u32, features_number: u32) -> Option<u64> {
    nested_messages(encoded, options_number)
        .flat_map(|options| nested_messages(options, features_number))
        .filter_map(|features| last_number(features, FEATURES_MESSAGE_ENCODING))
        .last()
}

/// Each value of the message field with that number.
fn nested_messages(encoded: &[u8], number: u32) -> impl Iterator<Item = &[u8]> {
    let fields = wire::fields(encoded, 0).flatten();
    fields.filter_map(move |field| match field.value {
        Wire::Delimited(nested) if field.number == number => Some(nested),
        _ => None,
    })
}

/// The value of the numeric field with that number. If it is repeated, the last counts.
fn last_number(encoded: &[u8], number: u32) -> Option<u64> {
    let fields = wire::fields(encoded, 0).flatten();
    let last = fields.filter(|field| field.number == number).last()?;
    last.value.bits()
}
