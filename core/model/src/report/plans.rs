//! The plan of an operation, in the members that the `environment-state` view has under every rule set.

use afterwire_api::conventions::{BODY, PATH, QUERY};
use serde_json::{Value, json};

use crate::Knowledge;
use crate::field::Field;
use crate::homes::document_path;
use crate::plans::{Behaviour, List};
use crate::prelude::*;
use crate::query::dialect::Role;
use crate::query::filter::{Comparison, Filter, Operator};
use crate::query::order::Basis;
use crate::store::{KindId, UNSHOWN};
use crate::template::{Fill, Node, reply};
use crate::visit::{OperationId, Step};
use crate::writes::Write;
use crate::writes::assignments::Assignment;
use crate::writes::recipe::Recipe;
use crate::writes::rules::{GeneratedField, Rule};

pub(super) fn describe(knowledge: &Knowledge, id: OperationId) -> Value {
    let describer = Describer { knowledge, id };
    match (&knowledge.plans.all[id].behaviour, knowledge.reason(id)) {
        (Behaviour::Write | Behaviour::OtherWrite, reason) => describer.write(reason),
        (Behaviour::List(list), None) => describer.list(list),
        (Behaviour::Item { kind, .. }, None) => describer.item(*kind),
        (_, reason) => json!({"shape": "recorded", "reason": reason}),
    }
}

struct Describer<'d> {
    knowledge: &'d Knowledge,
    id: OperationId,
}

impl<'d> Describer<'d> {
    fn successes(&self) -> impl Iterator<Item = &'d Step> + use<'d> {
        let knowledge = self.knowledge;
        let steps = knowledge.operations[self.id]
            .steps
            .iter()
            .map(|&step| &knowledge.steps[step]);
        steps.filter(|step| step.response.is_success())
    }

    fn ordinals(&self, is_wanted: impl Fn(&Step) -> bool) -> Set<u64> {
        self.successes()
            .filter(|step| is_wanted(step))
            .map(|step| step.ordinal)
            .collect()
    }

    /// The places in the answer's body whose nodes pass a test.
    fn places(&self, is_wanted: &dyn Fn(&Node) -> bool) -> Vec<Path> {
        let mut found = Vec::new();
        let mut pending = Vec::from_iter(
            self.knowledge.plans.all[self.id]
                .success
                .iter()
                .map(|node| (Path::default(), node)),
        );
        while let Some((place, node)) = pending.pop() {
            match node {
                Node::Object(members) => pending.extend(
                    members
                        .iter()
                        .rev()
                        .map(|(name, member)| (place.then(name.clone()), member)),
                ),
                _ if place.first() == reply::BODY && is_wanted(node) => {
                    found.push(reply::in_body(&place))
                }
                _ => {}
            }
        }
        found
    }

    /// What every read that the state answers has.
    fn read(&self, shape: &str, kind: KindId) -> Value {
        let knowledge = self.knowledge;
        let subject = knowledge.schema.subjects.get(&self.id);
        let views = subject.into_iter().flat_map(|subject| &subject.views);
        let shapes = Vec::from_iter(views.map(|&(_, _, view)| &knowledge.schema.views[view].shape));
        let names = shapes.iter().flat_map(|shape| shape.members.keys());
        let fields: Set<&Name> = names.filter(|name| &***name != UNSHOWN).collect();
        let is_required = |name: &&&Name| {
            let mut entities = knowledge.initial.entities(kind).values();
            shapes
                .iter()
                .all(|shape| shape.members.contains_key(**name))
                && entities.all(|entity| entity.fields.get(name).is_some())
        };
        let path = subject.and_then(|subject| subject.paths.first());
        let pointer = path.map(|path| {
            Path(
                path.0
                    .iter()
                    .take_while(|step| &***step != EACH)
                    .cloned()
                    .collect(),
            )
        });
        let shaping = &knowledge.operations[self.id].shaping;
        let made_up =
            self.places(&|node| matches!(node, Node::Fill(Fill::Now(_) | Fill::Random(..), _)));
        json!({
            "shape": shape,
            "type": knowledge.schema.kinds[kind].name,
            "pointer": pointer.unwrap_or_default(),
            "fields": fields,
            "required_fields": Vec::from_iter(fields.iter().filter(is_required)),
            "per_response_members": Vec::from_iter(made_up.iter().map(Path::dotted)),
            "checked_record_ordinals": self.ordinals(|_| true),
            "projected_query_keys": Vec::from_iter(shaping.iter().map(below_part)),
            "projected_record_ordinals": self.ordinals(|step| shaping.iter().any(|argument| argument.get(&step.call.arguments).is_some())),
        })
    }

    fn item(&self, kind: KindId) -> Value {
        let knowledge = self.knowledge;
        if knowledge.schema.kinds[kind].is_document() {
            let first = knowledge.initial.entities(kind).first();
            return json!({
                "shape": "document",
                "path": first.map(|(_, entity)| document_path(knowledge, self.id, &entity.fields)),
                "per_response_members": Vec::from_iter(knowledge.schema.kinds[kind].volatile.iter().map(below_part)),
                "checked_record_ordinals": self.ordinals(|_| true),
            });
        }
        let mut row = self.read("item", kind);
        row["envelope_ordinal"] = json!(self.successes().next().map(|step| step.ordinal));
        row
    }

    fn list(&self, list: &List) -> Value {
        let knowledge = self.knowledge;
        let is_whole = knowledge.plans.extents[list.kind].covers(
            &Filter::All(Vec::new()),
            list.kind,
            &knowledge.initial,
            &[],
        );
        let is_bare = |step: &Step| {
            [QUERY, BODY]
                .iter()
                .all(|part| step.call.arguments.get(part).is_none())
        };
        let parameters = list
            .learned
            .dialect
            .roles
            .iter()
            .map(|(name, role)| parameter(name, role));
        let totals = self.places(&Node::has_tally);
        let mut row = self.read("list", list.kind);
        row["membership"] = json!(if is_whole { "all" } else { "recorded" });
        row["all_record_ordinals"] = json!(self.ordinals(is_bare));
        row["counters"] = json!(totals);
        row["query"] = json!({"parameters": Vec::from_iter(parameters), "totals": totals, "record_ordinals": self.ordinals(|_| true)});
        row
    }

    fn write(&self, reason: Option<&str>) -> Value {
        let knowledge = self.knowledge;
        let write = knowledge.writes.operations.get(&self.id);
        let kind = write.map(|write| &knowledge.schema.kinds[write.kind]);
        let recipe = write.and_then(|write| {
            write
                .create
                .last()
                .map(|(_, recipe)| recipe)
                .or(write.update.as_ref())
        });
        let effect = match write {
            None => "none",
            Some(_) if kind.is_some_and(|kind| kind.is_document()) => "document",
            Some(write) if write.deletes => "delete",
            Some(write) if write.create.is_empty() => "update",
            Some(_) => "create",
        };
        let exemplar = self.successes().next();
        let checked = write
            .map(|write| self.reads_after(write))
            .unwrap_or_default();
        let shows_entity = knowledge.schema.subjects.contains_key(&self.id) || effect == "delete";
        let unsettled = knowledge
            .writes
            .effects
            .unsettled
            .get(&self.id)
            .into_iter()
            .flatten();
        let query = |step: &'d Step| {
            Map::from_iter(step.call.query.iter().map(|pair| (&pair.name, &pair.value)))
        };
        json!({
            "effect": effect,
            "type": kind.filter(|kind| !kind.is_document()).map(|kind| &kind.name),
            "served": reason.is_none(),
            "reason": reason,
            "exemplar_ordinal": exemplar.map(|step| step.ordinal),
            "observation": {"read": checked.first().filter(|_| !shows_entity)},
            "contradicted_by": null,
            "checked_record_ordinals": checked,
            "insert": write.filter(|_| effect == "create").map(|write| self.placement(write.kind)),
            "query": exemplar.filter(|_| write.is_some()).map(query),
            "body": write.map(|_| body(recipe.unwrap_or(&Recipe::default()), effect == "create")),
            "fields": write.map(|write| recipe.map(|recipe| self.fields(write.kind, recipe)).unwrap_or_default()),
            "unsettles": Set::from_iter(unsettled.map(|unsettled| &knowledge.schema.kinds[unsettled.kind].name)),
        })
    }

    /// The reads of a write's kind that follow one of its calls, before any other write.
    fn reads_after(&self, write: &Write) -> Set<u64> {
        let knowledge = self.knowledge;
        let behaviour = |step: &Step| &knowledge.plans.all[step.operation].behaviour;
        let is_no_write =
            |step: &&Step| !matches!(behaviour(step), Behaviour::Write | Behaviour::OtherWrite);
        let is_of_kind = |step: &&Step| match behaviour(step) {
            Behaviour::List(list) => list.kind == write.kind,
            Behaviour::Item { kind, .. } | Behaviour::Names(kind) => *kind == write.kind,
            Behaviour::Write | Behaviour::OtherRead | Behaviour::OtherWrite => false,
        };
        let calls = knowledge.operations[self.id].steps.iter();
        let following =
            calls.flat_map(|&call| knowledge.steps[call + 1..].iter().take_while(is_no_write));
        following
            .filter(is_of_kind)
            .map(|step| step.ordinal)
            .collect()
    }

    /// Where a new entity goes in the first list of its kind.
    fn placement(&self, kind: KindId) -> Value {
        let first_key = self
            .knowledge
            .plans
            .all
            .iter()
            .find_map(|plan| match &plan.behaviour {
                Behaviour::List(list) if list.kind == kind && !list.is_tally => {
                    list.learned.dialect.order.first()
                }
                _ => None,
            });
        match first_key.map(|key| (&key.basis, key.is_descending)) {
            Some((Basis::Field(field), is_descending)) => {
                json!({"position": "sorted", "field": dotted(field), "descending": is_descending})
            }
            Some((_, true)) => json!({"position": "first"}),
            Some((_, false)) | None => json!({"position": "last"}),
        }
    }

    fn fields(&self, kind: KindId, recipe: &Recipe) -> Vec<Value> {
        let identity = self.knowledge.schema.kinds[kind].identity.as_ref();
        let derivations = &self.knowledge.writes.derivations[kind];
        let is_proved = |field: &Path, by_rule: bool| by_rule && !recipe.doubted.contains(field);
        let assigned = recipe.assignments.iter().map(|Assignment { argument, field, is_proved: by_rule, .. }| {
            let rule = match argument.first() {
                PATH => "path",
                _ if argument.last() == field.last() => "echo",
                _ => "copy",
            };
            (field, json!({"field": field.dotted(), "rule": rule, "member": below_part(argument), "proved": is_proved(field, *by_rule)}))
        });
        let is_assigned = |field: &Path| {
            recipe
                .assignments
                .iter()
                .any(|assignment| assignment.field == *field)
        };
        let generated_fields = recipe
            .generated_fields
            .iter()
            .filter(|generated| !is_assigned(&generated.field));
        let generated = generated_fields.map(|GeneratedField { field, rule, is_proved: by_rule, .. }| {
            let rule = match rule {
                _ if identity == Some(field) => "identity",
                _ if derivations.iter().any(|derivation| derivation.target == *field) => "derived",
                Rule::Constant(_) => "constant",
                Rule::Choice(..) => "derived",
                Rule::Now(_) | Rule::Stamped(..) => "clock",
                Rule::Sequence(_) => "sequence",
                Rule::Random { .. } | Rule::Revision(_) => "unique",
                Rule::Text(_) => "template",
                Rule::Increment(..) => "increment",
                Rule::Toggle => "toggle",
                Rule::Unknown => "unknown",
            };
            (field, json!({"field": field.dotted(), "rule": rule, "proved": is_proved(field, *by_rule)}))
        });
        let shown = assigned
            .chain(generated)
            .filter(|(field, _)| field.first() != UNSHOWN);
        shown.map(|(_, row)| row).collect()
    }
}

/// `page.size` of `query.page.size`.
fn below_part(argument: &Path) -> String {
    Path(argument.0.iter().skip(1).cloned().collect()).dotted()
}

fn dotted(field: &Field) -> String {
    Path(field.names().into_iter().cloned().collect()).dotted()
}

fn parameter(name: &Name, role: &Role) -> Value {
    let role = match role {
        Role::Filter(comparison) | Role::Until(comparison) => return filter(name, comparison),
        Role::Fixed(test) => return filter(name, &test.comparison),
        Role::Inert => "inert",
        Role::Unfiltered => "unfiltered",
        Role::Sort | Role::SortBy(_) => "sort",
        Role::Direction | Role::Reverse(_) => "direction",
        Role::Limit | Role::Last | Role::CountOnly => "limit",
        Role::Offset(..) => "offset",
        Role::Page(_) => "page",
        Role::End(_) => "end",
        Role::After | Role::From | Role::Before => "cursor",
    };
    json!({"name": name, "role": role})
}

fn filter(name: &Name, comparison: &Comparison) -> Value {
    let fields = Vec::from_iter(comparison.fields.iter().map(dotted));
    let operator = match comparison.operator {
        _ if fields.len() != 1 => None,
        Operator::Words | Operator::Prefixes => None,
        Operator::Contains
            if crate::names::Words(&["q", "search", "query", "text", "term"]).spell(name) =>
        {
            None
        }
        Operator::Equal if comparison.splits => Some("in"),
        Operator::Equal => Some("equals"),
        Operator::HasAll => Some("has-all"),
        Operator::Less => Some("below"),
        Operator::AtMost => Some("at-most"),
        Operator::Greater => Some("above"),
        Operator::AtLeast => Some("at-least"),
        Operator::Between => Some("between"),
        Operator::Contains => Some("contains"),
        Operator::StartsWith => Some("starts-with"),
        Operator::EndsWith => Some("ends-with"),
        Operator::Like | Operator::Matches => Some("like"),
        Operator::IsEmpty => Some("is-empty"),
    };
    match operator {
        Some(operator) => {
            json!({"name": name, "role": "filter", "field": fields[0], "operator": operator, "negated": comparison.is_negated})
        }
        None => json!({"name": name, "role": "search", "fields": fields}),
    }
}

fn body(recipe: &Recipe, creates: bool) -> Value {
    let sent = Vec::from_iter(
        recipe
            .recorded
            .keys()
            .filter(|argument| argument.first() == BODY),
    );
    // In `{"book": {"title": …}}` all members are inside `book`.
    let mut envelope = sent
        .first()
        .map_or(Path::new([BODY]), |first| first.parent());
    while !sent
        .iter()
        .all(|argument| argument.starts_with(&envelope) && **argument != envelope)
        && !envelope.is_root()
    {
        envelope = envelope.parent();
    }
    let member = |argument: &Path| {
        argument
            .0
            .get(envelope.0.len().max(1))
            .filter(|_| argument.first() == BODY)
            .cloned()
    };
    let is_used = |argument: &Path| {
        recipe
            .assignments
            .iter()
            .any(|assignment| assignment.covers(argument))
    };
    let unused = recipe
        .recorded
        .iter()
        .filter(|(argument, values)| values.len() == 1 && !is_used(argument));
    let assigned = recipe
        .assignments
        .iter()
        .map(|assignment| &assignment.argument);
    let defaults = recipe
        .generated_fields
        .iter()
        .filter(|_| creates)
        .filter_map(|generated| {
            let Rule::Constant(Some(value)) = &generated.rule else {
                return None;
            };
            let is_settable = recipe
                .assignments
                .iter()
                .any(|assignment| assignment.field == generated.field);
            is_settable.then(|| (generated.field.dotted(), value))
        });
    json!({
        "members": Set::from_iter(sent.iter().copied().chain(assigned).filter_map(member)),
        "required": Set::from_iter(recipe.required.iter().filter(|_| creates).filter_map(member)),
        "fixed": Map::from_iter(unused.filter_map(|(argument, values)| Some((member(argument)?, &values[0])))),
        "defaults": Map::from_iter(defaults),
        "envelope": (envelope.0.len() > 1).then(|| Path(envelope.0[1..].to_vec())),
        "open": recipe.is_open,
    })
}
