//! The viewer. It lays out what the core answers from a worker, and reads no capture itself.
//!
//! Invariant: captured text only ever becomes a text node or the value of an inert attribute. It is never markup, a
//! link or a style.

mod api;
mod app;
mod compare;
mod engine;
mod files;
mod overview;
mod qlog;
mod record;
mod requests;
mod secrets;
mod standin;
mod start;
mod state;
mod task;
mod terms;
mod widgets;
mod workspace;

fn main() {
    yew::Renderer::<app::App>::new().render();
}
