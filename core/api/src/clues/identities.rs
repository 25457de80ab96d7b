//! Searches a JSON response for identities: members such as `id`, `slug` or `project_key`.
//!
//! Each one is noted as *issued* for its kind of thing, for any path to use. One that belongs to
//! the thing that was asked for, and is also a segment of this call's path, is noted as *held*.

use alloc::collections::BTreeMap;
use alloc::rc::Rc;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Member, Value};

use super::issued::IssuedIdentities;
use crate::interner::Interner;
use crate::path::percent_decoded;
use crate::words;

/// How the names of members that hold an identity end, the most telling first.
const IDENTITY_ENDINGS: &[&str] = &[
    "id", "slug", "key", "login", "handle", "code", "sku", "number", "name", "path", "alias",
    "email",
];

/// Members that hold the first half of an owner and name pair, as in `/repos/{owner}/{name}`.
const OWNER_MEMBERS: &[&str] = &[
    "owner",
    "namespace",
    "org",
    "organization",
    "group",
    "workspace",
];

/// The one field name under which all [`OWNER_MEMBERS`] are noted.
pub(crate) const OWNER: &str = "owner";

/// Members that wrap an entity or a list, and say nothing of its kind.
const WRAPPER_MEMBERS: &[&str] = &[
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

/// How many levels of nested objects are searched below the response's own.
const NESTED_LEVELS: usize = 3;

/// A segment of a call's path that its own response holds as an identity.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct HeldSegment {
    /// The segment's index in the path.
    pub index: usize,
    /// The member that holds it, in snake_case.
    pub field: Rc<str>,
}

/// What an object in a response is to the call.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// The thing that was asked for.
    Subject,
    /// That thing's owner.
    Owner,
    /// An item of a list, or something that is only referred to.
    Other,
}

/// A field whose value is a segment of the path. Of several for one segment, the least is the best.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    rank: usize,
    field: String,
}

/// The search through one call's response.
pub(super) struct IdentitySearch<'s> {
    /// The segments of the call's path, decoded and without their suffixes.
    stems: &'s [Cow<'s, str>],
    /// The best field so far for each segment, by the segment's index.
    candidates: BTreeMap<usize, Candidate>,
    issued: &'s mut IssuedIdentities,
    interner: &'s mut Interner,
}

impl<'s> IdentitySearch<'s> {
    pub fn new(
        stems: &'s [Cow<'s, str>],
        issued: &'s mut IssuedIdentities,
        interner: &'s mut Interner,
    ) -> Self {
        Self {
            stems,
            candidates: BTreeMap::new(),
            issued,
            interner,
        }
    }

    /// Searches the body of a response that describes things of `kind`.
    pub fn read_response(&mut self, body: Value<'_>, kind: &str) -> Result<()> {
        self.read_container(body, kind, Role::Subject, NESTED_LEVELS)
    }

    /// Takes the last segment of a `Location` header for the id of a new thing of `kind`.
    pub fn read_location(&mut self, location: &str, kind: &str) -> Result<()> {
        let path = location.trim_end_matches('/');
        let last_segment = path.rsplit('/').next().unwrap_or_default();
        self.issue(kind, &percent_decoded(last_segment), "id")
    }

    /// The segments that the response holds, in the order of the path.
    pub fn finish(self) -> Result<Box<[HeldSegment]>> {
        let mut held_segments = Vec::with_capacity(self.candidates.len());
        for (index, candidate) in self.candidates {
            let field = self.interner.intern(&candidate.field)?;
            held_segments.push(HeldSegment { index, field });
        }
        Ok(held_segments.into())
    }

    /// Searches an array or an object that describes things of `kind`, and `levels` more below it.
    fn read_container(
        &mut self,
        container: Value<'_>,
        kind: &str,
        role: Role,
        levels: usize,
    ) -> Result<()> {
        self.read_items(container.items(), kind, role, levels)?;
        self.read_members(container.members(), kind, role, levels)
    }

    fn read_items(
        &mut self,
        items: &[Value<'_>],
        kind: &str,
        role: Role,
        levels: usize,
    ) -> Result<()> {
        // A list of one is how many APIs answer for a single thing.
        let item_role = if role == Role::Subject && items.len() == 1 {
            Role::Subject
        } else {
            Role::Other
        };
        for item in items {
            if let Value::Text(name) = item {
                self.issue(kind, &name.get(), "name")?;
            } else if let Value::Object(members) = item {
                self.read_members(members, kind, item_role, levels)?;
            }
        }
        Ok(())
    }

    fn read_members(
        &mut self,
        members: &[Member<'_>],
        kind: &str,
        role: Role,
        levels: usize,
    ) -> Result<()> {
        // An object with no identity of its own is taken for an envelope around the real thing.
        let is_envelope = !members
            .iter()
            .any(|member| member.is("id") || member.is("name"));
        for &Member { name, value } in members {
            if matches!(value, Value::Text(_) | Value::Number(_)) {
                self.read_scalar(name.raw(), value, kind, role)?;
                continue;
            }
            let has_objects = matches!(
                value,
                Value::Object(_) | Value::Array([Value::Object(_), ..])
            );
            if !has_objects || levels == 0 {
                continue;
            }

            let member_kind = words::kind_named_by(name.raw());
            let is_other_kind = member_kind != kind;
            let is_wrapper = WRAPPER_MEMBERS.contains(&member_kind.as_str());
            // It may say more about the same thing: `{"owner": {…}}`, or `{"data": {…}}`.
            if is_other_kind && OWNER_MEMBERS.contains(&member_kind.as_str()) {
                self.read_container(value, kind, Role::Owner, 0)?;
            } else if is_envelope || is_wrapper {
                self.read_container(value, kind, role, levels - 1)?;
            }
            // It may also refer to things of another kind: `{"author": {"login": "frank"}}`.
            if is_other_kind && !is_wrapper {
                self.read_container(value, &member_kind, Role::Other, 0)?;
            }
        }
        Ok(())
    }

    /// Notes a string or a number, if the name of its member says that it is an identity.
    fn read_scalar(&mut self, name: &str, value: Value<'_>, kind: &str, role: Role) -> Result<()> {
        let is_owner_member = OWNER_MEMBERS.contains(&name);
        let mut rank = match identity_rank(name) {
            Some(rank) => rank,
            None if is_owner_member => 0,
            None => return Ok(()),
        };
        let text = match value {
            // A numeric segment is a parameter anyway. Only the subject's number can help to name
            // it.
            Value::Number(_) if role != Role::Subject => return Ok(()),
            Value::Number(number) => Cow::Borrowed(number.literal),
            _ => value.text().unwrap_or_default(),
        };
        let field = if is_owner_member || role == Role::Owner {
            OWNER.to_owned()
        } else {
            words::snake_case(name)
        };

        let mut identity = &*text;
        // A `full_name` such as `rust-lang/cargo` is an owner and a name.
        if field == "full_name"
            && let Some((owner, short_name)) = text.split_once('/')
        {
            self.issue(kind, owner, OWNER)?;
            identity = short_name;
        }
        if field == "name" {
            self.issue_resource_name(identity)?;
        }
        let prefix_kind = kind_in_field_name(&field);
        self.issue(prefix_kind.unwrap_or(kind), identity, &field)?;

        if role != Role::Other && !identity.is_empty() {
            // A field such as `project_key` ranks after all those that have no prefix.
            if prefix_kind.is_some() {
                rank += IDENTITY_ENDINGS.len();
            }
            self.match_with_path(identity, Candidate { rank, field });
        }
        Ok(())
    }

    /// Issues each identity in a resource name that spells out its whole path:
    /// `projects/alpha/topics/news` has the project `alpha` and the topic `news`.
    fn issue_resource_name(&mut self, resource_name: &str) -> Result<()> {
        let mut steps = resource_name.split('/');
        while let (Some(collection), Some(identity)) = (steps.next(), steps.next()) {
            if words::is_plural(collection) {
                self.issue(&words::kind_named_by(collection), identity, "id")?;
            }
        }
        Ok(())
    }

    /// If `identity` is a segment of the path, keeps `candidate` unless that segment has a better
    /// one.
    fn match_with_path(&mut self, identity: &str, candidate: Candidate) {
        // Of equal segments, as in `/repos/rust/rust`, the thing's own identity is the last.
        let Some(index) = self.stems.iter().rposition(|stem| stem == identity) else {
            return;
        };
        let best = self.candidates.get(&index);
        if best.is_none_or(|best| candidate < *best) {
            self.candidates.insert(index, candidate);
        }
    }

    fn issue(&mut self, kind: &str, identity: &str, field: &str) -> Result<()> {
        self.issued.add(kind, identity, field, self.interner)
    }
}

/// The position of the first of [`IDENTITY_ENDINGS`] that a member's name ends with, in any case.
fn identity_rank(name: &str) -> Option<usize> {
    IDENTITY_ENDINGS.iter().position(|ending| {
        let start = name.len().checked_sub(ending.len());
        start.is_some_and(|start| name.as_bytes()[start..].eq_ignore_ascii_case(ending.as_bytes()))
    })
}

/// The kind that a field's own name gives: `project_key` identifies a project, wherever it stands.
fn kind_in_field_name(field: &str) -> Option<&str> {
    let (prefix, _ending) = field.rsplit_once('_')?;
    // `full_name` and `display_name` are names of the object that they stand in.
    (prefix != "full" && prefix != "display").then_some(prefix)
}
