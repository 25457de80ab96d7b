//! Errors, warnings and progress bars.

use afterwire_base::error::Error;
use yew::prelude::*;

use crate::display::short_text;
use crate::task::Status;

const MAX_FURTHER_ISSUES: usize = 8;

/// An error and what to do about it, in the same words as on the command line.
pub(crate) fn error_notice(error: &Error) -> Html {
    // The message already tells of the first issue.
    let further_issues = error.details.issues.iter().skip(1).take(MAX_FURTHER_ISSUES);
    html! {
        <div class="notice bad" role="alert">
            <strong class="sentence">{short_text(&error.message)}</strong>
            for issue in further_issues {
                <span class="mono">{short_text(&format!("{} {}", issue.path, issue.reason))}</span>
            }
            <span>{short_text(&error.remediation.action)}</span>
        </div>
    }
}

/// A warning, which may quote the capture.
pub(crate) fn warning_notice(warning: &str) -> Html {
    html! { <p class="notice warn">{short_text(warning)}</p> }
}

/// Any number of warnings.
pub(crate) fn warning_notices(warnings: &[String]) -> Html {
    warnings
        .iter()
        .map(|warning| warning_notice(warning))
        .collect()
}

/// A progress bar with `label` while a task works, its error if it failed, and else nothing.
pub(crate) fn progress_or_error(status: &Status, label: &'static str) -> Html {
    match status {
        Status::Idle => Html::default(),
        Status::Working(share) => html! {
            <label class="working">{label}<progress value={share.to_string()} /></label>
        },
        Status::Failed(error) => error_notice(error),
    }
}
