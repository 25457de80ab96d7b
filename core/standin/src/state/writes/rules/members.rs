//! The rules that store something of the request.

use afterwire_api::value::{Json, Name};
use afterwire_base::prelude::*;
use serde::Serialize;

use super::{Source, Stored, Write};
use crate::state::data::refusal::{self, Refusal};
use crate::state::data::spelling::slug;

/// A shorter string may equal another by chance.
const SHORTEST_COPY: usize = 8;

/// The member that is named like the field.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Echo {
    member: Name,
    /// Whether a list of strings is stored in code-point order.
    #[serde(skip_serializing_if = "core::ops::Not::not")]
    sorted: bool,
}

impl Echo {
    pub fn plain(member: &Name) -> Self {
        Self {
            member: member.clone(),
            sorted: false,
        }
    }

    pub(super) fn explain(stored: &Stored<'_>) -> Option<Self> {
        let sent = stored.sent_value()?;
        Some(Self {
            member: stored.field.clone(),
            sorted: sent != stored.value,
        })
    }
}

impl Source for Echo {
    fn make(&self, _: &Name, write: &Write<'_>) -> Result<Json, Refusal> {
        let value = write.require_member(&self.member)?;
        match value.as_list() {
            Some(items) if self.sorted => {
                let mut items = items.to_vec();
                items.sort_by(|left, right| left.as_str().cmp(&right.as_str()));
                Ok(items.into())
            }
            _ => Ok(value.clone()),
        }
    }

    fn member(&self) -> Option<&Name> {
        Some(&self.member)
    }
}

/// A member of another name.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct CopyOf {
    member: Name,
}

impl CopyOf {
    pub(super) fn explain(stored: &Stored<'_>) -> impl Iterator<Item = Self> {
        let is_long = stored
            .value
            .as_str()
            .is_some_and(|text| text.chars().count() >= SHORTEST_COPY);
        let members = stored
            .write
            .sent
            .keys()
            .filter(move |&member| is_long && member != stored.field);
        members.map(|member| Self {
            member: member.clone(),
        })
    }
}

impl Source for CopyOf {
    fn make(&self, _: &Name, write: &Write<'_>) -> Result<Json, Refusal> {
        write.require_member(&self.member).cloned()
    }

    fn member(&self) -> Option<&Name> {
        Some(&self.member)
    }
}

/// A segment of the request's path, as a comment's `post_id` is in `POST /posts/7/comments`.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct PathSegment {
    /// Its index.
    segment: usize,
    is_number: bool,
}

impl PathSegment {
    /// The last segment is the likeliest.
    pub(super) fn explain(stored: &Stored<'_>) -> impl Iterator<Item = Self> {
        let key = stored.value.to_key();
        let is_number = stored.value.as_f64().is_some();
        let segments = stored.write.segments.iter().enumerate().rev();
        segments
            .filter(move |&(_, text)| key.as_ref() == Some(text))
            .map(move |(segment, _)| Self { segment, is_number })
    }
}

impl Source for PathSegment {
    fn make(&self, _: &Name, write: &Write<'_>) -> Result<Json, Refusal> {
        let text = write
            .segments
            .get(self.segment)
            .cloned()
            .unwrap_or_default();
        Ok(match text.parse::<i64>() {
            Ok(number) if self.is_number => number.into(),
            _ => text.into(),
        })
    }
}

/// A member in lower case, with hyphens between its words.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct SlugOf {
    member: Name,
}

impl SlugOf {
    /// An update must have stored the member as it was sent.
    pub(super) fn explain(stored: &Stored<'_>) -> impl Iterator<Item = Self> {
        let write = stored.write;
        let members = write.sent.iter().filter(move |&(member, sent)| {
            let is_usable = write.before.is_none() || write.fields.get(member) == Some(sent);
            is_usable && member != stored.field && !stored.value.is_blank()
        });
        members.map(|(member, _)| Self {
            member: member.clone(),
        })
    }
}

impl Source for SlugOf {
    fn make(&self, _: &Name, write: &Write<'_>) -> Result<Json, Refusal> {
        match write.require_member(&self.member)?.as_str() {
            Some(text) => Ok(slug(text).into()),
            None => Err(refusal::bad_member(&self.member, "is not a string")),
        }
    }

    fn member(&self) -> Option<&Name> {
        Some(&self.member)
    }
}
