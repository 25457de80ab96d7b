//! The deviations that each known producer writes in a stock export, which strict validation
//! therefore admits.
//!
//! The name of a HAR's creator goes in, and that producer's [`Profile`] comes out. A profile excuses
//! single faults of single members. None excuses a missing request or response, invalid base64 or
//! a file that is cut short.

use afterwire_base::tree::Value;

use super::fault::Fault::{self, *};
use super::fault::Rule;

/// A known producer of HARs.
pub(super) struct Profile {
    /// What Evidence calls the producer.
    pub name: &'static str,
    /// What the producer calls itself in `log.creator.name`.
    creator_names: &'static [&'static str],
    known_faults: &'static [Excuse],
}

impl Profile {
    /// The profile for that value of `log.creator.name`, if it names a known producer exactly.
    pub fn for_creator(creator_name: Value<'_>) -> Option<&'static Self> {
        PROFILES.iter().find(|profile| {
            let mut known_names = profile.creator_names.iter();
            known_names.any(|name| creator_name.is_text(name))
        })
    }

    /// Whether this producer is known to break `rule`.
    pub fn excuses(&self, rule: Rule) -> bool {
        self.known_faults.iter().any(|excuse| {
            excuse.object == rule.object
                && excuse.members.contains(&rule.member)
                && excuse.faults.contains(&rule.fault)
        })
    }
}

/// Allows each of these members of one kind of object to have any of these faults.
struct Excuse {
    object: &'static str,
    members: &'static [&'static str],
    faults: &'static [Fault],
}

/// Makes an [`Excuse`] in one line of the table below.
const fn excuse(
    object: &'static str,
    members: &'static [&'static str],
    faults: &'static [Fault],
) -> Excuse {
    Excuse {
        object,
        members,
        faults,
    }
}

/// Browsers send `[`, `|` and the like without escapes, and producers record what was sent.
const UNESCAPED_URL: Excuse = excuse("request", &["url"], &[Unescaped]);
const VERSION_1_1: Excuse = excuse("log", &["version"], &[Version11]);
const BARE_CONTENT: Excuse = excuse("content", &["size", "mimeType"], &[Missing]);
/// HAR allows -1 only for the optional phases, but some producers use it for any.
const UNMEASURED_PHASES: Excuse = excuse("timings", &["send", "wait", "receive"], &[MinusOne]);
/// A server may let a cookie live past the year 9999, which JavaScript writes as in `+033715`.
const FAR_EXPIRY: Excuse = excuse("cookie", &["expires"], &[ExpandedYear]);
const ANY_EXPIRY: Excuse = excuse("cookie", &["expires"], &[NotDateTime, Empty, ExpandedYear]);
const PAGE_EVENTS: &[&str] = &["onContentLoad", "onLoad"];

static PROFILES: &[Profile] = &[
    Profile {
        name: "chromium",
        creator_names: &["WebInspector"],
        known_faults: &[
            FAR_EXPIRY,
            UNESCAPED_URL,
            BARE_CONTENT,
            excuse("entry", &["serverIPAddress"], &[Empty, BracketedIpv6]),
            excuse("timings", &["blocked"], &[Negative]),
            excuse("pageTimings", PAGE_EVENTS, &[Null]),
        ],
    },
    Profile {
        name: "firefox",
        creator_names: &["Firefox"],
        known_faults: &[
            FAR_EXPIRY,
            UNESCAPED_URL,
            VERSION_1_1,
            BARE_CONTENT,
            excuse("entry", &["time"], &[Null]),
            excuse("timings", &["send", "wait", "receive"], &[Missing]),
            excuse("request", &["headersSize"], &[Missing, Null]),
            excuse("response", &["headersSize", "bodySize"], &[Missing, Null]),
            excuse(
                "cacheEntry",
                &["lastAccess", "eTag", "hitCount"],
                &[Missing],
            ),
            excuse("cacheEntry", &["expires"], &[NotDateTime]),
            excuse("pageTimings", PAGE_EVENTS, &[Negative]),
        ],
    },
    Profile {
        name: "safari",
        creator_names: &["WebKit Web Inspector"],
        known_faults: &[
            UNESCAPED_URL,
            FAR_EXPIRY,
            // For a session cookie.
            excuse("cookie", &["expires"], &[Empty]),
        ],
    },
    Profile {
        name: "charles",
        creator_names: &["Charles Proxy"],
        known_faults: &[
            UNESCAPED_URL,
            excuse("response", &["redirectURL", "statusText"], &[Null]),
            excuse("content", &["mimeType"], &[Null]),
            excuse("cookie", &["path", "domain", "comment"], &[Null]),
            ANY_EXPIRY,
        ],
    },
    Profile {
        name: "fiddler",
        creator_names: &["Fiddler"],
        known_faults: &[
            UNESCAPED_URL,
            excuse("log", &["pages"], &[Null]),
            excuse("entry", &["serverIPAddress"], &[ZonedIpv6]),
            excuse("cookie", &["httpOnly", "secure"], &[IsText]),
        ],
    },
    Profile {
        name: "proxyman",
        creator_names: &["Proxyman"],
        known_faults: &[UNESCAPED_URL, UNMEASURED_PHASES],
    },
    Profile {
        name: "playwright",
        creator_names: &["Playwright"],
        known_faults: &[
            FAR_EXPIRY,
            UNESCAPED_URL,
            UNMEASURED_PHASES,
            excuse("entry", &["time"], &[MinusOne]),
            excuse("entry", &["serverIPAddress"], &[BracketedIpv6]),
        ],
    },
    Profile {
        name: "mitmproxy",
        creator_names: &["mitmproxy"],
        known_faults: &[
            UNESCAPED_URL,
            BARE_CONTENT,
            excuse("postData", &["text"], &[Null]),
            // From the end of the request to the start of the response, which may have come first.
            excuse("timings", &["wait"], &[Negative]),
        ],
    },
    Profile {
        name: "polly",
        creator_names: &["Polly.JS"],
        known_faults: &[FAR_EXPIRY, excuse("header", &["value"], &[IsList])],
    },
    Profile {
        name: "webpagetest",
        creator_names: &["WebPagetest"],
        known_faults: &[UNESCAPED_URL, VERSION_1_1],
    },
    Profile {
        name: "chrome-har",
        creator_names: &["chrome-har", "Chrome HAR Capturer"],
        known_faults: &[FAR_EXPIRY, UNESCAPED_URL],
    },
    Profile {
        name: "firebug",
        creator_names: &["Firebug"],
        known_faults: &[UNESCAPED_URL, VERSION_1_1, ANY_EXPIRY],
    },
    Profile {
        name: "internet-explorer",
        creator_names: &["Internet Explorer Network Inspector"],
        known_faults: &[
            UNESCAPED_URL,
            VERSION_1_1,
            excuse("request", &["cookies"], &[IsObject]),
        ],
    },
    Profile {
        name: "alta",
        creator_names: &["Alta Proxy"],
        known_faults: &[excuse("timings", &["send"], &[Missing])],
    },
];
