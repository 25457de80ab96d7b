//! The button that copies a record's request to the clipboard, as a curl command.

use afterwire_base::error::{Code, Error, Result};
use afterwire_core::boundary::session::Query;
use wasm_bindgen_futures::JsFuture;
use yew::prelude::*;

use crate::display::short_text;
use crate::dom::window;
use crate::engine::Capture;
use crate::store::use_store;
use crate::task::{Shared, Status, use_action};
use crate::widgets::icon;

#[derive(PartialEq, Properties)]
pub(super) struct CopyCurlProps {
    pub ordinal: u64,
}

/// After a click its label says how that went, and its tooltip has any error.
#[component]
pub(super) fn CopyCurl(props: &CopyCurlProps) -> Html {
    let capture = use_store().capture;
    let ordinal = props.ordinal;
    let (copying, onclick) = use_action(move |_| copy_curl(capture, ordinal));
    let (label, title) = match (&copying.status, copying.value) {
        (Status::Failed(error), _) => ("Not copied", Some(short_text(&error.message))),
        (_, Some(_)) => ("Copied", None),
        (_, None) => ("Copy as curl", None),
    };
    html! {
        <button class="button quiet" {title} {onclick}>
            {icon(icon::COPY)}<span aria-live="polite">{label}</span>
        </button>
    }
}

async fn copy_curl(capture: Shared<Capture>, ordinal: u64) -> Result<()> {
    let command = capture.query_raw(Query::Curl(ordinal), &[]).await?.text();
    let writing = window().navigator().clipboard().write_text(&command);
    match JsFuture::from(writing).await {
        Ok(_) => Ok(()),
        Err(_) => Err(Error::new(
            Code::AccessDenied,
            "the browser refused the clipboard",
            "",
        )),
    }
}
