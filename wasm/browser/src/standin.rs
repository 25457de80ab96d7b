//! A stand-in that runs in the caller's own process.
//!
//! A request or a command goes in, and the service's reply comes out as a plain object. The package's
//! JavaScript owns the delays, the cookies and the redirects.

use afterwire_base::error::{Error, Result};
use afterwire_base::wording;
use afterwire_base::world::{World, misunderstood, pack, unpack};
use afterwire_core::boundary::views::ViewSource;
use afterwire_standin::service::{
    Backend, ClientRequest, Command, Limits, Reply, Service, Settings,
};
use afterwire_standin::standin::{
    self, Answer, Connection, Continuation, Description, Estimates, Message, Opening, Playback,
};
use js_sys::{Array, Function, Map, Uint8Array};
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

use crate::operations::parse_arguments;
use crate::to_js;
use crate::world::Browser;

/// The sessions are the caller's own objects, so none is ever taken away.
const NO_LIMITS: Limits = Limits {
    sessions: usize::MAX,
    idle_seconds: u64::MAX,
};

/// The options of `serve` that mean something without a server.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    /// The visits, in their order.
    capture_paths: Vec<String>,
    origin: Option<String>,
    #[serde(default)]
    replay_only: bool,
    #[serde(default)]
    no_estimates: bool,
    /// As JSON text.
    overrides: Option<String>,
}

/// The one key is there for [`parse_arguments`], as an operation's name would be.
#[derive(Deserialize)]
struct Arguments {
    stand_in: Options,
}

/// A request without its body.
#[derive(Deserialize)]
struct RequestHead {
    method: String,
    url: String,
    /// Names are in lower case.
    headers: Vec<(String, String)>,
    #[serde(default)]
    connection: Connection,
}

/// Each command that is not a request to the application. Documents are JSON text.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Control {
    Reset,
    EndSession,
    ExportState,
    LoadState(String),
    Journal(String),
    ListOverrides,
    AddOverrides(String),
    RemoveOverrides(Option<String>),
    Report,
}

impl From<Control> for Command {
    fn from(control: Control) -> Self {
        match control {
            Control::Reset => Self::Reset,
            Control::EndSession => Self::EndSession,
            Control::ExportState => Self::ExportState,
            Control::LoadState(document) => Self::LoadState(document.into()),
            Control::Journal(filter) => Self::Journal(filter),
            Control::ListOverrides => Self::ListOverrides,
            Control::AddOverrides(json) => Self::AddOverrides(json.into()),
            Control::RemoveOverrides(id) => Self::RemoveOverrides(id),
            Control::Report => Self::Report,
        }
    }
}

/// A [`Reply`] for JavaScript.
#[derive(Serialize)]
struct JsReply {
    status: u16,
    headers: Vec<(String, String)>,
    /// A `Uint8Array`.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    body: JsValue,
    delay_ms: u64,
    is_aborted: bool,
    /// Whether an open WebSocket may now have something to tell.
    has_changed: bool,
    stream: Option<JsPlayback>,
}

/// A [`Playback`] for JavaScript.
#[derive(Serialize)]
struct JsPlayback {
    /// An array, with a string for each text and a `Uint8Array` for each other message.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    messages: Array,
    closes: bool,
    /// Packed, since JavaScript only hands it back.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    position: Uint8Array,
}

impl From<Playback> for JsPlayback {
    fn from(playback: Playback) -> Self {
        let messages = playback.messages.iter().map(|message| -> JsValue {
            if message.is_binary {
                Uint8Array::from(message.data.as_slice()).into()
            } else {
                String::from_utf8_lossy(&message.data).into_owned().into()
            }
        });
        Self {
            messages: messages.collect(),
            closes: playback.closes,
            position: pack(&playback.position).as_slice().into(),
        }
    }
}

impl From<Reply> for JsReply {
    fn from(reply: Reply) -> Self {
        let mut headers = reply.answer.headers;
        if let Some(source) = reply.answer.source {
            headers.push(("x-afterwire-source".to_owned(), wording::name(&source)));
        }
        // Any write or reset may change the answer.
        headers.push(("cache-control".to_owned(), "no-store".to_owned()));
        Self {
            status: reply.answer.status,
            headers,
            body: Uint8Array::from(reply.answer.body.as_slice()).into(),
            delay_ms: reply.delay_ms,
            is_aborted: reply.is_aborted,
            has_changed: reply.answer.has_changed,
            stream: reply.answer.stream.map(JsPlayback::from),
        }
    }
}

/// The core's stand-in, with the world that holds its recordings.
struct Application {
    world: Browser,
    stand_in: standin::StandIn,
}

impl Backend for Application {
    fn world(&self) -> &dyn World {
        &self.world
    }

    fn handle(&mut self, message: Message) -> Result<Answer> {
        self.stand_in.handle(&self.world, message)
    }
}

/// A recorded application, with all its sessions.
#[wasm_bindgen]
pub struct StandIn {
    application: Application,
    service: Service,
    warnings: Vec<String>,
}

#[wasm_bindgen]
impl StandIn {
    /// Learns the application. `inputs` has the bytes of each path in the arguments, and is not read again.
    #[wasm_bindgen(constructor)]
    pub fn new(
        arguments: JsValue,
        inputs: &Map,
        progress: Option<Function>,
    ) -> Result<Self, JsValue> {
        Self::open(arguments, Browser::new(inputs, progress)).map_err(|error| to_js(&error))
    }

    /// The recorded origins, with that of the API first.
    pub fn origins(&self) -> Vec<String> {
        self.service.origins().to_vec()
    }

    /// What could not be read, or is not served.
    pub fn warnings(&self) -> Vec<String> {
        self.warnings.clone()
    }

    /// Answers a request. `head` is `{method, url, headers, connection}`.
    pub fn request(
        &mut self,
        session: Option<String>,
        head: JsValue,
        body: Vec<u8>,
    ) -> Result<JsValue, JsValue> {
        let head: RequestHead = serde_wasm_bindgen::from_value(head)?;
        let request = ClientRequest::to_url(&head.method, &head.url, self.service.origins());
        let request = ClientRequest {
            headers: head.headers,
            connection: head.connection,
            body,
            ..request.map_err(|error| to_js(&error))?
        };
        self.run(session, Command::Request(request))
    }

    /// Gives what comes next on a WebSocket: after a message that was `received`, or else after a write.
    pub fn resume(
        &mut self,
        session: Option<String>,
        position: &[u8],
        received: Option<Vec<u8>>,
    ) -> Result<JsValue, JsValue> {
        let position = unpack(position).map_err(|error| to_js(&error))?;
        self.run(
            session,
            Command::Continue(Continuation { position, received }),
        )
    }

    /// Carries out a command such as `"reset"` or `{journal: "method:POST"}`.
    pub fn control(
        &mut self,
        session: Option<String>,
        command: JsValue,
    ) -> Result<JsValue, JsValue> {
        let control: Control = serde_wasm_bindgen::from_value(command)?;
        self.run(session, control.into())
    }
}

impl StandIn {
    fn open(arguments: JsValue, world: Browser) -> Result<Self> {
        let options = parse_arguments::<Arguments>(arguments)?.stand_in;
        let settings = Settings::new(options.overrides.as_deref(), NO_LIMITS)?;
        let mut visits = options.capture_paths.into_iter().map(ViewSource::file);
        let Some(source) = visits.next() else {
            return Err(Error::argument("sources", "is empty", "Give a capture."));
        };
        let opening = Opening {
            source,
            later_visits: visits.collect(),
            manifest_path: None,
            origin: options.origin,
            replay_only: options.replay_only,
            estimates: if options.no_estimates {
                Estimates::Refused
            } else {
                Estimates::Given
            },
        };
        let mut stand_in = standin::StandIn::open(&world, &opening)?;
        let described = stand_in.handle(&world, Message::Describe)?;
        let description: Description =
            serde_json::from_slice(&described.body).map_err(|_| misunderstood())?;
        Ok(Self {
            application: Application { world, stand_in },
            service: Service::new(&description, settings),
            warnings: description.warnings,
        })
    }

    #[expect(
        clippy::needless_pass_by_value,
        reason = "the bindings can lend no optional text"
    )]
    fn run(&mut self, session: Option<String>, command: Command) -> Result<JsValue, JsValue> {
        let reply = self
            .service
            .handle(&mut self.application, session.as_deref(), 0, command);
        match reply {
            Ok(reply) => Ok(to_js(&JsReply::from(reply))),
            Err(error) => Err(to_js(&error)),
        }
    }
}
