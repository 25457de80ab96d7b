//! A program written against a release still compiles.
//!
//! Each module uses every public item of one release: it calls each function, takes each struct and
//! enum apart, and implements each trait. So this test fails by not compiling.

#![allow(warnings, clippy::all, reason = "the code is generated, and never run")]

mod v0_1_0;

use afterwire_core::Request;
use afterwire_core::formats::Format;

#[test]
fn a_released_request_reads_the_json_that_it_always_has() {
    let text =
        r#"{"inspect": {"capture_path": "a.saz", "format": "saz", "sensitive_values": ["x"]}}"#;
    let request: Request = serde_json::from_str(text).unwrap();

    assert!(matches!(&request, Request::Inspect(it) if it.format == Some(Format::Saz)));
    assert_eq!(request.inputs(), ["a.saz"]);
    assert_eq!(request.declared().0, ["x"]);
}
