//! What a page needs besides its recording: the routes that only its script knows, and scripts that pass its checks.

use core::mem::take;

use afterwire_base::prelude::*;
use afterwire_base::world::World;
use memchr::memmem;

use super::links::{self, Links};
use super::substitution::{run_length, splice};
use crate::standin::StandIn;
use crate::standin::application::Request;
use crate::standin::message::Answer;
use crate::standin::recordings::{Recording, Scope};
use crate::standin::request_line::RequestLine;

/// How many pages are tried for one that has a script.
const TRIED_PAGES: usize = 8;

impl StandIn {
    /// The page for a route of a single-page application, such as `/books/7`, which the recorded visit reached without
    /// loading it. That is the page with a script whose path is most like the route.
    pub(in crate::standin) fn page_for_route(
        &self,
        world: &dyn World,
        request: &Request,
    ) -> Result<Option<&Recording>> {
        let line = &request.line;
        let is_navigation = &*line.method == "GET" && request.incoming.accepts("text/html");
        if !is_navigation || names_file(line) || self.recordings.scope == Scope::FirstRelease {
            return Ok(None);
        }
        // On the stand-in's port, a route may look like a path of the API.
        let page_origin = self.recordings.layout.page_origin;
        let is_candidate = |page: &&Recording| {
            let is_near = page.origin == request.origin
                || (page.origin == page_origin && !request.incoming.keeps_urls);
            is_near
                && page.is_page()
                && page.status == 200
                && page.is_whole()
                && &*page.line.method == "GET"
        };
        let mut pages = Vec::from_iter(self.recordings.iter().filter(is_candidate));
        self.recordings
            .sign_ins
            .narrow(&mut pages, request.incoming.has_credentials);
        pages.sort_by_key(|page| {
            (
                usize::MAX - page.line.shared_segments(line),
                page.line.segments.len(),
            )
        });
        for page in pages.into_iter().take(TRIED_PAGES) {
            let body = self.recordings.answer(world, page)?.body;
            if memmem::find(&body, b"<script").is_some() {
                return Ok(Some(page));
            }
        }
        Ok(None)
    }

    /// Takes `integrity` off each tag whose file is not served as it was recorded, since the browser would not run it.
    pub(super) fn release_integrity(
        &self,
        world: &dyn World,
        request: &Request,
        answer: &mut Answer,
        links: &Links<'_>,
    ) -> Result<()> {
        if !links::has_type(answer, "html") {
            return Ok(());
        }
        let page = &answer.body;
        let mut edits = Vec::new();
        for start in memmem::find_iter(page, "integrity=") {
            let tag_start = memchr::memrchr(b'<', &page[..start]).unwrap_or(0);
            let tag_end = start + run_length(&page[start..], |byte| byte != b'>');
            let tag = String::from_utf8_lossy(&page[tag_start..tag_end]);
            let link = attribute(&tag, "src").or_else(|| attribute(&tag, "href"));
            if let Some(link) = link
                && self.is_rewritten(world, request, &link.replace("&amp;", "&"), links)?
            {
                edits.push((start..start, "data-recorded-"));
            }
        }
        answer.body = splice(take(&mut answer.body), &edits);
        Ok(())
    }

    /// Whether this client gets other bytes than the recorded ones for a link in the page that it asked for.
    fn is_rewritten(
        &self,
        world: &dyn World,
        page: &Request,
        link: &str,
        links: &Links<'_>,
    ) -> Result<bool> {
        let Some((origin, url)) =
            links::resolve(&self.recordings.origins, page.origin, &page.line.path, link)
        else {
            return Ok(false);
        };
        let line = RequestLine::new("GET", url.path(), "", self.rules, &mut |text| text.into());
        let files = self.recordings.at_path(origin, &line);
        let Some(file) = files.into_iter().rfind(|file| file.is_whole()) else {
            return Ok(false);
        };
        let recorded = self.recordings.answer(world, file)?.body;
        Ok(self.to_client(recorded.clone(), links) != recorded)
    }
}

/// `/report.pdf` does, and `/users/ann.brandt` does not.
fn names_file(line: &RequestLine) -> bool {
    let last = line.path.rsplit('/').next().unwrap_or_default();
    last.rsplit_once('.').is_some_and(|(_, extension)| {
        extension.len() <= 5
            && extension.starts_with(char::is_alphabetic)
            && !extension.starts_with("htm")
    })
}

/// The value of an attribute in the text of a tag, with or without quotes.
fn attribute<'t>(tag: &'t str, name: &str) -> Option<&'t str> {
    let mut words = tag.split_ascii_whitespace();
    let value = words.find_map(|word| word.strip_prefix(name)?.strip_prefix('='))?;
    value
        .trim_start_matches(['"', '\''])
        .split(['"', '\''])
        .next()
}
