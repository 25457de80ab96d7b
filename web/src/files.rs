//! The files that a person opens, and those that the page saves for them.
//!
//! An opened file is only a handle here: its bytes are read by a worker.

use afterwire_capture::formats::starts_like_key_log;
use gloo_timers::callback::Timeout;
use js_sys::{Array, Object, Reflect, Uint8Array};
use percent_encoding::percent_decode_str;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, File, FileList, HtmlAnchorElement, Url};

use crate::dom::document;

/// How long the browser has to start a download before its URL is revoked.
const DOWNLOAD_URL_LIFETIME_MS: u32 = 60_000;

/// How much of a file is looked at to tell a key log from a capture.
const KEY_LOG_HEAD_BYTES: i32 = 4096;

/// The extensions of captures, and of what they are wrapped in.
const EXTENSIONS: &[&str] = &[
    "har", "saz", "pcap", "pcapng", "cap", "netlog", "mitm", "flow", "flows", "qlog", "sqlog",
    "json", "txt", "gz", "zst", "br", "zip",
];

#[wasm_bindgen(js_namespace = afterwire)]
extern "C" {
    /// Unpacks the sample capture into a `File`. It is defined in `page/boot.js`.
    async fn sample() -> JsValue;
}

/// A file that a worker can read.
#[derive(Clone, PartialEq)]
pub(crate) struct InputFile {
    pub name: String,
    pub size: u64,
    /// A `File`, or the `{url, size}` of one that `afterwire ui` serves.
    pub data: JsValue,
    /// The `data` of each key log that was given for it.
    pub key_logs: Vec<JsValue>,
}

impl From<File> for InputFile {
    fn from(file: File) -> Self {
        Self {
            name: file.name(),
            size: file.size() as u64,
            data: file.into(),
            key_logs: Vec::new(),
        }
    }
}

impl InputFile {
    /// The files of a drop or of a file dialog.
    pub(crate) fn from_list(list: Option<FileList>) -> Vec<Self> {
        let Some(list) = list else {
            return Vec::new();
        };
        (0..)
            .map_while(|index| list.get(index))
            .map(Self::from)
            .collect()
    }

    /// The sample capture that is packed into the page.
    pub(crate) async fn sample() -> Self {
        let file: File = sample().await.unchecked_into();
        Self::from(file)
    }

    /// The captures among `files`, each with the key logs among them. Key logs that come alone are
    /// for the capture that is `open`.
    pub(crate) async fn with_key_logs(files: Vec<Self>, open: Option<Self>) -> Vec<Self> {
        let mut captures = Vec::new();
        let mut key_logs = Vec::new();
        for file in &files {
            match file.is_key_log().await {
                true => key_logs.push(file.data.clone()),
                false => captures.push(file.clone()),
            }
        }
        if captures.is_empty() && !key_logs.is_empty() {
            // With no capture at all, the core says what a key log is for.
            captures = open.map_or(files, |open| vec![open]);
        }
        for capture in &mut captures {
            capture.key_logs.extend_from_slice(&key_logs);
        }
        captures
    }

    async fn is_key_log(&self) -> bool {
        let blob = self.data.dyn_ref::<Blob>();
        let Some(Ok(head)) = blob.map(|blob| blob.slice_with_i32_and_i32(0, KEY_LOG_HEAD_BYTES))
        else {
            return false;
        };
        let head = JsFuture::from(head.array_buffer()).await;
        head.is_ok_and(|head| starts_like_key_log(&Uint8Array::new(&head).to_vec()))
    }

    /// The capture that `afterwire ui` was started with, if any.
    pub(crate) fn served() -> Option<Self> {
        let key_log = Self::served_as("key-log").map(|file| file.data);
        Some(Self {
            key_logs: Vec::from_iter(key_log),
            ..Self::served_as("capture")?
        })
    }

    /// The server announces a file in the page, as in
    /// `<meta name="served-capture" content="2048 my%20run.har">`, and serves it at `./capture`.
    fn served_as(role: &str) -> Option<Self> {
        let meta = document()
            .query_selector(&format!("meta[name=served-{role}]"))
            .ok()??;
        let announcement = meta.get_attribute("content")?;
        let (size, encoded_name) = announcement.split_once(' ')?;
        let page_url = document().url().ok()?;
        let url = Url::new_with_base(role, &page_url).ok()?.href();
        let size: u64 = size.parse().ok()?;

        let data = Object::new();
        Reflect::set(&data, &"url".into(), &url.into()).ok()?;
        Reflect::set(&data, &"size".into(), &(size as f64).into()).ok()?;
        Some(Self {
            name: percent_decode_str(encoded_name).decode_utf8_lossy().into(),
            size,
            data: data.into(),
            key_logs: Vec::new(),
        })
    }

    /// The name without the extensions of its format, to name what is made from it: `shop.v2` for
    /// `shop.v2.har.gz`.
    pub(crate) fn stem(&self) -> &str {
        let mut stem = self.name.as_str();
        while let Some((rest, extension)) = stem.rsplit_once('.')
            && EXTENSIONS.contains(&extension.to_ascii_lowercase().as_str())
        {
            stem = rest;
        }
        if stem.is_empty() { "capture" } else { stem }
    }
}

/// Has the browser save bytes as a file of this name.
pub(crate) fn download_bytes(name: &str, bytes: &Uint8Array) {
    if let Ok(blob) = Blob::new_with_u8_array_sequence(&Array::of1(bytes)) {
        download(name, &blob);
    }
}

/// Has the browser save a blob as a file of this name. Nothing happens if it refuses.
pub(crate) fn download(name: &str, blob: &Blob) {
    let _ = click_download_link(name, blob);
}

fn click_download_link(name: &str, blob: &Blob) -> Result<(), JsValue> {
    // Under this type no browser would show it, or add an extension to its name.
    let inert_type = "application/octet-stream";
    let inert_blob = blob.slice_with_f64_and_f64_and_content_type(0.0, blob.size(), inert_type)?;
    let url = Url::create_object_url_with_blob(&inert_blob)?;

    let link: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
    link.set_href(&url);
    link.set_download(name);
    link.click();

    let revoke = move || drop(Url::revoke_object_url(&url));
    Timeout::new(DOWNLOAD_URL_LIFETIME_MS, revoke).forget();
    Ok(())
}
