//! The cells that a [`Line`] has in the columns of the table.

use afterwire_base::wording;
use afterwire_core::boundary::session::{Line, PageMarks};
use afterwire_core::boundary::views::{Call, Event, Row};
use yew::prelude::*;

use super::columns::{Content, ShownColumn};
use super::waterfall::waterfall;
use crate::display::{optional_duration, short_text, split_host_and_path};
use crate::widgets::status_badge;

/// What all rows are drawn by.
pub(super) struct RowLayout<'a> {
    pub columns: &'a [ShownColumn],
    pub pages: &'a [PageMarks],
    /// The times at the two edges of the waterfall's column.
    pub extent_ms: [f64; 2],
}

impl RowLayout<'_> {
    /// The cells of one row.
    pub(super) fn cells(&self, line: &Line) -> Html {
        let page = line.page_index.and_then(|index| self.pages.get(index));
        let cells = self.columns.iter().map(|column| {
            let content = match (column.content, &line.row) {
                (Content::Ordinal, row) => row.ordinal().to_string().into(),
                (Content::Waterfall, _) => waterfall(line, page, self.extent_ms),
                (Content::Page, _) => titled(page.map_or("", |page| &page.title)),
                (content, Row::Call(call)) => self.call_cell(content, line, call),
                (content, Row::Event(event)) => event_cell(content, line, event),
            };
            html! { <div role="gridcell" class={column.content.class()}>{content}</div> }
        });
        cells.collect()
    }

    fn call_cell(&self, content: Content, line: &Line, call: &Call<'_>) -> Html {
        let (host, path) = split_host_and_path(call.url.as_deref().unwrap_or_default());
        match content {
            // A missing status is marked only where it means a failure.
            Content::Status if call.status.is_some() || line.failed => {
                status_badge(call.status, line.failed)
            }
            Content::Method => short_text(call.method.as_deref().unwrap_or_default()).into(),
            Content::Name => {
                let has_host_column = self
                    .columns
                    .iter()
                    .any(|column| column.content == Content::Host);
                let owner = if has_host_column { "" } else { host };
                name_and_owner(path, call.operation.as_deref(), owner)
            }
            Content::Host => titled(host),
            Content::Type => titled(
                call.mime_type
                    .as_deref()
                    .and_then(media_subtype)
                    .unwrap_or_default(),
            ),
            Content::Size => line.size.map(wording::size).unwrap_or_default().into(),
            Content::Started => titled(call.started.as_deref().unwrap_or_default()),
            Content::Time => optional_duration(call.time_ms).into(),
            Content::Status | Content::Ordinal | Content::Page | Content::Waterfall => {
                Html::default()
            }
        }
    }
}

fn event_cell(content: Content, line: &Line, event: &Event<'_>) -> Html {
    match (content, line.start_ms) {
        (Content::Name, _) => {
            // As in `transport:packet_sent`.
            let name = event.name.as_deref().unwrap_or_default();
            let (category, event_type) = name.split_once(':').unwrap_or(("", name));
            name_and_owner(event_type, None, category)
        }
        // Always in milliseconds, since events follow each other within a fraction of one.
        (Content::Time, Some(start_ms)) => format!("{start_ms:.1} ms").into(),
        _ => Html::default(),
    }
}

/// `json` for `application/json; charset=utf-8`, and nothing for Chrome's `x-unknown`.
fn media_subtype(mime_type: &str) -> Option<&str> {
    let without_parameters = mime_type.split(';').next()?;
    let subtype = without_parameters.rsplit('/').next()?;
    (subtype != "x-unknown").then_some(subtype)
}

/// Captured text, which its tooltip has in full if the cell clips it.
fn titled(text: &str) -> Html {
    let text = AttrValue::from(short_text(text));
    html! { <span title={text.clone()}>{text}</span> }
}

/// A path, any operation and the host, or an event's type and its category.
fn name_and_owner(name: &str, operation: Option<&str>, owner: &str) -> Html {
    html! {
        <>
            {titled(name)}
            if let Some(operation) = operation { <b class="operation">{titled(operation)}</b> }
            <span class="owner">{short_text(owner)}</span>
        </>
    }
}
