//! Files on their way in and out.

use gloo_timers::callback::Timeout;
use js_sys::{Array, Object, Reflect, Uint8Array};
use wasm_bindgen::prelude::*;
use web_sys::{Blob, Document, File, FileList, HtmlAnchorElement, Url, Window};

#[wasm_bindgen(js_namespace = afterwire)]
extern "C" {
    async fn sample() -> JsValue;
}

pub fn window() -> Window {
    web_sys::window().expect("the viewer runs in a window")
}

pub fn document() -> Document {
    window().document().expect("a window has a document")
}

/// A file that a worker can read.
#[derive(Clone, PartialEq)]
pub struct Input {
    pub name: String,
    pub size: u64,
    /// A `File`, or the `{url, size}` of one that is served.
    pub data: JsValue,
}

impl From<File> for Input {
    fn from(file: File) -> Self {
        Self {
            name: file.name(),
            size: file.size() as u64,
            data: file.into(),
        }
    }
}

impl Input {
    pub fn all(files: Option<FileList>) -> Vec<Self> {
        files.map_or_else(Vec::new, |files| {
            (0..)
                .map_while(|at| files.get(at))
                .map(Self::from)
                .collect()
        })
    }

    pub async fn sample() -> Self {
        sample().await.unchecked_into::<File>().into()
    }

    /// The capture that `afterwire ui` was started with.
    pub fn served() -> Option<Self> {
        let note = document()
            .query_selector("meta[name=served-capture]")
            .ok()??
            .get_attribute("content")?;
        let (size, name) = note.split_once(' ')?;
        let url = Url::new_with_base("capture", &document().url().ok()?)
            .ok()?
            .href();
        let (size, data) = (size.parse().ok()?, Object::new());
        Reflect::set(&data, &"url".into(), &url.into()).ok()?;
        Reflect::set(&data, &"size".into(), &(size as f64).into()).ok()?;
        Some(Self {
            name: percent_encoding::percent_decode_str(name)
                .decode_utf8_lossy()
                .into(),
            size,
            data: data.into(),
        })
    }

    /// Its name up to the first dot, to name what is made from it.
    pub fn stem(&self) -> &str {
        self.name
            .split('.')
            .find(|part| !part.is_empty())
            .unwrap_or("capture")
    }
}

pub fn download_bytes(name: &str, bytes: &Uint8Array) {
    Blob::new_with_u8_array_sequence(&Array::of1(bytes))
        .iter()
        .for_each(|blob| download(name, blob));
}

pub fn download(name: &str, blob: &Blob) {
    let start = || {
        // Under this type no browser would show it, or add an ending to its name.
        let inert = blob.slice_with_f64_and_f64_and_content_type(
            0.0,
            blob.size(),
            "application/octet-stream",
        )?;
        let url = Url::create_object_url_with_blob(&inert)?;
        let link: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
        link.set_href(&url);
        link.set_download(name);
        link.click();
        Timeout::new(60_000, move || drop(Url::revoke_object_url(&url))).forget();
        Ok::<_, JsValue>(())
    };
    drop(start());
}
