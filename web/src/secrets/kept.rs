//! The card of what looks random and stays in the copy, and why it stays.

use afterwire_analysis::secrets::{Leftover, Leftovers, Remedy};
use afterwire_analysis::wording::place;
use yew::prelude::*;

use super::choices::{ChoicesHandle, changing};
use super::replace_box;
use crate::display::{counted, short_text};
use crate::store::Store;
use crate::widgets::{card, record_links, table};

const TITLE: &str = "Kept, although it looks random";

/// `leftovers` is `None` for a large capture of which no copy was made yet.
pub(super) fn kept_card(
    store: &Store,
    choices: &ChoicesHandle,
    leftovers: Option<&Leftovers>,
) -> Html {
    let Some(leftovers) = leftovers else {
        return card(TITLE, "known once a copy is downloaded", Html::default());
    };
    if leftovers.items.is_empty() {
        return card(TITLE, "nothing", Html::default());
    }
    let rows = leftovers
        .items
        .iter()
        .map(|leftover| leftover_row(store, choices, leftover));
    let note = match leftovers.omitted {
        0 => "the likeliest to be secret first".to_owned(),
        omitted => format!("without {}", counted(omitted as u64, "further place")),
    };
    card(
        TITLE,
        note,
        table(&["Replace", "Where, and why", "Records"], rows),
    )
}

fn leftover_row(store: &Store, choices: &ChoicesHandle, leftover: &Leftover) -> Html {
    let location = short_text(&place(
        leftover.side,
        leftover.place,
        leftover.name.as_deref(),
        &leftover.pointer,
        &[],
    ));
    let reason = match leftover.remedy {
        Remedy::StopKeeping => "You chose to keep this name",
        Remedy::SecretName => "Neither its name nor its spelling is that of a secret",
        Remedy::SensitiveValue => "It has no name of its own. Give it as a further value",
    };
    let name = leftover.name.clone();
    let choice = name
        .filter(|_| leftover.remedy != Remedy::SensitiveValue)
        .map(|name| {
            let is_replaced = choices.replaces(&name);
            let on_toggle = changing(choices, move |choices, ()| choices.toggle_replacing(&name));
            replace_box(&location, is_replaced, &on_toggle)
        });
    let values = counted(leftover.values as u64, "value");
    let links = record_links(
        store,
        &location,
        &leftover.record_ordinals,
        leftover.records,
    );
    html! {
        <tr>
            <td>{choice}</td>
            <td class="rest">{location}<div class="dim">{format!("{reason} · {values}")}</div></td>
            <td>{links}</td>
        </tr>
    }
}
