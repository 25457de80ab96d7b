//! The `wasm-bindgen` command, with only the options that Trunk and `./x` give it.
//!
//! The real command is this same library plus a test runner, whose web server and TLS stack take
//! minutes to build. Being in the workspace, this one also has the lock file's version, which must be
//! that of the `wasm-bindgen` crate in the module.

use std::error::Error;
use std::path::PathBuf;

use lexopt::prelude::*;
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let mut bindgen = Bindgen::new();
    // The command's defaults, where they are not the library's.
    bindgen.typescript(true).omit_default_module_path(false);

    let mut out_dir = None;
    let mut parser = lexopt::Parser::from_env();
    while let Some(argument) = parser.next()? {
        match argument {
            Long("version") => {
                println!("wasm-bindgen {}", wasm_bindgen_shared::version());
                return Ok(());
            }
            Long("target") => {
                match parser.value()?.string()?.as_str() {
                    "web" => bindgen.web(true)?,
                    "no-modules" => bindgen.no_modules(true)?,
                    _ => return Err("--target must be web or no-modules".into()),
                };
            }
            Long("out-dir") => out_dir = Some(PathBuf::from(parser.value()?)),
            Long("out-name") => {
                bindgen.out_name(&parser.value()?.string()?);
            }
            Long("no-typescript") => {
                bindgen.typescript(false);
            }
            Value(module) => {
                bindgen.input_path(module);
            }
            unknown => return Err(unknown.unexpected().into()),
        }
    }
    bindgen.generate(out_dir.ok_or("--out-dir is required")?)?;
    Ok(())
}
