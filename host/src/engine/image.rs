//! Loads the engine's machine code, which the build script has put into the binary.
//!
//! Nothing is compiled here, and no file is opened.

use wasmtime::Engine;
use wasmtime::component::Component;

use super::config::config;

/// Aligns the image to the largest page size in use, so that it can be run in place.
///
/// Only Linux needs that, and Windows' object files allow no more than 8 KiB.
#[repr(C)]
#[cfg_attr(target_os = "linux", repr(align(65536)))]
struct Aligned<T: ?Sized>(T);

static IMAGE: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/engine.cwasm")));

/// The engine component, run where it lies in the binary if possible, and else from a copy.
pub fn load() -> wasmtime::Result<Component> {
    // This fails where the system forbids making data executable, as SELinux can.
    #[cfg(target_os = "linux")]
    if let Ok(component) = in_place::load() {
        return Ok(component);
    }
    let engine = Engine::new(&config(cfg!(windows)))?;
    // SAFETY: the build script made these bytes with this version of wasmtime.
    #[allow(unsafe_code)]
    unsafe {
        Component::deserialize(&engine, &IMAGE.0)
    }
}

/// Runs the code where it is, so that only the pages in use are ever read. Making a copy would take
/// most of a short run's time.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
mod in_place {
    use std::sync::Arc;

    use rustix::mm::{MprotectFlags, mprotect};
    use wasmtime::component::Component;
    use wasmtime::{CustomCodeMemory, Engine};

    use super::{IMAGE, config};

    pub fn load() -> wasmtime::Result<Component> {
        let mut config = config(cfg!(windows));
        config.with_custom_code_memory(Some(Arc::new(ImagePages)));
        let engine = Engine::new(&config)?;
        // SAFETY: the build script made these bytes with this version of wasmtime. They are a
        // constant, so they never change and outlive the component.
        unsafe { Component::deserialize_raw(&engine, (&IMAGE.0).into()) }
    }

    /// Makes pages of the image executable when wasmtime asks.
    struct ImagePages;

    impl CustomCodeMemory for ImagePages {
        fn required_alignment(&self) -> usize {
            rustix::param::page_size()
        }

        fn publish_executable(&self, start: *const u8, length: usize) -> wasmtime::Result<()> {
            let flags = MprotectFlags::READ | MprotectFlags::EXEC;
            // SAFETY: these are whole pages of the image. They stay readable, and never become
            // writable.
            unsafe { mprotect(start.cast_mut().cast(), length, flags) }?;
            Ok(())
        }

        /// The pages are never used for anything else, so they can stay executable.
        fn unpublish_executable(&self, _start: *const u8, _length: usize) -> wasmtime::Result<()> {
            Ok(())
        }
    }
}
