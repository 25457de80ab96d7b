//! Turns a command into the core's request, the files that it may touch, and the way to print its result.

use std::path::{Path, PathBuf};

use afterwire_core::formats::Validation;
use afterwire_core::operations::{
    Api, Detail, Diff, Export, Inspect, List, Sanitize, Secrets, Show, Stats, Trace, ViewRequest,
};
use afterwire_core::protobuf::{Options, SchemaChoice};
use afterwire_core::{Request, Result, limits};

use super::arguments::{self, Operation};
use super::triage::{self, Selection};
use crate::files::{Access, Links, Target, absolute, read_text};
use crate::render::Layout;

pub struct Plan {
    pub request: Request,
    pub access: Access,
    /// How a person sees the result.
    pub layout: Layout,
}

impl Plan {
    pub fn of(operation: Operation, json: bool) -> Result<Self> {
        match operation {
            Operation::List(triage::List {
                selection: Selection { path, filter },
                sort,
                reverse,
                limit,
            }) => Ok(Self::on(&path, Layout::Rows, |capture_path| {
                Request::List(List {
                    capture_path,
                    filter,
                    sort,
                    reverse,
                    limit,
                })
            })),
            Operation::Show(arguments::Show {
                path,
                ordinal,
                body,
                curl,
                reveal,
                protobuf,
            }) => {
                let protobuf = options(protobuf);
                let layout = if curl {
                    Layout::Command
                } else if body.is_some() {
                    Layout::Bytes
                } else {
                    Layout::Record
                };
                Ok(Self::on(&path, layout, |capture_path| {
                    Request::Show(Show {
                        capture_path,
                        ordinal,
                        body,
                        curl,
                        reveal,
                        protobuf,
                    })
                }))
            }
            Operation::Stats(triage::Stats {
                selection: Selection { path, filter },
                limit,
            }) => Ok(Self::on(&path, Layout::Stats, |capture_path| {
                Request::Stats(Stats {
                    capture_path,
                    filter,
                    limit,
                })
            })),
            Operation::Trace(triage::Trace {
                path,
                value,
                reveal,
            }) => Ok(Self::on(&path, Layout::Trail, |capture_path| {
                Request::Trace(Trace {
                    capture_path,
                    value,
                    reveal,
                })
            })),
            Operation::Diff(triage::Diff {
                a,
                b,
                filter,
                ignore,
            }) => {
                let inputs = [a, b].map(|path| absolute(&path));
                let capture_paths = inputs
                    .each_ref()
                    .map(|path| path.to_string_lossy().into_owned());
                Ok(Self::new(
                    Request::Diff(Diff {
                        capture_paths,
                        filter,
                        ignore,
                    }),
                    inputs,
                    Layout::Diff,
                ))
            }
            Operation::Secrets(triage::Secrets { path, rules }) => {
                let options = rules.into();
                Ok(Self::on(&path, Layout::Secrets, |capture_path| {
                    Request::Secrets(Secrets {
                        capture_path,
                        options,
                    })
                }))
            }
            Operation::Sanitize(triage::Sanitize {
                copy,
                rules,
                sensitive_values,
                drop_bodies,
            }) => Ok(Self::copying(copy, |capture_path, filter| {
                Request::Sanitize(Sanitize {
                    capture_path,
                    filter,
                    options: rules.into(),
                    sensitive_values,
                    drop_bodies,
                })
            })),
            Operation::Export(triage::Export { copy, reveal }) => {
                Ok(Self::copying(copy, |capture_path, filter| {
                    Request::Export(Export {
                        capture_path,
                        filter,
                        reveal,
                    })
                }))
            }
            Operation::Api(arguments::Api {
                paths,
                origin,
                openapi,
                examples,
            }) => {
                let inputs: Vec<_> = paths.iter().map(|path| absolute(path)).collect();
                let capture_paths = inputs
                    .iter()
                    .map(|path| path.to_string_lossy().into_owned())
                    .collect();
                let layout = if openapi {
                    Layout::Json
                } else {
                    Layout::Manifest
                };
                Ok(Self::new(
                    Request::Api(Api {
                        capture_paths,
                        origin,
                        openapi,
                        examples,
                    }),
                    inputs,
                    layout,
                ))
            }
            Operation::Inspect(arguments) => Ok(Self::inspect(arguments, json)),
            Operation::View {
                source,
                view: Some(view),
            } => {
                let input = absolute(&source);
                let request = ViewRequest::of_file(input.to_string_lossy().into_owned(), &view)?;
                Ok(Self::new(
                    Request::View(request),
                    Some(input),
                    Layout::Evidence,
                ))
            }
            Operation::View {
                source: request,
                view: None,
            } => {
                let mut request = ViewRequest::from_json(&request_text(&request)?)?;
                let input = request
                    .source
                    .path
                    .as_ref()
                    .map(|path| absolute(Path::new(path)));
                request.source.path = input
                    .as_ref()
                    .map(|path| path.to_string_lossy().into_owned());
                Ok(Self::new(Request::View(request), input, Layout::Evidence))
            }
        }
    }

    fn inspect(arguments: arguments::Inspect, json: bool) -> Self {
        let arguments::Inspect {
            path,
            format,
            records,
            detail,
            sensitive_values,
            lenient,
            evidence_output,
            decompress,
            protobuf,
        } = arguments;
        let request = if evidence_output.is_some() {
            Request::Keep
        } else {
            Request::Inspect
        };
        let mut plan = Self::on(&path, Layout::Evidence, |capture_path| {
            request(Inspect {
                capture_path,
                format,
                detail: detail.or((!json && records.is_empty()).then_some(Detail::Summary)),
                record_ordinals: Some(records).filter(|records| !records.is_empty()),
                sensitive_values,
                validation: if lenient {
                    Validation::Lenient
                } else {
                    Validation::Strict
                },
                decompress,
                protobuf: options(protobuf),
            })
        });
        let file = evidence_output.map(|path| Target::Named {
            path,
            argument: "evidence_output",
            may_replace: true,
        });
        plan.access = Access {
            links: Links::Refuse,
            file,
            ..plan.access
        };
        plan
    }

    fn copying(copy: triage::Copy, request: impl FnOnce(String, String) -> Request) -> Self {
        let triage::Copy {
            selection: Selection { path, filter },
            output,
        } = copy;
        let mut plan = Self::on(&path, Layout::Report, |capture_path| {
            request(capture_path, filter)
        });
        plan.access.file = Some(Target::Named {
            path: output,
            argument: "output",
            may_replace: true,
        });
        plan
    }

    fn on(path: &Path, layout: Layout, request: impl FnOnce(String) -> Request) -> Self {
        let input = absolute(path);
        Self::new(
            request(input.to_string_lossy().into_owned()),
            Some(input),
            layout,
        )
    }

    fn new(request: Request, inputs: impl IntoIterator<Item = PathBuf>, layout: Layout) -> Self {
        Self {
            access: Access::reading(&request, Vec::from_iter(inputs)),
            request,
            layout,
        }
    }
}

fn options(
    arguments::Protobuf {
        schema,
        message,
        framing,
        body_pointers,
    }: arguments::Protobuf,
) -> Options {
    let choice = |path: PathBuf| SchemaChoice {
        descriptor_set_path: absolute(&path).to_string_lossy().into_owned(),
        message_type: message,
    };
    Options {
        schema: schema.map(choice),
        framing,
        body_pointers: Some(body_pointers).filter(|pointers| !pointers.is_empty()),
    }
}

/// A request given as JSON text, as a file, or on standard input.
fn request_text(argument: &Path) -> Result<String> {
    let remedy =
        "For a view of a capture or an Evidence file, name the view as well: `view FILE capture`.";
    match argument
        .to_str()
        .filter(|text| text.trim_start().starts_with('{'))
    {
        Some(text) => Ok(text.to_owned()),
        None => read_text(argument, "request", limits::REQUEST_BYTES, remedy),
    }
}
