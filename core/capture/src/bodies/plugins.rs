//! The decoders that plugins bring.
//!
//! A payload goes in, and a reading comes out with a note for each plugin that failed over it. A
//! plugin's failure never fails the reading: the next best decoder is used.

use core::cell::{Cell, RefCell};

use afterwire_base::limits;
use afterwire_base::plugins::{Call, HEAD_BYTES, Identity, Kind, Reply};
use afterwire_base::prelude::*;
use afterwire_base::world::{Plugin, World};
use serde::de::IgnoredAny;

use super::Reading;
use super::decoder::{BodyDecoder, Fit, Payload, Rendering};
use super::json::indent;
use crate::layers::Problem;

/// The built-in decoders, and those of a world's plugins. The default has only the built-in ones.
#[derive(Default)]
pub struct Decoders<'w> {
    plugins: Vec<PluginDecoder<'w>>,
}

impl<'w> Decoders<'w> {
    /// The built-in decoders, and every decoder plugin that `world` has.
    pub fn with_plugins(world: &'w dyn World) -> Self {
        let plugins = Plugin::all(world, Kind::Decoder);
        Self {
            plugins: plugins.into_iter().map(PluginDecoder::new).collect(),
        }
    }

    /// Reads `payload` with the decoder that suits it best. Also returns a note for each plugin
    /// that failed over it.
    pub fn read(&self, payload: Payload<'_>) -> (Reading, Vec<String>) {
        let plugins: Vec<_> = self
            .plugins
            .iter()
            .map(|decoder| decoder as &dyn BodyDecoder)
            .collect();
        let reading = super::read(payload, &plugins);

        let mut notes = Vec::new();
        for decoder in &self.plugins {
            if let Some(fault) = decoder.fault.take() {
                notes.push(format!("Left out: {fault}."));
            }
        }
        (reading, notes)
    }

    /// The plugins that have been asked to decode a body so far.
    pub fn used(&self) -> Vec<Identity> {
        self.plugins
            .iter()
            .filter(|decoder| decoder.is_used.get())
            .map(|decoder| decoder.plugin.identity.clone())
            .collect()
    }
}

/// A plugin as a [`BodyDecoder`]. That trait takes `&self`, so what happens is noted in cells.
struct PluginDecoder<'w> {
    plugin: Plugin<'w>,
    /// Whether it has been asked to decode any body.
    is_used: Cell<bool>,
    /// Whether it said that the current body's media type names its format.
    is_declared: Cell<bool>,
    /// How it failed over the current body.
    fault: RefCell<Option<String>>,
}

impl<'w> PluginDecoder<'w> {
    fn new(plugin: Plugin<'w>) -> Self {
        Self {
            plugin,
            is_used: Cell::new(false),
            is_declared: Cell::new(false),
            fault: RefCell::new(None),
        }
    }

    /// Calls the plugin, and notes the fault if it fails to answer.
    fn call(&self, call: Call) -> Reply {
        // An error means that the operation was stopped. It will fail at its next write anyway.
        let reply = self.plugin.call(call).unwrap_or(Reply::None);
        if let Reply::Failed(_) = reply {
            self.note_fault(&reply);
        }
        reply
    }

    /// Notes what the plugin did in place of the answer that was asked for.
    fn note_fault(&self, reply: &Reply) {
        self.fault
            .replace(Some(self.plugin.unexpected_reply(reply)));
    }
}

impl BodyDecoder for PluginDecoder<'_> {
    fn name(&self) -> &str {
        &self.plugin.identity.name
    }

    /// Asks the plugin, which is shown only the media type and the start of the body.
    fn fit(&self, payload: Payload<'_>) -> Fit {
        let bytes = payload.bytes;
        if bytes.is_empty() || bytes.len() > limits::RENDERED_BYTES {
            return Fit::No;
        }
        let reply = self.call(Call::Fits {
            content_type: payload.media_type.essence.clone(),
            head: bytes[..bytes.len().min(HEAD_BYTES)].to_vec(),
        });
        let Reply::Suits(is_declared) = reply else {
            return Fit::No;
        };
        self.is_declared.set(is_declared);
        if is_declared {
            Fit::Declared
        } else {
            Fit::Guess
        }
    }

    /// A failure is noted as the plugin's fault, so the error never has a problem.
    fn render(&self, payload: Payload<'_>) -> Result<Rendering, Option<Problem>> {
        self.is_used.set(true);
        let reply = self.call(Call::Decode {
            content_type: payload.media_type.essence.clone(),
            body: payload.bytes.to_vec(),
        });
        let failure = match reply {
            Reply::Text(text) | Reply::Json(text) if text.len() > limits::INDENTED_BYTES => {
                Reply::Failed("gave too much".to_owned())
            }
            Reply::Text(text) => return Ok(Rendering::Text(text)),
            Reply::Json(text) if serde_json::from_str::<IgnoredAny>(&text).is_ok() => {
                return Ok(Rendering::Json(indent(&text)));
            }
            Reply::Json(_) => Reply::Failed("gave a tree that is not JSON".to_owned()),
            no_rendering => no_rendering,
        };

        // Nobody needs to hear that a plugin declined a body at which it had only guessed.
        let was_wrong_guess = !self.is_declared.get() && matches!(failure, Reply::Declined(_));
        if !was_wrong_guess {
            self.note_fault(&failure);
        }
        Err(None)
    }
}
