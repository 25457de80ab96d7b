//! What is shown while a capture is not yet open: the welcome, the progress of reading a file, and why that failed.

use afterwire_base::error::Error;
use afterwire_base::wording;
use yew::platform::spawn_local;
use yew::prelude::*;

use crate::display::short_text;
use crate::files::InputFile;
use crate::task::Status;
use crate::widgets::{brand, error_notice, file_button, icon, theme_switch, warning_notice};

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

/// The files that were last given to the page, and how far the first has been read.
pub(crate) struct Opening<'a> {
    pub files: &'a [InputFile],
    pub status: &'a Status,
    /// Gives the page other files. With none, it forgets these.
    pub on_files: &'a Callback<Vec<InputFile>>,
}

impl Opening<'_> {
    /// What to say above an open capture, which may be nothing.
    pub(crate) fn banner(&self) -> Html {
        let Some(file) = self.files.first() else {
            return Html::default();
        };
        let name = short_text(&file.name);
        let (content, button_label) = match self.status {
            Status::Working(share) => {
                let label = format!("Reading {name}");
                (
                    html! { <label class="working">{label}<progress value={share.to_string()} /></label> },
                    "Cancel",
                )
            }
            Status::Failed(error) => (open_error(file, error), "Dismiss"),
            Status::Idle if self.files.len() > 1 => {
                let count = self.files.len();
                let warning =
                    format!("Of {count} files only {name} was opened. Compare takes a second.");
                (warning_notice(&warning), "Dismiss")
            }
            Status::Idle => return Html::default(),
        };
        html! { <div class="banner">{content}{self.forget_button(button_label)}</div> }
    }

    fn forget_button(&self, label: &'static str) -> Html {
        let onclick = self.on_files.reform(|_| Vec::new());
        html! { <button class="button" {onclick}>{label}</button> }
    }
}

/// The page while no capture is open.
pub(crate) fn start_page(opening: &Opening<'_>) -> Html {
    match (opening.files.first(), opening.status) {
        (None, _) => welcome_page(opening.on_files, Html::default()),
        (Some(file), Status::Failed(error)) => {
            welcome_page(opening.on_files, open_error(file, error))
        }
        (Some(file), Status::Working(share)) => progress_page(opening, file, *share),
        (Some(file), Status::Idle) => progress_page(opening, file, 0.0),
    }
}

/// Asks for a capture, under a `notice` that may be empty.
fn welcome_page(on_files: &Callback<Vec<InputFile>>, notice: Html) -> Html {
    let on_sample = on_files.clone();
    let open_sample = move |_| {
        let on_sample = on_sample.clone();
        spawn_local(async move { on_sample.emit(vec![InputFile::sample().await]) });
    };
    with_top_bar(html! {
        <>
            <h1>{"See what went over the wire"}</h1>
            {notice}
            <div class="zone large">
                {icon(icon::FILE)}
                <h2>{"Drop a capture here"}</h2>
                <p class="dim">{"HAR, Fiddler SAZ, mitmproxy flows, NetLog, qlog, or a pcap with its key log"}</p>
                <div class="row">
                    {file_button("Choose a file", "primary", on_files)}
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
fn open_error(file: &InputFile, error: &Error) -> Html {
    let summary = format!("{} could not be opened.", short_text(&file.name));
    html! {
        <div class="refusal">
            <p>{summary}</p>
            {error_notice(error)}
        </div>
    }
}

/// Shows that this `share` of a file has been read.
fn progress_page(opening: &Opening<'_>, file: &InputFile, share: f64) -> Html {
    with_top_bar(html! {
        <div class="zone large">
            {icon(icon::FILE)}
            <h1 class="name">{format!("Reading {}", short_text(&file.name))}</h1>
            <progress value={share.to_string()} aria-label="Read so far" />
            <p class="dim">{format!("{:.0}% of {}", share * 100.0, wording::size(file.size))}</p>
            {opening.forget_button("Cancel")}
        </div>
    })
}

fn with_top_bar(content: Html) -> Html {
    html! {
        <>
            <header class="bar">{brand()}<span class="grow" />{theme_switch()}</header>
            <main class="start" tabindex="-1">{content}</main>
        </>
    }
}
