//! Drives the browser: sends commands, waits for their replies, and meanwhile deals with every event.
//!
//! It attaches to each tab, frame and worker, hands their network events to the [`Traffic`], and fetches the bodies
//! that the traffic asks for. Events are handled only while the caller waits in one of its methods.
//!
//! Invariant: a target does not run before its network is watched, so none of its requests is missed.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use afterwire_base::error::{Code, Error, Result};

use super::devtools::commands::{
    Body, Command, ConfigureDurableMessages, CreateBrowserContext, CreateTarget, EnableAudits,
    EnableNetwork, EnablePage, Evaluate, GetRequestPostData, GetResponseBody,
    HandleJavaScriptDialog, RunIfWaitingForDebugger, SetAutoAttach, SetBypassServiceWorker,
    SetCacheDisabled, SetDownloadBehavior,
};
use super::devtools::events::{Attached, Event};
use super::devtools::{CallId, Closed, Connection, Incoming, Reply};
use super::origins::Origins;
use super::traffic::{MAX_BODY_BYTES, MissingBody, Traffic};
use super::transaction::Side;
use super::{Actor, TICK};
use crate::watch::Watch;

/// How much the browser stores of all the bodies that have not been fetched yet.
const TOTAL_BUFFER_BYTES: usize = 256 << 20;

/// How much it stores of one body.
const BODY_BUFFER_BYTES: usize = 2 * MAX_BODY_BYTES;

/// How long each part of opening the first tab may take. No page is involved, so it depends only on the machine.
const SETUP_TIMEOUT: Duration = Duration::from_secs(60);

/// How long the end of a visit waits for the bodies that are on their way.
const LAST_BODIES_TIMEOUT: Duration = Duration::from_secs(3);

/// What a command returned, or the reason why it was refused or not answered. The visit can go on after either.
pub type Answer<T> = Result<T, String>;

/// The state of a visit. A method returns an [`Error`] if the browser ends, the work is cancelled or the recording is
/// full.
pub struct Driver<'a> {
    /// What has been recorded so far.
    pub traffic: Traffic,
    connection: &'a mut Connection,
    /// The sessions of the open tabs, oldest first.
    tabs: Vec<String>,
    /// The bodies that have been asked for and have not come yet.
    pending_bodies: HashMap<CallId, MissingBody>,
    actor: Actor,
    watch: &'a Watch,
    /// Once this is set, neither cancellation nor a full recording ends a wait.
    is_finishing: bool,
}

impl<'a> Driver<'a> {
    /// Sends nothing yet: [`Self::open_tab`] comes next.
    pub fn new(
        connection: &'a mut Connection,
        traffic: Traffic,
        actor: Actor,
        watch: &'a Watch,
    ) -> Self {
        Self {
            traffic,
            connection,
            tabs: Vec::new(),
            pending_bodies: HashMap::new(),
            actor,
            watch,
            is_finishing: false,
        }
    }

    /// Opens a blank tab that can reach only `origins`, and waits until its network is watched.
    pub fn open_tab(&mut self, origins: &Origins) -> Result<()> {
        self.call_browser(&SetAutoAttach::PAUSING)?;

        // A system's policy can override the proxy on the command line, but not that of a context.
        let proxy = origins.proxy();
        let context = self.call_browser(&CreateBrowserContext {
            proxy_server: proxy.as_ref().map(|proxy| proxy.server),
            proxy_bypass_list: proxy.as_ref().map(|proxy| proxy.bypass_list.as_str()),
        })?;
        if self.actor == Actor::Scenario {
            self.call_browser(&SetDownloadBehavior {
                behavior: "deny",
                browser_context_id: &context.id,
            })?;
        }
        self.call_browser(&CreateTarget {
            url: "about:blank",
            browser_context_id: &context.id,
        })?;

        self.wait_until(SETUP_TIMEOUT, Self::has_tabs)?;
        self.ping_tab(SETUP_TIMEOUT)?
            .map_err(|reason| unreachable_browser(&reason))
    }

    /// Whether any tab is open.
    pub fn has_tabs(&self) -> bool {
        !self.tabs.is_empty()
    }

    /// Sends a command to the newest tab, and waits up to `timeout` for its reply.
    pub fn call_tab<C: Command>(
        &mut self,
        command: &C,
        timeout: Duration,
    ) -> Result<Answer<C::Output>> {
        match self.tabs.last().cloned() {
            Some(tab) => self.call(Some(&tab), command, timeout),
            None => Ok(Err("the page has closed itself".to_owned())),
        }
    }

    /// Waits until the newest tab has dealt with all earlier commands, and is free to run a script.
    pub fn ping_tab(&mut self, timeout: Duration) -> Result<Answer<()>> {
        let answer = self.call_tab(&Evaluate::new("0"), timeout)?;
        Ok(answer.map(drop))
    }

    /// Handles events until `is_done` or for `timeout`, and says whether `is_done` came true.
    pub fn wait_until(
        &mut self,
        timeout: Duration,
        is_done: impl Fn(&Self) -> bool,
    ) -> Result<bool> {
        let start = Instant::now();
        while !is_done(self) && start.elapsed() < timeout {
            self.handle_next_message()?;
        }
        Ok(is_done(self))
    }

    /// Handles events for `duration`.
    pub fn wait(&mut self, duration: Duration) -> Result<()> {
        self.wait_until(duration, |_| false)?;
        Ok(())
    }

    /// Asks for the response bodies whose end has not been reported. It never is, if the page does not read them.
    pub fn fetch_unfinished_bodies(&mut self) {
        for body in self.traffic.unfinished_bodies() {
            self.fetch_body(body);
        }
    }

    /// Waits for the last bodies, even if the visit was interrupted, and gives all that was recorded.
    pub fn finish(mut self) -> Traffic {
        self.is_finishing = true;
        self.fetch_unfinished_bodies();
        // If the browser has ended, those bodies stay unknown.
        let _ = self.wait_until(LAST_BODIES_TIMEOUT, |driver| {
            driver.pending_bodies.is_empty()
        });
        self.traffic
    }

    /// Sends a command to the browser itself, and fails unless it is carried out.
    fn call_browser<C: Command>(&mut self, command: &C) -> Result<C::Output> {
        self.call(None, command, SETUP_TIMEOUT)?
            .map_err(|reason| unreachable_browser(&reason))
    }

    /// Sends a command to the session `tab` or to the browser, and handles events until its reply comes.
    fn call<C: Command>(
        &mut self,
        tab: Option<&str>,
        command: &C,
        timeout: Duration,
    ) -> Result<Answer<C::Output>> {
        let id = self.connection.send(tab, command);
        let start = Instant::now();
        while start.elapsed() < timeout {
            if let Some(reply) = self.handle_next_message()?
                && reply.id == id
            {
                return Ok(reply.into_output());
            }
            // A command that closes its tab, such as a click on "Close", has worked but gets no reply.
            if let Some(tab) = tab
                && !self.tabs.iter().any(|open_tab| open_tab == tab)
            {
                return Ok(Ok(C::Output::default()));
            }
        }
        Ok(Err("the page does not answer".to_owned()))
    }

    /// Deals with one message, if one comes within a [`TICK`]. A reply that is not a body is left to the caller.
    fn handle_next_message(&mut self) -> Result<Option<Reply>> {
        if !self.is_finishing {
            self.watch.check_not_stopped()?;
            self.traffic.check_size()?;
        }
        match self.connection.receive(TICK) {
            Ok(Some(Incoming::Reply(reply))) => {
                let Some(missing) = self.pending_bodies.remove(&reply.id) else {
                    return Ok(Some(reply));
                };
                let body = reply.into_output().ok().and_then(Body::decode);
                self.traffic.add_body(&missing, body);
            }
            Ok(Some(Incoming::Event { session, event })) => self.handle_event(&session, event),
            Ok(Some(Incoming::Unreadable)) => self.traffic.count_unreadable_message(),
            Ok(None) => {}
            Err(Closed) => {
                self.tabs.clear();
                let message = "the browser ended";
                return Err(Error::new(Code::ExecutionFailure, message, "Record again."));
            }
        }
        Ok(None)
    }

    /// Reacts to an event from the target of `session`.
    fn handle_event(&mut self, session: &str, event: Event) {
        match event {
            Event::Attached(attached) => {
                // The browser itself, which has no session, is what attaches a tab.
                if !session.is_empty() {
                    self.traffic
                        .pages
                        .add_child(session, attached.session_id.clone());
                }
                self.watch_target(attached);
            }
            Event::Page(event) => self.traffic.pages.add_event(session, event),
            Event::InsecureSocketBlocked(url) => self.traffic.add_insecure_socket(session, url),
            Event::Detached(detached) => self.tabs.retain(|tab| *tab != detached.session_id),
            Event::DialogOpening(dialog) => {
                // A person answers dialogs themselves.
                if self.actor == Actor::Scenario {
                    let accept = HandleJavaScriptDialog {
                        accept: true,
                        prompt_text: dialog.default_prompt,
                    };
                    self.connection.send(Some(session), &accept);
                }
            }
            Event::Network { request_id, event } => {
                if let Some(missing) = self.traffic.add_event(session, &request_id, *event) {
                    self.fetch_body(missing);
                }
            }
            Event::Other => {}
        }
    }

    /// Sets up a new target, which is paused, and then lets it run.
    ///
    /// No reply is awaited. A target refuses the commands that its kind lacks, as a worker does `Page.enable`.
    fn watch_target(&mut self, attached: Attached) {
        let session = Some(attached.session_id.as_str());
        let connection = &mut *self.connection;

        let report_requests = EnableNetwork {
            max_total_buffer_size: TOTAL_BUFFER_BYTES,
            max_resource_buffer_size: BODY_BUFFER_BYTES,
            max_post_data_size: MAX_BODY_BYTES,
        };
        connection.send(session, &report_requests);
        // Otherwise a body is gone once its page has moved on, as after a login.
        let keep_bodies = ConfigureDurableMessages {
            max_total_buffer_size: TOTAL_BUFFER_BYTES,
            max_resource_buffer_size: BODY_BUFFER_BYTES,
        };
        connection.send(session, &keep_bodies);
        // A response from the cache or a service worker would have no body, or would not be the server's.
        let disable_cache = SetCacheDisabled {
            cache_disabled: true,
        };
        connection.send(session, &disable_cache);
        connection.send(session, &SetBypassServiceWorker { bypass: true });
        connection.send(session, &EnablePage {});
        connection.send(session, &EnableAudits {});
        connection.send(session, &SetAutoAttach::PAUSING);
        connection.send(session, &RunIfWaitingForDebugger {});

        if attached.target_info.is_tab() {
            self.tabs.push(attached.session_id);
        }
    }

    /// Asks for a body without waiting. [`Self::handle_next_message`] gives the reply to the traffic.
    fn fetch_body(&mut self, missing: MissingBody) {
        let session = Some(missing.session.as_str());
        let request_id = missing.request_id.as_str();
        let connection = &mut *self.connection;
        let id = match missing.side {
            Side::Request => connection.send(session, &GetRequestPostData { request_id }),
            Side::Response => connection.send(session, &GetResponseBody { request_id }),
        };
        self.pending_bodies.insert(id, missing);
    }
}

fn unreachable_browser(reason: &str) -> Error {
    let message = format!("the browser cannot be reached: {reason}");
    Error::new(Code::ProviderUnavailable, message, "Record again.")
}
