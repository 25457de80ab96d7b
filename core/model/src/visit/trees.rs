//! Finds the paths whose whole rest is one key with slashes in it, as `prod/web/owner` is in `/kv/prod/web/owner`.
//!
//! Takes the answered exchanges, and gives the root of each such tree: `/kv`.

use afterwire_api::words::{is_plural, is_version};

use super::routes::{Answered, MOST_VALUES};
use crate::names::Words;
use crate::prelude::*;
use crate::values::{placed_scalars, scalars};

/// Members that may have a whole key.
const KEY_MEMBERS: Words = Words(&["key", "path", "name"]);

/// A path whose answer may list what is in it, as `{"keys": ["web/", "owner"]}` does.
struct Folder<'a> {
    path: &'a [Name],
    entries: Vec<&'a str>,
    body: &'a Json,
}

/// The rest of a path is one key if answers have it as one value, or if they list folders that other paths go into.
pub(super) fn find_roots(answered: &[Answered<'_>]) -> Set<Vec<Name>> {
    let mut roots = roots_of_echoed_keys(answered);
    let folders = folders(answered);
    let entered = folders.iter().filter(|folder| folder.is_entered(&folders));
    if let Some(top) = entered.min_by_key(|folder| folder.path.len())
        && !top.path.is_empty()
    {
        roots.extend(parallel_roots(top.path, &folders, answered));
        roots.insert(top.path.to_vec());
    }
    roots
}

/// The words that follow several keys and are no part of them: the answer for the key repeats it, and theirs is a list.
pub(super) fn find_endings(roots: &Set<Vec<Name>>, answered: &[Answered<'_>]) -> Set<Name> {
    let mut keys = Set::default();
    let mut keys_by_ending: Map<&Name, Set<&[Name]>> = Map::default();
    for exchange in answered {
        let mut below = roots
            .iter()
            .filter_map(|root| exchange.segments.strip_prefix(&root[..]));
        let Some(rest @ [key @ .., last]) = below.next() else {
            continue;
        };
        if nested_keys(exchange.body).contains(&rest.join("/").as_str()) {
            keys.insert(rest);
        } else if is_plural(last) && exchange.body.as_list().is_some() && keys.contains(key) {
            keys_by_ending.entry(last).or_default().insert(key);
        }
    }
    keys_by_ending.retain(|_, keys| keys.len() > 1);
    keys_by_ending.into_keys().cloned().collect()
}

/// The roots under which more than one key is repeated by its answer: `{"key": "a/b"}` for `/kv/a/b`.
fn roots_of_echoed_keys(answered: &[Answered<'_>]) -> Set<Vec<Name>> {
    let mut keys_by_root: Map<&[Name], Set<&str>> = Map::default();
    for exchange in answered {
        for key in nested_keys(exchange.body) {
            let parts = key.split('/').filter(|part| !part.is_empty());
            let parts: Vec<Name> = parts.map(Name::from).collect();
            if let Some(root) = exchange.segments.strip_suffix(&parts[..])
                && root.last().is_some_and(|last| !is_version(last))
            {
                keys_by_root.entry(root).or_default().insert(key);
            }
        }
    }
    keys_by_root
        .into_iter()
        .filter(|(_, keys)| keys.len() > 1)
        .map(|(root, _)| root.to_vec())
        .collect()
}

/// The keys in an answer that have a slash after their first part.
fn nested_keys(body: &Json) -> Vec<&str> {
    // Most answers have no slash, and are spared the making of a path for each value.
    let mut texts = scalars(body).into_iter().filter_map(Json::as_str);
    if !texts.any(|text| text.contains('/')) {
        return Vec::new();
    }
    let mut keys = Vec::new();
    for (place, value) in placed_scalars(body).into_iter().take(MOST_VALUES) {
        if let Some(key) = value.as_str()
            && key.trim_start_matches('/').contains('/')
            && KEY_MEMBERS.spell(place.last_name())
        {
            keys.push(key);
        }
    }
    keys
}

/// The paths that list a subfolder such as `web/`, and the later ones that are under those.
fn folders<'a>(answered: &'a [Answered<'_>]) -> Vec<Folder<'a>> {
    let is_subfolder =
        |entry: &&str| entry.len() > 1 && entry.ends_with('/') && entry.matches('/').count() == 1;
    let mut folders: Vec<Folder<'a>> = Vec::new();
    for exchange in answered {
        let path = &exchange.segments;
        let entries: Vec<&str> = scalars(exchange.body)
            .into_iter()
            .take(MOST_VALUES)
            .filter_map(Json::as_str)
            .filter(|entry| !entry.contains(':'))
            .collect();
        if entries.iter().any(is_subfolder)
            || folders.iter().any(|outer| path.starts_with(outer.path))
        {
            folders.push(Folder {
                path,
                entries,
                body: exchange.body,
            });
        }
    }
    folders
}

impl Folder<'_> {
    /// Whether a subfolder that it lists is one of `folders`.
    fn is_entered(&self, folders: &[Folder<'_>]) -> bool {
        folders
            .iter()
            .any(|inner| match inner.path.strip_prefix(self.path) {
                Some([name]) => self.lists_as(&format!("{name}/"), inner),
                _ => false,
            })
    }

    /// Whether it has an entry in the place where `inner` has its own. A user's `{"home": "ann/"}` is no subfolder of `/users`.
    fn lists_as(&self, entry: &str, inner: &Folder<'_>) -> bool {
        if !self.entries.contains(&entry) {
            return false;
        }
        let is_index = |step: &Name| step.parse::<usize>().is_ok();
        let is_same_place = |left: &Path, right: &Path| {
            let mut steps = left.0.iter().zip(&right.0);
            left.0.len() == right.0.len()
                && steps.all(|(left, right)| left == right || (is_index(left) && is_index(right)))
        };
        let inner_values = placed_scalars(inner.body);
        placed_scalars(self.body).iter().any(|(place, value)| {
            value.as_str() == Some(entry)
                && inner_values
                    .iter()
                    .any(|(other, _)| is_same_place(place, other))
        })
    }
}

/// The roots of the same depth that have keys of the tree at `root`, as the versions of a secret are beside its description.
fn parallel_roots(
    root: &[Name],
    folders: &[Folder<'_>],
    answered: &[Answered<'_>],
) -> Set<Vec<Name>> {
    let mut roots = Set::default();
    for folder in folders {
        let Some(below_root @ [_, ..]) = folder.path.strip_prefix(root) else {
            continue;
        };
        for &entry in &folder.entries {
            let key = [below_root, &[Name::from(entry)]].concat();
            for exchange in answered {
                if let Some(other) = exchange.segments.strip_suffix(&key[..])
                    && other.len() == root.len()
                {
                    roots.insert(other.to_vec());
                }
            }
        }
    }
    roots
}
