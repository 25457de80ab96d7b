//! Made-up values that the probe marks, because they differed between two runs of the real application.
//!
//! The log's `_probe` has their recorded values as `variables`, and lists cursors as `opaque`. That of an entry has
//! templates such as `/issues/{{v1}}`: for its `url`, its `body`, its paging `links`, and by pointer for the `volatile`
//! places of its answer. Where a value is first served it needs the recorded form, and then it must stay what it was.

use afterwire_api::value::{Json, Map, Name, Object, Path, Set};
use afterwire_api::words::Format;
use afterwire_base::prelude::*;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::differences::Reply;
use super::{Call, MadeUp};
use crate::standin::spelling::plain_link;

/// What is escaped in a value inside a URL.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

pub struct Marks {
    recorded: Object,
    opaque: Set<Name>,
    served: Map<Name, Json>,
}

impl Marks {
    pub fn new(of_log: &Json) -> Self {
        let variables = of_log.get("variables").and_then(Json::as_object);
        let opaque = of_log.get("opaque").map(Json::items).unwrap_or_default();
        Self {
            recorded: variables
                .map(|variables| (**variables).clone())
                .unwrap_or_default(),
            opaque: opaque.iter().filter_map(Json::to_key).collect(),
            served: Map::default(),
        }
    }

    fn value(&self, name: &str) -> Option<&Json> {
        self.served.get(name).or_else(|| self.recorded.get(name))
    }

    /// A template with its values. In a URL they are escaped for that, and elsewhere by `escape`.
    fn fill(&self, template: &str, escape: fn(&str) -> String) -> String {
        let is_url = template.starts_with("http://") || template.starts_with("https://");
        let escape = if is_url { in_url } else { escape };
        let mut filled = String::new();
        let mut rest = template;
        while let Some((before, after)) = rest.split_once("}}") {
            let hole = before
                .rsplit_once("{{")
                .and_then(|(text, name)| Some((text, self.value(name)?.to_text()?)));
            rest = match hole {
                Some((text, value)) => {
                    filled.extend([text, &escape(&value)]);
                    after
                }
                // One brace at a time, since in `{"id":{{v1}}}` the third is not the template's.
                None => {
                    filled.extend([before, "}"]);
                    &rest[before.len() + 1..]
                }
            };
        }
        filled + rest
    }
}

fn in_url(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

fn in_json(text: &str) -> String {
    let quoted = Json::from(text).serialize();
    quoted[1..quoted.len() - 1].to_owned()
}

fn template_at<'c>(call: &'c Call<'_>, at: &Path) -> Option<&'c str> {
    call.marks.get("volatile")?.get(&at.pointer())?.as_str()
}

/// The name in a template that is one variable and nothing else.
fn sole_variable(template: &str) -> Option<&str> {
    template.strip_prefix("{{")?.strip_suffix("}}")
}

impl MadeUp for Marks {
    fn request(&mut self, call: &Call<'_>) -> (String, Vec<u8>) {
        let template = |name| call.marks.get(name).and_then(Json::as_str);
        let url = template("url").map_or(call.url.to_owned(), |url| self.fill(url, in_url));
        let body = template("body").map(|body| self.fill(body, in_json).into());
        (url, body.unwrap_or_else(|| call.body.clone()))
    }

    fn learn(&mut self, call: &Call<'_>, recorded: &Reply, served: &Reply, _: bool) {
        for (at, recorded, served) in recorded.pairs(served) {
            let variable = template_at(call, &at).and_then(sole_variable);
            let Some((name, first)) = variable.and_then(|name| self.recorded.get_key_value(name))
            else {
                continue;
            };
            let is_plausible = match self.opaque.contains(name) {
                true => served.as_str().is_some_and(|text| !text.is_empty()),
                // Among the variables, `7.0` may have been read as `7`.
                false => {
                    recorded.type_name() == first.type_name() && has_same_form(recorded, served)
                }
            };
            if is_plausible {
                self.served
                    .entry(name.clone())
                    .or_insert_with(|| served.clone());
            }
        }
    }

    fn is_same(&self, call: &Call<'_>, at: &Path, recorded: &Json, served: &Json) -> bool {
        let expected = template_at(call, at).and_then(|template| match recorded {
            Json::Text(_) => Some(self.fill(template, str::to_owned).into()),
            _ => self.value(sole_variable(template)?).cloned(),
        });
        canonical(expected.as_ref().unwrap_or(recorded)) == canonical(served)
    }

    fn is_same_link(&self, call: &Call<'_>, name: &str, recorded: &str, served: &str) -> bool {
        let template = call
            .marks
            .get("links")
            .and_then(|links| links.get(name)?.as_str());
        let expected = template.map_or(recorded.to_owned(), |template| {
            self.fill(template, str::to_owned)
        });
        canonical(&expected.into()) == canonical(&served.into())
    }
}

/// An absolute link may spell its query in any order.
fn canonical(value: &Json) -> Json {
    let is_url = value.as_str().is_some_and(|text| text.starts_with("http"));
    if is_url {
        plain_link(value)
    } else {
        value.clone()
    }
}

fn has_same_type(left: &Json, right: &Json) -> bool {
    match (left, right) {
        (Json::Number(left), Json::Number(right)) => left.is_f64() == right.is_f64(),
        _ => left.type_name() == right.type_name(),
    }
}

/// Whether `served` could have come from what made `recorded`.
fn has_same_form(recorded: &Json, served: &Json) -> bool {
    const FIRST_EPOCH: u64 = 1_000_000_000;
    match (recorded, served) {
        _ if !has_same_type(recorded, served) => false,
        (Json::Text(recorded), Json::Text(served)) => has_same_spelling(recorded, served),
        // A clock keeps its unit, and a sequence is free.
        (Json::Number(number), _) if number.as_u64() >= Some(FIRST_EPOCH) => {
            recorded.serialize().len() == served.serialize().len()
        }
        _ => true,
    }
}

fn has_same_spelling(recorded: &str, served: &str) -> bool {
    let is_hex = |text: &str| {
        text.bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
    };
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_word = |text: &str| {
        !text.is_empty()
            && text
                .chars()
                .all(|character| character.is_alphanumeric() || "_-".contains(character))
    };
    let is_uuid = |text: &str| {
        Format::detect(text) == Some(Format::Uuid) && !text.contains(char::is_uppercase)
    };
    let is_as_long = recorded.chars().count() == served.chars().count();
    match global_id_type(recorded) {
        Some(name) => global_id_type(served) == Some(name),
        None if is_uuid(recorded) => is_uuid(served),
        None if outline(recorded).starts_with("0000-00-00") => outline(recorded) == outline(served),
        None if recorded.len() >= 16 && is_hex(recorded) => is_as_long && is_hex(served),
        None if is_digits(recorded) => is_digits(served),
        None if is_word(recorded) => is_as_long && is_word(served),
        None => !served.is_empty(),
    }
}

/// A time with `0` for each digit, and one for all those of a fraction.
fn outline(text: &str) -> String {
    let mut outline = String::new();
    for character in text.chars() {
        match character {
            '0'..='9' if outline.ends_with(".0") => {}
            '0'..='9' => outline.push('0'),
            _ => outline.push(character),
        }
    }
    outline
}

/// The type that a global id of GraphQL names, if `text` is one: the base64 of `Book:7`.
fn global_id_type(text: &str) -> Option<String> {
    let decoded = String::from_utf8(base64_simd::STANDARD.decode_to_vec(text).ok()?).ok()?;
    let (name, number) = decoded.split_once(':')?;
    let is_name = name.len() > 1 && name.starts_with(|first: char| first.is_ascii_alphabetic());
    let is_name = is_name
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let is_number = !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit());
    (is_name && is_number).then(|| name.to_owned())
}
