//! The answer of `show_record`: one record as `show` decodes it, in few bytes.
//!
//! A header is one line of text. A body comes in one form only, and no more of it than was asked for.

use core::mem;

use afterwire_analysis::triage::StartedBy;
use afterwire_base::prelude::*;
use afterwire_capture::bodies::Decoders;
use afterwire_capture::protobuf::{LoadedOptions, Options};
use afterwire_capture::redaction::facts::CredentialFacts;
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::abridge::{Answer, cut_texts, drop_empty_members, rounded_ms};
use super::search::add_brief_facts;
use crate::boundary::views::{
    BodyAccount, Shown, ShownBody, ShownDatagram, ShownField, ShownMessage, default_limit,
};

/// A URL or a header keeps this much, however little of the bodies is asked for.
const MIN_TEXT_BYTES: usize = 256;

/// The arguments of `show_record`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShowRecord {
    /// A capture or an Evidence file.
    pub capture_path: String,
    /// Which.
    pub ordinal: u64,
    /// For each body, and for a page of messages.
    #[serde(default = "default_limit::<1024>")]
    pub max_body_bytes: u64,
    /// How many bytes of each to skip.
    #[serde(default)]
    pub body_offset: u64,
    /// How many WebSocket messages or events to skip.
    #[serde(default)]
    pub message_offset: u64,
}

impl ShowRecord {
    pub(super) fn answer(&self, source: &mut Source<'_>) -> Result<Answer> {
        source.check_decodable()?;
        let decoders = Decoders::with_plugins(source.world);
        let without_schema = LoadedOptions {
            options: &Options::default(),
            schema: None,
        };
        let started_by = StartedBy::find(source, self.ordinal)?;
        let mut answer = None;
        source.read_with_facts(self.ordinal, &mut |record| {
            let mut shown = Shown::from_record(record, without_schema, &decoders);
            shown.add_initiator(&started_by);
            answer = Some(self.abridge(shown));
            Ok(())
        })?;
        let mut answer = answer.expect("a record that is read is visited");
        answer.notes.extend(source.warnings());
        Ok(answer)
    }

    fn abridge(&self, mut shown: Shown<'_>) -> Answer {
        // These get a shorter form. All other members stay as `show` has them.
        let sides = [
            ("request", shown.request.take()),
            ("response", shown.response.take()),
        ];
        let messages = mem::take(&mut shown.messages);
        let credentials = mem::take(&mut shown.credentials);
        let reported = shown.reported.take();
        let limitations = mem::take(&mut shown.limitations);

        let mut notes: Vec<_> = limitations.into_iter().map(Cow::into_owned).collect();
        let mut members = json!(shown);
        add_brief_facts(&mut members, &shown.row);
        members["location"] = Value::Null;
        members["credentials"] = credentials.iter().map(credential_line).collect();
        members["phases"] = phases_that_took_time(&shown);
        for (name, message) in &sides {
            members[name] = message.as_ref().map(head).into();
        }
        if cut_texts(&mut members, self.max_bytes().max(MIN_TEXT_BYTES)) {
            notes.push("A text that ends in … is cut. Raise max_body_bytes for more.".to_owned());
        }

        for (name, message) in sides {
            let Some(mut message) = message else { continue };
            if message.messages.is_some() && message.body.rendering.is_some() {
                // Frames that happen to be text still read better as their messages.
                message.body.text = None;
            }
            members[name]["body"] = self.body(message.body);
        }
        if let Some(reported) = reported {
            members["reported"] = self.excerpt("text", reported.get());
        }
        members["messages"] = self.page_of_messages(messages, &mut notes).into();
        drop_empty_members(&mut members);
        Answer { members, notes }
    }

    /// The messages from `message_offset` on, until they have used `max_body_bytes`: at least one.
    fn page_of_messages(
        &self,
        messages: Vec<ShownDatagram<'_>>,
        notes: &mut Vec<String>,
    ) -> Vec<Value> {
        let total = messages.len();
        let start = saturating_usize(self.message_offset).min(total);
        let mut page = Vec::new();
        let mut page_bytes = 0;
        for mut message in messages.into_iter().skip(start) {
            let payload = mem::take(&mut message.payload);
            let mut item = json!(message);
            item["payload"] = self.body(payload);
            drop_empty_members(&mut item);
            page_bytes += item.to_string().len();
            if page_bytes > self.max_bytes() && !page.is_empty() {
                break;
            }
            page.push(item);
        }

        let end = start + page.len();
        if end < total {
            notes.push(format!(
                "It has {total} messages. For the next, give message_offset {end}."
            ));
        } else if page.is_empty() && self.message_offset > 0 {
            notes.push(format!(
                "It has {total} messages, so message_offset is past the last."
            ));
        }
        page
    }

    /// A body as `text`, as a decoder's `layout` or in `base64`, with what there is to know of it.
    fn body(&self, mut body: ShownBody) -> Value {
        if body.account == BodyAccount::Absent && body.rendering.is_none() {
            return Value::Null;
        }
        let content = body.keep_one_form().map(mem::take);
        let form = if body.rendering.is_some() {
            "layout"
        } else if body.text.is_some() {
            "text"
        } else {
            "base64"
        };
        let mut members = match content {
            Some(content) => self.excerpt(form, &content),
            None => json!({}),
        };
        members["bytes"] = body.decoded_bytes.into();
        if body.rendering.is_some() {
            members["decoder"] = body.decoder.take().into();
        }
        let complaint = body.complaint();
        members["notes"] = complaint.into_iter().chain(body.notes).collect();
        members
    }

    /// An object with the part of `content` that was asked for under `name`. If that is not all of
    /// it, `cut` says so.
    fn excerpt(&self, name: &str, content: &str) -> Value {
        let length = content.len();
        let start = content.floor_char_boundary(saturating_usize(self.body_offset));
        let mut end = content.floor_char_boundary(start.saturating_add(self.max_bytes()));
        if end == start && self.max_body_bytes > 0 {
            // A limit below the length of one character would never advance.
            end = content.ceil_char_boundary(start + 1);
        }

        let mut members = json!({name: content[start..end]});
        if end < length {
            members["next_offset"] = end.into();
            members["cut"] = format!(
                "Bytes {start} to {end} of {length}. Raise max_body_bytes, or give body_offset {end}."
            )
            .into();
        } else if start > 0 {
            members["cut"] = format!("Bytes {start} to {end} of {length}.").into();
        }
        members
    }

    fn max_bytes(&self) -> usize {
        saturating_usize(self.max_body_bytes)
    }
}

/// The sandbox's `usize` has 32 bits.
fn saturating_usize(number: u64) -> usize {
    usize::try_from(number).unwrap_or(usize::MAX)
}

/// As in `{"connect": 12.5, "wait": 840.0}`.
fn phases_that_took_time(shown: &Shown<'_>) -> Value {
    let mut phases = json!({});
    for (name, milliseconds) in &shown.phases {
        let rounded = rounded_ms(*milliseconds);
        if rounded != 0.0 {
            phases[name.as_ref()] = rounded;
        }
    }
    phases
}

/// As in `response cookie sid: Path=/; Secure`.
fn credential_line(facts: &CredentialFacts<'_>) -> String {
    let details = facts.details();
    let details = if details.is_empty() {
        "no attributes".to_owned()
    } else {
        details.join("; ")
    };
    format!("{} {}: {details}", facts.side().name(), facts.label())
}

/// All of a request or a response but its body.
fn head(message: &ShownMessage<'_>) -> Value {
    let is_cookie_header = |header: &ShownField<'_>| {
        let name = header.name.as_deref().unwrap_or_default();
        name.eq_ignore_ascii_case("cookie") || name.eq_ignore_ascii_case("set-cookie")
    };
    // A HAR lists the cookies of those headers a second time.
    let repeats_cookies = message.headers.iter().any(is_cookie_header);
    let cookies = (!repeats_cookies).then(|| lines(&message.cookies));
    json!({
        "http_version": message.http_version,
        "headers": lines(&message.headers),
        "cookies": cookies,
        "trailers": lines(&message.trailers),
    })
}

/// Each field as `name: value`, or as `Authorization: [redacted: Bearer]`.
fn lines(fields: &[ShownField<'_>]) -> Vec<String> {
    let line = |field: &ShownField<'_>| {
        let name = field.name.as_deref().unwrap_or(ShownField::REDACTED);
        let value = field.value.as_deref().unwrap_or_default();
        format!("{name}: {value}{}", field.redaction_mark())
    };
    fields.iter().map(line).collect()
}
