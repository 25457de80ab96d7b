//! Takes a parameter and its recorded values, and gives the roles that it may have, ranked by how well its name fits each.

use core::cmp::Reverse;

use afterwire_api::conventions::{PARENT, PATH};

use super::comparisons::first_listed;
use super::dialect::Role;
use super::filter::{Comparison, Operator, Test};
use super::is_cache_buster;
use super::naming::Naming;
use super::order::{self, SORTING};
use super::paging::paging_roles;
use super::terms::Parameter;
use crate::field::Field;
use crate::names::{self, Likeness, Words};
use crate::prelude::*;
use crate::schema::Kind;
use crate::store::{Store, scope_path};
use crate::values::clock::Clock;
use crate::values::is_same_key;
use crate::values::numbering::Numbering;
use crate::values::text::{Base64Variant, is_random};
use crate::visit::Operation;

/// Whole names for a search of several fields.
const SEARCH: Words = Words(&[
    "q",
    "query",
    "search",
    "term",
    "text",
    "keyword",
    "keywords",
    "s",
    "searchterm",
    "searchtext",
    "fulltext",
    "filter",
]);
/// A word that makes any name a search, as in `user_search`.
const SEARCH_WORD: Words = Words(&["search"]);
/// Words in the name of a flag that reverses the order when it is true.
const REVERSING: Words = Words(&["descending", "desc", "reverse", "reversed"]);
/// Words in the name of a flag that reverses the order when it is false.
const FORWARD: Words = Words(&["ascending", "forward"]);
/// Whole names for the key at which a range ends.
const RANGE_END: Words = Words(&["rangeend", "endrange", "keyend"]);
/// Whole names for a flag that asks for no more than the total.
const COUNT_ONLY: Words = Words(&["countonly", "onlycount", "totalonly", "onlytotal"]);
/// Values that ask for no filter at all, as in `state=all`.
const EVERYTHING: Words = Words(&["all", "any", "*", "both"]);
/// How many ways to search are tried for a parameter whose name does not say that it searches.
const MOST_UNNAMED_SEARCHES: usize = 12;

/// How well a name bears a role out. Roles of one tier that fit the recordings equally are rivals.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    /// The name says so.
    Named,
    /// The name is about it, but does not say so.
    Suggested,
    /// The parameter does nothing, which is likelier than a role that its name does not hint at.
    Inert,
    /// Only the recordings can speak for it.
    Unnamed,
}

impl Tier {
    /// `Named`, or else `Suggested`.
    pub(super) fn named_if(is_named: bool) -> Self {
        if is_named {
            Self::Named
        } else {
            Self::Suggested
        }
    }

    /// `Suggested`, or else `Unnamed`.
    pub(super) fn suggested_if(is_suggested: bool) -> Self {
        if is_suggested {
            Self::Suggested
        } else {
            Self::Unnamed
        }
    }
}

pub type Ranked<T> = Vec<(Tier, T)>;

/// Suggests the roles and habits of one list, from what its entities look like.
pub struct Suggester<'m> {
    pub kind: &'m Kind,
    pub operation: &'m Operation,
    /// The fields of some entities of the kind.
    pub samples: Vec<&'m Json>,
    pub store: &'m Store,
}

impl<'m> Suggester<'m> {
    /// The values that the samples have in a field. A list gives each of its items.
    pub(super) fn values(&self, field: &Field) -> Vec<Json> {
        let values = self
            .samples
            .iter()
            .filter_map(|fields| field.get(fields, self.store));
        values.flat_map(|value| value.items().to_vec()).collect()
    }

    /// The fields that answers show.
    pub(super) fn shown_fields(&self) -> impl Iterator<Item = &'m Field> {
        self.kind
            .catalog
            .fields
            .iter()
            .filter(|field| !field.is_unshown())
    }

    pub(super) fn is_identity(&self, field: &Field) -> bool {
        self.kind.identity.as_ref() == Some(&field.own_path())
    }

    /// The slot of the operation that a parameter fills, as one does in `/users/{user}/posts`.
    pub(super) fn scope_slot(&self, parameter: &Parameter) -> Option<&'m str> {
        let mut slots = self.operation.slots.iter();
        let (slot, _) = slots.find(|(_, argument)| *argument == parameter.argument)?;
        Some(slot)
    }

    /// The roles that a parameter may have, the likeliest first. `sent` are its recorded values.
    pub fn roles(&self, parameter: &Parameter, sent: &[&Json]) -> Ranked<Role> {
        let name = parameter.steps.last().map_or("", |step| step);
        let naming = self.naming(parameter);
        let names_field = !naming.fields.is_empty();

        let mut roles = Vec::new();
        if self.is_known_inert(parameter, name) {
            roles.push((Tier::Named, Role::Inert));
        }
        if let Some(slot) = self.scope_slot(parameter) {
            roles.extend(self.scope_roles(slot, sent));
        }
        if let Some(role) = self.subtree_role(parameter) {
            roles.push((Tier::Named, role));
        }
        if let Some(role) = self.range_end_role(name) {
            roles.push((Tier::Named, role));
        }
        if COUNT_ONLY.spell(name) {
            roles.push((Tier::Named, Role::CountOnly));
        }
        // `where[size]=5` is about a field `size` if there is one, and not about the size of a page.
        let is_field_test = parameter.is_in_language && names_field;
        let is_address = [PATH, PARENT].contains(&parameter.argument.first());
        if !is_address && !is_field_test {
            roles.extend(
                paging_roles_for_values(name, sent)
                    .into_iter()
                    .map(|role| (Tier::Named, role)),
            );
            // `title=A` is a filter, though `a` may stand for ascending.
            let is_field = self.kind.catalog.resolve(name).is_some() && !SORTING.are_in(name);
            let sorting =
                sorting_role(name, sent).filter(|role| !(is_field && *role == Role::Direction));
            roles.extend(sorting.map(|role| (Tier::Named, role)));
        }
        if let Some(field) = self.unseen_entry(parameter) {
            roles.extend(self.filters(&field, &naming, sent, Tier::Named));
        }
        roles.extend(self.named_filters(&naming, sent));
        roles.extend(self.nested_filters(&naming, sent));
        roles.extend(self.filters_by_either_identity(&naming));
        if !names_field && (SEARCH.spell(name) || SEARCH_WORD.are_in(name)) {
            for search in self.searches() {
                roles.push((Tier::Named, Role::Filter(search)));
            }
        }
        roles.push((Tier::Inert, Role::Inert));
        roles.extend(self.unnamed_filters(parameter, &naming, sent));
        roles.extend(
            self.last_resorts(sent)
                .into_iter()
                .map(|role| (Tier::Unnamed, role)),
        );
        roles.sort_by_key(|(tier, _)| *tier);
        roles
    }

    /// Whether a parameter has another job: it shapes the answer, chooses the operation or defeats a cache.
    fn is_known_inert(&self, parameter: &Parameter, name: &str) -> bool {
        let is_shaping = self.operation.shaping.contains(&parameter.argument);
        let is_switch = self.operation.route().is_some_and(|route| {
            let mut switches = route.switch.split('&');
            switches.any(|switch| switch.split('=').next() == Some(name))
        });
        is_shaping || is_switch || is_cache_buster(name)
    }

    /// Whether the identities are texts in base64, and no numbers.
    pub(super) fn has_encoded_keys(&self) -> bool {
        let identities = self.kind.identity.iter().flat_map(|identity| {
            self.samples
                .iter()
                .filter_map(|fields| identity.get(fields))
        });
        let identities: Vec<&Json> = identities.collect();
        let texts = identities.iter().filter_map(|identity| identity.as_str());
        Base64Variant::detect(texts).is_some() && Numbering::of(&identities).is_none()
    }

    fn range_end_role(&self, name: &str) -> Option<Role> {
        let identity = Field::at(
            self.kind
                .identity
                .as_ref()
                .filter(|_| RANGE_END.spell(name))?,
        );
        Some(Role::Until(Comparison {
            decodes: self.has_encoded_keys(),
            ..Comparison::new(&identity, Operator::Less)
        }))
    }

    /// A filter by the identity that takes a second one as well, such as a hash.
    fn filters_by_either_identity(&self, naming: &Naming<'_>) -> Ranked<Role> {
        let Some(&identity) = naming
            .fields
            .first()
            .filter(|field| self.is_identity(field))
        else {
            return Vec::new();
        };
        let is_token = |value: &Json| value.as_str().is_some_and(is_random);
        let others = self.shown_fields().filter(|field| {
            field.is_direct() && *field != identity && self.values(field).iter().any(is_token)
        });
        let either = |other: &Field| Comparison {
            fields: vec![identity.clone(), other.clone()],
            ..Comparison::new(identity, Operator::Equal)
        };
        others
            .map(|other| (Tier::Suggested, Role::Filter(either(other))))
            .collect()
    }

    /// Where a route ends in a path of any depth, as with a folder, it may list the entities whose identity starts so.
    fn subtree_role(&self, parameter: &Parameter) -> Option<Role> {
        if parameter.argument.first() != PATH || self.operation.route()?.tree_slot().is_none() {
            return None;
        }
        let identity = Field::at(self.kind.identity.as_ref()?);
        Some(Role::Filter(Comparison::new(
            &identity,
            Operator::StartsWith,
        )))
    }

    /// The filters that a slot may stand for: `/users/7/posts` may list the posts whose `author` is 7.
    ///
    /// A field that answers show comes before the stored slot, since it follows a write that moves the entity.
    fn scope_roles(&self, slot: &str, sent: &[&Json]) -> Ranked<Role> {
        let was_sent = |value: &Json| sent.iter().any(|sent| is_same_key(value, sent));
        let is_named = |field: &Field| {
            names::likeness(slot, names::telling_step(&field.own_path())) >= Likeness::SameNoun
        };
        let mut fields = Vec::new();
        for field in self.shown_fields() {
            if !field.is_direct()
                || self.is_identity(field)
                || !self.values(field).iter().any(was_sent)
            {
                continue;
            }
            // One value alone may be in a field by chance.
            let is_link = self.kind.links.contains_key(&field.own_path());
            if is_named(field) || is_link || distinct(sent).len() > 1 {
                fields.push(field);
            }
        }
        fields.sort_by_key(|field| !is_named(field));

        let equals = |field: &Field| Role::Filter(Comparison::new(field, Operator::Equal));
        let mut roles: Ranked<Role> = fields
            .into_iter()
            .map(|field| (Tier::Named, equals(field)))
            .collect();
        let stored = scope_path(slot);
        if self.kind.shape.has(&stored) {
            roles.push((Tier::Suggested, equals(&Field::at(&stored))));
        }
        roles
    }

    /// The filters on one field, none of them in a better tier than `best`.
    fn filters(
        &self,
        field: &Field,
        naming: &Naming<'_>,
        sent: &[&Json],
        best: Tier,
    ) -> Ranked<Role> {
        let comparisons = self.comparisons(field, naming.hint, sent).into_iter();
        comparisons
            .map(|(tier, comparison)| (tier.max(best), Role::Filter(comparison)))
            .collect()
    }

    /// The entry that a term such as `tags.owner = 'ann'` is about, where `tags` has keys and values but never had that key.
    fn unseen_entry(&self, parameter: &Parameter) -> Option<Field> {
        if !parameter.is_in_language {
            return None;
        }
        let mut steps = parameter.steps.iter();
        let (list, key) = steps.find_map(|step| step.split_once('.'))?;
        let fields = &self.kind.catalog.fields;
        let field = fields.iter().find_map(|field| field.with_key(list, key))?;
        // `tags.name` is rather about the names of all tags.
        let is_member = self.kind.shape.has(&field.own_path().then(key));
        (!is_member && !fields.contains(&field)).then_some(field)
    }

    /// Filters on the fields that the name means.
    fn named_filters(&self, naming: &Naming<'_>, sent: &[&Json]) -> Ranked<Role> {
        let mut roles = Vec::new();
        for field in &naming.fields {
            let best = if field.is_direct() || self.is_of_type(field, sent) {
                let is_likeliest = field.own_path() == naming.fields[0].own_path();
                Tier::named_if(is_likeliest && !naming.has_strange_word)
            } else {
                Tier::Unnamed
            };
            roles.extend(self.filters(field, naming, sent, best));
        }
        roles
    }

    /// Filters on fields inside those that the name means: `labels=bug` is about the name of a label.
    fn nested_filters(&self, naming: &Naming<'_>, sent: &[&Json]) -> Ranked<Role> {
        let mut roles = Vec::new();
        for field in &self.kind.catalog.fields {
            let is_nested = naming.fields.iter().any(|named| is_inside(field, named));
            if is_nested && self.is_of_type(field, sent) {
                roles.extend(self.filters(field, naming, sent, Tier::Suggested));
            }
        }
        roles
    }

    /// Filters on all other fields that have values of the type that was sent.
    fn unnamed_filters(
        &self,
        parameter: &Parameter,
        naming: &Naming<'_>,
        sent: &[&Json],
    ) -> Ranked<Role> {
        let name = parameter.steps.join("_");
        // `since=2024-01-01` names no field, and may be about any time.
        let is_time_bound = naming.fields.is_empty()
            && naming
                .hint
                .is_some_and(|hint| hint.operators[0] != Operator::Equal)
            && sent.iter().all(|value| Clock::of(value).is_some());
        let mut roles = Vec::new();
        for field in self.shown_fields() {
            if naming.fields.contains(&field) || !self.is_of_type(field, sent) {
                continue;
            }
            let is_related = field.names().iter().any(|step| is_alike(step, &name));
            let is_likely = field.is_direct() && (is_related || is_time_bound);
            for (tier, comparison) in self.comparisons(field, naming.hint, sent) {
                let is_plain = field.is_direct() || comparison.operator == Operator::Equal;
                if is_plain && !comparison.skips_nulls {
                    let tier = Tier::suggested_if(is_likely && tier == Tier::Named);
                    roles.push((tier, Role::Filter(comparison)));
                }
            }
        }
        roles
    }

    /// The roles of paging, sorting and searching that the values allow, whatever the name is.
    fn last_resorts(&self, sent: &[&Json]) -> Vec<Role> {
        let mut roles = Vec::new();
        if are_integers(sent) {
            roles.extend([
                Role::Limit,
                Role::Offset(Numbering::default(), 0),
                Role::Page(1),
                Role::Page(0),
            ]);
        }
        roles.extend([Role::Sort, Role::After, Role::From]);
        if sent.iter().all(|value| value.as_str().is_some()) {
            let searches = self.searches().into_iter().take(MOST_UNNAMED_SEARCHES);
            roles.extend(searches.map(Role::Filter));
        }
        roles
    }

    /// What one value of a parameter may mean. The first, `None`, is that it has the role of the other values.
    pub fn roles_of_value(&self, parameter: &Parameter) -> Ranked<Option<Role>> {
        let mut roles = vec![
            (Tier::Named, None),
            (Tier::Suggested, Some(Role::Unfiltered)),
            (Tier::Suggested, Some(Role::Inert)),
        ];
        if SORTING.are_in(&parameter.signature) {
            for (tier, key) in self.sort_keys() {
                roles.push((tier.max(Tier::Suggested), Some(Role::SortBy(key))));
            }
            return roles;
        }
        let phrase = format!("{} {}", parameter.signature, parameter.value_text());
        let mut tests = self.state_tests();
        tests.sort_by_cached_key(|test| Reverse(count_alike(test, &phrase)));
        for test in tests {
            let tier = Tier::suggested_if(count_alike(&test, &phrase) > 0);
            roles.push((tier, Some(Role::Fixed(test))));
        }
        roles
    }

    /// Whether a value is the usual word for no filter at all.
    pub fn means_everything(value: &Json) -> bool {
        value
            .as_str()
            .is_some_and(|text| EVERYTHING.has(&text.to_ascii_lowercase()))
    }
}

/// The roles of paging that a name suggests and the values allow.
fn paging_roles_for_values(name: &str, sent: &[&Json]) -> Vec<Role> {
    let mut roles = paging_roles(name);
    // A caller who asks for page 0 counts from there.
    if sent.iter().any(|value| value.to_integer() == Some(0)) {
        roles.sort_by_key(|role| *role == Role::Page(1));
    }
    if !are_integers(sent) {
        roles.retain(|role| matches!(role, Role::After | Role::From | Role::Before));
    }
    let Some(cursor_index) = roles.iter().position(|role| *role == Role::After) else {
        return roles;
    };
    // The cursor may be an offset in disguise, as the base64 of `{"offset": 3}` is.
    let mut cursors = sent.to_vec();
    cursors.retain(|value| value.as_str() != Some(""));
    if let Some(numbering) = Numbering::of(&cursors) {
        let offsets = [0, 1].map(|shift| Role::Offset(numbering.clone(), shift));
        roles.splice(cursor_index..cursor_index, offsets);
    }
    roles
}

/// The role in sorting that a name or the values suggest.
fn sorting_role(name: &str, sent: &[&Json]) -> Option<Role> {
    let is_direction =
        |item: &Json| item.as_str().is_some() && order::direction(&first_listed(item)).is_some();
    let are_directions = sent
        .iter()
        .flat_map(|value| value.items())
        .all(is_direction);
    if are_directions && !are_integers(sent) {
        Some(Role::Direction)
    } else if REVERSING.are_in(name) {
        Some(Role::Reverse(true))
    } else if FORWARD.are_in(name) {
        Some(Role::Reverse(false))
    } else if SORTING.are_in(name) {
        Some(Role::Sort)
    } else {
        None
    }
}

fn are_integers(values: &[&Json]) -> bool {
    values.iter().all(|value| value.to_integer().is_some())
}

/// Whether a field is below another, as `labels.name` is below `labels`.
fn is_inside(field: &Field, outer: &Field) -> bool {
    field.0.len() > outer.0.len() && field.0.starts_with(&outer.0)
}

fn is_alike(word: &str, phrase: &str) -> bool {
    names::likeness(word, phrase) > Likeness::None
}

/// How many of a test's operands and of the steps of its field resemble a phrase such as `status closed`.
fn count_alike(test: &Test, phrase: &str) -> usize {
    let steps = test.comparison.fields[0].names();
    let alike_steps = steps.iter().filter(|step| is_alike(step, phrase));
    let alike_operands = test
        .operands
        .iter()
        .filter(|operand| is_alike(&operand.text, phrase));
    alike_steps.count() + alike_operands.count()
}
