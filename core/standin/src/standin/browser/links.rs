//! Puts the stand-in's address in the place of recorded origins, and back, so that a client which follows a link stays here.
//!
//! Nothing is rewritten for a client that keeps the recorded URLs.

use core::mem::take;
use core::ops::Range;

use afterwire_base::prelude::*;
use memchr::memmem;
use percent_encoding::{percent_decode, utf8_percent_encode};

use super::credentials::COMPONENT;
use super::substitution::{replace_where, run_length, splice};
use crate::standin::message::Answer;
use crate::standin::recordings::{Recordings, Scope};

/// What a page may load and call, besides the origins that are served.
const SOURCES: &str = "'self' 'unsafe-inline' 'unsafe-eval' data: blob:";

/// A sign-in form may end at a front end on a development server.
const LOCAL_PAGES: &str = "http://localhost:* http://127.0.0.1:*";

const POLICY_HEADER: &str = "content-security-policy";

/// How one client reaches the recorded origins.
pub struct Links<'l> {
    recordings: &'l Recordings,
    /// The stand-in's origin as the client knows it. `None` if it keeps the recorded URLs, or has no address.
    local: Option<&'l str>,
    keeps_urls: bool,
}

impl<'l> Links<'l> {
    pub fn new(recordings: &'l Recordings, client_origin: &'l str, keeps_urls: bool) -> Self {
        let local = Some(client_origin).filter(|origin| !keeps_urls && origin.starts_with("http"));
        Self {
            recordings,
            local,
            keeps_urls,
        }
    }

    pub fn keeps_urls(&self) -> bool {
        self.keeps_urls
    }

    /// What this client puts before the paths of an origin.
    pub fn prefix(&self, origin: usize) -> &str {
        if self.keeps_urls {
            ""
        } else {
            self.recordings.layout.prefix(origin)
        }
    }

    /// Rewrites `https://host`, `wss://host` and `//host`, also with the slashes escaped as JSON may have them.
    pub fn localize(&self, mut text: Vec<u8>) -> Vec<u8> {
        let Some(local) = self.local else {
            return text;
        };
        for slash in ["/", "\\/"] {
            let slashes = slash.repeat(2);
            let starts = memmem::find_iter(&text, &slashes);
            let links = starts
                .filter_map(|start| self.localize_link(&text, start..start + slashes.len(), local));
            let edits = Vec::from_iter(links.map(|(span, link)| (span, link.replace('/', slash))));
            text = splice(text, &edits);
        }
        text
    }

    /// The span of the origin around two `slashes` and what takes its place, if it is a recorded one.
    fn localize_link(
        &self,
        text: &[u8],
        slashes: Range<usize>,
        local: &str,
    ) -> Option<(Range<usize>, String)> {
        let after = &text[slashes.end..];
        let length = run_length(after, |byte| {
            byte.is_ascii_alphanumeric() || b".-_:[]".contains(&byte)
        });
        let authority = str::from_utf8(&after[..length])
            .ok()?
            .trim_end_matches(['.', ':']);
        let span_from = |start| start..slashes.end + authority.len();
        let find = |scheme: &str, default_port: &str| {
            let authority = authority.strip_suffix(default_port).unwrap_or(authority);
            let mut origins = self.recordings.origins.iter();
            origins.position(|origin| origin.split_once("://") == Some((scheme, authority)))
        };
        let secure = || find("https", ":443");
        let plain = || find("http", ":80");

        let before = &text[..slashes.start];
        let local_socket = || local.replacen("http", "ws", 1);
        let (written, origin, base) = if before.ends_with(b"https:") {
            ("https:", secure()?, local.to_owned())
        } else if before.ends_with(b"http:") {
            ("http:", plain()?, local.to_owned())
        } else if before.ends_with(b"wss:") {
            ("wss:", secure()?, local_socket())
        } else if before.ends_with(b"ws:") {
            ("ws:", plain()?, local_socket())
        } else if before.last().is_none_or(|byte| b"\"'`(=, ".contains(byte)) {
            (
                "",
                secure().or_else(plain)?,
                local.split_once(':')?.1.to_owned(),
            )
        } else {
            return None;
        };
        Some((
            span_from(slashes.start - written.len()),
            base + self.prefix(origin),
        ))
    }

    /// Puts the recorded origin back in each link to the stand-in, be it plain or escaped as a query has it.
    pub fn restore(&self, mut text: Vec<u8>) -> Vec<u8> {
        let Some(local) = self.local else {
            return text;
        };
        let origins = &self.recordings.origins;
        if self.recordings.scope == Scope::FirstRelease {
            return replace_origin(text, local, &origins[0]);
        }
        let spellings: [fn(&str) -> String; 2] = [str::to_owned, |link| {
            utf8_percent_encode(link, COMPONENT).to_string()
        }];
        for spell in spellings {
            let spelled = spell(local);
            let mut edits = Vec::new();
            for start in memmem::find_iter(&text, &spelled) {
                let end = start + spelled.len();
                if !ends_origin(&text, start..end) {
                    continue;
                }
                let rest = &text[end..text.len().min(end + 2048)];
                let path = &rest[..run_length(rest, |byte| !b"\"'<> \\&#\r\n".contains(&byte))];
                let path = percent_decode(path).decode_utf8_lossy();
                let (origin, prefix_length) = self.recordings.layout.locate(&path, true);
                let prefix = spell(&path[..prefix_length]);
                if rest.starts_with(prefix.as_bytes()) {
                    edits.push((start..end + prefix.len(), spell(&origins[origin])));
                }
            }
            text = splice(text, &edits);
        }
        text
    }

    /// Keeps a redirect to `/login` under the prefix of the origin that made it.
    pub fn mount_location(&self, answer: &mut Answer, origin: usize) {
        if let Some(location) = answer.header("location")
            && location.starts_with('/')
            && !location.starts_with("//")
        {
            answer.set_header("location", format!("{}{location}", self.prefix(origin)));
        }
    }

    /// Lets a page load and call nothing but what is served, so that no test reaches a real server.
    pub fn confine(&self, answer: &mut Answer) {
        if !self.keeps_urls {
            // It would keep a page on another local port from showing an image.
            answer
                .headers
                .retain(|(name, _)| name != "cross-origin-resource-policy");
        }
        if has_type(answer, "json") {
            return;
        }
        let mut served = String::new();
        if self.keeps_urls {
            for origin in &self.recordings.origins {
                served = format!("{served} {origin} {}", origin.replacen("http", "ws", 1));
            }
        }
        let policy =
            format!("default-src {SOURCES}{served}; form-action 'self' {LOCAL_PAGES}{served}");
        answer.set_header(POLICY_HEADER, policy);
    }

    /// Release 0.1.0 rewrote whole origins only, all to the root.
    pub fn localize_as_in_first_release(&self, answer: &mut Answer) {
        if self.keeps_urls {
            return self.confine(answer);
        }
        let is_text = is_text(answer);
        for (origin, local) in self
            .recordings
            .origins
            .iter()
            .filter_map(|origin| Some((origin, self.local?)))
        {
            for (_, value) in &mut answer.headers {
                let replaced = replace_origin(take(value).into(), origin, local);
                *value = String::from_utf8(replaced).unwrap_or_default();
            }
            if is_text {
                answer.body = replace_origin(take(&mut answer.body), origin, local);
            }
        }
        if !has_type(answer, "json") {
            answer.set_header(
                POLICY_HEADER,
                format!("default-src {SOURCES}; form-action 'self'"),
            );
        }
    }
}

pub fn replace_origin(text: Vec<u8>, origin: &str, replacement: &str) -> Vec<u8> {
    replace_where(text, origin, replacement, ends_origin)
}

/// Whether an origin ends with `span`: `https://a.example` does not in `https://a.example.org`.
fn ends_origin(text: &[u8], span: Range<usize>) -> bool {
    match text[span.end..] {
        [b'.' | b':', next, ..] => !next.is_ascii_alphanumeric(),
        [next, ..] => !next.is_ascii_alphanumeric() && next != b'-',
        [] => true,
    }
}

pub fn is_text(answer: &Answer) -> bool {
    // A spreadsheet is an archive, though its type has `openxmlformats`.
    let kinds = ["text/", "json", "javascript", "/xml", "+xml", "mpegurl"];
    kinds.iter().any(|kind| has_type(answer, kind))
}

pub fn has_type(answer: &Answer, part: &str) -> bool {
    let content_type = answer.header("content-type").unwrap_or_default();
    content_type.to_ascii_lowercase().contains(part)
}

/// The recorded origin and the URL that a link leads to from a path of `origin`. `None` if it leads to another server.
pub fn resolve(
    origins: &[String],
    origin: usize,
    path: &str,
    link: &str,
) -> Option<(usize, url::Url)> {
    let base = url::Url::parse(&origins[origin]).ok()?.join(path).ok()?;
    let url = base.join(link).ok()?;
    let reached = url.origin().ascii_serialization();
    Some((origins.iter().position(|origin| *origin == reached)?, url))
}
