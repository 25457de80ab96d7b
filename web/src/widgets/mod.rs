//! The small elements that several panels use.
//!
//! Values go in and `Html` comes out. None of them calls the core.

mod badges;
mod controls;
mod export_report;
mod file_input;
pub(crate) mod icon;
mod layout;
mod notices;
mod tabs;
mod top_bar;

pub(crate) use badges::{
    phase_class, record_link, record_links, redacted_badge, status_badge, status_class,
};
pub(crate) use controls::{checkbox, download_button, menu, text_field, use_paging};
pub(crate) use export_report::export_notice;
pub(crate) use file_input::{DropZone, file_button};
pub(crate) use icon::icon;
pub(crate) use layout::{Tile, card, table, tiles};
pub(crate) use notices::{error_notice, progress_or_error, warning_notice, warning_notices};
pub(crate) use tabs::tabs;
pub(crate) use top_bar::{brand, theme_switch};
