//! What names suggest. A name only ever proposes a rule: the recordings must bear it out.

use afterwire_api::words::{singular, snake_case};

use crate::prelude::*;

/// A list of words in lower case.
#[derive(Clone, Copy)]
pub struct Words(pub &'static [&'static str]);

impl Words {
    pub fn has(self, word: &str) -> bool {
        self.0.contains(&word)
    }

    /// Whether one of them is a word of `name`, as `total` is of `X-Total-Count`.
    pub fn are_in(self, name: &str) -> bool {
        words(name).iter().any(|word| self.has(word))
    }

    /// Whether one of them is all of `name`, as `pagesize` is of `page_size`.
    pub fn spell(self, name: &str) -> bool {
        self.has(&squash(name))
    }
}

/// The last word of a name that holds an identity.
pub const IDENTITY: Words = Words(&["id", "ids", "uid", "uuid", "guid", "gid", "pk"]);
/// Members that people choose, and that tell things apart.
pub const LABEL: Words = Words(&[
    "key",
    "slug",
    "name",
    "path",
    "login",
    "username",
    "identifier",
    "code",
    "handle",
    "alias",
    "email",
    "arn",
]);
/// Members that hold the real content of an answer, and say nothing of what it is.
pub const WRAPPER: Words = Words(&[
    "data",
    "item",
    "items",
    "result",
    "results",
    "edge",
    "edges",
    "node",
    "nodes",
    "value",
    "values",
    "row",
    "rows",
    "doc",
    "docs",
    "hit",
    "hits",
    "list",
    "json",
    "payload",
    "response",
    "content",
    "body",
    "entry",
    "entries",
    "element",
    "elements",
    "object",
    "objects",
    "embedded",
    "chunk",
    "d",
    "input",
    "attributes",
    "arguments",
    "params",
    "returning",
]);
/// Words in the name of the time at which an entity was made.
pub const CREATED: Words = Words(&[
    "created",
    "creation",
    "create",
    "inserted",
    "added",
    "joined",
    "ctime",
    "registered",
]);
/// Words in the name of the time at which an entity was last changed.
pub const MODIFIED: Words = Words(&[
    "updated",
    "update",
    "modified",
    "modification",
    "changed",
    "edited",
    "mtime",
]);
/// Steps that say how a value is given, and not what it is.
const NOTATION: Words = Words(&[
    "data", "id", "ids", "connect", "set", "0", "s", "n", "bool", "objectid",
]);
/// Steps that hold all the arguments of a call, or a whole part of them.
const CALL_PARTS: Words = Words(&["body", "query", "input"]);
/// Two names that share a shorter word, such as `id` or `at`, are not alike for that.
const SHORTEST_SHARED_WORD: usize = 3;

/// The words of a name in lower case: `lastUpdate_time` has `last`, `update` and `time`.
pub fn words(name: &str) -> Vec<String> {
    let snake = snake_case(name);
    snake
        .split('_')
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

/// The same, each in the singular.
pub fn stems(name: &str) -> Vec<String> {
    words(name).iter().map(|word| singular(word)).collect()
}

/// A name with only its letters and digits, in lower case.
pub fn squash(name: &str) -> String {
    name.chars()
        .filter(char::is_ascii_alphanumeric)
        .map(|letter| letter.to_ascii_lowercase())
        .collect()
}

/// The thing that a name speaks of: `time_entries`, `timeEntryId` and `TimeEntry` all give `timeentry`.
pub fn noun(name: &str) -> String {
    let mut stems = stems(name);
    if stems.len() > 1 {
        stems.pop_if(|last| IDENTITY.has(last));
    }
    stems.concat()
}

/// Whether a name is `id`, `run_uuid`, `authorIds` or the like.
pub fn is_identity(name: &str) -> bool {
    words(name).last().is_some_and(|last| IDENTITY.has(last))
}

/// Whether a name is that of an identity or of a label, such as `TableName`.
pub fn is_address(name: &str) -> bool {
    words(name)
        .last()
        .is_some_and(|last| IDENTITY.has(last) || LABEL.has(last))
}

/// How alike two names are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    None,
    /// `new_name` and `name`.
    SharedWord,
    /// `tracker_id` and `tracker`.
    SameNoun,
    /// `dueDate` and `due_date`.
    Same,
}

pub fn likeness(left: &str, right: &str) -> Likeness {
    if squash(left) == squash(right) {
        return Likeness::Same;
    }
    if noun(left) == noun(right) {
        return Likeness::SameNoun;
    }
    let right_stems = stems(right);
    let is_shared =
        |stem: &String| stem.len() >= SHORTEST_SHARED_WORD && right_stems.contains(stem);
    if stems(left).iter().any(is_shared) {
        Likeness::SharedWord
    } else {
        Likeness::None
    }
}

/// The step that says what a path holds: `author` for `/relationships/author/data/id` and for `/author/connect/0`.
pub fn telling_step(path: &Path) -> &str {
    let mut steps = path.0.iter().rev();
    let step = steps.find(|step| &***step != EACH && !NOTATION.spell(step));
    match step {
        Some(step) if !CALL_PARTS.has(step) => step,
        _ => path.last_name(),
    }
}
