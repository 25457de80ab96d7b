//! The columns of the table: which there are, which are shown, and how wide each is. Lengths are in pixels.

use afterwire_core::boundary::session::Contents;
use afterwire_core::boundary::views::Sort;

pub(super) const MIN_WIDTH: f64 = 40.0;
pub(super) const MAX_WIDTH: f64 = 2000.0;

/// What a column has of a record.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Content {
    Ordinal,
    Status,
    Method,
    /// A call's path and operation, or an event's name.
    Name,
    Host,
    Page,
    Type,
    Size,
    Started,
    /// A call's duration, or an event's time.
    Time,
    Waterfall,
}

impl Content {
    /// The class of its heading and its cells.
    pub(super) fn class(self) -> &'static str {
        match self {
            Self::Ordinal => "ordinal",
            Self::Status => "code",
            Self::Method => "method",
            Self::Name => "url",
            Self::Host | Self::Page | Self::Type => "minor",
            Self::Size | Self::Started | Self::Time => "figure",
            Self::Waterfall => "waterfall",
        }
    }

    /// What a click on its heading sorts by, if anything. The inner `None` is the order of the file.
    pub(super) fn sort(self) -> Option<Option<Sort>> {
        Some(Some(match self {
            Self::Host | Self::Page => return None,
            Self::Ordinal => return Some(None),
            Self::Status => Sort::Status,
            Self::Method => Sort::Method,
            Self::Name => Sort::Url,
            Self::Type => Sort::Type,
            Self::Size => Sort::Size,
            Self::Time => Sort::Time,
            Self::Started | Self::Waterfall => Sort::Started,
        }))
    }

    /// Its weight when the room that is left over is shared out.
    fn growth(self) -> f64 {
        match self {
            Self::Name => 2.0,
            Self::Waterfall => 1.0,
            _ => 0.0,
        }
    }
}

/// A column, with what a person has decided about it.
#[derive(Clone, PartialEq)]
pub(super) struct Column {
    pub content: Content,
    pub heading: &'static str,
    /// Its width, before any room is shared out.
    base_width: f64,
    /// It is left out of a narrower table, so that the URL has room.
    least_table_width: f64,
    /// Whether to show it, if a person has said.
    pub is_chosen: Option<bool>,
    /// The width that a person has given it.
    pub chosen_width: Option<f64>,
}

/// A column that is drawn.
pub(super) struct ShownColumn {
    /// Its position among all columns.
    pub index: usize,
    pub content: Content,
    pub heading: &'static str,
    pub width: f64,
}

impl Column {
    fn new(
        content: Content,
        heading: &'static str,
        base_width: f64,
        least_table_width: f64,
    ) -> Self {
        Self {
            content,
            heading,
            base_width,
            least_table_width,
            is_chosen: None,
            chosen_width: None,
        }
    }

    pub(super) fn is_shown(&self, table_width: f64) -> bool {
        self.is_chosen
            .unwrap_or(table_width >= self.least_table_width)
    }

    /// One that a person has sized does not grow.
    fn growth(&self) -> f64 {
        match self.chosen_width {
            Some(_) => 0.0,
            None => self.content.growth(),
        }
    }
}

/// The columns that a capture can have, in their order.
pub(super) fn all_columns(contents: &Contents) -> Vec<Column> {
    const ALWAYS: f64 = 0.0;
    const ON_REQUEST: f64 = f64::INFINITY;

    // Room for the longest ordinal.
    let digits = contents.records.max(1).ilog10() + 1;
    let ordinal = Column::new(
        Content::Ordinal,
        "#",
        MIN_WIDTH.max(f64::from(digits) * 9.0 + 16.0),
        ALWAYS,
    );
    if !contents.format.has_traffic() {
        return vec![
            ordinal,
            Column::new(Content::Name, "Event", 180.0, ALWAYS),
            Column::new(Content::Time, "Time", 110.0, ALWAYS),
            Column::new(Content::Waterfall, "Timeline", 200.0, 640.0),
        ];
    }
    let page_from = if contents.pages.len() > 1 {
        1380.0
    } else {
        ON_REQUEST
    };
    vec![
        ordinal,
        Column::new(Content::Status, "Status", 72.0, ALWAYS),
        Column::new(Content::Method, "Method", 82.0, ALWAYS),
        Column::new(Content::Name, "URL", 160.0, ALWAYS),
        Column::new(Content::Host, "Host", 180.0, ON_REQUEST),
        Column::new(Content::Page, "Page", 150.0, page_from),
        Column::new(Content::Type, "Type", 96.0, 1150.0),
        Column::new(Content::Size, "Size", 76.0, 980.0),
        Column::new(Content::Started, "Started", 210.0, ON_REQUEST),
        Column::new(Content::Time, "Time", 84.0, 560.0),
        Column::new(Content::Waterfall, "Waterfall", 70.0, 760.0),
    ]
}

/// The columns to draw in a table of that width. Together they fill it, or are wider.
pub(super) fn lay_out(columns: &[Column], table_width: f64) -> Vec<ShownColumn> {
    let shown = columns
        .iter()
        .enumerate()
        .filter(|(_, column)| column.is_shown(table_width));
    let own_width = |column: &Column| column.chosen_width.unwrap_or(column.base_width);

    let mut spare_width = table_width;
    let mut total_growth = 0.0;
    for (_, column) in shown.clone() {
        spare_width -= own_width(column);
        total_growth += column.growth();
    }
    let width_per_growth = spare_width.max(0.0) / f64::max(total_growth, 1.0);
    shown
        .map(|(index, column)| ShownColumn {
            index,
            content: column.content,
            heading: column.heading,
            width: (own_width(column) + column.growth() * width_per_growth).floor(),
        })
        .collect()
}
