//! Checks mitmdump's version, and runs the addon `decode.py` in it.
//!
//! The flow file goes in as standard input, and the reply comes out in an unnamed file. Neither is
//! ever in mitmdump's private folder, which holds only the addon and an empty configuration.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

use afterwire_base::error::{Code, Error, Result};
use afterwire_base::world::MITMDUMP_VERSION;
use rustix::process::Signal;

use super::process::{self, ADDRESS_SPACE_BYTES, CPU_SECONDS, Exited, FILE_BYTES};
use super::{Decoded, Mitmdump, USE_BUILT_IN};
use crate::files;
use crate::watch::Watch;

const ADDON: &str = include_str!("decode.py");

/// The addon's exit status when Python ran out of memory.
const OUT_OF_MEMORY: i32 = 3;

impl Mitmdump {
    /// Decodes `flow_file` in a private folder, which is removed whether or not that succeeds.
    pub fn decode(&self, flow_file: &File, watch: &Watch) -> Decoded {
        let folder = match files::folder::private_temporary() {
            Ok(folder) => folder,
            Err(error) => return Decoded::not_started(files::scratch_error(&error)),
        };
        let path = folder.path().to_owned();
        let reply = self
            .check_version(&path, watch)
            .and_then(|()| self.run_addon(&path, flow_file, watch));
        let cleanup = folder.close().map_err(|error| cannot_remove(&path, &error));
        Decoded { reply, cleanup }
    }

    /// A command that runs mitmdump in `folder`, with no arguments and no input yet.
    fn command_in(&self, folder: &Path) -> Command {
        let mut command = Command::new(&self.executable);
        command.current_dir(folder).stdin(Stdio::null());
        command
    }

    /// Fails unless `mitmdump --version` prints the one supported version.
    fn check_version(&self, folder: &Path, watch: &Watch) -> Result<()> {
        let exited = process::run(self.command_in(folder).arg("--version"), watch)?;
        let version = printed_version(&exited.stdout);
        if version == Some(MITMDUMP_VERSION) {
            return Ok(());
        }
        if version.is_none() && !exited.status.success() {
            let reply_bytes = 0;
            return Err(run_failed(exited, reply_bytes));
        }
        let message = format!(
            "unsupported mitmdump profile: the version is {}, not {MITMDUMP_VERSION}",
            version.unwrap_or("unknown")
        );
        let remedy = format!("Install mitmproxy {MITMDUMP_VERSION}. {USE_BUILT_IN}");
        Err(Error::new(Code::UnsupportedTarget, message, remedy)
            .fact("version", version)
            .fact("supported_version", MITMDUMP_VERSION))
    }

    /// Runs the addon on `flow_file`, and gives the scratch file that it wrote.
    fn run_addon(&self, folder: &Path, flow_file: &File, watch: &Watch) -> Result<File> {
        let scratch_error = |error| files::scratch_error(&error);
        let reply = files::scratch_file()?;
        let addon_path = folder.join("decode.py");
        fs::write(&addon_path, ADDON).map_err(scratch_error)?;

        // This keeps the user's own configuration, and any addons that it names, out of the run.
        let mut confdir_option = OsString::from("confdir=");
        confdir_option.push(folder);
        // The reply has no name, but `/proc` has a path for each file that this process has open.
        let reply_path = format!("/proc/{}/fd/{}", std::process::id(), reply.as_raw_fd());

        let mut command = self.command_in(folder);
        command.args(["--no-server", "--quiet"]);
        command.arg("--set").arg(confdir_option);
        command.arg("--scripts").arg(addon_path);
        command.env("AFTERWIRE_REPLY", reply_path);
        command.stdin(flow_file.try_clone().map_err(scratch_error)?);
        let exited = process::run(&mut command, watch)?;

        let reply_bytes = reply.metadata().map_err(scratch_error)?.len();
        if !exited.status.success() {
            return Err(run_failed(exited, reply_bytes));
        }
        Ok(reply)
    }
}

/// Finds `12.2.3` in output with a line such as `Mitmproxy: 12.2.3 binary`.
fn printed_version(stdout: &str) -> Option<&str> {
    let mut lines = stdout.lines();
    let after_label = lines.find_map(|line| line.strip_prefix("Mitmproxy: "))?;
    after_label.split(' ').next()
}

/// The error for a run that did not succeed, after it wrote `reply_bytes` of its reply.
fn run_failed(exited: Exited, reply_bytes: u64) -> Error {
    let status = exited.status;
    let error = match limit_reached(status, reply_bytes) {
        Some(limit) => {
            let message = format!("mitmdump reached its limit of {limit}");
            let remedy = format!("The limit is fixed, so export fewer flows. {USE_BUILT_IN}");
            Error::new(Code::ResourceConstraint, message, remedy)
        }
        None => {
            let message = format!("mitmdump failed with {status}");
            let remedy = format!("Check that it runs by itself. {USE_BUILT_IN}");
            Error::new(Code::ExecutionFailure, message, remedy)
        }
    };
    error
        .fact("exit_status", status.code())
        .fact("signal", status.signal())
        .fact("stdout", exited.stdout)
        .fact("stderr", exited.stderr)
}

/// The limit that ended a run, in words. `None` if it failed for another reason.
fn limit_reached(status: ExitStatus, reply_bytes: u64) -> Option<String> {
    if reply_bytes >= FILE_BYTES {
        Some(format!("{FILE_BYTES} bytes of output"))
    } else if status.code() == Some(OUT_OF_MEMORY) {
        Some(format!("{ADDRESS_SPACE_BYTES} bytes of address space"))
    } else if status.signal() == Some(Signal::XCPU.as_raw()) {
        Some(format!("{CPU_SECONDS} s of CPU time"))
    } else {
        None
    }
}

fn cannot_remove(folder: &Path, error: &io::Error) -> Error {
    let message = format!(
        "cannot remove mitmdump's private folder {}: {error}",
        folder.display()
    );
    Error::new(Code::CleanupIncomplete, message, "Remove it by hand.")
        .fact("resource", folder.to_string_lossy())
}
