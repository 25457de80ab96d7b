//! Finds the operation that a call is of.

use afterwire_api::conventions::{Address, Call, PATH};

use super::{OperationId, Target};
use crate::names;
use crate::prelude::*;

/// One segment of a route.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Segment {
    /// It is always this.
    Literal(Name),
    /// It is a value.
    Parameter {
        /// Named after the literal before it, so that routes which start alike have the same slots.
        slot: Name,
        /// What follows the value, as in `{id}:cancel`.
        suffix: Name,
    },
    /// All the rest of the path is one value, with slashes in it. It may be empty.
    Rest {
        /// What its value is called.
        slot: Name,
    },
}

/// A method and a path with parameters.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Route {
    /// In capitals.
    pub method: Name,
    /// Without the empty ones.
    pub segments: Vec<Segment>,
    /// The parameters of the query that make it another operation, as `?keys` and `?action=delete` do.
    pub switch: Name,
}

/// A parameter with one of these names may name an operation.
const SWITCHES: names::Words = names::Words(&[
    "action",
    "op",
    "operation",
    "method",
    "cmd",
    "command",
    "list",
]);

/// The parameters of a call's query that have no value, or name an operation.
pub(super) fn switch(call: &Call) -> Name {
    let is_word = |value: &str| {
        value
            .bytes()
            .all(|byte| byte.is_ascii_alphabetic() || b"._".contains(&byte))
    };
    let switches = call.query.iter().filter(|pair| {
        !pair.raw.contains('=') && is_word(&pair.name)
            || (SWITCHES.spell(&pair.name) && is_word(&pair.value))
    });
    let mut spelled = Vec::from_iter(switches.map(|pair| &*pair.raw));
    spelled.sort_unstable();
    spelled.join("&").into()
}

const TREE_SLOT: &str = "key";

/// For each segment of a path: `None` if it is a literal, or else what follows the parameter's value.
pub type Mask = Vec<Option<Name>>;

impl Route {
    /// The route of a path, unless a segment lacks the suffix that the mask has for it.
    pub(super) fn new(method: &Name, path: &[Name], mask: &[Option<Name>]) -> Option<Self> {
        let mut segments: Vec<Segment> = Vec::new();
        let mut noun = String::from("root");
        for (text, suffix) in path.iter().zip(mask) {
            let Some(suffix) = suffix else {
                noun = names::noun(text);
                segments.push(Segment::Literal(text.clone()));
                continue;
            };
            text.strip_suffix(&**suffix)
                .filter(|value| !value.is_empty())?;
            let is_namesake = |segment: &&Segment| {
                segment
                    .slot()
                    .is_some_and(|slot| slot.split('_').next() == Some(&noun))
            };
            let slot = match segments.iter().filter(is_namesake).count() {
                0 => noun.clone(),
                count => format!("{noun}_{}", count + 1),
            };
            segments.push(Segment::Parameter {
                slot: slot.into(),
                suffix: suffix.clone(),
            });
        }
        Some(Self {
            method: method.clone(),
            segments,
            switch: Name::default(),
        })
    }

    /// The route of all paths that start with `root`.
    pub(super) fn tree(method: &Name, root: &[Name]) -> Self {
        let slot = Segment::Rest {
            slot: TREE_SLOT.into(),
        };
        Self {
            method: method.clone(),
            segments: root
                .iter()
                .cloned()
                .map(Segment::Literal)
                .chain([slot])
                .collect(),
            switch: Name::default(),
        }
    }

    /// The slot that has all the rest of its paths, if one does.
    pub(crate) fn tree_slot(&self) -> Option<&Name> {
        self.last_slot()
            .filter(|_| matches!(self.segments.last(), Some(Segment::Rest { .. })))
    }

    /// Such as `/books/{book}`.
    pub fn template(&self) -> String {
        self.path(&|slot| format!("{{{slot}}}"))
    }

    /// The path with a text for each slot.
    pub fn path(&self, value: &dyn Fn(&Name) -> String) -> String {
        let segments = self.segments.iter().map(|segment| match segment {
            Segment::Literal(text) => text.to_string(),
            Segment::Parameter { slot, suffix } => value(slot) + suffix,
            Segment::Rest { slot } => value(slot),
        });
        format!("/{}", Vec::from_iter(segments).join("/"))
    }

    /// The names of its parameters.
    pub fn slots(&self) -> impl Iterator<Item = &Name> {
        self.segments.iter().filter_map(Segment::slot)
    }

    pub(crate) fn literals(&self) -> impl DoubleEndedIterator<Item = &Name> {
        self.segments.iter().filter_map(|segment| {
            if let Segment::Literal(text) = segment {
                Some(text)
            } else {
                None
            }
        })
    }

    /// The slot of its last segment, if that is a parameter.
    pub(crate) fn last_slot(&self) -> Option<&Name> {
        self.segments.last()?.slot()
    }

    /// The value of each slot in a path, if the route takes that path.
    pub fn values(&self, path: &[Name]) -> Option<Object> {
        let mut values = Object::default();
        if let Some(slot) = self.tree_slot() {
            let (root, rest) = path.split_at_checked(self.segments.len() - 1)?;
            return self
                .literals()
                .eq(root)
                .then(|| Object::from_iter([(slot.clone(), rest.join("/").into())]));
        }
        for (segment, text) in self.segments.iter().zip(path) {
            match segment {
                Segment::Literal(literal) if literal == text => {}
                Segment::Literal(_) | Segment::Rest { .. } => return None,
                Segment::Parameter { slot, suffix } => {
                    drop(values.insert(slot.clone(), text.strip_suffix(&**suffix)?.into()))
                }
            }
        }
        (path.len() == self.segments.len()).then_some(values)
    }

    fn mask(&self) -> Mask {
        let suffix = |segment: &Segment| {
            if let Segment::Parameter { suffix, .. } = segment {
                Some(suffix.clone())
            } else {
                None
            }
        };
        self.segments.iter().map(suffix).collect()
    }
}

impl Segment {
    fn slot(&self) -> Option<&Name> {
        if let Self::Parameter { slot, .. } | Self::Rest { slot } = self {
            Some(slot)
        } else {
            None
        }
    }
}

#[derive(Default)]
pub struct Router {
    operations: Map<Target, OperationId>,
    /// The masks of the routes of each length. Those with their literals earliest are first.
    masks: Map<usize, Vec<Mask>>,
    /// The starts of the paths whose whole rest is one value.
    trees: Set<Vec<Name>>,
}

impl Router {
    /// The operation of a target. A new target gets the next number.
    pub(super) fn add(&mut self, target: &Target) -> OperationId {
        if let Some(&known) = self.operations.get(target) {
            return known;
        }
        if let Target::Route(route) = target
            && route.tree_slot().is_some()
        {
            self.trees.insert(route.literals().cloned().collect());
        } else if let Target::Route(route) = target {
            let masks = self.masks.entry(route.segments.len()).or_default();
            if !masks.contains(&route.mask()) {
                masks.push(route.mask());
                masks.sort_by_cached_key(|mask| {
                    Vec::from_iter(
                        mask.iter()
                            .map(|suffix| suffix.as_ref().map(|suffix| suffix.is_empty())),
                    )
                });
            }
        }
        let id = self.operations.len();
        self.operations.insert(target.clone(), id);
        id
    }

    /// The operation of a call, whose arguments gain the parameters of its path.
    pub fn route(&self, call: &mut Call) -> Option<OperationId> {
        let Address::Route {
            method, segments, ..
        } = &call.address
        else {
            let operation = self.operations.get(&Target::of_call(call)?).copied();
            spell_out(call);
            return operation;
        };
        let trees = self
            .trees
            .iter()
            .filter(|root| segments.starts_with(root))
            .map(|root| Route::tree(method, root));
        let masks = self.masks.get(&segments.len()).into_iter().flatten();
        let routes = trees.chain(masks.filter_map(|mask| Route::new(method, segments, mask)));
        // A switch that no recording has is taken for a parameter like any other, unless it names an operation.
        let switch = switch(call);
        let switches = distinct([
            switch.clone(),
            if switch.contains('=') {
                switch
            } else {
                Name::default()
            },
        ]);
        let mut routes = routes.flat_map(|route| {
            switches.iter().map(move |switch| Route {
                switch: switch.clone(),
                ..route.clone()
            })
        });
        let (operation, route) = routes.find_map(|route| {
            Some((*self.operations.get(&Target::Route(route.clone()))?, route))
        })?;
        bind(&route, call);
        spell_out(call);
        Some(operation)
    }
}

/// Adds the parameters of a call's path to its arguments.
pub(super) fn bind(route: &Route, call: &mut Call) {
    let Address::Route { segments, .. } = &call.address else {
        return;
    };
    if let Some(mut values) = route.values(segments).filter(|values| !values.is_empty()) {
        let folder = route
            .tree_slot()
            .filter(|_| call.path.ends_with('/'))
            .and_then(|slot| values.get_mut(slot))
            .filter(|key| !key.is_blank());
        folder
            .into_iter()
            .for_each(|key| *key = format!("{}/", key.as_str().unwrap_or_default()).into());
        call.arguments = Path::new([PATH]).put(&call.arguments, Some(values.into()));
    }
}

/// Replaces arguments in a notation of their own by plain members.
pub(super) fn spell_out(call: &mut Call) {
    if let Some(arguments) = super::patches::spelled_out(&call.arguments) {
        call.arguments = arguments;
    }
}
