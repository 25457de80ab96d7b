//! Lets a command take several captures or a folder, and tells those from its filter.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use afterwire_analysis::export::table::Extras;
use afterwire_base::error::Result;
use afterwire_core::boundary::operations::Request;
use clap::error::ErrorKind;
use clap::{Arg, ArgMatches, Args, FromArgMatches, ValueHint};

use crate::files::STANDARD_INPUT;
use crate::many::{self, captures_in, has_capture_name};
use crate::terminal;

const COMMANDS: &[&str] = &["diagnose", "export", "list", "secrets", "stats"];

/// The id of the words after the first path and the one that follows it.
const MORE: &str = "more";

const PATH_HELP: &str = "A capture, an Evidence file, a folder of them, or -. More may follow";

/// What a command was given beyond the request for one capture.
pub struct Several {
    /// Its paths, and then perhaps a filter.
    words: Vec<PathBuf>,
    takes_filter: bool,
    pub options: many::Options,
    pub extras: Extras,
}

impl Several {
    /// Adds the arguments to a command, if it is one that takes them.
    pub fn augment(command: clap::Command) -> clap::Command {
        let name = command.get_name().to_owned();
        if !COMMANDS.contains(&name.as_str()) {
            return command;
        }
        let about = command.get_about().cloned().unwrap_or_default();
        let more = Arg::new(MORE)
            .num_args(1..)
            .hide(true)
            .value_hint(ValueHint::AnyPath);
        let mut command = many::Options::augment_args(
            command.arg(more.value_parser(clap::value_parser!(OsString))),
        );
        if name == "export" {
            command = Extras::augment_args(command);
        }
        let filter = if name == "secrets" { "" } else { " [FILTER]" };
        let output = if name == "export" {
            " --output <FILE>"
        } else {
            ""
        };
        command
            // Each group of arguments has put its own comment there.
            .about(about)
            .long_about(None)
            .mut_args(|argument| {
                if argument.get_id() == "path" {
                    argument.help(PATH_HELP)
                } else {
                    argument
                }
            })
            .override_usage(format!(
                "afterwire {name} [OPTIONS]{output} <PATH>...{filter}"
            ))
    }

    /// `None` for a command that takes only one capture.
    pub fn from_matches(name: &str, matches: &ArgMatches) -> Result<Option<Self>, clap::Error> {
        if !COMMANDS.contains(&name) {
            return Ok(None);
        }
        let given = ["path", "filter", MORE]
            .into_iter()
            .filter_map(|id| matches.try_get_raw(id).ok()?);
        let words = Vec::from_iter(
            given
                .flatten()
                .filter(|word| !word.is_empty())
                .map(PathBuf::from),
        );

        let middle = words
            .get(1..words.len().saturating_sub(1))
            .unwrap_or_default();
        if middle
            .iter()
            .any(|word| word.to_string_lossy().contains(':') && !word.exists())
        {
            let advice =
                "a filter is one argument, after the paths: put its words in quotes together\n";
            return Err(clap::Error::raw(ErrorKind::UnknownArgument, advice));
        }
        Ok(Some(Self {
            words,
            takes_filter: name != "secrets",
            options: many::Options::from_arg_matches(matches)?,
            extras: match name {
                "export" => Extras::from_arg_matches(matches)?,
                _ => Extras::default(),
            },
        }))
    }

    /// The paths and the filter. `is_capture` looks into a file whose name does not tell.
    pub fn split(&self, is_capture: impl Fn(&Path) -> bool) -> (&[PathBuf], String) {
        let (last, paths) = match self.words.split_last() {
            Some((last, paths)) if self.takes_filter && !paths.is_empty() => (last, paths),
            _ => return (&self.words, String::new()),
        };
        if is_path(last, paths, is_capture) {
            return (&self.words, String::new());
        }

        let filter = last.to_string_lossy();
        let has_same_extension = last
            .extension()
            .is_some_and(|own| paths[0].extension() == Some(own));
        if last.exists() || has_same_extension {
            terminal::print_note(&format!(
                "{filter} is taken for a filter. If it is a path, put it first."
            ));
        }
        match filter.strip_prefix(" -") {
            Some(negated) => (paths, format!("-{negated}")),
            None => (paths, filter.into_owned()),
        }
    }
}

/// Whether a command's last word names captures, as the `earlier` ones do.
///
/// `api` or `main.js` is a filter even where there is such a folder or file, and so is `/home`. A missing
/// `b.har`, or `runs/tusday` after `runs/monday`, is a path, so that a slip does not give "0 calls".
fn is_path(word: &Path, earlier: &[PathBuf], is_capture: impl Fn(&Path) -> bool) -> bool {
    if word.is_dir() {
        let is_near_root = word.has_root() && word.components().count() <= 2;
        let may_have_captures = || {
            let captures = captures_in(word, &is_capture);
            captures.map_or(true, |mut captures| captures.next().is_some())
        };
        return earlier
            .iter()
            .any(|path| path.is_dir() && path.parent() == word.parent())
            || (!is_near_root && may_have_captures());
    }
    if word.exists() {
        return has_capture_name(word) || !word.is_file() || is_capture(word);
    }
    let is_plain = !word.to_string_lossy().contains([':', ' ', '*']);
    let folder = word.parent().filter(|folder| folder.file_name().is_some());
    let is_beside_earlier = folder.is_some() && earlier.iter().any(|path| path.parent() == folder);
    word == Path::new(STANDARD_INPUT) || (is_plain && (has_capture_name(word) || is_beside_earlier))
}

/// Sets the filter of a request for one capture.
pub fn set_filter(request: &mut Request, filter: String) {
    match request {
        Request::Diagnose(arguments) => arguments.filter = filter,
        Request::Export(arguments) => arguments.filter = filter,
        Request::List(arguments) => arguments.filter = filter,
        Request::Stats(arguments) => arguments.filter = filter,
        _ => {}
    }
}

/// Replaces each folder among the paths of `api` with the captures in it.
pub fn expand_folders(
    request: &mut Request,
    typed: &mut Vec<PathBuf>,
    is_capture: impl Fn(&Path) -> bool,
) -> Result<()> {
    let Request::Api(api) = request else {
        return Ok(());
    };
    for text in std::mem::take(&mut api.capture_paths) {
        let captures = if Path::new(&text).is_dir() {
            Vec::from_iter(captures_in(Path::new(&text), &is_capture)?)
        } else {
            Vec::new()
        };
        if captures.is_empty() {
            api.capture_paths.push(text);
        }
        api.capture_paths.extend(
            captures
                .iter()
                .map(|path| path.to_string_lossy().into_owned()),
        );
        typed.extend(captures);
    }
    Ok(())
}

/// The command line, with a space before each word such as `-mime:image` or `-png`. After several paths,
/// clap would take that filter for options.
pub fn with_negated_filters_marked() -> impl Iterator<Item = OsString> {
    let is_negated = |word: &str| {
        let is_output = word.starts_with("-o") && !word.contains(':');
        word.starts_with('-') && word.len() > 2 && !word.starts_with("--") && !is_output
    };
    std::env::args_os().map(move |word| match word.to_str() {
        Some(text) if is_negated(text) => format!(" {text}").into(),
        _ => word,
    })
}
