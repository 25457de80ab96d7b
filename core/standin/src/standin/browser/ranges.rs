//! Serves byte ranges: of any whole answer, and of a file that was recorded in parts.

use core::ops::Range;

use afterwire_api::value::{Map, Name};
use afterwire_base::prelude::*;
use afterwire_base::world::World;

use super::links;
use crate::standin::StandIn;
use crate::standin::application::Request;
use crate::standin::message::{Answer, Incoming};
use crate::standin::recordings::{Recording, Span};

/// The most that one answer has of a file in parts. A player asks for all the rest, and then for what it did not get.
const LONGEST_PART: u64 = 8 << 20;

/// What the capture has of a file.
pub struct File {
    pub length: u64,
    /// Each with its offset in the file, in that order. They may overlap.
    parts: Vec<(u64, Span)>,
}

/// Gathers the answers with status 206.
#[derive(Default)]
pub struct Parts {
    /// By origin, URL and length: a file, and the ordinal of its first part.
    files: Map<(usize, Name, u64), (u64, File)>,
}

impl Parts {
    /// `content_range` is like `bytes 0-9/30`. A part whose body has another length is left out.
    pub fn add(&mut self, recording: &Recording, content_range: &str, body: Span) {
        let Some((range, length)) = parse_content_range(content_range) else {
            return;
        };
        if range.end - range.start == u64::from(body.length) {
            let key = (recording.origin, recording.line.canonical.clone(), length);
            let empty = File {
                length,
                parts: Vec::new(),
            };
            let (_, file) = self.files.entry(key).or_insert((recording.ordinal, empty));
            file.parts.push((range.start, body));
        }
    }

    pub fn into_files(self) -> Map<u64, File> {
        let mut files = Map::from_iter(self.files.into_values());
        for file in files.values_mut() {
            file.parts.sort_by_key(|&(offset, _)| offset);
        }
        files
    }
}

impl File {
    pub fn is_whole(&self) -> bool {
        total_length(&self.spans(0..self.length)) == self.length
    }

    /// Where the bytes of a range are in the spool, up to the first that the capture lacks.
    pub fn spans(&self, range: Range<u64>) -> Vec<Span> {
        let mut spans = Vec::new();
        let mut next = range.start;
        for &(offset, part) in &self.parts {
            let end = range.end.min(offset + u64::from(part.length));
            if (offset..end).contains(&next) {
                spans.push(Span {
                    offset: part.offset + (next - offset),
                    length: (end - next) as u32,
                });
                next = end;
            }
        }
        spans
    }
}

fn total_length(spans: &[Span]) -> u64 {
    spans.iter().map(|span| u64::from(span.length)).sum()
}

impl StandIn {
    /// The range that a request asks of a file in parts, if the capture has its first byte.
    pub(in crate::standin) fn part_of_file(
        &self,
        world: &dyn World,
        request: &Request,
    ) -> Result<Option<Answer>> {
        let Some(header) = request.incoming.header("range") else {
            return Ok(None);
        };
        for recording in self.recordings.on_line(request.origin, &request.line) {
            let Some(file) = self.recordings.files.get(&recording.ordinal) else {
                continue;
            };
            let Some(range) = parse_range(header, file.length) else {
                continue;
            };
            let mut answer = self.recordings.head(world, recording)?;
            // Links in a text may change its length, so it is cut only once they are rewritten.
            if links::is_text(&answer) && file.is_whole() {
                return Ok(None);
            }
            let spans =
                file.spans(range.start..range.end.min(range.start.saturating_add(LONGEST_PART)));
            if spans.is_empty() && !range.is_empty() {
                continue;
            }
            answer.body = self.recordings.read_all(world, &spans)?;
            let served = range.start..range.start + total_length(&spans);
            return Ok(Some(as_part(answer, &served, file.length)));
        }
        Ok(None)
    }
}

/// Some APIs answer 206 for a page of a list, with a `Content-Range` such as `0-9/30`. That is no part of a file.
pub fn is_part(answer: &Answer) -> bool {
    let range = answer.header("content-range").unwrap_or_default();
    answer.status == 206 && range.starts_with("bytes")
}

/// Cuts a whole answer down to the range that was asked for.
pub fn narrow(mut answer: Answer, incoming: &Incoming) -> Answer {
    if answer.status != 200 || incoming.method != "GET" || answer.stream.is_some() {
        return answer;
    }
    // A file that was put together has the headers of its first part.
    answer
        .headers
        .retain(|(name, value)| name != "content-range" || !value.starts_with("bytes"));
    let length = answer.body.len() as u64;
    let Some(range) = incoming
        .header("range")
        .and_then(|header| parse_range(header, length))
    else {
        return answer;
    };
    answer.body = answer.body[range.start as usize..range.end as usize].to_vec();
    as_part(answer, &range, length)
}

/// An empty range is one that the file does not have.
fn as_part(mut answer: Answer, range: &Range<u64>, length: u64) -> Answer {
    let (status, shown) = match range.is_empty() {
        true => (416, "*".to_owned()),
        false => (206, format!("{}-{}", range.start, range.end - 1)),
    };
    answer.status = status;
    answer.set_header("content-range", format!("bytes {shown}/{length}"));
    answer.set_header("accept-ranges", "bytes".to_owned());
    answer
}

/// What `bytes=2-5`, `bytes=2-` or `bytes=-3` asks of a file. `None` for any other header, which a server may ignore.
fn parse_range(header: &str, length: u64) -> Option<Range<u64>> {
    let (first, last) = header.trim().strip_prefix("bytes=")?.split_once('-')?;
    let (start, end) = match (first, last) {
        ("", count) => (length.saturating_sub(count.parse().ok()?), length),
        (first, "") => (first.parse().ok()?, u64::MAX),
        (first, last) => (
            first.parse().ok()?,
            last.parse::<u64>().ok()?.saturating_add(1),
        ),
    };
    (start < end || first.is_empty()).then(|| start.min(length)..end.min(length))
}

/// `bytes 0-9/30` gives `0..10` and 30.
fn parse_content_range(header: &str) -> Option<(Range<u64>, u64)> {
    let (range, length) = header.strip_prefix("bytes ")?.split_once('/')?;
    let (first, last) = range.split_once('-')?;
    let (first, last, length) = (
        first.parse().ok()?,
        last.parse::<u64>().ok()?,
        length.parse().ok()?,
    );
    (first <= last && last < length).then(|| (first..last + 1, length))
}
