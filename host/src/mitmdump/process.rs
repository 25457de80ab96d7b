//! Runs mitmdump in a process group of its own, under fixed limits.
//!
//! A command goes in, and its exit status and what it printed come out. No process of the group
//! outlives the call, however that ends.

use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use afterwire_base::error::{Code, Error, Result};
use afterwire_base::limits;
use rustix::process::{self as system, Pid, Resource, Rlimit, Signal, WaitId, WaitIdOptions};

use super::USE_BUILT_IN;
use crate::watch::Watch;

/// The most virtual memory that the process may have.
pub const ADDRESS_SPACE_BYTES: u64 = 768 << 20;

/// The most CPU time that it may use.
pub const CPU_SECONDS: u64 = 30;

/// The largest file that it may write, which bounds its reply.
pub const FILE_BYTES: u64 = limits::INLINE_EVIDENCE_BYTES;

/// The most that it may print, on standard output and standard error together.
const DIAGNOSTIC_BYTES: usize = 1 << 20;

/// How often the process is checked on.
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// How long a pipe gets to close once the group has been killed. A process that left the group
/// could hold it open for ever.
const PIPE_TIMEOUT: Duration = Duration::from_secs(1);

/// How much of a pipe is read at a time.
const PIPE_CHUNK_BYTES: usize = 8192;

/// A process that has ended, well or badly.
pub struct Exited {
    /// Its exit code or signal.
    pub status: ExitStatus,
    /// What it printed on standard output.
    pub stdout: String,
    /// What it printed on standard error.
    pub stderr: String,
}

/// Runs `command` to its end. Fails if it cannot start, if it prints too much, or if `watch` is
/// stopped, but not for its exit status.
pub fn run(command: &mut Command, watch: &Watch) -> Result<Exited> {
    let program = command.get_program().to_string_lossy().into_owned();
    let failed = |error| cannot_run(&program, &error);
    let mut child = spawn_confined(command).map_err(failed)?;

    let printed_bytes = Arc::new(AtomicUsize::new(0));
    let stdout = read_in_background(child.stdout.take(), &printed_bytes);
    let stderr = read_in_background(child.stderr.take(), &printed_bytes);
    let has_printed_too_much = || printed_bytes.load(Ordering::Relaxed) > DIAGNOSTIC_BYTES;
    while is_running(&child) && !has_printed_too_much() && watch.check_not_stopped().is_ok() {
        thread::sleep(POLL_INTERVAL);
    }

    // The group's id is the child's. The child is not reaped yet, so no other process can have it.
    let _ = system::kill_process_group(Pid::from_child(&child), Signal::KILL);
    let status = child.wait().map_err(failed)?;
    watch.check_not_stopped()?;

    let exited = Exited {
        status,
        stdout: stdout.recv_timeout(PIPE_TIMEOUT).unwrap_or_default(),
        stderr: stderr.recv_timeout(PIPE_TIMEOUT).unwrap_or_default(),
    };
    if has_printed_too_much() {
        return Err(printed_too_much());
    }
    Ok(exited)
}

/// Starts `command` as the leader of a new process group, under the limits, with its output piped.
fn spawn_confined(command: &mut Command) -> io::Result<Child> {
    command.process_group(0);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    // SAFETY: `confine_this_process` only makes system calls, which is all that may be done between
    // fork and exec.
    #[allow(unsafe_code)]
    unsafe {
        command.pre_exec(confine_this_process);
    }
    command.spawn()
}

/// Runs in the child, just before it becomes mitmdump.
fn confine_this_process() -> io::Result<()> {
    set_limit(Resource::As, ADDRESS_SPACE_BYTES, ADDRESS_SPACE_BYTES)?;
    // The soft limit comes a second early, since its SIGXCPU says what happened and SIGKILL does not.
    set_limit(Resource::Cpu, CPU_SECONDS, CPU_SECONDS + 1)?;
    set_limit(Resource::Fsize, FILE_BYTES, FILE_BYTES)?;
    // A core dump would hold the capture.
    set_limit(Resource::Core, 0, 0)?;
    // If Afterwire itself is killed, nobody is left to end the child.
    system::set_parent_process_death_signal(Some(Signal::KILL))?;
    Ok(())
}

/// Sets a limit, but no higher than the inherited hard limit, which a process may not raise.
fn set_limit(resource: Resource, soft: u64, hard: u64) -> io::Result<()> {
    let inherited = system::getrlimit(resource).maximum.unwrap_or(u64::MAX);
    let limit = Rlimit {
        current: Some(soft.min(inherited)),
        maximum: Some(hard.min(inherited)),
    };
    system::setrlimit(resource, limit)?;
    Ok(())
}

/// Unlike `Child::try_wait`, this does not reap a child that has exited, so its id stays taken.
fn is_running(child: &Child) -> bool {
    let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    let exit = system::waitid(WaitId::Pid(Pid::from_child(child)), options);
    matches!(exit, Ok(None))
}

/// Reads `pipe` on a thread, which sends its text once the pipe closes.
///
/// `printed_bytes` counts for both pipes. What comes past the limit is counted, but not kept.
fn read_in_background(
    pipe: Option<impl Read + Send + 'static>,
    printed_bytes: &Arc<AtomicUsize>,
) -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    let printed_bytes = Arc::clone(printed_bytes);
    thread::spawn(move || {
        let Some(mut pipe) = pipe else {
            return;
        };
        let mut text = Vec::new();
        let mut buffer = [0; PIPE_CHUNK_BYTES];
        while let Ok(count @ 1..) = pipe.read(&mut buffer) {
            let printed_before = printed_bytes.fetch_add(count, Ordering::Relaxed);
            let room = DIAGNOSTIC_BYTES.saturating_sub(printed_before);
            text.extend_from_slice(&buffer[..count.min(room)]);
        }
        // `run` may have stopped waiting.
        let _ = sender.send(String::from_utf8_lossy(&text).into_owned());
    });
    receiver
}

fn cannot_run(program: &str, error: &io::Error) -> Error {
    let message = format!("cannot run {program}: {error}");
    let remedy = format!("Give the path of an executable mitmdump. {USE_BUILT_IN}");
    Error::new(Code::ProviderUnavailable, message, remedy)
}

fn printed_too_much() -> Error {
    let message =
        format!("mitmdump printed more than its limit of {DIAGNOSTIC_BYTES} bytes, and was ended");
    let remedy = format!("Check that it runs by itself. {USE_BUILT_IN}");
    Error::new(Code::ResourceConstraint, message, remedy).fact("limit_bytes", DIAGNOSTIC_BYTES)
}
