//! The command line: arguments in; a result or one error, and an exit status, out.
//!
//! The status is 0 for success, 1 for a failure and 2 for wrong usage.

mod arguments;
mod operation;
mod plan;
mod plugin;
mod record;
mod several;
mod standin;
mod usage;

use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use afterwire_base::error::{Code, Error, Result};
use afterwire_capture::formats::is_no_capture;
use afterwire_core::boundary::operations::{List, Request};
use arguments::{Arguments, Command};
use clap::{CommandFactory, Parser};
use operation::Operation;
use plan::Plan;

use crate::files::{self, Roots};
use crate::job::{Failed, Job};
use crate::mitmdump::Mitmdump;
use crate::plugins::Plugins;
use crate::render::{self, Layout, Progress};
use crate::settings::{MemoryLimit, Settings};
use crate::terminal;
use crate::watch::Watch;
use crate::world::Access;
use crate::{many, mcp, plugins, ui};

pub fn main() -> ExitCode {
    let arguments = match Arguments::try_parse().or_else(|usage| {
        Arguments::try_parse_from(several::with_negated_filters_marked()).map_err(|_| usage)
    }) {
        Ok(arguments) => arguments,
        Err(usage) => return usage::report(&usage),
    };
    // A server's standard output is for the protocol alone.
    let json = arguments.json && !matches!(arguments.command, Command::Mcp { .. });
    match run(arguments) {
        Ok(status) => status,
        // The reader has all that it wanted, as in `afterwire list a.har | head`.
        Err(failed) if files::is_closed_pipe(&failed.error) => ExitCode::SUCCESS,
        Err(failed) => {
            render::print_error(failed, json);
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: Arguments) -> Result<ExitCode, Failed> {
    let json = arguments.json;
    let memory = MemoryLimit::from_flag_or_environment(arguments.memory_mib.as_deref())?;
    let mitmdump = Mitmdump::configured()?;
    let settings_with = |plugins: Plugins| Settings {
        engine: arguments.engine,
        memory,
        timeout: arguments.timeout_ms.map(Duration::from_millis),
        plugins,
        key_log: arguments.keylog.clone(),
    };
    // Only a command that reads captures loads the plugins.
    let load_settings = || -> Result<Settings> {
        let plugins = plugins::load(&arguments.plugins, terminal::print_warning)?;
        Ok(settings_with(plugins.into()))
    };

    match arguments.command {
        Command::Operation(operation) => {
            return run_command(*operation, load_settings()?, mitmdump, json);
        }
        Command::View { source, view } => {
            let settings = load_settings()?;
            run_operation(
                plan::view(source, view.as_deref())?,
                settings,
                mitmdump,
                json,
            )?;
        }
        Command::Plugin(command) => {
            if let Some((operation, plugins)) = command.run(&arguments.plugins, json)? {
                run_operation(operation, settings_with(plugins), mitmdump, json)?;
            }
        }
        Command::StandIn(command) => command.run(&load_settings()?, mitmdump.as_ref(), json)?,
        Command::Record(command) => command.run(settings_with(Plugins::default()), json)?,
        Command::Mcp {
            roots,
            allow_record,
        } => {
            mcp::serve(
                load_settings()?,
                Roots::new(&roots)?,
                mitmdump,
                allow_record,
            )?;
        }
        Command::Ui { path, port } => {
            if !arguments.plugins.is_empty() {
                terminal::print_warning("The viewer runs in the browser, which has no plugins.");
            }
            ui::serve(path.as_deref(), arguments.keylog.as_deref(), port, |url| {
                terminal::announce_viewer(url, json)
            })?;
        }
        Command::Completions { shell } => print_completions(shell, json)?,
        Command::Manual { folder } => write_manual(&folder)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Runs a command of the core's table, on one capture or on several.
fn run_command(
    mut operation: Operation,
    settings: Settings,
    mitmdump: Option<Mitmdump>,
    json: bool,
) -> Result<ExitCode, Failed> {
    let is_capture = |path: &Path| is_capture(path, &settings);
    several::expand_folders(&mut operation.request, &mut operation.typed, is_capture)?;
    let Some(several) = operation.several.take() else {
        return run_operation(operation, settings, mitmdump, json);
    };
    let (paths, filter) = several.split(is_capture);
    several::set_filter(&mut operation.request, filter);

    let is_for_table = many::is_for_table(&operation.request);
    if !is_for_table && !several.extras.is_empty() {
        return Err(many::extras_without_table().into());
    }
    if !is_for_table && paths.len() <= 1 && !paths.iter().any(|path| path.is_dir()) {
        return run_operation(operation, settings, mitmdump, json);
    }

    let mut inputs = many::Inputs::find(paths, several.options.skip_others);
    if let Request::Export(export) = &operation.request
        && many::is_earlier_output(&export.output)
    {
        inputs.leave_out_if_found(Path::new(&export.output), paths);
    }
    let threads = several
        .options
        .jobs
        .or(std::thread::available_parallelism().ok());
    let watch = Arc::new(Watch::default());
    stop_on_interrupt(Arc::clone(&watch));
    let mut run = many::Run::new(
        inputs,
        threads.map_or(1, usize::from),
        settings,
        mitmdump,
        watch,
        json,
    );
    match many::run(&mut run, operation.request, several.extras) {
        // A check fails whether or not anybody was reading.
        Err(error) if !files::is_closed_pipe(&error) => Err(error.into()),
        _ if run.has_succeeded() => Ok(ExitCode::SUCCESS),
        _ => Ok(ExitCode::FAILURE),
    }
}

/// Whether the engine takes a file for a capture, even a faulty one.
fn is_capture(path: &Path, settings: &Settings) -> bool {
    let path = files::absolute(path);
    let list = List {
        capture_path: path.to_string_lossy().into_owned(),
        limit: Some(0),
        ..List::default()
    };
    let job = Job {
        request: Request::List(list),
        access: Access::for_inputs(vec![path]),
        settings: settings.clone(),
    };
    let failure = job.run(&Arc::default(), |_| {}).err();
    !failure.is_some_and(|failed| is_no_capture(&failed.error))
}

/// Runs one request to its end, and prints its result and then its warnings.
fn run_operation(
    operation: Operation,
    settings: Settings,
    mitmdump: Option<Mitmdump>,
    json: bool,
) -> Result<ExitCode, Failed> {
    let Plan {
        request,
        mut access,
        layout,
    } = Plan::new(operation, json);
    access.mitmdump = mitmdump;
    let is_streamed = layout == Layout::Rows;
    access.stream = is_streamed.then(|| render::row_printer(json));
    let job = Job {
        request,
        access,
        settings,
    };

    let watch = Arc::new(Watch::default());
    stop_on_interrupt(Arc::clone(&watch));
    // Rows on the terminal show progress by themselves, and a bar would tear them.
    let shows_rows = is_streamed && io::stdout().is_terminal();
    let mut progress = Progress::new(!shows_rows);
    let result = job.run(&watch, |spent| {
        progress.update(spent, watch.pass_thousandths())
    });
    drop(progress);

    let finished = result?;
    let printed = layout.print(&finished.products.output, json);
    for warning in &finished.outcome.warnings {
        terminal::print_warning(warning);
    }
    // A check fails whether or not anybody was reading.
    if finished.outcome.fails_check && printed.as_ref().err().is_none_or(files::is_closed_pipe) {
        return Ok(ExitCode::FAILURE);
    }
    printed?;
    Ok(ExitCode::SUCCESS)
}

fn print_completions(shell: clap_complete::Shell, json: bool) -> Result<()> {
    // In memory first, since the generator panics at a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "afterwire", &mut script);
    Layout::Command.print(&script, json)
}

fn write_manual(folder: &Path) -> Result<()> {
    clap_mangen::generate_to(Arguments::command(), folder)
        .map_err(|error| files::write_error(folder, "folder", &error))
}

/// Has Ctrl-C stop the work, so that it cleans up and reports `cancelled`.
fn stop_on_interrupt(watch: Arc<Watch>) {
    // Without a handler the signal ends the process, which leaves nothing behind either.
    let _ = ctrlc::set_handler(move || {
        // A second signal is for a process that is stuck on its output.
        if watch.check_not_stopped().is_err() {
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
