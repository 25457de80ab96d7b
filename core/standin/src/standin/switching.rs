//! Gives each session a state of its own.
//!
//! The stand-in serves one session at a time, and the states of the others are parked. A new state shares all its data with
//! the initial one, so it costs next to nothing until it is written to.

use core::mem;

use afterwire_api::value::Map;
use afterwire_base::prelude::*;

use super::StandIn;
use super::engine::EngineState;
use super::progress::Progress;

/// All that changes while one session is served.
struct SessionState {
    engine: EngineState,
    progress: Progress,
}

/// Which session is being served, and the states of the others.
#[derive(Default)]
pub(super) struct SessionStates {
    /// The default session has the empty name.
    current: String,
    parked: Map<String, SessionState>,
}

impl StandIn {
    /// Goes over to the session of that name. One that is not known begins with the initial state.
    pub(super) fn enter_session(&mut self, name: &str) {
        if self.sessions.current == name {
            return;
        }
        let parked = self.sessions.parked.swap_remove(name);
        let mut state = parked.unwrap_or_else(|| self.initial_state());
        self.swap_state(&mut state);
        let previous = mem::replace(&mut self.sessions.current, name.to_owned());
        self.sessions.parked.insert(previous, state);
    }

    /// Takes the current session back to the initial state.
    pub fn reset(&mut self) {
        self.swap_state(&mut self.initial_state());
    }

    /// Frees the state of a session.
    pub(super) fn end_session(&mut self, name: &str) {
        if self.sessions.current == name {
            self.reset();
        }
        self.sessions.parked.swap_remove(name);
    }

    fn initial_state(&self) -> SessionState {
        SessionState {
            engine: self.engine.initial_state(),
            progress: Progress::default(),
        }
    }

    fn swap_state(&mut self, other: &mut SessionState) {
        self.engine.swap_state(&mut other.engine);
        mem::swap(&mut self.progress, &mut other.progress);
    }
}
