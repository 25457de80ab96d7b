//! Records a visit in a real browser. This is the only part of Afterwire that causes requests.
//!
//! A [`scenario`] says what to do. A [`browser`] is started, which may reach only the allowed [`origins`]. The
//! [`steps`] are carried out through a [`driver`], which speaks the [`devtools`] protocol. What the browser reports
//! becomes [`traffic`]: one [`transaction`] for each request, written as an [`entry`] of a HAR, with its [`causes`]
//! and one of the [`pages`]. The core makes Evidence of that HAR.
//!
//! Invariant: until the core has put markers in the place of secrets, a recording is only in memory.

mod browser;
mod causes;
mod devtools;
mod driver;
mod entry;
mod keyboard;
mod origins;
mod pages;
mod process;
mod program;
pub mod scenario;
mod steps;
mod traffic;
mod transaction;

use std::path::Path;
use std::time::Duration;

use afterwire_base::error::{Error, Result};
use afterwire_capture::evidence::{Blocked, Visit};
use afterwire_core::boundary::operations::{Detail, Record, Request};

use self::browser::Browser;
use self::driver::Driver;
use self::origins::Origins;
use self::scenario::Scenario;
use self::steps::Player;
use self::traffic::Traffic;
use crate::job::Job;
use crate::settings::Settings;
use crate::watch::Watch;
use crate::world::{Access, UnnamedInput};

/// How long a step waits, unless the settings have a timeout.
const DEFAULT_STEP_TIMEOUT: Duration = Duration::from_secs(10);

/// The most blocked origins that a failure's remedy names.
const MAX_ORIGINS_IN_REMEDY: usize = 8;

/// How long any wait lasts before it checks for Ctrl-C and for its deadline.
const TICK: Duration = Duration::from_millis(20);

/// Who acts on the page.
#[derive(Clone, Copy, PartialEq)]
pub enum Actor {
    /// The scenario's steps, in a headless browser.
    Scenario,
    /// A person, in a visible browser, until they close it.
    Person,
}

/// A visit that has ended, and is not yet Evidence.
pub struct Recording {
    /// A HAR, with credentials and secrets still in it.
    pub har: Vec<u8>,
    /// The scenario as JSON, which has only the names of its secrets.
    scenario: serde_json::Value,
    /// The texts that markers are to replace.
    secrets: Vec<String>,
    visit: Visit,
    warnings: Vec<String>,
    /// Why the visit ended early, or what could not be cleaned up after it.
    failure: Option<Error>,
}

/// Makes the visit, in the browser at `program` or else in one that is installed.
///
/// Fails only if nothing could be recorded. A later failure is kept with the recording.
pub fn record(
    scenario: &Scenario,
    actor: Actor,
    program: Option<&Path>,
    settings: &Settings,
    watch: &Watch,
) -> Result<Recording> {
    let start_url = scenario.check()?;
    let origins = Origins::new(scenario, &start_url, actor)?;
    let secrets = scenario.secret_values()?;

    let mut browser = Browser::start(program, actor, &origins, scenario.secrets.values(), watch)?;
    let traffic = Traffic::new(scenario.network_content);
    let mut driver = Driver::new(&mut browser.connection, traffic, actor, watch);
    driver.open_tab(&origins)?;

    let step_timeout = settings.timeout.unwrap_or(DEFAULT_STEP_TIMEOUT);
    let mut player = Player::new(&mut driver, &start_url, &secrets, step_timeout);
    let outcome = match actor {
        Actor::Scenario => player.play(&scenario.steps, watch),
        Actor::Person => player.follow_person(),
    };
    let progress = player.progress;
    let traffic = driver.finish();
    let browser_name = browser.name.clone();
    let cleanup = browser.end();

    let report = traffic.into_report(&origins);
    let failure = match outcome {
        Err(error) => Some(with_advice(error, &report.blocked)),
        Ok(()) => cleanup.err(),
    };
    let visit = Visit {
        browser: browser_name,
        network_content: scenario.network_content,
        completed_steps: progress.completed_steps,
        failure: failure.as_ref().map(|error| error.message.clone()),
        blocked: report.blocked,
    };
    let mut secrets: Vec<String> = secrets.into_values().collect();
    secrets.extend(progress.altered_secrets);
    Ok(Recording {
        har: report.har,
        scenario: serde_json::json!(scenario),
        secrets,
        visit,
        warnings: report.warnings,
        failure,
    })
}

impl Recording {
    /// The job that makes Evidence of the recording.
    pub fn into_job(self, detail: Detail, mut access: Access, mut settings: Settings) -> Job {
        let record = Record {
            scenario: self.scenario,
            secrets: self.secrets,
            visit: self.visit,
            warnings: self.warnings,
            failure: self.failure,
            detail,
        };
        access.unnamed_input = Some(UnnamedInput::Bytes(self.har.into()));
        // The timeout was meant for the steps. Running out of it now would lose the recording.
        settings.timeout = None;
        Job {
            request: Request::Record(record),
            access,
            settings,
        }
    }
}

/// Adds to the remedy of `error` that the recording is kept, and names blocked origins as a likely cause.
fn with_advice(error: Error, blocked: &[Blocked]) -> Error {
    let mut remedy = error.remediation.action.clone();
    remedy.push_str(" What was recorded until then is kept.");
    if !blocked.is_empty() {
        let origins: Vec<&str> = blocked
            .iter()
            .take(MAX_ORIGINS_IN_REMEDY)
            .map(|blocked| blocked.origin.as_str())
            .collect();
        remedy.push_str(&format!(
            " If the page needs one of these blocked origins, add it to allowed_origins: {}.",
            origins.join(", ")
        ));
    }
    error.remedy(remedy)
}
