//! Lays out the record of `show` in the order in which it happened: a headline, the request, the
//! response, and then any messages.
//!
//! Nothing is redacted here. The core has done that, and this only marks the places.

use std::io::{self, Write};

use afterwire_capture::bodies::{self, Rendering};
use afterwire_capture::exchange::Side;
use afterwire_capture::redaction::facts::CredentialFacts;
use afterwire_core::boundary::views::{
    BodyAccount, BodyState, Call, Event, Row, Shown, ShownBody, ShownDatagram, ShownField,
    ShownMessage,
};

use super::pages;
use super::text::{self, block, line};
use crate::terminal::style::{BOLD, CYAN, DIM, GREEN, Paint, RED, YELLOW, status_style};

const REDACTED: &str = ShownField::REDACTED;

pub fn write_record(out: &mut dyn Write, record: &Shown<'_>) -> io::Result<()> {
    match &record.row {
        Row::Call(call) => {
            write_request_line(out, call)?;
            write_outcome(out, call, record)?;
            pages::write_origin(out, call, record)?;
        }
        Row::Event(Event { ordinal, name, .. }) => {
            let ordinal = Paint(DIM, format!("#{ordinal}"));
            let name = Paint(BOLD, line_or_unknown(name.as_deref()));
            writeln!(out, "{ordinal} {name}")?;
        }
    }
    if let Some(request) = &record.request {
        write_http_message(out, "Request", request, false)?;
    }
    if let Some(response) = &record.response {
        let lists_events = record
            .messages
            .iter()
            .any(|message| message.event.is_some());
        write_http_message(out, "Response", response, lists_events)?;
    }
    write_credentials(out, &record.credentials)?;
    if !record.messages.is_empty() {
        write_heading(out, "Messages", "")?;
        for message in &record.messages {
            write_datagram(out, message)?;
        }
    }
    // A record that has none of the above, such as a qlog event, comes with the producer's own JSON.
    if let Some(reported) = record
        .reported
        .as_ref()
        .filter(|_| record.connection.is_none())
    {
        writeln!(out, "\n{}", block(&bodies::indent(reported.get())))?;
    }
    for limitation in &record.limitations {
        writeln!(out, "\n{}", Paint(DIM, line(limitation)))?;
    }
    Ok(())
}

fn line_or_unknown(text: Option<&str>) -> String {
    line(text.unwrap_or("(unknown)")).into_owned()
}

/// As in `#3 GET https://example.com/`.
fn write_request_line(out: &mut dyn Write, call: &Call<'_>) -> io::Result<()> {
    let ordinal = Paint(DIM, format!("#{}", call.ordinal));
    let method = Paint(BOLD, line_or_unknown(call.method.as_deref()));
    let url = line_or_unknown(call.url.as_deref());
    writeln!(out, "{ordinal} {method} {url}")
}

/// A line with the status, the duration, the start and the server, and one each for the phases and an error.
fn write_outcome(out: &mut dyn Write, call: &Call<'_>, record: &Shown<'_>) -> io::Result<()> {
    let reason = line(record.reason.as_deref().unwrap_or_default());
    let status = match call.status {
        Some(code) => format!("{code} {reason}"),
        None => format!("no status {reason}"),
    };
    // A call of gRPC or GraphQL fails under a 200.
    let style = match record.error {
        Some(_) => RED,
        None => status_style(call.status),
    };
    let status = Paint(style.bold(), status.trim_end());

    let mut facts = vec![status.to_string()];
    if let Some(time_ms) = call.time_ms {
        facts.push(text::duration(time_ms));
    }
    if let Some(started) = &call.started {
        facts.push(line(started).into_owned());
    }
    if let Some(server) = &record.server {
        facts.push(line(server).into_owned());
    }
    writeln!(out, "{}", facts.join(" · "))?;

    if !record.phases.is_empty() {
        let mut phases = Vec::new();
        for (name, spent_ms) in &record.phases {
            phases.push(format!("{name} {}", text::duration(*spent_ms)));
        }
        writeln!(out, "{}", Paint(DIM, phases.join(" · ")))?;
    }
    for (label, text) in record
        .connection
        .iter()
        .flat_map(|connection| connection.facts())
    {
        writeln!(out, "{}", Paint(DIM, format!("{label}: {}", line(&text))))?;
    }
    if let Some(error) = &record.error {
        writeln!(out, "{}", Paint(RED, line(error)))?;
    }
    Ok(())
}

/// A request or a response, as `title` says: its headers, cookies, body and trailers.
///
/// If the record `lists_events`, the body that they came from is not written a second time.
fn write_http_message(
    out: &mut dyn Write,
    title: &str,
    message: &ShownMessage<'_>,
    lists_events: bool,
) -> io::Result<()> {
    let http_version = message.http_version.as_deref().unwrap_or_default();
    write_heading(out, title, http_version)?;
    write_fields(out, &message.headers)?;
    if !message.cookies.is_empty() {
        write_heading(out, &format!("{title} cookies"), "")?;
        write_fields(out, &message.cookies)?;
    }
    if has_something_to_show(&message.body) {
        let facts = message.body.facts(message.message_type.as_deref());
        write_heading(out, &format!("{title} body"), &facts)?;
        write_remarks(out, &message.body, "  ")?;
        if lists_events && message.body.text.is_some() {
            let note = "Its events are below. `--body response` gives it as it was sent.";
            writeln!(out, "  {}", Paint(DIM, note))?;
        } else {
            write_content(out, &message.body, "  ")?;
        }
    }
    if !message.trailers.is_empty() {
        write_heading(out, &format!("{title} trailers"), "")?;
        write_fields(out, &message.trailers)?;
    }
    Ok(())
}

/// A line for each credential, as in `set   cookie sid  Path=/; HttpOnly`.
fn write_credentials(out: &mut dyn Write, credentials: &[CredentialFacts<'_>]) -> io::Result<()> {
    if !credentials.is_empty() {
        write_heading(out, "Credentials", "")?;
    }
    for facts in credentials {
        let action = match facts.side() {
            Side::Request => "sent",
            Side::Response => "set",
        };
        let label = facts.label();
        let mut details = facts.details().join("; ");
        if details.is_empty() {
            details.push_str("no attributes");
        }
        let label = Paint(CYAN, line(&label));
        writeln!(out, "  {action:<4}  {label}  {}", line(&details))?;
    }
    Ok(())
}

/// A blank line and a title, with a `note` beside it unless that is empty.
fn write_heading(out: &mut dyn Write, title: &str, note: &str) -> io::Result<()> {
    let gap = if note.is_empty() { "" } else { "  " };
    let note = Paint(DIM, line(note));
    writeln!(out, "\n{}{gap}{note}", Paint(BOLD, title))
}

/// Headers, cookies or trailers, each as `name: value`.
fn write_fields(out: &mut dyn Write, fields: &[ShownField<'_>]) -> io::Result<()> {
    for field in fields {
        let name = Paint(CYAN, line(field.name.as_deref().unwrap_or(REDACTED)));
        let value = line(field.value.as_deref().unwrap_or_default());
        let mark = field.redaction_mark();
        let mark = Paint(YELLOW, line(&mark));
        writeln!(out, "  {name}: {value}{mark}")?;
    }
    Ok(())
}

/// False for a body that is absent, or is empty with no note, unless a decoder made text of it.
fn has_something_to_show(body: &ShownBody) -> bool {
    match body.account {
        BodyAccount::Absent => false,
        BodyAccount::Whole => {
            let rendered = body.rendering.as_ref().map(Rendering::text);
            body.decoded_bytes > Some(0)
                || !body.notes.is_empty()
                || rendered.is_some_and(|text| !text.is_empty())
        }
        BodyAccount::Cut | BodyAccount::Unknown => true,
    }
}

/// One message of a WebSocket or of a TCP or UDP flow, or one server-sent event.
fn write_datagram(out: &mut dyn Write, message: &ShownDatagram<'_>) -> io::Result<()> {
    let direction = if message.direction == "sent" {
        Paint(GREEN, "↑ sent")
    } else {
        Paint(CYAN, "↓ received")
    };
    let mut facts = match &message.event {
        Some(event) => vec![format!("event {event}")],
        None => vec![format!("{:?}", message.kind).to_lowercase()],
    };
    if let Some(id) = &message.event_id {
        facts.push(format!("id {id}"));
    }
    if let Some(bytes) = message.payload.decoded_bytes {
        facts.push(text::size(bytes as u64));
    }
    if let Some(time) = &message.time {
        facts.push(time.to_string());
    }
    let facts = facts.join(" · ");
    write!(out, "  {direction}  {}", Paint(DIM, line(&facts)))?;
    if let Some(interference) = message.interference() {
        write!(out, "  {}", Paint(YELLOW, interference))?;
    }
    writeln!(out)?;
    write_remarks(out, &message.payload, "    ")?;
    write_content(out, &message.payload, "    ")
}

/// What went wrong in decoding a body, and its notes.
fn write_remarks(out: &mut dyn Write, body: &ShownBody, indent: &str) -> io::Result<()> {
    if let Some(complaint) = body.complaint() {
        writeln!(out, "{indent}{}", Paint(YELLOW, line(&complaint)))?;
    }
    for note in &body.notes {
        writeln!(out, "{indent}{}", Paint(DIM, line(note)))?;
    }
    Ok(())
}

/// A decoder's layout of a body, or else its own text.
fn write_content(out: &mut dyn Write, body: &ShownBody, indent: &str) -> io::Result<()> {
    let rendered = body.rendering.as_ref().map(Rendering::text);
    if let Some(content) = rendered.or(body.text.as_deref()) {
        for content_line in block(content).lines() {
            let indent = if content_line.is_empty() { "" } else { indent };
            writeln!(out, "{indent}{content_line}")?;
        }
    } else if body.state == BodyState::Excluded {
        writeln!(out, "{indent}{}", Paint(YELLOW, REDACTED))?;
    }
    Ok(())
}
