//! The Diagnosis panel: why calls failed or were slow, the gravest cause first.

use afterwire_analysis::diagnosis::{self, Consequence, Finding};
use afterwire_base::error::Result;
use afterwire_base::plugins::Severity;
use afterwire_core::boundary::operations::Diagnose;
use afterwire_core::boundary::session::{Job, Scope};
use yew::prelude::*;

use crate::display::{counted, long_text, short_text};
use crate::engine::{Capture, Progress, Warned};
use crate::files::download_bytes;
use crate::scope::use_scope;
use crate::store::{Store, Subset, use_store};
use crate::task::{Shared, Task, use_action, use_task};
use crate::widgets::{download_button, progress_or_error, record_links, warning_notices};

/// The findings, each with all of its records.
pub(crate) type Diagnosed = Warned<diagnosis::Diagnosis>;

#[derive(PartialEq, Properties)]
pub(crate) struct DiagnosisProps {
    /// The diagnosis of all records, which the open record shows its part of.
    pub whole: Task<Diagnosed>,
    /// Whether the table lists only some.
    pub is_narrowed: bool,
}

/// A line that sums up, and a card for each finding.
#[component]
pub(crate) fn Diagnosis(props: &DiagnosisProps) -> Html {
    let store = use_store();
    let (scope, scope_button) = use_scope(props.is_narrowed);

    let capture = store.capture.clone();
    let of_scope = use_task(scope.clone(), |records, progress| {
        diagnose(capture, Some(records), progress)
    });
    let diagnosing = if scope.is_some() {
        &of_scope
    } else {
        &props.whole
    };

    let capture = store.capture.clone();
    let (saving, on_save) = use_action(|progress| save_report(capture, scope, progress));
    let diagnosed = diagnosing.current_value();
    html! {
        <div class="sheet narrow">
            <div class="row">
                <h2 class="grow summary">{diagnosed.map(|diagnosed| diagnosed.value.summary())}</h2>
                {scope_button}
                if diagnosed.is_some() { {download_button("Download report", "", on_save)} }
            </div>
            {progress_or_error(&diagnosing.status, "Looking for causes")}
            {progress_or_error(&saving.status, "Writing")}
            if let Some(diagnosed) = diagnosed {
                {warning_notices(&diagnosed.warnings)}
                for finding in &diagnosed.value.findings { {finding_card(&store, finding)} }
            }
        </div>
    }
}

/// Finds the causes among the records of `scope`.
pub(crate) async fn diagnose(
    capture: Shared<Capture>,
    scope: Scope,
    progress: Progress,
) -> Result<Diagnosed> {
    let job = Job::Diagnose(arguments(&capture), scope);
    capture.run_warned(job, progress).await
}

/// Whether some finding made something fail.
pub(crate) fn has_errors(diagnosed: &Diagnosed) -> bool {
    diagnosed.value.reaches(Severity::Error)
}

/// Saves the findings in Markdown, without secrets, for a ticket.
async fn save_report(capture: Shared<Capture>, scope: Scope, progress: Progress) -> Result<()> {
    let arguments = Diagnose {
        markdown: true,
        ..arguments(&capture)
    };
    let answer = capture
        .run(Job::Diagnose(arguments, scope), progress)
        .await?;
    let file_name = format!("{}.diagnosis.md", capture.file.stem());
    download_bytes(&file_name, &answer.output());
    Ok(())
}

fn arguments(capture: &Capture) -> Diagnose {
    Diagnose {
        capture_path: capture.path(),
        ..Diagnose::default()
    }
}

fn finding_card(store: &Store, finding: &Finding) -> Html {
    let subset = Subset::new(&finding.rule, &finding.record_ordinals);
    html! {
        <article class={classes!("card", "finding", severity_class(finding.severity))} tabindex="-1">
            <header>
                {finding_label(finding)}
                <span class="grow" />
                {record_links(store, &finding.rule, &finding.record_ordinals, finding.records)}
                if finding.records > 0 {
                    <button class="button" onclick={store.list_on_click(subset)}>
                        {format!("List {}", counted(finding.records, "record"))}
                    </button>
                }
            </header>
            <p>{long_text(&finding.message)}</p>
            for consequence in &finding.consequences { {consequence_line(store, consequence)} }
            {remedy_line(finding)}
        </article>
    }
}

fn consequence_line(store: &Store, consequence: &Consequence) -> Html {
    let Consequence {
        rule,
        message,
        record_ordinals,
        records,
    } = consequence;
    html! {
        <p class="consequence">
            <b>{"Then "}</b>{long_text(message)}{" "}
            {record_links(store, rule, record_ordinals, *records)}
        </p>
    }
}

/// The severity and the rule, and a mark if the cause is only likely.
pub(crate) fn finding_label(finding: &Finding) -> Html {
    let severity = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info => "note",
    };
    html! {
        <>
            <span class={classes!("status", severity_class(finding.severity))}>{severity}</span>
            <strong>{short_text(&finding.rule)}</strong>
            if finding.likely { <span class="dim">{"likely, and not proved"}</span> }
        </>
    }
}

/// What to do about a finding, if it says.
pub(crate) fn remedy_line(finding: &Finding) -> Html {
    html! {
        if !finding.remedy.is_empty() {
            <p class="remedy"><b>{"What to do "}</b>{long_text(&finding.remedy)}</p>
        }
    }
}

/// The class that colours a finding.
pub(crate) fn severity_class(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "bad",
        Severity::Warning => "warn",
        Severity::Info => "neutral",
    }
}
