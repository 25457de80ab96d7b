//! Runs a program in a process group of its own, under limits, and ends the whole group on every path.

use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use afterwire_base::error::{Code, Error, Result};
use afterwire_base::limits;
use rustix::process::{
    Pid, Resource, Rlimit, Signal, WaitId, WaitIdOptions, {self as system},
};

use super::USE_BUILT_IN;
use crate::watch::Watch;

pub const ADDRESS_SPACE_BYTES: u64 = 768 << 20;
pub const CPU_SECONDS: u64 = 30;
pub const FILE_BYTES: u64 = limits::INLINE_EVIDENCE_BYTES;
/// Of standard output and standard error together.
const DIAGNOSTIC_BYTES: usize = 1 << 20;

pub struct Ended {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(command: &mut Command, watch: &Watch) -> Result<Ended> {
    command
        .process_group(0)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    // SAFETY: the closure only makes system calls, which is all that may be done between fork and exec.
    #[allow(unsafe_code)]
    unsafe {
        command.pre_exec(confine);
    }
    let program = command.get_program().to_string_lossy().into_owned();
    let failed = |error: io::Error| {
        let remedy = format!("Give the path of an executable mitmdump. {USE_BUILT_IN}");
        Error::new(
            Code::ProviderUnavailable,
            format!("cannot run {program}: {error}"),
            remedy,
        )
    };
    let mut child = command.spawn().map_err(failed)?;
    let printed = Arc::new(AtomicUsize::new(0));
    let (stdout, stderr) = (
        collect(child.stdout.take(), &printed),
        collect(child.stderr.take(), &printed),
    );

    let is_flooded = || printed.load(Relaxed) > DIAGNOSTIC_BYTES;
    while is_running(&child) && !is_flooded() && watch.check().is_ok() {
        std::thread::sleep(Duration::from_millis(5));
    }
    // The leader is not reaped yet, so the group's id cannot have passed to another.
    let _ = system::kill_process_group(Pid::from_child(&child), Signal::KILL);
    let status = child.wait().map_err(failed)?;
    watch.check()?;
    // A process that left the group could hold a pipe open for ever.
    let text = |stream: Receiver<String>| {
        stream
            .recv_timeout(Duration::from_secs(1))
            .unwrap_or_default()
    };
    let ended = Ended {
        status,
        stdout: text(stdout),
        stderr: text(stderr),
    };
    if is_flooded() {
        let message = format!(
            "mitmdump printed more than its limit of {DIAGNOSTIC_BYTES} bytes, and was ended"
        );
        let remedy = format!("Check that it runs by itself. {USE_BUILT_IN}");
        return Err(Error::new(Code::ResourceConstraint, message, remedy)
            .fact("limit_bytes", DIAGNOSTIC_BYTES));
    }
    Ok(ended)
}

fn confine() -> io::Result<()> {
    // The soft limit on CPU time comes first, so that its signal says what happened.
    for (resource, soft, hard) in [
        (Resource::As, ADDRESS_SPACE_BYTES, ADDRESS_SPACE_BYTES),
        (Resource::Cpu, CPU_SECONDS, CPU_SECONDS + 1),
        (Resource::Fsize, FILE_BYTES, FILE_BYTES),
        // A core dump would hold the capture.
        (Resource::Core, 0, 0),
    ] {
        let ceiling = system::getrlimit(resource).maximum.unwrap_or(u64::MAX);
        system::setrlimit(
            resource,
            Rlimit {
                current: Some(soft.min(ceiling)),
                maximum: Some(hard.min(ceiling)),
            },
        )?;
    }
    Ok(system::set_parent_process_death_signal(Some(Signal::KILL))?)
}

fn is_running(child: &Child) -> bool {
    let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    matches!(
        system::waitid(WaitId::Pid(Pid::from_child(child)), options),
        Ok(None)
    )
}

/// Reads a stream on a thread, and drops what is past the limit as it arrives.
fn collect(
    stream: Option<impl Read + Send + 'static>,
    printed: &Arc<AtomicUsize>,
) -> Receiver<String> {
    let ((sender, receiver), printed) = (mpsc::channel(), Arc::clone(printed));
    std::thread::spawn(move || {
        let (mut stream, mut kept, mut buffer) = (stream?, Vec::new(), [0; 8192]);
        while let Ok(count @ 1..) = stream.read(&mut buffer) {
            let room = DIAGNOSTIC_BYTES.saturating_sub(printed.fetch_add(count, Relaxed));
            kept.extend_from_slice(&buffer[..count.min(room)]);
        }
        sender
            .send(String::from_utf8_lossy(&kept).into_owned())
            .ok()
    });
    receiver
}
