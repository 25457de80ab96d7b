//! Opens a ZIP archive, and gives the content of its members.
//!
//! This adds what the `zip` crate leaves to its caller: duplicate names are noticed, sizes are
//! enforced, and an archive that has lost its directory is read as far as it goes.
//!
//! Invariant: no member yields more bytes than it declares, so the declared sizes can be checked
//! against a limit before anything is inflated.

use alloc::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read, Seek, SeekFrom};

use afterwire_base::prelude::*;
use afterwire_base::world::{File, Window, World};
use zip::ZipArchive;
use zip::read::read_zipfile_from_stream;
use zip::result::ZipError;

use super::file_reader::{FileReader, world_error};
use super::{Inflated, Members};
use crate::scanning::losses::TRY_LENIENT;
use crate::scanning::memory;

/// A member up to this size is always read. So much of a larger one is, which holds any HTTP head.
const ALWAYS_READ_BYTES: u64 = 1 << 20;

/// How many times a member must fit into the memory: as it is, decoded, and on its way out.
const WORKING_COPIES: usize = 3;

/// An open ZIP archive.
pub(super) struct Archive<'w> {
    access: Access<'w>,
    names: Vec<String>,
    /// The names that several members have. None of those members can be read.
    duplicate_names: BTreeSet<String>,
    /// The sum of the sizes that the members declare.
    pub inflated_bytes: u64,
    /// Set if the directory is lost.
    pub damage: Option<Error>,
    /// The large members that have been read, by index. Free memory varies, so what was decided of
    /// each is kept, and a record is the same each time that it is read.
    large_members: BTreeMap<usize, LargeMember>,
}

struct LargeMember {
    size: u64,
    is_held_back: bool,
}

/// How a member is found by its index.
enum Access<'w> {
    /// Through the archive's directory.
    Directory(ZipArchive<FileReader<'w>>),
    /// By the offsets that a walk from the start of the file found.
    Salvaged {
        reader: FileReader<'w>,
        member_offsets: Vec<u64>,
    },
}

impl<'w> Archive<'w> {
    /// Lists the members by the directory or, if that cannot be read, by [`Self::salvage`].
    /// Refuses an archive whose directory lists an encrypted member.
    pub fn open(world: &'w dyn World, file: File) -> Result<Self> {
        let mut zip = match ZipArchive::new(FileReader::new(world, file)) {
            Ok(zip) => zip,
            Err(error) => {
                fail_on_world_error(error)?;
                return Self::salvage(world, file);
            }
        };
        let names: Vec<_> = zip.file_names().map(str::to_owned).collect();
        let directory = read_directory(Window::new(world, file), zip.central_directory_start())?;
        if directory.has_encrypted_member {
            return Err(encrypted_archive());
        }
        let inflated_bytes = sum_declared_sizes(&mut zip);
        Ok(Self {
            access: Access::Directory(zip),
            names,
            duplicate_names: directory.duplicate_names,
            inflated_bytes,
            damage: None,
            large_members: BTreeMap::new(),
        })
    }

    /// Lists the members by the header in front of each, up to the first that cannot be read.
    ///
    /// The directory is at the end of an archive, so a file that is cut short has none.
    fn salvage(world: &'w dyn World, file: File) -> Result<Self> {
        let mut reader = FileReader::new(world, file);
        let mut names = Vec::new();
        let mut member_offsets = Vec::new();
        let mut inflated_bytes = 0u64;
        loop {
            let offset = reader.position();
            match read_zipfile_from_stream(&mut reader) {
                // Dropping `member` moves the reader past its content, to the next header.
                Ok(Some(member)) => {
                    names.push(member.name().to_owned());
                    member_offsets.push(offset);
                    inflated_bytes = inflated_bytes.saturating_add(member.size());
                }
                Ok(None) => break,
                Err(error) => {
                    fail_on_world_error(error)?;
                    break;
                }
            }
        }

        let damage = Error::truncated("", file.bytes);
        if names.is_empty() {
            return Err(damage.before_any_record());
        }
        let duplicate_names = find_duplicates(names.iter().cloned());
        Ok(Self {
            access: Access::Salvaged {
                reader,
                member_offsets,
            },
            names,
            duplicate_names,
            inflated_bytes,
            damage: Some(damage),
            large_members: BTreeMap::new(),
        })
    }

    /// Gives `consume` a reader of the member's content. That reader fails if the content does not
    /// match its declared size or its checksum.
    pub fn with_member<T>(
        &mut self,
        index: usize,
        consume: impl FnOnce(&mut dyn Read) -> Result<T>,
    ) -> Result<T> {
        self.with_sized_member(index, |member, _size| consume(member))
    }

    /// Like [`Self::with_member`], and also gives `consume` the size that the member declares.
    fn with_sized_member<T>(
        &mut self,
        index: usize,
        consume: impl FnOnce(&mut dyn Read, u64) -> Result<T>,
    ) -> Result<T> {
        let name = &self.names[index];
        if self.duplicate_names.contains(name) {
            let reason = "is a duplicate member of the archive";
            return Err(Error::argument(name, reason, TRY_LENIENT));
        }

        let opened = match &mut self.access {
            Access::Directory(zip) => zip.by_index(index).map(Some),
            Access::Salvaged {
                reader,
                member_offsets,
            } => match reader.seek(SeekFrom::Start(member_offsets[index])) {
                Ok(_) => read_zipfile_from_stream(reader),
                Err(error) => Err(ZipError::Io(error)),
            },
        };
        match opened {
            Ok(Some(member)) => {
                let size = member.size();
                let mut reader = ExactSizeReader {
                    bytes_left: size,
                    content: member,
                };
                consume(&mut reader, size)
            }
            Ok(None) => Err(corrupt_member(name)),
            Err(ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_)) => {
                Err(unsupported_compression(name))
            }
            Err(error) => {
                fail_on_world_error(error)?;
                Err(corrupt_member(name))
            }
        }
    }

    /// The error for the member at `index`, when its content fails to read.
    pub fn corrupt_member(&self, index: usize) -> Error {
        corrupt_member(&self.names[index])
    }
}

impl Members for Archive<'_> {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn read(&mut self, index: usize) -> Result<Inflated> {
        let decided = self
            .large_members
            .get(&index)
            .map(|member| member.is_held_back);
        let outcome = self.with_sized_member(index, |member, size| {
            let is_held_back = decided.unwrap_or_else(|| {
                size > ALWAYS_READ_BYTES && !memory::fits::<WORKING_COPIES>(size)
            });
            let kept_bytes = if is_held_back {
                ALWAYS_READ_BYTES
            } else {
                size
            };
            let bytes = read_start(member, kept_bytes);
            Ok(bytes.map(|bytes| (bytes, LargeMember { size, is_held_back })))
        })?;
        let (bytes, member) = outcome
            .map_err(|error| world_error(error).unwrap_or_else(|| self.corrupt_member(index)))?;

        let is_held_back = member.is_held_back;
        if member.size > ALWAYS_READ_BYTES {
            self.large_members.insert(index, member);
        }
        Ok(Inflated {
            bytes,
            is_held_back,
        })
    }

    fn warnings(&self) -> Vec<String> {
        let held_back = self
            .large_members
            .iter()
            .filter(|(_, member)| member.is_held_back);
        memory::held_back_warnings(
            held_back.map(|(&index, member)| (self.names[index].clone(), member.size)),
        )
    }
}

/// The first `length` bytes of `member`. The rest is read too, since its checksum is at its end.
///
/// The buffer never grows, so an error is the member's, and never one of memory.
fn read_start(member: &mut dyn Read, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length as usize);
    member.take(length).read_to_end(&mut bytes)?;
    io::copy(member, &mut io::sink())?;
    Ok(bytes)
}

/// The sum of the members' sizes after inflating, as the directory declares them.
fn sum_declared_sizes(zip: &mut ZipArchive<FileReader<'_>>) -> u64 {
    if let Some(total) = zip.decompressed_size() {
        return u64::try_from(total).unwrap_or(u64::MAX);
    }
    // `zip` gives no total if a member was written as a stream, with its size after its content.
    let mut total = 0u64;
    for index in 0..zip.len() {
        if let Ok(member) = zip.by_index_raw(index) {
            total = total.saturating_add(member.size());
        }
    }
    total
}

/// Fails to read if its content is longer or shorter than it was declared to be.
struct ExactSizeReader<R> {
    content: R,
    bytes_left: u64,
}

impl<R: Read> Read for ExactSizeReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.content.read(buffer)?;
        let has_ended = count == 0 && !buffer.is_empty();
        let is_too_short = has_ended && self.bytes_left > 0;
        let is_too_long = count as u64 > self.bytes_left;
        if is_too_short || is_too_long {
            return Err(io::ErrorKind::InvalidData.into());
        }
        self.bytes_left -= count as u64;
        Ok(count)
    }
}

/// What we look up in the directory ourselves.
struct Directory {
    duplicate_names: BTreeSet<String>,
    has_encrypted_member: bool,
}

/// Walks the directory's entries from `offset`, because `zip` merges entries of one name without
/// saying so.
fn read_directory(mut window: Window<'_>, mut offset: u64) -> Result<Directory> {
    let mut names = Vec::new();
    let mut has_encrypted_member = false;
    while let Some(header) = EntryHeader::parse(window.bytes_at(offset, EntryHeader::BYTES)?) {
        has_encrypted_member |= header.is_encrypted;

        let after_header =
            window.bytes_at(offset + EntryHeader::BYTES as u64, header.name_bytes)?;
        let name = after_header.get(..header.name_bytes).unwrap_or_default();
        names.push(String::from_utf8_lossy(name).into_owned());

        offset += header.entry_bytes as u64;
    }
    Ok(Directory {
        duplicate_names: find_duplicates(names.into_iter()),
        has_encrypted_member,
    })
}

/// The fixed part of an entry in the directory. The member's name, an extra field and a comment
/// follow it, in that order.
struct EntryHeader {
    is_encrypted: bool,
    name_bytes: usize,
    /// The length of the whole entry, with all that follows the fixed part.
    entry_bytes: usize,
}

impl EntryHeader {
    const BYTES: usize = 46;
    const MAGIC: &[u8] = b"PK\x01\x02";

    // Where each 16-bit field is.
    const FLAGS_AT: usize = 8;
    const NAME_LENGTH_AT: usize = 28;
    const EXTRA_LENGTH_AT: usize = 30;
    const COMMENT_LENGTH_AT: usize = 32;

    const ENCRYPTED_FLAG: usize = 1;

    /// The header that `bytes` starts with, or `None` past the last entry.
    fn parse(bytes: &[u8]) -> Option<Self> {
        let header = bytes.first_chunk::<{ EntryHeader::BYTES }>()?;
        if !header.starts_with(Self::MAGIC) {
            return None;
        }
        let field = |at: usize| usize::from(u16::from_le_bytes([header[at], header[at + 1]]));
        let name_bytes = field(Self::NAME_LENGTH_AT);
        let extra_bytes = field(Self::EXTRA_LENGTH_AT);
        let comment_bytes = field(Self::COMMENT_LENGTH_AT);
        Some(Self {
            is_encrypted: field(Self::FLAGS_AT) & Self::ENCRYPTED_FLAG != 0,
            name_bytes,
            entry_bytes: Self::BYTES + name_bytes + extra_bytes + comment_bytes,
        })
    }
}

/// The names that occur more than once.
fn find_duplicates(names: impl Iterator<Item = String>) -> BTreeSet<String> {
    let mut seen = BTreeSet::new();
    // `replace` gives back the equal name that was in the set already, if there was one.
    names.filter_map(|name| seen.replace(name)).collect()
}

/// Fails if `error` came from the world, as a failed read from the disk does. Otherwise the
/// archive is at fault, and the caller decides what that means.
fn fail_on_world_error(error: ZipError) -> Result<()> {
    if let ZipError::Io(error) = error
        && let Some(error) = world_error(error)
    {
        return Err(error);
    }
    Ok(())
}

fn corrupt_member(name: &str) -> Error {
    Error::argument(name, "is a corrupt member of the archive", TRY_LENIENT)
}

fn unsupported_compression(name: &str) -> Error {
    let reason = "is compressed by a method other than deflate";
    Error::argument(name, reason, "Pack the archive again with deflate.")
}

fn encrypted_archive() -> Error {
    let remedy = "Open it with its password in the tool that wrote it, and save it without one.";
    Error::new(Code::UnsupportedTarget, "the archive is encrypted", remedy)
        .issue("capture_path", "is an encrypted archive")
}
