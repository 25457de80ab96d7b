//! Lists the sources that a scalar may come from, given its place and its call, with the likeliest first.
//!
//! Nothing here looks at the recorded values: the caller tests each source against them.

use afterwire_api::conventions::{HEADER, PATH};

use super::Learner;
use crate::field::Field;
use crate::names::{self, Likeness, Words};
use crate::prelude::*;
use crate::template::context::{Aggregate, Context, Figure, Source, Which};
use crate::template::hints::{Hints, is_next_key};
use crate::values::placed_scalars;

/// How many arguments are tried, and how many fields.
const MOST_SOURCES: usize = 80;
/// Fields that name an entity in a message, though they are no address.
const TITLE: Words = Words(&["title"]);

impl Learner<'_> {
    /// All that a scalar may come from, the likeliest first.
    pub(super) fn sources(&self, path: &Path, hints: &Hints, context: &Context<'_>) -> Vec<Source> {
        let arguments = argument_sources(context);
        let fields = self.field_sources(likely_entities(path, hints, context));
        let figures: Vec<Source> = likely_figures(path, hints, context)
            .iter()
            .map(|&(figure, added)| Source::Figure(figure, added))
            .collect();
        if context.page.is_none() {
            let asked = vec![Source::Asked];
            let request_path = vec![Source::RequestPath];
            return [asked, fields, arguments, figures, request_path].concat();
        }
        if self.habits.has_keyed_cursors || (path.is_repeated() && !hints.is_cursor()) {
            [fields, figures, arguments].concat()
        } else {
            [figures, fields, arguments].concat()
        }
    }

    /// The direct fields of each of the entities, the identity first.
    fn field_sources(&self, entities: &[Which]) -> Vec<Source> {
        let Some(kind) = self.kind else {
            return Vec::new();
        };
        let kind = &self.schema.kinds[kind];
        let direct = kind.catalog.fields.iter().filter(|field| field.is_direct());
        let mut fields: Vec<&Field> = direct.take(MOST_SOURCES).collect();
        fields.sort_by_key(|field| kind.identity.as_ref() != Some(&field.own_path()));

        let mut sources = Vec::new();
        for &which in entities {
            for &field in &fields {
                sources.push(Source::Field(which, field.clone()));
            }
        }
        sources
    }

    /// The sources that the name of the place points to. `sources` are those of [`Self::sources`].
    pub(super) fn named_sources(
        &self,
        path: &Path,
        hints: &Hints,
        sources: &[Source],
        is_listing: bool,
    ) -> Vec<Source> {
        if is_listing && let Some(parts) = self.parts_of_next_key(path) {
            return parts;
        }
        let mut named = self.named_figures(path, hints, is_listing);

        // A list whose answer shows no entities, but a number at its top, is a count.
        let may_be_count = is_listing && path.0.len() <= 2 && self.subject_paths.is_empty();
        if may_be_count && named.is_empty() {
            named.push(Source::Figure(Figure::Total, 0));
        }
        if let Some(aggregate) = hints.aggregate
            && let Some(field) = self.aggregated_field(path)
        {
            named.push(Source::Aggregate(aggregate, field));
        }
        // `total_comments` may add up the `total_comments` of the entities.
        if is_listing
            && hints.is_surely_total()
            && let Some(field) = self.field_named(path.last())
        {
            named.push(Source::Aggregate(Aggregate::Sum, field));
        }

        if named.is_empty() || !is_listing {
            let namesakes = sources.iter().filter(|source| is_namesake(source, path));
            named.extend(namesakes.cloned());
        }
        named
    }

    /// For a member of an object such as `next_key`: that field of the last entity, or of the first of the next page.
    fn parts_of_next_key(&self, path: &Path) -> Option<Vec<Source>> {
        let holder = path.0.iter().position(|step| is_next_key(step))?;
        let field = Path(path.0[holder + 1..].to_vec());
        let is_field = !field.is_root() && self.schema.kinds[self.kind?].shape.has(&field);
        is_field.then(|| {
            [Which::Last, Which::Following]
                .map(|which| Source::Field(which, Field::at(&field)))
                .into()
        })
    }

    fn named_figures(&self, path: &Path, hints: &Hints, is_listing: bool) -> Vec<Source> {
        let is_keyed_cursor =
            self.habits.has_keyed_cursors && hints.is_cursor() && !hints.is_size();
        if is_keyed_cursor || path.is_repeated() {
            return Vec::new();
        }
        hints
            .figures()
            .iter()
            .filter(|(figure, _)| is_listing || *figure == Figure::Count)
            .map(|&(figure, added)| Source::Figure(figure, added))
            .collect()
    }

    /// `price`, for a place such as `avg_price` or `price.avg`.
    fn aggregated_field(&self, path: &Path) -> Option<Field> {
        let mut words = names::words(path.last());
        words.retain(|word| Hints::of(&Path::new([word.as_str()])).aggregate.is_none());
        self.field_named(&words.join("_"))
            .or_else(|| self.field_named(path.parent().last()))
    }

    fn field_named(&self, name: &str) -> Option<Field> {
        self.schema.kinds[self.kind?].catalog.resolve(name).cloned()
    }
}

/// Whether a source says which entity a call is about.
pub(super) fn identifies_entity(source: &Source) -> bool {
    match source {
        Source::Asked | Source::RequestPath => true,
        Source::Argument(argument) => {
            argument.first() == PATH || names::is_address(argument.last_name())
        }
        Source::Field(_, field) => {
            names::is_address(field.last_name()) || TITLE.spell(field.last_name())
        }
        Source::Figure(..) | Source::Aggregate(..) | Source::Former => false,
    }
}

/// Whether a source is named like the place.
pub(super) fn is_namesake(source: &Source, path: &Path) -> bool {
    let name = path.last_name();
    let is_same_noun = |other: &str| names::likeness(other, name) >= Likeness::SameNoun;
    match source {
        Source::Argument(argument) => is_same_noun(argument.last_name()),
        Source::Field(_, field) => {
            is_same_noun(field.last_name())
                || (identifies_entity(source) && names::is_identity(name))
        }
        Source::Asked => names::is_address(name),
        Source::Figure(..) | Source::Aggregate(..) | Source::RequestPath | Source::Former => false,
    }
}

/// The scalars that a call sent, other than its headers.
fn argument_sources(context: &Context<'_>) -> Vec<Source> {
    placed_scalars(&context.call.arguments)
        .into_iter()
        .filter(|(argument, _)| argument.first() != HEADER)
        .take(MOST_SOURCES)
        .map(|(argument, _)| Source::Argument(argument))
        .collect()
}

/// The entities whose fields a place may hold. Beside the items of a list, only a cursor holds a field.
fn likely_entities(path: &Path, hints: &Hints, context: &Context<'_>) -> &'static [Which] {
    let is_per_row = path.is_repeated() || context.page.is_none();
    if is_per_row || hints.is_start() {
        return &[Which::Current];
    }
    let may_mark_end = hints.is_cursor()
        || hints.direction.is_some()
        || path.dotted().to_lowercase().contains("last");
    if may_mark_end {
        &[Which::Last, Which::Following]
    } else {
        &[]
    }
}

/// The figures that a place may hold, each with what is added to it.
fn likely_figures(path: &Path, hints: &Hints, context: &Context<'_>) -> &'static [(Figure, i64)] {
    use Figure::{All, Count, End, Index, Limit, Offset, Page, Pages, PreviousOffset, Total};
    if context.page.is_none() {
        &[(Count, 0)]
    } else if path.is_repeated() {
        &[(Index, 0), (Index, 1)]
    } else if hints.is_start() {
        &[(Offset, 0), (Offset, 1), (PreviousOffset, 0)]
    } else if hints.is_cursor() {
        &[(End, 0), (End, -1), (End, 1), (Page, 1), (Limit, 0)]
    } else if path.last() == "content-range" {
        &[(Offset, 0), (End, -1), (End, 0), (Total, 0)]
    } else {
        &[
            (Total, 0),
            (Count, 0),
            (All, 0),
            (Limit, 0),
            (Offset, 0),
            (Page, 0),
            (Pages, 0),
            (End, 0),
            (Offset, 1),
        ]
    }
}
