//! A stand-in that a viewer keeps open, to try requests against it. It listens on no port.

use afterwire_base::prelude::*;
use afterwire_base::tree::MARKER;
use afterwire_base::world::World;
use afterwire_capture::bodies::Decoders;
use afterwire_capture::exchange::Content;
use afterwire_capture::layers::MediaType;
use afterwire_capture::source::ViewSource;
use afterwire_standin::service::ClientRequest;
use afterwire_standin::standin::{Answer, Provenance, StandIn};
use serde::{Deserialize, Serialize};

use super::jobs::Application;
use super::record::{MAX_BODY_BYTES, shorten_body};
use crate::boundary::operations::{Outcome, respond};
use crate::boundary::views::ShownBody;

/// A stand-in, with what the requests so far have written to it.
pub struct Trial<'w> {
    world: &'w dyn World,
    stand_in: StandIn,
}

/// What can be asked of a trial.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TrialQuery {
    /// Answers a request, and writes [`TrialAnswer`].
    Send(TrialRequest),
    /// Goes back to the initial state, and writes nothing.
    Reset,
}

/// A request as a person typed it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TrialRequest {
    /// The method.
    pub method: String,
    /// The URL, at a recorded origin. Nothing is ever sent there.
    pub url: String,
    /// One a line, as in `Accept: application/json`.
    pub headers: String,
    /// The body.
    pub body: String,
}

/// What the stand-in answered.
#[derive(Debug, Serialize, Deserialize)]
pub struct TrialAnswer {
    /// The status.
    pub status: u16,
    /// Where the answer comes from.
    pub source: Option<Provenance>,
    /// Why it is not sure, if it is not.
    pub doubt: Option<String>,
    /// The pointers to the places in the body that are guesses. The empty one stands for all of it.
    pub estimated: Vec<String>,
    /// The header fields.
    pub headers: Vec<(String, String)>,
    /// The body, cut as that of a record is.
    pub body: ShownBody,
}

impl<'w> Trial<'w> {
    /// Learns the application, as `serve` does.
    pub fn open(world: &'w dyn World, application: Application) -> Result<Self> {
        let source = ViewSource::file(application.capture_path);
        let stand_in = StandIn::from_capture(world, source, application.origin)?;
        Ok(Self { world, stand_in })
    }

    /// Writes the answer to a query to the world's output.
    pub fn ask(&mut self, query: &TrialQuery) -> Result<Outcome> {
        match query {
            TrialQuery::Send(request) => {
                let incoming = request.parse(self.stand_in.origins())?.into_incoming();
                let answer = self.stand_in.answer_with_gap(self.world, incoming)?;
                respond(self.world, &TrialAnswer::from(answer))?;
            }
            TrialQuery::Reset => self.stand_in.reset(),
        }
        Ok(Outcome::default())
    }
}

impl TrialRequest {
    fn parse(&self, recorded_origins: &[String]) -> Result<ClientRequest> {
        let method = self.method.trim().to_ascii_uppercase();
        let mut request = ClientRequest::to_url(&method, self.url.trim(), recorded_origins)?;
        for (index, line) in self.headers.lines().enumerate() {
            if line.trim().is_empty() {
                continue;
            }
            let Some((name, value)) = line.split_once(':') else {
                let problem = format!("have no colon in line {}", index + 1);
                let remedy = "Write each as Name: value.";
                return Err(Error::argument("headers", problem, remedy));
            };
            let name = name.trim().to_ascii_lowercase();
            request.headers.push((name, value.trim().to_owned()));
        }
        request.body = self.body.clone().into_bytes();
        Ok(request)
    }
}

impl From<Answer> for TrialAnswer {
    fn from(answer: Answer) -> Self {
        let mime_type = answer.header("content-type");
        let media_type = MediaType::parse(mime_type.unwrap_or_default());
        let content = Content::Bytes(answer.body.as_slice().into());
        let mut body = ShownBody::from_content(content, &media_type, &Decoders::default());
        body.mime_type = mime_type.map(str::to_owned);
        shorten_body(&mut body, MAX_BODY_BYTES);

        let estimated = answer.estimated().unwrap_or_default();
        let cause = answer.gap.and_then(|gap| gap.cause);
        Self {
            status: answer.status,
            source: answer.source,
            doubt: cause.map(|(_reason, message)| message),
            estimated,
            headers: answer
                .headers
                .into_iter()
                .map(without_cookie_value)
                .collect(),
            body,
        }
    }
}

/// A stand-in's cookie is made from the recorded one, and has the real claims if that is a JWT.
fn without_cookie_value((name, value): (String, String)) -> (String, String) {
    if !name.eq_ignore_ascii_case("set-cookie") {
        return (name, value);
    }
    let (cookie, attributes) = value.split_at(value.find(';').unwrap_or(value.len()));
    let cookie_name = cookie
        .split_once('=')
        .map_or("", |(cookie_name, _)| cookie_name);
    (name, format!("{cookie_name}={MARKER}{attributes}"))
}
