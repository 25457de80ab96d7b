//! The columns of the table, and the cells that a [`Line`] has in them.

use afterwire_base::wording;
use afterwire_capture::exchange::PHASES;
use afterwire_core::boundary::session::Line;
use afterwire_core::boundary::views::{Call, Event, Row, Sort};
use yew::prelude::*;

use crate::display::{
    FLEX_GROW_PER_MS, css_percent, optional_duration, short_text, split_host_and_path,
};
use crate::widgets::status_badge;

/// A column of the table.
pub(super) struct Column {
    pub heading: &'static str,
    /// The class of its heading and its cells.
    pub class: &'static str,
    /// What a click on its heading sorts by. `None` is the order of the file.
    pub sort: Option<Sort>,
}

impl Column {
    const fn new(heading: &'static str, class: &'static str, sort: Option<Sort>) -> Self {
        Self {
            heading,
            class,
            sort,
        }
    }
}

/// The columns for traffic, in the order of [`call_cells`].
pub(super) const CALL_COLUMNS: &[Column] = &[
    Column::new("#", "ordinal", None),
    Column::new("Status", "code", Some(Sort::Status)),
    Column::new("Method", "method", Some(Sort::Method)),
    Column::new("URL", "url", Some(Sort::Url)),
    Column::new("Type", "type", Some(Sort::Type)),
    Column::new("Size", "size", Some(Sort::Size)),
    Column::new("Time", "time", Some(Sort::Time)),
    Column::new("Waterfall", "waterfall", Some(Sort::Started)),
];

/// The columns for a qlog, in the order of [`event_cells`].
pub(super) const EVENT_COLUMNS: &[Column] = &[
    Column::new("#", "ordinal", None),
    Column::new("Event", "url", Some(Sort::Url)),
    Column::new("Time", "time", Some(Sort::Time)),
    Column::new("Timeline", "waterfall", Some(Sort::Started)),
];

/// The cells of one row. `extent_ms` has the times at the two edges of the waterfall's column.
pub(super) fn cells(line: &Line, extent_ms: [f64; 2]) -> Html {
    let waterfall = waterfall(line, extent_ms);
    let (columns, contents) = match &line.row {
        Row::Call(call) => (CALL_COLUMNS, call_cells(line, call, waterfall)),
        Row::Event(event) => (EVENT_COLUMNS, event_cells(line, event, waterfall)),
    };
    let cells = columns.iter().zip(contents).map(|(column, content)| {
        html! { <div role="gridcell" class={column.class}>{content}</div> }
    });
    cells.collect()
}

fn call_cells(line: &Line, call: &Call<'_>, waterfall: Html) -> Vec<Html> {
    // A missing status is marked only where it means a failure.
    let status = if call.status.is_some() || line.failed {
        status_badge(call.status)
    } else {
        Html::default()
    };
    let method = call.method.as_deref().unwrap_or_default();
    let (host, path) = split_host_and_path(call.url.as_deref().unwrap_or_default());
    let subtype = call.mime_type.as_deref().and_then(media_subtype);
    let size = line.size.map(wording::size).unwrap_or_default();
    vec![
        line.row.ordinal().to_string().into(),
        status,
        short_text(method).into(),
        name_and_owner(path, call.operation.as_deref(), host),
        short_text(subtype.unwrap_or_default()).into(),
        size.into(),
        optional_duration(call.time_ms).into(),
        waterfall,
    ]
}

fn event_cells(line: &Line, event: &Event<'_>, waterfall: Html) -> Vec<Html> {
    // As in `transport:packet_sent`.
    let name = event.name.as_deref().unwrap_or_default();
    let (category, event_type) = name.split_once(':').unwrap_or(("", name));
    let time = match line.start_ms {
        Some(start_ms) => format!("{start_ms:.1} ms"),
        None => String::new(),
    };
    vec![
        line.row.ordinal().to_string().into(),
        name_and_owner(event_type, None, category),
        time.into(),
        waterfall,
    ]
}

/// `json` for `application/json; charset=utf-8`, and nothing for Chrome's `x-unknown`.
fn media_subtype(mime_type: &str) -> Option<&str> {
    let without_parameters = mime_type.split(';').next()?;
    let subtype = without_parameters.rsplit('/').next()?;
    (subtype != "x-unknown").then_some(subtype)
}

/// A path, any operation and the host, or an event's type and its category.
fn name_and_owner(name: &str, operation: Option<&str>, owner: &str) -> Html {
    html! {
        <>
            <span title={short_text(name)}>{short_text(name)}</span>
            if let Some(operation) = operation {
                <span class="operation" title={short_text(operation)}>{short_text(operation)}</span>
            }
            <span class="owner">{short_text(owner)}</span>
        </>
    }
}

/// A bar from a record's start to its end, divided into its phases, which its tooltip lists.
fn waterfall(line: &Line, [left_ms, right_ms]: [f64; 2]) -> Html {
    let (Some(start_ms), Some(end_ms)) = (line.start_ms, line.end_ms()) else {
        return Html::default();
    };
    let left = css_percent(start_ms - left_ms, right_ms - left_ms);
    let width = css_percent(end_ms - start_ms, right_ms - left_ms);

    let phases = PHASES
        .into_iter()
        .zip(line.phases_ms)
        .filter(|&(_, milliseconds)| milliseconds > 0.0);
    let mut tooltip_lines = Vec::new();
    for (name, milliseconds) in phases.clone() {
        tooltip_lines.push(format!("{name} {}", wording::duration(milliseconds.into())));
    }
    html! {
        <span class="track" title={tooltip_lines.join("\n")}>
            <span class="phases" style={format!("left:{left};width:{width}")}>
                for (name, milliseconds) in phases {
                    <i
                        class={name}
                        style={format!("flex-grow:{}", milliseconds * f32::from(FLEX_GROW_PER_MS))}
                    />
                }
            </span>
        </span>
    }
}
