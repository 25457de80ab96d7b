//! Fetches a record from the worker, with its protobuf read by the schema that a person gave.
//!
//! A schema that cannot be used never hides the record: that comes without it, beside the error.

use afterwire_base::error::{Error, Result};
use afterwire_capture::protobuf::SchemaChoice;
use afterwire_core::boundary::session::Query;
use afterwire_core::boundary::views::Shown;

use crate::engine::Capture;
use crate::files::InputFile;
use crate::store::ProtobufSchema;
use crate::task::Shared;

/// A record as the worker gave it.
pub(super) struct LoadedRecord {
    pub shown: Shown<'static>,
    /// Whether its protobuf is read as the type that a person gave, since its path names none.
    pub has_chosen_type: bool,
    /// Why the schema could not be used for it.
    pub schema_error: Option<Error>,
}

impl LoadedRecord {
    /// Whether the body of its request or of its response is protobuf.
    pub(super) fn has_protobuf(&self) -> bool {
        let mut sides = self.shown.request.iter().chain(&self.shown.response);
        sides.any(|side| side.is_protobuf())
    }
}

/// Loads a record by the types that its path names, or else by the one that a person gave.
pub(super) async fn load_record(
    capture: Shared<Capture>,
    ordinal: u64,
    schema: ProtobufSchema,
) -> Result<LoadedRecord> {
    let mut files = schema.files;
    for file in &mut files {
        // The worker finds files by name, and none may take the capture's place.
        file.name = format!("schema/{}", file.name);
    }
    let by_path = load_by_any_file(&capture, ordinal, &files, None).await?;
    let is_settled = has_typed_protobuf(&by_path.shown) || !by_path.has_protobuf();
    if is_settled || schema.message_type.is_empty() {
        return Ok(by_path);
    }
    load_by_any_file(&capture, ordinal, &files, Some(&schema.message_type)).await
}

/// Loads a record by the first of `files` that gives its protobuf a type.
///
/// Nothing says which of several files is the schema and which are its imports, so each is tried.
async fn load_by_any_file(
    capture: &Capture,
    ordinal: u64,
    files: &[InputFile],
    message_type: Option<&str>,
) -> Result<LoadedRecord> {
    let mut untyped_record = None;
    let mut schema_error = None;
    for file in files {
        let query = Query::Record {
            ordinal,
            schema: Some(SchemaChoice {
                descriptor_set_path: file.name.clone(),
                message_type: message_type.map(str::to_owned),
            }),
        };
        let answer = capture.query_raw(query, files).await;
        match answer.and_then(|answer| answer.parse::<Shown>()) {
            Ok(shown) if has_typed_protobuf(&shown) => {
                return Ok(LoadedRecord {
                    shown,
                    has_chosen_type: message_type.is_some(),
                    schema_error: None,
                });
            }
            Ok(shown) => untyped_record = Some(shown),
            Err(error) => schema_error = Some(in_viewer_words(error, file)),
        }
    }

    let shown = match untyped_record {
        Some(shown) => shown,
        None => {
            let without_schema = Query::Record {
                ordinal,
                schema: None,
            };
            capture.query(without_schema).await?
        }
    };
    Ok(LoadedRecord {
        shown,
        has_chosen_type: false,
        schema_error,
    })
}

/// The core names its arguments, where a person gave a file and typed a name.
fn in_viewer_words(mut error: Error, file: &InputFile) -> Error {
    const TYPE_ARGUMENT: &str = "protobuf.schema.message_type";
    const FILE_ARGUMENT: &str = "protobuf.schema.descriptor_set_path";

    if error.message.contains(TYPE_ARGUMENT) {
        error.message = error.message.replace(TYPE_ARGUMENT, "the message type");
        return error;
    }
    error.message = error.message.replace(FILE_ARGUMENT, &file.name);
    error.remedy("Add the files that it imports, or correct it and add it again.")
}

fn has_typed_protobuf(shown: &Shown<'_>) -> bool {
    let mut sides = shown.request.iter().chain(&shown.response);
    sides.any(|side| side.message_type.is_some())
}
