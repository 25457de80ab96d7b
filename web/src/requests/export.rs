//! Saves the listed records as a HAR, and says what that lacks.

use afterwire_analysis::export::Report;
use afterwire_base::error::Result;
use afterwire_core::boundary::operations::Export;
use afterwire_core::boundary::session::{Job, Query, Selection};
use yew::prelude::*;

use crate::engine::{Capture, Progress, Warned};
use crate::store::use_store;
use crate::task::{Shared, use_action};
use crate::widgets::{download_button, export_notice, progress_or_error};

/// Gives the button that exports, and the notice of how that went. The notice goes when `selection` changes.
#[hook]
pub(super) fn use_export(selection: &Selection) -> (Html, Html) {
    let store = use_store();
    let capture = store.capture.clone();
    let exported_selection = selection.clone();
    let (exporting, onclick) = use_action(|progress| async move {
        Ok((exported_selection, export_listed(capture, progress).await?))
    });
    let notice = match exporting.current_value().map(|exported| &**exported) {
        Some((exported, report)) if exported == selection => export_notice(&store, report),
        _ => progress_or_error(&exporting.status, "Exporting"),
    };
    (download_button("Export HAR", "quiet", onclick), notice)
}

async fn export_listed(capture: Shared<Capture>, progress: Progress) -> Result<Warned<Report>> {
    let listed = capture.query(Query::Chosen).await?;
    // The HAR comes back as a blob, and so needs no path.
    let arguments = Export {
        capture_path: capture.path(),
        ..Export::default()
    };
    capture
        .save_har(Job::Export(arguments, Some(listed)), "export", progress)
        .await
}
