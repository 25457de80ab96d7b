//! The archive that `./x dist` makes, and the commands that the manual shows.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::*;

/// The archive, unpacked outside the checkout.
fn unpacked() -> (Folder, PathBuf) {
    let archive = path_from_env("AFTERWIRE_ARCHIVE");
    let folder = Folder::new();
    Command::new("tar")
        .arg("-xf")
        .arg(archive)
        .current_dir(folder.root())
        .text();
    let root = folder.path(&folder.names()[0]);
    (folder, root)
}

fn shell(root: &Path, folder: &Path, line: &str) -> Command {
    let mut shell = Command::new("bash");
    let path = format!(
        "{}:{}",
        root.join("bin").display(),
        std::env::var("PATH").unwrap()
    );
    shell
        .args(["-c", line])
        .current_dir(folder)
        .env("PATH", path)
        .env("HOME", folder);
    shell
        .env_remove("XDG_DATA_HOME")
        .env_remove("XDG_CACHE_HOME");
    shell
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn each_part_of_the_archive_does_its_job() {
    let (_folder, root) = unpacked();
    fs::copy(fixture("burp.xml"), root.join("items.xml")).unwrap();
    let run = |line| shell(&root, &root, line).text();
    assert!(run("afterwire --version").contains("engine: wasm"));
    assert_eq!(
        run("afterwire list items.xml --json --plugin share/afterwire/plugins/burp.wasm")
            .lines()
            .count(),
        4
    );
    let completed = "source share/bash-completion/completions/afterwire; COMP_WORDS=(afterwire san) COMP_CWORD=1; \
        _afterwire afterwire san afterwire; echo $COMPREPLY";
    assert_eq!(run(completed), "sanitize\n");
    assert!(run("cat share/man/man1/afterwire-list.1").contains(r"\-\-sort"));
    assert!(run("grep -A9 '==== memchr ' THIRD-PARTY.txt").contains("MIT"));
    // The viewer's own tests are run on the checkout's copy.
    assert!(
        fs::read(root.join("share/afterwire/afterwire.html")).unwrap()
            == fs::read(repository("dist/afterwire.html")).unwrap()
    );
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn the_commands_in_the_manual_run_and_print_what_it_shows() {
    let (_unpacked, root) = unpacked();
    let folder = Folder::new();
    for name in ["capture.har", "bookshop.har", "mine.har", "visit.har"] {
        fs::copy(fixture("bookshop.har"), folder.path(name)).unwrap();
    }
    for (from, to) in [
        ("varied.mitm", "second-visit.mitm"),
        ("burp.xml", "items.xml"),
        ("released/0.1.0/visit.json", "visit.json"),
    ] {
        fs::copy(fixture(from), folder.path(to)).unwrap();
    }
    for name in ["fixtures", "dist"] {
        std::os::unix::fs::symlink(repository(name), folder.path(name)).unwrap();
    }
    let pages = repository("docs")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages = pages
        .chain([repository("README.md")])
        .filter(|own| own.extension().is_some_and(|own| own == "md"));
    let text: String = pages
        .map(|page| fs::read_to_string(page).unwrap())
        .collect();
    let mut count = 0;
    for (index, line) in text.lines().enumerate() {
        let command = line
            .trim_start_matches("$ ")
            .trim_start_matches("APP_PASSWORD=… ");
        let Some(command) = command
            .split(" #")
            .next()
            .filter(|own| own.starts_with("afterwire "))
        else {
            continue;
        };
        count += 1;
        // These do not end by themselves, or need what another test builds. Only their arguments are checked.
        if ["serve ", "ui ", "mcp ", "record ", "plugin add "]
            .iter()
            .any(|own| command["afterwire ".len()..].starts_with(own))
        {
            shell(&root, folder.root(), &format!("{command} --help")).text();
            continue;
        }
        let output = shell(&root, folder.root(), &format!("exec 2>&1; {command}")).text();
        let shown = text
            .lines()
            .skip(index + 1)
            .take_while(|own| line.starts_with('$') && !own.starts_with(['$', '`']));
        for part in shown.flat_map(|own| own.split('…')) {
            assert!(
                output.contains(part.trim()),
                "{command} does not print {part}:\n{output}"
            );
        }
    }
    assert!(count > 20);
}
