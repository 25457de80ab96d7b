//! What is learned of an application's state, from captures in the [`notation`].

mod cases;
mod creates;
mod entities;
pub mod notation;
mod queries;
mod random;
mod reads;
mod replay;
mod timeline;
mod updates;
