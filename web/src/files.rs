//! The files that a person opens, and those that the page saves for them.
//!
//! An opened file is only a handle here: its bytes are read by a worker.

use gloo_timers::callback::Timeout;
use js_sys::{Array, Object, Reflect, Uint8Array};
use percent_encoding::percent_decode_str;
use wasm_bindgen::prelude::*;
use web_sys::{Blob, File, FileList, HtmlAnchorElement, Url};

use crate::dom::document;

/// How long the browser has to start a download before its URL is revoked.
const DOWNLOAD_URL_LIFETIME_MS: u32 = 60_000;

const SMALL_FILE_BYTES: u64 = 16 << 20;

/// The extensions of captures, and of what they are wrapped in.
const EXTENSIONS: &[&str] = &[
    "har", "saz", "mitm", "flow", "flows", "qlog", "sqlog", "json", "txt", "gz", "zst", "br", "zip",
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
}

impl From<File> for InputFile {
    fn from(file: File) -> Self {
        Self {
            name: file.name(),
            size: file.size() as u64,
            data: file.into(),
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

    /// The capture that `afterwire ui` was started with, if any.
    ///
    /// The server announces it in the page, as in
    /// `<meta name="served-capture" content="2048 my%20run.har">`, and serves it at `./capture`.
    pub(crate) fn served() -> Option<Self> {
        let meta = document()
            .query_selector("meta[name=served-capture]")
            .ok()??;
        let announcement = meta.get_attribute("content")?;
        let (size, encoded_name) = announcement.split_once(' ')?;
        let page_url = document().url().ok()?;
        let url = Url::new_with_base("capture", &page_url).ok()?.href();
        let size: u64 = size.parse().ok()?;

        let data = Object::new();
        Reflect::set(&data, &"url".into(), &url.into()).ok()?;
        Reflect::set(&data, &"size".into(), &(size as f64).into()).ok()?;
        Some(Self {
            name: percent_decode_str(encoded_name).decode_utf8_lossy().into(),
            size,
            data: data.into(),
        })
    }

    /// Whether a pass over it is so quick that it can be made without being asked for.
    pub(crate) fn is_small(&self) -> bool {
        self.size <= SMALL_FILE_BYTES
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
