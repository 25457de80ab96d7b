//! Follows which document each tab shows, so that every request can be put down to a page.
//!
//! The browser's events about frames go in. A page is known by its *loader*: the id of the navigation that brought its
//! document, which is also the id of that request.

use std::collections::HashMap;

use super::devtools::events::{NavigatedFrame, PageEvent};

/// The documents that the tabs have shown, in order. Pages are referred to by their index.
#[derive(Default)]
pub struct Pages {
    pages: Vec<Page>,
    /// The page that each tab shows, by its session.
    shown: HashMap<String, usize>,
    /// For the session of a frame or a worker, that of its tab.
    tabs: HashMap<String, String>,
}

/// A document in the main frame of a tab. Its times are in seconds on the browser's monotonic clock.
#[derive(Default)]
pub struct Page {
    pub loader_id: String,
    /// When `DOMContentLoaded` fired.
    pub content_loaded: Option<f64>,
    /// When `load` fired.
    pub loaded: Option<f64>,
    /// Whether the browser showed an error in its place. How soon that loaded says nothing of the site.
    is_error: bool,
}

impl Pages {
    /// Notes that `session` belongs to the same tab as `parent`.
    pub fn add_child(&mut self, parent: &str, session: String) {
        let tab = self.tab(parent).to_owned();
        self.tabs.insert(session, tab);
    }

    /// Records an event that `session` reported.
    pub fn add_event(&mut self, session: &str, event: PageEvent) {
        // A frame's session is not in `shown`, so its own load events are dropped.
        let page = self.shown.get(session).map(|&index| &mut self.pages[index]);
        match (event, page.filter(|page| !page.is_error)) {
            (PageEvent::Navigated(event), _) => self.show(session, event.frame),
            (PageEvent::ContentLoaded(event), Some(page)) => {
                page.content_loaded = page.content_loaded.or(event.timestamp);
            }
            (PageEvent::Loaded(event), Some(page)) => page.loaded = page.loaded.or(event.timestamp),
            (PageEvent::ContentLoaded(_) | PageEvent::Loaded(_), None) => {}
        }
    }

    /// The page that the tab of `session` shows now.
    pub fn shown_in(&self, session: &str) -> Option<usize> {
        self.shown.get(self.tab(session)).copied()
    }

    /// The page whose document `loader_id` brought.
    pub fn loaded_by(&self, loader_id: &str) -> Option<usize> {
        self.pages
            .iter()
            .rposition(|page| page.loader_id == loader_id)
    }

    /// Each page, in the order of their indexes.
    pub fn iter(&self) -> impl Iterator<Item = &Page> {
        self.pages.iter()
    }

    fn tab<'a>(&'a self, session: &'a str) -> &'a str {
        self.tabs.get(session).map_or(session, String::as_str)
    }

    fn show(&mut self, session: &str, frame: NavigatedFrame) {
        if frame.parent_id.is_some() {
            return;
        }
        // Going back may bring a page back to life.
        let index = self.loaded_by(&frame.loader_id).unwrap_or_else(|| {
            self.pages.push(Page {
                loader_id: frame.loader_id,
                is_error: frame.unreachable_url.is_some(),
                ..Page::default()
            });
            self.pages.len() - 1
        });
        self.shown.insert(session.to_owned(), index);
    }
}
