//! A list of nothing but names: those of the entities of a kind, or those in one folder of them.
//!
//! Recorded arrays such as `["a.txt", "docs/"]` go in. A [`Directory`] comes out, which lists the names from the store.

use afterwire_api::conventions::PATH;

use super::context::Context;
use super::learn::Sample;
use crate::prelude::*;
use crate::schema::Schema;
use crate::selector::addresses;
use crate::store::{KindId, Store, scope_path};
use crate::values::leaves;
use crate::visit::Operation;

/// How many kinds are tried.
const MOST_KINDS: usize = 40;
/// In a list that is nearly sorted, at most one name in this many is out of place.
const NAMES_PER_EXCEPTION: usize = 6;

#[derive(Debug, Clone)]
pub struct Directory {
    pub kind: KindId,
    /// The field that holds an entity's whole name.
    field: Path,
    /// The argument that names the folder, if there are folders.
    folder: Option<Path>,
    /// Whether a name is given without its folder.
    is_relative: bool,
    is_sorted: bool,
    /// Whether the lists are sorted but for a name or so, as where a built-in one comes last.
    is_nearly_sorted: bool,
    /// The whole names that were listed, in their order.
    listed_names: Set<String>,
    /// Those of them whose entities were never seen.
    unseen_names: Set<String>,
    /// The folders that were listed.
    recorded_folders: Set<String>,
}

impl Directory {
    /// Of the directories that give every recorded list, the one whose entities explain the most names.
    pub fn learn(schema: &Schema, operation: &Operation, samples: &[Sample<'_>]) -> Option<Self> {
        let lists: Vec<Vec<&str>> = samples.iter().map(listed_names).collect::<Option<_>>()?;
        let is_sorted = lists.iter().all(|list| list.is_sorted());
        let is_nearly_sorted = lists.iter().all(|list| is_nearly_sorted(list));
        let tree_slot = operation.route().and_then(|route| route.tree_slot());
        let folder = tree_slot.map(|slot| Path::new([PATH, slot]));

        let mut fitting = Vec::new();
        for (kind, field) in name_fields(schema) {
            // The lists of folders are documents too, and their own names explain nothing.
            if has_lists_of_names(schema, kind, samples) {
                continue;
            }
            for is_relative in [false, true] {
                let mut directory = Self {
                    kind,
                    field: field.clone(),
                    folder: folder.clone(),
                    is_relative,
                    is_sorted,
                    is_nearly_sorted,
                    listed_names: Set::default(),
                    unseen_names: Set::default(),
                    recorded_folders: Set::default(),
                };
                let explained = directory.record(samples, &lists);
                if explained > 0 && directory.gives(samples, &lists) {
                    fitting.push((explained, directory));
                }
            }
        }
        let (_, best) = fitting
            .into_iter()
            .max_by_key(|(explained, _)| *explained)?;
        Some(best)
    }

    /// Notes the folders that were listed, and the names that no entity has. Returns how many of the names one has.
    fn record(&mut self, samples: &[Sample<'_>], lists: &[Vec<&str>]) -> usize {
        let stored: Set<String> = samples
            .iter()
            .flat_map(|sample| self.stored_names(&sample.context))
            .collect();
        let mut explained = Set::default();
        for (sample, list) in samples.iter().zip(lists) {
            let folder = self.folder(&sample.context);
            let prefix = if self.is_relative {
                folder.as_str()
            } else {
                ""
            };
            for name in list {
                let whole_name = format!("{prefix}{name}");
                self.listed_names.insert(whole_name.clone());
                if stored.contains(&whole_name) {
                    explained.insert(whole_name);
                } else {
                    self.unseen_names.insert(whole_name);
                }
            }
            self.recorded_folders.insert(folder);
        }
        explained.len()
    }

    fn gives(&self, samples: &[Sample<'_>], lists: &[Vec<&str>]) -> bool {
        samples.iter().zip(lists).all(|(sample, list)| {
            let (names, _) = self.names(&sample.context);
            names == *list
        })
    }

    /// The folder that a call lists, with a slash at its end, unless it is the top.
    fn folder(&self, context: &Context<'_>) -> String {
        let named = self
            .folder
            .as_ref()
            .and_then(|folder| folder.get(&context.call.arguments)?.as_str())
            .unwrap_or_default();
        if named.is_empty() || named.ends_with('/') {
            named.to_owned()
        } else {
            format!("{named}/")
        }
    }

    fn stored_names(&self, context: &Context<'_>) -> Vec<String> {
        context
            .store
            .entities(self.kind)
            .values()
            .filter_map(|entity| entity.get(&self.field)?.as_str())
            .map(str::to_owned)
            .collect()
    }

    /// The names that a call lists, and whether they are sure.
    pub fn names(&self, context: &Context<'_>) -> (Vec<String>, bool) {
        let store = context.store;
        let folder = self.folder(context);
        let mut whole_names = Vec::new();
        if !store.notes.is_complete {
            let remains = |name: &&String| !store.is_gone(self.kind, &name.as_str().into());
            whole_names.extend(self.unseen_names.iter().filter(remains).cloned());
        }
        whole_names.extend(self.stored_names(context));
        self.arrange(&mut whole_names);

        let entries: Set<&str> = whole_names
            .iter()
            .filter_map(|name| self.entry(name, &folder))
            .collect();
        let mut names: Vec<String> = entries.into_iter().map(str::to_owned).collect();
        if self.is_sorted {
            names.sort_unstable();
        }
        let has_new_name = whole_names
            .iter()
            .any(|name| !self.listed_names.contains(name));
        let is_order_guessed = has_new_name && self.is_nearly_sorted && !self.is_sorted;
        let is_folder_known = self.recorded_folders.contains(&folder) || store.notes.is_complete;
        let is_sure =
            is_folder_known && !self.has_doubt(store) && !names.is_empty() && !is_order_guessed;
        (names, is_sure)
    }

    /// Puts names in the recorded order. A new one comes last, or in its alphabetical place if nearly all are in theirs.
    fn arrange(&self, names: &mut Vec<String>) {
        if self.is_sorted {
            return;
        }
        names.sort_by_key(|name| self.listed_names.get_index_of(name).unwrap_or(usize::MAX));
        if !self.is_nearly_sorted {
            return;
        }
        let listed = names.partition_point(|name| self.listed_names.contains(name));
        for name in names.split_off(listed) {
            let place = names.iter().position(|other| *other > name);
            names.insert(place.unwrap_or(names.len()), name);
        }
    }

    /// How a folder lists a name, if that is in it: `a/` lists `a/b/c.txt` as `a/b/`, or as `b/` if names are relative.
    fn entry<'n>(&self, whole_name: &'n str, folder: &str) -> Option<&'n str> {
        let rest = whole_name.strip_prefix(folder)?;
        if rest.is_empty() {
            return None;
        }
        let start = if self.is_relative { folder.len() } else { 0 };
        let end = match rest.find('/') {
            Some(slash) if self.folder.is_some() => folder.len() + slash + 1,
            _ => whole_name.len(),
        };
        Some(&whole_name[start..end])
    }

    /// Whether it is in doubt which entities there are, or what one is named.
    fn has_doubt(&self, store: &Store) -> bool {
        store.doubts_of(self.kind).any(Path::is_root)
            || store.entities(self.kind).values().any(|entity| {
                entity.doubts.contains(&self.field) || entity.doubts.iter().any(Path::is_root)
            })
    }
}

/// `None` unless the value is an array of texts.
fn listed_names<'v>(sample: &'v Sample<'_>) -> Option<Vec<&'v str>> {
    let items = sample.value.as_ref()?.as_list()?;
    items.iter().map(Json::as_str).collect()
}

/// The fields that may hold the listed names, each with its kind.
fn name_fields(schema: &Schema) -> Vec<(KindId, Path)> {
    let kinds = schema
        .kinds
        .iter()
        .enumerate()
        .filter(|(_, kind)| kind.is_read && (!kind.is_document() || kind.key_slots.len() == 1));
    let mut fields = Vec::new();
    for (id, kind) in kinds.take(MOST_KINDS) {
        if kind.is_document() {
            fields.push((id, scope_path(&kind.key_slots[0])));
        } else {
            fields.extend(addresses(kind).into_iter().map(|field| (id, field)));
        }
    }
    fields
}

fn is_nearly_sorted(names: &[&str]) -> bool {
    let exceptions = names.windows(2).filter(|pair| pair[0] > pair[1]).count();
    exceptions * NAMES_PER_EXCEPTION < names.len().max(1)
}

/// Whether the entities of a kind are the very answers that the samples are from.
fn has_lists_of_names(schema: &Schema, kind: KindId, samples: &[Sample<'_>]) -> bool {
    let is_own_list = |sample: &Sample<'_>| {
        let documents = sample.context.store.entities(kind).values();
        let mut values = documents.flat_map(|document| leaves(&document.fields));
        values.any(|(_, value)| !value.is_blank() && Some(value) == sample.value.as_ref())
    };
    schema.kinds[kind].is_document() && samples.first().is_some_and(is_own_list)
}
