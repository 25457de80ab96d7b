//! Guesses from names what a write may change where no recording shows that it does, and adds that to its unsettled changes.

use afterwire_api::conventions::BODY;
use afterwire_api::words::is_plural;

use crate::names;
use crate::prelude::*;
use crate::reach::SUMMARY;
use crate::schema::Schema;
use crate::store::{KindId, UNSHOWN};
use crate::visit::verbs::Verb;
use crate::visit::{OperationId, Visit};
use crate::writes::effects::UnexplainedChange;
use crate::writes::{Write, Writes};

/// How deep into a member of a body its arguments are looked for.
const ARGUMENT_DEPTH: usize = 4;
/// How many calls of a read are compared with each other.
const COMPARED_CALLS: usize = 20;

/// Lets each write put in doubt what is named after its kind, unless a recording shows that it leaves that alone.
///
/// Such are a count that no rule keeps up, a summary, and another kind of the same name.
pub fn suspect_by_names(visit: &Visit, schema: &Schema, writes: &mut Writes) {
    for (id, operation) in visit.operations.iter().enumerate() {
        if matches!(operation.verb, Verb::Read | Verb::Session) {
            continue;
        }
        let suspected = suspected_changes(visit, schema, writes, id);
        writes
            .effects
            .unsettled
            .entry(id)
            .or_default()
            .extend(suspected);
    }
}

fn suspected_changes(
    visit: &Visit,
    schema: &Schema,
    writes: &Writes,
    id: OperationId,
) -> Vec<UnexplainedChange> {
    let write = writes.operations.get(&id);
    let nouns = match write.map(|write| &schema.kinds[write.kind]) {
        Some(kind) if kind.is_read => &kind.nouns[..kind.nouns.len().min(1)],
        // A kind that no read shows may be only another view of the one that the operation is named after.
        _ => &visit.operations[id].nouns[..],
    };
    let changes_count = write.is_none_or(|write| write.deletes || !write.create.is_empty());
    let unexplained = write
        .map(|write| unexplained_nouns(visit, id, write))
        .unwrap_or_default();

    let mut suspected = Vec::new();
    for (&read, subject) in &schema.subjects {
        let is_read = visit.operations[read].verb == Verb::Read;
        let is_written_kind = write.is_some_and(|write| write.kind == subject.kind);
        if !is_read || is_written_kind || is_unaffected(visit, read, id) {
            continue;
        }
        let kind = &schema.kinds[subject.kind];
        let change = |field| UnexplainedChange {
            kind: subject.kind,
            field,
            through: None,
        };

        let has_same_name = kind
            .nouns
            .first()
            .is_some_and(|noun| nouns.contains(noun) || unexplained.contains(noun));
        let label = visit.operations[read].label();
        let is_summary = kind.is_document() && (SUMMARY.are_in(&label) || mentions(&label, nouns));
        if has_same_name || is_summary {
            suspected.push(change(Path::default()));
        }
        if !changes_count {
            continue;
        }
        for field in kind.shape.leaves() {
            if is_tally(&field, nouns) && !is_kept_up(writes, subject.kind, &field) {
                suspected.push(change(field));
            }
        }
    }
    suspected
}

/// Whether a name, or a word of it, is one of the nouns.
fn mentions(name: &str, nouns: &[String]) -> bool {
    names::stems(name).iter().any(|stem| nouns.contains(stem)) || nouns.contains(&names::noun(name))
}

/// Whether a field is named as one that counts or lists such things, as `comment_count` and `comments` are.
fn is_tally(field: &Path, nouns: &[String]) -> bool {
    let name = field.last();
    field.first() != UNSHOWN && mentions(name, nouns) && (SUMMARY.are_in(name) || is_plural(name))
}

/// Whether a learned effect or reference accounts for a field.
fn is_kept_up(writes: &Writes, kind: KindId, field: &Path) -> bool {
    let mut references = writes.effects.references.iter();
    writes.effects.maintained(kind).contains(field)
        || references.any(|reference| reference.from == kind && reference.field == *field)
}

/// What the objects and identities are called that an update sends, and that go to no field of its entity.
///
/// They may be about another kind: `{"node": "a", "service": {…}}` leaves the node as it is, and adds a service.
fn unexplained_nouns(visit: &Visit, id: OperationId, write: &Write) -> Set<String> {
    let mut nouns = Set::default();
    if write.deletes || !write.create.is_empty() {
        return nouns;
    }
    let bodies = visit
        .successes_of(id)
        .filter_map(|(_, step)| step.call.arguments.get(BODY));
    for (name, value) in bodies.flat_map(Json::members) {
        let may_be_entity = value.as_object().is_some() || names::is_identity(name);
        if !may_be_entity {
            continue;
        }
        let is_explained = Path::leaves(value, ARGUMENT_DEPTH)
            .into_iter()
            .any(|(rest, _)| {
                let argument = Path::new([BODY, name]).join(&rest.0);
                write.assigns(&argument) || write.is_selecting(&argument)
            });
        if !is_explained {
            nouns.insert(names::noun(name));
        }
    }
    nouns
}

/// Whether some call of `read` got the same answer before and after a call of `write`.
fn is_unaffected(visit: &Visit, read: OperationId, write: OperationId) -> bool {
    let reads = spread(visit.successes_of(read).collect(), COMPARED_CALLS);
    for (first, earlier) in &reads {
        for (last, later) in &reads {
            let is_repeat = later.call.arguments == earlier.call.arguments
                && later.response.body == earlier.response.body;
            let between = *first..*last;
            if is_repeat
                && visit
                    .successes_of(write)
                    .any(|(step, _)| between.contains(&step))
            {
                return true;
            }
        }
    }
    false
}
