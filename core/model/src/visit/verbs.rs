//! What an operation's method and name suggest. What it is seen to do comes before this.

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
    if nature == Nature::Read
        || matches!(target, Target::Route(route) if Words(&["LIST", "SEARCH", "QUERY", "PROPFIND", "REPORT"]).has(&route.method))
    {
        return Verb::Read;
    }
    let named = match target {
        Target::Route(route) => return route_verb(route, status),
        Target::Procedure { name, .. } => {
            let name = name.split(' ').next().unwrap_or(name);
            let last_part = name.rsplit(['.', '/']).next().unwrap_or(name);
            named_verb(last_part).or_else(|| named_verb(name.trim_start_matches("Mutation.")))
        }
    };
    match named {
        Some(Verb::Read) if nature == Nature::Write => Verb::Unknown,
        verb => verb.unwrap_or(Verb::Unknown),
    }
}

/// The words by which a call that no recording has is addressed, unless it seems only to read.
pub fn names_if_write(call: &Call) -> Option<Vec<String>> {
    let (target, names) = match &call.address {
        Address::Route {
            method, segments, ..
        } => {
            let route = Route {
                method: method.clone(),
                segments: segments.iter().cloned().map(Segment::Literal).collect(),
                switch: Name::default(),
            };
            (
                Target::Route(route),
                segments.iter().map(|segment| segment.to_string()).collect(),
            )
        }
        Address::Procedure { name, .. } => (Target::of_call(call)?, vec![name.to_string()]),
    };
    let is_preflight = matches!(&target, Target::Route(route) if &*route.method == "OPTIONS");
    (!is_preflight && ![Verb::Read, Verb::Session].contains(&verb(&target, call.nature, 0)))
        .then_some(names)
}

fn route_verb(route: &Route, status: u16) -> Verb {
    let last = route.literals().next_back().map_or("", |literal| literal);
    let ends_in_value = route.last_slot().is_some();
    let is_sign_in = Words(&["auth", "session", "token"]).spell(last) && !ends_in_value;
    // `lists` and `posts` are things, though `list` and `post` are verbs.
    let named = named_verb(route.switch.rsplit('=').next().unwrap_or_default())
        .or(named_verb(last))
        .filter(|&verb| verb != Verb::Read || status != 201);
    match (&*route.method, named) {
        ("POST" | "DELETE", _) if is_sign_in || named == Some(Verb::Session) => Verb::Session,
        ("DELETE", _) | (_, Some(Verb::Delete)) => Verb::Delete,
        ("PATCH", _) => Verb::Update,
        ("PUT", Some(verb @ (Verb::Create | Verb::Update))) => verb,
        ("PUT", _) => Verb::Put,
        (_, Some(verb)) => verb,
        _ if status == 201 || (is_plural(last) && !ends_in_value) => Verb::Create,
        _ if route
            .literals()
            .any(|literal| Words(&["search", "query"]).spell(literal)) =>
        {
            Verb::Read
        }
        _ => Verb::Unknown,
    }
}

/// The first word that is a verb decides: `getOrCreate` is rare, and `addToList` is not.
fn named_verb(name: &str) -> Option<Verb> {
    if SESSION.spell(name) || SESSION.are_in(name) {
        return Some(Verb::Session);
    }
    let classes = [
        (CREATING, Verb::Create),
        (UPDATING, Verb::Update),
        (PUTTING, Verb::Put),
        (DELETING, Verb::Delete),
        (READING, Verb::Read),
    ];
    let words = names::words(name);
    let class = |word: &String| {
        classes
            .iter()
            .find(|(known, _)| known.has(word))
            .map(|&(_, verb)| verb)
    };
    // In `postUpdate` the first word is the thing.
    let mut telling = words
        .iter()
        .filter(|word| !matches!(word.as_str(), "post" | "all" | "by"));
    telling.find_map(class).or_else(|| {
        words.iter().find_map(class).filter(|&verb| {
            verb == Verb::Read && !words.contains(&"by".to_owned()) || words[0] == "by"
        })
    })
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
    // `/plants/_all_docs` and `/plants/name/{name}` are about plants.
    if nouns.len() > 1 && Words(&["doc", "row", "data", "name", "id", "slug"]).has(&nouns[0]) {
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

fn noun_in(name: &str) -> Option<String> {
    let words = names::words(name);
    let is_verb = |word: &str| {
        [READING, CREATING, UPDATING, PUTTING, DELETING]
            .iter()
            .any(|verbs| verbs.has(word))
            && word != "post"
    };
    let before_by = words.iter().take_while(|word| *word != "by");
    let kept = before_by
        .filter(|word| !is_verb(word) && !FILLER.has(word) && word.parse::<u64>().is_err());
    Some(kept.map(|word| singular(word)).collect::<String>()).filter(|noun| !noun.is_empty())
}

/// The thing that a GraphQL type is of: `ticket` for `TicketNode`.
pub fn type_noun(type_name: &str) -> String {
    let mut stems = names::stems(type_name);
    if stems.len() > 1 {
        stems.pop_if(|last| Words(&["node", "type", "object", "entity", "model"]).has(last));
    }
    stems.concat()
}
