//! The core through its public boundary: bytes and a request in, JSON out.

mod credentials;
mod declared;
mod evidence;
mod flows;
mod har;
mod json;
mod qlog;
mod saz;
mod support;
mod views;
mod wrappers;
