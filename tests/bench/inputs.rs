//! Large synthetic captures. The same arguments give the same bytes, so each is made once and kept.
//!
//! Those whose readers' memory is measured are written piece by piece: a child's peak starts at its parent's.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

pub fn har(mix: &str, mebibytes: u64) -> PathBuf {
    cached(&format!("{mix}-{mebibytes}.har"), |path| {
        let mut generator = Command::new("python3");
        generator
            .arg(repository("tests/bench/make_har.py"))
            .args([mix, &mebibytes.to_string()])
            .arg(path);
        assert!(generator.stdout(Stdio::null()).status().unwrap().success());
    })
}

/// The entries of a mebibyte of the `browser` mix, over and over.
pub fn repeated(mebibytes: usize) -> PathBuf {
    let source = har("browser", 1);
    written(&format!("repeated-{mebibytes}.har"), |file| {
        let har: serde_json::Value = serde_json::from_slice(&fs::read(&source).unwrap()).unwrap();
        let entries = har["log"]["entries"].to_string();
        let entries = &entries[1..entries.len() - 1];
        write!(
            file,
            r#"{{"log":{{"version":"1.2","creator":{},"entries":[{entries}"#,
            har["log"]["creator"]
        )
        .unwrap();
        (0..(mebibytes << 20) / entries.len()).for_each(|_| write!(file, ",{entries}").unwrap());
        write!(file, "]}}}}").unwrap();
    })
}

pub fn one_body(mebibytes: u64) -> PathBuf {
    written(&format!("body-{mebibytes}.har"), |file| {
        let mut har: serde_json::Value =
            serde_json::from_slice(&fs::read(repository("fixtures/proxy.har")).unwrap()).unwrap();
        har["log"]["entries"][0]["response"]["content"] = serde_json::json!({"size": mebibytes << 20, "mimeType": "text/plain", "text": "%BODY%"});
        let text = har.to_string();
        let (before, after) = text.split_once("%BODY%").unwrap();
        let body = io::repeat(b'.').take(mebibytes << 20);
        io::copy(
            &mut before.as_bytes().chain(body).chain(after.as_bytes()),
            file,
        )
        .unwrap();
    })
}

/// A real recording, over and over.
pub fn flows(mebibytes: usize) -> PathBuf {
    let recording = fs::read(repository("fixtures/varied.mitm")).unwrap();
    written(&format!("{mebibytes}.mitm"), |file| {
        (0..(mebibytes << 20).div_ceil(recording.len()))
            .for_each(|_| file.write_all(&recording).unwrap());
    })
}

/// The events of a real trace, over and over.
pub fn qlog(mebibytes: usize) -> PathBuf {
    let recording: serde_json::Value =
        serde_json::from_slice(&fs::read(repository("fixtures/loss.qlog")).unwrap()).unwrap();
    let events = recording["traces"][0]["events"].to_string();
    let events = &events[1..events.len() - 1];
    written(&format!("{mebibytes}.qlog"), |file| {
        write!(
            file,
            r#"{{"qlog_format":"JSON","qlog_version":"0.3","traces":[{{"events":[{events}"#
        )
        .unwrap();
        (0..(mebibytes << 20) / events.len()).for_each(|_| write!(file, ",{events}").unwrap());
        write!(file, "]}}]}}").unwrap();
    })
}

/// Sessions with random bodies, which deflate cannot shrink.
pub fn saz(mebibytes: usize, sessions: usize) -> PathBuf {
    written(&format!("{mebibytes}-{sessions}.saz"), |file| {
        let (mut archive, mut random) = (zip::ZipWriter::new(file), fastrand::Rng::with_seed(1));
        let options = zip::write::SimpleFileOptions::default().compression_level(Some(2));
        let mut body = vec![0; (mebibytes << 20) / sessions];
        for id in 1..=sessions {
            random.fill(&mut body);
            let request = format!(
                "GET https://shop.example/media/{id} HTTP/1.1\r\nHost: shop.example\r\nCookie: sid={id}\r\n\r\n"
            );
            let response = [
                b"HTTP/1.1 200 OK\r\nContent-Type: image/png\r\n\r\n",
                &body[..],
            ]
            .concat();
            let metadata = format!(
                r#"<Session SID="{id}"><SessionTimers ClientBeginRequest="2026-01-05T09:00:00Z" /></Session>"#
            );
            for (ending, content) in [
                ("c.txt", request.as_bytes()),
                ("s.txt", &response),
                ("m.xml", metadata.as_bytes()),
            ] {
                archive
                    .start_file(format!("raw/{id:05}_{ending}"), options)
                    .unwrap();
                archive.write_all(content).unwrap();
            }
        }
        archive.finish().unwrap();
    })
}

/// One call whose response is a message of that many fields: numbers and short strings.
pub fn protobuf(fields: usize) -> PathBuf {
    written(&format!("{fields}-fields.har"), |file| {
        let text = base64_simd::STANDARD
            .encode_to_string(b"\x08\x96\x01\x10\x07\x1a\x02hi".repeat(fields / 3));
        let mut har: serde_json::Value =
            serde_json::from_slice(&fs::read(repository("fixtures/proxy.har")).unwrap()).unwrap();
        har["log"]["entries"][0]["response"]["headers"] = serde_json::json!([]);
        har["log"]["entries"][0]["response"]["content"] = serde_json::json!({"size": 0, "mimeType": "application/protobuf", "encoding": "base64", "text": text});
        write!(file, "{har}").unwrap();
    })
}

/// Calls that have no path in common, and whose segments are words, so that each is a route of its own.
pub fn distinct_paths(calls: usize) -> PathBuf {
    written(&format!("{calls}-paths.har"), |file| {
        let mut random = fastrand::Rng::with_seed(2);
        let mut word = || (0..9).map(|_| random.lowercase()).collect::<String>();
        let entries = (0..calls).map(|_| {
            let url = format!("https://shop.example/api/{}/{}", word(), word());
            serde_json::json!({"request": {"method": "GET", "url": url}, "response": {"status": 200}})
        });
        write!(
            file,
            "{}",
            serde_json::json!({"log": {"entries": entries.collect::<Vec<_>>()}})
        )
        .unwrap();
    })
}

/// Small calls, one after another, with their timings.
pub fn rows(calls: u64) -> PathBuf {
    written(&format!("{calls}-rows.har"), |file| {
        write!(file, r#"{{"log":{{"entries":["#).unwrap();
        for call in 0..calls {
            let (minute, second) = (call / 6000 % 60, call % 6000);
            let entry = serde_json::json!({
                "startedDateTime": format!("2026-01-05T09:{minute:02}:{:02}.{:02}0Z", second / 100, second % 100),
                "time": 10 + call % 90,
                "request": {"method": "GET", "url": format!("https://shop.example/api/books/{call}")},
                "response": {"status": if call % 50 == 0 { 500 } else { 200 }, "content": {"size": call % 9000}},
                "timings": {"send": 1, "wait": 7 + call % 90, "receive": 2},
            });
            write!(file, "{}{entry}", if call > 0 { "," } else { "" }).unwrap();
        }
        write!(file, "]}}}}").unwrap();
    })
}

/// A visit to 2,000 books: their pages, then item reads and queries, and from halfway on writes that are read back.
pub fn visit(calls: usize) -> PathBuf {
    use serde_json::{Value, json};
    written(&format!("{calls}-visit.har"), |file| {
        let (mut random, mut entries) = (fastrand::Rng::with_seed(3), Vec::new());
        let book = |id: usize| json!({"id": id, "title": format!("Book {id}"), "shelf": format!("s{}", id % 200), "rev": 1});
        let (mut books, mut latest): (Vec<_>, _) = ((1..=2000).map(book).collect(), 2000);
        let mut call = |method: &str,
                        target: String,
                        sent: Option<Value>,
                        status: u16,
                        answer: &Value| {
            let content =
                |body: &Value| json!({"mimeType": "application/json", "text": body.to_string()});
            let request = json!({"method": method, "url": format!("https://shop.example/books{target}"), "postData": sent.as_ref().map(content)});
            entries.push(
                json!({"request": request, "response": {"status": status, "content": content(answer)}})
                    .to_string(),
            );
            entries.len()
        };
        let mut count = 0;
        for (page, items) in books.chunks(100).enumerate() {
            count = call(
                "GET",
                format!("?page={}&limit=100", page + 1),
                None,
                200,
                &json!({"total": 2000, "data": items}),
            );
        }
        while count < calls {
            let at = random.usize(..books.len());
            let target = format!("/{}", books[at]["id"]);
            count = match random.u8(..if count < calls / 2 { 10 } else { 13 }) {
                0 => {
                    let items: Vec<_> = books
                        .iter()
                        .filter(|own| own["shelf"] == books[at]["shelf"])
                        .collect();
                    let query = format!("?shelf={}", books[at]["shelf"].as_str().unwrap());
                    call(
                        "GET",
                        query,
                        None,
                        200,
                        &json!({"total": items.len(), "data": items}),
                    )
                }
                10 | 11 => {
                    (books[at]["title"], books[at]["rev"]) = (
                        json!(format!("Title {count}")),
                        json!(books[at]["rev"].as_u64().unwrap() + 1),
                    );
                    call(
                        "PATCH",
                        target.clone(),
                        Some(json!({"title": books[at]["title"]})),
                        200,
                        &books[at],
                    );
                    call("GET", target, None, 200, &books[at])
                }
                12 => {
                    latest += 1;
                    books.remove(at);
                    books.push(book(latest));
                    call("DELETE", target.clone(), None, 200, &json!({}));
                    call("GET", target, None, 404, &json!({}));
                    let sent =
                        json!({"title": books[1999]["title"], "shelf": books[1999]["shelf"]});
                    call("POST", String::new(), Some(sent), 201, &books[1999]);
                    call("GET", format!("/{latest}"), None, 200, &books[1999])
                }
                _ => call("GET", target, None, 200, &books[at]),
            };
        }
        write!(file, r#"{{"log":{{"entries":[{}]}}}}"#, entries.join(",")).unwrap();
    })
}

fn written(name: &str, write: impl FnOnce(&mut BufWriter<File>)) -> PathBuf {
    cached(name, |path| {
        let mut file = BufWriter::new(File::create(path).unwrap());
        write(&mut file);
        file.flush().unwrap();
    })
}

fn cached(name: &str, make: impl FnOnce(&Path)) -> PathBuf {
    let folder = PathBuf::from(
        std::env::var_os("AFTERWIRE_BENCH_INPUTS").expect("run this with `./x bench`"),
    );
    let path = folder.join(name);
    if !path.exists() {
        eprintln!("making {name}");
        fs::create_dir_all(&folder).unwrap();
        let partial = path.with_extension("partial");
        make(&partial);
        fs::rename(partial, &path).unwrap();
    }
    path
}
