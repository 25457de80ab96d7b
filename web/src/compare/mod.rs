//! The Compare panel: takes a second capture, lists how it differs from the open one, and shows a
//! call of each side by side.

mod pair;
mod report;

use afterwire_analysis::triage::Diff;
use afterwire_base::error::Result;
use afterwire_core::boundary::operations;
use afterwire_core::boundary::session::Job;
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use self::pair::Pair;
use self::report::Report;
use crate::display::short_text;
use crate::engine::{self, Progress, Warned};
use crate::files::InputFile;
use crate::store::{ProtobufSchema, RecordTab, use_store};
use crate::task::{pause_for_typing, use_task};
use crate::widgets::{DropZone, file_button, icon, progress_or_error, text_field};

#[derive(PartialEq, Properties)]
pub(crate) struct CompareProps {
    pub second_file: Option<InputFile>,
    /// The ordinals of the records that are open side by side.
    pub records: [Option<u64>; 2],
    pub tab: RecordTab,
    pub schema: ProtobufSchema,
}

/// What is compared with the open capture, and how.
#[derive(Clone, PartialEq)]
struct Comparison {
    second_file: InputFile,
    filter: String,
    /// With spaces or commas between them.
    ignored_names: String,
}

/// Asks for a second capture, and then shows the differences.
#[component]
pub(crate) fn Compare(props: &CompareProps) -> Html {
    let store = use_store();
    let filter = use_state(String::new);
    let ignored_names = use_state(String::new);

    let first_file = store.capture.file.clone();
    let comparison = props.second_file.clone().map(|second_file| Comparison {
        second_file,
        filter: (*filter).clone(),
        ignored_names: (*ignored_names).clone(),
    });
    let comparing = use_task(comparison, |comparison, progress| {
        comparison.run(first_file, progress)
    });

    let on_files = {
        let store = store.clone();
        let second_file = props.second_file.clone();
        Callback::from(move |files| {
            let store = store.clone();
            let pairing = InputFile::with_key_logs(files, second_file.clone());
            spawn_local(async move {
                let mut files = pairing.await.into_iter();
                // One key log often has the secrets of both captures.
                let second_file = files.next().map(|mut file| {
                    file.key_logs
                        .extend_from_slice(&store.capture.file.key_logs);
                    file
                });
                store.update(|state| {
                    state.compared_file = second_file;
                    state.compared_records = [None, None];
                });
            });
        })
    };
    let Some(second_file) = &props.second_file else {
        return html! {
            <DropZone class="sheet" on_files={on_files.clone()}>{drop_prompt(&on_files)}</DropZone>
        };
    };

    let filter_field = edit_field("Only the calls that match a filter", filter);
    let ignored_field = edit_field("Headers, parameters and members to ignore", ignored_names);
    let has_pair = props.records != [None, None];
    html! {
        // The list lies under the pair, and so keeps its place.
        <div class="layers">
            <div class={classes!("layer", has_pair.then_some("away"))}>
                <DropZone class="sheet" on_files={on_files.clone()}>
                    {compared_files(&store.capture.file, second_file, &on_files)}
                    <div class="fields">{filter_field}{ignored_field}</div>
                    {progress_or_error(&comparing.status, "Comparing")}
                    if let Some(diff) = comparing.current_value() { <Report diff={diff.clone()} /> }
                </DropZone>
            </div>
            <Pair
                second_file={second_file.clone()}
                records={props.records}
                tab={props.tab}
                schema={props.schema.clone()}
            />
        </div>
    }
}

impl Comparison {
    async fn run(self, first: InputFile, progress: Progress) -> Result<Warned<Diff>> {
        pause_for_typing().await;
        // The core finds a file by its name, and the two may have the same.
        let mut second = self.second_file;
        second.name = format!("./{}", second.name);
        let names = self
            .ignored_names
            .split([' ', ','])
            .filter(|name| !name.is_empty());
        let job = Job::Diff(operations::Diff {
            capture_paths: [first.name.clone(), second.name.clone()].into(),
            filter: self.filter,
            ignore: names.map(str::to_owned).collect(),
            all: false,
            exit_code: false,
        });
        let answer = engine::run(job, &[first, second], progress).await?;
        answer.parse_warned()
    }
}

fn edit_field(label: &'static str, text: UseStateHandle<String>) -> Html {
    let value = (*text).clone();
    text_field(
        label,
        1,
        &value,
        &Callback::from(move |typed| text.set(typed)),
    )
}

fn drop_prompt(on_files: &Callback<Vec<InputFile>>) -> Html {
    html! {
        <div class="zone large">
            {icon(icon::FILE)}
            <h2>{"Drop a second capture here"}</h2>
            <p class="dim">
                {"Calls are paired by what they ask for. Clocks and random ids are set aside."}
            </p>
            {file_button("Choose a second capture", "primary", on_files)}
        </div>
    }
}

/// The names of both captures, and a button to replace the second.
fn compared_files(
    first: &InputFile,
    second: &InputFile,
    on_files: &Callback<Vec<InputFile>>,
) -> Html {
    html! {
        <div class="zone row">
            <span class="grow names">
                {short_text(&first.name)}{" → "}<strong>{short_text(&second.name)}</strong>
            </span>
            {file_button("Choose a second capture", "", on_files)}
        </div>
    }
}
