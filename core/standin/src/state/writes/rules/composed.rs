//! The rules for strings that are put together from other fields.

use afterwire_api::Rules;
use afterwire_base::prelude::*;
use serde::Serialize;

use super::{Made, Rule, Scene, Sight, Unit};
use crate::state::data::call::{Refusal, segments};
use crate::state::data::clock::Clock;
use crate::state::data::text::{slug, stands_alone};
use crate::state::data::value::{Json, Name, Object};

const CALENDARS: [&str; 4] = ["%Y%m%d%H%M%S", "%Y%m%d", "%Y-%m-%d", "%Y/%m/%d"];

/// How many ways to read one string are tried.
const MOST_READINGS: usize = 32;

const LONGEST: usize = 2048;

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Part {
    Text(String),
    Field(Name),
    Slug(Name),
    Calendar(Name, &'static str),
    /// A parameter of the collection's path.
    Segment(usize),
}

impl Part {
    fn spell(&self, fields: &Object, collection: &str, rules: Rules) -> Option<String> {
        Some(match self {
            Self::Text(text) => text.clone(),
            Self::Field(name) => fields.get(name)?.key()?.to_string(),
            Self::Slug(name) => slug(fields.get(name)?.str()?),
            Self::Calendar(name, pattern) => Clock::of(fields.get(name)?, rules)?
                .civil()
                .strftime(pattern)
                .to_string(),
            Self::Segment(at) => segments(collection, Rules::Standard).nth(*at)?.into_owned(),
        })
    }

    fn field(&self) -> Option<&Name> {
        if let Self::Field(name) | Self::Slug(name) | Self::Calendar(name, _) = self {
            Some(name)
        } else {
            None
        }
    }
}

fn spell(parts: &[Part], fields: &Object, collection: &str, rules: Rules) -> Option<Json> {
    parts
        .iter()
        .map(|part| part.spell(fields, collection, rules))
        .collect::<Option<String>>()
        .map(Json::from)
}

fn make(parts: &[Part], field: &Name, scene: &Scene<'_>) -> Made {
    let text = spell(parts, scene.fields, scene.collection, scene.rules);
    text.ok_or_else(|| {
        Refusal::unseen(&format!(
            "how `{field}` is spelled without one of its parts"
        ))
    })
}

/// The ways to read the value as literal text and some of `parts`, each with at least one field.
fn readings(sight: &Sight<'_>, mut parts: Vec<Part>) -> Vec<Vec<Part>> {
    let (scene, text) = (
        &sight.scene,
        sight
            .value
            .str()
            .filter(|own| own.len() <= LONGEST)
            .unwrap_or_default(),
    );
    if let Some(kind) = scene.kind.filter(|_| scene.is_extended()) {
        let template = scene.types.all[kind].template.iter().enumerate();
        parts.extend(
            template
                .filter(|(_, own)| own.literal().is_none())
                .map(|(at, _)| Part::Segment(at)),
        );
    }
    let spelled = parts.into_iter().filter_map(|part| {
        Some((
            part.spell(scene.fields, scene.collection, scene.rules)?,
            part,
        ))
    });
    let spelled: Vec<_> = spelled
        .filter(|(own, _)| !own.is_empty() && text.contains(own.as_str()))
        .collect();
    let (mut readings, mut at) = (vec![Vec::new()], 0);
    while let Some(next) = text[at..].chars().next().filter(|_| !spelled.is_empty()) {
        // A prefix such as `T` may touch a number, but a digit may not.
        let is_apart = |own: &str| {
            stands_alone(text, at, at + own.len())
                || (own.len() > 3 && !text[..at].ends_with(|c: char| c.is_ascii_digit()))
        };
        let here = spelled
            .iter()
            .filter(|(own, _)| text[at..].starts_with(own.as_str()) && is_apart(own));
        let Some(longest) = here.clone().map(|(own, _)| own.len()).max() else {
            for reading in &mut readings {
                match reading.last_mut() {
                    Some(Part::Text(literal)) => literal.push(next),
                    _ => reading.push(Part::Text(next.into())),
                }
            }
            at += next.len_utf8();
            continue;
        };
        let options: Vec<_> = here
            .filter(|(own, _)| own.len() == longest)
            .map(|(_, part)| part)
            .collect();
        let longer = readings.iter().flat_map(|reading| {
            options
                .iter()
                .map(|&part| [reading.clone(), vec![part.clone()]].concat())
        });
        (readings, at) = (longer.take(MOST_READINGS).collect(), at + longest);
    }
    readings.retain(|reading| reading.iter().any(|part| !matches!(part, Part::Text(_))));
    readings
}

/// Whether each other entity of the type that has the field spells it so, as they are met.
fn witnesses<'s>(parts: &'s [Part], sight: &'s Sight<'_>) -> impl Iterator<Item = bool> {
    let scene = &sight.scene;
    let collections = scene
        .kind
        .into_iter()
        .flat_map(|kind| scene.store.collections_of(kind));
    let entities = collections.flat_map(|(at, own)| {
        own.entities
            .values()
            .map(move |entity| (at, &entity.fields))
    });
    entities.filter_map(|(at, fields)| {
        Some(spell(parts, fields, at, scene.rules)? == *fields.get(sight.field)?)
    })
}

/// Text around a generated value, such as a URL with the identity in it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Template {
    parts: Vec<Part>,
}

impl Unit for Template {
    fn explain(sight: &Sight<'_>) -> Vec<Self> {
        let generated = sight.sources.iter().filter(|(_, rule)| {
            matches!(
                rule,
                Rule::Identity(_) | Rule::Sequence(_) | Rule::Unique(_)
            )
        });
        let mut readings = readings(
            sight,
            generated
                .map(|&(name, _)| Part::Field(name.clone()))
                .collect(),
        );
        // Under the extended rules, a string that others spell otherwise is left to be composed of more.
        readings.retain(|parts| {
            !sight.scene.is_extended()
                || witnesses(parts, sight).next().is_none()
                || witnesses(parts, sight).any(|agrees| agrees)
        });
        readings
            .sort_by_cached_key(|parts| witnesses(parts, sight).filter(|agrees| !agrees).count());
        readings.into_iter().map(|parts| Self { parts }).collect()
    }

    fn make(&self, field: &Name, scene: &Scene<'_>) -> Made {
        make(&self.parts, field, scene)
    }
}

/// Text, the values or slugs of fields, and the calendar digits of clocks.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Composed {
    parts: Vec<Part>,
}

impl Unit for Composed {
    fn explain(sight: &Sight<'_>) -> Vec<Self> {
        let scene = &sight.scene;
        let is_source = |name: &&Name| match scene.before {
            Some(before) => [before, scene.sent]
                .iter()
                .any(|own| own.get(*name) == scene.fields.get(*name)),
            None => sight.sources.iter().any(|(own, _)| own == name),
        };
        let fields = scene
            .fields
            .keys()
            .filter(|&name| name != sight.field && sight.value.str().is_some())
            .filter(is_source);
        let parts = fields.flat_map(|name| {
            let calendars = CALENDARS.map(|pattern| Part::Calendar(name.clone(), pattern));
            [Part::Field(name.clone()), Part::Slug(name.clone())]
                .into_iter()
                .chain(calendars)
        });
        let mut readings = readings(sight, parts.collect());
        readings.retain(|parts| match scene.before {
            Some(before) => {
                spell(parts, before, scene.collection, scene.rules).as_ref() == sight.old()
            }
            None => {
                witnesses(parts, sight).next().is_some()
                    && witnesses(parts, sight).all(|agrees| agrees)
            }
        });
        // Two readings are one where serving cannot tell them apart, as with a slug's field and the slug of its member.
        let rule = |name: &Name| {
            sight
                .sources
                .iter()
                .find(|(own, _)| *own == name)
                .map(|&(_, rule)| rule)
        };
        let origin = |part: &Part| match (part, part.field().and_then(rule)) {
            (Part::Calendar(_, pattern), Some(Rule::Clock(_))) => Part::Text((*pattern).into()),
            (Part::Field(_), Some(rule @ Rule::Slug(_))) | (Part::Slug(_), Some(rule))
                if rule.member().is_some() =>
            {
                Part::Slug(rule.member().cloned().unwrap_or_default())
            }
            _ => part.clone(),
        };
        let is_one = readings
            .iter()
            .all(|own| own.iter().map(origin).eq(readings[0].iter().map(origin)));
        readings
            .into_iter()
            .filter(|_| is_one || scene.before.is_some())
            .map(|parts| Self { parts })
            .collect()
    }

    fn make(&self, field: &Name, scene: &Scene<'_>) -> Made {
        make(&self.parts, field, scene)
    }
}
