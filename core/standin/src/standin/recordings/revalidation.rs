//! Turns a recorded 304 into the 200 that it stands for, since a fresh client has nothing in its cache.

use afterwire_api::value::{Map, Name};
use afterwire_base::prelude::*;

use super::Recording;

/// Gives each 304 the body that it confirmed, if the capture has that. `etags` has a digest of each `ETag`, by ordinal.
pub fn resolve(recordings: &mut Map<u64, Box<Recording>>, etags: &Map<u64, u64>) {
    if recordings.values().all(|recording| recording.status != 304) {
        return;
    }
    let mut by_location = Map::<(usize, Name), Vec<u64>>::default();
    let mut by_etag = Map::<(usize, u64), Vec<u64>>::default();
    for recording in recordings.values().filter(|recording| has_body(recording)) {
        let (origin, ordinal) = (recording.origin, recording.ordinal);
        let location = recording.line.location().into();
        by_location
            .entry((origin, location))
            .or_default()
            .push(ordinal);
        if let Some(&etag) = etags.get(&ordinal) {
            by_etag.entry((origin, etag)).or_default().push(ordinal);
        }
    }

    for index in 0..recordings.len() {
        let confirmation = &recordings[index];
        if confirmation.status != 304 {
            continue;
        }
        let etag = etags.get(&confirmation.ordinal);
        let listed = |ordinals: Option<&Vec<u64>>| {
            let ordinals = ordinals.into_iter().flatten();
            Vec::from_iter(ordinals.map(|ordinal| &*recordings[ordinal]))
        };
        let at_path =
            listed(by_location.get(&(confirmation.origin, confirmation.line.location().into())));
        let with_etag = listed(etag.and_then(|&etag| by_etag.get(&(confirmation.origin, etag))));
        let source = match has_body(confirmation) {
            true => Some(&**confirmation),
            false => confirmed(confirmation, &at_path, etags).or_else(|| only_body(&with_etag)),
        };
        let Some(source) = source else {
            continue;
        };
        let (headers, body, account, digest) =
            (source.headers, source.body, source.account, source.digest);
        let content_type = source.content_type.clone();

        let confirmation = &mut recordings[index];
        confirmation.status = 200;
        confirmation.headers = headers;
        confirmation.content_type = content_type;
        confirmation.body = body;
        confirmation.account = account;
        confirmation.digest = digest;
    }
}

/// Chromium writes the cached body into the record of a 304.
fn has_body(recording: &Recording) -> bool {
    match (recording.status, recording.body) {
        (200, Some(_)) => &*recording.line.method == "GET",
        (304, Some(body)) => body.length > 0,
        _ => false,
    }
}

/// Of the recordings at its path: one with its `ETag`, else the last one of its URL, else any of a file that does not change.
fn confirmed<'r>(
    confirmation: &Recording,
    at_path: &[&'r Recording],
    etags: &Map<u64, u64>,
) -> Option<&'r Recording> {
    let etag = etags.get(&confirmation.ordinal);
    let latest_first = || at_path.iter().copied().rev();
    let is_on_line = |other: &Recording| other.line.canonical == confirmation.line.canonical;
    let has_etag = |other: &&Recording| {
        etag.is_some()
            && etags.get(&other.ordinal) == etag
            && (is_on_line(other) || other.is_asset())
    };
    let could_be_it = |other: &&Recording| etag.is_none() || !etags.contains_key(&other.ordinal);
    let is_cached = |other: &&Recording| is_on_line(other) && other.ordinal < confirmation.ordinal;
    let candidates = || latest_first().filter(could_be_it);
    latest_first()
        .find(has_etag)
        .or_else(|| candidates().find(is_cached))
        .or_else(|| candidates().find(|other| other.is_asset()))
}

/// An `ETag` such as `"1"` may be that of many resources, so one from another URL counts only for a file that has it alone.
fn only_body<'r>(with_etag: &[&'r Recording]) -> Option<&'r Recording> {
    let first = *with_etag.first()?;
    let is_alone = with_etag.iter().all(|other| other.digest == first.digest);
    (is_alone && !first.has_type("json")).then_some(first)
}
