//! Answers calls from the store, and says which parts of each answer are guesses.

mod item;
mod list;
mod write;

use afterwire_api::conventions::{
    Answered, Application, BODY, Call, HEADER, Protocol, Refusal, Response,
};
use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};

use crate::plans::{Behaviour, Plan};
use crate::prelude::*;
use crate::query::cursors::Cursors;
use crate::store::Store;
use crate::template::context::Context;
use crate::template::{Node, Rendered, Renderer, reply, similarity};
use crate::visit::shaping::Variant;
use crate::visit::verbs::{self, Verb};
use crate::visit::{Operation, OperationId};
use crate::{Knowledge, Reach};

/// The calls of one request.
pub struct Session<'s> {
    pub knowledge: &'s Knowledge,
    pub store: &'s mut Store,
    pub cursors: &'s mut Cursors,
    /// Why the first answer that is a guess is one.
    pub cause: Option<Refusal>,
    /// Whether an answer has a value that is drawn anew for each call.
    pub has_made_up_values: bool,
    /// What its calls may have changed.
    pub changes: Option<Reach>,
    /// The ordinal of the most similar recorded call, where only recordings answer its operation.
    pub nearest: Option<u64>,
}

/// One call, on its way to an answer.
struct Task<'t> {
    knowledge: &'t Knowledge,
    id: OperationId,
    operation: &'t Operation,
    plan: &'t Plan,
    call: &'t Call,
    /// Why the answer as a whole is a guess, if it is.
    cause: Option<Refusal>,
}

/// What a call comes to.
enum Draft<'d> {
    /// The template of the operation's success, for the entities of a scene.
    Success(Context<'d>),
    Other(&'d Node, Context<'d>),
    Recorded(Response),
}

impl Session<'_> {
    fn note_change(&mut self, reach: Reach) {
        match &mut self.changes {
            Some(changes) => changes.add(reach),
            None => self.changes = Some(reach),
        }
    }
}

impl Application for Session<'_> {
    fn call(&mut self, mut call: Call) -> Result<Answered, Refusal> {
        let knowledge = self.knowledge;
        let Some(id) = knowledge.router.route(&mut call) else {
            let names = verbs::names_if_write(&call);
            names
                .into_iter()
                .for_each(|names| self.note_change(knowledge.reach_by_names(&names)));
            return Err(Refusal::new(
                "unknown-route",
                "no recording has this method and path, or this operation",
            ));
        };
        let mut task = Task {
            knowledge,
            id,
            operation: &knowledge.operations[id],
            plan: &knowledge.plans.all[id],
            call: &call,
            cause: None,
        };
        if task.sends_unexpected_text() {
            return Err(Refusal::new(
                "unknown-body",
                "the body is plain text, and no recorded one is",
            ));
        }
        let is_write = matches!(
            task.plan.behaviour,
            Behaviour::Write | Behaviour::OtherWrite
        );
        let rejection = task.rejection(self.store);
        if is_write && rejection.is_none() {
            task.check_wrappers()?;
            self.note_change(knowledge.reach(id));
        }
        let is_session =
            task.operation.verb == Verb::Session && task.operation.protocol == Protocol::Rest;
        if rejection.is_none() && (task.plan.success.is_none() || is_session) {
            let recorded = task
                .operation
                .steps
                .iter()
                .rev()
                .map(|&step| &knowledge.steps[step]);
            let nearest = recorded.max_by_key(|step| {
                (
                    step.response.status < 400,
                    similarity(&step.call.arguments, &call.arguments),
                )
            });
            self.nearest = nearest.map(|step| step.ordinal);
            return Err(Refusal::new(
                "recorded-only",
                "only recordings answer this endpoint, and none is of this request",
            ));
        }
        task.check_headers();
        let draft = match (rejection, &task.plan.behaviour) {
            (Some(response), _) => Draft::Recorded(response),
            (_, Behaviour::List(list)) => task.list(list, self.store, self.cursors),
            (_, Behaviour::Item { kind, selectors }) => task.item(*kind, selectors, self.store),
            (_, Behaviour::Names(_)) => {
                task.check_arguments(&|_| false);
                Draft::Success(task.context(self.store))
            }
            (_, Behaviour::Write) => task.write(self.store),
            (_, Behaviour::OtherWrite) => task.other_write(self.store),
            (_, Behaviour::OtherRead) => task.other_read(self.store),
        };
        let (response, rendered) = task.finish(draft, self.cursors);
        rendered
            .cursors
            .into_iter()
            .for_each(|(cursor, key)| self.cursors.remember(cursor, key));
        self.has_made_up_values |= !rendered.made_up.is_empty();

        let doubts = Vec::from_iter(
            task.cause
                .iter()
                .map(|_| Path::default())
                .chain(rendered.doubts.iter().map(reply::in_body)),
        );
        let of_values = doubts.first().map(|place| match self.store.is_pristine() {
            _ if is_write => Refusal::new(
                "unknown-body",
                format!(
                    "no recording shows what this write makes of `{}`",
                    place.last_name()
                ),
            ),
            true => Refusal::new(
                "unknown-data",
                format!("no recording shows the value at `{}`", place.last_name()),
            ),
            false => Refusal::new(
                "stale",
                "a write may have changed this in a way that no recording shows",
            ),
        });
        self.cause = self.cause.take().or(task.cause).or(of_values);
        Ok(Answered { response, doubts })
    }
}

impl<'t> Task<'t> {
    /// Makes the whole answer a guess.
    fn doubt(&mut self, reason: &'static str, message: impl Into<String>) {
        self.cause
            .get_or_insert_with(|| Refusal::new(reason, message));
    }

    /// The stand-in's clock starts where the recording ended, and each write takes a second.
    fn now(&self, store: &Store) -> Timestamp {
        self.knowledge
            .end
            .checked_add(SignedDuration::from_secs(store.notes.writes.into()))
            .unwrap_or(self.knowledge.end)
    }

    fn context<'s>(&self, store: &'s Store) -> Context<'s>
    where
        't: 's,
    {
        Context::new(self.call, store, self.now(store))
    }

    /// An estimate for such a body would hide the caller's fault.
    fn sends_unexpected_text(&self) -> bool {
        let is_text = |call: &Call| call.arguments.get(BODY).and_then(Json::as_str).is_some();
        let mut recorded = self
            .operation
            .steps
            .iter()
            .map(|&step| &self.knowledge.steps[step].call);
        is_text(self.call) && !recorded.any(is_text)
    }

    /// Turns down a body that has something else where every recorded one wraps its members in an object.
    fn check_wrappers(&self) -> Result<(), Refusal> {
        let Some(sent) = self.call.arguments.get(BODY) else {
            return Ok(());
        };
        let steps = self
            .operation
            .steps
            .iter()
            .map(|&step| &self.knowledge.steps[step]);
        let wrappers = steps
            .filter(|step| step.is_success())
            .map(|step| wrapper(step.call.arguments.get(BODY)?));
        let Some(name) = sole(wrappers)
            .flatten()
            .filter(|_| self.operation.protocol == Protocol::Rest)
        else {
            return Ok(());
        };
        let is_misshapen = sent.as_object().is_none()
            || sent
                .get(name)
                .is_some_and(|inner| inner.is_scalar() && !inner.is_null());
        if !is_misshapen {
            return Ok(());
        }
        let message = format!("the body needs an object at `{name}`");
        Err(Refusal {
            pointer: Some(Path::member(name)),
            ..Refusal::new("malformed-body", message)
        })
    }

    /// The recorded failure of this call, or of one with the same fault.
    fn rejection(&mut self, store: &Store) -> Option<Response> {
        let (rejections, arguments) = (&self.plan.rejections, &self.call.arguments);
        if let Some(same) = rejections
            .iter()
            .find(|rejection| rejection.arguments == *arguments)
        {
            // Any other failure may be for the state that the data was in.
            let is_for_arguments = matches!(same.response.status, 400 | 422)
                || (store.is_pristine() && self.operation.verb == Verb::Read);
            if !is_for_arguments {
                self.doubt(
                    "stale",
                    "this call failed when it was recorded, maybe for the data at that time",
                );
            }
            return Some(same.response.clone());
        }
        let alike = rejections
            .iter()
            .find(|rejection| rejection.is_like(arguments))
            .or(rejections
                .first()
                .filter(|_| self.plan.success.is_none() && self.plan.missing.is_none()))?;
        self.doubt("unknown-body", "a recorded call with the same fault failed");
        Some(alike.response.clone())
    }

    /// A header that can choose the answer must be as in some recording, unless it only asks for JSON.
    fn check_headers(&mut self) {
        for name in ["prefer", "accept"] {
            let path = Path::new([HEADER, name]);
            let sent = path.get(&self.call.arguments);
            let is_plain = |value: Option<&Json>| {
                name == "accept"
                    && value.and_then(Json::as_str).is_none_or(|text| {
                        text.contains("application/json") || text.contains("*/*")
                    })
            };
            let recorded = self
                .plan
                .recorded
                .get(&path)
                .map_or(&[None][..], Vec::as_slice);
            if !recorded.iter().any(|known| {
                known.as_ref() == sent
                    || (is_plain(sent) && (is_plain(known.as_ref()) || recorded.len() == 1))
            }) {
                self.doubt(
                    "unknown-query",
                    format!("no recording shows what this `{name}` header does"),
                );
            }
        }
    }

    /// Each argument that is not `is_understood` must be as in some recording, and be there if it always was.
    fn check_arguments(&mut self, is_understood: &dyn Fn(&Path) -> bool) {
        let sent = crate::values::leaves(&self.call.arguments)
            .into_iter()
            .map(|(path, _)| path);
        for argument in Vec::from_iter(sent.chain(self.plan.recorded.keys().cloned())) {
            let is_shaping = self
                .operation
                .shaping
                .iter()
                .any(|shaping| argument.starts_with(shaping));
            let is_slot = self.operation.slots.iter().any(|(_, own)| *own == argument);
            if argument.first() == HEADER
                || argument.0.len() == 1
                || is_shaping
                || is_slot
                || is_understood(&argument)
                || crate::query::is_cache_buster(argument.last())
            {
                continue;
            }
            let recorded = self
                .plan
                .recorded
                .get(&argument)
                .map_or(&[None][..], Vec::as_slice);
            if !recorded
                .iter()
                .any(|known| known.as_ref() == argument.get(&self.call.arguments))
            {
                let reason = if argument.first() == BODY {
                    "unknown-body"
                } else {
                    "unknown-query"
                };
                self.doubt(
                    reason,
                    format!(
                        "no recording shows what the parameter `{}` does with that value",
                        argument.last_name()
                    ),
                );
            }
        }
    }

    fn other_read<'s>(&mut self, store: &'s Store) -> Draft<'s>
    where
        't: 's,
    {
        self.doubt(
            "recorded-only",
            "only recordings answer this endpoint, and none is of this request",
        );
        Draft::Success(self.context(store))
    }

    fn finish(&self, draft: Draft<'_>, cursors: &Cursors) -> (Response, Rendered) {
        let (template, context, is_success) = match (draft, &self.plan.success) {
            (Draft::Recorded(response), _) => return (response, Rendered::default()),
            (Draft::Success(context), template) => {
                (template.as_ref().unwrap_or(&Node::Absent), context, true)
            }
            (Draft::Other(template, context), _) => (template, context, false),
        };
        let schema = &self.knowledge.schema;
        let seed = (u64::from(context.store.notes.writes) << 20) + self.id as u64;
        let mut renderer = Renderer {
            schema,
            operation: self.operation,
            subject: schema.subjects.get(&self.id),
            cursors,
            random: Rng::with_seed(!seed),
            rendered: Rendered::default(),
        };
        let value = renderer.render(template, &context);
        let mut rendered = renderer.rendered;
        if is_success {
            let variant = Variant::of(self.operation, self.call);
            let applies =
                |blamed: &Variant| blamed.arguments.is_empty() || blamed.is_like(&variant);
            let blamed = self
                .plan
                .blamed
                .iter()
                .filter(|(blamed, _)| applies(blamed));
            rendered
                .doubts
                .extend(blamed.flat_map(|(_, pattern)| places(pattern, &value)));
            rendered
                .doubts
                .extend(self.stale_side_entities(template, context.store, &value));
        }
        (reply::from_value(&value), rendered)
    }

    /// The places at which a template has other entities as they were recorded, though their kind was written since.
    fn stale_side_entities(&self, template: &Node, store: &Store, value: &Json) -> Vec<Path> {
        let side_entities = self
            .knowledge
            .schema
            .side_entities
            .get(&self.id)
            .into_iter()
            .flatten();
        let written = side_entities.filter(|(_, kind, _)| {
            self.operation.verb == Verb::Read
                && (store.notes.written.contains(kind) || store.doubts_of(*kind).next().is_some())
        });
        let lists = written.map(|(path, ..)| {
            Path::new([reply::BODY]).join(&Vec::from_iter(
                path.0.iter().take_while(|step| &***step != EACH).cloned(),
            ))
        });
        lists
            .filter(|place| !template.has_related() && place.get(value).is_some())
            .collect()
    }
}

/// The name of a body's only member, if that is an object: `book` of `{"book": {"year": 2}}`.
fn wrapper(body: &Json) -> Option<&Name> {
    let mut members = body.members();
    let (name, inner) = members.next()?;
    (members.next().is_none() && inner.as_object().is_some()).then_some(name)
}

/// The places in a value that a path with [`EACH`] stands for.
fn places(pattern: &Path, value: &Json) -> Vec<Path> {
    let Some(index) = pattern.0.iter().position(|step| &**step == EACH) else {
        return vec![pattern.clone()];
    };
    let list = Path(pattern.0[..index].to_vec());
    let length = list
        .get(value)
        .and_then(Json::as_list)
        .map_or(0, <[Json]>::len);
    (0..length)
        .flat_map(|item| {
            places(
                &list.then(item.to_string()).join(&pattern.0[index + 1..]),
                value,
            )
        })
        .collect()
}
