//! The root component: the start page until a file is chosen and read, and then its workspace.

use yew::prelude::*;

use crate::display::short_text;
use crate::dom::document;
use crate::engine::Capture;
use crate::files::InputFile;
use crate::start;
use crate::task::{Status, use_task};
use crate::widgets::DropZone;
use crate::workspace::Workspace;

/// The whole page. A file that is dropped anywhere on it takes the open capture's place.
#[component]
pub(crate) fn App() -> Html {
    let chosen_file = use_state(InputFile::served);
    let opening = use_task((*chosen_file).clone(), Capture::open);

    let set_chosen_file = chosen_file.setter();
    let on_choose = Callback::from(move |file| set_chosen_file.set(file));
    let on_files = on_choose.reform(|files: Vec<InputFile>| files.into_iter().next());

    let title_prefix = chosen_file
        .as_ref()
        .map(|file| format!("{} · ", short_text(&file.name)));
    use_effect_with(title_prefix, |prefix| {
        let prefix = prefix.as_deref().unwrap_or("");
        document().set_title(&format!("{prefix}Afterwire"));
    });

    // A task keeps its last result, which is the previous capture until the new one has been read.
    let capture = opening
        .value
        .filter(|capture| Some(&capture.file) == chosen_file.as_ref());
    let page = match (capture, &opening.status, &*chosen_file) {
        (Some(capture), Status::Idle, _) => {
            html! { <Workspace {capture} on_files={on_files.clone()} /> }
        }
        (_, Status::Failed(error), Some(file)) => {
            let notice = start::open_error(file, error);
            start::welcome_page(&on_choose, &on_files, notice)
        }
        (_, status, Some(file)) => start::progress_page(file, status, &on_choose),
        (_, _, None) => start::welcome_page(&on_choose, &on_files, Html::default()),
    };
    html! { <DropZone class="app" {on_files}>{page}</DropZone> }
}
