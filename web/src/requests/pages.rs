//! The pages of a HAR: the menu that lists one's requests, and the marks of when each had loaded.

use afterwire_base::wording;
use afterwire_core::boundary::session::{PageMarks, Selection};
use yew::prelude::*;

use crate::display::{counted, css_percent, short_text};
use crate::store::Store;
use crate::widgets::menu;

/// The name and the class of each event of a page that has a mark.
const EVENT_KINDS: [(&str, &str); 2] = [("DOMContentLoaded", "content-loaded"), ("Load", "loaded")];

/// One of the events of a page.
pub(super) struct LoadEvent {
    name: &'static str,
    class: &'static str,
    /// On the clock of the table.
    time_ms: f64,
    /// From the start of its page.
    delay_ms: f64,
}

impl LoadEvent {
    /// As in `Load 340 ms`.
    pub(super) fn words(&self) -> String {
        format!("{} {}", self.name, wording::duration(self.delay_ms))
    }
}

/// The events that the capture has a time for.
pub(super) fn load_events(page: &PageMarks) -> impl Iterator<Item = LoadEvent> {
    let times = [page.content_load_ms, page.load_ms];
    EVENT_KINDS
        .into_iter()
        .zip(times)
        .filter_map(|((name, class), time_ms)| {
            Some(LoadEvent {
                name,
                class,
                time_ms: time_ms?,
                delay_ms: time_ms? - page.start_ms?,
            })
        })
}

/// A vertical line for each event of a page, in a track between those two times.
pub(super) fn mark_lines(page: &PageMarks, [left_ms, right_ms]: [f64; 2]) -> Html {
    let in_sight = load_events(page).filter(|event| (left_ms..=right_ms).contains(&event.time_ms));
    let lines = in_sight.map(|event| {
        let left = css_percent(event.time_ms - left_ms, right_ms - left_ms);
        html! { <span class={classes!("mark", event.class)} style={format!("left:{left}")} /> }
    });
    lines.collect()
}

/// Moves the end of a stretch of time on to the last mark of the pages that had begun by then.
///
/// It grows to at most twice its length. A later mark would squeeze every bar into a sliver.
pub(super) fn extend_to_marks(pages: &[PageMarks], [start_ms, end_ms]: [f64; 2]) -> [f64; 2] {
    let latest_ms = end_ms + (end_ms - start_ms);
    let has_begun = |page: &&PageMarks| page.start_ms.is_some_and(|begin_ms| begin_ms <= end_ms);
    let events = pages.iter().filter(has_begun).flat_map(load_events);
    let times = events
        .map(|event| event.time_ms)
        .filter(|&time_ms| time_ms <= latest_ms);
    [start_ms, times.fold(end_ms, f64::max)]
}

/// The index of the page whose requests the table lists, if it lists those of one.
pub(super) fn chosen_page(pages: &[PageMarks], selection: &Selection) -> Option<usize> {
    let records = selection.records.as_ref()?;
    pages.iter().position(|page| page.records == *records)
}

/// A menu of the pages, each with its number of requests. A capture with one page has none.
pub(super) fn page_menu(store: &Store, selection: &Selection) -> Html {
    let pages = &store.capture.contents.pages;
    if pages.len() < 2 {
        return Html::default();
    }
    let mut options = vec![format!("All {}", pages.len())];
    for page in pages {
        let requests = counted(page.records.len(), "request");
        options.push(format!("{} ({requests})", short_text(&page.title)));
    }
    let chosen = chosen_page(pages, selection).map_or(0, |index| index + 1);

    let store = store.clone();
    let on_choose = Callback::from(move |option: usize| {
        let pages = &store.capture.contents.pages;
        let page = option
            .checked_sub(1)
            .and_then(|index| pages.get(index))
            .cloned();
        store.update(|state| {
            state.selection.records = page.as_ref().map(|page| page.records.clone());
            state.records_name = page.map(|page| page.title).unwrap_or_default();
        });
    });
    menu("Page", options, chosen, &on_choose)
}

/// What the marks mean. While the table has one page, it also says when that page had its events.
pub(super) fn marks_legend(pages: &[PageMarks], selection: &Selection) -> Html {
    let only_page = match pages {
        [page] => Some(page),
        _ => chosen_page(pages, selection).map(|index| &pages[index]),
    };
    let mut entries = Vec::new();
    if let Some(page) = only_page {
        entries.extend(load_events(page).map(|event| (event.words(), event.class)));
    } else if pages.iter().flat_map(load_events).next().is_some() {
        entries.extend(EVENT_KINDS.map(|(name, class)| (name.to_owned(), class)));
    }
    html! {
        <span class="legend marks">
            for (words, class) in entries { <span><i {class} />{words}</span> }
        </span>
    }
}
