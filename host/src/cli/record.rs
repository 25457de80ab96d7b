//! `afterwire record`. These doc comments are the help text.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use afterwire_base::arguments;
use afterwire_base::error::Result;
use afterwire_core::boundary::operations::Detail;
use clap::Args;

use crate::files::{Access, Target, absolute, read_text};
use crate::job::Failed;
use crate::record::scenario::{FILE_BYTES, Scenario};
use crate::record::{self, Actor};
use crate::render::{self, Layout};
use crate::settings::Settings;
use crate::watch::Watch;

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
    pub fn run(self, settings: Settings, json: bool) -> Result<(), Failed> {
        let print = |layout: Layout, output: &[u8]| Ok(layout.print(output, json)?);
        let Some(output) = &self.output else {
            return print(
                Layout::Json,
                serde_json::json!(crate::mcp::schema::of::<Scenario>())
                    .to_string()
                    .as_bytes(),
            );
        };
        let (scenario, actor) = match &self.scenario {
            Some(path) => (read(path)?, Actor::Scenario),
            None => (self.free_visit()?, Actor::Person),
        };
        // Before the visit, which may change the application and cannot be made again.
        let target = Target::Named {
            path: absolute(output),
            argument: "output",
            may_replace: true,
        };
        target.check(self.scenario.iter())?;
        if actor == Actor::Person {
            render::note("Opening a browser. Close it, or press Ctrl-C, to finish the recording.");
        }
        let watch = Arc::new(Watch::default());
        let stopped = Arc::clone(&watch);
        // A second signal does no more than the first, since a browser is still to be ended and a file written.
        let _ = ctrlc::set_handler(move || stopped.stop(super::interrupted()));
        let recording =
            record::record(&scenario, actor, self.browser.as_deref(), &settings, &watch)?;
        let access = Access {
            file: Some(target),
            ..Access::default()
        };
        let finished = recording
            .job(Detail::Summary, access, settings)
            .run(&Arc::default(), |_| {})?;
        finished
            .outcome
            .warnings
            .iter()
            .for_each(|warning| render::warning(warning));
        print(Layout::Evidence, &finished.made.output)
    }

    fn free_visit(&self) -> Result<Scenario> {
        let start_url = self.url.clone().unwrap_or_default();
        let own = record::scenario::web_address("--url", None, &start_url)?
            .origin()
            .ascii_serialization();
        Ok(Scenario {
            allowed_origins: (!self.origins.is_empty())
                .then(|| [&self.origins[..], &[own]].concat()),
            secrets: self
                .secrets
                .iter()
                .map(|variable| (variable.clone(), variable.clone()))
                .collect(),
            start_url,
            ..Scenario::default()
        })
    }
}

fn read(path: &Path) -> Result<Scenario> {
    let remedy = "Give a scenario as JSON. `afterwire record --schema` says what one has.";
    arguments::parse("", &read_text(path, "scenario", FILE_BYTES, remedy)?)
}
