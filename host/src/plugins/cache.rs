//! Compiled plugins, in the user's cache folder under the digest of their source.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Write};
use std::path::Path;

use sha2::{Digest, Sha256};
use wasmtime::Engine;
use wasmtime::component::Component;

/// A cache that cannot be read or written only costs time.
pub fn compile(engine: &Engine, bytes: &[u8], sha256: &str) -> wasmtime::Result<Component> {
    let compiler = BuildHasherDefault::<DefaultHasher>::default()
        .hash_one(engine.precompile_compatibility_hash());
    let path = dirs::cache_dir()
        .filter(|own| own.is_absolute())
        .map(|own| own.join(format!("afterwire/plugins/{sha256}-{compiler:016x}")));
    if let Some(component) = path.as_deref().and_then(|path| read(engine, path)) {
        return Ok(component);
    }
    let component = Component::new(engine, bytes)?;
    let _ = path
        .zip(component.serialize().ok())
        .map(|(path, code)| write(&path, &code));
    Ok(component)
}

/// An entry is the digest of its code, then the code.
fn read(engine: &Engine, path: &Path) -> Option<Component> {
    let entry = fs::read(path).ok()?;
    let (_, code) = entry
        .split_at_checked(32)
        .filter(|&(digest, code)| *digest == Sha256::digest(code)[..])?;
    // SAFETY: `write` put these bytes in a folder of the user's own, and they are undamaged.
    #[allow(unsafe_code)]
    unsafe { Component::deserialize(engine, code) }.ok()
}

fn write(path: &Path, code: &[u8]) -> io::Result<()> {
    super::installed::create_private(path.parent().unwrap_or(path))?;
    let mut file = atomic_write_file::AtomicWriteFile::open(path)?;
    file.write_all(&[&Sha256::digest(code)[..], code].concat())?;
    file.commit()
}
