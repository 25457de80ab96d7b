//! Every text of a record, with what it is to the exchange.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Redacted, Value, pointer};
use afterwire_capture::exchange::{Conversation, Exchange, Side};
use afterwire_capture::layers::fields;
use afterwire_capture::redaction::Record;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Edited, Opened, Syntax};

/// A part of an exchange. A producer's copies of one, such as `queryString`, count as that part.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    /// The request's URL.
    Url,
    /// A header or a trailer, but for cookies.
    Header,
    /// A cookie.
    Cookie,
    /// A body.
    Body,
    /// A message of a WebSocket, or of a TCP or UDP flow.
    Message,
    /// Anything else that the producer wrote.
    Other,
}

impl Place {
    fn of_member(name: &str) -> Self {
        match name {
            "url" | "queryString" | "target" | "path" | "host" | "authority" => Self::Url,
            "headers" | "trailers" | "_trailers" | "redirectURL" => Self::Header,
            "cookies" => Self::Cookie,
            "postData" | "content" => Self::Body,
            _ => Self::Other,
        }
    }

    fn of_header(name: &str) -> Self {
        match name.as_bytes() {
            b":path" | b":authority" => Self::Url,
            name if name.eq_ignore_ascii_case(b"cookie")
                || name.eq_ignore_ascii_case(b"set-cookie") =>
            {
                Self::Cookie
            }
            _ => Self::Header,
        }
    }
}

/// Where a text is.
#[derive(Clone, Copy)]
pub struct Spot<'s> {
    pub side: Option<Side>,
    pub place: Place,
    /// The header, parameter or member whose whole value it is.
    pub name: Option<&'s str>,
    pub syntax: Syntax,
    pub pointer: pointer::Place<'s>,
    /// Set if the gate took something out of it.
    pub mark: Option<&'s Redacted<'s>>,
    /// Whether it is under a member that its format does not define.
    is_extension: bool,
}

/// Looks at a text, and may give another for it.
pub type Edit<'e> = &'e mut dyn FnMut(&[u8], &Spot<'_>) -> Option<Vec<u8>>;

impl<'s> Spot<'s> {
    /// The root of a record or, at that `pointer`, of a part of one.
    pub fn at(pointer: &'s str, side: Option<Side>, place: Place) -> Self {
        let pointer = pointer::Place::Root(pointer);
        Self {
            side,
            place,
            name: None,
            syntax: Syntax::Plain,
            pointer,
            mark: None,
            is_extension: false,
        }
    }

    /// Goes through `body`, which is here.
    pub fn edit_body(&self, body: &Opened<'_>, edit: Edit<'_>) -> Edited {
        body.edit(&mut |text, syntax| edit(text, &Self { syntax, ..*self }))
    }

    /// Goes through `value`, which is here. What the gate took out becomes text, whether or not `edit` changes that.
    pub fn edit_tree<'a>(
        &self,
        value: Value<'a>,
        arena: &'a Arena,
        edit: Edit<'_>,
    ) -> Option<Value<'a>> {
        let text = |bytes: Vec<u8>| Value::string(arena, &String::from_utf8_lossy(&bytes));
        match value {
            Value::Null | Value::Bool(_) => None,
            Value::Number(number) => self
                .is_extension
                .then(|| edit(number.literal.as_bytes(), self))?
                .map(text),
            Value::Text(_) | Value::Encoded(_) => edit(value.text()?.as_bytes(), self).map(text),
            Value::Bytes(bytes) => edit(bytes, self).map(text),
            Value::Redacted(mark) => {
                let spelled = mark.spelled();
                let edited = edit(
                    spelled.as_bytes(),
                    &Spot {
                        mark: Some(mark),
                        ..*self
                    },
                );
                Some(edited.map_or_else(|| Value::string(arena, &spelled), text))
            }
            Value::Array(items) => {
                let name = (items.len() == 2 && self.place == Place::Header)
                    .then(|| items[0].text())
                    .flatten();
                let mut indexes = 0..;
                value.edit_items(arena, |item| {
                    let index = indexes.next()?;
                    let spot = Spot {
                        pointer: pointer::Place::Item(&self.pointer, index),
                        ..*self
                    };
                    spot.named(name.as_deref().filter(|_| index == 1))
                        .edit_tree(item, arena, edit)
                })
            }
            Value::Object(_) => {
                let name = fields::pair(value).and_then(|(name, _)| name.text());
                value.edit_members(arena, |member| {
                    self.edit_member(member, name.as_deref(), arena, edit)
                })
            }
        }
    }

    /// `pair_name` is the `name` beside it, if there is one.
    pub fn edit_member<'a>(
        &self,
        member: Member<'a>,
        pair_name: Option<&str>,
        arena: &'a Arena,
        edit: Edit<'_>,
    ) -> Option<Member<'a>> {
        let own = member.name.get();
        let mut spot = Spot {
            pointer: pointer::Place::Member(&self.pointer, &own),
            name: None,
            ..*self
        };
        spot.is_extension |= own.starts_with('_') || own == "metadata";
        match (self.side, self.place, &*own) {
            _ if self.is_extension => {}
            (None, _, "request") => spot.side = Some(Side::Request),
            (None, _, "response") => spot.side = Some(Side::Response),
            (Some(_), Place::Other, own) => spot.place = Place::of_member(own),
            _ => {}
        }
        let renamed = self
            .is_extension
            .then(|| {
                edit(
                    own.as_bytes(),
                    &Spot {
                        name: None,
                        ..*self
                    },
                )
            })
            .flatten();
        let is_map = spot.is_extension || (pair_name.is_none() && self.place == Place::Header);
        let name = pair_name
            .filter(|_| own == "value")
            .or(is_map.then_some(&own));
        let value = spot.named(name).edit_tree(member.value, arena, edit);
        match renamed {
            Some(name) => Some(Member::new(
                arena.alloc_str(&String::from_utf8_lossy(&name)),
                value.unwrap_or(member.value),
            )),
            None => Some(Member {
                value: value?,
                ..member
            }),
        }
    }

    fn named(self, name: Option<&'s str>) -> Self {
        let place = name
            .filter(|_| self.place == Place::Header)
            .map_or(self.place, Place::of_header);
        Self {
            name: name.or(self.name),
            place,
            ..self
        }
    }
}

/// Shows each text of `record` to `visit`, bodies and messages decoded, in the order in which they were exchanged.
pub fn visit(record: &Record<'_>, visit: &mut dyn FnMut(&[u8], &Spot<'_>)) {
    let (arena, exchange) = (record.arena, Exchange::of(record).unwrap_or_default());
    let edit: Edit<'_> = &mut |text, spot| {
        visit(text, spot);
        None
    };
    let mut rest = record.reported;
    let mut take = |path: &[&str]| {
        let taken = rest.under(path);
        rest = rest.replace(arena, path, Value::Null).unwrap_or(rest);
        taken
    };
    for body in exchange.bodies() {
        let (side, pointer) = (Some(body.side()), body.pointer());
        let message = take(&[body.side().name()]);
        let message = message
            .replace(arena, body.stored.path, Value::Null)
            .unwrap_or(message);
        Spot::at(&pointer[..=body.side().name().len()], side, Place::Other)
            .edit_tree(message, arena, edit);
        Spot::at(&pointer, side, Place::Body).edit_body(&Opened::body(body), edit);
    }
    let path = Conversation::path(record);
    // Fiddler keeps all messages in one run of bytes, into which no pointer leads.
    let is_one_log = matches!(record.reported.under(path), Value::Bytes(_));
    for (index, message) in Conversation::of(record).messages.into_iter().enumerate() {
        let item = if is_one_log {
            String::new()
        } else {
            format!("/{index}")
        };
        let pointer = format!("/{}{item}", path.join("/"));
        Spot::at(&pointer, Some(message.side), Place::Message)
            .edit_body(&Opened::datagram(message.content), edit);
    }
    take(path);
    Spot::at("", None, Place::Other).edit_tree(rest, arena, edit);
}
