//! The fields that a query can name, and how it names them.

use alloc::rc::Rc;

use afterwire_api::Rules;
use afterwire_api::words::singular;
use afterwire_base::prelude::*;

use super::test::Comparison;
use crate::state::data::path::Path;
use crate::state::data::text::{is_among, stem, words};
use crate::state::data::value::{Name, Object, Set};

/// More are those of a map, not of a type.
const MOST_FIELDS: usize = 512;

/// The fields of some entities, then those of the objects in them.
pub fn catalog<'e>(entities: impl Iterator<Item = &'e Rc<Object>>) -> Vec<Path> {
    let (mut outer, mut inner) = (Set::default(), Set::default());
    for (name, value) in entities.flat_map(|fields| fields.iter()) {
        outer.insert(name);
        inner.extend(
            value
                .each()
                .iter()
                .take(1)
                .flat_map(|own| own.members())
                .map(|(member, _)| (name, member)),
        );
    }
    let inner = inner
        .into_iter()
        .map(|(name, member)| Path::of(name).then(member.clone()));
    outer
        .into_iter()
        .map(Path::of)
        .chain(inner)
        .take(MOST_FIELDS)
        .collect()
}

/// A type's fields, with the spellings that each answers to.
#[derive(Default)]
pub struct Fields {
    pub paths: Vec<Path>,
    /// The closest first: the words of the whole path, its stem, and the words of its last step.
    spellings: Vec<[String; 3]>,
    pub rules: Rules,
}

impl Fields {
    pub fn new(mut paths: Vec<Path>, rules: Rules) -> Self {
        paths.retain(|path| path.0.len() == 1 || rules == Rules::Extended);
        let spellings = paths.iter().map(|path| {
            let name = path.dotted();
            [
                words(&name).concat(),
                stem(name.trim_end_matches("_at").trim_end_matches("At")),
                words(path.last()).concat(),
            ]
        });
        Self {
            spellings: spellings.collect(),
            paths,
            rules,
        }
    }

    /// The field that a value such as a sort key names.
    pub fn named(&self, name: &str) -> Option<&Path> {
        let exact = self
            .paths
            .iter()
            .find(|path| path.0.iter().map(|own| &**own).eq(name.split('.')));
        exact.or_else(|| {
            self.alike(&words(name))
                .next()
                .filter(|_| self.rules == Rules::Extended)
        })
    }

    /// The fields that `words` may mean, the likeliest first.
    pub fn alike(&self, words: &[String]) -> impl Iterator<Item = &Path> + use<'_> {
        let wanted = [words.concat(), stem(&words.join("_")), words.concat()];
        let ranks = (0..3).flat_map(|rank| {
            self.paths
                .iter()
                .zip(&self.spellings)
                .map(move |own| (rank, own))
        });
        ranks
            .filter(move |(rank, (_, own))| {
                !wanted[*rank].is_empty() && own[*rank] == wanted[*rank]
            })
            .map(|(_, (path, _))| path)
    }

    /// Each way to read a parameter's name as a field and a comparison: `min_price`, `filter[price][$gte]`.
    pub fn comparisons(&self, name: &str) -> Vec<(Path, Comparison)> {
        let symbols = [
            (">=", "_gte_"),
            ("<=", "_lte_"),
            ("!=", "_ne_"),
            (">", "_gt_"),
            ("<", "_lt_"),
            ("!", "_not_"),
        ];
        let mut words = words(
            &symbols
                .iter()
                .fold(name.to_owned(), |name, (symbol, word)| {
                    name.replace(symbol, word)
                }),
        );
        let groups = words
            .iter()
            .take_while(|word| {
                is_among(
                    word,
                    "filter filters where q f query by and objects search 0",
                )
            })
            .count();
        words.drain(..groups.min(words.len().saturating_sub(1)));
        let mut readings = Vec::new();
        for (start, end) in (1..=words.len().min(8))
            .rev()
            .flat_map(|count| (count..=words.len()).map(move |end| (end - count, end)))
        {
            if let Some(comparison) =
                Comparison::spelled(&[&words[..start], &words[end..]].concat().join("_"))
            {
                for field in self.alike(&words[start..end]) {
                    // An object is asked for by one of its own fields.
                    let inner = self
                        .paths
                        .iter()
                        .filter(|own| own.0.len() > 1 && own.0.starts_with(&field.0));
                    readings.extend(
                        [field]
                            .into_iter()
                            .chain(inner)
                            .map(|own| (own.clone(), comparison)),
                    );
                }
            }
        }
        readings
    }
}

/// Whether a parameter is named like a field, as `shelf` and `shelf_id` are like `shelf`.
pub fn is_named_like(parameter: &Name, field: &Path) -> bool {
    let field = field.dotted();
    stem(parameter) == stem(&field) || singular(parameter) == singular(&field)
}
