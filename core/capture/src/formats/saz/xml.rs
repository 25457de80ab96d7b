//! Parses a session's XML metadata into a tree of `{name, attributes, children}`, where a child is
//! such a node or a string.
//!
//! `<a x="1">hi</a>` gives `{"name": "a", "attributes": {"x": "1"}, "children": ["hi"]}`.
//!
//! Invariant: only XML's five entities and character references are expanded. A document type,
//! which could define others, is refused.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Value, object};
use encoding_rs::{Encoding, UTF_8};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion, escape};

use super::malformed::Malformed;

/// Why a document is refused. In the message, `at byte N` follows it.
type Reason = &'static str;

const MALFORMED: Reason = "malformed XML";
const TOO_DEEP: Reason = "nesting deeper than 64 levels";
const HAS_DOCUMENT_TYPE: Reason = "an XML document type declaration, which is never read, ends";

/// Parses a document, and gives the node of its root element.
pub(super) fn parse<'a>(bytes: &'a [u8], arena: &'a Arena) -> Result<Value<'a>, Malformed> {
    // This also takes off a byte order mark.
    let (text, _, has_invalid_bytes) = UTF_8.decode(bytes);
    if has_invalid_bytes {
        let offset = Encoding::utf8_valid_up_to(bytes);
        return Err(Malformed::at(offset, "invalid UTF-8"));
    }
    let byte_order_mark_bytes = bytes.len().saturating_sub(text.len());

    let mut reader = Reader::from_str(&text);
    // `<a/>` then arrives as a start and an end, like `<a></a>`.
    reader.config_mut().expand_empty_elements = true;
    read_document(&mut reader, arena).map_err(|reason| {
        let offset = byte_order_mark_bytes + reader.buffer_position() as usize;
        Malformed::at(offset, reason)
    })
}

fn read_document<'a>(reader: &mut Reader<&[u8]>, arena: &'a Arena) -> Result<Value<'a>, Reason> {
    let mut tree = TreeBuilder::new(arena);
    loop {
        match reader.read_event().map_err(|_| MALFORMED)? {
            Event::Start(tag) => tree.open_element(&tag)?,
            Event::End(_) => tree.close_element()?,
            Event::Text(text) => tree.pending_text.push_str(&text.xml10_content()),
            Event::CData(text) => tree.pending_text.push_str(&text.xml10_content()),
            Event::GeneralRef(name) => {
                let reference = format!("&{};", &*name);
                let character = escape::unescape(&reference).map_err(|_| MALFORMED)?;
                tree.pending_text.push_str(&character);
            }
            Event::DocType(_) => return Err(HAS_DOCUMENT_TYPE),
            Event::Eof => return tree.finish(),
            Event::Empty(_) | Event::Comment(_) | Event::Decl(_) | Event::PI(_) => {}
        }
    }
}

/// Builds the tree from tags and text in the document's order.
struct TreeBuilder<'a> {
    arena: &'a Arena,
    /// The elements whose end tags have not come yet, the outermost first.
    open_elements: Vec<OpenElement<'a>>,
    /// The text since the last tag. It arrives in pieces: `a&amp;b` is three.
    pending_text: String,
    /// Set once the outermost element has ended.
    root: Option<Value<'a>>,
}

impl<'a> TreeBuilder<'a> {
    fn new(arena: &'a Arena) -> Self {
        Self {
            arena,
            open_elements: Vec::new(),
            pending_text: String::new(),
            root: None,
        }
    }

    fn open_element(&mut self, tag: &BytesStart<'_>) -> Result<(), Reason> {
        self.flush_text()?;
        // A document has only one root.
        if self.root.is_some() {
            return Err(MALFORMED);
        }
        if self.open_elements.len() == limits::NESTING {
            return Err(TOO_DEEP);
        }
        let element = OpenElement::from_tag(tag, self.arena).ok_or(MALFORMED)?;
        self.open_elements.push(element);
        Ok(())
    }

    /// Ends the innermost open element, which becomes a child of its parent or else the root.
    fn close_element(&mut self) -> Result<(), Reason> {
        self.flush_text()?;
        let element = self.open_elements.pop().ok_or(MALFORMED)?;
        let node = element.into_node(self.arena);
        match self.open_elements.last_mut() {
            Some(parent) => parent.children.push(node),
            None => self.root = Some(node),
        }
        Ok(())
    }

    /// The root's node. Fails if the root has not ended, or if text follows it.
    fn finish(mut self) -> Result<Value<'a>, Reason> {
        self.flush_text()?;
        self.root.ok_or(MALFORMED)
    }

    /// Makes the pending text a child of the innermost open element, unless it is only white space.
    fn flush_text(&mut self) -> Result<(), Reason> {
        if !self.pending_text.trim_ascii().is_empty() {
            let parent = self.open_elements.last_mut().ok_or(MALFORMED)?;
            let text = Value::string(self.arena, &self.pending_text);
            parent.children.push(text);
        }
        self.pending_text.clear();
        Ok(())
    }
}

/// An element whose end tag has not come yet.
struct OpenElement<'a> {
    name: Value<'a>,
    attributes: Value<'a>,
    children: Vec<Value<'a>>,
}

impl<'a> OpenElement<'a> {
    /// Gives `None` if one of the tag's attributes is malformed.
    fn from_tag(tag: &BytesStart<'_>, arena: &'a Arena) -> Option<Self> {
        let mut attributes = Vec::new();
        for attribute in tag.attributes() {
            let attribute = attribute.ok()?;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0).ok()?;
            let name = arena.alloc_str(attribute.key.into_inner());
            attributes.push(Member::new(name, Value::string(arena, &value)));
        }
        Some(Self {
            name: Value::string(arena, tag.name().into_inner()),
            attributes: Value::object(arena, attributes),
            children: Vec::new(),
        })
    }

    fn into_node(self, arena: &'a Arena) -> Value<'a> {
        object!(arena, {
            "name": self.name,
            "attributes": self.attributes,
            "children": Value::array(arena, self.children),
        })
    }
}
