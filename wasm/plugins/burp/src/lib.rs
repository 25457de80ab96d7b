//! The XML that Burp Suite writes for "Save items", with its messages in base64 or plain.

mod item;

use afterwire_plugin::{Exchange, Importer};
use memchr::memmem;

const CDATA: &[u8] = b"<![CDATA[";

/// Cuts the file into its `item` elements, so that only one is ever held.
#[derive(Default)]
struct Burp {
    pending: Vec<u8>,
    /// How much of that has been searched for the item's end, and whether that stopped inside a CDATA section.
    searched: usize,
    is_in_cdata: bool,
    count: usize,
}

afterwire_plugin::importer!(Burp);

impl Burp {
    /// The length up to the end of the next item, if that has come.
    fn next_end(&mut self) -> Option<usize> {
        loop {
            let rest = &self.pending[self.searched..];
            let next = match self.is_in_cdata {
                true => memmem::find(rest, b"]]>").map(|at| (at + 3, false)),
                false => memchr::memchr_iter(b'<', rest).find_map(|at| match &rest[at..] {
                    tag if tag.starts_with(CDATA) => Some((at + CDATA.len(), false)),
                    tag => tag.starts_with(b"</item>").then_some((at + 7, true)),
                }),
            };
            let Some((length, is_end)) = next else {
                // A mark may be cut in two.
                self.searched += rest.len().saturating_sub(CDATA.len());
                return None;
            };
            self.searched += length;
            if is_end {
                return Some(std::mem::take(&mut self.searched));
            }
            self.is_in_cdata = !self.is_in_cdata;
        }
    }
}

impl Importer for Burp {
    fn recognizes(head: &[u8]) -> bool {
        memmem::find(head, b"<items burpVersion=")
            .or_else(|| memmem::find(head, b"<!DOCTYPE items"))
            .is_some()
    }

    fn feed(&mut self, slice: &[u8]) -> Result<Vec<Exchange>, String> {
        self.pending.extend_from_slice(slice);
        let mut exchanges = Vec::new();
        while let Some(end) = self.next_end() {
            let start = memmem::find(&self.pending[..end], b"<item>").unwrap_or(0);
            exchanges.push(
                item::read(&self.pending[start..end])
                    .map_err(|fault| format!("item {} {fault}", self.count))?,
            );
            self.pending.drain(..end);
            self.count += 1;
        }
        Ok(exchanges)
    }

    fn finish(self) -> Result<Vec<Exchange>, String> {
        let is_closed = self.pending.trim_ascii_end().ends_with(b"</items>")
            && memmem::find(&self.pending, b"<item>").is_none();
        is_closed.then(Vec::new).ok_or_else(|| format!("the file is cut short after {} items", self.count))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &[u8] = include_bytes!("../../../../fixtures/burp.xml");

    fn read(file: &[u8], slice: usize) -> Result<Vec<Exchange>, String> {
        let mut burp = Burp::default();
        let exchanges = file.chunks(slice).map(|own| burp.feed(own)).collect::<Result<Vec<_>, _>>()?;
        burp.finish().map(|_| exchanges.concat())
    }

    #[test]
    fn slices_may_end_anywhere() {
        let whole = read(FILE, FILE.len()).unwrap();
        assert!(Burp::recognizes(FILE) && whole.len() == 4);
        (1..20).for_each(|slice| assert_eq!(read(FILE, slice).as_ref(), Ok(&whole)));
    }

    #[test]
    fn plain_and_chunked_messages_and_a_missing_answer_are_read() {
        let exchanges = read(FILE, 100).unwrap();
        let body = |at: usize| exchanges[at].response.as_ref().and_then(|own| own.body.as_deref());
        assert_eq!((body(2), body(3), exchanges[3].status), (Some(&b"<item>a</item>"[..]), None, None));
        assert_eq!(
            [0, 2, 3].map(|at| exchanges[at].started.as_deref()),
            [Some("2026-01-05T08:00:00Z"), Some("2026-01-05T09:00:02Z"), None]
        );
    }

    #[test]
    fn a_cut_file_says_how_far_it_got() {
        assert_eq!(read(&FILE[..FILE.len() - 40], 100).unwrap_err(), "the file is cut short after 3 items");
    }
}
