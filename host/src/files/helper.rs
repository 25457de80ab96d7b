//! A part of an operation that runs beside it, in an engine of its own.

use std::fs::File;
use std::io::Write;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use afterwire_base::error::{Code, Error, Result};
use afterwire_core::boundary::operations::Request;

use super::{Access, Files, Given, scratch_file};
use crate::settings::Settings;
use crate::watch::Watch;

pub(super) struct Helper {
    /// Gets what it wrote, unless it fails.
    result: Receiver<File>,
    watch: Arc<Watch>,
}

impl Helper {
    pub fn start(request: Request, input: File, settings: Settings) -> Option<Self> {
        std::thread::available_parallelism()
            .ok()
            .filter(|cores| cores.get() > 1)?;
        let ((sender, result), watch, output) = (
            mpsc::channel(),
            Arc::new(Watch::default()),
            scratch_file().ok()?,
        );
        let (mut writer, watched) = (output.try_clone().ok()?, Arc::clone(&watch));
        let work = move || {
            let stream = Some(Box::new(move |bytes: &[u8]| writer.write_all(bytes)) as _);
            let access = Access {
                given: Some(Given::File(input.into())),
                stream,
                ..Access::default()
            };
            let files = Rc::new(Files::new(access, &settings, watched).ok()?);
            settings
                .engine
                .run(&request, &files, settings.memory)
                .ok()?;
            sender.send(output).ok()
        };
        std::thread::Builder::new()
            .spawn(work)
            .ok()
            .map(|_| Self { result, watch })
    }

    /// `watch` is that of the operation.
    pub fn wait(&self, watch: &Watch) -> Result<Option<File>> {
        loop {
            match self.result.recv_timeout(Duration::from_millis(20)) {
                Err(RecvTimeoutError::Timeout) => watch.check()?,
                result => return Ok(result.ok()),
            }
        }
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        self.watch
            .stop(Error::new(Code::Cancelled, "its operation has ended", ""));
    }
}
