//! The Secrets panel: what a copy to share would replace and keep, and the form that saves one.
//!
//! A finding has a place and a count. The value of a secret is never shown here.

mod choices;
mod found;
mod kept;

use afterwire_analysis::export::Report;
use afterwire_analysis::secrets::{Findings, Options};
use afterwire_analysis::wording::SECRETS_CAVEAT;
use afterwire_base::error::Result;
use afterwire_core::boundary::operations;
use afterwire_core::boundary::session::{Job, Scope};
use yew::prelude::*;

use self::choices::{Choices, choice_fields};
use crate::engine::{Capture, Progress, Warned};
use crate::scope::use_scope;
use crate::store::use_store;
use crate::task::{Shared, Status, pause_for_typing, use_action, use_task};
use crate::widgets::{card, checkbox, download_button, export_notice, progress_or_error};

#[derive(PartialEq, Properties)]
pub(crate) struct SecretsProps {
    /// Whether the table lists only some records.
    pub is_narrowed: bool,
}

/// All that decides what a copy has.
#[derive(Clone, PartialEq)]
struct CopyPlan {
    choices: Choices,
    scope: Scope,
}

/// Shows the findings beside the form for a sanitized copy.
#[component]
pub(crate) fn Secrets(props: &SecretsProps) -> Html {
    let store = use_store();
    let choices = use_state(Choices::default);
    let (scope, scope_button) = use_scope(props.is_narrowed);
    let plan = CopyPlan {
        choices: (*choices).clone(),
        scope,
    };

    let capture = store.capture.clone();
    let searching = use_task(Some(choices.personal_data), |personal_data, progress| {
        find_secrets(capture, personal_data, progress)
    });

    // Only a copy shows what stays in it. For a small capture one is made after each change, and dropped.
    let capture = store.capture.clone();
    let plan_to_preview = capture.is_small().then(|| plan.clone());
    let previewing = use_task(plan_to_preview, |plan, progress| {
        plan.preview(capture, progress)
    });

    let capture = store.capture.clone();
    let plan_to_save = plan.clone();
    let (saving, on_save) = use_action(|progress| plan_to_save.save(capture, progress));

    // The notice goes once the form says something else than the copy was made with.
    let saved = saving.current_value().filter(|saved| saved.0 == plan);
    let current_report = previewing.current_value().map(|report| &**report);
    let current_report = current_report.or(saved.map(|saved| &saved.1.value));
    // While a new preview is made the last one stays, so that its boxes keep their place and the focus.
    let last_preview = previewing
        .value
        .as_deref()
        .filter(|_| matches!(previewing.status, Status::Working(_)));
    let leftovers = current_report
        .or(last_preview)
        .and_then(|report| report.leftovers.as_ref());
    let replaced = current_report.and_then(|report| report.secrets.as_ref());
    let form = html! {
        <div class="form">
            {choice_fields(&choices)}
            {scope_button}
            {download_button("Download sanitized HAR", "primary", on_save)}
            {progress_or_error(&saving.status, "Writing")}
            {saved.map(|saved| export_notice(&store, &saved.1))}
            <p class="dim">{SECRETS_CAVEAT}{" Look the copy over before you share it."}</p>
        </div>
    };
    html! {
        <div class="sheet">
            <div class="columns">
                <div class="stack">
                    {progress_or_error(&searching.status, "Looking for secrets")}
                    if let Some(findings) = &searching.value {
                        {found::found_card(&store, &choices, findings, replaced)}
                        if leftovers.is_some() || previewing.status.is_idle() {
                            {kept::kept_card(&store, &choices, leftovers)}
                        }
                        {progress_or_error(&previewing.status, "Looking at what a copy would keep")}
                    }
                </div>
                {card("A copy to share", "", form)}
            </div>
        </div>
    }
}

async fn find_secrets(
    capture: Shared<Capture>,
    personal_data: bool,
    progress: Progress,
) -> Result<Findings> {
    let job = Job::Secrets(operations::Secrets {
        capture_path: capture.path(),
        options: Options {
            personal: personal_data,
            ..Options::default()
        },
        fail_on_found: false,
    });
    capture.run(job, progress).await?.parse()
}

impl CopyPlan {
    fn to_job(&self, capture: &Capture) -> Job {
        Job::Sanitize(
            self.choices.to_arguments(capture.path()),
            self.scope.clone(),
        )
    }

    async fn preview(self, capture: Shared<Capture>, progress: Progress) -> Result<Report> {
        pause_for_typing().await;
        capture.run(self.to_job(&capture), progress).await?.parse()
    }

    async fn save(
        self,
        capture: Shared<Capture>,
        progress: Progress,
    ) -> Result<(Self, Warned<Report>)> {
        let saved = capture
            .save_har(self.to_job(&capture), "sanitized", progress)
            .await?;
        Ok((self, saved))
    }
}

/// A checkbox for whether what is at `location` is replaced. Only a screen reader gets its label.
fn replace_box(location: &str, is_replaced: bool, on_toggle: &Callback<()>) -> Html {
    let label = html! { <span class="unseen">{format!("Replace {location}")}</span> };
    checkbox(label, is_replaced, on_toggle)
}
