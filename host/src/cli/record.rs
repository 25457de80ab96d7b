//! `afterwire record`: a scenario or a URL goes in, and an Evidence file and its summary come out.
//!
//! The doc comments in [`Command`] are the help text.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use afterwire_base::arguments;
use afterwire_base::error::Result;
use afterwire_core::boundary::operations::Detail;
use clap::Args;

use crate::files::{OutputTarget, absolute, read_text};
use crate::job::Failed;
use crate::mcp::schema;
use crate::record::scenario::{MAX_FILE_BYTES, Scenario, parse_web_url};
use crate::record::{self, Actor};
use crate::render::Layout;
use crate::settings::Settings;
use crate::terminal;
use crate::watch::Watch;
use crate::world::Access;

#[derive(Args)]
pub struct Command {
    /// A JSON file that says what to do, or -
    #[arg(required_unless_present_any = ["url", "schema"])]
    scenario: Option<PathBuf>,
    /// The Evidence file to write
    #[arg(short, long, value_name = "FILE", required_unless_present = "schema")]
    output: Option<PathBuf>,
    /// Instead, open a visible browser here, and record until it is closed
    #[arg(long, conflicts_with = "scenario")]
    url: Option<String>,
    /// With --url: block all but the URL's origin and this one; repeat for more
    #[arg(
        long = "allow-origin",
        value_name = "ORIGIN",
        conflicts_with = "scenario"
    )]
    origins: Vec<String>,
    /// With --url: keep the value of this environment variable out of the file; repeat for more
    #[arg(long = "secret", value_name = "VARIABLE", conflicts_with = "scenario")]
    secrets: Vec<String>,
    /// The browser [default: one on PATH] [env: AFTERWIRE_CHROMIUM]
    #[arg(long, value_name = "FILE")]
    browser: Option<PathBuf>,
    /// Print the JSON Schema of a scenario
    #[arg(long, conflicts_with_all = ["scenario", "url", "output"])]
    schema: bool,
}

impl Command {
    /// Records the visit, writes its Evidence and prints a summary. With `--schema` it only prints that.
    pub fn run(self, settings: Settings, json: bool) -> Result<(), Failed> {
        // clap requires an output unless `--schema` is given.
        let Some(output) = &self.output else {
            return Ok(print_scenario_schema(json)?);
        };
        let (scenario, actor) = match &self.scenario {
            Some(path) => (read_scenario(path)?, Actor::Scenario),
            None => (self.scenario_from_flags()?, Actor::Person),
        };

        // The output is checked before the visit, which may change the application and cannot be made again.
        let target = OutputTarget::Named {
            path: absolute(output),
            argument: "output",
            may_replace: true,
        };
        target.check_can_create(self.scenario.iter())?;

        if actor == Actor::Person {
            terminal::print_note(
                "Opening a browser. Close it, or press Ctrl-C, to finish the recording.",
            );
        }
        let visit_watch = Arc::new(Watch::default());
        end_visit_on_interrupt(Arc::clone(&visit_watch));
        let browser = self.browser.as_deref();
        let recording = record::record(&scenario, actor, browser, &settings, &visit_watch)?;

        let access = Access {
            output_file: Some(target),
            ..Access::default()
        };
        let job = recording.into_job(Detail::Summary, access, settings);
        // A new watch, so that the Ctrl-C that ended the visit does not stop its Evidence from being written.
        let finished = job.run(&Arc::new(Watch::default()), |_| {})?;
        for warning in &finished.outcome.warnings {
            terminal::print_warning(warning);
        }
        Ok(Layout::Evidence.print(&finished.products.output, json)?)
    }

    /// The scenario of `--url`. It has no steps, since a person browses.
    fn scenario_from_flags(&self) -> Result<Scenario> {
        let start_url = self.url.clone().unwrap_or_default();
        let start_origin = parse_web_url("--url", None, &start_url)?.origin();

        // Without `--allow-origin`, nothing is blocked.
        let mut allowed_origins = None;
        if !self.origins.is_empty() {
            let mut origins = self.origins.clone();
            origins.push(start_origin.ascii_serialization());
            allowed_origins = Some(origins);
        }

        // A scenario maps each secret's name to its variable. Here the variable is the name too.
        let variables = self.secrets.iter();
        let secrets = variables.map(|variable| (variable.clone(), variable.clone()));
        Ok(Scenario {
            start_url,
            allowed_origins,
            secrets: secrets.collect(),
            ..Scenario::default()
        })
    }
}

fn print_scenario_schema(json: bool) -> Result<()> {
    let schema = serde_json::Value::Object(schema::for_type::<Scenario>());
    Layout::Json.print(schema.to_string().as_bytes(), json)
}

fn read_scenario(path: &Path) -> Result<Scenario> {
    let remedy = "Give a scenario as JSON. `afterwire record --schema` says what one has.";
    let text = read_text(path, "scenario", MAX_FILE_BYTES, remedy)?;
    arguments::parse("", &text)
}

/// Has Ctrl-C end the visit. Unlike in other commands, a second one does not end the process,
/// since a browser is still to be closed and a file written.
fn end_visit_on_interrupt(watch: Arc<Watch>) {
    let _ = ctrlc::set_handler(move || watch.stop(super::interrupted()));
}
