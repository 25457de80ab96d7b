//! What the panels of an open capture share.

use std::rc::Rc;

use afterwire_capture::quic::Direction;
use afterwire_core::boundary::session::Selection;
use yew::prelude::*;

use crate::engine::Capture;
use crate::files::Input;
use crate::task::Shared;
use crate::widgets::focus_soon;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Panel {
    #[default]
    Requests,
    Overview,
    Api,
    StandIn,
    Secrets,
    Compare,
    Connection,
}

#[derive(Clone, Default, PartialEq)]
pub struct State {
    pub panel: Panel,
    pub selection: Selection,
    /// The ordinal of the record that is open.
    pub record: Option<u64>,
    pub schema: Schema,
    /// The stream of a qlog that was asked for: its trace, its id and its direction.
    pub stream: Option<(usize, u64, Direction)>,
}

/// The files that protobuf is read by, and the type of a body that is not of gRPC.
#[derive(Clone, Default, PartialEq)]
pub struct Schema {
    pub files: Vec<Input>,
    pub message_type: String,
}

impl Schema {
    /// Each takes the place of any file of its name.
    pub fn add(&mut self, files: Vec<Input>) {
        self.files
            .retain(|own| files.iter().all(|file| file.name != own.name));
        self.files.extend(files);
    }
}

impl Reducible for State {
    type Action = Box<dyn FnOnce(&mut Self)>;

    fn reduce(mut self: Rc<Self>, change: Self::Action) -> Rc<Self> {
        change(Rc::make_mut(&mut self));
        self
    }
}

/// The capture, and the way to change what is shown of it.
#[derive(Clone, PartialEq)]
pub struct Shell {
    pub capture: Shared<Capture>,
    pub dispatcher: UseReducerDispatcher<State>,
}

#[hook]
pub fn use_shell() -> Shell {
    use_context().expect("a panel is inside the workspace")
}

impl Shell {
    pub fn change(&self, change: impl FnOnce(&mut State) + 'static) {
        self.dispatcher.dispatch(Box::new(change));
    }

    /// Makes that change on each click.
    pub fn on(&self, change: impl FnOnce(&mut State) + Clone + 'static) -> Callback<MouseEvent> {
        let shell = self.clone();
        Callback::from(move |_| shell.change(change.clone()))
    }

    pub fn opening(&self, ordinal: u64) -> Callback<MouseEvent> {
        self.on(move |state| state.record = Some(ordinal))
    }

    pub fn adding_to_schema(&self) -> Callback<Vec<Input>> {
        let shell = self.clone();
        Callback::from(move |files| shell.change(|state| state.schema.add(files)))
    }

    /// The focus would be lost with it.
    pub fn close_record(&self) {
        self.change(|state| state.record = None);
        focus_soon("table");
    }

    /// Goes to the table, with only what `filter` admits.
    pub fn filtering(&self, filter: String) -> Callback<MouseEvent> {
        self.on(move |state| {
            state.selection = Selection {
                filter,
                ..Selection::default()
            };
            (state.panel, state.record) = (Panel::Requests, None);
        })
    }
}
