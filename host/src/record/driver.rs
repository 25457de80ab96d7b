//! Speaks the DevTools protocol: attaches to every page, frame and worker, and hands their events to the traffic.
//!
//! Commands have the protocol crate's types. Events are read as plain JSON, since each release of Chromium adds values
//! that a typed reader would refuse.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use afterwire_core::evidence::NetworkContent;
use afterwire_core::{Code, Error, Result};
use chromiumoxide::cdp::browser_protocol::{browser, network, page, target};
use chromiumoxide::cdp::js_protocol::runtime;
use chromiumoxide::types::{CallId, EventMessage, Message, Method, MethodId};
use chromiumoxide::{Command, Connection};
use futures_util::StreamExt;
use serde::Deserialize;
use serde_json::{Value, json};

use super::origins::Origins;
use super::traffic::{BODY_BYTES, Traffic, Wanted};
use super::{Actor, lost};
use crate::watch::Watch;

const TICK: Duration = Duration::from_millis(20);

/// What the browser holds of bodies that have not been fetched yet.
const BUFFER_BYTES: i64 = 256 << 20;

/// For what involves no page, and so depends only on the machine.
const ANSWER: Duration = Duration::from_secs(60);

/// A command's result, or the browser's reason for having none.
pub type Reply = Result<Value, String>;

/// The crate's own untyped event loses its session.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Event {
    method: MethodId,
    session_id: Option<String>,
    params: Value,
}

impl Method for Event {
    fn identifier(&self) -> MethodId {
        self.method.clone()
    }
}

impl EventMessage for Event {
    fn session_id(&self) -> Option<&str> {
        self.session_id.as_deref()
    }
}

pub struct Driver<'w> {
    pub traffic: Traffic,
    pub patience: Duration,
    /// The sessions of the open tabs, oldest first.
    pub pages: Vec<String>,
    /// What fields have made of secrets, by a mask or a greatest length.
    pub altered: Vec<String>,
    connection: Connection<Event>,
    /// The bodies that have been asked for.
    asked: HashMap<CallId, Wanted>,
    actor: Actor,
    watch: Option<&'w Watch>,
}

impl<'w> Driver<'w> {
    pub async fn connect(
        address: &str,
        content: NetworkContent,
        actor: Actor,
        patience: Duration,
        watch: &'w Watch,
    ) -> Result<Self> {
        let (connection, traffic) = (
            Connection::connect(address).await.map_err(lost)?,
            Traffic::new(content),
        );
        let (pages, altered, asked) = Default::default();
        Ok(Self {
            traffic,
            patience,
            pages,
            altered,
            connection,
            asked,
            actor,
            watch: Some(watch),
        })
    }

    /// Opens a blank tab, and gives the browser's name.
    pub async fn open_page(&mut self, origins: &Origins) -> Result<String> {
        self.command(&attaching()).await?;
        // Such a context keeps its cookies, storage and history in memory. Its proxy also outranks a system's policy.
        let (proxy_server, proxy_bypass_list) = origins.proxy().unzip();
        let context = target::CreateBrowserContextParams {
            proxy_server,
            proxy_bypass_list,
            ..Default::default()
        };
        let context = text(&self.command(&context).await?["browserContextId"]);
        let browser_context_id = Some(browser::BrowserContextId::new(context));
        if self.actor == Actor::Scenario {
            let deny =
                browser::SetDownloadBehaviorParams::new(browser::SetDownloadBehaviorBehavior::Deny);
            self.command(&browser::SetDownloadBehaviorParams {
                browser_context_id: browser_context_id.clone(),
                ..deny
            })
            .await?;
        }
        self.command(&target::CreateTargetParams {
            browser_context_id,
            ..target::CreateTargetParams::new("about:blank")
        })
        .await?;
        let name = text(&self.command(&browser::GetVersionParams::default()).await?["product"]);
        self.until(ANSWER, |driver| !driver.pages.is_empty())
            .await?;
        // Once this is answered, so are the commands that watch its network.
        self.ask_page(&runtime::EvaluateParams::new("0"), ANSWER)
            .await?
            .map_err(lost)?;
        Ok(name)
    }

    /// Gives a command to the newest tab.
    pub async fn ask_page(&mut self, command: &impl Command, patience: Duration) -> Result<Reply> {
        let Some(session) = self.pages.last().cloned() else {
            return Ok(Err("the page has closed itself".to_owned()));
        };
        self.ask(Some(&session), command, patience).await
    }

    /// Follows the browser until `is_done`, or for that long. Gives which.
    pub async fn until(
        &mut self,
        patience: Duration,
        is_done: impl Fn(&Self) -> bool,
    ) -> Result<bool> {
        let start = Instant::now();
        while !is_done(self) && start.elapsed() < patience {
            self.turn().await?;
        }
        Ok(is_done(self))
    }

    /// Waits for the bodies that are on their way, even if the visit was interrupted.
    pub async fn finish(mut self) -> (Traffic, Vec<String>) {
        self.watch = None;
        self.fetch_unfinished();
        let _ = self
            .until(Duration::from_secs(3), |driver| driver.asked.is_empty())
            .await;
        (self.traffic, self.altered)
    }

    pub fn fetch_unfinished(&mut self) {
        for (session, wanted) in self.traffic.unfinished() {
            self.fetch(&session, wanted);
        }
    }

    pub fn note_progress(&self, done: usize, total: usize) {
        self.watch
            .iter()
            .for_each(|watch| watch.note_progress(done as u64, total as u64));
    }

    async fn command(&mut self, command: &impl Command) -> Result<Value> {
        self.ask(None, command, ANSWER).await?.map_err(lost)
    }

    async fn ask(
        &mut self,
        session: Option<&str>,
        command: &impl Command,
        patience: Duration,
    ) -> Result<Reply> {
        let (id, start) = (self.send(session, command), Instant::now());
        while start.elapsed() < patience {
            match self.turn().await? {
                Some((own, reply)) if own == id => return Ok(reply),
                // A tab that the command closed will not answer it.
                _ if session.is_some_and(|own| !self.pages.iter().any(|page| page == own)) => {
                    return Ok(Ok(Value::Null));
                }
                _ => {}
            }
        }
        Ok(Err("the page does not answer".to_owned()))
    }

    fn send(&mut self, session: Option<&str>, command: &impl Command) -> CallId {
        let session = session.map(target::SessionId::new);
        self.connection
            .submit_command(command.identifier(), session, json!(command))
            .expect("it only joins a queue")
    }

    /// Deals with one message, if one comes soon. Gives it if it is a reply that somebody may be waiting for.
    async fn turn(&mut self) -> Result<Option<(CallId, Reply)>> {
        self.watch.map_or(Ok(()), |watch| {
            watch.check().and_then(|()| self.traffic.check())
        })?;
        match tokio::time::timeout(TICK, self.connection.next()).await {
            Ok(Some(Ok(Message::Event(event)))) => self.react(event),
            Ok(Some(Ok(Message::Response(reply)))) => {
                let result = reply
                    .error
                    .map_or(Ok(reply.result.unwrap_or_default()), |own| Err(own.message));
                match self.asked.remove(&reply.id) {
                    Some(wanted) => self.traffic.deliver(&wanted, &result.unwrap_or_default()),
                    None => return Ok(Some((reply.id, result))),
                }
            }
            Ok(Some(Err(chromiumoxide::error::CdpError::InvalidMessage(..)))) => {
                self.traffic.unreadable_events += 1
            }
            Ok(None | Some(Err(_))) => {
                self.pages.clear();
                return Err(Error::new(
                    Code::ExecutionFailure,
                    "the browser ended",
                    "Record again.",
                ));
            }
            Err(_) => {}
        }
        Ok(None)
    }

    fn react(
        &mut self,
        Event {
            method,
            session_id,
            params,
        }: Event,
    ) {
        let session = session_id.unwrap_or_default();
        match method.split_once('.').unwrap_or_default() {
            ("Target", "attachedToTarget") => {
                self.attach(text(&params["sessionId"]), &params["targetInfo"])
            }
            ("Target", "detachedFromTarget") => {
                self.pages.retain(|own| params["sessionId"] != *own)
            }
            ("Page", "javascriptDialogOpening") if self.actor == Actor::Scenario => {
                let prompt_text = params["defaultPrompt"].as_str().map(str::to_owned);
                self.send(
                    Some(&session),
                    &page::HandleJavaScriptDialogParams {
                        accept: true,
                        prompt_text,
                    },
                );
            }
            ("Network", event) => {
                if let Some(wanted) = self.traffic.note(&session, event, params) {
                    self.fetch(&session, wanted);
                }
            }
            _ => {}
        }
    }

    /// The target waits for the last of these, so none of its requests is missed. Each kind refuses what it lacks.
    fn attach(&mut self, session: String, target: &Value) {
        let (to, limit) = (Some(&*session), Some(BODY_BYTES as i64));
        let (max_total_buffer_size, max_resource_buffer_size) =
            (Some(BUFFER_BYTES), Some(2 * BODY_BYTES as i64));
        self.send(
            to,
            &network::EnableParams {
                max_total_buffer_size,
                max_resource_buffer_size,
                max_post_data_size: limit,
                ..Default::default()
            },
        );
        // Otherwise a body is gone once its page has moved on, as after a login.
        self.send(
            to,
            &network::ConfigureDurableMessagesParams {
                max_total_buffer_size,
                max_resource_buffer_size,
            },
        );
        // An answer from either would have no body, or would not be the server's.
        self.send(to, &network::SetCacheDisabledParams::new(true));
        self.send(to, &network::SetBypassServiceWorkerParams::new(true));
        self.send(to, &page::EnableParams::default());
        self.send(to, &attaching());
        self.send(to, &runtime::RunIfWaitingForDebuggerParams::default());
        if target["type"] == "page" && !text(&target["url"]).starts_with("devtools:") {
            self.pages.push(session);
        }
    }

    fn fetch(&mut self, session: &str, wanted: Wanted) {
        let (session, request_id) = (Some(session), wanted.request_id.clone());
        let id = match wanted.is_request {
            true => self.send(session, &network::GetRequestPostDataParams::new(request_id)),
            false => self.send(session, &network::GetResponseBodyParams::new(request_id)),
        };
        self.asked.insert(id, wanted);
    }
}

fn attaching() -> target::SetAutoAttachParams {
    target::SetAutoAttachParams {
        flatten: Some(true),
        ..target::SetAutoAttachParams::new(true, true)
    }
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
