//! A call of the first capture beside its counterpart in the second. Both show the same part.

use yew::prelude::*;

use crate::display::short_text;
use crate::engine::Capture;
use crate::files::InputFile;
use crate::record::Record;
use crate::store::{ProtobufSchema, RecordTab, Slot, Store, use_store};
use crate::task::{Shared, use_task};
use crate::widgets::progress_or_error;

#[derive(PartialEq, Properties)]
pub(super) struct PairProps {
    pub second_file: InputFile,
    /// The ordinal in each capture. A call that is missing or new has only one.
    pub records: [Option<u64>; 2],
    pub tab: RecordTab,
    pub schema: ProtobufSchema,
}

/// The two records, or nothing while none is open.
#[component]
pub(super) fn Pair(props: &PairProps) -> Html {
    let store = use_store();
    let is_open = props.records != [None, None];

    // The second capture is opened for the first pair, and then stays open.
    let was_open = use_mut_ref(|| false);
    *was_open.borrow_mut() |= is_open;
    let file_to_open = was_open.borrow().then(|| props.second_file.clone());
    let opening = use_task(file_to_open, Capture::open);
    if !is_open {
        return Html::default();
    }

    let second_capture = opening.value.filter(|open| open.file == props.second_file);
    let second_side = match second_capture {
        Some(capture) => record_of(&store, capture, 1, props),
        None => progress_or_error(&opening.status, "Reading"),
    };
    html! {
        <div class="layer pair">
            <div>
                <h2>{"First: "}{short_text(&store.capture.file.name)}</h2>
                {record_of(&store, store.capture.clone(), 0, props)}
            </div>
            <div>
                <h2>{"Second: "}{short_text(&props.second_file.name)}</h2>
                {second_side}
            </div>
        </div>
    }
}

/// The record of one `side`, with a store of its own so that its links stay in its capture.
fn record_of(store: &Store, capture: Shared<Capture>, side: usize, props: &PairProps) -> Html {
    let Some(ordinal) = props.records[side] else {
        return html! { <p class="empty">{"This capture has no such call."}</p> };
    };
    let context = Store {
        capture,
        slot: Slot::Compared(side),
        dispatcher: store.dispatcher.clone(),
    };
    html! {
        <ContextProvider<Store> {context}>
            <Record {ordinal} tab={props.tab} schema={props.schema.clone()} />
        </ContextProvider<Store>>
    }
}
