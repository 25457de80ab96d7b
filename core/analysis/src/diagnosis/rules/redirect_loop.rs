//! `redirect-loop`: redirects that go round in circles. The context finds them, and this says why.

use alloc::collections::BTreeMap;

use afterwire_base::plugins::Severity;
use afterwire_base::prelude::*;
use afterwire_base::wording::counted;

use super::Rule;
use crate::diagnosis::case::{Case, Cause};
use crate::diagnosis::context::{Context, Hop, Loop};
use crate::diagnosis::effects::Effects;
use crate::diagnosis::observed::Observed;

const RULE: &str = "redirect-loop";

/// How many steps of a cycle are named.
const NAMED_HOPS: usize = 6;

#[derive(Default)]
pub struct RedirectLoop;

impl Rule for RedirectLoop {
    fn observe(&mut self, _: &Observed<'_>, _: &Context) {}

    fn conclude(self: Box<Self>, case: &mut Case<'_, '_>) -> Result<()> {
        // A browser that has given up reloads, and goes round the same circle again.
        let mut by_places: BTreeMap<Vec<u64>, (&Loop, Effects)> = BTreeMap::new();
        for circle in case.context.loops() {
            let mut places: Vec<u64> = circle.cycle().iter().map(|hop| hop.place).collect();
            places.sort_unstable();
            let (_, calls) = by_places
                .entry(places)
                .or_insert((circle, Effects::default()));
            calls.extend(circle.effects());
        }
        for (circle, calls) in by_places.into_values() {
            case.explain(RULE, calls, &|_, calls| describe(circle, calls))?;
        }
        Ok(())
    }
}

fn describe(circle: &Loop, calls: &Effects) -> Cause {
    let cycle = circle.cycle();
    let has_both_schemes = differs(cycle, |hop| hop.origin.has_tls);
    let name = |hop: &Hop| {
        let route = hop.effect.endpoint.split_once(' ').unwrap_or_default().1;
        match (has_both_schemes, hop.origin.has_tls) {
            (true, true) => format!("https://{route}"),
            (true, false) => format!("http://{route}"),
            (false, _) => route.to_owned(),
        }
    };
    let mut steps: Vec<String> = cycle.iter().take(NAMED_HOPS).map(name).collect();
    let is_closed = cycle.len() < circle.hops.len() && cycle.len() <= NAMED_HOPS;
    steps.push(if is_closed {
        name(&cycle[0])
    } else {
        "…".to_owned()
    });

    // A filter may have chosen only some of its calls.
    let loop_length = circle.hops.len() as u64 + u64::from(circle.last_call.is_some());
    let ending = if circle.is_confirmed {
        "until the browser gave up"
    } else {
        "and never got a page"
    };
    let event = format!(
        "Redirects went round in a loop for {}, {ending}: {}.",
        counted(calls.count.max(loop_length), "call"),
        steps.join(" → ")
    );
    let (reason, remedy, is_likely) = explanation(circle, has_both_schemes);
    Cause::new(Severity::Error, event, remedy)
        .because(reason)
        .likely_if(is_likely)
}

/// What keeps a loop going, what to do, and whether that is a guess.
fn explanation(circle: &Loop, has_both_schemes: bool) -> (&'static str, &'static str, bool) {
    const ONE_FORM: &str = "Choose one form of the address, and have the application and whatever is before it agree on that.";

    let cycle = circle.cycle();
    if let [only] = cycle {
        if only.origin.has_tls {
            return (
                "The address redirects to itself. Likely a proxy ends TLS, and the server behind it takes each request for plain http.",
                "Have the proxy send X-Forwarded-Proto, and the server trust it.",
                true,
            );
        }
        return (
            "The address redirects to itself.",
            "Mend the condition under which the server redirects.",
            false,
        );
    }
    if has_both_schemes {
        (
            "One side redirects to https, and the other back to http.",
            ONE_FORM,
            false,
        )
    } else if circle.is_about_spelling() && differs(cycle, |hop| hop.origin.authority()) {
        (
            "Each of the two hosts redirects to the other.",
            ONE_FORM,
            false,
        )
    } else if circle.is_about_spelling() && differs(cycle, |hop| hop.effect.endpoint.ends_with('/'))
    {
        (
            "One side adds a trailing slash, and the other takes it off.",
            ONE_FORM,
            false,
        )
    } else {
        (
            "Each step sends the browser on to the next. Likely they disagree on whether the user is signed in, or their rules for redirects conflict.",
            "Compare the conditions under which these addresses redirect. Clearing the site's cookies shows whether an old one is at fault.",
            true,
        )
    }
}

fn differs<T: PartialEq>(cycle: &[Hop], property: impl Fn(&Hop) -> T) -> bool {
    cycle
        .windows(2)
        .any(|pair| property(&pair[0]) != property(&pair[1]))
}
