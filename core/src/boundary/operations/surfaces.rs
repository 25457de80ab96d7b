//! Makes a command, an MCP tool and an npm function of an operation's arguments.
//!
//! A [`Row`] of the table of operations goes in. An [`Offer`] comes out, which no longer has the
//! operation's type, so that a front end can loop over all of them.

use afterwire_analysis::filter;
use afterwire_base::cli;
use afterwire_base::prelude::*;
use clap::{Arg, ArgAction, ArgMatches, Args, ValueHint};
use schemars::{JsonSchema, Schema, SchemaGenerator};

use super::{Operation, Request};

const REPEAT_HELP: &str = "; repeat for more";

/// The names that help gives to a value which is a path.
const PATH_VALUE_NAMES: &[&str] = &["PATH", "FILE", "A", "B"];

/// One operation, on each surface that offers it.
pub struct Offer {
    /// Its name in a request, which is also that of its command.
    pub name: &'static str,
    /// On the command line.
    pub command: Option<Command>,
    /// Over MCP.
    pub tool: Option<Tool>,
    /// In the npm package.
    pub function: Option<Function>,
}

/// A subcommand of `afterwire`.
pub struct Command {
    /// Adds the help and the arguments to an empty subcommand.
    pub define: fn(clap::Command) -> clap::Command,
    /// Makes a request of the words that matched them.
    pub parse: ParseMatches,
}

type ParseMatches = Box<dyn Fn(&ArgMatches) -> Result<Request, clap::Error>>;

/// An MCP tool.
pub struct Tool {
    /// What an agent is told of it.
    pub about: About,
    /// The JSON Schema of its arguments.
    pub schema: fn(SchemaGenerator) -> Schema,
    /// Makes a request of its arguments, which are JSON text.
    pub parse: ParseJson,
}

type ParseJson = Box<dyn Fn(&str) -> Result<Request> + Send + Sync>;

/// What an agent is told of a tool.
#[derive(Clone, Copy)]
pub struct About {
    /// The name to call it by.
    pub name: &'static str,
    /// A few words for a person.
    pub title: &'static str,
    /// When to call it, and what to do with its result.
    pub description: &'static str,
    /// What a call changes.
    pub effect: Effect,
}

/// What a call of a tool changes, from least to most. A client may ask its user before any but the first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// Nothing.
    None,
    /// A setting, so a second call changes nothing more.
    Sets,
    /// It adds a file or a folder.
    Adds,
    /// It sends requests to a live application.
    Requests,
}

/// What an operation needs beyond [`Operation`] to be an MCP tool.
pub trait AsTool: JsonSchema + Sized {
    /// What an agent is told of it.
    const ABOUT: About;

    /// Reads the arguments from JSON text, and checks all that needs no file.
    fn from_tool_arguments(text: &str) -> Result<Self>;
}

/// A function of the npm package.
pub struct Function {
    /// Its name in JavaScript.
    pub name: &'static str,
    /// Registers the operation's arguments with a generator, and gives a reference to them.
    pub arguments: fn(&mut SchemaGenerator) -> Schema,
    /// The same for [`Operation::Output`].
    pub output: fn(&mut SchemaGenerator) -> Schema,
    /// How its promise holds that output.
    pub returns: Returns,
}

/// What an npm function resolves to.
#[derive(Clone, Copy)]
pub enum Returns {
    /// The output.
    Output,
    /// An array with an output for each line.
    Lines,
    /// `{har, report}`: the file that was made, and the output.
    HarAndReport,
}

/// A row of the table of operations. Each method offers the operation `T` on one surface.
pub(super) struct Row<T> {
    pub offer: Offer,
    into_request: fn(T) -> Request,
}

impl<T: Operation + 'static> Row<T> {
    pub fn new(name: &'static str, into_request: fn(T) -> Request) -> Self {
        let offer = Offer {
            name,
            command: None,
            tool: None,
            function: None,
        };
        Self {
            offer,
            into_request,
        }
    }

    pub fn command(mut self) -> Self
    where
        T: Args,
    {
        let into_request = self.into_request;
        self.offer.command = Some(Command {
            define: |command| apply_conventions(T::augment_args(command)),
            parse: Box::new(move |matches| T::from_arg_matches(matches).map(into_request)),
        });
        self
    }

    pub fn tool(mut self) -> Self
    where
        T: AsTool,
    {
        let into_request = self.into_request;
        self.offer.tool = Some(Tool {
            about: T::ABOUT,
            schema: SchemaGenerator::into_root_schema_for::<T>,
            parse: Box::new(move |text| T::from_tool_arguments(text).map(into_request)),
        });
        self
    }
}

impl<T: Operation<Output: JsonSchema> + JsonSchema> Row<T> {
    pub fn function(self, name: &'static str) -> Self {
        self.function_returning(name, Returns::Output)
    }

    pub fn function_of_lines(self, name: &'static str) -> Self {
        self.function_returning(name, Returns::Lines)
    }

    pub fn function_with_har(self, name: &'static str) -> Self {
        self.function_returning(name, Returns::HarAndReport)
    }

    fn function_returning(mut self, name: &'static str, returns: Returns) -> Self {
        self.offer.function = Some(Function {
            name,
            arguments: SchemaGenerator::subschema_for::<T>,
            output: SchemaGenerator::subschema_for::<T::Output>,
            returns,
        });
        self
    }
}

/// Gives every command the same treatment of filters, paths and options that can be repeated.
fn apply_conventions(command: clap::Command) -> clap::Command {
    let has_filter = command.get_arguments().any(is_filter);
    let command = command.mut_args(|argument| {
        if is_filter(&argument) {
            as_filter(argument)
        } else if is_path(&argument) {
            argument
                .value_parser(cli::path())
                .value_hint(ValueHint::AnyPath)
        } else {
            note_repetition(argument)
        }
    });
    if has_filter {
        command.after_help(filter::help())
    } else {
        command
    }
}

fn is_filter(argument: &Arg) -> bool {
    argument.get_id() == "filter"
}

fn is_path(argument: &Arg) -> bool {
    let value_names = argument.get_value_names().unwrap_or_default();
    value_names
        .iter()
        .any(|name| PATH_VALUE_NAMES.contains(&name.as_str()))
}

/// A filter may be left out, and may start with a dash, as `-mime:image` does. One that starts with
/// two is a mistyped option.
fn as_filter(argument: Arg) -> Arg {
    let parse = |text: &str| {
        if text.starts_with("--") {
            return Err("there is no such option");
        }
        Ok(text.to_owned())
    };
    argument
        .required(false)
        .default_value("")
        .hide_default_value(true)
        .allow_hyphen_values(true)
        .value_parser(parse)
}

/// Ends the help of an option that can be repeated by saying so, unless it does.
fn note_repetition(argument: Arg) -> Arg {
    let can_repeat = matches!(argument.get_action(), ArgAction::Append);
    let help = argument.get_help().cloned().unwrap_or_default().to_string();
    if !can_repeat || argument.is_positional() || help.contains(REPEAT_HELP) {
        return argument;
    }
    argument.help(help + REPEAT_HELP)
}
