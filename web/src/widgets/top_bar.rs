//! The two ends of the bar at the top of every page.

use web_sys::Element;
use yew::prelude::*;

use super::icon::{self, icon};
use crate::dom::{document, window};

/// The logo and the name.
pub(crate) fn brand() -> Html {
    html! { <span class="brand">{icon(icon::LOGO)}<span>{"Afterwire"}</span></span> }
}

/// A button that switches between light and dark. Until it is pressed, the system decides.
pub(crate) fn theme_switch() -> Html {
    let label = "Switch between light and dark";
    html! {
        <button class="button quiet" aria-label={label} title={label} onclick={|_| toggle_theme()}>
            {icon(icon::THEME)}
        </button>
    }
}

fn toggle_theme() {
    let Some(root) = document().document_element() else {
        return;
    };
    let other_theme = if is_dark(&root) { "light" } else { "dark" };
    let _ = root.set_attribute("data-theme", other_theme);
}

fn is_dark(root: &Element) -> bool {
    if let Some(chosen_theme) = root.get_attribute("data-theme") {
        return chosen_theme == "dark";
    }
    match window().match_media("(prefers-color-scheme: dark)") {
        Ok(Some(query)) => query.matches(),
        Ok(None) | Err(_) => false,
    }
}
