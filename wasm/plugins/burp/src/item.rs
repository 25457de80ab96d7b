//! Reads one `item` element as an exchange.
//!
//! ```xml
//! <item>
//!   <time>Mon Jan 05 09:00:00 CET 2026</time>
//!   <url><![CDATA[https://shop.example/]]></url>
//!   <method><![CDATA[GET]]></method>
//!   <request base64="true"><![CDATA[R0VUIC8gSFRUUC8xLjENCg0K]]></request>
//!   <response base64="true"></response>
//! </item>
//! ```
//!
//! An error completes a sentence that starts with "item 3", and never quotes the file.

use afterwire_plugin::Exchange;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use memchr::memmem;
use roxmltree::{Document, Node};

use crate::http::RawMessage;
use crate::splitter::{CDATA_END, CDATA_START, MAX_SECTION_BYTES};
use crate::time;

/// How much is read of a message that was too long to keep. A multiple of base64's groups of four.
const LONG_MESSAGE_HEAD_BYTES: usize = 256 * 1024;

/// Reads the bytes from `<item>` to `</item>`.
pub(crate) fn parse(item_xml: &[u8]) -> Result<Exchange, &'static str> {
    // A plain message may hold bytes that XML forbids, so it is set aside before parsing.
    let (xml, sections) = extract_cdata(item_xml);
    let document = Document::parse(&xml).map_err(|_| "is not well-formed XML")?;
    let item = Item {
        element: document.root_element(),
        sections,
    };

    let request = item.raw_message("request")?.to_request();
    let method = item
        .known_text("method")
        .or_else(|| unless_blank(request.method))
        .unwrap_or_else(|| "UNKNOWN".to_owned());
    let mut exchange = Exchange {
        started: time::to_utc(&item.text("time")),
        time_ms: None,
        method,
        url: item.url(),
        request: request.message,
        status: None,
        response: None,
    };

    let raw_response = item.raw_message("response")?;
    if !raw_response.bytes.is_empty() {
        let response = raw_response.to_response();
        exchange.status = response.status;
        exchange.response = Some(response.message);
    }
    Ok(exchange)
}

/// Gives the XML with `<cdata at='0'/>` and so on for its CDATA sections, and their contents.
fn extract_cdata(mut rest: &[u8]) -> (String, Vec<&[u8]>) {
    let mut xml = String::new();
    let mut sections = Vec::new();
    while let Some(start) = memmem::find(rest, CDATA_START)
        && let Some(length) = memmem::find(&rest[start..], CDATA_END)
    {
        let end = start + length;
        xml += &String::from_utf8_lossy(&rest[..start]);
        xml += &format!("<cdata at='{}'/>", sections.len());
        sections.push(&rest[start + CDATA_START.len()..end]);
        rest = &rest[end + CDATA_END.len()..];
    }
    xml += &String::from_utf8_lossy(rest);
    (xml, sections)
}

/// A parsed `item` element. Its fields are its children, and one that is missing reads as empty.
struct Item<'a> {
    element: Node<'a, 'a>,
    /// The contents of its CDATA sections, by the `at` of the elements that stand for them.
    sections: Vec<&'a [u8]>,
}

impl<'a> Item<'a> {
    fn field(&self, name: &str) -> Option<Node<'a, 'a>> {
        self.element
            .children()
            .find(|child| child.has_tag_name(name))
    }

    /// A field's texts and CDATA sections, joined.
    fn bytes(&self, name: &str) -> Vec<u8> {
        let mut bytes = Vec::new();
        let Some(field) = self.field(name) else {
            return bytes;
        };
        for node in field.children() {
            let part = match node.attribute("at") {
                Some(index) => self.section(index),
                None => node.text().map(str::as_bytes),
            };
            bytes.extend_from_slice(part.unwrap_or_default());
        }
        bytes
    }

    fn section(&self, index: &str) -> Option<&'a [u8]> {
        let index: usize = index.parse().ok()?;
        self.sections.get(index).copied()
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8_lossy(&self.bytes(name)).trim().to_owned()
    }

    fn known_text(&self, name: &str) -> Option<String> {
        unless_blank(self.text(name))
    }

    /// The `url` field or, if that is no URL, one put together from the fields for its parts.
    fn url(&self) -> String {
        let url = self.text("url");
        if url.contains("://") {
            return url;
        }
        let protocol = self.known_text("protocol").unwrap_or_default();
        let host = self.known_text("host").unwrap_or_default();
        let path = self.known_text("path").unwrap_or_default();
        match self.known_text("port") {
            Some(port) => format!("{protocol}://{host}:{port}{path}"),
            None => format!("{protocol}://{host}{path}"),
        }
    }

    /// The `request` or the `response` field, out of any base64.
    fn raw_message(&self, name: &str) -> Result<RawMessage, &'static str> {
        let mut bytes = self.bytes(name);
        let is_whole = bytes.len() < MAX_SECTION_BYTES;
        let base64_attribute = self.field(name).and_then(|field| field.attribute("base64"));
        let is_base64 = base64_attribute == Some("true");

        // White space goes before the cut, so that the cut leaves whole groups.
        if is_base64 {
            bytes.retain(|byte| !byte.is_ascii_whitespace());
        }
        if !is_whole {
            bytes.truncate(LONG_MESSAGE_HEAD_BYTES);
        }
        if is_base64 {
            bytes = BASE64_STANDARD
                .decode(bytes)
                .map_err(|_| "has a message that is not base64")?;
        }
        Ok(RawMessage { bytes, is_whole })
    }
}

/// Burp writes nothing, or `null`, for what it could not parse from a request.
fn unless_blank(text: String) -> Option<String> {
    let is_blank = text.is_empty() || text == "null";
    (!is_blank).then_some(text)
}
