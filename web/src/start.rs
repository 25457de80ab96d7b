//! The page before a capture is open.

use afterwire_base::error::Error;
use afterwire_base::wording;
use yew::platform::spawn_local;
use yew::prelude::*;

use crate::app::{brand, theme_switch};
use crate::files::Input;
use crate::task::Status;
use crate::widgets::{chooser, failure, icon, text};

const PROMISES: [(&str, &str, &str); 3] = [
    (
        icon::LOCK,
        "Nothing is uploaded",
        "The file is read on this machine. The page is forbidden to reach any other.",
    ),
    (
        icon::FILTER,
        "Size is no obstacle",
        "It reads by slices, so a capture of gigabytes opens and scrolls.",
    ),
    (
        icon::DOWNLOAD,
        "Made for passing on",
        "Cookies and authorization are never shown, and a sanitized copy is a click away.",
    ),
];

fn frame(content: Html) -> Html {
    html! {
        <>
            <header class="bar">{brand()}<span class="grow" />{theme_switch()}</header>
            <main class="start">{content}</main>
        </>
    }
}

pub fn page(want: &Callback<Option<Input>>, open: &Callback<Vec<Input>>, notice: Html) -> Html {
    let want = want.clone();
    let try_sample = move |_| {
        let want = want.clone();
        spawn_local(async move { want.emit(Some(Input::sample().await)) });
    };
    frame(html! {
        <>
            <h1>{"See what went over the wire"}</h1>
            {notice}
            <div class="zone large">
                {icon(icon::FILE)}
                <h2>{"Drop a capture here"}</h2>
                <p class="dim">{"HAR, Fiddler SAZ, mitmproxy flows or qlog, also compressed"}</p>
                <div class="row">
                    {chooser("Choose a file", "primary", false, open)}
                    <button class="button" onclick={try_sample}>{"Try a sample"}</button>
                </div>
            </div>
            <ul class="promises">
                for (path, title, words) in PROMISES {
                    <li>{icon(path)}<strong>{title}</strong><span class="dim">{words}</span></li>
                }
            </ul>
        </>
    })
}

pub fn refusal(input: &Input, error: &Error) -> Html {
    html! { <div class="refusal"><p>{format!("{} could not be opened.", text(&input.name))}</p>{failure(error)}</div> }
}

pub fn opening(input: &Input, status: &Status, want: &Callback<Option<Input>>) -> Html {
    let share = if let Status::Working(share) = status {
        *share
    } else {
        0.0
    };
    frame(html! {
        <div class="zone large">
            {icon(icon::FILE)}
            <h1 class="name">{format!("Reading {}", text(&input.name))}</h1>
            <progress value={share.to_string()} aria-label="Read so far" />
            <p class="dim">{format!("{:.0}% of {}", share * 100.0, wording::size(input.size))}</p>
            <button class="button" onclick={want.reform(|_| None)}>{"Cancel"}</button>
        </div>
    })
}
