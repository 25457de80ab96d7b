//! The files of one operation: the inputs that its request names, scratch space, and its outputs.
//!
//! An [`Access`] goes in, and says what the operation may touch. The engine then works through
//! [`Files`], which is the core's `World` (see `calls.rs`). What it wrote comes out as [`Products`].
//!
//! Invariant: the engine never opens a path that the `Access` does not grant.

mod access;
mod calls;
mod ciphers;
mod draft;
mod helper;
mod slots;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use afterwire_base::error::{Error, Result};

pub use self::access::{Access, Products, RetainedEvidence, Stream, UnnamedInput};
use self::draft::{Draft, Sealed};
use self::helper::RunRequest;
use self::slots::Slots;
use crate::files::OutputTarget;
use crate::plugins::PluginRunner;
use crate::settings::Settings;
use crate::watch::Watch;

/// All that one operation has open, and all that it has written so far.
pub struct Files {
    /// Says when the operation must stop, and takes its progress.
    pub watch: Arc<Watch>,
    /// Set if mitmdump's private folder could not be removed. The work goes on, and the failure is
    /// reported after it.
    pub cleanup_error: RefCell<Option<Error>>,
    access: Access,
    settings: Settings,
    /// One for each of `settings.plugins`, in the same order.
    plugin_runners: Vec<RefCell<PluginRunner>>,
    /// Takes the result as it is written. Without one, the result collects in the draft.
    stream: Option<RefCell<Stream>>,
    slots: RefCell<Slots>,
    /// Runs a helper's request.
    run_request: RunRequest,
    /// Whether the operation has asked for its one helper.
    has_delegated: Cell<bool>,
    /// Set once the key log has been opened.
    key_log: Cell<Option<afterwire_base::world::File>>,
    draft: RefCell<Draft>,
    /// The latest draft that the engine marked as whole Evidence.
    sealed: RefCell<Option<Sealed>>,
}

impl Files {
    /// Fails at once if the output file cannot be made, rather than after the work.
    ///
    /// `run_request` is called only if the operation hands part of its work to a helper.
    pub fn new(
        mut access: Access,
        settings: &Settings,
        watch: Arc<Watch>,
        run_request: RunRequest,
    ) -> Result<Self> {
        let stream = access.stream.take().map(RefCell::new);
        let plugin_runners = settings.plugins.iter().map(|_| RefCell::default());
        let files = Self {
            watch,
            cleanup_error: RefCell::default(),
            access,
            settings: settings.clone(),
            plugin_runners: plugin_runners.collect(),
            stream,
            slots: RefCell::default(),
            run_request,
            has_delegated: Cell::new(false),
            key_log: Cell::new(None),
            draft: RefCell::default(),
            sealed: RefCell::default(),
        };
        files.start_output_file()?;
        Ok(files)
    }

    /// Fails if an input that was read in place has changed since it was opened.
    pub fn check_inputs(&self) -> Result<()> {
        for (_, input) in self.slots.borrow().inputs() {
            input.check_unchanged()?;
        }
        Ok(())
    }

    /// Ends the plugins' instances, so that the next question about a kept capture finds neither
    /// what an analyzer has observed nor an earlier failure.
    pub fn forget_plugin_instances(&self) {
        for runner in &self.plugin_runners {
            runner.take();
        }
    }

    /// The path by which the request names its first input, for an error to blame.
    ///
    /// `None` if it reads no file, as for a recording or for retained Evidence.
    #[cfg(sandbox)]
    pub fn first_input_path(&self) -> Option<String> {
        if let Some(path) = self.access.inputs.first() {
            return Some(path.to_string_lossy().into_owned());
        }
        match self.access.unnamed_input {
            Some(UnnamedInput::File(_)) => Some(afterwire_base::world::GIVEN.to_owned()),
            Some(UnnamedInput::Bytes(_)) | None => None,
        }
    }

    /// The id of the Evidence that is whole already, and so would outlast a failure.
    pub fn sealed_id(&self) -> Option<String> {
        let sealed = self.sealed.borrow();
        sealed.as_ref().map(|sealed| sealed.evidence_id.clone())
    }

    /// Puts the output file in place, whole, and gives all else that was made.
    ///
    /// If a draft was sealed, that one counts, and whatever was written after it does not.
    pub fn commit(&self) -> Result<Products> {
        match self.sealed.take() {
            Some(Sealed { evidence_id, draft }) => draft.commit(Some(evidence_id)),
            None => self.draft.take().commit(None),
        }
    }

    /// Opens the draft's output file, if the operation is to make one and it is not open yet.
    fn start_output_file(&self) -> Result<()> {
        let Some(target) = &self.access.output_file else {
            return Ok(());
        };
        if let OutputTarget::Named { path, .. } = target {
            self.access.roots.check_contains(path)?;
        }
        let mut draft = self.draft.borrow_mut();
        if draft.file.is_none() {
            let inputs = self.access.inputs.iter().chain(&self.access.schema);
            draft.file = Some(target.start(inputs)?);
        }
        Ok(())
    }
}
