//! Splits a document into its records, which stream past, and everything around them, which is
//! kept.
//!
//! With the route `log`, `entries`, the document `{"log": {"version": "1.2", "entries": [a, b]}}`
//! gives the records `a` and `b`, and the outline `{"log":{"version":"1.2","entries":null}}`.
//!
//! Invariant: the outline is valid JSON, even for a file that is cut short.

use alloc::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::fault::Problem;
use super::stream::{Item, Stream};
use crate::prelude::*;
use crate::tree::Value;

/// One step on the route from a document's root to an array of records.
#[derive(Clone, Copy)]
pub enum Step {
    /// Into the member of that name.
    Member(&'static str),
    /// Into every item of an array.
    EachItem,
}

/// A document without its records.
pub struct Outline {
    /// Valid JSON, with `null` for each array of records.
    pub text: String,
    /// The pointer of each such array.
    pub collections: Vec<String>,
    /// The error, if the file is cut short. `text` then has the members that were complete.
    pub truncation: Option<Error>,
}

/// A stretch of records to skip, because another reader has read them.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Skip {
    /// How many records there are, counting the one that is being visited.
    pub records: u64,
    /// The offset of the byte after the last of them.
    pub end: u64,
}

/// Takes a record, and may ask to skip some after it.
type Visit<'v> = &'v mut dyn FnMut(Item<'_>) -> Result<Option<Skip>>;

/// Reads the document at the stream's position, which may nest `levels` deep, and hands `visit`
/// each record that `route` leads to.
///
/// A file that is cut short is an error only if it ends before the first array of records opens.
pub fn outline(
    stream: &mut Stream<'_>,
    route: &[Step],
    levels: usize,
    visit: &mut dyn FnMut(Item<'_>) -> Result<()>,
) -> Result<Outline> {
    outline_skipping(stream, route, levels, &mut |record| {
        visit(record)?;
        Ok(None)
    })
}

/// The same as [`outline`], for a `visit` that may skip records by returning a [`Skip`].
pub fn outline_skipping(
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
    let outer_levels = walk.stream.outer_levels;
    let result = walk.value(route, levels);
    // A failure leaves containers open.
    walk.stream.outer_levels = outer_levels;
    let truncation = match result {
        Ok(()) => None,
        Err(error) if !error.is_truncation() => return Err(error),
        Err(error) if walk.collections.is_empty() => return Err(error.before_any_record()),
        Err(truncation) => Some(truncation),
    };
    Ok(Outline {
        text: walk.text,
        collections: walk.collections,
        truncation,
    })
}

/// A walk along the route, with the [`Outline`] so far.
struct Walk<'a, 'w> {
    stream: &'a mut Stream<'w>,
    visit: Visit<'a>,
    text: String,
    collections: Vec<String>,
}

impl Walk<'_, '_> {
    /// Reads the next value, and follows `route` into it if it is the right kind of container.
    ///
    /// Even on failure, this appends either one well-formed value to the text or nothing.
    fn value(&mut self, route: &[Step], levels: usize) -> Result<()> {
        match route {
            [] if self.stream.eat('[')? => self.records(levels - 1),
            [Step::EachItem, rest @ ..] if self.stream.eat('[')? => self.array(rest, levels - 1),
            [Step::Member(wanted), rest @ ..] if self.stream.eat('{')? => {
                self.object(wanted, rest, levels - 1)
            }
            _ => self.copy_value(levels),
        }
    }

    /// Reads an array after its `[`, and follows `route` into each item.
    fn array(&mut self, route: &[Step], levels: usize) -> Result<()> {
        let mut index = 0;
        self.text.push('[');
        let result = self.elements(']', |walk| {
            let parent = walk.stream.pointer.enter_item(index);
            index += 1;
            walk.value(route, levels)?;
            walk.stream.pointer.leave(parent);
            Ok(())
        });
        self.close(']');
        result
    }

    /// Reads an object after its `{`, and follows `route` into the member that is named `wanted`.
    fn object(&mut self, wanted: &str, route: &[Step], levels: usize) -> Result<()> {
        let mut seen_names = BTreeSet::new();
        self.text.push('{');
        let result = self.elements('}', |walk| {
            walk.member(&mut seen_names, wanted, route, levels)
        });
        self.close('}');
        result
    }

    /// Reads up to the `close` bracket, with `read_element` for each item or member. It appends a
    /// comma to the text after each.
    fn elements(
        &mut self,
        close: char,
        mut read_element: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.stream.outer_levels += 1;
        let mut has_more = !self.stream.eat(close)?;
        while has_more {
            read_element(self)?;
            self.text.push(',');
            has_more = self.stream.separator(close)?;
        }
        self.stream.outer_levels -= 1;
        Ok(())
    }

    /// Closes a container in the text, in place of the comma after its last element.
    fn close(&mut self, bracket: char) {
        let length_without_comma = self.text.trim_end_matches(',').len();
        self.text.truncate(length_without_comma);
        self.text.push(bracket);
    }

    /// Reads one member, and follows `route` into it if it is named `wanted`.
    ///
    /// `seen_names` are UTF-16, in which names that differ only in a lone surrogate stay distinct.
    fn member(
        &mut self,
        seen_names: &mut BTreeSet<Vec<u16>>,
        wanted: &str,
        route: &[Step],
        levels: usize,
    ) -> Result<()> {
        let member_start = self.text.len();
        let mut is_new = false;
        let name = self.stream.name(|item| {
            self.text.push_str(item.source);
            if let Value::Text(name) = item.value {
                is_new = seen_names.insert(name.utf16());
            }
            item.value.text().unwrap_or_default().into_owned()
        })?;
        let parent = self.stream.pointer.enter(&name);
        if !is_new {
            return Err(self.stream.error(Problem::DuplicateName));
        }

        let value_start = self.text.len();
        let result = if name == wanted {
            self.value(route, levels)
        } else {
            self.copy_value(levels)
        };
        // If the value could not be read, its name must go too.
        if self.text.len() == value_start {
            self.text.truncate(member_start);
        }
        self.stream.pointer.leave(parent);
        result
    }

    /// Appends the next value to the text, as it stands in the file.
    fn copy_value(&mut self, levels: usize) -> Result<()> {
        self.stream.value(levels, |item| {
            self.text.push_str(item.source);
            Ok(())
        })
    }

    /// Reads an array of records after its `[`, and visits each. The text gets `null` in its place.
    fn records(&mut self, levels: usize) -> Result<()> {
        self.text.push_str("null");
        let pointer = self.stream.pointer.as_str().to_owned();
        self.collections.push(pointer);

        let mut index = 0;
        self.stream.outer_levels += 1;
        let mut has_more = !self.stream.eat(']')?;
        while has_more {
            let parent = self.stream.pointer.enter_item(index);
            match self.stream.record(levels, &mut *self.visit)? {
                Some(skip) => {
                    self.stream.seek(skip.end);
                    index += skip.records as usize;
                }
                None => index += 1,
            }
            self.stream.pointer.leave(parent);
            has_more = self.stream.separator(']')?;
        }
        self.stream.outer_levels -= 1;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::world::{Destination, File, Handle, World};

    /// A world in which every read is from these bytes.
    struct Bytes<'a>(&'a [u8]);

    impl World for Bytes<'_> {
        fn read(&self, _: Handle, offset: u64, length: u32) -> Result<Vec<u8>> {
            let rest = self.0.iter().skip(offset as usize);
            Ok(rest.take(length as usize).copied().collect())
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
        let world = Bytes(bytes);
        let file = File {
            handle: Handle(0),
            bytes: bytes.len() as u64,
        };
        let mut stream = Stream::with_window(&world, file, window);
        let route = [
            Step::Member("groups"),
            Step::EachItem,
            Step::Member("records"),
        ];
        let mut records = Vec::new();
        let result = outline(&mut stream, &route, 64, &mut |item| {
            let json = crate::json::to_string(item.value);
            records.push(format!("{} {} {json}", item.pointer, item.offset));
            Ok(())
        });
        let result = match result {
            Ok(outline) => Ok((
                outline.text,
                outline.truncation.map(|error| error.to_string()),
            )),
            Err(error) => Err(error.to_string()),
        };
        format!("{records:?} {result:?}")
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
