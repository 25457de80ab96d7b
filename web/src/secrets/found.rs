//! The card of what was taken for a secret, and why.

use afterwire_analysis::secrets::{Basis, Finding, Findings, Kind};
use afterwire_analysis::wording::place;
use afterwire_base::wording;
use yew::prelude::*;

use super::choices::{ChoicesHandle, changing};
use super::replace_box;
use crate::display::{counted, short_text};
use crate::store::Store;
use crate::widgets::{card, record_links, table};

/// `replaced` is what the latest copy replaced, if one was made.
pub(super) fn found_card(
    store: &Store,
    choices: &ChoicesHandle,
    findings: &Findings,
    replaced: Option<&Findings>,
) -> Html {
    let content = if findings.items.is_empty() {
        html! { <p class="empty">{"No secrets were found."}</p> }
    } else {
        let rows = findings
            .items
            .iter()
            .map(|finding| finding_row(store, choices, finding, replaced));
        table(&["Replace", "Kind", "Where, and why", "Records"], rows)
    };
    let secret_count = counted(findings.values as u64, "secret");
    let note = format!("{secret_count} in the whole capture, none of which is shown here");
    card("Found", note, content)
}

fn finding_row(
    store: &Store,
    choices: &ChoicesHandle,
    finding: &Finding,
    replaced: Option<&Findings>,
) -> Html {
    let location = short_text(&place(
        finding.side,
        finding.place,
        finding.name.as_deref(),
        &finding.pointer,
        &finding.encodings,
    ));
    let name = keepable_name(finding);
    let is_kept = name.as_ref().is_some_and(|name| choices.keeps(name));
    let choice = match name {
        Some(name) => {
            let on_toggle = changing(choices, move |choices, ()| choices.toggle_keeping(&name));
            replace_box(&location, !is_kept, &on_toggle)
        }
        None => html! { <span class="dim">{"always"}</span> },
    };
    let reason = match (is_kept, finding.values) {
        (true, _) => kept_words(finding, replaced),
        // Evidence has excluded the values.
        (false, 0) => basis_words(finding.basis).to_owned(),
        (false, values) => {
            let values = counted(values as u64, "value");
            format!("{} · {values}", basis_words(finding.basis))
        }
    };
    let links = record_links(store, &location, &finding.record_ordinals, finding.records);
    html! {
        <tr>
            <td>{choice}</td>
            <td><span class="status warn">{wording::name(&finding.kind)}</span></td>
            <td class="rest">{location}<div class="dim">{reason}</div></td>
            <td>{links}</td>
        </tr>
    }
}

/// What becomes of values whose name is kept. They may be secret for another reason too.
fn kept_words(kept: &Finding, replaced: Option<&Findings>) -> String {
    let Some(replaced) = replaced else {
        return "Kept, unless it is also a secret for another reason".to_owned();
    };
    let at_same_place = || {
        let findings = replaced.items.iter();
        findings.filter(|other| (other.side, other.place) == (kept.side, kept.place))
    };
    if let Some(other) = at_same_place().find(|other| other.name == kept.name) {
        return format!("Still replaced. {}", basis_words(other.basis));
    }
    // A pointer leads to a whole URL or body, which may have several secrets.
    if at_same_place().any(|other| other.name.is_none() && other.pointer == kept.pointer) {
        return "Kept, unless it is the value there that is secret for another reason".to_owned();
    }
    "Kept, as you chose".to_owned()
}

fn basis_words(basis: Basis) -> &'static str {
    match basis {
        Basis::Position => "Stands where credentials do",
        Basis::Shape => "Is spelled like a secret",
        Basis::Name => "Has the name of a secret",
        Basis::Context => "Is used as a secret",
        Basis::Repeat => "Is a secret elsewhere in the capture",
    }
}

/// The name by which a finding can be kept in the copy.
///
/// Only a cookie has one, or a value that was taken for a secret because of its name. A value that
/// is spelled like a secret, such as a JWT, is replaced under any name.
fn keepable_name(finding: &Finding) -> Option<String> {
    let is_cookie = finding.basis == Basis::Position && finding.kind == Kind::Cookie;
    let is_keepable = is_cookie || finding.basis == Basis::Name;
    finding.name.clone().filter(|_| is_keepable)
}
