//! Large synthetic captures. The same arguments give the same bytes, so each is made once and kept.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

pub fn har(mix: &str, mebibytes: u64) -> PathBuf {
    cached(&format!("{mix}-{mebibytes}.har"), |path| {
        let mut generator = Command::new("python3");
        generator.arg(repository("tests/bench/make_har.py")).args([mix, &mebibytes.to_string()]).arg(path);
        assert!(generator.stdout(Stdio::null()).status().unwrap().success());
    })
}

fn cached(name: &str, make: impl FnOnce(&Path)) -> PathBuf {
    let folder =
        PathBuf::from(std::env::var_os("AFTERWIRE_BENCH_INPUTS").expect("run this with `./x bench`"));
    let path = folder.join(name);
    if !path.exists() {
        eprintln!("making {name}");
        std::fs::create_dir_all(&folder).unwrap();
        let partial = path.with_extension("partial");
        make(&partial);
        std::fs::rename(partial, &path).unwrap();
    }
    path
}
