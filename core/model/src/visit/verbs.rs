//! What an operation's method and name suggest. What it is seen to do overrules this.
//!
//! Takes a target, and gives its [`Verb`] and its nouns: `Read` and `task` for `getAllTasks`.

use afterwire_api::conventions::{Address, Call, Nature};
use afterwire_api::words::{is_plural, is_version, singular};

use super::{Route, Segment, Target};
use crate::names::{self, Words};
use crate::prelude::*;

const READING: Words = Words(&[
    "get",
    "list",
    "search",
    "find",
    "query",
    "count",
    "stats",
    "fetch",
    "read",
    "describe",
    "lookup",
    "tell",
    "show",
    "retrieve",
    "scan",
    "scroll",
    "range",
    "filter",
    "fuzzy",
    "autocomplete",
    "suggest",
    "exists",
    "check",
    "view",
    "info",
    "validate",
    "preview",
    "aggregate",
    "recommend",
    "explain",
    "ping",
    "all",
    "by",
]);
const CREATING: Words = Words(&[
    "create",
    "add",
    "new",
    "insert",
    "register",
    "make",
    "clone",
    "duplicate",
    "generate",
    "upload",
    "import",
    "post",
    "submit",
    "send",
]);
const UPDATING: Words = Words(&[
    "update", "edit", "modify", "patch", "change", "rename", "move", "toggle", "mark",
]);
const PUTTING: Words = Words(&["put", "set", "save", "upsert", "store", "write", "replace"]);
const DELETING: Words = Words(&[
    "delete",
    "remove",
    "destroy",
    "del",
    "purge",
    "drop",
    "erase",
    "revoke",
    "deregister",
    "unregister",
    "forget",
    "trash",
]);
/// Those that are never a noun, as `trash` is.
const PLAINLY_DELETING: Words = Words(&["delete", "remove", "destroy"]);
/// These make a name that of something to do with deleting, as in `delete_request`.
const ABOUT_DELETING: Words = Words(&[
    "status",
    "request",
    "task",
    "job",
    "confirm",
    "confirmation",
    "impact",
    "policy",
    "log",
]);
const SESSION: Words = Words(&[
    "login",
    "logout",
    "signin",
    "signout",
    "authenticate",
    "oauth",
    "oauth2",
    "refresh",
]);
/// Words that are in the names of operations, and say nothing of what they are about.
const FILLER: Words = Words(&[
    "api",
    "one",
    "many",
    "mutation",
    "query",
    "rest",
    "v",
    "by",
    "id",
    "connection",
    "bulk",
    "batch",
    "my",
    "with",
]);
/// Methods beside `GET` and `HEAD` that only read.
const READING_METHODS: Words = Words(&["LIST", "SEARCH", "QUERY", "PROPFIND", "REPORT"]);
/// A `POST` or a `DELETE` of a path that ends in one of these signs in or out.
const SESSION_RESOURCES: Words = Words(&["auth", "session", "token"]);
/// Anywhere in a path, one of these suggests a read.
const SEARCHING: Words = Words(&["search", "query"]);
/// Listed among the verbs, but often something else: in `postUpdate` the first word is the thing.
const WEAK_VERBS: Words = Words(&["post", "all", "by"]);
/// What people post. In `postMessage` the first word is the verb, and in `postPublish` it is the thing.
const POSTED: Words = Words(&[
    "message", "comment", "reply", "answer", "review", "note", "entry", "event", "status", "item",
]);
/// Nouns that give way to the next: `/plants/_all_docs` and `/plants/name/{name}` are about plants.
const WEAK_NOUNS: Words = Words(&["doc", "row", "data", "name", "id", "slug"]);
/// What frameworks append to the names of GraphQL types.
const TYPE_SUFFIXES: Words = Words(&["node", "type", "object", "entity", "model"]);

/// The verb that the words of each list stand for.
const VERBS: [(Words, Verb); 5] = [
    (CREATING, Verb::Create),
    (UPDATING, Verb::Update),
    (PUTTING, Verb::Put),
    (DELETING, Verb::Delete),
    (READING, Verb::Read),
];

/// What an operation seems to do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    Read,
    Create,
    Update,
    /// It creates or updates.
    Put,
    Delete,
    /// A login or its like, which changes no data.
    Session,
    /// Any other, such as `archive`.
    Unknown,
}

pub(super) fn verb(target: &Target, nature: Nature, status: u16) -> Verb {
    if nature == Nature::Read {
        return if deletes_by_get(target) {
            Verb::Delete
        } else {
            Verb::Read
        };
    }
    match target {
        Target::Route(route) => route_verb(route, status),
        Target::Procedure { name, .. } => procedure_verb(name, nature),
    }
}

/// Whether a `GET` says plainly that it deletes, as `/notes/7/delete` and `/notes?action=remove` do.
fn deletes_by_get(target: &Target) -> bool {
    let Target::Route(route) = target else {
        return false;
    };
    let switch_value = route.switch.rsplit_once('=').map(|(_, value)| value);
    let last = route.literals().next_back().map(|literal| &**literal);
    let words = names::words(switch_value.or(last).unwrap_or_default());
    // `delete_note` does. `delete_preview` and `delete_reasons` do not.
    words
        .first()
        .is_some_and(|first| PLAINLY_DELETING.has(first))
        && words
            .iter()
            .all(|word| !READING.has(word) && !ABOUT_DELETING.has(word) && !is_plural(word))
}

/// The words by which a call that no recording has is addressed, unless it seems only to read.
pub fn names_if_write(call: &Call) -> Option<Vec<String>> {
    let (target, names) = match &call.address {
        Address::Route { method, .. } if &**method == "OPTIONS" => return None,
        Address::Route {
            method, segments, ..
        } => {
            let route = Route {
                method: method.clone(),
                segments: segments.iter().cloned().map(Segment::Literal).collect(),
                switch: Name::default(),
            };
            let names = segments.iter().map(|segment| segment.to_string()).collect();
            (Target::Route(route), names)
        }
        Address::Procedure { name, .. } => {
            (Target::from_procedure_call(call)?, vec![name.to_string()])
        }
    };
    let no_status = 0;
    let is_write = !matches!(
        verb(&target, call.nature, no_status),
        Verb::Read | Verb::Session
    );
    is_write.then_some(names)
}

fn procedure_verb(name: &str, nature: Nature) -> Verb {
    // The name of a table may follow, as in `PutItem Books`.
    let name = name.split(' ').next().unwrap_or(name);
    let last_part = name.rsplit(['.', '/']).next().unwrap_or(name);
    let named = named_verb(last_part).or_else(|| named_verb(name.trim_start_matches("Mutation.")));
    match named {
        Some(Verb::Read) if nature == Nature::Write => Verb::Unknown,
        verb => verb.unwrap_or(Verb::Unknown),
    }
}

fn route_verb(route: &Route, status: u16) -> Verb {
    if READING_METHODS.has(&route.method) {
        return Verb::Read;
    }
    let last = route.literals().next_back().map_or("", |literal| literal);
    let ends_in_value = route.last_slot().is_some();
    let is_sign_in = SESSION_RESOURCES.spell(last) && !ends_in_value;
    let is_collection = is_plural(last) && !ends_in_value;
    let is_search = route.literals().any(|literal| SEARCHING.spell(literal));
    let has_created = status == 201;
    // The `delete` of `?action=delete` comes before the path. `lists` is a thing, though `list` is a verb.
    let switch_value = route.switch.rsplit('=').next().unwrap_or_default();
    let named = named_verb(switch_value)
        .or(named_verb(last))
        .filter(|&verb| verb != Verb::Read || !has_created);
    match (&*route.method, named) {
        ("POST" | "DELETE", _) if is_sign_in || named == Some(Verb::Session) => Verb::Session,
        ("DELETE", _) | (_, Some(Verb::Delete)) => Verb::Delete,
        ("PATCH", _) => Verb::Update,
        ("PUT", Some(verb @ (Verb::Create | Verb::Update))) => verb,
        ("PUT", _) => Verb::Put,
        (_, Some(verb)) => verb,
        (_, None) if has_created || is_collection => Verb::Create,
        (_, None) if is_search => Verb::Read,
        (_, None) => Verb::Unknown,
    }
}

/// The first word that is a verb decides: `getOrCreate` is rare, and `addToList` is not.
fn named_verb(name: &str) -> Option<Verb> {
    if SESSION.spell(name) || SESSION.are_in(name) {
        return Some(Verb::Session);
    }
    let words = names::words(name);
    let mut clear_words = words.iter().filter(|word| !WEAK_VERBS.has(word));
    if let Some(verb) = clear_words.find_map(|word| word_verb(word)) {
        return Some(verb);
    }
    if posted_thing(&words).is_some() {
        return Some(Verb::Create);
    }
    // Only weak verbs are left. `allBooks` and `byAuthor` read, but `booksByAuthor` and `post` may do anything.
    let verb = words.iter().find_map(|word| word_verb(word))?;
    let is_read = match words.iter().position(|word| word == "by") {
        Some(position) => position == 0,
        None => verb == Verb::Read,
    };
    is_read.then_some(Verb::Read)
}

fn word_verb(word: &str) -> Option<Verb> {
    // Some paths run their words together, as in `deleterange`.
    if word
        .strip_prefix("delete")
        .is_some_and(|rest| READING.has(rest) || rest == "many")
    {
        return Some(Verb::Delete);
    }
    let (_, verb) = VERBS.iter().find(|(words, _)| words.has(word))?;
    Some(*verb)
}

/// What a database calls the entities of any table.
const ROWS: Words = Words(&["record", "document"]);

/// The things that an operation's name speaks of, the likeliest first: `run` for `/runs/search`, `task` for `getAllTasks`.
pub(super) fn nouns(target: &Target) -> Vec<String> {
    let parts: Vec<&str> = match target {
        Target::Route(route) => route
            .literals()
            .rev()
            .map(|literal| &**literal)
            .filter(|literal| !is_version(literal))
            .collect(),
        Target::Procedure { name, .. } => name.rsplit(['.', '/', ' ']).collect(),
    };
    let mut nouns = distinct(parts.into_iter().filter_map(noun_in));
    if nouns.len() > 1 && WEAK_NOUNS.has(&nouns[0]) {
        nouns.remove(0);
    }
    if matches!(target, Target::Route(route) if names_a_table(route)) {
        nouns.retain(|noun| !ROWS.has(noun));
    }
    nouns
}

/// Whether a route has the name of a table before a word for its rows, as `/collections/books/records` does.
fn names_a_table(route: &Route) -> bool {
    route.segments.windows(2).any(|pair| match pair {
        [Segment::Literal(table), Segment::Literal(rows)] => {
            is_plural(table) && ROWS.has(&singular(rows))
        }
        _ => false,
    })
}

/// The `message` of `postMessage` or `chat.postMessage`.
fn posted_thing(words: &[String]) -> Option<&str> {
    match words {
        [.., verb, thing] if verb == "post" && POSTED.has(thing) => Some(thing),
        _ => None,
    }
}

/// The words of a name before any `by`, without verbs, filler and numbers: `timeentry` for `getTimeEntriesByUser`.
pub(super) fn noun_in(name: &str) -> Option<String> {
    let mut noun = String::new();
    let words = names::words(name);
    if let Some(thing) = posted_thing(&words) {
        return Some(thing.to_owned());
    }
    for word in words.iter().take_while(|word| *word != "by") {
        let is_verb = word_verb(word).is_some() && word != "post";
        if !is_verb && !FILLER.has(word) && word.parse::<u64>().is_err() {
            noun.push_str(&singular(word));
        }
    }
    (!noun.is_empty()).then_some(noun)
}

/// The thing that a GraphQL type is of: `ticket` for `TicketNode`.
pub fn type_noun(type_name: &str) -> String {
    let mut stems = names::stems(type_name);
    if stems.len() > 1 {
        stems.pop_if(|last| TYPE_SUFFIXES.has(last));
    }
    stems.concat()
}
