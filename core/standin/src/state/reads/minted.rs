//! The members that each response makes anew, such as a request's id. They are left out when responses are compared.

use alloc::rc::Rc;

use afterwire_api::value::{Json, Map, Name, Set};

use crate::state::data::clock::Clock;
use crate::state::data::spelling::is_uuid;
use crate::state::data::tool::ToolId;
use crate::state::timeline::Timeline;
use crate::state::types::Types;

/// The top-level UUIDs and times that differed when a line was read again with no write between, and never stayed the
/// same on such a repeat of any tool.
pub fn members_by_tool(timeline: &Timeline, types: &Types) -> Map<ToolId, Set<Name>> {
    let mut minted = Map::<ToolId, Set<Name>>::default();
    let mut steady = Set::default();
    for &tool in types.contents.keys() {
        let mut latest_by_line = Map::default();
        for call in timeline.calls_of(tool) {
            let Some(answer) = call.answer() else {
                continue;
            };
            let Some((since, earlier)) =
                latest_by_line.insert(&call.request.line, (call.position, answer))
            else {
                continue;
            };
            if timeline.write_between(since, call.position).is_some() {
                continue;
            }
            for (name, value) in earlier.members().filter(|(_, value)| may_be_minted(value)) {
                if answer.get(name) == Some(value) {
                    steady.insert(name);
                } else {
                    minted.entry(tool).or_default().insert(name.clone());
                }
            }
        }
    }
    for names in minted.values_mut() {
        names.retain(|name| !steady.contains(name));
    }
    minted
}

fn may_be_minted(value: &Json) -> bool {
    value.as_str().is_some_and(is_uuid) || Clock::parse(value).is_some()
}

/// An object without these members. Any other value stays as it is.
pub fn without(value: &Json, names: &Set<Name>) -> Json {
    let mut value = value.clone();
    if let Json::Object(members) = &mut value
        && !names.is_empty()
    {
        Rc::make_mut(members).retain(|name, _| !names.contains(name));
    }
    value
}
