//! `list` of several captures: the lines of each in turn, or all of them sorted together.

use std::io::{self, BufRead, BufReader};

use afterwire_base::error::Result;
use afterwire_core::boundary::operations::{List, Request};
use afterwire_core::boundary::views::{Rank, Row, Sort};

use super::run::Run;
use crate::files;
use crate::render::{self, FileRows};

/// How many lines are printed at once.
const PRINTED_TOGETHER: usize = 1024;

/// The JSON of a row, with its file.
type Line = String;

pub(super) fn list(run: &mut Run, arguments: &List) -> Result<()> {
    let limit = arguments
        .limit
        .map_or(usize::MAX, |limit| limit.try_into().unwrap_or(usize::MAX));
    let mut printer = Printer {
        table: (!run.json).then(FileRows::default),
        room: limit,
    };
    if arguments.reverse && arguments.sort.is_none() {
        run.inputs.reverse();
    }

    // The first lines of all are among the first of each capture, so each is sorted and cut by itself first.
    // Not by size: alone, a capture also ranks a size that it only declares, which its lines do not show.
    let own_limit = arguments
        .limit
        .filter(|_| !matches!(arguments.sort, Some(Sort::Size)));
    let request_for = |capture_path| {
        Request::List(List {
            capture_path,
            limit: own_limit,
            ..arguments.clone()
        })
    };
    let mut ranked: Vec<(Option<Rank>, Line)> = Vec::new();
    run.for_each(request_for, |input, reply, _| {
        let file = serde_json::Value::from(input.name.as_str());
        let mut lines = Vec::new();
        for line in BufReader::new(reply.output).lines() {
            let line = line.map_err(|error| files::scratch_error(&error))?;
            let members = line.strip_prefix('{').unwrap_or_default();
            let line = format!(r#"{{"file":{file},{members}"#);
            if arguments.sort.is_some() {
                let row: Option<Row<'_>> = serde_json::from_str(&line).ok();
                // The events of qlogs have no clock in common, so they come last.
                let call = row.filter(|row| matches!(row, Row::Call(_)));
                ranked.push((
                    call.and_then(|call| Sort::rank(arguments.sort, &call)),
                    line,
                ));
            } else {
                lines.push(line);
            }
            if lines.len() == PRINTED_TOGETHER {
                printer.print(&std::mem::take(&mut lines))?;
            }
        }
        if ranked.len() > limit {
            Sort::sort_by_rank(&mut ranked, arguments.reverse);
            ranked.truncate(limit);
        }
        printer.print(&lines)
    })?;

    Sort::sort_by_rank(&mut ranked, arguments.reverse);
    let sorted = Vec::from_iter(ranked.into_iter().map(|(_, line)| line));
    sorted
        .chunks(PRINTED_TOGETHER)
        .try_for_each(|lines| printer.print(lines))
}

struct Printer {
    /// `None` if the lines are for a program.
    table: Option<FileRows>,
    /// How many more lines the limit allows.
    room: usize,
}

impl Printer {
    fn print(&mut self, lines: &[Line]) -> Result<()> {
        let lines = &lines[..lines.len().min(self.room)];
        self.room -= lines.len();
        let printed: io::Result<()> = match &mut self.table {
            _ if lines.is_empty() => Ok(()),
            Some(table) => render::print_styled(|out| table.write(out, lines)),
            None => render::print_json((lines.join("\n") + "\n").as_bytes()),
        };
        printed.map_err(|error| files::print_error(&error))
    }
}
