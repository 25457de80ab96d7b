//! Acts on the page as a person would: with a pointer and keys, once an element is ready for them.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use afterwire_core::{Code, Error, Result};
use chromiumoxide::Command;
use chromiumoxide::cdp::browser_protocol::input::{
    DispatchKeyEventParams, DispatchKeyEventType, DispatchMouseEventParams, DispatchMouseEventType,
    InsertTextParams, MouseButton,
};
use chromiumoxide::cdp::browser_protocol::page::NavigateParams;
use chromiumoxide::cdp::js_protocol::runtime::EvaluateParams;
use chromiumoxide::keys::{self, KeyDefinition};
use serde_json::{Value, json};
use url::Url;

use super::driver::{Driver, Reply, text};
use super::scenario::{Scenario, Step, web_address};

const PREPARE: &str = include_str!("prepare.js");

/// Longer than most pages wait after a key before they search.
const QUIET: Duration = Duration::from_millis(500);
/// Less of a secret than this would match all over a recording.
const TELLING_BYTES: usize = 4;
const RETRY: Duration = Duration::from_millis(50);

/// Why a step was not carried out.
enum Stop {
    Page(String),
    Other(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl Stop {
    fn explain(self, what: &str, place: &str, remedy: &str) -> Error {
        match self {
            Self::Other(error) => error,
            Self::Page(why) => Error::new(
                Code::ExecutionFailure,
                format!("{what} failed: {why}"),
                remedy,
            )
            .issue(place, why),
        }
    }
}

impl Driver<'_> {
    pub async fn play(
        &mut self,
        scenario: &Scenario,
        start: &Url,
        secrets: &BTreeMap<&str, String>,
        completed: &mut usize,
    ) -> Result<()> {
        self.begin(start).await?;
        self.settle().await?;
        for (index, step) in scenario.steps.iter().enumerate() {
            self.step(step, start, secrets).await.map_err(|stop| {
                let (action, aim) = step.describe();
                let what = format!("step {} ({action} `{aim}`)", index + 1);
                stop.explain(
                    &what,
                    &format!("steps[{index}]"),
                    "Correct the step or, for a slow page, raise --timeout-ms.",
                )
            })?;
            *completed += 1;
            self.note_progress(*completed, scenario.steps.len());
            self.settle().await?;
        }
        Ok(())
    }

    /// Follows a person until they close the browser, or press Ctrl-C.
    pub async fn attend(&mut self, start: &Url) -> Result<()> {
        let attending = async {
            self.begin(start).await?;
            self.until(Duration::MAX, |driver| driver.pages.is_empty())
                .await
        };
        match attending.await {
            Err(error) if error.code != Code::Cancelled && !self.pages.is_empty() => Err(error),
            _ => Ok(()),
        }
    }

    async fn begin(&mut self, start: &Url) -> Result<()> {
        let remedy = "Check that the application is running there.";
        self.goto(start)
            .await
            .map_err(|stop| stop.explain("opening start_url", "start_url", remedy))
    }

    async fn step(
        &mut self,
        step: &Step,
        start: &Url,
        secrets: &BTreeMap<&str, String>,
    ) -> Result<(), Stop> {
        match step {
            Step::Goto { url } => self.goto(&web_address("url", Some(start), url)?).await,
            Step::Click { selector } => self.click(selector).await,
            Step::Fill {
                selector,
                value,
                secret,
            } => {
                let value = value.as_ref().or_else(|| secrets.get(secret.as_deref()?));
                self.fill(selector, value.map_or("", String::as_str))
                    .await?;
                if secret.is_some() {
                    let held =
                        text(&self.look("read", selector, "").await?.unwrap_or_default()["value"]);
                    self.altered.extend(
                        (held.len() >= TELLING_BYTES && Some(&held) != value).then_some(held),
                    );
                }
                Ok(())
            }
            Step::Press { key } => self.press(key).await,
            Step::Select { selector, value } => {
                self.prepare("select", selector, value).await.map(drop)
            }
            Step::WaitFor { selector } => self.prepare("wait", selector, "").await.map(drop),
            Step::Wait { ms } => Ok(self
                .until(Duration::from_millis(*ms), |_| false)
                .await
                .map(drop)?),
        }
    }

    async fn goto(&mut self, url: &Url) -> Result<(), Stop> {
        match text(&self.act(&NavigateParams::new(url.as_str())).await?["errorText"]).as_str() {
            // A download, or an error without a page. The server has answered.
            "" | "net::ERR_ABORTED" | "net::ERR_HTTP_RESPONSE_CODE_FAILURE" => Ok(()),
            "net::ERR_PROXY_CONNECTION_FAILED" => {
                Err(Stop::Page("it leads outside allowed_origins".to_owned()))
            }
            error => Err(Stop::Page(error.to_owned())),
        }
    }

    async fn click(&mut self, selector: &str) -> Result<(), Stop> {
        use DispatchMouseEventType::{MouseMoved, MousePressed, MouseReleased};
        let point = self.prepare("click", selector, "").await?;
        let [x, y] = ["x", "y"].map(|name| point[name].as_f64().unwrap_or_default());
        for (kind, button) in [
            (MouseMoved, None),
            (MousePressed, Some(MouseButton::Left)),
            (MouseReleased, Some(MouseButton::Left)),
        ] {
            let click_count = button.as_ref().map(|_| 1);
            self.act(&DispatchMouseEventParams {
                button,
                click_count,
                ..DispatchMouseEventParams::new(kind, x, y)
            })
            .await?;
        }
        Ok(())
    }

    async fn fill(&mut self, selector: &str, value: &str) -> Result<(), Stop> {
        match self.prepare("fill", selector, value).await?["isSelected"] == true {
            true if value.is_empty() => self.press("Delete").await,
            true => self.act(&InsertTextParams::new(value)).await.map(drop),
            false => Ok(()),
        }
    }

    async fn press(&mut self, key: &str) -> Result<(), Stop> {
        for event in Chord::parse(key).iter().flat_map(Chord::events) {
            self.act(&event).await?;
        }
        Ok(())
    }

    /// Tries until the element is ready for that action, and gives what the page's script says of it.
    async fn prepare(&mut self, action: &str, selector: &str, value: &str) -> Result<Value, Stop> {
        let start = Instant::now();
        loop {
            // A page that is being replaced gives an error, and the next one may have the element.
            let why = match self.look(action, selector, value).await? {
                Ok(said) if said["never"].is_string() => {
                    return Err(Stop::Page(text(&said["never"])));
                }
                Ok(said) if said["ready"] == true => return Ok(said),
                Ok(said) => said["notYet"]
                    .as_str()
                    .unwrap_or("the page could not be searched")
                    .to_owned(),
                Err(why) => why,
            };
            if start.elapsed() >= self.patience {
                return Err(Stop::Page(format!(
                    "after {} ms, {why}",
                    self.patience.as_millis()
                )));
            }
            self.until(RETRY, |_| false).await?;
        }
    }

    async fn look(&mut self, action: &str, selector: &str, value: &str) -> Result<Reply> {
        // As JSON the arguments are literals, whatever they hold.
        let call = format!(
            "(() => {{{PREPARE}\nreturn prepare(...{});}})()",
            json!([action, selector, value])
        );
        let call = EvaluateParams {
            return_by_value: Some(true),
            await_promise: Some(true),
            ..EvaluateParams::new(call)
        };
        Ok(self
            .ask_page(&call, self.patience)
            .await?
            .map(|mut own| own["result"]["value"].take()))
    }

    async fn act(&mut self, command: &impl Command) -> Result<Value, Stop> {
        self.ask_page(command, self.patience)
            .await?
            .map_err(Stop::Page)
    }

    /// Waits until the network has been quiet for a while. A page that never is costs only the wait.
    async fn settle(&mut self) -> Result<()> {
        // A busy page answers late, and may send a request just before it does.
        let _ = self
            .ask_page(&EvaluateParams::new("0"), self.patience)
            .await?;
        let start = Instant::now();
        let is_settled = |driver: &Self| {
            driver
                .traffic
                .quiet_since()
                .is_some_and(|own| own.max(start).elapsed() >= QUIET)
        };
        while !self.until(QUIET / 2, is_settled).await? && start.elapsed() < self.patience {
            self.fetch_unfinished();
        }
        self.traffic.stop_awaiting();
        Ok(())
    }
}

/// A key, with the modifiers that are held for it.
pub struct Chord {
    key: &'static KeyDefinition,
    modifiers: i64,
}

impl Chord {
    /// In the order of the protocol's bits.
    const MODIFIERS: [&str; 4] = ["Alt+", "Control+", "Meta+", "Shift+"];
    const SHIFT: i64 = 8;

    pub fn parse(mut text: &str) -> Option<Self> {
        let mut modifiers = 0;
        while let Some((bit, rest)) = (0..)
            .zip(Self::MODIFIERS)
            .find_map(|(bit, own)| Some((bit, text.strip_prefix(own)?)))
        {
            (modifiers, text) = (modifiers | 1 << bit, rest);
        }
        Some(Self {
            key: keys::get_key_definition(if text == "Space" { " " } else { text })?,
            modifiers,
        })
    }

    fn events(&self) -> [DispatchKeyEventParams; 2] {
        let KeyDefinition {
            key,
            key_code,
            code,
            text,
        } = *self.key;
        let typed = text
            .or((key.len() == 1).then_some(key))
            .filter(|_| self.modifiers & !Self::SHIFT == 0);
        let down = if typed.is_some() {
            DispatchKeyEventType::KeyDown
        } else {
            DispatchKeyEventType::RawKeyDown
        };
        [(down, typed), (DispatchKeyEventType::KeyUp, None)].map(|(kind, typed)| {
            DispatchKeyEventParams {
                modifiers: Some(self.modifiers),
                key: Some(key.to_owned()),
                code: Some(code.to_owned()),
                windows_virtual_key_code: Some(key_code),
                text: typed.map(str::to_owned),
                ..DispatchKeyEventParams::new(kind)
            }
        })
    }
}
