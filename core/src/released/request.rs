//! Requests.

use afterwire_base::prelude::*;

use super::world::World;
use crate::boundary::operations::{self, Outcome, Request};

/// Carries out a request.
pub fn run(world: &dyn World, request: &Request) -> Result<Outcome> {
    operations::run(world.as_inner(), request)
}
