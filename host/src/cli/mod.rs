//! The command line: arguments in; a result or one error, and an exit status, out.

mod arguments;
mod plan;
mod plugin;
mod record;
mod standin;
mod triage;

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use afterwire_core::redaction::Declared;
use afterwire_core::{Code, Error, Result};
use arguments::{Arguments, Command};
use clap::{CommandFactory, Parser};
use plan::Plan;

use crate::files::{self, Roots};
use crate::job::{Failed, Job};
use crate::mitmdump::Mitmdump;
use crate::render::{self, Layout, Progress};
use crate::settings::{Memory, Settings};
use crate::watch::Watch;
use crate::{mcp, ui};

pub fn main() -> ExitCode {
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(usage) => return wrong_usage(&usage),
    };
    // A server's standard output is for the protocol alone.
    let json = arguments.json && !matches!(arguments.command, Command::Mcp { .. });
    match run(arguments) {
        Err(failed) if !files::is_closed_pipe(&failed.error) => {
            render::error(failed, json);
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn run(
    Arguments {
        command,
        json,
        memory_mib,
        timeout_ms,
        engine,
        plugins,
    }: Arguments,
) -> Result<(), Failed> {
    let (memory, mitmdump) = (
        Memory::configured(memory_mib.as_deref())?,
        Mitmdump::configured()?,
    );
    let with = |plugins| Settings {
        engine,
        memory,
        timeout: timeout_ms.map(Duration::from_millis),
        plugins,
    };
    let settings = || crate::plugins::load(&plugins, render::warning).map(|own| with(own.into()));
    let (operation, settings) = match command {
        Command::Operation(operation) => (*operation, settings()?),
        Command::Plugin(command) => match command.run(&plugins, json)? {
            Some((operation, plugins)) => (operation, with(plugins)),
            None => return Ok(()),
        },
        Command::StandIn(command) => {
            return Ok(command.run(&settings()?, mitmdump.as_ref(), json)?);
        }
        Command::Record(command) => return command.run(with(Default::default()), json),
        Command::Mcp {
            roots,
            allow_record,
        } => {
            return Ok(mcp::serve(
                settings()?,
                Roots::new(&roots)?,
                mitmdump,
                allow_record,
            )?);
        }
        Command::Completions { shell } => {
            // In memory first, since the generator panics at a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "afterwire", &mut script);
            return Ok(Layout::Command.print(&script, json)?);
        }
        Command::Manual { folder } => {
            let written = clap_mangen::generate_to(Arguments::command(), &folder);
            return written.map_err(|error| files::writing(&folder, "folder", &error).into());
        }
        Command::Ui { path, port } => {
            if !plugins.is_empty() {
                render::warning("The viewer runs in the browser, which has no plugins.");
            }
            return Ok(ui::serve(path.as_deref(), port, |url| {
                render::address(url, json)
            })?);
        }
    };
    let Plan {
        request,
        mut access,
        layout,
    } = Plan::of(operation, json)?;
    access.mitmdump = mitmdump;
    let is_streamed = layout == Layout::Rows;
    access.stream = is_streamed.then(|| render::rows(json));

    let watch = Arc::new(Watch::default());
    stop_on_interrupt(Arc::clone(&watch));
    // Rows on the terminal show progress by themselves, and a bar would tear them.
    let mut progress = Progress::new(!(is_streamed && io::stdout().is_terminal()));
    let finished = Job {
        request,
        access,
        settings,
    }
    .run(&watch, |spent| progress.update(spent, watch.thousandths()));
    drop(progress);

    let finished = finished?;
    let printed = layout.print(&finished.made.output, json);
    finished
        .outcome
        .warnings
        .iter()
        .for_each(|warning| render::warning(warning));
    Ok(printed?)
}

fn stop_on_interrupt(watch: Arc<Watch>) {
    // Without a handler the signal ends the process, which leaves nothing behind either.
    let _ = ctrlc::set_handler(move || {
        // A second signal is for a process that is stuck on its output.
        if watch.check().is_err() {
            std::process::exit(1);
        }
        watch.stop(interrupted());
    });
}

fn interrupted() -> Error {
    Error::new(
        Code::Cancelled,
        "the work was interrupted",
        "Run the command again.",
    )
}

/// Prints help, the version, or a usage error in the form that the rest of the line asks for.
fn wrong_usage(usage: &clap::Error) -> ExitCode {
    if !usage.use_stderr() {
        let _ = usage.print();
        return ExitCode::SUCCESS;
    }
    let words: Vec<_> = std::env::args_os()
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    let apart = words
        .windows(2)
        .filter(|pair| pair[0] == "--sensitive-value")
        .map(|pair| pair[1].as_str());
    let joined = words
        .iter()
        .filter_map(|word| word.strip_prefix("--sensitive-value="));
    let values: Vec<_> = apart.chain(joined).map(str::to_owned).collect();
    let (declared, text) = (Declared(&values), usage.render().to_string());
    let json = words.iter().any(|word| word == "--json");
    if json || declared.is_in(&text) {
        let reason = text
            .split("\n\n")
            .next()
            .unwrap_or_default()
            .trim_start_matches("error: ");
        let error = Error::new(Code::InvalidRequest, reason, "See `afterwire --help`.")
            .issue("arguments", reason);
        render::error(declared.error(error).into(), json);
    } else {
        let _ = usage.print();
    }
    ExitCode::from(2)
}
