//! Takes a command's request, and works out the files that it may touch and how to print its result.

use std::path::{Path, PathBuf};

use afterwire_base::error::Result;
use afterwire_base::limits;
use afterwire_core::boundary::operations::{Detail, FileUse, Inspect, Keep, Request, ViewRequest};

use super::operation::Operation;
use crate::files::{Links, OutputTarget, absolute, read_text};
use crate::render::Layout;
use crate::world::Access;

/// All that is needed to run a command that is one request to the core.
pub struct Plan {
    /// Its inputs' paths are absolute.
    pub request: Request,
    pub access: Access,
    /// How a person sees the result.
    pub layout: Layout,
}

impl Plan {
    /// `json` is whether the result is for a program.
    pub fn new(operation: Operation, json: bool) -> Self {
        let mut request = match operation.request {
            Request::Inspect(inspect) => inspection(inspect, json),
            request => request,
        };
        Self {
            access: grant_files(&mut request, &operation.typed),
            layout: Layout::for_request(&request),
            request,
        }
    }
}

/// `afterwire view SOURCE VIEW` or, without a view, `afterwire view REQUEST`.
pub fn view(source: PathBuf, view: Option<&str>) -> Result<Operation> {
    let request = match view {
        Some(view) => ViewRequest::of_file(source.to_string_lossy().into_owned(), view)?,
        None => ViewRequest::from_json(&request_text(&source)?)?,
    };
    Ok(Operation {
        request: Request::View(request),
        typed: vec![source],
        several: None,
    })
}

/// A request given as JSON text, as a file, or on standard input.
fn request_text(argument: &Path) -> Result<String> {
    if let Some(text) = argument.to_str()
        && text.trim_start().starts_with('{')
    {
        return Ok(text.to_owned());
    }
    let remedy =
        "For a view of a capture or an Evidence file, name the view as well: `view FILE capture`.";
    read_text(argument, "request", limits::REQUEST_BYTES, remedy)
}

/// A person who selects no record wants a summary, and `--evidence-output` keeps the Evidence.
fn inspection(mut inspect: Inspect, json: bool) -> Request {
    if !json && inspect.record_ordinals.is_none() {
        inspect.detail.get_or_insert(Detail::Summary);
    }
    if inspect.evidence_output.is_some() {
        Request::Keep(Keep(inspect))
    } else {
        Request::Inspect(inspect)
    }
}

/// Gives access to the files that the request names, and makes the paths of its inputs absolute.
fn grant_files(request: &mut Request, typed: &[PathBuf]) -> Access {
    let as_typed = |text: &str| {
        let exact = typed.iter().find(|path| path.to_string_lossy() == text);
        exact.cloned().unwrap_or_else(|| text.into())
    };
    let make_absolute = |text: &mut String| {
        let path = absolute(&as_typed(text));
        *text = path.to_string_lossy().into_owned();
        path
    };

    let mut access = Access::default();
    for file in request.files() {
        match file {
            FileUse::Reads(path) => access.inputs.push(make_absolute(path)),
            FileUse::Attests(path) => {
                access.inputs.push(make_absolute(path));
                access.links = Links::Refuse;
            }
            FileUse::Views(source) => access
                .inputs
                .extend(source.path.as_mut().map(make_absolute)),
            FileUse::ReadsSchema(path) => access.schema = Some(make_absolute(path)),
            FileUse::Writes {
                path,
                argument,
                may_replace,
            } => {
                let path = as_typed(path);
                access.output_file = Some(OutputTarget::Named {
                    path,
                    argument,
                    may_replace,
                });
            }
            // Only the MCP server outlives a request, so no command has Evidence retained.
            FileUse::Retains => {}
        }
    }
    access
}
