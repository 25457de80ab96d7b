//! Builds the engine for wasm32 and compiles it to machine code, so that a run starts in milliseconds.
//!
//! Sets `cfg(sandbox)` if it did. Without the wasm32 target the binary has only the native engine. Sets
//! `cfg(viewer)` if `AFTERWIRE_VIEWER` names the page for `afterwire ui` to serve, as `./x` has it do.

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
    println!(
        "cargo::warning=afterwire gets the native engine only, with no sandbox and no memory limit. The wasm \
         engine needs the `sandbox` feature and `rustup target add wasm32-unknown-unknown`."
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
    const SOURCES: [&str; 5] = [
        "Cargo.toml",
        "Cargo.lock",
        "core",
        "wasm/engine",
        "wasm/wit",
    ];

    pub fn has_target() -> bool {
        let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
        let output = Command::new(rustc)
            .args(["--print", "target-libdir", "--target", TARGET])
            .output();
        let libraries =
            output.map(|output| String::from_utf8_lossy(&output.stdout).trim().to_owned());
        let libraries = PathBuf::from(libraries.unwrap_or_default());
        // So that the next build notices a target that was added.
        if let Some(targets) = libraries.ancestors().nth(2).filter(|_| !libraries.is_dir()) {
            println!("cargo::rerun-if-changed={}", targets.display());
        }
        libraries.is_dir()
    }

    pub fn build() -> Result<()> {
        let out = PathBuf::from(env::var("OUT_DIR")?);
        let module = fs::read(cargo_build(&out)?)?;
        let component = wit_component::ComponentEncoder::default()
            .module(&module)?
            .encode()?;
        fs::write(
            out.join("engine.cwasm"),
            compiler()?.precompile_component(&component)?,
        )?;
        Ok(())
    }

    fn cargo_build(out: &Path) -> Result<PathBuf> {
        SOURCES
            .iter()
            .for_each(|source| println!("cargo::rerun-if-changed=../{source}"));
        // The outer cargo holds the lock on its own folder. This one is shared by build, test and clippy.
        let folder = out.ancestors().nth(3).unwrap_or(out).join("engine");
        let mut cargo = Command::new(env::var("CARGO")?);
        cargo.args([
            "build",
            "--package",
            "afterwire-engine",
            "--profile",
            "engine",
            "--target",
            TARGET,
        ]);
        cargo
            .args(["--locked", "--target-dir"])
            .arg(&folder)
            .current_dir("..");
        // The caller's flags are meant for its own target.
        cargo.env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=+simd128");
        cargo
            .env_remove("RUSTC_WORKSPACE_WRAPPER")
            .env_remove("CARGO_BUILD_BUILD_DIR");
        if !cargo.status()?.success() {
            return Err("cargo failed".into());
        }
        Ok(folder.join(TARGET).join("engine/afterwire_engine.wasm"))
    }

    /// Naming the target keeps this machine's CPU features out, so the binary runs on others.
    fn compiler() -> Result<wasmtime::Engine> {
        let mut config = crate::config::config();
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
