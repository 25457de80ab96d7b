//! The Initiator tab: the chain of requests that led to this one, from the first down.

use afterwire_analysis::triage::{Initiator, InitiatorBasis};
use afterwire_core::boundary::session::{ChainLink, InitiatorChain, Query};
use yew::prelude::*;

use crate::display::{row_title, short_text};
use crate::store::{Store, use_store};
use crate::task::use_task;
use crate::widgets::{progress_or_error, record_link, status_badge, warning_notice};

#[derive(PartialEq, Properties)]
pub(super) struct InitiatorsProps {
    pub ordinal: u64,
}

#[component]
pub(super) fn Initiators(props: &InitiatorsProps) -> Html {
    let store = use_store();
    let capture = store.capture.clone();
    let searching = use_task(Some(props.ordinal), |ordinal, _| async move {
        capture
            .query::<InitiatorChain>(Query::Initiators(ordinal))
            .await
    });
    let Some(chain) = searching.current_value() else {
        return progress_or_error(&searching.status, "Following the chain");
    };
    if chain.links.iter().all(|link| link.initiator.is_none()) {
        return html! { <p class="empty">{"Nothing in the capture says what started this request."}</p> };
    }
    html! {
        <>
            {chain.caveat.as_deref().map(warning_notice)}
            <ol class="chain">
                for link in &chain.links { {link_item(&store, link)} }
            </ol>
        </>
    }
}

/// A request, under how the one before started it.
fn link_item(store: &Store, link: &ChainLink) -> Html {
    let ordinal = link.row.ordinal();
    let has_failed = store.capture.contents.failed.contains(ordinal);
    let status = link
        .row
        .call()
        .map(|call| status_badge(call.status, has_failed));
    html! {
        <li>
            if let Some(initiator) = &link.initiator { <p class="dim">{short_text(&cause_words(initiator))}</p> }
            <p class="request">{record_link(store, ordinal)}{status}<span>{row_title(&link.row)}</span></p>
        </li>
    }
}

/// As in `script, line 12` or `a guess from its Referer`. An initiator that is no record is named by its URL.
fn cause_words(initiator: &Initiator) -> String {
    let mut words = Vec::new();
    words.extend(initiator.kind.clone());
    if initiator.record_ordinal.is_none() {
        let url = initiator.url.as_ref();
        words.extend(url.map(|url| format!("from {url}, of which no record was found")));
    }
    words.extend(initiator.line.map(|line| format!("line {line}")));
    match initiator.basis {
        InitiatorBasis::Referer => words.push("a guess from its Referer".to_owned()),
        InitiatorBasis::Timing => words.push("a guess from its timing".to_owned()),
        InitiatorBasis::Recorded | InitiatorBasis::Location => {}
    }
    words.join(", ")
}
