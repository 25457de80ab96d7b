//! Finds the template for a place at which every sample has an array.

use super::{Learner, Sample, constant};
use crate::prelude::*;
use crate::template::directory::Directory;
use crate::template::related::Related;
use crate::template::{Node, reply};
use crate::visit::verbs::Verb;

/// How many items of one array are looked at.
const MOST_ITEMS: usize = 6;
/// An array that always has the same length, of at most this, is learned item by item.
const LONGEST_TUPLE: usize = 4;

impl Learner<'_> {
    /// `arrays` are the values of the samples.
    pub(super) fn array(
        &self,
        path: &Path,
        samples: &[Sample<'_>],
        arrays: &[&Json],
    ) -> Option<Node> {
        let item_path = path.then(EACH);
        let has_items = arrays.iter().any(|array| !array.is_blank());
        if let Some(subject) = self.subject_within(path, &item_path) {
            let item = if has_items {
                self.learn(&item_path, &row_samples(samples, arrays))
            } else {
                wrapped_subject(subject, &item_path)
            };
            return Some(Node::Rows(item.into()));
        }
        if has_items {
            let from_entities = self
                .related(path, samples)
                .or_else(|| self.item_per_row(path, samples, arrays))
                .or_else(|| self.directory(samples));
            if from_entities.is_some() {
                return from_entities;
            }
        }
        self.echo(path, samples, arrays)
            .or_else(|| self.tuple(path, samples, arrays))
            .or_else(|| constant(arrays))
            .or_else(|| self.choice_by_blankness(path, samples))
    }

    /// The place in the body at which the items of the array show the call's entities, if they do.
    fn subject_within(&self, path: &Path, item_path: &Path) -> Option<&Path> {
        if path.first() != reply::BODY {
            return None;
        }
        let in_body = reply::in_body(item_path);
        self.subject_paths
            .iter()
            .find(|subject| subject.starts_with(&in_body))
    }

    fn related(&self, path: &Path, samples: &[Sample<'_>]) -> Option<Node> {
        self.kind?;
        let in_body = reply::in_body(path);
        Related::learn(
            self.schema,
            self.operation,
            self.side_entities,
            &in_body,
            samples,
        )
        .map(Node::Related)
    }

    /// An array that has an item for each entity without showing it, such as the results of a bulk write.
    fn item_per_row(&self, path: &Path, samples: &[Sample<'_>], arrays: &[&Json]) -> Option<Node> {
        let is_per_row = samples
            .iter()
            .zip(arrays)
            .all(|(sample, array)| array.items().len() == sample.context.rows.len());
        if !is_per_row || path.is_repeated() {
            return None;
        }
        let item_path = path.then(EACH);
        let item = self.learn(&item_path, &row_samples(samples, arrays));
        let is_bulk = samples
            .iter()
            .any(|sample| sample.context.rows.len() > 1 || sample.context.page.is_some());
        // One item for one entity may be chance, so the item must also follow from the call.
        let is_derived = item.guesses(&item_path).is_empty() && !matches!(item, Node::Constant(_));
        (is_bulk || is_derived).then(|| Node::Rows(item.into()))
    }

    fn directory(&self, samples: &[Sample<'_>]) -> Option<Node> {
        if self.kind.is_some() || self.operation.verb != Verb::Read {
            return None;
        }
        let directory = Directory::learn(self.schema, self.operation, samples)?;
        Some(Node::Directory(directory.into()))
    }

    /// A short array of a fixed length, with a template for each position.
    fn tuple(&self, path: &Path, samples: &[Sample<'_>], arrays: &[&Json]) -> Option<Node> {
        let length = sole(arrays.iter().map(|array| array.items().len()))?;
        if length > LONGEST_TUPLE {
            return None;
        }
        let mut items = Vec::new();
        for index in 0..length {
            let item_samples: Vec<Sample<'_>> = samples
                .iter()
                .zip(arrays)
                .map(|(sample, array)| sample.with(Some(array.items()[index].clone())))
                .collect();
            items.push(self.learn(&path.then(index.to_string()), &item_samples));
        }
        Some(Node::Items(items))
    }
}

/// Samples for some items of each array, each with the entity at the same index as its current one.
fn row_samples<'s>(samples: &[Sample<'s>], arrays: &[&Json]) -> Vec<Sample<'s>> {
    let mut row_samples = Vec::new();
    for (sample, array) in samples.iter().zip(arrays) {
        let count = array.items().len().min(sample.context.rows.len());
        for row in spread((0..count).collect(), MOST_ITEMS) {
            let mut row_sample = sample.with(Some(array.items()[row].clone()));
            row_sample.context.row = row;
            row_samples.push(row_sample);
        }
    }
    row_samples
}

/// The item of an array that was always empty: for a subject at `edges.*.node`, it is `{"node": subject}`.
fn wrapped_subject(subject: &Path, item_path: &Path) -> Node {
    // `item_path` starts with `body`, and `subject` does not.
    let wrappers = &subject.0[item_path.0.len() - 1..];
    let mut item = Node::Subject(subject.clone());
    for name in wrappers.iter().rev() {
        item = Node::Object(Map::from_iter([(name.clone(), item)]));
    }
    item
}
