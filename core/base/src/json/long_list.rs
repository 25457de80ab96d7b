//! Reads a record that is mostly one very long list, such as a WebSocket with 400,000 messages.
//!
//! Parsed at once, such a record has all of its text in memory beside its tree. Here the list streams
//! past instead, and only the items that the caller needs are copied.
//!
//! The list is read twice: to measure those items, and then to copy them into an arena of that size.
//! An arena that grew by doubling could take twice the memory.

use super::outline::{Step, outline};
use super::parse::parse;
use super::stream::{Item, Stream};
use crate::prelude::*;
use crate::tree::{Arena, Form, Member, Number, Text, Value};

/// A record up to this size is always parsed at once, with all of its items.
pub(super) const LONG_RECORD_BYTES: usize = 1 << 20;

/// The lists that can make a record very long, and which of their items are needed if they do.
#[derive(Clone, Copy)]
pub struct LongLists {
    /// The members of a record that hold them.
    pub names: &'static [&'static str],
    /// How many items are needed from the start of a list.
    pub needed_items: usize,
    /// Whether an item is needed wherever it stands.
    pub is_always_needed: fn(Value<'_>) -> bool,
}

impl LongLists {
    /// Reads the record at the stream's position, whose member `name` is a long list, and hands it to
    /// `visit`. The item's `source` has `null` for that list.
    pub(super) fn read_record(
        self,
        stream: &mut Stream<'_>,
        name: &'static str,
        levels: usize,
        visit: &mut dyn FnMut(Item<'_>),
    ) -> Result<()> {
        let offset = stream.offset();
        let mut count = 0;
        let mut bytes = 0;
        let source = self.for_each_needed(stream, name, levels, &mut |item| {
            count += 1;
            bytes += size_of::<Value<'_>>() + copied_bytes(item);
        })?;

        let items_arena = Arena::with_capacity(bytes + align_of::<Value<'_>>());
        let items = items_arena.alloc_slice_fill_copy(count, Value::Null);
        if count > 0 {
            stream.seek(offset);
            let mut slots = items.iter_mut();
            self.for_each_needed(stream, name, levels, &mut |item| {
                if let Some(slot) = slots.next() {
                    *slot = copy(item, &items_arena);
                }
            })?;
        }

        let arena = Arena::new();
        let mut value = parse(&source, &arena, levels)?;
        // The member may have been something other than a list, which is then in `source`.
        if value.get(name).is_null() {
            let with_items = value.replace(&arena, &[name], Value::Array(items));
            value = with_items.unwrap_or(value);
        }
        visit(Item {
            value,
            source: &source,
            offset,
            pointer: stream.pointer.as_str(),
            arena: &arena,
        });
        Ok(())
    }

    /// Gives `visit` each needed item of the list, and returns the record's text without the list.
    fn for_each_needed(
        self,
        stream: &mut Stream<'_>,
        name: &'static str,
        levels: usize,
        visit: &mut dyn FnMut(Value<'_>),
    ) -> Result<String> {
        let mut index = 0;
        let record = outline(stream, &[Step::Member(name)], levels, &mut |item| {
            if index < self.needed_items || (self.is_always_needed)(item.value) {
                visit(item.value);
            }
            index += 1;
            Ok(())
        })?;
        match record.truncation {
            Some(truncation) => Err(truncation),
            None => Ok(record.text),
        }
    }
}

/// A parsed `value`, with all that it borrows copied into `arena`.
fn copy<'a>(value: Value<'_>, arena: &'a Arena) -> Value<'a> {
    match value {
        Value::Bool(value) => Value::Bool(value),
        Value::Number(number) => Value::Number(Number::json(arena.alloc_str(number.literal))),
        Value::Text(text) => Value::Text(copy_text(text, arena)),
        Value::Array(items) => {
            let copies = items.iter().map(|&item| copy(item, arena));
            Value::Array(arena.alloc_slice_fill_iter(copies))
        }
        Value::Object(members) => {
            let copies = members.iter().map(|member| Member {
                name: copy_text(member.name, arena),
                value: copy(member.value, arena),
            });
            Value::Object(arena.alloc_slice_fill_iter(copies))
        }
        // The parser makes none of the last three.
        Value::Null | Value::Bytes(_) | Value::Encoded(_) | Value::Redacted(_) => Value::Null,
    }
}

fn copy_text<'a>(text: Text<'_>, arena: &'a Arena) -> Text<'a> {
    let raw = arena.alloc_str(text.raw());
    match text.form() {
        Form::Plain => Text::plain(raw),
        form @ (Form::Escaped | Form::Unpaired) => Text::with_escapes(raw, form, text.len()),
    }
}

/// The most that [`copy`] allocates for `value`.
fn copied_bytes(value: Value<'_>) -> usize {
    const PADDING: usize = align_of::<Member<'_>>();
    match value {
        Value::Number(number) => number.literal.len(),
        Value::Text(text) => text.raw().len(),
        Value::Array(items) => {
            let contents: usize = items.iter().map(|&item| copied_bytes(item)).sum();
            PADDING + size_of_val(items) + contents
        }
        Value::Object(members) => {
            let member_bytes =
                |member: &Member<'_>| member.name.raw().len() + copied_bytes(member.value);
            let contents: usize = members.iter().map(member_bytes).sum();
            PADDING + size_of_val(members) + contents
        }
        Value::Null | Value::Bool(_) | Value::Bytes(_) | Value::Encoded(_) | Value::Redacted(_) => {
            0
        }
    }
}
