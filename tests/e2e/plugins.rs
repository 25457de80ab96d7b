//! Plugins: the three that ship, one that misbehaves on request, and a new one.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::*;

const CREDENTIALS: [&str; 2] = ["made-up-token-93", "made-up-cookie-52"];

/// A user with folders of their own, and the plugins that `./x test` built.
struct User {
    home: Folder,
}

impl User {
    fn new() -> Self {
        Self {
            home: Folder::new(),
        }
    }

    fn plugin(&self, name: &str) -> PathBuf {
        required(path_from_env("AFTERWIRE_PLUGINS").join(format!("{name}.wasm")))
    }

    fn run(
        &self,
        command: &str,
        path: impl AsRef<OsStr>,
        arguments: &str,
        plugins: &[&str],
    ) -> Command {
        let mut run = afterwire(command, path, arguments);
        run.current_dir(self.home.root())
            .env("HOME", self.home.root())
            .env_remove("XDG_DATA_HOME")
            .env_remove("XDG_CACHE_HOME");
        run.args(
            plugins
                .iter()
                .map(|name| format!("--plugin={}", self.plugin(name).display())),
        );
        run
    }

    /// A capture whose one call has `order` as its body and as its last segment.
    fn ordering(&self, order: &str) -> PathBuf {
        let mut entry = entry(order);
        entry["request"]["url"] = format!("https://shop.example/{order}").into();
        entry["response"]["content"]["mimeType"] = "text/html".into();
        entry["response"]["headers"] = json!([{"name": "Content-Type", "value": "text/html"}]);
        self.home.file(&format!("{order}.har"), har(&entry, 1))
    }
}

#[test]
fn a_burp_file_is_refused_without_its_plugin() {
    let error = User::new()
        .run("list", fixture("burp.xml"), "", &[])
        .error();
    assert_eq!(error["code"], "invalid_request");
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn a_burp_file_is_listed_shown_mapped_and_sanitized_without_its_credentials() {
    let user = User::new();
    let (file, plugins) = (fixture("burp.xml"), &["burp", "msgpack"][..]);
    for engine in ["wasm", "native"] {
        let rows = user
            .run("list", &file, &format!("--engine {engine}"), plugins)
            .rows();
        assert_eq!(
            Vec::from_iter(rows.iter().map(|own| own["status"].clone())),
            [json!(200), json!(200), json!(200), Value::Null]
        );
    }
    let shown = user.run("show", &file, "1", plugins).json();
    let body = &shown["response"]["body"];
    assert_eq!(
        (&body["decoder"], &body["rendering"]["content"]),
        (
            &json!("msgpack"),
            &json!("{\n  \"id\": 7,\n  \"title\": \"Dune\"\n}")
        )
    );
    assert_eq!(
        user.run("show", &file, "1 --reveal", plugins).json()["response"]["body"]["decoder"],
        "hex"
    );
    assert!(
        user.run("api", &file, "", plugins)
            .text()
            .contains("/api/login")
    );

    user.run("sanitize", &file, "-o safe.har", plugins).text();
    let (safe, evidence) = (
        std::fs::read_to_string(user.home.path("safe.har")).unwrap(),
        user.run("inspect", &file, "", plugins).json(),
    );
    assert!(!safe.contains("made-up-pass-71") && safe.contains("/api/books/7"));
    assert!(
        CREDENTIALS
            .iter()
            .all(|own| !format!("{shown}{safe}{evidence}").contains(own))
    );
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn evidence_names_each_plugin_that_was_used_with_its_digest() {
    let user = User::new();
    let identity = |name: &str| json!({"name": name, "version": "0.1.0", "sha256": format!("{:x}", Sha256::digest(std::fs::read(user.plugin(name)).unwrap()))});
    let used = |view: &str| {
        user.run(
            "view",
            fixture("burp.xml"),
            view,
            &["audit", "burp", "msgpack"],
        )
        .json()["analysis_profile"]["plugins"]
            .take()
    };
    assert_eq!(used("stats"), json!([identity("burp")]));
    assert_eq!(
        used(r#"{"kind":"record","ordinal":1}"#),
        json!([identity("burp"), identity("msgpack")])
    );
    assert_eq!(
        used("findings"),
        json!([identity("burp"), identity("audit")])
    );
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn a_plugin_that_misbehaves_costs_only_its_own_result_and_is_named() {
    let user = User::new();
    user.run("plugin", "list", "", &["rogue", "audit"]).text();
    let faults = [
        ("loop", ["ran out of time"; 3]),
        ("memory", ["more than its 128 MiB"; 3]),
        ("trap", ["crashed"; 3]),
        ("flood", ["larger than 32 MiB", "larger than 32 MiB", ""]),
        (
            "nonsense",
            ["not JSON", "a whole URL", "a record that it was not given"],
        ),
    ];
    let check = |(order, [decoding, importing, analyzing]): (&str, [&str; 3])| {
        let is_named = |text: &Value, fault: &str| {
            text.to_string().contains("the plugin `rogue`") && text.to_string().contains(fault)
        };
        let body = user
            .run("show", user.ordering(order), "0", &["rogue"])
            .json()["response"]["body"]
            .take();
        assert!(body["text"] == order && is_named(&body, decoding), "{body}");

        let error = user
            .run(
                "list",
                user.home.file(order, format!("rogue {order}")),
                "",
                &["rogue"],
            )
            .error();
        assert!(is_named(&error["message"], importing), "{error}");

        let result = user
            .run(
                "view",
                user.ordering(order),
                "findings",
                &["rogue", "audit"],
            )
            .json()["normalized_result"]
            .take();
        assert!(
            result["items"][0]["plugin"] == "audit" && is_named(&result["failures"], analyzing),
            "{result}"
        );
    };
    faults.into_iter().for_each(check);
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn an_analyzer_sees_no_credential_and_what_it_says_is_text() {
    let user = User::new();
    let said = user
        .run("plugin", "run", "", &["burp", "audit"])
        .args([user.plugin("rogue"), fixture("burp.xml")])
        .text();
    assert!(
        said.contains("Bearer REDACTED") && CREDENTIALS.iter().all(|own| !said.contains(own)),
        "{said}"
    );
    let own_format = user.home.file("own", "rogue https://shop.example/");
    assert_eq!(
        user.run("plugin", "run", "", &[])
            .args([user.plugin("rogue"), own_format])
            .error()["code"],
        "invalid_request"
    );
    let decoded = user
        .run("show", user.ordering("red"), "0", &["rogue"])
        .text();
    assert!(
        [said, decoded]
            .iter()
            .all(|own| own.contains("[31m") && !own.contains('\u{1b}'))
    );
}

/// Checks that a plugin with these bytes is refused with a message that has `reason`.
#[track_caller]
fn assert_refused(bytes: &[u8], reason: &str) {
    let user = User::new();
    let error = user
        .run("list", fixture("bookshop.har"), "--plugin", &[])
        .arg(user.home.file("odd.wasm", bytes))
        .error();
    assert!(
        error["message"].as_str().unwrap().contains(reason),
        "{error}"
    );
}

#[test]
fn a_file_that_is_no_plugin_is_refused_with_the_reason() {
    assert_refused(b"text", "is not WebAssembly");
    assert_refused(b"\0asm\x01\0\0\0", "not a component");
    assert_refused(b"\0asm\x0d\0\x01\0", "exports no decoder");
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn a_file_that_breaks_the_contract_is_refused_with_the_reason() {
    let user = User::new();
    let audit = std::fs::read(user.plugin("audit")).unwrap();
    let patched = |old: &str, new: &str| {
        let mut bytes = audit.clone();
        memchr::memmem::find_iter(&audit, old)
            .for_each(|at| bytes[at..at + old.len()].copy_from_slice(new.as_bytes()));
        bytes
    };
    for (bytes, reason) in [
        (audit[..audit.len() / 2].to_vec(), "is no valid component"),
        (patched("@1.0.0", "@2.0.0"), "version 2.0.0 of the contract"),
        (
            patched("afterwire:plugin/types", "elsewhere:system/files"),
            "imports `elsewhere:system/files@1.0.0`",
        ),
    ] {
        assert_refused(&bytes, reason);
    }
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn a_plugin_is_loaded_once_it_is_added_and_never_from_the_working_folder() {
    let user = User::new();
    let list = || {
        user.run("list", fixture("burp.xml"), "", &[])
            .run()
            .status
            .success()
    };
    ["burp", "burp.wasm"].iter().for_each(|name| {
        drop(
            user.home
                .file(name, std::fs::read(user.plugin("burp")).unwrap()),
        )
    });
    assert!(
        !list() && user.run("plugin", "info", "burp", &[]).error()["code"] == "invalid_request"
    );

    let added = user.run("plugin", "add", "burp.wasm", &[]).json();
    assert_eq!(
        (
            &added["kinds"],
            &user.run("plugin", "list", "", &[]).json()["plugins"]
        ),
        (&json!(["importer"]), &json!([added]))
    );
    assert!(
        list()
            && user
                .run("plugin", "info", "burp", &[])
                .text()
                .contains("Burp Suite")
    );

    // A damaged cache is only slower.
    let cached: Vec<_> = user
        .home
        .path(".cache/afterwire/plugins")
        .read_dir()
        .unwrap()
        .map(|own| own.unwrap().path())
        .collect();
    assert!(
        matches!(&cached[..], [own] if own.to_string_lossy().contains(added["sha256"].as_str().unwrap()))
    );
    std::fs::write(&cached[0], [0; 100]).unwrap();
    assert!(list());

    user.run("plugin", "remove", "burp", &[]).text();
    assert!(!list());
}

/// A user who has run `plugin new my-pairs`.
fn user_with_new_project() -> User {
    let user = User::new();
    user.run("plugin", "new", "my-pairs", &[]).text();
    user
}

#[test]
fn a_new_project_never_replaces_an_earlier_one() {
    let user = user_with_new_project();
    let error = user.run("plugin", "new", "my-pairs", &[]).error();
    assert_eq!(error["code"], "invalid_request");
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn a_new_project_builds_on_its_own_and_decodes() {
    let user = user_with_new_project();
    // Its dependencies are kept from one run to the next.
    let (target, mut cargo) = (
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("new-plugin"),
        Command::new("cargo"),
    );
    cargo
        .args([
            "build",
            "--release",
            "--target",
            "wasm32-unknown-unknown",
            "--target-dir",
        ])
        .arg(&target);
    cargo.current_dir(user.home.path("my-pairs")).text();

    let mut entry = entry("a=1;b=2");
    entry["response"]["content"]["mimeType"] = "application/x-my-pairs".into();
    let mut show = user.run(
        "show",
        user.home.file("pairs.har", har(&entry, 1)),
        "0 --plugin",
        &[],
    );
    let shown = show
        .arg(target.join("wasm32-unknown-unknown/release/my_pairs.wasm"))
        .json();
    assert_eq!(
        shown["response"]["body"]["rendering"]["content"],
        "a = 1\nb = 2"
    );
}
