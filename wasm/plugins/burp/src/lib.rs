//! The XML that Burp Suite writes for "Save items", with its messages in base64 or plain.

mod item;
mod time;

use afterwire_plugin::{Exchange, Importer};
use memchr::memmem;

const CDATA: &[u8] = b"<![CDATA[";

/// Of a longer section only the start is kept, so that one download cannot use up the plugin's memory.
const SECTION_BYTES: usize = 16 << 20;

/// Cuts the file into its `item` elements, so that only one is ever held.
#[derive(Default)]
struct Burp {
    pending: Vec<u8>,
    /// How much of that has been searched for the item's end, and the start of the CDATA section in which that stopped.
    searched: usize,
    section: Option<usize>,
    count: usize,
}

afterwire_plugin::importer!(Burp);

impl Burp {
    /// The length up to the end of the next item, if that has come.
    fn next_end(&mut self) -> Option<usize> {
        loop {
            let rest = &self.pending[self.searched..];
            let next = match self.section.is_some() {
                true => memmem::find(rest, b"]]>").map(|at| (at + 3, false)),
                false => memchr::memchr_iter(b'<', rest).find_map(|at| match &rest[at..] {
                    tag if tag.starts_with(CDATA) => Some((at + CDATA.len(), false)),
                    tag => tag.starts_with(b"</item>").then_some((at + 7, true)),
                }),
            };
            let Some((length, is_end)) = next else {
                // A mark may be cut in two.
                self.searched += rest.len().saturating_sub(CDATA.len());
                if let Some(kept) = self
                    .section
                    .map(|start| start + SECTION_BYTES)
                    .filter(|&own| own < self.searched)
                {
                    self.pending
                        .drain(kept..std::mem::replace(&mut self.searched, kept));
                }
                return None;
            };
            self.searched += length;
            if is_end {
                return Some(std::mem::take(&mut self.searched));
            }
            self.section = self.section.xor(Some(self.searched));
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
        let rest = self.pending.trim_ascii_end();
        let is_closed = (rest.ends_with(b"</items>") || (self.count == 0 && rest.ends_with(b"/>")))
            && memmem::find(&self.pending, b"<item>").is_none();
        is_closed
            .then(Vec::new)
            .ok_or_else(|| format!("the file is cut short after {} items", self.count))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &[u8] = include_bytes!("../../../../fixtures/burp.xml");

    fn read(file: &[u8], slice: usize) -> Result<Vec<Exchange>, String> {
        let mut burp = Burp::default();
        let exchanges = file
            .chunks(slice)
            .map(|own| burp.feed(own))
            .collect::<Result<Vec<_>, _>>()?;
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
        let body = |at: usize| {
            exchanges[at]
                .response
                .as_ref()
                .and_then(|own| own.body.as_deref())
        };
        assert_eq!(
            (body(2), body(3), exchanges[3].status),
            (Some(&b"<item>a</item>"[..]), None, None)
        );
        assert_eq!(
            [0, 2, 3].map(|at| exchanges[at].started.as_deref()),
            [
                Some("2026-01-05T08:00:00Z"),
                Some("2026-01-05T09:00:02Z"),
                None
            ]
        );
    }

    fn item(members: &str, request: &str, response: &str) -> Exchange {
        let messages = format!(
            "<request><![CDATA[{request}]]></request><response><![CDATA[{response}]]></response>"
        );
        read(
            format!("<items><item>{members}{messages}</item></items>").as_bytes(),
            1 << 18,
        )
        .unwrap()
        .remove(0)
    }

    #[test]
    fn no_header_of_an_odd_message_ends_up_in_its_body() {
        let request =
            "\r\nGET / HTTP/1.1\r\nAuthorization: Bearer\r\n a:b\r\n \r\nA: b\rCookie: c=d\r\n\r\n";
        for first in [
            "103 Early Hints\r\nLink: </a>",
            "100 Continue",
            "200 Connection established",
        ] {
            let response = format!(
                "HTTP/1.1 {first}\r\n\r\nHTTP/1.1 201 Created\r\nSet-Cookie: e=f\r\n\r\nmade"
            );
            let Exchange {
                request,
                status,
                response,
                ..
            } = item("", request, &response);
            assert_eq!(
                ["authorization", "cookie"].map(|name| request.header(name)),
                [Some("Bearer a:b"), Some("c=d")]
            );
            assert_eq!(
                (request.body, status, response.unwrap().body),
                (Some(vec![]), Some(201), Some(b"made".into()))
            );
        }
    }

    #[test]
    fn an_item_that_burp_could_not_parse_or_that_is_huge_costs_no_other() {
        let members =
            "<url>null</url><protocol>http</protocol><host>a</host><port>81</port><path>/b</path>";
        let huge = item(
            members,
            "PUT /b",
            &format!(
                "HTTP/1.1 200 OK\r\nA: b\r\n\r\n{}",
                "x".repeat(2 * SECTION_BYTES)
            ),
        );
        assert_eq!(
            (&*huge.method, &*huge.url, huge.status),
            ("PUT", "http://a:81/b", Some(200))
        );
        assert_eq!(huge.response.unwrap().body, None);
        assert_eq!(read(br#"<items burpVersion="2026.1"/>"#, 9), Ok(Vec::new()));
    }

    #[test]
    fn a_zone_is_known_by_its_name_or_its_offset() {
        let times = ["PST", "ACDT", "GMT+05:30", "IST"]
            .map(|zone| time::read(&format!("Mon Jan 05 12:00:00 {zone} 2026")));
        let clocks = times
            .each_ref()
            .map(|own| own.as_deref().map(|own| &own[11..16]));
        assert_eq!(clocks, [Some("20:00"), Some("01:30"), Some("06:30"), None]);
    }

    #[test]
    fn a_cut_file_says_how_far_it_got() {
        assert_eq!(
            read(&FILE[..FILE.len() - 40], 100).unwrap_err(),
            "the file is cut short after 3 items"
        );
    }
}
