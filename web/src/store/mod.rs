//! What the panels of an open capture share: the capture, and the [`State`] of what is shown.
//!
//! The workspace owns the state and passes its parts down as properties. A panel changes it only
//! through the [`Store`].

mod history;
mod state;

use yew::prelude::*;

pub(crate) use self::history::use_history;
use self::history::{History, Move};
pub(crate) use self::state::{Panel, ProtobufSchema, RecordTab, State, StreamKey, Subset};
use crate::dom::focus_after_render;
use crate::engine::Capture;
use crate::files::InputFile;
use crate::task::Shared;

/// Where a record is shown.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Slot {
    /// Beside the panel in front.
    Beside,
    /// In the Compare panel: 0 for the first capture, and 1 for the second.
    Compared(usize),
}

impl Slot {
    /// The id of the record's element.
    pub(crate) fn element_id(self) -> &'static str {
        match self {
            Self::Beside => "record",
            Self::Compared(0) => "first-record",
            Self::Compared(_) => "second-record",
        }
    }
}

/// An open capture, and the way to change what is shown of it.
#[derive(Clone, PartialEq)]
pub(crate) struct Store {
    pub capture: Shared<Capture>,
    /// Where a link opens a record of that capture.
    pub slot: Slot,
    pub dispatcher: UseReducerDispatcher<History>,
}

/// The store of the workspace that a component is in.
#[hook]
pub(crate) fn use_store() -> Store {
    use_context().expect("a panel is inside the workspace")
}

impl Store {
    /// Changes the state, which draws the workspace again if it then differs.
    pub(crate) fn update(&self, change: impl FnOnce(&mut State) + 'static) {
        self.dispatcher.dispatch(Move::Update(Box::new(change)));
    }

    /// Like [`Store::update`], and Back undoes the change however small it is.
    pub(crate) fn go(&self, change: impl FnOnce(&mut State) + 'static) {
        self.dispatcher.dispatch(Move::Go(Box::new(change)));
    }

    /// A click handler that changes the state, in a step that Back undoes.
    pub(crate) fn go_on_click(
        &self,
        change: impl FnOnce(&mut State) + Clone + 'static,
    ) -> Callback<MouseEvent> {
        let store = self.clone();
        Callback::from(move |_| store.go(change.clone()))
    }

    /// Opens a record, and leaves the focus where it is.
    pub(crate) fn open_record(&self, ordinal: u64) {
        let slot = self.slot;
        self.go(move |state| match slot {
            Slot::Beside => state.open_record = Some(ordinal),
            Slot::Compared(side) => state.compared_records[side] = Some(ordinal),
        });
    }

    /// Closes what is open in the store's slot. Two records that are compared close together.
    pub(crate) fn close_record(&self) {
        let slot = self.slot;
        self.update(move |state| match slot {
            Slot::Beside => state.open_record = None,
            Slot::Compared(_) => state.compared_records = [None, None],
        });
    }

    /// A click handler that opens a record, and moves the focus to it.
    pub(crate) fn open_on_click(&self, ordinal: u64) -> Callback<MouseEvent> {
        let store = self.clone();
        Callback::from(move |_| {
            store.open_record(ordinal);
            focus_after_render(store.slot.element_id());
        })
    }

    /// A click handler that goes to the table, with exactly the records of `subset`.
    pub(crate) fn list_on_click(&self, subset: Subset) -> Callback<MouseEvent> {
        self.go_on_click(move |state| state.show_subset(subset))
    }

    /// A handler that adds dropped or chosen files to the protobuf schema.
    pub(crate) fn schema_files_handler(&self) -> Callback<Vec<InputFile>> {
        let store = self.clone();
        Callback::from(move |files| store.update(|state| state.schema.add_files(files)))
    }
}
