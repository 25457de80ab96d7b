//! Finds the name of a GraphQL operation or a JSON-RPC method in a request.
//!
//! Such APIs have one path for everything, so this name is what tells their calls apart.

use alloc::collections::BTreeSet;

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;
use afterwire_capture::exchange::UrlParts;

/// The words that can start a GraphQL operation.
const OPERATION_TYPES: &[&str] = &["query", "mutation", "subscription"];

/// The operation that a request names, in its JSON body or, if it has none, in its query.
///
/// A batch is named after all its operations, sorted and joined by `+`.
pub(crate) fn operation_name(line: &UrlParts<'_>, json_body: Option<Value<'_>>) -> Option<String> {
    match json_body {
        Some(Value::Array(batch)) => batch_name(batch),
        Some(object) => Request::Json(object).operation_name(),
        None if line.query.is_empty() => None,
        None => Request::Query(*line).operation_name(),
    }
}

/// `None` unless the batch has requests and each of them names an operation.
fn batch_name(batch: &[Value<'_>]) -> Option<String> {
    if batch.is_empty() {
        return None;
    }
    let mut names = BTreeSet::new();
    for &request in batch {
        names.insert(Request::Json(request).operation_name()?);
    }
    Some(Vec::from_iter(names).join("+"))
}

/// Where one request has its fields.
#[derive(Clone, Copy)]
enum Request<'a> {
    /// In the members of a JSON object.
    Json(Value<'a>),
    /// In the parameters of a URL, as with GraphQL over GET.
    Query(UrlParts<'a>),
}

impl<'a> Request<'a> {
    fn operation_name(self) -> Option<String> {
        let declared_name = if self.is_json_rpc() {
            self.field("method")
        } else {
            self.field("operationName").filter(|name| !name.is_empty())
        };
        match declared_name {
            Some(name) if is_plausible_name(&name) => Some(name.into_owned()),
            _ => graphql_name(&self.field("query")?),
        }
    }

    fn is_json_rpc(self) -> bool {
        let Self::Json(object) = self else {
            return false;
        };
        let has = |name| object.member(name).is_some();
        // Version 1.0 has no `jsonrpc` member.
        has("jsonrpc") || (has("params") && has("id"))
    }

    fn field(self, wanted: &str) -> Option<Cow<'a, str>> {
        match self {
            Self::Json(object) => object.get(wanted).text(),
            Self::Query(line) => {
                let (_, value) = line.parameters().find(|(name, _)| name == wanted)?;
                Some(value)
            }
        }
    }
}

/// Whether text is spelled like `getUser`, `user.get` or `tools/call`, rather than like free text.
fn is_plausible_name(name: &str) -> bool {
    name.chars()
        .all(|character| character.is_ascii_alphanumeric() || "_-./".contains(character))
}

/// The name of a GraphQL document's first operation or, if that has none, of its first field.
///
/// `query Me { viewer { id } }` gives `Me`, and `{ viewer { id } }` gives `viewer`.
fn graphql_name(document: &str) -> Option<String> {
    let document = without_comment_lines(document);
    let operation = first_operation(&document)?.trim();
    let (header, selection) = operation.strip_suffix('}')?.split_once('{')?;
    let after_type = if header.is_empty() {
        ""
    } else {
        OPERATION_TYPES
            .iter()
            .find_map(|keyword| header.strip_prefix(keyword))?
    };
    let name = leading_word(after_type).or_else(|| leading_word(selection))?;
    Some(name.to_owned())
}

/// The document on one line, without the lines that start with `#`.
fn without_comment_lines(document: &str) -> String {
    let lines: Vec<_> = document
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'))
        .collect();
    lines.join(" ")
}

/// The first definition that is no fragment. A definition ends where its outermost braces close.
fn first_operation(document: &str) -> Option<&str> {
    let mut depth = 0;
    let ends_definition = |character| {
        match character {
            '{' => depth += 1,
            '}' => depth -= 1,
            _ => {}
        }
        character == '}' && depth == 0
    };
    let mut definitions = document.split_inclusive(ends_definition);
    definitions.find(|definition| !definition.trim_start().starts_with("fragment"))
}

/// The GraphQL name that `text` starts with, after any white space.
fn leading_word(text: &str) -> Option<&str> {
    let ends_word = |character: char| !character.is_ascii_alphanumeric() && character != '_';
    let word = text.trim_start().split(ends_word).next()?;
    (!word.is_empty()).then_some(word)
}
