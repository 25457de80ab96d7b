//! Splits a document into its records, which stream past, and everything around them, which is kept.

use alloc::collections::BTreeSet;

use super::parse::Problem;
use super::stream::{Item, Stream};
use crate::prelude::*;
use crate::tree::Value;

/// One step on the route from a document's root to an array of records.
#[derive(Clone, Copy)]
pub(crate) enum Step {
    Member(&'static str),
    EachItem,
}

/// A document without its records.
pub(crate) struct Outline {
    /// Valid JSON, with `null` for each array of records.
    pub text: String,
    /// The pointer of each such array.
    pub collections: Vec<String>,
    /// Set if the file ends early. `text` then has the members that were complete.
    pub cut: Option<Error>,
}

/// Reads the document at the stream's position, and gives each record that `route` leads to to `visit`.
pub(crate) fn outline(
    stream: &mut Stream<'_>,
    route: &[Step],
    levels: usize,
    visit: &mut dyn FnMut(Item<'_>) -> Result<()>,
) -> Result<Outline> {
    let mut walk = Walk { stream, visit, text: String::new(), collections: Vec::new() };
    let cut = match walk.value(route, levels) {
        Err(error) if !error.is_truncation() || walk.collections.is_empty() => return Err(error),
        result => result.err(),
    };
    Ok(Outline { text: walk.text, collections: walk.collections, cut })
}

struct Walk<'a, 'w> {
    stream: &'a mut Stream<'w>,
    visit: &'a mut dyn FnMut(Item<'_>) -> Result<()>,
    text: String,
    collections: Vec<String>,
}

impl Walk<'_, '_> {
    /// Appends one whole value to the text or, on failure, either that or nothing.
    fn value(&mut self, route: &[Step], levels: usize) -> Result<()> {
        match route {
            [] if self.stream.eat('[')? => self.records(levels - 1),
            [Step::EachItem, rest @ ..] if self.stream.eat('[')? => {
                let mut indexes = 0..;
                self.container('[', ']', |walk| {
                    let parent = walk.stream.pointer.enter_item(indexes.next().unwrap_or_default());
                    walk.value(rest, levels - 1)?;
                    walk.stream.pointer.leave(parent);
                    Ok(())
                })
            }
            [Step::Member(wanted), rest @ ..] if self.stream.eat('{')? => {
                let mut names = BTreeSet::new();
                self.container('{', '}', |walk| walk.member(&mut names, wanted, rest, levels - 1))
            }
            _ => self.copy(levels),
        }
    }

    fn container(
        &mut self,
        open: char,
        close: char,
        mut part: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.text.push(open);
        let mut parts = || {
            let mut more = !self.stream.eat(close)?;
            while more {
                part(self)?;
                self.text.push(',');
                more = self.stream.separator(close)?;
            }
            Ok(())
        };
        let result = parts();
        self.text.truncate(self.text.trim_end_matches(',').len());
        self.text.push(close);
        result
    }

    fn member(
        &mut self,
        names: &mut BTreeSet<Vec<u16>>,
        wanted: &str,
        rest: &[Step],
        levels: usize,
    ) -> Result<()> {
        let before = self.text.len();
        let (name, is_new) = self.stream.name(|item| {
            self.text.push_str(item.source);
            let is_new = matches!(item.value, Value::Text(name) if names.insert(name.utf16()));
            (item.value.text().unwrap_or_default().into_owned(), is_new)
        })?;
        let parent = self.stream.pointer.enter(&name);
        if !is_new {
            return Err(self.stream.error(Problem::Duplicate));
        }
        let named = self.text.len();
        let result = if name == wanted { self.value(rest, levels) } else { self.copy(levels) };
        if self.text.len() == named {
            self.text.truncate(before);
        }
        self.stream.pointer.leave(parent);
        result
    }

    fn copy(&mut self, levels: usize) -> Result<()> {
        self.stream.value(levels, |item| {
            self.text.push_str(item.source);
            Ok(())
        })
    }

    fn records(&mut self, levels: usize) -> Result<()> {
        self.text.push_str("null");
        self.collections.push(self.stream.pointer.as_str().to_owned());
        let (mut more, mut index) = (!self.stream.eat(']')?, 0);
        while more {
            let parent = self.stream.pointer.enter_item(index);
            self.stream.value(levels, &mut *self.visit)?;
            self.stream.pointer.leave(parent);
            (more, index) = (self.stream.separator(']')?, index + 1);
        }
        Ok(())
    }
}
