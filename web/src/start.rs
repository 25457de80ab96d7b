//! The pages before a capture is open: the welcome, and the progress of reading a file.

use afterwire_base::error::Error;
use afterwire_base::wording;
use yew::platform::spawn_local;
use yew::prelude::*;

use crate::display::short_text;
use crate::files::InputFile;
use crate::task::Status;
use crate::widgets::{Accept, brand, error_notice, file_button, icon, theme_switch};

/// One of the reasons to use the viewer that the welcome page gives.
struct Feature {
    icon: &'static str,
    title: &'static str,
    description: &'static str,
}

const FEATURES: [Feature; 3] = [
    Feature {
        icon: icon::LOCK,
        title: "Nothing is uploaded",
        description: "The file is read on this machine. The page is forbidden to reach any other.",
    },
    Feature {
        icon: icon::FILTER,
        title: "Size is no obstacle",
        description: "It reads by slices, so a capture of gigabytes opens and scrolls.",
    },
    Feature {
        icon: icon::DOWNLOAD,
        title: "Made for passing on",
        description: "Cookies and authorization are never shown, and a sanitized copy is a click away.",
    },
];

/// Asks for a capture, under a `notice` that may be empty.
///
/// The sample goes to `on_choose`, and what the file dialog gives to `on_files`.
pub(crate) fn welcome_page(
    on_choose: &Callback<Option<InputFile>>,
    on_files: &Callback<Vec<InputFile>>,
    notice: Html,
) -> Html {
    let on_choose = on_choose.clone();
    let open_sample = move |_| {
        let on_choose = on_choose.clone();
        spawn_local(async move {
            let sample = InputFile::sample().await;
            on_choose.emit(Some(sample));
        });
    };
    with_top_bar(html! {
        <>
            <h1>{"See what went over the wire"}</h1>
            {notice}
            <div class="zone large">
                {icon(icon::FILE)}
                <h2>{"Drop a capture here"}</h2>
                <p class="dim">{"HAR, Fiddler SAZ, mitmproxy flows or qlog, also compressed"}</p>
                <div class="row">
                    {file_button("Choose a file", "primary", Accept::OneFile, on_files)}
                    <button class="button" onclick={open_sample}>{"Try a sample"}</button>
                </div>
            </div>
            <ul class="promises">
                for feature in FEATURES {
                    <li>
                        {icon(feature.icon)}
                        <strong>{feature.title}</strong>
                        <span class="dim">{feature.description}</span>
                    </li>
                }
            </ul>
        </>
    })
}

/// Says why a file could not be opened.
pub(crate) fn open_error(file: &InputFile, error: &Error) -> Html {
    let summary = format!("{} could not be opened.", short_text(&file.name));
    html! {
        <div class="refusal">
            <p>{summary}</p>
            {error_notice(error)}
        </div>
    }
}

/// Shows how much of a file has been read. Its Cancel button gives `on_choose` no file.
pub(crate) fn progress_page(
    file: &InputFile,
    status: &Status,
    on_choose: &Callback<Option<InputFile>>,
) -> Html {
    let share = match status {
        Status::Working(share) => *share,
        Status::Idle | Status::Failed(_) => 0.0,
    };
    with_top_bar(html! {
        <div class="zone large">
            {icon(icon::FILE)}
            <h1 class="name">{format!("Reading {}", short_text(&file.name))}</h1>
            <progress value={share.to_string()} aria-label="Read so far" />
            <p class="dim">{format!("{:.0}% of {}", share * 100.0, wording::size(file.size))}</p>
            <button class="button" onclick={on_choose.reform(|_| None)}>{"Cancel"}</button>
        </div>
    })
}

fn with_top_bar(content: Html) -> Html {
    html! {
        <>
            <header class="bar">{brand()}<span class="grow" />{theme_switch()}</header>
            <main class="start">{content}</main>
        </>
    }
}
