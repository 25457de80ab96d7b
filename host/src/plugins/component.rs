//! Compiles a plugin, and checks its imports and exports against the contract.
//!
//! The bytes of a file go in, and a [`Component`] comes out. None of its code runs here. An error is
//! text that completes a sentence about the plugin, as "is not WebAssembly" does.

use std::sync::LazyLock;
use std::thread;
use std::time::Duration;

use afterwire_base::plugins::Kind;
use wasmtime::component::types::{self, ComponentItem};
use wasmtime::component::{InstancePre, Linker};
use wasmtime::{Config, Engine};

use super::cache;
use super::contract::{analyzer, decoder, importer, mismatch};
use super::limits::Limits;

/// What the name of each interface of the contract starts with.
const CONTRACT_PREFIX: &str = "afterwire:plugin/";

/// What a version of the contract must start with.
const SUPPORTED_VERSION_PREFIX: &str = "1.0.";

/// A wasm file starts with this, then has two bytes for its version and two for its layer.
const WASM_MAGIC: &[u8] = b"\0asm";

/// The layer of a component. That of a core module is zero.
const COMPONENT_LAYER: &[u8] = &[1, 0];

/// How often a plugin that is at work checks its deadline.
const TICK: Duration = Duration::from_millis(50);

/// The one wasmtime engine for all plugins.
static ENGINE: LazyLock<wasmtime::Result<Engine>> = LazyLock::new(start_engine);

/// Also starts a thread that advances the engine's epoch, which makes running plugins check their
/// deadlines. It runs until the process ends.
fn start_engine() -> wasmtime::Result<Engine> {
    let engine = Engine::new(Config::new().epoch_interruption(true))?;
    let ticking_engine = engine.clone();
    thread::spawn(move || {
        loop {
            thread::sleep(TICK);
            ticking_engine.increment_epoch();
        }
    });
    Ok(engine)
}

/// A compiled plugin, from which any number of instances can be started.
pub struct Component {
    /// Its code, linked to nothing.
    pub linked: InstancePre<Limits>,
    /// Where its decoder's functions are, if it has one.
    pub decoder: Option<decoder::GuestIndices>,
    /// Where its importer's functions are, if it has one.
    pub importer: Option<importer::GuestIndices>,
    /// Where its analyzer's functions are, if it has one.
    pub analyzer: Option<analyzer::GuestIndices>,
}

impl Component {
    /// Compiles `bytes`, or finds them in the cache under their digest `sha256`.
    pub fn compile(bytes: &[u8], sha256: &str) -> Result<Self, String> {
        check_preamble(bytes)?;
        let engine = ENGINE
            .as_ref()
            .map_err(|error| format!("cannot be run here: {error}"))?;
        let compiled = cache::load_or_compile(engine, bytes, sha256)
            .map_err(|error| format!("is no valid component: {}", error.root_cause()))?;

        let component_type = compiled.component_type();
        let interfaces = exported_interfaces(&component_type, engine)?;
        check_imports(&component_type, engine)?;
        Self::link(&compiled, &interfaces).map_err(|error| mismatch(&error))
    }

    /// Finds the functions of each of the exported `interfaces`.
    fn link(
        compiled: &wasmtime::component::Component,
        interfaces: &[&str],
    ) -> wasmtime::Result<Self> {
        let empty_linker = Linker::new(compiled.engine());
        let mut component = Self {
            linked: empty_linker.instantiate_pre(compiled)?,
            decoder: None,
            importer: None,
            analyzer: None,
        };
        if interfaces.contains(&"decoder") {
            component.decoder = Some(decoder::GuestIndices::new(&component.linked)?);
        }
        if interfaces.contains(&"importer") {
            component.importer = Some(importer::GuestIndices::new(&component.linked)?);
        }
        if interfaces.contains(&"analyzer") {
            component.analyzer = Some(analyzer::GuestIndices::new(&component.linked)?);
        }
        Ok(component)
    }

    /// A kind for each interface that it exports.
    pub fn kinds(&self) -> Vec<Kind> {
        let mut kinds = Vec::new();
        if self.decoder.is_some() {
            kinds.push(Kind::Decoder);
        }
        if self.importer.is_some() {
            kinds.push(Kind::Importer);
        }
        if self.analyzer.is_some() {
            kinds.push(Kind::Analyzer);
        }
        kinds
    }
}

/// Fails unless the first eight bytes are those of a component.
fn check_preamble(bytes: &[u8]) -> Result<(), String> {
    let Some(version_and_layer) = bytes.strip_prefix(WASM_MAGIC) else {
        return Err("is not WebAssembly".to_owned());
    };
    let layer = version_and_layer.get(2..4);
    if layer != Some(COMPONENT_LAYER) {
        return Err("is a core wasm module, not a component".to_owned());
    }
    Ok(())
}

/// The interfaces of the contract that it exports: `afterwire:plugin/decoder@1.0.0` gives `decoder`.
///
/// Fails if one is of another version. Exports that are not of the contract are ignored.
fn exported_interfaces<'t>(
    component_type: &'t types::Component,
    engine: &'t Engine,
) -> Result<Vec<&'t str>, String> {
    let mut interfaces = Vec::new();
    for (export_name, _) in component_type.exports(engine) {
        let Some(versioned_name) = export_name.strip_prefix(CONTRACT_PREFIX) else {
            continue;
        };
        let Some((interface, version)) = versioned_name.split_once('@') else {
            continue;
        };
        if !version.starts_with(SUPPORTED_VERSION_PREFIX) {
            return Err(format!(
                "is for version {version} of the contract, and this Afterwire has 1.0"
            ));
        }
        interfaces.push(interface);
    }
    Ok(interfaces)
}

/// Fails if it imports anything but the contract's types, so it has no function to call out with.
fn check_imports(component_type: &types::Component, engine: &Engine) -> Result<(), String> {
    for (name, import) in component_type.imports(engine) {
        if !name.starts_with(CONTRACT_PREFIX) || !is_interface_of_types(&import.ty, engine) {
            return Err(format!("imports `{name}`, and a plugin is given nothing"));
        }
    }
    Ok(())
}

/// Whether `item` is an interface that has nothing but types in it.
fn is_interface_of_types(item: &ComponentItem, engine: &Engine) -> bool {
    let ComponentItem::ComponentInstance(interface) = item else {
        return false;
    };
    let mut members = interface.exports(engine);
    members.all(|(_, member)| matches!(member.ty, ComponentItem::Type(_)))
}
