//! What an answer has around its entities.

use alloc::rc::Rc;

use afterwire_api::words::is_plural;
use afterwire_base::prelude::*;

use super::Sources;
use crate::state::data::call::{Call, ToolId};
use crate::state::data::clock::Clock;
use crate::state::data::path::Path;
use crate::state::data::text::{is_among, is_minted, mentions, words};
use crate::state::data::value::{Json, Map, Name, Set};

pub fn without(value: &Json, names: &Set<Name>) -> Json {
    let mut value = value.clone();
    if let Json::Object(members) = &mut value
        && !names.is_empty()
    {
        Rc::make_mut(members).retain(|name, _| !names.contains(name));
    }
    value
}

/// The top-level members that each response of a tool makes anew.
pub fn minted(sources: &Sources<'_>) -> Map<ToolId, Set<Name>> {
    let (timeline, mut minted, mut steady) = (
        sources.timeline,
        Map::<ToolId, Set<Name>>::default(),
        Set::default(),
    );
    for &tool in sources.types.tools.keys() {
        let mut latest = Map::<&str, (usize, &Json)>::default();
        let answers = timeline
            .calls_of(tool)
            .filter_map(|(at, call)| Some((at, call, call.answer()?)));
        for (at, call, answer) in answers.clone() {
            let earlier = latest
                .insert(&call.ask.line, (at, answer))
                .filter(|&(since, _)| timeline.write_between(since, at).is_none());
            for (name, value) in earlier
                .iter()
                .flat_map(|(_, own)| own.members())
                .filter(|(_, own)| is_minted(own, timeline.rules))
            {
                match answer.get(name) == Some(value) {
                    true => steady.insert(name),
                    false => minted.entry(tool).or_default().insert(name.clone()),
                };
            }
        }
        if let Some((_, _, first)) = answers
            .clone()
            .next()
            .filter(|_| sources.is_extended() && sources.types.reader(tool).is_some())
        {
            let is_fresh = |name: &Name, call: &Call, answer: &Json| {
                answer
                    .get(name)
                    .is_some_and(|own| Clock::near(own, call.started, timeline.rules).is_some())
            };
            let names = first.members().filter(|(name, value)| {
                let is_about_request =
                    mentions(name, "took elapsed duration request trace correlation ms");
                value.is_scalar()
                    && (is_about_request
                        || answers
                            .clone()
                            .all(|(_, call, answer)| is_fresh(name, call, answer)))
            });
            minted
                .entry(tool)
                .or_default()
                .extend(names.map(|(name, _)| name.clone()));
        }
    }
    minted
        .values_mut()
        .for_each(|names| names.retain(|name| !steady.contains(name)));
    minted
}

/// The members beside the list at `pointer`, down to `depth`.
pub fn beside<'j>(answer: &'j Json, pointer: &Path, depth: usize) -> Vec<(Path, &'j Json)> {
    let mut leaves = Path::leaves(answer, depth);
    leaves.retain(|(path, _)| !path.0.starts_with(&pointer.0) && !pointer.0.starts_with(&path.0));
    leaves
}

/// A number, or a string of digits.
pub fn count(value: &Json) -> Option<usize> {
    value.key()?.parse().ok()
}

/// Whether a name says that it counts items, and not pages or the size of one.
pub fn counts_items(name: &str) -> bool {
    let words = words(name);
    let counts = |word: &String| {
        is_among(
            word,
            "total count totalcount itemcount totalitems totalrows totalresults",
        )
    };
    // `unread_count` and `total_amount` are of something else.
    let is_plain = |word: &String| {
        counts(word)
            || is_plural(word)
            || is_among(word, "item row record result element filter filtered all")
    };
    let is_header = name.contains('-');
    (words.iter().any(counts)
        && (is_header || words.iter().all(is_plain))
        && !mentions(name, "page pages per size limit"))
        || counts_page(name)
}

/// Whether a name says that it counts the items of one page.
pub fn counts_page(name: &str) -> bool {
    matches!(words(name).as_slice(), [number, .., items] if number == "number" && is_among(items, "elements items results"))
}

/// Whether a member says that there is another page.
pub fn promises_more(path: &Path, value: &Json) -> bool {
    mentions(path.last(), "more next nextpage hasmore")
        && !mentions(path.last(), "learn read")
        && !value.is_blank()
}
