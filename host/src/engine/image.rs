//! The engine's machine code, which the build script has put into the binary.

use wasmtime::Engine;
use wasmtime::component::Component;

use super::config::config;

/// To the largest page size in use, where the code is run in place. Windows' object files allow no more than 8 KiB.
#[repr(C)]
#[cfg_attr(target_os = "linux", repr(align(65536)))]
struct Aligned<T: ?Sized>(T);

static IMAGE: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/engine.cwasm")));

pub fn load() -> wasmtime::Result<Component> {
    // A system may forbid it, as SELinux can.
    #[cfg(target_os = "linux")]
    if let Ok(component) = in_place::load() {
        return Ok(component);
    }
    // SAFETY: the build script made these bytes with this version of wasmtime.
    #[allow(unsafe_code)]
    unsafe {
        Component::deserialize(&Engine::new(&config())?, &IMAGE.0)
    }
}

/// Runs the code where it is, so that only the pages in use are ever read. A copy takes most of a short run's time.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
mod in_place {
    use std::sync::Arc;

    use rustix::mm::{MprotectFlags, mprotect};

    use super::*;

    struct Pages;

    pub fn load() -> wasmtime::Result<Component> {
        let engine = Engine::new(config().with_custom_code_memory(Some(Arc::new(Pages))))?;
        // SAFETY: as above, and the bytes are a constant.
        unsafe { Component::deserialize_raw(&engine, (&IMAGE.0).into()) }
    }

    impl wasmtime::CustomCodeMemory for Pages {
        fn required_alignment(&self) -> usize {
            rustix::param::page_size()
        }

        fn publish_executable(&self, start: *const u8, length: usize) -> wasmtime::Result<()> {
            // SAFETY: these are whole pages of the image. They stay readable, and never become writable.
            Ok(unsafe {
                mprotect(
                    start.cast_mut().cast(),
                    length,
                    MprotectFlags::READ | MprotectFlags::EXEC,
                )
            }?)
        }

        fn unpublish_executable(&self, _: *const u8, _: usize) -> wasmtime::Result<()> {
            Ok(())
        }
    }
}
