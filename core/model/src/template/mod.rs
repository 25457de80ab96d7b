//! How an operation's answers are put together: its status, its headers and all that is around its entities.
//!
//! A template is a tree like the answer. Each leaf says where its value comes from: a figure of the page, an argument,
//! a field, the clock, or nowhere that could be found, in which case it is a guess.

pub mod context;
mod directory;
pub mod hints;
pub mod learn;
pub mod link;
mod related;
mod render;
pub mod reply;

use context::{Condition, Source};
pub use render::{Rendered, Renderer, similarity};

use crate::prelude::*;
use crate::values::clock::Stamp;
use crate::values::pattern::Pattern;
use crate::values::token_format::TokenFormat;

#[derive(Debug, Clone)]
pub enum Node {
    Absent,
    Constant(Json),
    /// With other fills that fit the recordings as well.
    Fill(Fill, Vec<Fill>),
    Object(Map<Name, Node>),
    Items(Vec<Node>),
    /// The entity, as the view at that path of the body shows it.
    Subject(Path),
    /// An array with an item for each entity.
    Rows(Box<Node>),
    /// An array of the entities that those refer to.
    Related(related::Related),
    /// An array of the names of some entities.
    Directory(Box<directory::Directory>),
    Link(Box<link::Link>),
    Choice(Box<Choice>),
    /// What gives most of the recorded values, but not all.
    Likely(Box<Node>),
    /// The value of the most similar of these recorded calls, by their arguments.
    Guess(Vec<(Json, Option<Json>)>),
}

#[derive(Debug, Clone)]
pub struct Choice {
    pub condition: Condition,
    /// Other conditions that fit the recordings as well.
    pub rivals: Vec<Condition>,
    pub then: Node,
    pub otherwise: Node,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Fill {
    Value(Source, Cast),
    Text(Pattern<Source>),
    Now(Stamp),
    /// With whether it is truly drawn at random, and not a digest.
    Random(TokenFormat, bool),
    /// A cursor that nothing can be read from.
    Cursor(context::Which),
}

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
    fn choice(condition: Condition, then: Self, otherwise: Self) -> Self {
        Self::Choice(
            Choice {
                condition,
                rivals: Vec::new(),
                then,
                otherwise,
            }
            .into(),
        )
    }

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
        matches!(self.member(reply::STATUS), Some(Self::Constant(status)) if status.as_i64().is_some_and(|status| status < 300))
            && !has_error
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
        let is_tally = matches!(
            self,
            Self::Fill(
                Fill::Value(
                    Source::Figure(context::Figure::Total, 0) | Source::Aggregate(..),
                    _
                ),
                _
            )
        );
        is_tally || self.children().iter().any(|(_, child)| child.has_tally())
    }

    /// The kind whose names it lists, if it lists some.
    pub fn listed_kind(&self) -> Option<crate::store::KindId> {
        match self {
            Self::Directory(directory) => Some(directory.kind),
            _ => self
                .children()
                .iter()
                .find_map(|(_, child)| child.listed_kind()),
        }
    }

    pub fn has_aggregate(&self) -> bool {
        matches!(self, Self::Fill(Fill::Value(Source::Aggregate(..), _), _))
            || self
                .children()
                .iter()
                .any(|(_, child)| child.has_aggregate())
    }

    /// Whether it tells a write that made an entity from one that changed it.
    pub fn depends_on_novelty(&self) -> bool {
        matches!(self, Self::Choice(choice) if choice.condition == Condition::IsNew)
            || self
                .children()
                .iter()
                .any(|(_, child)| child.depends_on_novelty())
    }

    pub fn has_related(&self) -> bool {
        matches!(self, Self::Related(_))
            || self.children().iter().any(|(_, child)| child.has_related())
    }

    /// The same template with its fixed texts changed.
    pub fn map_texts(&self, change: &dyn Fn(&str) -> String) -> Self {
        match self {
            Self::Constant(Json::Text(text)) => Self::Constant(change(text).into()),
            Self::Fill(Fill::Text(pattern), _) => {
                Self::Fill(Fill::Text(pattern.map_literals(change)), Vec::new())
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
