//! The viewer: a page that shows a capture. The core reads the file in a worker, and this crate
//! only lays out its answers.
//!
//! | Modules | Hold |
//! | --- | --- |
//! | `app`, `start`, `workspace` | the page before and after a capture is open |
//! | `requests`, `overview`, `api`, `standin`, `secrets`, `compare`, `qlog` | one panel each |
//! | `record` | the open record, beside a panel |
//! | `widgets`, `display`, `filters` | the elements, texts and filters that panels make |
//! | `store`, `task` | what panels share, and work that they wait for |
//! | `engine`, `files`, `dom` | the workers, the files and the browser |
//!
//! Invariant: captured text only ever becomes a text node or the value of an inert attribute. It is
//! never markup, a link or a style.

mod api;
mod app;
mod compare;
mod display;
mod dom;
mod engine;
mod files;
mod filters;
mod overview;
mod qlog;
mod record;
mod requests;
mod secrets;
mod standin;
mod start;
mod store;
mod task;
mod widgets;
mod workspace;

fn main() {
    yew::Renderer::<app::App>::new().render();
}
