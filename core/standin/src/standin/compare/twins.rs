//! Made-up values in a probe that does not mark them.
//!
//! They are told by their names and their looks: the identities and drawn texts that a write answers with, cursors,
//! how long a call took, and the times since the visit began. What the stand-in gave in the place of one is its *twin*.

use afterwire_api::value::{Json, Map, Name, Path};
use afterwire_api::words::snake_case;
use afterwire_base::prelude::*;
use afterwire_capture::exchange::UrlParts;
use jiff::Timestamp;

use super::differences::Reply;
use super::{Call, MadeUp};
use crate::standin::browser::links;
use crate::standin::request_line::encoded;
use crate::standin::spelling::{Clock, is_drawn, plain_link, stands_alone};

const IDENTITY_NAMES: &[&str] = &["id", "uid", "uuid", "guid", "key", "number"];
/// The endings of the names of cursors, in snake case.
const CURSOR_ENDINGS: &[&str] = &[
    "cursor",
    "page_token",
    "next_token",
    "skiptoken",
    "bookmark",
    "continue",
];
const DURATION_WORDS: &[&str] = &["took", "elapsed", "latency", "ms", "time"];
/// By how many seconds the application's clock may be behind the recorder's.
const CLOCK_SKEW: i64 = 600;

#[derive(Default)]
pub struct Twins {
    /// The first call's start.
    began: Option<Timestamp>,
    /// By the recorded value.
    twins: Map<Name, Name>,
    /// The same for identities, by the last segment of their collection's path too.
    identities: Map<(String, Name), Name>,
    /// The same for cursors. The latest counts.
    cursors: Map<Name, Name>,
}

fn is_cursor(name: &str) -> bool {
    let name = snake_case(name);
    CURSOR_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// Whether a value says how long the server took, as the `time` of `{"result": …, "time": 0.003}` does.
fn is_duration(at: &Path, value: &Json) -> bool {
    let is_fraction = value.as_f64().is_some() && value.to_integer().is_none();
    at.0.len() == 1
        && is_fraction
        && snake_case(at.last())
            .split('_')
            .any(|word| DURATION_WORDS.contains(&word))
}

fn is_number(text: &str) -> bool {
    text.parse::<i64>().is_ok()
}

fn query_of(link: &str) -> form_urlencoded::Parse<'_> {
    form_urlencoded::parse(
        link.split_once('?')
            .map_or("", |(_, query)| query)
            .as_bytes(),
    )
}

impl Twins {
    /// A recorded path, with the stand-in's identities.
    fn path(&self, path: &str) -> String {
        let nouns = [""].into_iter().chain(path.split('/'));
        let segments = nouns.zip(path.split('/')).map(|(noun, segment)| {
            match self.identities.get(&(noun.to_owned(), Name::from(segment))) {
                Some(twin) => twin.to_string(),
                None => self.translated(segment, false),
            }
        });
        Vec::from_iter(segments).join("/")
    }

    /// A recorded query, with the stand-in's values. A pair that has none keeps its spelling.
    fn query(&self, query: &str) -> String {
        let pairs = query.split('&').map(|pair| {
            let (name, value) = form_urlencoded::parse(pair.as_bytes())
                .next()
                .unwrap_or_default();
            let twin = self
                .cursors
                .get(&*value)
                .map_or_else(|| self.translated(&value, false), Name::to_string);
            if twin == value {
                pair.to_owned()
            } else {
                encoded(&name, &twin)
            }
        });
        Vec::from_iter(pairs).join("&")
    }

    /// Text with the stand-in's values. A number may be there for any reason, and so is replaced only on request.
    fn translated(&self, text: &str, with_numbers: bool) -> String {
        let mut text = text.to_owned();
        for (recorded, twin) in self
            .twins
            .iter()
            .filter(|(recorded, _)| with_numbers || !is_number(recorded))
        {
            let start = text.rfind(&**recorded);
            if let Some(start) =
                start.filter(|&start| stands_alone(&text, start, start + recorded.len()))
            {
                text.replace_range(start..start + recorded.len(), twin);
            }
        }
        text
    }

    fn learn_cursors(&mut self, recorded_link: &str, served_link: &str) {
        for (name, recorded) in query_of(recorded_link).filter(|(name, _)| is_cursor(name)) {
            let served = query_of(served_link).find(|(own, _)| *own == name);
            self.cursors
                .extend(served.map(|(_, served)| (recorded.into(), served.into())));
        }
    }

    fn is_same_text(&self, recorded: &str, served: &str) -> bool {
        let with_cursors = recorded
            .split_once('?')
            .map(|(path, query)| format!("{path}?{}", self.query(query)));
        let mut expected = [recorded.to_owned(), self.translated(recorded, true)]
            .into_iter()
            .chain(with_cursors);
        let served = plain_link(&served.into());
        expected.any(|expected| plain_link(&expected.into()) == served)
    }
}

impl MadeUp for Twins {
    fn request(&mut self, call: &Call<'_>) -> (String, Vec<u8>) {
        self.began = self.began.or(call.started);
        let line = UrlParts::parse(call.url).unwrap_or_default();
        let url = format!(
            "{}{}?{}",
            line.origin().unwrap_or_default(),
            self.path(line.path),
            self.query(line.query)
        );
        let mut body = call.body.clone();
        for (recorded, twin) in self.twins.iter().chain(&self.cursors) {
            if !is_number(recorded) {
                body = links::replace_origin(body, recorded, twin);
            }
        }
        (url, body)
    }

    fn learn(&mut self, call: &Call<'_>, recorded: &Reply, served: &Reply, is_write: bool) {
        for (name, link) in &recorded.paging {
            self.learn_cursors(link, served.paging.get(name).map_or("", String::as_str));
        }
        let path = UrlParts::parse(call.url).unwrap_or_default().path;
        let noun = path
            .trim_end_matches('/')
            .rsplit('/')
            .next()
            .unwrap_or_default();
        for (at, recorded, served) in recorded.pairs(served) {
            let is_alike = recorded.type_name() == served.type_name()
                && !recorded.is_blank()
                && !served.is_blank();
            let Some((recorded, twin)) =
                recorded.to_key().zip(served.to_key()).filter(|_| is_alike)
            else {
                continue;
            };
            self.learn_cursors(&recorded, &twin);
            let is_identity = IDENTITY_NAMES.contains(&snake_case(at.last()).trim_matches('_'));
            let may_be_made_up =
                is_identity || (is_drawn(&recorded) && recorded.len() == twin.len());
            if is_cursor(at.last()) && !is_number(&recorded) {
                self.cursors.insert(recorded, twin);
            } else if is_write
                && may_be_made_up
                && recorded != twin
                && !self.twins.contains_key(&recorded)
            {
                self.identities
                    .insert((noun.to_owned(), recorded.clone()), twin.clone());
                self.twins.insert(recorded, twin);
            }
        }
    }

    fn is_same(&self, _: &Call<'_>, at: &Path, recorded: &Json, served: &Json) -> bool {
        if is_duration(at, recorded) && is_duration(at, served) {
            return true;
        }
        if recorded == served || recorded.type_name() != served.type_name() {
            return recorded == served;
        }
        if let [Some(recorded), Some(served)] = [recorded, served].map(Clock::parse) {
            let is_recent =
                |began: Timestamp| recorded.time.as_second() >= began.as_second() - CLOCK_SKEW;
            return recorded.style == served.style && self.began.is_some_and(is_recent);
        }
        let texts = recorded.to_key().zip(served.to_key());
        texts.is_some_and(|(recorded, served)| {
            self.cursors.get(&recorded) == Some(&served) || self.is_same_text(&recorded, &served)
        })
    }

    fn is_same_link(&self, _: &Call<'_>, _: &str, recorded: &str, served: &str) -> bool {
        self.is_same_text(recorded, served)
    }
}
