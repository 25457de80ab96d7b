//! The rules for values that an application makes up. Ours are a function of the state, so a reset repeats them.

use afterwire_base::prelude::*;
use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::{Made, Scene, Sight, Unit};
use crate::state::data::call::Refusal;
use crate::state::data::clock::{self, Format};
use crate::state::data::path::Path;
use crate::state::data::text::{is_token, is_uuid, mentions, slug};
use crate::state::data::value::{Json, Name, Set};

/// An integer this long is taken for a time or a random number, and not for a count.
const LONG: i64 = 1_000_000_000;

/// How many made-up values may turn out to be taken.
const ATTEMPTS: usize = 1000;

/// The identity of a new entity.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Identity {
    Counted {
        shape: &'static str,
        #[serde(flatten)]
        sequence: Sequence,
    },
    Drawn(Unique),
}

impl Unit for Identity {
    fn explain(sight: &Sight<'_>) -> Vec<Self> {
        let Sight {
            scene,
            field,
            value,
            ..
        } = sight;
        let is_identity = scene
            .kind
            .is_some_and(|kind| scene.types.all[kind].id_field == **field);
        let is_from = |sent: &Json| {
            sent.str().is_some_and(|text| {
                value
                    .str()
                    .is_some_and(|own| own == text || own == slug(text))
            })
        };
        let is_chosen = scene.sent.get(*field) == Some(value)
            || scene.sent.values().any(is_from)
            || (scene.segments.last() == value.key().as_ref());
        if !is_identity || is_chosen {
            return Vec::new();
        }
        let counted = Sequence::like(sight).map(|sequence| Self::Counted {
            shape: "sequence",
            sequence,
        });
        counted
            .into_iter()
            .chain(Unique::like(value).map(Self::Drawn))
            .collect()
    }

    fn make(&self, field: &Name, scene: &Scene<'_>) -> Made {
        match self {
            Self::Counted { sequence, .. } => {
                let deleted = scene
                    .store
                    .deleted
                    .iter()
                    .filter_map(|own| own.rsplit_once('/'));
                let own = deleted.filter(|(at, _)| sequence.covers(at, scene));
                let prefix = sequence.prefix.as_deref().unwrap_or_default();
                Ok(sequence.after(
                    own.filter_map(|(_, key)| key.strip_prefix(prefix)?.parse().ok())
                        .max(),
                    field,
                    scene,
                ))
            }
            Self::Drawn(unique) => unique.make(field, scene),
        }
    }

    fn admits(&self, sight: &Sight<'_>) -> bool {
        match self {
            Self::Counted { sequence, .. } => sequence.number(sight.value).is_some(),
            Self::Drawn(unique) => unique.is_like(sight.value),
        }
    }
}

/// One past the largest.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Sequence {
    scope: Scope,
    /// Of a number in a string: what stands before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    prefix: Option<Name>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Scope {
    Collection,
    Type,
}

impl Sequence {
    /// The sequence whose numbers look like the value. It is one for each collection where two of them share a number.
    fn like(sight: &Sight<'_>) -> Option<Self> {
        let prefix = sight
            .value
            .str()
            .map(|text| text.trim_end_matches(|c: char| c.is_ascii_digit()));
        let is_plain = prefix.is_none_or(|own| {
            own.is_empty()
                || (own.ends_with(['-', '_']) && !own.contains(|c: char| c.is_ascii_digit()))
        });
        let own = Self {
            scope: Scope::Type,
            prefix: prefix.map(Name::from),
        };
        let number = own
            .number(sight.value)
            .filter(|&number| is_plain && number < LONG)?;
        let mut seen = Set::from_iter([number]);
        let repeats = own
            .held(sight.field, &sight.scene)
            .any(|number| !seen.insert(number));
        Some(Self {
            scope: if repeats {
                Scope::Collection
            } else {
                Scope::Type
            },
            ..own
        })
    }

    fn number(&self, value: &Json) -> Option<i64> {
        self.prefix.as_ref().map_or(value.integer(), |prefix| {
            value.str()?.strip_prefix(&**prefix)?.parse().ok()
        })
    }

    fn held<'s>(&'s self, field: &'s Name, scene: &'s Scene<'_>) -> impl Iterator<Item = i64> {
        let collections = scene
            .kind
            .into_iter()
            .flat_map(|kind| scene.store.collections_of(kind));
        let scoped = collections.filter(|(at, _)| self.covers(at, scene));
        scoped
            .flat_map(|(_, own)| own.entities.values())
            .filter_map(|own| self.number(own.fields.get(field)?))
    }

    fn covers(&self, collection: &str, scene: &Scene<'_>) -> bool {
        let is_of_type = || {
            scene
                .store
                .collections
                .get(collection)
                .is_some_and(|own| Some(own.kind) == scene.kind)
        };
        *collection == **scene.collection || (self.scope == Scope::Type && is_of_type())
    }

    /// The next number, which is also past `used`.
    fn after(&self, used: Option<i64>, field: &Name, scene: &Scene<'_>) -> Json {
        let given = scene.store.sequences.get(&self.name(field, scene)).copied();
        let next = self
            .held(field, scene)
            .chain(given)
            .chain(used)
            .max()
            .unwrap_or(0)
            .saturating_add(1);
        self.prefix
            .as_ref()
            .map_or(next.into(), |prefix| format!("{prefix}{next}").into())
    }

    /// What the store remembers it by, and the number in `value`.
    pub fn given(&self, field: &Name, scene: &Scene<'_>, value: &Json) -> Option<(Name, i64)> {
        Some((self.name(field, scene), self.number(value)?))
    }

    fn name(&self, field: &Name, scene: &Scene<'_>) -> Name {
        let scope = if self.scope == Scope::Collection {
            scene.collection
        } else {
            ""
        };
        format!("{}{scope}?{field}", scene.kind.unwrap_or_default()).into()
    }
}

impl Unit for Sequence {
    fn explain(sight: &Sight<'_>) -> Vec<Self> {
        let is_rank = sight.scene.is_extended()
            && sight.scene.is_action
            && mentions(sight.field, "order position rank index");
        let Some(likelier) = Self::like(sight).filter(|_| sight.scene.before.is_none() || is_rank)
        else {
            return Vec::new();
        };
        let other = Self {
            scope: match likelier.scope {
                Scope::Collection => Scope::Type,
                Scope::Type => Scope::Collection,
            },
            ..likelier.clone()
        };
        let mut sequences = vec![likelier, other];
        // One that gives just this number goes before one that would have had to skip some.
        sequences.sort_by_cached_key(|sequence| {
            sequence.after(None, sight.field, &sight.scene) != *sight.value
        });
        sequences
    }

    fn make(&self, field: &Name, scene: &Scene<'_>) -> Made {
        Ok(self.after(None, field, scene))
    }

    fn admits(&self, sight: &Sight<'_>) -> bool {
        let held: Vec<_> = self.held(sight.field, &sight.scene).collect();
        // Other users, and other kinds of thing, take numbers too.
        let may_skip = || {
            sight.scene.is_extended() && held.len() > 1 && Set::from_iter(&held).len() == held.len()
        };
        let is_next = |(number, &largest): (i64, &i64)| {
            number == largest.saturating_add(1) || (number > largest && may_skip())
        };
        self.number(sight.value)
            .zip(held.iter().max())
            .is_some_and(is_next)
    }
}

/// A value that no entity of the type has.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "shape", rename_all = "kebab-case")]
pub enum Unique {
    Uuid,
    Token {
        prefix: Name,
        length: usize,
        #[serde(skip)]
        alphabet: String,
    },
    /// It grows, as one made of the time does.
    Integer {
        digits: u32,
        quoted: bool,
    },
}

impl Unique {
    fn like(value: &Json) -> Option<Self> {
        if let Some(number) = value.key()?.parse::<i64>().ok().filter(|&own| own >= LONG) {
            return Some(Self::Integer {
                digits: number.ilog10() + 1,
                quoted: value.str().is_some(),
            });
        }
        let text = value.str().filter(|text| !text.is_empty())?;
        let prefix = text.split_inclusive(['_', '-']).next().filter(|own| {
            own.len() < text.len().min(9)
                && !own.contains(|c: char| !c.is_ascii_lowercase() && c != '_')
        });
        let (prefix, rest) = text.split_at(prefix.map_or(0, str::len));
        let last = if rest.bytes().all(|own| own.is_ascii_hexdigit()) {
            5
        } else {
            25
        };
        let cases = [b'a', b'A']
            .into_iter()
            .map(|first| first..=first + last)
            .filter(|case| rest.bytes().any(|own| case.contains(&own)));
        let alphabet = cases.flatten().chain(b'0'..=b'9').map(char::from).collect();
        Some(if is_uuid(text) {
            Self::Uuid
        } else {
            Self::Token {
                prefix: prefix.into(),
                length: rest.len(),
                alphabet,
            }
        })
    }

    fn is_like(&self, value: &Json) -> bool {
        match self {
            Self::Token { prefix, .. } => value
                .str()
                .is_some_and(|text| text.starts_with(&**prefix) && !text.is_empty()),
            _ => Self::like(value).as_ref() == Some(self),
        }
    }

    fn draw(&self, random: &mut Rng, largest: Option<i64>) -> Json {
        match self {
            Self::Uuid => {
                let digits = format!("{:032x}", random.u128(..));
                let part = |start: usize, length: usize| &digits[start..start + length];
                format!(
                    "{}-{}-4{}-a{}-{}",
                    part(0, 8),
                    part(8, 4),
                    part(12, 3),
                    part(15, 3),
                    part(18, 12)
                )
                .into()
            }
            Self::Token {
                prefix,
                length,
                alphabet,
            } => {
                let drawn = (0..*length).map(|_| {
                    char::from(alphabet.as_bytes()[usize::from(random.u8(..alphabet.len() as u8))])
                });
                prefix.chars().chain(drawn).collect::<String>().into()
            }
            Self::Integer { digits, quoted } => {
                let number = largest
                    .unwrap_or(10i64.pow(digits - 1))
                    .saturating_add(random.i64(1..1000));
                if *quoted {
                    number.to_string().into()
                } else {
                    number.into()
                }
            }
        }
    }
}

impl Unit for Unique {
    fn explain(sight: &Sight<'_>) -> Vec<Self> {
        let unique = Self::like(sight.value).filter(|unique| match unique {
            Self::Uuid => true,
            Self::Token { .. } => sight.value.str().is_some_and(is_token),
            Self::Integer { .. } => {
                let mut seen = Set::default();
                let mut values = sight.scene.held().map(|own| own.get(sight.field));
                values
                    .all(|own| own.is_some_and(|own| unique.is_like(own) && seen.insert(own.key())))
            }
        });
        Vec::from_iter(
            unique.filter(|_| !sight.scene.sent.values().any(|sent| sent == sight.value)),
        )
    }

    fn make(&self, field: &Name, scene: &Scene<'_>) -> Made {
        let held = || scene.held().filter_map(|own| own.get(field));
        let is_integer = matches!(self, Self::Integer { .. });
        let largest = held()
            .filter(|_| is_integer)
            .filter_map(|own| own.key()?.parse().ok())
            .max();
        let old = scene
            .before
            .and_then(|before| before.get(field)?.str())
            .unwrap_or_default();
        let seed = field
            .bytes()
            .chain(old.bytes())
            .fold(scene.store.writes as u64, |seed, byte| {
                seed.wrapping_mul(257) ^ u64::from(byte)
            });
        let mut random = Rng::with_seed(seed);
        let free = (0..ATTEMPTS)
            .map(|_| self.draw(&mut random, largest))
            .find(|new| held().all(|own| own != new));
        free.ok_or_else(|| {
            Refusal::unseen(&format!(
                "a form of `{field}` that leaves room for more values"
            ))
        })
    }

    fn admits(&self, sight: &Sight<'_>) -> bool {
        let is_held = || {
            sight
                .scene
                .held()
                .any(|own| own.get(sight.field) == Some(sight.value))
        };
        self.is_like(sight.value) && sight.old() != Some(sight.value) && !is_held()
    }
}

/// The time of the request.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Clock {
    pub format: Format,
}

impl Unit for Clock {
    fn explain(sight: &Sight<'_>) -> Vec<Self> {
        // A time that the caller chose is no stamp, whatever became of it.
        let is_chosen = sight
            .scene
            .sent
            .get(sight.field)
            .is_some_and(|sent| !sent.is_null() && Some(sent) != sight.old());
        let clock = clock::Clock::near(sight.value, sight.scene.now, sight.scene.rules);
        Vec::from_iter(
            clock
                .filter(|_| sight.scene.before.is_none() || !is_chosen)
                .map(|own| Self { format: own.format }),
        )
    }

    fn make(&self, _: &Name, scene: &Scene<'_>) -> Made {
        // A whole second would lose its fraction, which the application's own times next to never do.
        let keeps_fraction = |now: &Timestamp| {
            scene.is_extended() && self.format.is_trimmed() && now.subsec_nanosecond() == 0
        };
        let (now, unit) = (
            scene.now.unwrap_or_default(),
            10i64.pow(9 - self.format.fraction() as u32),
        );
        let later = Some(now)
            .filter(keeps_fraction)
            .and_then(|now| now.checked_add(SignedDuration::from_nanos(unit)).ok());
        Ok(self.format.spell(later.unwrap_or(now)))
    }

    fn admits(&self, sight: &Sight<'_>) -> bool {
        let Sight { scene, value, .. } = sight;
        // A stamp stays as it was where it is coarser than the time between two writes, or nothing was to be saved.
        let may_stay = |clock: &clock::Clock| {
            let is_this_second = scene.now.is_some_and(|now| {
                clock.time.duration_since(now).abs() < SignedDuration::from_secs(2)
            });
            clock.format == Format::Date || (is_this_second && clock.format.fraction() == 0)
        };
        let clock = clock::Clock::near(value, scene.now, scene.rules)
            .filter(|own| own.format.is_like(&self.format));
        clock.is_some_and(|clock| sight.old() != Some(value) || may_stay(&clock))
            || scene.before == Some(scene.fields)
    }
}

/// An object with times of the request in it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct NestedClock {
    clocks: Vec<(Path, Format)>,
    /// The rest of it, in a new entity.
    #[serde(skip)]
    rest: Json,
}

impl NestedClock {
    fn stamped(&self, object: &Json, stamp: impl Fn(&Format) -> Json) -> Json {
        self.clocks
            .iter()
            .fold(object.clone(), |object, (path, format)| {
                path.put(&object, Some(stamp(format)))
            })
    }
}

impl Unit for NestedClock {
    fn explain(sight: &Sight<'_>) -> Vec<Self> {
        let leaves = Path::leaves(sight.value, 3)
            .into_iter()
            .filter(|(path, _)| !path.is_root());
        let changed =
            leaves.filter(|(path, value)| sight.old().and_then(|old| path.get(old)) != Some(value));
        let clocks = changed.filter_map(|(path, value)| {
            Some((
                path,
                clock::Clock::near(value, sight.scene.now, sight.scene.rules)?.format,
            ))
        });
        let own = Self {
            clocks: clocks.collect(),
            rest: Json::Null,
        };
        let rest = own.stamped(sight.value, |_| Json::Null);
        Vec::from_iter((!own.clocks.is_empty()).then_some(Self { rest, ..own }))
    }

    fn make(&self, field: &Name, scene: &Scene<'_>) -> Made {
        let old = scene
            .before
            .and_then(|before| before.get(field))
            .unwrap_or(&self.rest);
        Ok(self.stamped(old, |format| format.spell(scene.now.unwrap_or_default())))
    }

    fn admits(&self, sight: &Sight<'_>) -> bool {
        let is_stamped = |path: &Path| {
            path.get(sight.value)
                .and_then(|own| clock::Clock::near(own, sight.scene.now, sight.scene.rules))
                .is_some()
        };
        let [old, new] = [sight.old().unwrap_or(&self.rest), sight.value]
            .map(|own| self.stamped(own, |_| Json::Null));
        old == new && self.clocks.iter().all(|(path, _)| is_stamped(path))
    }
}
