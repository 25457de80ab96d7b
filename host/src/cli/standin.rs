//! The commands that serve, bundle and score a stand-in. These doc comments are the help text.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use afterwire_base::error::Result;
use afterwire_core::boundary::views::ViewSource;
use afterwire_standin::standin::{Message, Opening};
use clap::{Args, Subcommand};

use crate::bundle::{Build, Builder};
use crate::files::{self, Access, absolute};
use crate::mitmdump::Mitmdump;
use crate::render::{self, Layout};
use crate::settings::Settings;
use crate::standin::{self, Keeper, Listening};
use crate::watch::Watch;

#[derive(Subcommand)]
pub enum Command {
    /// Serve a stand-in for the recorded application, which keeps state
    Serve {
        #[command(flatten)]
        capture: Capture,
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
    #[command(flatten)]
    listening: Listening,
}

fn text(path: &Path) -> String {
    absolute(path).to_string_lossy().into_owned()
}

impl Command {
    pub fn run(self, settings: &Settings, mitmdump: Option<&Mitmdump>, json: bool) -> Result<()> {
        let watch = Arc::new(Watch::default());
        let access = |paths: &[&Path]| Access {
            mitmdump: mitmdump.cloned(),
            ..Access::of(paths.iter().map(|own| absolute(own)).collect())
        };
        let opener =
            |Capture { path, origin }, other: Option<&Path>, manifest_path, replay_only| {
                let access = access(&[&path, other.unwrap_or(&path)]);
                let opening = Opening {
                    source: ViewSource::file(text(&path)),
                    manifest_path,
                    origin,
                    replay_only,
                };
                let (settings, watch) = (settings.clone(), Arc::clone(&watch));
                move || Keeper::open(opening, access, settings, watch)
            };
        let serve = |capture,
                     manifest: Option<&Path>,
                     Serving {
                         replay_only,
                         listening,
                     }| {
            let open = opener(capture, manifest, manifest.map(text), replay_only);
            standin::serve(open, listening, |url, description| {
                render::standin::ready(url, description, json)
            })
        };
        let print = |layout: Layout, output: &[u8]| layout.print(&[output, b"\n"].concat(), json);
        match self {
            Self::Serve { capture, serving } => serve(capture, None, serving),
            Self::EnvironmentServe {
                manifest,
                evidence,
                serving,
            } => {
                let path =
                    evidence.unwrap_or_else(|| manifest.with_file_name(crate::bundle::EVIDENCE));
                serve(Capture { path, origin: None }, Some(&manifest), serving)
            }
            Self::EnvironmentCompare { capture, probe } => {
                let mut keeper = opener(capture, Some(&probe), None, false)()?;
                print(
                    Layout::Score,
                    &keeper.handle(Message::Compare(text(&probe)))?.body,
                )
            }
            Self::EnvironmentBuild {
                capture: Capture { path, origin },
                dir,
                dry_run,
            } => {
                super::stop_on_interrupt(Arc::clone(&watch));
                let stem = path
                    .file_prefix()
                    .filter(|&own| own != files::STANDARD_INPUT)
                    .unwrap_or("capture".as_ref());
                let folder =
                    dir.unwrap_or_else(|| format!("{}-environment", stem.display()).into());
                let build = Build {
                    source: ViewSource::file(text(&path)),
                    output_path: Some(text(&folder)),
                    origin,
                    dry_run,
                };
                let report = Builder {
                    access: &|| access(&[&path]),
                    settings,
                    watch: &watch,
                }
                .build(build)?;
                report
                    .warnings
                    .iter()
                    .for_each(|warning| render::warning(warning));
                print(
                    Layout::Bundle,
                    serde_json::json!(report).to_string().as_bytes(),
                )
            }
        }
    }
}
