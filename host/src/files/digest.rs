//! SHA-256, on another core once there is enough to hash.

use std::sync::mpsc::{self, SyncSender};
use std::thread::JoinHandle;
use std::{fs, io};

use sha2::{Digest as _, Sha256};

use super::read_at;
use crate::watch::Watch;

/// Less is hashed before a thread has started.
const NEAR_BYTES: usize = 1 << 20;

/// How many pieces may wait for the thread.
const QUEUED: usize = 8;

/// A digest of what is written.
pub(super) enum Running {
    Here(Sha256, usize),
    Beside(SyncSender<Vec<u8>>, JoinHandle<Sha256>),
}

impl Running {
    pub fn new() -> Self {
        Self::Here(Sha256::new(), 0)
    }

    pub fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Here(digest, length) => {
                digest.update(bytes);
                *length += bytes.len();
                if *length > NEAR_BYTES {
                    let (digest, (sender, pieces)) = (digest.clone(), mpsc::sync_channel(QUEUED));
                    let hash = move || pieces.iter().fold(digest, Sha256::chain_update);
                    *self = Self::Beside(sender, std::thread::spawn(hash));
                }
            }
            // A thread that has ended early is noticed by `finish`.
            Self::Beside(sender, _) => drop(sender.send(bytes.to_vec())),
        }
    }

    pub fn finish(self) -> Option<[u8; 32]> {
        let digest = match self {
            Self::Here(digest, _) => digest,
            Self::Beside(sender, thread) => {
                drop(sender);
                thread.join().ok()?
            }
        };
        Some(digest.finalize().into())
    }
}

/// It ends early, with a useless result, once `watch` is stopped.
pub(super) fn of_file(file: &fs::File, watch: &Watch) -> io::Result<[u8; 32]> {
    let (mut digest, mut offset) = (Sha256::new(), 0);
    loop {
        let chunk = read_at(file, offset, 256 * 1024)?;
        if chunk.is_empty() || watch.check().is_err() {
            return Ok(digest.finalize().into());
        }
        digest.update(&chunk);
        offset += chunk.len() as u64;
    }
}
