//! `show`: one record, or one of its bodies.

use afterwire_analysis::export;
use afterwire_base::json;
use afterwire_base::prelude::*;
use afterwire_base::world::{Destination, Push, Sink, World};
use afterwire_capture::bodies::Decoders;
use afterwire_capture::exchange::{Content, Decoded, Exchange, Side, Trailers};
use afterwire_capture::protobuf::{self, Options, Reading, Schema};
use afterwire_capture::redaction::{Declared, Gate, Policy, Record};
use afterwire_capture::source::Source;
use serde::{Deserialize, Serialize};

use crate::boundary::views::Shown;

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
    /// Write a curl command for the request instead of the record.
    #[serde(default)]
    pub curl: bool,
    /// Show credentials. This needs the capture itself.
    #[serde(default)]
    pub reveal: bool,
    /// How to read protobuf bodies.
    #[serde(default)]
    pub protobuf: Options,
}

impl Show {
    pub(super) fn run(&self, world: &dyn World) -> Result<Vec<String>> {
        let schema = self
            .protobuf
            .schema
            .as_ref()
            .map(|choice| protobuf::load_schema(world, choice))
            .transpose()?;
        let policy = if self.reveal {
            Policy::Reveal
        } else {
            Policy::Exclude
        };
        let gate =
            Gate::new(world, policy, Declared::default()).with_framing(self.protobuf.framing);
        let mut source = Source::open(world, &self.capture_path, gate, None)?;
        let warnings = source.warnings();
        Ok([warnings, self.write(&mut source, schema.as_deref())?].concat())
    }

    /// Writes from a source that is open already, and says how that falls short.
    pub(crate) fn write(
        &self,
        source: &mut Source<'_>,
        schema: Option<&dyn Schema>,
    ) -> Result<Vec<String>> {
        let reading = Reading {
            options: &self.protobuf,
            schema,
        };
        source.allow_decoding()?;
        let (mut output, mut warnings) =
            (Sink::new(source.world, Destination::Output)?, Vec::new());
        // A plugin never sees a record that has its credentials.
        let decoders = if self.reveal {
            Decoders::default()
        } else {
            Decoders::of(source.world)
        };
        source.read(self.ordinal, &mut |record| {
            match self.body {
                Some(side) => warnings.extend(write_body(record, side, &mut output)?),
                None if self.curl => {
                    output.push_bytes(
                        export::curl(&Exchange::of(record).unwrap_or_default())?.as_bytes(),
                    );
                    output.push_bytes(b"\n");
                }
                None => {
                    json::serialize_into(&mut output, &Shown::of(record, reading, &decoders));
                    output.push_bytes(b"\n");
                }
            }
            Ok(())
        })?;
        output.finish()?;
        Ok(warnings)
    }
}

/// Writes a body without its codings, and says how it falls short of that if it does.
fn write_body(record: &Record<'_>, side: Side, output: &mut Sink<'_>) -> Result<Option<String>> {
    let unavailable = |message, remedy| Error::new(Code::UnsupportedTarget, message, remedy);
    let unknown = || {
        unavailable(
            "the capture does not hold that body",
            "Record the traffic again, with content.",
        )
    };
    let body = Exchange::of(record)
        .unwrap_or_default()
        .bodies()
        .find(|body| body.side() == side)
        .ok_or_else(unknown)?;
    let Decoded {
        content,
        problem,
        trailers,
        ..
    } = body.decode();
    match &content {
        Content::Bytes(bytes) => output.push_bytes(bytes),
        Content::Text(text) | Content::Opaque(text) => output.push_bytes(text.as_bytes()),
        Content::Unknown => return Err(unknown()),
        Content::Excluded => {
            return Err(unavailable(
                "that body holds a credential",
                "Use --reveal on the capture itself.",
            ));
        }
    }
    Ok(match (content, trailers) {
        (Content::Opaque(_), _) => {
            Some("The body is written as stored: its encoding is not understood.".to_owned())
        }
        (_, Trailers::Apart { .. }) => {
            Some("The body is written without its trailers, which hold a credential.".to_owned())
        }
        _ => problem.map(|problem| format!("The body is written as stored: {problem}.")),
    })
}
