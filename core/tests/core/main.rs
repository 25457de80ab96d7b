//! The core through its public boundary: bytes and a request in, JSON out.

mod bodies;
mod credentials;
mod declared;
mod evidence;
mod flows;
mod har;
mod json;
mod layers;
mod protobuf;
mod qlog;
mod saz;
mod schemas;
mod support;
mod views;
mod wrappers;
