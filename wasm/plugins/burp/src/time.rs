//! Turns a time as Java prints it into one in UTC. A zone that is unknown or ambiguous gives none.

use jiff::Timestamp;

/// Each offset from UTC, and Java's names for it.
///
/// `BST`, `CST` and `IST` are left out, since each stands for several zones with many users.
const ZONES: &[(&str, &[&str])] = &[
    ("-10:00", &["HST"]),
    ("-09:00", &["AKST"]),
    ("-08:00", &["AKDT", "PST"]),
    ("-07:00", &["MST", "PDT"]),
    ("-06:00", &["MDT"]),
    ("-05:00", &["CDT", "COT", "EST", "PET"]),
    ("-04:00", &["EDT"]),
    ("-03:00", &["ADT", "ART", "BRT"]),
    ("+00:00", &["GMT", "UTC", "WET"]),
    ("+01:00", &["CET", "WAT", "WEST"]),
    ("+02:00", &["CAT", "CEST", "EET", "SAST"]),
    ("+03:00", &["EAT", "EEST", "IDT", "MSK", "TRT"]),
    ("+05:00", &["PKT"]),
    ("+05:45", &["NPT"]),
    ("+07:00", &["ICT", "WIB"]),
    ("+08:00", &["AWST", "HKT", "MYT", "PHT", "SGT"]),
    ("+09:00", &["JST", "KST"]),
    ("+09:30", &["ACST"]),
    ("+10:00", &["AEST"]),
    ("+10:30", &["ACDT"]),
    ("+11:00", &["AEDT"]),
    ("+12:00", &["NZST"]),
    ("+13:00", &["NZDT"]),
];

/// `Mon Jan 05 09:00:00 CET 2026` gives `2026-01-05T08:00:00Z`.
pub(crate) fn to_utc(java_time: &str) -> Option<String> {
    let words: Vec<&str> = java_time.split_whitespace().collect();
    let [_weekday, month, day, clock, zone, year] = words[..] else {
        return None;
    };
    let offset = utc_offset(zone)?;
    let with_offset = format!("{year} {month} {day} {clock} {offset}");
    let timestamp = Timestamp::strptime("%Y %b %d %T %:z", with_offset).ok()?;
    Some(timestamp.to_string())
}

/// `+01:00` for `CET`, and `+05:30` for `GMT+05:30`.
fn utc_offset(zone: &str) -> Option<&str> {
    for (offset, names) in ZONES {
        if names.contains(&zone) {
            return Some(offset);
        }
    }
    zone.strip_prefix("GMT")
}
