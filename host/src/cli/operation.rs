//! The commands that the core's table of operations offers. Words go in, and a request comes out.
//!
//! Their names, help and arguments are in the core, but for what [`Several`] adds.

use std::path::PathBuf;

use afterwire_core::boundary::operations::{self, Request};
use clap::error::ErrorKind;
use clap::{ArgMatches, FromArgMatches, Subcommand};

use super::several::Several;

/// A command that is one request to the core.
pub struct Operation {
    pub request: Request,
    /// The values of its arguments as they were typed. The request has a path only as text, which
    /// loses the bytes of a name that is not UTF-8.
    pub typed: Vec<PathBuf>,
    /// Set for a command that may be given several captures.
    pub several: Option<Several>,
}

/// Each operation that is a command, with its name.
fn commands() -> impl Iterator<Item = (&'static str, operations::surfaces::Command)> {
    let offers = operations::offers().into_iter();
    offers.filter_map(|offer| Some((offer.name, offer.command?)))
}

impl Subcommand for Operation {
    fn augment_subcommands(parent: clap::Command) -> clap::Command {
        parent.subcommands(
            commands().map(|(name, command)| {
                Several::augment((command.define)(clap::Command::new(name)))
            }),
        )
    }

    fn augment_subcommands_for_update(parent: clap::Command) -> clap::Command {
        Self::augment_subcommands(parent)
    }

    fn has_subcommand(wanted: &str) -> bool {
        commands().any(|(name, _)| name == wanted)
    }
}

impl FromArgMatches for Operation {
    fn from_arg_matches(parent: &ArgMatches) -> Result<Self, clap::Error> {
        let Some((wanted, matches)) = parent.subcommand() else {
            return Err(clap::Error::new(ErrorKind::MissingSubcommand));
        };
        let Some((_, command)) = commands().find(|&(name, _)| name == wanted) else {
            return Err(clap::Error::new(ErrorKind::InvalidSubcommand));
        };
        let values = matches.ids().filter_map(|id| matches.get_raw(id.as_str()));
        Ok(Self {
            request: (command.parse)(matches)?,
            typed: values.flatten().map(PathBuf::from).collect(),
            several: Several::from_matches(wanted, matches)?,
        })
    }

    fn update_from_arg_matches(&mut self, parent: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(parent)?;
        Ok(())
    }
}
