//! What differs in a second capture.

use afterwire_analysis::triage::{Change, Diff, Difference, Outcome};
use afterwire_base::wording;
use afterwire_core::boundary::operations::{self, Request};
use yew::prelude::*;

use crate::engine;
use crate::files::Input;
use crate::state::{Shell, use_shell};
use crate::task::{Status, use_task};
use crate::widgets::{
    DropZone, card, chooser, count, icon, outcome, records, request, text, tiles,
};

const AT_A_TIME: usize = 200;

#[component]
pub fn Compare() -> Html {
    let (shell, second, limit) = (
        use_shell(),
        use_state(|| None::<Input>),
        use_state(|| AT_A_TIME),
    );
    let first = shell.capture.input.clone();
    let comparing = use_task((*second).clone(), |second, progress| async move {
        // The two may have one name.
        let inputs = [
            first,
            Input {
                name: format!("./{}", second.name),
                ..second
            },
        ];
        let capture_paths = inputs.clone().map(|input| input.name);
        let request = operations::Diff {
            capture_paths,
            filter: String::new(),
            ignore: Vec::new(),
        };
        engine::run(Request::Diff(request), &inputs, progress)
            .await?
            .parse::<Diff>()
    });
    let chosen = {
        let second = second.setter();
        Callback::from(move |files: Vec<Input>| second.set(files.into_iter().next()))
    };
    let diff = comparing
        .value
        .filter(|_| matches!(comparing.status, Status::Idle));
    html! {
        <DropZone class="sheet" dropped={chosen.clone()}>
            if let Some(second) = &*second {
                <div class="zone row">
                    <span class="grow">{text(&shell.capture.input.name)}{" → "}<strong>{text(&second.name)}</strong></span>
                    {chooser("Choose a second capture", "", false, &chosen)}
                </div>
            } else {
                <div class="zone large">
                    {icon(icon::FILE)}
                    <h2>{"Drop a second capture here"}</h2>
                    <p class="dim">{"Calls are paired by route and order. Ids and clocks are set aside."}</p>
                    {chooser("Choose a second capture", "primary", false, &chosen)}
                </div>
            }
            {outcome(&comparing.status, "Comparing")}
            if let Some(diff) = diff {
                {differences(&shell, &diff, *limit)}
                if diff.items.len() > *limit {
                    <button class="button more" onclick={move |_| limit.set(*limit + AT_A_TIME)}>{"Show more"}</button>
                }
            }
        </DropZone>
    }
}

fn differences(
    shell: &Shell,
    Diff {
        same,
        changed,
        missing,
        new,
        common,
        items,
    }: &Diff,
    limit: usize,
) -> Html {
    let alike = html! {
        <ul class="differences">for own in common { <li>{change(&own.change, Some(own.count))}</li> }</ul>
    };
    let list = html! { <ul class="differences">for own in items.iter().take(limit) { {difference(shell, own)} }</ul> };
    html! {
        <>
            {tiles([
                ("Changed", count(*changed), false),
                ("Missing in the second", count(*missing), *missing > 0),
                ("New in the second", count(*new), false),
                ("The same", count(*same), false),
            ])}
            if items.is_empty() && common.is_empty() { <p class="empty">{"Nothing differs but ids and clocks."}</p> }
            if !common.is_empty() { {card("In many calls alike", "", alike)} }
            if !items.is_empty() { {card("Differences", "in the order of the runs", list)} }
        </>
    }
}

fn difference(
    shell: &Shell,
    Difference {
        outcome,
        a,
        b,
        changes,
        more_changes,
    }: &Difference,
) -> Html {
    let tone = match outcome {
        Outcome::Missing => "bad",
        Outcome::New => "good",
        Outcome::Changed => "warn",
    };
    html! {
        <li>
            <div class="row">
                <span class={classes!("status", tone)}>{wording::name(outcome)}</span>
                <span class="grow clipped">{b.as_ref().or(a.as_ref()).map(request)}</span>
                {a.as_ref().map(|call| records(shell, &[call.ordinal], 1))}
                {b.as_ref().map(|call| html! { <span class="dim">{format!("→ #{}", call.ordinal)}</span> })}
            </div>
            for own in changes { {change(own, None)} }
            if *more_changes > 0 { <p class="change dim">{format!("and {more_changes} more")}</p> }
        </li>
    }
}

fn change(Change { part, at, a, b }: &Change, times: Option<usize>) -> Html {
    html! {
        <p class="change">
            <span class="dim">{text(&format!("{part} {at}"))}</span>
            if let Some(a) = a { <del>{text(a)}</del> }
            if let Some(b) = b { <ins>{text(b)}</ins> }
            if let Some(times) = times { <span class="dim">{format!("×{times}")}</span> }
        </p>
    }
}
