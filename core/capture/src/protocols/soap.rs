//! Finds the fault in a SOAP response whose status is 2xx.

use afterwire_base::prelude::*;

use crate::exchange::{Exchange, RpcFailure};
use crate::layers::markup::element_text;

/// The fault that the response of `exchange` carries, in SOAP 1.1 or 1.2. `mime_type` is the response's.
pub(crate) fn fault(exchange: &Exchange<'_>, mime_type: Option<&str>) -> Option<RpcFailure> {
    let may_be_soap = exchange.method.as_deref() == Some("POST")
        && matches!(exchange.status, Some(200..300))
        && mime_type?.contains("xml");
    if !may_be_soap {
        return None;
    }
    let text = exchange.response.as_ref()?.body.whole_text()?;
    let body = element_text(element_text(&text, "Envelope")?, "Body")?;
    // A fault is the body's only child. One that is deeper is the application's own data.
    let first_tag = body
        .trim_start()
        .split(['>', ' ', '\t', '\r', '\n'])
        .next()?;
    if first_tag != "<Fault" && !first_tag.ends_with(":Fault") {
        return None;
    }
    let first_of = |names: [&str; 2]| {
        let found = names.into_iter().find_map(|name| element_text(body, name));
        found.map(str::trim)
    };
    let code = first_of(["faultcode", "Value"]).filter(|code| super::is_plausible_name(code));
    Some(RpcFailure::Reply {
        protocol: "SOAP",
        code: code.map(str::to_owned),
        message: first_of(["faultstring", "Text"]).map(super::failure::shortened),
    })
}
