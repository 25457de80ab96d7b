//! Finds a server's own words on why it refused a call, in the ways that servers put them.

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;
use afterwire_base::{json, limits};
use afterwire_capture::layers::markup::element_text;

use super::observed::Observed;
use super::prose::server_says;

/// Members of JSON that have the words, or an object or a list that has, the most telling first.
const MESSAGE_MEMBERS: &[&str] = &[
    "error_description",
    "detail",
    "message",
    "errorMessage",
    "error_message",
    "msg",
    "errors",
    "error",
    "description",
    "reason",
    "title",
    "value",
];

/// Members of JSON that have a name for the error, such as `card_declined`.
const CODE_MEMBERS: &[&str] = &["code", "error_code", "errorCode", "error", "__type"];

/// Elements of XML or HTML that have the words, the most telling first.
const MESSAGE_ELEMENTS: &[&str] = &["faultstring", "Message", "title", "h1", "Text"];

/// How deep in JSON the words are looked for.
const DEEPEST: usize = 4;

/// Headers by which the server's own log finds a call.
const REQUEST_ID_HEADERS: &[&str] = &[
    "x-request-id",
    "request-id",
    "x-correlation-id",
    "x-amzn-requestid",
    "x-amz-request-id",
    "x-ms-request-id",
    "x-github-request-id",
    "x-trace-id",
    "cf-ray",
];

/// As in `The server says “Card declined (card_declined)”.`
pub fn sentence(call: &Observed<'_>) -> Option<String> {
    words(call).as_deref().map(server_says)
}

/// The words themselves.
pub fn words(call: &Observed<'_>) -> Option<String> {
    in_body(call).or_else(|| in_challenge(call))
}

/// The same as [`log_key`] after a space, or nothing.
pub fn log_place(call: &Observed<'_>) -> String {
    log_key(call)
        .map(|key| format!(" {key}"))
        .unwrap_or_default()
}

/// What finds the call in the server's log, as in `at 2026-01-05T09:00:00Z, with x-request-id 7f3a`.
fn log_key(call: &Observed<'_>) -> Option<String> {
    const LONGEST_ID: usize = 64;

    let time = call
        .row
        .started
        .as_deref()
        .filter(|_| call.started_ms.is_some());
    let id = REQUEST_ID_HEADERS.iter().find_map(|name| {
        let id = call.response.get(name).or(call.request.get(name))?;
        (id.len() <= LONGEST_ID).then(|| format!("with {name} {id}"))
    });
    let parts = [time.map(|time| format!("at {time}")), id];
    let known: Vec<String> = parts.into_iter().flatten().collect();
    (!known.is_empty()).then(|| known.join(", "))
}

fn in_body(call: &Observed<'_>) -> Option<String> {
    let text = call.response_text()?;
    let text = text.trim_start_matches('\u{feff}').trim();
    let words = if text.starts_with(['{', '[', '"']) {
        let arena = call.record.arena;
        in_json(json::parse(arena.alloc_str(text), arena, limits::NESTING).ok()?)?
    } else if text.starts_with('<') {
        in_error_page(text, call.status())?.to_owned()
    } else if text.starts_with("Traceback") {
        text.lines().last()?.to_owned()
    } else {
        text.lines().next()?.to_owned()
    };
    (!words.trim().is_empty()).then_some(words)
}

/// The words of an error page. If its title only repeats the status, its first paragraph says more. The
/// title of a form that is shown again says nothing of the error.
fn in_error_page(markup: &str, status: Option<u64>) -> Option<&str> {
    if markup.contains("<form") && status < Some(500) {
        return None;
    }
    let title = in_markup(markup)?;
    let repeats_status = status.is_some_and(|status| title.contains(&status.to_string()));
    let first_paragraph = element_text(markup, "p").map(str::trim);
    let is_plain = |text: &&str| repeats_status && !text.is_empty() && !text.contains('<');
    first_paragraph.filter(is_plain).or(Some(title))
}

/// The title of a page, or the message of an error in XML.
pub fn in_markup(markup: &str) -> Option<&str> {
    let texts = MESSAGE_ELEMENTS
        .iter()
        .filter_map(|name| element_text(markup, name));
    texts
        .map(str::trim)
        .find(|text| !text.is_empty() && !text.contains('<'))
}

fn in_json(body: Value<'_>) -> Option<String> {
    let words = words_in(body, DEEPEST).or_else(|| field_error(body))?;
    let holders = [body, body.get("error")];
    let mut codes = holders.into_iter().flat_map(|holder| {
        CODE_MEMBERS
            .iter()
            .filter_map(move |name| holder.get(name).text())
    });
    match codes.find(|code| !code.is_empty() && !code.contains(' ') && !words.contains(&**code)) {
        Some(code) => Some(format!("{words} ({code})")),
        None => Some(words),
    }
}

fn words_in(value: Value<'_>, depth: usize) -> Option<String> {
    let depth = depth.checked_sub(1)?;
    match value {
        Value::Array(items) => words_in(*items.first()?, depth),
        Value::Object(_) => MESSAGE_MEMBERS.iter().find_map(|name| {
            let member = value
                .member(name)
                .or_else(|| member_in_any_case(value, name))?;
            words_in(member, depth).or_else(|| field_error(member))
        }),
        _ => value
            .text()
            .filter(|text| !text.is_empty())
            .map(Cow::into_owned),
    }
}

fn member_in_any_case<'a>(object: Value<'a>, name: &str) -> Option<Value<'a>> {
    let mut members = object.members().iter();
    let member = members.find(|member| member.name.raw().eq_ignore_ascii_case(name))?;
    Some(member.value)
}

/// `{"email": ["is taken"]}`, as Django and Rails answer, gives `email – is taken`.
fn field_error(errors: Value<'_>) -> Option<String> {
    errors.members().iter().find_map(|member| {
        let complaint = member.value.items().first()?.text()?;
        Some(format!("{} – {complaint}", member.name.get()))
    })
}

/// The reason in `WWW-Authenticate: Bearer error="invalid_token", error_description="Expired"`.
fn in_challenge(call: &Observed<'_>) -> Option<String> {
    let challenge = call.response.get("www-authenticate")?;
    ["error_description=\"", "error=\""]
        .iter()
        .find_map(|opening| {
            let (_, rest) = challenge.split_once(opening)?;
            Some(rest.split('"').next()?.to_owned())
        })
}
