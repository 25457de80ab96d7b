//! A file that a plugin reads. Its exchanges are spooled as a HAR, and so meet the same checks and the same gate.

use afterwire_base::plugins::{Call, HEAD_BYTES, Identity, Kind, Reply};
use afterwire_base::prelude::*;
use afterwire_base::world::{Destination, File, Plugin, Push, Sink, World};

const SLICE_BYTES: u32 = 256 * 1024;

/// A HAR may be this many times as large as the file, and [`SLACK_BYTES`] more.
const GROWTH: u64 = 64;
const SLACK_BYTES: u64 = 64 << 20;

/// The HAR, if an importer recognizes the file.
pub(super) fn import(
    world: &dyn World,
    file: File,
    check_size: &dyn Fn(u64) -> Result<()>,
) -> Result<Option<(File, Identity)>> {
    let mut failure = None;
    for plugin in Plugin::all(world, Kind::Importer) {
        match plugin.call(Call::Recognizes(world.read(
            file.handle,
            0,
            HEAD_BYTES as u32,
        )?))? {
            Reply::Suits(_) => {
                return Ok(Some((
                    convert(world, file, &plugin, check_size)?,
                    plugin.identity,
                )));
            }
            Reply::None => {}
            other => failure = failure.or(Some(failed(&plugin, &other))),
        }
    }
    failure.map_or(Ok(None), Err)
}

fn convert(
    world: &dyn World,
    file: File,
    plugin: &Plugin<'_>,
    check_size: &dyn Fn(u64) -> Result<()>,
) -> Result<File> {
    let (mut har, mut count) = (Sink::new(world, Destination::Spool)?, 0);
    let [start, end] = afterwire_base::plugins::har_frame(
        &format!("plugin:{}", plugin.identity.name),
        &plugin.identity.version,
    );
    har.push_bytes(start.as_bytes());
    let slices = (0..file.bytes).step_by(SLICE_BYTES as usize).map(|offset| {
        world.progress(offset, file.bytes);
        world.read(file.handle, offset, SLICE_BYTES).map(Call::Feed)
    });
    for call in slices.chain([Ok(Call::FinishImport)]) {
        let exchanges = match plugin.call(call?)? {
            Reply::Exchanges(exchanges) => exchanges,
            other => return Err(failed(plugin, &other)),
        };
        for exchange in exchanges {
            let entry = exchange.into_entry().ok_or_else(|| {
                failed(
                    plugin,
                    &Reply::Failed(format!(
                        "gave exchange {count} without a method or a whole URL"
                    )),
                )
            })?;
            har.push_bytes(if count > 0 { b"," } else { b"" });
            afterwire_base::json::serialize_into(&mut har, &entry);
            count += 1;
        }
        if har.written() > file.bytes * GROWTH + SLACK_BYTES {
            return Err(failed(
                plugin,
                &Reply::Failed("gave far more than the file can hold".to_owned()),
            ));
        }
        har.check().and_then(|()| check_size(har.written()))?;
    }
    har.push_bytes(end.as_bytes());
    har.finish()
}

fn failed(plugin: &Plugin<'_>, reply: &Reply) -> Error {
    let message = plugin.fault(reply);
    let Reply::Declined(_) = reply else {
        return plugin.error(&message);
    };
    let error = Error::new(
        Code::InvalidRequest,
        &message,
        "Mend the file there, or save it again.",
    );
    error
        .issue("capture_path", message)
        .fact("plugin", plugin.identity.name.clone())
}
