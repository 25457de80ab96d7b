//! From the start page to an open capture.

use yew::prelude::*;

use crate::engine::Capture;
use crate::files::{Input, document, window};
use crate::task::{Status, use_task};
use crate::widgets::{DropZone, icon};
use crate::workspace::Workspace;
use crate::{start, widgets};

#[component]
pub fn App() -> Html {
    let wanted = use_state(Input::served);
    let opening = use_task((*wanted).clone(), Capture::open);
    let want = {
        let wanted = wanted.setter();
        Callback::from(move |input| wanted.set(input))
    };
    let open = want.reform(|files: Vec<Input>| files.into_iter().next());
    let title = wanted
        .as_ref()
        .map(|input| format!("{} · ", widgets::text(&input.name)));
    use_effect_with(title, |title| {
        document().set_title(&format!("{}Afterwire", title.as_deref().unwrap_or("")))
    });

    let capture = opening
        .value
        .filter(|capture| Some(&capture.input) == wanted.as_ref());
    let page = match (capture, &opening.status, &*wanted) {
        (Some(capture), Status::Idle, _) => html! { <Workspace {capture} open={open.clone()} /> },
        (_, Status::Failed(error), Some(input)) => {
            start::page(&want, &open, start::refusal(input, error))
        }
        (_, status, Some(input)) => start::opening(input, status, &want),
        (_, _, None) => start::page(&want, &open, Html::default()),
    };
    html! { <DropZone class="app" dropped={open}>{page}</DropZone> }
}

pub fn brand() -> Html {
    html! { <span class="brand">{icon(icon::LOGO)}<span>{"Afterwire"}</span></span> }
}

/// The theme follows the system until this is pressed.
pub fn theme_switch() -> Html {
    let onclick = |_| {
        let Some(root) = document().document_element() else {
            return;
        };
        let system = window()
            .match_media("(prefers-color-scheme: dark)")
            .ok()
            .flatten();
        let is_dark = root
            .get_attribute("data-theme")
            .map_or(system.is_some_and(|own| own.matches()), |own| own == "dark");
        drop(root.set_attribute("data-theme", if is_dark { "light" } else { "dark" }));
    };
    let label = "Switch between light and dark";
    html! { <button class="button quiet" aria-label={label} title={label} {onclick}>{icon(icon::THEME)}</button> }
}
