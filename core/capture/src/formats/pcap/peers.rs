//! The two ends of a connection.

use core::fmt;
use core::ops::{Index, IndexMut};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Peer {
    Client,
    Server,
}

impl Peer {
    pub const BOTH: [Self; 2] = [Self::Client, Self::Server];

    pub fn other(self) -> Self {
        match self {
            Self::Client => Self::Server,
            Self::Server => Self::Client,
        }
    }
}

impl fmt::Display for Peer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Client => "client",
            Self::Server => "server",
        })
    }
}

/// One value for each peer. Where it concerns data, it is for what that peer sends.
#[derive(Default, Clone, Copy)]
pub(super) struct Both<T> {
    pub client: T,
    pub server: T,
}

impl<T> Both<T> {
    pub fn from_fn(mut value_for: impl FnMut(Peer) -> T) -> Self {
        Self {
            client: value_for(Peer::Client),
            server: value_for(Peer::Server),
        }
    }

    /// The sum of what `measure` gives for the two.
    pub fn sum(&self, measure: impl Fn(&T) -> usize) -> usize {
        measure(&self.client) + measure(&self.server)
    }
}

impl<T> Index<Peer> for Both<T> {
    type Output = T;

    fn index(&self, peer: Peer) -> &T {
        match peer {
            Peer::Client => &self.client,
            Peer::Server => &self.server,
        }
    }
}

impl<T> IndexMut<Peer> for Both<T> {
    fn index_mut(&mut self, peer: Peer) -> &mut T {
        match peer {
            Peer::Client => &mut self.client,
            Peer::Server => &mut self.server,
        }
    }
}
