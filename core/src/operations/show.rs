//! `show`: one record, or one of its bodies.

use serde::{Deserialize, Serialize};

use crate::exchange::{Content, Exchange};
use crate::json;
use crate::prelude::*;
use crate::redaction::{Policy, Record};
use crate::views::{Shown, Source};
use crate::world::{Destination, Push, Sink, World};

/// The arguments of `show`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Show {
    /// A capture or an Evidence file.
    pub capture_path: String,
    /// Which record.
    pub ordinal: u64,
    /// Write the bytes of this body instead of the record.
    #[serde(default)]
    pub body: Option<Side>,
    /// Show credentials. This needs the capture itself.
    #[serde(default)]
    pub reveal: bool,
}

/// One of the two messages of an exchange.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    /// What was sent.
    Request,
    /// What came back.
    Response,
}

impl Show {
    pub(super) fn run(&self, world: &dyn World) -> Result<Vec<String>> {
        let policy = if self.reveal { Policy::Reveal } else { Policy::Exclude };
        let mut source = Source::open(world, super::open(world, &self.capture_path)?, policy, None)?;
        source.allow_decoding()?;
        let (mut output, mut warnings) = (Sink::new(world, Destination::Output)?, source.warnings());
        source.read(self.ordinal, &mut |record| {
            match self.body {
                Some(side) => output.push_bytes(&body(record, side, &mut warnings)?),
                None => output.push_bytes((json::serialize(&Shown::of(record)) + "\n").as_bytes()),
            }
            Ok(())
        })?;
        output.finish()?;
        Ok(warnings)
    }
}

fn body(record: &Record<'_>, side: Side, warnings: &mut Vec<String>) -> Result<Vec<u8>> {
    let exchange = Exchange::of(record).unwrap_or_default();
    let message = if side == Side::Request { exchange.request } else { exchange.response };
    let unavailable = |message, remedy| Err(Error::new(Code::UnsupportedTarget, message, remedy));
    match message.map_or(Content::Unknown, |message| message.body.content()) {
        Content::Bytes(bytes) => Ok(bytes.into_owned()),
        Content::Text(text) => Ok(text.into_owned().into_bytes()),
        Content::Opaque(text) => {
            warnings.push("The body's encoding is not understood, so it is written as stored.".to_owned());
            Ok(text.into_owned().into_bytes())
        }
        Content::Unknown => {
            unavailable("the capture does not hold that body", "Record the traffic again, with content.")
        }
        Content::Excluded => {
            unavailable("that body holds a credential", "Use --reveal on the capture itself.")
        }
    }
}
