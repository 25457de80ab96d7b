//! Compares two calls. Their snapshots go in, and a list of changes comes out.
//!
//! A text under a secret's name, such as `password`, is never shown. A body that a capture lacks
//! contradicts nothing, and the pair is then marked as not compared in full.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, MARKER, Member, Value, pointer};
use afterwire_base::{json, limits};
use afterwire_capture::bodies;
use afterwire_capture::exchange::{Account, Gap};
use afterwire_capture::layers::MediaType;

use super::snapshot::{BodySnapshot, MessageSnapshot, Snapshot, fields_as_object};
use super::{Change, large_json, noise};
use crate::secrets::is_secret_name;

/// How many changes in the bodies of one pair are listed. Any more are only counted.
const MAX_BODY_CHANGES: usize = 12;

/// How many characters of a value are shown.
const MAX_SHOWN_CHARACTERS: usize = 120;

/// The longest text that is made a tree, or copied to mask its noise, in one piece.
const PIECE_BYTES: usize = 2 << 20;

/// One thing from the first run, and its counterpart from the second.
type Both<T> = [T; 2];

/// What differs between two calls.
#[derive(Default)]
pub(super) struct Changes {
    pub listed: Vec<Change>,
    /// How many more changes the bodies have.
    pub unlisted: usize,
    /// Whether a body is cut or unknown, so that there may be changes that cannot be seen.
    pub is_partial: bool,
}

/// Compares two calls, but for the headers, parameters and members with one of `ignored_names`.
pub(super) fn between(calls: Both<&Snapshot<'_>>, ignored_names: &[String]) -> Changes {
    let mut differ = Differ {
        ignored_names,
        hosts: calls.map(|call| call.host.as_str()),
        changes: Changes::default(),
        body_changes: 0,
    };
    differ.compare_trees(Part::Status, calls.map(|call| call.status));
    differ.compare_trees(Part::Error, calls.map(|call| call.error));
    differ.compare_trees(Part::Query, calls.map(|call| Some(call.query)));

    let requests = calls.map(|call| &call.request);
    differ.compare_messages([Part::RequestHeader, Part::RequestBody], requests);

    // If only one call was answered, the change of status says so. Each header would only repeat
    // it.
    if calls.iter().all(|call| call.status.is_some()) {
        let responses = calls.map(|call| &call.response);
        differ.compare_messages([Part::ResponseHeader, Part::ResponseBody], responses);
    }
    differ.changes
}

/// The part of a call that a change is in.
#[derive(Clone, Copy)]
enum Part {
    Status,
    Error,
    Query,
    RequestHeader,
    RequestBody,
    ResponseHeader,
    ResponseBody,
}

impl Part {
    /// The text of [`Change::part`].
    fn name(self) -> &'static str {
        match self {
            Self::Status => "status",
            Self::Error => "error",
            Self::Query => "query",
            Self::RequestHeader => "request header",
            Self::RequestBody => "request body",
            Self::ResponseHeader => "response header",
            Self::ResponseBody => "response body",
        }
    }

    fn is_body(self) -> bool {
        matches!(self, Self::RequestBody | Self::ResponseBody)
    }
}

/// Walks the parts of two calls, and collects their changes.
struct Differ<'d> {
    ignored_names: &'d [String],
    /// The host of each call. Texts that differ only in naming their own host count as equal.
    hosts: Both<&'d str>,
    changes: Changes,
    /// How many changes the bodies have had so far, listed or not.
    body_changes: usize,
}

impl Differ<'_> {
    /// `parts` are those of the headers and of the body.
    fn compare_messages(&mut self, parts: [Part; 2], messages: Both<&MessageSnapshot<'_>>) {
        let [header_part, body_part] = parts;
        self.compare_trees(header_part, messages.map(|message| Some(message.headers)));
        if let [Some(first), Some(second)] = messages.map(|message| message.body.as_ref()) {
            self.compare_bodies(body_part, [first, second]);
        }
    }

    /// Compares as much of two bodies as both captures have.
    fn compare_bodies(&mut self, part: Part, bodies: Both<&BodySnapshot<'_>>) {
        use Account::{Absent, Cut, Unknown, Whole};

        match bodies.map(|body| body.account) {
            [Absent | Whole, Absent | Whole] => return self.compare_contents(part, bodies),
            [Unknown(Gap::OnlyFields), Unknown(Gap::OnlyFields)] => {
                self.compare_trees(part, bodies.map(|body| body.fields));
            }
            // Texts that lost bytes in the same way differ only if the bodies did.
            [
                Unknown(first @ (Gap::Garbled | Gap::Encoding | Gap::Charset)),
                Unknown(second),
            ] if first == second => {
                self.compare_contents(part, bodies);
            }
            [Unknown(_), _] | [_, Unknown(_)] => {}
            [Cut(_), _] | [_, Cut(_)] => self.compare_starts(part, bodies),
        }
        self.changes.is_partial = true;
    }

    /// Compares two bodies of which at least one is cut, by their whole lengths and their starts.
    fn compare_starts(&mut self, part: Part, bodies: Both<&BodySnapshot<'_>>) {
        let whole_lengths = bodies.map(|body| match body.account {
            Account::Cut(cut) => cut.whole_bytes,
            Account::Absent | Account::Whole | Account::Unknown(_) => Some(body.bytes.len() as u64),
        });
        let differ_in_length =
            matches!(whole_lengths, [Some(first), Some(second)] if first != second);

        let shared = bodies[0].bytes.len().min(bodies[1].bytes.len());
        let [first, second] = bodies.map(|body| whole_characters(&body.bytes[..shared]));
        if differ_in_length || (first != second && !self.differ_only_in_noise(first, second)) {
            self.add_change(part, "", bodies.map(|body| Some(describe(body))));
        }
    }

    /// Compares JSON and forms member by member. Any other body changes as a whole, or not at all.
    fn compare_contents(&mut self, part: Part, bodies: Both<&BodySnapshot<'_>>) {
        let [first, second] = bodies.map(|body| &*body.bytes);
        if first == second {
            return;
        }

        let is_large = first.len().max(second.len()) > PIECE_BYTES;
        if is_large
            && let [Some(first), Some(second)] = [first, second].map(as_text)
            && large_json::is_valid(first)
            && large_json::is_valid(second)
        {
            let roots = [Some(first.trim()), Some(second.trim())];
            return self.compare_json(part, roots, "", &pointer::Place::Root(""), limits::NESTING);
        }

        let arena = &Arena::new();
        let trees = bodies.map(|body| match is_large {
            false => parse_body(&body.bytes, &body.media_type, arena),
            // A multipart form is large because of its files, which its tree leaves out.
            true if body.media_type.essence.ends_with("form-data") => {
                parse_form(&body.bytes, &body.media_type, arena)
            }
            true => None,
        });
        if let [Some(_), Some(_)] = trees {
            return self.compare_trees(part, trees);
        }
        if !self.differ_only_in_noise(first, second) {
            self.add_change(part, "", bodies.map(|body| Some(describe(body))));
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
                let lengths = [first, second].map(|array| large_json::values(array).count());
                if lengths[0] != lengths[1] {
                    self.add_change(
                        part,
                        &path.pointer(),
                        lengths.map(|length| Some(items(length))),
                    );
                }
                let pairs = large_json::values(first).zip(large_json::values(second));
                for (index, (first, second)) in pairs.enumerate() {
                    let path = pointer::Place::Item(path, index);
                    self.compare_json(part, [Some(first), Some(second)], name, &path, levels - 1);
                }
            }
            _ => {
                let sizes = texts.map(|text| Some(format!("{} bytes", text?.len())));
                self.add_change(part, &path.pointer(), sizes);
            }
        }
    }

    /// Whether two bodies are texts that are equal but for ids, clocks and their own hosts.
    fn differ_only_in_noise(&self, first: &[u8], second: &[u8]) -> bool {
        let (Ok(first), Ok(second)) = (str::from_utf8(first), str::from_utf8(second)) else {
            return false;
        };
        let are_alike = |(first, second): (&str, &str)| {
            first == second
                || (first.len().max(second.len()) <= 2 * PIECE_BYTES
                    && noise::mask(first, self.hosts[0]) == noise::mask(second, self.hosts[1]))
        };
        let lines = |text| str::split(text, '\n');
        lines(first).count() == lines(second).count()
            && lines(first).zip(lines(second)).all(are_alike)
    }

    fn is_ignored(&self, name: &str) -> bool {
        let mut ignored_names = self.ignored_names.iter();
        ignored_names.any(|ignored| ignored.eq_ignore_ascii_case(name))
    }

    fn compare_trees(&mut self, part: Part, roots: Both<Option<Value<'_>>>) {
        self.compare_values(part, roots, "", &pointer::Place::Root(""));
    }

    /// Compares the values at `path`, each of which is `None` if its run has nothing there. `name`
    /// is that of the nearest member around them.
    fn compare_values(
        &mut self,
        part: Part,
        values: Both<Option<Value<'_>>>,
        name: &str,
        path: &pointer::Place<'_>,
    ) {
        if self.is_ignored(name) {
            return;
        }
        match values {
            [None, None] => {}
            [Some(Value::Object(first)), Some(Value::Object(second))] => {
                for (name, &members) in &pair_members(first, second) {
                    self.compare_values(part, members, name, &pointer::Place::Member(path, name));
                }
            }
            [Some(Value::Array(first)), Some(Value::Array(second))] => {
                if first.len() != second.len() {
                    let lengths = values.map(|array| array.map(summarize));
                    self.add_change(part, &path.pointer(), lengths);
                }
                for index in 0..first.len().min(second.len()) {
                    let items = [Some(first[index]), Some(second[index])];
                    self.compare_values(part, items, name, &pointer::Place::Item(path, index));
                }
            }
            [Some(first), Some(second)] if are_equal_scalars(first, second) => {}
            [Some(first), Some(second)]
                if !is_long(first)
                    && !is_long(second)
                    && noise::is_noise(name, [first, second], self.hosts) => {}
            _ => {
                let shown = values.map(|value| Some(summarize_unless_secret(name, value?)));
                self.add_change(part, &path.pointer(), shown);
            }
        }
    }

    /// Lists a change, or only counts it if the bodies have had too many.
    fn add_change(&mut self, part: Part, pointer: &str, shown: Both<Option<String>>) {
        let mut at = pointer;
        if part.is_body() {
            self.body_changes += 1;
            if self.body_changes > MAX_BODY_CHANGES {
                self.changes.unlisted += 1;
                return;
            }
        } else {
            // A header is shown as `accept`, not as `/accept`.
            at = pointer.trim_start_matches('/');
        }
        let [a, b] = shown;
        self.changes.listed.push(Change {
            part: part.name().to_owned(),
            at: at.to_owned(),
            a,
            b,
        });
    }
}

/// Each name that either object has, with the value that each has for it.
fn pair_members<'a>(
    first: &[Member<'a>],
    second: &[Member<'a>],
) -> BTreeMap<Cow<'a, str>, Both<Option<Value<'a>>>> {
    let mut members = BTreeMap::<_, Both<Option<Value<'a>>>>::new();
    for member in first {
        members.entry(member.name.get()).or_default()[0] = Some(member.value);
    }
    for member in second {
        members.entry(member.name.get()).or_default()[1] = Some(member.value);
    }
    members
}

/// `1.0` equals `1`, but numbers too large for an `f64` to tell apart must be spelled alike.
fn are_equal_scalars(first: Value<'_>, second: Value<'_>) -> bool {
    match (first, second) {
        (Value::Null, Value::Null) => true,
        (Value::Bool(first), Value::Bool(second)) => first == second,
        (Value::Number(first), Value::Number(second)) => {
            first.literal == second.literal
                || (first.is_safe() && first.to_f64() == second.to_f64())
        }
        (Value::Text(first), Value::Text(second)) => first.get() == second.get(),
        _ => false,
    }
}

/// Whether `value` is a text that is too long to be masked for its noise.
fn is_long(value: Value<'_>) -> bool {
    matches!(value, Value::Text(text) if text.len() > 2 * PIECE_BYTES)
}

/// Hides a text under a `name` such as `password`, unless it is empty or redacted already.
fn summarize_unless_secret(name: &str, value: Value<'_>) -> String {
    if is_secret_name(name)
        && let Some(text) = value.text()
        && !text.is_empty()
        && !text.contains(MARKER)
    {
        return "(a secret)".to_owned();
    }
    summarize(value)
}

/// A scalar as JSON, cut short if it is long. An array is `3 items`, and an object `an object`.
fn summarize(value: Value<'_>) -> String {
    let text = match value {
        Value::Array(array) => return items(array.len()),
        // Only its start is shown, so a long text is not spelled in full.
        Value::Text(text) if text.len() > PIECE_BYTES => {
            let raw = text.raw();
            format!("\"{}", &raw[..raw.floor_char_boundary(PIECE_BYTES)])
        }
        Value::Object(_) => return "an object".to_owned(),
        Value::Number(number) => number.literal.to_owned(),
        Value::Null
        | Value::Bool(_)
        | Value::Text(_)
        | Value::Bytes(_)
        | Value::Encoded(_)
        | Value::Redacted(_) => json::to_string(value),
    };
    match text.char_indices().nth(MAX_SHOWN_CHARACTERS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

/// As in `3 items`.
fn items(count: usize) -> String {
    match count {
        1 => "1 item".to_owned(),
        _ => format!("{count} items"),
    }
}

/// What stands for a body that changed as a whole: its length, as far as that is known.
fn describe(body: &BodySnapshot<'_>) -> String {
    let length = body.bytes.len();
    match body.account {
        Account::Absent => "no body".to_owned(),
        Account::Whole => format!("{length} bytes"),
        Account::Cut(cut) => match cut.whole_bytes {
            Some(whole) => format!("{whole} bytes, cut at {}", cut.kept_bytes),
            None => format!("cut at {} bytes", cut.kept_bytes),
        },
        Account::Unknown(_) => format!("unknown, with {length} bytes of text"),
    }
}

/// `bytes` without the start of a UTF-8 character that they may end in.
fn whole_characters(bytes: &[u8]) -> &[u8] {
    match str::from_utf8(bytes) {
        Err(error) if error.error_len().is_none() => &bytes[..error.valid_up_to()],
        Ok(_) | Err(_) => bytes,
    }
}

/// `bytes` as UTF-8, without any byte order mark.
fn as_text(bytes: &[u8]) -> Option<&str> {
    Some(str::from_utf8(bytes).ok()?.trim_start_matches('\u{feff}'))
}

/// A body as a tree: as JSON if it parses so, whatever its media type, or else as a form.
fn parse_body<'a>(bytes: &'a [u8], media_type: &MediaType, arena: &'a Arena) -> Option<Value<'a>> {
    let tree = as_text(bytes).and_then(|text| json::parse(text, arena, limits::NESTING).ok());
    tree.or_else(|| parse_form(bytes, media_type, arena))
}

/// The fields of a body as an object, if its media type is that of a form.
fn parse_form<'a>(bytes: &[u8], media_type: &MediaType, arena: &'a Arena) -> Option<Value<'a>> {
    let essence = &media_type.essence;
    if !essence.ends_with("urlencoded") && !essence.ends_with("form-data") {
        return None;
    }
    // A file has no value here, so only its field's name is compared.
    let fields = bodies::form_fields(bytes, media_type).into_iter();
    let fields = fields.map(|(name, value)| (name.into(), value.unwrap_or_default().into()));
    Some(fields_as_object(fields, arena))
}
