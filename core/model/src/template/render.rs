//! Makes an answer from a template.

use afterwire_api::conventions::Call;
use fastrand::Rng;

use super::context::{Context, Source, Which};
use super::hints::Hints;
use super::{Fill, Node, reply};
use crate::prelude::*;
use crate::query::cursors::Cursors;
use crate::schema::view::Presenter;
use crate::schema::{Schema, Subject};
use crate::values::leaves;
use crate::visit::Operation;
use crate::visit::shaping::Variant;

/// What is known of an answer beside its value. The paths are places in that.
#[derive(Default)]
pub struct Rendered {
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
        self.node(
            template,
            context,
            whole_selection(context.call).as_deref(),
            &Path::default(),
        )
        .unwrap_or_default()
    }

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
            Node::Fill(fill, rivals) => self.fill(fill, rivals, context, at),
            Node::Object(members) => {
                let mut object = Object::default();
                for (name, member) in members
                    .iter()
                    .filter(|(name, _)| selection.is_none_or(|selection| selection.wants(name)))
                {
                    let inner = selection.and_then(|selection| selection.named.get(name));
                    object.extend(
                        self.node(
                            member,
                            context,
                            inner.map(Rc::as_ref),
                            &at.then(name.clone()),
                        )
                        .map(|value| (name.clone(), value)),
                    );
                }
                Some(object.into())
            }
            Node::Items(items) => Some(
                items
                    .iter()
                    .enumerate()
                    .filter_map(|(index, item)| {
                        self.node(item, context, selection, &at.then(index.to_string()))
                    })
                    .collect(),
            ),
            Node::Rows(item) => Some(
                (0..context.rows.len())
                    .filter_map(|row| {
                        self.node(
                            item,
                            &Context {
                                row,
                                ..context.clone()
                            },
                            selection,
                            &at.then(row.to_string()),
                        )
                    })
                    .collect(),
            ),
            Node::Subject(path) => self.subject(path, context, selection, at),
            Node::Related(related) => {
                let mut presenter = Presenter {
                    schema: self.schema,
                    store: context.store,
                    doubts: &mut self.rendered.doubts,
                };
                let found = related
                    .find(self.schema, self.operation, context)
                    .into_iter()
                    .enumerate();
                let shown = found.filter_map(|(index, (view, key))| {
                    let view = &self.schema.views[view];
                    Some(presenter.show(
                        view,
                        context.store.get(view.kind, &key)?,
                        &at.then(index.to_string()),
                        0,
                    ))
                });
                Some(shown.collect())
            }
            Node::Directory(directory) => {
                let (names, is_sure) = directory.names(context);
                self.rendered.doubts.extend((!is_sure).then(|| at.clone()));
                Some(names.into_iter().map(Json::from).collect())
            }
            Node::Link(link) => {
                let base = self.node(&link.base, context, None, at)?;
                let values = link
                    .parameters
                    .iter()
                    .map(|(name, parameter)| (name, self.node(parameter, context, None, at)))
                    .collect();
                Some(
                    link.spell(base.as_str()?, &context.call.query, &values)
                        .into(),
                )
            }
            Node::Choice(choice) => {
                let holds = context.holds(&choice.condition);
                if choice
                    .rivals
                    .iter()
                    .any(|rival| context.holds(rival) != holds)
                {
                    self.rendered.doubts.push(at.clone());
                }
                self.node(
                    if holds {
                        &choice.then
                    } else {
                        &choice.otherwise
                    },
                    context,
                    selection,
                    at,
                )
            }
            Node::Likely(likely) => {
                self.rendered.doubts.push(at.clone());
                self.node(likely, context, selection, at)
            }
            Node::Guess(recorded) => {
                self.rendered.doubts.push(at.clone());
                recorded
                    .iter()
                    .rev()
                    .max_by_key(|(arguments, _)| similarity(arguments, &context.call.arguments))?
                    .1
                    .clone()
            }
        }
    }

    fn subject(
        &mut self,
        path: &Path,
        context: &Context<'_>,
        selection: Option<&Selection>,
        at: &Path,
    ) -> Option<Json> {
        let (Some(subject), Some(row)) = (self.subject, context.rows.get(context.row)) else {
            self.rendered.doubts.push(at.clone());
            return Some(Json::Null);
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
                .find(|(own, ..)| own == path)
                .map(|(.., view)| &self.schema.views[*view]);
            let section = view.map(|view| view.section.clone()).unwrap_or_default();
            // A document is a whole result, of which a selection asks as it does of the response.
            return Some(presenter.select(subject.kind, &section, &row.entity, selection, at));
        }
        let (view, is_sure) =
            self.schema
                .view_for(subject, path, &Variant::of(self.operation, context.call));
        let shown = presenter.show(&view, &row.entity, at, 0);
        if !is_sure {
            self.rendered.doubts.push(at.clone());
        }
        Some(shown)
    }

    fn fill(
        &mut self,
        fill: &Fill,
        rivals: &[Fill],
        context: &Context<'_>,
        at: &Path,
    ) -> Option<Json> {
        let value = self.evaluate(fill, context);
        let is_in_doubt = |source: &Source| match source {
            Source::Field(which, field) => context
                .entity(*which)
                .is_some_and(|row| field.is_in_doubt(context.kind, &row.entity, context.store)),
            Source::Aggregate(_, field) => context
                .store
                .entities(context.kind)
                .values()
                .any(|entity| field.is_in_doubt(context.kind, entity, context.store)),
            _ => false,
        };
        let is_sure = match fill {
            Fill::Value(source, _) => !is_in_doubt(source),
            Fill::Text(pattern) => !pattern.sources().any(is_in_doubt),
            Fill::Now(_) | Fill::Random(_, true) => true,
            Fill::Random(_, false) | Fill::Cursor(_) => false,
        };
        if !is_sure
            || value.is_none()
            || rivals
                .iter()
                .any(|rival| self.evaluate(rival, context) != value)
        {
            self.rendered.doubts.push(at.clone());
        }
        if matches!(fill, Fill::Now(_) | Fill::Random(..)) {
            self.rendered.made_up.push(at.clone());
        }
        if let Some(cursor) = value
            .as_ref()
            .and_then(Json::to_key)
            .filter(|_| context.page.is_some() && matches!(fill, Fill::Text(_) | Fill::Cursor(_)))
        {
            let hints = Hints::of(at);
            let is_per_row = at.0.iter().any(|step| step.parse::<usize>().is_ok());
            let row = context.entity(if is_per_row || hints.is_start() {
                Which::Current
            } else {
                Which::Last
            });
            self.rendered.cursors.extend(
                row.filter(|_| hints.is_cursor())
                    .map(|row| (cursor, row.key)),
            );
        }
        Some(value.unwrap_or_default())
    }

    fn evaluate(&mut self, fill: &Fill, context: &Context<'_>) -> Option<Json> {
        match fill {
            Fill::Value(source, cast) => context.value(source).and_then(|value| {
                if value.is_null() {
                    Some(value)
                } else {
                    cast.apply(value)
                }
            }),
            Fill::Text(pattern) => pattern.fill(&|source| context.value(source)),
            Fill::Now(stamp) => Some(stamp.at(context.now)),
            Fill::Random(token_format, _) => Some(token_format.draw(&mut self.random)),
            Fill::Cursor(which) => Some(self.cursors.for_key(&context.entity(*which)?.key).into()),
        }
    }
}

/// How alike the arguments of two calls are. The more, the more alike.
pub fn similarity(recorded: &Json, arguments: &Json) -> i64 {
    let score = |(path, value): (Path, &Json)| match path.get(arguments) {
        Some(other) if other == value => 3,
        Some(_) => 1,
        None => -1,
    };
    leaves(recorded).into_iter().map(score).sum()
}
