//! A list of nothing but names: those of the entities of a kind, or those in one folder of them.

use afterwire_api::conventions::PATH;

use super::context::Context;
use super::learn::Sample;
use crate::prelude::*;
use crate::schema::Schema;
use crate::selector::addresses;
use crate::store::{KindId, scope_path};
use crate::visit::Operation;

/// How many kinds are tried.
const KINDS: usize = 40;

#[derive(Debug, Clone)]
pub struct Directory {
    pub kind: KindId,
    field: Path,
    /// The argument that names the folder, if there are folders.
    folder: Option<Path>,
    /// Whether a name is given without its folder.
    is_relative: bool,
    is_sorted: bool,
    /// The whole names that were listed, and whose entities were never seen.
    others: Set<String>,
    /// The folders that were listed.
    recorded: Set<String>,
}

impl Directory {
    pub fn learn(schema: &Schema, operation: &Operation, samples: &[Sample<'_>]) -> Option<Self> {
        let lists: Vec<Vec<&str>> = samples
            .iter()
            .map(|sample| {
                sample
                    .value
                    .as_ref()?
                    .as_list()?
                    .iter()
                    .map(Json::as_str)
                    .collect()
            })
            .collect::<Option<_>>()?;
        let folder = operation
            .route()
            .and_then(|route| route.tree_slot())
            .map(|slot| Path::new([PATH, slot]));
        let kinds = schema
            .kinds
            .iter()
            .enumerate()
            .filter(|(_, kind)| kind.is_read && (!kind.is_document() || kind.key_slots.len() == 1))
            .take(KINDS);
        let fields = kinds.flat_map(|(kind, definition)| {
            let fields = if definition.is_document() {
                vec![scope_path(&definition.key_slots[0])]
            } else {
                addresses(definition)
            };
            fields.into_iter().map(move |field| (kind, field))
        });
        let candidates = fields.flat_map(|(kind, field)| {
            [false, true].map(|is_relative| Self {
                kind,
                field: field.clone(),
                folder: folder.clone(),
                is_relative,
                is_sorted: lists.iter().all(|list| list.is_sorted()),
                others: Set::default(),
                recorded: Set::default(),
            })
        });
        let fitting = candidates.filter_map(|mut directory| {
            let stored: Set<String> = samples
                .iter()
                .flat_map(|sample| directory.stored(&sample.context))
                .collect();
            let mut shared = 0;
            for (sample, list) in samples.iter().zip(&lists) {
                let folder = directory.folder(&sample.context);
                for name in list.iter().map(|name| {
                    if directory.is_relative {
                        format!("{folder}{name}")
                    } else {
                        (*name).to_owned()
                    }
                }) {
                    shared += usize::from(stored.contains(&name));
                    directory
                        .others
                        .extend(Some(name).filter(|name| !stored.contains(name)));
                }
                directory.recorded.insert(folder);
            }
            let holds = samples
                .iter()
                .zip(&lists)
                .all(|(sample, list)| directory.names(&sample.context).0 == *list);
            (holds && shared > 0).then_some((shared, directory))
        });
        fitting
            .max_by_key(|(shared, _)| *shared)
            .map(|(_, directory)| directory)
    }

    /// With a slash at its end, unless it is the top.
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

    fn stored(&self, context: &Context<'_>) -> Vec<String> {
        context
            .store
            .entities(self.kind)
            .values()
            .filter_map(|entity| entity.get(&self.field)?.as_str())
            .map(str::to_owned)
            .collect()
    }

    /// The names, and whether they are sure.
    pub fn names(&self, context: &Context<'_>) -> (Vec<String>, bool) {
        let (folder, store) = (self.folder(context), context.store);
        let others = self
            .others
            .iter()
            .filter(|name| {
                !store.notes.is_complete && !store.is_gone(self.kind, &name.as_str().into())
            })
            .cloned();
        let inside = |name: String| {
            let rest = name.strip_prefix(&folder).filter(|rest| !rest.is_empty())?;
            let end = rest
                .find('/')
                .filter(|_| self.folder.is_some())
                .map_or(rest.len(), |slash| slash + 1);
            Some(
                name[if self.is_relative { folder.len() } else { 0 }..folder.len() + end]
                    .to_owned(),
            )
        };
        let mut names = Vec::from_iter(Set::from_iter(
            others.chain(self.stored(context)).filter_map(inside),
        ));
        if self.is_sorted {
            names.sort_unstable();
        }
        let has_doubt = store.doubts_of(self.kind).any(Path::is_root)
            || store.entities(self.kind).values().any(|entity| {
                entity.doubts.contains(&self.field) || entity.doubts.iter().any(Path::is_root)
            });
        let is_sure = (self.recorded.contains(&folder) || store.notes.is_complete)
            && !has_doubt
            && !names.is_empty();
        (names, is_sure)
    }
}
