//! Finds the operation that a call is of.
//!
//! A [`Router`] is given the target of each recorded call. It then takes any call, and gives the number of its operation.

use afterwire_api::conventions::{Address, Call, PATH};

use super::{OperationId, Target, patches};
use crate::names::{self, Words};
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
    /// All of the path that the other segments leave is one value, with slashes in it. It may be empty.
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
const SWITCHES: Words = Words(&[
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
    let mut spelled: Vec<&str> = Vec::new();
    for pair in call.query.iter() {
        let is_flag = !pair.raw.contains('=') && is_word(&pair.name);
        let names_operation = SWITCHES.spell(&pair.name) && is_word(&pair.value);
        if is_flag || names_operation {
            spelled.push(&pair.raw);
        }
    }
    spelled.sort_unstable();
    spelled.join("&").into()
}

/// What the value of a [`Segment::Rest`] is called.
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
            let value = text.strip_suffix(&**suffix)?;
            if value.is_empty() {
                return None;
            }
            let slot = unique_slot(&noun, &segments);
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

    /// The route of all paths that start with `root` and end as `ending` does, with a key between.
    pub(super) fn tree(method: &Name, root: &[Name], ending: Vec<Segment>) -> Self {
        let mut segments: Vec<Segment> = root.iter().cloned().map(Segment::Literal).collect();
        segments.push(Segment::Rest {
            slot: TREE_SLOT.into(),
        });
        segments.extend(ending);
        Self {
            method: method.clone(),
            segments,
            switch: Name::default(),
        }
    }

    /// The index of the segment that stands for a key with slashes in it.
    fn key_index(&self) -> Option<usize> {
        self.segments
            .iter()
            .position(|segment| matches!(segment, Segment::Rest { .. }))
    }

    /// The slot that has all the rest of its paths, if one does.
    pub(crate) fn tree_slot(&self) -> Option<&Name> {
        match self.segments.last()? {
            Segment::Rest { slot } => Some(slot),
            Segment::Literal(_) | Segment::Parameter { .. } => None,
        }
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
        format!("/{}", segments.collect::<Vec<_>>().join("/"))
    }

    /// The names of its parameters.
    pub fn slots(&self) -> impl Iterator<Item = &Name> {
        self.segments.iter().filter_map(Segment::slot)
    }

    pub(crate) fn literals(&self) -> impl DoubleEndedIterator<Item = &Name> {
        self.segments.iter().filter_map(Segment::literal)
    }

    /// The slot of its last segment, if that is a parameter.
    pub(crate) fn last_slot(&self) -> Option<&Name> {
        self.segments.last()?.slot()
    }

    /// The value of each slot in a path, if the route takes that path.
    pub fn values(&self, path: &[Name]) -> Option<Object> {
        let mut path = path.to_vec();
        if let Some(index) = self.key_index() {
            let length = (path.len() + 1).checked_sub(self.segments.len())?;
            let key: Vec<Name> = path.drain(index..index + length).collect();
            path.insert(index, key.join("/").into());
        }
        let mut values = Object::default();
        for (segment, text) in self.segments.iter().zip(&path) {
            match segment {
                Segment::Literal(literal) if literal == text => {}
                Segment::Literal(_) => return None,
                Segment::Rest { slot } => {
                    values.insert(slot.clone(), text.clone().into());
                }
                Segment::Parameter { slot, suffix } => {
                    let value = text.strip_suffix(&**suffix)?;
                    values.insert(slot.clone(), value.into());
                }
            }
        }
        (path.len() == self.segments.len()).then_some(values)
    }

    fn mask(&self) -> Mask {
        self.segments
            .iter()
            .map(|segment| segment.suffix().cloned())
            .collect()
    }
}

/// The slot of a parameter that follows `earlier`: `repo`, then `repo_2`, in `/repos/ann/notes`.
fn unique_slot(noun: &str, earlier: &[Segment]) -> String {
    let slots = earlier.iter().filter_map(Segment::slot);
    match slots
        .filter(|slot| slot.split('_').next() == Some(noun))
        .count()
    {
        0 => noun.to_owned(),
        count => format!("{noun}_{}", count + 1),
    }
}

impl Segment {
    fn literal(&self) -> Option<&Name> {
        match self {
            Self::Literal(text) => Some(text),
            Self::Parameter { .. } | Self::Rest { .. } => None,
        }
    }

    fn slot(&self) -> Option<&Name> {
        match self {
            Self::Parameter { slot, .. } | Self::Rest { slot } => Some(slot),
            Self::Literal(_) => None,
        }
    }

    fn suffix(&self) -> Option<&Name> {
        match self {
            Self::Parameter { suffix, .. } => Some(suffix),
            Self::Literal(_) | Self::Rest { .. } => None,
        }
    }
}

/// The operations by their targets.
#[derive(Default)]
pub struct Router {
    operations: Map<Target, OperationId>,
    /// The masks of the routes of each length. Those with their literals earliest are first.
    masks: Map<usize, Vec<Mask>>,
    /// The routes that have a key with slashes in it, the longest first.
    trees: Set<Vec<Segment>>,
}

impl Router {
    /// The operation of a target. A new target gets the next number.
    pub(super) fn add(&mut self, target: &Target) -> OperationId {
        if let Some(&known) = self.operations.get(target) {
            return known;
        }
        if let Target::Route(route) = target {
            self.add_route(route);
        }
        let id = self.operations.len();
        self.operations.insert(target.clone(), id);
        id
    }

    fn add_route(&mut self, route: &Route) {
        if route.key_index().is_some() {
            self.trees.insert(route.segments.clone());
            self.trees
                .sort_by(|left, right| right.len().cmp(&left.len()));
            return;
        }
        let mask = route.mask();
        let masks = self.masks.entry(route.segments.len()).or_default();
        if !masks.contains(&mask) {
            masks.push(mask);
            masks.sort_by_cached_key(|mask| precedence(mask));
        }
    }

    /// The operation of a call, whose arguments gain the parameters of its path.
    pub fn route(&self, call: &mut Call) -> Option<OperationId> {
        let Address::Route {
            method, segments, ..
        } = &call.address
        else {
            let operation = self
                .operations
                .get(&Target::from_procedure_call(call)?)
                .copied();
            spell_out(call);
            return operation;
        };
        let (operation, route) = self.find_route(method, segments, switch(call))?;
        bind(&route, call);
        spell_out(call);
        Some(operation)
    }

    /// The first recorded route that takes a path, and its operation. Trees come before other routes.
    fn find_route(
        &self,
        method: &Name,
        path: &[Name],
        switch: Name,
    ) -> Option<(OperationId, Route)> {
        let tree_routes = self.trees.iter().map(|segments| Route {
            method: method.clone(),
            segments: segments.clone(),
            switch: Name::default(),
        });
        let tree_routes = tree_routes.filter(|route| route.values(path).is_some());
        let masks = self.masks.get(&path.len()).into_iter().flatten();
        let masked_routes = masks.filter_map(|mask| Route::new(method, path, mask));

        // A flag that no recording has is taken for a parameter like any other. `?action=delete` is not.
        let is_only_flags = !switch.is_empty() && !switch.contains('=');
        let mut switches = vec![switch];
        if is_only_flags {
            switches.push(Name::default());
        }
        for mut route in tree_routes.chain(masked_routes) {
            for switch in &switches {
                route.switch = switch.clone();
                if let Some(&operation) = self.operations.get(&Target::Route(route.clone())) {
                    return Some((operation, route));
                }
            }
        }
        None
    }
}

/// A key that sorts masks segment by segment: a literal first, then a parameter with a suffix, then one without.
fn precedence(mask: &[Option<Name>]) -> Vec<Option<bool>> {
    mask.iter()
        .map(|suffix| suffix.as_deref().map(str::is_empty))
        .collect()
}

/// Adds the parameters of a call's path to its arguments.
pub(super) fn bind(route: &Route, call: &mut Call) {
    let Address::Route { segments, .. } = &call.address else {
        return;
    };
    let Some(mut values) = route.values(segments).filter(|values| !values.is_empty()) else {
        return;
    };
    // In a tree, the slash at the end tells the folder `web/` from the key `web`.
    if call.path.ends_with('/')
        && let Some(slot) = route.tree_slot()
        && let Some(key) = values.get_mut(slot)
        && !key.is_blank()
    {
        *key = format!("{}/", key.as_str().unwrap_or_default()).into();
    }
    call.arguments = Path::new([PATH]).put(&call.arguments, Some(values.into()));
}

/// Replaces arguments in a notation of their own by plain members.
pub(super) fn spell_out(call: &mut Call) {
    if let Some(arguments) = patches::spelled_out(&call.arguments) {
        call.arguments = arguments;
    }
}
