//! The table of records, and the controls that choose what is in it.

mod brush;
mod filter;
mod row;
mod table;

use afterwire_base::error::Result;
use afterwire_base::wording;
use afterwire_capture::exchange;
use afterwire_core::boundary::operations::{Export, Request};
use afterwire_core::boundary::session::{Line, Query, Selected, Selecting, Selection};
use brush::Brush;
use filter::FilterBox;
use table::Table;
use yew::prelude::*;

use crate::engine::Capture;
use crate::files::download;
use crate::state::{Shell, use_shell};
use crate::task::{Shared, Status, use_action, use_task};
use crate::terms;
use crate::widgets::{count, counted, icon, outcome, warning};

const SHORTCUTS: [(&str, &str); 6] = [
    ("Failed", "is:failed"),
    ("Fetch", "type:fetch,xhr"),
    ("Doc", "type:document"),
    ("JS", "type:script"),
    ("Img", "type:image"),
    ("WS", "is:websocket"),
];

#[derive(PartialEq, Properties)]
pub struct Props {
    pub selection: Selection,
    pub record: Option<u64>,
}

#[component]
pub fn Requests(Props { selection, record }: &Props) -> Html {
    let shell = use_shell();
    let capture = shell.capture.clone();
    let selecting = use_task(Some(selection.clone()), |selection, progress| {
        select(capture, selection, progress)
    });
    let (capture, shown) = (shell.capture.clone(), selection.clone());
    let (exporting, export) = use_action(|progress| export(capture, shown, progress));

    let is_traffic = shell.capture.contents.format.has_traffic();
    let error = if let Status::Failed(error) = &selecting.status {
        Some(error)
    } else {
        None
    };
    let fault = error.map(|error| {
        AttrValue::from(format!(
            "The {}. {}",
            error.message, error.remediation.action
        ))
    });
    html! {
        <div class="requests">
            <div class="toolbar">
                <FilterBox text={selection.filter.clone()} {fault} />
                if is_traffic {
                    <div class="chips" role="group" aria-label="Common filters">
                        for (name, term) in SHORTCUTS { {shortcut(&shell, &selection.filter, name, term)} }
                    </div>
                    <button class="button quiet" onclick={export}
                        title="What is listed, without cookies and authorization">
                        {icon(icon::DOWNLOAD)}{"Export HAR"}
                    </button>
                }
            </div>
            {outcome(&exporting.status, "Exporting")}
            if let Some(selected) = &selecting.value {
                {selected.warning.as_deref().map(warning)}
                <Brush selected={selected.clone()} window={selection.window_ms} />
                <Table selected={selected.clone()} selection={selection.clone()} record={*record} />
                {footer(&shell, selected, &selecting.status, is_traffic)}
            }
        </div>
    }
}

/// A step at a time, so that a slow search gives way to the next keystroke.
async fn select(
    capture: Shared<Capture>,
    selection: Selection,
    progress: Callback<f64>,
) -> Result<Selected> {
    loop {
        match capture.ask(Query::Select(selection.clone())).await? {
            Selecting::Partly(share) => progress.emit(share),
            Selecting::Done(selected) => return Ok(selected),
        }
    }
}

async fn export(capture: Shared<Capture>, shown: Selection, progress: Callback<f64>) -> Result<()> {
    // No filter says what a window does.
    let filter = match shown.window_ms {
        Some(_) => {
            let lines: Vec<Line> = capture
                .ask(Query::Lines {
                    offset: 0,
                    limit: capture.contents.records,
                })
                .await?;
            terms::ordinals(
                &lines
                    .iter()
                    .map(|line| line.row.ordinal())
                    .collect::<Vec<_>>(),
            )
        }
        None => shown.filter,
    };
    let request = Request::Export(Export {
        capture_path: capture.path(),
        filter,
        reveal: false,
    });
    let file = capture.run(request, progress).await?.file();
    file.iter()
        .for_each(|file| download(&format!("{}.export.har", capture.input.stem()), file));
    Ok(())
}

fn shortcut(shell: &Shell, filter: &str, name: &'static str, term: &'static str) -> Html {
    let is_on = filter.split(' ').any(|word| word == term);
    let filter = if !is_on && has_bare_or(filter) {
        format!("({filter})")
    } else {
        filter.to_owned()
    };
    // A call has one type, so choosing another takes the last one out.
    let is_type = |word: &str| word != "is:failed" && SHORTCUTS.iter().any(|&(_, own)| own == word);
    let kept = filter
        .split(' ')
        .filter(|&word| word != term && !(is_type(term) && is_type(word)));
    let changed = kept
        .chain((!is_on).then_some(term))
        .collect::<Vec<_>>()
        .join(" ")
        .trim()
        .to_owned();
    let onclick = shell.on(move |state| state.selection.filter = changed);
    html! { <button class="chip" aria-pressed={is_on.to_string()} {onclick}>{name}</button> }
}

/// Whether a further term would narrow only the last of its alternatives.
fn has_bare_or(filter: &str) -> bool {
    let mut depth = 0;
    filter.split_whitespace().any(|word| {
        depth += word.matches('(').count() as isize - word.matches(')').count() as isize;
        depth == 0 && word.eq_ignore_ascii_case("or")
    })
}

fn footer(shell: &Shell, selected: &Selected, status: &Status, is_traffic: bool) -> Html {
    let all = shell.capture.contents.records;
    let of = (selected.count < all).then(|| format!("{} of ", count(selected.count as u64)));
    html! {
        <div class="footer">
            <span role="status">{of}{counted(all as u64, if is_traffic { "request" } else { "event" })}</span>
            if selected.failed > 0 { <span class="bad">{format!("{} failed", count(selected.failed as u64))}</span> }
            if is_traffic { <span>{wording::size(selected.bytes)}</span> }
            if let Some([from, to]) = selected.extent_ms { <span>{wording::duration(to - from)}</span> }
            if matches!(status, Status::Working(share) if *share > 0.0) { {outcome(status, "Searching")} }
            <span class="grow" />
            if is_traffic {
                <span class="legend">for phase in exchange::PHASES { <span><i class={phase} />{phase}</span> }</span>
            }
        </div>
    }
}
