//! Links to other pages: the request's own URL, with some of its parameters changed.

use afterwire_api::conventions::{Pair, Request};

use super::context::{Condition, Figure, Source};
use super::hints::{Direction, Hints};
use super::learn::{Learner, Sample};
use super::{Cast, Fill, Node};
use crate::prelude::*;
use crate::query::is_paging;

#[derive(Debug, Clone)]
pub struct Link {
    /// All before the query.
    pub base: Node,
    /// The parameters that are not just those of the request.
    pub parameters: Map<Name, Node>,
    /// How it spells the name of each.
    spellings: Map<Name, Name>,
    is_sorted: bool,
    /// Whether the parameters that it sets come after the others, and do not keep their places.
    moves_to_end: bool,
}

fn split(link: &str) -> (&str, Rc<[Pair]>) {
    let (base, _) = link.split_once('?').unwrap_or((link, ""));
    (base, Request::new("GET", link).query)
}

/// A link in one spelling, whatever the order and the escaping of its parameters. Other text stays as it is.
pub fn canonical(text: &str) -> Cow<'_, str> {
    if !text.starts_with("http") || !text.contains('?') {
        return text.into();
    }
    let (base, query) = split(text);
    let mut pairs = Vec::from_iter(
        query
            .iter()
            .map(|pair| format!("{}={}", pair.name, pair.value)),
    );
    pairs.sort_unstable();
    format!("{base}?{}", pairs.join("&")).into()
}

impl Link {
    pub fn learn(learner: &Learner<'_>, path: &Path, samples: &[Sample<'_>]) -> Option<Self> {
        let texts: Vec<&str> = samples
            .iter()
            .map(|sample| sample.value.as_ref()?.as_str())
            .collect::<Option<_>>()?;
        let is_url = |text: &&str| {
            text.contains('?') && text.contains('=')
                || text.starts_with('/')
                || text.starts_with("http")
        };
        if !texts.iter().all(is_url)
            || samples.iter().any(|sample| sample.context.page.is_none())
            || path.is_repeated()
        {
            return None;
        }
        let links = Vec::from_iter(texts.iter().map(|text| split(text)));
        let with = |value: &dyn Fn(usize) -> Option<Json>| {
            Vec::from_iter(
                samples
                    .iter()
                    .enumerate()
                    .map(|(index, sample)| sample.with(value(index))),
            )
        };
        let base = learner.base(&with(&|index| Some(links[index].0.into())))?;

        let sent = samples
            .iter()
            .flat_map(|sample| sample.context.call.query.iter());
        let spellings: Map<Name, Name> = sent
            .chain(links.iter().flat_map(|(_, query)| query.iter()))
            .map(|pair| {
                (
                    pair.name.clone(),
                    pair.raw.split('=').next().unwrap_or_default().into(),
                )
            })
            .collect();
        let mut parameters = Map::default();
        for name in spellings.keys() {
            let values = |query: &[Pair]| {
                Vec::from_iter(
                    query
                        .iter()
                        .filter(|pair| pair.name == *name)
                        .map(|pair| pair.value.clone()),
                )
            };
            let is_kept = samples
                .iter()
                .zip(&links)
                .all(|(sample, (_, query))| values(&sample.context.call.query) == values(query));
            let place = path.then(name.clone());
            // `page=1` of the first page's own link to the first page only seems to be kept.
            let turns_page = is_paging(name)
                && !Hints::of(&place).is_size()
                && Hints::of(&place).direction.is_some();
            if !is_kept || (turns_page && links.iter().any(|(_, query)| !values(query).is_empty()))
            {
                let own = with(&|index| values(&links[index].1).pop().map(Json::from));
                let goes_back = turns_page
                    && learner.omits_first_page
                    && Hints::of(&place).direction == Some(Direction::Previous);
                parameters.insert(
                    name.clone(),
                    if goes_back {
                        back_to_start(learner, &place, own)
                    } else {
                        learner.learn(&place, &own)
                    },
                );
            }
        }
        let is_in_order = |query: &[Pair]| query.is_sorted_by_key(|pair| pair.name.clone());
        let mut link = Self {
            base,
            parameters,
            spellings,
            is_sorted: links.iter().all(|(_, query)| is_in_order(query))
                && links.iter().any(|(_, query)| query.len() > 1),
            moves_to_end: false,
        };
        let is_last = |query: &[Pair]| {
            query.is_sorted_by_key(|pair| link.parameters.contains_key(&pair.name))
        };
        link.moves_to_end = links.iter().all(|(_, query)| is_last(query));
        Some(link)
    }

    /// The link for a request. `values` are those of its own parameters.
    pub fn spell(&self, base: &str, request: &[Pair], values: &Map<&Name, Option<Json>>) -> String {
        let own = |name: &Name| {
            let text = values.get(name)?.as_ref()?.to_text()?;
            let value: String = form_urlencoded::byte_serialize(text.as_bytes()).collect();
            Some((
                name.clone(),
                format!("{}={value}", self.spellings.get(name)?),
            ))
        };
        let mut pairs = Vec::new();
        for pair in request {
            match values.contains_key(&pair.name) {
                false => pairs.push((pair.name.clone(), pair.raw.to_string())),
                true => pairs.extend(own(&pair.name).filter(|_| !self.moves_to_end)),
            }
        }
        let added = Vec::from_iter(
            values
                .keys()
                .filter(|name| pairs.iter().all(|(known, _)| known != **name))
                .filter_map(|name| own(name)),
        );
        pairs.extend(added);
        if self.is_sorted {
            pairs.sort_by(|left, right| left.0.cmp(&right.0));
        }
        let query = Vec::from_iter(pairs.into_iter().map(|(_, raw)| raw)).join("&");
        if query.is_empty() {
            base.to_owned()
        } else {
            format!("{base}?{query}")
        }
    }
}

/// The parameter that turns back a page, and is left out where that leads to the first.
fn back_to_start(learner: &Learner<'_>, place: &Path, mut samples: Vec<Sample<'_>>) -> Node {
    samples.retain(|sample| !sample.context.holds(&Condition::IsSecond));
    let likely = Hints::of(place).figures().first().map(|&(figure, more)| {
        Node::Fill(
            Fill::Value(Source::Figure(figure, more), Cast::Text),
            Vec::new(),
        )
    });
    let further = likely
        .filter(|_| samples.is_empty())
        .unwrap_or_else(|| learner.learn(place, &samples));
    Node::choice(Condition::IsSecond, Node::Absent, further)
}

/// Whether some answer leads back from its second page with a link that names no page.
pub fn omits_first_page(request: &[Pair], answer: &Json) -> bool {
    let turns_page =
        |pair: &Pair| is_paging(&pair.name) && !Hints::of(&Path::member(&pair.name)).is_size();
    let mut links = crate::values::leaves(answer)
        .into_iter()
        .filter(|(path, _)| Hints::of(path).direction == Some(Direction::Previous));
    request.iter().any(turns_page)
        && links.any(|(_, link)| {
            link.as_str()
                .is_some_and(|link| link.contains('/') && !split(link).1.iter().any(turns_page))
        })
}

/// What leads to the previous page, from what leads to the next.
pub fn turned_back(next: &Node) -> Option<Node> {
    Some(match next {
        Node::Choice(choice) => turned_back(&choice.then)?,
        Node::Fill(Fill::Value(Source::Figure(figure, more), cast), _) => {
            let source = match figure {
                Figure::Page => Source::Figure(Figure::Page, more - 2),
                Figure::End | Figure::NextOffset => Source::Figure(Figure::PreviousOffset, *more),
                _ => return Some(next.clone()),
            };
            Node::Fill(Fill::Value(source, *cast), Vec::new())
        }
        Node::Link(link) => {
            let parameters: Option<Map<Name, Node>> = link
                .parameters
                .iter()
                .map(|(name, node)| Some((name.clone(), turned_back(node)?)))
                .collect();
            Node::Link(
                Link {
                    parameters: parameters?,
                    ..(**link).clone()
                }
                .into(),
            )
        }
        Node::Constant(_) | Node::Absent => next.clone(),
        _ => return None,
    })
}

/// Makes the members that lead to other pages depend on whether there are such pages, where no recording had both cases.
pub fn complete_directions(members: &mut Map<Name, Node>) {
    let member = |members: &Map<Name, Node>, direction| {
        members
            .keys()
            .find(|name| Hints::of(&Path::member(name)).direction == Some(direction))
            .cloned()
    };
    let has_nulls = members
        .values()
        .any(|node| matches!(node, Node::Constant(Json::Null)));
    let nothing = if has_nulls {
        Node::Constant(Json::Null)
    } else {
        Node::Absent
    };
    let Some(next) = member(members, Direction::Next) else {
        return;
    };
    if let Some(previous) = member(members, Direction::Previous)
        .filter(|name| matches!(members[name], Node::Constant(Json::Null)))
        && let Some(back) =
            turned_back(&members[&next]).filter(|back| !matches!(back, Node::Constant(_)))
    {
        members[&previous] = Node::choice(Condition::HasPrevious, back, Node::Constant(Json::Null));
    }
    if matches!(members[&next], Node::Link(_) | Node::Fill(..)) {
        members[&next] = Node::choice(Condition::HasNext, members[&next].clone(), nothing);
    }
}
