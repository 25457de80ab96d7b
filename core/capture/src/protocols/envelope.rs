//! Finds the document, the variables and the operation's name in a request.
//!
//! They are members of a JSON body, parameters of a `GET`, or the body itself under `application/graphql`. A batch is an
//! array of such bodies. A persisted query has a hash or an id in the place of its document.

use afterwire_base::prelude::*;

use super::{Content, Request, outline};
use crate::value::{Json, Name, Path};

/// The members that name a persisted document, beside Apollo's `extensions.persistedQuery.sha256Hash`.
const ID_MEMBERS: &[&str] = &["documentId", "doc_id", "queryId"];
/// A longer id is a hash, of which a name has only the start.
const LONGEST_NAMED_ID: usize = 48;
const NAMED_HASH_DIGITS: usize = 12;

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

    /// What people call the operation: its name or, if it has none, that of its first field. A
    /// persisted query without either is like `persisted:7f3a90c1d2e4`.
    pub fn name(&self) -> Option<String> {
        if let Some(name) = &self.operation_name {
            return Some(name.to_string());
        }
        if let Some(document) = &self.document {
            return outline::first_name(document).map(str::to_owned);
        }
        let id = self.document_id.as_deref()?.trim_start_matches("sha256:");
        let is_hash = id.len() > LONGEST_NAMED_ID;
        let shown = if is_hash {
            id.get(..NAMED_HASH_DIGITS)?
        } else {
            id
        };
        Some(format!("persisted:{shown}"))
    }
}

/// Whether a request is GraphQL by its own looks. `{"query": "red shoes"}` is a search.
pub fn is_graphql(request: &Request) -> bool {
    let envelopes = Envelope::all_of(request);
    let is_plausible = |envelope: &Envelope| {
        envelope
            .document
            .as_deref()
            .is_none_or(outline::looks_like_document)
    };
    !envelopes.is_empty() && envelopes.iter().all(is_plausible)
}

/// Whether the `query` of a request is meant as a document.
pub(crate) fn is_document(text: &str) -> bool {
    outline::looks_like_document(text)
}
