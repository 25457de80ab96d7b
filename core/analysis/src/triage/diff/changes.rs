//! Compares two calls. Their exchanges go in, and a list of changes comes out.
//!
//! The status, the query, the headers and the bodies are each made a tree, so that one walk
//! compares them all. A text under a secret's name, such as `password`, is never shown.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, MARKER, Member, Value, pointer};
use afterwire_base::{json, limits};
use afterwire_capture::bodies;
use afterwire_capture::exchange::{Exchange, Message, UrlParts};
use afterwire_capture::layers::MediaType;

use super::{Change, noise};
use crate::search::OpenedBody;
use crate::secrets::is_secret_name;

/// How many changes in the bodies of one pair are listed. Any more are only counted.
const MAX_BODY_CHANGES: usize = 12;

/// How many characters of a value are shown.
const MAX_SHOWN_CHARACTERS: usize = 120;

/// One thing from the first run, and its counterpart from the second.
type Both<T> = [T; 2];

/// What differs between two calls.
#[derive(Default)]
pub(super) struct Changes {
    pub listed: Vec<Change>,
    /// How many more changes the bodies have.
    pub unlisted: usize,
}

/// Compares two calls, but for the headers, parameters and members with one of `ignored_names`.
pub(super) fn between(exchanges: Both<&Exchange<'_>>, ignored_names: &[String]) -> Changes {
    let arena = &Arena::new();
    let urls = exchanges.map(|exchange| {
        let url = exchange.url.as_deref();
        url.and_then(UrlParts::parse).unwrap_or_default()
    });
    let mut differ = Differ {
        ignored_names,
        hosts: urls.map(|url| url.authority()),
        changes: Changes::default(),
        body_changes: 0,
    };

    let statuses = exchanges.map(|exchange| Some(Value::integer(arena, exchange.status?)));
    differ.compare_trees(Part::Status, statuses);
    let errors = exchanges.map(|exchange| exchange.error.as_deref().map(Value::from));
    differ.compare_trees(Part::Error, errors);
    let queries = urls.map(|url| Some(fields_as_object(url.parameters(), arena)));
    differ.compare_trees(Part::Query, queries);

    let requests = exchanges.map(|exchange| exchange.request.as_ref());
    differ.compare_headers(Part::RequestHeader, requests, arena);
    differ.compare_bodies(Part::RequestBody, requests, arena);

    // If only one call was answered, the change of status says so. Each header would only repeat
    // it.
    if exchanges.iter().all(|exchange| exchange.status.is_some()) {
        let responses = exchanges.map(|exchange| exchange.response.as_ref());
        differ.compare_headers(Part::ResponseHeader, responses, arena);
        differ.compare_bodies(Part::ResponseBody, responses, arena);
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
    fn compare_headers(&mut self, part: Part, messages: Both<Option<&Message<'_>>>, arena: &Arena) {
        let headers = messages.map(|message| Some(headers_as_object(message, arena)));
        self.compare_trees(part, headers);
    }

    /// Compares JSON and forms member by member. Any other body changes as a whole, or not at all.
    fn compare_bodies(&mut self, part: Part, messages: Both<Option<&Message<'_>>>, arena: &Arena) {
        // A body that a capture lacks contradicts nothing.
        let [Some(first), Some(second)] = messages else {
            return;
        };
        let first = OpenedBody::from_body(first.body);
        let second = OpenedBody::from_body(second.body);
        let (Some(first_bytes), Some(second_bytes)) = (&first.bytes, &second.bytes) else {
            return;
        };
        if first_bytes == second_bytes {
            return;
        }

        let first_tree = parse_body(first_bytes, &first.media_type, arena);
        let second_tree = parse_body(second_bytes, &second.media_type, arena);
        if first_tree.is_some() && second_tree.is_some() {
            self.compare_trees(part, [first_tree, second_tree]);
        } else if !self.differ_only_in_noise(first_bytes, second_bytes) {
            let sizes = [first_bytes.len(), second_bytes.len()];
            self.add_change(part, "", sizes.map(|size| Some(format!("{size} bytes"))));
        }
    }

    /// Whether two bodies are texts that are equal but for ids, clocks and their own hosts.
    fn differ_only_in_noise(&self, first: &[u8], second: &[u8]) -> bool {
        let (Ok(first), Ok(second)) = (str::from_utf8(first), str::from_utf8(second)) else {
            return false;
        };
        noise::mask(first, self.hosts[0]) == noise::mask(second, self.hosts[1])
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
        let is_this_name = |ignored: &String| ignored.eq_ignore_ascii_case(name);
        if self.ignored_names.iter().any(is_this_name) {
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
            [Some(first), Some(second)] if noise::is_noise(name, [first, second], self.hosts) => {}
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
        Value::Array([_]) => return "1 item".to_owned(),
        Value::Array(items) => return format!("{} items", items.len()),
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

/// A body as a tree: as JSON if it parses so, whatever its media type, or else as a form.
fn parse_body<'a>(bytes: &'a [u8], media_type: &MediaType, arena: &'a Arena) -> Option<Value<'a>> {
    const BYTE_ORDER_MARK: char = '\u{feff}';
    if let Ok(text) = str::from_utf8(bytes) {
        let text = text.trim_start_matches(BYTE_ORDER_MARK);
        if let Ok(tree) = json::parse(text, arena, limits::NESTING) {
            return Some(tree);
        }
    }
    let essence = &media_type.essence;
    if !essence.ends_with("urlencoded") && !essence.ends_with("form-data") {
        return None;
    }
    // A file has no value here, so only its field's name is compared.
    let fields = bodies::form_fields(bytes, media_type).into_iter();
    let fields = fields.map(|(name, value)| (name.into(), value.unwrap_or_default().into()));
    Some(fields_as_object(fields, arena))
}

/// The headers and trailers of a message by their names in lower case, without the noisy ones.
///
/// Their order does not count. A redacted credential counts by its scheme or its cookies' names.
fn headers_as_object<'a>(message: Option<&Message<'_>>, arena: &'a Arena) -> Value<'a> {
    let Some(message) = message else {
        return Value::Object(&[]);
    };
    let mut fields: Vec<(Cow<'_, str>, Cow<'_, str>)> = Vec::new();
    for field in message.headers.iter().chain(message.trailers.iter()) {
        let Some(name) = field.name.as_deref().map(str::to_ascii_lowercase) else {
            continue;
        };
        if noise::is_noisy_header(&name) {
            continue;
        }
        let value = field.spelled();
        if name == "cookie" {
            // HTTP/2 may send each cookie in a field of its own, so HTTP/1's are split to match.
            for cookie in value.split(';') {
                fields.push(("cookie".into(), cookie.trim().to_owned().into()));
            }
        } else {
            fields.push((name.into(), value.trim().to_owned().into()));
        }
    }
    fields.sort();
    fields_as_object(fields.into_iter(), arena)
}

/// Names and values as an object. Repeats are joined, so `a=1&a=2` becomes `{"a": "1, 2"}`.
fn fields_as_object<'a, 't>(
    fields: impl Iterator<Item = (Cow<'t, str>, Cow<'t, str>)>,
    arena: &'a Arena,
) -> Value<'a> {
    let mut values_by_name = BTreeMap::<_, Vec<_>>::new();
    for (name, value) in fields {
        values_by_name.entry(name).or_default().push(value);
    }
    let mut members = Vec::with_capacity(values_by_name.len());
    for (name, values) in &values_by_name {
        let joined = Value::string(arena, &values.join(", "));
        members.push(Member::new(arena.alloc_str(name), joined));
    }
    Value::object(arena, members)
}
