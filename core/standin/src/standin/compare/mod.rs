//! Scores a stand-in on a second visit to the same application.
//!
//! An answer is right if its status, its body and its paging headers are the recorded ones, but for the values
//! that an application makes up. A probe may [mark](marks) those. If it does not, they are [guessed](twins).

mod differences;
mod marks;
mod twins;

use afterwire_api::value::{Json, Path};
use afterwire_api::{Calls, Manifest, Rules};
use afterwire_base::json;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_base::world::World;
use afterwire_capture::exchange::{Exchange, UrlParts};
use afterwire_capture::redaction::{Gate, Record};
use afterwire_capture::source::Source;
use differences::{Differences, Reply};
use jiff::Timestamp;
use marks::Marks;
use serde::{Deserialize, Serialize};
use twins::Twins;

use super::StandIn;
use super::message::{Answer, Incoming, Provenance};
use super::modelled::telling_request_headers;

/// The member of a HAR's log, and of each of its entries, that has the marks.
const MARKS: &str = "_probe";

/// How a stand-in answered the calls of another capture.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Score {
    /// How many answers had the recorded status, body and paging headers.
    pub right: usize,
    /// How many of those were no estimates.
    pub sure: usize,
    /// How many estimates were nearly right.
    pub close: usize,
    /// How many estimates were not.
    pub off: usize,
    /// How many calls it said that it cannot answer.
    pub refused: usize,
    /// How many answers differed, though they were given as sure.
    pub wrong: usize,
    /// Each call that was not right.
    pub misses: Vec<Miss>,
}

/// A call that was refused, or answered otherwise than it was recorded.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Miss {
    /// Its record in the probe.
    pub ordinal: u64,
    /// Its method.
    pub method: String,
    /// Its path.
    pub path: String,
    /// Where the answer came from.
    pub source: Provenance,
    /// How it counts.
    pub verdict: Verdict,
    /// Why it was refused, or the first place that differs.
    pub reason: String,
}

/// How a call counts that was not right.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// An estimate with the right status and lengths of arrays, in which at most a fifth of the values differ.
    Close,
    /// Any other estimate.
    Off,
    /// There was no answer.
    Refused,
    /// It was given as sure.
    Wrong,
}

/// One recorded call of the probe.
struct Call<'c> {
    url: &'c str,
    body: Vec<u8>,
    started: Option<Timestamp>,
    /// Null if it has none.
    marks: Json,
}

/// Follows the values that the stand-in made up in the place of the application's.
trait MadeUp {
    /// The URL and the body of a call, with the stand-in's values.
    fn request(&mut self, call: &Call<'_>) -> (String, Vec<u8>);

    /// Notes the values that an answer has for the first time.
    fn learn(&mut self, call: &Call<'_>, recorded: &Reply, served: &Reply, is_write: bool);

    /// Whether the stand-in's value stands for the recorded one. `at` is its place in the body.
    fn is_same(&self, call: &Call<'_>, at: &Path, recorded: &Json, served: &Json) -> bool;

    /// Whether the stand-in's link to another page stands for the recorded one.
    fn is_same_link(&self, call: &Call<'_>, name: &str, recorded: &str, served: &str) -> bool;
}

impl StandIn {
    pub(super) fn compare(&mut self, world: &dyn World, path: &str) -> Result<Score> {
        let mut source = Source::open(world, path, Gate::excluding(world), None)?;
        let calls = Calls::from_source(&mut source, Rules::Extended)?;
        let manifest = Manifest::new(&calls, None, &[], false)?;
        let mut ordinals = Vec::from_iter(
            manifest
                .tools
                .iter()
                .flat_map(|tool| &tool.record_ordinals)
                .copied(),
        );
        ordinals.sort_unstable();

        let mut marked = Vec::new();
        source.each(&mut |record| {
            marked.extend((!marks_in(record.reported).is_null()).then_some(record.ordinal));
            Ok(())
        })?;
        let mut made_up: Box<dyn MadeUp> = Box::<Twins>::default();
        if !marked.is_empty() {
            let arena = Arena::new();
            made_up = Box::new(Marks::new(&marks_in(source.container(&arena)?.get("log"))));
            ordinals = marked;
        }
        let mut score = Score::default();
        for ordinal in ordinals {
            source.read(ordinal, &mut |record| {
                self.probe(world, record, &mut *made_up, &mut score)
            })?;
        }
        Ok(score)
    }

    /// Makes the call of one record, and counts its answer.
    fn probe(
        &mut self,
        world: &dyn World,
        record: &Record<'_>,
        made_up: &mut dyn MadeUp,
        score: &mut Score,
    ) -> Result<()> {
        let exchange = Exchange::of(record).unwrap_or_default();
        let url = exchange.url.as_deref().unwrap_or_default();
        let (Some(line), Some(request), Some(response), Some(status)) = (
            UrlParts::parse(url),
            &exchange.request,
            &exchange.response,
            exchange.status,
        ) else {
            return Ok(());
        };
        let method = exchange.method.as_deref().unwrap_or_default();
        let call = Call {
            url,
            body: request.body.bytes().unwrap_or_default().into_owned(),
            started: exchange
                .started
                .as_ref()
                .and_then(|started| started.parse().ok()),
            marks: marks_in(record.reported),
        };
        let (sent_url, body) = made_up.request(&call);
        let UrlParts { path, query, .. } = UrlParts::parse(&sent_url).unwrap_or_default();
        let origin = line.origin().unwrap_or_default();
        let incoming = Incoming {
            method: method.to_owned(),
            target: format!("{path}?{query}"),
            keeps_urls: self.recordings.origins.contains(&origin),
            origin,
            content_type: request.body.mime_type().map(Cow::into_owned),
            headers: telling_request_headers(request),
            has_credentials: status != 401,
            body,
            ..Incoming::default()
        };
        let mut answer = self.answer(world, incoming)?;
        // The second visit may have had the same credential, which its twin stands for.
        answer.body = self.recordings.credentials.restore(answer.body);
        let source = answer.source.unwrap_or(Provenance::Refused);
        match judge(&call, &Reply::recorded(response, status), &answer, made_up) {
            None => {
                score.right += 1;
                score.sure += usize::from(source != Provenance::Estimate);
            }
            Some((verdict, reason)) => score.add(Miss {
                ordinal: record.ordinal,
                method: method.to_owned(),
                path: line.path.to_owned(),
                source,
                verdict,
                reason,
            }),
        }
        Ok(())
    }
}

fn marks_in(holder: Value<'_>) -> Json {
    Json::parse(&json::to_string(holder.get(MARKS))).unwrap_or_default()
}

/// How an answer counts and why, unless it is right.
fn judge(
    call: &Call<'_>,
    recorded: &Reply,
    answer: &Answer,
    made_up: &mut dyn MadeUp,
) -> Option<(Verdict, String)> {
    let served = Reply::served(answer);
    if answer.source == Some(Provenance::Refused) {
        let body = served.body.unwrap_or_default();
        let message = Path::new(["error", "message"])
            .get(&body)
            .and_then(Json::as_str);
        return Some((
            Verdict::Refused,
            message.unwrap_or("the request is malformed").to_owned(),
        ));
    }
    // One wrong answer must not cost the calls after it.
    if recorded.status / 100 == served.status / 100 {
        made_up.learn(call, recorded, &served, answer.has_changed);
    }
    let Differences { first, is_close } = differences::find(call, recorded, &served, made_up)?;
    let verdict = match answer.source {
        Some(Provenance::Estimate) if is_close => Verdict::Close,
        Some(Provenance::Estimate) => Verdict::Off,
        _ => Verdict::Wrong,
    };
    Some((verdict, first))
}

impl Score {
    fn add(&mut self, miss: Miss) {
        let count = match miss.verdict {
            Verdict::Close => &mut self.close,
            Verdict::Off => &mut self.off,
            Verdict::Refused => &mut self.refused,
            Verdict::Wrong => &mut self.wrong,
        };
        *count += 1;
        self.misses.push(miss);
    }
}
