//! SHA-256 of a file, or of bytes as they are written.
//!
//! A long run of bytes is hashed on a thread of its own, so that the engine need not wait for it.

use std::fs::File;
use std::io;
use std::sync::mpsc::{self, SyncSender};
use std::thread::{self, JoinHandle};

use sha2::{Digest as _, Sha256};

use super::unnamed::read_at;
use crate::watch::Watch;

/// A digest moves to a thread after this many bytes. For fewer, a thread is not worth starting.
const INLINE_BYTES: usize = 1 << 20;

/// How many chunks may wait for the thread before the writer has to.
const QUEUED_CHUNKS: usize = 8;

/// How much of a file is read at a time.
const FILE_CHUNK_BYTES: u32 = 256 << 10;

/// A digest that is still taking bytes.
pub enum RunningDigest {
    /// It hashes on the writer's thread.
    Inline { hasher: Sha256, hashed_bytes: usize },
    /// It sends each chunk to a thread, which gives the hasher back when the channel is closed.
    Threaded {
        chunks: SyncSender<Vec<u8>>,
        thread: JoinHandle<Sha256>,
    },
}

impl RunningDigest {
    pub fn new() -> Self {
        Self::Inline {
            hasher: Sha256::new(),
            hashed_bytes: 0,
        }
    }

    /// Adds `bytes`, and moves to a thread once there have been more than [`INLINE_BYTES`].
    pub fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Inline {
                hasher,
                hashed_bytes,
            } => {
                hasher.update(bytes);
                *hashed_bytes += bytes.len();
                if *hashed_bytes > INLINE_BYTES {
                    *self = Self::continue_on_thread(hasher.clone());
                }
            }
            Self::Threaded { chunks, .. } => {
                // This fails only if the thread has panicked, which `finish` notices.
                let _ = chunks.send(bytes.to_vec());
            }
        }
    }

    fn continue_on_thread(mut hasher: Sha256) -> Self {
        let (chunks, received_chunks) = mpsc::sync_channel(QUEUED_CHUNKS);
        let thread = thread::spawn(move || {
            for chunk in received_chunks {
                hasher.update(chunk);
            }
            hasher
        });
        Self::Threaded { chunks, thread }
    }

    /// The digest of all the bytes. `None` if the thread has panicked.
    pub fn finish(self) -> Option<[u8; 32]> {
        let hasher = match self {
            Self::Inline { hasher, .. } => hasher,
            Self::Threaded { chunks, thread } => {
                // Closing the channel ends the thread's loop.
                drop(chunks);
                thread.join().ok()?
            }
        };
        Some(hasher.finalize().into())
    }
}

/// The digest of a whole file.
///
/// Once `watch` is stopped it ends early, with a useless digest, so check `watch` afterwards.
pub fn hash_file(file: &File, watch: &Watch) -> io::Result<[u8; 32]> {
    let mut hasher = Sha256::new();
    let mut offset = 0;
    loop {
        let chunk = read_at(file, offset, FILE_CHUNK_BYTES)?;
        if chunk.is_empty() || watch.check_not_stopped().is_err() {
            return Ok(hasher.finalize().into());
        }
        hasher.update(&chunk);
        offset += chunk.len() as u64;
    }
}
