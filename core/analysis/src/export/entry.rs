//! One entry, with its bodies decoded. It is gone through in the order in which it will be written.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Member, Value, object};
use afterwire_capture::exchange::{Conversation, Datagram, DatagramKind, Exchange, Message, Side};
use afterwire_capture::formats::Format;
use afterwire_capture::layers::Framing;
use afterwire_capture::redaction::Record;
use afterwire_capture::{protobuf, rows};

use super::{Sanitizing, convert};
use crate::search::places::Spot;
use crate::search::{Edited, Opened, Place};

pub(super) struct Writer<'w, 'a> {
    pub record: &'w Record<'a>,
    pub exchange: &'w Exchange<'a>,
    pub sanitizing: Option<Sanitizing<'w>>,
    /// The reason for each body that was.
    pub dropped: Vec<&'static str>,
}

impl<'a> Writer<'_, 'a> {
    pub fn entry(&mut self) -> Value<'a> {
        let Record {
            reported, arena, ..
        } = *self.record;
        let entry = if self.record.format() == Format::Har {
            reported
        } else {
            convert::entry(self.exchange, arena)
        };
        let members = entry.members().iter().filter_map(|&member| {
            let value = match (
                &*member.name.get(),
                &self.exchange.request,
                &self.exchange.response,
            ) {
                ("request", Some(message), _) | ("response", _, Some(message)) => {
                    self.message(member.value, message)
                }
                ("_webSocketMessages", ..) => self.conversation()?,
                _ => return Some(self.member(member, &Spot::at("", None, Place::Other))),
            };
            Some(Member { value, ..member })
        });
        Value::object(arena, members.collect::<Vec<_>>())
    }

    fn scrub(&self) -> impl FnMut(&[u8], &Spot<'_>) -> Option<Vec<u8>> {
        |text, spot| {
            self.sanitizing?
                .survey
                .scrub(Some(self.record.ordinal), text, spot)
        }
    }

    fn member(&self, member: Member<'a>, within: &Spot<'_>) -> Member<'a> {
        within
            .edit_member(member, None, self.record.arena, &mut self.scrub())
            .unwrap_or(member)
    }

    fn message(&mut self, written: Value<'a>, message: &Message<'a>) -> Value<'a> {
        let (arena, side) = (self.record.arena, message.body.side());
        let (pointer, holder) = if side == Side::Request {
            ("/request", "postData")
        } else {
            ("/response", "content")
        };
        let (spot, mut new_length) = (Spot::at(pointer, Some(side), Place::Other), None);
        let is_pair = |field: &Value<'_>| {
            field.member("name").is_some() && !matches!(field.get("value"), Value::Array(_))
        };
        let members = written.members().iter().map(|&member| match member.value {
            Value::Object(_) if member.is(holder) => Member {
                value: self.body(member.value, message, &mut new_length),
                ..member
            },
            headers
                if member.is("headers")
                    && (headers.items().is_empty() || !headers.items().iter().all(is_pair)) =>
            {
                self.member(
                    Member {
                        value: convert::fields(message.headers, arena),
                        ..member
                    },
                    &spot,
                )
            }
            _ => self.member(member, &spot),
        });
        let written = Value::object(arena, members.collect::<Vec<_>>());

        // The old length would also give away how long a secret was.
        let Some(length) = new_length.map(|length| Value::integer(arena, length as u64)) else {
            return written;
        };
        let headers = written.get("headers").edit_items(arena, |header| {
            let is_length = header
                .get("name")
                .text()?
                .eq_ignore_ascii_case("content-length");
            is_length.then(|| header.replace(arena, &["value"], length))?
        });
        let written = written
            .replace(arena, &["bodySize"], length)
            .unwrap_or(written);
        headers
            .and_then(|headers| written.replace(arena, &["headers"], headers))
            .unwrap_or(written)
    }

    /// `postData` or `content`. Sets `new_length` if the body is no longer what was sent.
    fn body(
        &mut self,
        holder: Value<'a>,
        message: &Message<'a>,
        new_length: &mut Option<usize>,
    ) -> Value<'a> {
        let (arena, body, opened) = (self.record.arena, message.body, Opened::body(message.body));
        let (side, is_request) = (Some(body.side()), body.side() == Side::Request);
        let pointer = if is_request {
            "/request/postData"
        } else {
            "/response/content"
        };
        let edited = self.edit(
            &opened,
            &Spot::at(&format!("{pointer}/text"), side, Place::Body),
        );
        let is_stored = opened.is_as_stored
            && holder.member("text").is_some()
            && holder.member("_file").is_none();

        let mut members = Vec::new();
        let bytes = match (&edited, &opened.bytes) {
            (Edited::Unchecked(why), _) => {
                members.push(Member::new(
                    "comment",
                    Value::string(arena, &format!("The body was dropped: {why}.")),
                ));
                None
            }
            (Edited::Changed(bytes), _) => {
                *new_length = Some(bytes.len());
                Some(&bytes[..])
            }
            (Edited::Same, _) if is_stored => {
                members.extend(
                    holder
                        .members()
                        .iter()
                        .filter(|member| member.is("text") || member.is("encoding")),
                );
                None
            }
            (Edited::Same, bytes) => bytes.as_deref(),
        };
        if let Some(bytes) = bytes {
            // Text that was edited is Unicode by now.
            let is_utf_8 = new_length.is_some()
                || opened
                    .media_type
                    .parameter("charset")
                    .is_none_or(|own| own.eq_ignore_ascii_case("utf-8"));
            let text = as_text(bytes).filter(|text| {
                (is_utf_8 || text.is_ascii())
                    && protobuf::framing(&opened.media_type)
                        .is_none_or(|own| own == Framing::GrpcWebText)
            });
            members.push(Member::new("text", self.spell(text, bytes)));
            members.extend(text.is_none().then(|| Member::new("encoding", "base64")));
            members.extend(
                (!is_request)
                    .then(|| Member::new("size", Value::integer(arena, bytes.len() as u64))),
            );
        }
        let is_gone = |member: &Member<'_>| match &*member.name.get() {
            "text" | "encoding" => true,
            // These are digests of the body as it was, from which a password could be guessed.
            "_file" | "_sha1" => opened.bytes.is_some(),
            "params" => matches!(edited, Edited::Unchecked(_)),
            name => members.iter().any(|own| own.is(name)),
        };
        let spot = Spot::at(pointer, side, Place::Body);
        let others: Vec<_> = holder
            .members()
            .iter()
            .filter(|member| !is_gone(member))
            .map(|&own| self.member(own, &spot))
            .collect();
        // HAR lets `params` stand alone, and mitmproxy's reader does not.
        if is_request && !members.iter().any(|member| member.is("text")) {
            let params = Value::object(arena, others.iter().copied())
                .get("params")
                .items()
                .iter();
            let pairs = params.filter_map(|own| {
                Some((
                    own.get("name").text()?,
                    own.get("value").text().unwrap_or_default(),
                ))
            });
            let pairs = pairs.filter(|_| opened.media_type.essence.ends_with("urlencoded"));
            let text = form_urlencoded::Serializer::new(String::new())
                .extend_pairs(pairs)
                .finish();
            members.push(Member::new("text", Value::string(arena, &text)));
        }
        Value::object(arena, others.into_iter().chain(members))
    }

    fn conversation(&mut self) -> Option<Value<'a>> {
        let (arena, mut messages) = (self.record.arena, Vec::new());
        for Datagram {
            side,
            time,
            kind,
            content,
        } in Conversation::of(self.record).messages
        {
            let (opened, pointer) = (
                Opened::datagram(content),
                format!("/_webSocketMessages/{}/data", messages.len()),
            );
            let bytes = match self.edit(&opened, &Spot::at(&pointer, Some(side), Place::Message)) {
                Edited::Same => opened.bytes.unwrap_or_default(),
                Edited::Changed(bytes) => bytes.into(),
                Edited::Unchecked(_) => Cow::default(),
            };
            let text = (kind == DatagramKind::Text).then(|| String::from_utf8_lossy(&bytes));
            let seconds = time.as_deref().and_then(rows::milliseconds).unwrap_or(0.0) / 1e3;
            messages.push(object!(arena, {
                "type": if side == Side::Request { "send" } else { "receive" },
                "time": convert::number(seconds, arena),
                "opcode": Value::integer(arena, kind.opcode()),
                "data": self.spell(text.as_deref(), &bytes),
            }));
        }
        (!messages.is_empty()).then(|| Value::array(arena, messages))
    }

    fn edit(&mut self, body: &Opened<'_>, spot: &Spot<'_>) -> Edited {
        let Some(Sanitizing { dropped_types, .. }) = self.sanitizing else {
            return Edited::Same;
        };
        let is_unwanted = dropped_types
            .iter()
            .any(|part| body.media_type.essence.contains(part));
        let edited = match is_unwanted && body.bytes.as_ref().is_some_and(|bytes| !bytes.is_empty())
        {
            true => Edited::Unchecked("bodies of its type were not wanted"),
            false => spot.edit_body(body, &mut self.scrub()),
        };
        if let Edited::Unchecked(why) = edited {
            self.dropped.push(why);
        }
        edited
    }

    /// `text` if there is any, or else `bytes` in base64.
    fn spell(&self, text: Option<&str>, bytes: &[u8]) -> Value<'a> {
        let arena = self.record.arena;
        text.map_or_else(
            || Value::base64(arena, bytes),
            |text| Value::string(arena, text),
        )
    }
}

fn as_text(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok().filter(|_| {
        !bytes
            .iter()
            .any(|&byte| byte < b' ' && !byte.is_ascii_whitespace())
    })
}
