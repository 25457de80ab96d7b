//! What stays open between calls: a viewer's session, and a stand-in.

use afterwire_base::prelude::*;
use afterwire_standin::standin;

use super::request::Outcome;
use super::session::Query;
use super::standin::{Answer, Message, Opening};
use super::world::World;
use crate::boundary::session;

/// A capture that stays open, with a line of each record.
pub struct Session<'w>(session::Session<'w>);

impl<'w> Session<'w> {
    /// Reads the capture or the Evidence file at `path`.
    pub fn open(world: &'w dyn World, path: &'w str) -> Result<Self> {
        session::Session::open(world.as_inner(), path).map(Self)
    }

    /// Writes the answer to a query to the world's output.
    pub fn ask(&mut self, query: &Query) -> Result<Outcome> {
        self.0.ask(&query.clone().into()).map(Outcome::from)
    }
}

/// An application, as far as one capture shows it. It gives no estimates.
pub struct StandIn(standin::StandIn);

impl StandIn {
    /// Learns the application. `world` must be the same from here on.
    pub fn open(world: &dyn World, opening: &Opening) -> Result<Self> {
        standin::StandIn::open(world.as_inner(), &opening.clone().into()).map(Self)
    }

    /// Does what a message asks. What is wrong with a request is an answer too; an error is the
    /// host's to mend.
    pub fn handle(&mut self, world: &dyn World, message: Message) -> Result<Answer> {
        self.0
            .handle(world.as_inner(), message.into())
            .map(Answer::from)
    }
}

/// An application, as far as its captures show it, with estimates where they leave something open.
pub struct EstimatingStandIn(standin::StandIn);

impl EstimatingStandIn {
    /// Learns the application. `world` must be the same from here on.
    pub fn open(world: &dyn World, opening: &standin::Opening) -> Result<Self> {
        standin::StandIn::open(world.as_inner(), opening).map(Self)
    }

    /// Does what a message asks. What is wrong with a request is an answer too; an error is the
    /// host's to mend.
    pub fn handle(
        &mut self,
        world: &dyn World,
        message: standin::Message,
    ) -> Result<standin::Answer> {
        self.0.handle(world.as_inner(), message)
    }
}
