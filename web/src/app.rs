//! The root component: the start page until a file is chosen and read, and then its workspace.
//!
//! An open capture stays until another has been read, so a wrong file costs nothing.

use afterwire_base::error::Result;
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use crate::diagnosis::{Diagnosed, diagnose};
use crate::display::short_text;
use crate::dom::document;
use crate::engine::{Capture, Progress};
use crate::files::InputFile;
use crate::start::{self, Opening};
use crate::task::{Shared, use_task};
use crate::widgets::DropZone;
use crate::workspace::Workspace;

/// A capture that has been read.
#[derive(Clone)]
struct Opened {
    /// Counts the captures, so that each gets a workspace of its own.
    number: u32,
    capture: Shared<Capture>,
    /// Known from the start if the capture is small.
    diagnosis: Option<Shared<Diagnosed>>,
}

/// The whole page. A capture that is dropped anywhere on it takes the open one's place, and a key log
/// decrypts it.
#[component]
pub(crate) fn App() -> Html {
    let chosen_files = use_state(|| Vec::from_iter(InputFile::served()));
    let opened = use_state(|| None::<Opened>);

    let set_opened = opened.setter();
    let number = opened.as_ref().map_or(0, |opened| opened.number + 1);
    let reading = use_task(
        chosen_files.first().cloned(),
        move |file, progress| async move {
            set_opened.set(Some(open(file, number, progress).await?));
            Ok(())
        },
    );

    let open_name = opened.as_ref().map(|opened| &opened.capture.file.name);
    let title_prefix = open_name.map(|name| format!("{} · ", short_text(name)));
    use_effect_with(title_prefix, |prefix| {
        let prefix = prefix.as_deref().unwrap_or("");
        document().set_title(&format!("{prefix}Afterwire"));
    });

    let set_chosen_files = chosen_files.setter();
    let open_file = opened.as_ref().map(|opened| opened.capture.file.clone());
    let on_files = Callback::from(move |files| {
        let set_chosen_files = set_chosen_files.clone();
        let pairing = InputFile::with_key_logs(files, open_file.clone());
        spawn_local(async move { set_chosen_files.set(pairing.await) });
    });
    let opening = Opening {
        files: &chosen_files,
        status: &reading.status,
        on_files: &on_files,
    };
    let page = match (*opened).clone() {
        Some(Opened {
            number,
            capture,
            diagnosis,
        }) => html! {
            <Workspace
                key={number}
                {capture}
                {diagnosis}
                banner={opening.banner()}
                on_files={on_files.clone()}
            />
        },
        None => start::start_page(&opening),
    };
    html! { <DropZone class="app" {on_files}>{page}</DropZone> }
}

async fn open(file: InputFile, number: u32, progress: Progress) -> Result<Opened> {
    let capture = Shared::new(Capture::open(file, progress).await?);
    let mut diagnosis = None;
    if capture.contents.format.has_traffic() && capture.is_small() {
        // If this fails, the Diagnosis panel tries again and says why.
        let diagnosing = diagnose(capture.clone(), None, Progress::noop());
        diagnosis = diagnosing.await.ok().map(Shared::new);
    }
    Ok(Opened {
        number,
        capture,
        diagnosis,
    })
}
