//! The roots that relate writes to recordings: the kinds that the model knows them to touch, and else their paths.
//!
//! | Root | Is affected by a write | Is depended on by a read |
//! | --- | --- | --- |
//! | `#3` | that changes kind 3 | that shows it |
//! | `=/books` | to `/books` | at or under `/books` |
//! | `>/books` | under `/books` | of `/books`, or of one item of it |
//! | `@books` | whose path has `books` last | the same |

use afterwire_api::value::{Map, Name};
use afterwire_base::prelude::*;
use afterwire_model::Reach;

use super::endpoints::{Endpoint, Endpoints};
use super::survey::{Moment, Survey};
use crate::standin::browser::sign_in::only_signs;
use crate::standin::itinerary::{ANYWHERE, Itinerary, Role, Stop};
use crate::standin::recordings::{Recording, Recordings};
use crate::standin::request_line::{Purpose, RequestLine, ancestors, location};

/// The root that every read of data depends on.
const TOP: &str = "=/";

/// The recorded calls in their order. `reaches` has what the model says of those that it has learned from.
pub fn itinerary(
    recordings: &Recordings,
    survey: &Survey,
    reaches: &Map<u64, Reach>,
    has_state: bool,
) -> Itinerary {
    let mut roles: Map<Moment, Role> = Map::default();
    for recording in recordings.by_ordinal.values() {
        let (started, ordinal) = (recording.started, recording.ordinal);
        let role = role(
            recording,
            &survey.endpoints,
            reaches.get(&ordinal),
            has_state,
        );
        let is_sign_in =
            recordings.sign_ins.step(ordinal).is_some() && &*recording.line.method != "GET";
        let role = if is_sign_in && only_signs(&recording.line) {
            Role::Session
        } else {
            role
        };
        let (origin, layout) = (recording.origin, &recordings.layout);
        let is_application = layout.has_state(origin) || origin == layout.page_origin;
        let role = if is_application {
            role
        } else {
            confined(role, origin)
        };
        roles.insert(survey.place(Moment { started, ordinal }), role);
    }
    for &write in &survey.aimless_writes {
        roles.insert(
            survey.place(write),
            Role::Write(vec![TOP.into(), ANYWHERE.into()]),
        );
    }
    roles.sort_unstable_keys();
    Itinerary::new(
        roles
            .into_iter()
            .map(|(Moment { ordinal, .. }, role)| Stop { ordinal, role }),
    )
}

/// A role whose roots are those of one origin alone, so that a beacon to another server makes no answer stale.
fn confined(role: Role, origin: usize) -> Role {
    let confine = |roots: Vec<Name>| {
        let local = roots.into_iter().filter(|root| &**root != ANYWHERE);
        local.map(|root| format!("{origin}{root}").into()).collect()
    };
    match role {
        Role::Read(roots) => Role::Read(confine(roots)),
        Role::Write(roots) => Role::Write(confine(roots)),
        Role::Session => Role::Session,
    }
}

pub fn affected_roots(
    line: &RequestLine,
    endpoint: Option<&Endpoint>,
    reach: Option<&Reach>,
) -> Vec<Name> {
    let path = location(&line.segments);
    let marks = core::iter::once('=').chain(core::iter::repeat('>'));
    let places = ancestors(&path)
        .zip(marks)
        .map(|(root, mark)| format!("{mark}{root}").into());
    places
        .chain(noun(line, endpoint))
        .chain(reach.into_iter().flat_map(kinds))
        .chain([ANYWHERE.into()])
        .collect()
}

fn read_roots(line: &RequestLine, endpoint: Option<&Endpoint>) -> Vec<Name> {
    let is_item = endpoint
        .and_then(|endpoint| endpoint.parameters.last())
        .is_some_and(Option::is_some);
    let path = location(&line.segments[..line.segments.len().saturating_sub(usize::from(is_item))]);
    let above = ancestors(&path)
        .chain(["/"])
        .map(|root| format!("={root}").into());
    above
        .chain([format!(">{path}").into()])
        .chain(noun(line, endpoint))
        .collect()
}

fn kinds(reach: &Reach) -> impl Iterator<Item = Name> {
    reach.kinds.iter().map(|kind| format!("#{kind}").into())
}

fn noun(line: &RequestLine, endpoint: Option<&Endpoint>) -> Option<Name> {
    let (literal, _) = line
        .segments
        .iter()
        .zip(endpoint?.parameters.iter())
        .rfind(|(_, suffix)| suffix.is_none())?;
    afterwire_api::words::is_plural(literal).then(|| format!("@{literal}").into())
}

/// What a recording is to the writes of the visit. `reach` is what the model says of it, if it has learned from it.
fn role(
    recording: &Recording,
    endpoints: &Endpoints,
    reach: Option<&Reach>,
    has_state: bool,
) -> Role {
    let (line, endpoint) = (&recording.line, endpoints.of_record(recording.ordinal));
    let purpose = line.purpose(recording.status);
    let has_worked = recording.status < 400;
    match reach {
        _ if purpose == Purpose::Session => Role::Session,
        Some(reach) if reach.is_write && has_worked => {
            Role::Write(affected_roots(line, endpoint, Some(reach)))
        }
        Some(reach) if reach.is_unbounded => Role::Read(vec![ANYWHERE.into()]),
        Some(reach) if reach.is_understood && has_state => {
            Role::Read(kinds(reach).chain([TOP.into()]).collect())
        }
        None if purpose == Purpose::Write && !recording.is_query => {
            Role::Write(affected_roots(line, endpoint, None))
        }
        None if endpoint.is_none() && !recording.is_data() => Role::Read(Vec::new()),
        _ => Role::Read(
            read_roots(line, endpoint)
                .into_iter()
                .chain(reach.into_iter().flat_map(kinds))
                .collect(),
        ),
    }
}
