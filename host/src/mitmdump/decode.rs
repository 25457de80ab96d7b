//! Checks mitmdump's version and runs the decoding addon in it.
//!
//! The capture and the reply are unnamed files. Only the addon and an empty configuration are in the folder.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};

use afterwire_base::error::{Code, Error, Result};
use afterwire_base::world::MITMDUMP_VERSION;
use rustix::process::Signal;

use super::process::{self, Ended};
use super::{Decoded, Mitmdump, USE_BUILT_IN};
use crate::files::{scratch, scratch_file};
use crate::watch::Watch;

const ADDON: &str = include_str!("decode.py");

/// The addon's exit status when Python ran out of memory.
const OUT_OF_MEMORY: i32 = 3;

impl Mitmdump {
    pub fn decode(&self, capture: &File, watch: &Watch) -> Decoded {
        let folder = match crate::files::folder::private() {
            Ok(folder) => folder,
            Err(error) => {
                return Decoded {
                    reply: Err(scratch(&error)),
                    cleanup: Ok(()),
                };
            }
        };
        let path = folder.path().to_owned();
        let reply = self
            .check_version(&path, watch)
            .and_then(|()| self.run_addon(&path, capture, watch));
        let cleanup = folder.close().map_err(|error| {
            let message = format!(
                "cannot remove mitmdump's private folder {}: {error}",
                path.display()
            );
            Error::new(Code::CleanupIncomplete, message, "Remove it by hand.")
                .fact("resource", path.to_string_lossy())
        });
        Decoded { reply, cleanup }
    }

    fn command(&self, folder: &Path) -> Command {
        let mut command = Command::new(&self.0);
        command.current_dir(folder).stdin(Stdio::null());
        command
    }

    fn check_version(&self, folder: &Path, watch: &Watch) -> Result<()> {
        let ended = process::run(self.command(folder).arg("--version"), watch)?;
        let version = ended
            .stdout
            .lines()
            .find_map(|line| line.strip_prefix("Mitmproxy: ")?.split(' ').next());
        match version {
            Some(MITMDUMP_VERSION) => Ok(()),
            None if !ended.status.success() => Err(failure(ended, 0)),
            _ => {
                let message = format!(
                    "unsupported mitmdump profile: the version is {}, not {MITMDUMP_VERSION}",
                    version.unwrap_or("unknown")
                );
                let remedy = format!("Install mitmproxy {MITMDUMP_VERSION}. {USE_BUILT_IN}");
                Err(Error::new(Code::UnsupportedTarget, message, remedy)
                    .fact("version", version)
                    .fact("supported_version", MITMDUMP_VERSION))
            }
        }
    }

    fn run_addon(&self, folder: &Path, capture: &File, watch: &Watch) -> Result<File> {
        let (addon, reply) = (folder.join("decode.py"), scratch_file()?);
        std::fs::write(&addon, ADDON).map_err(|error| scratch(&error))?;
        let mut configuration = std::ffi::OsString::from("confdir=");
        configuration.push(folder);
        let mut command = self.command(folder);
        command
            .args(["--no-server", "--quiet", "--set"])
            .arg(configuration)
            .arg("--scripts")
            .arg(addon);
        command.env(
            "AFTERWIRE_REPLY",
            format!("/proc/{}/fd/{}", std::process::id(), reply.as_raw_fd()),
        );
        let ended = process::run(
            command.stdin(capture.try_clone().map_err(|error| scratch(&error))?),
            watch,
        )?;
        let reply_bytes = reply.metadata().map_err(|error| scratch(&error))?.len();
        if ended.status.success() {
            Ok(reply)
        } else {
            Err(failure(ended, reply_bytes))
        }
    }
}

fn failure(
    Ended {
        status,
        stdout,
        stderr,
    }: Ended,
    reply_bytes: u64,
) -> Error {
    let exceeded = if reply_bytes >= process::FILE_BYTES {
        Some(format!("{} bytes of output", process::FILE_BYTES))
    } else if status.code() == Some(OUT_OF_MEMORY) {
        Some(format!(
            "{} bytes of address space",
            process::ADDRESS_SPACE_BYTES
        ))
    } else {
        (status.signal() == Some(Signal::XCPU.as_raw()))
            .then(|| format!("{} s of CPU time", process::CPU_SECONDS))
    };
    let error = match exceeded {
        Some(limit) => {
            let remedy = format!("The limit is fixed, so export fewer flows. {USE_BUILT_IN}");
            Error::new(
                Code::ResourceConstraint,
                format!("mitmdump reached its limit of {limit}"),
                remedy,
            )
        }
        None => Error::new(
            Code::ExecutionFailure,
            format!("mitmdump failed with {status}"),
            format!("Check that it runs by itself. {USE_BUILT_IN}"),
        ),
    };
    error
        .fact("exit_status", status.code())
        .fact("signal", status.signal())
        .fact("stdout", stdout)
        .fact("stderr", stderr)
}
