//! The work that a viewer does beside its session, since it reads the whole file again.
//!
//! Most jobs are an operation, with two differences. They can be narrowed to a [`RecordSet`], and
//! they cite every record of a figure or a finding. A viewer that calls only these does not link the
//! other operations, and so is a smaller download.

use alloc::sync::Arc;

use afterwire_analysis::filter::{Filter, RecordSet};
use afterwire_analysis::triage::Citing;
use afterwire_api::Rules;
use afterwire_base::prelude::*;
use afterwire_base::world::World;
use afterwire_capture::source::ViewSource;
use afterwire_standin::standin::Study;
use afterwire_standin::state::StateView;
use serde::{Deserialize, Serialize};

use crate::boundary::operations::{
    Answer, Api, Diagnose, Diff, Export, Operation, Outcome, Sanitize, Secrets, Stats, Trace,
};

/// The records that a job is about. `None` stands for all.
pub type Scope = Option<Arc<RecordSet>>;

/// What can be done beside a session. The scope takes the place of the operation's filter.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Job {
    /// See [`Diagnose`].
    Diagnose(Diagnose, Scope),
    /// See [`Stats`].
    Stats(Stats, Scope),
    /// See [`Export`].
    Export(Export, Scope),
    /// See [`Sanitize`].
    Sanitize(Sanitize, Scope),
    /// See [`Secrets`].
    Secrets(Secrets),
    /// See [`Trace`].
    Trace(Trace),
    /// See [`Diff`].
    Diff(Diff),
    /// See [`Api`].
    Api(Api),
    /// Writes the result of the view `environment-state`, and gives its limitations as warnings.
    Study(Application),
}

/// The application that a capture shows at one origin.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Application {
    /// The capture, or its Evidence.
    pub capture_path: String,
    /// `None` for the one with the most JSON answers.
    pub origin: Option<String>,
}

impl Job {
    /// Does the work, and writes its result to the world's output.
    pub fn run(&self, world: &dyn World) -> Result<Outcome> {
        let within = |scope: &Scope| Filter::default().within(scope.clone());
        match self {
            Self::Diagnose(diagnose, scope) => diagnose
                .run_on(world, &within(scope), Citing::All)?
                .deliver(world),
            Self::Stats(stats, scope) => stats
                .run_on(world, &within(scope), Citing::All)?
                .deliver(world),
            Self::Export(export, scope) => export.run_on(world, &within(scope))?.deliver(world),
            Self::Sanitize(sanitize, scope) => sanitize
                .run_on(world, &within(scope))
                .map_err(|error| sanitize.declared().error(error))?
                .deliver(world),
            Self::Secrets(secrets) => secrets.run(world)?.deliver(world),
            Self::Trace(trace) => trace.run(world)?.deliver(world),
            Self::Diff(diff) => diff.run(world)?.deliver(world),
            Self::Api(api) => api.run(world)?.deliver(world),
            Self::Study(application) => application.study(world)?.deliver(world),
        }
    }
}

impl Application {
    fn study(&self, world: &dyn World) -> Result<Answer<serde_json::Value>> {
        let view = StateView {
            rules: Rules::Extended,
            origin: self.origin.clone(),
            ..StateView::default()
        };
        let file = ViewSource::file(self.capture_path.clone());
        let study = Study::new(&view, &mut file.open(world, "source")?)?;
        Ok(Answer::new(study.state(), study.limitations()))
    }
}
