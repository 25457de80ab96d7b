//! Recognises each wrapper by its signature, and spools what is inside.

use std::io::{
    Read, {self},
};

use afterwire_base::prelude::*;
use afterwire_base::world::{Destination, File, Push, Sink, World};
use encoding_rs::{Encoding, UTF_8};

use super::archive::Archive;
use super::reader::Reader;
use super::{Checks, Members, Unwrapped};
use crate::scanning::losses::TRY_LENIENT;

pub(crate) fn unwrap<'w>(
    world: &'w dyn World,
    file: File,
    checks: &Checks<'_>,
) -> Result<Unwrapped<'w>> {
    let mut content = Unwrapped::bare(file);
    let head = |content: &Unwrapped<'_>| world.read(content.file.handle, 0, 4);
    if head(&content)?.starts_with(b"\x1f\x8b") {
        gunzip(world, &mut content, checks)?;
    }
    if matches!(head(&content)?[..], [b'P', b'K', 3, 4] | [b'P', b'K', 5, 6]) {
        unzip(world, &mut content, checks)?;
    }
    if Encoding::for_bom(&head(&content)?).is_some_and(|(encoding, _)| encoding != UTF_8) {
        let text = encoding_rs_io::DecodeReaderBytes::new(Reader::new(world, content.file));
        content.file = spool(world, text, checks)?.0;
        content
            .limitations
            .push("The file is UTF-16. Byte offsets count its UTF-8 form.".to_owned());
    }
    Ok(content)
}

fn gunzip(world: &dyn World, content: &mut Unwrapped<'_>, checks: &Checks<'_>) -> Result<()> {
    let (mut reader, stored) = (Reader::new(world, content.file), content.file.bytes);
    let (file, failure) = spool(
        world,
        flate2::read::MultiGzDecoder::new(&mut reader),
        checks,
    )?;
    content.damage = failure.map(|kind| match kind {
        io::ErrorKind::UnexpectedEof => Error::truncated("", stored),
        _ => Error::malformed(
            "",
            reader.position(),
            "the gzip data is corrupt, before or",
            TRY_LENIENT,
        ),
    });
    (content.file, content.bytes) = (file, file.bytes);
    content
        .limitations
        .push("The file is gzip-compressed. Byte offsets count the inflated bytes.".to_owned());
    Ok(())
}

fn unzip<'w>(world: &'w dyn World, content: &mut Unwrapped<'w>, checks: &Checks<'_>) -> Result<()> {
    let mut archive = Archive::open(world, content.file)?;
    content.bytes = archive.inflated_bytes;
    (checks.size)(content.bytes)?;
    content.damage = archive.damage.take().or(content.damage.take());
    content.is_archive_of_records = (checks.is_archive_of_records)(archive.names());
    if !content.is_archive_of_records {
        let index = har_member(&archive).map_err(|error| {
            content
                .damage
                .clone()
                .map_or(error, Error::before_any_record)
        })?;
        let (file, failure) = archive.with_member(index, |member| spool(world, member, checks))?;
        if failure.is_some() {
            return Err(archive.corrupt(index).before_any_record());
        }
        content.file = file;
        content.limitations.push(
            "The HAR is in a ZIP archive. Pointers and byte offsets refer to that member."
                .to_owned(),
        );
    }
    content.members = Some(Box::new(archive));
    Ok(())
}

fn har_member(archive: &Archive<'_>) -> Result<usize> {
    let is_har =
        |name: &str| name.to_ascii_lowercase().ends_with(".har") && !name.starts_with("__MACOSX/");
    let found: Vec<_> = (0..archive.names().len())
        .filter(|&index| is_har(&archive.names()[index]))
        .collect();
    let reason = match found[..] {
        [index] => return Ok(index),
        [] => "is a ZIP archive with neither Fiddler sessions nor a HAR in it",
        _ => "is a ZIP archive with several HARs in it",
    };
    Err(Error::argument(
        "capture_path",
        reason,
        "Unpack it, and give one capture.",
    ))
}

/// Spools as much as `source` gives, and says how it failed if it did.
fn spool(
    world: &dyn World,
    mut source: impl Read,
    checks: &Checks<'_>,
) -> Result<(File, Option<io::ErrorKind>)> {
    let (mut spool, mut buffer, mut failure) = (
        Sink::new(world, Destination::Spool)?,
        vec![0; 64 * 1024],
        None,
    );
    loop {
        let count = match source
            .read(&mut buffer)
            .map_err(io::Error::downcast::<Error>)
        {
            Ok(count) => count,
            Err(Ok(from_the_world)) => return Err(from_the_world),
            Err(Err(error)) => {
                failure = Some(error.kind());
                0
            }
        };
        if count == 0 {
            return Ok((spool.finish()?, failure));
        }
        // Gigabytes of one byte are no capture, and need not be inflated to show it.
        if spool.written() == 0
            && count > 4096
            && buffer[..count].iter().all(|&byte| byte == buffer[0])
        {
            return Err((checks.unknown)(&buffer));
        }
        spool.push_bytes(&buffer[..count]);
        spool.check()?;
        (checks.size)(spool.written())?;
    }
}
