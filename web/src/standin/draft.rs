//! Makes a recorded call into a request that a person can edit and try.

use afterwire_base::error::Result;
use afterwire_core::boundary::session::{Query, TrialRequest};
use afterwire_core::boundary::views::{Shown, ShownField};
use afterwire_standin::standin::TELLING_HEADERS;

use crate::engine::{Capture, Warned};

/// A stand-in takes any authorization for a sign-in, and the page never has the recorded one.
const SIGNED_IN: &str = "authorization: Bearer any";

/// The request of the record with that ordinal, with the headers that a stand-in looks at. There
/// is a warning if its body is not the recorded one.
pub(super) async fn draft_from_record(
    capture: &Capture,
    ordinal: u64,
) -> Result<Warned<TrialRequest>> {
    let query = Query::Record {
        ordinal,
        schema: None,
    };
    let shown: Shown = capture.query(query).await?;
    let (Some(call), Some(request)) = (shown.row.call(), &shown.request) else {
        return Ok(Warned {
            value: TrialRequest::default(),
            warnings: Vec::new(),
        });
    };
    let mut headers: Vec<String> = request.headers.iter().filter_map(telling_header).collect();
    if request
        .headers
        .iter()
        .any(|header| header.credential.is_some())
    {
        headers.push(SIGNED_IN.to_owned());
    }
    let body = &request.body;
    let mut warnings = Vec::from_iter(body.complaint());
    warnings.extend(body.notes.iter().map(ToString::to_string));
    if body.text.is_none() && body.bytes > Some(0) {
        warnings.push("The recorded body is not text, so this request has none.".to_owned());
    }
    let value = TrialRequest {
        method: call.method.as_deref().unwrap_or_default().to_owned(),
        url: call.url.as_deref().unwrap_or_default().to_owned(),
        headers: headers.join("\n"),
        body: body.text.clone().unwrap_or_default(),
    };
    Ok(Warned { value, warnings })
}

/// The header as a line, if it can change the answer.
fn telling_header(header: &ShownField<'_>) -> Option<String> {
    let name = header.name.as_deref()?.to_ascii_lowercase();
    let value = header.value.as_deref()?;
    let is_telling = name == "content-type" || TELLING_HEADERS.contains(&name.as_str());
    is_telling.then(|| format!("{name}: {value}"))
}
