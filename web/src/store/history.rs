//! Back and forward: the states that a person has been through, in step with the browser's history.
//!
//! The browser is given only the number of a step. It writes its history to disk, and nothing of a
//! capture may go there.

use std::rc::Rc;

use gloo_events::EventListener;
use yew::prelude::*;

use super::state::{Panel, State};
use crate::dom::window;

/// A change to what is shown.
pub(super) type Change = Box<dyn FnOnce(&mut State)>;

/// The steps so far, of which one is shown.
#[derive(Clone, PartialEq)]
pub(crate) struct History {
    steps: Vec<State>,
    current: usize,
}

/// What can happen to the history.
pub(crate) enum Move {
    /// Changes the state, in a new step if [`State::is_step_from`] says so.
    Update(Change),
    /// Changes the state, in a new step.
    Go(Change),
    /// The browser went back or forward to this step.
    Visit(usize),
}

impl History {
    /// What is shown now.
    pub(crate) fn state(&self) -> &State {
        &self.steps[self.current]
    }

    fn apply(&mut self, change: Change, is_step: fn(&State, &State) -> bool) {
        let mut state = self.state().clone();
        change(&mut state);
        if is_step(&state, self.state()) {
            self.current += 1;
            self.steps.truncate(self.current);
            self.steps.push(state);
        } else {
            self.steps[self.current] = state;
        }
    }

    fn visit(&mut self, index: usize) {
        // A schema was given for the capture, and not for one step.
        let schema = self.state().schema.clone();
        if let Some(state) = self.steps.get_mut(index) {
            state.schema = schema;
            self.current = index;
        }
    }
}

impl Reducible for History {
    type Action = Move;

    fn reduce(mut self: Rc<Self>, action: Move) -> Rc<Self> {
        let history = Rc::make_mut(&mut self);
        match action {
            Move::Update(change) => history.apply(change, State::is_step_from),
            Move::Go(change) => history.apply(change, State::ne),
            Move::Visit(index) => history.visit(index),
        }
        self
    }
}

/// A history that begins at `first_panel`, and that the browser's buttons move through.
#[hook]
pub(crate) fn use_history(first_panel: Panel) -> UseReducerHandle<History> {
    let history = use_reducer_eq(|| History {
        steps: vec![State {
            panel: first_panel,
            ..State::default()
        }],
        current: 0,
    });
    let entries = *use_state(BrowserEntries::new);
    use_effect_with(history.current, move |&step| entries.record(step));

    let dispatcher = history.dispatcher();
    use_effect_with((), move |()| {
        let listener = EventListener::new(&window(), "popstate", move |_| {
            // An entry of a capture that was open before becomes this one's first, so that the next
            // step is added after it.
            if entries.current_step().is_none() {
                entries.record(0);
            }
            dispatcher.dispatch(Move::Visit(entries.current_step().unwrap_or(0)));
        });
        || drop(listener)
    });
    history
}

/// This capture's entries in the browser's history. Each is a text such as `0.4711 3`, for step 3.
#[derive(Clone, Copy)]
struct BrowserEntries {
    /// Tells them from those of a capture that was open before.
    id: f64,
}

impl BrowserEntries {
    fn new() -> Self {
        Self {
            id: js_sys::Math::random(),
        }
    }

    fn prefix(self) -> String {
        format!("{} ", self.id)
    }

    /// The step that the browser is at, unless its entry is not one of these.
    fn current_step(self) -> Option<usize> {
        let entry = window().history().ok()?.state().ok()?.as_string()?;
        entry.strip_prefix(&self.prefix())?.parse().ok()
    }

    /// Makes the browser's current entry that of `step`. If the browser refuses, only Back is lost.
    fn record(self, step: usize) {
        let Ok(history) = window().history() else {
            return;
        };
        let entry = format!("{}{step}", self.prefix()).into();
        let _ = match self.current_step() {
            None => history.replace_state(&entry, ""),
            Some(current) if current != step => history.push_state(&entry, ""),
            Some(_) => Ok(()),
        };
    }
}
