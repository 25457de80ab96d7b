//! Takes a call's choice of members, such as `?fields=title`, and gives the view to answer it with.
//!
//! A choice that no recording has gets a view that is put together from the recorded ones.

use afterwire_api::words::singular;

use super::shape::Shape;
use super::view::View;
use super::{DOCUMENT, Schema, Subject};
use crate::names::Words;
use crate::prelude::*;
use crate::store::UNSHOWN;
use crate::visit::shaping::Variant;

/// These arguments leave out what they do not name. Others, such as `expand`, only add.
const NARROWING: Words = Words(&["select", "fields", "columns", "retrieve", "projection"]);

/// A recorded choice of members, and the view that answered it.
type Choice<'v, 's> = (&'v Variant, &'s View);

impl Schema {
    /// The view at one of a subject's paths for a choice of members, and whether the recordings bear it out.
    pub fn view_for(
        &self,
        subject: &Subject,
        path: &Path,
        variant: &Variant,
    ) -> (Cow<'_, View>, bool) {
        let recorded = subject
            .views
            .iter()
            .filter(|(at, ..)| at == path)
            .map(|(_, known, view)| (known, &self.views[*view]));
        if let Some((_, view)) = recorded.clone().find(|(known, _)| *known == variant) {
            return (Cow::Borrowed(view), true);
        }
        let first = recorded.clone().next().map(|(_, view)| view);

        // Another operation that shows entities in the same way may show what these arguments do.
        let related = self
            .subjects
            .values()
            .filter(|other| other.kind == subject.kind || other.paths == subject.paths)
            .flat_map(|other| &other.views);
        for (at, known, other) in related.clone() {
            let other = &self.views[*other];
            let fits = at == path
                && known == variant
                && recorded.clone().any(|(_, view)| shows_part_of(other, view));
            if !fits {
                continue;
            }
            return match first {
                Some(view) if other.kind != subject.kind => {
                    (Cow::Owned(narrowed_like(view, other)), false)
                }
                _ => (Cow::Borrowed(other), true),
            };
        }

        // The usual view is the one that was asked for with the fewest arguments.
        let argument_count = |(known, _): &Choice<'_, '_>| known.arguments.len();
        let usual = recorded.clone().min_by_key(argument_count).or_else(|| {
            related
                .map(|(_, known, view)| (known, &self.views[*view]))
                .filter(|(_, view)| view.kind == subject.kind)
                .min_by_key(argument_count)
        });
        let Some((_, usual)) = usual else {
            let whole = View::new(subject.kind, Path::default(), false);
            return (Cow::Owned(whole), true);
        };
        if variant.arguments.is_empty() {
            return (Cow::Borrowed(usual), subject.views.is_empty());
        }
        if named_paths(&self.kinds[subject.kind].shape, variant).is_empty()
            && let Some((_, nearest)) = recorded
                .clone()
                .min_by_key(|(known, _)| known.distance(variant))
        {
            return (Cow::Borrowed(nearest), false);
        }
        let alike: Vec<_> = recorded
            .filter(|(known, _)| known.is_like(variant))
            .collect();
        let (view, is_resolved) = self.vary(usual, &alike, variant);
        (Cow::Owned(view), is_resolved && !alike.is_empty())
    }

    /// The view for other names in the same arguments, and whether each name is a known member.
    ///
    /// It shows the named members, and what the `alike` recordings showed unasked.
    fn vary(&self, usual: &View, alike: &[Choice<'_, '_>], variant: &Variant) -> (View, bool) {
        let kind = &self.kinds[usual.kind];
        let wanted = named_paths(&kind.shape, variant);
        let narrows = variant
            .arguments
            .iter()
            .any(|(argument, _)| NARROWING.are_in(argument.last()));
        // Each recorded view, with the members that its call named.
        let recorded: Vec<(Vec<Path>, &View)> = alike
            .iter()
            .map(|&(known, view)| (named_paths(&kind.shape, known), view))
            .collect();
        let is_shown_unasked = |path: &Path| {
            if !recorded.is_empty() {
                recorded
                    .iter()
                    .any(|(named, view)| view.shape.has(path) && !named.contains(path))
            } else if narrows && !wanted.is_empty() {
                kind.identity.as_ref() == Some(path)
                    || !wanted.iter().any(|named| named.parent() == path.parent())
            } else {
                usual.shape.has(path)
            }
        };

        let mut view = alike.first().map_or(usual, |(_, view)| view).clone();
        let ever_named = wanted
            .iter()
            .chain(recorded.iter().flat_map(|(named, _)| named));
        for level in distinct(ever_named.map(Path::parent)) {
            let Some(shape) = kind.shape.at(&level) else {
                continue;
            };
            for name in shape.members.keys() {
                let path = level.then(name.clone());
                if wanted.iter().any(|named| named.starts_with(&path)) || is_shown_unasked(&path) {
                    view.hidden.swap_remove(&path);
                } else {
                    view.hidden.insert(path);
                }
            }
        }

        // If `?with=author` showed the whole author, `?with=publisher` shows the whole publisher.
        let has_expanded = recorded.iter().any(|(named, shown)| {
            named
                .iter()
                .any(|path| shown.links.contains_key(path) && !usual.links.contains_key(path))
        });
        view.links.clone_from(&usual.links);
        if has_expanded || !narrows {
            for path in &wanted {
                let mut views_of_kind = self.views.iter().filter(|other| other.kind == usual.kind);
                if let Some(&inner) = views_of_kind.find_map(|other| other.links.get(path)) {
                    view.links.insert(path.clone(), inner);
                }
            }
        }
        view.shape.merge(&kind.shape);
        // An application that left out a member which it was asked for may spell names otherwise than its answers do.
        let has_obeyed = recorded
            .iter()
            .all(|(named, shown)| named.iter().all(|path| shown.shape.has(path)));
        let is_resolved = has_obeyed && !wanted.is_empty() && wanted.len() == variant.named.len();
        (view, is_resolved)
    }
}

/// Whether `part` shows the same section as `whole`, and no member that `whole` does not.
fn shows_part_of(part: &View, whole: &View) -> bool {
    let mut names = part.shape.members.keys();
    whole.section == part.section && names.all(|name| whole.shape.members.contains_key(name))
}

/// `view` without the members that `model` lacks.
fn narrowed_like(view: &View, model: &View) -> View {
    let mut narrowed = view.clone();
    for name in view.shape.members.keys() {
        if !model.shape.members.contains_key(name) {
            narrowed.hidden.insert(Path::member(name));
        }
    }
    narrowed
}

/// The members of a shape that a choice names.
fn named_paths(shape: &Shape, variant: &Variant) -> Vec<Path> {
    variant
        .named
        .iter()
        .filter_map(|name| {
            member_named(shape, name).or_else(|| member_named(shape, &singular(name).into()))
        })
        .collect()
}

/// A member of that name, at the top or in a section such as `attributes`.
fn member_named(shape: &Shape, name: &Name) -> Option<Path> {
    if shape.members.contains_key(name) {
        return Some(Path::member(name));
    }
    // A document has only its value, and perhaps its slots.
    if shape.members.len() <= 2
        && let Some(document) = shape.members.get(DOCUMENT)
    {
        return Some(Path::new([DOCUMENT]).join(&member_named(document, name)?.0));
    }
    let (section, _) = shape
        .members
        .iter()
        .find(|(section, inner)| &***section != UNSHOWN && inner.members.contains_key(name))?;
    Some(Path::member(section).then(name.clone()))
}
