//! Walks a record and gives each text in it to a callback, with a [`TextLocation`] that says where
//! it is.
//!
//! The callback may answer with a replacement. The walk then gives an edited copy of the tree, and
//! never changes the original.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Redacted, Value, pointer};
use afterwire_capture::exchange::{Body, Conversation, ConversationItem, Exchange, Side};
use afterwire_capture::layers::{event_stream, fields};
use afterwire_capture::redaction::Record;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::opened::{Edited, OpenedBody};
use super::pieces::Syntax;

/// A part of an exchange. A producer's copies of one, such as `queryString`, count as that part.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    /// The request's URL.
    Url,
    /// A header or a trailer that holds no cookies.
    Header,
    /// A cookie.
    Cookie,
    /// A body.
    Body,
    /// A message of a WebSocket or of a TCP or UDP flow, or a server-sent event.
    Message,
    /// Anything else that the producer wrote.
    Other,
}

impl Place {
    /// The part that a member of a request or a response holds, by its name in any format.
    fn from_member_name(name: &str) -> Self {
        match name {
            "url" | "queryString" | "target" | "path" | "host" | "authority" => Self::Url,
            "headers" | "trailers" | "_trailers" | "redirectURL" => Self::Header,
            "cookies" => Self::Cookie,
            "postData" | "content" => Self::Body,
            _ => Self::Other,
        }
    }

    /// The part that a header holds. HTTP/2 sends the URL in pseudo-headers.
    fn from_header_name(name: &str) -> Self {
        if matches!(name, ":path" | ":authority") {
            Self::Url
        } else if name.eq_ignore_ascii_case("cookie") || name.eq_ignore_ascii_case("set-cookie") {
            Self::Cookie
        } else {
            Self::Header
        }
    }
}

/// Where a text is in a record.
#[derive(Clone, Copy)]
pub(crate) struct TextLocation<'s> {
    /// Who sent it. `None` outside the request, the response and the messages.
    pub side: Option<Side>,
    /// The part of the exchange that it belongs to.
    pub place: Place,
    /// The header, parameter or member whose whole value it is.
    pub name: Option<&'s str>,
    /// What kind of text it is. Outside a body or a message, always `Plain`.
    pub syntax: Syntax,
    /// The way to it, from which a JSON pointer can be made.
    pub pointer: pointer::Place<'s>,
    /// Set if redaction took something out of it.
    pub redaction: Option<&'s Redacted<'s>>,
    /// Whether it is under a member that its format does not define, such as a HAR's `_initiator`.
    /// Anything may be data there, so numbers and the names of members count as texts too.
    is_extension: bool,
}

/// Is shown each text, and answers with a replacement or with `None` to leave it.
pub(crate) type EditText<'e> = &'e mut dyn FnMut(&[u8], &TextLocation<'_>) -> Option<Vec<u8>>;

impl<'s> TextLocation<'s> {
    /// The start of a walk: the value at the JSON `pointer`, which is `""` for a whole record.
    pub fn new(pointer: &'s str, side: Option<Side>, place: Place) -> Self {
        Self {
            side,
            place,
            name: None,
            syntax: Syntax::Plain,
            pointer: pointer::Place::Root(pointer),
            redaction: None,
            is_extension: false,
        }
    }

    /// Gives `edit` each piece of `body`, which is at this location. The pieces of a stream of
    /// events count as messages.
    pub fn edit_body(&self, body: &OpenedBody<'_>, edit: EditText<'_>) -> Edited {
        let is_stream = event_stream::is_declared_by(&body.media_type);
        let place = if is_stream {
            Place::Message
        } else {
            self.place
        };
        body.edit(&mut |piece, syntax| {
            edit(
                piece,
                &Self {
                    place,
                    syntax,
                    ..*self
                },
            )
        })
    }

    /// Gives `edit` each text in `value`, which is at this location. Returns the edited copy, or `None`
    /// if nothing changed.
    ///
    /// A redaction mark always changes: it becomes a string such as `REDACTED`.
    pub fn edit_tree<'a>(
        &self,
        value: Value<'a>,
        arena: &'a Arena,
        edit: EditText<'_>,
    ) -> Option<Value<'a>> {
        let replacement = match value {
            Value::Number(number) if self.is_extension => edit(number.literal.as_bytes(), self)?,
            Value::Null | Value::Bool(_) | Value::Number(_) => return None,
            Value::Text(_) | Value::Encoded(_) => edit(value.text()?.as_bytes(), self)?,
            Value::Bytes(bytes) => edit(bytes, self)?,
            Value::Redacted(mark) => {
                let text = mark.replacement_text();
                let location = TextLocation {
                    redaction: Some(mark),
                    ..*self
                };
                match edit(text.as_bytes(), &location) {
                    Some(replacement) => replacement,
                    None => return Some(Value::string(arena, &text)),
                }
            }
            Value::Array(_) => return self.edit_array(value, arena, edit),
            Value::Object(_) => return self.edit_object(value, arena, edit),
        };
        Some(Value::string(arena, &String::from_utf8_lossy(&replacement)))
    }

    fn edit_array<'a>(
        &self,
        array: Value<'a>,
        arena: &'a Arena,
        edit: EditText<'_>,
    ) -> Option<Value<'a>> {
        // Some formats write a header as `[name, value]`.
        let header_name = match array.items() {
            [name, _] if self.place == Place::Header => name.text(),
            _ => None,
        };
        let mut index = 0;
        array.edit_items(arena, |item| {
            let mut location = TextLocation {
                pointer: pointer::Place::Item(&self.pointer, index),
                ..*self
            };
            if index == 1
                && let Some(name) = &header_name
            {
                location.set_name(name);
            }
            index += 1;
            location.edit_tree(item, arena, edit)
        })
    }

    fn edit_object<'a>(
        &self,
        object: Value<'a>,
        arena: &'a Arena,
        edit: EditText<'_>,
    ) -> Option<Value<'a>> {
        let pair_name = fields::pair(object).and_then(|(name, _)| name.text());
        object.edit_members(arena, |member| {
            self.edit_member(member, pair_name.as_deref(), arena, edit)
        })
    }

    /// Like [`TextLocation::edit_tree`], for one member of the object at this location.
    ///
    /// `pair_name` is `accept` if that object is `{"name": "accept", "value": "*/*"}`.
    pub fn edit_member<'a>(
        &self,
        member: Member<'a>,
        pair_name: Option<&str>,
        arena: &'a Arena,
        edit: EditText<'_>,
    ) -> Option<Member<'a>> {
        let member_name = member.name.get();
        let mut new_name = None;
        if self.is_extension {
            let location = TextLocation {
                name: None,
                ..*self
            };
            new_name = edit(member_name.as_bytes(), &location);
        }
        let value_location = self.enter_member(&member_name, pair_name);
        let new_value = value_location.edit_tree(member.value, arena, edit);

        let Some(new_name) = new_name else {
            return new_value.map(|value| Member { value, ..member });
        };
        let new_name = arena.alloc_str(&String::from_utf8_lossy(&new_name));
        Some(Member::new(new_name, new_value.unwrap_or(member.value)))
    }

    /// The location of the value of a member of the object at this location.
    fn enter_member<'m>(
        &'m self,
        member_name: &'m str,
        pair_name: Option<&'m str>,
    ) -> TextLocation<'m> {
        // HAR's extensions start with `_`, and mitmproxy's add-ons write under `metadata`.
        let starts_extension = member_name.starts_with('_') || member_name == "metadata";
        let mut location = TextLocation {
            pointer: pointer::Place::Member(&self.pointer, member_name),
            name: None,
            is_extension: self.is_extension || starts_extension,
            ..*self
        };

        // Inside an extension, a member called `request` or `headers` may mean anything.
        if !self.is_extension {
            match (self.side, member_name) {
                (None, "request") => location.side = Some(Side::Request),
                (None, "response") => location.side = Some(Side::Response),
                (Some(_), _) if self.place == Place::Other => {
                    location.place = Place::from_member_name(member_name);
                }
                _ => {}
            }
        }

        // Some formats write headers as `{"accept": "*/*"}`.
        let is_header_map = self.place == Place::Header && pair_name.is_none();
        if let Some(pair_name) = pair_name
            && member_name == "value"
        {
            location.set_name(pair_name);
        } else if location.is_extension || is_header_map {
            location.set_name(member_name);
        }
        location
    }

    /// Names the text. A header's name may show that it is really a cookie or a part of the URL.
    fn set_name(&mut self, name: &'s str) {
        self.name = Some(name);
        if self.place == Place::Header {
            self.place = Place::from_header_name(name);
        }
    }
}

/// Gives `visit` each text of `record`, with bodies and messages decoded.
///
/// The order is that of the exchange: the request, the response, any WebSocket messages, and last
/// whatever else the producer wrote. Returns whether that was all that was sent, which it is not if a
/// body is cut, unknown or unreadable.
pub(crate) fn visit_texts(
    record: &Record<'_>,
    visit: &mut dyn FnMut(&[u8], &TextLocation<'_>),
) -> bool {
    let arena = record.arena;
    let edit: EditText<'_> = &mut |text, location| {
        visit(text, location);
        None
    };

    let mut is_all_seen = true;
    let mut unvisited = record.reported;
    let exchange = Exchange::of(record).unwrap_or_default();
    for body in exchange.bodies() {
        let message_name = body.side().name();
        is_all_seen &= visit_message(unvisited.get(message_name), body, arena, edit);
        unvisited = without(unvisited, &[message_name], arena);
    }

    let conversation_path = Conversation::path(record);
    is_all_seen &= visit_conversation(record, conversation_path, edit);
    unvisited = without(unvisited, conversation_path, arena);

    TextLocation::new("", None, Place::Other).edit_tree(unvisited, arena, edit);
    is_all_seen
}

/// Visits a request or a response: first all but its stored body, then the body decoded. Returns
/// whether all of the body was seen.
fn visit_message<'a>(
    message: Value<'a>,
    body: Body<'a>,
    arena: &'a Arena,
    edit: EditText<'_>,
) -> bool {
    let side = body.side();
    // `/request/postData/text` starts with `/request`.
    let body_pointer = body.pointer();
    let message_pointer = &body_pointer[.."/".len() + side.name().len()];

    let head = without(message, body.stored.path, arena);
    TextLocation::new(message_pointer, Some(side), Place::Other).edit_tree(head, arena, edit);
    let opened = OpenedBody::from_body(body);
    let edited = TextLocation::new(&body_pointer, Some(side), Place::Body).edit_body(&opened, edit);
    opened.was_all_seen(&edited)
}

/// Visits the messages or the events, which the member names of `path` lead to. Returns whether all
/// of them were seen.
fn visit_conversation(record: &Record<'_>, path: &[&str], edit: EditText<'_>) -> bool {
    // Fiddler stores all messages in one run of bytes, into which no pointer leads.
    let is_one_run = matches!(record.reported.under(path), Value::Bytes(_));
    let conversation = Conversation::of(record);
    let mut is_all_seen = conversation.is_whole();
    for (index, item) in conversation.items.enumerate() {
        let pointer = if is_one_run {
            format!("/{}", path.join("/"))
        } else {
            format!("/{}/{index}", path.join("/"))
        };
        let message = match item {
            ConversationItem::Message(message, _) => message,
            ConversationItem::Event(event) => {
                let location = TextLocation::new(&pointer, Some(Side::Response), Place::Message);
                edit(event.name.as_bytes(), &location);
                if let Some(id) = &event.id {
                    edit(id.as_bytes(), &location);
                }
                event.into_datagram()
            }
            ConversationItem::Failure { reason, .. } => {
                edit(
                    reason.as_bytes(),
                    &TextLocation::new(&pointer, None, Place::Other),
                );
                continue;
            }
        };
        let location = TextLocation::new(&pointer, Some(message.side), Place::Message);
        let opened = OpenedBody::from_datagram(message.content);
        is_all_seen &= opened.was_all_seen(&location.edit_body(&opened, edit));
    }
    is_all_seen
}

/// `tree` with null in the place of what the member names of `path` lead to, if anything.
fn without<'a>(tree: Value<'a>, path: &[&str], arena: &'a Arena) -> Value<'a> {
    tree.replace(arena, path, Value::Null).unwrap_or(tree)
}
