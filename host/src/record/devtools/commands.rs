//! The commands that the recorder sends, and the parts of their replies that it reads.
//!
//! A command's fields are its parameters, under the protocol's names. One without parameters has empty braces, so that
//! it is written as `{}` and not as `null`.

use base64_simd::STANDARD as BASE64;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The parameters of one of the protocol's methods.
pub trait Command: Serialize {
    /// The method's name, such as `Page.navigate`.
    const METHOD: &'static str;
    /// What it returns. The default stands in for the reply of a tab that closed first.
    type Output: DeserializeOwned + Default;
}

/// Implements [`Command`] for each row of `Parameters: "method" -> Output;`.
macro_rules! commands {
    ($($parameters:ty: $method:literal -> $output:ty;)*) => {$(
        impl Command for $parameters {
            const METHOD: &'static str = $method;
            type Output = $output;
        }
    )*};
}

commands! {
    EnableAudits: "Audits.enable" -> IgnoredAny;
    GetVersion: "Browser.getVersion" -> Version;
    SetDownloadBehavior<'_>: "Browser.setDownloadBehavior" -> IgnoredAny;
    DispatchKeyEvent<'_>: "Input.dispatchKeyEvent" -> IgnoredAny;
    DispatchMouseEvent: "Input.dispatchMouseEvent" -> IgnoredAny;
    InsertText<'_>: "Input.insertText" -> IgnoredAny;
    ConfigureDurableMessages: "Network.configureDurableMessages" -> IgnoredAny;
    EnableNetwork: "Network.enable" -> IgnoredAny;
    GetRequestPostData<'_>: "Network.getRequestPostData" -> Body;
    GetResponseBody<'_>: "Network.getResponseBody" -> Body;
    SetBypassServiceWorker: "Network.setBypassServiceWorker" -> IgnoredAny;
    SetCacheDisabled: "Network.setCacheDisabled" -> IgnoredAny;
    EnablePage: "Page.enable" -> IgnoredAny;
    HandleJavaScriptDialog: "Page.handleJavaScriptDialog" -> IgnoredAny;
    Navigate<'_>: "Page.navigate" -> Navigation;
    Evaluate<'_>: "Runtime.evaluate" -> Evaluation;
    RunIfWaitingForDebugger: "Runtime.runIfWaitingForDebugger" -> IgnoredAny;
    CreateBrowserContext<'_>: "Target.createBrowserContext" -> BrowserContext;
    CreateTarget<'_>: "Target.createTarget" -> IgnoredAny;
    SetAutoAttach: "Target.setAutoAttach" -> IgnoredAny;
}

/// Asks which browser this is.
#[derive(Serialize)]
pub struct GetVersion {}

/// Which browser this is.
#[derive(Default, Deserialize)]
pub struct Version {
    /// Such as `Chrome/140.0.7339.80`.
    pub product: String,
}

/// Says what becomes of the downloads of a browser context.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SetDownloadBehavior<'a> {
    /// `deny` saves none of them.
    pub behavior: &'static str,
    pub browser_context_id: &'a str,
}

/// Presses or releases a key, wherever the focus is.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DispatchKeyEvent<'a> {
    #[serde(rename = "type")]
    pub kind: KeyEventKind,
    /// A bit for each modifier that is held: Alt is 1, Control 2, Meta 4 and Shift 8.
    pub modifiers: u8,
    /// What the key means, such as `a`.
    pub key: &'a str,
    /// Where it is on the keyboard, such as `KeyA`.
    pub code: &'a str,
    /// What the page sees as `keyCode`, on any system.
    pub windows_virtual_key_code: u8,
    /// What it types.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<&'a str>,
}

/// What a key does.
#[derive(Serialize)]
pub enum KeyEventKind {
    /// It goes down and types its text.
    #[serde(rename = "keyDown")]
    Down,
    /// It goes down and types nothing.
    #[serde(rename = "rawKeyDown")]
    RawDown,
    /// It comes up.
    #[serde(rename = "keyUp")]
    Up,
}

/// Moves the pointer or works a button, at a point in CSS pixels from the viewport's top left.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DispatchMouseEvent {
    #[serde(rename = "type")]
    kind: &'static str,
    x: f64,
    y: f64,
    button: &'static str,
    click_count: u8,
}

impl DispatchMouseEvent {
    /// The events of one left click: the pointer moves to the point, and the button goes down and up.
    pub fn click(x: f64, y: f64) -> [Self; 3] {
        let event = |kind, button, click_count| Self {
            kind,
            x,
            y,
            button,
            click_count,
        };
        [
            event("mouseMoved", "none", 0),
            event("mousePressed", "left", 1),
            event("mouseReleased", "left", 1),
        ]
    }
}

/// Puts text in the place of the selection, without key events.
#[derive(Serialize)]
pub struct InsertText<'a> {
    pub text: &'a str,
}

/// Has bodies stored outside the page's process, where they outlast a navigation. Sizes are in bytes.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ConfigureDurableMessages {
    pub max_total_buffer_size: usize,
    pub max_resource_buffer_size: usize,
}

/// Has a target report its requests, and store their bodies until they are asked for. Sizes are in bytes.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct EnableNetwork {
    pub max_total_buffer_size: usize,
    pub max_resource_buffer_size: usize,
    /// The longest request body to include in the event that reports its request.
    pub max_post_data_size: usize,
}

/// Asks for the body of a request.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GetRequestPostData<'a> {
    pub request_id: &'a str,
}

/// Asks for the body of a response.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GetResponseBody<'a> {
    pub request_id: &'a str,
}

/// The body of a request or of a response.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Body {
    #[serde(alias = "postData")]
    body: String,
    #[serde(default)]
    base64_encoded: bool,
}

impl Body {
    /// Its bytes, or `None` if its base64 is faulty.
    pub fn decode(self) -> Option<Vec<u8>> {
        if self.base64_encoded {
            BASE64.decode_to_vec(self.body).ok()
        } else {
            Some(self.body.into_bytes())
        }
    }
}

/// Has a target's requests go past any service worker.
#[derive(Serialize)]
pub struct SetBypassServiceWorker {
    pub bypass: bool,
}

/// Has a target's requests go past the cache.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SetCacheDisabled {
    pub cache_disabled: bool,
}

/// Has a target report the issues that the developer tools would list.
#[derive(Serialize)]
pub struct EnableAudits {}

/// Has a tab report its dialogs, navigations and load events.
#[derive(Serialize)]
pub struct EnablePage {}

/// Closes the open `alert`, `confirm`, `prompt` or `beforeunload` dialog.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HandleJavaScriptDialog {
    pub accept: bool,
    /// The answer to a `prompt`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt_text: Option<String>,
}

/// Opens a URL in a tab. The reply comes when the response begins, before the page has loaded.
#[derive(Serialize)]
pub struct Navigate<'a> {
    pub url: &'a str,
}

/// How a navigation went.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Navigation {
    /// Such as `net::ERR_CONNECTION_REFUSED`. It is empty on success.
    pub error_text: String,
}

/// Runs JavaScript in a tab's top frame.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Evaluate<'a> {
    expression: &'a str,
    return_by_value: bool,
    await_promise: bool,
}

impl<'a> Evaluate<'a> {
    /// Asks for the value of `expression` as JSON, and waits for it if it is a promise.
    pub fn new(expression: &'a str) -> Self {
        Self {
            expression,
            return_by_value: true,
            await_promise: true,
        }
    }
}

/// What an expression gave.
#[derive(Default, Deserialize)]
pub struct Evaluation {
    pub result: RemoteObject,
}

/// A JavaScript value.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RemoteObject {
    /// `null` if it has no JSON form, as with `undefined`.
    pub value: Value,
}

/// Lets a target run that [`SetAutoAttach`] paused at its start.
#[derive(Serialize)]
pub struct RunIfWaitingForDebugger {}

/// Makes a browser context, which is like an incognito window: its cookies, storage and history stay in memory.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CreateBrowserContext<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proxy_server: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proxy_bypass_list: Option<&'a str>,
}

/// A new browser context.
#[derive(Default, Deserialize)]
pub struct BrowserContext {
    #[serde(rename = "browserContextId")]
    pub id: String,
}

/// Opens a tab in a browser context.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CreateTarget<'a> {
    pub url: &'a str,
    pub browser_context_id: &'a str,
}

/// Attaches to each direct child of the receiver: the tabs of the browser, or the frames and workers of a tab.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SetAutoAttach {
    auto_attach: bool,
    wait_for_debugger_on_start: bool,
    /// Whether the new sessions share this connection, told apart by their ids.
    flatten: bool,
}

impl SetAutoAttach {
    /// Each new target is paused until it gets [`RunIfWaitingForDebugger`].
    pub const PAUSING: Self = Self {
        auto_attach: true,
        wait_for_debugger_on_start: true,
        flatten: true,
    };
}
