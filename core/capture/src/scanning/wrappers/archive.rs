//! ZIP archives, with what the `zip` crate leaves to its caller: duplicate names, sizes, and a lost directory.

use alloc::collections::BTreeSet;
use std::io::{
    Read, Seek, SeekFrom, {self},
};

use afterwire_base::prelude::*;
use afterwire_base::world::{File, Window, World};
use zip::ZipArchive;
use zip::read::read_zipfile_from_stream;
use zip::result::ZipError;

use super::Members;
use super::reader::{Reader, blame};
use crate::scanning::losses::TRY_LENIENT;

pub(super) struct Archive<'w> {
    access: Access<'w>,
    names: Vec<String>,
    duplicates: BTreeSet<String>,
    /// The declared size of all members. No member may be larger than it declares.
    pub inflated_bytes: u64,
    /// Set if the directory is lost.
    pub damage: Option<Error>,
}

enum Access<'w> {
    Directory(ZipArchive<Reader<'w>>),
    /// The offset of each member that was found by walking the file from its start.
    Salvaged(Reader<'w>, Vec<u64>),
}

impl<'w> Archive<'w> {
    pub fn open(world: &'w dyn World, file: File) -> Result<Self> {
        let mut zip = match ZipArchive::new(Reader::new(world, file)) {
            Ok(zip) => zip,
            Err(error) => return pass_on(error).and_then(|()| Self::salvage(world, file)),
        };
        let names: Vec<_> = zip.file_names().map(str::to_owned).collect();
        let directory = read_directory(Window::new(world, file), zip.central_directory_start())?;
        if directory.is_encrypted {
            return Err(encrypted());
        }
        let inflated_bytes = match zip.decompressed_size() {
            Some(bytes) => u64::try_from(bytes).unwrap_or(u64::MAX),
            None => (0..names.len())
                .filter_map(|index| zip.by_index_raw(index).ok().map(|member| member.size()))
                .fold(0, u64::saturating_add),
        };
        Ok(Self {
            access: Access::Directory(zip),
            names,
            duplicates: directory.duplicates,
            inflated_bytes,
            damage: None,
        })
    }

    /// The directory is at the end, so a file that is cut short has none. Most members also describe themselves.
    fn salvage(world: &'w dyn World, file: File) -> Result<Self> {
        let (mut reader, mut offset) = (Reader::new(world, file), 0);
        let (mut names, mut offsets, mut inflated_bytes) = (Vec::new(), Vec::new(), 0u64);
        loop {
            match read_zipfile_from_stream(&mut reader) {
                Ok(Some(member)) => {
                    names.push(member.name().to_owned());
                    inflated_bytes = inflated_bytes.saturating_add(member.size());
                }
                Ok(None) => break,
                Err(error) => break pass_on(error)?,
            }
            offsets.push(core::mem::replace(&mut offset, reader.position()));
        }
        let damage = Error::truncated("", file.bytes);
        if names.is_empty() {
            return Err(damage.before_any_record());
        }
        let duplicates = repeated(names.iter().cloned());
        Ok(Self {
            access: Access::Salvaged(reader, offsets),
            names,
            duplicates,
            inflated_bytes,
            damage: Some(damage),
        })
    }

    /// Gives `take` the member's content, which fails to read if it does not match its size or checksum.
    pub fn with_member<T>(
        &mut self,
        index: usize,
        take: impl FnOnce(&mut dyn Read) -> Result<T>,
    ) -> Result<T> {
        let name = &self.names[index];
        if self.duplicates.contains(name) {
            return Err(Error::argument(
                name,
                "is a duplicate member of the archive",
                TRY_LENIENT,
            ));
        }
        let member = match &mut self.access {
            Access::Directory(zip) => zip.by_index(index).map(Some),
            Access::Salvaged(reader, offsets) => reader
                .seek(SeekFrom::Start(offsets[index]))
                .map_err(ZipError::Io)
                .and_then(|_| read_zipfile_from_stream(reader)),
        };
        match member {
            Ok(Some(member)) => take(&mut Declared {
                left: member.size(),
                content: member,
            }),
            Err(ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_)) => {
                Err(Error::argument(
                    name,
                    "is compressed by a method other than deflate",
                    "Pack the archive again with deflate.",
                ))
            }
            other => other
                .map_or_else(pass_on, |_| Ok(()))
                .and(Err(corrupt(name))),
        }
    }

    pub fn corrupt(&self, index: usize) -> Error {
        corrupt(&self.names[index])
    }
}

impl Members for Archive<'_> {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn read(&mut self, index: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let read = self.with_member(index, |member| Ok(member.read_to_end(&mut bytes)))?;
        read.map(|_| bytes)
            .map_err(|error| blame(error, |_| self.corrupt(index)))
    }
}

/// Content that must be as long as it was declared to be.
struct Declared<R> {
    content: R,
    left: u64,
}

impl<R: Read> Read for Declared<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.content.read(buffer)?;
        let is_early_end = count == 0 && !buffer.is_empty() && self.left > 0;
        self.left = self
            .left
            .checked_sub(count as u64)
            .filter(|_| !is_early_end)
            .ok_or(io::ErrorKind::InvalidData)?;
        Ok(count)
    }
}

struct Directory {
    duplicates: BTreeSet<String>,
    is_encrypted: bool,
}

/// Walks the directory's entries, because `zip` merges those of one name without saying so.
fn read_directory(mut window: Window<'_>, mut offset: u64) -> Result<Directory> {
    const FIXED_BYTES: usize = 46;
    let (mut names, mut is_encrypted) = (Vec::new(), false);
    while let Some(&entry) = window
        .from(offset, FIXED_BYTES)?
        .first_chunk::<FIXED_BYTES>()
        .filter(|entry| entry.starts_with(b"PK\x01\x02"))
    {
        let field = |at: usize| usize::from(u16::from_le_bytes([entry[at], entry[at + 1]]));
        let (flags, name_bytes, extra_bytes, comment_bytes) =
            (field(8), field(28), field(30), field(32));
        is_encrypted |= flags & 1 != 0;
        let name = window
            .from(offset + FIXED_BYTES as u64, name_bytes)?
            .get(..name_bytes)
            .unwrap_or_default();
        names.push(String::from_utf8_lossy(name).into_owned());
        offset += (FIXED_BYTES + name_bytes + extra_bytes + comment_bytes) as u64;
    }
    Ok(Directory {
        duplicates: repeated(names.into_iter()),
        is_encrypted,
    })
}

fn repeated(names: impl Iterator<Item = String>) -> BTreeSet<String> {
    let mut seen = BTreeSet::new();
    names.filter_map(|name| seen.replace(name)).collect()
}

/// Fails if the world failed. A fault of the file is the caller's to name.
fn pass_on(error: ZipError) -> Result<()> {
    match error {
        ZipError::Io(error) => error.downcast().map_or(Ok(()), Err),
        _ => Ok(()),
    }
}

fn corrupt(name: &str) -> Error {
    Error::argument(name, "is a corrupt member of the archive", TRY_LENIENT)
}

fn encrypted() -> Error {
    let remedy = "Open it with its password in the tool that wrote it, and save it without one.";
    Error::new(Code::UnsupportedTarget, "the archive is encrypted", remedy)
        .issue("capture_path", "is an encrypted archive")
}
