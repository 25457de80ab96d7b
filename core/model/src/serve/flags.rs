//! Doubts what may go with a flag that a write sets to a value which no recorded call sent.
//!
//! If all admins have `"roles": ["user", "admin"]` and all others `["user"]`, then setting `admin` may well change `roles`.

use super::Task;
use crate::names;
use crate::prelude::*;
use crate::store::{Entity, KindId, Store, UNSHOWN};
use crate::values::leaves;

/// How many entities show what goes with a flag.
const SAMPLES: usize = 200;
/// How many of them must have the flag's other value. Fewer agree in much by chance.
const LEAST_OTHERS: usize = 3;

impl Task<'_> {
    pub(super) fn follow_flags(
        &self,
        kind: KindId,
        entity: &mut Entity,
        old: Option<&Entity>,
        store: &Store,
    ) {
        let fields = entity.fields.clone();
        for (flag, value) in leaves(&fields) {
            let is_changed = old.is_none_or(|old| old.get(&flag) != Some(value));
            if value.as_bool().is_none() || !is_changed || !self.only_sent_other(&flag, value) {
                continue;
            }
            let samples = store.entities(kind).values().take(SAMPLES);
            let (alike, others): (Vec<&Entity>, Vec<&Entity>) =
                samples.partition(|sample| sample.get(&flag) == Some(value));
            if others.len() < LEAST_OTHERS {
                continue;
            }
            for (field, own) in leaves(&fields) {
                let shared = |group: &[&Entity]| {
                    sole(group.iter().map(|sample| sample.get(&field)))
                        .flatten()
                        .cloned()
                };
                if field.first() == UNSHOWN || shared(&others).as_ref() != Some(own) {
                    continue;
                }
                match shared(&alike) {
                    Some(theirs) if theirs == *own => {}
                    Some(theirs) if has_name(&theirs, &flag) != has_name(own, &flag) => {
                        entity.set(&field, Some(theirs), false);
                    }
                    Some(_) => entity.doubt(&field),
                    None => {}
                }
            }
        }
    }

    /// Whether recorded calls sent the flag, but never with this value.
    fn only_sent_other(&self, flag: &Path, value: &Json) -> bool {
        let arguments = self.plan.recorded.iter();
        let named = arguments.filter(|(argument, _)| argument.last() == flag.last());
        let mut sent = named.flat_map(|(_, values)| values).flatten().peekable();
        sent.peek().is_some() && sent.all(|other| other.as_bool().is_some() && other != value)
    }
}

/// Whether a value is a word of the flag's name, or a list with one: `["admin"]`, for `is_admin`.
fn has_name(value: &Json, flag: &Path) -> bool {
    let words = names::words(flag.last());
    let mut texts = value.items().iter().filter_map(Json::as_str);
    texts.any(|text| words.contains(&names::squash(text)))
}
