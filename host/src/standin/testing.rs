//! The options for a suite of tests: its overrides, its sessions, and the report at its end.

use std::path::{Path, PathBuf};
use std::process;
use std::sync::Arc;

use afterwire_base::error::Result;
use afterwire_base::wording;
use afterwire_standin::service::{Limits, MAX_OVERRIDES_BYTES};

use super::server::Server;
use crate::files::{self, OutputTarget};
use crate::terminal;

/// What a suite of tests asks of a stand-in.
#[derive(clap::Args)]
pub struct Testing {
    /// A JSON list of overrides that every session begins with
    #[arg(long, value_name = "FILE")]
    overrides: Option<PathBuf>,
    /// When a signal ends the server, write each refused and estimated operation here, with what to record
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// How many named sessions there may be at once
    #[arg(long, value_name = "COUNT", default_value_t = Limits::DEFAULT.sessions)]
    max_sessions: usize,
    /// After how long without a request a named session expires
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::DEFAULT.idle_seconds, value_parser = clap::value_parser!(u64).range(1..))]
    session_idle_seconds: u64,
}

impl Testing {
    /// Fails now if the report could not be written at the end, or would replace one of `inputs`.
    pub fn check_report(&self, inputs: &[&Path]) -> Result<()> {
        let inputs = inputs.iter().copied().chain(self.overrides.as_deref());
        let inputs = Vec::from_iter(inputs.map(files::absolute));
        match self.report_target() {
            Some(target) => target.check_can_create(inputs.iter()),
            None => Ok(()),
        }
    }

    pub(super) fn read_overrides(&self) -> Result<Option<String>> {
        let limit = MAX_OVERRIDES_BYTES as u64;
        let remedy = "Give a file with a JSON list of overrides.";
        let read = |path| files::read_text(path, "overrides", limit, remedy);
        self.overrides.as_deref().map(read).transpose()
    }

    pub(super) fn limits(&self) -> Limits {
        Limits {
            sessions: self.max_sessions,
            idle_seconds: self.session_idle_seconds,
        }
    }

    /// Has a signal write the report, if one is wanted, and end the process.
    ///
    /// The first process of a container ignores signals that it has no handler for, so there always is one.
    pub(super) fn exit_on_signal(&self, server: &Arc<Server>) {
        let target = self.report_target();
        let server = Arc::clone(server);
        let _ = ctrlc::set_handler(move || {
            if let Some(target) = &target
                && let Err(error) = write_report(&server, target)
            {
                terminal::print_warning(&format!("There is no report: {}.", error.message));
                process::exit(1);
            }
            process::exit(0);
        });
    }

    fn report_target(&self) -> Option<OutputTarget> {
        Some(OutputTarget::Named {
            path: self.report.clone()?,
            argument: "report",
            may_replace: true,
        })
    }
}

fn write_report(server: &Server, target: &OutputTarget) -> Result<()> {
    let report = server.wait_for_report()?;
    let mut file = target.start([].iter())?;
    // It has text from clients, and is often read in a terminal.
    file.write(&wording::json(&report))?;
    file.write(b"\n")?;
    file.commit()?;
    Ok(())
}
