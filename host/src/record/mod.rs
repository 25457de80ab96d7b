//! Records a visit in a real browser. This is the only part of Afterwire that causes requests.
//!
//! A [`scenario`] says what to do. A [`browser`] is started, a [`driver`] carries out its [`steps`], and what the
//! browser reports becomes [`traffic`]: one [`transaction`] for each request. The core makes Evidence of those.
//!
//! Invariant: until the core has put markers in the place of secrets, a recording is only in memory.

mod browser;
mod driver;
mod origins;
pub mod scenario;
mod steps;
mod traffic;
mod transaction;

use std::path::Path;
use std::time::Duration;

use afterwire_base::error::{Code, Error, Result};
use afterwire_capture::evidence::{Blocked, Visit};
use afterwire_core::boundary::operations::Request;
use afterwire_core::boundary::operations::{Detail, Record};
use browser::Browser;
use driver::Driver;
use origins::Origins;
use scenario::Scenario;

use crate::files::{Access, Given};
use crate::job::Job;
use crate::settings::Settings;
use crate::watch::Watch;

/// How long a step waits, unless a deadline is set.
const PATIENCE: Duration = Duration::from_secs(10);

/// Who acts on the page.
#[derive(Clone, Copy, PartialEq)]
pub enum Actor {
    Scenario,
    /// In a visible browser, until they close it.
    Person,
}

pub struct Recording {
    /// A HAR, with credentials and secrets still in it.
    pub har: Vec<u8>,
    record: Record,
}

/// Fails only if nothing could be recorded. A later failure is kept with the recording.
pub fn record(
    scenario: &Scenario,
    actor: Actor,
    program: Option<&Path>,
    settings: &Settings,
    watch: &Watch,
) -> Result<Recording> {
    let start = scenario.check()?;
    let (origins, secrets) = (
        Origins::of(scenario, &start, actor)?,
        scenario.secret_values()?,
    );
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(lost)?;
    let browser = Browser::start(program, actor, &origins, scenario.secrets.values(), watch)?;
    let mut visit = Visit {
        network_content: scenario.network_content,
        ..Visit::default()
    };
    let ((traffic, altered), outcome) = runtime.block_on(async {
        let patience = settings.timeout.unwrap_or(PATIENCE);
        let mut driver = Driver::connect(
            &browser.address,
            scenario.network_content,
            actor,
            patience,
            watch,
        )
        .await?;
        visit.browser = driver.open_page(&origins).await?;
        let outcome = match actor {
            Actor::Scenario => {
                driver
                    .play(scenario, &start, &secrets, &mut visit.completed_steps)
                    .await
            }
            Actor::Person => driver.attend(&start).await,
        };
        Ok::<_, Error>((driver.finish().await, outcome))
    })?;
    let cleanup = browser.end();

    let (har, blocked, warnings) = traffic.finish(&origins);
    let failure = outcome
        .map_err(|error| advise(error, &blocked))
        .and(cleanup)
        .err();
    let visit = Visit {
        blocked,
        failure: failure.as_ref().map(|own| own.message.clone()),
        ..visit
    };
    let (scenario, secrets) = (
        serde_json::json!(scenario),
        secrets.into_values().chain(altered).collect(),
    );
    Ok(Recording {
        har,
        record: Record {
            scenario,
            secrets,
            visit,
            warnings,
            failure,
            detail: Detail::Summary,
        },
    })
}

impl Recording {
    /// The job that makes its Evidence. The deadline was the steps', and must not cost the recording.
    pub fn job(self, detail: Detail, access: Access, settings: Settings) -> Job {
        Job {
            request: Request::Record(Record {
                detail,
                ..self.record
            }),
            access: Access {
                given: Some(Given::Bytes(self.har.into())),
                ..access
            },
            settings: Settings {
                timeout: None,
                ..settings
            },
        }
    }
}

/// The same failure, with what became of the recording, and with a likely cause if requests were blocked.
fn advise(error: Error, blocked: &[Blocked]) -> Error {
    let origins = Vec::from_iter(blocked.iter().take(8).map(|own| &*own.origin)).join(", ");
    let hint = (!origins.is_empty()).then(|| {
        format!(
            " If the page needs one of these blocked origins, add it to allowed_origins: {origins}."
        )
    });
    let remedy = format!(
        "{} What was recorded until then is kept.{}",
        error.remediation.action,
        hint.unwrap_or_default()
    );
    error.remedy(remedy)
}

fn lost(cause: impl std::fmt::Display) -> Error {
    Error::new(
        Code::ProviderUnavailable,
        format!("the browser cannot be reached: {cause}"),
        "Record again.",
    )
}
