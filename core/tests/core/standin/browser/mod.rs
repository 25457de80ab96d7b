//! What a browser needs of a stand-in.

mod credentials;
mod files;
mod origins;
mod polling;
mod sign_in;
mod streams;

use afterwire_core::serving::{Answer, Estimates, Incoming, Message, Provenance};
use serde_json::Value;

use super::{App, OWN, opening};
use crate::state::notation::{body, entries, request};
use crate::support::{Memory, har_with_entries, header, read_fixture};

/// A capture in `fixtures/cases/replay`.
fn case(name: &str) -> App {
    App::open(
        Memory::with_input(read_fixture(&format!("cases/replay/{name}.har"))),
        None,
        false,
    )
    .unwrap()
}

/// The calls of the usual notation, after `edit` has added what that cannot say.
fn served_with(calls: &str, edit: impl FnOnce(&mut [Value])) -> App {
    open(Estimates::Given, calls, edit)
}

fn open(estimates: Estimates, calls: &str, edit: impl FnOnce(&mut [Value])) -> App {
    let mut entries = entries(calls);
    edit(&mut entries);
    App::open_with(
        Memory::with_input(har_with_entries(&entries)),
        opening(estimates),
    )
    .unwrap()
}

fn add_request_header(entry: &mut Value, name: &str, value: &str) {
    let headers = entry["request"]["headers"].as_array_mut().unwrap();
    headers.push(header(name, value));
}

/// A target that is a recorded URL is requested as through the proxy, and any other on the stand-in's port.
fn incoming(call: &str) -> Incoming {
    let (method, url, sent) = request(call);
    let (text, content_type) = body(sent);
    let url = url.strip_prefix(OWN).unwrap_or(url);
    let keeps_urls = !url.starts_with('/');
    let path_start = if keeps_urls {
        url.match_indices('/').nth(2).unwrap().0
    } else {
        0
    };
    Incoming {
        method: method.to_owned(),
        target: url[path_start..].to_owned(),
        origin: if keeps_urls { &url[..path_start] } else { OWN }.to_owned(),
        keeps_urls,
        content_type: Some(content_type.replace("text/plain", "application/x-www-form-urlencoded")),
        body: text.into(),
        ..Incoming::default()
    }
}

impl App {
    fn fetch(&mut self, call: &str) -> Answer {
        self.fetch_with(call, &[])
    }

    fn fetch_with(&mut self, call: &str, headers: &[(&str, &str)]) -> Answer {
        let headers = headers
            .iter()
            .map(|&(name, value)| (name.to_owned(), value.to_owned()));
        self.handle(Message::Http(Incoming {
            headers: headers.collect(),
            has_credentials: self.has_credentials,
            ..incoming(call)
        }))
    }

    /// The body of an answer that must be a sure 200.
    #[track_caller]
    fn sure_text(&mut self, call: &str) -> String {
        let answer = self.fetch(call);
        let is_sure = matches!(answer.source, Some(Provenance::State | Provenance::Replay));
        assert!(
            is_sure && answer.status == 200,
            "{call}: {} {:?} {}",
            answer.status,
            answer.source,
            text(&answer)
        );
        text(&answer)
    }
}

fn text(answer: &Answer) -> String {
    String::from_utf8_lossy(&answer.body).into_owned()
}

fn cookies(answer: &Answer) -> Vec<&str> {
    let headers = answer
        .headers
        .iter()
        .filter(|(name, _)| name == "set-cookie");
    headers.map(|(_, value)| value.as_str()).collect()
}
