//! Makes an answer from a template.
//!
//! A template and the context of a call go in. The answer comes out as one value (see [`reply`]), and [`Rendered`] says
//! which places in it are guesses.

use afterwire_api::conventions::Call;
use fastrand::Rng;

use super::context::{Context, Source, Which};
use super::directory::Directory;
use super::hints::Hints;
use super::link::Link;
use super::related::Related;
use super::{Choice, Fill, Node, reply};
use crate::prelude::*;
use crate::query::cursors::Cursors;
use crate::schema::view::{Presenter, ViewId};
use crate::schema::{Schema, Subject};
use crate::values::clock::Clock;
use crate::values::leaves;
use crate::visit::Operation;
use crate::visit::shaping::Variant;

// What each recorded argument adds to the similarity of a call, by what the call sends for it.
const SAME_VALUE: i64 = 3;
const OTHER_VALUE: i64 = 1;
const NOT_SENT: i64 = -1;

/// What is known of an answer beside its value. The paths are places in that value.
#[derive(Default)]
pub struct Rendered {
    /// The values that are guesses.
    pub doubts: Vec<Path>,
    /// The values that differ from one call to the next.
    pub made_up: Vec<Path>,
    /// The cursors that it gives out, each with the key of the entity that it points at.
    pub cursors: Vec<(Name, Name)>,
}

pub struct Renderer<'r> {
    pub schema: &'r Schema,
    pub operation: &'r Operation,
    pub subject: Option<&'r Subject>,
    pub cursors: &'r Cursors,
    pub random: Rng,
    pub rendered: Rendered,
}

/// What a call asks of the whole response.
pub(super) fn whole_selection(call: &Call) -> Option<Rc<Selection>> {
    let mut whole = Selection::usual();
    whole
        .named
        .insert(reply::BODY.into(), call.selection.clone()?);
    Some(whole.into())
}

impl Renderer<'_> {
    pub fn render(&mut self, template: &Node, context: &Context<'_>) -> Json {
        let selection = whole_selection(context.call);
        self.node(template, context, selection.as_deref(), &Path::default())
            .unwrap_or_default()
    }

    fn doubt(&mut self, at: &Path) {
        self.rendered.doubts.push(at.clone());
    }

    /// The value for the place `at`. `None` if the answer leaves it out.
    fn node(
        &mut self,
        node: &Node,
        context: &Context<'_>,
        selection: Option<&Selection>,
        at: &Path,
    ) -> Option<Json> {
        match node {
            Node::Absent => None,
            Node::Constant(value) => Some(value.clone()),
            Node::Fill(fill, rivals) => Some(self.fill(fill, rivals, context, at)),
            Node::Object(members) => Some(self.object(members, context, selection, at)),
            Node::Items(items) => Some(self.items(items, context, selection, at)),
            Node::Rows(item) => Some(self.rows(item, context, selection, at)),
            Node::Subject(path) => Some(self.subject(path, context, selection, at)),
            Node::Related(related) => Some(self.related(related, context, at)),
            Node::Directory(directory) => Some(self.directory(directory, context, at)),
            Node::Link(link) => self.link(link, context, at),
            Node::Choice(choice) => {
                let chosen = self.choose(choice, context, at);
                self.node(chosen, context, selection, at)
            }
            Node::Likely(likely) => {
                self.doubt(at);
                self.node(likely, context, selection, at)
            }
            Node::Guess(recorded) => {
                self.doubt(at);
                most_similar(recorded, context.call)
            }
        }
    }

    fn object(
        &mut self,
        members: &Map<Name, Node>,
        context: &Context<'_>,
        selection: Option<&Selection>,
        at: &Path,
    ) -> Json {
        let mut object = Object::default();
        for (name, member) in members {
            if selection.is_some_and(|selection| !selection.wants(name)) {
                continue;
            }
            let inner = selection.and_then(|selection| selection.named.get(name));
            let place = at.then(name.clone());
            if let Some(value) = self.node(member, context, inner.map(Rc::as_ref), &place) {
                object.insert(name.clone(), value);
            }
        }
        object.into()
    }

    fn items(
        &mut self,
        items: &[Node],
        context: &Context<'_>,
        selection: Option<&Selection>,
        at: &Path,
    ) -> Json {
        let render_item = |(index, item): (usize, &Node)| {
            self.node(item, context, selection, &at.then(index.to_string()))
        };
        items.iter().enumerate().filter_map(render_item).collect()
    }

    fn rows(
        &mut self,
        item: &Node,
        context: &Context<'_>,
        selection: Option<&Selection>,
        at: &Path,
    ) -> Json {
        let render_row = |row: usize| {
            let context = Context {
                row,
                ..context.clone()
            };
            self.node(item, &context, selection, &at.then(row.to_string()))
        };
        (0..context.rows.len()).filter_map(render_row).collect()
    }

    fn related(&mut self, related: &Related, context: &Context<'_>, at: &Path) -> Json {
        let found = related.find(self.schema, self.operation, context);
        let mut presenter = Presenter {
            schema: self.schema,
            store: context.store,
            doubts: &mut self.rendered.doubts,
        };
        let show = |(index, (view, key)): (usize, (ViewId, Name))| {
            let view = &self.schema.views[view];
            let entity = context.store.get(view.kind, &key)?;
            Some(presenter.show(view, entity, &at.then(index.to_string()), 0))
        };
        found.into_iter().enumerate().filter_map(show).collect()
    }

    fn directory(&mut self, directory: &Directory, context: &Context<'_>, at: &Path) -> Json {
        let (names, is_sure) = directory.names(context);
        if !is_sure {
            self.doubt(at);
        }
        names.into_iter().map(Json::from).collect()
    }

    fn link(&mut self, link: &Link, context: &Context<'_>, at: &Path) -> Option<Json> {
        let base = self.node(&link.base, context, None, at)?;
        let values = link
            .parameters
            .iter()
            .map(|(name, parameter)| (name, self.node(parameter, context, None, at)))
            .collect();
        let url = link.spell(base.as_str()?, &context.call.query, &values);
        Some(url.into())
    }

    /// The side that the condition picks. It is in doubt if a rival would pick the other.
    fn choose<'c>(&mut self, choice: &'c Choice, context: &Context<'_>, at: &Path) -> &'c Node {
        let holds = context.holds(&choice.condition);
        if choice
            .rivals
            .iter()
            .any(|rival| context.holds(rival) != holds)
        {
            self.doubt(at);
        }
        if holds {
            &choice.then
        } else {
            &choice.otherwise
        }
    }

    /// The current entity, as the view at `path` of the body shows it.
    fn subject(
        &mut self,
        path: &Path,
        context: &Context<'_>,
        selection: Option<&Selection>,
        at: &Path,
    ) -> Json {
        let (Some(subject), Some(row)) = (self.subject, context.rows.get(context.row)) else {
            self.doubt(at);
            return Json::Null;
        };
        let mut presenter = Presenter {
            schema: self.schema,
            store: context.store,
            doubts: &mut self.rendered.doubts,
        };
        if let Some(selection) = selection {
            let view = subject
                .views
                .iter()
                .find(|(view_path, ..)| view_path == path)
                .map(|(.., view)| &self.schema.views[*view]);
            let section = view.map(|view| view.section.clone()).unwrap_or_default();
            return presenter.select(subject.kind, &section, &row.entity, selection, at);
        }
        let variant = Variant::of(self.operation, context.call);
        let (view, is_sure) = self.schema.view_for(subject, path, &variant);
        let shown = presenter.show(&view, &row.entity, at, 0);
        if !is_sure {
            self.doubt(at);
        }
        shown
    }

    /// A computed value. It is in doubt if its data is, if it cannot be computed, or if a rival gives another.
    fn fill(&mut self, fill: &Fill, rivals: &[Fill], context: &Context<'_>, at: &Path) -> Json {
        let value = self.evaluate(fill, context);
        let is_proved = is_sure(fill, context)
            && value.is_some()
            && rivals
                .iter()
                .all(|rival| self.evaluate(rival, context) == value);
        if !is_proved {
            self.doubt(at);
        }
        if matches!(fill, Fill::Now(_) | Fill::Random(..)) {
            self.rendered.made_up.push(at.clone());
        }
        let may_be_cursor =
            context.page.is_some() && matches!(fill, Fill::Text(_) | Fill::Cursor(_));
        if may_be_cursor && let Some(text) = value.as_ref().and_then(Json::to_key) {
            self.note_cursor(text, context, at);
        }
        value.unwrap_or_default()
    }

    /// If the place is named like a cursor, notes the entity that `text` points at, for the call that sends it back.
    fn note_cursor(&mut self, text: Name, context: &Context<'_>, at: &Path) {
        let hints = Hints::of(at);
        if !hints.is_cursor() {
            return;
        }
        let is_per_row = at.0.iter().any(|step| step.parse::<usize>().is_ok());
        let which = if is_per_row || hints.is_start() {
            Which::Current
        } else {
            Which::Last
        };
        if let Some(row) = context.entity(which) {
            self.rendered.cursors.push((text, row.key));
        }
    }

    fn evaluate(&mut self, fill: &Fill, context: &Context<'_>) -> Option<Json> {
        match fill {
            Fill::Value(source, cast) => match context.value(source)? {
                Json::Null => Some(Json::Null),
                value => cast.apply(value),
            },
            Fill::Text(pattern) => pattern.fill(&|source| context.value(source)),
            Fill::Time(source, format) => {
                Some(format.spell(Clock::of(&context.value(source)?)?.time))
            }
            Fill::Part(field, is_decoded) => context.part(field, *is_decoded),
            Fill::Now(stamp) => Some(stamp.at(context.now)),
            Fill::Random(token_format, _) => Some(token_format.draw(&mut self.random)),
            Fill::Cursor(which) => Some(self.cursors.for_key(&context.entity(*which)?.key).into()),
        }
    }
}

/// Whether a fill gives what the application would, as far as is known.
fn is_sure(fill: &Fill, context: &Context<'_>) -> bool {
    match fill {
        Fill::Value(source, _) | Fill::Time(source, _) => !is_in_doubt(source, context),
        Fill::Part(field, _) => {
            !is_in_doubt(&Source::Field(Which::Current, field.clone()), context)
        }
        Fill::Text(pattern) => !pattern.sources().any(|source| is_in_doubt(source, context)),
        Fill::Now(_) | Fill::Random(_, true) => true,
        Fill::Random(_, false) | Fill::Cursor(_) => false,
    }
}

/// Whether a source reads a field whose stored value is a guess.
fn is_in_doubt(source: &Source, context: &Context<'_>) -> bool {
    let Context { kind, store, .. } = *context;
    match source {
        Source::Field(which, field) => context
            .entity(*which)
            .is_some_and(|row| field.is_in_doubt(kind, &row.entity, store)),
        Source::Aggregate(_, field) => store
            .entities(kind)
            .values()
            .any(|entity| field.is_in_doubt(kind, entity, store)),
        // Its doubts are not kept.
        Source::Former => true,
        Source::Asked | Source::Argument(_) | Source::Figure(..) | Source::RequestPath => false,
    }
}

/// The value that was recorded for the arguments most like those of the call. Of several, the first.
fn most_similar(recorded: &[(Json, Option<Json>)], call: &Call) -> Option<Json> {
    let (_, value) = recorded
        .iter()
        .rev()
        .max_by_key(|(arguments, _)| similarity(arguments, &call.arguments))?;
    value.clone()
}

/// How alike the arguments of two calls are. The more, the more alike.
pub fn similarity(recorded: &Json, arguments: &Json) -> i64 {
    let score = |(path, value): (Path, &Json)| match path.get(arguments) {
        Some(other) if other == value => SAME_VALUE,
        Some(_) => OTHER_VALUE,
        None => NOT_SENT,
    };
    leaves(recorded).into_iter().map(score).sum()
}
