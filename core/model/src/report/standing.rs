//! What the recordings prove of an operation, what is estimated, and what to record next.

use crate::Knowledge;
use crate::plans::{Behaviour, List, Plan};
use crate::prelude::*;
use crate::query::dialect::{Choice, Role};
use crate::schema::Kind;
use crate::store::{KindId, UNSHOWN};
use crate::template::reply;
use crate::visit::OperationId;
use crate::writes::Write;
use crate::writes::assignments::Assignment;
use crate::writes::recipe::Recipe;
use crate::writes::rules::{GeneratedField, Rule};

/// How many names one phrase lists.
const NAMED: usize = 12;

/// How far the recordings bear an operation out. Each entry is a phrase, such as "the parameter `sort`".
#[derive(Debug, Clone, Default)]
pub struct Standing {
    /// What its answers are sure of.
    pub proved: Vec<String>,
    /// What makes an answer an estimate, the gravest first.
    pub estimated: Vec<String>,
    /// What to record for the gravest of those that a recording can settle.
    pub to_record: Option<String>,
}

impl Standing {
    /// `doubted` has the [`doubted_fields`] of each kind.
    pub(super) fn judge(
        knowledge: &Knowledge,
        id: OperationId,
        reason: Option<&str>,
        doubted: &[Set<String>],
    ) -> Self {
        let mut judge = Judge {
            knowledge,
            id,
            plan: &knowledge.plans.all[id],
            standing: Self::default(),
        };
        match (reason, &judge.plan.behaviour) {
            (None, Behaviour::List(list)) => {
                judge.list(list);
                judge.fields(list.kind, &doubted[list.kind]);
            }
            (None, Behaviour::Item { kind, .. }) => {
                judge.item(*kind);
                judge.fields(*kind, &doubted[*kind]);
            }
            (None, Behaviour::Write) => judge.write(&knowledge.writes.operations[&id]),
            (reason, _) => {
                judge.prove("the recorded calls, until a write bears on them");
                judge.estimate("any other call", remedy(reason.unwrap_or_default()));
                return judge.standing;
            }
        }
        judge.envelope();
        judge.standing
    }
}

/// What to record for an operation that the state does not answer.
fn remedy(reason: &str) -> &'static str {
    match reason {
        "no-call" | "no-init-recording" => "Record a call that succeeds.",
        "no-state-target" => {
            "Read the list or the entity that the call changes, just before it and just after."
        }
        "body-unusable" => {
            "Record a call whose answer is JSON, and save the capture with its content."
        }
        _ => "Record each call that you need, before the first write.",
    }
}

/// The fields that are guesses in some initial entity of a kind.
pub(super) fn doubted_fields(knowledge: &Knowledge, kind: KindId) -> Set<String> {
    let doubts = knowledge
        .initial
        .entities(kind)
        .values()
        .flat_map(|entity| &entity.doubts);
    let doubts: Set<&Path> = doubts.collect();
    let kind = &knowledge.schema.kinds[kind];
    doubts
        .into_iter()
        .filter_map(|field| field_name(kind, field))
        .collect()
}

/// What an answer calls a field. `None` for the entity as a whole, and for what no answer shows.
fn field_name(kind: &Kind, field: &Path) -> Option<String> {
    // A document is stored under one member of ours.
    let shown = Path(
        field
            .0
            .iter()
            .skip(usize::from(kind.is_document()))
            .cloned()
            .collect(),
    );
    (!shown.is_root() && field.first() != UNSHOWN).then(|| shown.dotted())
}

/// What a request calls a parameter: `{book}` for `path.book`, and `params[1]` for a position.
fn parameter_name(signature: &str) -> String {
    let (name, value) = signature.split_at(signature.find('=').unwrap_or(signature.len()));
    match name.strip_prefix("path.") {
        Some(slot) => format!("{{{slot}}}{value}"),
        None if name.parse::<usize>().is_ok() => format!("params[{name}]{value}"),
        None => signature.to_owned(),
    }
}

/// As in "the fields `a`, `b`". `None` if there are no names.
fn phrase(noun: &str, names: impl IntoIterator<Item = String>) -> Option<String> {
    let names: Set<String> = names.into_iter().collect();
    let mut listed =
        Vec::from_iter(names.iter().take(NAMED).map(|name| format!("`{name}`"))).join(", ");
    if names.len() > NAMED {
        listed = format!("{listed} and {} more", names.len() - NAMED);
    }
    let plural = if names.len() == 1 { "" } else { "s" };
    (!names.is_empty()).then(|| format!("the {noun}{plural} {listed}"))
}

struct Judge<'j> {
    knowledge: &'j Knowledge,
    id: OperationId,
    plan: &'j Plan,
    standing: Standing,
}

impl Judge<'_> {
    fn prove(&mut self, what: impl Into<String>) {
        self.standing.proved.push(what.into());
    }

    fn estimate(&mut self, what: impl Into<String>, to_record: impl Into<String>) {
        self.standing.estimated.push(what.into());
        self.standing.to_record.get_or_insert(to_record.into());
    }

    /// A document has no name but that of the read which shows it.
    fn kind_name(&self, kind: KindId) -> Name {
        let Knowledge {
            schema, operations, ..
        } = self.knowledge;
        let read = schema
            .subjects
            .iter()
            .find(|(_, subject)| subject.kind == kind);
        match read {
            Some((&id, _)) if schema.kinds[kind].is_document() => operations[id].label().into(),
            _ => schema.kinds[kind].name.clone(),
        }
    }

    fn extent(&mut self, kind: KindId) {
        let (extent, name) = (&self.knowledge.plans.extents[kind], self.kind_name(kind));
        let to_record = format!("Read the list of `{name}` with no filter, to its last page.");
        match extent.most_unseen() {
            _ if extent.has_whole_part() && extent.most_unseen() == 0 => {
                self.prove("which entities there are, in the lists that were seen whole")
            }
            0 => self.estimate("entities that no answer showed", to_record),
            unseen => self.estimate(
                format!("the entities that a total counts and no page showed ({unseen})"),
                to_record,
            ),
        }
    }

    fn list(&mut self, list: &List) {
        let learned = &list.learned;
        if learned.is_shaky {
            self.estimate("every answer, since some recorded ones follow no rule", "Read the list with no parameters, then with one at a time, before the first write.");
        }
        self.extent(list.kind);

        let has_rival = |signature: &Name| {
            learned
                .rivals
                .iter()
                .any(|rival| matches!(rival, Choice::Role(own, _) if own == signature))
        };
        let (mut proved, mut open, mut unproved) = (Vec::new(), Vec::new(), Vec::new());
        for (signature, role) in &learned.dialect.roles {
            let names = match learned.proved.contains(signature) {
                false => &mut unproved,
                true if has_rival(signature) && *role != Role::Inert => &mut open,
                true => &mut proved,
            };
            names.push(parameter_name(signature));
        }
        self.standing.proved.extend(phrase("parameter", proved));
        let one_more = |name: &str| {
            format!("Use the parameter `{name}` alone, with two values that give different lists.")
        };
        if let Some(parameters) = phrase("parameter", unproved.clone()) {
            self.estimate(parameters, one_more(&unproved[0]));
        }
        if let Some(parameters) = phrase("parameter", open.clone()) {
            self.estimate(
                format!("{parameters}, for values where two rules that fit would differ"),
                one_more(&open[0]),
            );
        }
        if list.is_tally {
            return;
        }
        if learned
            .rivals
            .iter()
            .any(|rival| matches!(rival, Choice::Order(_)))
        {
            let to_record = format!(
                "Create one of `{}` that sorts in the middle, change an old one, and read the list again.",
                self.kind_name(list.kind)
            );
            self.estimate(
                "the place of a written entity, where two orders that fit would differ",
                to_record,
            );
        } else if !learned.is_shaky {
            self.prove("the order");
        }
        let is_paged = learned.dialect.roles.values().any(|role| {
            matches!(
                role,
                Role::Limit | Role::Page(_) | Role::Offset(..) | Role::After
            )
        });
        match list.has_seen {
            (true, true) => self.prove("the way to other pages"),
            _ if is_paged => self.estimate(
                "the way to other pages",
                "Read the first and the second page of a list that has three.",
            ),
            _ => {}
        }
    }

    fn item(&mut self, kind: KindId) {
        if self.knowledge.schema.kinds[kind].is_document() {
            return self.prove("the recorded documents");
        }
        self.prove("the entities that were seen");
        let Behaviour::Item { selectors, .. } = &self.plan.behaviour else {
            return;
        };
        if selectors.iter().any(|selector| selector.fixed.is_none()) {
            self.extent(kind);
            self.missing();
        }
    }

    fn missing(&mut self) {
        const WHAT: &str = "the answer for an entity that does not exist";
        match self.plan.missing {
            Some((_, true)) => self.prove(WHAT),
            _ => self.estimate(
                WHAT,
                "Make the call once for an entity that does not exist.",
            ),
        }
    }

    /// The stored fields of a kind that this read shows, and that are guesses.
    fn fields(&mut self, kind: KindId, doubted: &Set<String>) {
        let schema = &self.knowledge.schema;
        let views = schema
            .subjects
            .get(&self.id)
            .into_iter()
            .flat_map(|subject| &subject.views);
        let shown: Set<String> = views
            .flat_map(|&(_, _, view)| schema.views[view].shape.leaves())
            .filter_map(|leaf| field_name(&schema.kinds[kind], &leaf))
            .collect();
        let is_shown = |name: &String| shown.contains(name);
        if let Some(fields) = phrase(
            "field",
            doubted.iter().filter(|name| is_shown(name)).cloned(),
        ) {
            let to_record = format!(
                "Before the first write, read each of `{}` that you need by itself.",
                self.kind_name(kind)
            );
            self.estimate(format!("{fields} of some entities"), to_record);
        }
        let volatile = schema.kinds[kind]
            .volatile
            .iter()
            .filter_map(|field| field_name(&schema.kinds[kind], field))
            .filter(is_shown);
        let volatile = phrase("field", volatile)
            .map(|fields| format!("{fields}, which changed with no write"));
        self.standing.estimated.extend(volatile);
    }

    fn write(&mut self, write: &Write) {
        let name = self.kind_name(write.kind);
        let kind = &self.knowledge.schema.kinds[write.kind];
        let recipes = write
            .create
            .iter()
            .map(|(_, recipe)| recipe)
            .chain(&write.update);
        let (mut proved, mut unproved) = (Set::default(), Set::default());
        for (field, is_proved) in recipes.flat_map(verdicts) {
            (if is_proved {
                &mut proved
            } else {
                &mut unproved
            })
            .extend(field_name(kind, field));
        }
        proved.retain(|field| !unproved.contains(field));
        if write.deletes {
            self.prove("that the entity is gone");
        }
        self.standing.proved.extend(phrase("field", proved));
        if let Some(fields) = phrase("field", unproved) {
            self.estimate(fields, "Make the call twice with different values, and read the entity straight after each.");
        }
        let defaults = write
            .create
            .iter()
            .flat_map(|(_, recipe)| guessed_defaults(recipe))
            .filter_map(|field| field_name(kind, field));
        if let Some(fields) = phrase("field", defaults) {
            self.estimate(
                format!("{fields}, if not sent"),
                "Create one with as few members as will do, and read it straight after.",
            );
        }
        let unsettled = self
            .knowledge
            .writes
            .effects
            .unsettled
            .get(&self.id)
            .into_iter()
            .flatten();
        let kinds = unsettled.map(|unsettled| self.kind_name(unsettled.kind).to_string());
        if let Some(types) = phrase("type", kinds) {
            let to_record = format!(
                "Make the call alone between two reads of `{name}` and of what else it changes."
            );
            self.estimate(format!("what it does to {types}"), to_record);
        }
        if write.create.is_empty()
            && write
                .selectors
                .iter()
                .any(|selector| selector.fixed.is_none())
        {
            self.missing();
        }
    }

    /// The places around the entities that no rule explains.
    fn envelope(&mut self) {
        let guesses = self
            .plan
            .success
            .iter()
            .flat_map(|template| template.guesses(&Path::default()));
        let places = guesses.chain(self.plan.blamed.iter().map(|(_, place)| place.clone()));
        let spell = |place: Path| match reply::in_body(&place) {
            in_body if in_body.is_root() => place.dotted(),
            in_body => in_body.pointer(),
        };
        match phrase("value", places.map(spell)) {
            Some(values) => self.estimate(
                format!("{values} in the answer"),
                "Make the call once more with other values, so that what varies with them shows.",
            ),
            None => self.prove("the form of the answer"),
        }
    }
}

/// Each field that a recipe writes, and whether its rule is proved. What a field is when it is not sent does not count.
fn verdicts(recipe: &Recipe) -> impl Iterator<Item = (&Path, bool)> {
    let assigned = recipe
        .assignments
        .iter()
        .map(|assignment| (&assignment.field, assignment.is_proved));
    let generated_fields = recipe
        .generated_fields
        .iter()
        .filter(|generated| assignment_of(recipe, generated).is_none());
    let generated = generated_fields.map(|generated| (&generated.field, is_proved(generated)));
    assigned
        .chain(generated)
        .chain(recipe.doubted.iter().map(|field| (field, false)))
}

/// The fields that some call left out, and whose value is then a guess.
fn guessed_defaults(recipe: &Recipe) -> impl Iterator<Item = &Path> {
    let is_optional = |generated: &&GeneratedField| {
        assignment_of(recipe, generated)
            .is_some_and(|assignment| !recipe.required.contains(&assignment.argument))
    };
    let guessed = recipe
        .generated_fields
        .iter()
        .filter(is_optional)
        .filter(|generated| !is_proved(generated));
    guessed.map(|generated| &generated.field)
}

fn assignment_of<'r>(recipe: &'r Recipe, generated: &GeneratedField) -> Option<&'r Assignment> {
    recipe
        .assignments
        .iter()
        .find(|assignment| assignment.field == generated.field)
}

fn is_proved(generated: &GeneratedField) -> bool {
    generated.is_proved && !matches!(generated.rule, Rule::Unknown)
}
