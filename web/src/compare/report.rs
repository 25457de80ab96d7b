//! The differences between two captures, as totals and as a list of calls.

use afterwire_analysis::triage::{Change, Diff, Difference, FirstFailure, Outcome};
use afterwire_base::wording;
use afterwire_core::boundary::views::Call;
use yew::prelude::*;

use crate::display::{method_and_path, short_text, with_commas};
use crate::dom::focus_after_render;
use crate::engine::Warned;
use crate::store::{Slot, Store, use_store};
use crate::task::Shared;
use crate::widgets::{Tile, card, tiles, use_paging, warning_notice, warning_notices};

/// How many differences are listed at first, and added by each "Show more".
const DIFFERENCES_PER_PAGE: usize = 200;

#[derive(PartialEq, Properties)]
pub(super) struct ReportProps {
    pub diff: Shared<Warned<Diff>>,
}

/// The totals, the changes that many calls share, and the calls that differ.
#[component]
pub(super) fn Report(props: &ReportProps) -> Html {
    let store = &use_store();
    let (limit, more_button) = use_paging(DIFFERENCES_PER_PAGE);
    let diff = &props.diff.value;
    // A caveat says the same of a file that is cut, and names the file.
    let mut warnings = props.diff.warnings.clone();
    warnings.retain(|warning| {
        !diff
            .summary
            .caveats
            .iter()
            .any(|caveat| caveat.contains(warning))
    });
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
        <>
            <ul class="differences">
                for difference in diff.items.iter().take(limit) {
                    {difference_item(store, difference)}
                }
            </ul>
            if diff.items.len() > limit { {more_button} }
        </>
    };
    html! {
        <>
            {tiles(totals)}
            {summary.uncompared.caveat("compared").map(|caveat| warning_notice(&caveat))}
            {warning_notices(&summary.caveats)}
            {warning_notices(&warnings)}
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
        <div class="first-failure">
            <div class="row">
                <span class="grow clipped">{method_and_path(&failure.b)}</span>
                {pair_link(store, [Some(&failure.a), Some(&failure.b)])}
            </div>
            for change in &failure.outcome_changes { {change_line(change, None)} }
            for change in &failure.request_changes { {change_line(change, None)} }
            if failure.request_changes.is_empty() {
                <p class="change dim">{"Nothing that counts differs in its request."}</p>
            }
        </div>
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
    html! {
        <li>
            <div class="row">
                <span class={classes!("status", colour)}>{wording::name(&difference.outcome)}</span>
                <span class="grow clipped">{in_second.or(in_first).map(method_and_path)}</span>
                {pair_link(store, [in_first, in_second])}
            </div>
            for change in &difference.changes { {change_line(change, None)} }
            if difference.more_changes > 0 {
                <p class="change dim">{format!("and {} more", difference.more_changes)}</p>
            }
        </li>
    }
}

/// A link that opens a call of each capture side by side, as in `#6 → #7`. One of them may be missing.
fn pair_link(store: &Store, calls: [Option<&Call<'_>>; 2]) -> Html {
    let ordinals = calls.map(|call| Some(call?.ordinal));
    let [first, second] = ordinals.map(|ordinal| match ordinal {
        Some(ordinal) => format!("#{ordinal}"),
        None => "none".to_owned(),
    });
    let store = store.clone();
    let onclick = move |_| {
        store.update(move |state| state.compared_records = ordinals);
        focus_after_render(Slot::Compared(0).element_id());
    };
    html! {
        <button class="link ordinal" title="Show them side by side" {onclick}>
            {format!("{first} → {second}")}
        </button>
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
