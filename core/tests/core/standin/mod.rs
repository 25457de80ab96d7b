//! A stand-in, driven in the notation of [`crate::state`].

mod applications;
mod browser;
mod conventions;
mod coverage;
mod documents;
mod estimates;
mod front_ends;
mod large;
mod lookalikes;
mod notations;
mod random;
mod reads;
mod replays;
mod service;
mod tools;
mod writes;

use afterwire_core::serving::{Answer, Estimates, Incoming, Message, Opening, Provenance, StandIn};
use afterwire_core::views::ViewSource;
use serde_json::{Value, json};

use crate::state::notation::{body, capture, request};
use crate::support::{Memory, PATH, view};

pub const OWN: &str = "http://localhost:8080";

pub struct App {
    world: Memory,
    opening: Opening,
    stand_in: StandIn,
    pub has_credentials: bool,
}

#[track_caller]
pub fn served(calls: &str) -> App {
    App::open(Memory::with_input(capture(calls)), None, false).unwrap()
}

/// Through a manifest that was made with those rules.
#[track_caller]
pub fn served_by(calls: &str, rules: &str) -> App {
    let capture = capture(calls);
    let manifest = view(
        &capture,
        json!({"kind": "environment-manifest", "rules": rules}),
    )
    .unwrap();
    App::open(
        Memory::with_input(capture).with_file("/manifest", manifest.to_string()),
        Some("/manifest"),
        false,
    )
    .unwrap()
}

/// That of the world's input.
pub fn opening(estimates: Estimates) -> Opening {
    Opening {
        source: ViewSource::file(PATH.to_owned()),
        later_visits: Vec::new(),
        manifest_path: None,
        origin: None,
        replay_only: false,
        estimates,
    }
}

pub fn parsed(answer: &Answer) -> Value {
    serde_json::from_slice(&answer.body)
        .unwrap_or_else(|_| String::from_utf8_lossy(&answer.body).into())
}

impl App {
    pub fn open(
        world: Memory,
        manifest: Option<&str>,
        replay_only: bool,
    ) -> afterwire_core::Result<Self> {
        let opening = Opening {
            manifest_path: manifest.map(str::to_owned),
            replay_only,
            ..opening(Estimates::Given)
        };
        Self::open_with(world, opening)
    }

    pub fn open_with(world: Memory, opening: Opening) -> afterwire_core::Result<Self> {
        Ok(Self {
            stand_in: StandIn::open(&world, &opening)?,
            opening,
            world,
            has_credentials: true,
        })
    }

    pub fn handle(&mut self, message: Message) -> Answer {
        self.stand_in.handle(&self.world, message).unwrap()
    }

    pub fn send(&mut self, call: &str) -> Answer {
        let (method, target, sent) = request(call);
        let (text, content_type) = body(sent);
        self.handle(Message::Http(Incoming {
            method: method.to_owned(),
            target: target.to_owned(),
            origin: OWN.to_owned(),
            content_type: Some(
                content_type.replace("text/plain", "application/x-www-form-urlencoded"),
            ),
            has_credentials: self.has_credentials,
            body: text.into(),
            ..Incoming::default()
        }))
    }

    /// The answer to a call, and whether it is the one that the line has.
    pub fn compare(&mut self, line: &str) -> (Answer, bool) {
        let expected = &crate::state::notation::entries(line)[0]["response"];
        let answer = self.send(line.split_once(" ->").unwrap().0);
        let text = expected["content"]["text"].as_str().unwrap();
        let has = |own: &Value| {
            answer.header(&own["name"].as_str().unwrap().to_lowercase()) == own["value"].as_str()
        };
        let is_right = expected["status"] == answer.status
            && parsed(&answer) == serde_json::from_str::<Value>(text).unwrap_or(text.into())
            && expected["headers"].as_array().unwrap().iter().all(has);
        (answer, is_right)
    }

    /// `None` if it is refused, or is an estimate that misses.
    pub fn is_right(&mut self, line: &str) -> Option<bool> {
        let (answer, is_right) = self.compare(line);
        match answer.source {
            Some(Provenance::Refused) => None,
            Some(Provenance::Estimate) if !is_right => None,
            _ => Some(is_right),
        }
    }

    #[track_caller]
    fn check_from(&mut self, source: Provenance, lines: &str) {
        for line in lines.lines() {
            let (answer, is_right) = self.compare(line);
            assert!(
                is_right && answer.source == Some(source),
                "{line}\ngot {} {} {:?} from {:?}",
                answer.status,
                parsed(&answer),
                answer.headers,
                answer.source
            );
        }
    }

    /// Fails unless the state gives the answer of each line.
    #[track_caller]
    pub fn check(&mut self, lines: &str) {
        self.check_from(Provenance::State, lines);
    }

    /// Fails unless each answer is right, and says that it is an estimate.
    #[track_caller]
    pub fn check_estimate(&mut self, lines: &str) {
        self.check_from(Provenance::Estimate, lines);
    }

    /// Fails unless each answer is right, whether or not it is sure.
    #[track_caller]
    pub fn check_right(&mut self, lines: &str) {
        for line in lines.lines() {
            let (answer, is_right) = self.compare(line);
            assert!(
                is_right,
                "{line}\ngot {} {}",
                answer.status,
                parsed(&answer)
            );
        }
    }

    #[track_caller]
    pub fn check_replay(&mut self, lines: &str) {
        self.check_from(Provenance::Replay, lines);
    }

    /// The answer to a call where no estimates are given, which must have changed nothing. Where they
    /// are given, it must get no sure answer. The call leaves this stand-in as it was.
    #[track_caller]
    pub fn send_without_estimates(&mut self, call: &str) -> Answer {
        let before = self.handle(Message::Checkpoint).body;
        let estimate = self.send(call);
        let is_sure = matches!(
            estimate.source,
            Some(Provenance::State | Provenance::Replay)
        );
        assert!(
            !is_sure,
            "{call} is sure of {} {}",
            estimate.status,
            parsed(&estimate)
        );
        self.handle(Message::Restore(before.clone()));

        let opening = Opening {
            estimates: Estimates::Unknown,
            ..self.opening.clone()
        };
        let strict = StandIn::open(&self.world, &opening).unwrap();
        let estimating = std::mem::replace(&mut self.stand_in, strict);
        self.handle(Message::Restore(before.clone()));
        let answer = self.send(call);
        assert!(
            self.handle(Message::Checkpoint).body == before,
            "{call} changed something"
        );
        self.stand_in = estimating;
        answer
    }

    /// The reason for which a call is refused where no estimates are given.
    #[track_caller]
    pub fn refusal(&mut self, call: &str) -> Value {
        let answer = self.send_without_estimates(call);
        assert_eq!(
            (answer.status, answer.source),
            (501, Some(Provenance::Refused)),
            "{call}: {}",
            parsed(&answer)
        );
        parsed(&answer)["error"]["reason"].take()
    }

    pub fn tools(&mut self) -> Value {
        parsed(&self.handle(Message::Describe))["tools"].take()
    }
}
