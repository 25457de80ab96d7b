//! The two ways to give the page files: a dialog and a drop. Neither reports an empty list.

use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::files::InputFile;

/// A button that opens the browser's file dialog. `extra_class` may be empty.
pub(crate) fn file_button(
    label: &'static str,
    extra_class: &'static str,
    on_files: &Callback<Vec<InputFile>>,
) -> Html {
    let on_files = on_files.clone();
    let onchange = move |event: Event| {
        let input: HtmlInputElement = event.target_unchecked_into();
        let files = InputFile::from_list(input.files());
        // So that the same file can be chosen again.
        input.set_value("");
        if !files.is_empty() {
            on_files.emit(files);
        }
    };
    html! {
        <label class={classes!("button", extra_class)}>
            {label}
            <input class="unseen" type="file" multiple=true {onchange} />
        </label>
    }
}

#[derive(PartialEq, Properties)]
pub(crate) struct DropZoneProps {
    pub class: Classes,
    pub on_files: Callback<Vec<InputFile>>,
    pub children: Html,
}

/// Takes the files that are dropped on it, before any zone around it can.
///
/// It has the class `over` while files are dragged across it.
#[component]
pub(crate) fn DropZone(props: &DropZoneProps) -> Html {
    let is_highlighted = use_state_eq(|| false);
    let drag_handler = |is_inside: bool| {
        let set_highlighted = is_highlighted.setter();
        move |event: DragEvent| {
            // The browser would otherwise leave the page to show the file.
            event.prevent_default();
            event.stop_propagation();
            set_highlighted.set(is_inside && carries_files(&event));
        }
    };
    let ondragover = drag_handler(true);
    let ondragleave = drag_handler(false);

    let end_drag = drag_handler(false);
    let on_files = props.on_files.clone();
    let ondrop = move |event: DragEvent| {
        let list = event.data_transfer().and_then(|transfer| transfer.files());
        let files = InputFile::from_list(list);
        end_drag(event);
        if !files.is_empty() {
            on_files.emit(files);
        }
    };

    let class = classes!(props.class.clone(), is_highlighted.then_some("over"));
    html! { <div {class} {ondragover} {ondragleave} {ondrop}>{props.children.clone()}</div> }
}

/// Whether what is dragged is files, and not a link or some selected text.
fn carries_files(event: &DragEvent) -> bool {
    event
        .data_transfer()
        .is_some_and(|transfer| transfer.types().includes(&"Files".into(), 0))
}
