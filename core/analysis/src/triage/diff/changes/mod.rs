//! Compares two calls. Their snapshots go in, and their changes come out, with the differences that were
//! set aside apart from those.

mod bodies;
mod large_json;
mod messages;
mod text;

use alloc::collections::{BTreeMap, BTreeSet};

use afterwire_base::json;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Member, Value, pointer};
use afterwire_base::wording::counted;
use afterwire_capture::exchange::{Account, Side};
use afterwire_capture::rows::Call;

use super::noise::{self, Noise};
use super::shown::Presenter;
use super::snapshot::{MessageSnapshot, Snapshot};
use super::variation::{Variation, scalar_text};
use super::{Both, Change, DiffOptions, Reason, hash};

/// How many changes in one body or one direction of messages are listed, and how many if all are asked for.
/// Any more are only counted.
const LISTED_CHANGES: usize = 12;
const ALL_CHANGES: usize = 10_000;

/// The longest text that is made a tree, or searched for noise, in one piece.
const PIECE_BYTES: usize = 2 << 20;

/// How the names of the headers start that a browser adds only as it sends a call.
const ADDED_ON_SENDING: &[&str] = &[
    "accept",
    "connection",
    "content-length",
    "cookie",
    "origin",
    "priority",
    "sec-fetch",
];

/// The run, 0 or 1, in which a call fails or is redirected although it works in the other.
pub(super) fn failing_run(calls: Both<&Call<'_>>) -> Option<usize> {
    [[0, 1], [1, 0]].into_iter().find_map(|[run, other]| {
        let is_diverted = calls[run].is_redirect() && matches!(calls[other].status, Some(200..300));
        (!calls[other].failed && (calls[run].failed || is_diverted)).then_some(run)
    })
}

/// What differs between two calls.
#[derive(Default)]
pub(super) struct Changes {
    pub listed: Vec<Change>,
    /// How many more changes the bodies and messages have.
    pub unlisted: usize,
    /// How many differences were set aside, by reason.
    pub set_aside_counts: BTreeMap<Reason, u64>,
    /// Those differences, if all are asked for or only one of the calls failed.
    pub set_aside: Vec<(Change, Reason)>,
    /// Whether a body is cut or unknown, so that there may be changes that cannot be seen.
    pub is_partial: bool,
    /// A hash of each place at which only numbers changed.
    pub places_with_other_numbers: BTreeSet<u64>,
}

/// What decides whether a difference counts, and how it is shown.
#[derive(Clone, Copy)]
pub(super) struct Rules<'r> {
    pub options: DiffOptions<'r>,
    pub variation: &'r Variation,
    pub presenter: &'r Presenter,
    /// Whether each run was recorded with the bodies of its responses.
    pub keep_bodies: Both<bool>,
}

pub(super) fn between(calls: Both<&Snapshot<'_>>, rules: Rules<'_>) -> Changes {
    let mut differ = Differ {
        rules,
        resource: &calls[0].resource,
        times: calls.map(|snapshot| snapshot.time),
        are_unsent: calls.map(Snapshot::is_unsent),
        lists_set_aside: rules.options.shows_all
            || failing_run(calls.map(|snapshot| &snapshot.call)).is_some(),
        is_length_explained: false,
        changes: Changes::default(),
        counts: BTreeMap::new(),
    };
    differ.compare_trees(Part::Status, "", calls.map(|call| call.status));
    differ.compare_trees(Part::Error, "", calls.map(|call| call.error));
    differ.compare_trees(Part::Url, "", calls.map(|call| Some(call.url)));
    differ.compare_trees(Part::Query, "", calls.map(|call| Some(call.query)));
    differ.compare_messages(Side::Request, calls.map(|call| &call.request));
    // If only one call was answered, the change of status says so. Each header would only repeat it.
    let [first_status, second_status] = calls.map(|call| call.status.is_some());
    if first_status == second_status {
        differ.compare_messages(Side::Response, calls.map(|call| &call.response));
    }
    differ.changes.is_partial |= calls.iter().any(|call| call.lacks_messages);
    differ.changes
}

/// The part of a call that a change is in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Part {
    Status,
    Error,
    Url,
    Query,
    RequestHeader,
    RequestCredential,
    RequestBody,
    SentMessage,
    ResponseHeader,
    ResponseCredential,
    ResponseBody,
    ReceivedMessage,
}

impl Part {
    /// The text of [`Change::part`].
    fn name(self) -> &'static str {
        match self {
            Self::Status => "status",
            Self::Error => "error",
            Self::Url => "url",
            Self::Query => "query",
            Self::RequestHeader => "request header",
            Self::RequestCredential => "request credential",
            Self::RequestBody => "request body",
            Self::SentMessage => "sent message",
            Self::ResponseHeader => "response header",
            Self::ResponseCredential => "response credential",
            Self::ResponseBody => "response body",
            Self::ReceivedMessage => "received message",
        }
    }

    fn is_content(self) -> bool {
        matches!(
            self,
            Self::RequestBody | Self::ResponseBody | Self::SentMessage | Self::ReceivedMessage
        )
    }

    /// The side of the headers, if it is those.
    fn header_side(self) -> Option<Side> {
        match self {
            Self::RequestHeader => Some(Side::Request),
            Self::ResponseHeader => Some(Side::Response),
            _ => None,
        }
    }
}

/// Walks the parts of two calls, and collects their changes.
struct Differ<'d> {
    rules: Rules<'d>,
    resource: &'d str,
    /// When each call began, in seconds since 1970.
    times: Both<Option<f64>>,
    are_unsent: Both<bool>,
    lists_set_aside: bool,
    /// Whether the bodies of the messages at hand differ, and with them their lengths and digests.
    is_length_explained: bool,
    changes: Changes,
    /// How many changes each part has had so far, and how many differences set aside, listed or not.
    counts: BTreeMap<(Part, bool), usize>,
}

impl Differ<'_> {
    fn compare_messages(&mut self, side: Side, messages: Both<&MessageSnapshot<'_>>) {
        let [header, credential, body, conversation] = match side {
            Side::Request => [
                Part::RequestHeader,
                Part::RequestCredential,
                Part::RequestBody,
                Part::SentMessage,
            ],
            Side::Response => [
                Part::ResponseHeader,
                Part::ResponseCredential,
                Part::ResponseBody,
                Part::ReceivedMessage,
            ],
        };
        let bodies = match messages.map(|message| message.body.as_ref()) {
            [Some(first), Some(second)] => Some([first, second]),
            _ => None,
        };
        self.is_length_explained = bodies.is_some_and(|[first, second]| {
            let are_known = [first, second]
                .iter()
                .all(|body| !matches!(body.account, Account::Unknown(_)));
            are_known && first.bytes != second.bytes
        });
        self.compare_trees(header, "", messages.map(|message| Some(message.headers)));
        self.compare_trees(
            credential,
            "",
            messages.map(|message| Some(message.credentials)),
        );
        if let Some(bodies) = bodies {
            self.compare_bodies(body, bodies);
        }
        self.compare_conversations(
            conversation,
            messages.map(|message| &message.conversation[..]),
        );
    }

    fn is_ignored(&self, name: &str) -> bool {
        let mut ignored_names = self.rules.options.ignored_names.iter();
        ignored_names.any(|ignored| ignored.eq_ignore_ascii_case(name))
    }

    /// `prefix` goes before the pointer of each place.
    fn compare_trees(&mut self, part: Part, prefix: &str, roots: Both<Option<Value<'_>>>) {
        self.compare_values(part, roots, "", &pointer::Place::Root(prefix));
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
                self.compare_lengths(part, path, [first.len(), second.len()]);
                // What both end with is left out, so that one item more does not shift all that follow.
                let ends = first.iter().rev().zip(second.iter().rev());
                let is_alike = |&(&one, &other): &(&Value<'_>, &Value<'_>)| {
                    first.len() != second.len() && json::to_string(one) == json::to_string(other)
                };
                let common_end = ends.take_while(is_alike).count();
                let [first, second] =
                    [first, second].map(|items| &items[..items.len() - common_end]);
                // Of the items that only one run has, the first is shown.
                for index in 0..=first.len().min(second.len()) {
                    let items = [first, second].map(|items| items.get(index).copied());
                    self.compare_values(part, items, name, &pointer::Place::Item(path, index));
                }
            }
            [Some(first), Some(second)] if are_equal_scalars(first, second) => {}
            _ => {
                // A header is shown as `accept`, not as `/accept`.
                let at = if part.is_content() {
                    path.pointer()
                } else {
                    name.to_owned()
                };
                let reason = self.reason_for_values(part, &at, name, values);
                let presenter = self.rules.presenter;
                // The name of a fact, such as `cookie session Path`, is not that of a secret.
                let is_fact = matches!(part, Part::RequestCredential | Part::ResponseCredential);
                self.add(part, &at, reason, &|| {
                    presenter.values(if is_fact { "" } else { &at }, values)
                });
            }
        }
    }

    fn compare_lengths(&mut self, part: Part, array: &pointer::Place<'_>, lengths: Both<usize>) {
        if lengths[0] != lengths[1] {
            self.add(part, &array.pointer(), None, &|| {
                lengths.map(|length| Some(counted(length as u64, "item")))
            });
        }
    }

    /// Why two unequal values do not count as a change. A change of type always does.
    fn reason_for_values(
        &mut self,
        part: Part,
        at: &str,
        name: &str,
        values: Both<Option<Value<'_>>>,
    ) -> Option<Reason> {
        let is_about_body = matches!(
            name,
            "content-length" | "content-md5" | "content-digest" | "etag"
        );
        if part.header_side().is_some() && is_about_body && self.is_length_explained {
            return Some(Reason::FollowsFromBody);
        }
        let is_added_on_sending = ADDED_ON_SENDING.iter().any(|start| name.starts_with(start));
        let is_missing_unsent = [0, 1]
            .into_iter()
            .any(|run| self.are_unsent[run] && values[run].is_none());
        if part == Part::RequestHeader && is_added_on_sending && is_missing_unsent {
            return Some(Reason::NeverSent);
        }
        let [first, second] = match values {
            _ if matches!(part, Part::Status | Part::Error) => return None,
            [
                Some(first @ Value::Number(_)),
                Some(second @ Value::Number(_)),
            ] => [first, second],
            [Some(Value::Text(first)), Some(Value::Text(second))]
                if first.len().max(second.len()) <= PIECE_BYTES =>
            {
                [Value::Text(first), Value::Text(second)]
            }
            _ => return None,
        };
        self.reason_to_set_aside(
            part,
            at,
            name,
            [&scalar_text(first)?, &scalar_text(second)?],
        )
    }

    /// Why two unequal texts do not count as a change.
    fn reason_to_set_aside(
        &mut self,
        part: Part,
        at: &str,
        name: &str,
        texts: Both<&str>,
    ) -> Option<Reason> {
        if texts.iter().any(|text| text.len() > PIECE_BYTES) {
            return None;
        }
        let variation = self.rules.variation;
        let without_hosts = variation.without_hosts(texts);
        let texts = without_hosts
            .as_ref()
            .map_or(texts, |[first, second]| [first, second]);
        if texts[0] == texts[1] {
            return Some(Reason::PairedHost);
        }
        if variation.are_issued_under(name, texts) {
            return Some(Reason::IssuedId);
        }
        let noise = Noise {
            times: self.times,
            are_issued: &|ids| variation.are_issued(ids),
        };
        if let Some(reason) = noise.between(texts) {
            // An id that both runs send in other calls is a setting, such as a tenant's.
            let is_setting = |side| variation.has_value_in_both_runs(side, name, texts);
            let is_change =
                reason == Reason::RandomId && part.header_side().is_some_and(is_setting);
            return (!is_change).then_some(reason);
        }

        // A word that changes says something, as `done` and `failed` do, however often it changes.
        if !noise::differ_only_in_numbers(texts) {
            return None;
        }
        let place = place_key(part, at);
        self.changes.places_with_other_numbers.insert(place);
        let is_varying_header = part
            .header_side()
            .is_some_and(|side| variation.has_varying_header(side, name));
        (is_varying_header || variation.has_varying_place(self.resource, place))
            .then_some(Reason::Varies)
    }

    /// Notes a change or, with a `reason`, a difference that is set aside. `show` words the two values, and
    /// is called only if they are listed.
    fn add(
        &mut self,
        part: Part,
        at: &str,
        reason: Option<Reason>,
        show: &dyn Fn() -> Both<Option<String>>,
    ) {
        let most = if self.rules.options.shows_all {
            ALL_CHANGES
        } else {
            LISTED_CHANGES
        };
        let count = self.counts.entry((part, reason.is_some())).or_default();
        *count += 1;
        let has_room = *count <= most || !part.is_content();
        let change = || {
            let [a, b] = show();
            let part = part.name().to_owned();
            let at = self.rules.presenter.place(at);
            Change { part, at, a, b }
        };
        match reason {
            Some(reason) => {
                *self.changes.set_aside_counts.entry(reason).or_default() += 1;
                if has_room && self.lists_set_aside {
                    self.changes.set_aside.push((change(), reason));
                }
            }
            None if has_room => self.changes.listed.push(change()),
            None => self.changes.unlisted += 1,
        }
    }
}

/// A hash of a place, which all items of an array share.
fn place_key(part: Part, at: &str) -> u64 {
    let is_index = |segment: &&str| segment.bytes().all(|byte| byte.is_ascii_digit());
    let names = at.split('/').filter(|segment| !is_index(segment));
    hash(&(part, Vec::from_iter(names)))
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
        (Value::Text(first), Value::Text(second)) => {
            first.raw() == second.raw() || first.get() == second.get()
        }
        _ => false,
    }
}
