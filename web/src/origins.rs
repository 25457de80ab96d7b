//! The origins of a capture, of which the API and Stand-in panels show the same one.

use afterwire_api::{Manifest, Tool};
use afterwire_core::boundary::operations::Api;
use afterwire_core::boundary::session::Job;
use yew::prelude::*;

use crate::display::{counted, short_text};
use crate::engine::Capture;
use crate::store::{Store, use_store};
use crate::task::{Shared, Task, use_task};
use crate::widgets::menu;

#[derive(PartialEq, Properties)]
pub(crate) struct OriginProps {
    /// The one that a person chose, if any.
    pub origin: Option<String>,
}

/// Finds the endpoints at `origin`, or else at the origin with the most JSON answers.
#[hook]
pub(crate) fn use_manifest(origin: Option<String>) -> Task<Manifest<'static>> {
    let capture = use_store().capture;
    use_task(Some(origin), |origin, progress| async move {
        let job = Job::Api(api_arguments(&capture, origin));
        capture.run(job, progress).await?.parse()
    })
}

/// The arguments of `api` for one origin of the capture.
pub(crate) fn api_arguments(capture: &Capture, origin: Option<String>) -> Api {
    Api {
        capture_paths: vec![capture.path()],
        origin,
        ..Api::default()
    }
}

/// A menu of the capture's origins, each with its number of calls.
pub(crate) fn origin_menu(store: &Store, manifest: &Shared<Manifest<'static>>) -> Html {
    let mut options = Vec::new();
    let mut chosen = 0;
    for (index, entry) in manifest.origins.iter().enumerate() {
        let calls = counted(entry.calls as u64, "call");
        options.push(format!("{} ({calls})", short_text(&entry.origin)));
        if manifest.origin.as_deref() == Some(&entry.origin) {
            chosen = index;
        }
    }
    let store = store.clone();
    let manifest = manifest.clone();
    let on_choose = Callback::from(move |index: usize| {
        let origin = manifest
            .origins
            .get(index)
            .map(|entry| entry.origin.to_string());
        store.update(|state| state.origin = origin);
    });
    menu("Origin", options, chosen, &on_choose)
}

/// An endpoint's path, and its operation if it has one, as in `/graphql GetBook`.
pub(crate) fn path_and_operation(tool: &Tool<'_>) -> String {
    match &tool.operation {
        Some(operation) => format!("{} {operation}", tool.path_template),
        None => tool.path_template.clone(),
    }
}
