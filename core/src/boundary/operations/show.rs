//! `show`: one record with its bodies decoded, or the bytes of one body, or a curl command.

use afterwire_analysis::export;
use afterwire_analysis::triage::StartedBy;
use afterwire_base::prelude::*;
use afterwire_base::world::{Destination, Push, Sink, World};
use afterwire_base::{json, limits};
use afterwire_capture::bodies::Decoders;
use afterwire_capture::exchange::{Account, Body, Content, Decoded, Exchange, Gap, Side, Trailers};
use afterwire_capture::protobuf::{self, LoadedOptions, Options, Schema};
use afterwire_capture::redaction::{Declared, Gate, Policy, Record};
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::operation::{Answer, FileUse, Operation};
use crate::boundary::views::Shown;

/// Show one record.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(deny_unknown_fields)]
pub struct Show {
    /// A capture, an Evidence file, or -.
    #[cfg_attr(feature = "cli", arg(id = "path", value_name = "PATH"))]
    pub capture_path: String,
    /// The record's number, as `list` gives it.
    #[cfg_attr(feature = "cli", arg(value_name = "N"))]
    pub ordinal: u64,
    /// Write only this body, without its chunking and compression.
    // The result is then not JSON, so in npm this is a function of its own, and so is `curl`.
    #[serde(default)]
    #[schemars(skip)]
    #[cfg_attr(feature = "cli", arg(long, value_name = "SIDE", value_parser = afterwire_base::cli::one_of::<Side>()))]
    pub body: Option<Side>,
    /// Print the request as a curl command.
    #[serde(default)]
    #[schemars(skip)]
    #[cfg_attr(feature = "cli", arg(long, conflicts_with = "body"))]
    pub curl: bool,
    /// Show credentials.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long))]
    pub reveal: bool,
    /// How to read protobuf bodies.
    #[serde(default)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub protobuf: Options,
}

impl Operation for Show {
    type Output = Shown<'static>;

    fn files(&mut self) -> Vec<FileUse<'_>> {
        let mut files = vec![FileUse::Reads(&mut self.capture_path)];
        if let Some(schema) = &mut self.protobuf.schema {
            files.push(FileUse::ReadsSchema(&mut schema.descriptor_set_path));
        }
        files
    }

    fn declared(&self) -> Declared<'_> {
        Declared::default()
    }

    fn run(&self, world: &dyn World) -> Result<Answer<Self::Output>> {
        let schema = match &self.protobuf.schema {
            Some(choice) => Some(protobuf::load_schema(world, choice)?),
            None => None,
        };
        let policy = if self.reveal {
            Policy::Reveal
        } else {
            Policy::Exclude
        };
        let gate = Gate::new(world, policy, Declared::default());
        let gate = gate.with_framing(self.protobuf.framing);
        // One message more than is shown tells that there are more.
        let gate = gate.needing_messages(limits::SHOWN_MESSAGES + 1);
        let mut source = Source::open(world, &self.capture_path, gate, None)?;

        let mut warnings = source.warnings();
        warnings.extend(self.write(&mut source, schema.as_deref())?);
        Ok(Answer::written(warnings))
    }
}

impl Show {
    /// Writes the result from a source that is open already. Gives warnings about the body, if one
    /// was asked for.
    pub(crate) fn write(
        &self,
        source: &mut Source<'_>,
        schema: Option<&dyn Schema>,
    ) -> Result<Vec<String>> {
        source.check_decodable()?;
        let mut output = Sink::new(source.world, Destination::Output)?;
        let reading = LoadedOptions {
            options: &self.protobuf,
            schema,
        };
        // A plugin never sees a record that has its credentials.
        let decoders = if self.reveal {
            Decoders::default()
        } else {
            Decoders::with_plugins(source.world)
        };

        let started_by = if self.body.is_none() && !self.curl {
            StartedBy::find(source, self.ordinal)?
        } else {
            StartedBy::default()
        };

        let mut warnings = Vec::new();
        source.read_with_facts(self.ordinal, &mut |record| {
            if let Some(side) = self.body {
                warnings.extend(write_body(record, side, &mut output)?);
            } else if self.curl {
                let exchange = Exchange::of(record).unwrap_or_default();
                let command = export::curl(&exchange)?;
                warnings.extend(command.caveat);
                output.push_bytes(command.text.as_bytes());
                output.push_bytes(b"\n");
            } else {
                let mut shown = Shown::from_record(record, reading, &decoders);
                shown.add_initiator(&started_by);
                json::serialize_into(&mut output, &shown);
                output.push_bytes(b"\n");
            }
            Ok(())
        })?;
        output.finish()?;
        Ok(warnings)
    }
}

/// Writes a body without its chunking and compression. Gives a warning for each way in which what it
/// wrote is something else.
fn write_body(record: &Record<'_>, side: Side, output: &mut Sink<'_>) -> Result<Vec<String>> {
    let exchange = Exchange::of(record).unwrap_or_default();
    let Some(body) = exchange.bodies().find(|body| body.side() == side) else {
        return Err(no_body(format!("that record has no {}", side.name())));
    };
    let account = body.account();
    let mut warnings = Vec::new();
    match account {
        Account::Absent if body.stored.value.is_null() => {
            return Err(no_body(format!("that {} has no body", side.name())));
        }
        Account::Absent | Account::Whole | Account::Unknown(Gap::Encoding) => {}
        Account::Cut(_) => {
            let caveat = account.caveat().unwrap_or_default();
            warnings.push(format!("Only a part is written. The body is {caveat}."));
        }
        Account::Unknown(gap @ Gap::Charset) => {
            let reason = gap.reason();
            warnings.push(format!(
                "The body is written in UTF-8. Its bytes are unknown: {reason}."
            ));
        }
        Account::Unknown(gap) => {
            let message = format!("that body is unknown: {}", gap.reason());
            return Err(Error::new(Code::UnsupportedTarget, message, gap.remedy()));
        }
    }

    let decoded = body.decode();
    match &decoded.content {
        Content::Bytes(bytes) => output.push_bytes(bytes),
        Content::Text(text) | Content::Opaque(text) => output.push_bytes(text.as_bytes()),
        // The account has shown that there were no bytes.
        Content::Unknown | Content::Excluded => {}
    }
    warnings.extend(form_warning(body, &decoded));
    Ok(warnings)
}

/// Says so if the content in `decoded` is not in the form in which `body` was sent, less its codings.
fn form_warning(body: Body<'_>, decoded: &Decoded<'_>) -> Option<String> {
    let how = match (&decoded.content, &decoded.trailers, &decoded.problem) {
        (Content::Opaque(_), ..) => "as stored: its encoding is not understood".to_owned(),
        (Content::Text(text), ..) if body.encode_unless_utf8(text).is_some() => {
            "in UTF-8, and was sent in another character set".to_owned()
        }
        (_, Trailers::Apart { .. }, _) => {
            "without its trailers, which hold a credential".to_owned()
        }
        (.., Some(problem)) => format!("as stored: {problem}"),
        _ => return None,
    };
    Some(format!("The body is written {how}."))
}

fn no_body(message: String) -> Error {
    Error::new(Code::UnsupportedTarget, message, "Choose another.")
}
