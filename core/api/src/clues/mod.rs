//! What a call's bodies say about its path: which segments are identities, and which identities it hands out.

use alloc::collections::BTreeMap;
use alloc::rc::Rc;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Member, Value};
use afterwire_capture::exchange::{Exchange, Line};

use super::calls::{Calls, Texts};
use super::path::{segments, split_suffix};
use super::words::{self, Format};

/// How the names of members that hold an identity end, the most telling first.
const IDENTITY_ENDINGS: &[&str] = &[
    "id", "slug", "key", "login", "handle", "code", "sku", "number", "name", "path", "alias",
    "email",
];

/// Members that hold the first half of an owner and name pair.
const OWNERS: &[&str] = &[
    "owner",
    "namespace",
    "org",
    "organization",
    "group",
    "workspace",
];

/// The field for any of [`OWNERS`].
pub(super) const OWNER: &str = "owner";

/// Members that wrap an entity or a list, and say nothing of its kind.
const WRAPPERS: &[&str] = &[
    "data",
    "result",
    "item",
    "record",
    "attributes",
    "metadata",
    "value",
    "entry",
    "node",
    "content",
];

#[derive(Default)]
pub(super) struct Clues {
    /// For each segment that the answer holds as an identity, its index and the field that holds it.
    pub held: Box<[(usize, Rc<str>)]>,
    /// A fingerprint of the answer's top-level members, or of those of its first item. 0 if it has none.
    pub shape: u64,
    /// The GraphQL operation or the JSON-RPC method.
    pub operation: Option<Rc<str>>,
    pub is_preflight: bool,
    pub sends_json: bool,
}

/// For a kind of thing and an identity that some answer gave for one, the field that held it.
pub(super) type Issued = BTreeMap<(Rc<str>, Box<str>), Rc<str>>;

/// The kind of thing that a segment or a member's name speaks of.
pub(super) fn kind(word: &str) -> String {
    words::singular(&words::snake_case(split_suffix(word).0))
}

/// The segment as a body would spell it.
pub(super) fn decoded(stem: &str) -> Cow<'_, str> {
    percent_encoding::percent_decode_str(stem).decode_utf8_lossy()
}

pub(super) fn gather(
    calls: &mut Calls,
    exchange: &Exchange<'_>,
    line: &Line<'_>,
    sent: Option<Value<'_>>,
    answer: Option<Value<'_>>,
) -> Result<Clues> {
    let answer = answer
        .filter(|_| exchange.status.is_some_and(|status| status < 300))
        .unwrap_or_default();
    let stems: Vec<_> = segments(line.path)
        .take(super::templates::MAX_SEGMENTS)
        .map(|segment| decoded(split_suffix(segment).0))
        .collect();
    let collection = stems
        .iter()
        .rev()
        .find(|stem| words::names_a_kind(stem))
        .map(|word| kind(word))
        .unwrap_or_default();
    let mut search = Search {
        stems: &stems,
        held: BTreeMap::new(),
        issued: &mut calls.issued,
        texts: &mut calls.texts,
    };
    search.value(answer, &collection, Role::Own, 3)?;
    let location = exchange
        .response
        .iter()
        .filter(|_| exchange.status == Some(201))
        .flat_map(|response| response.headers.named("location"));
    for created in location.filter_map(|field| field.value) {
        search.issue(
            &collection,
            &decoded(
                created
                    .trim_end_matches('/')
                    .rsplit('/')
                    .next()
                    .unwrap_or_default(),
            ),
            "id",
        )?;
    }

    let held = search
        .held
        .into_iter()
        .map(|(index, (_, field))| Ok((index, calls.texts.keep(&field)?)))
        .collect::<Result<_>>()?;
    let asks_permission = || {
        exchange.request.iter().any(|request| {
            request
                .headers
                .named("access-control-request-method")
                .next()
                .is_some()
        })
    };
    Ok(Clues {
        held,
        shape: fingerprint(answer),
        operation: operation(line, sent)
            .map(|name| calls.texts.keep(&name))
            .transpose()?,
        is_preflight: exchange.method.as_deref() == Some("OPTIONS") && asks_permission(),
        sends_json: sent.is_some(),
    })
}

/// What an object in an answer is to the call.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// The thing that was asked for.
    Own,
    /// Its owner.
    Owner,
    /// An item of a list, or something that is referred to.
    Other,
}

struct Search<'s> {
    stems: &'s [Cow<'s, str>],
    /// With the rank of each field.
    held: BTreeMap<usize, (usize, String)>,
    issued: &'s mut Issued,
    texts: &'s mut Texts,
}

impl Search<'_> {
    /// Looks through a value that describes things of `kind`.
    fn value(&mut self, value: Value<'_>, kind: &str, role: Role, levels: usize) -> Result<()> {
        // A list of one is how many APIs answer for an item.
        let item_role = if role == Role::Own && value.items().len() == 1 {
            role
        } else {
            Role::Other
        };
        for &item in value.items() {
            match item {
                Value::Text(name) => self.issue(kind, &name.get(), "name")?,
                Value::Object(_) => self.value(item, kind, item_role, levels)?,
                _ => {}
            }
        }
        let has_identity = value
            .members()
            .iter()
            .any(|member| member.is("id") || member.is("name"));
        for &Member { name, value } in value.members() {
            match value {
                Value::Text(_) | Value::Number(_) => self.scalar(name.raw(), value, kind, role)?,
                Value::Array([Value::Object(_), ..]) | Value::Object(_) if levels > 0 => {
                    let named = self::kind(name.raw());
                    if OWNERS.contains(&&*named) && named != kind {
                        self.value(value, kind, Role::Owner, 0)?;
                    } else if !has_identity || WRAPPERS.contains(&&*named) {
                        self.value(value, kind, role, levels - 1)?;
                    }
                    if named != kind && !WRAPPERS.contains(&&*named) {
                        self.value(value, &named, Role::Other, 0)?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn scalar(&mut self, name: &str, value: Value<'_>, kind: &str, role: Role) -> Result<()> {
        let ends_with = |ending: &&str| {
            name.len() >= ending.len()
                && name.as_bytes()[name.len() - ending.len()..]
                    .eq_ignore_ascii_case(ending.as_bytes())
        };
        let is_owner = OWNERS.contains(&name);
        let Some(rank) = IDENTITY_ENDINGS
            .iter()
            .position(ends_with)
            .or(is_owner.then_some(0))
        else {
            return Ok(());
        };
        let text = match value {
            Value::Number(_) if role != Role::Own => return Ok(()),
            Value::Number(number) => number.literal.into(),
            _ => value.text().unwrap_or_default(),
        };
        let field = if is_owner || role == Role::Owner {
            OWNER.to_owned()
        } else {
            words::snake_case(name)
        };
        // `project_key` identifies a project, wherever it stands. `full_name` is an owner and a name.
        let foreign = field
            .rsplit_once('_')
            .map(|(kind, _)| kind)
            .filter(|&other| other != "full" && other != "display");
        let (owner, text) = text
            .split_once('/')
            .filter(|_| field == "full_name")
            .unwrap_or(("", &text));
        self.issue(kind, owner, OWNER)?;
        // A resource name spells out its whole path: `projects/alpha/topics/news`.
        let steps: Vec<_> = if field == "name" {
            text.split('/').collect()
        } else {
            Vec::new()
        };
        for [collection, identity] in steps
            .as_chunks()
            .0
            .iter()
            .filter(|[collection, _]| words::is_plural(collection))
        {
            self.issue(&self::kind(collection), identity, "id")?;
        }
        self.issue(foreign.unwrap_or(kind), text, &field)?;
        let is_candidate =
            |stem: &Cow<'_, str>| role != Role::Other && *stem == text && !text.is_empty();
        // Of equal segments, the thing's own identity is the last.
        if let Some(index) = self.stems.iter().rposition(is_candidate) {
            let ranked = (
                rank + usize::from(foreign.is_some()) * IDENTITY_ENDINGS.len(),
                field,
            );
            self.held
                .entry(index)
                .and_modify(|best| *best = ranked.clone().min(core::mem::take(best)))
                .or_insert(ranked);
        }
        Ok(())
    }

    fn issue(&mut self, kind: &str, identity: &str, field: &str) -> Result<()> {
        // What has a format is a parameter anyway, and would only fill the budget.
        if (1..=128).contains(&identity.len()) && Format::of(identity).is_none() {
            let (key, field) = (
                (self.texts.keep(kind)?, identity.into()),
                self.texts.keep(field)?,
            );
            if let alloc::collections::btree_map::Entry::Vacant(entry) = self.issued.entry(key) {
                entry.insert(field);
                self.texts.budget.charge(identity.len() + 64)?;
            }
        }
        Ok(())
    }
}

fn fingerprint(answer: Value<'_>) -> u64 {
    let (members, seed) = if let [first, ..] = answer.items() {
        (first.members(), 2)
    } else {
        (answer.members(), 1)
    };
    let of_name = |member: &Member<'_>| {
        member.name.raw().bytes().fold(seed, |hash: u64, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        })
    };
    // Where every answer has the same envelope, it is the content that tells them apart.
    let wrapped = members
        .iter()
        .filter(|member| member.is("data") || member.is("results") || member.is("items"));
    members
        .iter()
        .map(of_name)
        .chain(wrapped.map(|member| fingerprint(member.value).rotate_left(1)))
        .fold(0, u64::wrapping_add)
}

pub(super) fn operation(line: &Line<'_>, sent: Option<Value<'_>>) -> Option<String> {
    let in_query = |name: &str| {
        line.parameters()
            .find(|(own, _)| own == name)
            .map(|(_, value)| value)
    };
    let of = |request: Value<'_>| {
        let get = |name| {
            request
                .get(name)
                .text()
                .or_else(|| in_query(name).filter(|_| sent.is_none()))
        };
        let is_rpc = request.member("jsonrpc").is_some()
            || (request.member("params").is_some() && request.member("id").is_some());
        let name = if is_rpc {
            get("method")
        } else {
            get("operationName").filter(|name| !name.is_empty())
        };
        let is_identifier = |name: &Cow<'_, str>| {
            name.chars()
                .all(|c| c.is_ascii_alphanumeric() || "_-./".contains(c))
        };
        name.filter(is_identifier)
            .map(Cow::into_owned)
            .or_else(|| graphql_name(&get("query")?))
    };
    match sent {
        Some(Value::Array(batch)) => {
            let names = batch
                .iter()
                .map(|&request| of(request))
                .collect::<Option<alloc::collections::BTreeSet<_>>>()?;
            (!names.is_empty()).then(|| Vec::from_iter(names).join("+"))
        }
        _ if sent.is_none() && line.query.is_empty() => None,
        _ => of(sent.unwrap_or_default()),
    }
}

/// The name of a GraphQL document's operation or, if it has none, of its first field.
fn graphql_name(query: &str) -> Option<String> {
    let query = query
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'))
        .collect::<Vec<_>>()
        .join(" ");
    let mut depth = 0;
    let mut definitions = query.split_inclusive(|character| {
        depth += i32::from(character == '{') - i32::from(character == '}');
        character == '}' && depth == 0
    });
    let operation =
        definitions.find(|definition| !definition.trim_start().starts_with("fragment"))?;
    let (head, selection) = operation.trim().strip_suffix('}')?.split_once('{')?;
    let word = |text: &str| {
        text.trim_start()
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .next()
            .filter(|word| !word.is_empty())
            .map(str::to_owned)
    };
    let named = if head.is_empty() {
        head
    } else {
        ["query", "mutation", "subscription"]
            .iter()
            .find_map(|keyword| head.strip_prefix(keyword))?
    };
    word(named).or_else(|| word(selection))
}
