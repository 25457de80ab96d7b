//! The card in which a request is tried against the stand-in. That lives in a worker, and keeps what is written to it.

use std::cell::RefCell;
use std::rc::Rc;

use afterwire_api::Manifest;
use afterwire_base::error::Result;
use afterwire_core::boundary::session::{Application, TrialAnswer, TrialQuery, TrialRequest};
use afterwire_standin::standin::Provenance;
use yew::prelude::*;

use super::draft::draft_from_record;
use crate::display::short_text;
use crate::engine::{Answer, Progress, Trial};
use crate::files::InputFile;
use crate::origins::path_and_operation;
use crate::record::{body_alone, pairs_section};
use crate::store::use_store;
use crate::task::{Shared, use_action, use_task};
use crate::widgets::{card, menu, progress_or_error, status_badge, text_field, warning_notices};

#[derive(PartialEq, Properties)]
pub(super) struct TrialCardProps {
    pub application: Application,
    /// Has the endpoints to start from.
    pub manifest: Shared<Manifest<'static>>,
}

/// A stand-in that is learned when it is first asked.
struct LazyTrial {
    file: InputFile,
    application: Application,
    trial: RefCell<Option<Rc<Trial>>>,
}

impl LazyTrial {
    async fn ask(self: Rc<Self>, query: TrialQuery, progress: Progress) -> Result<Answer> {
        let known = self.trial.borrow().clone();
        let trial = match known {
            Some(trial) => trial,
            None => Rc::new(Trial::open(&self.file, &self.application, progress).await?),
        };
        self.trial.replace(Some(Rc::clone(&trial)));
        trial.ask(&query).await
    }
}

/// A form for a request, and under it the latest answer.
#[component]
pub(super) fn TrialCard(props: &TrialCardProps) -> Html {
    let capture = use_store().capture;
    let draft = use_state(TrialRequest::default);
    let chosen_tool = use_state(|| 0);
    let trial = use_memo((), |()| LazyTrial {
        file: capture.file.clone(),
        application: props.application.clone(),
        trial: RefCell::default(),
    });

    let tools = &props.manifest.tools;
    let example = tools
        .get(*chosen_tool)
        .and_then(|tool| tool.record_ordinals.first());
    let set_draft = draft.setter();
    let drafting = use_task(example.copied(), |ordinal, _| async move {
        let draft = draft_from_record(&capture, ordinal).await?;
        set_draft.set(draft.value);
        Ok(draft.warnings)
    });

    let (sending, on_send) = use_action({
        let request = (*draft).clone();
        let trial = Rc::clone(&trial);
        |progress| async move {
            let request_line = format!("{} {}", request.method, request.url);
            let answer = trial.ask(TrialQuery::Send(request), progress).await?;
            Ok((request_line, answer.parse::<TrialAnswer>()?))
        }
    });
    // Whether the state was reset after the latest answer.
    let is_reset = use_state(|| false);
    let (resetting, on_reset) = use_action(|progress| trial.ask(TrialQuery::Reset, progress));
    let noting_reset = |onclick: Callback<MouseEvent>, resets: bool| {
        let set_reset = is_reset.setter();
        onclick.reform(move |event| {
            set_reset.set(resets);
            event
        })
    };

    let endpoints = tools
        .iter()
        .map(|tool| short_text(&format!("{} {}", tool.method, path_and_operation(tool))));
    let set_chosen_tool = chosen_tool.setter();
    let on_choose = Callback::from(move |index| set_chosen_tool.set(index));
    let content = html! {
        <div class="trial">
            <form class="form" onsubmit={|event: SubmitEvent| event.prevent_default()}>
                if !tools.is_empty() { {menu("Start from", endpoints.collect(), *chosen_tool, &on_choose)} }
                {progress_or_error(&drafting.status, "Reading")}
                {drafting.current_value().map(|warnings| warning_notices(warnings))}
                {request_fields(&draft)}
                <div class="row">
                    <button class="button primary" onclick={noting_reset(on_send, false)}>{"Send"}</button>
                    <button class="button" type="button" onclick={noting_reset(on_reset, true)}>
                        {"Reset the state"}
                    </button>
                </div>
            </form>
            <div class="answer" role="region" aria-label="Answer" tabindex="0">
                if *is_reset {
                    {progress_or_error(&resetting.status, "Resetting")}
                    if resetting.status.is_idle() {
                        <p class="empty" role="status">{"The state is as it was at the start."}</p>
                    }
                } else if let Some(sent) = sending.current_value() {
                    {answer_view(&sent.0, &sent.1)}
                } else if sending.status.is_idle() {
                    <p class="empty">{"Change the request, and send it. A later read shows what a write did."}</p>
                } else {
                    {progress_or_error(&sending.status, "Asking")}
                }
            </div>
        </div>
    };
    card(
        "Try a request",
        "It is answered in this page, and goes nowhere",
        content,
    )
}

fn request_fields(draft: &UseStateHandle<TrialRequest>) -> Html {
    let editing = |member: fn(&mut TrialRequest) -> &mut String| {
        let draft = draft.clone();
        Callback::from(move |text| {
            let mut edited = (*draft).clone();
            *member(&mut edited) = text;
            draft.set(edited);
        })
    };
    html! {
        <>
            <div class="request-line">
                {text_field("Method", 1, &draft.method, &editing(|draft| &mut draft.method))}
                {text_field("URL", 1, &draft.url, &editing(|draft| &mut draft.url))}
            </div>
            {text_field("Headers", 3, &draft.headers, &editing(|draft| &mut draft.headers))}
            {text_field("Body", 4, &draft.body, &editing(|draft| &mut draft.body))}
        </>
    }
}

/// `request_line` says what was asked, since the form may have been changed since.
fn answer_view(request_line: &str, answer: &TrialAnswer) -> Html {
    let (colour, source) = match answer.source {
        Some(Provenance::State) => ("good", "From the state"),
        Some(Provenance::Replay) => ("good", "A recording"),
        Some(Provenance::Estimate) => ("warn", "An estimate"),
        Some(Provenance::Refused) => ("bad", "Refused"),
        Some(Provenance::Override) | None => ("neutral", ""),
    };
    let guesses = answer
        .estimated
        .iter()
        .map(|pointer| match pointer.as_str() {
            "" => "all of it",
            pointer => pointer,
        });
    let guesses = Vec::from_iter(guesses).join(", ");
    let headers = answer.headers.iter();
    html! {
        <>
            <p class="row facts" role="status">
                {status_badge(Some(answer.status.into()), false)}
                <strong class={colour}>{source}</strong>
                <span class="dim grow clipped">{short_text(request_line)}</span>
            </p>
            if let Some(doubt) = &answer.doubt { <p class="note">{short_text(doubt)}</p> }
            if !guesses.is_empty() { <p class="note">{short_text(&format!("Guessed: {guesses}"))}</p> }
            {body_alone(&answer.body)}
            {pairs_section("Headers", headers.map(|(name, value)| (name.as_str(), value.as_str())))}
        </>
    }
}
