//! Starts a Chromium of our own with a private profile, and gives a connection to it.
//!
//! Invariant: the browser is killed and its profile removed however the visit ends. It never opens a debugging port.

use std::path::Path;
use std::process::Command;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fs, thread};

use afterwire_base::error::{Code, Error, Result};
use tempfile::TempDir;

use super::devtools::commands::{GetVersion, Version};
use super::devtools::{Closed, Connection, Incoming};
use super::origins::Origins;
use super::process::{self, Process};
use super::{Actor, TICK, program};
use crate::files;
use crate::watch::Watch;

/// How long the browser may take to answer its first command.
const START_TIMEOUT: Duration = Duration::from_secs(60);

/// How many lines from the end of its standard error are quoted when it does not start.
const QUOTED_LINES: usize = 2;

/// How often removing the profile is tried again, a [`TICK`] apart.
const REMOVAL_RETRIES: usize = 50;

/// The flags of every launch.
const FLAGS: &[&str] = &[
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-extensions",
    "--disable-sync",
    // With the first three it would try an http URL over https first, which is another origin.
    "--disable-features=HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,HttpsFirstModeIncognito,Translate",
    "--password-store=basic",
    "--use-mock-keychain",
    "--window-size=1280,900",
];

/// A browser that is running and answers commands.
pub struct Browser {
    // Fields are dropped in order, and the browser must be dead before its profile is removed.
    process: Process,
    profile: TempDir,
    /// Its DevTools connection.
    pub connection: Connection,
    /// Its name and version, such as `Chrome/140.0.7339.80`.
    pub name: String,
}

impl Browser {
    /// Starts `program`, or else an installed browser. It does not inherit the `secret_variables`.
    pub fn start<'a>(
        program: Option<&Path>,
        actor: Actor,
        origins: &Origins,
        secret_variables: impl Iterator<Item = &'a String>,
        watch: &Watch,
    ) -> Result<Self> {
        if !cfg!(unix) {
            return Err(unsupported_system());
        }
        let Some(program) = program.map(Path::to_owned).or_else(program::find) else {
            return Err(unavailable("no Chromium, Chrome or Edge was found"));
        };
        let profile =
            files::folder::private_temporary().map_err(|error| files::scratch_error(&error))?;

        let mut command = launch_command(&program, profile.path(), actor, origins);
        for variable in secret_variables {
            command.env_remove(variable);
        }
        let mut spawned =
            process::spawn(command).map_err(|error| did_not_start(&program, &error.to_string()))?;

        let deadline = Instant::now() + START_TIMEOUT;
        if let Some(version) = ask_version(&mut spawned.connection, deadline, watch)? {
            return Ok(Self {
                process: spawned.process,
                profile,
                connection: spawned.connection,
                name: version.product,
            });
        }

        let complaint = last_lines(&spawned.stderr, deadline, watch)?;
        let error = did_not_start(&program, &format!("it said {complaint:?}"));
        Err(match actor {
            Actor::Scenario => error,
            Actor::Person => {
                error.remedy("A visible browser needs a display. Without one, record a scenario.")
            }
        })
    }

    /// Kills the browser and removes its profile. Dropping it does the same, but reports no failure.
    pub fn end(self) -> Result<()> {
        drop(self.process);

        // Its helper processes take a moment to die, and may write to the profile until then.
        let mut removal = fs::remove_dir_all(&self.profile);
        for _ in 0..REMOVAL_RETRIES {
            if removal.is_ok() {
                break;
            }
            thread::sleep(TICK);
            removal = fs::remove_dir_all(&self.profile);
        }
        removal.map_err(|error| {
            let profile = self.profile.path().display();
            let message = format!("the profile {profile} could not be removed: {error}");
            Error::new(Code::CleanupIncomplete, message, "Remove it by hand.")
        })
    }
}

/// The command that runs `program` with all its files in `profile`.
fn launch_command(program: &Path, profile: &Path, actor: Actor, origins: &Origins) -> Command {
    let mut command = Command::new(program);
    command.args(FLAGS);
    command.args(origins.flags());
    command.arg(format!("--user-data-dir={}", profile.display()));
    if actor == Actor::Scenario {
        command.arg("--headless");
    }
    // Chromium has no sandbox for root, and will not start without being told so.
    #[cfg(unix)]
    if rustix::process::geteuid().is_root() {
        command.arg("--no-sandbox");
    }
    // Temporary files and crash dumps are then removed with the profile.
    command.env("TMPDIR", profile);
    command.env("BREAKPAD_DUMP_LOCATION", profile);
    command
}

/// Sends the first command, whose reply shows that the browser has started.
///
/// Gives `None` if the browser ends first or `deadline` passes, and fails only if the work is cancelled.
fn ask_version(
    connection: &mut Connection,
    deadline: Instant,
    watch: &Watch,
) -> Result<Option<Version>> {
    connection.send(None, &GetVersion {});
    while Instant::now() < deadline {
        watch.check_not_stopped()?;
        match connection.receive(TICK) {
            Ok(Some(Incoming::Reply(reply))) => {
                return Ok(Some(reply.into_output().unwrap_or_default()));
            }
            Ok(Some(Incoming::Event { .. } | Incoming::Unreadable) | None) => {}
            Err(Closed) => break,
        }
    }
    Ok(None)
}

/// The last [`QUOTED_LINES`] of `stderr` as one line, once it has ended or `deadline` has passed.
fn last_lines(stderr: &Receiver<String>, deadline: Instant, watch: &Watch) -> Result<String> {
    // The deadline may have passed already.
    let mut lines: Vec<String> = stderr.try_iter().collect();
    while Instant::now() < deadline {
        watch.check_not_stopped()?;
        match stderr.recv_timeout(TICK) {
            Ok(line) => lines.push(line),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    let first_quoted = lines.len().saturating_sub(QUOTED_LINES);
    Ok(lines[first_quoted..].join(" "))
}

fn did_not_start(program: &Path, reason: &str) -> Error {
    unavailable(&format!("{} did not start: {reason}", program.display()))
}

/// An error whose remedy is to install a browser.
fn unavailable(message: &str) -> Error {
    let remedy = format!(
        "Install Chromium (on Debian: apt install chromium) or Google Chrome, or set {} to the path of one.",
        program::VARIABLE
    );
    Error::new(Code::ProviderUnavailable, message, remedy)
}

fn unsupported_system() -> Error {
    Error::new(
        Code::ProviderUnavailable,
        "recording needs a Unix system, such as Linux or macOS",
        "Record there or in WSL, or export a HAR from the browser's developer tools.",
    )
}
