//! Compiles a plugin, and holds it against the contract.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use afterwire_base::plugins::Kind;
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{InstancePre, Linker};
use wasmtime::{Config, Engine};

use super::contract::{analyzer, decoder, importer};
use super::instance::{Limits, Running};

const PACKAGE: &str = "afterwire:plugin/";

/// What a component starts with: the magic number of wasm, a version of two bytes, and the layer.
const MAGIC: &[u8] = b"\0asm";
const COMPONENT_LAYER: &[u8] = &[1, 0];

/// How often a plugin that is at work looks at its deadline.
const TICK: Duration = Duration::from_millis(50);

static ENGINE: LazyLock<wasmtime::Result<Engine>> = LazyLock::new(|| {
    let engine = Engine::new(Config::new().epoch_interruption(true))?;
    let ticking = engine.clone();
    std::thread::spawn(move || {
        loop {
            std::thread::sleep(TICK);
            ticking.increment_epoch();
        }
    });
    Ok(engine)
});

pub struct Component {
    pub linked: InstancePre<Limits>,
    pub decoder: Option<decoder::GuestIndices>,
    pub importer: Option<importer::GuestIndices>,
    pub analyzer: Option<analyzer::GuestIndices>,
}

impl Component {
    /// Also gives its name, version and summary. The error says what is wrong with it.
    pub fn load(bytes: &[u8], sha256: &str) -> Result<(Self, [String; 3]), String> {
        match bytes.strip_prefix(MAGIC).map(|rest| rest.get(2..4)) {
            Some(Some(COMPONENT_LAYER)) => {}
            Some(_) => return Err("is a core wasm module, not a component".to_owned()),
            None => return Err("is not WebAssembly".to_owned()),
        }
        let engine = ENGINE
            .as_ref()
            .map_err(|error| format!("cannot be run here: {error}"))?;
        let compiled = super::cache::compile(engine, bytes, sha256)
            .map_err(|error| format!("is no valid component: {}", error.root_cause()))?;
        let outline = compiled.component_type();
        let ours = outline
            .exports(engine)
            .filter_map(|(name, _)| name.strip_prefix(PACKAGE)?.split_once('@'));
        let ours: Vec<_> = ours.collect();
        if let Some((_, version)) = ours
            .iter()
            .find(|(_, version)| !version.starts_with("1.0."))
        {
            return Err(format!(
                "is for version {version} of the contract, and this Afterwire has 1.0"
            ));
        }
        let has_no_functions = |item: &ComponentItem| match item {
            ComponentItem::ComponentInstance(own) => own
                .exports(engine)
                .all(|(_, item)| matches!(item.ty, ComponentItem::Type(_))),
            _ => false,
        };
        if let Some((name, _)) = outline
            .imports(engine)
            .find(|(name, item)| !name.starts_with(PACKAGE) || !has_no_functions(&item.ty))
        {
            return Err(format!("imports `{name}`, and a plugin is given nothing"));
        }

        let mismatch = |error: wasmtime::Error| format!("does not match the contract: {error}");
        let linked = Linker::new(engine)
            .instantiate_pre(&compiled)
            .map_err(mismatch)?;
        let has = |interface: &str| ours.iter().any(|(own, _)| *own == interface);
        let component = Self {
            decoder: has("decoder")
                .then(|| decoder::GuestIndices::new(&linked))
                .transpose()
                .map_err(mismatch)?,
            importer: has("importer")
                .then(|| importer::GuestIndices::new(&linked))
                .transpose()
                .map_err(mismatch)?,
            analyzer: has("analyzer")
                .then(|| analyzer::GuestIndices::new(&linked))
                .transpose()
                .map_err(mismatch)?,
            linked,
        };
        let description = Running::start(&component, &Arc::default())?.describe()?;
        Ok((
            component,
            [description.name, description.version, description.summary],
        ))
    }

    pub fn kinds(&self) -> Vec<Kind> {
        let kinds = [
            (self.decoder.is_some(), Kind::Decoder),
            (self.importer.is_some(), Kind::Importer),
            (self.analyzer.is_some(), Kind::Analyzer),
        ];
        kinds
            .into_iter()
            .filter_map(|(has, kind)| has.then_some(kind))
            .collect()
    }
}
