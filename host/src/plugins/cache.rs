//! Compiles each plugin only once, by keeping its machine code in the user's cache folder.
//!
//! An entry is the SHA-256 of the machine code, followed by that code. A damaged entry is never run,
//! and a cache that cannot be read or written only costs time.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use sha2::{Digest, Sha256};
use wasmtime::Engine;
use wasmtime::component::Component;

use crate::files;

const SHA256_BYTES: usize = 32;

/// The compiled form of `wasm`, whose digest is `sha256`, from the cache if it is there.
pub fn load_or_compile(engine: &Engine, wasm: &[u8], sha256: &str) -> wasmtime::Result<Component> {
    let Some(path) = entry_path(engine, sha256) else {
        return Component::new(engine, wasm);
    };
    if let Some(component) = read_entry(engine, &path) {
        return Ok(component);
    }
    let component = Component::new(engine, wasm)?;
    if let Ok(machine_code) = component.serialize() {
        let _ = write_entry(&path, &machine_code);
    }
    Ok(component)
}

/// Names an entry by the plugin's digest, and by a hash of wasmtime's version and settings.
///
/// `None` if the user has no cache folder, or a relative one.
fn entry_path(engine: &Engine, sha256: &str) -> Option<PathBuf> {
    let cache_folder = dirs::cache_dir().filter(|folder| folder.is_absolute())?;
    let mut hasher = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut hasher);
    let compiler_hash = hasher.finish();
    Some(cache_folder.join(format!("afterwire/plugins/{sha256}-{compiler_hash:016x}")))
}

/// `None` if the entry is missing or damaged.
fn read_entry(engine: &Engine, path: &Path) -> Option<Component> {
    let entry = fs::read(path).ok()?;
    let (stored_digest, machine_code) = entry.split_at_checked(SHA256_BYTES)?;
    if *stored_digest != Sha256::digest(machine_code)[..] {
        return None;
    }
    // SAFETY: `write_entry` put these bytes in a folder of the user's own, and they are undamaged.
    #[allow(unsafe_code)]
    let component = unsafe { Component::deserialize(engine, machine_code) };
    component.ok()
}

fn write_entry(path: &Path, machine_code: &[u8]) -> io::Result<()> {
    // An entry is run as it is, so nobody else may put one there.
    files::folder::create_owner_only(path.parent().unwrap_or(path))?;
    let mut file = AtomicWriteFile::open(path)?;
    file.write_all(&Sha256::digest(machine_code))?;
    file.write_all(machine_code)?;
    file.commit()
}
