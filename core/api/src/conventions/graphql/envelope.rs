//! Finds the document, the variables and the operation's name in a request.
//!
//! They are members of a JSON body, parameters of a `GET`, or the body itself under `application/graphql`. A batch is an
//! array of such bodies. A persisted query has a hash or an id in the place of its document.

use afterwire_base::prelude::*;

use super::document::{Document, Target};
use crate::conventions::{Content, Request};
use crate::value::{Json, Name, Path};

/// What a document can start with, beside `{`.
const KEYWORDS: &[&str] = &["query", "mutation", "subscription", "fragment"];
/// The members that name a persisted document, beside Apollo's `extensions.persistedQuery.sha256Hash`.
const ID_MEMBERS: &[&str] = &["documentId", "doc_id", "queryId"];

/// One operation of a request.
#[derive(Debug, Clone, Default)]
pub struct Envelope {
    /// The text of the document.
    pub document: Option<Name>,
    /// What a persisted document is known by.
    pub document_id: Option<Name>,
    /// Which operation of the document is meant.
    pub operation_name: Option<Name>,
    /// An object, or null.
    pub variables: Json,
}

impl Envelope {
    /// The operations of a request: one, those of its batch, or none if it has no document at all.
    pub fn all_of(request: &Request) -> Vec<Self> {
        let is_raw = request
            .header("content-type")
            .is_some_and(|media_type| media_type.starts_with("application/graphql"));
        let mut envelopes = match &request.body {
            Content::Json(body) => body.items().iter().map(Self::from_members).collect(),
            Content::Text(document) if is_raw => vec![Self {
                document: Some(document.clone()),
                ..Self::from_query(request)
            }],
            Content::Empty => vec![Self::from_query(request)],
            Content::Text(_) | Content::Unusable => Vec::new(),
        };
        if envelopes
            .iter()
            .any(|envelope| envelope.document.is_none() && envelope.document_id.is_none())
        {
            envelopes.clear();
        }
        envelopes
    }

    fn from_query(request: &Request) -> Self {
        Self::from_members(&Json::object(
            request
                .query
                .iter()
                .map(|pair| (&*pair.name, pair.value.clone().into())),
        ))
    }

    fn from_members(members: &Json) -> Self {
        let text = |name: &str| members.get(name)?.to_key().filter(|text| !text.is_empty());
        // A query and a form have these as JSON in a string.
        let structure = |name: &str| match members.get(name)? {
            Json::Text(text) => Json::parse(text),
            value => Some(value.clone()),
        };
        let hash = structure("extensions").and_then(|extensions| {
            Path::new(["persistedQuery", "sha256Hash"])
                .get(&extensions)?
                .to_key()
        });
        let other_id = || {
            ID_MEMBERS
                .iter()
                .find_map(|name| text(name))
                .filter(|_| members.get("variables").is_some())
        };
        Self {
            document: text("query"),
            document_id: hash.or_else(other_id),
            operation_name: text("operationName"),
            variables: structure("variables").unwrap_or_default(),
        }
    }

    /// What people call the operation: its name or, if it has none, that of its first field.
    pub fn name(&self) -> Option<String> {
        if let Some(name) = &self.operation_name {
            return Some(name.to_string());
        }
        let document = Document::parse(self.document.as_ref()?).ok()?;
        let operation = document.operations.first()?;
        let first_field = operation.items.iter().find_map(|item| match &item.target {
            Target::Field { name, .. } => Some(name),
            Target::Spread(_) | Target::Inline(_) => None,
        });
        Some(operation.name.as_ref().or(first_field)?.to_string())
    }
}

/// Whether a request is GraphQL by its own looks. `{"query": "red shoes"}` is a search.
pub(super) fn is_graphql(request: &Request) -> bool {
    let envelopes = Envelope::all_of(request);
    let is_plausible =
        |envelope: &Envelope| envelope.document.as_deref().is_none_or(looks_like_document);
    !envelopes.is_empty() && envelopes.iter().all(is_plausible)
}

fn looks_like_document(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim_start);
    let first_line = lines
        .find(|line| !line.is_empty() && !line.starts_with('#'))
        .unwrap_or_default();
    let first_word = first_line
        .split(|character: char| !character.is_ascii_alphabetic())
        .next()
        .unwrap_or_default();
    if KEYWORDS.contains(&first_word) {
        return text.contains('{');
    }
    // `{"match": …}` and Loki's `{app="web"}` start with a brace too.
    first_line.starts_with('{') && Document::parse(text).is_ok()
}
