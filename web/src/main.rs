//! The viewer: a page that shows a capture. The core reads the file in a worker, and this crate
//! only lays out its answers.
//!
//! | Modules | Hold |
//! | --- | --- |
//! | `app`, `start`, `workspace`, `shortcuts` | the page before and after a capture is open |
//! | `diagnosis`, `requests`, `overview`, `api`, `standin`, `secrets`, `compare`, `qlog` | one panel each |
//! | `record` | an open record, beside a panel or beside another |
//! | `widgets`, `display` | the elements and texts that panels make |
//! | `store`, `scope`, `origins` | what panels share |
//! | `task` | work that they wait for |
//! | `engine`, `files`, `dom` | the workers, the files and the browser |
//!
//! Invariant: captured text only ever becomes a text node or the value of an inert attribute. It is
//! never markup, a link or a style.

mod api;
mod app;
mod compare;
mod diagnosis;
mod display;
mod dom;
mod engine;
mod files;
mod origins;
mod overview;
mod qlog;
mod record;
mod requests;
mod scope;
mod secrets;
mod shortcuts;
mod standin;
mod start;
mod store;
mod task;
mod widgets;
mod workspace;

fn main() {
    yew::Renderer::<app::App>::new().render();
}
