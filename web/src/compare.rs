//! The Compare panel: takes a second capture, and lists how it differs from the open one.

use afterwire_analysis::triage::{Change, Diff, Difference, FirstFailure, Outcome};
use afterwire_base::error::Result;
use afterwire_base::wording;
use afterwire_core::boundary::operations::{self, Request};
use yew::prelude::*;

use crate::display::{method_and_path, short_text, with_commas};
use crate::engine::{self, Progress};
use crate::files::InputFile;
use crate::store::{Store, use_store};
use crate::task::use_task;
use crate::widgets::{
    Accept, DropZone, Tile, card, file_button, icon, progress_or_error, record_links, tiles,
    warning_notice,
};

/// How many differences are listed at first, and added by each "Show more".
const DIFFERENCES_PER_PAGE: usize = 200;

/// Asks for a second capture, and then shows the differences.
#[component]
pub(crate) fn Compare() -> Html {
    let store = use_store();
    let second_file = use_state(|| None::<InputFile>);
    let limit = use_state(|| DIFFERENCES_PER_PAGE);

    let first_file = store.capture.file.clone();
    let comparing = use_task((*second_file).clone(), |second_file, progress| {
        compare(first_file, second_file, progress)
    });
    let diff = comparing.value.filter(|_| comparing.status.is_idle());

    let set_second_file = second_file.setter();
    let on_files = Callback::from(move |files: Vec<InputFile>| {
        set_second_file.set(files.into_iter().next());
    });
    html! {
        <DropZone class="sheet" on_files={on_files.clone()}>
            if let Some(second_file) = &*second_file {
                {compared_files(&store.capture.file, second_file, &on_files)}
            } else {
                {drop_prompt(&on_files)}
            }
            {progress_or_error(&comparing.status, "Comparing")}
            if let Some(diff) = diff {
                {diff_report(&store, &diff, *limit)}
                if diff.items.len() > *limit {
                    <button
                        class="button more"
                        onclick={move |_| limit.set(*limit + DIFFERENCES_PER_PAGE)}
                    >
                        {"Show more"}
                    </button>
                }
            }
        </DropZone>
    }
}

async fn compare(first: InputFile, mut second: InputFile, progress: Progress) -> Result<Diff> {
    // The core finds a file by its name, and the two may have the same.
    second.name = format!("./{}", second.name);
    let request = Request::Diff(operations::Diff {
        capture_paths: [first.name.clone(), second.name.clone()].into(),
        filter: String::new(),
        ignore: Vec::new(),
        all: false,
        exit_code: false,
    });
    let files = [first, second];
    engine::run(request, &files, progress).await?.parse()
}

fn drop_prompt(on_files: &Callback<Vec<InputFile>>) -> Html {
    html! {
        <div class="zone large">
            {icon(icon::FILE)}
            <h2>{"Drop a second capture here"}</h2>
            <p class="dim">
                {"Calls are paired by what they ask for. Clocks and random ids are set aside."}
            </p>
            {file_button("Choose a second capture", "primary", Accept::OneFile, on_files)}
        </div>
    }
}

/// The names of both captures, and a button to replace the second.
fn compared_files(
    first: &InputFile,
    second: &InputFile,
    on_files: &Callback<Vec<InputFile>>,
) -> Html {
    html! {
        <div class="zone row">
            <span class="grow">
                {short_text(&first.name)}{" → "}<strong>{short_text(&second.name)}</strong>
            </span>
            {file_button("Choose a second capture", "", Accept::OneFile, on_files)}
        </div>
    }
}

/// The totals, the changes that many calls share, and the first `limit` calls that differ.
fn diff_report(store: &Store, diff: &Diff, limit: usize) -> Html {
    let summary = &diff.summary;
    let totals = [
        Tile::new("Changed", with_commas(summary.changed)),
        Tile::new("Missing in the second", with_commas(summary.missing))
            .bad_if(summary.missing > 0),
        Tile::new("New in the second", with_commas(summary.new)),
        Tile::new("The same", with_commas(summary.same)),
    ];
    let common_changes = html! {
        <ul class="differences">
            for common in &summary.common {
                <li>{change_line(&common.change, Some(common.count))}</li>
            }
        </ul>
    };
    let differences = html! {
        <ul class="differences">
            for difference in diff.items.iter().take(limit) {
                {difference_item(store, difference)}
            }
        </ul>
    };
    html! {
        <>
            {tiles(totals)}
            {summary.uncompared.caveat("compared").map(|caveat| warning_notice(&caveat))}
            for caveat in &summary.caveats { {warning_notice(caveat)} }
            {summary.first_failure.as_ref().map(|failure| first_failure(store, failure))}
            for hosts in &summary.hosts {
                <p>{short_text(&hosts.a)}{" was paired with "}{short_text(&hosts.b)}{" by their routes."}</p>
            }
            if !summary.has_difference() {
                <p class="empty">{"Nothing differs that counts."}</p>
            }
            {summary.set_aside.sentence().map(|sentence| html! { <p class="dim">{sentence}</p> })}
            if !summary.common.is_empty() {
                {card("In many calls alike", "", common_changes)}
            }
            if !diff.items.is_empty() {
                {card("Differences", "in the order of the runs", differences)}
            }
        </>
    }
}

/// The earliest call that fails in one capture only, and what differs in its request.
fn first_failure(store: &Store, failure: &FirstFailure) -> Html {
    let run = if failure.fails_in_second {
        "only in the second"
    } else {
        "only in the first"
    };
    let details = html! {
        <>
            <div class="row">
                <span class="grow clipped">{method_and_path(&failure.b)}</span>
                {record_links(store, &[failure.a.ordinal], 1)}
            </div>
            for change in &failure.request_changes { {change_line(change, None)} }
            if failure.request_changes.is_empty() {
                <p class="change dim">{"Nothing that counts differs in its request."}</p>
            }
        </>
    };
    card("The first call that fails", run, details)
}

/// One call that is missing, new or changed.
fn difference_item(store: &Store, difference: &Difference) -> Html {
    let colour = match difference.outcome {
        Outcome::Missing => "bad",
        Outcome::New => "good",
        Outcome::Changed => "warn",
    };
    let in_first = difference.a.as_ref();
    let in_second = difference.b.as_ref();
    // Only the first capture is open, so only its ordinal can be a link.
    let first_link = in_first.map(|call| record_links(store, &[call.ordinal], 1));
    let second_ordinal =
        in_second.map(|call| html! { <span class="dim">{format!("→ #{}", call.ordinal)}</span> });
    html! {
        <li>
            <div class="row">
                <span class={classes!("status", colour)}>{wording::name(&difference.outcome)}</span>
                <span class="grow clipped">{in_second.or(in_first).map(method_and_path)}</span>
                {first_link}
                {second_ordinal}
            </div>
            for change in &difference.changes { {change_line(change, None)} }
            if difference.more_changes > 0 {
                <p class="change dim">{format!("and {} more", difference.more_changes)}</p>
            }
        </li>
    }
}

/// Where a value changed, what each capture has there, and perhaps in how many calls.
fn change_line(change: &Change, call_count: Option<usize>) -> Html {
    html! {
        <p class="change">
            <span class="dim">{short_text(&format!("{} {}", change.part, change.at))}</span>
            if let Some(before) = &change.a { <del>{short_text(before)}</del> }
            if let Some(after) = &change.b { <ins>{short_text(after)}</ins> }
            if let Some(call_count) = call_count {
                <span class="dim">{format!("×{call_count}")}</span>
            }
        </p>
    }
}
