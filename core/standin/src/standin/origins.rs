//! Where each recorded origin is on the stand-in's one port, and which of them have state.
//!
//! An origin is at the root, so that its own links such as `/fonts/a.woff2` work. One that shares a route with an origin
//! before it is under a prefix instead: `https://cdn.example/` is then `/_origin/https/cdn.example/`.

use afterwire_api::value::{Map, Set};
use afterwire_api::{Calls, Manifest, words};
use afterwire_base::prelude::*;

use super::recordings::Recording;
use super::request_line::ancestors;

const PREFIX: &str = "/_origin/";

/// Browsers ask every origin for this, so it is no reason for a prefix.
const ICON: &str = "/favicon.ico";

pub struct Layout {
    /// The origin of the first page, or else the application's.
    pub page_origin: usize,
    /// By origin. It is empty for one at the root.
    prefixes: Vec<String>,
    /// By origin: whether the engine takes its calls.
    has_state: Vec<bool>,
    /// The origins that have each [`route`]. It is empty if there is only one origin.
    by_route: Map<String, Set<usize>>,
}

impl Layout {
    pub fn new(
        origins: &[String],
        page_origin: Option<usize>,
        stateful: &[String],
        recordings: &Map<u64, Box<Recording>>,
    ) -> Self {
        let mut by_route = Map::<String, Set<usize>>::default();
        if origins.len() > 1 {
            for recording in recordings.values() {
                let owners = by_route.entry(route(recording.line.location()));
                owners.or_default().insert(recording.origin);
            }
        }
        let page_origin = page_origin.unwrap_or(0);
        let rank = |origin: &usize| (*origin != page_origin, *origin);
        let mut prefixes = vec![String::new(); origins.len()];
        for (route, owners) in &mut by_route {
            owners.sort_by(|left, right| rank(left).cmp(&rank(right)));
            for &later in owners.iter().skip(1).filter(|_| route != ICON) {
                prefixes[later] = prefix_for(&origins[later]);
            }
        }
        let has_state = |(index, origin)| index == 0 || stateful.contains(origin);
        Self {
            page_origin,
            prefixes,
            has_state: origins.iter().enumerate().map(has_state).collect(),
            by_route,
        }
    }

    pub fn prefix(&self, origin: usize) -> &str {
        &self.prefixes[origin]
    }

    pub fn has_state(&self, origin: usize) -> bool {
        self.has_state[origin]
    }

    /// Whether the engine takes a call. It has the routes of several origins, and each must keep to its own.
    pub fn is_for_engine(&self, origin: usize, path: &str) -> bool {
        let owners = self.by_route.get(&route(path));
        self.has_state(origin) && owners.is_none_or(|owners| owners.contains(&origin))
    }

    /// The origin that a target on the stand-in's port belongs to, and the length of its prefix.
    pub fn locate(&self, target: &str, wants_page: bool) -> (usize, usize) {
        for (origin, prefix) in self.prefixes.iter().enumerate() {
            if let Some(rest) = target.strip_prefix(prefix.as_str())
                && !prefix.is_empty()
                && (rest.is_empty() || rest.starts_with(['/', '?']))
            {
                return (origin, prefix.len());
            }
        }
        let preferred = if wants_page { self.page_origin } else { 0 };
        let path = target.split_once('?').map_or(target, |(path, _)| path);
        let route = route(path);
        let owners = ancestors(&route).find_map(|above| self.by_route.get(above));
        match owners {
            Some(owners) if !owners.contains(&preferred) => (owners[0], 0),
            _ => (preferred, 0),
        }
    }
}

/// Where an origin is if it cannot be at the root: `https://cdn.example` gives `/_origin/https/cdn.example`.
pub fn prefix_for(origin: &str) -> String {
    format!("{PREFIX}{}", origin.replacen("://", "/", 1))
}

/// A path without what is likely to be an identity: `/v1/books/7/` gives `/v1/books/*`.
pub fn route(path: &str) -> String {
    let segments = path.split('/').filter(|segment| !segment.is_empty());
    let general = segments.map(|segment| if is_identity(segment) { "*" } else { segment });
    format!("/{}", Vec::from_iter(general).join("/"))
}

fn is_identity(segment: &str) -> bool {
    let is_file = segment.contains('.');
    words::has_digit(segment) && !words::is_version(segment) && !is_file
}

/// The origin that a WebSocket's handshake goes to: `wss://a.example` gives `https://a.example`.
pub fn of_http(origin: &str) -> String {
    match origin.strip_prefix("ws") {
        Some(rest) => format!("http{rest}"),
        None => origin.to_owned(),
    }
}

/// The origins of a capture's APIs that can share one state, with the application's first. Empty if it has no second.
///
/// An API is an origin from which JSON was read, so a collector of analytics is none. One that has a route of an earlier
/// one is left out, since the state tells entities apart by their paths.
pub fn sharing_state(calls: &Calls) -> Result<Vec<String>> {
    let mut apis = Set::default();
    for call in calls.outlines() {
        let reads = call.method == "GET" || call.path.contains("graphql");
        let is_json = call
            .content_type
            .is_some_and(|media_type| media_type.contains("json"));
        let is_file = [".json", ".map", ".webmanifest"]
            .iter()
            .any(|end| call.path.ends_with(end));
        if reads && is_json && !is_file && call.status == Some(200) {
            apis.insert(call.origin);
        }
    }
    if calls
        .outlines()
        .all(|call| apis.len() < 2 && apis.first().is_none_or(|only| *only == call.origin))
    {
        return Ok(Vec::new());
    }
    let Some(application) = Manifest::new(calls, None, &[], false)?.origin else {
        return Ok(Vec::new());
    };
    let routes = |origin: &str| {
        let at_origin = calls.outlines().filter(|call| call.origin == origin);
        let routes = at_origin.map(|call| route(call.path));
        Set::from_iter(routes.filter(|route| route != ICON && route != "/"))
    };
    let mut taken = routes(&application);
    let mut sharing = vec![application.to_string()];
    for api in apis.into_iter().filter(|&api| api != application) {
        let routes = routes(api);
        if taken.is_disjoint(&routes) {
            taken.extend(routes);
            sharing.push(api.to_owned());
        }
    }
    Ok(if sharing.len() > 1 {
        sharing
    } else {
        Vec::new()
    })
}
