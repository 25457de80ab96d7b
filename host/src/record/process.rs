//! The browser as a child process: a command goes in, and a running process and a connection to it come out.
//!
//! Invariant: once a [`Process`] is dropped, the browser and its helper processes have been killed.

use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter};
use std::process::{Child, ChildStderr, Command, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use super::devtools::Connection;

/// A running browser, which is killed when this is dropped.
pub struct Process(Child);

/// A browser that has just been spawned, and may yet fail to start.
pub struct Spawned {
    pub process: Process,
    pub connection: Connection,
    /// The lines of its standard error. Drop this once they are of no interest, or they pile up.
    pub stderr: Receiver<String>,
}

/// Runs `command`, which must have the flag `--remote-debugging-pipe`.
///
/// The command is consumed because it holds the browser's ends of the pipes. While those are open here too, the
/// connection cannot tell that the browser has ended.
pub fn spawn(mut command: Command) -> io::Result<Spawned> {
    let (command_reader, command_writer) = io::pipe()?;
    let (reply_reader, reply_writer) = io::pipe()?;
    pass_pipes(&mut command, command_reader, reply_writer)?;
    #[cfg(unix)]
    confine(&mut command);

    command.stdin(Stdio::null());
    command.stdout(Stdio::null());
    command.stderr(Stdio::piped());
    let mut process = Process(command.spawn()?);

    let (lines, stderr) = mpsc::channel();
    if let Some(pipe) = process.0.stderr.take() {
        thread::spawn(move || forward_lines(pipe, &lines));
    }
    Ok(Spawned {
        process,
        connection: Connection::new(command_writer, reply_reader),
        stderr,
    })
}

impl Drop for Process {
    fn drop(&mut self) {
        #[cfg(unix)]
        {
            use rustix::process::{Pid, Signal, kill_process_group};
            let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        }
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Reads to the end even when nobody listens any more, so that the browser never blocks on a full pipe.
fn forward_lines(stderr: ChildStderr, lines: &Sender<String>) {
    for line in BufReader::new(stderr).split(b'\n') {
        let Ok(line) = line else { return };
        let text = String::from_utf8_lossy(line.trim_ascii());
        let _ = lines.send(text.into_owned());
    }
}

/// Gives the browser its ends of the pipes, as the file descriptors where Chromium expects them.
#[cfg(unix)]
fn pass_pipes(command: &mut Command, commands: PipeReader, replies: PipeWriter) -> io::Result<()> {
    use command_fds::{CommandFdExt, FdMapping};

    const COMMANDS_FD: i32 = 3;
    const REPLIES_FD: i32 = 4;

    let mappings = vec![
        FdMapping {
            parent_fd: commands.into(),
            child_fd: COMMANDS_FD,
        },
        FdMapping {
            parent_fd: replies.into(),
            child_fd: REPLIES_FD,
        },
    ];
    command.fd_mappings(mappings).map_err(io::Error::other)?;
    Ok(())
}

/// Only Unix lets a child be given numbered file descriptors.
#[cfg(not(unix))]
fn pass_pipes(_: &mut Command, _: PipeReader, _: PipeWriter) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Leaves it to us when the browser ends: Ctrl-C does not reach it, and on Linux it dies if we are killed.
#[cfg(unix)]
fn confine(command: &mut Command) {
    use std::os::unix::process::CommandExt;

    // A terminal sends Ctrl-C to our process group. The browser must live on to hand over the last bodies.
    command.process_group(0);

    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Signal, set_parent_process_death_signal};
        let die_with_parent = || Ok(set_parent_process_death_signal(Some(Signal::KILL))?);
        #[allow(unsafe_code)]
        // SAFETY: the closure makes one system call, which may be done between fork and exec.
        unsafe {
            command.pre_exec(die_with_parent);
        }
    }
}
