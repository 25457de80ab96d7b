//! The places where SAML puts an error.

use afterwire_base::prelude::*;
use afterwire_capture::layers::markup::element_text;

use super::{Failure, form_field, parameter};
use crate::diagnosis::observed::Observed;

/// How the value of each `StatusCode` starts.
const STATUS_PREFIX: &str = "urn:oasis:names:tc:SAML:2.0:status:";

pub(super) fn failure(call: &Observed<'_>) -> Option<Failure> {
    let response = form_field(call, "SAMLResponse");
    if let Some(failure) = response.as_deref().and_then(in_response) {
        return Some(failure);
    }
    if call.status() < Some(400) {
        return None;
    }
    let request =
        || parameter(call.url.query, "SAMLRequest").or_else(|| form_field(call, "SAMLRequest"));
    let step = match response {
        Some(_) => "the application's check of the assertion",
        None => request().map(|_| "the request to the identity provider")?,
    };
    Some(Failure {
        protocol: "SAML",
        step,
        code: None,
        description: None,
    })
}

/// The status in a posted response, which is XML in base64, unless it is a success.
fn in_response(encoded: &str) -> Option<Failure> {
    let bytes = base64_simd::forgiving_decode_to_vec(encoded.as_bytes()).ok()?;
    let xml = String::from_utf8_lossy(&bytes);
    let status = element_text(&xml, "Status")?;
    // A code inside another is the more exact, as `AuthnFailed` in `Responder`.
    let (_, last) = status.rsplit_once(STATUS_PREFIX)?;
    let code = last
        .split(['"', '\''])
        .next()
        .filter(|&code| code != "Success")?;
    Some(Failure {
        protocol: "SAML",
        step: "the identity provider's response",
        code: Some(code.to_owned()),
        description: element_text(status, "StatusMessage").map(str::to_owned),
    })
}
