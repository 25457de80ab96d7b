//! Builds the engine for wasm32 and compiles it to machine code, so that a run starts in milliseconds.
//!
//! Sets `cfg(sandbox)` if it did. Without the wasm32 target the binary has only the native engine.
//! Sets `cfg(viewer)` if `AFTERWIRE_VIEWER` names the page for `afterwire ui` to serve, as `./x` does.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(sandbox, viewer)");
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=AFTERWIRE_VIEWER");
    if std::env::var_os("AFTERWIRE_VIEWER").is_some() {
        println!("cargo::rustc-cfg=viewer");
    }
    #[cfg(feature = "sandbox")]
    if engine::has_target() {
        engine::build().expect("the engine should build");
        println!("cargo::rustc-cfg=sandbox");
        return;
    }
    if cfg!(clippy) {
        return;
    }
    println!(
        "cargo::warning=afterwire gets the native engine only, with no sandbox and no memory limit. \
         The wasm engine needs the `sandbox` feature and `rustup target add wasm32-unknown-unknown`."
    );
}

#[cfg(feature = "sandbox")]
#[path = "src/engine/config.rs"]
mod config;

#[cfg(feature = "sandbox")]
mod engine {
    use std::path::{Path, PathBuf};
    use std::process::Command;
    use std::{env, fs};

    type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

    const TARGET: &str = "wasm32-unknown-unknown";

    /// What the engine is built from, relative to the workspace. The core's tests are left out, so
    /// that editing one does not build the binary again.
    const SOURCES: &[&str] = &[
        "Cargo.lock",
        "Cargo.toml",
        "core/Cargo.toml",
        "core/analysis",
        "core/api",
        "core/base",
        "core/capture",
        "core/src",
        "core/model",
        "core/standin",
        "wasm/engine",
        "wasm/wit",
    ];

    /// Whether the toolchain has the standard library for wasm32.
    pub fn has_target() -> bool {
        let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
        let mut print_folder = Command::new(rustc);
        print_folder.args(["--print", "target-libdir", "--target", TARGET]);
        let Ok(output) = print_folder.output() else {
            return false;
        };
        // As `…/lib/rustlib/wasm32-unknown-unknown/lib`, whether or not that exists.
        let libraries = PathBuf::from(String::from_utf8_lossy(&output.stdout).trim());
        if libraries.is_dir() {
            return true;
        }
        // So that the next build notices a target that was added.
        if let Some(rustlib) = libraries.ancestors().nth(2) {
            println!("cargo::rerun-if-changed={}", rustlib.display());
        }
        false
    }

    /// Writes `engine.cwasm`, which the binary includes.
    pub fn build() -> Result<()> {
        let out_dir = PathBuf::from(env::var("OUT_DIR")?);
        let image_path = out_dir.join("engine.cwasm");
        // Clippy only needs the file to be there, and has an `OUT_DIR` of its own.
        if cfg!(clippy) {
            return Ok(fs::write(image_path, [])?);
        }
        let module = fs::read(build_module(&out_dir)?)?;
        let component = wit_component::ComponentEncoder::default()
            .module(&module)?
            .encode()?;
        let image = compiler()?.precompile_component(&component)?;
        Ok(fs::write(image_path, image)?)
    }

    /// Runs a second cargo for the wasm module, and gives the module's path.
    fn build_module(out_dir: &Path) -> Result<PathBuf> {
        for source in SOURCES {
            println!("cargo::rerun-if-changed=../{source}");
        }
        // The outer cargo holds the lock on `target/release`, so this one gets `target/release/wasm`.
        // `./x` builds the plugins there too, which then share the macros' crates with the engine.
        let profile_dir = out_dir.ancestors().nth(3).unwrap_or(out_dir);
        let target_dir = profile_dir.join("wasm");

        let mut cargo = Command::new(env::var("CARGO")?);
        cargo.current_dir("..");
        cargo.args(["build", "--locked", "--package", "afterwire-engine"]);
        cargo.args(["--profile", "engine", "--target", TARGET]);
        cargo.arg("--target-dir").arg(&target_dir);
        // The caller's flags and folders are meant for its own target.
        cargo.env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=+simd128");
        cargo.env_remove("RUSTC_WORKSPACE_WRAPPER");
        cargo.env_remove("CARGO_BUILD_BUILD_DIR");
        if !cargo.status()?.success() {
            return Err("cargo failed".into());
        }
        Ok(target_dir.join(TARGET).join("engine/afterwire_engine.wasm"))
    }

    /// Naming the target keeps this machine's CPU features out, so the binary runs on others.
    fn compiler() -> Result<wasmtime::Engine> {
        let is_for_windows = env::var_os("CARGO_CFG_WINDOWS").is_some();
        let mut config = crate::config::config(is_for_windows);
        config.target(&env::var("TARGET")?)?;
        if env::var("CARGO_CFG_TARGET_ARCH")? == "x86_64" {
            // SAFETY: wasmtime refuses to load the code on a CPU that lacks one of these features.
            #[allow(unsafe_code)]
            unsafe {
                config.cranelift_flag_enable("x86-64-v2");
            }
        }
        Ok(wasmtime::Engine::new(&config)?)
    }
}
