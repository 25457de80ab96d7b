//! What the panels of an open capture share: the capture, and the [`State`] of what is shown.
//!
//! The workspace owns the state and passes its parts down as properties. A panel changes it only
//! through the [`Store`].

use std::rc::Rc;

use afterwire_capture::quic::Direction;
use afterwire_core::boundary::session::Selection;
use yew::prelude::*;

use crate::dom::focus_after_render;
use crate::engine::Capture;
use crate::files::InputFile;
use crate::task::Shared;

/// A page of the workspace.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Panel {
    /// The table of records, which are events in a qlog.
    #[default]
    Requests,
    Overview,
    Api,
    StandIn,
    Secrets,
    Compare,
    /// The charts of a qlog.
    Connection,
}

/// What is shown of the capture.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct State {
    /// The panel in front.
    pub panel: Panel,
    /// The table's filter, time window and order.
    pub selection: Selection,
    /// The ordinal of the record that is open beside the panel.
    pub open_record: Option<u64>,
    pub schema: ProtobufSchema,
    /// The stream that the Connection panel starts with, once one was clicked in the overview.
    pub stream: Option<StreamKey>,
}

/// Identifies one direction of one stream in a qlog.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct StreamKey {
    pub trace_index: usize,
    pub stream_id: u64,
    pub direction: Direction,
}

/// What a person has given to read protobuf bodies by.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct ProtobufSchema {
    /// `.proto` files or descriptor sets.
    pub files: Vec<InputFile>,
    /// The type of a body that is not of gRPC, as in `shop.Book`. Empty until one is typed.
    pub message_type: String,
}

impl ProtobufSchema {
    /// Adds files, each in the place of any earlier one of its name.
    fn add_files(&mut self, new_files: Vec<InputFile>) {
        self.files
            .retain(|old| new_files.iter().all(|new| new.name != old.name));
        self.files.extend(new_files);
    }
}

impl Reducible for State {
    type Action = Box<dyn FnOnce(&mut Self)>;

    fn reduce(mut self: Rc<Self>, change: Self::Action) -> Rc<Self> {
        change(Rc::make_mut(&mut self));
        self
    }
}

/// The open capture, and the way to change what is shown of it.
#[derive(Clone, PartialEq)]
pub(crate) struct Store {
    pub capture: Shared<Capture>,
    pub dispatcher: UseReducerDispatcher<State>,
}

/// The store of the workspace that a component is in.
#[hook]
pub(crate) fn use_store() -> Store {
    use_context().expect("a panel is inside the workspace")
}

impl Store {
    /// Changes the state, which draws the workspace again if it then differs.
    pub(crate) fn update(&self, change: impl FnOnce(&mut State) + 'static) {
        self.dispatcher.dispatch(Box::new(change));
    }

    /// Closes the open record, and moves the focus to the table so that it is not lost.
    pub(crate) fn close_record(&self) {
        self.update(|state| state.open_record = None);
        focus_after_render("table");
    }

    /// A click handler that changes the state.
    pub(crate) fn update_on_click(
        &self,
        change: impl FnOnce(&mut State) + Clone + 'static,
    ) -> Callback<MouseEvent> {
        let store = self.clone();
        Callback::from(move |_| store.update(change.clone()))
    }

    /// A click handler that opens a record.
    pub(crate) fn open_on_click(&self, ordinal: u64) -> Callback<MouseEvent> {
        self.update_on_click(move |state| state.open_record = Some(ordinal))
    }

    /// A click handler that goes to the table, with only the records that `filter` admits.
    pub(crate) fn filter_on_click(&self, filter: String) -> Callback<MouseEvent> {
        self.update_on_click(move |state| {
            state.selection = Selection {
                filter,
                ..Selection::default()
            };
            state.panel = Panel::Requests;
            state.open_record = None;
        })
    }

    /// A handler that adds dropped or chosen files to the protobuf schema.
    pub(crate) fn schema_files_handler(&self) -> Callback<Vec<InputFile>> {
        let store = self.clone();
        Callback::from(move |files| store.update(|state| state.schema.add_files(files)))
    }
}
