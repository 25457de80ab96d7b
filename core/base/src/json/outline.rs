//! Splits a document into its records, which stream past, and everything around them, which is kept.

use alloc::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::parse::Problem;
use super::stream::{Item, Stream};
use crate::prelude::*;
use crate::tree::Value;

/// One step on the route from a document's root to an array of records.
#[derive(Clone, Copy)]
pub enum Step {
    Member(&'static str),
    EachItem,
}

/// A document without its records.
pub struct Outline {
    /// Valid JSON, with `null` for each array of records.
    pub text: String,
    /// The pointer of each such array.
    pub collections: Vec<String>,
    /// Set if the file ends early. `text` then has the members that were complete.
    pub cut: Option<Error>,
}

/// Reads the document at the stream's position, and gives each record that `route` leads to to `visit`.
pub fn outline(
    stream: &mut Stream<'_>,
    route: &[Step],
    levels: usize,
    visit: &mut dyn FnMut(Item<'_>) -> Result<()>,
) -> Result<Outline> {
    outline_leaping(stream, route, levels, &mut |item| {
        visit(item).map(|()| None)
    })
}

/// Records that somebody else has read, from the one at hand on.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Leap {
    pub records: u64,
    /// The byte after the last of them.
    pub end: u64,
}

type Visit<'v> = &'v mut dyn FnMut(Item<'_>) -> Result<Option<Leap>>;

/// The same as [`outline`], for a `visit` that may have records stepped over.
pub fn outline_leaping(
    stream: &mut Stream<'_>,
    route: &[Step],
    levels: usize,
    visit: Visit<'_>,
) -> Result<Outline> {
    let mut walk = Walk {
        stream,
        visit,
        text: String::new(),
        collections: Vec::new(),
    };
    let cut = match walk.value(route, levels) {
        Err(error) if !error.is_truncation() => return Err(error),
        Err(error) if walk.collections.is_empty() => return Err(error.before_any_record()),
        result => result.err(),
    };
    Ok(Outline {
        text: walk.text,
        collections: walk.collections,
        cut,
    })
}

struct Walk<'a, 'w> {
    stream: &'a mut Stream<'w>,
    visit: Visit<'a>,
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
                    let parent = walk
                        .stream
                        .pointer
                        .enter_item(indexes.next().unwrap_or_default());
                    walk.value(rest, levels - 1)?;
                    walk.stream.pointer.leave(parent);
                    Ok(())
                })
            }
            [Step::Member(wanted), rest @ ..] if self.stream.eat('{')? => {
                let mut names = BTreeSet::new();
                self.container('{', '}', |walk| {
                    walk.member(&mut names, wanted, rest, levels - 1)
                })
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
        let result = if name == wanted {
            self.value(rest, levels)
        } else {
            self.copy(levels)
        };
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
        self.collections
            .push(self.stream.pointer.as_str().to_owned());
        let (mut more, mut index) = (!self.stream.eat(']')?, 0);
        while more {
            let parent = self.stream.pointer.enter_item(index);
            if let Some(Leap { records, end }) = self.stream.value(levels, &mut *self.visit)? {
                self.stream.seek(end);
                index += records as usize - 1;
            }
            self.stream.pointer.leave(parent);
            (more, index) = (self.stream.separator(']')?, index + 1);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::world::{Destination, File, Handle, World};

    struct Bytes<'a>(&'a [u8]);

    impl World for Bytes<'_> {
        fn read(&self, _: Handle, offset: u64, length: u32) -> Result<Vec<u8>> {
            Ok(self
                .0
                .iter()
                .skip(offset as usize)
                .take(length as usize)
                .copied()
                .collect())
        }

        fn progress(&self, _: u64, _: u64) {}

        fn open(&self, _: &str) -> Result<File> {
            unreachable!()
        }

        fn snapshot(&self, _: Handle) -> Result<Handle> {
            unreachable!()
        }

        fn create(&self, _: Destination) -> Result<Handle> {
            unreachable!()
        }

        fn write(&self, _: Handle, _: &[u8]) -> Result<()> {
            unreachable!()
        }

        fn sha256(&self, _: Handle) -> Result<[u8; 32]> {
            unreachable!()
        }
    }

    /// All that reading `bytes` through a window of that size gives, as text.
    fn transcript(bytes: &[u8], window: usize) -> String {
        let (world, mut records) = (Bytes(bytes), Vec::new());
        let mut stream = Stream::with_window(
            &world,
            File {
                handle: Handle(0),
                bytes: bytes.len() as u64,
            },
            window,
        );
        let route = [
            Step::Member("groups"),
            Step::EachItem,
            Step::Member("records"),
        ];
        let outline = outline(&mut stream, &route, 64, &mut |item| {
            records.push(format!(
                "{} {} {}",
                item.pointer,
                item.offset,
                crate::json::to_string(item.value)
            ));
            Ok(())
        });
        let outline =
            outline.map(|Outline { text, cut, .. }| (text, cut.map(|cut| cut.to_string())));
        format!(
            "{records:?} {:?}",
            outline.map_err(|error| error.to_string())
        )
    }

    const DOCUMENT: &str = r#"{"a": 1234, "groups": [{"records": [{"é": "😀\ud83d\ude00\n"}, -12.5e3, true], "b": [null]}, 7], "z": ""}"#;

    #[test]
    fn records_stream_past_and_the_rest_is_kept() {
        let expected = r#"["/groups/0/records/0 36 {\"é\":\"😀😀\\n\"}", "/groups/0/records/1 66 -12500", "/groups/0/records/2 75 true"] Ok(("{\"a\":1234,\"groups\":[{\"records\":null,\"b\":[null]},7],\"z\":\"\"}", None))"#;
        assert_eq!(transcript(DOCUMENT.as_bytes(), 4096), expected);
    }

    #[test]
    fn any_split_of_any_input_gives_the_same_result() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..2000 {
            let mut bytes = DOCUMENT.as_bytes().to_vec();
            let at = random.usize(..bytes.len());
            match random.u8(..4) {
                0 => bytes.truncate(at),
                1 => bytes[at] = random.u8(..),
                2 => bytes.insert(at, random.choice(*b" \"\\,1").unwrap()),
                _ => {}
            }
            let window = random.usize(1..bytes.len() + 2);
            assert_eq!(
                transcript(&bytes, window),
                transcript(&bytes, 4096),
                "window {window}"
            );
        }
    }
}
