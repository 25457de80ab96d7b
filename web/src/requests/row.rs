//! The columns of the table, and one row of them.

use afterwire_base::wording;
use afterwire_capture::exchange::PHASES;
use afterwire_core::boundary::session::Line;
use afterwire_core::boundary::views::{Row, Sort};
use yew::prelude::*;

use crate::widgets::{duration, percent, split_url, status, text};

/// A heading, the class of its cells, and what it sorts by.
pub type Column = (&'static str, &'static str, Option<Sort>);

pub const OF_CALLS: &[Column] = &[
    ("#", "ordinal", None),
    ("Status", "code", Some(Sort::Status)),
    ("Method", "method", Some(Sort::Method)),
    ("URL", "url", Some(Sort::Url)),
    ("Type", "type", Some(Sort::Type)),
    ("Size", "size", Some(Sort::Size)),
    ("Time", "time", Some(Sort::Time)),
    ("Waterfall", "waterfall", Some(Sort::Started)),
];
pub const OF_EVENTS: &[Column] = &[
    ("#", "ordinal", None),
    ("Event", "url", Some(Sort::Url)),
    ("Time", "time", Some(Sort::Time)),
    ("Timeline", "waterfall", Some(Sort::Started)),
];

/// `extent` is the time that the waterfall spans.
pub fn cells(line: &Line, extent: [f64; 2]) -> Html {
    let ordinal = line.row.ordinal().to_string().into();
    let (columns, cells): (_, Vec<Html>) = match &line.row {
        Row::Event(event) => {
            let name = event.name.as_deref().unwrap_or_default();
            let (category, kind) = name.split_once(':').unwrap_or(("", name));
            let time = line
                .start_ms
                .map(|own| format!("{own:.1} ms"))
                .unwrap_or_default();
            (
                OF_EVENTS,
                vec![
                    ordinal,
                    named(kind, category),
                    time.into(),
                    waterfall(line, extent),
                ],
            )
        }
        Row::Call(call) => {
            let (host, path) = split_url(call.url.as_deref().unwrap_or_default());
            let media_type = call
                .mime_type
                .as_deref()
                .and_then(|own| own.split(';').next()?.rsplit('/').next());
            let cells = vec![
                ordinal,
                if call.status.is_some() || line.failed {
                    status(call.status)
                } else {
                    Html::default()
                },
                text(call.method.as_deref().unwrap_or_default()).into(),
                named(path, host),
                text(
                    media_type
                        .filter(|&own| own != "x-unknown")
                        .unwrap_or_default(),
                )
                .into(),
                line.size.map(wording::size).unwrap_or_default().into(),
                duration(call.time_ms).into(),
                waterfall(line, extent),
            ];
            (OF_CALLS, cells)
        }
    };
    columns
        .iter()
        .zip(cells)
        .map(|(&(_, class, _), cell)| html! { <div role="gridcell" {class}>{cell}</div> })
        .collect()
}

fn named(name: &str, owner: &str) -> Html {
    html! { <><span title={text(name)}>{text(name)}</span><span class="owner">{text(owner)}</span></> }
}

fn waterfall(line: &Line, [from, to]: [f64; 2]) -> Html {
    let Some((start, end)) = line.start_ms.zip(line.end_ms()) else {
        return Html::default();
    };
    let phases = PHASES
        .into_iter()
        .zip(line.phases_ms)
        .filter(|&(_, own)| own > 0.0);
    let title: Vec<_> = phases
        .clone()
        .map(|(name, own)| format!("{name} {}", duration(Some(own.into()))))
        .collect();
    let style = format!(
        "left:{};width:{}",
        percent(start - from, to - from),
        percent(end - start, to - from)
    );
    html! {
        <span class="track" title={title.join("\n")}>
            <span class="phases" {style}>
                for (name, own) in phases { <i class={name} style={format!("flex-grow:{}", own * 1e3)} /> }
            </span>
        </span>
    }
}
