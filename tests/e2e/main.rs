//! The binary as its users run it.

mod api;
mod cli;
mod corpus;
mod engines;
mod everyday;
mod files;
mod har_schema;
mod mitmdump;
mod plugins;
mod released;
mod sanitized;
mod scripts;
mod server;
mod shipped;
mod standin;
mod support;
