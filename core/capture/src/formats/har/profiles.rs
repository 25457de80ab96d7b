//! The deviations that each known producer writes in a stock export, which strict validation therefore admits.
//!
//! A row excuses single members. A missing request or response, false base64 and a cut file are in none.

use afterwire_base::tree::Value;

use super::check::Fault::{self, *};
use super::check::Rule;

pub(super) struct Profile {
    pub name: &'static str,
    /// Values of `log.creator.name`.
    creators: &'static [&'static str],
    /// An object, some of its members, and the faults that they may have.
    writes: &'static [(&'static str, &'static [&'static str], &'static [Fault])],
}

/// Browsers send `[`, `|` and the like as they are, and so their traffic is recorded.
const UNESCAPED_URL: (&str, &[&str], &[Fault]) = ("request", &["url"], &[Unescaped]);
const VERSION_1_1: (&str, &[&str], &[Fault]) = ("log", &["version"], &[Version11]);
const BARE_CONTENT: (&str, &[&str], &[Fault]) = ("content", &["size", "mimeType"], &[Missing]);
const UNMEASURED_PHASES: (&str, &[&str], &[Fault]) =
    ("timings", &["send", "wait", "receive"], &[MinusOne]);
const PAGE_EVENTS: &[&str] = &["onContentLoad", "onLoad"];

static PROFILES: &[Profile] = &[
    Profile {
        name: "chromium",
        creators: &["WebInspector"],
        writes: &[
            UNESCAPED_URL,
            BARE_CONTENT,
            ("entry", &["serverIPAddress"], &[Empty, BracketedIpv6]),
            ("timings", &["blocked"], &[Negative]),
            ("pageTimings", PAGE_EVENTS, &[Null]),
        ],
    },
    Profile {
        name: "firefox",
        creators: &["Firefox"],
        writes: &[
            UNESCAPED_URL,
            VERSION_1_1,
            BARE_CONTENT,
            ("entry", &["time"], &[Null]),
            ("timings", &["send", "wait", "receive"], &[Missing]),
            ("request", &["headersSize"], &[Missing, Null]),
            ("response", &["headersSize", "bodySize"], &[Missing, Null]),
            (
                "cacheEntry",
                &["lastAccess", "eTag", "hitCount"],
                &[Missing],
            ),
            ("cacheEntry", &["expires"], &[NotDateTime]),
            ("pageTimings", PAGE_EVENTS, &[Negative]),
        ],
    },
    Profile {
        name: "safari",
        creators: &["WebKit Web Inspector"],
        writes: &[UNESCAPED_URL],
    },
    Profile {
        name: "charles",
        creators: &["Charles Proxy"],
        writes: &[
            UNESCAPED_URL,
            ("response", &["redirectURL", "statusText"], &[Null]),
            ("content", &["mimeType"], &[Null]),
            ("cookie", &["path", "domain", "comment"], &[Null]),
            ("cookie", &["expires"], &[NotDateTime]),
        ],
    },
    Profile {
        name: "fiddler",
        creators: &["Fiddler"],
        writes: &[
            UNESCAPED_URL,
            ("log", &["pages"], &[Null]),
            ("entry", &["serverIPAddress"], &[ZonedIpv6]),
            ("cookie", &["httpOnly", "secure"], &[IsText]),
        ],
    },
    Profile {
        name: "proxyman",
        creators: &["Proxyman"],
        writes: &[UNESCAPED_URL, UNMEASURED_PHASES],
    },
    Profile {
        name: "playwright",
        creators: &["Playwright"],
        writes: &[
            UNESCAPED_URL,
            UNMEASURED_PHASES,
            ("entry", &["time"], &[MinusOne]),
            ("entry", &["serverIPAddress"], &[BracketedIpv6]),
        ],
    },
    Profile {
        name: "mitmproxy",
        creators: &["mitmproxy"],
        writes: &[
            UNESCAPED_URL,
            BARE_CONTENT,
            ("postData", &["text"], &[Null]),
        ],
    },
    Profile {
        name: "polly",
        creators: &["Polly.JS"],
        writes: &[("header", &["value"], &[IsList])],
    },
    Profile {
        name: "webpagetest",
        creators: &["WebPagetest"],
        writes: &[UNESCAPED_URL, VERSION_1_1],
    },
    Profile {
        name: "chrome-har",
        creators: &["chrome-har", "Chrome HAR Capturer"],
        writes: &[UNESCAPED_URL],
    },
    Profile {
        name: "firebug",
        creators: &["Firebug"],
        writes: &[
            UNESCAPED_URL,
            VERSION_1_1,
            ("cookie", &["expires"], &[NotDateTime]),
        ],
    },
    Profile {
        name: "internet-explorer",
        creators: &["Internet Explorer Network Inspector"],
        writes: &[
            UNESCAPED_URL,
            VERSION_1_1,
            ("request", &["cookies"], &[IsObject]),
        ],
    },
    Profile {
        name: "alta",
        creators: &["Alta Proxy"],
        writes: &[("timings", &["send"], &[Missing])],
    },
];

pub(super) fn of(creator: Value<'_>) -> Option<&'static Profile> {
    PROFILES
        .iter()
        .find(|profile| profile.creators.iter().any(|name| creator.is_text(name)))
}

pub(super) fn excuses(profile: Option<&Profile>, rule: Rule) -> bool {
    // HAR 1.2 tells every reader to ignore one.
    rule.fault == ByteOrderMark
        || profile.into_iter().flat_map(|profile| profile.writes).any(
            |(object, members, faults)| {
                *object == rule.object
                    && members.contains(&rule.member)
                    && faults.contains(&rule.fault)
            },
        )
}
