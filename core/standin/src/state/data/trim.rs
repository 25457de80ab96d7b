//! How one view of an entity differs from the others inside its objects, as where only an item links to its list.

use alloc::rc::Rc;

use afterwire_base::prelude::*;

use super::call::Refusal;
use super::path::Path;
use super::value::{Json, Map, Object, Set};

/// How many entities of each view are looked at.
pub const SAMPLE: usize = 50;

#[derive(Default)]
pub struct Trim {
    /// The members that the view never has.
    drops: Set<Path>,
    /// Those that only it has, with their value if that is always the same.
    adds: Map<Path, Option<Json>>,
}

impl Trim {
    /// From what one view shows, and what each of the others does.
    pub fn of(own: &[&Rc<Object>], others: &[Vec<&Rc<Object>>]) -> Self {
        let mut trim = Self::default();
        for other in others {
            trim.drops.extend(only_in(other, own));
            for path in only_in(own, other) {
                let values: Vec<_> = own.iter().filter_map(|fields| path.field(fields)).collect();
                let is_steady = own.iter().any(|other| other != &own[0])
                    && values.iter().all(|value| *value == values[0]);
                trim.adds.insert(path, is_steady.then(|| values[0].clone()));
            }
        }
        trim
    }

    pub fn apply(&self, mut shown: Json) -> Result<Json, Refusal> {
        for path in &self.drops {
            shown = if path.get(&shown).is_some() {
                path.put(&shown, None)
            } else {
                shown
            };
        }
        for (path, value) in &self.adds {
            if path.get(&shown).is_none() && shown.get(&path.0[0]).and_then(Json::object).is_some()
            {
                let value = value.clone().ok_or_else(|| {
                    Refusal::unseen(&format!("the field `{}` of this entity", path.dotted()))
                })?;
                shown = path.put(&shown, Some(value));
            }
        }
        Ok(shown)
    }
}

/// The members that an object in a field has in all of `these`, and in none of `those`.
fn only_in(these: &[&Rc<Object>], those: &[&Rc<Object>]) -> Vec<Path> {
    let members = these
        .iter()
        .flat_map(|fields| fields.iter())
        .flat_map(|(name, value)| value.members().map(move |(member, _)| (name, member)));
    let telling = members
        .collect::<Set<_>>()
        .into_iter()
        .filter(|&(name, member)| {
            let have = |entities: &[&Rc<Object>]| -> Vec<_> {
                entities
                    .iter()
                    .filter_map(|own| Some(own.get(name)?.object()?.contains_key(member)))
                    .collect()
            };
            !have(these).contains(&false) && have(those).into_iter().max() == Some(false)
        });
    telling
        .map(|(name, member)| Path::of(name).then(member.clone()))
        .collect()
}

/// Whether `whole` has all that `part` has, at every depth.
pub fn is_part(part: &Json, whole: &Json) -> bool {
    let has = |(name, own): (&_, &Json)| {
        whole
            .get(Rc::as_ref(name))
            .is_some_and(|other| is_part(own, other))
    };
    part == whole
        || (part.object().is_some() && whole.object().is_some() && part.members().all(has))
}
