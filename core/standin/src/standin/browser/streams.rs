//! Plays back WebSockets and server-sent events.
//!
//! The answer that opens one has a [`Playback`]. The host sends its messages, and hands its [`Position`] back with each
//! message of the client and after each write. So a stand-in keeps nothing for a connection.

use afterwire_analysis::secrets::is_secret_name;
use afterwire_api::value::{Json, Map, Path};
use afterwire_base::prelude::*;
use afterwire_base::tree::MARKER;
use afterwire_base::world::{World, unpack};
use afterwire_capture::exchange::DatagramKind;
use serde::{Deserialize, Serialize};

use super::links::Links;
use super::polling::write_kind;
use super::transcript::{self, Cause, Turn, Write, correlation};
use crate::standin::StandIn;
use crate::standin::application::Request;
use crate::standin::estimate::wholly_estimated;
use crate::standin::matching::RequestBody;
use crate::standin::message::{Answer, Connection, Gap, GapEndpoint, Provenance};
use crate::standin::recordings::Recording;
use crate::standin::refusal::Refusal;

/// Has an `EventSource` wait 24 days before it asks again, and gets the same events again, when a stream ends.
const NO_RETRY: &str = "retry: 2147483647\n\n";

/// How many identities of a client's requests a connection remembers.
const MOST_IDENTITIES: usize = 256;

/// What a host sends now on a connection that stays open.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Playback {
    /// In order. Each event has the lines that a stream has for it.
    pub messages: Vec<StreamMessage>,
    /// Whether the recorded server closed the connection after them.
    pub closes: bool,
    /// To be handed back in the next [`Continuation`].
    pub position: Position,
}

/// A message of a WebSocket, or an event.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StreamMessage {
    /// Its payload.
    pub data: Vec<u8>,
    /// If not, it is text.
    pub is_binary: bool,
    /// Whether it may show a write, in the recording or since.
    pub is_estimate: bool,
}

/// Asks what comes next on a connection.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Continuation {
    /// That of the last [`Playback`].
    pub position: Position,
    /// What the client sent. `None` asks for the messages that tell of the writes since then.
    pub received: Option<Vec<u8>>,
}

/// How far one connection has come. A host never looks into it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Position {
    ordinal: u64,
    client_origin: String,
    keeps_urls: bool,
    /// The indexes of the turns that were played.
    played: Vec<usize>,
    /// How many writes of each kind had been made by the last message.
    write_counts: Map<u64, usize>,
    /// The identity of a recorded request, and the one that this client gave it, both as JSON.
    identities: Map<String, String>,
}

impl StandIn {
    /// Answers a WebSocket's handshake with status 101, and with what the server sent before anything else happened.
    pub(in crate::standin) fn open_socket(
        &self,
        world: &dyn World,
        request: &Request,
    ) -> Result<Result<Answer, Refusal>> {
        let is_socket = |recording: &&Recording| {
            self.recordings.streams.contains_key(&recording.ordinal) && recording.status == 101
        };
        let on_line = self.recordings.on_line(request.origin, &request.line);
        let exact = on_line.into_iter().find(is_socket);
        // The query may have the identity of a session, which the client draws.
        let at_path = self.recordings.at_path(request.origin, &request.line);
        let similar = at_path
            .into_iter()
            .find(is_socket)
            .filter(|_| self.gives_estimates());
        let Some(recording) = exact.or(similar) else {
            return Ok(Err(Refusal::new(
                "unknown-route",
                "no WebSocket was recorded at this URL",
            )));
        };
        let turns = self.turns(world, recording.ordinal)?;
        let mut answer = self.recordings.head(world, recording)?;
        answer.stream = Some(self.begin_playback(request, recording.ordinal, &turns));
        let may_guess = self.gives_estimates() && turns.iter().any(|turn| self.is_guess(turn));
        Ok(Ok(if exact.is_none() || may_guess {
            wholly_estimated(answer)
        } else {
            answer
        }))
    }

    /// A stream whose events the capture lacks. It may stand as one on which nothing happens.
    pub(in crate::standin) fn silent_stream(&self, request: &Request) -> Option<&Recording> {
        let on_line = self.recordings.on_line(request.origin, &request.line);
        let mut streams = on_line.into_iter().filter(|_| is_event_source(request));
        streams.find(|recording| recording.is_event_stream() && recording.is_success())
    }

    /// Makes the replayed answer of an event stream one that a client reads once. Any other answer stays as it is.
    pub(super) fn open_event_stream(
        &self,
        world: &dyn World,
        request: &Request,
        ordinal: u64,
        mut answer: Answer,
    ) -> Result<Answer> {
        if !self.recordings.by_ordinal[&ordinal].is_event_stream() || answer.status != 200 {
            return Ok(answer);
        }
        let turns = self.turns(world, ordinal)?;
        let stays_open = request.incoming.connection == Connection::EventSource;
        let follows_write = turns.iter().any(|turn| turn.follows_write);
        if self.recordings.streams.contains_key(&ordinal) && (stays_open || !self.gives_estimates())
        {
            let opening = turns
                .iter()
                .take(1)
                .filter(|turn| self.gives_estimates() || !turn.follows_write);
            answer.body = opening
                .flat_map(|turn| &turn.replies)
                .flat_map(|event| &event.data)
                .copied()
                .collect();
        }
        if is_event_source(request) {
            // An event that the stream ends in was never delivered, and must not be completed now.
            let is_finished = answer.body.is_empty()
                || [&b"\n\n"[..], b"\r\n\r\n", b"\r\r"]
                    .iter()
                    .any(|end| answer.body.ends_with(end));
            let place = if is_finished { answer.body.len() } else { 0 };
            answer.body.splice(place..place, NO_RETRY.bytes());
        }
        if stays_open {
            answer.stream = Some(self.begin_playback(request, ordinal, &[]));
        }
        Ok(if follows_write && self.gives_estimates() {
            wholly_estimated(answer)
        } else {
            answer
        })
    }

    /// Gives the next [`Playback`] in the answer's `stream`. Its source is `refused` for a message that was never recorded,
    /// and its `gap` then has the WebSocket's path.
    pub(in crate::standin) fn continue_stream(
        &self,
        world: &dyn World,
        continuation: Continuation,
    ) -> Result<Answer> {
        let Continuation { position, received } = continuation;
        let turns = self.turns(world, position.ordinal)?;
        let mut playback = Playback {
            position,
            ..Playback::default()
        };
        let is_known = match received {
            Some(message) => self.reply(message, &turns, &mut playback),
            None => {
                self.tell_of_writes(&turns, &mut playback);
                true
            }
        };
        let source = match is_known {
            false => Provenance::Refused,
            true if playback.messages.iter().any(|message| message.is_estimate) => {
                Provenance::Estimate
            }
            true => Provenance::Replay,
        };
        let socket = GapEndpoint {
            tool: String::new(),
            path_template: self.recordings.by_ordinal[&playback.position.ordinal]
                .line
                .path
                .to_string(),
            operation: None,
        };
        Ok(Answer {
            status: 200,
            source: Some(source),
            gap: (!is_known).then(|| Gap {
                endpoints: vec![socket],
                cause: None,
            }),
            stream: Some(playback),
            ..Answer::default()
        })
    }

    fn begin_playback(&self, request: &Request, ordinal: u64, turns: &[Turn]) -> Playback {
        let position = Position {
            ordinal,
            client_origin: request.incoming.origin.clone(),
            keeps_urls: request.incoming.keeps_urls,
            write_counts: self.progress.write_counts.clone(),
            ..Position::default()
        };
        let mut playback = Playback {
            position,
            ..Playback::default()
        };
        if !turns.is_empty() {
            self.play(turns, 0, &mut playback);
        }
        playback
    }

    /// Plays what followed the same message in the recording, and says whether there was one.
    fn reply(&self, message: Vec<u8>, turns: &[Turn], playback: &mut Playback) -> bool {
        let position = &mut playback.position;
        let links = Links::new(
            &self.recordings,
            &position.client_origin,
            position.keeps_urls,
        );
        let message = self.to_recorded(message, &links);
        let sent = RequestBody::parse("", &message);
        let is_same = |turn: &Turn| matches!(&turn.cause, Cause::Message(recorded) if pattern(recorded).admits(&sent));
        let Some(index) = next_turn(turns, &position.played, is_same) else {
            return false;
        };
        if let Cause::Message(recorded) = &turns[index].cause
            && let (Some((_, recorded)), Some((_, chosen))) =
                (correlation(recorded), correlation(&message))
        {
            if position.identities.len() >= MOST_IDENTITIES {
                position.identities.shift_remove_index(0);
            }
            position
                .identities
                .insert(recorded.serialize(), chosen.serialize());
        }
        self.play(turns, index, playback);
        true
    }

    /// Plays, for each write since the last message, what followed one of its kind in the recording.
    fn tell_of_writes(&self, turns: &[Turn], playback: &mut Playback) {
        let counts = &self.progress.write_counts;
        let former_counts = core::mem::replace(&mut playback.position.write_counts, counts.clone());
        for (&kind, &count) in counts {
            for _ in former_counts.get(&kind).copied().unwrap_or(0)..count {
                let tells_of_it =
                    |turn: &Turn| matches!(turn.cause, Cause::Write(recorded) if recorded == kind);
                if let Some(index) = next_turn(turns, &playback.position.played, tells_of_it) {
                    self.play(turns, index, playback);
                }
            }
        }
    }

    fn play(&self, turns: &[Turn], index: usize, playback: &mut Playback) {
        let Playback {
            messages,
            closes,
            position,
        } = playback;
        if !position.played.contains(&index) {
            position.played.push(index);
        }
        let is_estimate = self.is_guess(&turns[index]);
        if is_estimate && !self.gives_estimates() {
            return;
        }
        let links = Links::new(
            &self.recordings,
            &position.client_origin,
            position.keeps_urls,
        );
        for reply in &turns[index].replies {
            let is_binary = reply.kind == DatagramKind::Binary;
            let data = match reply.kind {
                DatagramKind::Close => {
                    *closes = true;
                    return;
                }
                _ if is_binary => self
                    .recordings
                    .credentials
                    .disguise(reply.data.clone(), &|claims| claims),
                _ => self.to_client(with_identity(&reply.data, &position.identities), &links),
            };
            messages.push(StreamMessage {
                data,
                is_binary,
                is_estimate,
            });
        }
    }

    /// Nothing says what a message depends on, so any write puts it in doubt: a recorded one, or one that was made here.
    fn is_guess(&self, turn: &Turn) -> bool {
        turn.follows_write || self.progress.has_begun()
    }

    /// Empty for a recording that lists no messages.
    fn turns(&self, world: &dyn World, ordinal: u64) -> Result<Vec<Turn>> {
        let Some(&span) = self.recordings.streams.get(&ordinal) else {
            return Ok(Vec::new());
        };
        let opened = self.recordings.by_ordinal[&ordinal].started;
        let writes = self
            .itinerary
            .writes()
            .filter_map(|write| self.recordings.get(write));
        let timed = |write: &Recording| {
            Some((
                write.started?.as_millisecond(),
                write_kind(&write.line, write.operation),
            ))
        };
        let (before, since): (Vec<_>, Vec<_>) = writes.partition(|write| write.started <= opened);
        let mut since: Vec<Write> = since.into_iter().filter_map(timed).collect();
        since.sort_unstable();

        let mut turns =
            transcript::into_turns(unpack(&self.recordings.read(world, span)?)?, &since);
        // An event stream is a call like any other, and so it is stale unless the earlier writes were made.
        let is_socket = self.recordings.by_ordinal[&ordinal].status == 101;
        for turn in &mut turns {
            turn.follows_write |= is_socket && !before.is_empty();
        }
        Ok(turns)
    }
}

/// Whether the request may be an `EventSource`'s, which asks again whenever a stream ends.
fn is_event_source(request: &Request) -> bool {
    &*request.line.method == "GET" && request.incoming.accepts("text/event-stream")
}

/// The first fitting turn that was not played, or else the last: a second ping gets a pong too.
fn next_turn(turns: &[Turn], played: &[usize], fits: impl Fn(&Turn) -> bool) -> Option<usize> {
    let fitting = Vec::from_iter((0..turns.len()).filter(|&index| fits(&turns[index])));
    let unplayed = fitting.iter().find(|index| !played.contains(index));
    unplayed.or(fitting.last()).copied()
}

/// A client's recorded message, with a marker for what differs each time: its identity, its time and its credentials.
fn pattern(recorded: &[u8]) -> RequestBody {
    let body = RequestBody::parse("", recorded);
    let Some(members) = body.value().filter(|value| value.as_object().is_some()) else {
        return body;
    };
    let identity = correlation(recorded).map(|(name, _)| Path::new([name]));
    let mut general = members.clone();
    for (path, value) in Path::leaves(members, 4) {
        let is_clock = ["time", "timestamp", "ts", "t", "now"].contains(&path.last());
        let varies = Some(&path) == identity.as_ref() || is_clock || is_secret_name(path.last());
        if varies && value.to_text().is_some() {
            general = path.put(&general, Some(MARKER.into()));
        }
    }
    RequestBody::from_value(general)
}

/// A reply that names its request as this client did.
fn with_identity(reply: &[u8], identities: &Map<String, String>) -> Vec<u8> {
    let renamed = || {
        let (name, recorded) = correlation(reply)?;
        let chosen = Json::parse(identities.get(&recorded.serialize())?)
            .filter(|chosen| *chosen != recorded)?;
        let members: Json = serde_json::from_slice(reply).ok()?;
        Some(
            Path::new([name])
                .put(&members, Some(chosen))
                .serialize()
                .into(),
        )
    };
    renamed().unwrap_or_else(|| reply.to_vec())
}
