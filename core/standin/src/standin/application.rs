//! Answers a request to the application: from the state, else with a recording that is not stale, else not at all.

use afterwire_base::prelude::*;
use afterwire_base::world::World;
use serde_json::json;

use super::matching::Sent;
use super::message::{Answer, Incoming, Provenance};
use super::{StandIn, origins};
use crate::state::data::call::{
    Ask, Body, MALFORMED, Purpose, Refusal, Segment, Tool, ToolId, fits,
};
use crate::state::data::pool::Pool;
use crate::state::data::value::{Json, Name};

/// A request, as the plans and the recordings take it.
pub(super) struct Request {
    pub ask: Ask,
    pub sent: Sent,
    pub tool: Option<ToolId>,
}

impl StandIn {
    pub(super) fn answer(&mut self, world: &dyn World, incoming: Incoming) -> Result<Answer> {
        let Incoming {
            method,
            target,
            origin,
            content_type,
            has_credentials,
            body,
        } = incoming;
        let body = origins::replace(body, &origin, &self.shelf.origins[0]);
        let ((path, query), content_type) = (
            target.split_once('?').unwrap_or((&target, "")),
            content_type.unwrap_or_default(),
        );
        let method = if method == "HEAD" { "GET" } else { &method };
        let mut ask = Ask::new(
            method,
            path,
            query,
            self.model.timeline.rules,
            &mut |text| text.into(),
        );
        if !body.is_empty() {
            ask.body = str::from_utf8(&body)
                .ok()
                .and_then(|text| Pool::default().parse(text))
                .map_or(Body::Unusable, Body::Json);
        }
        let request = Request {
            tool: self.route(&ask),
            sent: Sent::of(&content_type, &body),
            ask,
        };
        let mut answer = match self.choose(world, &request, has_credentials)? {
            Ok(answer) => answer,
            Err(refusal) => {
                return Ok(malformed(&content_type, &body)
                    .unwrap_or_else(|| self.refuse(&request, &refusal)));
            }
        };
        origins::localize(&mut answer, &self.shelf.origins, &origin);
        Ok(answer)
    }

    /// The tool whose template takes the path, with its literals as early as any has them.
    fn route(&self, ask: &Ask) -> Option<ToolId> {
        let is_asked = |name: &Name| ask.query.iter().any(|pair| pair.name == *name);
        let takes = |tool: &Tool| {
            tool.method == ask.method
                && fits(&tool.segments, &ask.segments)
                && tool.variant.iter().all(is_asked)
        };
        let taking = self
            .model
            .timeline
            .tools
            .iter()
            .enumerate()
            .filter(|(_, tool)| takes(tool));
        let rank = |tool: &Tool| {
            (
                Vec::from_iter(tool.segments.iter().map(Segment::is_open)),
                tool.variant.is_none(),
            )
        };
        taking.min_by_key(|(_, tool)| rank(tool)).map(|(id, _)| id)
    }

    fn choose(
        &mut self,
        world: &dyn World,
        request: &Request,
        has_credentials: bool,
    ) -> Result<Result<Answer, Refusal>> {
        if let Some(rejection) = self.rejection(request, has_credentials) {
            return self.shelf.answer(world, rejection).map(Ok);
        }
        let refusal = match self.compute(request) {
            Ok(answer) => return Ok(Ok(answer)),
            Err(refusal) => refusal,
        };
        let recording = match self.fresh(request) {
            Ok(recording) => recording,
            Err(other) => {
                return Ok(Err(other
                    .filter(|_| ["recorded-only", "unknown-route"].contains(&refusal.reason))
                    .unwrap_or(refusal)));
            }
        };
        let (answer, place) = (
            self.shelf.answer(world, recording)?,
            self.places.get(&recording.ordinal).copied(),
        );
        let has_changed =
            place.is_some_and(|own| self.model.timeline.calls[own].purpose == Purpose::Write);
        if has_changed {
            self.advance(request);
            self.lose_track(request);
        }
        Ok(Ok(Answer {
            has_changed,
            ..answer
        }))
    }

    fn refuse(
        &self,
        Request { ask, tool, .. }: &Request,
        Refusal {
            reason,
            message,
            pointer,
        }: &Refusal,
    ) -> Answer {
        let withheld = tool
            .and_then(|own| self.model.writes.get(&own)?.reason)
            .filter(|_| *reason == "withheld");
        let hint = withheld.map_or_else(
            || match *reason {
                "stale" => "Reset the stand-in, or record this request after the same writes.",
                MALFORMED => "Send a JSON object, wrapped as in the nearest recording.",
                "state-full" => "Reset the stand-in, or delete some entities.",
                "not-recorded" => "Record it again with the browser's cache off, and save the capture with its content.",
                "unknown-query" => "Record this endpoint with that parameter, twice with different values, before the first write.",
                "unknown-body" => "Record this call with such a body, and read the entity straight after it.",
                _ => "Record this request, before the first write if it reads.",
            },
            |own| own.hint(),
        );
        // Values in a query may be secrets.
        let nearest = self.shelf.nearest(ask).map(|own| {
            json!({"ordinal": own.ordinal, "method": own.ask.method, "path": own.ask.path, "query_names": Vec::from_iter(own.ask.query.iter().map(|pair| &pair.name))})
        });
        let error = json!({"error": {"reason": reason, "message": message, "pointer": pointer, "nearest": nearest, "hint": hint}});
        Answer {
            source: Some(Provenance::Refused),
            ..Answer::json(if *reason == MALFORMED { 400 } else { 501 }, &error)
        }
    }
}

/// The answer to a body that says that it is JSON, and is not.
fn malformed(content_type: &str, body: &[u8]) -> Option<Answer> {
    let error = serde_json::from_slice::<Json>(body)
        .err()
        .filter(|_| content_type.contains("json") && !body.is_empty())?;
    let error = json!({"error": {"reason": MALFORMED, "pointer": "", "message": format!("the body is not JSON: {error}"), "hint": "Correct it there."}});
    Some(Answer {
        source: Some(Provenance::Refused),
        ..Answer::json(400, &error)
    })
}
