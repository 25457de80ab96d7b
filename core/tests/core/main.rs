//! The core through its public boundary: bytes and a request in, JSON out.

mod api;
mod arguments;
mod bodies;
mod copies;
mod credentials;
mod declared;
mod evidence;
mod filter;
mod flows;
mod har;
mod json;
mod layers;
mod manifest;
mod protobuf;
mod qlog;
mod retained;
mod saz;
mod schemas;
mod secrets;
mod session;
mod support;
mod surface;
mod triage;
mod views;
mod wrappers;
