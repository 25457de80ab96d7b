//! Puts a marker in the place of each secret that a scenario declared, before a record meets the gate.
//!
//! The marker of the first secret is `REDACTED-1`. An entry that has any lists the places in `_redacted`.

use afterwire_base::json;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Encoded, Member, Value};
use afterwire_capture::exchange::{Content, Side};
use afterwire_capture::formats::har;
use afterwire_capture::redaction::MARKED;
use memchr::memmem;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::placeholders;
use crate::search::encodings::{self, Finder, Hit};
use crate::search::places::Spot;
use crate::search::{Edited, Opened, Place, Syntax};

/// Each spelling of each secret, with the secret's number. The search itself undoes escapes and base64.
pub struct Markers(Vec<(memmem::Finder<'static>, u32)>);

fn spellings(secret: &str) -> Vec<Vec<u8>> {
    // As a field, a form, a CSV file or a server that takes an email address may change it.
    let own = Some(secret.trim())
        .filter(|own| !own.is_empty())
        .unwrap_or(secret);
    let forms = [
        secret.to_owned(),
        own.to_owned(),
        own.replace('\n', "\r\n"),
        own.replace('"', "\"\""),
    ];
    let forms = forms
        .into_iter()
        .chain(own.contains('@').then(|| own.to_lowercase()));
    let mut spellings = Vec::from_iter(
        forms
            .flat_map(|own| [own.replace(' ', "+"), own])
            .flat_map(|own| {
                // What `btoa` and `escape` make of it.
                let unit = |unit| {
                    u8::try_from(unit)
                        .map_or_else(|_| format!("%u{unit:04X}").into(), |byte| vec![byte])
                };
                let latin_1 = own.encode_utf16().flat_map(unit).collect();
                [
                    latin_1,
                    encoding_rs::WINDOWS_1252.encode(&own).0.into_owned(),
                    own.into(),
                ]
            }),
    );
    spellings.extend([
        hex::encode(own).into(),
        hex::encode_upper(own).into(),
        own.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        own.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ]);
    spellings.sort_unstable();
    spellings.dedup();
    spellings
}

impl Finder for &Markers {
    type Found = u32;

    fn shortest(&self) -> usize {
        self.0
            .iter()
            .map(|(own, _)| own.needle().len())
            .min()
            .unwrap_or(usize::MAX)
    }

    fn find(&mut self, text: &[u8], _: usize, hits: &mut Vec<Hit<u32>>) {
        for (own, number) in &self.0 {
            hits.extend(
                own.find_iter(text)
                    .map(|at| Hit::new(at..at + own.needle().len(), *number)),
            );
        }
    }
}

impl Markers {
    pub fn new(secrets: &[String]) -> Self {
        let numbered = secrets
            .iter()
            .zip(1..)
            .filter(|(secret, _)| !secret.is_empty());
        let spelled = numbered.flat_map(|(secret, number)| {
            spellings(secret).into_iter().map(move |own| (own, number))
        });
        Self(
            spelled
                .map(|(own, number)| (memmem::Finder::new(&own).into_owned(), number))
                .collect(),
        )
    }

    /// A copy of one of our own values, with markers in its strings. None of those may be an enum's.
    pub fn in_own<T: Serialize + DeserializeOwned>(&self, value: &T) -> Result<T> {
        let arena = Arena::new();
        let tree = json::to_tree(&arena, value)?;
        Ok(json::from_tree(self.in_tree(tree, &arena).unwrap_or(tree))
            .expect("only strings have changed"))
    }

    /// A HAR entry with markers.
    pub fn in_entry<'a>(&self, entry: Value<'a>, arena: &'a Arena) -> Value<'a> {
        let mut edit = Edit {
            entry,
            arena,
            places: Vec::new(),
        };
        for (side, holder) in [(Side::Request, "postData"), (Side::Response, "content")] {
            let head = entry
                .get(side.name())
                .members()
                .iter()
                .filter(|member| !member.is(holder));
            for Member { name, value } in head {
                // The gate knows a credential by its header's name.
                let in_value = |own: Value<'a>| {
                    own.replace(arena, &["value"], self.in_tree(own.get("value"), arena)?)
                };
                let marked = if name.get() == "headers" {
                    value.edit_items(arena, in_value)
                } else {
                    self.in_tree(*value, arena)
                };
                edit.set(&[side.name(), &name.get()], marked);
            }
            let path = [side.name(), holder, "mimeType"];
            edit.set(&path, self.in_tree(entry.under(&path), arena));
            self.in_body(&mut edit, side, holder);
        }
        // Its parameters may be the pieces of a secret that has `&` in it.
        if edit
            .places
            .iter()
            .any(|place| place.is_text("/request/url"))
        {
            edit.put(&["request", "queryString"], Value::Array(&[]));
        }
        let messages = entry
            .get("_webSocketMessages")
            .edit_items(arena, |own| self.in_message(own, arena));
        edit.set(&["_webSocketMessages"], messages);
        let marked = (!edit.places.is_empty())
            .then(|| Member::new(MARKED, Value::array(arena, edit.places)));
        Value::object(arena, edit.entry.members().iter().copied().chain(marked))
    }

    fn in_text(mut self: &Self, text: &[u8], syntax: Syntax) -> Option<Vec<u8>> {
        let hits = encodings::scan(&mut self, text);
        (!hits.is_empty())
            .then(|| placeholders::replace(text, syntax, &hits, &mut |&number| number))
    }

    fn in_tree<'a>(&self, value: Value<'a>, arena: &'a Arena) -> Option<Value<'a>> {
        Spot::at("", None, Place::Other).edit_tree(value, arena, &mut |text, _| {
            self.in_text(text, Syntax::Plain)
        })
    }

    /// The new bytes, or none of a body that is packed. `None` if it stays as it is.
    fn in_opened(&self, opened: &Opened<'_>) -> Option<Option<Vec<u8>>> {
        self.0.first()?;
        match opened.edit(&mut |text, syntax| self.in_text(text, syntax)) {
            Edited::Same => None,
            Edited::Changed(bytes) => Some(Some(bytes)),
            Edited::Unchecked(_) if opened.is_packed() => Some(None),
            Edited::Unchecked(_) => self
                .in_text(opened.bytes.as_ref()?, Syntax::Binary)
                .map(Some),
        }
    }

    fn in_body(&self, edit: &mut Edit<'_>, side: Side, holder: &str) -> Option<()> {
        let (arena, path) = (edit.arena, [side.name(), holder, "text"]);
        let is_binary = edit
            .entry
            .under(&path[..2])
            .get("encoding")
            .is_text("base64");
        let message = har::message(edit.entry, side)?;
        let bytes = self.in_opened(&Opened::body(message.body))?;
        let text = bytes
            .as_deref()
            .map(|bytes| match spell(bytes, is_binary, arena) {
                Value::Text(text) if matches!(message.body.stored.value, Value::Encoded(_)) => {
                    Encoded::base64(arena, text)
                }
                text => text,
            });
        edit.set(&path, Some(text.unwrap_or(Value::Null)));

        // The old length would tell how long the secret is.
        let length = bytes?.len() as u64;
        edit.put(&[side.name(), "bodySize"], Value::integer(arena, length));
        edit.put(
            &[side.name(), holder, "size"],
            Value::integer(arena, length),
        );
        let headers = edit
            .entry
            .get(side.name())
            .get("headers")
            .edit_items(arena, |header| {
                let is_length = header
                    .get("name")
                    .text()?
                    .eq_ignore_ascii_case("content-length");
                header.get("value").text().filter(|_| is_length)?;
                header.replace(arena, &["value"], Value::string(arena, &length.to_string()))
            })?;
        edit.put(&[side.name(), "headers"], headers);
        Some(())
    }

    fn in_message<'a>(&self, message: Value<'a>, arena: &'a Arena) -> Option<Value<'a>> {
        let (data, is_binary) = (
            message.get("data").text()?,
            message.get("opcode").as_u64() != Some(1),
        );
        let content = match is_binary {
            true => Content::Bytes(
                base64_simd::STANDARD
                    .decode_to_vec(&*data)
                    .unwrap_or_default()
                    .into(),
            ),
            false => Content::Text(data),
        };
        let bytes = self.in_opened(&Opened::datagram(content))?;
        message.replace(
            arena,
            &["data"],
            bytes.map_or(Value::Null, |own| spell(&own, is_binary, arena)),
        )
    }
}

fn spell<'a>(bytes: &[u8], is_binary: bool, arena: &'a Arena) -> Value<'a> {
    if is_binary {
        Value::base64(arena, bytes)
    } else {
        Value::string(arena, &String::from_utf8_lossy(bytes))
    }
}

/// An entry, and the pointers at which it has had secrets taken out.
struct Edit<'a> {
    entry: Value<'a>,
    arena: &'a Arena,
    places: Vec<Value<'a>>,
}

impl<'a> Edit<'a> {
    fn set(&mut self, path: &[&str], marked: Option<Value<'a>>) {
        if let Some(marked) = marked {
            self.put(path, marked);
            self.places
                .push(Value::string(self.arena, &format!("/{}", path.join("/"))));
        }
    }

    fn put(&mut self, path: &[&str], value: Value<'a>) {
        self.entry = self
            .entry
            .replace(self.arena, path, value)
            .unwrap_or(self.entry);
    }
}
