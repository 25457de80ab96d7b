//! Carries out a scenario's steps as a person would: with a pointer and keys, once an element is ready for them.
//!
//! Steps go in, and their commands go to the newest tab. The first step that fails ends the visit, with an error that
//! names it and never quotes what it types.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use afterwire_base::error::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;

use super::devtools::commands::{Command, DispatchMouseEvent, Evaluate, InsertText, Navigate};
use super::driver::{Answer, Driver};
use super::keyboard::Chord;
use super::scenario::{Step, parse_web_url};
use crate::watch::Watch;

/// Defines `prepare(action, selector, value)`, which finds an element in the page and gets it ready for an action.
const PREPARE_SCRIPT: &str = include_str!("prepare.js");

/// How long the network must be quiet after a step. That is longer than most pages wait after a key before they search.
const QUIET_PERIOD: Duration = Duration::from_millis(500);

/// The pause before an element that was not ready is tried again.
const RETRY_INTERVAL: Duration = Duration::from_millis(50);

/// The least of a secret that is worth hiding. Less would match all over a recording.
const MIN_ALTERED_SECRET_BYTES: usize = 4;

/// Acts on the pages of one visit.
pub struct Player<'a, 'browser> {
    /// What has been done so far. It still holds after a failure.
    pub progress: Progress,
    driver: &'a mut Driver<'browser>,
    start_url: &'a Url,
    /// The value of each secret, by its name.
    secrets: &'a BTreeMap<&'a str, String>,
    /// The limit of each wait: for a reply, for an element, and for the network to settle.
    timeout: Duration,
}

/// What came of the steps.
#[derive(Default)]
pub struct Progress {
    /// How many were carried out.
    pub completed_steps: usize,
    /// What fields made of the secrets typed into them, by an input mask or a `maxlength`. These are secrets too.
    pub altered_secrets: Vec<String>,
}

/// What [`PREPARE_SCRIPT`] is to do with an element.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Action {
    /// Only find it.
    Wait,
    /// Give the text of a field.
    Read,
    /// Scroll to it, and give its middle.
    Click,
    /// Focus a field and select its text. One that takes no typing, such as a date, gets the value at once.
    Fill,
    /// Pick the option with the value.
    Select,
}

/// What [`PREPARE_SCRIPT`] says of an element.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ElementState {
    ready: bool,
    /// Why it is not ready, if waiting may help.
    not_yet: Option<String>,
    /// Why it is not ready, if waiting cannot help.
    never: Option<String>,
    /// After [`Action::Click`], where to click.
    x: f64,
    y: f64,
    /// After [`Action::Fill`], whether the text is selected, and so the value is still to be typed.
    is_selected: bool,
    /// After [`Action::Read`], the field's text.
    value: String,
}

/// Why a step was not carried out.
enum StepError {
    /// The page did not allow it, for this reason.
    Page(String),
    /// Something that is not the step's fault, such as Ctrl-C.
    Other(Error),
}

impl From<Error> for StepError {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl StepError {
    /// The error to report. If the page is at fault, it says that `activity` failed, at `place` in the scenario.
    fn into_error(self, activity: &str, place: &str, remedy: &str) -> Error {
        match self {
            Self::Page(reason) => {
                let message = format!("{activity} failed: {reason}");
                Error::new(Code::ExecutionFailure, message, remedy).issue(place, reason)
            }
            Self::Other(error) => error,
        }
    }
}

impl<'a, 'browser> Player<'a, 'browser> {
    /// `driver` must have a tab open.
    pub fn new(
        driver: &'a mut Driver<'browser>,
        start_url: &'a Url,
        secrets: &'a BTreeMap<&'a str, String>,
        timeout: Duration,
    ) -> Self {
        Self {
            progress: Progress::default(),
            driver,
            start_url,
            secrets,
            timeout,
        }
    }

    /// Opens the start page and carries out `steps`, letting the network settle after each.
    pub fn play(&mut self, steps: &[Step], watch: &Watch) -> Result<()> {
        self.open_start_url()?;
        self.settle()?;
        for (index, step) in steps.iter().enumerate() {
            if let Err(error) = self.carry_out(step) {
                let activity = format!("step {} ({})", index + 1, step.describe());
                let remedy = "Correct the step or, for a slow page, raise --timeout-ms.";
                return Err(error.into_error(&activity, &format!("steps[{index}]"), remedy));
            }
            self.progress.completed_steps += 1;
            watch.note_progress(self.progress.completed_steps as u64, steps.len() as u64);
            self.settle()?;
        }
        Ok(())
    }

    /// Opens the start page, and records until the person closes the browser or presses Ctrl-C.
    pub fn follow_person(&mut self) -> Result<()> {
        let Err(error) = self.open_and_wait_until_closed() else {
            return Ok(());
        };
        let was_ended_by_person = error.code == Code::Cancelled || !self.driver.has_tabs();
        if was_ended_by_person {
            Ok(())
        } else {
            Err(error)
        }
    }

    fn open_and_wait_until_closed(&mut self) -> Result<()> {
        self.open_start_url()?;
        self.driver
            .wait_until(Duration::MAX, |driver| !driver.has_tabs())?;
        Ok(())
    }

    fn open_start_url(&mut self) -> Result<()> {
        let remedy = "Check that the application is running there.";
        self.goto(self.start_url)
            .map_err(|error| error.into_error("opening start_url", "start_url", remedy))
    }

    fn carry_out(&mut self, step: &Step) -> Result<(), StepError> {
        match step {
            Step::Goto { url } => self.goto(&parse_web_url("url", Some(self.start_url), url)?)?,
            Step::Click { selector } => self.click(selector)?,
            // A checked scenario has either a value or a secret here, never both.
            Step::Fill {
                selector,
                value,
                secret,
            } => match secret {
                Some(name) => self.fill_secret(selector, name)?,
                None => self.fill(selector, value.as_deref().unwrap_or_default())?,
            },
            Step::Press { key } => self.press(key)?,
            Step::Select { selector, value } => {
                self.prepare(Action::Select, selector, value)?;
            }
            Step::WaitFor { selector } => {
                self.prepare(Action::Wait, selector, "")?;
            }
            Step::Wait { ms } => self.driver.wait(Duration::from_millis(*ms))?,
        }
        Ok(())
    }

    /// Opens `url`. Any answer from the server counts as success.
    fn goto(&mut self, url: &Url) -> Result<(), StepError> {
        let navigation = self.call(&Navigate { url: url.as_str() })?;
        match navigation.error_text.as_str() {
            "" => Ok(()),
            // A download, or an error status without a page.
            "net::ERR_ABORTED" | "net::ERR_HTTP_RESPONSE_CODE_FAILURE" => Ok(()),
            // Requests to other origins are sent to a proxy that does not exist.
            "net::ERR_PROXY_CONNECTION_FAILED" => Err(StepError::Page(
                "it leads outside allowed_origins".to_owned(),
            )),
            _ => Err(StepError::Page(navigation.error_text)),
        }
    }

    fn click(&mut self, selector: &str) -> Result<(), StepError> {
        let element = self.prepare(Action::Click, selector, "")?;
        for event in DispatchMouseEvent::click(element.x, element.y) {
            self.call(&event)?;
        }
        Ok(())
    }

    /// Replaces a field's text with `value`.
    fn fill(&mut self, selector: &str, value: &str) -> Result<(), StepError> {
        let field = self.prepare(Action::Fill, selector, value)?;
        if !field.is_selected {
            // It takes no typing, so the script has set its value.
            return Ok(());
        }
        if value.is_empty() {
            return self.press("Delete");
        }
        self.call(&InsertText { text: value })?;
        Ok(())
    }

    /// Fills a field with the secret of that name, and notes what the field made of it.
    fn fill_secret(&mut self, selector: &str, name: &str) -> Result<(), StepError> {
        let secret = self.secrets.get(name).map_or("", String::as_str);
        self.fill(selector, secret)?;

        if let Ok(field) = self.run_script(Action::Read, selector, "")?
            && field.value != secret
            && field.value.len() >= MIN_ALTERED_SECRET_BYTES
        {
            self.progress.altered_secrets.push(field.value);
        }
        Ok(())
    }

    /// Presses and releases a key such as `Control+a`. A checked scenario has no unknown keys.
    fn press(&mut self, key: &str) -> Result<(), StepError> {
        if let Some(chord) = Chord::parse(key) {
            self.call(&chord.down())?;
            self.call(&chord.up())?;
        }
        Ok(())
    }

    /// Runs the script again and again until the element is ready for `action`, or the timeout has passed.
    fn prepare(
        &mut self,
        action: Action,
        selector: &str,
        value: &str,
    ) -> Result<ElementState, StepError> {
        let start = Instant::now();
        loop {
            let obstacle = match self.run_script(action, selector, value)? {
                Ok(element) if element.ready => return Ok(element),
                Ok(element) => {
                    if let Some(reason) = element.never {
                        return Err(StepError::Page(reason));
                    }
                    let unknown = || "the page could not be searched".to_owned();
                    element.not_yet.unwrap_or_else(unknown)
                }
                // A page that is being replaced refuses scripts, and the next one may have the element.
                Err(reason) => reason,
            };
            if start.elapsed() >= self.timeout {
                let waited = self.timeout.as_millis();
                return Err(StepError::Page(format!("after {waited} ms, {obstacle}")));
            }
            self.driver.wait(RETRY_INTERVAL)?;
        }
    }

    /// Runs [`PREPARE_SCRIPT`] once. If it throws, the element is not ready and no reason is given.
    fn run_script(
        &mut self,
        action: Action,
        selector: &str,
        value: &str,
    ) -> Result<Answer<ElementState>> {
        // As JSON the arguments are literals, whatever they hold.
        let arguments = json!([action, selector, value]);
        let script = format!("(() => {{{PREPARE_SCRIPT}\nreturn prepare(...{arguments});}})()");
        let answer = self
            .driver
            .call_tab(&Evaluate::new(&script), self.timeout)?;
        Ok(answer.map(|output| serde_json::from_value(output.result.value).unwrap_or_default()))
    }

    /// Sends a command to the newest tab. The step fails if it is refused or not answered.
    fn call<C: Command>(&mut self, command: &C) -> Result<C::Output, StepError> {
        let answer = self.driver.call_tab(command, self.timeout)?;
        answer.map_err(StepError::Page)
    }

    /// Waits until the network has been quiet for [`QUIET_PERIOD`]. If it never is, the visit goes on after the timeout.
    fn settle(&mut self) -> Result<()> {
        // A busy page answers late, and may send a request just before it does.
        let _ = self.driver.ping_tab(self.timeout)?;

        let start = Instant::now();
        let is_settled = |driver: &Driver| match driver.traffic.quiet_since() {
            Some(last_activity) => last_activity.max(start).elapsed() >= QUIET_PERIOD,
            None => false,
        };
        loop {
            let has_settled = self.driver.wait_until(QUIET_PERIOD / 2, is_settled)?;
            if has_settled || start.elapsed() >= self.timeout {
                break;
            }
            // A response that the page does not read is never reported as ended, and would be awaited for ever.
            self.driver.fetch_unfinished_bodies();
        }
        self.driver.traffic.stop_awaiting();
        Ok(())
    }
}
