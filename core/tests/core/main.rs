//! The core through its public boundary: bytes and a request in, JSON out.

mod credentials;
mod declared;
mod evidence;
mod har;
mod json;
mod support;
mod views;
