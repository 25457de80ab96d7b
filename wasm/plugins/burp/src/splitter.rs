//! Cuts Burp's file into its `item` elements while it arrives in slices.
//!
//! Only the item in progress is held. An `</item>` inside a CDATA section is part of a message,
//! and ends nothing.

use std::mem;

use memchr::{memchr_iter, memmem};

/// What opens a CDATA section. It is the longest mark that is searched for.
pub(crate) const CDATA_START: &[u8] = b"<![CDATA[";
/// What closes one.
pub(crate) const CDATA_END: &[u8] = b"]]>";

const ITEM_START: &[u8] = b"<item>";
const ITEM_END: &[u8] = b"</item>";

/// The middle of a longer CDATA section is dropped, so that one download cannot use up the plugin's
/// memory. What is left of it has at least this length.
pub(crate) const MAX_SECTION_BYTES: usize = 16 << 20;

/// The part of the file that has come and is not yet consumed.
#[derive(Default)]
pub(crate) struct Splitter {
    buffer: Vec<u8>,
    /// How much of the buffer has been searched for the end of its first item.
    searched: usize,
    /// Where the content of a CDATA section begins, while the search is inside it.
    section_start: Option<usize>,
}

enum Mark {
    CdataStart,
    CdataEnd,
    ItemEnd,
}

impl Splitter {
    /// Adds the next slice of the file.
    pub(crate) fn push(&mut self, slice: &[u8]) {
        self.buffer.extend_from_slice(slice);
    }

    /// Hands the next item to `read` and then drops it. `None` if no whole item has come.
    pub(crate) fn take_item<T>(&mut self, read: impl FnOnce(&[u8]) -> T) -> Option<T> {
        let end = self.find_item_end()?;
        // The first item comes after the file's prologue.
        let start = memmem::find(&self.buffer[..end], ITEM_START).unwrap_or(0);
        let result = read(&self.buffer[start..end]);
        self.buffer.drain(..end);
        Some(result)
    }

    /// What has come after the last whole item.
    pub(crate) fn remainder(&self) -> &[u8] {
        &self.buffer
    }

    /// Whether an item has begun and not ended.
    pub(crate) fn has_unfinished_item(&self) -> bool {
        memmem::find(&self.buffer, ITEM_START).is_some()
    }

    /// The offset just after the first item, if its end has come. Each call goes on from the last.
    fn find_item_end(&mut self) -> Option<usize> {
        while let Some((mark, mark_end)) = self.next_mark() {
            self.searched = mark_end;
            match mark {
                Mark::CdataStart => self.section_start = Some(mark_end),
                Mark::CdataEnd => self.section_start = None,
                Mark::ItemEnd => return Some(mem::take(&mut self.searched)),
            }
        }
        // The slice may have ended inside a mark, so its last bytes are searched again.
        let unsearched = self.buffer.len() - self.searched;
        self.searched += unsearched.saturating_sub(CDATA_START.len());
        self.trim_long_section();
        None
    }

    /// The first mark that counts in what is not yet searched, and the offset just after it.
    fn next_mark(&self) -> Option<(Mark, usize)> {
        let rest = &self.buffer[self.searched..];
        if self.section_start.is_some() {
            let offset = memmem::find(rest, CDATA_END)?;
            return Some((Mark::CdataEnd, self.searched + offset + CDATA_END.len()));
        }
        for offset in memchr_iter(b'<', rest) {
            let tag = &rest[offset..];
            let tag_start = self.searched + offset;
            if tag.starts_with(CDATA_START) {
                return Some((Mark::CdataStart, tag_start + CDATA_START.len()));
            }
            if tag.starts_with(ITEM_END) {
                return Some((Mark::ItemEnd, tag_start + ITEM_END.len()));
            }
        }
        None
    }

    /// Drops what has been searched of the open section beyond [`MAX_SECTION_BYTES`].
    fn trim_long_section(&mut self) {
        let Some(section_start) = self.section_start else {
            return;
        };
        let limit = section_start + MAX_SECTION_BYTES;
        if self.searched > limit {
            self.buffer.drain(limit..self.searched);
            self.searched = limit;
        }
    }
}
