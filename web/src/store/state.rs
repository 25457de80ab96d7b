//! What is shown of an open capture. Each step of back and forward is one [`State`].

use std::sync::Arc;

use afterwire_analysis::filter::RecordSet;
use afterwire_capture::exchange::Side;
use afterwire_capture::quic::Direction;
use afterwire_core::boundary::session::Selection;

use crate::files::InputFile;

/// What is shown of the capture.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct State {
    /// The panel in front.
    pub panel: Panel,
    /// The table's records, filter, time window and order.
    pub selection: Selection,
    /// What the selection's records are, if it has any, as in `GET /books/{id}`.
    pub records_name: String,
    /// The ordinal of the record that is open beside the panel.
    pub open_record: Option<u64>,
    /// The part that is shown of each open record.
    pub record_tab: RecordTab,
    pub schema: ProtobufSchema,
    /// The origin of the API and Stand-in panels. Until a person chooses one, the core does.
    pub origin: Option<String>,
    /// The second capture of the Compare panel.
    pub compared_file: Option<InputFile>,
    /// The ordinals of the records that are open side by side there: of the first capture, and of the second.
    pub compared_records: [Option<u64>; 2],
    /// The stream that the Connection panel starts with, once one was clicked in the overview.
    pub stream: Option<StreamKey>,
}

impl State {
    /// Whether the table lists fewer than all records, or may.
    pub(crate) fn is_narrowed(&self) -> bool {
        let selection = &self.selection;
        selection.records.is_some() || selection.window_ms.is_some() || !selection.filter.is_empty()
    }

    /// Brings a panel to the front, and closes the record beside the last.
    pub(crate) fn show_panel(&mut self, panel: Panel) {
        self.panel = panel;
        self.open_record = None;
    }

    /// Goes to the table, with exactly the records of `subset`.
    pub(crate) fn show_subset(&mut self, subset: Subset) {
        self.selection = Selection {
            records: Some(subset.records),
            ..Selection::default()
        };
        self.records_name = subset.name;
        self.show_panel(Panel::Requests);
    }

    /// Whether going on from `earlier` is a step that Back should undo. Typing more of a filter, or
    /// moving down the table with a key, is not.
    pub(super) fn is_step_from(&self, earlier: &Self) -> bool {
        self.panel != earlier.panel
            || self.origin != earlier.origin
            || self.compared_file != earlier.compared_file
            || self.compared_records != earlier.compared_records
            || self.selection.records != earlier.selection.records
            || self.selection.filter.is_empty() != earlier.selection.filter.is_empty()
            || self.selection.window_ms.is_some() != earlier.selection.window_ms.is_some()
            || self.open_record.is_some() != earlier.open_record.is_some()
    }
}

/// Some records, and what they have in common.
#[derive(Clone, PartialEq)]
pub(crate) struct Subset {
    /// May be captured text.
    pub name: String,
    pub records: Arc<RecordSet>,
}

impl Subset {
    pub(crate) fn new(name: &str, ordinals: &[u64]) -> Self {
        Self {
            name: name.to_owned(),
            records: Arc::new(ordinals.to_vec().into()),
        }
    }
}

/// A page of the workspace.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Panel {
    Diagnosis,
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

/// A part of a record.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum RecordTab {
    #[default]
    Headers,
    /// The producer's own fields, for a record that is no exchange, such as an event of a qlog.
    Fields,
    Body(Side),
    /// Those of a WebSocket or of a TCP or UDP flow, or server-sent events.
    Messages,
    Cookies,
    Initiator,
    Timing,
    Trace,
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
    /// The type of a body whose path names none, as in `shop.Book`. Empty until one is typed.
    pub message_type: String,
}

impl ProtobufSchema {
    /// Adds files, each in the place of any earlier one of its name.
    pub(super) fn add_files(&mut self, new_files: Vec<InputFile>) {
        self.files
            .retain(|old| new_files.iter().all(|new| new.name != old.name));
        self.files.extend(new_files);
    }
}
