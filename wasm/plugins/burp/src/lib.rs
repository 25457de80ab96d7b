//! An importer for the XML that Burp Suite writes for "Save items".
//!
//! The file goes in by slices, with its messages in base64 or plain. An exchange comes out for each
//! `item` element, and no more than one of those is held at a time.

mod http;
mod item;
mod splitter;
mod time;

use afterwire_plugin::{Exchange, Importer};
use memchr::memmem;

use crate::splitter::Splitter;

#[derive(Default)]
struct Burp {
    splitter: Splitter,
    items_read: usize,
}

afterwire_plugin::importer!(Burp);

impl Importer for Burp {
    fn recognizes(head: &[u8]) -> bool {
        let contains = |text: &[u8]| memmem::find(head, text).is_some();
        contains(b"<items burpVersion=") || contains(b"<!DOCTYPE items")
    }

    fn feed(&mut self, slice: &[u8]) -> Result<Vec<Exchange>, String> {
        self.splitter.push(slice);
        let mut exchanges = Vec::new();
        while let Some(parsed) = self.splitter.take_item(item::parse) {
            let exchange = parsed.map_err(|fault| format!("item {} {fault}", self.items_read))?;
            exchanges.push(exchange);
            self.items_read += 1;
        }
        Ok(exchanges)
    }

    /// `feed` has given every exchange, so this only checks that the file is complete.
    fn finish(self) -> Result<Vec<Exchange>, String> {
        let remainder = self.splitter.remainder().trim_ascii_end();
        // A file without items may be just `<items burpVersion="…"/>`.
        let is_empty_root = self.items_read == 0 && remainder.ends_with(b"/>");
        let is_root_closed = remainder.ends_with(b"</items>") || is_empty_root;
        if !is_root_closed || self.splitter.has_unfinished_item() {
            return Err(format!(
                "the file is cut short after {} items",
                self.items_read
            ));
        }
        Ok(Vec::new())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::splitter::MAX_SECTION_BYTES;

    const FILE: &[u8] = include_bytes!("../../../../fixtures/burp.xml");

    fn import(file: &[u8], slice_bytes: usize) -> Result<Vec<Exchange>, String> {
        let mut burp = Burp::default();
        let mut exchanges = Vec::new();
        for slice in file.chunks(slice_bytes) {
            exchanges.extend(burp.feed(slice)?);
        }
        burp.finish()?;
        Ok(exchanges)
    }

    /// Imports a file of one item, which has these further `fields` and plain messages.
    fn import_item(fields: &str, request: &str, response: &str) -> Exchange {
        let request = format!("<request><![CDATA[{request}]]></request>");
        let response = format!("<response><![CDATA[{response}]]></response>");
        let file = format!("<items><item>{fields}{request}{response}</item></items>");
        import(file.as_bytes(), 1 << 18).unwrap().remove(0)
    }

    fn response_body(exchange: &Exchange) -> Option<&[u8]> {
        exchange.response.as_ref()?.body.as_deref()
    }

    #[test]
    fn slices_may_end_anywhere() {
        let whole = import(FILE, FILE.len()).unwrap();
        assert!(Burp::recognizes(FILE));
        assert_eq!(whole.len(), 4);
        for slice_bytes in 1..20 {
            assert_eq!(import(FILE, slice_bytes).unwrap(), whole);
        }
    }

    #[test]
    fn plain_and_chunked_messages_and_a_missing_answer_are_read() {
        let exchanges = import(FILE, 100).unwrap();
        assert_eq!(response_body(&exchanges[2]).unwrap(), b"<item>a</item>");
        assert_eq!(response_body(&exchanges[3]), None);
        assert_eq!(exchanges[3].status, None);

        let started = |index: usize| exchanges[index].started.as_deref();
        assert_eq!(started(0), Some("2026-01-05T08:00:00Z"));
        assert_eq!(started(2), Some("2026-01-05T09:00:02Z"));
        assert_eq!(started(3), None);
    }

    #[test]
    fn no_header_of_an_odd_message_ends_up_in_its_body() {
        let request =
            "\r\nGET / HTTP/1.1\r\nAuthorization: Bearer\r\n a:b\r\n \r\nA: b\rCookie: c=d\r\n\r\n";
        let interim_responses = [
            "103 Early Hints\r\nLink: </a>",
            "100 Continue",
            "200 Connection established",
        ];
        for interim in interim_responses {
            let response = format!(
                "HTTP/1.1 {interim}\r\n\r\nHTTP/1.1 201 Created\r\nSet-Cookie: e=f\r\n\r\nmade"
            );
            let exchange = import_item("", request, &response);
            assert_eq!(exchange.request.header("authorization"), Some("Bearer a:b"));
            assert_eq!(exchange.request.header("cookie"), Some("c=d"));
            assert_eq!(exchange.request.body, Some(Vec::new()));
            assert_eq!(exchange.status, Some(201));
            assert_eq!(response_body(&exchange).unwrap(), b"made");
        }
    }

    #[test]
    fn an_item_that_burp_could_not_parse_or_that_is_huge_costs_no_other() {
        let fields =
            "<url>null</url><protocol>http</protocol><host>a</host><port>81</port><path>/b</path>";
        let huge_body = "x".repeat(2 * MAX_SECTION_BYTES);
        let response = format!("HTTP/1.1 200 OK\r\nA: b\r\n\r\n{huge_body}");
        let exchange = import_item(fields, "PUT /b", &response);
        assert_eq!(exchange.method, "PUT");
        assert_eq!(exchange.url, "http://a:81/b");
        assert_eq!(exchange.status, Some(200));
        assert_eq!(exchange.response.unwrap().body, None);

        let empty_file = br#"<items burpVersion="2026.1"/>"#;
        assert_eq!(import(empty_file, 9), Ok(Vec::new()));
    }

    #[test]
    fn a_zone_is_known_by_its_name_or_its_offset() {
        let noon_in = |zone: &str| time::to_utc(&format!("Mon Jan 05 12:00:00 {zone} 2026"));
        assert_eq!(noon_in("PST").unwrap(), "2026-01-05T20:00:00Z");
        assert_eq!(noon_in("ACDT").unwrap(), "2026-01-05T01:30:00Z");
        assert_eq!(noon_in("GMT+05:30").unwrap(), "2026-01-05T06:30:00Z");
        assert_eq!(noon_in("IST"), None);
    }

    #[test]
    fn a_cut_file_says_how_far_it_got() {
        let cut_file = &FILE[..FILE.len() - 40];
        assert_eq!(
            import(cut_file, 100).unwrap_err(),
            "the file is cut short after 3 items"
        );
    }
}
