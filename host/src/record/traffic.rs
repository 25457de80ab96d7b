//! Gathers the browser's network events into transactions, in the order of their requests, and makes a HAR of them.
//!
//! Nothing here talks to the browser. A body that no event carries is returned as a [`MissingBody`], for the caller to
//! fetch and hand back.

use std::collections::{BTreeSet, HashMap};
use std::time::Instant;

use afterwire_base::error::{Code, Error, Result};
use afterwire_capture::evidence::{Blocked, NetworkContent};
use serde_json::{Value, json};

use super::devtools::events::{
    LoadingEnded, NetworkEvent, RequestWillBeSent, ResponseReceived, SocketMessage, WireRequest,
    WireResponse,
};
use super::entry;
use super::origins::Origins;
use super::pages::Pages;
use super::transaction::{Side, Transaction};

/// The limit of one body, or of all the messages of one WebSocket. The engine's default memory has room for that.
pub const MAX_BODY_BYTES: usize = 16 << 20;

/// The size at which a visit is ended.
const MAX_TOTAL_BYTES: usize = 512 << 20;

/// About what a transaction takes without its bodies.
const TRANSACTION_OVERHEAD_BYTES: usize = 8 << 10;

/// About what a WebSocket message takes without its payload.
const MESSAGE_OVERHEAD_BYTES: usize = 256;

/// All that has been recorded of a visit. Transactions are referred to by their index.
pub struct Traffic {
    /// The documents that the transactions were made for.
    pub pages: Pages,
    /// What to keep of each transaction.
    content: NetworkContent,
    transactions: Vec<Transaction>,
    /// By the browser's request id.
    chains: HashMap<String, Chain>,
    /// The transactions whose response a step waits for. WebSockets and streams are not among them.
    awaited: BTreeSet<usize>,
    /// When a transaction last began or stopped being awaited.
    last_activity: Instant,
    /// About how much memory the transactions take.
    total_bytes: usize,
    /// The transactions of which something was left out for passing [`MAX_BODY_BYTES`].
    oversized: BTreeSet<usize>,
    unreadable_messages: usize,
}

/// What the browser calls one request: a transaction for each redirect, and one more.
#[derive(Default)]
struct Chain {
    /// Its transactions, in order.
    hops: Vec<usize>,
    /// The session that its latest event came from, which is the one to ask for its bodies.
    session: String,
    /// The heads of its hops as they were on the wire. These may be reported before or after the hops themselves, so
    /// they are paired up only at the end.
    wire_requests: Vec<WireRequest>,
    wire_responses: Vec<WireResponse>,
    /// A request for another URL that was announced without a redirect. The browser does so before it blocks one.
    unexplained_request: Option<RequestWillBeSent>,
}

/// A body that the browser has to be asked for.
pub struct MissingBody {
    /// The session to ask.
    pub session: String,
    /// The browser's id of the request.
    pub request_id: String,
    /// Which of its two bodies it is.
    pub side: Side,
    transaction: usize,
}

/// The traffic of a visit that has ended.
pub struct Report {
    /// A HAR with an entry for each transaction.
    pub har: Vec<u8>,
    /// How many requests were blocked, by origin.
    pub blocked: Vec<Blocked>,
    /// What could not be recorded.
    pub warnings: Vec<String>,
}

impl Traffic {
    /// An empty recording, which will keep what `content` selects.
    pub fn new(content: NetworkContent) -> Self {
        Self {
            pages: Pages::default(),
            content,
            transactions: Vec::new(),
            chains: HashMap::new(),
            awaited: BTreeSet::new(),
            last_activity: Instant::now(),
            total_bytes: 0,
            oversized: BTreeSet::new(),
            unreadable_messages: 0,
        }
    }

    /// Records an event that `session` reported. Returns the body to fetch, if the event makes one available.
    pub fn add_event(
        &mut self,
        session: &str,
        request_id: &str,
        event: NetworkEvent,
    ) -> Option<MissingBody> {
        let chain = self.chains.entry(request_id.to_owned()).or_default();
        session.clone_into(&mut chain.session);
        // There is none for a request that is not recorded, such as one for a `data:` URL. Each `hop?` drops its events.
        let hop = chain.hops.last().copied();

        match event {
            NetworkEvent::WireRequest(head) => chain.wire_requests.push(head),
            NetworkEvent::WireResponse(head) => chain.wire_responses.push(head),
            NetworkEvent::RequestWillBeSent(event) => {
                return self.begin_request(request_id, hop, *event);
            }
            NetworkEvent::ResponseReceived(event) => self.begin_response(hop?, event),
            NetworkEvent::ServedFromMemory => self.transactions[hop?].is_from_memory_cache = true,
            NetworkEvent::DataReceived(event) => {
                self.transactions[hop?].streamed_bytes += event.data_length;
            }
            NetworkEvent::LoadingEnded(event) => return self.end_request(request_id, hop?, event),
            NetworkEvent::SocketCreated(event) => {
                self.add_hop(
                    request_id,
                    Transaction::from_socket(event.url, event.initiator),
                );
            }
            NetworkEvent::HandshakeSent(event) => self.transactions[hop?].begin_handshake(event),
            NetworkEvent::HandshakeAnswered(event) => self.transactions[hop?].end_handshake(event),
            NetworkEvent::MessageSent(message) => self.add_message(hop?, Side::Request, message),
            NetworkEvent::MessageReceived(message) => {
                self.add_message(hop?, Side::Response, message);
            }
            NetworkEvent::SocketFailed(event) => {
                self.transactions[hop?].error = Some(event.error_message);
            }
            NetworkEvent::Other => {}
        }
        None
    }

    /// Records a WebSocket that the browser blocked as mixed content before it had an id.
    pub fn add_insecure_socket(&mut self, session: &str, url: String) {
        let mut socket = Transaction::from_socket(url, None);
        socket.verdicts.blocked_reason = Some("mixed-content".to_owned());
        socket.shown_page = self.pages.shown_in(session);
        self.add_transaction(socket);
    }

    /// Records what the browser gave for a missing body. If it gave none or only a part, the body stays unknown.
    pub fn add_body(&mut self, missing: &MissingBody, body: Option<Vec<u8>>) {
        let index = missing.transaction;
        let transaction = &mut self.transactions[index];

        // The browser does not give a body that overflowed its buffer, but it did report the size.
        let size = body.as_ref().map_or(transaction.streamed_bytes, Vec::len);
        if size > MAX_BODY_BYTES {
            self.oversized.insert(index);
            return;
        }
        let Some(body) = body else { return };

        match missing.side {
            Side::Request => transaction.request_body = Some(body),
            Side::Response => {
                if !transaction.is_whole_response_body(&body) {
                    return;
                }
                transaction.set_response_body(body);
                if self.awaited.contains(&index) {
                    self.mark_answered(index);
                }
            }
        }
        self.total_bytes += size;
    }

    /// Counts a message from the browser that could not be parsed, for a warning.
    pub fn count_unreadable_message(&mut self) {
        self.unreadable_messages += 1;
    }

    /// The response bodies that have begun, and whose end has not been reported.
    pub fn unfinished_bodies(&self) -> Vec<MissingBody> {
        let mut bodies = Vec::new();
        for (request_id, chain) in &self.chains {
            if let Some(&index) = chain.hops.last()
                && self.transactions[index].is_body_unfinished()
            {
                bodies.push(self.missing_body(request_id, index, Side::Response));
            }
        }
        bodies
    }

    /// Since when nothing has happened, or `None` while a response is awaited.
    pub fn quiet_since(&self) -> Option<Instant> {
        self.awaited.is_empty().then_some(self.last_activity)
    }

    /// Stops waiting for the open requests, so that a long poll holds up one step and not each one after it.
    pub fn stop_awaiting(&mut self) {
        self.awaited.clear();
    }

    /// Fails once the recording has reached [`MAX_TOTAL_BYTES`].
    pub fn check_size(&self) -> Result<()> {
        if self.total_bytes < MAX_TOTAL_BYTES {
            return Ok(());
        }
        let message = format!("the recording has reached its limit of {MAX_TOTAL_BYTES} bytes");
        let remedy = "Record the rest in another visit.";
        let error = Error::new(Code::ResourceConstraint, message, remedy);
        Err(error.fact("limit_bytes", MAX_TOTAL_BYTES))
    }

    /// Writes the HAR. Requests outside `origins` are marked in it as blocked.
    pub fn into_report(mut self, origins: &Origins) -> Report {
        let (pages, page_ids) = self.har_pages();
        self.apply_wire_heads();
        let warnings = self.warnings();

        let creator = json!({"name": "Afterwire", "version": env!("CARGO_PKG_VERSION")});
        let mut har =
            format!(r#"{{"log":{{"version":"1.2","creator":{creator},"pages":{pages},"entries":["#);
        let mut separator = "";
        let mut blocked_origins = Vec::new();
        for transaction in self.transactions {
            let blocked_origin = origins.blocked_origin(&transaction.url);
            let is_blocked = blocked_origin.is_some();
            // The requests of frames and workers have other loaders than their page.
            let page = self
                .pages
                .loaded_by(&transaction.loader_id)
                .or(transaction.shown_page);
            if let Some(mut entry) = entry::from_transaction(transaction, self.content, is_blocked)
            {
                if let Some(id) = page.and_then(|index| page_ids.get(&index)) {
                    entry["pageref"] = id.as_str().into();
                }
                har.push_str(separator);
                har.push_str(&entry.to_string());
                separator = ",";
            }
            blocked_origins.extend(blocked_origin);
        }
        har.push_str("]}}");

        Report {
            har: har.into_bytes(),
            blocked: Blocked::count(blocked_origins),
            warnings,
        }
    }

    /// The HAR's `pages`, and the id of each by its index. One that no request brought, as `about:blank`, is left out.
    fn har_pages(&self) -> (Value, HashMap<usize, String>) {
        let mut pages = Vec::new();
        let mut ids = HashMap::new();
        for (index, page) in self.pages.iter().enumerate() {
            let chain = self.chains.get(&page.loader_id);
            if let Some(&first_hop) = chain.and_then(|chain| chain.hops.first()) {
                let id = format!("page_{}", pages.len() + 1);
                pages.push(entry::from_page(page, &id, &self.transactions[first_hop]));
                ids.insert(index, id);
            }
        }
        (pages.into(), ids)
    }

    /// Starts a transaction, and ends the `previous_hop` that redirected to it. Returns its body if that must be fetched.
    fn begin_request(
        &mut self,
        request_id: &str,
        previous_hop: Option<usize>,
        mut event: RequestWillBeSent,
    ) -> Option<MissingBody> {
        if let Some(index) = previous_hop {
            // Without a redirect, this is a frame or a worker that repeats the request that loaded it.
            let Some(redirect) = event.redirect_response.take() else {
                if event.request.url != self.transactions[index].url {
                    self.chains.get_mut(request_id)?.unexplained_request = Some(event);
                }
                return None;
            };
            let previous = &mut self.transactions[index];
            previous.transferred_bytes = redirect.encoded_data_length;
            previous.response = Some(redirect);
            previous.has_wire_heads = event.redirect_has_extra_info;
            previous.redirect_url.clone_from(&event.request.url);
            previous.end = event.timestamp;
            self.mark_answered(index);
        }
        // `data:` and `blob:` URLs do not use the network.
        if !event.request.url.starts_with("http") {
            return None;
        }

        let wants_body = event.request.has_post_data && self.content.request_body;
        let inline_body = event.request.inline_body();
        let index = self.add_hop(request_id, Transaction::from_request(event));
        self.awaited.insert(index);
        if !wants_body {
            return None;
        }

        let missing = self.missing_body(request_id, index, Side::Request);
        if inline_body.is_none() {
            // The event leaves out files and blobs.
            return Some(missing);
        }
        self.add_body(&missing, inline_body);
        None
    }

    /// Records the head of a response. If no body is to follow, or an endless one, the wait for it is over.
    fn begin_response(&mut self, index: usize, event: ResponseReceived) {
        let transaction = &mut self.transactions[index];
        transaction.response = Some(event.response);
        transaction.has_wire_heads = event.has_extra_info;
        if !transaction.is_body_unfinished() {
            self.mark_answered(index);
        }
    }

    /// Records the end of a request. Returns its response body if that must be fetched.
    fn end_request(
        &mut self,
        request_id: &str,
        mut index: usize,
        event: LoadingEnded,
    ) -> Option<MissingBody> {
        self.mark_answered(index);
        if event.blocked_reason.is_some()
            && let Some(blocked) = self.chains.get_mut(request_id)?.unexplained_request.take()
        {
            // The redirect's own status and headers are known only from the wire.
            let redirect = &mut self.transactions[index];
            redirect.redirect_url.clone_from(&blocked.request.url);
            redirect.end = blocked.timestamp;
            index = self.add_hop(request_id, Transaction::from_request(blocked));
        }
        let transaction = &mut self.transactions[index];
        transaction.end_loading(event);
        let wants_body = transaction.lacks_response_body() && self.content.response_body;
        wants_body.then(|| self.missing_body(request_id, index, Side::Response))
    }

    /// Records a WebSocket message, if the bodies of its side are kept and its socket has room for it.
    fn add_message(&mut self, index: usize, side: Side, message: SocketMessage) {
        let is_selected = match side {
            Side::Request => self.content.request_body,
            Side::Response => self.content.response_body,
        };
        if !is_selected {
            return;
        }
        let socket = &mut self.transactions[index];
        let size = message.frame.payload_data.len() + MESSAGE_OVERHEAD_BYTES;
        if socket.streamed_bytes + size > MAX_BODY_BYTES {
            self.oversized.insert(index);
            return;
        }
        socket.streamed_bytes += size;
        socket.add_message(side, message);
        self.total_bytes += size;
    }

    /// Appends a transaction to the recording and to the chain of `request_id`, and gives its index.
    fn add_hop(&mut self, request_id: &str, mut transaction: Transaction) -> usize {
        let index = self.transactions.len();
        if let Some(chain) = self.chains.get_mut(request_id) {
            chain.hops.push(index);
            transaction.shown_page = self.pages.shown_in(&chain.session);
        }
        self.add_transaction(transaction);
        index
    }

    fn add_transaction(&mut self, transaction: Transaction) {
        self.transactions.push(transaction);
        self.total_bytes += TRANSACTION_OVERHEAD_BYTES;
        self.last_activity = Instant::now();
    }

    /// Stops waiting for a transaction. The network counts as quiet only from now.
    fn mark_answered(&mut self, index: usize) {
        self.awaited.remove(&index);
        self.last_activity = Instant::now();
    }

    /// Says how to fetch a body of the transaction at `index`. `request_id` must have a chain.
    fn missing_body(&self, request_id: &str, index: usize, side: Side) -> MissingBody {
        MissingBody {
            session: self.chains[request_id].session.clone(),
            request_id: request_id.to_owned(),
            side,
            transaction: index,
        }
    }

    /// Gives each hop that used the network the next of its chain's wire heads, which have the cookies.
    fn apply_wire_heads(&mut self) {
        for (_, chain) in self.chains.drain() {
            let mut requests = chain.wire_requests.into_iter();
            let mut responses = chain.wire_responses.into_iter();
            for index in chain.hops {
                let transaction = &mut self.transactions[index];
                if transaction.has_wire_heads {
                    transaction.apply_wire_heads(requests.next(), responses.next());
                }
            }
        }
    }

    /// A sentence for each kind of thing that could not be recorded, with how often that happened.
    fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();

        let oversized = self.oversized.len();
        if oversized > 0 {
            warnings.push(format!(
                "Bodies or WebSockets of more than {MAX_BODY_BYTES} bytes, which were left out or cut: {oversized}."
            ));
        }
        let lacking = self
            .transactions
            .iter()
            // The entry of a response that the browser refused says why it has no body.
            .filter(|transaction| !transaction.verdicts.is_refused())
            .filter(|transaction| transaction.lacks_response_body())
            .count();
        if lacking > 0 && self.content.response_body {
            warnings.push(format!(
                "Answers whose body had not ended, was too large, or had gone with its tab: {lacking}."
            ));
        }
        let unreadable = self.unreadable_messages;
        if unreadable > 0 {
            warnings.push(format!(
                "Reports of the browser's that could not be read: {unreadable}."
            ));
        }
        warnings
    }
}
