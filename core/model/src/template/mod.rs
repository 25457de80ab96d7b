//! How an operation's answers are put together: its status, its headers and all that is around its entities.
//!
//! A template is a tree like the answer. Each leaf says where its value comes from: a figure of the page, an argument,
//! a field, the clock, or nowhere that could be found, in which case it is a guess.
//!
//! [`learn`] makes a template from recorded answers, and a [`Renderer`] makes an answer from a template.

pub mod context;
mod directory;
pub mod hints;
pub mod learn;
pub mod link;
mod related;
mod render;
pub mod reply;

use context::{Condition, Figure, Source, Which};
use directory::Directory;
use link::Link;
use related::Related;
pub use render::{Rendered, Renderer, similarity};

use crate::field::Field;
use crate::prelude::*;
use crate::store::KindId;
use crate::values::clock::{Format, Stamp};
use crate::values::pattern::Pattern;
use crate::values::token_format::TokenFormat;

/// The template for one place in an answer.
#[derive(Debug, Clone)]
pub enum Node {
    Absent,
    Constant(Json),
    /// A computed value, with other fills that fit the recordings as well.
    Fill(Fill, Vec<Fill>),
    Object(Map<Name, Node>),
    /// An array of a fixed length.
    Items(Vec<Node>),
    /// The entity, as the view at that path of the body shows it.
    Subject(Path),
    /// An array with an item for each entity.
    Rows(Box<Node>),
    /// An array of the entities that those refer to.
    Related(Related),
    /// An array of the names of some entities.
    Directory(Box<Directory>),
    Link(Box<Link>),
    Choice(Box<Choice>),
    /// What gives most of the recorded values, but not all.
    Likely(Box<Node>),
    /// The value of the most similar of these recorded calls, by their arguments.
    Guess(Vec<(Json, Option<Json>)>),
}

/// One of two templates, by a condition on the call.
#[derive(Debug, Clone)]
pub struct Choice {
    pub condition: Condition,
    /// Other conditions that fit the recordings as well.
    pub rivals: Vec<Condition>,
    pub then: Node,
    pub otherwise: Node,
}

/// How a value is computed.
#[derive(Debug, Clone, PartialEq)]
pub enum Fill {
    Value(Source, Cast),
    Text(Pattern<Source>),
    /// A time that is spelled otherwise than its source.
    Time(Source, Format),
    /// A whole field of the entity, with whether it is decoded from base64.
    Part(Field, bool),
    Now(Stamp),
    /// With whether it is truly drawn at random, and not a digest.
    Random(TokenFormat, bool),
    /// A cursor that nothing can be read from.
    Cursor(Which),
}

/// The type that the value of a source is converted to.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cast {
    Same,
    Text,
    Number,
}

impl Cast {
    fn to_type_of(value: &Json) -> Self {
        match value {
            Json::Text(_) => Self::Text,
            Json::Number(_) => Self::Number,
            _ => Self::Same,
        }
    }

    fn apply(self, value: Json) -> Option<Json> {
        match self {
            Self::Same => Some(value),
            Self::Text => Some(value.to_text()?.into_owned().into()),
            Self::Number => Some(value.to_number()?.into()),
        }
    }
}

impl Node {
    /// A fill without rivals.
    fn fill(fill: Fill) -> Self {
        Self::Fill(fill, Vec::new())
    }

    /// A choice without rivals.
    fn choice(condition: Condition, then: Self, otherwise: Self) -> Self {
        let choice = Choice {
            condition,
            rivals: Vec::new(),
            then,
            otherwise,
        };
        Self::Choice(choice.into())
    }

    /// The templates directly inside it, each with its name if it is a member.
    fn children(&self) -> Vec<(Option<&Name>, &Self)> {
        match self {
            Self::Object(members) => members
                .iter()
                .map(|(name, member)| (Some(name), member))
                .collect(),
            Self::Items(items) => items.iter().map(|item| (None, item)).collect(),
            Self::Rows(item) => vec![(None, item)],
            Self::Choice(choice) => vec![(None, &choice.then), (None, &choice.otherwise)],
            Self::Link(link) => link
                .parameters
                .values()
                .map(|parameter| (None, parameter))
                .collect(),
            _ => Vec::new(),
        }
    }

    /// Whether it is of a whole response with a status of 2xx, and with no `error` or `errors` in its body.
    pub fn is_success(&self) -> bool {
        let has_error = self
            .member(reply::BODY)
            .is_some_and(|body| body.member("error").or(body.member("errors")).is_some());
        let Some(Self::Constant(status)) = self.member(reply::STATUS) else {
            return false;
        };
        status.as_i64().is_some_and(|status| status < 300) && !has_error
    }

    /// Whether it, or any template inside it, passes the test.
    fn contains(&self, test: fn(&Self) -> bool) -> bool {
        test(self)
            || self
                .children()
                .iter()
                .any(|(_, child)| child.contains(test))
    }

    /// The source whose value it is, if it is just that.
    fn source(&self) -> Option<&Source> {
        match self {
            Self::Fill(Fill::Value(source, _), _) => Some(source),
            _ => None,
        }
    }

    fn member(&self, name: &str) -> Option<&Self> {
        match self {
            Self::Object(members) => members.get(name),
            _ => None,
        }
    }

    /// The places whose values are guesses.
    pub fn guesses(&self, at: &Path) -> Vec<Path> {
        if matches!(
            self,
            Self::Guess(_)
                | Self::Likely(_)
                | Self::Fill(Fill::Cursor(_) | Fill::Random(_, false), _)
        ) {
            return vec![at.clone()];
        }
        let place = |name: Option<&Name>| name.map_or(at.clone(), |name| at.then(name.clone()));
        distinct(
            self.children()
                .into_iter()
                .flat_map(|(name, child)| child.guesses(&place(name))),
        )
    }

    /// Whether some value is a figure of all the entities that match.
    pub fn has_tally(&self) -> bool {
        self.contains(|node| {
            matches!(
                node.source(),
                Some(Source::Figure(Figure::Total, 0) | Source::Aggregate(..))
            )
        })
    }

    /// The kind whose names it lists, if it lists some.
    pub fn listed_kind(&self) -> Option<KindId> {
        match self {
            Self::Directory(directory) => Some(directory.kind),
            _ => self
                .children()
                .iter()
                .find_map(|(_, child)| child.listed_kind()),
        }
    }

    pub fn has_aggregate(&self) -> bool {
        self.contains(|node| matches!(node.source(), Some(Source::Aggregate(..))))
    }

    /// Whether it tells a write that made an entity from one that changed it.
    pub fn depends_on_novelty(&self) -> bool {
        self.contains(
            |node| matches!(node, Self::Choice(choice) if choice.condition == Condition::IsNew),
        )
    }

    pub fn has_related(&self) -> bool {
        self.contains(|node| matches!(node, Self::Related(_)))
    }

    /// Puts another template in a place that is inside objects only.
    pub fn replace(&mut self, place: &[Name], node: Self) {
        match (place.split_first(), &mut *self) {
            (None, _) => *self = node,
            (Some((name, rest)), Self::Object(members)) => members
                .entry(name.clone())
                .or_insert(Self::Absent)
                .replace(rest, node),
            (Some(_), _) => {}
        }
    }

    /// The same template with its fixed texts changed.
    pub fn map_texts(&self, change: &dyn Fn(&str) -> String) -> Self {
        match self {
            Self::Constant(Json::Text(text)) => Self::Constant(change(text).into()),
            Self::Fill(Fill::Text(pattern), _) => {
                Self::fill(Fill::Text(pattern.map_literals(change)))
            }
            Self::Object(members) => Self::Object(
                members
                    .iter()
                    .map(|(name, member)| (name.clone(), member.map_texts(change)))
                    .collect(),
            ),
            Self::Items(items) => {
                Self::Items(items.iter().map(|item| item.map_texts(change)).collect())
            }
            _ => self.clone(),
        }
    }
}
