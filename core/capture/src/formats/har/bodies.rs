//! Marks the strings of an entry that stand for a body's exact bytes.
//!
//! There are two kinds: response text in base64, and the name of a file that Playwright packed
//! into the same archive. Each becomes a [`Value::Encoded`]. Where a response body is missing or
//! cannot be decoded, the record gets a limitation that says so.
//!
//! Invariant: a name is looked up only in the archive. A file beside a HAR is never read.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Encoded, Text, Value};

use crate::exchange::{Gap, Side};
use crate::layers::charset;
use crate::scanning::RawRecord;
use crate::scanning::losses::Losses;
use crate::scanning::wrappers::{Inflated, Members};

const RESPONSE_TEXT_PATH: [&str; 3] = ["response", "content", "text"];

/// Where Playwright names the file that has a body.
const ATTACHMENT_PATHS: [(Side, [&str; 3]); 2] = [
    (Side::Request, ["request", "postData", "_file"]),
    (Side::Response, ["response", "content", "_file"]),
];

const INVALID_BASE64: &str =
    "The response text is declared base64 but is not, so it establishes no bytes.";
const UNKNOWN_ENCODING: &str = "The response text is in an encoding that is not understood.";
/// The limitation of an entry without response text, whether or not its response could have a body.
pub const MISSING_BODY: &str = "The response body is not in the file. It is unknown, not empty.";

/// Finds the bodies of one HAR's entries.
pub(super) struct Bodies<'w> {
    /// Set if the HAR came in an archive.
    attachments: Option<Attachments<'w>>,
    /// How much has been read from the archive. Many entries can name one member, so this can be
    /// far more than the archive holds.
    pub attached_bytes: u64,
}

/// The files of an archive, by name.
struct Attachments<'w> {
    archive: Box<dyn Members + 'w>,
    index_by_name: BTreeMap<String, usize>,
}

/// Whether a response's text breaks the rules of HAR.
#[derive(PartialEq)]
pub(super) enum ResponseText {
    /// It is valid base64, or does not claim to be base64, or is absent.
    Acceptable,
    /// It is declared to be base64, and is not.
    InvalidBase64,
    /// Its `encoding` names a character set, such as `utf-8`. The text is the body all the same.
    CharsetAsEncoding,
}

impl<'w> Bodies<'w> {
    /// `archive` is the one that the HAR came in, if any.
    pub fn new(archive: Option<Box<dyn Members + 'w>>) -> Self {
        Self {
            attachments: archive.map(Attachments::new),
            attached_bytes: 0,
        }
    }

    /// Says which attachments were too large to read.
    pub fn warnings(&self) -> Vec<String> {
        match &self.attachments {
            Some(attachments) => attachments.archive.warnings(),
            None => Vec::new(),
        }
    }

    /// Marks the record's attachments and its base64 text, and adds a limitation if its response
    /// body is unknown. An attachment that cannot be read goes to `losses`.
    pub fn mark_exact_bytes(
        &mut self,
        record: &mut RawRecord<'_>,
        losses: &mut Losses,
    ) -> Result<ResponseText> {
        self.load_attachments(record, losses)?;

        let content = record.value.get("response").get("content");
        let encoding = content.get("encoding");
        match content.get("text") {
            Value::Text(text) if encoding.is_text("base64") => {
                return Ok(mark_base64(record, text));
            }
            Value::Text(_) if encoding.is_null() || encoding.is_text("") => {}
            Value::Text(_) if encoding.text().is_some_and(|name| charset::is_label(&name)) => {
                return Ok(ResponseText::CharsetAsEncoding);
            }
            Value::Text(_) => record.limitations.push(UNKNOWN_ENCODING.into()),
            _ => {
                let is_attached = matches!(content.get("_file"), Value::Encoded(_));
                let is_held_back = || {
                    record
                        .limitations
                        .contains(&Gap::HeldBack.limitation(Side::Response).into())
                };
                if !is_attached && (content.get("_file").is_null() || !is_held_back()) {
                    record.limitations.push(MISSING_BODY.into());
                }
            }
        }
        Ok(ResponseText::Acceptable)
    }

    /// Joins each `_file` name in the record to the bytes of that archive member. A name that the
    /// archive does not have stays plain text.
    fn load_attachments(&mut self, record: &mut RawRecord<'_>, losses: &mut Losses) -> Result<()> {
        let Some(attachments) = &mut self.attachments else {
            return Ok(());
        };
        for (side, path) in ATTACHMENT_PATHS {
            let Value::Text(file_name) = record.value.under(&path) else {
                continue;
            };
            let Some(&index) = attachments.index_by_name.get(&*file_name.get()) else {
                continue;
            };
            match attachments.archive.read(index) {
                Ok(member) if member.is_held_back => {
                    record
                        .limitations
                        .push(Gap::HeldBack.limitation(side).into());
                }
                Ok(Inflated { bytes: body, .. }) => {
                    self.attached_bytes += body.len() as u64;
                    let body = record.arena.alloc_slice_copy(&body);
                    let attachment = Encoded::attached(record.arena, file_name, body);
                    replace_at(record, &path, attachment);
                }
                Err(error) => losses.tolerate("member:unreadable", error, "A body was left out")?,
            }
        }
        Ok(())
    }
}

impl<'w> Attachments<'w> {
    fn new(archive: Box<dyn Members + 'w>) -> Self {
        let index_by_name = archive.names().iter().cloned().zip(0..).collect();
        Self {
            archive,
            index_by_name,
        }
    }
}

/// Marks `text`, the record's response text, as base64 if it really is.
fn mark_base64<'a>(record: &mut RawRecord<'a>, text: Text<'a>) -> ResponseText {
    let is_valid = base64_simd::STANDARD.check(text.get().as_bytes()).is_ok();
    if !is_valid {
        record.limitations.push(INVALID_BASE64.into());
        return ResponseText::InvalidBase64;
    }
    let marked = Encoded::base64(record.arena, text);
    replace_at(record, &RESPONSE_TEXT_PATH, marked);
    ResponseText::Acceptable
}

/// Puts `new_value` in the place of the member that the names of `path` lead to.
fn replace_at<'a>(record: &mut RawRecord<'a>, path: &[&str], new_value: Value<'a>) {
    if let Some(edited) = record.value.replace(record.arena, path, new_value) {
        record.value = edited;
    }
}
