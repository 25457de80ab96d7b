//! Compares two bodies, as far as both captures have them.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value, pointer};
use afterwire_base::wording::counted;
use afterwire_base::{json, limits};
use afterwire_capture::bodies;
use afterwire_capture::exchange::{Account, Gap};
use afterwire_capture::layers::MediaType;

use super::{Differ, PIECE_BYTES, Part, large_json};
use crate::triage::diff::Both;
use crate::triage::diff::shown::common_length;
use crate::triage::diff::snapshot::{BodySnapshot, fields_as_object};

/// The bytes of a body or of a message.
#[derive(Clone, Copy)]
pub(super) struct Content<'c> {
    bytes: &'c [u8],
    media_type: Option<&'c MediaType>,
}

impl<'c> Content<'c> {
    pub fn untyped(bytes: &'c [u8]) -> Self {
        Self {
            bytes,
            media_type: None,
        }
    }

    fn from_body(body: &'c BodySnapshot<'_>) -> Self {
        Self {
            bytes: &body.bytes,
            media_type: Some(&body.media_type),
        }
    }

    /// The bytes as UTF-8, without any byte order mark.
    fn text(self) -> Option<&'c str> {
        Some(
            str::from_utf8(self.bytes)
                .ok()?
                .trim_start_matches('\u{feff}'),
        )
    }

    /// Its tree, if it parses as JSON, whatever its media type.
    fn json<'a>(self, arena: &'a Arena) -> Option<Value<'a>>
    where
        'c: 'a,
    {
        let text = self.text().filter(|text| text.len() <= PIECE_BYTES)?;
        json::parse(text, arena, limits::NESTING).ok()
    }

    fn form(self, arena: &Arena) -> Option<Value<'_>> {
        let media_type = self.media_type?;
        // A multipart form is large because of its files, which its tree leaves out.
        let is_small_form =
            media_type.essence.ends_with("urlencoded") && self.bytes.len() <= PIECE_BYTES;
        if !is_small_form && !media_type.essence.ends_with("form-data") {
            return None;
        }
        let fields = bodies::form_fields_and_files(self.bytes, media_type, &|name, content| {
            let digest = crate::triage::diff::hash(&content);
            // In letters, so that it does not pass for a random id.
            let letters: String = (0..6)
                .map(|place| char::from(b'a' + (digest >> (4 * place) & 15) as u8))
                .collect();
            Some(format!(
                "the file {name}, of {} bytes, marked {letters}",
                content.len()
            ))
        });
        let fields = fields
            .into_iter()
            .map(|(name, value)| (name.into(), value.unwrap_or_default().into()));
        Some(fields_as_object(fields, arena)).filter(|form| !form.members().is_empty())
    }
}

impl Differ<'_> {
    pub(super) fn compare_bodies(&mut self, part: Part, bodies: Both<&BodySnapshot<'_>>) {
        use Account::{Absent, Cut, Unknown, Whole};

        let describe_both = || bodies.map(|body| Some(describe(body)));
        let is_one_empty = bodies[0].bytes.is_empty() != bodies[1].bytes.is_empty();
        match bodies.map(|body| body.account) {
            [Absent | Whole, Absent | Whole] if is_one_empty => {
                return self.add(part, "", None, &describe_both);
            }
            [Absent | Whole, Absent | Whole] => return self.compare_whole_bodies(part, bodies),
            [Unknown(Gap::OnlyFields), Unknown(Gap::OnlyFields)] => {
                self.compare_trees(part, "", bodies.map(|body| body.fields));
            }
            // Texts that lost bytes in the same way differ only if the bodies did.
            [
                Unknown(first @ (Gap::Garbled | Gap::Encoding | Gap::Charset)),
                Unknown(second),
            ] if first == second => {
                self.compare_whole_bodies(part, bodies);
            }
            [Unknown(_), _] | [_, Unknown(_)] => {
                if self.has_lost_one(part, bodies) {
                    self.add(part, "", None, &describe_both);
                }
            }
            [Cut(_), _] | [_, Cut(_)] => self.compare_starts(part, bodies),
        }
        self.changes.is_partial = true;
    }

    /// Whether one run has a body that the other lacks, although it was recorded with such bodies.
    fn has_lost_one(&self, part: Part, bodies: Both<&BodySnapshot<'_>>) -> bool {
        [[0, 1], [1, 0]].into_iter().any(|[lost, kept]| {
            bodies[lost].account == Account::Unknown(Gap::NotRecorded)
                && !bodies[kept].bytes.is_empty()
                && (part == Part::RequestBody || self.rules.keep_bodies[lost])
        })
    }

    fn compare_whole_bodies(&mut self, part: Part, bodies: Both<&BodySnapshot<'_>>) {
        let contents = match bodies.map(|body| body.protobuf_as_json.as_deref()) {
            [Some(first), Some(second)] if first != second => {
                [first, second].map(|json| Content::untyped(json.as_bytes()))
            }
            _ => bodies.map(Content::from_body),
        };
        self.compare_contents(part, "", contents);
    }

    /// Compares two bodies of which at least one is cut, by their whole lengths and their starts.
    fn compare_starts(&mut self, part: Part, bodies: Both<&BodySnapshot<'_>>) {
        let whole_lengths = bodies.map(|body| match body.account {
            Account::Cut(cut) => cut.whole_bytes,
            Account::Absent | Account::Whole | Account::Unknown(_) => Some(body.bytes.len() as u64),
        });
        if matches!(whole_lengths, [Some(first), Some(second)] if first != second) {
            return self.add(part, "", None, &|| bodies.map(|body| Some(describe(body))));
        }
        let shared = bodies[0].bytes.len().min(bodies[1].bytes.len());
        let starts = bodies.map(|body| Content::untyped(whole_characters(&body.bytes[..shared])));
        self.compare_contents(part, "", starts);
    }

    /// Compares JSON and forms member by member, text piece by piece, and anything else as a whole.
    /// `prefix` goes before the name of each place.
    pub(super) fn compare_contents(
        &mut self,
        part: Part,
        prefix: &str,
        contents: Both<Content<'_>>,
    ) {
        let bytes = contents.map(|content| content.bytes);
        if bytes[0] == bytes[1] {
            return;
        }
        let arena = &Arena::new();
        let trees = match contents.map(|content| content.json(arena)) {
            [None, None] => contents.map(|content| content.form(arena)),
            trees => trees,
        };
        if let [Some(_), Some(_)] = trees {
            return self.compare_trees(part, prefix, trees);
        }
        match contents.map(Content::text) {
            [Some(first), Some(second)]
                if large_json::is_valid(first) && large_json::is_valid(second) =>
            {
                let roots = [Some(first.trim()), Some(second.trim())];
                self.compare_json(
                    part,
                    roots,
                    "",
                    &pointer::Place::Root(prefix),
                    limits::NESTING,
                );
            }
            [Some(first), Some(second)] => self.compare_texts(part, prefix, [first, second]),
            _ => {
                let at = format!("{prefix} byte {}", common_length(bytes));
                self.add(part, at.trim_start(), None, &|| {
                    bytes.map(|bytes| Some(counted(bytes.len() as u64, "byte")))
                });
            }
        }
    }

    /// Like [`Self::compare_values`], for values that are still JSON text and may be large. It takes
    /// them apart, at most `levels` deep, until the pieces that differ are small enough for trees.
    fn compare_json(
        &mut self,
        part: Part,
        texts: Both<Option<&str>>,
        name: &str,
        path: &pointer::Place<'_>,
        levels: usize,
    ) {
        if texts[0] == texts[1] || self.is_ignored(name) {
            return;
        }
        let arena = &Arena::new();
        // A long string is one node, and only borrowed.
        let parse = |text| {
            let is_small = |text: &&str| text.len() <= PIECE_BYTES || text.starts_with('"');
            json::parse(Some(text).filter(is_small)?, arena, limits::NESTING).ok()
        };
        let trees = texts.map(|text| text.and_then(parse));
        if trees.map(|tree| tree.is_some()) == texts.map(|text| text.is_some()) {
            return self.compare_values(part, trees, name, path);
        }

        let both_start_with =
            |bracket| texts.iter().flatten().all(|text| text.starts_with(bracket));
        match texts {
            [Some(first), Some(second)] if levels > 0 && both_start_with('{') => {
                let mut members = BTreeMap::<_, Both<Option<&str>>>::new();
                for (run, object) in [first, second].into_iter().enumerate() {
                    for (name, value) in large_json::members(object) {
                        members.entry(name).or_default()[run] = Some(value);
                    }
                }
                for (name, &values) in &members {
                    let path = pointer::Place::Member(path, name);
                    self.compare_json(part, values, name, &path, levels - 1);
                }
            }
            [Some(first), Some(second)] if levels > 0 && both_start_with('[') => {
                self.compare_lengths(
                    part,
                    path,
                    [first, second].map(|array| large_json::values(array).count()),
                );
                let pairs = large_json::values(first).zip(large_json::values(second));
                for (index, (first, second)) in pairs.enumerate() {
                    let path = pointer::Place::Item(path, index);
                    self.compare_json(part, [Some(first), Some(second)], name, &path, levels - 1);
                }
            }
            _ => self.add(part, &path.pointer(), None, &|| {
                texts.map(|text| Some(counted(text?.len() as u64, "byte")))
            }),
        }
    }
}

/// What stands for a body that changed as a whole: its length, as far as that is known.
fn describe(body: &BodySnapshot<'_>) -> String {
    match body.account {
        Account::Absent => "no body".to_owned(),
        Account::Whole => counted(body.bytes.len() as u64, "byte"),
        Account::Cut(cut) => match cut.whole_bytes {
            Some(whole) => format!("{whole} bytes, cut at {}", cut.kept_bytes),
            None => format!("cut at {} bytes", cut.kept_bytes),
        },
        Account::Unknown(gap) => format!("unknown: {}", gap.reason()),
    }
}

/// `bytes` without the start of a UTF-8 character that they may end in.
fn whole_characters(bytes: &[u8]) -> &[u8] {
    match str::from_utf8(bytes) {
        Err(error) if error.error_len().is_none() => &bytes[..error.valid_up_to()],
        Ok(_) | Err(_) => bytes,
    }
}
