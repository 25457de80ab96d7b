//! A Chromium of our own, with a private profile. Both go on every path.

use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use afterwire_core::{Code, Error, Result};
use chromiumoxide::detection;
use tempfile::TempDir;

use super::Actor;
use super::origins::Origins;
use crate::files;
use crate::watch::Watch;

pub const VARIABLE: &str = "AFTERWIRE_CHROMIUM";
const STARTING: Duration = Duration::from_secs(60);
const TICK: Duration = Duration::from_millis(20);

const FLAGS: &[&str] = &[
    "--remote-debugging-port=0",
    "--no-startup-window",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-extensions",
    "--disable-sync",
    // It would try https first, which is another origin.
    "--disable-features=HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,HttpsFirstModeIncognito,Translate",
    "--password-store=basic",
    "--use-mock-keychain",
    "--window-size=1280,900",
];

pub struct Browser {
    /// Of its DevTools socket.
    pub address: String,
    process: Process,
    profile: TempDir,
}

struct Process(Child);

impl Browser {
    /// The browser does not inherit the `hidden` environment variables.
    pub fn start<'h>(
        program: Option<&Path>,
        actor: Actor,
        origins: &Origins,
        hidden: impl Iterator<Item = &'h String>,
        watch: &Watch,
    ) -> Result<Self> {
        let set = || {
            std::env::var_os(VARIABLE)
                .filter(|own| !own.is_empty())
                .map(Into::into)
        };
        let found = || detection::default_executable(detection::DetectionOptions::default()).ok();
        let program = program.map(Path::to_owned).or_else(set).or_else(found);
        let program = program
            .ok_or_else(|| unavailable("no Chromium, Chrome or Edge was found".to_owned()))?;
        let profile = files::folder::private().map_err(|error| files::scratch(&error))?;

        let mut command = Command::new(&program);
        command
            .args(FLAGS)
            .args(origins.flags())
            .arg(format!("--user-data-dir={}", profile.path().display()));
        command.args((actor == Actor::Scenario).then_some("--headless"));
        command.envs(["TMPDIR", "BREAKPAD_DUMP_LOCATION"].map(|name| (name, profile.path())));
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        hidden.for_each(|name| _ = command.env_remove(name));
        confine(&mut command);
        let cannot =
            |why: String| unavailable(format!("{} did not start: {why}", program.display()));
        let mut process = Process(command.spawn().map_err(|error| cannot(error.to_string()))?);

        let (lines, deadline, mut said) = (process.lines(), Instant::now() + STARTING, Vec::new());
        while Instant::now() < deadline {
            watch.check()?;
            match lines.recv_timeout(TICK) {
                Ok(line) => match line.strip_prefix("DevTools listening on ") {
                    Some(address) => {
                        return Ok(Self {
                            address: address.to_owned(),
                            process,
                            profile,
                        });
                    }
                    None => said.push(line),
                },
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        let error = cannot(format!(
            "it said {:?}",
            said[said.len().saturating_sub(2)..].join(" ")
        ));
        let remedy = "A visible browser needs a display. Without one, record a scenario.";
        Err(if actor == Actor::Person {
            error.remedy(remedy)
        } else {
            error
        })
    }

    pub fn end(self) -> Result<()> {
        drop(self.process);
        // Its other processes take a moment to die, and may write until then.
        let remove =
            || std::fs::remove_dir_all(&self.profile).inspect_err(|_| std::thread::sleep(TICK));
        (0..50)
            .fold(remove(), |removed, _| removed.or_else(|_| remove()))
            .map_err(|error| {
                let message = format!(
                    "the profile {} could not be removed: {error}",
                    self.profile.path().display()
                );
                Error::new(Code::CleanupIncomplete, message, "Remove it by hand.")
            })
    }
}

fn unavailable(message: String) -> Error {
    let remedy = format!(
        "Install Chromium (on Debian: apt install chromium) or Google Chrome, or set {VARIABLE} to the path of one."
    );
    Error::new(Code::ProviderUnavailable, message, remedy)
}

impl Process {
    /// Its standard error. That is drained even when nobody listens any more, so that the browser never blocks.
    fn lines(&mut self) -> Receiver<String> {
        let ((sender, receiver), stderr) = (mpsc::channel(), self.0.stderr.take());
        std::thread::spawn(move || {
            let lines = stderr
                .into_iter()
                .flat_map(|own| BufReader::new(own).split(b'\n'))
                .map_while(io::Result::ok);
            lines.for_each(|line| {
                _ = sender.send(String::from_utf8_lossy(line.trim_ascii()).into_owned())
            });
        });
        receiver
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(&self.0),
            rustix::process::Signal::KILL,
        );
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[cfg(unix)]
fn confine(command: &mut Command) {
    use std::os::unix::process::CommandExt;

    // Chromium has no sandbox for root, and will not start without being told so.
    command.args(
        rustix::process::geteuid()
            .is_root()
            .then_some("--no-sandbox"),
    );
    // In a group of its own, Ctrl-C reaches it only through us.
    command.process_group(0);
    #[cfg(target_os = "linux")]
    #[allow(unsafe_code)]
    // SAFETY: the closure makes one system call, which may be done between fork and exec.
    unsafe {
        command.pre_exec(|| {
            Ok(rustix::process::set_parent_process_death_signal(Some(
                rustix::process::Signal::KILL,
            ))?)
        });
    }
}

#[cfg(not(unix))]
fn confine(_: &mut Command) {}
