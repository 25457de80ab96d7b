//! The evidence that a value varies anyway, other than its shape.
//!
//! | Evidence | Example |
//! | --- | --- |
//! | One request was made twice in a run, and a number in it or its answer changed | `"took": 12`, then `"took": 9` |
//! | A header has a new value in most calls, and the runs have few of those in common | `X-Runtime` |
//! | A write was answered with an id, which that run then used in a URL | `{"id": 7}` and `/books/7`, against 12 |
//! | The runs have one host under two names | `shop.example` and `staging.shop.example` |

use alloc::collections::{BTreeMap, BTreeSet};

use afterwire_api::words;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_base::{json, limits};
use afterwire_capture::exchange::{Side, UrlParts};

use super::index::{Index, header_key};
use super::snapshot::Snapshot;
use super::{Both, PairedHosts, hash};

/// How deep in the answer to a write an id is looked for, as in `{"data": {"book": {"id": 7}}}`.
const ID_DEPTH: usize = 3;

/// A longer answer is not searched for an id, in bytes.
const LONGEST_ANSWER: usize = 256 << 10;

/// The places at which the repeats of a request differ, by its resource.
pub(super) type VaryingPlaces = BTreeMap<String, BTreeSet<u64>>;

#[derive(Default)]
pub(super) struct Variation {
    headers: BTreeSet<u64>,
    places: Both<VaryingPlaces>,
    first_in_url: Both<BTreeMap<u64, u64>>,
    /// For a hash of each pair of ids, the path of the write that issued them.
    issued_ids: BTreeMap<u64, String>,
    /// For each header, hashes of the values that both runs have.
    shared_values: BTreeMap<u64, BTreeSet<u64>>,
    /// Each host of the first run that has another name in the second, and that name. The longest come first.
    renamed: Vec<Both<String>>,
}

impl Variation {
    pub fn new(indexes: Both<Index>, places: Both<VaryingPlaces>, hosts: &[PairedHosts]) -> Self {
        let [first, second] = &indexes;
        let headers = first.headers.iter().filter_map(|(&key, values)| {
            let others = second.headers.get(&key)?;
            let shared = values.sample.intersection(&others.sample).count();
            let is_fresh = shared * 2 <= values.sample.len().min(others.sample.len());
            (values.varies() && others.varies() && is_fresh).then_some(key)
        });
        let shared_values = first.headers.iter().filter_map(|(&key, values)| {
            Some((key, &values.sample & &second.headers.get(&key)?.sample))
        });
        let mut renamed = Vec::new();
        for PairedHosts { a, b, .. } in hosts {
            let urls = [a, b].map(|origin| UrlParts::parse(origin).unwrap_or_default());
            renamed.push(urls.map(|url| url.base.to_owned()));
            renamed.push(urls.map(|url| url.authority().to_owned()));
            renamed.push(urls.map(|url| url.authority().replace(':', "%3A")));
            renamed.push(urls.map(|url| url.host().to_owned()));
        }
        renamed.retain(|[a, b]| a != b && !a.is_empty() && !b.is_empty());
        renamed.sort_by_key(|[a, _]| core::cmp::Reverse(a.len()));
        Self {
            headers: headers.collect(),
            shared_values: shared_values.collect(),
            places,
            first_in_url: indexes.map(|index| index.first_in_url),
            issued_ids: BTreeMap::new(),
            renamed,
        }
    }

    /// Whether the header of that name in lower case has a new value all the time.
    pub fn has_varying_header(&self, side: Side, name: &str) -> bool {
        self.headers.contains(&header_key(side, name))
    }

    /// Whether repeats of the resource differ at that place, in each run that has any.
    pub fn has_varying_place(&self, resource: &str, place: u64) -> bool {
        let mut verdicts = self
            .places
            .iter()
            .filter_map(|places| places.get(resource))
            .peekable();
        verdicts.peek().is_some() && verdicts.all(|places| places.contains(&place))
    }

    pub fn are_issued(&self, ids: Both<&str>) -> bool {
        self.issued_ids.contains_key(&hash(&ids))
    }

    /// Like [`Self::are_issued`], if `name` fits too: `id` or `book_id` does for what `/books` issued, and
    /// `role_id` or `pages` does not.
    pub fn are_issued_under(&self, name: &str, ids: Both<&str>) -> bool {
        let issuer = self.issued_ids.get(&hash(&ids));
        issuer
            .zip(kind_of_id(name))
            .is_some_and(|(issuer, kind)| issuer.contains(kind.trim_end_matches('y')))
    }

    /// Whether both runs have one of `values` in the header of that name.
    pub fn has_value_in_both_runs(&self, side: Side, name: &str, values: Both<&str>) -> bool {
        let shared = self.shared_values.get(&header_key(side, name));
        shared.is_some_and(|shared| values.iter().any(|value| shared.contains(&hash(value))))
    }

    /// Both texts with a mark for each host that the runs know by different names, if both have one.
    pub fn without_hosts(&self, texts: Both<&str>) -> Option<Both<String>> {
        let mut marked: Option<Both<String>> = None;
        for (index, names) in self.renamed.iter().enumerate() {
            let current = marked
                .as_ref()
                .map_or(texts, |[first, second]| [first, second]);
            if current[0].contains(&names[0]) && current[1].contains(&names[1]) {
                marked = Some(
                    [0, 1].map(|run| current[run].replace(&names[run], &format!("\0{index}\0"))),
                );
            }
        }
        marked
    }

    /// Notes the ids in the answers to a pair of writes, if each run goes on to use its own.
    pub fn learn_issued_ids(&mut self, calls: Both<&Snapshot<'_>>) {
        let arena = &Arena::new();
        let answers = calls.map(|snapshot| {
            let is_write = matches!(snapshot.call.method.as_deref(), Some("POST" | "PUT"));
            let bytes = &snapshot
                .response
                .body
                .as_ref()
                .filter(|_| is_write && !snapshot.call.failed)?
                .bytes;
            let text = str::from_utf8(bytes)
                .ok()
                .filter(|text| text.len() <= LONGEST_ANSWER)?;
            json::parse(text, arena, limits::NESTING).ok()
        });
        if let [Some(first), Some(second)] = answers {
            self.learn_in([first, second], calls, ID_DEPTH);
        }
    }

    fn learn_in(&mut self, objects: Both<Value<'_>>, calls: Both<&Snapshot<'_>>, depth: usize) {
        for member in objects[0].members() {
            let name = member.name.get();
            let values = [member.value, objects[1].get(&name)];
            if let [Some(first), Some(second)] = values.map(scalar_text) {
                let ids = [&*first, &*second];
                let is_used_later = |run: usize| {
                    self.first_in_url[run].get(&hash(&ids[run])) > Some(&calls[run].call.ordinal)
                };
                if first != second
                    && kind_of_id(&name).is_some()
                    && is_used_later(0)
                    && is_used_later(1)
                {
                    self.issued_ids
                        .insert(hash(&ids), calls[0].resource.to_ascii_lowercase());
                }
            } else if depth > 1 {
                self.learn_in(values, calls, depth - 1);
            }
        }
    }
}

/// What a name is the id of: `book` for `bookId`, and nothing for `id`. `None` if it is no id's name.
fn kind_of_id(name: &str) -> Option<String> {
    let snake_case = words::snake_case(name);
    let mut last_words = snake_case.rsplit('_');
    let is_id = ["id", "ids", "pk", "key", "number"].contains(&last_words.next()?);
    is_id.then(|| last_words.next().unwrap_or_default().to_owned())
}

/// A string's text, or a number as it is spelled.
pub(super) fn scalar_text(value: Value<'_>) -> Option<Cow<'_, str>> {
    match value {
        Value::Number(number) => Some(number.literal.into()),
        _ => value.text(),
    }
}
