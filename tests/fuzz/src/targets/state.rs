//! The target for the state documents that a stand-in can be told to load.

use std::cell::RefCell;

use afterwire_core::serving::{Answer, Estimates, Incoming, Message, Opening, StandIn};
use afterwire_core::views::ViewSource;
use serde_json::Value;

use crate::support::{Memory, PATH};

const FIRST_VISIT: &[u8] = include_bytes!("../../../../fixtures/library/train.har");
const SECOND_VISIT: &str = include_str!("../../../../fixtures/library/probe.har");

/// The seed keeps so many entities, since a fuzzer does more with a short input.
const SEED_ENTITY_COUNT: usize = 4;

thread_local! {
    /// Kept from one input to the next, since learning the state takes much longer than loading one.
    static LIBRARY: RefCell<Library> = RefCell::new(Library::open());
    static SECOND_VISIT_REQUESTS: Vec<Incoming> = second_visit_requests();
}

/// The start of the library's own state document.
pub fn seeds() -> Vec<Vec<u8>> {
    let exported = LIBRARY.with_borrow_mut(|library| {
        library.handle(Message::Reset);
        library.export()
    });
    let mut document: Value = serde_json::from_slice(&exported).unwrap();
    let entities = document["rea_state"]["entities"].as_array_mut().unwrap();
    entities.truncate(SEED_ENTITY_COUNT);
    vec![document.to_string().into()]
}

/// Loads the input as a state document.
///
/// If it is taken, its export must load unchanged, and each request of the second visit must get an answer from it.
pub fn run(input: &[u8]) {
    LIBRARY.with_borrow_mut(|library| {
        if !library.load(input) {
            return;
        }
        let exported = library.export();
        assert!(library.load(&exported));
        assert_eq!(
            String::from_utf8(library.export()),
            String::from_utf8(exported)
        );

        SECOND_VISIT_REQUESTS.with(|requests| {
            for request in requests {
                library.handle(Message::Http(request.clone()));
            }
        });
    });
}

/// A stand-in for the library in the fixtures, learned from the first visit to it.
struct Library {
    world: Memory,
    stand_in: StandIn,
}

impl Library {
    fn open() -> Self {
        let world = Memory::with_input(FIRST_VISIT);
        let opening = Opening {
            source: ViewSource::file(PATH.to_owned()),
            later_visits: Vec::new(),
            manifest_path: None,
            origin: None,
            replay_only: false,
            estimates: Estimates::Given,
        };
        let stand_in = StandIn::open(&world, &opening).unwrap();
        Self { world, stand_in }
    }

    /// The answer may be a refusal, but there must be one.
    fn handle(&mut self, message: Message) -> Answer {
        self.stand_in.handle(&self.world, message).unwrap()
    }

    /// Returns whether the document was taken.
    fn load(&mut self, document: &[u8]) -> bool {
        self.handle(Message::Load(document.to_vec())).status == 200
    }

    fn export(&mut self) -> Vec<u8> {
        self.handle(Message::Export).body
    }
}

fn second_visit_requests() -> Vec<Incoming> {
    let har: Value = serde_json::from_str(SECOND_VISIT).unwrap();
    let entries = har["log"]["entries"].as_array().unwrap();
    entries
        .iter()
        .map(|entry| incoming_request(&entry["request"]))
        .collect()
}

/// The `request` of a HAR entry, as the stand-in's server would pass it on.
fn incoming_request(request: &Value) -> Incoming {
    // `http://host/a/b?c` has its path after the third slash.
    let url = request["url"].as_str().unwrap();
    let path_and_query = url.splitn(4, '/').last().unwrap();
    let body = request["postData"]["text"].as_str().unwrap_or_default();
    Incoming {
        method: request["method"].as_str().unwrap().to_owned(),
        target: format!("/{path_and_query}"),
        origin: "http://localhost".to_owned(),
        content_type: Some("application/json".to_owned()),
        has_credentials: true,
        body: body.into(),
        ..Incoming::default()
    }
}
