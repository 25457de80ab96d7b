//! A world in memory, and small captures to put in it.

use std::cell::{Cell, RefCell};
use std::io::Write;

use afterwire_core::world::{Destination, File, GIVEN, Handle, Retained};
use afterwire_core::{Code, Error, Request, Result, World};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

pub const PATH: &str = "/captures/input";

#[derive(Default)]
pub struct Memory {
    pub named: Vec<String>,
    pub files: RefCell<Vec<(Option<Destination>, Vec<u8>)>>,
    /// The id of the latest Evidence that was whole.
    pub sealed: RefCell<Option<String>>,
    pub cancels_once_sealed: bool,
    pub bytes_read: Cell<usize>,
    pub has_collected: Cell<bool>,
}

impl Memory {
    pub fn with(input: impl AsRef<[u8]>) -> Self {
        Self::default().and(PATH, input)
    }

    pub fn and(mut self, path: &str, bytes: impl AsRef<[u8]>) -> Self {
        self.named.push(path.to_owned());
        self.files.get_mut().push((None, bytes.as_ref().to_vec()));
        self
    }

    pub fn written(&self, destination: Destination) -> Vec<u8> {
        let files = self.files.borrow();
        files
            .iter()
            .rfind(|(own, _)| *own == Some(destination))
            .map(|(_, bytes)| bytes.clone())
            .unwrap_or_default()
    }

    /// The last result, also of an operation that failed after writing it.
    pub fn output(&self) -> Value {
        serde_json::from_slice(&self.written(Destination::Output)).unwrap()
    }

    /// What the operation writes, or its error as JSON.
    pub fn run(&self, operation: &str, arguments: &Value) -> Result<Vec<u8>, Value> {
        let request: Request =
            serde_json::from_str(&json!({operation: arguments}).to_string()).unwrap();
        afterwire_core::run(self, &request)
            .map(|_| self.written(Destination::Output))
            .map_err(|error| json!(error))
    }

    /// The same, for an operation on [`PATH`] that writes one document.
    pub fn call(&self, operation: &str, mut arguments: Value) -> Result<Value, Value> {
        arguments["capture_path"] = PATH.into();
        self.run(operation, &arguments)
            .map(|output| serde_json::from_slice(&output).unwrap())
    }
}

impl World for Memory {
    fn open(&self, path: &str) -> Result<File> {
        let index = self
            .named
            .iter()
            .position(|named| named == path)
            .ok_or_else(|| Error::argument("capture_path", "is missing", ""))?;
        Ok(File {
            handle: Handle(index as u32),
            bytes: self.files.borrow()[index].1.len() as u64,
        })
    }

    fn snapshot(&self, input: Handle) -> Result<Handle> {
        Ok(input)
    }

    fn read(&self, from: Handle, offset: u64, length: u32) -> Result<Vec<u8>> {
        let files = self.files.borrow();
        let rest = files[from.0 as usize]
            .1
            .get(offset as usize..)
            .unwrap_or_default();
        let bytes = &rest[..rest.len().min(length as usize)];
        self.bytes_read.update(|before| before + bytes.len());
        Ok(bytes.to_vec())
    }

    fn create(&self, destination: Destination) -> Result<Handle> {
        if self.cancels_once_sealed && self.sealed.borrow().is_some() {
            return Err(Error::new(Code::Cancelled, "", ""));
        }
        let mut files = self.files.borrow_mut();
        files.push((Some(destination), Vec::new()));
        Ok(Handle(files.len() as u32 - 1))
    }

    fn write(&self, to: Handle, bytes: &[u8]) -> Result<()> {
        self.files.borrow_mut()[to.0 as usize]
            .1
            .extend_from_slice(bytes);
        Ok(())
    }

    fn sha256(&self, of: Handle) -> Result<[u8; 32]> {
        Ok(Sha256::digest(&self.files.borrow()[of.0 as usize].1).into())
    }

    fn seal(&self, evidence_id: &str) {
        self.sealed.replace(Some(evidence_id.to_owned()));
    }

    fn retained(&self, evidence_id: &str) -> Option<Retained> {
        let files = self.files.borrow();
        let latest = |destination| {
            let index = files
                .iter()
                .rposition(|(own, _)| *own == Some(destination))?;
            Some(File {
                handle: Handle(index as u32),
                bytes: files[index].1.len() as u64,
            })
        };
        let evidence = latest(Destination::File)
            .filter(|_| self.sealed.borrow().as_deref() == Some(evidence_id))?;
        Some(Retained {
            evidence,
            index: latest(Destination::Index),
            memo: latest(Destination::Memo),
        })
    }

    fn delegate(&self, input: Handle, request: &Request) -> Option<Handle> {
        let helper = Self::default().and(GIVEN, &self.files.borrow()[input.0 as usize].1);
        afterwire_core::run(&helper, request).ok()?;
        let output = self.create(Destination::Spool).ok()?;
        self.write(output, &helper.written(Destination::Output))
            .ok()
            .map(|()| output)
    }

    fn collect(&self, handle: Handle) -> Result<Option<File>> {
        self.has_collected.set(true);
        Ok(Some(File {
            handle,
            bytes: self.files.borrow()[handle.0 as usize].1.len() as u64,
        }))
    }

    fn progress(&self, _: u64, _: u64) {}
}

pub fn inspect(capture: impl AsRef<[u8]>, arguments: Value) -> Result<Value, Value> {
    Memory::with(capture).call("inspect", arguments)
}

/// The result of a strict inspection.
pub fn strict(capture: impl AsRef<[u8]>) -> Result<Value, Value> {
    inspect(capture, json!({})).map(|mut evidence| evidence["normalized_result"].take())
}

/// The result of a lenient inspection.
#[track_caller]
pub fn lenient(capture: impl AsRef<[u8]>) -> Value {
    inspect(capture, json!({"validation": "lenient"})).unwrap()["normalized_result"].take()
}

pub fn view(source: impl AsRef<[u8]>, view: Value) -> Result<Value, Value> {
    let mut request = json!({"source": {"kind": "evidence-file", "path": PATH}});
    request["view"] = view;
    Memory::with(source)
        .run("view", &request)
        .map(|output| serde_json::from_slice(&output).unwrap())
}

#[track_caller]
pub fn list(source: impl AsRef<[u8]>) -> Vec<Value> {
    let lines = Memory::with(source)
        .run("list", &json!({"capture_path": PATH}))
        .unwrap();
    serde_json::Deserializer::from_slice(&lines)
        .into_iter()
        .map(Result::unwrap)
        .collect()
}

#[track_caller]
pub fn show(source: impl AsRef<[u8]>, ordinal: u64) -> Value {
    Memory::with(source)
        .call("show", json!({"ordinal": ordinal}))
        .unwrap()
}

/// A valid entry, with each value of `changes` put at the pointer that is its name.
pub fn entry(changes: Value) -> Value {
    let entry = json!({
        "startedDateTime": "2026-01-05T09:00:00.000Z",
        "time": 12.5,
        "request": {
            "method": "GET", "url": "https://shop.example/items", "httpVersion": "HTTP/1.1",
            "cookies": [], "headers": [], "queryString": [], "headersSize": -1, "bodySize": 0,
        },
        "response": {
            "status": 200, "statusText": "OK", "httpVersion": "HTTP/1.1", "cookies": [], "headers": [],
            "content": {"size": 2, "mimeType": "application/json", "text": "[]"},
            "redirectURL": "", "headersSize": -1, "bodySize": 2,
        },
        "cache": {},
        "timings": {"send": 1, "wait": 10, "receive": 1.5},
    });
    changed(entry, changes)
}

/// As a value of `changes`, removes the member.
pub const ABSENT: &str = "(absent)";

pub fn changed(mut document: Value, changes: Value) -> Value {
    let Value::Object(changes) = changes else {
        panic!("changes are an object")
    };
    for (pointer, value) in changes {
        let (parent, name) = pointer.rsplit_once('/').unwrap();
        let parent = document
            .pointer_mut(parent)
            .unwrap()
            .as_object_mut()
            .unwrap();
        if value == ABSENT {
            parent.remove(name);
        } else {
            parent.insert(name.to_owned(), value);
        }
    }
    document
}

pub fn log(creator: &str, entries: &[Value]) -> Value {
    json!({"log": {"version": "1.2", "creator": {"name": creator, "version": "1"}, "entries": entries}})
}

/// A HAR of one [`entry`] from an unknown producer.
pub fn har(changes: Value) -> String {
    log("test", &[entry(changes)]).to_string()
}

/// The same, with JSON text that serde would not write at `pointer`.
pub fn har_with_raw(pointer: &str, raw: &str) -> String {
    har(json!({pointer: "RAW"})).replace("\"RAW\"", raw)
}

pub fn header(name: &str, value: impl Into<Value>) -> Value {
    json!({"name": name, "value": value.into()})
}

/// The sidecar of that kind at `pointer`, or null.
pub fn sidecar(record: &Value, kind: &str, pointer: &str) -> Value {
    record[kind]
        .as_array()
        .unwrap()
        .iter()
        .find(|sidecar| sidecar["pointer"] == pointer)
        .cloned()
        .unwrap_or_default()
}

/// That member of each item.
pub fn column(items: &Value, name: &str) -> Value {
    items
        .as_array()
        .unwrap()
        .iter()
        .map(|item| item[name].clone())
        .collect()
}

/// The `log` that `sanitize` or `export` writes, which must have no deviation, and its report.
#[track_caller]
pub fn copied(operation: &str, capture: impl AsRef<[u8]>, arguments: Value) -> (Value, Value) {
    let world = Memory::with(capture);
    let (report, copy) = (
        world.call(operation, arguments).unwrap(),
        world.written(Destination::File),
    );
    assert_eq!(lenient(&copy)["deviations"], json!([]));
    (
        serde_json::from_slice::<Value>(&copy).unwrap()["log"].take(),
        report,
    )
}

/// The first place that an error names.
pub fn place(error: &Value) -> &str {
    error["details"]["issues"][0]["path"].as_str().unwrap()
}

pub fn base64(bytes: impl AsRef<[u8]>) -> String {
    base64_simd::STANDARD.encode_to_string(bytes)
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Fails if `secret` is anywhere in `output`, in the clear or in a string that is base64.
#[track_caller]
pub fn assert_hidden(output: &Value, secret: &str) {
    let text = output.to_string();
    assert!(!text.contains(secret), "{secret} is in {text}");
    for bytes in text
        .split('"')
        .filter_map(|string| base64_simd::STANDARD.decode_to_vec(string).ok())
    {
        assert!(
            !String::from_utf8_lossy(&bytes).contains(secret),
            "{secret} is in base64 in {text}"
        );
    }
}

/// A ZIP archive with these members, in this order.
pub fn zip(members: &[(&str, &[u8])], method: zip::CompressionMethod) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in members {
        archive
            .start_file(
                *name,
                zip::write::SimpleFileOptions::default().compression_method(method),
            )
            .unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// A SAZ whose bytes can be searched and edited.
pub fn saz(members: &[(&str, &[u8])]) -> Vec<u8> {
    zip(members, zip::CompressionMethod::Stored)
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// `bytes` with each `old` replaced by `new`, which is as long.
pub fn patched(mut bytes: Vec<u8>, old: &[u8], new: &[u8]) -> Vec<u8> {
    for at in memchr::memmem::find_iter(&bytes.clone(), old) {
        bytes[at..at + old.len()].copy_from_slice(new);
    }
    bytes
}

/// A value as a tnetstring. A string is text unless it starts with `b:` (bytes), `x:` (hexadecimal bytes) or `raw:`.
pub fn tnetstring(value: &Value) -> Vec<u8> {
    let (payload, tag) = match value {
        Value::Null => (Vec::new(), b'~'),
        Value::Bool(value) => (value.to_string().into(), b'!'),
        Value::Number(number) => (
            number.to_string().into(),
            if number.is_f64() { b'^' } else { b'#' },
        ),
        Value::String(text) => match text.split_once(':') {
            Some(("raw", raw)) => return raw.into(),
            Some(("b", bytes)) => (bytes.into(), b','),
            Some(("x", digits)) => (hex::decode(digits).unwrap(), b','),
            _ => (text.clone().into(), b';'),
        },
        Value::Array(items) => (items.iter().flat_map(tnetstring).collect(), b']'),
        Value::Object(members) => (
            members
                .iter()
                .flat_map(|(name, value)| [tnetstring(&json!(name)), tnetstring(value)].concat())
                .collect(),
            b'}',
        ),
    };
    [format!("{}:", payload.len()).into(), payload, vec![tag]].concat()
}

/// An HTTP flow of state 21, with [`changed`] values.
pub fn flow(changes: Value) -> Vec<u8> {
    let flow = json!({
        "version": 21, "type": "http", "id": "f", "metadata": {}, "backup": null, "error": null,
        "server_conn": {"address": ["shop.example", 443], "peername": ["192.0.2.10", 443]},
        "request": {
            "method": "b:GET", "scheme": "b:https", "host": "shop.example", "port": 443, "authority": "b:",
            "path": "b:/items", "http_version": "b:HTTP/1.1", "headers": [], "content": "b:", "trailers": null,
            "timestamp_start": 1767603600.0, "timestamp_end": 1767603600.25,
        },
        "response": {
            "status_code": 200, "reason": "b:OK", "http_version": "b:HTTP/1.1", "trailers": null, "content": "b:[]",
            "headers": [["b:Content-Type", "b:application/json"]],
            "timestamp_start": 1767603600.5, "timestamp_end": 1767603601.0,
        },
    });
    tnetstring(&changed(flow, changes))
}

/// A flow whose response has these headers and this body.
pub fn answering(headers: &[(&str, &str)], body: &[u8]) -> Vec<u8> {
    let headers: Vec<_> = headers
        .iter()
        .map(|(name, value)| [format!("b:{name}"), format!("b:{value}")])
        .collect();
    flow(
        json!({"/response/headers": headers, "/response/content": format!("x:{}", hex::encode(body))}),
    )
}

/// The result of inspecting record 0 with these further arguments.
#[track_caller]
pub fn selected(capture: impl AsRef<[u8]>, arguments: Value) -> Value {
    inspect(
        capture,
        changed(arguments, json!({"/record_ordinals": [0]})),
    )
    .unwrap()["normalized_result"]
        .take()
}

pub fn grpc_frame(flags: u8, payload: &[u8]) -> Vec<u8> {
    [&[flags], &(payload.len() as u32).to_be_bytes()[..], payload].concat()
}

/// As Windows PowerShell saves it.
pub fn utf16(text: &str) -> Vec<u8> {
    "\u{feff}"
        .encode_utf16()
        .chain(text.encode_utf16())
        .flat_map(u16::to_le_bytes)
        .collect()
}
