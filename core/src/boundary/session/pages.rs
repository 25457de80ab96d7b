//! The pages of a HAR, on the clock of the table, each with its records.

use alloc::collections::BTreeMap;
use alloc::sync::Arc;

use afterwire_analysis::filter::RecordSet;
use afterwire_analysis::triage::PageDescription;
use afterwire_base::prelude::*;
use afterwire_base::tree::Arena;
use afterwire_capture::formats::Format;
use afterwire_capture::source::Source;
use serde::{Deserialize, Serialize};

use super::table::Table;

/// A page that has records. Its times count from the capture's earliest record.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PageMarks {
    /// Its title, or else its id.
    pub title: String,
    /// When it began.
    pub start_ms: Option<f64>,
    /// When `DOMContentLoaded` fired.
    pub content_load_ms: Option<f64>,
    /// When `load` fired.
    pub load_ms: Option<f64>,
    /// Its calls.
    pub records: Arc<RecordSet>,
}

/// The pages, in the order of their first calls. Each line of `table` is given the index of its own.
pub(super) fn find_pages(table: &mut Table, source: &Source<'_>) -> Result<Vec<PageMarks>> {
    if source.format() != Format::Har {
        return Ok(Vec::new());
    }
    let mut index_by_id: BTreeMap<String, usize> = BTreeMap::new();
    let mut calls_of_pages: Vec<(&str, Vec<u64>)> = Vec::new();
    for line in &mut table.lines {
        let Some(id) = line.row.call().and_then(|call| call.page.as_deref()) else {
            continue;
        };
        let index = index_by_id.get(id).copied().unwrap_or_else(|| {
            index_by_id.insert(id.to_owned(), calls_of_pages.len());
            calls_of_pages.push((id, Vec::new()));
            calls_of_pages.len() - 1
        });
        calls_of_pages[index].1.push(line.row.ordinal());
        line.page_index = Some(index);
    }

    let mut descriptions: Vec<Option<PageDescription>> = Vec::new();
    descriptions.resize_with(calls_of_pages.len(), || None);
    let arena = Arena::new();
    for description in PageDescription::all(source.container(&arena)?.get("log")) {
        if let Some(&index) = index_by_id.get(&description.id) {
            // Of several with one id the first counts, as in `stats`.
            descriptions[index].get_or_insert(description);
        }
    }

    let mut pages = Vec::new();
    for ((id, ordinals), description) in calls_of_pages.into_iter().zip(descriptions) {
        let description = description.unwrap_or_default();
        let start_and_origin = description.started_ms().zip(table.origin_ms);
        let start_ms = start_and_origin.map(|(start, origin)| start - origin);
        let on_table_clock = |since_start: Option<f64>| Some(start_ms? + since_start?);
        pages.push(PageMarks {
            start_ms,
            content_load_ms: on_table_clock(description.content_load_ms),
            load_ms: on_table_clock(description.load_ms),
            title: description.title.unwrap_or_else(|| id.to_owned()),
            records: Arc::new(ordinals.into()),
        });
    }
    Ok(pages)
}
