//! What an answer can be made from.
//!
//! A [`Context`] is one call with what it found. It gives the value of a [`Source`], and says whether a [`Condition`] holds.

use afterwire_api::conventions::Call;
use jiff::Timestamp;

use crate::field::Field;
use crate::prelude::*;
use crate::query::{Page, Row};
use crate::store::{KindId, Store, UNSHOWN};
use crate::values::compare;
use crate::values::text::from_base64_of_any_length;

/// One call, and what it found or did.
#[derive(Clone)]
pub struct Context<'s> {
    pub call: &'s Call,
    pub store: &'s Store,
    pub now: Timestamp,
    pub kind: KindId,
    /// The entities that it is about.
    pub rows: Rc<[Row]>,
    /// The index of the one that is being shown.
    pub row: usize,
    /// The page that was asked for, if the call is of a list.
    pub page: Option<Page>,
    /// The value that names an entity which does not exist.
    pub asked: Option<Json>,
    /// Whether that entity once existed, and was deleted.
    pub was_deleted: bool,
    /// Whether it made an entity.
    pub is_new: bool,
    /// The fields that its entity had before it was written.
    pub former: Option<Json>,
}

/// Where a value in an answer comes from.
#[derive(Debug, Clone, PartialEq)]
pub enum Source {
    /// See [`Context::asked`].
    Asked,
    Argument(Path),
    Field(Which, Field),
    /// A figure and what is added to it.
    Figure(Figure, i64),
    Aggregate(Aggregate, Field),
    RequestPath,
    /// See [`Context::former`].
    Former,
}

/// One of the entities of a context.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Which {
    Current,
    Last,
    /// The first of the next page.
    Following,
}

/// A number that describes a page or the store.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Figure {
    /// How many match.
    Total,
    /// How many are shown.
    Count,
    /// How many the kind has, whatever the filter.
    All,
    /// How many were looked at: all of the kind and that many which were never seen, or else up to the limit.
    Scanned(usize),
    /// How many match and come after those that are shown.
    Remaining,
    Limit,
    Offset,
    /// The offset of the entity that is being shown.
    Index,
    /// The offset just after the last that is shown.
    End,
    /// The offset plus the limit.
    NextOffset,
    PreviousOffset,
    LastOffset,
    /// The number of the page, from 1.
    Page,
    /// How many pages there are.
    Pages,
    /// The same, but 1 for an empty list.
    LastPage,
    /// How many writes were made.
    Writes,
}

/// A function of one field over all the entities that match.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Aggregate {
    Sum,
    Average,
    Least,
    Greatest,
}

/// Something about a call that may decide what its answer holds.
#[derive(Debug, Clone, PartialEq)]
pub enum Condition {
    HasNext,
    /// The page is as long as it may be, whether or not another follows.
    IsFull,
    /// There is a limit to its length.
    IsLimited,
    HasPrevious,
    /// Another page comes before or after it.
    IsPartial,
    /// The page before it is the first.
    IsSecond,
    IsEmpty,
    /// No entity matches, on this page or another.
    HasNoMatch,
    IsNew,
    WasDeleted,
    /// The argument was sent, and is not null.
    Sent(Path),
    /// The argument has this value.
    Is(Path, Json),
    Not(Box<Condition>),
    Both(Box<Condition>, Box<Condition>),
}

impl<'s> Context<'s> {
    pub fn new(call: &'s Call, store: &'s Store, now: Timestamp) -> Self {
        Self {
            call,
            store,
            now,
            kind: 0,
            rows: Rc::default(),
            row: 0,
            page: None,
            asked: None,
            was_deleted: false,
            is_new: false,
            former: None,
        }
    }

    pub fn with_rows(self, kind: KindId, rows: Vec<Row>) -> Self {
        Self {
            kind,
            rows: rows.into(),
            ..self
        }
    }

    pub fn entity(&self, which: Which) -> Option<Row> {
        match which {
            Which::Current => self.rows.get(self.row).cloned(),
            Which::Last => self.rows.last().cloned(),
            Which::Following => self.page.as_ref()?.following(self.kind, self.store),
        }
    }

    pub fn value(&self, source: &Source) -> Option<Json> {
        match source {
            Source::Asked => self.asked.clone(),
            Source::Former => Some(Path::new([UNSHOWN]).put(self.former.as_ref()?, None)),
            Source::Argument(path) => path.get(&self.call.arguments).cloned(),
            Source::Field(which, field) => {
                field.get(&self.entity(*which)?.entity.fields, self.store)
            }
            Source::Figure(figure, added) => {
                let figure = i64::try_from(self.figure(*figure)?).ok()?;
                Some(figure.checked_add(*added)?.into())
            }
            Source::Aggregate(aggregate, field) => self.aggregate(*aggregate, field),
            Source::RequestPath => Some(self.call.path.clone().into()),
        }
    }

    /// A field of the current entity as an answer of its own. `None` if it has none.
    pub fn part(&self, field: &Field, is_decoded: bool) -> Option<Json> {
        let value = field.get(&self.rows.get(self.row)?.entity.fields, self.store)?;
        if is_decoded {
            let text = from_base64_of_any_length(value.as_str()?)?;
            return Some(Json::parse(&text).unwrap_or(text.into()));
        }
        match value {
            Json::Null => None,
            Json::Object(_) => Some(Path::new([UNSHOWN]).put(&value, None)),
            _ => Some(value),
        }
    }

    fn figure(&self, figure: Figure) -> Option<usize> {
        let page = match (&self.page, figure) {
            (_, Figure::Writes) => return Some(self.store.notes.writes as usize),
            (None, Figure::Count) => return Some(self.rows.len()),
            (page, _) => page.as_ref()?,
        };
        let size = page.limit.unwrap_or(usize::MAX).max(1);
        let pages = page.total().div_ceil(size);
        Some(match figure {
            Figure::Total => page.total(),
            Figure::Count | Figure::Writes => page.count,
            Figure::All => self.store.entities(self.kind).len(),
            Figure::Scanned(unseen) => size.min(self.store.entities(self.kind).len() + unseen),
            Figure::Remaining => page
                .total()
                .saturating_sub(page.offset.saturating_add(page.count)),
            Figure::Limit => page.limit?,
            Figure::Offset => page.offset,
            Figure::Index => page.offset.checked_add(self.row)?,
            Figure::End => page.offset.checked_add(page.count)?,
            Figure::NextOffset => page.offset.checked_add(page.limit?)?,
            Figure::PreviousOffset => page.offset.saturating_sub(size),
            Figure::LastOffset => pages.saturating_sub(1) * size,
            Figure::Page => (page.offset / size).checked_add(1)?,
            Figure::Pages => pages,
            Figure::LastPage => pages.max(1),
        })
    }

    fn aggregate(&self, aggregate: Aggregate, field: &Field) -> Option<Json> {
        let page = self.page.as_ref()?;
        let values: Vec<Json> = page
            .matching
            .iter()
            .filter_map(|&position| self.store.entities(self.kind).get_index(position))
            .filter_map(|(_, entity)| field.get(&entity.fields, self.store))
            .filter(|value| !value.is_null())
            .collect();
        if values.is_empty() {
            return Some(Json::Null);
        }
        let sum = || values.iter().map(Json::to_number).sum::<Option<f64>>();
        Some(match aggregate {
            // Rounded, so that 0.1 and 0.2 give 0.3 as they do in a database.
            Aggregate::Sum => format!("{:.9}", sum()?).parse::<f64>().ok()?.into(),
            Aggregate::Average => (sum()? / values.len() as f64).into(),
            Aggregate::Least => values.into_iter().min_by(compare)?,
            Aggregate::Greatest => values.into_iter().max_by(compare)?,
        })
    }

    pub fn holds(&self, condition: &Condition) -> bool {
        let of_page = |test: &dyn Fn(&Page) -> bool| self.page.as_ref().is_some_and(test);
        match condition {
            Condition::HasNext => of_page(&Page::has_next),
            Condition::IsFull => of_page(&|page| page.limit == Some(page.count)),
            Condition::IsLimited => of_page(&|page| page.limit.is_some()),
            Condition::HasPrevious => of_page(&|page| page.offset > 0),
            Condition::IsPartial => of_page(&|page| page.count < page.total()),
            Condition::IsSecond => of_page(&|page| {
                page.offset > 0 && page.limit.is_some_and(|limit| page.offset <= limit)
            }),
            Condition::IsEmpty => self.rows.is_empty(),
            Condition::HasNoMatch => of_page(&|page| page.total() == 0),
            Condition::WasDeleted => self.was_deleted,
            Condition::IsNew => self.is_new,
            Condition::Sent(argument) => argument
                .get(&self.call.arguments)
                .is_some_and(|value| !value.is_null()),
            Condition::Is(argument, value) => argument.get(&self.call.arguments) == Some(value),
            Condition::Not(inner) => !self.holds(inner),
            Condition::Both(left, right) => self.holds(left) && self.holds(right),
        }
    }
}

impl Condition {
    pub fn not(self) -> Self {
        Self::Not(self.into())
    }

    pub fn and(self, other: Self) -> Self {
        Self::Both(self.into(), other.into())
    }
}
