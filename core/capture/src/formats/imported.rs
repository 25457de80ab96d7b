//! Reads a file of an unknown format with an importer plugin.
//!
//! The file is fed to the plugin in slices, and the exchanges that come back are written to a
//! temporary HAR. They never reach a user directly: that HAR is validated and redacted like any
//! other.

use afterwire_base::json;
use afterwire_base::plugins::{self, Call, Exchange, HEAD_BYTES, Identity, Reply};
use afterwire_base::prelude::*;
use afterwire_base::world::{Destination, File, Plugin, Push, Sink, World};

/// How much of the file a plugin is fed in one call.
const SLICE_BYTES: u32 = 256 * 1024;

/// The HAR may be this many times as large as the file, and [`SLACK_BYTES`] more. A plugin that
/// gives more than that is taken to be broken.
const MAX_GROWTH_FACTOR: u64 = 64;
const SLACK_BYTES: u64 = 64 << 20;

/// A HAR that a plugin made of a file.
pub(super) struct Import {
    pub har: File,
    pub plugin: Identity,
}

/// Has the first importer that recognizes `file` convert it. Gives `None` if none recognizes it.
///
/// An importer that fails to answer does not stop the others from being asked. Its failure is
/// reported only if none of them recognizes the file.
pub(super) fn import(
    world: &dyn World,
    file: File,
    check_size: &dyn Fn(u64) -> Result<()>,
) -> Result<Option<Import>> {
    let mut first_failure = None;
    for plugin in Plugin::all(world, plugins::Kind::Importer) {
        let head = world.read(file.handle, 0, HEAD_BYTES as u32)?;
        match plugin.call(Call::Recognizes(head))? {
            Reply::Suits(_) => {
                let har = convert_to_har(world, file, &plugin, check_size)?;
                let plugin = plugin.identity;
                return Ok(Some(Import { har, plugin }));
            }
            Reply::None => {}
            unexpected => {
                first_failure.get_or_insert_with(|| error_for_reply(&plugin, &unexpected));
            }
        }
    }
    match first_failure {
        Some(error) => Err(error),
        None => Ok(None),
    }
}

/// Feeds all of `file` to `plugin`, and gives the HAR of the exchanges that it found.
fn convert_to_har(
    world: &dyn World,
    file: File,
    plugin: &Plugin<'_>,
    check_size: &dyn Fn(u64) -> Result<()>,
) -> Result<File> {
    let mut conversion = Conversion {
        plugin,
        har: Sink::new(world, Destination::Spool)?,
        entry_count: 0,
        file_bytes: file.bytes,
        check_size,
    };
    let creator = format!("plugin:{}", plugin.identity.name);
    let [before_entries, after_entries] = plugins::har_frame(&creator, &plugin.identity.version);

    conversion.har.push_bytes(before_entries.as_bytes());
    for offset in (0..file.bytes).step_by(SLICE_BYTES as usize) {
        world.progress(offset, file.bytes);
        let slice = world.read(file.handle, offset, SLICE_BYTES)?;
        conversion.call_and_append(Call::Feed(slice))?;
    }
    conversion.call_and_append(Call::FinishImport)?;
    conversion.har.push_bytes(after_entries.as_bytes());
    conversion.har.finish()
}

/// A HAR whose entries are being written from a plugin's replies.
struct Conversion<'a> {
    plugin: &'a Plugin<'a>,
    har: Sink<'a>,
    entry_count: usize,
    /// The size of the file that is being converted.
    file_bytes: u64,
    check_size: &'a dyn Fn(u64) -> Result<()>,
}

impl Conversion<'_> {
    /// Makes one call to the plugin, and appends the exchanges of its reply to the HAR.
    fn call_and_append(&mut self, call: Call) -> Result<()> {
        let exchanges = match self.plugin.call(call)? {
            Reply::Exchanges(exchanges) => exchanges,
            unexpected => return Err(error_for_reply(self.plugin, &unexpected)),
        };
        for exchange in exchanges {
            self.append(exchange)?;
        }

        if self.har.written() > self.file_bytes * MAX_GROWTH_FACTOR + SLACK_BYTES {
            return Err(self.blame_plugin("gave far more than the file can hold"));
        }
        self.har.check()?;
        (self.check_size)(self.har.written())
    }

    fn append(&mut self, exchange: Exchange) -> Result<()> {
        let Some(entry) = exchange.into_entry() else {
            let ordinal = self.entry_count;
            let fault = format!("gave exchange {ordinal} without a method or a whole URL");
            return Err(self.blame_plugin(&fault));
        };
        if self.entry_count > 0 {
            self.har.push_bytes(b",");
        }
        json::serialize_into(&mut self.har, &entry);
        self.entry_count += 1;
        Ok(())
    }

    /// The error whose message is the plugin's name followed by `fault`.
    fn blame_plugin(&self, fault: &str) -> Error {
        self.plugin.error(&self.plugin.message(fault))
    }
}

/// The error for a reply other than the one that was asked for. If the plugin declined, the file
/// is at fault. Otherwise the plugin is.
fn error_for_reply(plugin: &Plugin<'_>, reply: &Reply) -> Error {
    let message = plugin.unexpected_reply(reply);
    if !matches!(reply, Reply::Declined(_)) {
        return plugin.error(&message);
    }
    let remedy = "Mend the file there, or save it again.";
    Error::new(Code::InvalidRequest, &message, remedy)
        .issue("capture_path", message)
        .fact("plugin", plugin.identity.name.clone())
}
