//! The archive that `./x dist` makes, and the commands that the manual shows.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Run, TempFolder, assert_contains, fixture, paths_in, repository};
use crate::tools::require_path_from_env;

/// The commands that do not end by themselves, or need what another test builds. Only their arguments are checked.
const COMMANDS_NOT_RUN: &[&str] = &[
    "afterwire serve ",
    "afterwire ui ",
    "afterwire mcp ",
    "afterwire record ",
    "afterwire plugin add ",
];

/// The archive, unpacked outside the checkout.
struct Installation {
    /// The one folder at the top of the archive.
    root: PathBuf,
    _parent: TempFolder,
}

impl Installation {
    fn unpack() -> Self {
        let archive = require_path_from_env("AFTERWIRE_ARCHIVE");
        let parent = TempFolder::new();
        Command::new("tar")
            .arg("-xf")
            .arg(archive)
            .current_dir(parent.root())
            .expect_success();
        Self {
            root: parent.path(&parent.file_names()[0]),
            _parent: parent,
        }
    }

    /// Runs `script` in bash with the archive's binary first on `PATH`, and with `home` as home and working folder.
    ///
    /// Asserts that it succeeds, and returns its standard output.
    #[track_caller]
    fn run_in_shell(&self, home: &Path, script: &str) -> String {
        let inherited_path = std::env::var("PATH").unwrap();
        let path = format!("{}:{inherited_path}", self.root.join("bin").display());
        Command::new("bash")
            .args(["-c", script])
            .current_dir(home)
            .env("PATH", path)
            .env("HOME", home)
            .env_remove("XDG_DATA_HOME")
            .env_remove("XDG_CACHE_HOME")
            .expect_success()
    }
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn each_part_of_the_archive_does_its_job() {
    let installation = Installation::unpack();
    let root = &installation.root;
    let run = |script| installation.run_in_shell(root, script);

    assert_contains(&run("afterwire --version"), "engine: wasm");

    fs::copy(fixture("burp.xml"), root.join("items.xml")).unwrap();
    let listing = run("afterwire list items.xml --json --plugin share/afterwire/plugins/burp.wasm");
    assert_eq!(listing.lines().count(), 4);

    // What bash does when Tab is pressed after `afterwire san`.
    let complete = "source share/bash-completion/completions/afterwire; \
        COMP_WORDS=(afterwire san) COMP_CWORD=1; \
        _afterwire afterwire san afterwire; \
        echo $COMPREPLY";
    assert_eq!(run(complete), "sanitize\n");

    assert_contains(&run("cat share/man/man1/afterwire-list.1"), r"\-\-sort");
    assert_contains(&run("grep -A9 '==== memchr ' THIRD-PARTY.txt"), "MIT");

    // The viewer's own tests are run on the checkout's copy.
    let shipped_viewer = fs::read(root.join("share/afterwire/afterwire.html")).unwrap();
    let tested_viewer = fs::read(repository("dist/afterwire.html")).unwrap();
    assert!(shipped_viewer == tested_viewer);
}

/// A folder with the files that the manual's commands name.
fn folder_for_examples() -> TempFolder {
    let folder = TempFolder::new();
    for (fixture_name, name_in_manual) in [
        ("bookshop.har", "capture.har"),
        ("bookshop.har", "bookshop.har"),
        ("bookshop.har", "mine.har"),
        ("bookshop.har", "visit.har"),
        ("cases/diagnosis/login-loop.har", "login-loop.har"),
        ("cases/compare/bodies-good.har", "bodies-good.har"),
        ("cases/compare/bodies-bad.har", "bodies-bad.har"),
        ("varied.mitm", "second-visit.mitm"),
        ("burp.xml", "items.xml"),
        ("wire/chromium-h2.pcapng.gz", "capture.pcapng"),
        ("wire/chromium-h2.keys", "keys.log"),
        (
            "wire/netlog-errors.netlog.json.gz",
            "chrome-net-export-log.json",
        ),
        ("released/0.1.0/visit.json", "visit.json"),
    ] {
        fs::copy(fixture(fixture_name), folder.path(name_in_manual)).unwrap();
    }
    fs::create_dir(folder.path("runs")).unwrap();
    for name in ["bookshop.har", "weather.saz"] {
        fs::copy(fixture(name), folder.path("runs").join(name)).unwrap();
    }
    for name in ["fixtures", "dist"] {
        symlink(repository(name), folder.path(name)).unwrap();
    }
    folder
}

/// The pages of `docs/` and the README, as one text.
fn manual_text() -> String {
    let is_page = |path: &Path| path.extension().is_some_and(|extension| extension == "md");
    let mut pages = paths_in(&repository("docs"), is_page);
    pages.push(repository("README.md"));
    pages
        .iter()
        .map(|page| fs::read_to_string(page).unwrap())
        .collect()
}

/// The `afterwire` command on a line of the manual, if it has one.
///
/// `$ APP_PASSWORD=… afterwire list a.har # all calls` gives `afterwire list a.har`.
fn command_on_line(line: &str) -> Option<&str> {
    let without_prompt = line
        .trim_start_matches("$ ")
        .trim_start_matches("APP_PASSWORD=… ");
    let without_comment = without_prompt.split(" #").next()?;
    without_comment
        .starts_with("afterwire ")
        .then_some(without_comment)
}

/// Asserts that `command` printed the output that the manual shows at the start of `following_lines`.
///
/// That output ends at the next prompt or at the end of the code block. A `…` in it stands for any text.
fn assert_prints_what_is_shown(command: &str, printed: &str, following_lines: &[&str]) {
    for shown_line in following_lines {
        if shown_line.starts_with(['$', '`']) {
            break;
        }
        for part in shown_line.split('…') {
            assert!(
                printed.contains(part.trim()),
                "{command} does not print {part}:\n{printed}"
            );
        }
    }
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn the_commands_in_the_manual_run_and_print_what_it_shows() {
    let installation = Installation::unpack();
    let folder = folder_for_examples();
    let manual = manual_text();
    let lines = Vec::from_iter(manual.lines());

    let mut command_count = 0;
    for (index, line) in lines.iter().enumerate() {
        let Some(command) = command_on_line(line) else {
            continue;
        };
        command_count += 1;
        if COMMANDS_NOT_RUN
            .iter()
            .any(|start| command.starts_with(start))
        {
            installation.run_in_shell(folder.root(), &format!("{command} --help"));
            continue;
        }
        let printed = installation.run_in_shell(folder.root(), &format!("exec 2>&1; {command}"));
        // Only a command with a prompt is followed by its output.
        if line.starts_with('$') {
            assert_prints_what_is_shown(command, &printed, &lines[index + 1..]);
        }
    }
    assert!(command_count > 20);
}
