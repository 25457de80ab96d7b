//! The files that inputs are made from, and the cache that they are kept in. It never holds a half-written input.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use serde_json::Value;

/// A mebibyte, in bytes.
pub const MIB: usize = 1 << 20;

/// Makes a path from the root of the repository absolute.
pub fn repository(path: &str) -> PathBuf {
    let host_crate = Path::new(env!("CARGO_MANIFEST_DIR"));
    host_crate.join("..").join(path)
}

/// Reads a file that holds one JSON document.
pub fn read_json(path: &Path) -> Value {
    let bytes = fs::read(path).unwrap();
    serde_json::from_slice(&bytes).unwrap()
}

/// The text of a JSON array without its brackets, so that it can be repeated inside a longer one.
pub fn items_as_text(array: &Value) -> String {
    let text = array.to_string();
    text[1..text.len() - 1].to_owned()
}

/// The path of the input `name` in the cache. If it is not there yet, `make` is called with a path to write it to.
pub fn cached(name: &str, make: impl FnOnce(&Path)) -> PathBuf {
    let folder = std::env::var_os("AFTERWIRE_BENCH_INPUTS").expect("run this with `./x bench`");
    let path = Path::new(&folder).join(name);
    if !path.exists() {
        eprintln!("making {name}");
        fs::create_dir_all(&folder).unwrap();
        let partial_path = path.with_extension("partial");
        make(&partial_path);
        fs::rename(partial_path, &path).unwrap();
    }
    path
}

/// The same as [`cached`], but `write` is given the open file.
pub fn cached_or_written(name: &str, write: impl FnOnce(&mut BufWriter<File>)) -> PathBuf {
    cached(name, |path| {
        let mut file = BufWriter::new(File::create(path).unwrap());
        write(&mut file);
        file.flush().unwrap();
    })
}
