//! A stand-in for a recorded application.
//!
//! | Module | Takes | Gives |
//! | --- | --- | --- |
//! | [`state`] | exchanges, and their tools | an application's data, and checked plans to read and write it |
//! | [`standin`] | a capture, then HTTP requests | answers from the state or from recordings |
//! | [`service`] | the commands of tests, each in its session | those answers or overrides, a journal, and what is missing |

#![no_std]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[macro_use]
extern crate alloc;

pub mod service;
pub mod standin;
pub mod state;
