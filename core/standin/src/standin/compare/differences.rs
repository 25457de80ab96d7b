//! Where an answer differs from the recorded one, and by how much.

use afterwire_api::value::{Json, Map, Path};
use afterwire_base::prelude::*;
use afterwire_capture::exchange::Message;

use super::{Call, MadeUp};
use crate::standin::message::Answer;

/// An estimate is close if at most one in so many of the recorded values differs.
const CLOSE: usize = 5;

/// What counts of an answer.
pub struct Reply {
    pub status: u64,
    /// Text that is no JSON is a string. `None` if the capture does not have it.
    pub body: Option<Json>,
    /// Each header with a total, and each link to another page, as in `link rel=next`.
    pub paging: Map<String, String>,
}

impl Reply {
    pub fn recorded(response: &Message<'_>, status: u64) -> Self {
        let fields = response.headers.iter();
        let headers = fields.filter_map(|field| {
            Some((field.name?.to_ascii_lowercase(), field.value?.into_owned()))
        });
        let is_empty = afterwire_api::body::is_bodiless(response, status);
        let bytes = response
            .body
            .bytes()
            .or_else(|| is_empty.then(Cow::default));
        Self {
            status,
            body: bytes.map(|bytes| parse(&bytes)),
            paging: paging(headers),
        }
    }

    pub fn served(answer: &Answer) -> Self {
        Self {
            status: answer.status.into(),
            body: Some(parse(&answer.body)),
            paging: paging(answer.headers.iter().cloned()),
        }
    }

    /// Each pair of values, neither an array nor an object, that two bodies have at one place.
    pub fn pairs<'r>(&'r self, other: &'r Self) -> Vec<(Path, &'r Json, &'r Json)> {
        let mut pairs = Vec::new();
        let bodies = self.body.as_ref().zip(other.body.as_ref());
        let mut pending =
            Vec::from_iter(bodies.map(|(left, right)| (Path::default(), left, right)));
        while let Some((at, left, right)) = pending.pop() {
            match left {
                Json::List(_) | Json::Object(_) => {
                    pending.extend(children(&at, left, right).into_iter().rev())
                }
                _ => pairs.push((at, left, right)),
            }
        }
        pairs
    }
}

fn parse(bytes: &[u8]) -> Json {
    let as_text = |_| String::from_utf8_lossy(bytes).trim().into();
    serde_json::from_slice(bytes).unwrap_or_else(as_text)
}

fn paging(headers: impl Iterator<Item = (String, String)>) -> Map<String, String> {
    let mut found = Map::default();
    for (name, value) in headers {
        if name == "link" {
            found.extend(value.split('<').skip(1).filter_map(paging_link));
        } else if name.contains("total") {
            found.insert(name, value);
        }
    }
    found
}

/// Reads `/books?page=2>; rel="next"`.
fn paging_link(text: &str) -> Option<(String, String)> {
    let (url, rest) = text.split_once('>')?;
    let relation = rest
        .trim_start()
        .strip_prefix(';')?
        .trim_start()
        .strip_prefix("rel=")?;
    let mut words = relation
        .trim_start_matches('"')
        .split(|character: char| !character.is_alphanumeric());
    let word = words
        .next()
        .filter(|word| ["first", "prev", "next", "last"].contains(word))?;
    Some((format!("link rel={word}"), url.to_owned()))
}

/// The members or items that both values have.
fn children<'j>(at: &Path, left: &'j Json, right: &'j Json) -> Vec<(Path, &'j Json, &'j Json)> {
    if let Some((left, right)) = left.as_list().zip(right.as_list()) {
        let items = left.iter().zip(right).enumerate();
        return items
            .map(|(index, (left, right))| (at.then(index.to_string()), left, right))
            .collect();
    }
    let members = left.members();
    members
        .filter_map(|(name, member)| Some((at.then(name.clone()), member, right.get(name)?)))
        .collect()
}

pub struct Differences {
    /// In words.
    pub first: String,
    pub is_close: bool,
}

/// `None` if the answer is right.
pub fn find(
    call: &Call<'_>,
    recorded: &Reply,
    served: &Reply,
    made_up: &dyn MadeUp,
) -> Option<Differences> {
    if recorded.status != served.status {
        return Some(Differences {
            first: format!(
                "the status is {}, and not {}",
                served.status, recorded.status
            ),
            is_close: false,
        });
    }
    let mut tally = Tally::default();
    if let Some((recorded, served)) = recorded.body.as_ref().zip(served.body.as_ref()) {
        let is_same =
            |at: &Path, recorded: &Json, served: &Json| made_up.is_same(call, at, recorded, served);
        tally.compare(&Path::default(), recorded, served, &is_same);
    }
    let unexpected = served
        .paging
        .keys()
        .filter(|name| !recorded.paging.contains_key(*name));
    for name in recorded.paging.keys().chain(unexpected) {
        let is_same = match recorded.paging.get(name).zip(served.paging.get(name)) {
            Some((recorded, served)) if name.starts_with("link") => {
                made_up.is_same_link(call, name, recorded, served)
            }
            values => values.is_some_and(|(recorded, served)| recorded == served),
        };
        if !is_same {
            tally.add(1, || format!("the header `{name}` differs"));
        }
    }
    Some(Differences {
        first: tally.first?,
        is_close: tally.distance.saturating_mul(CLOSE)
            <= recorded.body.as_ref().map_or(1, value_count),
    })
}

#[derive(Default)]
struct Tally {
    first: Option<String>,
    /// How many recorded values differ. An array of another length is infinitely far.
    distance: usize,
}

impl Tally {
    fn add(&mut self, distance: usize, describe: impl FnOnce() -> String) {
        self.distance = self.distance.saturating_add(distance);
        self.first.get_or_insert_with(describe);
    }

    fn add_at(&mut self, at: &Path, distance: usize) {
        self.add(distance, || match at.is_root() {
            true => "the body differs".to_owned(),
            false => format!("the body differs at `{}`", at.dotted()),
        });
    }

    fn compare(
        &mut self,
        at: &Path,
        recorded: &Json,
        served: &Json,
        is_same: &dyn Fn(&Path, &Json, &Json) -> bool,
    ) {
        match (recorded, served) {
            (Json::List(recorded), Json::List(served)) if recorded.len() == served.len() => {}
            (Json::List(_), Json::List(_)) => self.add_at(at, usize::MAX),
            (Json::Object(recorded), Json::Object(served)) => {
                for (name, absent) in recorded
                    .iter()
                    .filter(|(name, _)| !served.contains_key(*name))
                {
                    self.add_at(&at.then(name.clone()), value_count(absent));
                }
                for name in served.keys().filter(|name| !recorded.contains_key(*name)) {
                    self.add_at(&at.then(name.clone()), 1);
                }
            }
            _ if is_same(at, recorded, served) => {}
            _ => self.add_at(at, value_count(recorded)),
        }
        for (at, recorded, served) in children(at, recorded, served) {
            self.compare(&at, recorded, served, is_same);
        }
    }
}

fn value_count(value: &Json) -> usize {
    let members = value.members().map(|(_, member)| member);
    let inner = members.chain(value.as_list().unwrap_or_default());
    inner.map(value_count).sum::<usize>().max(1)
}
