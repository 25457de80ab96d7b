//! What the diagnosis says of one record.

use afterwire_analysis::diagnosis::{Diagnosis, Finding};
use yew::prelude::*;

use crate::diagnosis::{finding_label, remedy_line, severity_class};
use crate::display::long_text;

/// The findings that cite the record with that ordinal, each as a line that unfolds.
pub(super) fn findings_of_record(diagnosis: &Diagnosis, ordinal: u64) -> Html {
    let items: Vec<Html> = diagnosis
        .findings
        .iter()
        .filter_map(|finding| finding_item(finding, ordinal))
        .collect();
    html! {
        if !items.is_empty() {
            <div class="findings" role="group" aria-label="Findings">{items}</div>
        }
    }
}

/// `None` unless the record shows the finding or one of its consequences.
fn finding_item(finding: &Finding, ordinal: u64) -> Option<Html> {
    let cites = |ordinals: &[u64]| ordinals.binary_search(&ordinal).is_ok();
    let consequences = finding.consequences.iter();
    let consequence = consequences
        .into_iter()
        .find(|consequence| cites(&consequence.record_ordinals));
    if consequence.is_none() && !cites(&finding.record_ordinals) {
        return None;
    }
    let message = AttrValue::from(long_text(&finding.message));
    Some(html! {
        <details class={classes!("finding", severity_class(finding.severity))}>
            <summary>{finding_label(finding)}<span class="clipped">{message.clone()}</span></summary>
            <p>{message}</p>
            if let Some(consequence) = consequence {
                <p class="consequence"><b>{"Then "}</b>{long_text(&consequence.message)}</p>
            }
            {remedy_line(finding)}
        </details>
    })
}
