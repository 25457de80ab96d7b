//! Works out the phases of a request from the times of its events, and those of its connection.

use crate::formats::wire::Phases;

/// When something began and ended, in the milliseconds of the browser's clock.
#[derive(Default, Clone, Copy)]
pub(super) struct Interval {
    pub begin: Option<i64>,
    pub end: Option<i64>,
}

/// How a connection was set up. `connect` includes `tls`.
#[derive(Default, Clone, Copy)]
pub(super) struct Setup {
    pub dns: Interval,
    pub connect: Interval,
    pub tls: Interval,
}

/// The times of one request.
#[derive(Default, Clone, Copy)]
pub(super) struct Timing {
    pub started: i64,
    pub send: Interval,
    pub answered: Option<i64>,
    pub ended: Option<i64>,
}

impl Interval {
    pub fn new(begin: Option<i64>, end: Option<i64>) -> Self {
        Self { begin, end }
    }

    fn length(self) -> Option<f64> {
        let length = self.end?.checked_sub(self.begin?)?;
        (length >= 0).then_some(length as f64)
    }

    /// The length of the part of it that lies in `other`.
    fn length_within(self, other: Self) -> Option<f64> {
        Self::new(
            Some(self.begin?.max(other.begin?)),
            Some(self.end?.min(other.end?)),
        )
        .length()
    }
}

impl Timing {
    pub fn total(self) -> Option<f64> {
        Interval::new(Some(self.started), self.ended).length()
    }

    /// Of a connection's setup, only what the request had to wait for is counted.
    pub fn phases(self, setup: Setup) -> Phases {
        let waiting = Interval::new(Some(self.started), self.send.begin);
        let dns = setup.dns.length_within(waiting);
        let connect = setup.connect.length_within(waiting);
        let explained = dns.unwrap_or(0.0) + connect.unwrap_or(0.0);
        Phases {
            blocked: waiting.length().map(|length| (length - explained).max(0.0)),
            dns,
            connect,
            ssl: setup.tls.length_within(waiting),
            send: self.send.length(),
            wait: Interval::new(self.send.end, self.answered).length(),
            receive: Interval::new(self.answered, self.ended).length(),
        }
    }
}
