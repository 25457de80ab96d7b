//! The icons, each an SVG path on a grid of 24 by 24.

use yew::prelude::*;

pub(crate) const CLOSE: &str = "M6 6l12 12M18 6L6 18";
pub(crate) const COLUMNS: &str = "M4 5h16v14H4zM9.5 5v14M14.5 5v14";
pub(crate) const COPY: &str = "M9 9h11v11H9zM5 15H4V4h11v1";
pub(crate) const DOWNLOAD: &str = "M12 4v11M7 11l5 5 5-5M5 20h14";
pub(crate) const FILE: &str = "M6 3h8l5 5v13H6zM14 3v5h5M9.5 13h6M9.5 17h4";
pub(crate) const FILTER: &str = "M4 6h16M7 12h10M10 18h4";
pub(crate) const LOCK: &str = "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3";
pub(crate) const LOGO: &str = "M4 6h8M8 12h12M6 18h7";
pub(crate) const THEME: &str = "M20 14.500A8.5 8.5 0 1 1 9.5 4a7 7 0 0 0 10.5 10.500z";
pub(crate) const TRACE: &str = "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM20 20l-4.9-4.9";

/// Draws one of the paths above. It is decoration, which a screen reader skips.
pub(crate) fn icon(path: &'static str) -> Html {
    html! { <svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d={path} /></svg> }
}
