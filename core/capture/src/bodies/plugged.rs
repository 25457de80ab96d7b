//! The decoders that plugins bring.

use core::cell::{Cell, RefCell};

use afterwire_base::limits;
use afterwire_base::plugins::{Call, HEAD_BYTES, Identity, Kind, Reply};
use afterwire_base::prelude::*;
use afterwire_base::world::{Plugin, World};

use super::{BodyDecoder, Fit, Payload, Reading, Rendering};
use crate::layers::Problem;

/// The built-in decoders, and those of a world's plugins.
#[derive(Default)]
pub struct Decoders<'w>(Vec<Plugged<'w>>);

struct Plugged<'w> {
    plugin: Plugin<'w>,
    is_used: Cell<bool>,
    /// Whether it took the current body's type for its own.
    is_declared: Cell<bool>,
    /// How it failed over the current body.
    fault: RefCell<Option<String>>,
}

impl<'w> Decoders<'w> {
    pub fn of(world: &'w dyn World) -> Self {
        let plugins = Plugin::all(world, Kind::Decoder).into_iter();
        Self(
            plugins
                .map(|plugin| Plugged {
                    plugin,
                    is_used: Cell::default(),
                    is_declared: Cell::default(),
                    fault: RefCell::default(),
                })
                .collect(),
        )
    }

    /// Also says of each plugin that failed how it did.
    pub fn read(&self, payload: Payload<'_>) -> (Reading, Vec<String>) {
        let reading = super::read(
            payload,
            &Vec::from_iter(self.0.iter().map(|own| own as &dyn BodyDecoder)),
        );
        (
            reading,
            self.0
                .iter()
                .filter_map(|own| own.fault.take())
                .map(|fault| format!("Left out: {fault}."))
                .collect(),
        )
    }

    /// The plugins that were given a body.
    pub fn used(&self) -> Vec<Identity> {
        self.0
            .iter()
            .filter(|own| own.is_used.get())
            .map(|own| own.plugin.identity.clone())
            .collect()
    }
}

impl Plugged<'_> {
    /// An operation that is stopped fails at its next write, so the error can be dropped here.
    fn call(&self, call: Call) -> Reply {
        let reply = self.plugin.call(call).unwrap_or(Reply::None);
        if let Reply::Failed(_) = reply {
            self.fault.replace(Some(self.plugin.fault(&reply)));
        }
        reply
    }
}

impl BodyDecoder for Plugged<'_> {
    fn name(&self) -> &str {
        &self.plugin.identity.name
    }

    fn fit(
        &self,
        Payload {
            bytes, media_type, ..
        }: Payload<'_>,
    ) -> Fit {
        let call = Call::Fits {
            content_type: media_type.essence.clone(),
            head: bytes[..bytes.len().min(HEAD_BYTES)].to_vec(),
        };
        match (!bytes.is_empty() && bytes.len() <= limits::RENDERED_BYTES).then(|| self.call(call))
        {
            Some(Reply::Suits(is_declared)) => {
                self.is_declared.set(is_declared);
                super::fit_if(is_declared, true)
            }
            _ => Fit::No,
        }
    }

    fn render(&self, payload: Payload<'_>) -> Result<Rendering, Option<Problem>> {
        self.is_used.set(true);
        let reply = match self.call(Call::Decode {
            content_type: payload.media_type.essence.clone(),
            body: payload.bytes.to_vec(),
        }) {
            Reply::Text(text) | Reply::Json(text) if text.len() > limits::INDENTED_BYTES => {
                Reply::Failed("gave too much".to_owned())
            }
            Reply::Text(text) => return Ok(Rendering::Text(text)),
            Reply::Json(text) if serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok() => {
                return Ok(Rendering::Json(super::indent(&text)));
            }
            Reply::Json(_) => Reply::Failed("gave a tree that is not JSON".to_owned()),
            other => other,
        };
        // Nobody needs to hear of a wrong guess.
        if self.is_declared.get() || !matches!(reply, Reply::Declined(_)) {
            self.fault.replace(Some(self.plugin.fault(&reply)));
        }
        Err(None)
    }
}
