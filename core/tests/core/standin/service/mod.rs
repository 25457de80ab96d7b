//! The client through which sessions, overrides, the journal and the report are tested.

mod journal;
mod overrides;
mod report;
mod sessions;
mod urls;

use afterwire_base::world::World;
use afterwire_core::serving::{Answer, Connection, Continuation, Message, Provenance};

use afterwire_standin::service::{
    Backend, ClientRequest, Command, Limits, Reply, Service, Settings,
};
use serde_json::{Value, json};

use super::{App, OWN, parsed, served, served_by};
use crate::state::notation::{ORIGIN, assert_has, body, entries, request, value};
use crate::support::{Memory, column, har_with_entries};

const BOOKS: &str = "GET /books -> [{id:1,title:'A'}]
    GET /books/1 -> {id:1,title:'A'}
    GET /books/9 -> 404 {}
    POST /books {title:'B'} -> 201 {id:2,title:'B'}
    GET /books/2 -> {id:2,title:'B'}
    POST /books {title:'C'} -> 201 {id:3,title:'C'}
    GET /books/3 -> {id:3,title:'C'}
    GET /books -> [{id:1,title:'A'},{id:2,title:'B'},{id:3,title:'C'}]";

const GRAPHQL: &str = "POST /graphql {query:'query Shelf { books { id title } }'} -> {data:{books:[{id:1,title:'A'}]}}";

impl Backend for App {
    fn world(&self) -> &dyn World {
        (&self.world as &dyn afterwire_core::world::World).as_inner()
    }

    fn handle(&mut self, message: Message) -> afterwire_core::Result<Answer> {
        Ok(Self::handle(self, message))
    }
}

/// A service, and a client that is in one session at a time.
struct Client {
    app: App,
    service: Service,
    session: Option<&'static str>,
    now_ms: u64,
}

fn client(calls: &str) -> Client {
    Client::new(served(calls), None, Limits::DEFAULT)
}

fn http(call: &str) -> ClientRequest {
    let (method, target, sent) = request(call);
    let (text, content_type) = body(sent);
    ClientRequest {
        method: method.to_owned(),
        target: target.to_owned(),
        origin: OWN.to_owned(),
        keeps_urls: false,
        headers: vec![("content-type".to_owned(), content_type.to_owned())],
        body: text.into(),
        ..ClientRequest::default()
    }
}

impl Client {
    fn new(mut app: App, overrides: Option<&str>, limits: Limits) -> Self {
        let description = serde_json::from_slice(&app.handle(Message::Describe).body).unwrap();
        let overrides = overrides.map(|text| body(text).0);
        let settings = Settings::new(overrides.as_deref(), limits).unwrap();
        Self {
            app,
            service: Service::new(&description, settings),
            session: None,
            now_ms: 0,
        }
    }

    /// Goes over to that session.
    fn at(&mut self, session: &'static str) -> &mut Self {
        self.session = Some(session);
        self
    }

    fn run(&mut self, command: Command) -> Reply {
        let Self {
            session, now_ms, ..
        } = *self;
        let reply = self.service.handle(&mut self.app, session, now_ms, command);
        reply.unwrap()
    }

    fn json(&mut self, command: Command) -> Value {
        parsed(&self.run(command).answer)
    }

    fn send(&mut self, call: &str) -> Reply {
        self.run(Command::Request(http(call)))
    }

    fn status(&mut self, call: &str) -> u16 {
        self.send(call).answer.status
    }

    fn titles(&mut self) -> Value {
        column(&parsed(&self.send("GET /books").answer), "title")
    }

    fn try_override(&mut self, overrides: &str) -> Answer {
        self.run(Command::AddOverrides(body(overrides).0.into()))
            .answer
    }

    #[track_caller]
    fn add_override(&mut self, overrides: &str) {
        let answer = self.try_override(overrides);
        assert_eq!(answer.status, 200, "{}", parsed(&answer));
    }

    fn journal(&mut self, filter: &str) -> Value {
        self.json(Command::Journal(filter.to_owned()))
    }

    fn targets(&mut self, filter: &str) -> Value {
        column(&self.journal(filter)["requests"], "target")
    }

    fn call_tool(&mut self, name: &str, arguments: &str) -> Value {
        self.json(Command::Tool {
            name: name.to_owned(),
            arguments: value(arguments).to_string(),
            origin: OWN.to_owned(),
        })
    }
}
