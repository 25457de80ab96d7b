//! Marks the strings of an entry that establish a body's bytes, and says so where nothing does.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Encoded, Value};

use crate::scanning::Raw;
use crate::scanning::losses::Losses;
use crate::scanning::wrappers::Members;

const TEXT: [&str; 3] = ["response", "content", "text"];

/// Where Playwright names the file that has a body.
const ATTACHMENTS: [[&str; 3]; 2] = [
    ["request", "postData", "_file"],
    ["response", "content", "_file"],
];

pub(super) struct Bodies<'w> {
    /// The archive that the HAR came in, with its members by name. A file beside a HAR is never read.
    archive: Option<(BTreeMap<String, usize>, Box<dyn Members + 'w>)>,
    /// Many entries can name one member, so this can be far more than the archive holds.
    pub attached_bytes: u64,
}

impl<'w> Bodies<'w> {
    pub fn new(members: Option<Box<dyn Members + 'w>>) -> Self {
        Self {
            attached_bytes: 0,
            archive: members
                .map(|members| (members.names().iter().cloned().zip(0..).collect(), members)),
        }
    }

    /// Gives false if content that is declared to be base64 is not.
    pub fn establish(&mut self, record: &mut Raw<'_>, losses: &mut Losses) -> Result<bool> {
        self.attach(record, losses)?;
        let (entry, arena, mut is_sound) = (record.value, record.arena, true);
        let content = entry.get("response").get("content");
        let limitation = match (content.get("text"), content.get("encoding")) {
            (Value::Text(text), encoding) if encoding.is_text("base64") => {
                is_sound = base64_simd::STANDARD.check(text.get().as_bytes()).is_ok();
                if is_sound {
                    record.value = entry
                        .replace(arena, &TEXT, Encoded::base64(arena, text))
                        .unwrap_or(entry);
                }
                (!is_sound).then_some(
                    "The response text is declared base64 but is not, so it establishes no bytes.",
                )
            }
            (Value::Text(_), Value::Null) => None,
            (Value::Text(_), _) => {
                Some("The response text is in an encoding that is not understood.")
            }
            _ if matches!(content.get("_file"), Value::Encoded(_)) => None,
            _ => Some("The response body is not in the file. It is unknown, not empty."),
        };
        record.limitations.extend(limitation.map(Cow::Borrowed));
        Ok(is_sound)
    }

    fn attach(&mut self, record: &mut Raw<'_>, losses: &mut Losses) -> Result<()> {
        let Some((index, members)) = &mut self.archive else {
            return Ok(());
        };
        for path in ATTACHMENTS {
            let Value::Text(name) = record.value.under(&path) else {
                continue;
            };
            match index.get(&*name.get()).map(|&index| members.read(index)) {
                Some(Ok(bytes)) => {
                    self.attached_bytes += bytes.len() as u64;
                    let attached = Encoded::attached(
                        record.arena,
                        name,
                        record.arena.alloc_slice_copy(&bytes),
                    );
                    record.value = record
                        .value
                        .replace(record.arena, &path, attached)
                        .unwrap_or(record.value);
                }
                Some(Err(error)) => {
                    losses.note("member:unreadable", error, "A body was left out")?
                }
                None => {}
            }
        }
        Ok(())
    }
}
