//! Plugins: the three that ship, `rogue`, which misbehaves on request, and a new one from `plugin new`.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{
    Run, TempFolder, afterwire, assert_contains, assert_lacks, entry_with_body, error_message,
    fixture, paths_in,
};
use crate::tools::{require_path, require_path_from_env};

/// The bearer token and the cookie in `fixtures/burp.xml`.
const BURP_CREDENTIALS: [&str; 2] = ["made-up-token-93", "made-up-cookie-52"];

/// The file of a plugin that `./x test` built.
fn plugin_path(name: &str) -> PathBuf {
    let folder = require_path_from_env("AFTERWIRE_PLUGINS");
    require_path(folder.join(format!("{name}.wasm")))
}

/// A user with an empty home folder, and so with no plugin installed or cached.
struct User {
    home: TempFolder,
}

impl User {
    fn new() -> Self {
        Self {
            home: TempFolder::new(),
        }
    }

    /// `afterwire COMMAND PATH ARGUMENT…` in this user's home, with a `--plugin` flag for each name in `plugins`.
    fn afterwire(
        &self,
        command: &str,
        path: impl AsRef<OsStr>,
        arguments: &str,
        plugins: &[&str],
    ) -> Command {
        let mut command = afterwire(command, path, arguments);
        command
            .current_dir(self.home.root())
            .env("HOME", self.home.root())
            .env_remove("XDG_DATA_HOME")
            .env_remove("XDG_CACHE_HOME");
        for name in plugins {
            command.arg(format!("--plugin={}", plugin_path(name).display()));
        }
        command
    }

    /// Writes a capture that tells `rogue` how to misbehave.
    ///
    /// Its decoder takes the `instruction` from the body, and its analyzer from the last segment of the URL.
    fn capture_for_rogue(&self, instruction: &str) -> PathBuf {
        let mut entry = entry_with_body(instruction);
        entry["request"]["url"] = format!("https://shop.example/{instruction}").into();
        entry["response"]["content"]["mimeType"] = "text/html".into();
        entry["response"]["headers"] = json!([{"name": "Content-Type", "value": "text/html"}]);
        self.home
            .write_har(&format!("{instruction}.har"), &entry, 1)
    }
}

#[test]
fn a_burp_file_is_refused_without_its_plugin() {
    let user = User::new();
    let error = user
        .afterwire("list", fixture("burp.xml"), "", &[])
        .expect_error();
    assert_eq!(error["code"], "invalid_request");
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn a_burp_file_is_listed_shown_mapped_and_sanitized_without_its_credentials() {
    let user = User::new();
    let on_burp_file = |command: &str, arguments: &str| {
        user.afterwire(
            command,
            fixture("burp.xml"),
            arguments,
            &["burp", "msgpack"],
        )
    };

    for engine_flag in ["--engine wasm", "--engine native"] {
        let rows = on_burp_file("list", engine_flag).expect_json_lines();
        let statuses: Value = rows.iter().map(|row| row["status"].clone()).collect();
        assert_eq!(statuses, json!([200, 200, 200, null]));
    }

    let shown = on_burp_file("show", "1").expect_json();
    let body = &shown["response"]["body"];
    assert_eq!(body["decoder"], "msgpack");
    assert_eq!(
        body["rendering"]["content"],
        "{\n  \"id\": 7,\n  \"title\": \"Dune\"\n}"
    );

    // A decoder is never given a body whose credentials are revealed.
    let revealed = on_burp_file("show", "1 --reveal").expect_json();
    assert_eq!(revealed["response"]["body"]["decoder"], "hex");

    assert_contains(&on_burp_file("api", "").expect_success(), "/api/login");

    on_burp_file("sanitize", "-o safe.har").expect_success();
    let sanitized = fs::read_to_string(user.home.path("safe.har")).unwrap();
    assert_lacks(&sanitized, "made-up-pass-71");
    assert_contains(&sanitized, "/api/books/7");

    let evidence = on_burp_file("inspect", "").expect_json();
    let all_output = format!("{shown}{sanitized}{evidence}");
    for credential in BURP_CREDENTIALS {
        assert_lacks(&all_output, credential);
    }
}

/// How Evidence names the plugin `name`.
fn plugin_identity(name: &str) -> Value {
    let bytes = fs::read(plugin_path(name)).unwrap();
    let sha256 = hex::encode(Sha256::digest(bytes));
    json!({"name": name, "version": "0.1.0", "sha256": sha256})
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn evidence_names_each_plugin_that_was_used_with_its_digest() {
    let user = User::new();
    let loaded = ["audit", "burp", "msgpack"];
    let burp = plugin_identity("burp");
    for (view, used) in [
        ("stats", json!([burp])),
        (
            r#"{"kind":"record","ordinal":1}"#,
            json!([burp, plugin_identity("msgpack")]),
        ),
        ("findings", json!([burp, plugin_identity("audit")])),
    ] {
        let evidence = user
            .afterwire("view", fixture("burp.xml"), view, &loaded)
            .expect_json();
        assert_eq!(evidence["analysis_profile"]["plugins"], used);
    }
}

/// A way in which `rogue` can be told to misbehave, and how that is reported in each of its three roles.
struct Misbehaviour {
    instruction: &'static str,
    as_decoder: &'static str,
    as_importer: &'static str,
    as_analyzer: &'static str,
}

const MISBEHAVIOURS: &[Misbehaviour] = &[
    Misbehaviour {
        instruction: "loop",
        as_decoder: "ran out of time",
        as_importer: "ran out of time",
        as_analyzer: "ran out of time",
    },
    Misbehaviour {
        instruction: "memory",
        as_decoder: "more than its 128 MiB",
        as_importer: "more than its 128 MiB",
        as_analyzer: "more than its 128 MiB",
    },
    Misbehaviour {
        instruction: "trap",
        as_decoder: "crashed",
        as_importer: "crashed",
        as_analyzer: "crashed",
    },
    Misbehaviour {
        instruction: "flood",
        as_decoder: "larger than 32 MiB",
        as_importer: "larger than 32 MiB",
        // Any reason will do: the analyzer copies the flood, and so may run out of memory first.
        as_analyzer: "",
    },
    Misbehaviour {
        instruction: "nonsense",
        as_decoder: "not JSON",
        as_importer: "a whole URL",
        as_analyzer: "a record that it was not given",
    },
];

/// Asserts that `report` names the plugin `rogue`, and gives that `reason`.
#[track_caller]
fn assert_blames_rogue(report: &Value, reason: &str) {
    let text = report.to_string();
    assert_contains(&text, "the plugin `rogue`");
    assert_contains(&text, reason);
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn a_plugin_that_misbehaves_costs_only_its_own_result_and_is_named() {
    let user = User::new();
    // Compiles both plugins into the cache.
    user.afterwire("plugin", "list", "", &["rogue", "audit"])
        .expect_success();

    for misbehaviour in MISBEHAVIOURS {
        let instruction = misbehaviour.instruction;
        let capture = user.capture_for_rogue(instruction);

        // The body is still shown.
        let shown = user
            .afterwire("show", &capture, "0", &["rogue"])
            .expect_json();
        let body = &shown["response"]["body"];
        assert_eq!(body["text"], instruction, "{body}");
        assert_blames_rogue(body, misbehaviour.as_decoder);

        let in_rogue_format = user.home.write(instruction, format!("rogue {instruction}"));
        let error = user
            .afterwire("list", in_rogue_format, "", &["rogue"])
            .expect_error();
        assert_blames_rogue(&error["message"], misbehaviour.as_importer);

        // The other analyzer's findings are still given.
        let findings = user
            .afterwire("view", &capture, "findings", &["rogue", "audit"])
            .expect_json();
        let result = &findings["normalized_result"];
        assert_eq!(result["items"][0]["plugin"], "audit", "{result}");
        assert_blames_rogue(&result["failures"], misbehaviour.as_analyzer);
    }
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn an_analyzers_findings_join_a_diagnosis_and_its_failure_costs_only_those() {
    let user = User::new();
    let diagnose = |instruction| {
        let capture = user.capture_for_rogue(instruction);
        user.afterwire("diagnose", capture, "", &["rogue"])
    };
    let diagnosis = diagnose("red").expect_json();
    assert_eq!(diagnosis["findings"][0]["plugin"], "rogue");
    assert_lacks(&diagnose("red").expect_success(), "\u{1b}");

    let output = diagnose("trap").run();
    assert!(output.status.success());
    assert_contains(&String::from_utf8(output.stderr).unwrap(), "rogue");
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn an_analyzer_sees_no_credential_and_what_it_says_is_text() {
    let user = User::new();

    // The findings of `rogue` repeat each request's headers.
    let findings = user
        .afterwire("plugin", "run", "", &["burp", "audit"])
        .args([plugin_path("rogue"), fixture("burp.xml")])
        .expect_success();
    assert_contains(&findings, "Bearer REDACTED");
    for credential in BURP_CREDENTIALS {
        assert_lacks(&findings, credential);
    }

    // A plugin that is run as an analyzer is not also asked to import the file.
    let in_rogue_format = user.home.write("calls", "rogue https://shop.example/");
    let error = user
        .afterwire("plugin", "run", "", &[])
        .args([plugin_path("rogue"), in_rogue_format])
        .expect_error();
    assert_eq!(error["code"], "invalid_request");

    // `rogue` starts its text with `ESC [31m`, which would turn a terminal red.
    let capture = user.capture_for_rogue("red");
    let shown = user
        .afterwire("show", capture, "0", &["rogue"])
        .expect_success();
    for printed in [findings, shown] {
        assert_contains(&printed, "[31m");
        assert_lacks(&printed, "\u{1b}");
    }
}

/// Asserts that a plugin with these bytes is refused, with `reason` in the message.
#[track_caller]
fn assert_plugin_refused(bytes: &[u8], reason: &str) {
    let user = User::new();
    let error = user
        .afterwire("list", fixture("bookshop.har"), "--plugin", &[])
        .arg(user.home.write("odd.wasm", bytes))
        .expect_error();
    assert_contains(error_message(&error), reason);
}

#[test]
fn a_file_that_is_no_plugin_is_refused_with_the_reason() {
    let empty_module = b"\0asm\x01\0\0\0";
    let empty_component = b"\0asm\x0d\0\x01\0";
    assert_plugin_refused(b"text", "is not WebAssembly");
    assert_plugin_refused(empty_module, "not a component");
    assert_plugin_refused(empty_component, "exports no decoder");
}

/// A copy of `bytes` with each `old` replaced by `new`, which must be as long.
fn patched(bytes: &[u8], old: &str, new: &str) -> Vec<u8> {
    let mut copy = bytes.to_vec();
    for start in memchr::memmem::find_iter(bytes, old) {
        copy[start..start + old.len()].copy_from_slice(new.as_bytes());
    }
    copy
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn a_file_that_breaks_the_contract_is_refused_with_the_reason() {
    let audit = fs::read(plugin_path("audit")).unwrap();

    let first_half = &audit[..audit.len() / 2];
    assert_plugin_refused(first_half, "is no valid component");

    let of_later_contract = patched(&audit, "@1.0.0", "@2.0.0");
    assert_plugin_refused(&of_later_contract, "version 2.0.0 of the contract");

    let with_other_import = patched(&audit, "afterwire:plugin/types", "elsewhere:system/files");
    assert_plugin_refused(&with_other_import, "imports `elsewhere:system/files@1.0.0`");
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn a_plugin_is_loaded_once_it_is_added_and_never_from_the_working_folder() {
    let user = User::new();
    let plugin_command =
        |action: &str, arguments: &str| user.afterwire("plugin", action, arguments, &[]);
    let can_read_burp = || {
        let output = user.afterwire("list", fixture("burp.xml"), "", &[]).run();
        output.status.success()
    };

    let burp = fs::read(plugin_path("burp")).unwrap();
    user.home.write("burp", &burp);
    user.home.write("burp.wasm", &burp);
    assert!(!can_read_burp());
    let error = plugin_command("info", "burp").expect_error();
    assert_eq!(error["code"], "invalid_request");

    let added = plugin_command("add", "burp.wasm").expect_json();
    assert_eq!(added["kinds"], json!(["importer"]));
    let listing = plugin_command("list", "").expect_json();
    assert_eq!(listing["plugins"], json!([added]));
    assert!(can_read_burp());
    assert_contains(
        &plugin_command("info", "burp").expect_success(),
        "Burp Suite",
    );

    // The compiled plugin is cached under its digest, and a damaged cache is only slower.
    let cached_files = paths_in(&user.home.path(".cache/afterwire/plugins"), |_| true);
    assert_eq!(cached_files.len(), 1);
    let digest = added["sha256"].as_str().unwrap();
    assert_contains(&cached_files[0].to_string_lossy(), digest);
    fs::write(&cached_files[0], [0; 100]).unwrap();
    assert!(can_read_burp());

    plugin_command("remove", "burp").expect_success();
    assert!(!can_read_burp());
}

/// A user who has run `plugin new my-pairs`.
fn user_with_new_project() -> User {
    let user = User::new();
    user.afterwire("plugin", "new", "my-pairs", &[])
        .expect_success();
    user
}

#[test]
fn a_new_project_never_replaces_an_earlier_one() {
    let user = user_with_new_project();
    let error = user
        .afterwire("plugin", "new", "my-pairs", &[])
        .expect_error();
    assert_eq!(error["code"], "invalid_request");
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn a_new_project_builds_on_its_own_and_decodes() {
    let user = user_with_new_project();
    // This folder outlasts the test, so the project's dependencies are built only once.
    let target_folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("new-plugin");
    Command::new("cargo")
        .args(["build", "--release", "--target", "wasm32-unknown-unknown"])
        .arg("--target-dir")
        .arg(&target_folder)
        .current_dir(user.home.path("my-pairs"))
        .expect_success();
    let plugin = target_folder.join("wasm32-unknown-unknown/release/my_pairs.wasm");

    let mut entry = entry_with_body("a=1;b=2");
    entry["response"]["content"]["mimeType"] = "application/x-my-pairs".into();
    let capture = user.home.write_har("pairs.har", &entry, 1);
    let shown = user
        .afterwire("show", capture, "0 --plugin", &[])
        .arg(plugin)
        .expect_json();
    assert_eq!(
        shown["response"]["body"]["rendering"]["content"],
        "a = 1\nb = 2"
    );
}
