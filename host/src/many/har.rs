//! `export` of several captures as one HAR.
//!
//! The core writes a HAR of each, with its log on the first line and an entry on each further one. Those
//! are joined here. Each entry and page names its capture in `_capture`.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek};
use std::path::Path;

use afterwire_analysis::export::Report;
use afterwire_analysis::triage::InFile;
use afterwire_base::error::Result;
use afterwire_base::tree::{Arena, Member, Value};
use afterwire_base::{json, limits};
use afterwire_core::boundary::operations::{Export, Request};
use serde::Serialize;

use super::run::Run;
use crate::files::{self, OutputFile, OutputTarget};
use crate::{errors, render};

/// How a joined HAR starts, up to the version of its creator.
const START: &str = r#"{"log":{"version":"1.2","comment":"Joined from several captures.","creator":{"name":"afterwire","version":""#;

#[derive(Default, Serialize)]
struct Written {
    entries: u64,
    files: Vec<InFile<Report>>,
}

pub(super) fn write(run: &mut Run, arguments: &Export) -> Result<()> {
    let mut har = JoinedHar::begin(start_output(run, &arguments.output)?)?;
    let mut written = Written::default();
    let request_for = |capture_path| {
        Request::Export(Export {
            capture_path,
            ..arguments.clone()
        })
    };
    run.for_each(request_for, |input, mut reply, _| {
        let report: Report = reply.parse()?;
        har.append(&input.name, &*reply.file.ok_or_else(errors::misuse)?)?;
        written.entries += report.entries;
        written.files.push(InFile::new(&input.name, report));
        Ok(())
    })?;
    har.finish()?;
    run.print(&written, |out, written| {
        render::write_joined_report(out, written.entries, &written.files)
    })
}

pub(super) fn is_joined(path: &str) -> bool {
    let mut start = [0; START.len()];
    // Not a pipe, which would be waited for.
    Path::new(path).is_file()
        && File::open(path).is_ok_and(|mut file| file.read_exact(&mut start).is_ok())
        && start == START.as_bytes()
}

/// Opens the file that `export` writes. It appears only once it is committed.
pub(super) fn start_output(run: &Run, path: &str) -> Result<OutputFile> {
    let target = OutputTarget::Named {
        path: Path::new(path).to_owned(),
        argument: "output",
        may_replace: true,
    };
    target.start(run.inputs.iter().map(|input| &input.path))
}

struct JoinedHar {
    output: OutputFile,
    /// The JSON of each page so far. They are written last.
    pages: Vec<String>,
    has_entries: bool,
    captures: u64,
    arena: Arena,
}

impl JoinedHar {
    fn begin(mut output: OutputFile) -> Result<Self> {
        output.write(START.as_bytes())?;
        output.write(concat!(env!("CARGO_PKG_VERSION"), r#""},"entries":["#).as_bytes())?;
        Ok(Self {
            output,
            pages: Vec::new(),
            has_entries: false,
            captures: 0,
            arena: Arena::new(),
        })
    }

    fn append(&mut self, name: &str, mut har: &File) -> Result<()> {
        self.captures += 1;
        har.rewind().map_err(|error| files::scratch_error(&error))?;
        for (index, line) in BufReader::new(har).lines().enumerate() {
            let line = line.map_err(|error| files::scratch_error(&error))?;
            self.arena.reset();
            if index == 0 {
                let closed = format!("{line}]}}}}");
                let log = json::parse(&closed, &self.arena, limits::EVIDENCE_NESTING)?.get("log");
                let pages = Vec::from_iter(
                    log.get("pages")
                        .items()
                        .iter()
                        .map(|&page| self.relabel(page, "id", name)),
                );
                self.pages.extend(pages);
            } else if line.starts_with('{') {
                let entry = json::parse(
                    line.trim_end_matches(','),
                    &self.arena,
                    limits::EVIDENCE_NESTING,
                )?;
                let separator = if self.has_entries { ",\n" } else { "\n" };
                let entry = self.relabel(entry, "pageref", name);
                self.output.write([separator, &entry].concat().as_bytes())?;
                self.has_entries = true;
            }
        }
        Ok(())
    }

    /// The JSON of a page or an entry, with its capture's name. Every HAR has a `page_1`, so the
    /// member that has a page's id gets the capture's number in front.
    fn relabel(&self, object: Value<'_>, id_member: &str, capture: &str) -> String {
        let own = object
            .members()
            .iter()
            .filter(|member| !member.is("_capture"));
        let members =
            own.map(
                |&member| match member.value.text().filter(|_| member.is(id_member)) {
                    Some(id) => Member {
                        value: Value::string(&self.arena, &format!("{}/{id}", self.captures)),
                        ..member
                    },
                    None => member,
                },
            );
        json::to_exact_string(Value::object(
            &self.arena,
            members.chain([Member::new("_capture", capture)]),
        ))
    }

    fn finish(mut self) -> Result<()> {
        self.output
            .write(format!("\n],\"pages\":[{}]}}}}\n", self.pages.join(",\n")).as_bytes())?;
        self.output.commit()?;
        Ok(())
    }
}
