//! The order of a list.

use core::cmp::Ordering;

use afterwire_api::value::{Json, Name};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Direction {
    Ascending,
    Descending,
}

impl Direction {
    pub fn parse(text: &str) -> Option<Self> {
        match text.to_ascii_lowercase().as_str() {
            "asc" | "ascending" => Some(Self::Ascending),
            "desc" | "descending" => Some(Self::Descending),
            _ => None,
        }
    }
}

/// What a sort parameter's value asks for.
#[derive(Debug, Clone)]
pub struct SortKey {
    pub field: Name,
    /// `None` if the value does not say.
    pub direction: Option<Direction>,
}

impl SortKey {
    /// Reads `name`, `-name`, `name:desc` or `name-ASC`, where `name` is one of `fields`.
    pub fn parse(text: &str, fields: &[Name]) -> Option<Self> {
        let key = |name: &str, direction| {
            // A dot leads into an object, and only top-level fields are sorted by.
            let field = fields
                .iter()
                .find(|field| ***field == *name && !name.contains('.'))?;
            Some(Self {
                field: field.clone(),
                direction,
            })
        };
        let text = text.trim();
        let with_suffix = || {
            let (name, suffix) = text.rsplit_once([':', '-', ' ', '.', '_', '|'])?;
            key(name, Some(Direction::parse(suffix)?))
        };
        match text.split_at_checked(1)? {
            ("-", name) => key(name, Some(Direction::Descending)),
            ("+", name) => key(name, Some(Direction::Ascending)),
            _ => with_suffix().or_else(|| key(text, None)),
        }
    }
}

/// How an application compares text.
#[derive(Debug, Clone, Copy)]
pub enum Collation {
    IgnoringCase,
    /// Capitals come before all small letters.
    ByCodePoint,
}

impl Collation {
    /// Numbers and flags come first, by their values. Text is next, and null and all else are last.
    pub fn compare(self, left: &Json, right: &Json) -> Ordering {
        match (Rank::new(left), Rank::new(right)) {
            (Rank::Number(left), Rank::Number(right)) => left.total_cmp(&right),
            (Rank::Text(left), Rank::Text(right)) => self.compare_text(left, right),
            (Rank::Last, Rank::Last) => Ordering::Equal,
            (Rank::Number(_), _) | (_, Rank::Last) => Ordering::Less,
            (_, Rank::Number(_)) | (Rank::Last, _) => Ordering::Greater,
        }
    }

    fn compare_text(self, left: &str, right: &str) -> Ordering {
        match self {
            Self::ByCodePoint => left.cmp(right),
            Self::IgnoringCase => {
                let [left, right] =
                    [left, right].map(|text| text.chars().flat_map(char::to_lowercase));
                left.cmp(right)
            }
        }
    }
}

/// A value, as far as its order goes.
enum Rank<'v> {
    Number(f64),
    Text(&'v str),
    Last,
}

impl<'v> Rank<'v> {
    fn new(value: &'v Json) -> Self {
        match value {
            Json::Bool(is_true) => Self::Number(u8::from(*is_true).into()),
            Json::Number(_) => value.as_f64().map_or(Self::Last, Self::Number),
            Json::Text(text) => Self::Text(text),
            Json::Null | Json::List(_) | Json::Object(_) => Self::Last,
        }
    }
}
