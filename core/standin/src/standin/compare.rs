//! Scores a stand-in on a second visit to the same application.

use afterwire_api::{Rules, body};
use afterwire_base::prelude::*;
use afterwire_base::world::World;
use afterwire_capture::exchange::{Exchange, UrlParts};
use afterwire_capture::redaction::{Gate, Record};
use afterwire_capture::source::Source;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::message::{Answer, Incoming, Provenance};
use super::{StandIn, origins};
use crate::state::data::clock::Clock;
use crate::state::data::path::Path;
use crate::state::data::text::{is_token, is_uuid, mentions, plain_link, stands_alone};
use crate::state::data::value::{Json, Map, Name};

/// How a stand-in answered the calls of another capture.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Score {
    /// How many answers had the recorded status, body and totals.
    pub right: usize,
    /// How many calls it said that it cannot answer.
    pub refused: usize,
    /// How many answers differed.
    pub wrong: usize,
    /// Each call that was not right.
    pub misses: Vec<Miss>,
}

/// A call that was refused, or answered wrongly.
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
    /// Why it was refused, or the first place that differs.
    pub reason: String,
}

struct Probe {
    score: Score,
    /// The first call's start. Any later time was made up during the visit.
    began: Option<Timestamp>,
    /// What the stand-in made up in the place of each value that the application did.
    twins: Map<Name, Name>,
    /// The same for identities, by the path of their collection.
    identities: Map<(String, Name), Name>,
}

impl StandIn {
    pub(super) fn compare(&mut self, world: &dyn World, path: &str) -> Result<Score> {
        let mut source = Source::open(world, path, Gate::excluding(world), None)?;
        let calls = afterwire_api::Calls::from_source(&mut source, Rules::Extended)?;
        let manifest = afterwire_api::Manifest::new(&calls, None, &[], false)?;
        let mut ordinals: Vec<_> = manifest
            .tools
            .iter()
            .flat_map(|own| own.record_ordinals.iter().copied())
            .collect();
        ordinals.sort_unstable();
        let mut probe = Probe {
            score: Score::default(),
            began: None,
            twins: Map::default(),
            identities: Map::default(),
        };
        for ordinal in ordinals {
            source.read(ordinal, &mut |record| probe.send(self, world, record))?;
        }
        Ok(probe.score)
    }
}

impl Probe {
    fn send(
        &mut self,
        stand_in: &mut StandIn,
        world: &dyn World,
        record: &Record<'_>,
    ) -> Result<()> {
        let exchange = Exchange::of(record).unwrap_or_default();
        let (Some(line), Some(request), Some(response), Some(status)) = (
            exchange.url.as_deref().and_then(UrlParts::parse),
            &exchange.request,
            &exchange.response,
            exchange.status,
        ) else {
            return Ok(());
        };
        self.began = self
            .began
            .or_else(|| exchange.started.as_ref()?.parse().ok());
        let (method, body) = (
            exchange.method.as_deref().unwrap_or_default(),
            request.body.bytes().unwrap_or_default().into_owned(),
        );
        let drawn = self
            .twins
            .iter()
            .filter(|(own, _)| own.parse::<i64>().is_err());
        let answer = stand_in.answer(
            world,
            Incoming {
                method: method.to_owned(),
                target: format!(
                    "{}?{}",
                    self.path(line.path),
                    self.translated(line.query, false)
                ),
                origin: line.origin().unwrap_or_default(),
                content_type: request.body.mime_type().map(Cow::into_owned),
                has_credentials: status != 401,
                body: drawn.fold(body, |body, (own, twin)| origins::replace(body, own, twin)),
            },
        )?;
        let served = serde_json::from_slice::<Json>(&answer.body).ok();
        let (text, source) = (
            body::text(response.body),
            answer.source.unwrap_or(Provenance::Refused),
        );
        let difference = match (
            text.as_deref()
                .map(|text| serde_json::from_str::<Json>(text).map_err(|_| text)),
            served,
        ) {
            (_, served) if source == Provenance::Refused => {
                served.and_then(|own| Some(own.get("error")?.get("message")?.str()?.to_owned()))
            }
            _ if u64::from(answer.status) != status => {
                Some(format!("the status is {}, and not {status}", answer.status))
            }
            (Some(Ok(recorded)), Some(served)) => {
                let created = Some(line.path.trim_end_matches('/')).filter(|_| method != "GET");
                self.differs(&recorded, &served, &Path::default(), created)
                    .map(|path| format!("the body differs at `{}`", path.dotted()))
            }
            (Some(_), _)
                if response.body.bytes().as_deref().map(<[u8]>::trim_ascii)
                    != Some(answer.body.trim_ascii()) =>
            {
                Some("the body differs".to_owned())
            }
            _ => None,
        };
        match difference.or_else(|| total_that_differs(response, &answer)) {
            None => self.score.right += 1,
            Some(reason) => {
                *(if source == Provenance::Refused {
                    &mut self.score.refused
                } else {
                    &mut self.score.wrong
                }) += 1;
                self.score.misses.push(Miss {
                    ordinal: record.ordinal,
                    method: method.to_owned(),
                    path: line.path.to_owned(),
                    source,
                    reason,
                });
            }
        }
        Ok(())
    }

    /// A recorded path, with the stand-in's identities.
    fn path(&self, path: &str) -> String {
        let (mut segments, mut noun) = (Vec::new(), "");
        for segment in path.split('/') {
            segments.push(
                self.identities
                    .get(&(noun.to_owned(), Name::from(segment)))
                    .map_or(segment, |twin| twin),
            );
            noun = segment;
        }
        segments.join("/")
    }

    /// Text with the stand-in's values. A number may be there for any reason, and so is replaced only on request.
    fn translated(&self, text: &str, with_numbers: bool) -> String {
        let twins = self
            .twins
            .iter()
            .filter(|(own, _)| with_numbers || own.parse::<i64>().is_err());
        twins.fold(text.to_owned(), |text, (own, twin)| {
            match text
                .rfind(&**own)
                .filter(|&at| stands_alone(&text, at, at + own.len()))
            {
                Some(at) => [&text[..at], twin, &text[at + own.len()..]].concat(),
                None => text,
            }
        })
    }

    /// The first place where two values differ in more than what is made up. A write's answer, at `written`, may bring new such values.
    fn differs(
        &mut self,
        recorded: &Json,
        served: &Json,
        at: &Path,
        written: Option<&str>,
    ) -> Option<Path> {
        match (recorded, served) {
            _ if recorded == served
                || (recorded.is_scalar() && plain_link(recorded) == plain_link(served)) =>
            {
                None
            }
            (Json::Object(own), Json::Object(other)) => {
                let mut names: Vec<_> = own
                    .keys()
                    .chain(other.keys().filter(|name| !own.contains_key(*name)))
                    .collect();
                // Identities first, since other values repeat them.
                names.sort_by_key(|name| !is_identity(name));
                names
                    .into_iter()
                    .find_map(|name| match own.get(name).zip(other.get(name)) {
                        Some((own, other)) => {
                            self.differs(own, other, &at.then(name.clone()), written)
                        }
                        None => Some(at.then(name.clone())),
                    })
            }
            (Json::List(own), Json::List(other)) if own.len() == other.len() => own
                .iter()
                .zip(other.iter())
                .enumerate()
                .find_map(|(index, (own, other))| {
                    self.differs(own, other, &at.then(index.to_string()), written)
                }),
            _ => (!self.are_twins(recorded, served, at.last(), written)).then(|| at.clone()),
        }
    }

    fn are_twins(
        &mut self,
        recorded: &Json,
        served: &Json,
        name: &str,
        written: Option<&str>,
    ) -> bool {
        let Some((own, twin)) = recorded
            .key()
            .zip(served.key())
            .filter(|_| recorded.type_name() == served.type_name())
        else {
            return false;
        };
        if let [Some(own), Some(twin)] =
            [recorded, served].map(|own| Clock::of(own, Rules::Extended))
        {
            return own.format.is_like(&twin.format)
                && self
                    .began
                    .is_some_and(|began| own.time.as_second() >= began.as_second() - 600);
        }
        let is_drawn = |text: &str| is_uuid(text) || is_token(text);
        if let Some(path) = written.filter(|_| {
            !self.twins.contains_key(&own)
                && (is_identity(name) || (is_drawn(&own) && own.len() == twin.len()))
        }) {
            self.identities.insert(
                (
                    path.rsplit('/').next().unwrap_or_default().to_owned(),
                    own.clone(),
                ),
                twin.clone(),
            );
            self.twins.insert(own.clone(), twin.clone());
        }
        self.translated(&own, true) == *twin
    }
}

fn is_identity(name: &str) -> bool {
    crate::state::data::text::words(name).len() == 1
        && mentions(name, "id uid uuid guid key number")
}

fn total_that_differs(
    response: &afterwire_capture::exchange::Message<'_>,
    answer: &Answer,
) -> Option<String> {
    let mut totals = response
        .headers
        .iter()
        .filter_map(|own| Some((own.name?.to_ascii_lowercase(), own.value?)))
        .filter(|(name, _)| name.contains("total"));
    totals
        .find(|(name, value)| answer.header(name) != Some(value))
        .map(|(name, _)| format!("the header `{name}` differs"))
}
