//! The Stand-in panel: a request to try against a stand-in for the recorded application, what that
//! would hold, and how sure its answers would be. It starts no server.

mod coverage;
mod draft;
mod trial;

use afterwire_core::boundary::session::{Application, Job};
use yew::prelude::*;

use self::trial::TrialCard;
use crate::origins::{OriginProps, origin_menu, use_manifest};
use crate::store::use_store;
use crate::task::use_task;
use crate::widgets::progress_or_error;

/// Learns the application at the chosen origin, and shows the result.
#[component]
pub(crate) fn StandIn(props: &OriginProps) -> Html {
    let store = use_store();
    let application = Application {
        capture_path: store.capture.path(),
        origin: props.origin.clone(),
    };
    let finding = use_manifest(props.origin.clone());

    let capture = store.capture.clone();
    let learning = use_task(
        Some(application.clone()),
        |application, progress| async move {
            capture.run_warned(Job::Study(application), progress).await
        },
    );
    let learned = learning.current_value().zip(finding.current_value());
    // The first error is enough: both fail alike on a capture without calls.
    let status = if learning.status.is_idle() {
        &finding.status
    } else {
        &learning.status
    };
    html! {
        <div class="sheet">
            <div class="row">{finding.value.as_ref().map(|manifest| origin_menu(&store, manifest))}</div>
            {progress_or_error(status, "Learning the application")}
            if let Some((model, manifest)) = learned {
                {coverage::totals(&model.value)}
                // The key has another origin start over, with a stand-in of its own.
                <div>
                    <TrialCard
                        key={props.origin.clone().unwrap_or_default()}
                        {application}
                        manifest={manifest.clone()}
                    />
                </div>
                {coverage::cards(&store, model)}
            }
        </div>
    }
}
