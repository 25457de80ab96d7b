//! The rules that store something of the request.

use afterwire_api::Rules;
use afterwire_base::prelude::*;
use serde::Serialize;

use super::{Made, Scene, Sight, Unit};
use crate::state::data::call::Refusal;
use crate::state::data::clock::{Clock, Format};
use crate::state::data::store::overlaid;
use crate::state::data::text::{slug, stem};
use crate::state::data::value::{Json, Name};

/// A shorter string may equal another by chance.
const SHORTEST_COPY: usize = 8;

fn sent<'s>(member: &Name, scene: &Scene<'s>) -> Result<&'s Json, Refusal> {
    scene
        .sent
        .get(member)
        .ok_or_else(|| Refusal::member(member, "is missing"))
}

/// The member of the field's name.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Echo {
    pub member: Name,
    /// Whether a list of strings is stored in code-point order.
    #[serde(skip_serializing_if = "core::ops::Not::not")]
    pub sorted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conversion: Option<Conversion>,
}

/// What the extended rules let an application do to a value as it stores it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Conversion {
    Trim,
    Lowercase,
    Uppercase,
    StripPrefix(char),
    Text,
    Number,
    /// To a string with that many digits after the point.
    Decimal(usize),
    /// A time, in the application's own spelling.
    Time(Format),
}

impl Conversion {
    fn apply(&self, value: &Json) -> Option<Json> {
        Some(match self {
            _ if value.is_null() => Json::Null,
            Self::Trim => value.str()?.trim().into(),
            Self::Lowercase => value.str()?.to_lowercase().into(),
            Self::Uppercase => value.str()?.to_uppercase().into(),
            Self::StripPrefix(prefix) => value.str()?.trim_start_matches(*prefix).into(),
            Self::Text => (*value.spelled()?).into(),
            Self::Number if value.float().is_some() => value.clone(),
            Self::Number => match value {
                Json::Bool(is_true) => i64::from(*is_true).into(),
                _ => Json::Number(value.str()?.parse().ok()?),
            },
            Self::Decimal(digits) => format!("{:.digits$}", value.numeric()?).into(),
            Self::Time(format) => format.spell(Clock::of(value, Rules::Extended)?.time),
        })
    }

    /// Those that may turn `sent` into `stored`.
    fn between(sent: &Json, stored: &Json) -> Vec<Self> {
        let prefix = sent
            .str()
            .and_then(|own| own.chars().next())
            .filter(char::is_ascii_punctuation);
        let digits = stored
            .str()
            .and_then(|own| own.split_once('.'))
            .map(|(_, digits)| digits.len());
        let time = Clock::of(stored, Rules::Extended).map(|own| Self::Time(own.format));
        let particular = [
            prefix.map(Self::StripPrefix),
            digits.map(Self::Decimal),
            time,
        ]
        .into_iter()
        .flatten();
        particular
            .chain([
                Self::Trim,
                Self::Lowercase,
                Self::Uppercase,
                Self::Text,
                Self::Number,
            ])
            .collect()
    }
}

impl Echo {
    pub fn plain(member: &Name) -> Self {
        Self {
            member: member.clone(),
            sorted: false,
            conversion: None,
        }
    }
}

impl Unit for Echo {
    fn explain(sight: &Sight<'_>) -> Vec<Self> {
        let (Some(sent), plain) = (sight.scene.sent.get(sight.field), Self::plain(sight.field))
        else {
            return Vec::new();
        };
        let mut echoes = vec![plain.clone()];
        if sent != sight.value {
            echoes.push(Self {
                sorted: true,
                ..plain.clone()
            });
            let conversions = Conversion::between(sent, sight.value)
                .into_iter()
                .filter(|_| sight.scene.is_extended());
            echoes.extend(conversions.map(|own| Self {
                conversion: Some(own),
                ..plain.clone()
            }));
        }
        echoes
    }

    fn make(&self, _: &Name, scene: &Scene<'_>) -> Made {
        let value = sent(&self.member, scene)?;
        match (&self.conversion, value.list()) {
            (Some(conversion), _) => conversion
                .apply(value)
                .ok_or_else(|| Refusal::member(&self.member, "is not of the recorded form")),
            (_, Some(items)) if self.sorted => {
                let mut items = items.to_vec();
                items.sort_by(|own, other| own.str().cmp(&other.str()));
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
pub struct Copy {
    member: Name,
}

impl Unit for Copy {
    fn explain(sight: &Sight<'_>) -> Vec<Self> {
        let is_long = sight
            .value
            .str()
            .is_some_and(|text| text.chars().count() >= SHORTEST_COPY);
        let is_telling = |member: &Name| {
            is_long || (sight.scene.is_extended() && stem(member) == stem(sight.field))
        };
        let members = sight.scene.sent.iter().filter(|&(member, value)| {
            member != sight.field && value == sight.value && is_telling(member)
        });
        members
            .map(|(member, _)| Self {
                member: member.clone(),
            })
            .collect()
    }

    fn make(&self, _: &Name, scene: &Scene<'_>) -> Made {
        sent(&self.member, scene).cloned()
    }

    fn member(&self) -> Option<&Name> {
        Some(&self.member)
    }
}

/// A segment of the request's path.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Path {
    segment: usize,
    is_number: bool,
}

impl Unit for Path {
    fn explain(sight: &Sight<'_>) -> Vec<Self> {
        let Sight {
            scene,
            value,
            field,
            ..
        } = sight;
        // A small number in a path equals many a default.
        let is_named = |at: usize| {
            let parent = at
                .checked_sub(1)
                .map(|own| stem(&scene.segments[own]))
                .unwrap_or_default();
            value.str().is_some() || stem(field).ends_with(&parent) || stem(field) == "parent"
        };
        let segments = (0..scene.segments.len())
            .rev()
            .filter(|&at| value.key().as_ref() == scene.segments.get(at));
        let segments = segments.filter(|&at| !scene.is_extended() || is_named(at));
        segments
            .map(|segment| Self {
                segment,
                is_number: value.float().is_some(),
            })
            .collect()
    }

    fn make(&self, _: &Name, scene: &Scene<'_>) -> Made {
        let text = scene.segments.get(self.segment).map_or("", |own| own);
        Ok(if self.is_number {
            Json::from(0).alike(text)
        } else {
            text.into()
        })
    }
}

/// A member in lower case, with hyphens between its words.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Slug {
    member: Name,
}

impl Unit for Slug {
    fn explain(sight: &Sight<'_>) -> Vec<Self> {
        let Sight {
            scene,
            field,
            value,
            ..
        } = sight;
        let is_stored = |member: &Name, sent: &Json| {
            scene.before.is_none() || scene.fields.get(member) == Some(sent)
        };
        let members = scene.sent.iter().filter(|&(member, sent)| {
            member != *field && !value.is_blank() && is_stored(member, sent)
        });
        members
            .map(|(member, _)| Self {
                member: member.clone(),
            })
            .collect()
    }

    fn make(&self, _: &Name, scene: &Scene<'_>) -> Made {
        let text = sent(&self.member, scene)?.str();
        text.map(|text| slug(text).into())
            .ok_or_else(|| Refusal::member(&self.member, "is not a string"))
    }

    fn member(&self) -> Option<&Name> {
        Some(&self.member)
    }
}

/// The object that was there, with the members of the one that is sent.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Merge {
    member: Name,
}

impl Unit for Merge {
    fn explain(sight: &Sight<'_>) -> Vec<Self> {
        let is_object = sight
            .scene
            .sent
            .get(sight.field)
            .and_then(Json::object)
            .is_some();
        Vec::from_iter((is_object && sight.scene.is_extended()).then(|| Self {
            member: sight.field.clone(),
        }))
    }

    fn make(&self, field: &Name, scene: &Scene<'_>) -> Made {
        let (old, new) = (
            scene.before.and_then(|before| before.get(field)?.object()),
            sent(&self.member, scene)?,
        );
        Ok(old.zip(new.object()).map_or_else(
            || new.clone(),
            |(old, new)| Json::Object(overlaid(old, new)),
        ))
    }

    fn member(&self) -> Option<&Name> {
        Some(&self.member)
    }
}
