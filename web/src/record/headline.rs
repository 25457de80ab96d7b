//! The top of a record: what it is, the button that copies it as curl, and the one that closes it.

use afterwire_base::error::{Code, Error, Result};
use afterwire_core::boundary::session::Query;
use afterwire_core::boundary::views::Row;
use wasm_bindgen_futures::JsFuture;
use yew::prelude::*;

use super::load::LoadedRecord;
use crate::display::{row_title, short_text};
use crate::dom::window;
use crate::engine::Capture;
use crate::store::{Store, use_store};
use crate::task::{Shared, Status, use_task};
use crate::widgets::{error_notice, icon, status_badge};

#[derive(PartialEq, Properties)]
pub(super) struct HeadlineProps {
    pub record: Shared<LoadedRecord>,
}

/// As in `#4 200 GET /books`. Under it is the call's error, and why a copied command falls short.
#[component]
pub(super) fn Headline(props: &HeadlineProps) -> Html {
    let store = use_store();
    let shown = &props.record.shown;
    let ordinal = shown.row.ordinal();

    // The record that was last copied, and a count that makes each click another input.
    let latest_copy = use_state(|| None::<(u64, u32)>);
    let copy_of_this = latest_copy.filter(|&(copied, _)| copied == ordinal);
    let capture = store.capture.clone();
    let copying = use_task(copy_of_this, |(ordinal, _), _| copy_curl(capture, ordinal));
    let clicks = copy_of_this.map_or(0, |(_, clicks)| clicks);
    let onclick = move |_| latest_copy.set(Some((ordinal, clicks + 1)));

    let caveats = copying.current_value();
    let copy_label = match (&copying.status, caveats) {
        (Status::Failed(_), _) => "Not copied",
        (_, Some(caveats)) if caveats.is_empty() => "Copied",
        (_, Some(_)) => "Copied, with a warning",
        (_, None) => "Copy as curl",
    };
    let has_failed = store.capture.contents.failed.contains(ordinal);
    let status = match &shown.row {
        Row::Call(call) if call.status.is_some() || has_failed => {
            status_badge(call.status, has_failed)
        }
        _ => Html::default(),
    };
    let title = row_title(&shown.row);
    html! {
        <>
            <header>
                <span class="dim">{format!("#{ordinal}")}</span>
                {status}
                <h2 title={title.clone()}>{title}</h2>
                if shown.request.is_some() {
                    <button class="button quiet copy" {onclick}>
                        {icon(icon::COPY)}<span aria-live="polite">{copy_label}</span>
                    </button>
                }
                {close_button(&store)}
            </header>
            if let Status::Failed(error) = &copying.status { {error_notice(error)} }
            for caveat in caveats.into_iter().flat_map(|caveats| caveats.iter()) {
                <p class="notice warn" role="alert">{short_text(caveat)}</p>
            }
            if let Some(error) = &shown.error { <p class="notice bad">{short_text(error)}</p> }
        </>
    }
}

pub(super) fn close_button(store: &Store) -> Html {
    let store = store.clone();
    let onclick = move |_| store.close_record();
    html! {
        <button class="button quiet" aria-label="Close the record" {onclick}>
            {icon(icon::CLOSE)}
        </button>
    }
}

/// Copies the command, and gives the ways in which it does not send what was recorded.
async fn copy_curl(capture: Shared<Capture>, ordinal: u64) -> Result<Vec<String>> {
    let command = capture.query_raw(Query::Curl(ordinal), &[]).await?;
    let writing = window().navigator().clipboard().write_text(&command.text());
    match JsFuture::from(writing).await {
        Ok(_) => Ok(command.warnings()),
        Err(_) => Err(Error::new(
            Code::AccessDenied,
            "the browser refused the clipboard",
            "Allow it for this page, or run `afterwire show` with --curl.",
        )),
    }
}
