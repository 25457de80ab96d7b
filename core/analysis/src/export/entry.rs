//! Builds one HAR entry from a record, with its bodies decoded and, if asked, its secrets replaced.
//!
//! Invariant: texts are scrubbed in the order of the entry's members, because placeholders are
//! numbered by first appearance. When sanitizing, a body that cannot be checked is dropped, never
//! copied. A body that is not whole in the copy is marked, with a `comment` for people and a
//! `_bodyStatus` for programs.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Value};
use afterwire_capture::exchange::{Account, Exchange, Gap, Message, STATUS_MEMBER, Side};
use afterwire_capture::formats::Format;
use afterwire_capture::redaction::Record;

use super::{Sanitizing, body, convert, form};
use crate::search::places::TextLocation;
use crate::search::{Edited, OpenedBody, Place};

/// Builds the entry for one record.
pub(super) struct EntryBuilder<'b, 'a> {
    pub record: &'b Record<'a>,
    exchange: &'b Exchange<'a>,
    sanitizing: Option<Sanitizing<'b>>,
    /// The reason for each body or message that was dropped.
    pub drop_reasons: Vec<&'static str>,
    /// The reason for each body of which the capture has a part, or nothing.
    pub gap_reasons: Vec<&'static str>,
}

/// A request's `postData` or a response's `content`, ready to be written.
struct BuiltBody<'a> {
    /// `None` for a request's body that is lost. Readers would take a `postData` for an empty one.
    object: Option<Value<'a>>,
    /// The body's length in bytes, if the recorded one no longer holds.
    new_length: Option<u64>,
    /// How much of the body the copy has.
    account: Account,
}

impl<'b, 'a> EntryBuilder<'b, 'a> {
    /// `exchange` is that of `record`.
    pub fn new(
        record: &'b Record<'a>,
        exchange: &'b Exchange<'a>,
        sanitizing: Option<Sanitizing<'b>>,
    ) -> Self {
        Self {
            record,
            exchange,
            sanitizing,
            drop_reasons: Vec::new(),
            gap_reasons: Vec::new(),
        }
    }

    /// The entry. It may still lack members that HAR requires.
    pub fn build(&mut self) -> Value<'a> {
        let arena = self.record.arena;
        let exchange = self.exchange;
        let original = if self.record.format() == Format::Har {
            self.record.reported
        } else {
            convert::entry(exchange, arena)
        };

        let root = TextLocation::new("", None, Place::Other);
        let mut members = Vec::with_capacity(original.members().len());
        for &member in original.members() {
            let name = member.name.get();
            let message = match &*name {
                "request" => exchange.request.as_ref(),
                "response" => exchange.response.as_ref(),
                _ => None,
            };
            if let Some(message) = message {
                let value = self.build_message(member.value, message);
                members.push(Member { value, ..member });
            } else if name == self.messages_member() {
                if let Some(value) = self.build_messages(member.value) {
                    members.push(Member { value, ..member });
                }
            } else {
                members.push(self.scrub_member(member, &root));
            }
        }
        Value::object(arena, members)
    }

    /// Builds `request` or `response` from the `original` object of that name.
    fn build_message(&mut self, original: Value<'a>, message: &Message<'a>) -> Value<'a> {
        let arena = self.record.arena;
        let side = message.body.side();
        let pointer = match side {
            Side::Request => "/request",
            Side::Response => "/response",
        };
        let location = TextLocation::new(pointer, Some(side), Place::Other);

        // HTTP Toolkit's `_content` becomes a `postData`.
        let holder_name = body::member_name(side);
        let source_name = match message.body.stored.path {
            ["_content", ..] => "_content",
            _ => holder_name,
        };

        let mut members = Vec::with_capacity(original.members().len());
        let mut built_body = None;
        for mut member in original.members().iter().copied() {
            if member.is(source_name) && matches!(member.value, Value::Object(_)) {
                let body = self.build_body(member.value, message);
                members.extend(body.object.map(|object| Member::new(holder_name, object)));
                built_body = Some(body);
                continue;
            }
            let is_stale = match &*member.name.get() {
                "_content" | "_requestBodyStatus" | STATUS_MEMBER => true,
                name => name == holder_name && source_name != holder_name,
            };
            if is_stale {
                continue;
            }
            if member.is("headers") && !is_list_of_pairs(member.value) {
                member.value = convert::fields(message.headers, arena);
            }
            members.push(self.scrub_member(member, &location));
        }

        let body = built_body.unwrap_or_else(|| self.without_holder(message));
        if let Some(status) = body.account.status() {
            members.push(Member::new(STATUS_MEMBER, status));
            if body.object.is_none() {
                add_comment(&mut members, body.account, arena);
            }
        }
        let built = Value::object(arena, members);
        match body.new_length {
            Some(length) => with_body_length(built, length, arena),
            None => built,
        }
    }

    /// What becomes of the body of a message that has no `postData` or `content`.
    fn without_holder(&mut self, message: &Message<'a>) -> BuiltBody<'a> {
        let account = message.body.account();
        self.note_gap(account);
        BuiltBody {
            object: None,
            new_length: None,
            account,
        }
    }

    /// Builds `postData` or `content` from the `original` object around the body.
    fn build_body(&mut self, original: Value<'a>, message: &Message<'a>) -> BuiltBody<'a> {
        let arena = self.record.arena;
        let side = message.body.side();
        let pointer = match side {
            Side::Request => "/request/postData",
            Side::Response => "/response/content",
        };
        let opened = OpenedBody::from_body(message.body);
        let text_pointer = format!("{pointer}/text");
        let edited = self.scrub_body(
            &opened,
            &TextLocation::new(&text_pointer, Some(side), Place::Body),
        );
        let is_dropped = matches!(edited, Edited::Unchecked(_));
        let content = body::content_members(original, side, &opened, &edited, arena);

        let location = TextLocation::new(pointer, Some(side), Place::Body);
        let mut members = Vec::new();
        for &member in original.members() {
            let is_obsolete = match &*member.name.get() {
                "text" | "encoding" => true,
                // These are digests of the original body, from which a password could be guessed.
                "_file" | "_sha1" => opened.bytes.is_some(),
                // The fields of a form are dropped with it.
                "params" => is_dropped,
                "size" if side == Side::Request => true,
                name => content.iter().any(|new_member| new_member.is(name)),
            };
            if !is_obsolete {
                members.push(self.scrub_member(member, &location));
            }
        }
        members.extend(content);
        if original.member("mimeType").is_none()
            && let Some(mime_type) = message.body.mime_type()
        {
            let mime_type = Member::new("mimeType", Value::string(arena, &mime_type));
            members.push(self.scrub_member(mime_type, &location));
        }

        let mut account = opened.account;
        let mut new_length = body::new_length(&opened, &edited);
        match account {
            // Its comment and its reason are those of the drop.
            _ if is_dropped => account = Account::Unknown(Gap::NotRecorded),
            Account::Absent | Account::Whole => {}
            Account::Cut(cut) => {
                // `size` is that of the whole body, by which any reader can tell that it is cut.
                if let Some(length) = new_length.or(cut.whole_bytes)
                    && side == Side::Response
                {
                    set_member(&mut members, "size", Value::integer(arena, length));
                }
            }
            Account::Unknown(Gap::OnlyFields) => {
                // HAR lets `params` stand alone, but mitmproxy's reader needs `text`.
                let params = Value::Object(&members).get("params");
                let form = form::build(message, params);
                if let Some(form) = form.filter(|form| form.new_content_type.is_none()) {
                    set_member(&mut members, "text", Value::string(arena, &form.text));
                    new_length = Some(form.text.len() as u64);
                    account = Account::Whole;
                }
            }
            Account::Unknown(_) => {
                members.retain(|member| !body::claims_emptiness(member));
                if Value::Object(&members).get("size").as_u64() == Some(0) {
                    set_member(&mut members, "size", convert::number(-1.0, arena));
                }
            }
        }
        if !is_dropped {
            self.note_gap(account);
            add_comment(&mut members, account, arena);
        }

        let holder = Value::Object(&members);
        let has = |name| holder.member(name).is_some();
        let is_of_use = !holder.get("params").items().is_empty() || has("_file");
        let mut is_written = true;
        if side == Side::Request && !has("text") {
            is_written = is_dropped || account.status().is_none() || is_of_use;
            members.push(Member::new("text", ""));
        }
        BuiltBody {
            object: is_written.then(|| Value::object(arena, members)),
            new_length,
            account,
        }
    }

    /// Notes the reason for a body that is not whole.
    fn note_gap(&mut self, account: Account) {
        match account {
            Account::Absent | Account::Whole => {}
            Account::Cut(_) => self.gap_reasons.push("it is cut short in the capture"),
            Account::Unknown(gap) => self.gap_reasons.push(gap.reason()),
        }
    }

    /// Replaces the secrets in a body, or notes why it must be dropped. Unless sanitizing, every
    /// body stays the same.
    pub(super) fn scrub_body(
        &mut self,
        body: &OpenedBody<'_>,
        location: &TextLocation<'_>,
    ) -> Edited {
        let Some(Sanitizing { dropped_types, .. }) = self.sanitizing else {
            return Edited::Same;
        };
        let media_type = &body.media_type.essence;
        let is_unwanted = dropped_types.iter().any(|part| media_type.contains(part));
        let has_content = body.bytes.as_ref().is_some_and(|bytes| !bytes.is_empty());
        let edited = if is_unwanted && has_content {
            Edited::Unchecked("bodies of its type were not wanted")
        } else {
            location.edit_body(body, &mut |text, location| self.scrub_text(text, location))
        };
        if let Edited::Unchecked(reason) = edited {
            self.drop_reasons.push(reason);
        }
        edited
    }

    /// A member of the object at `parent`, with text for its redaction marks and, if sanitizing,
    /// placeholders for its secrets.
    fn scrub_member(&self, member: Member<'a>, parent: &TextLocation<'_>) -> Member<'a> {
        let scrub = &mut |text: &[u8], location: &TextLocation<'_>| self.scrub_text(text, location);
        let scrubbed = parent.edit_member(member, None, self.record.arena, scrub);
        scrubbed.unwrap_or(member)
    }

    /// `text` with placeholders for its secrets, or `None` if it is to stay as it is.
    pub(super) fn scrub_text(&self, text: &[u8], location: &TextLocation<'_>) -> Option<Vec<u8>> {
        let survey = self.sanitizing?.survey;
        survey.scrub(Some(self.record.ordinal), text, location)
    }
}

/// Says in the `comment` among `members` what is missing of a body, after any words of the producer.
fn add_comment<'a>(members: &mut Vec<Member<'a>>, account: Account, arena: &'a Arena) {
    let Some(status) = account.status() else {
        return;
    };
    let earlier = Value::Object(members)
        .get("comment")
        .text()
        .unwrap_or_default();
    // A copy of a copy has it already.
    if earlier.contains("The body ") {
        return;
    }
    // The lengths of a cut body would give away how long a secret in it was.
    let reason = match account {
        Account::Unknown(gap) => gap.reason(),
        Account::Absent | Account::Whole | Account::Cut(_) => "this is only a part of it",
    };
    let comment = format!("{earlier} The body is {status}: {reason}.");
    set_member(
        members,
        "comment",
        Value::string(arena, comment.trim_start()),
    );
}

fn set_member<'a>(members: &mut Vec<Member<'a>>, name: &'static str, value: Value<'a>) {
    members.retain(|member| !member.is(name));
    members.push(Member::new(name, value));
}

/// Whether `headers` has items, and each is a `{"name": …, "value": …}` with a single value. Some
/// producers write a map, lines, or a list of values in its place.
fn is_list_of_pairs(headers: Value<'_>) -> bool {
    let is_pair = |header: &Value<'_>| {
        header.member("name").is_some() && !matches!(header.get("value"), Value::Array(_))
    };
    !headers.items().is_empty() && headers.items().iter().all(is_pair)
}

/// A request or a response with `length` as its `bodySize` and its `Content-Length`, where it has
/// them. The old length would be wrong, and would give away how long a secret was.
fn with_body_length<'a>(mut message: Value<'a>, length: u64, arena: &'a Arena) -> Value<'a> {
    let length = Value::integer(arena, length);
    message = message
        .replace(arena, &["bodySize"], length)
        .unwrap_or(message);

    let new_headers = message.get("headers").edit_items(arena, |header| {
        let name = header.get("name").text()?;
        if !name.eq_ignore_ascii_case("content-length") {
            return None;
        }
        header.replace(arena, &["value"], length)
    });
    match new_headers {
        Some(headers) => message
            .replace(arena, &["headers"], headers)
            .unwrap_or(message),
        None => message,
    }
}
