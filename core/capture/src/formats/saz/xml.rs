//! A session's metadata as a tree of `{name, attributes, children}`, where a child is a node or a string.
//!
//! Invariant: only XML's five entities and character references are expanded. A document type, which could
//! define others, is refused.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Value, object};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion, escape};

const MALFORMED: &str = "malformed XML";

/// An element whose end has not come yet.
struct Open<'a> {
    name: Value<'a>,
    attributes: Value<'a>,
    children: Vec<Value<'a>>,
}

pub(super) fn parse<'a>(
    bytes: &'a [u8],
    arena: &'a Arena,
) -> Result<Value<'a>, (usize, &'static str)> {
    let (text, _, is_lossy) = encoding_rs::UTF_8.decode(bytes);
    if is_lossy {
        return Err((
            encoding_rs::Encoding::utf8_valid_up_to(bytes),
            "invalid UTF-8",
        ));
    }
    let mut reader = Reader::from_str(&text);
    reader.config_mut().expand_empty_elements = true;
    let start = bytes.len().saturating_sub(text.len());
    read(&mut reader, arena).map_err(|reason| (start + reader.buffer_position() as usize, reason))
}

fn read<'a>(reader: &mut Reader<&[u8]>, arena: &'a Arena) -> Result<Value<'a>, &'static str> {
    let (mut open, mut text, mut root) = (Vec::<Open<'_>>::new(), String::new(), None);
    loop {
        let event = reader.read_event().map_err(|_| MALFORMED)?;
        if matches!(event, Event::Start(_) | Event::End(_) | Event::Eof) {
            if !text.trim_ascii().is_empty() {
                open.last_mut()
                    .ok_or(MALFORMED)?
                    .children
                    .push(Value::string(arena, &text));
            }
            text.clear();
        }
        match event {
            Event::Start(_) if root.is_some() => return Err(MALFORMED),
            Event::Start(_) if open.len() == limits::NESTING => {
                return Err("nesting deeper than 64 levels");
            }
            Event::Start(start) => open.push(element(&start, arena).ok_or(MALFORMED)?),
            Event::End(_) => {
                let Open {
                    name,
                    attributes,
                    children,
                } = open.pop().ok_or(MALFORMED)?;
                let node = object!(arena, { "name": name, "attributes": attributes, "children": Value::array(arena, children) });
                match open.last_mut() {
                    Some(parent) => parent.children.push(node),
                    None => root = Some(node),
                }
            }
            Event::Text(run) => text.push_str(&run.xml10_content()),
            Event::CData(run) => text.push_str(&run.xml10_content()),
            Event::GeneralRef(name) => {
                text.push_str(&escape::unescape(&format!("&{};", &*name)).map_err(|_| MALFORMED)?)
            }
            Event::DocType(_) => {
                return Err("an XML document type declaration, which is never read, ends");
            }
            Event::Eof => return root.ok_or(MALFORMED),
            Event::Empty(_) | Event::Comment(_) | Event::Decl(_) | Event::PI(_) => {}
        }
    }
}

fn element<'a>(start: &BytesStart<'_>, arena: &'a Arena) -> Option<Open<'a>> {
    let attributes = start.attributes().map(|attribute| {
        let attribute = attribute.ok()?;
        let value = attribute.normalized_value(XmlVersion::Implicit1_0).ok()?;
        Some(Member::new(
            arena.alloc_str(attribute.key.into_inner()),
            Value::string(arena, &value),
        ))
    });
    let attributes = Value::object(arena, attributes.collect::<Option<Vec<_>>>()?);
    Some(Open {
        name: Value::string(arena, start.name().into_inner()),
        attributes,
        children: Vec::new(),
    })
}
