//! The commands that serve, bundle and score a stand-in for the application in a capture.
//!
//! None of them makes a request. The doc comments in the clap types are the help text.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use afterwire_base::error::Result;
use afterwire_core::boundary::views::ViewSource;
use afterwire_standin::standin::{Estimates, Message, Opening};
use clap::{Args, Subcommand};

use crate::bundle::{self, Build, Builder};
use crate::files::{self, absolute};
use crate::mitmdump::Mitmdump;
use crate::render::{self, Layout};
use crate::settings::Settings;
use crate::standin::{self, Listening, RecoveringStandIn, Testing};
use crate::terminal;
use crate::watch::Watch;
use crate::world::Access;

#[derive(Subcommand)]
pub enum Command {
    /// Serve a stand-in for the recorded application, which keeps state
    Serve {
        #[command(flatten)]
        capture: Capture,
        /// Captures of later visits, in their order
        #[arg(value_name = "LATER")]
        later_visits: Vec<PathBuf>,
        #[command(flatten)]
        serving: Serving,
    },
    /// Write a folder from which that stand-in can be served anywhere
    EnvironmentBuild {
        #[command(flatten)]
        capture: Capture,
        /// A new or empty folder [default: the capture's name and -environment]
        dir: Option<PathBuf>,
        /// Only say what would be served
        #[arg(long)]
        dry_run: bool,
    },
    /// Serve the stand-in of such a folder
    EnvironmentServe {
        /// Its manifest.json
        manifest: PathBuf,
        /// The Evidence that the manifest was made from [default: evidence.json beside it]
        #[arg(long, value_name = "FILE")]
        evidence: Option<PathBuf>,
        #[command(flatten)]
        serving: Serving,
    },
    /// Score a stand-in on a second visit that began with the same data
    EnvironmentCompare {
        #[command(flatten)]
        capture: Capture,
        /// The capture of the second visit
        #[arg(long, value_name = "CAPTURE")]
        probe: PathBuf,
    },
}

#[derive(Args)]
pub struct Capture {
    /// A capture, an Evidence file, or -
    path: PathBuf,
    /// The origin or host [default: the one with the most JSON answers]
    #[arg(long)]
    origin: Option<String>,
}

#[derive(Args)]
pub struct Serving {
    /// Give only recordings, and nothing from the state
    #[arg(long)]
    replay_only: bool,
    /// Refuse an answer that is not sure, rather than give an estimate
    #[arg(long)]
    no_estimates: bool,
    #[command(flatten)]
    listening: Listening,
    #[command(flatten)]
    testing: Testing,
}

impl Command {
    /// Carries the command out. One that serves returns only if it fails.
    pub fn run(self, settings: &Settings, mitmdump: Option<&Mitmdump>, json: bool) -> Result<()> {
        let runner = Runner {
            settings,
            mitmdump,
            json,
        };
        match self {
            Self::Serve {
                capture,
                later_visits,
                serving,
            } => runner.serve(capture, &later_visits, None, serving),
            Self::EnvironmentServe {
                manifest,
                evidence,
                serving,
            } => {
                let beside_manifest = || manifest.with_file_name(bundle::EVIDENCE_FILE);
                let capture = Capture {
                    path: evidence.unwrap_or_else(beside_manifest),
                    // The manifest has it.
                    origin: None,
                };
                runner.serve(capture, &[], Some(&manifest), serving)
            }
            Self::EnvironmentCompare { capture, probe } => runner.compare(capture, &probe),
            Self::EnvironmentBuild {
                capture,
                dir,
                dry_run,
            } => {
                let folder = dir.unwrap_or_else(|| default_bundle_folder(&capture.path));
                let build = Build {
                    source: ViewSource::file(absolute_text(&capture.path)),
                    output_path: Some(absolute_text(&folder)),
                    origin: capture.origin,
                    dry_run,
                };
                runner.build(build, &capture.path)
            }
        }
    }
}

/// Runs these commands under the global options.
struct Runner<'a> {
    settings: &'a Settings,
    mitmdump: Option<&'a Mitmdump>,
    json: bool,
}

impl Runner<'_> {
    fn serve(
        &self,
        capture: Capture,
        later_visits: &[PathBuf],
        manifest: Option<&Path>,
        serving: Serving,
    ) -> Result<()> {
        let mut inputs = vec![capture.path.as_path()];
        inputs.extend(later_visits.iter().map(PathBuf::as_path));
        inputs.extend(manifest);
        serving.testing.check_report(&inputs)?;
        let access = self.access_to(&inputs);
        let opening = Opening {
            source: ViewSource::file(absolute_text(&capture.path)),
            later_visits: later_visits
                .iter()
                .map(|path| ViewSource::file(absolute_text(path)))
                .collect(),
            manifest_path: manifest.map(absolute_text),
            origin: capture.origin,
            replay_only: serving.replay_only,
            estimates: if serving.no_estimates {
                Estimates::Refused
            } else {
                Estimates::Given
            },
        };
        let settings = self.settings.clone();
        // The server calls this on the thread where the stand-in is to live.
        let open = move || {
            RecoveringStandIn::open_or_replay(opening, access, settings, Arc::new(Watch::default()))
        };
        standin::serve(
            open,
            serving.listening,
            &serving.testing,
            |url, description| {
                render::standin::announce(url, description, self.json);
            },
        )
    }

    /// Has the stand-in of `capture` answer the calls in `probe`, and prints its score.
    fn compare(&self, capture: Capture, probe: &Path) -> Result<()> {
        let access = self.access_to(&[&capture.path, probe]);
        let opening = Opening {
            source: ViewSource::file(absolute_text(&capture.path)),
            later_visits: Vec::new(),
            manifest_path: None,
            origin: capture.origin,
            replay_only: false,
            estimates: Estimates::Given,
        };
        let watch = Arc::new(Watch::default());
        let mut stand_in = RecoveringStandIn::open(opening, access, self.settings.clone(), watch)?;
        let score = stand_in.handle(Message::Compare(absolute_text(probe)))?;
        self.print_line(Layout::Score, &score.body)
    }

    fn build(&self, build: Build, capture_path: &Path) -> Result<()> {
        let watch = Arc::new(Watch::default());
        super::stop_on_interrupt(Arc::clone(&watch));
        let builder = Builder {
            source_access: &|| self.access_to(&[capture_path]),
            settings: self.settings,
            watch: &watch,
        };
        let report = builder.build(build)?;
        for warning in &report.warnings {
            terminal::print_warning(warning);
        }
        let report = serde_json::json!(report).to_string();
        self.print_line(Layout::Bundle, report.as_bytes())
    }

    /// Access to read `inputs`, and to run mitmdump on them.
    fn access_to(&self, inputs: &[&Path]) -> Access {
        let inputs = inputs.iter().map(|path| absolute(path)).collect();
        Access {
            mitmdump: self.mitmdump.cloned(),
            ..Access::for_inputs(inputs)
        }
    }

    /// Prints a JSON result that lacks its final newline.
    fn print_line(&self, layout: Layout, result: &[u8]) -> Result<()> {
        layout.print(&[result, b"\n"].concat(), self.json)
    }
}

/// `shop.har.gz` gives `shop-environment`, and standard input gives `capture-environment`.
fn default_bundle_folder(capture_path: &Path) -> PathBuf {
    let stem = match capture_path.file_prefix() {
        Some(stem) if stem != files::STANDARD_INPUT => stem,
        _ => "capture".as_ref(),
    };
    format!("{}-environment", stem.display()).into()
}

/// A path as the core is told it.
fn absolute_text(path: &Path) -> String {
    absolute(path).to_string_lossy().into_owned()
}
