//! Links to other pages: the request's URL, with some of its parameters changed.
//!
//! Recorded links such as `/books?sort=title&page=3` go in. A [`Link`] comes out, which keeps `sort` as the request
//! has it and computes `page`.

use afterwire_api::conventions::{Pair, Request};

use super::context::{Condition, Figure, Source};
use super::hints::{Direction, Hints};
use super::learn::{Learner, Sample};
use super::{Cast, Fill, Node};
use crate::prelude::*;
use crate::query::is_paging;
use crate::values::leaves;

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

/// What is before the query, and the parameters.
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
    let mut pairs: Vec<String> = query
        .iter()
        .map(|pair| format!("{}={}", pair.name, pair.value))
        .collect();
    pairs.sort_unstable();
    format!("{base}?{}", pairs.join("&")).into()
}

impl Link {
    /// `None` unless every sample is a link beside the items of a list.
    pub fn learn(learner: &Learner<'_>, path: &Path, samples: &[Sample<'_>]) -> Option<Self> {
        if path.is_repeated() {
            return None;
        }
        let links: Vec<RecordedLink<'_>> = samples
            .iter()
            .map(RecordedLink::new)
            .collect::<Option<_>>()?;
        let bases: Vec<Sample<'_>> = links
            .iter()
            .map(|link| link.sample.with(Some(link.base.into())))
            .collect();
        let base = learner.link_base(&bases)?;

        // Where a request and a link spell a name differently, the link's spelling is kept.
        let in_requests = links.iter().flat_map(RecordedLink::request_query);
        let in_links = links.iter().flat_map(|link| link.query.iter());
        let mut spellings: Map<Name, Name> = Map::default();
        for pair in in_requests.chain(in_links) {
            let spelling = pair.raw.split('=').next().unwrap_or_default();
            spellings.insert(pair.name.clone(), spelling.into());
        }

        let mut parameters = Map::default();
        for name in spellings.keys() {
            if let Some(parameter) = learn_parameter(learner, path, name, &links) {
                parameters.insert(name.clone(), parameter);
            }
        }

        let has_several = links.iter().any(|link| link.query.len() > 1);
        let is_sorted = has_several
            && links
                .iter()
                .all(|link| link.query.is_sorted_by_key(|pair| &pair.name));
        let is_computed = |pair: &Pair| parameters.contains_key(&pair.name);
        let moves_to_end = links
            .iter()
            .all(|link| link.query.is_sorted_by_key(is_computed));
        Some(Self {
            base,
            parameters,
            spellings,
            is_sorted,
            moves_to_end,
        })
    }

    /// The link for a request. `values` are those of [`Self::parameters`], with `None` for one that is left out.
    pub fn spell(&self, base: &str, request: &[Pair], values: &Map<&Name, Option<Json>>) -> String {
        let computed_pair = |name: &Name| {
            let text = values.get(name)?.as_ref()?.to_text()?;
            let value: String = form_urlencoded::byte_serialize(text.as_bytes()).collect();
            let spelling = self.spellings.get(name)?;
            Some((name.clone(), format!("{spelling}={value}")))
        };
        let mut pairs = Vec::new();
        for pair in request {
            if !values.contains_key(&pair.name) {
                pairs.push((pair.name.clone(), pair.raw.to_string()));
            } else if !self.moves_to_end {
                pairs.extend(computed_pair(&pair.name));
            }
        }
        for &name in values.keys() {
            if pairs.iter().all(|(placed, _)| placed != name) {
                pairs.extend(computed_pair(name));
            }
        }
        if self.is_sorted {
            pairs.sort_by(|(left, _), (right, _)| left.cmp(right));
        }
        let spelled: Vec<String> = pairs.into_iter().map(|(_, raw)| raw).collect();
        let query = spelled.join("&");
        if query.is_empty() {
            base.to_owned()
        } else {
            format!("{base}?{query}")
        }
    }
}

/// A link in a recorded answer, taken apart.
struct RecordedLink<'s> {
    sample: &'s Sample<'s>,
    base: &'s str,
    query: Rc<[Pair]>,
}

impl<'s> RecordedLink<'s> {
    /// `None` unless the sample is of a list, and its value looks like a URL.
    fn new(sample: &'s Sample<'s>) -> Option<Self> {
        let text = sample.value.as_ref()?.as_str()?;
        let has_query = text.contains('?') && text.contains('=');
        let is_url = has_query || text.starts_with('/') || text.starts_with("http");
        if !is_url || sample.context.page.is_none() {
            return None;
        }
        let (base, query) = split(text);
        Some(Self {
            sample,
            base,
            query,
        })
    }

    fn request_query(&self) -> &[Pair] {
        &self.sample.context.call.query
    }

    /// Whether it has a parameter just as the request had it.
    fn keeps(&self, name: &Name) -> bool {
        values_named(self.request_query(), name).eq(values_named(&self.query, name))
    }

    /// The sample of one parameter. Of several values, it has the last.
    fn parameter(&self, name: &Name) -> Sample<'s> {
        let value = values_named(&self.query, name).last();
        self.sample.with(value.cloned().map(Json::from))
    }
}

fn values_named<'q>(query: &'q [Pair], name: &Name) -> impl Iterator<Item = &'q Name> {
    query
        .iter()
        .filter(move |pair| pair.name == *name)
        .map(|pair| &pair.value)
}

/// The template for one parameter of the links at `path`. `None` if they only repeat it from the request.
fn learn_parameter(
    learner: &Learner<'_>,
    path: &Path,
    name: &Name,
    links: &[RecordedLink<'_>],
) -> Option<Node> {
    let place = path.then(name.clone());
    let hints = Hints::of(&place);
    let turns_page = is_paging(name) && !hints.is_size() && hints.direction.is_some();
    let is_kept = links.iter().all(|link| link.keeps(name));
    let is_in_a_link = links
        .iter()
        .any(|link| values_named(&link.query, name).next().is_some());
    // `page=1` only seems to be kept where the first page links to the first page.
    let is_computed = !is_kept || (turns_page && is_in_a_link);
    if !is_computed {
        return None;
    }
    let samples: Vec<Sample<'_>> = links.iter().map(|link| link.parameter(name)).collect();
    if turns_page && learner.omits_first_page && hints.direction == Some(Direction::Previous) {
        Some(back_to_start(learner, &place, samples))
    } else {
        Some(learner.learn(&place, &samples))
    }
}

/// The parameter that turns back a page, and is left out where that leads to the first.
fn back_to_start(learner: &Learner<'_>, place: &Path, mut samples: Vec<Sample<'_>>) -> Node {
    samples.retain(|sample| !sample.context.holds(&Condition::IsSecond));
    let on_later_pages = match Hints::of(place).figures().first() {
        // No later page was recorded, so only the name tells.
        Some(&(figure, added)) if samples.is_empty() => {
            Node::fill(Fill::Value(Source::Figure(figure, added), Cast::Text))
        }
        _ => learner.learn(place, &samples),
    };
    Node::choice(Condition::IsSecond, Node::Absent, on_later_pages)
}

/// Whether some answer leads back from its second page with a link that names no page.
pub fn omits_first_page(request: &[Pair], answer: &Json) -> bool {
    let names_no_page = |link: &str| {
        let (_, query) = split(link);
        !names_page(&query)
    };
    names_page(request)
        && leaves(answer)
            .into_iter()
            .filter(|(path, _)| Hints::of(path).direction == Some(Direction::Previous))
            .filter_map(|(_, value)| value.as_str())
            .any(|link| link.contains('/') && names_no_page(link))
}

/// Whether a query says which page it wants, and not only how long a page is.
fn names_page(query: &[Pair]) -> bool {
    query
        .iter()
        .any(|pair| is_paging(&pair.name) && !Hints::of(&Path::member(&pair.name)).is_size())
}

/// What leads to the previous page, from what leads to the next.
pub fn turned_back(next: &Node) -> Option<Node> {
    match next {
        Node::Choice(choice) => turned_back(&choice.then),
        Node::Fill(Fill::Value(Source::Figure(figure, added), cast), _) => {
            let source = match figure {
                Figure::Page => Source::Figure(Figure::Page, added - 2),
                Figure::End | Figure::NextOffset => Source::Figure(Figure::PreviousOffset, *added),
                _ => return Some(next.clone()),
            };
            Some(Node::fill(Fill::Value(source, *cast)))
        }
        Node::Link(link) => {
            let mut back = link.clone();
            for parameter in back.parameters.values_mut() {
                *parameter = turned_back(parameter)?;
            }
            Some(Node::Link(back))
        }
        Node::Constant(_) | Node::Absent => Some(next.clone()),
        _ => None,
    }
}

/// Makes the members that lead to other pages depend on whether there are such pages, where no recording had both cases.
pub fn complete_directions(members: &mut Map<Name, Node>) {
    let Some(next) = member_towards(members, Direction::Next) else {
        return;
    };
    let is_null = |node: &Node| matches!(node, Node::Constant(Json::Null));
    // An object that has a null is taken to use null for a missing page too.
    let no_page = if members.values().any(is_null) {
        Node::Constant(Json::Null)
    } else {
        Node::Absent
    };
    if let Some(previous) = member_towards(members, Direction::Previous)
        && is_null(&members[&previous])
        && let Some(back) = turned_back(&members[&next])
        && !matches!(back, Node::Constant(_))
    {
        members[&previous] = Node::choice(Condition::HasPrevious, back, Node::Constant(Json::Null));
    }
    if matches!(members[&next], Node::Link(_) | Node::Fill(..)) {
        members[&next] = Node::choice(Condition::HasNext, members[&next].clone(), no_page);
    }
}

/// The name of the first member that is about the page in that direction.
fn member_towards(members: &Map<Name, Node>, direction: Direction) -> Option<Name> {
    members
        .keys()
        .find(|name| Hints::of(&Path::member(name)).direction == Some(direction))
        .cloned()
}
