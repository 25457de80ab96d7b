//! Takes the secrets that a scenario declared out of a recording, before its records meet the gate.
//!
//! A HAR entry goes in, and comes out with a *marker* in the place of each: `REDACTED-1` for the first secret, and so
//! on. An entry that has any lists their pointers in `_redacted`. Nothing is guessed here from a name or a shape.

use afterwire_base::json;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Encoded, Member, Value};
use afterwire_capture::exchange::{Content, Side};
use afterwire_capture::formats::har;
use afterwire_capture::redaction::MARKED_POINTERS_MEMBER;
use memchr::memmem;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::placeholders;
use super::spellings::spellings;
use crate::search::encodings::{self, Finder, Hit};
use crate::search::places::TextLocation;
use crate::search::{Edited, OpenedBody, Place, Syntax};

/// The opcode of a WebSocket message that is text. A HAR has any other in base64.
const TEXT_OPCODE: u64 = 1;

/// Replaces the declared secrets of a scenario with numbered markers.
pub struct Markers {
    needles: Vec<Needle>,
}

/// One spelling of one secret.
struct Needle {
    finder: memmem::Finder<'static>,
    /// The secret's place in the scenario's list, from 1.
    number: u32,
}

/// What becomes of a body or a WebSocket message.
enum Payload {
    /// No secret was found in it.
    Unchanged,
    /// These bytes have markers for its secrets.
    Marked(Vec<u8>),
    /// It is packed in a way that could hide a secret from the search.
    Dropped,
}

impl Markers {
    /// Numbers `secrets` from 1. An empty one keeps its number, and is not searched for.
    pub fn new(secrets: &[String]) -> Self {
        let mut needles = Vec::new();
        for (secret, number) in secrets.iter().zip(1..) {
            if secret.is_empty() {
                continue;
            }
            for spelling in spellings(secret) {
                let finder = memmem::Finder::new(&spelling).into_owned();
                needles.push(Needle { finder, number });
            }
        }
        Self { needles }
    }

    /// A copy of one of Afterwire's own values, such as the scenario, with markers in its strings.
    ///
    /// A string that `T` fixes, such as the name of an enum's variant, is not the user's text and stays.
    pub fn mark_strings<T: Serialize + DeserializeOwned>(&self, value: &T) -> Result<T> {
        let arena = Arena::new();
        let tree = json::to_tree(&arena, value)?;
        let marked = self.mark_tree(tree, &arena).unwrap_or(tree);
        if let Some(marked) = json::from_tree(marked) {
            return Ok(marked);
        }

        // Only trying a string on its own shows whether `T` allows another in its place.
        let is_free = |index| {
            let marked = self.mark_chosen_strings(tree, &arena, &|other| other == index);
            json::from_tree::<T>(marked).is_some()
        };
        json::from_tree(self.mark_chosen_strings(tree, &arena, &is_free)).ok_or_else(|| {
            Error::new(
                Code::ExecutionFailure,
                "a value is no longer valid with markers in the place of its secrets",
                "Choose secrets that are no words of its format.",
            )
        })
    }

    /// Numbers the strings of `tree` that hold a secret from 0, and marks those that `is_chosen` picks.
    fn mark_chosen_strings<'a>(
        &self,
        tree: Value<'a>,
        arena: &'a Arena,
        is_chosen: &dyn Fn(usize) -> bool,
    ) -> Value<'a> {
        let mut indexes = 0..;
        let root = TextLocation::new("", None, Place::Other);
        let marked = root.edit_tree(tree, arena, &mut |text, _| {
            let marked = self.mark_text(text, Syntax::Plain)?;
            is_chosen(indexes.next()?).then_some(marked)
        });
        marked.unwrap_or(tree)
    }

    /// A copy of a HAR entry with markers in its request, its response, its initiator and its WebSocket messages.
    pub fn mark_entry<'a>(&self, entry: Value<'a>, arena: &'a Arena) -> Value<'a> {
        let mut editor = EntryEditor::new(entry, arena);
        for side in [Side::Request, Side::Response] {
            self.mark_head(&mut editor, side, entry.get(side.name()));
            self.mark_body(&mut editor, side);
        }
        // A secret with `&` in it is split among the URL's parameters, where it cannot be found.
        if editor.has_marked("/request/url") {
            editor.set(&["request", "queryString"], Value::Array(&[]));
        }
        // The bytes on the wire would tell how long a secret in the response is.
        if editor.has_marked_under("/response/") {
            editor.set(&["response", "_transferSize"], Value::Null);
        }
        if let Some(marked) = self.mark_tree(entry.get("_initiator"), arena) {
            editor.set_marked(&["_initiator"], marked);
        }
        let messages = entry.get("_webSocketMessages");
        let mark_message = |message| self.mark_websocket_message(message, arena);
        if let Some(marked) = messages.edit_items(arena, mark_message) {
            editor.set_marked(&["_webSocketMessages"], marked);
        }
        editor.finish()
    }

    /// A copy of what a HAR holds around its entries, with markers in the title of each page, which is a URL.
    pub fn mark_pages<'a>(&self, container: Value<'a>, arena: &'a Arena) -> Value<'a> {
        let path = ["log", "pages"];
        let mark_title = |page: Value<'a>| {
            let marked = self.mark_tree(page.get("title"), arena)?;
            page.replace(arena, &["title"], marked)
        };
        let pages = container.under(&path).edit_items(arena, mark_title);
        let marked = pages.and_then(|pages| container.replace(arena, &path, pages));
        marked.unwrap_or(container)
    }

    /// Marks the members of `message`, which is the request or the response. Of its body, only the media type is marked.
    fn mark_head<'a>(&self, editor: &mut EntryEditor<'a>, side: Side, message: Value<'a>) {
        let arena = editor.arena;
        let body_member = body_member(side);
        for member in message.members() {
            if member.is(body_member) {
                continue;
            }
            let name = member.name.get();
            let marked = if name == "headers" {
                let mark_header = |header| self.mark_header_value(header, arena);
                member.value.edit_items(arena, mark_header)
            } else {
                self.mark_tree(member.value, arena)
            };
            if let Some(marked) = marked {
                editor.set_marked(&[side.name(), &name], marked);
            }
        }
        let media_type = message.under(&[body_member, "mimeType"]);
        if let Some(marked) = self.mark_tree(media_type, arena) {
            editor.set_marked(&[side.name(), body_member, "mimeType"], marked);
        }
    }

    /// `header` with markers in its value, if that needs any. Its name stays, since the gate knows a credential by it.
    fn mark_header_value<'a>(&self, header: Value<'a>, arena: &'a Arena) -> Option<Value<'a>> {
        let marked = self.mark_tree(header.get("value"), arena)?;
        header.replace(arena, &["value"], marked)
    }

    /// Marks the body of the request or the response, or drops it if it cannot be searched.
    fn mark_body(&self, editor: &mut EntryEditor<'_>, side: Side) {
        let Some(message) = har::message(editor.entry, side) else {
            return;
        };
        let arena = editor.arena;
        let text_path = [side.name(), body_member(side), "text"];
        match self.mark_payload(&OpenedBody::from_body(message.body)) {
            Payload::Unchanged => {}
            Payload::Dropped => editor.set_marked(&text_path, Value::Null),
            Payload::Marked(bytes) => {
                let encoding_path = [side.name(), body_member(side), "encoding"];
                let is_base64 = editor.entry.under(&encoding_path).is_text("base64");
                let mut text = payload_text(&bytes, is_base64, arena);
                // A text that the HAR's reader had recognized as base64 must still be marked as such.
                if let Value::Encoded(_) = message.body.stored.value
                    && let Value::Text(digits) = text
                {
                    text = Encoded::base64(arena, digits);
                }
                editor.set_marked(&text_path, text);
                editor.set_body_length(side, bytes.len() as u64);
            }
        }
    }

    /// One of a HAR's `_webSocketMessages` with markers in its data, or without its data. `None` if it stays as it is.
    fn mark_websocket_message<'a>(
        &self,
        message: Value<'a>,
        arena: &'a Arena,
    ) -> Option<Value<'a>> {
        let data = message.get("data").text()?;
        let is_base64 = message.get("opcode").as_u64() != Some(TEXT_OPCODE);
        let content = if is_base64 {
            let bytes = base64_simd::STANDARD.decode_to_vec(&*data);
            Content::Bytes(bytes.unwrap_or_default().into())
        } else {
            Content::Text(data)
        };
        let new_data = match self.mark_payload(&OpenedBody::from_datagram(content)) {
            Payload::Unchanged => return None,
            Payload::Marked(bytes) => payload_text(&bytes, is_base64, arena),
            Payload::Dropped => Value::Null,
        };
        message.replace(arena, &["data"], new_data)
    }

    /// Marks each text in a body or a message. One that cannot be taken apart is searched as plain bytes.
    fn mark_payload(&self, payload: &OpenedBody<'_>) -> Payload {
        if self.needles.is_empty() {
            return Payload::Unchanged;
        }
        match payload.edit(&mut |text, syntax| self.mark_text(text, syntax)) {
            Edited::Same => Payload::Unchanged,
            Edited::Changed(bytes) => Payload::Marked(bytes),
            Edited::Unchecked(_) if payload.may_hide_content() => Payload::Dropped,
            Edited::Unchecked(_) => {
                let bytes = payload.bytes.as_deref();
                let marked = bytes.and_then(|bytes| self.mark_text(bytes, Syntax::Binary));
                marked.map_or(Payload::Unchanged, Payload::Marked)
            }
        }
    }

    /// `value` with markers in its strings, however deep. `None` if it needs none.
    fn mark_tree<'a>(&self, value: Value<'a>, arena: &'a Arena) -> Option<Value<'a>> {
        let root = TextLocation::new("", None, Place::Other);
        root.edit_tree(value, arena, &mut |text, _| {
            self.mark_text(text, Syntax::Plain)
        })
    }

    /// `text` with a marker for each secret, also inside escapes and base64. `None` if it has no secret.
    fn mark_text(&self, text: &[u8], syntax: Syntax) -> Option<Vec<u8>> {
        let mut finder = self;
        let hits = encodings::scan(&mut finder, text);
        if hits.is_empty() {
            return None;
        }
        let mut marker = |number: &u32| placeholders::placeholder(*number);
        Some(placeholders::replace(text, syntax, &hits, &mut marker))
    }
}

impl Finder for &Markers {
    /// The secret's number.
    type Found = u32;

    fn min_match_length(&self) -> usize {
        let needles = self.needles.iter();
        let lengths = needles.map(|needle| needle.finder.needle().len());
        lengths.min().unwrap_or(usize::MAX)
    }

    fn find(&mut self, text: &[u8], _depth: usize, hits: &mut Vec<Hit<u32>>) {
        for Needle { finder, number } in &self.needles {
            for start in finder.find_iter(text) {
                hits.push(Hit::new(start..start + finder.needle().len(), *number));
            }
        }
    }
}

/// The member of a HAR's request or response that describes its body.
fn body_member(side: Side) -> &'static str {
    match side {
        Side::Request => "postData",
        Side::Response => "content",
    }
}

/// `bytes` as the string that a HAR stores them in.
fn payload_text<'a>(bytes: &[u8], is_base64: bool, arena: &'a Arena) -> Value<'a> {
    if is_base64 {
        Value::base64(arena, bytes)
    } else {
        Value::string(arena, &String::from_utf8_lossy(bytes))
    }
}

/// A HAR entry that is being changed, with the pointers at which secrets have been taken out of it.
struct EntryEditor<'a> {
    entry: Value<'a>,
    arena: &'a Arena,
    marked_pointers: Vec<Value<'a>>,
}

impl<'a> EntryEditor<'a> {
    fn new(entry: Value<'a>, arena: &'a Arena) -> Self {
        Self {
            entry,
            arena,
            marked_pointers: Vec::new(),
        }
    }

    /// Replaces the value at `path`, if the entry has one there.
    fn set(&mut self, path: &[&str], value: Value<'a>) {
        if let Some(changed) = self.entry.replace(self.arena, path, value) {
            self.entry = changed;
        }
    }

    /// Replaces the value at `path` with one that has lost a secret, and notes its pointer.
    fn set_marked(&mut self, path: &[&str], value: Value<'a>) {
        self.set(path, value);
        let pointer = format!("/{}", path.join("/"));
        let pointer = Value::string(self.arena, &pointer);
        self.marked_pointers.push(pointer);
    }

    fn has_marked(&self, pointer: &str) -> bool {
        let mut marked_pointers = self.marked_pointers.iter();
        marked_pointers.any(|marked| marked.is_text(pointer))
    }

    fn has_marked_under(&self, prefix: &str) -> bool {
        let mut pointers = self
            .marked_pointers
            .iter()
            .filter_map(|marked| marked.text());
        pointers.any(|pointer| pointer.starts_with(prefix))
    }

    /// Corrects each mention of a body's length. The old one would tell how long the secret is.
    fn set_body_length(&mut self, side: Side, length: u64) {
        let arena = self.arena;
        let size = Value::integer(arena, length);
        self.set(&[side.name(), "bodySize"], size);
        self.set(&[side.name(), body_member(side), "size"], size);

        let correct_content_length = |header: Value<'a>| {
            let name = header.get("name").text()?;
            let has_value = header.get("value").text().is_some();
            if !name.eq_ignore_ascii_case("content-length") || !has_value {
                return None;
            }
            header.replace(arena, &["value"], Value::string(arena, &length.to_string()))
        };
        let headers = self.entry.get(side.name()).get("headers");
        if let Some(corrected) = headers.edit_items(arena, correct_content_length) {
            self.set(&[side.name(), "headers"], corrected);
        }
    }

    /// The entry, with the pointers in a last member if there are any.
    fn finish(self) -> Value<'a> {
        let arena = self.arena;
        let pointers = if self.marked_pointers.is_empty() {
            None
        } else {
            let pointers = Value::array(arena, self.marked_pointers);
            Some(Member::new(MARKED_POINTERS_MEMBER, pointers))
        };
        let members = self.entry.members().iter().copied();
        Value::object(arena, members.chain(pointers))
    }
}
